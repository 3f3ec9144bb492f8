//! What a name can stand for. Entities are named by their content, and hold no positions.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use shadekiln_ir::{Fingerprint, Name, Shared, Symbol};

use super::ast::{Expr, TemplateDecl};
use super::qualifiers::{Flags, Qualifiers};
use super::scope::Environment;
use super::token::Token;
use super::typed::Typed;
use super::types::Ty;

pub type Entity = Shared<EntityData>;

#[derive(Debug, Hash)]
pub struct EntityData {
    pub name: Token,
    /// The namespace or the struct that it is a member of. Empty for the global scope.
    pub scope: Name,
    pub meaning: Meaning,
}

#[derive(Clone, Debug, Hash)]
pub enum Meaning {
    Namespace,
    /// A typedef keeps its qualifiers, such as `row_major`.
    Type(Ty, Qualifiers),
    /// A variable or a constant.
    Value(Typed),
    Function(Overload),
    Template(Shared<Template>),
    /// A name that is taken, and that no expression can use, such as that of a GLSL block.
    Reserved,
    /// Its declaration has an error, so its uses report none.
    Broken,
}

#[derive(Clone, Debug, Hash)]
pub struct Overload {
    pub signature: Shared<Signature>,
    /// For an instance of a template, whose body is checked only if something calls it.
    pub instance: Option<Shared<Definition>>,
}

/// All that a caller knows of a function.
#[derive(Clone, Debug, Hash)]
pub struct Signature {
    pub name: Token,
    pub symbol: Symbol,
    /// The struct of a method that is not static.
    pub receiver: Option<Ty>,
    pub is_const: bool,
    pub parameters: Vec<Param>,
    pub result: Ty,
    /// Those of its result, and its attributes.
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Debug, Hash)]
pub struct Param {
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    pub passing: Passing,
    pub default: Option<Deferred<Expr>>,
}

#[derive(Clone, Debug, Hash)]
pub enum Passing {
    /// By value. With `out`, through a pointer to a copy.
    Copy,
    /// A pointer to the argument itself, for what cannot be copied.
    Pointer,
    /// Nothing is passed: the parameter is another name for these globals.
    Global(Typed),
}

impl Param {
    pub fn is_output(&self) -> bool {
        self.qualifiers.is(Flags::OUT)
    }

    pub fn is_input(&self) -> bool {
        self.qualifiers.is(Flags::IN) || !self.is_output()
    }
}

/// All that a body is checked against, besides the declarations that it names.
#[derive(Clone, Debug, Hash)]
pub struct Definition {
    pub signature: Shared<Signature>,
    pub parameter_names: Vec<Token>,
    /// The item that holds the body, by the fingerprint of its head, and which of its bodies it is.
    pub body: (Fingerprint, u32),
    pub context: Context,
    /// For a method of a struct that is declared inside a function: where its `{` is in that body.
    pub local_start: Option<u32>,
    /// The members of the local types that it may use. The unit's scope holds none of those.
    pub local_members: Vec<Entity>,
    /// The global that this form of a method works on. Any other is passed a pointer.
    pub this: Option<Typed>,
}

/// Where a declaration stands.
#[derive(Clone, Debug, Default, Hash)]
pub struct Context {
    pub scope: Name,
    /// The struct that it is a member of.
    pub owner: Option<Ty>,
    /// The arguments of the templates around it.
    pub bindings: Vec<Entity>,
}

/// Syntax that is checked where it is used, against the names that it saw where it was written.
#[derive(Debug)]
pub struct Deferred<T> {
    pub syntax: Arc<T>,
    /// The head of the item that holds it.
    pub item: Fingerprint,
    /// Where it starts in that head.
    pub position: u32,
    pub environment: Arc<Environment>,
    pub context: Context,
    pub is_row_major: bool,
}

pub type Template = Deferred<TemplateDecl>;

impl<T> Clone for Deferred<T> {
    fn clone(&self) -> Self {
        let (syntax, environment) = (self.syntax.clone(), self.environment.clone());
        Deferred { syntax, environment, context: self.context.clone(), ..*self }
    }
}

/// The syntax follows from the tokens of the item, which its fingerprint stands for.
impl<T> Hash for Deferred<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.item, self.position, self.environment.fingerprint, &self.context, self.is_row_major)
            .hash(state);
    }
}
