//! IR text.

use shadekiln_ir::{Diagnostic, Result, Shared, Symbol, text};

use super::{Body, Pieces, Reading};
use crate::{File, Phase};

fn parse(reading: &Reading, file: File) -> Result<text::Parsed> {
    let (path, data) = (&reading.source.path, file.data(reading.db)?);
    reading.db.step(Phase::Parse, path, || text::parse(path, data.text()))
}

pub(super) fn read(reading: &Reading, file: File) -> Result<Pieces> {
    let parsed = parse(reading, file)?;
    let functions = parsed.functions.into_iter().map(|function| Body::Ir(Shared::new(function)));
    Ok((parsed.interface, functions.collect()))
}

pub(super) fn locate(
    reading: &Reading,
    file: File,
    diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    match parse(reading, file) {
        Ok(parsed) => parsed.locate(diagnostic, function),
        Err(_) => diagnostic,
    }
}
