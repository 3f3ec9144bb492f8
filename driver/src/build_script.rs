//! One call for a `build.rs`.

use std::io;
use std::path::{Path, PathBuf};

use crate::builder::Builder;
use crate::out::ledger;
use crate::report::Style;

/// Builds the workspace in `root` into `$OUT_DIR/shaders`, and returns the directives for Cargo.
///
/// The directives have Cargo run the script again when a shader changes, and show the
/// diagnostics. Errors fail the crate's build.
///
/// ```no_run
/// // build.rs
/// print!("{}", shadekiln::build_script("shaders").unwrap());
/// ```
///
/// The crate then says `include_bytes!(concat!(env!("OUT_DIR"), "/shaders/spirv/sky.frag.spv"))`.
pub fn build_script(root: impl AsRef<Path>) -> io::Result<String> {
    let missing = || io::Error::other("OUT_DIR is not set, so this is no build script");
    let scratch = PathBuf::from(std::env::var_os("OUT_DIR").ok_or_else(missing)?);
    let jobs = std::env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
    // The folder is this script's alone, even where two checkouts share Cargo's `target`.
    _ = std::fs::remove_file(scratch.join("shaders").join(ledger::NAME));
    let workspace = Builder::on_disk(&root)
        .out_dir(scratch.join("shaders"))
        .cache_dir(scratch.join("shader-cache"))
        .keep_bytes(false)
        .threads(jobs.unwrap_or(0))
        .open()?;
    let build = workspace.build().map_err(io::Error::other)?;

    let mut lines = Vec::new();
    let mut others = shadekiln_queries::lock(&workspace.0.session).other_dependencies();
    // Cargo looks through a whole folder, so one that holds `target` is left out.
    others.retain(|path| !scratch.starts_with(workspace.0.files.on_disk_path(path)));
    for path in workspace.inputs().into_iter().chain(others) {
        let path = root.as_ref().join(path).display().to_string();
        lines.push(format!("cargo::rerun-if-changed={}\n", path.replace(['\n', '\r'], " ")));
    }
    for diagnostic in &build.diagnostics {
        let kind = if diagnostic.is_error() { "error" } else { "warning" };
        let text = diagnostic.render(Style::Plain);
        lines.extend(text.lines().map(|line| format!("cargo::{kind}={line}\n")));
    }
    Ok(lines.concat())
}
