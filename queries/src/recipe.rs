//! A unit's walk over its call graph, which gathers the pieces of each of its outputs.
//!
//! Linking is no query. An output is large, and cheap to make again from its recipe.

use serde::{Deserialize, Serialize};
use shadekiln_backends::{self as backends, Fragment, Needs, Options, Output, Target};
use shadekiln_ir::{
    Callees, Declaration, Diagnostic, Env, Fingerprint, FingerprintMap, GlobalUse, Interface, Name,
    Result, Shared, Stage, Summary, Symbol, call_order, verify_interface,
};
use shadekiln_project::{Layout, Request, Usage};
use spirv::StorageClass;

use crate::function::{Emission, Func, Node, Summarized, fragment, summarized, verified};
use crate::{Db, Fault, Language, Module, Phase, REVISIONS};

/// How many of one unit's functions may have their errors reported.
const MAX_FAULTS: usize = 16;

/// What is known of an output before it is linked.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Heading {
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

pub struct Recipe {
    pub heading: Heading,
    output: Shared<Output>,
    fragments: Vec<Fragment>,
}

pub struct Recipes {
    pub list: Vec<Recipe>,
    /// The bodies that they hold.
    pub functions: Vec<Fingerprint>,
}

impl Recipe {
    pub fn link(&self, db: &dyn Db, name: &Name) -> Result<Vec<u8>> {
        let fragments: Vec<_> = self.fragments.iter().collect();
        db.step(Phase::Link, name, || self.output.link(&fragments))
    }
}

/// All that an output depends on apart from its bodies. An edit of a body seldom changes it.
#[salsa::interned(revisions = REVISIONS)]
struct Outline<'db> {
    options: Options,
    interface: Shared<Interface>,
    /// Positions among the interface's entry points.
    entries: Vec<(usize, Summary)>,
    layouts: Option<backends::Layouts>,
    #[returns(copy)]
    is_hlsl: bool,
}

/// The output's layout and plan, and what stands for all that the host has to know.
#[salsa::tracked(no_eq)]
fn planned<'db>(db: &'db dyn Db, outline: Outline<'db>) -> Result<(Shared<Output>, Fingerprint)> {
    let request = backends::Request {
        options: outline.options(db),
        interface: outline.interface(db),
        entries: outline.entries(db),
        layouts: outline.layouts(db).as_ref(),
        is_hlsl: outline.is_hlsl(db),
    };
    let output =
        db.step(Phase::Plan, &Name::from(request.options.target.name()), || Output::new(request))?;
    let bound = bound_by_host(request, &output);
    Ok((Shared::new(output), bound))
}

#[salsa::interned(revisions = REVISIONS)]
struct Declaring<'db> {
    #[returns(copy)]
    target: Target,
    output: Shared<Output>,
    needs: Needs,
}

#[salsa::tracked(no_eq)]
fn declared<'db>(db: &'db dyn Db, key: Declaring<'db>) -> Result<Option<Fragment>> {
    let declare = || key.output(db).declare(key.needs(db).clone());
    db.step(Phase::Declare, &Name::from(key.target(db).name()), declare)
}

/// A function of a unit.
#[derive(Clone, Copy)]
struct Vertex<'db> {
    node: Node<'db>,
    /// The same function among brief summaries, which more permutations share.
    brief: Node<'db>,
    summarized: &'db Summarized,
}

/// A unit's functions among their callees.
struct Graph<'db> {
    db: &'db dyn Db,
    vertices: FingerprintMap<&'db Symbol, Vertex<'db>>,
    /// The functions that the entry points reach, each after all that it calls.
    order: Vec<Vertex<'db>>,
}

fn fault<'db>(db: &'db dyn Db, func: Func<'db>, diagnostic: &Diagnostic) -> Fault {
    Fault { diagnostic: diagnostic.clone(), function: Some(func.body(db).clone()) }
}

/// All the values, or the first few errors.
fn gather<T, C: FromIterator<T>>(
    results: impl Iterator<Item = Result<T, Fault>>,
) -> Result<C, Vec<Fault>> {
    let mut faults = Vec::new();
    let mut note = |fault: Fault| {
        let is_new =
            faults.iter().all(|known: &Fault| known.diagnostic.message != fault.diagnostic.message);
        faults.extend((is_new && faults.len() < MAX_FAULTS).then_some(fault));
    };
    let values = results.filter_map(|result| result.map_err(&mut note).ok()).collect();
    if faults.is_empty() { Ok(values) } else { Err(faults) }
}

impl<'db> Graph<'db> {
    fn new(db: &'db dyn Db, module: &'db Module, optimize: bool) -> Result<Self, Vec<Fault>> {
        let checked: FingerprintMap<_, _> = gather(module.functions.iter().map(|body| {
            db.stop_if_cancelled();
            let func = Func::new(db, body);
            let checked = verified(db, func).as_ref().map_err(|error| fault(db, func, error))?;
            Ok((body.symbol(), (func, checked)))
        }))?;
        let mut roots: Vec<_> = module.interface.entry_points.iter().map(|e| &e.function).collect();
        if roots.is_empty() {
            roots.extend(module.functions.iter().map(|body| body.symbol()));
        }
        let order =
            call_order(roots.iter().copied(), |symbol| Some(&checked.get(symbol)?.1.callees[..]));
        let order = order.map_err(|error| vec![error.into()])?;

        let mut graph = Graph { db, vertices: FingerprintMap::default(), order: Vec::new() };
        graph.vertices.reserve(order.len());
        for symbol in order {
            let (func, checked) = checked[symbol];
            let callees = |summary: fn(&Summarized) -> &Summary| -> Callees {
                let known = |callee| summary(graph.vertices[callee].summarized).clone();
                checked.callees.iter().map(|callee| (callee.clone(), known(callee))).collect()
            };
            let node = Node::new(db, func, callees(|it| &it.summary), optimize);
            // The optimizer is owed whole summaries, and its result is what is emitted.
            let is_same = optimize || checked.callees.is_empty();
            let brief =
                if is_same { node } else { Node::new(db, func, callees(|it| &it.brief), false) };
            let summarized =
                summarized(db, node).as_ref().map_err(|error| vec![fault(db, func, error)])?;
            let vertex = Vertex { node, brief, summarized };
            graph.vertices.insert(symbol, vertex);
            graph.order.push(vertex);
        }
        if optimize {
            graph.order = graph.reached(roots);
        }
        Ok(graph)
    }

    fn summary(&self, symbol: &Symbol) -> &'db Summary {
        &self.vertices[symbol].summarized.summary
    }

    fn reached(&self, roots: impl IntoIterator<Item = &'db Symbol>) -> Vec<Vertex<'db>> {
        let order = call_order(roots, |symbol| {
            Some(&self.vertices.get(symbol)?.summarized.checked.callees[..])
        });
        let order = order.expect("a part of a graph that was walked without error");
        order.into_iter().map(|symbol| self.vertices[symbol]).collect()
    }

    /// For all the entry points, or for the `only` one.
    fn recipe(
        &self,
        module: &'db Module,
        interface: &Shared<Interface>,
        layout: Option<&Layout>,
        options: &Options,
        only: Option<usize>,
    ) -> Result<Recipe, Vec<Fault>> {
        let (db, points) = (self.db, &module.interface.entry_points);
        let indices = only.map_or(0..points.len(), |index| index..index + 1);
        let chosen: Vec<_> =
            indices.map(|n| (n, self.summary(&points[n].function).clone())).collect();
        let entry = match &chosen[..] {
            [(index, _)] => Some((points[*index].name.clone(), points[*index].stage())),
            _ => None,
        };
        let (output, bound) =
            match module.dialect.as_ref().filter(|_| options.target.writes_dialect()) {
                Some(dialect) => (
                    Shared::new(Output::of_dialect(options.target, dialect)),
                    interface.fingerprint(),
                ),
                None => {
                    let (layouts, is_hlsl) =
                        (layout.map(|it| it.targets.clone()), module.language == Language::Hlsl);
                    let outline = Outline::new(db, options, interface, chosen, layouts, is_hlsl);
                    planned(db, outline).clone().map_err(|error| vec![error.into()])?
                }
            };
        let reached = match only {
            _ if options.target.describes() || options.target.writes_dialect() => Some(Vec::new()),
            only => only.map(|index| self.reached([&points[index].function])),
        };
        let mut fragments: Vec<_> =
            gather(reached.as_ref().unwrap_or(&self.order).iter().map(|vertex| {
                db.stop_if_cancelled();
                let node =
                    if options.target.takes_brief_summaries() { vertex.brief } else { vertex.node };
                let fragment =
                    fragment(db, Emission::new(db, node, vertex.brief, &output.plan)).as_ref();
                fragment.cloned().map_err(|error| fault(db, node.func(db), error))
            }))?;
        let needs = backends::needs(&fragments);
        let declarations = declared(db, Declaring::new(db, options.target, &output, needs));
        let declarations = declarations.clone().map_err(|error| vec![error.into()])?;
        fragments.splice(0..0, declarations);

        let suffix = only.map(|index| {
            let point = &points[index];
            // SPIR-V lets two stages have one name.
            let has_twin =
                points.iter().filter(|other| other.name.eq_ignore_ascii_case(&point.name)).count()
                    > 1;
            if has_twin {
                format!("{}.{}", point.name, point.stage().extension()).into()
            } else {
                point.name.clone()
            }
        });
        let heading = Heading {
            target: options.target,
            entry,
            suffix,
            key: Fingerprint::of(&(&output, &fragments)),
            interface: bound,
        };
        Ok(Recipe { heading, output, fragments })
    }
}

fn bound_by_host(request: backends::Request, output: &Output) -> Fingerprint {
    let backends::Request { options, interface, entries, .. } = request;
    let is_bound = |declaration: &&Declaration| {
        let global = &declaration.global;
        global.is_resource() || global.is_varying() || global.class == StorageClass::PushConstant
    };
    let declared: Vec<_> = interface.globals.iter().filter(is_bound).collect();
    // Vulkan goes by what is declared. Elsewhere a resource has a slot only if it is used.
    let is_vulkan = matches!(options.target, Target::Spirv | Target::Glsl);
    let goes_by_use = options.optimize || !(is_vulkan || options.target.describes());
    let used = entries.iter().filter(|_| goes_by_use).flat_map(|(_, summary)| &summary.globals);
    let used: Vec<_> =
        used.map(|it| &it.global).filter(|it| it.is_resource() && !it.loose).collect();
    let points: Vec<_> = entries
        .iter()
        .map(|(index, _)| &interface.entry_points[*index])
        .map(|it| (&it.name, it.model, &it.workgroup_size))
        .collect();
    Fingerprint::of(&(
        declared,
        used,
        points,
        &interface.constants,
        options.shifts,
        output.slots(),
        options.argument_buffers,
    ))
}

/// What the layout of the unit's program has to know of its bodies. An error here is reported by
/// [`recipes`].
pub fn usage<'db>(
    db: &'db dyn Db,
    module: &'db Module,
    request: &Request,
) -> Option<Shared<Usage>> {
    let graph = Graph::new(db, module, request.optimize).ok()?;
    let (points, mut usage) = (&module.interface.entry_points, Usage::default());
    for point in points {
        let used = graph.summary(&point.function).globals.iter();
        let is_bound = |it: &&GlobalUse| {
            it.global.is_resource() || it.global.class == StorageClass::PushConstant
        };
        usage.resources.extend(used.filter(is_bound).cloned());
    }
    for options in request.targets.iter().filter(|it| Usage::decides_version(it)) {
        let mut interface = Interface::clone(&module.interface);
        interface.assign_missing();
        let interface = Shared::new(interface);
        let version = usage.versions.entry(options.target).or_default();
        for index in 0..points.len() {
            if let Ok(recipe) = graph.recipe(module, &interface, None, options, Some(index)) {
                *version = backends::needs(&recipe.fragments).version.max(*version);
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
pub fn recipes<'db>(db: &'db dyn Db, compilation: Compilation<'db>) -> Result<Recipes, Vec<Fault>> {
    let (module, CompileKey { request, layout, env, .. }) =
        (compilation.module(db), compilation.key(db));
    let graph = Graph::new(db, module, request.optimize)?;

    // glslang has checked GLSL against the same rules, and GLSL is what comes in thousands.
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
    let interface = Shared::new(interface);

    let count = interface.entry_points.len();
    let (mut list, mut faults) = (Vec::new(), Vec::new());
    for options in &request.targets {
        let is_split = count > 1 && options.target.holds_one_entry();
        for only in (0..if is_split { count } else { 1 }).map(|n| is_split.then_some(n)) {
            match graph.recipe(module, &interface, layout.as_deref(), options, only) {
                Ok(recipe) => list.push(recipe),
                Err(found) => faults.extend(found),
            }
        }
    }
    let functions = graph.order.iter().map(|it| it.node.func(db).body(db).fingerprint()).collect();
    if faults.is_empty() { Ok(Recipes { list, functions }) } else { Err(faults) }
}
