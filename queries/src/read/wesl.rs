//! WESL, which is linked into WGSL.

use std::cell::RefCell;
use std::collections::BTreeSet;

use shadekiln_frontends::wesl::{self, Linked};
use shadekiln_ir::{Diagnostic, Result, Symbol};

use super::{Pieces, Reading, wgsl};
use crate::{Contents, File, Phase};

fn link(reading: &mut Reading, file: File) -> Result<Linked> {
    let (db, source) = (reading.db, reading.source);
    // Sorted, because the order in which modules are asked for is not always the same.
    let asked = RefCell::new(BTreeSet::new());
    let read = |path: &str| {
        asked.borrow_mut().insert(path.to_owned());
        let file = db.file(path);
        if *file.contents(db) == Contents::Missing {
            return Ok(None);
        }
        Ok(Some(file.data(db)?.text().clone()))
    };
    let (path, text) = (&source.path, file.data(db)?.text());
    let settings = wesl::Source {
        path,
        text,
        include: &source.include,
        defines: &source.defines,
        read: &read,
    };
    let linked = db.context().log.time(Phase::Preprocess, path.into(), || wesl::link(&settings));
    for path in asked.take() {
        reading.file(&path);
    }
    linked
}

pub(super) fn read(reading: &mut Reading, file: File) -> Result<Pieces> {
    let linked = link(reading, file)?;
    wgsl::read(reading, &linked.text).map_err(|error| linked.locate(error))
}

pub(super) fn locate(
    reading: &mut Reading,
    file: File,
    diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    match link(reading, file) {
        Ok(linked) => linked.locate(wgsl::locate(reading, &linked.text, diagnostic, function)),
        Err(_) => diagnostic,
    }
}
