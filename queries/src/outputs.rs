//! A unit's outputs: which there are, and their bytes.
//!
//! The bytes that we link are no query. They are large, and cheap to make again from pieces that are.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Diagnostic, Fingerprint, Name, Result, Shared, Stage};
use shadekiln_project::Target;
use shadekiln_project::compilers::products::Product;
use shadekiln_project::embed::{self, Embedded};
use shadekiln_project::names::output_path;

use crate::compile::{Compilation, CompileKey, CompiledUnit, LinkInfo, compiled_unit};
use crate::db::Db;
use crate::disk_cache::Keep;
use crate::product;
use crate::program::program_layout;
use crate::read::{Fault, located, parsed};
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

/// What is known of an output before its bytes are.
#[derive(Clone)]
pub struct OutputInfo {
    /// In the output folder.
    pub path: Name,
    pub target: Target,
    /// Its entry point, if it has exactly one.
    pub entry: Option<(Name, Stage)>,
    /// Equal keys give equal bytes.
    pub key: Fingerprint,
    /// Stands for all that the host has to know in order to bind it.
    pub interface: Fingerprint,
}

/// Where an output's bytes come from.
enum Origin {
    /// Holds a position among the outputs of the unit's back ends.
    Linked(usize),
    /// A host header, which is linked and then gets the unit's code, under this prefix.
    Embedding(usize, String),
    /// An outside compiler has made them.
    Compiled(Arc<Vec<u8>>),
}

pub struct Outputs {
    pub list: Vec<OutputInfo>,
    origins: Vec<Origin>,
    /// The bodies of the functions that they hold.
    pub functions: Vec<Fingerprint>,
}

/// All that a unit's code depends on. There is none while it, or its program, has errors.
#[salsa::tracked]
fn compile_key<'db>(db: &'db dyn Db, unit: Unit<'db>) -> Option<CompileKey> {
    let shader = unit.shader(db);
    let module = unit.module(db)?.fingerprint;
    let layout = match shader.group {
        Some(group) => Some(program_layout(db, group).of(db, unit)?.clone()),
        None => None,
    };
    Some(CompileKey { module, request: unit.request(db).clone(), layout, env: shader.source.env })
}

/// Units whose modules and settings are equal have one compilation.
#[salsa::tracked]
fn compilation<'db>(db: &'db dyn Db, unit: Unit<'db>) -> Option<Compilation<'db>> {
    let key = compile_key(db, unit).as_ref()?;
    let module = parsed(db, unit.key(db)).module.as_ref()?;
    (module.fingerprint() == key.module).then(|| Compilation::new(db, key, module))
}

#[salsa::tracked]
fn compilation_for<'db>(
    db: &'db dyn Db,
    unit: Unit<'db>,
    target: Target,
) -> Option<Compilation<'db>> {
    let request = Shared::new(unit.shader(db).request_for(target));
    let key = CompileKey { request, ..compile_key(db, unit).clone()? };
    Some(Compilation::new(db, key, parsed(db, unit.key(db)).module.as_ref()?))
}

fn compile<'db>(db: &'db dyn Db, unit: Unit<'db>) -> Result<&'db CompiledUnit, Vec<Diagnostic>> {
    let Some(compilation) = compilation(db, unit) else {
        let message = format!("the disk cache knew `{}` as another module", unit.name(db));
        return Err(vec![Diagnostic::error(Code::Bug, message).help("run `kiln cache clear`")]);
    };
    match compiled_unit(db, *compilation) {
        Ok(compiled) => Ok(compiled),
        Err(faults) => Err(faults.iter().map(|fault| located(db, unit.key(db), fault)).collect()),
    }
}

fn link(db: &dyn Db, unit: Unit, position: usize, path: &Name) -> Result<Vec<u8>> {
    compile(db, unit).map_err(|mut errors| errors.remove(0))?.outputs[position].link(db, path)
}

#[salsa::tracked(no_eq)]
fn outputs<'db>(db: &'db dyn Db, unit: Unit<'db>) -> Result<Outputs, Vec<Diagnostic>> {
    let Some(key) = compile_key(db, unit) else { return Err(Vec::new()) };
    let (infos, functions) = db.stored_for(Keep::UntilFirstEdit, "outputs", key, || {
        let compiled = compile(db, unit)?;
        let infos: Vec<LinkInfo> = compiled.outputs.iter().map(|it| it.info.clone()).collect();
        Ok::<_, Vec<Diagnostic>>((infos, compiled.functions.clone()))
    })?;

    let variant = unit.variant(db);
    let mut outputs = Outputs { list: Vec::new(), origins: Vec::new(), functions };
    for &(target, back_end) in &key.request.wanted {
        let options = key.request.targets.iter().find(|options| options.target == back_end);
        for (position, linked) in infos.iter().enumerate().filter(|it| it.1.target == back_end) {
            let suffix = linked.suffix.as_deref().or(variant.entry());
            let path = output_path(target, variant.source(), variant.permutation(), suffix).into();
            let (entry, key, interface) = (linked.entry.clone(), linked.key, linked.interface);
            let mut info = OutputInfo { path, target, entry, key, interface };
            let mut origin = Origin::Linked(position);
            if let Some(product) = Product::of(target, back_end) {
                let bytes = compile_product(db, unit, position, &info, product);
                let bytes = bytes.map_err(|error| vec![locate_link_error(db, unit, &error)])?;
                (info.key, origin) = (Fingerprint::of_bytes(&bytes), Origin::Compiled(bytes));
            } else if let Some(options) = options.filter(|options| options.embed) {
                origin = Origin::Embedding(position, options.prefix.clone());
            }
            outputs.list.push(info);
            outputs.origins.push(origin);
        }
    }
    let all = Vec::from_iter(outputs.list.iter().map(|it| (it.target, it.entry.clone(), it.key)));
    for (info, origin) in outputs.list.iter_mut().zip(&outputs.origins) {
        if let Origin::Embedding(_, prefix) = origin {
            info.key = Fingerprint::of(&(info.key, prefix, &all));
        }
    }
    Ok(outputs)
}

/// `info` has the key of the text that the product is compiled from.
fn compile_product(
    db: &dyn Db,
    unit: Unit,
    position: usize,
    info: &OutputInfo,
    product: &Product,
) -> Result<Arc<Vec<u8>>> {
    let link = || link(db, unit, position, &info.path);
    let text = db.stored_bytes(Keep::UntilFirstEdit, "text", info.key, link)?;
    let Some((_, stage)) = info.entry else {
        let message = format!("`{}` needs a shader with an entry point", info.target);
        return Err(Diagnostic::error(Code::Unsupported, message));
    };
    product::compile(db, product, text, stage)
}

impl<'db> Unit<'db> {
    /// Equal fingerprints give equal outputs. There is none while the unit's front end or its
    /// program's layout has errors.
    pub fn outputs_fingerprint(self, db: &'db dyn Db) -> Option<Fingerprint> {
        let key = compile_key(db, self).as_ref()?;
        let mut compilers = Vec::new();
        for &(target, back_end) in &key.request.wanted {
            compilers
                .extend(Product::of(target, back_end).map(|it| product::compiler_identity(db, it)));
        }
        Some(Fingerprint::of(&(key, compilers)))
    }

    /// Compiles the unit, up to linking. The errors are those from after the front end.
    pub fn outputs(self, db: &'db dyn Db) -> &'db Result<Outputs, Vec<Diagnostic>> {
        outputs(db, self)
    }

    /// Its outputs for a target that needs no outside program, whether or not it is built for that.
    /// An error is the first that stands in the way.
    pub fn preview(self, db: &'db dyn Db, target: Target) -> Result<Vec<Vec<u8>>> {
        let Some(compilation) = compilation_for(db, self, target) else {
            let own = self.diagnostics(db).iter().find(|it| it.is_error()).cloned();
            let why = if self.shader(db).group.is_some() {
                "its program has errors"
            } else {
                "it is no whole shader"
            };
            return Err(own.unwrap_or_else(|| Diagnostic::error(Code::Unresolved, why)));
        };
        let compiled = compiled_unit(db, *compilation).as_ref();
        let compiled = compiled.map_err(|faults| located(db, self.key(db), &faults[0]))?;
        compiled.outputs.iter().map(|output| output.link(db, self.name(db))).collect()
    }
}

/// One of a unit's outputs, on its way to bytes.
pub struct Linker<'db> {
    db: &'db dyn Db,
    unit: Unit<'db>,
    outputs: &'db Outputs,
    index: usize,
    bytes: Option<Vec<u8>>,
    /// The disk cache did not have it.
    pub has_linked: bool,
}

impl<'db> Linker<'db> {
    /// `index` is a position in the list of [`Unit::outputs`].
    pub fn new(db: &'db dyn Db, unit: Unit<'db>, index: usize) -> Self {
        let outputs = outputs(db, unit).as_ref().expect("only a unit that compiled is linked");
        Linker { db, unit, outputs, index, bytes: None, has_linked: false }
    }

    fn make(&mut self, index: usize) -> Result<Vec<u8>> {
        self.has_linked = true;
        let (list, info) = (&self.outputs.list, &self.outputs.list[index]);
        let (position, prefix) = match &self.outputs.origins[index] {
            Origin::Compiled(bytes) => return Ok(bytes.to_vec()),
            Origin::Linked(position) => return link(self.db, self.unit, *position, &info.path),
            Origin::Embedding(position, prefix) => (*position, prefix),
        };
        let mut code = Vec::new();
        for (other, info) in list.iter().enumerate() {
            if !info.target.options().target.describes() {
                let is_alone = list.iter().filter(|it| it.target == info.target).count() == 1;
                let entry = info.entry.as_ref().filter(|_| !is_alone).map(|(name, _)| &**name);
                code.push((info.target, entry, self.make(other)?));
            }
        }
        let code = code.iter().map(|(target, entry, bytes)| Embedded {
            target: *target,
            entry: *entry,
            bytes,
        });
        let mut header = link(self.db, self.unit, position, &info.path)?;
        header.extend(embed::constants(info.target, prefix, &code.collect::<Vec<_>>()).bytes());
        Ok(header)
    }

    /// With a warm disk cache this reads no bytes, which is all that an unchanged build needs.
    pub fn digest(&mut self) -> Result<Digest> {
        let (db, key) = (self.db, self.outputs.list[self.index].key);
        db.stored_for(Keep::UntilFirstEdit, "digest", key, || {
            let bytes = self.make(self.index)?;
            let digest = Digest::of(&bytes);
            let give = || Ok::<_, Diagnostic>(bytes);
            self.bytes = Some(db.stored_bytes(Keep::UntilFirstEdit, "bytes", digest.hash, give)?);
            Ok(digest)
        })
    }

    pub fn bytes(&mut self, digest: Digest) -> Result<Vec<u8>> {
        let db = self.db;
        match self.bytes.take() {
            Some(bytes) => Ok(bytes),
            None => db
                .stored_bytes(Keep::UntilFirstEdit, "bytes", digest.hash, || self.make(self.index)),
        }
    }
}

/// Finds the places of an error that a [`Linker`] gave, in one of the units that share the output.
pub fn locate_link_error(db: &dyn Db, unit: Unit, error: &Diagnostic) -> Diagnostic {
    located(db, unit.key(db), &Fault::from(error.clone()))
}
