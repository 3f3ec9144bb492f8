//! A unit's outputs: which there are, and their bytes.
//!
//! The bytes are no query. They are large, and cheap to link again from pieces that are.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Diagnostic, Fingerprint, Name, Result};
use shadekiln_project::Target;
use shadekiln_project::names::output_path;

use crate::db::Db;
use crate::disk_cache::Keep;
use crate::program::program_layout;
use crate::read::{Fault, located, parsed};
use crate::recipe::{Compilation, CompileKey, Heading, Recipes, recipes};
use crate::unit::Unit;

/// The hash and the size of an output's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub hash: Fingerprint,
    pub size: u64,
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Digest {
        Digest { hash: Fingerprint::of_bytes(bytes), size: bytes.len() as u64 }
    }
}

pub struct Outputs {
    /// Each with its path in the output folder.
    pub list: Vec<(Name, Heading)>,
    /// The bodies of the functions that they hold.
    pub functions: Vec<Fingerprint>,
}

/// All that a unit's outputs depend on. There is none while it, or its program, has errors.
#[salsa::tracked]
fn compile_key<'db>(db: &'db dyn Db, unit: Unit<'db>) -> Option<CompileKey> {
    let shader = unit.shader(db);
    let module = unit.module(db)?.fingerprint;
    let layout = match shader.group {
        Some(group) => Some(program_layout(db, group).of(db, unit)?.clone()),
        None => None,
    };
    Some(CompileKey { module, request: shader.request.clone(), layout, env: shader.source.env })
}

/// Units whose modules and settings are equal have one compilation.
#[salsa::tracked]
fn compilation<'db>(db: &'db dyn Db, unit: Unit<'db>) -> Option<Compilation<'db>> {
    let key = compile_key(db, unit).as_ref()?;
    let module = parsed(db, unit.key(db)).module.as_ref()?;
    (module.fingerprint() == key.module).then(|| Compilation::new(db, key, module))
}

fn recipes_of<'db>(db: &'db dyn Db, unit: Unit<'db>) -> Result<&'db Recipes, Vec<Diagnostic>> {
    let Some(compilation) = compilation(db, unit) else {
        let message = format!("the disk cache knew `{}` as another module", unit.name(db));
        return Err(vec![Diagnostic::error(Code::Bug, message).help("run `kiln cache clear`")]);
    };
    match recipes(db, *compilation) {
        Ok(recipes) => Ok(recipes),
        Err(faults) => Err(faults.iter().map(|fault| located(db, unit.key(db), fault)).collect()),
    }
}

#[salsa::tracked(no_eq)]
fn outputs<'db>(db: &'db dyn Db, unit: Unit<'db>) -> Result<Outputs, Vec<Diagnostic>> {
    let Some(key) = compile_key(db, unit) else { return Err(Vec::new()) };
    let (headings, functions) = db.stored_for(Keep::UntilFirstEdit, "outputs", key, || {
        let recipes = recipes_of(db, unit)?;
        let headings: Vec<_> = recipes.list.iter().map(|recipe| recipe.heading.clone()).collect();
        Ok::<_, Vec<Diagnostic>>((headings, recipes.functions.clone()))
    })?;
    let variant = unit.variant(db);
    let mut list = Vec::new();
    for heading in headings {
        let (target, entry) = (Target::of(heading.target), heading.suffix.as_deref());
        let path =
            output_path(target, variant.source(), variant.permutation(), entry.or(variant.entry()));
        list.push((path.into(), heading));
    }
    Ok(Outputs { list, functions })
}

impl<'db> Unit<'db> {
    /// Equal fingerprints give equal outputs. There is none while the unit's front end or its
    /// program's layout has errors.
    pub fn outputs_fingerprint(self, db: &'db dyn Db) -> Option<Fingerprint> {
        compile_key(db, self).as_ref().map(Fingerprint::of)
    }

    /// Compiles the unit, up to linking. The errors are those from after the front end.
    pub fn outputs(self, db: &'db dyn Db) -> &'db Result<Outputs, Vec<Diagnostic>> {
        outputs(db, self)
    }
}

/// One of a unit's outputs, on its way to bytes.
pub struct Linker<'db> {
    db: &'db dyn Db,
    unit: Unit<'db>,
    index: usize,
    path: &'db Name,
    key: Fingerprint,
    bytes: Option<Vec<u8>>,
    /// The disk cache did not have it.
    pub has_linked: bool,
}

impl<'db> Linker<'db> {
    /// `index` is a position in the list of [`Unit::outputs`].
    pub fn new(db: &'db dyn Db, unit: Unit<'db>, index: usize) -> Self {
        let outputs = outputs(db, unit).as_ref().expect("only a unit that compiled is linked");
        let (path, heading) = &outputs.list[index];
        Linker { db, unit, index, path, key: heading.key, bytes: None, has_linked: false }
    }

    fn link(&mut self) -> Result<Vec<u8>> {
        self.has_linked = true;
        let recipes = recipes_of(self.db, self.unit).map_err(|mut errors| errors.remove(0))?;
        recipes.list[self.index].link(self.db, self.path)
    }

    /// With a warm disk cache this reads no bytes, which is all that an unchanged build needs.
    pub fn digest(&mut self) -> Result<Digest> {
        let db = self.db;
        db.stored_for(Keep::UntilFirstEdit, "digest", self.key, || {
            let bytes = self.link()?;
            let digest = Digest::of(&bytes);
            let give = || Ok::<_, Diagnostic>(bytes);
            self.bytes = Some(db.stored_bytes(Keep::UntilFirstEdit, "bytes", digest.hash, give)?);
            Ok(digest)
        })
    }

    pub fn bytes(&mut self, digest: Digest) -> Result<Vec<u8>> {
        match self.bytes.take() {
            Some(bytes) => Ok(bytes),
            None => {
                self.db.stored_bytes(Keep::UntilFirstEdit, "bytes", digest.hash, || self.link())
            }
        }
    }
}

/// Finds the places of an error that a [`Linker`] gave, in one of the units that share the output.
pub fn locate_link_error(db: &dyn Db, unit: Unit, error: &Diagnostic) -> Diagnostic {
    located(db, unit.key(db), &Fault::from(error.clone()))
}
