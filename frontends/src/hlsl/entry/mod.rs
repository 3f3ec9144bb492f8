//! Finds a unit's entry functions and their stages, and links them into a module.

mod discard;
mod modes;
mod semantics;
mod varyings;
mod wrapper;

use std::sync::Arc;

use shadekiln_ir::{
    Code, Const, Declaration, EntryPoint, FingerprintSet, Global, GlobalData, Name, Op, Shared,
    Stage, Symbol, layout,
};
use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use modes::Attributes;
use varyings::Varyings;
use wrapper::Wrapper;

use super::interpolation;
use crate::clike::Options;
use crate::clike::ast::{FunctionDecl, TokenRange};
use crate::clike::check::Checker;
use crate::clike::entity::{Definition, Param, Passing, Signature};
use crate::clike::link::{Linker, check_locations};
use crate::clike::lowered::Lowered;
use crate::clike::problem::{Anchor, Outcome, Problem, did_you_mean};
use crate::clike::qualifiers::Qualifiers;
use crate::clike::types::Ty;
use crate::clike::unit::{Module, Unit};

/// The stages as `[shader("…")]` names them.
const STAGES: [(&str, Stage); 14] = [
    ("vertex", Stage::Vertex),
    ("pixel", Stage::Fragment),
    ("compute", Stage::Compute),
    ("geometry", Stage::Geometry),
    ("hull", Stage::TessControl),
    ("domain", Stage::TessEval),
    ("amplification", Stage::Task),
    ("mesh", Stage::Mesh),
    ("raygeneration", Stage::RayGen),
    ("intersection", Stage::RayIntersection),
    ("anyhit", Stage::RayAnyHit),
    ("closesthit", Stage::RayClosestHit),
    ("miss", Stage::RayMiss),
    ("callable", Stage::RayCallable),
];

pub fn stage_named(name: &str) -> Option<Stage> {
    STAGES.iter().find(|row| row.0.eq_ignore_ascii_case(name)).map(|row| row.1)
}

fn stage_name(stage: Stage) -> &'static str {
    STAGES.iter().find(|row| row.1 == stage).expect("each stage has a row").0
}

/// Makes those parameters other names for globals that cannot be copies.
pub fn bind_parameters(
    checker: &mut Checker,
    syntax: &FunctionDecl,
    function: &Qualifiers,
    parameters: &mut [Param],
) -> Outcome<()> {
    for (index, (parameter, declared)) in parameters.iter_mut().zip(&syntax.parameters).enumerate()
    {
        if let Some(globals) = wrapper::shared_globals(
            checker,
            declared.declarator.name.word(),
            index,
            parameter,
            function,
        )? {
            parameter.passing = Passing::Global(globals);
        }
    }
    Ok(())
}

pub fn link(unit: &mut Unit, options: &Options) -> Outcome<Module> {
    let mut linker = Linker::new(unit);
    let functions = entry_functions(&mut linker, options)?;
    let mut globals = linker.declared_globals();
    let mut entry_points = Vec::new();
    for (twin, definition) in (0..).zip(&functions) {
        entry_points.push(entry_point(&mut linker, definition, options.stage, twin, &mut globals)?);
    }
    let roots: Vec<Symbol> = entry_points.iter().map(|entry| entry.function.clone()).collect();
    linker.resolve(&roots)?;
    for entry in &mut entry_points {
        for class in [StorageClass::Input, StorageClass::Output] {
            let is_varying = |it: &&Declaration| {
                it.global.class == class
                    && it.global.is_varying()
                    && entry.globals.contains(&it.global)
            };
            let varyings: Vec<_> = globals.iter().filter(is_varying).collect();
            check_locations(&varyings, entry.stage()).map_err(|problem| linker.report(problem))?;
        }
        fit_stage(&mut linker, entry)?;
    }
    decorate_builtins(&mut linker, &entry_points, &roots)?;
    // Each uniform outside a buffer declares the one that holds them all.
    let mut seen = FingerprintSet::default();
    globals.retain(|declaration| seen.insert(declaration.global.clone()));
    linker.finish(entry_points, globals, options.env)
}

fn function_named(
    linker: &mut Linker,
    name: &str,
    role: &str,
    at: Anchor,
) -> Outcome<Shared<Definition>> {
    let plain = || {
        linker
            .unit
            .functions
            .iter()
            .map(|defined| &defined.definition)
            .filter(|it| it.signature.receiver.is_none())
    };
    let mut found: Vec<_> =
        plain().filter(|it| it.signature.symbol.display_name() == name).cloned().collect();
    if found.len() > 1 {
        // Of several overloads, the one with attributes or semantics is meant.
        let is_marked = |signature: &Signature| {
            !signature.qualifiers.attributes.is_empty()
                || signature.parameters.iter().any(|it| it.qualifiers.has("semantic"))
        };
        let marked: Vec<_> = found.iter().filter(|it| is_marked(&it.signature)).cloned().collect();
        found = if marked.len() == 1 { marked } else { found };
    }
    let problem = match &found[..] {
        [only] => return Ok(only.clone()),
        [] => {
            let help = did_you_mean(name, plain().map(|it| it.signature.name.text()));
            let other = (at == Anchor::Unit).then(|| {
                "name it with `--entry` or `entry`, or mark it with `[shader(\"…\")]`".into()
            });
            Problem::new(Code::Unresolved, at, format!("there is no {role} `{name}`"))
                .maybe_help(help.or(other))
        }
        [first, ..] => Problem::error(
            Anchor::Declaration(first.signature.name),
            format!("the {role} `{name}` has several overloads"),
        ),
    };
    Err(linker.report(problem))
}

fn entry_functions(linker: &mut Linker, options: &Options) -> Outcome<Vec<Shared<Definition>>> {
    let all = || linker.unit.functions.iter().map(|defined| &defined.definition);
    let has_main = all().any(|it| it.signature.symbol.display_name() == "main");
    let is_marked = |definition: &&Shared<Definition>| {
        let marked = definition.signature.qualifiers.text("shader");
        marked.is_some_and(|name| {
            options.stage.is_none() || (!has_main && stage_named(name) == options.stage)
        })
    };
    let marked: Vec<_> = all().filter(is_marked).cloned().collect();
    if options.entry.is_none() && !marked.is_empty() {
        return Ok(marked);
    }
    Ok(vec![function_named(
        linker,
        options.entry.as_deref().unwrap_or("main"),
        "entry function",
        Anchor::Unit,
    )?])
}

/// Whether a parameter, a result or one of their fields has a semantic that starts like this.
fn has_semantic(ty: &Ty, qualifiers: &Qualifiers, prefix: &str) -> bool {
    let is_it = |text: &Name| {
        text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    qualifiers.text("semantic").is_some_and(is_it)
        || ty
            .innermost()
            .fields()
            .iter()
            .any(|field| has_semantic(&field.ty, &field.qualifiers, prefix))
}

/// The stage that a function's attributes and semantics tell.
fn implied_stage(signature: &Signature, dispatches_meshes: bool) -> Option<Stage> {
    let has = |attribute: &str| signature.qualifiers.has(attribute);
    let is_passed = |is_output: bool, prefix: &str| {
        let mut parameters = signature
            .parameters
            .iter()
            .filter(|it| if is_output { it.is_output() } else { it.is_input() });
        (is_output && has_semantic(&signature.result, &signature.qualifiers, prefix))
            || parameters.any(|it| has_semantic(&it.ty, &it.qualifiers, prefix))
    };
    Some(match () {
        () if has("numthreads") && has("outputtopology") => Stage::Mesh,
        () if has("numthreads") && dispatches_meshes => Stage::Task,
        () if has("numthreads") => Stage::Compute,
        () if has("maxvertexcount") => Stage::Geometry,
        () if has("patchconstantfunc") => Stage::TessControl,
        () if has("domain") => Stage::TessEval,
        () if has("earlydepthstencil")
            || ["SV_Target", "SV_Depth", "SV_Coverage", "SV_StencilRef"]
                .iter()
                .any(|it| is_passed(true, it)) =>
        {
            Stage::Fragment
        }
        () if is_passed(true, "SV_Position") || is_passed(false, "SV_VertexID") => Stage::Vertex,
        () if is_passed(false, "SV_Position") || is_passed(false, "SV_IsFrontFace") => {
            Stage::Fragment
        }
        () => return None,
    })
}

fn stage_of(linker: &mut Linker, signature: &Signature, given: Option<Stage>) -> Outcome<Stage> {
    let (name, at) = (signature.name, Anchor::Declaration(signature.name));
    let problem = match (
        signature.qualifiers.text("shader").map(|marked| (marked, stage_named(marked))),
        given,
    ) {
        (Some((marked, None)), _) if &**marked == "node" => {
            Problem::unsupported(at, "work graphs are not supported")
                .help("set `compiler = \"dxc\"` for this shader")
        }
        (Some((marked, None)), _) => Problem::error(at, format!("`{marked}` is no stage"))
            .maybe_help(did_you_mean(marked, STAGES.map(|row| row.0))),
        (Some((marked, Some(stage))), Some(given)) if stage != given => Problem::error(
            at,
            format!("`{name}` is a {marked} shader, and not a {} shader", stage_name(given)),
        ),
        (Some((_, Some(stage))), _) | (None, Some(stage)) => return Ok(stage),
        (None, None) => {
            let all =
                linker.unit.functions.iter().filter_map(|defined| defined.checked.lowered.as_ref());
            let dispatches = signature.qualifiers.has("numthreads")
                && linker.unit.tokens.iter().any(|token| token.text() == "DispatchMesh");
            let dispatches = dispatches
                && all.into_iter().any(|it| {
                    it.summary().special.iter().any(|(op, _)| *op == Op::EmitMeshTasksEXT)
                });
            match implied_stage(signature, dispatches) {
                Some(stage) => return Ok(stage),
                None => Problem::new(
                    Code::WrongFile,
                    at,
                    format!("cannot tell which stage `{name}` is for"),
                )
                .help("set `--stage` or `stage`, or mark it with `[shader(\"…\")]`"),
            }
        }
    };
    Err(linker.report(problem))
}

/// Writes the wrapper of one entry function, and adds its variables to `globals`.
fn entry_point(
    linker: &mut Linker,
    definition: &Definition,
    given: Option<Stage>,
    twin: u32,
    globals: &mut Vec<Declaration>,
) -> Outcome<EntryPoint> {
    let signature = &definition.signature;
    let stage = stage_of(linker, signature, given)?;
    let mut patch_function = None;
    if stage == Stage::TessControl {
        let at = Anchor::Declaration(signature.name);
        let Some(name) = signature.qualifiers.text("patchconstantfunc") else {
            return Err(linker
                .report(Problem::error(at, "a hull shader needs `[patchconstantfunc(\"…\")]`")));
        };
        patch_function = Some(function_named(linker, name, "function", at)?);
    }
    let mut plan =
        Plan { definition, patch_function, stage, twin, per_vertex: Vec::new(), is_ordered: false };
    let (problems, mut made) = (linker.unit.problems.len(), plan.write(linker)?);
    if stage == Stage::Fragment {
        // These change the wrapper, and show only in the functions that it reaches.
        let live = linker.reachable(std::slice::from_ref(&made.0.function))?;
        plan.per_vertex = interpolation::per_vertex_inputs(linker, &live)?
            .iter()
            .map(|input| input.name.clone())
            .collect();
        let is_ordered = |global: &Global| {
            global
                .decorations
                .text(Decoration::UserTypeGOOGLE)
                .is_some_and(|kind| kind.starts_with("rasterizerordered"))
        };
        plan.is_ordered =
            live.iter().any(|lowered| lowered.summary().globals.iter().any(is_ordered));
        if plan.is_ordered || !plan.per_vertex.is_empty() {
            linker.unit.problems.truncate(problems);
            made = plan.write(linker)?;
        }
        let live = linker.reachable(std::slice::from_ref(&made.0.function))?;
        interpolation::resolve(linker, &live)?;
    }
    globals.extend(made.1);
    linker.initialize_globals(&made.0.function)?;
    Ok(made.0)
}

/// All that decides an entry point's wrapper.
struct Plan<'a> {
    definition: &'a Definition,
    patch_function: Option<Shared<Definition>>,
    stage: Stage,
    twin: u32,
    per_vertex: Vec<Name>,
    is_ordered: bool,
}

impl Plan<'_> {
    fn write(&self, linker: &mut Linker) -> Outcome<(EntryPoint, Vec<Declaration>)> {
        let mut checker = Checker::detached(linker.unit.language, linker.unit.dialect().clone());
        let outcome = self.write_with(linker, &mut checker);
        for mut problem in checker.declared.problems {
            // The wrapper has no tokens, so the entry function stands for it.
            if matches!(problem.labels[0].0, Anchor::Tokens(_)) {
                problem.labels[0].0 = Anchor::Declaration(self.definition.signature.name);
            }
            linker.report(problem);
        }
        outcome
    }

    fn write_with(
        &self,
        linker: &mut Linker,
        checker: &mut Checker,
    ) -> Outcome<(EntryPoint, Vec<Declaration>)> {
        let (signature, stage) = (&*self.definition.signature, self.stage);
        let mut attributes = Attributes { checker, signature, stage };
        let (workgroup_size, mut modes) = (attributes.workgroup_size()?, attributes.modes()?);
        // A mesh shader's function has named its outputs already, with no twin.
        let mut varyings = Varyings::new(stage, if stage == Stage::Mesh { 0 } else { self.twin });
        varyings.per_vertex = self.per_vertex.clone();
        let (name, mut wrapper) =
            (Name::from(signature.symbol.display_name()), Wrapper::new(checker, stage, varyings));
        let function = wrapper.write(
            &name,
            self.definition,
            self.patch_function.as_deref(),
            self.is_ordered,
        )?;
        let Wrapper { varyings, others, functions, .. } = wrapper;

        let writes =
            |builtin| varyings.declarations.iter().any(|it| it.global.builtin() == Some(builtin));
        let implied = [
            (ExecutionMode::DepthReplacing, writes(BuiltIn::FragDepth)),
            (ExecutionMode::DepthGreater, varyings.has_output("SV_DepthGreaterEqual")),
            (ExecutionMode::DepthLess, varyings.has_output("SV_DepthLessEqual")),
            (ExecutionMode::StencilRefReplacingEXT, writes(BuiltIn::FragStencilRefEXT)),
            (ExecutionMode::PixelInterlockOrderedEXT, self.is_ordered),
        ];
        modes.extend(
            implied.into_iter().filter(|(_, holds)| *holds).map(|(mode, _)| (mode, Vec::new())),
        );
        let mut declarations = [varyings.declarations, others].concat();
        let entry = EntryPoint {
            name,
            model: stage.model(),
            function: function.symbol.clone(),
            modes,
            workgroup_size,
            globals: declarations.iter().map(|it| it.global.clone()).collect(),
            root_signature: signature.qualifiers.text("rootsignature").cloned(),
        };
        for function in functions.into_iter().chain([function]) {
            linker.put(function);
        }
        declarations.append(&mut checker.declared.globals);
        Ok((entry, declarations))
    }
}

/// The mode that groups the invocations of a workgroup into quads, as Direct3D does.
fn derivative_mode(size: &[Const; 3]) -> Option<ExecutionMode> {
    match size.each_ref().map(layout::default_count) {
        [x, 1, 1] if x % 4 == 0 => Some(ExecutionMode::DerivativeGroupLinearKHR),
        [x, y, _] if x % 2 == 0 && y % 2 == 0 => Some(ExecutionMode::DerivativeGroupQuadsKHR),
        _ => None,
    }
}

/// Checks that an entry point reaches only what its stage has, and settles what depends on the stage.
fn fit_stage(linker: &mut Linker, entry: &mut EntryPoint) -> Outcome<()> {
    let (stage, live) = (entry.stage(), linker.reachable(std::slice::from_ref(&entry.function))?);
    let quads = entry.workgroup_size.as_ref().and_then(derivative_mode);
    for lowered in &live {
        for &(op, origin) in &lowered.summary().special {
            let row = op.row();
            let message = match op {
                Op::IsHelperInvocationEXT if stage != Stage::Fragment => {
                    remove_helper_tests(linker, lowered);
                    continue;
                }
                _ if row.takes_derivatives && stage != Stage::Fragment && quads.is_none() => match entry.workgroup_size {
                    Some(_) => "this takes derivatives, so `numthreads` must be a multiple of (4, 1, 1) or of (2, 2, 1)".into(),
                    None => format!("this takes derivatives, which a {} shader does not have", stage_name(stage)),
                },
                _ if !row.stages.is_empty() && !row.stages.contains(&stage) => format!("a {} shader cannot do this", stage_name(stage)),
                Op::OpaqueExt if stage != Stage::Fragment && interpolation::is_used(lowered) => "only a pixel shader can do this".into(),
                _ => continue,
            };
            let at = linker.unit.anchor_in(&lowered.symbol, TokenRange::one(origin.0 as usize));
            return Err(linker.report(Problem::error(at, message)));
        }
    }
    check_globals(linker, &live, stage)?;
    if stage != Stage::Fragment && live.iter().any(|lowered| lowered.summary().takes_derivatives) {
        entry.modes.extend(quads.map(|mode| (mode, Vec::new())));
    }
    if stage == Stage::Task {
        // HLSL output can dispatch meshes only from the entry point's own function.
        linker.inline_last_call(&entry.function);
    }
    if stage == Stage::Fragment && !entry.has(ExecutionMode::PixelInterlockOrderedEXT) {
        discard::end_early(linker, &live);
    }
    Ok(())
}

/// Only a pixel shader has helpers.
fn remove_helper_tests(linker: &mut Linker, lowered: &Lowered) {
    let mut function = lowered.function();
    function.walk_mut(|inst| {
        if inst.op == Op::IsHelperInvocationEXT {
            (inst.op, inst.operands) = (Op::CopyObject, vec![Const::bool(false).into()]);
        }
    });
    linker.put(function);
}

fn check_globals(linker: &mut Linker, live: &[Arc<Lowered>], stage: Stage) -> Outcome<()> {
    let mut handed_over: Option<&Global> = None;
    for lowered in live {
        for global in &lowered.summary().globals {
            // Intrinsics read the built-ins that have no semantic.
            let stages = global
                .builtin()
                .filter(|_| !global.decorations.has(Decoration::UserSemantic))
                .and_then(ray_stages);
            let message = match global.class {
                StorageClass::Workgroup
                    if !matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh) =>
                {
                    format!(
                        "a {} shader has no `groupshared` memory, and this uses `{}`",
                        stage_name(stage),
                        global.name
                    )
                }
                StorageClass::HitAttributeKHR | StorageClass::TaskPayloadWorkgroupEXT
                    if handed_over.replace(global).is_some_and(|other| other != global) =>
                {
                    "one shader can hand over only one type of attributes or payload".into()
                }
                _ if stages.is_some_and(|stages| !stages.contains(&stage)) => {
                    format!("a {} shader cannot ask for this part of a ray", stage_name(stage))
                }
                _ => continue,
            };
            let mut origin = None;
            lowered.summary().function.walk(|inst| {
                origin = origin.or(inst
                    .operands
                    .iter()
                    .any(|it| it.global() == Some(global))
                    .then_some(inst.origin))
            });
            let at = linker
                .unit
                .anchor_in(&lowered.symbol, TokenRange::one(origin.unwrap_or_default().0 as usize));
            return Err(linker.report(Problem::error(at, message)));
        }
    }
    Ok(())
}

fn is_of_waves(builtin: BuiltIn) -> bool {
    matches!(builtin, BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId)
}

/// The stages that have a built-in, if it is one of rays.
fn ray_stages(builtin: BuiltIn) -> Option<&'static [Stage]> {
    use BuiltIn::*;
    use Stage::{RayAnyHit, RayCallable, RayClosestHit, RayGen, RayIntersection, RayMiss};
    Some(match builtin {
        LaunchIdKHR | LaunchSizeKHR => {
            &[RayGen, RayIntersection, RayAnyHit, RayClosestHit, RayMiss, RayCallable]
        }
        HitKindKHR => &[RayAnyHit, RayClosestHit],
        WorldRayOriginKHR | WorldRayDirectionKHR | RayTminKHR | RayTmaxKHR
        | IncomingRayFlagsKHR => &[RayIntersection, RayAnyHit, RayClosestHit, RayMiss],
        ObjectRayOriginKHR
        | ObjectRayDirectionKHR
        | ObjectToWorldKHR
        | WorldToObjectKHR
        | InstanceCustomIndexKHR
        | InstanceId
        | RayGeometryIndexKHR
        | PrimitiveId => &[RayIntersection, RayAnyHit, RayClosestHit],
        _ => return None,
    })
}

/// A function reads a built-in without knowing its stage. Vulkan wants it `Flat` in a pixel
/// shader, and `Volatile` where a ray shader may see it change.
fn decorate_builtins(
    linker: &mut Linker,
    entry_points: &[EntryPoint],
    roots: &[Symbol],
) -> Outcome<()> {
    let mut wanted: Vec<(Global, Decoration)> = Vec::new();
    for entry in entry_points
        .iter()
        .filter(|entry| entry.stage() == Stage::Fragment || entry.stage().is_ray())
    {
        for lowered in linker.reachable(std::slice::from_ref(&entry.function))? {
            for global in lowered
                .summary()
                .globals
                .iter()
                .filter(|global| global.class == StorageClass::Input)
            {
                let decoration = match (global.builtin(), entry.stage()) {
                    (Some(builtin), Stage::Fragment) if is_of_waves(builtin) => Decoration::Flat,
                    (Some(builtin), _) if is_of_waves(builtin) => Decoration::Volatile,
                    (Some(BuiltIn::RayTmaxKHR), Stage::RayIntersection) => Decoration::Volatile,
                    _ => continue,
                };
                wanted.push((global.clone(), decoration));
            }
        }
    }
    for (global, _) in &wanted {
        let all = wanted.iter().filter(|(other, _)| other == global);
        let decorations = all.fold(global.decorations.clone(), |decorations, (_, more)| {
            decorations.with(*more, &[])
        });
        let live = linker.reachable(roots)?;
        linker.replace_global(
            &live,
            global,
            &Global::new(GlobalData { decorations, ..GlobalData::clone(global) }),
        );
    }
    Ok(())
}
