//! WGSL, which naga turns into SPIR-V.

use shadekiln_frontends::{spirv, wgsl};
use shadekiln_ir::{Diagnostic, Env, Result, Symbol};

use super::{Pieces, Reading, name_the_file};
use crate::Phase;

const DEFAULT_ENV: Env = Env::Vulkan(1);

fn settings<'a>(reading: &Reading<'a>, text: &'a str) -> wgsl::Source<'a> {
    let source = reading.source;
    let env = source.env.unwrap_or(DEFAULT_ENV);
    wgsl::Source { path: &source.path, text, env, specialize: &source.specialize }
}

pub(super) fn read(reading: &mut Reading, text: &str) -> Result<Pieces> {
    let (db, source) = (reading.db, reading.source);
    let settings = settings(reading, text);
    let compile = if source.debug { wgsl::compile_with_lines } else { wgsl::compile };
    let split = db.step(Phase::Parse, &source.path, || spirv::split(&compile(settings)?));
    let split = split.map_err(|error| name_the_file(source, error, None))?;
    super::spirv::keep_debug_info(reading, &split);
    Ok(super::spirv::pieces(split))
}

pub(super) fn locate(
    reading: &Reading,
    text: &str,
    diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    wgsl::locate(settings(reading, text), diagnostic, function)
}
