//! The Metal Shading Language, 2.0 to 3.2.
//!
//! - Metal has no global variables, so each function takes those that its summary lists, and
//!   `main0` owns them.
//! - A type in a buffer is another than the same type as a value: `stored` packs and pads it to
//!   the source's offsets, and loads and stores convert.
//! - A buffer reference is a `ulong`, so types never refer to each other in a cycle.

mod atomic;
mod builtin;
mod call;
mod entry;
mod exact;
mod image;
mod instruction;
mod language;
mod math;
mod memory;
mod mesh;
mod ray;
mod reserved;
mod resource;
mod simd;
mod slots;
mod stored;
mod types;
mod varying;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Access, Code, Diagnostic, EntryPoint, FingerprintMap, Global, Interface, Result, Stage,
    Summary, Type,
};
use spirv::{Decoration, StorageClass};

pub use self::slots::{assign_slots, is_buffer_sizes};
use crate::legalize::{self, Pass, Step};
use crate::text::{self, Emitter, Fragment, Needs};
use crate::{Backend, Entry, LinkInputs, Options, Subject};

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct Plan {
    version: Option<u32>,
    stage: Stage,
    /// What is done to each image whose type depends on it: depth and storage images.
    images: Vec<(Global, Access)>,
    /// Metal heeds `invariant` only under a flag, so all arithmetic is made exact as well.
    is_invariant: bool,
}

pub struct Msl<'p> {
    plan: &'p Plan,
    /// What is done through each parameter of the function.
    params: &'p [Access],
    type_keys: text::TypeKeys,
    structs: FingerprintMap<(Type, bool), Option<stored::Stored>>,
    barriers: atomic::Barriers,
}

type Writer<'f, 'p> = Emitter<'f, Msl<'p>>;

impl<'p> Msl<'p> {
    fn new(plan: &'p Plan, params: &'p [Access]) -> Self {
        Msl {
            plan,
            params,
            type_keys: text::TypeKeys::default(),
            structs: Default::default(),
            barriers: Default::default(),
        }
    }
}

impl<'p> Writer<'_, 'p> {
    fn plan(&self) -> &'p Plan {
        self.language.plan
    }
}

impl Backend for Msl<'_> {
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
        stored::buffers_as_words,
    ];

    fn plan(options: &Options, _: &Interface, entries: &[Entry]) -> Result<Plan> {
        let Entry { point, summary } = text::only_entry(options.target, entries)?;
        let stage = point.stage();
        if let Some(feature) = lacking(point, summary) {
            let place = shadekiln_ir::Place::Declaration(point.function.name.clone());
            let message = format!("MSL cannot express {feature}, which Metal does not have");
            return Err(Diagnostic::error(Code::Unsupported, message).or_at(place));
        }
        let typed = summary.globals.iter().filter(|used| {
            used.global
                .content
                .innermost()
                .image()
                .is_some_and(|it| it.is_storage() || used.access.contains(Access::COMPARE))
        });
        let images = typed.map(|used| (used.global.clone(), used.access)).collect();
        let is_invariant = summary.globals.iter().any(|used| {
            let members =
                used.global.content.innermost().members().iter().map(|it| &it.decorations);
            let mut all = members.chain([&used.global.decorations]);
            used.global.class == StorageClass::Output && all.any(|it| it.has(Decoration::Invariant))
        });
        Ok(Plan { version: options.version, stage, images, is_invariant })
    }

    fn emit(plan: &Plan, subject: Subject) -> Result<Fragment> {
        let summary = subject.summary;
        let mut e = Emitter::sharing(Msl::new(plan, &summary.params), subject);
        if summary.uses(shadekiln_ir::Op::MemoryBarrier) {
            e.language.barriers = atomic::Barriers::of(subject.function);
        }
        let params = e.parameters(&summary.params);
        e.define_function(|e, name| e.function_head(name, &params, summary))?;
        e.finish()
    }

    fn needs(fragment: &Fragment) -> Option<&Needs> {
        Some(&fragment.needs)
    }

    fn declare(plan: &Plan, inputs: &LinkInputs, needs: Needs) -> Result<Option<Fragment>> {
        entry::declare(plan, inputs, needs).map(Some)
    }

    fn link(_: &Plan, _: &LinkInputs, fragments: &[&Fragment]) -> Result<Vec<u8>> {
        Ok(text::link(fragments))
    }
}

/// What the entry point asks of the whole stage that Metal cannot give.
fn lacking(point: &EntryPoint, summary: &Summary) -> Option<String> {
    use spirv::ExecutionMode::{
        DenormPreserve, OriginLowerLeft, PixelCenterInteger, RoundingModeRTZ, Xfb,
    };
    use spirv::ExecutionModel::{Fragment, GLCompute, MeshEXT, TaskEXT, Vertex};
    let stage = point.stage();
    if !matches!(point.model, Vertex | Fragment | GLCompute | TaskEXT | MeshEXT) {
        return Some(format!("the {stage} stage"));
    } else if stage != Stage::Fragment
        && summary.special_ops.iter().any(|op| op.row().takes_derivatives)
    {
        return Some(format!("derivatives in the {stage} stage"));
    }
    // These two change nothing but the fragment's coordinates.
    let has_coordinates =
        summary.globals.iter().any(|it| it.global.builtin() == Some(spirv::BuiltIn::FragCoord));
    let mode = point.modes.iter().map(|mode| mode.0).find(|mode| match mode {
        OriginLowerLeft | PixelCenterInteger => has_coordinates,
        _ => matches!(mode, DenormPreserve | RoundingModeRTZ | Xfb),
    });
    mode.map(|mode| format!("the execution mode {mode:?}"))
}
