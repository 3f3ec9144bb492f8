//! What the shared core asks of a language: its grammar, conversions and built-ins.

use super::ast::{Attribute, BinaryOp, Decl, Expr, Parameter, Path, TokenRange, UnaryOp, Word};
use super::check::Checker;
use super::dialect::Dialect;
use super::parse::{NameKind, Parser};
use super::preprocess::{Preprocessed, Tracing};
use super::problem::Outcome;
use super::symbol::SymbolKind;
use super::token::Token;
use super::typed::Typed;
use super::types::Ty;
use super::unit::{Module, Unit};
use super::{Files, Options};

/// The rules of statements and scopes in which languages and their versions differ.
#[derive(Clone, Copy)]
pub struct Rules {
    /// There are namespaces and methods, and a `cbuffer` needs no `;`.
    pub has_scopes: bool,
    /// A local of a function's outermost block may hide a parameter.
    pub locals_hide_parameters: bool,
    /// A local of a loop's body may hide the loop's variable.
    pub locals_hide_loop_variables: bool,
    /// The variable of a `for` is still there after the loop.
    pub loop_variables_leak: bool,
    /// An assignment evaluates its value before its target.
    pub assigns_right_first: bool,
    /// Resources are values, which variables can be given.
    pub assigns_objects: bool,
    /// As in C, `'a'` and `true` are integers.
    pub has_characters: bool,
    /// `&&`, `||` and `?:` on scalars evaluate only the side that they need.
    pub short_circuits: bool,
    /// An `if` or a `switch` may declare the variable that it tests.
    pub branches_declare: bool,
    /// A switch starts with a label, and has a statement after the last.
    pub has_strict_switch: bool,
    /// A path through a function that returns no value is an error, and not only all of them.
    pub needs_return_on_all_paths: bool,
    /// `a, b` is no constant expression, even if both are.
    pub sequences_vary: bool,
}

/// A preprocessed unit, with what its first lines and the options say of how to read it.
pub struct Source<'a> {
    pub preprocessed: Preprocessed<'a>,
    pub dialect: Dialect,
    /// Code that the language puts before the author's and after it.
    pub surroundings: [&'static str; 2],
    /// It read a macro that tells the stage, which was not known.
    pub guessed_stage: bool,
}

pub trait Language: Send + Sync + std::panic::RefUnwindSafe {
    fn name(&self) -> &'static str;
    fn rules(&self, dialect: &Dialect) -> Rules;

    /// What a debugger is told that the language is.
    fn source_language(&self, dialect: &Dialect) -> spirv::SourceLanguage {
        if dialect.is_es { spirv::SourceLanguage::ESSL } else { spirv::SourceLanguage::GLSL }
    }

    // A whole unit

    fn preprocess<'a>(
        &self,
        files: &'a dyn Files,
        path: &str,
        options: &Options,
        tracing: Tracing,
    ) -> Source<'a>;
    /// Checks all items, and builds the entry points. Gives `None` after an error.
    fn build(&self, unit: &mut Unit, options: &Options) -> Option<Module>;

    // Grammar

    /// Whether the word cannot be a name.
    fn is_keyword(&self, word: Token, dialect: &Dialect) -> bool;
    /// Whether the word is a statement that ends the invocation, as `discard` is.
    fn is_jump(&self, word: Token, dialect: &Dialect) -> bool;
    /// What a name is that nothing has declared.
    fn builtin_kind(&self, word: Token, dialect: &Dialect) -> NameKind;
    fn is_at_declaration(&self, parser: &mut Parser) -> bool;
    fn parse_declaration(&self, parser: &mut Parser) -> Outcome<Decl>;
    /// A type and one declarator.
    fn parse_parameter(&self, parser: &mut Parser) -> Outcome<Parameter>;
    /// Those before a statement.
    fn parse_attributes(&self, parser: &mut Parser) -> Outcome<Vec<Attribute>>;
    /// A name, a constructor or a cast, if one starts here.
    fn parse_primary(&self, parser: &mut Parser) -> Outcome<Option<Expr>>;
    /// What follows a `.`.
    fn parse_member(&self, parser: &mut Parser) -> Outcome<Path>;

    // Meaning

    /// Checks a declaration, inside a function or outside.
    fn declare(&self, checker: &mut Checker, declaration: &Decl) -> Outcome<()>;
    /// `tokens` start at the word after the `#`.
    fn directive(&self, checker: &mut Checker, tokens: &[Token]) -> Outcome<()>;
    /// Checks the kinds of expression that the core leaves alone: literals, names, members,
    /// indices, calls, constructors and casts.
    fn expression(&self, checker: &mut Checker, expression: &Expr) -> Outcome<Typed>;
    fn unary(
        &self,
        checker: &mut Checker,
        op: UnaryOp,
        operand: Typed,
        at: TokenRange,
    ) -> Outcome<Typed>;
    fn binary(
        &self,
        checker: &mut Checker,
        op: BinaryOp,
        left: Typed,
        right: Typed,
        at: TokenRange,
    ) -> Outcome<Typed>;
    /// The implicit conversion of an assignment, an argument or a `return`.
    fn convert(
        &self,
        checker: &mut Checker,
        value: Typed,
        to: &Ty,
        at: TokenRange,
    ) -> Outcome<Typed>;
    /// The type that both sides of a `?:` are converted to. The condition may be a vector.
    fn common_type(
        &self,
        checker: &mut Checker,
        condition: &Ty,
        sides: [&Ty; 2],
        at: TokenRange,
    ) -> Outcome<Ty>;
    /// What a `switch` compares its labels with, or a label itself.
    fn selector(
        &self,
        checker: &mut Checker,
        value: Typed,
        like: Option<&Ty>,
        at: TokenRange,
    ) -> Outcome<Typed>;
    fn jump(&self, checker: &mut Checker, word: Word) -> Outcome<()>;

    /// Makes the members of a type known, where they are only made on demand.
    fn complete(&self, _checker: &mut Checker, _ty: &Ty, _at: TokenRange) -> Outcome<()> {
        Ok(())
    }

    // Diagnostics

    /// A scalar, vector or matrix type, as an author would write it.
    fn numeric_type_name(&self, ty: &Ty) -> String;
    /// The built-in names, from which a typo's correction is chosen.
    fn builtin_names(&self) -> Vec<&'static str>;
    /// What to say of an unknown name that has a meaning elsewhere, as in the other language.
    fn explain_unknown(&self, name: &str) -> Option<String>;

    // Editors

    /// The names that need no declaration in this dialect, or that can follow the `.` of a `receiver`.
    fn builtins(
        &self,
        _receiver: Option<&Ty>,
        _dialect: &Dialect,
    ) -> Vec<(&'static str, SymbolKind)> {
        Vec::new()
    }
    /// Each overload of a built-in function or method, as in `float dot(vec3 x, vec3 y)`.
    fn builtin_signatures(
        &self,
        _checker: &mut Checker,
        _receiver: Option<&Ty>,
        _name: &str,
    ) -> Vec<String> {
        Vec::new()
    }
}
