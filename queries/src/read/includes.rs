//! The files of a unit, as the preprocessor asks for them.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use shadekiln_frontends::clike::{self, Lexed, Positions};
use shadekiln_ir::{Code, Diagnostic, Name, Result, Span};

use crate::reads::{Reads, similar_path};
use crate::{Contents, Db, File};

/// Holds no positions, so an edit of a comment stops here.
#[salsa::tracked]
fn lexed(db: &dyn Db, file: File) -> Result<Option<Lexed>> {
    if matches!(file.contents(db), Contents::Missing | Contents::Forbidden) {
        return Ok(None);
    }
    Ok(Some(clike::lex(file.data(db)?.text())))
}

#[salsa::tracked(no_eq)]
fn positions(db: &dyn Db, file: File) -> Arc<Positions> {
    Arc::new(Positions::new(text(db, file)))
}

fn text(db: &dyn Db, file: File) -> Name {
    file.data(db).map(|data| data.text().clone()).unwrap_or_default()
}

pub(super) struct Includes<'a, 'db> {
    db: &'db dyn Db,
    reads: RefCell<&'a mut Reads<'db>>,
    /// What to say of a file that was not opened.
    hint: RefCell<Option<String>>,
    /// An include that is there and cannot be read. Another of its name must not stand in for it.
    unreadable: OnceCell<Diagnostic>,
}

impl<'a, 'db> Includes<'a, 'db> {
    pub fn new(reads: &'a mut Reads<'db>) -> Self {
        let (hint, unreadable) = Default::default();
        Includes { db: reads.db, reads: RefCell::new(reads), hint, unreadable }
    }

    /// Adds to the preprocessor's diagnostics what only the file system knows: why a file could
    /// not be read, or what its name should have been.
    pub fn explain(&self, path: &Name, diagnostics: &mut [Diagnostic]) -> Result<()> {
        let mut missing = diagnostics.iter_mut().filter(|it| it.code == Code::MissingInclude);
        if let Some(error) = self.unreadable.get() {
            let mut error = error.clone();
            error.labels = missing.next().map(|it| it.labels.clone()).unwrap_or_default();
            return Err(error.or_at(Span::new(path.clone(), 0..0)));
        }
        if let Some(hint) = &*self.hint.borrow() {
            missing.for_each(|diagnostic| diagnostic.help = Some(hint.clone()));
        }
        Ok(())
    }
}

impl clike::Files for Includes<'_, '_> {
    fn open(&self, path: &str) -> Option<(Name, Lexed)> {
        let file = self.reads.borrow_mut().file(path);
        let name = file.path(self.db);
        match lexed(self.db, file) {
            Ok(Some(lexed)) => return Some((name.clone(), lexed.clone())),
            Ok(None) if *file.contents(self.db) == Contents::Forbidden => {
                let hint = format!("`{name}` is outside the folders that the host allows");
                self.hint.replace(Some(hint));
            }
            Ok(None) => {}
            Err(error) => _ = self.unreadable.set(error.clone()),
        }
        None
    }

    fn identity(&self, name: &Name) -> Name {
        self.db.file(name).location(self.db).identity.clone()
    }

    fn text(&self, name: &str) -> Name {
        text(self.db, self.db.file(name))
    }

    fn positions(&self, name: &str) -> Arc<Positions> {
        positions(self.db, self.db.file(name)).clone()
    }

    fn other_case(&self, path: &str) -> Option<Name> {
        let similar = similar_path(self.db, path)?;
        if similar.to_lowercase() != path.to_lowercase() {
            self.hint.borrow_mut().get_or_insert(format!("did you mean `{similar}`?"));
            return None;
        }
        self.hint.take();
        Some(similar)
    }
}
