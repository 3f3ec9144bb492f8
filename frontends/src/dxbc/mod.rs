//! Direct3D bytecode: from a binary or from text to the `dxsa` dialect, and from that to the IR.
//!
//! [`read`] and [`parse`] give a module, [`split`] gives its interface and its routines, and
//! [`raise`] makes a function of one routine.

mod container;
mod declare;
mod decode;
mod outline;
mod raise;
mod rdef;
mod scope;
mod text;

use std::ops::Range;

use shadekiln_ir::dxsa::Module;
use shadekiln_ir::{Code, Diagnostic, Inst, Name, Place, Shared, Span, Symbol};

pub use container::read;
pub use declare::{Split, split};
pub use raise::raise;
pub use text::parse;

/// A module, and where in its file it came from.
#[derive(Debug, Default)]
pub struct Located {
    pub module: Module,
    /// The bytes of each instruction.
    pub spans: Vec<Range<usize>>,
    pub warnings: Vec<Diagnostic>,
}

impl Located {
    /// Turns the origins in a diagnostic, which count in `function` or in the module, into spans.
    pub fn locate(
        &self,
        file: &Name,
        mut diagnostic: Diagnostic,
        function: Option<&Symbol>,
    ) -> Diagnostic {
        let start = function.map_or(0, |symbol| outline::start_of(&self.module.code, &symbol.name));
        for label in &mut diagnostic.labels {
            if let Place::Inst(origin) = label.place
                && let Some(bytes) = self.spans.get(start + origin.0 as usize)
            {
                label.place = Span::new(file.clone(), bytes.clone()).into();
            }
        }
        diagnostic
    }
}

/// The main program, a subroutine or a hull phase. Equal ones are raised once.
pub type Routine = Shared<RoutineData>;

#[derive(Debug, Hash)]
pub struct RoutineData {
    pub symbol: Symbol,
    /// Its origins count from its start.
    code: Vec<Inst>,
    scope: scope::Scope,
}

fn invalid(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidDxbc, message)
}

fn damaged(file: &Name, bytes: Range<usize>, message: impl Into<String>) -> Diagnostic {
    invalid(message).or_at(Span::new(file.clone(), bytes))
}
