//! From a module to the pieces of each of its outputs.
//!
//! Linking is no query. An output is large, and cheap to make again from those pieces.

use serde::{Deserialize, Serialize};
use shadekiln_backends::{self as backends, Fragment, Needs, Options, Output, Target};
use shadekiln_ir::{
    Env, Fingerprint, Interface, LooseBlock, Name, Result, Shared, Stage, Summary, verify_interface,
};
use shadekiln_project::{Language, Layout, Request, Usage};
use spirv::StorageClass;

use crate::REVISIONS;
use crate::call_graph::{CallGraph, add_error};
use crate::db::Db;
use crate::function::{Emission, fragment};
use crate::log::Phase;
use crate::read::{Fault, Module};

/// What is known of a back end's output before it is linked. The disk cache keeps it.
#[derive(Clone, Serialize, Deserialize)]
pub struct LinkInfo {
    pub target: Target,
    /// Its entry point, if it has exactly one.
    pub entry: Option<(Name, Stage)>,
    /// Tells it from the unit's other outputs for the same target.
    pub suffix: Option<Name>,
    /// Equal keys link to equal bytes.
    pub key: Fingerprint,
    /// Stands for all that the host has to know in order to bind it.
    pub interface: Fingerprint,
}

pub struct LinkInputs {
    pub info: LinkInfo,
    output: Shared<Output>,
    fragments: Vec<Fragment>,
}

pub struct CompiledUnit {
    pub outputs: Vec<LinkInputs>,
    /// The bodies of the functions that they hold.
    pub functions: Vec<Fingerprint>,
}

impl LinkInputs {
    pub fn link(&self, db: &dyn Db, name: &Name) -> Result<Vec<u8>> {
        let fragments: Vec<_> = self.fragments.iter().collect();
        db.step(Phase::Link, name, || self.output.link(&fragments))
    }
}

#[salsa::interned(revisions = REVISIONS)]
struct InterfaceKey<'db> {
    interface: Shared<Interface>,
}

#[salsa::tracked(no_eq)]
fn loose_block<'db>(db: &'db dyn Db, key: InterfaceKey<'db>) -> Option<Shared<LooseBlock>> {
    key.interface(db).loose_block().map(Shared::new)
}

/// All that an output depends on apart from its bodies. An edit of a body seldom changes it.
#[salsa::interned(revisions = REVISIONS)]
struct PlanKey<'db> {
    options: Options,
    interface: Shared<Interface>,
    /// Positions among the interface's entry points.
    entries: Vec<(usize, Summary)>,
    layouts: Option<backends::Layouts>,
    #[returns(copy)]
    is_hlsl: bool,
    sources: Option<Shared<shadekiln_ir::debug::Sources>>,
}

/// The output's layout and plan, and what stands for all that the host has to know.
#[salsa::tracked(no_eq)]
fn planned<'db>(db: &'db dyn Db, key: PlanKey<'db>) -> Result<(Shared<Output>, Fingerprint)> {
    db.allow_collection();
    let request = backends::Request {
        options: key.options(db),
        interface: key.interface(db),
        loose: loose_block(db, InterfaceKey::new(db, key.interface(db))).as_ref(),
        entries: key.entries(db),
        layouts: key.layouts(db).as_ref(),
        is_hlsl: key.is_hlsl(db),
        sources: key.sources(db).as_ref(),
    };
    let output =
        db.step(Phase::Plan, &Name::from(request.options.target.name()), || Output::new(request))?;
    let bound = host_interface(request, &output);
    Ok((Shared::new(output), bound))
}

#[salsa::interned(revisions = REVISIONS)]
struct DeclarationsKey<'db> {
    #[returns(copy)]
    target: Target,
    output: Shared<Output>,
    needs: Needs,
}

#[salsa::tracked(no_eq)]
fn declared<'db>(db: &'db dyn Db, key: DeclarationsKey<'db>) -> Result<Option<Fragment>> {
    let declare = || key.output(db).declare(key.needs(db).clone());
    db.step(Phase::Declare, &Name::from(key.target(db).name()), declare)
}

/// A module whose slots are all assigned, with its call graph.
struct Placed<'a, 'db> {
    db: &'db dyn Db,
    module: &'db Module,
    graph: &'a CallGraph<'db>,
    interface: Shared<Interface>,
    layout: Option<&'a Layout>,
}

impl Placed<'_, '_> {
    /// Emits all the entry points, or the `only` one.
    fn link_inputs(
        &self,
        options: &Options,
        only: Option<usize>,
    ) -> Result<LinkInputs, Vec<Fault>> {
        let (db, target, points) = (self.db, options.target, &self.module.interface.entry_points);
        let chosen = only.map_or(0..points.len(), |index| index..index + 1);
        let entry = match &points[chosen.clone()] {
            [point] => Some((point.name.clone(), point.stage())),
            _ => None,
        };
        let (output, interface) = self.plan(options, chosen).map_err(|error| vec![error.into()])?;

        let functions = match only {
            _ if target.describes() || target.writes_dialect() => &Vec::new(),
            Some(index) => &self.graph.reached([&points[index].function]),
            None => &self.graph.order,
        };
        let (mut fragments, mut errors) = (Vec::with_capacity(functions.len() + 1), Vec::new());
        let tables = self.module.debug.as_ref().map(|debug| debug.by_symbol()).unwrap_or_default();
        for vertex in functions {
            db.stop_if_cancelled();
            let node = if target.takes_brief_summaries() { vertex.brief } else { vertex.node };
            let lines = if tables.is_empty() {
                None
            } else {
                tables.get(node.func(db).body(db).symbol()).copied().cloned()
            };
            match fragment(db, Emission::new(db, node, vertex.brief, &output.plan, lines)) {
                Ok(fragment) => fragments.push(fragment.clone()),
                Err(error) => add_error(&mut errors, db, node.func(db), error),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        match declared(db, DeclarationsKey::new(db, target, &output, backends::needs(&fragments))) {
            Ok(Some(declarations)) => fragments.insert(0, declarations.clone()),
            Ok(None) => {}
            Err(error) => return Err(vec![error.clone().into()]),
        }

        let (suffix, key) =
            (only.map(|index| self.suffix(index)), Fingerprint::of(&(&output, &fragments)));
        Ok(LinkInputs {
            info: LinkInfo { target, entry, suffix, key, interface },
            output,
            fragments,
        })
    }

    fn plan(
        &self,
        options: &Options,
        chosen: std::ops::Range<usize>,
    ) -> Result<(Shared<Output>, Fingerprint)> {
        if let Some(dialect) =
            self.module.dialect.as_ref().filter(|_| options.target.writes_dialect())
        {
            let output = Output::of_dialect(options.target, dialect);
            return Ok((Shared::new(output), self.interface.fingerprint()));
        }
        let summary =
            |index: usize| self.graph.summary(&self.interface.entry_points[index].function);
        let entries: Vec<_> = chosen.map(|index| (index, summary(index).clone())).collect();
        let layouts = self.layout.map(|layout| layout.targets.clone());
        let is_hlsl = self.module.language == Language::Hlsl;
        let sources = self.module.debug.as_ref().map(|debug| debug.sources.clone());
        planned(
            self.db,
            PlanKey::new(self.db, options, &self.interface, entries, layouts, is_hlsl, sources),
        )
        .clone()
    }

    /// What an entry point adds to the name of its output. SPIR-V lets two stages have one name.
    fn suffix(&self, index: usize) -> Name {
        let points = &self.interface.entry_points;
        let point = &points[index];
        let namesakes = points.iter().filter(|other| other.name.eq_ignore_ascii_case(&point.name));
        if namesakes.count() > 1 {
            return format!("{}.{}", point.name, point.stage().extension()).into();
        }
        point.name.clone()
    }
}

/// Stands for all that a pipeline's layout is made from.
fn host_interface(request: backends::Request, output: &Output) -> Fingerprint {
    let backends::Request { options, interface, entries, .. } = request;
    let mut declared = Vec::new();
    for declaration in &interface.globals {
        let global = &declaration.global;
        if global.is_resource() || global.is_varying() || global.class == StorageClass::PushConstant
        {
            declared.push(declaration);
        }
    }
    // Vulkan goes by what is declared. Elsewhere a resource has a slot only if it is used.
    let goes_by_use =
        options.optimize || !(options.target.is_for_vulkan() || options.target.describes());
    let (mut used, mut points) = (Vec::new(), Vec::new());
    for (index, summary) in entries {
        let point = &interface.entry_points[*index];
        points.push((&point.name, point.model, &point.workgroup_size));
        if goes_by_use {
            let globals = summary.globals.iter().map(|used| &used.global);
            used.extend(globals.filter(|global| global.is_resource() && !global.loose));
        }
    }
    let slots = (options.shifts, output.slots(), options.argument_buffers);
    Fingerprint::of(&(declared, used, points, &interface.constants, slots))
}

/// What the layout of the unit's program has to know of its bodies. An error here is reported by
/// [`compiled_unit`].
pub fn usage<'db>(
    db: &'db dyn Db,
    module: &'db Module,
    request: &Request,
) -> Option<Shared<Usage>> {
    let graph = CallGraph::new(db, module, request.optimize).ok()?;
    let (points, mut usage) = (&module.interface.entry_points, Usage::default());
    for used in points.iter().flat_map(|point| &graph.summary(&point.function).globals) {
        if used.global.is_resource() || used.global.class == StorageClass::PushConstant {
            usage.resources.push(used.clone());
        }
    }
    for options in request.targets.iter().filter(|options| Usage::decides_version(options)) {
        let mut interface = Interface::clone(&module.interface);
        interface.assign_missing();
        let alone =
            Placed { db, module, graph: &graph, interface: Shared::new(interface), layout: None };
        let version = usage.versions.entry(options.target).or_default();
        for index in 0..points.len() {
            if let Ok(inputs) = alone.link_inputs(options, Some(index)) {
                *version = backends::needs(&inputs.fragments).version.max(*version);
            }
        }
    }
    Some(Shared::new(usage))
}

/// All that a unit's outputs depend on. The disk cache knows them by this too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CompileKey {
    /// The fingerprint of the module, which need not be in memory.
    pub module: Fingerprint,
    pub request: Shared<Request>,
    /// The slots that the unit shares with the rest of its program.
    pub layout: Option<Shared<Layout>>,
    pub env: Option<Env>,
}

#[salsa::interned(revisions = REVISIONS)]
pub struct Compilation<'db> {
    key: CompileKey,
    module: Shared<Module>,
}

#[salsa::tracked(no_eq)]
pub fn compiled_unit<'db>(
    db: &'db dyn Db,
    compilation: Compilation<'db>,
) -> Result<CompiledUnit, Vec<Fault>> {
    let (module, CompileKey { request, layout, env, .. }) =
        (compilation.module(db), compilation.key(db));
    db.allow_collection();
    let graph = CallGraph::new(db, module, request.optimize)?;

    // GLSL's front end has checked the same rules, and GLSL is what comes in thousands.
    if module.language != Language::Glsl {
        let points = &module.interface.entry_points;
        let summaries: Vec<_> = points.iter().map(|point| graph.summary(&point.function)).collect();
        let is_vulkan = matches!(env, Some(Env::Vulkan(_)));
        verify_interface(&module.interface, &summaries, is_vulkan).map_err(|e| vec![e.into()])?;
    }

    let mut interface = Interface::clone(&module.interface);
    match layout {
        Some(layout) => {
            layout.apply(&mut interface, module.language).map_err(|e| vec![e.into()])?
        }
        None => interface.assign_missing(),
    }
    let count = interface.entry_points.len();
    let (interface, layout) = (Shared::new(interface), layout.as_deref());
    let placed = Placed { db, module, graph: &graph, interface, layout };

    let (mut outputs, mut errors) = (Vec::new(), Vec::new());
    for options in &request.targets {
        let mut parts = vec![None];
        if count > 1 && options.target.holds_one_entry() {
            parts = (0..count).map(Some).collect();
        }
        for only in parts {
            match placed.link_inputs(options, only) {
                Ok(inputs) => outputs.push(inputs),
                Err(found) => errors.extend(found),
            }
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let functions = graph.order.iter().map(|it| it.node.func(db).body(db).fingerprint()).collect();
    Ok(CompiledUnit { outputs, functions })
}
