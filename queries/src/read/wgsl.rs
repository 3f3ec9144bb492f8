//! WGSL, which naga turns into SPIR-V.

use shadekiln_frontends::{spirv, wgsl};
use shadekiln_ir::{Diagnostic, Env, Result, Symbol};

use super::{Pieces, Reading, name_the_file};
use crate::Phase;

const DEFAULT_ENV: Env = Env::Vulkan(1);

fn settings<'a>(reading: &'a Reading, text: &'a str) -> wgsl::Source<'a> {
    let source = reading.source;
    let env = source.env.unwrap_or(DEFAULT_ENV);
    wgsl::Source { path: &source.path, text, env, specialize: &source.specialize }
}

pub(super) fn read(reading: &Reading, text: &str) -> Result<Pieces> {
    let (db, source) = (reading.db, reading.source);
    let settings = settings(reading, text);
    let split = db.step(Phase::Parse, &source.path, || spirv::split(&wgsl::compile(settings)?));
    split.map(super::spirv::pieces).map_err(|error| name_the_file(source, error, None))
}

pub(super) fn locate(
    reading: &Reading,
    text: &str,
    diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    wgsl::locate(settings(reading, text), diagnostic, function)
}
