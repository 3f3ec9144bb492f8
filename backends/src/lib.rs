//! The writers of the target languages: a function to a fragment, fragments to an output.
//!
//! - No salsa and no I/O. No back end builds on another.
//! - A target is a layout, a list of passes that legalize, and a printer.
//! - A fragment depends on its function, its callees' summaries and the plan, and nothing else.
//! - What a target cannot express is an error that names it. There is no placeholder output.

mod dxsa;
mod glsl;
mod hlsl;
mod host;
mod ir;
mod layout;
mod legalize;
mod msl;
mod options;
mod output;
pub mod reflect;
mod spirv;
pub mod text;
mod wgsl;

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Callees, EntryPoint, Function, Interface, Result, Shared, Summary};

pub use hlsl::letter as register_letter;
pub use layout::{Clash, Layout, Layouts, Member, Side, lay_out, same_shape, share_a_member};
use layout::{Resource, Slot};
pub use options::{DepthRange, Options, Shifts, Target};
use output::LinkInputs;
pub use output::{Output, Request};
pub use text::{Needs, Schedule};

/// An entry point to write, with the summary of its function.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub point: &'a EntryPoint,
    pub summary: &'a Summary,
}

/// A verified, structured function among its callees.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub function: &'a Function,
    pub summary: &'a Summary,
    pub callees: &'a Callees,
    /// The first text target fills it, and spares the others that work. It goes with the function
    /// and its callees' brief summaries.
    pub schedule: &'a OnceLock<Schedule>,
    /// Where it was written, if the output is to say so.
    pub lines: Option<&'a shadekiln_ir::debug::LineTable>,
}

trait Backend {
    /// What all the functions of an output must agree on. It is part of each function's key, so
    /// it holds nothing that usually differs between permutations.
    type Plan;
    type Fragment;

    /// What is done to each function before it is printed, in order.
    const PASSES: &[legalize::Step] = &[];

    /// Takes the interface and the summaries as the passes leave them.
    fn plan(options: &Options, interface: &Interface, entries: &[Entry]) -> Result<Self::Plan>;

    fn emit(plan: &Self::Plan, subject: Subject) -> Result<Self::Fragment>;

    /// What a function asks of the declarations.
    fn needs(_: &Self::Fragment) -> Option<&Needs> {
        None
    }

    /// All of an output but its functions, if that can be made without them. Most edits then
    /// leave it as it is.
    fn declare(_: &Self::Plan, _: &LinkInputs, _: Needs) -> Result<Option<Self::Fragment>> {
        Ok(None)
    }

    /// The declarations come first, if there are any. Each function follows those that it calls.
    fn link(
        plan: &Self::Plan,
        inputs: &LinkInputs,
        fragments: &[&Self::Fragment],
    ) -> Result<Vec<u8>>;
}

/// What all the functions of an output agree on. Cheap to clone, compare and hash.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Plan(Shared<(Vec<legalize::Pass>, AnyPlan)>);

/// One function in a target language. Cheap to clone, compare and hash.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fragment(Shared<AnyFragment>);

/// Gives the resources of a program their slots, by the rules of its target.
fn assign_slots(resources: &[Resource], options: &Options) -> Result<Vec<Slot>, Clash> {
    match options.target {
        Target::Spirv | Target::Glsl => layout::descriptor_slots(resources),
        Target::Gl | Target::Essl => Ok(glsl::assign_slots(resources)),
        Target::Hlsl => Ok(hlsl::assign_slots(resources)),
        Target::Msl => Ok(msl::assign_slots(resources, options)),
        Target::Wgsl => wgsl::assign_slots(resources),
        _ => Ok(Vec::new()),
    }
}

/// Legalizes a function and prints it.
pub fn emit(plan: &Plan, subject: Subject) -> Result<Fragment> {
    let (passes, plan) = &*plan.0;
    let legal = legalize::run(passes, subject.function, subject.summary, subject.callees)?;
    let own_schedule = OnceLock::new();
    let subject = Subject {
        function: legal.function.as_ref().unwrap_or(subject.function),
        summary: legal.summary.as_ref().unwrap_or(subject.summary),
        callees: legal.callees.as_ref().unwrap_or(subject.callees),
        schedule: if legal.function.is_some() { &own_schedule } else { subject.schedule },
        lines: subject.lines,
    };
    Ok(Fragment(Shared::new(plan.emit(subject)?)))
}

/// All that these functions ask of the declarations.
pub fn needs(fragments: &[Fragment]) -> Needs {
    Needs::sum(fragments.iter().filter_map(|fragment| fragment.0.needs()))
}

macro_rules! backends {
    ($($targets:pat => $name:ident($backend:ty),)*) => {
        #[derive(Debug, Hash, Serialize, Deserialize)]
        enum AnyPlan { $($name(<$backend as Backend>::Plan)),* }

        #[derive(Debug, Hash, Serialize, Deserialize)]
        enum AnyFragment { $($name(<$backend as Backend>::Fragment)),* }

        fn passes(target: Target) -> &'static [legalize::Step] {
            match target {
                $($targets => <$backend>::PASSES,)*
            }
        }

        impl AnyFragment {
            fn needs(&self) -> Option<&Needs> {
                match self {
                    $(AnyFragment::$name(fragment) => <$backend>::needs(fragment),)*
                }
            }
        }

        impl AnyPlan {
            fn new(options: &Options, interface: &Interface, entries: &[Entry]) -> Result<AnyPlan> {
                Ok(match options.target {
                    $($targets => AnyPlan::$name(<$backend>::plan(options, interface, entries)?),)*
                })
            }

            fn emit(&self, subject: Subject) -> Result<AnyFragment> {
                Ok(match self {
                    $(AnyPlan::$name(plan) => AnyFragment::$name(<$backend>::emit(plan, subject)?),)*
                })
            }

            fn declare(&self, inputs: &LinkInputs, needs: Needs) -> Result<Option<AnyFragment>> {
                Ok(match self {
                    $(AnyPlan::$name(plan) => {
                        <$backend>::declare(plan, inputs, needs)?.map(AnyFragment::$name)
                    })*
                })
            }

            fn link(&self, inputs: &LinkInputs, fragments: &[&Fragment]) -> Result<Vec<u8>> {
                match self {
                    $(AnyPlan::$name(plan) => {
                        let own = fragments.iter().map(|fragment| {
                            let AnyFragment::$name(fragment) = &*fragment.0 else {
                                unreachable!("a fragment is linked with the plan that made it")
                            };
                            fragment
                        });
                        <$backend>::link(plan, inputs, &own.collect::<Vec<_>>())
                    })*
                }
            }
        }
    };
}

backends! {
    Target::Spirv => Spirv(spirv::Spirv),
    Target::Msl => Msl(msl::Msl<'static>),
    Target::Ir => Ir(ir::Ir),
    Target::Dxsa | Target::Dxbc => Dxsa(dxsa::Dxsa),
    Target::Reflect => Reflect(reflect::Reflect),
    Target::C | Target::Rust => Host(host::Host),
    Target::Glsl | Target::Gl | Target::Essl => Glsl(glsl::Glsl<'static>),
    Target::Hlsl => Hlsl(hlsl::Hlsl<'static>),
    Target::Wgsl => Wgsl(wgsl::Wgsl<'static>),
}
