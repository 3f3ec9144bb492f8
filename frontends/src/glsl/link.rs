//! Makes the entry point, with the execution modes that the unit's layouts state.

use shadekiln_ir::{
    Declaration, EntryPoint, GlslVersion, Multiview, OpenGlModes, Operand, Placement, Stage,
};
use spirv::{BuiltIn, Capability, ExecutionMode as Mode, StorageClass};

use super::extensions::since;
use super::facts::Facts;
use super::{fixed_function, memory_model, stages, uniforms, variables};
use crate::clike::Options;
use crate::clike::dialect::Dialect;
use crate::clike::features::Requirements;
use crate::clike::link::{Linker, check_locations};
use crate::clike::problem::{Anchor, Outcome, Problem};
use crate::clike::qualifiers::{Qualifiers, Setting};
use crate::clike::token::Token;
use crate::clike::unit::{Module, Unit};

pub fn link(unit: &mut Unit, facts: &Facts, options: &Options) -> Outcome<Module> {
    let dialect = unit.dialect().clone();
    let stage = stages::stage(&dialect);
    let main = unit
        .functions
        .iter()
        .find(|it| it.definition.signature.name == Token::MAIN)
        .map(|it| it.definition.signature.symbol.clone());
    let mut linker = Linker::new(unit);
    let Some(main) = main else {
        let message = if linker.unit.tokens.is_empty() {
            "the shader has no code"
        } else {
            "the shader has no `main`"
        };
        return Err(
            linker.report(Problem::error(Anchor::Unit, message).help("define `void main() { … }`"))
        );
    };
    linker.check_recursion()?;
    linker.initialize_globals(&main)?;
    let live = linker.resolve(std::slice::from_ref(&main))?;

    let mut globals = linker.declared_globals();
    let mut replacements = Vec::new();
    for defined in linker.unit.functions.iter().filter(|it| {
        !it.checked.needs.features.is_default() || !it.checked.needs.replacements.is_empty()
    }) {
        // The link may have made other forms of a function, which keep its name.
        if live.iter().any(|it| it.symbol.name == defined.definition.signature.symbol.name) {
            linker.features.include(&defined.checked.needs.features);
            replacements.extend(defined.checked.needs.replacements.iter().cloned());
        }
    }
    for (old, new) in &replacements {
        linker.replace_global(&live, old, new);
        globals.iter_mut().filter(|it| it.global == *old).for_each(|it| it.global = new.clone());
    }
    // The buffers of atomic counters get the bindings that are left.
    globals.sort_by_cached_key(|it| {
        Some(it.global.display_name().clone())
            .filter(|name| name.starts_with(uniforms::COUNTER_BLOCK))
    });
    let (mut builtins, mut has_interlock) = (Vec::new(), false);
    for summary in live.iter().map(|lowered| lowered.summary()) {
        builtins.extend(&summary.requirements.builtins);
        has_interlock |= summary.requirements.has(Capability::FragmentShaderSampleInterlockEXT);
        for color in summary.globals.iter().filter(|global| {
            global.class == StorageClass::Output && variables::COLORS.contains(&&*global.name)
        }) {
            if !globals.iter().any(|it| it.global == *color) {
                globals.push(Declaration {
                    global: color.clone(),
                    placement: Placement { location: Some(0), ..Placement::default() },
                });
            }
        }
    }
    let mut fixed: Vec<_> = live
        .iter()
        .flat_map(|it| &it.summary().globals)
        .filter_map(|it| Some((fixed_function::position(it)?, it)))
        .collect();
    fixed.sort_by_key(|(position, global)| (*position, global.class as u32));
    fixed.dedup();
    let placement = Placement { automatic: true, ..Placement::default() };
    globals.extend(
        fixed.into_iter().map(|(_, global)| Declaration { global: global.clone(), placement }),
    );
    check_interface(&globals, facts, stage, dialect.is_es)
        .map_err(|problem| linker.report(problem))?;

    let inputs = facts.get("layout in").cloned().unwrap_or_default();
    let modes =
        modes(facts, stage, &builtins, has_interlock).map_err(|problem| linker.report(problem))?;
    let opengl_modes =
        opengl_modes(facts, &dialect, &builtins).map_err(|problem| linker.report(problem))?;
    let workgroup_size =
        stages::is_in(&dialect, stages::WORKGROUPS).then(|| variables::workgroup_size(&inputs));
    let varyings = globals
        .iter()
        .map(|it| &it.global)
        .filter(|global| matches!(global.class, StorageClass::Input | StorageClass::Output));
    let name = options.entry.clone().unwrap_or_else(|| "main".into());
    let entry = EntryPoint {
        name,
        model: stage.model(),
        function: main,
        modes,
        workgroup_size: workgroup_size.clone(),
        globals: varyings.cloned().collect(),
        root_signature: None,
    };

    if stage.is_ray()
        && since!("NV_ray_tracing").holds(&dialect)
        && !since!("EXT_ray_tracing").holds(&dialect)
    {
        linker.features.capabilities.insert(Capability::RayTracingNV);
    }
    // Unlike the other members of built-in blocks, this one needs its capability even if it is not used.
    let used = || live.iter().flat_map(|lowered| &lowered.summary().globals);
    let is_rate = |member: &shadekiln_ir::Member| {
        member.decorations.builtin() == Some(BuiltIn::PrimitiveShadingRateKHR)
    };
    if stage == Stage::Mesh
        && used()
            .chain(&entry.globals)
            .any(|global| global.content.innermost().members().iter().any(is_rate))
    {
        linker.features.capabilities.insert(Capability::FragmentShadingRateKHR);
    }
    for (mode, _) in entry.modes.iter().filter(|it| {
        matches!(it.0, Mode::MaximallyReconvergesKHR | Mode::SubgroupUniformControlFlowKHR)
    }) {
        linker.features.extensions.extend(
            rspirv::dr::Operand::from(*mode).required_extensions().into_iter().map(Into::into),
        );
    }
    let is_cooperative = |needs: &Requirements| {
        needs.has(Capability::CooperativeMatrixKHR) || needs.has(Capability::CooperativeVectorNV)
    };
    let asks_for_model = |features: &shadekiln_ir::Features| {
        features.capabilities.contains(&Capability::VulkanMemoryModel)
    };
    if asks_for_model(&linker.features)
        || linker.unit.declared().any(|it| asks_for_model(&it.needs.features))
        || live.iter().any(|it| is_cooperative(&it.summary().requirements))
    {
        let spans_device = linker.unit.tokens.contains(&Token::word("devicecoherent"));
        linker
            .features
            .capabilities
            .extend(spans_device.then_some(Capability::VulkanMemoryModelDeviceScope));
        for lowered in &live {
            let function = &linker.get(&lowered.symbol).expect("it is live").summary().function;
            linker.put(memory_model::mark_accesses(
                function,
                stage,
                if spans_device { spirv::Scope::Device } else { spirv::Scope::QueueFamily },
            ));
        }
    }
    let mut module = linker.finish(vec![entry], globals, options.env)?;
    let interface = &mut module.interface;
    interface.constants.extend(workgroup_size.into_iter().flatten().filter(|side| side.is_spec));
    // From SPIR-V 1.4 on, tools that reflect see only the resources that an entry point lists.
    if interface.features.version.0 >= 4 {
        let declared = interface.globals.iter().map(|it| &it.global);
        let resources =
            declared.filter(|it| it.is_resource() || it.class == StorageClass::PushConstant);
        interface.entry_points[0].globals.extend(resources.cloned());
    }
    interface.glsl_version =
        dialect.is_relaxed.then_some(GlslVersion { number: dialect.version, es: dialect.is_es });
    interface.opengl_modes = opengl_modes;
    Ok(module)
}

fn opengl_modes(
    facts: &Facts,
    dialect: &Dialect,
    builtins: &[BuiltIn],
) -> Result<OpenGlModes, Problem> {
    let mut modes = OpenGlModes::default();
    if let Some(outputs) = facts.get("layout out") {
        for equation in OpenGlModes::BLEND_EQUATIONS {
            if outputs.has(&format!("blend_support_{equation}")) {
                modes.blend_equations.push((*equation).into());
            }
        }
    }
    let views = match facts.get("layout in").and_then(|inputs| inputs.get("num_views")) {
        Some([Setting::Number(0)]) => {
            let place = Anchor::Declaration(Token::word("num_views"));
            return Err(Problem::error(place, "`num_views` must be at least 1"));
        }
        Some([Setting::Number(count)]) => Some(*count),
        _ => None,
    };
    let is_enabled = since!("OVR_multiview OVR_multiview2").holds(dialect);
    if is_enabled && (views.is_some() || builtins.contains(&BuiltIn::ViewIndex)) {
        let is_second_extension = since!("OVR_multiview2").holds(dialect);
        modes.multiview = Some(Multiview { is_second_extension, views });
    }
    Ok(modes)
}

/// The rules that hold between declarations.
fn check_interface(
    globals: &[Declaration],
    facts: &Facts,
    stage: Stage,
    is_es: bool,
) -> Result<(), Problem> {
    for subject in facts.subjects().filter(|subject| {
        subject.starts_with("entry constant") || *subject == "entry push_constant"
    }) {
        if let Some([(first, _), (second, _), ..]) =
            facts.get(subject).map(|names| &names.attributes[..])
        {
            let what = if subject.ends_with("push_constant") {
                "are both push constants"
            } else {
                "have the same `constant_id`"
            };
            return Err(Problem::error(
                Anchor::Declaration(*second),
                format!("`{first}` and `{second}` {what}"),
            ));
        }
    }
    let at = |it: &Declaration| Anchor::Declaration(Token::word(it.global.display_name()));
    let shared = || globals.iter().filter(|it| it.global.class == StorageClass::Workgroup);
    let is_block = |it: &Declaration| it.global.content.innermost().is_block();
    if let Some(plain) = shared().find(|it| !is_block(it)).filter(|_| shared().any(is_block)) {
        return Err(Problem::error(
            at(plain),
            "a shader with a shared block cannot have other shared variables",
        ));
    }
    for class in [StorageClass::Input, StorageClass::Output] {
        let varyings: Vec<&Declaration> = globals
            .iter()
            .filter(|it| it.global.class == class && it.global.is_varying())
            .collect();
        if let [first, .., last] = varyings[..]
            && class == StorageClass::Output
            && stage == Stage::Fragment
        {
            if last.global.name.starts_with("gl_") {
                return Err(Problem::error(
                    at(last),
                    format!(
                        "a shader cannot use both `{}` and `{}`",
                        first.global.name, last.global.name
                    ),
                ));
            }
            if let Some(open) = varyings.iter().find(|it| is_es && it.placement.location.is_none())
            {
                return Err(Problem::error(
                    at(open),
                    "in GLSL ES, each of several fragment outputs needs a `location`",
                ));
            }
        }
        check_locations(&varyings, stage)?;
    }
    Ok(())
}

type ModeGroup = (Stage, &'static str, &'static [(&'static str, Mode)], Missing);

/// The layout qualifiers that are execution modes, in groups of which a shader can have one. The
/// last of each row is what the shader gets if it states none, or what it must be told.
#[rustfmt::skip]
const MODES: &[ModeGroup] = &[
    (Stage::TessControl, "out", &[("vertices", Mode::OutputVertices)], Missing::Ask("vertices = 3")),
    (Stage::TessEval, "in", &[("triangles", Mode::Triangles), ("quads", Mode::Quads), ("isolines", Mode::Isolines)], Missing::Ask("triangles")),
    (Stage::TessEval, "in", &[
        ("equal_spacing", Mode::SpacingEqual), ("fractional_even_spacing", Mode::SpacingFractionalEven),
        ("fractional_odd_spacing", Mode::SpacingFractionalOdd),
    ], Missing::First),
    (Stage::TessEval, "in", &[("ccw", Mode::VertexOrderCcw), ("cw", Mode::VertexOrderCw)], Missing::First),
    (Stage::TessEval, "in", &[("point_mode", Mode::PointMode)], Missing::Fine),
    (Stage::Geometry, "in", &[
        ("points", Mode::InputPoints), ("lines", Mode::InputLines), ("triangles", Mode::Triangles),
        ("lines_adjacency", Mode::InputLinesAdjacency), ("triangles_adjacency", Mode::InputTrianglesAdjacency),
    ], Missing::Ask("triangles")),
    (Stage::Geometry, "in", &[("invocations", Mode::Invocations)], Missing::First),
    (Stage::Geometry, "out", &[
        ("points", Mode::OutputPoints), ("line_strip", Mode::OutputLineStrip), ("triangle_strip", Mode::OutputTriangleStrip),
    ], Missing::Ask("triangle_strip")),
    (Stage::Geometry, "out", &[("max_vertices", Mode::OutputVertices)], Missing::Ask("max_vertices = 3")),
    (Stage::Mesh, "out", &[("points", Mode::OutputPoints), ("lines", Mode::OutputLinesEXT), ("triangles", Mode::OutputTrianglesEXT)], Missing::Ask("triangles")),
    (Stage::Mesh, "out", &[("max_vertices", Mode::OutputVertices)], Missing::Ask("max_vertices = 64")),
    (Stage::Mesh, "out", &[("max_primitives", Mode::OutputPrimitivesEXT)], Missing::Ask("max_primitives = 64")),
    (Stage::Fragment, "in", &[("early_fragment_tests", Mode::EarlyFragmentTests)], Missing::Fine),
    (Stage::Fragment, "in", &[("post_depth_coverage", Mode::PostDepthCoverage)], Missing::Fine),
    (Stage::Fragment, "in", &[("quad_derivatives", Mode::QuadDerivativesKHR)], Missing::Fine),
    (Stage::Fragment, "in", &[("full_quads", Mode::RequireFullQuadsKHR)], Missing::Fine),
    (Stage::Fragment, "in", &[
        ("pixel_interlock_ordered", Mode::PixelInterlockOrderedEXT), ("pixel_interlock_unordered", Mode::PixelInterlockUnorderedEXT),
        ("sample_interlock_ordered", Mode::SampleInterlockOrderedEXT), ("sample_interlock_unordered", Mode::SampleInterlockUnorderedEXT),
    ], Missing::Fine),
];

enum Missing {
    Fine,
    /// The first of the group, with 1 if it takes a count.
    First,
    Ask(&'static str),
}

type Modes = Vec<(Mode, Vec<Operand>)>;

fn immediates(settings: &[Setting]) -> Vec<Operand> {
    settings
        .iter()
        .filter_map(|it| {
            if let Setting::Number(number) = it { Some(Operand::Imm(*number)) } else { None }
        })
        .collect()
}

fn modes(
    facts: &Facts,
    stage: Stage,
    builtins: &[BuiltIn],
    has_interlock: bool,
) -> Result<Modes, Problem> {
    let nothing = Qualifiers::default();
    let fact = |subject: &str| facts.get(subject).unwrap_or(&nothing);
    let (inputs, outputs) = (fact("layout in"), fact("layout out"));
    for layout in [inputs, outputs] {
        let is_lasting = |name: Token| name.text() == "stream" || name.text().starts_with("xfb_");
        if let Some((name, _)) = layout
            .attributes
            .iter()
            .find(|(name, value)| !is_lasting(*name) && layout.get(name.text()) != Some(value))
        {
            return Err(Problem::error(
                Anchor::Declaration(*name),
                format!("`{name}` is given two different values"),
            ));
        }
    }
    let mut modes: Modes = Vec::new();
    for (_, direction, group, missing) in MODES.iter().filter(|row| row.0 == stage) {
        let layout = if *direction == "in" { inputs } else { outputs };
        let mut stated =
            group.iter().filter_map(|(name, mode)| Some((*name, *mode, layout.get(name)?)));
        match (stated.next(), stated.next(), missing) {
            (Some((first, ..)), Some((second, ..)), _) => {
                return Err(Problem::error(
                    Anchor::Declaration(Token::word(second)),
                    format!("`{second}` cannot go with `{first}`"),
                ));
            }
            (Some((_, mode, settings)), ..) => modes.push((mode, immediates(settings))),
            (None, _, Missing::Fine) => {}
            (None, _, Missing::First) => modes.push((
                group[0].1,
                if group[0].1 == Mode::Invocations { vec![Operand::Imm(1)] } else { Vec::new() },
            )),
            // What is passed through is what came in.
            (None, _, Missing::Ask(_))
                if *direction == "out"
                    && facts
                        .get("in gl_PerVertex")
                        .is_some_and(|block| block.has("passthrough")) =>
            {
                let vertices = super::varyings::primitive_vertices(inputs).unwrap_or(1).min(3);
                modes.push(if group.len() == 1 {
                    (group[0].1, vec![Operand::Imm(vertices)])
                } else {
                    (group[vertices as usize - 1].1, Vec::new())
                });
            }
            (None, _, Missing::Ask(example)) => {
                let problem = Problem::error(
                    Anchor::Declaration(Token::MAIN),
                    format!("this {stage} shader lacks a layout"),
                );
                return Err(
                    problem.help(format!("add a line such as `layout({example}) {direction};`"))
                );
            }
        }
    }
    let size = variables::workgroup_size(inputs).map(|side| side.bits());
    for (name, _) in
        inputs.attributes.iter().filter(|it| it.0.text().starts_with("derivative_group"))
    {
        let [Some(x), Some(y), Some(z)] = size else { continue };
        let is_whole = if name.text().contains("quads") {
            x % 2 == 0 && y % 2 == 0
        } else {
            x.wrapping_mul(y).wrapping_mul(z) % 4 == 0
        };
        if !is_whole {
            return Err(Problem::error(
                Anchor::Declaration(Token::MAIN),
                "the workgroup cannot be cut into the groups of four that derivatives need",
            ));
        }
    }
    let (depth, attributes) = (fact("out gl_FragDepth"), fact("entry attributes"));
    let has_input = |start: &str| inputs.attributes.iter().any(|it| it.0.text().starts_with(start));
    let implied = [
        (Mode::OriginUpperLeft, stage == Stage::Fragment),
        (Mode::DepthReplacing, builtins.contains(&BuiltIn::FragDepth)),
        (Mode::DepthGreater, depth.has("depth_greater")),
        (Mode::DepthLess, depth.has("depth_less")),
        (Mode::DepthUnchanged, depth.has("depth_unchanged")),
        (Mode::StencilRefReplacingEXT, builtins.contains(&BuiltIn::FragStencilRefEXT)),
        (
            Mode::EarlyFragmentTests,
            inputs.has("post_depth_coverage") && !inputs.has("early_fragment_tests"),
        ),
        (
            Mode::PixelInterlockOrderedEXT,
            has_interlock && !has_input("pixel_interlock") && !has_input("sample_interlock"),
        ),
        (Mode::DerivativeGroupQuadsKHR, has_input("derivative_group_quads")),
        (Mode::DerivativeGroupLinearKHR, has_input("derivative_group_linear")),
        (Mode::Xfb, facts.subjects().any(|subject| subject.starts_with("xfb "))),
        (Mode::MaximallyReconvergesKHR, attributes.has("maximally_reconverges")),
        (Mode::SubgroupUniformControlFlowKHR, attributes.has("subgroup_uniform_control_flow")),
    ];
    modes.extend(implied.into_iter().filter(|it| it.1).map(|it| (it.0, Vec::new())));
    for (name, settings) in &fact("entry modes").attributes {
        let mut operands = immediates(settings);
        let Some(mode) = operands.first().and_then(Operand::imm).and_then(Mode::from_u32) else {
            return Err(Problem::error(
                Anchor::Declaration(*name),
                "this is no execution mode of SPIR-V",
            ));
        };
        modes.push((mode, operands.split_off(1)));
    }
    modes.sort_by_key(|(mode, _)| *mode as u32);
    modes.dedup();
    Ok(modes)
}
