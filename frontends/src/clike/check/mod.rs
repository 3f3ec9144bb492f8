//! Checks an item and lowers it to IR, in one walk over its syntax.
//!
//! An error ends the statement or the declarator that it is in, and checking goes on with the
//! next. What such a declarator names is broken, and its uses report nothing more.

mod access;
mod arithmetic;
mod body;
mod bound;
mod call;
mod control;
mod convert;
mod declare;
mod expression;
mod local_types;
mod memory;
mod names;
mod precise;
mod trace;

use std::sync::Arc;

use shadekiln_ir::{
    Const, Declaration, Fingerprint, Global, Name, Origin, Shared, SymbolData, Type,
};

pub use access::parse_swizzle;
pub use arithmetic::by_kind;
pub use body::{Checked, check_body};
pub use bound::BoundMethod;
pub use call::Argument;
pub use declare::object_array;
pub use names::Found;
pub use trace::Trace;

use super::ast::TokenRange;
use super::dialect::Dialect;
use super::emit::Emitter;
use super::entity::{Context, Definition, Entity, Meaning, Signature};
use super::language::{Language, Rules};
use super::lowered::Lowered;
use super::problem::{Anchor, Outcome, Problem, Reported};
use super::qualifiers::Qualifiers;
use super::scope::Environment;
use super::token::Token;
use super::typed::{LocalId, Typed};
use super::types::{Length, Ty};

/// What an item adds to its unit.
#[derive(Default)]
pub struct Declared {
    /// Each with the token that names it.
    pub entities: Vec<(Entity, TokenRange)>,
    pub globals: Vec<Declaration>,
    /// Globals that an item declares again, with more qualifiers or a size.
    pub replaced: Vec<Global>,
    /// Specialization constants.
    pub constants: Vec<Const>,
    pub definitions: Vec<(Shared<Definition>, TokenRange)>,
    /// The functions that give globals their first values, where those are not constant.
    pub initializers: Vec<(Global, Arc<Lowered>)>,
    /// Qualifiers that hold for the whole shader, by the keyword that they came with.
    pub settings: Vec<(Token, Qualifiers)>,
    /// Uniforms outside any block, whose layout waits until all of them are known.
    pub loose: Vec<super::types::Field>,
    /// The dialect of the items after it, if that has changed.
    pub dialect: Option<Shared<Dialect>>,
    pub needs: Needs,
    /// Some of it could not be parsed, so any of its words may have been declared.
    pub is_unparsed: bool,
    pub problems: Vec<Problem>,
}

/// What code asks of the rest of its unit.
#[derive(Default)]
pub struct Needs {
    /// The instances of templates that it calls, and the methods of its local structs.
    pub instances: Vec<Shared<Definition>>,
    pub bound_methods: Vec<BoundMethod>,
    /// Arrays with no size, each with a size that its constant indices imply.
    pub sizes: Vec<(Token, u32)>,
    /// Globals that its use of them decorates, each with the form that it must then have.
    pub replacements: Vec<(Global, Global)>,
    /// What it needs that its instructions do not show, such as what inline SPIR-V declares.
    pub features: shadekiln_ir::Features,
}

struct Local {
    name: Token,
    meaning: Meaning,
    at: TokenRange,
}

/// The function whose body is being checked.
pub struct Frame {
    pub signature: Shared<Signature>,
    pub this: Option<Typed>,
    /// The loops and switches around the current statement, innermost last.
    exits: Vec<control::Exit>,
    has_return_value: bool,
}

/// What one walk over a body has learned, and a second walk can use.
#[derive(Clone, Default)]
struct Usage {
    /// Each variable that is changed, with the token that changes it.
    writes: Vec<(LocalId, u32)>,
    /// Where a value has to be constant and is not.
    variable_offsets: Vec<TokenRange>,
    /// The variables and the results that are `precise`.
    precise: Vec<shadekiln_ir::Operand>,
    /// The names of the globals that the function declares.
    statics: Vec<Token>,
}

pub struct Checker {
    pub language: &'static dyn Language,
    pub rules: Rules,
    pub dialect: Shared<Dialect>,
    pub code: Emitter,
    pub context: Context,
    /// The fingerprint of the head of the item whose syntax is being checked.
    pub item: Fingerprint,
    pub frame: Option<Frame>,
    pub declared: Declared,
    /// The members of the struct templates that have been instantiated so far.
    pub instantiated: Vec<Entity>,
    /// How many templates are being instantiated.
    pub depth: usize,
    environment: Arc<Environment>,
    /// The function whose body it was started on.
    definition: Option<Shared<Definition>>,
    /// How many types that body has declared.
    local_types: u32,
    locals: Vec<Local>,
    /// Where the locals of the innermost block start.
    block_start: usize,
    /// Words of statements that could not be parsed. They may have been declared there.
    doubtful: Vec<Token>,
    usage: Usage,
    /// The usage that the walk before this one found.
    earlier: Option<Usage>,
    unrolled: u32,
    /// While the syntax of another item is checked, its problems are put here.
    borrowed_at: Option<TokenRange>,
    /// Only an editor asks for one.
    trace: Option<Box<Trace>>,
}

impl Checker {
    pub fn new(
        language: &'static dyn Language,
        dialect: Shared<Dialect>,
        environment: Arc<Environment>,
        context: Context,
        item: Fingerprint,
    ) -> Checker {
        Checker {
            language,
            rules: language.rules(&dialect),
            dialect,
            code: Checker::scratch_code(),
            context,
            item,
            frame: None,
            declared: Declared::default(),
            instantiated: Vec::new(),
            depth: 0,
            environment,
            definition: None,
            local_types: 0,
            locals: Vec::new(),
            block_start: 0,
            doubtful: Vec::new(),
            usage: Usage::default(),
            earlier: None,
            unrolled: 0,
            borrowed_at: None,
            trace: None,
        }
    }

    /// For code that no item holds, such as the wrapper of an entry point.
    pub fn detached(language: &'static dyn Language, dialect: Shared<Dialect>) -> Checker {
        let fingerprint = Fingerprint::of_bytes(&[]);
        let environment = Arc::new(Environment { fingerprint, by_name: Default::default() });
        Checker::new(language, dialect, environment, Context::default(), fingerprint)
    }

    fn scratch_code() -> Emitter {
        static SYMBOL: std::sync::LazyLock<shadekiln_ir::Symbol> =
            std::sync::LazyLock::new(|| void_symbol("", Vec::new()));
        Emitter::new(SYMBOL.clone())
    }

    pub fn report(&mut self, mut problem: Problem) -> Reported {
        if let Some(at) = self.borrowed_at {
            problem.labels.retain(|label| matches!(label.0, Anchor::Declaration(_)));
            problem.labels.insert(0, (at.into(), "in what this instantiates".into()));
        }
        // An unrolled loop is checked more than once.
        let is_same = |other: &Problem| {
            other.labels == problem.labels && other.diagnostic == problem.diagnostic
        };
        if self.unrolled == 0 || !self.declared.problems.iter().any(is_same) {
            self.declared.problems.push(problem);
        }
        Reported
    }

    pub fn fail<T>(&mut self, at: TokenRange, message: impl Into<String>) -> Outcome<T> {
        Err(self.report(Problem::error(at, message)))
    }

    pub fn refuse<T>(&mut self, problem: Problem) -> Outcome<T> {
        Err(self.report(problem))
    }

    pub fn has_errors(&self) -> bool {
        self.declared.problems.iter().any(Problem::is_error)
    }

    /// Runs `check`, and keeps neither its code nor its problems.
    pub fn attempt<T>(&mut self, check: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        let problems = self.declared.problems.len();
        let outcome = self.unevaluated(check);
        let is_fine = !self.declared.problems[problems..].iter().any(Problem::is_error);
        // A limit must end the search that it was met in, or the search could take for ever.
        let is_limit = |problem: &Problem| problem.diagnostic.code == shadekiln_ir::Code::Limit;
        let limit = self.declared.problems.drain(problems..).find(is_limit);
        self.declared.problems.extend(limit);
        outcome.ok().filter(|_| is_fine)
    }

    /// Runs `check`, and drops its code.
    pub fn unevaluated<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.code.open();
        let outcome = check(self);
        self.code.switch_to(outer);
        outcome
    }

    /// Says which token the next instructions come from.
    pub fn locate(&mut self, at: TokenRange) {
        self.code.origin = Origin(self.borrowed_at.unwrap_or(at).start);
    }

    pub fn change_dialect(&mut self, change: impl FnOnce(&mut Dialect)) {
        let mut dialect = Dialect::clone(&self.dialect);
        change(&mut dialect);
        self.dialect = Shared::new(dialect);
        self.rules = self.language.rules(&self.dialect);
    }

    /// A type as an author would write it.
    pub fn type_name(&self, ty: &Ty) -> String {
        match ty {
            Ty::Void => "void".into(),
            Ty::Text => "string".into(),
            Ty::Struct(definition) => definition.path.to_string(),
            Ty::Enum(definition) => definition.path.to_string(),
            Ty::Object(object) => object.name.to_string(),
            Ty::Reference(reference) => reference.name.text().into(),
            Ty::Array(_) => {
                let (mut name, mut level) = (self.type_name(ty.innermost()), ty);
                while let Ty::Array(array) = level {
                    name += &match array.length {
                        Length::Unsized => "[]".into(),
                        _ => format!("[{}]", array.length.count()),
                    };
                    level = &array.element;
                }
                name
            }
            _ => self.language.numeric_type_name(ty),
        }
    }

    /// Types with commas between them, as in a message about a call.
    pub fn type_names<'a>(&self, types: impl IntoIterator<Item = &'a Ty>) -> String {
        types.into_iter().map(|ty| self.type_name(ty)).collect::<Vec<_>>().join(", ")
    }
}

pub fn void_symbol(name: impl Into<Name>, params: Vec<Type>) -> shadekiln_ir::Symbol {
    Shared::new(SymbolData { name: name.into(), twin: 0, params, result: Type::void() })
}
