//! The WebGPU Shading Language.
//!
//! - Inputs and outputs are private variables, which a wrapper called `main` fills and returns.
//! - A type in a buffer may be another than the same type as a value: `stored` pads it to the
//!   source's offsets and marks its atomics, and loads and stores convert.
//! - WGSL evaluates constant expressions when it compiles, and rejects those whose value is
//!   undefined at run time. `constness` keeps such operands out of its sight.
//! - WGSL wants proof that all invocations reach a barrier or a derivative together. `uniformity`
//!   finds where there is none, and `lockstep` then moves the barriers to where there is.

mod atomic;
mod barrier;
mod call;
mod constness;
mod descriptors;
mod entry;
mod image;
mod language;
mod lockstep;
mod math;
mod memory;
mod reserved;
mod resource;
mod slots;
mod stored;
mod types;
mod uniformity;
mod variants;
mod varying;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Access, Code, Diagnostic, Global, Inst, Interface, Place, Result, Root, Stage, Symbol,
};

pub use self::slots::assign_slots;
use self::variants::Fragment;
use crate::legalize::{self, Pass, Step};
use crate::text::{self, Emitter};
use crate::{Backend, Entry, LinkInputs, Options, Subject};

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct Plan {
    stage: Stage,
    main: Symbol,
    /// What is done to each handle whose type depends on it: storage images and what compares.
    handles: Vec<(Global, Access)>,
    /// The members that are declared as atomics, in every function that touches them.
    atomics: Vec<(Global, Vec<u32>)>,
    sharing: barrier::Sharing,
}

pub struct Wgsl<'p> {
    plan: &'p Plan,
    /// What is done through each parameter of the function.
    params: &'p [Access],
    type_keys: text::TypeKeys,
    layouts: stored::Layouts,
    /// The names that a constant expression may hold.
    constant_names: FxHashSet<text::Ident>,
    lone_fences: FxHashSet<*const Inst>,
}

type Writer<'f, 'p> = Emitter<'f, Wgsl<'p>>;

impl<'p> Wgsl<'p> {
    fn new(plan: &'p Plan, params: &'p [Access]) -> Self {
        Wgsl {
            plan,
            params,
            type_keys: Default::default(),
            layouts: Default::default(),
            constant_names: Default::default(),
            lone_fences: Default::default(),
        }
    }
}

impl<'p> Writer<'_, 'p> {
    fn plan(&self) -> &'p Plan {
        self.language.plan
    }
}

fn at(global: &Global) -> impl Fn(Diagnostic) -> Diagnostic {
    |error| error.or_at(Place::Declaration(global.display_name().clone()))
}

impl Backend for Wgsl<'_> {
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
        stored::buffers_as_words,
    ];

    fn plan(options: &Options, _: &Interface, entries: &[Entry]) -> Result<Plan> {
        let Entry { point, summary } = text::only_entry(options.target, entries)?;
        let stage = point.stage();
        if !matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute) {
            let message =
                format!("WGSL cannot express the {stage} stage, which WebGPU does not have");
            let place = Place::Declaration(point.function.name.clone());
            return Err(Diagnostic::error(Code::Unsupported, message).or_at(place));
        }
        let typed = summary.globals.iter().filter(|used| {
            let image = used.global.content.innermost().image();
            used.access.contains(Access::COMPARE)
                || image.is_some_and(|it| it.is_storage() || it.depth == 1)
        });
        let atomics = summary.atomics.iter().filter_map(|(root, members)| match root {
            Root::Global(global) => Some((global.clone(), members.clone())),
            _ => None,
        });
        let mut atomics: Vec<_> = atomics.collect();
        atomics.sort_by_key(|(global, members)| (global.fingerprint(), members.clone()));
        Ok(Plan {
            stage,
            main: point.function.clone(),
            handles: typed.map(|used| (used.global.clone(), used.access)).collect(),
            atomics,
            sharing: barrier::Sharing::of(summary),
        })
    }

    fn emit(plan: &Plan, subject: Subject) -> Result<Fragment> {
        variants::emit(plan, subject.function, subject.summary, subject.callees)
    }

    fn link(plan: &Plan, inputs: &LinkInputs, fragments: &[&Fragment]) -> Result<Vec<u8>> {
        entry::link(plan, inputs, &variants::choose(&plan.main, fragments))
    }
}
