//! Units. A unit is one variant of one shader, and is what a build is made of.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Diagnostic, Fingerprint, Name, Shared};
use shadekiln_project::config::reader::span;
use shadekiln_project::{Lack, Language, Request, Shader, Variant};

use crate::REVISIONS;
use crate::db::Db;
use crate::disk_cache::{Keep, WithReads};
use crate::inputs::File;
use crate::read::{SourceKey, parsed};
use crate::reads::similar_path;
use crate::workspace::project;

#[salsa::interned(revisions = REVISIONS)]
pub struct Unit<'db> {
    pub shader: Shared<Shader>,
    pub variant: Variant,
    /// If not, the host asked for it, and its outputs stay in memory.
    #[returns(copy)]
    pub is_listed: bool,
    #[returns(copy)]
    pub(crate) key: SourceKey<'db>,
}

#[salsa::interned(revisions = REVISIONS)]
struct ShaderKey<'db> {
    shader: Shared<Shader>,
}

/// A host's request for one variant: a source, and values for its axes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Demand {
    pub path: String,
    pub values: Vec<(String, String)>,
}

/// It is interned outside any query, and so for ever, which is why it holds so little.
#[salsa::interned]
struct DemandKey<'db> {
    demand: Demand,
}

fn new_unit<'db>(
    db: &'db dyn Db,
    shader: &Shared<Shader>,
    variant: Variant,
    is_listed: bool,
) -> Unit<'db> {
    let key = SourceKey::new(db, shader.source_of(&variant));
    Unit::new(db, shader, variant, is_listed, key)
}

#[salsa::tracked]
fn variants<'db>(db: &'db dyn Db, key: ShaderKey<'db>) -> Units<'db> {
    db.allow_collection();
    let shader = key.shader(db);
    match shader.listed_variants() {
        Ok(variants) => {
            let list = variants.into_iter().map(|it| new_unit(db, shader, it, true)).collect();
            Units { list, errors: Vec::new() }
        }
        Err(error) => Units::failed(error),
    }
}

#[derive(Default, PartialEq, salsa::SalsaValue)]
pub struct Units<'db> {
    pub list: Vec<Unit<'db>>,
    /// Why some are missing, such as that a shader has too many permutations to list.
    pub errors: Vec<Diagnostic>,
}

impl<'db> Units<'db> {
    pub fn add(&mut self, db: &'db dyn Db, shader: &Shared<Shader>) {
        let units = variants(db, ShaderKey::new(db, shader));
        self.list.extend(&units.list);
        self.errors.extend_from_slice(&units.errors);
    }

    fn failed(error: Diagnostic) -> Self {
        Units { list: Vec::new(), errors: vec![error] }
    }
}

/// Every unit that `workspace.toml` lists, sorted by path.
#[salsa::tracked]
pub fn listed_units<'db>(db: &'db dyn Db) -> Units<'db> {
    let mut units = Units::default();
    for shader in project(db).iter().flat_map(|project| &project.shaders) {
        units.add(db, shader);
    }
    units
}

/// The units of one variant: one, or one for each of its shader's `entries`.
pub fn demanded_units<'db>(db: &'db dyn Db, demand: &Demand) -> &'db Units<'db> {
    demanded(db, DemandKey::new(db, demand))
}

#[salsa::tracked]
fn demanded<'db>(db: &'db dyn Db, key: DemandKey<'db>) -> Units<'db> {
    let Demand { path, values } = key.demand(db);
    let mut units = Vec::new();
    for shader in project(db).iter().flat_map(|project| project.shaders_of(path)) {
        match shader.find_variant(values) {
            Ok((variant, is_listed)) => units.push(new_unit(db, shader, variant, is_listed)),
            Err(error) => return Units::failed(error),
        }
    }
    if units.is_empty() {
        let message = format!("workspace.toml lists no shader `{path}`");
        let mut error = Diagnostic::error(Code::Config, message);
        error.help = similar_path(db, path).map(|similar| format!("did you mean `{similar}`?"));
        return Units::failed(error);
    }
    Units { list: units, errors: Vec::new() }
}

/// Stands for a module, which need not be in memory.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ModuleDigest {
    pub fingerprint: Fingerprint,
    pub interface: Fingerprint,
    pub language: Language,
}

/// What the front end made of a source, in a form that is small enough to keep on disk.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Checked {
    /// Absent after an error.
    module: Option<ModuleDigest>,
    diagnostics: Vec<Diagnostic>,
}

#[salsa::tracked]
fn checked<'db>(db: &'db dyn Db, key: SourceKey<'db>) -> WithReads<Checked> {
    let run_front_end = || {
        let parsed = parsed(db, key);
        let module = parsed.module.as_ref().map(|module| ModuleDigest {
            fingerprint: module.fingerprint(),
            interface: module.interface.fingerprint(),
            language: module.language,
        });
        let value = Checked { module, diagnostics: parsed.diagnostics.clone() };
        (WithReads { value, reads: parsed.reads.clone() }, module.is_some())
    };
    // An outside compiler's SPIR-V is on disk itself, under a key that covers the program too.
    if key.source(db).compiler.is_some() {
        return run_front_end().0;
    }
    db.stored_with_reads(Keep::UntilFirstEdit, "checked", key.source(db), run_front_end)
}

impl<'db> Unit<'db> {
    fn checked(self, db: &'db dyn Db) -> Option<&'db WithReads<Checked>> {
        if self.shader(db).error.is_some() { None } else { Some(checked(db, self.key(db))) }
    }

    /// Runs the front end, unless its result is known. There is no module after an error.
    pub fn module(self, db: &'db dyn Db) -> Option<ModuleDigest> {
        self.checked(db)?.value.module
    }

    /// What is to be made of the unit.
    pub fn request(self, db: &'db dyn Db) -> &'db Shared<Request> {
        match self.module(db).map(|module| module.language) {
            Some(Language::Dxbc | Language::Dxsa) => &self.shader(db).request_for_bytecode,
            _ => &self.shader(db).request,
        }
    }

    /// The files that the front end asked for, found or not.
    pub fn reads(self, db: &'db dyn Db) -> &'db [File] {
        self.checked(db).map_or(&[], |checked| &checked.reads)
    }

    /// The errors and warnings up to the end of the front end.
    pub fn diagnostics(self, db: &'db dyn Db) -> Cow<'db, [Diagnostic]> {
        let shader = self.shader(db);
        let Some(checked) = self.checked(db) else { return shader.error.as_slice().into() };
        // A source that cannot be read is a mistake in `workspace.toml`.
        if let ([error], Some(at)) = (&checked.value.diagnostics[..], &shader.listed_at)
            && error.code == Code::Io
            && error.labels.is_empty()
        {
            return vec![error.clone().label(span(at.clone()), "listed here")].into();
        }
        let all = &checked.value.diagnostics;
        match shader.lacks {
            Lack::Nothing => all.into(),
            Lack::EntryPoint => all
                .iter()
                .filter(|it| !matches!(it.code, Code::Unresolved | Code::WrongFile))
                .cloned()
                .collect(),
            Lack::Version => all
                .iter()
                .filter(|it| matches!(it.code, Code::Io | Code::MissingInclude))
                .cloned()
                .collect(),
        }
    }

    /// Asks about a GLSL or HLSL unit on behalf of an editor.
    #[cfg(any(feature = "glsl", feature = "hlsl"))]
    pub fn inspect<R>(
        self,
        db: &'db dyn Db,
        ask: impl FnOnce(&crate::editor::View) -> R,
    ) -> Option<R> {
        crate::read::editor::inspect(db, self.key(db), ask)
    }

    /// Stands for all that the front end is told. The [log](crate::Log) knows the unit by this.
    pub fn source_fingerprint(self, db: &'db dyn Db) -> Fingerprint {
        Fingerprint::of(self.key(db).source(db))
    }

    pub fn name(self, db: &'db dyn Db) -> &'db Name {
        &self.shader(db).source.path
    }
}
