//! What an editor is told of a unit's names. Places are spans, so that units can be compared.

use shadekiln_ir::{Name, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Macro,
    Namespace,
    Struct,
    Enum,
    Enumerator,
    /// A typedef, a template's parameter or a built-in type.
    Type,
    /// A GLSL interface block, or a `cbuffer`.
    Block,
    Field,
    Function,
    Method,
    Variable,
    Constant,
    Parameter,
    Keyword,
}

impl SymbolKind {
    pub fn is_callable(self) -> bool {
        matches!(self, SymbolKind::Function | SymbolKind::Method)
    }
}

/// One thing that the author has named, with all that stands for it in one unit.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Absent for the words that name nothing of the author's, such as a built-in function.
    pub kind: Option<SymbolKind>,
    /// The same in each unit that declares it. A local has none.
    pub key: Option<String>,
    /// The other stages of a program know it by its name.
    pub is_interface: bool,
    pub mentions: Vec<Mention>,
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub span: Span,
    pub role: Role,
    /// Why the text at the span cannot simply be replaced.
    pub doubt: Option<Doubt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Definition,
    /// A prototype, or a `#define` in a branch that is not taken.
    Declaration,
    Use,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// `##` made the name, or a define of the build did. The span is the macro's call.
    Pasted,
    /// The code has an error or is never instantiated, so the name was matched by spelling alone.
    Unchecked,
}

/// A name with what can be said of it, for a hover, a completion or a signature.
#[derive(Clone, Debug)]
pub struct Description {
    pub name: &'static str,
    pub kind: SymbolKind,
    /// Its declaration, as code. It is empty where a built-in's is not asked for.
    pub code: String,
    /// For what can be called, the code of each parameter.
    pub parameters: Option<Vec<String>>,
    /// Where its declaration starts.
    pub declared: Option<Span>,
    pub is_local: bool,
    pub value: Option<String>,
    /// The names by which reflection knows it: that of a resource or a varying, or that of the
    /// struct or the block which it is a member of.
    pub global: Option<Name>,
    pub member_of: Option<Name>,
}

impl Description {
    pub(crate) fn new(name: &'static str, kind: SymbolKind, code: String) -> Description {
        Description {
            name,
            kind,
            code,
            parameters: None,
            declared: None,
            is_local: false,
            value: None,
            global: None,
            member_of: None,
        }
    }

    /// A built-in function, from code such as `float dot(vec3 x, vec3 y)`.
    pub(crate) fn of_signature(name: &'static str, code: String) -> Description {
        let list = code.split_once('(').map_or("", |(_, rest)| rest.trim_end_matches(')'));
        let parameters = list.split(", ").filter(|it| !it.is_empty()).map(String::from).collect();
        Description {
            parameters: Some(parameters),
            ..Description::new(name, SymbolKind::Function, code)
        }
    }
}

/// A declaration in the list of a file's symbols.
#[derive(Clone, Debug)]
pub struct DeclaredSymbol {
    pub name: &'static str,
    pub kind: SymbolKind,
    pub code: String,
    pub span: Span,
    /// The whole declaration, with a function's body.
    pub extent: Span,
}

/// The call that the cursor is in.
pub struct CallSite {
    pub overloads: Vec<Description>,
    /// Which argument the cursor is in, counted from zero.
    pub argument: usize,
}
