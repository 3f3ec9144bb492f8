//! A unit: one source file under one set of defines, and what is to be made of it.

use salsa::Setter;
use shadekiln_ir::{Diagnostic, Result, Shared};

use crate::{Database, Layout, Request, Source};

#[salsa::input]
pub struct Unit {
    pub source: Shared<Source>,
    pub request: Shared<Request>,
    /// The slots that the unit shares with the rest of its program.
    pub layout: Option<Shared<Layout>>,
}

/// What an outside compiler left.
pub struct Compiled {
    pub spirv: Result<Vec<u8>>,
    pub warnings: Vec<Diagnostic>,
    /// The paths in its depfile.
    pub reads: Vec<String>,
}

impl Unit {
    /// Changes what differs. salsa's own setters do not compare.
    pub fn update(self, db: &mut Database, source: &Shared<Source>, request: &Shared<Request>) {
        if self.source(db) != source {
            self.set_source(db).to(source.clone());
        }
        if self.request(db) != request {
            self.set_request(db).to(request.clone());
        }
    }

    pub fn update_layout(self, db: &mut Database, layout: Option<&Shared<Layout>>) {
        if self.layout(db).as_ref() != layout {
            self.set_layout(db).to(layout.cloned());
        }
    }
}
