//! HLSL for shader models 5.0 to 6.8, in the subset that HLSL 2018 and 2021 read alike.
//!
//! - Inputs and outputs are `static` variables, which `main` fills from and gathers into structs.
//! - A matrix is declared transposed, so that `m[i]` is still its column, and `mul` is reversed.
//! - Storage buffers are byte-address buffers, so any layout can be kept. A structured buffer of
//!   an HLSL source stays one, since the host's view of it has to fit.

mod atomic;
mod buffer;
mod builtin;
mod call;
mod entry;
mod image;
mod instruction;
mod language;
mod link;
mod math;
mod mesh;
mod packing;
mod ray;
mod register;
mod reserved;
mod signature;
mod structured;
mod tessellation;
mod texture;
mod types;
mod wave;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Access, Global, Interface, Op, Result, Stage, Symbol};
use spirv::{ExecutionMode, MemoryModel};

pub use self::register::{assign_slots, letter};

use crate::legalize::{self, Pass, Step};
use crate::text::{self, Emitter, Fragment, Needs};
use crate::{Backend, Entry, LinkInputs, Options, Subject};

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct Plan {
    /// Ten times the shader model.
    version: Option<u32>,
    stage: Stage,
    drops_unused: bool,
    /// The source says at each access who must see it. HLSL says so where it declares.
    is_all_coherent: bool,
    /// Writable resources are rasterizer-ordered, which is all the interlock that HLSL has.
    is_ordered: bool,
    /// The samplers, combined or not, that are declared to compare.
    comparing: Vec<Global>,
    /// Each counter, with the structured buffer that it belongs to.
    counters: Vec<(Global, Global)>,
    /// The type of a geometry shader's output stream.
    stream: Option<String>,
    /// Only in the stage where it matters which function is the entry point's.
    entry: Option<Symbol>,
}

pub struct Hlsl<'p> {
    plan: &'p Plan,
    /// What is done through each parameter of the function.
    params: &'p [Access],
    /// The parameter that hands a stream or a payload down from `main`.
    context: Option<text::Ident>,
    is_in_constant: bool,
    /// As a string literal, for `main`.
    root_signature: Option<String>,
    type_keys: text::TypeKeys,
    struct_layouts: packing::Layouts,
}

type Writer<'f, 'p> = Emitter<'f, Hlsl<'p>>;

impl<'p> Hlsl<'p> {
    fn new(plan: &'p Plan, params: &'p [Access]) -> Self {
        Hlsl {
            plan,
            params,
            context: None,
            is_in_constant: false,
            root_signature: None,
            type_keys: text::TypeKeys::default(),
            struct_layouts: packing::Layouts::default(),
        }
    }
}

impl<'p> Writer<'_, 'p> {
    fn plan(&self) -> &'p Plan {
        self.language.plan
    }
}

impl Backend for Hlsl<'_> {
    type Plan = Plan;
    type Fragment = Fragment;

    const PASSES: &'static [Step] = &[
        |_| Ok(Some(Pass::ExactConversions)),
        |_| Ok(Some(Pass::CoreOps)),
        |_| Ok(Some(Pass::SplitFloats)),
        |_| Ok(Some(Pass::ScalarGeometry)),
        legalize::program_forms,
        legalize::missing_builtins,
        legalize::adjust_position,
        legalize::launch_from_the_entry,
        |_| Ok(Some(Pass::FrexpByBits)),
        |_| Ok(Some(Pass::ComputedLanes)),
        packing::buffers_as_words,
    ];

    fn plan(options: &Options, interface: &Interface, entries: &[Entry]) -> Result<Plan> {
        let Entry { point, summary } = text::only_entry(options.target, entries)?;
        text::require_defaults(interface, options.target)?;
        let stage = point.stage();
        let comparing = summary.globals.iter().filter(|used| used.access.contains(Access::COMPARE));
        let streams = [
            (ExecutionMode::OutputPoints, "PointStream"),
            (ExecutionMode::OutputLineStrip, "LineStream"),
        ];
        let stream = streams.into_iter().find(|(mode, _)| point.has(*mode));
        Ok(Plan {
            version: options.version,
            stage,
            drops_unused: options.optimize,
            is_all_coherent: interface.features.memory == MemoryModel::Vulkan,
            is_ordered: summary.uses(Op::BeginInvocationInterlockEXT),
            comparing: comparing.map(|used| used.global.clone()).collect(),
            counters: structured::counters(interface.globals.iter().map(|it| &it.global)),
            stream: (stage == Stage::Geometry)
                .then(|| stream.map_or("TriangleStream", |it| it.1).into()),
            entry: (stage == Stage::TessControl).then(|| point.function.clone()),
        })
    }

    fn emit(plan: &Plan, subject: Subject) -> Result<Fragment> {
        let summary = subject.summary;
        let mut e = Emitter::sharing(Hlsl::new(plan, &summary.params), subject);
        let params = e.parameters(&summary.params);
        if call::needs_context(summary) {
            e.language.context =
                Some(e.writer.local(if plan.stream.is_some() { "stream" } else { "payload" }));
        }
        e.define_function(|e, name| e.function_head(name, &params, summary))?;
        e.finish()
    }

    fn needs(fragment: &Fragment) -> Option<&Needs> {
        Some(&fragment.needs)
    }

    fn declare(plan: &Plan, inputs: &LinkInputs, needs: Needs) -> Result<Option<Fragment>> {
        link::declare(plan, inputs, needs).map(Some)
    }

    fn link(_: &Plan, _: &LinkInputs, fragments: &[&Fragment]) -> Result<Vec<u8>> {
        Ok(text::link(fragments))
    }
}
