//! Direct3D bytecode: from a binary or from text to the `dxsa` dialect, and from that to the IR.

mod container;
mod decode;
mod text;

use std::ops::Range;

use shadekiln_ir::dxsa::Module;
use shadekiln_ir::{Code, Diagnostic, Name, Span};

pub use container::read;
pub use text::parse;

/// A module, and where in its file it came from.
#[derive(Debug, Default)]
pub struct Located {
    pub module: Module,
    /// The bytes of each instruction.
    pub spans: Vec<Range<usize>>,
    pub warnings: Vec<Diagnostic>,
}

fn damaged(file: &Name, bytes: Range<usize>, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidDxbc, message).label(Span::new(file.clone(), bytes), "here")
}
