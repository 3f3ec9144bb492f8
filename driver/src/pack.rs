//! `--pack`: the outputs of a build that succeeded, in one file.

use std::fs;
use std::io;
use std::path::Path;

use shadekiln_ir::{Code, Diagnostic, FingerprintMap, Result};
use shadekiln_queries::Digest;

use crate::disk::{Confinement, real_path};
use crate::output::Output;
use crate::replace::replace_file;

/// Writes the pack of `outputs`, whose files are in `folder`. One that is right is not touched.
pub fn write(
    path: &Path,
    outputs: &[Output],
    folder: &Path,
    confinement: &Confinement,
) -> Result<()> {
    let failure = |reason: &dyn std::fmt::Display| {
        Diagnostic::error(Code::Io, format!("cannot write `{}`: {reason}", path.display()))
    };
    if !confinement.allows(path) {
        return Err(failure(&Confinement::REFUSAL).help("allow it with `--allow DIR`"));
    }
    let old = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        old => old.map_err(|error| failure(&error))?,
    };
    if !old.is_empty() && !old.starts_with(shadekiln_pack::MAGIC) {
        return Err(failure(&"the file there is no pack").help("move it, or name another file"));
    }

    let mut contents = FingerprintMap::default();
    for output in outputs {
        if contents.contains_key(&output.digest().hash) {
            continue;
        }
        let bytes = fs::read(folder.join(output.path())).unwrap_or_default();
        if Digest::of(&bytes) != output.digest() {
            let reason = format!("`{}` was changed after it was written", output.path());
            return Err(failure(&reason).help("run `kiln build`, which writes it again"));
        }
        contents.insert(output.digest().hash, bytes);
    }
    let entries = outputs.iter().map(|output| shadekiln_pack::Entry {
        source: output.variant().source(),
        permutation: output.variant().permutation(),
        target: output.target().name(),
        entry: output.entry().unwrap_or_default(),
        stage: output.stage().unwrap_or_default(),
        bytes: &contents[&output.digest().hash],
    });
    let new = shadekiln_pack::write(entries.collect()).map_err(|error| failure(&error))?;
    if new == old {
        return Ok(());
    }
    replace_file(&real_path(path), &new).map_err(|error| failure(&error))
}
