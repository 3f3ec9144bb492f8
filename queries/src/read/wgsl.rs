//! WGSL, which naga turns into SPIR-V.

use shadekiln_frontends::{spirv, wgsl};
use shadekiln_ir::{Diagnostic, Env, Result, Symbol};

use super::{Pieces, Reading, name_the_file};
use crate::{File, Phase};

const DEFAULT_ENV: Env = Env::Vulkan(1);

pub(super) fn read(reading: &Reading, file: File) -> Result<Pieces> {
    let (db, source) = (reading.db, reading.source);
    let (text, env) = (file.data(db)?.text(), source.env.unwrap_or(DEFAULT_ENV));
    let split = db.step(Phase::Parse, &source.path, || {
        spirv::split(&wgsl::compile(&source.path, text, env)?)
    });
    split.map(super::spirv::pieces).map_err(|error| name_the_file(source, error, None))
}

pub(super) fn locate(
    reading: &Reading,
    file: File,
    diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    let Ok(data) = file.data(reading.db) else { return diagnostic };
    let env = reading.source.env.unwrap_or(DEFAULT_ENV);
    wgsl::locate(&reading.source.path, data.text(), env, diagnostic, function)
}
