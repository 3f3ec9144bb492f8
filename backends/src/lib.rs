//! The writers of the target languages: a function to a fragment, fragments to an output.
//!
//! - No salsa and no I/O. No back end builds on another.
//! - A fragment depends on its function, its callees' summaries and the plan, and nothing else.
//! - What a target cannot express is an error that names it. There is no placeholder output.

mod dxsa;
mod glsl;
mod hlsl;
mod host;
mod ir;
mod msl;
mod options;
pub mod reflect;
mod spirv;
pub mod text;
mod wgsl;

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Callees, EntryPoint, Function, Interface, Result, Shared, Summary, conversion};

pub use hlsl::register_letter;
pub use options::{DepthRange, Options, Shifts, Target};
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
}

trait Backend {
    /// What all the functions of an output must agree on. It is part of each function's key, so
    /// it holds nothing that usually differs between permutations.
    type Plan;
    type Fragment;

    fn plan(options: &Options, interface: &Interface, entries: &[Entry]) -> Result<Self::Plan>;

    fn emit(plan: &Self::Plan, subject: Subject) -> Result<Self::Fragment>;

    /// What a function asks of the declarations.
    fn needs(_: &Self::Fragment) -> Option<&Needs> {
        None
    }

    /// All of an output but its functions, if that can be made without them. Most edits then
    /// leave it as it is.
    fn declare(
        _: &Self::Plan,
        _: &Interface,
        _: &[Entry],
        _: Needs,
    ) -> Result<Option<Self::Fragment>> {
        Ok(None)
    }

    /// The declarations come first, if there are any. Each function follows those that it calls.
    fn link(
        plan: &Self::Plan,
        interface: &Interface,
        entries: &[Entry],
        fragments: &[&Self::Fragment],
    ) -> Result<Vec<u8>>;

    /// Where the output has each resource, for reflection.
    fn slots(_: &Options, _: &Interface, _: &[Entry]) -> Vec<reflect::Slot> {
        Vec::new()
    }
}

macro_rules! backends {
    ($($targets:pat => $name:ident($backend:ty),)*) => {
        /// What all the functions of an output agree on. Cheap to clone, compare and hash.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct Plan(Shared<AnyPlan>);

        #[derive(Debug, Hash, Serialize, Deserialize)]
        enum AnyPlan { $($name(<$backend as Backend>::Plan)),* }

        /// One function in a target language. Cheap to clone, compare and hash.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct Fragment(Shared<AnyFragment>);

        #[derive(Debug, Hash, Serialize, Deserialize)]
        enum AnyFragment { $($name(<$backend as Backend>::Fragment)),* }

        pub fn plan(options: &Options, interface: &Interface, entries: &[Entry]) -> Result<Plan> {
            Ok(Plan(Shared::new(match options.target {
                $($targets => AnyPlan::$name(<$backend>::plan(options, interface, entries)?),)*
            })))
        }

        fn slots(options: &Options, interface: &Interface, entries: &[Entry]) -> Vec<reflect::Slot> {
            match options.target {
                $($targets => <$backend>::slots(options, interface, entries),)*
            }
        }

        pub fn emit(plan: &Plan, subject: Subject) -> Result<Fragment> {
            // Only SPIR-V can state how a conversion rounds.
            let states_rounding = matches!(*plan.0, AnyPlan::Spirv(_) | AnyPlan::Ir(()));
            let lowered = if states_rounding { None } else { conversion::lower(subject.function) };
            let subject = Subject { function: lowered.as_ref().unwrap_or(subject.function), ..subject };
            Ok(Fragment(Shared::new(match &*plan.0 {
                $(AnyPlan::$name(plan) => {
                    AnyFragment::$name(<$backend>::emit(plan, subject)?)
                })*
            })))
        }

        /// All that these functions ask of the declarations.
        pub fn needs(fragments: &[Fragment]) -> Needs {
            Needs::sum(fragments.iter().filter_map(|fragment| match &*fragment.0 {
                $(AnyFragment::$name(fragment) => <$backend>::needs(fragment),)*
            }))
        }

        /// The fragment that has to stand before the functions, if the target has one.
        pub fn declare(
            plan: &Plan,
            interface: &Interface,
            entries: &[Entry],
            needs: Needs,
        ) -> Result<Option<Fragment>> {
            let declarations = match &*plan.0 {
                $(AnyPlan::$name(plan) => {
                    <$backend>::declare(plan, interface, entries, needs)?.map(AnyFragment::$name)
                })*
            };
            Ok(declarations.map(|it| Fragment(Shared::new(it))))
        }

        /// Takes the fragments that were made with `plan`: the declarations, and then each
        /// function after those that it calls.
        pub fn link(
            plan: &Plan,
            interface: &Interface,
            entries: &[Entry],
            fragments: &[&Fragment],
        ) -> Result<Vec<u8>> {
            match &*plan.0 {
                $(AnyPlan::$name(plan) => {
                    let own = fragments.iter().map(|fragment| {
                        let AnyFragment::$name(fragment) = &*fragment.0 else {
                            unreachable!("a fragment is linked with the plan that made it")
                        };
                        fragment
                    });
                    <$backend>::link(plan, interface, entries, &own.collect::<Vec<_>>())
                })*
            }
        }
    };
}

/// Declares and links, for a caller that keeps nothing between outputs.
pub fn declare_and_link(
    plan: &Plan,
    interface: &Interface,
    entries: &[Entry],
    functions: &[Fragment],
) -> Result<Vec<u8>> {
    let declarations = declare(plan, interface, entries, needs(functions))?;
    link(plan, interface, entries, &declarations.iter().chain(functions).collect::<Vec<_>>())
}

/// The plan for a target that [writes the dialect](Target::writes_dialect).
pub fn plan_dialect(target: Target, module: &Shared<shadekiln_ir::dxsa::Module>) -> Plan {
    Plan(Shared::new(AnyPlan::Dxsa((target, module.clone()))))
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
