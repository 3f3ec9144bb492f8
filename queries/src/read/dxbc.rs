//! Direct3D bytecode, as a binary or as `.dxsa` text.

use shadekiln_frontends::dxbc::{self, Located};
use shadekiln_ir::{Result, Shared, dxsa};

use super::Reading;
use crate::{File, Language, Phase};

fn load(reading: &Reading, file: File, language: Language) -> Result<Located> {
    let (path, data) = (&reading.source.path, file.data(reading.db)?);
    reading.db.step(Phase::Parse, path, || match language {
        Language::Dxsa => dxbc::parse(path, data.text()),
        _ => dxbc::read(path, &data.bytes),
    })
}

pub(super) fn read(
    reading: &mut Reading,
    file: File,
    language: Language,
) -> Result<Shared<dxsa::Module>> {
    let located = load(reading, file, language)?;
    reading.diagnostics.extend(located.warnings);
    Ok(Shared::new(located.module))
}
