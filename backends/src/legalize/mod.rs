//! Passes from IR to IR that remove what a target lacks. Each target lists those that it needs.
//!
//! A pass sees one function at a time. Where it replaces a global, it says by what, and the
//! interface and the summaries follow from that without a second look at any body.

mod builtins;
mod counters;
mod demotion;
mod forms;
mod indices;
mod lanes;
mod launch;
mod math;
mod paths;
mod position;
mod rewriter;
mod uniforms;
mod variables;
mod words;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Access, Callees, Code, Declaration, Diagnostic, Function, Global, GlobalUse, Interface,
    Placement, Result, Root, Shared, Summary, SummaryData, Symbol, conversion, verify,
};

pub use self::builtins::missing_builtins;
pub use self::demotion::discard_at_the_end;
pub use self::forms::program_forms;
pub use self::launch::launch_from_the_entry;
pub use self::position::adjust_position;
pub use self::uniforms::uniforms_as_declared;
pub use self::words::buffers_as_words;
use crate::layout::Layout;
use crate::{Entry, Options};

/// A lowering, with all that it has to know of the unit. It is part of each function's key.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub enum Pass {
    /// Conversions that state their rounding or saturation become exact arithmetic.
    ExactConversions,
    /// Hints and debug information go, and AMD's functions of three become two of two.
    CoreOps,
    /// `modf` and `frexp` give their second result through a variable of their own.
    SplitFloats,
    /// `frexp` works on the bits.
    FrexpByBits,
    /// `normalize`, `reflect` and their kin take only vectors.
    ScalarGeometry,
    /// No store goes to a lane or a column that is computed.
    ComputedLanes,
    /// Variables outside buffers lose their offsets and strides.
    PlainVariables(variables::Copies),
    /// Loose uniforms get back their booleans, and the samplers in their structs.
    DeclaredUniforms,
    /// A loop has no parameter but its counter.
    CountedLoops,
    /// No index is an `int` that was cast to an unsigned number.
    SignedIndices,
    Forms(Vec<crate::layout::Form>),
    Builtins(builtins::Builtins),
    Position(position::Position),
    Demotion(demotion::Demotion),
    Launch(launch::Launch),
    Words(words::Words),
}

pub use self::variables::Copies;

/// What the passes of one output are chosen from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub options: &'a Options,
    /// As the passes so far have left it.
    pub interface: &'a Interface,
    pub entries: &'a [Entry<'a>],
    pub layout: &'a Layout,
    /// Its buffers have Direct3D's layout, which their author did not choose.
    pub is_hlsl: bool,
}

impl Context<'_> {
    /// Whether a buffer may need Vulkan's `scalarBlockLayout`. An author who states a layout has
    /// asked for that, and one who writes HLSL has not.
    pub fn allows_scalar_layout(&self) -> bool {
        let env =
            self.options.env.unwrap_or(shadekiln_ir::Env::Spirv(self.interface.features.version.0));
        !self.is_hlsl || env.vulkan() >= 2
    }
}

/// One step of a target's list. It gives no pass if the unit has nothing for it to do.
pub type Step = fn(Context) -> Result<Option<Pass>>;

impl Pass {
    /// What stands in place of a global afterwards, unless it stays. The first takes over its
    /// placement, if it is of the same class.
    fn replacement(&self, global: &Global) -> Option<Vec<Global>> {
        match self {
            Pass::Forms(forms) => forms::find(forms, global).map(|form| vec![form.new.clone()]),
            Pass::Builtins(builtins) => builtins.replacement(global),
            Pass::DeclaredUniforms => uniforms::replacement(global).map(|new| vec![new]),
            Pass::Words(words) => words.replacement(global).map(|new| vec![new.clone()]),
            Pass::PlainVariables(copies) => copies.global(global).map(|new| vec![new]),
            _ => None,
        }
    }

    fn replaces_globals(&self) -> bool {
        matches!(
            self,
            Pass::Forms(_)
                | Pass::Builtins(_)
                | Pass::Words(_)
                | Pass::PlainVariables(_)
                | Pass::DeclaredUniforms
        )
    }

    /// None if the function stays as it is.
    fn run(&self, function: &Function, callees: &Callees) -> Result<Option<Function>> {
        match self {
            Pass::ExactConversions => Ok(conversion::lower(function)),
            Pass::CoreOps => math::core_ops(function),
            Pass::SplitFloats => math::split_floats(function),
            Pass::FrexpByBits => math::frexp_by_bits(function),
            Pass::ScalarGeometry => math::scalar_geometry(function),
            Pass::ComputedLanes => lanes::store_to_fixed_lanes(function),
            Pass::CountedLoops => Ok(counters::carry_only_counters(function)),
            Pass::SignedIndices => Ok(indices::signed_indices(function)),
            Pass::PlainVariables(copies) => copies.run(function),
            Pass::Forms(forms) => forms::run(forms, function),
            Pass::Builtins(builtins) => builtins.run(function),
            Pass::DeclaredUniforms => uniforms::run(function),
            Pass::Position(position) => position.run(function),
            Pass::Demotion(demotion) => demotion.run(function),
            Pass::Launch(launch) => launch.run(function, callees),
            Pass::Words(words) => words.run(function),
        }
    }

    /// The global that takes over the slot of this one.
    pub fn global(&self, global: &Global) -> Global {
        let first = self.replacement(global).and_then(|all| all.into_iter().next());
        first.filter(|new| new.class == global.class).unwrap_or_else(|| global.clone())
    }

    /// None if the interface stays as it is.
    pub fn interface(&self, interface: &Interface) -> Option<Interface> {
        match self {
            Pass::Demotion(demotion) => return Some(demotion.interface(interface)),
            Pass::Launch(launch) => return Some(launch.interface(interface)),
            _ => {}
        }
        let is_replaced = |it: &Declaration| self.replacement(&it.global).is_some();
        if !self.replaces_globals() || !interface.globals.iter().any(is_replaced) {
            return None;
        }
        let mut new = Interface { globals: Vec::new(), ..interface.clone() };
        let mut added = Vec::new();
        for declaration in &interface.globals {
            let Some(replacement) = self.replacement(&declaration.global) else {
                new.globals.push(declaration.clone());
                continue;
            };
            for (index, global) in replacement.into_iter().enumerate() {
                if index == 0 && !matches!(self, Pass::Builtins(_)) {
                    new.globals.push(Declaration { global, placement: declaration.placement });
                } else {
                    added.push(global);
                }
            }
        }
        for global in added {
            if !new.globals.iter().any(|it| it.global == global) {
                new.globals.push(Declaration { global, placement: Placement::default() });
            }
        }
        for entry in &mut new.entry_points {
            let mut listed = Vec::new();
            for global in &entry.globals {
                match self.replacement(global) {
                    Some(replacement) => listed.extend(replacement),
                    None => listed.push(global.clone()),
                }
            }
            let mut seen = shadekiln_ir::FingerprintSet::default();
            listed.retain(|global| seen.insert(global.clone()));
            entry.globals = listed;
        }
        match self {
            Pass::Builtins(builtins) => builtins.declare_features(&mut new),
            Pass::Words(words) => words.declare_features(&mut new),
            _ => {}
        }
        Some(new)
    }

    /// None if the summary of this function stays as it is.
    pub fn summary(&self, symbol: &Symbol, summary: &Summary) -> Option<Summary> {
        match self {
            Pass::Position(position) => return position.summary(symbol, summary),
            Pass::Demotion(demotion) => return demotion.summary(summary),
            Pass::Launch(launch) => return launch.summary(summary),
            _ => {}
        }
        let is_replaced = |used: &GlobalUse| self.replacement(&used.global).is_some();
        if !self.replaces_globals() || !summary.globals.iter().any(is_replaced) {
            return None;
        }
        let mut new = SummaryData { globals: Vec::new(), ..SummaryData::clone(summary) };
        for used in &summary.globals {
            for global in
                self.replacement(&used.global).unwrap_or_else(|| vec![used.global.clone()])
            {
                match new.globals.iter_mut().find(|it| it.global == global) {
                    Some(known) => known.access |= used.access,
                    None => new.globals.push(GlobalUse { global, ..used.clone() }),
                }
            }
        }
        let roots = new.pairs.iter_mut().flat_map(|(image, sampler)| [image, sampler]);
        for root in roots.chain(new.atomics.iter_mut().map(|(root, _)| root)) {
            if let Root::Global(global) = root {
                *global = self.global(global);
            }
        }
        if let Pass::Words(words) = self {
            words.note_atomics(&mut new);
        }
        Some(Shared::new(new))
    }
}

/// A function after all passes, with what its callers and callees now say of themselves.
#[derive(Default)]
pub struct Legalized {
    pub function: Option<Function>,
    pub summary: Option<Summary>,
    pub callees: Option<Callees>,
}

/// Each part of the result is None where the passes leave it as it is.
pub fn run(
    passes: &[Pass],
    function: &Function,
    summary: &Summary,
    callees: &Callees,
) -> Result<Legalized> {
    let mut done = Legalized::default();
    for pass in passes {
        let before = done.function.as_ref().unwrap_or(function);
        if let Some(after) = pass.run(before, callees)? {
            verify(&after).map_err(|error| {
                let message = format!(
                    "a lowering broke `{}`: {}",
                    function.symbol.display_name(),
                    error.message
                );
                Diagnostic::error(Code::Bug, message)
            })?;
            done.function = Some(after);
        }
        if let Some(after) =
            pass.summary(&function.symbol, done.summary.as_ref().unwrap_or(summary))
        {
            done.summary = Some(after);
        }
        // No text target has the pass that changes symbols, and SPIR-V reads no summary.
        let before = done.callees.as_ref().unwrap_or(callees);
        let is_read = pass.replaces_globals() && !matches!(pass, Pass::PlainVariables(_))
            || matches!(pass, Pass::Launch(_));
        if is_read && before.iter().any(|(symbol, it)| pass.summary(symbol, it).is_some()) {
            let after = before.iter().map(|(symbol, summary)| {
                (symbol.clone(), pass.summary(symbol, summary).unwrap_or_else(|| summary.clone()))
            });
            done.callees = Some(after.collect());
        }
    }
    Ok(done)
}

fn unsupported(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, format!("this target cannot express {what}"))
}

/// How a use of a global that a pass adds is noted.
fn read_and_written(global: &Global) -> GlobalUse {
    GlobalUse { global: global.clone(), access: Access::READ | Access::WRITE, members: 1 }
}
