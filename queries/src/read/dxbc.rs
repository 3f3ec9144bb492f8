//! Direct3D bytecode, as a binary or as `.dxsa` text.

use shadekiln_frontends::dxbc::{self, Located};
use shadekiln_ir::{Diagnostic, Result, Shared, Symbol, dxsa};

use super::{Body, Pieces, Reading, name_the_file};
use crate::{File, Language, Phase};

fn load(reading: &Reading, file: File, language: Language) -> Result<Located> {
    let (path, data) = (&reading.source.path, file.data(reading.db)?);
    reading.db.step(Phase::Parse, path, || match language {
        Language::Dxsa => dxbc::parse(path, data.text()),
        _ => dxbc::read(path, &data.bytes),
    })
}

/// The routines to raise, and the dialect as it is. Each is left out if no target needs it.
pub(super) fn read(
    reading: &mut Reading,
    file: File,
    language: Language,
) -> Result<(Option<Pieces>, Option<Shared<dxsa::Module>>)> {
    let (db, source) = (reading.db, reading.source);
    let mut located = load(reading, file, language)?;
    reading.diagnostics.append(&mut located.warnings);
    let mut pieces = None;
    if !source.forms.only_bytecode {
        let split = db
            .step(Phase::Parse, &source.path, || dxbc::split(&located.module, source.stage().ok()));
        let mut split = split.map_err(|error| {
            name_the_file(source, located.locate(&source.path, error, None), None)
        })?;
        // Bytecode does not name its entry point.
        if let Some(name) = &source.entry {
            split.interface.entry_points[0].name = name.clone();
        }
        let entry = split.entry.map(|function| Body::Ir(Shared::new(function)));
        pieces = Some((
            split.interface,
            split.routines.into_iter().map(Body::Dxbc).chain(entry).collect(),
        ));
    }
    Ok((pieces, source.forms.bytecode.then(|| Shared::new(located.module))))
}

pub(super) fn locate(
    reading: &Reading,
    file: File,
    language: Language,
    diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    match load(reading, file, language) {
        Ok(located) => located.locate(&reading.source.path, diagnostic, function),
        Err(_) => diagnostic,
    }
}
