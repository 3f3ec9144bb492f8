//! Errors and warnings as plain data. The driver renders them.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};

use serde::{Deserialize, Serialize};

use crate::Name;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

macro_rules! codes {
    ($($(#[doc = $doc:literal])+ $code:ident $name:literal;)*) => {
        /// The kind of a diagnostic. Names are part of the public interface and never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Code { $($(#[doc = $doc])+ $code),* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$code),*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$code => $name),* }
            }

            /// What `kiln explain` prints.
            pub fn explanation(self) -> &'static str {
                match self { $(Code::$code => concat!($($doc),+).trim_ascii_start()),* }
            }
        }
    };
}

codes! {
    /// A file could not be read or written. The message gives the system's reason.
    Io "io";
    /// `workspace.toml` or a flag holds something that has no meaning.
    Config "config";
    /// The file is not in the language that its name, its first bytes or `--from` suggest.
    WrongFile "wrong-file";
    /// A preprocessor directive or a macro call is malformed, or `#error` was reached.
    Preprocess "preprocess";
    /// An included file was found neither beside the including file nor on the include path.
    MissingInclude "missing-include";
    /// The source breaks a rule of its language.
    Source "source";
    /// The SPIR-V module breaks a rule of the specification.
    InvalidSpirv "invalid-spirv";
    /// The Direct3D bytecode is damaged, or holds something that could not be decoded.
    InvalidDxbc "invalid-dxbc";
    /// An instruction's operands or results do not fit its op.
    InvalidIr "invalid-ir";
    /// A region that is isolated from above uses a value that is defined outside it.
    Capture "capture";
    /// Merge instructions describe constructs that do not nest.
    BadNesting "bad-nesting";
    /// Functions call each other in a cycle, which shaders may not do.
    Recursion "recursion";
    /// A function or entry point that is asked for has no definition.
    Unresolved "unresolved";
    /// The target, or the version of it that was asked for, cannot express a feature.
    Unsupported "unsupported";
    /// The stages of a program disagree about a varying or a resource.
    Mismatch "mismatch";
    /// Two resources ask for one binding.
    BindingClash "binding-clash";
    /// The input is larger or deeper than one of the stated limits.
    Limit "limit";
    /// A bug in shadekiln or in a compiler that it calls. Please report it with the input.
    Bug "bug";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Severity {
    Warning,
    Error,
}

/// A range of bytes in a file: of its decoded text, or of a binary as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: Name,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: impl Into<Name>, range: Range<usize>) -> Span {
        Span { file: file.into(), start: range.start as u32, end: range.end as u32 }
    }
}

/// Which instruction of the input function an op came from, counted from that function's start.
///
/// It is no source position, so a function that only moved keeps its origins. Each front end has
/// a side table from origins to positions, which is read only to report an error.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Origin(pub u32);

/// What a label points at. The queries turn every kind into a `Source` where one is known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Place {
    Source(Span),
    /// A byte offset in the binary that is being read.
    Offset(u32),
    /// An instruction of the function that is being worked on.
    Inst(Origin),
    /// The declaration of the global, type or function that has this name.
    Declaration(Name),
}

impl From<Span> for Place {
    fn from(span: Span) -> Place {
        Place::Source(span)
    }
}

impl From<Origin> for Place {
    fn from(origin: Origin) -> Place {
        Place::Inst(origin)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label {
    pub place: Place,
    pub text: String,
}

/// Says what is wrong, where, and what to try. Boxed, to keep results small.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Diagnostic(Box<DiagnosticData>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DiagnosticData {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    /// The first is the primary one.
    pub labels: Vec<Label>,
    pub help: Option<String>,
    /// The `#include` lines that led to the primary label, innermost first.
    pub included_from: Vec<Span>,
}

impl Diagnostic {
    pub fn error(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(DiagnosticData {
            severity: Severity::Error,
            code,
            message: message.into(),
            labels: Vec::new(),
            help: None,
            included_from: Vec::new(),
        }))
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(code, message);
        diagnostic.severity = Severity::Warning;
        diagnostic
    }

    #[must_use]
    pub fn label(mut self, place: impl Into<Place>, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { place: place.into(), text: text.into() });
        self
    }

    /// Points at `place`, unless the code that raised the error knew a better one.
    #[must_use]
    pub fn or_at(self, place: impl Into<Place>) -> Diagnostic {
        if self.labels.is_empty() { self.label(place, "here") } else { self }
    }

    #[must_use]
    pub fn help(mut self, text: impl Into<String>) -> Diagnostic {
        self.help = Some(text.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Deref for Diagnostic {
    type Target = DiagnosticData;

    fn deref(&self) -> &DiagnosticData {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut DiagnosticData {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.name(), self.message)
    }
}

impl std::error::Error for Diagnostic {}
