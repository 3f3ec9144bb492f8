//! GLSL 110 to 460 and GLSL ES 100 to 320, on the compiler in [`clike`](crate::clike).
//!
//! - A source for Vulkan gets the sets, bindings, locations and offsets that glslang gives it.
//! - OpenGL's forms become Vulkan's here, but keep their names, so that a target can give them back.

mod blocks;
mod builtins;
mod calls;
mod constants;
mod construct;
mod convert;
mod declare;
mod expression;
mod extensions;
mod facts;
mod fixed_function;
mod functions;
mod globals;
mod heaps;
mod hints;
mod layout;
mod link;
mod macros;
mod memory_model;
mod operators;
mod overloads;
mod parse;
mod qualifiers;
mod redeclare;
mod stages;
mod types;
mod uniforms;
mod variables;
mod varyings;
mod version;
mod vocabulary;
mod words;

use shadekiln_ir::Op;
use spirv::Capability;

use self::facts::Facts;
use crate::clike::ast::{
    Attribute, BinaryOp, Decl, Expr, Parameter, Path, TokenRange, UnaryOp, Word,
};
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::language::{Language, Rules, Source};
use crate::clike::parse::{NameKind, Parser};
use crate::clike::preprocess::Tracing;
use crate::clike::problem::{Outcome, did_you_mean};
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::symbol::SymbolKind;
use crate::clike::token::Token;
use crate::clike::typed::Typed;
use crate::clike::types::Ty;
use crate::clike::unit::{Module, Unit};
use crate::clike::{Files, Frontend, Options};

/// Its options must name a stage.
pub const GLSL: Frontend = Frontend(&Glsl);

struct Glsl;

impl Language for Glsl {
    fn name(&self) -> &'static str {
        "GLSL"
    }

    fn rules(&self, dialect: &Dialect) -> Rules {
        Rules {
            has_scopes: false,
            locals_hide_parameters: dialect.version <= 120,
            locals_hide_loop_variables: false,
            loop_variables_leak: false,
            assigns_right_first: false,
            assigns_objects: false,
            has_characters: false,
            short_circuits: true,
            branches_declare: false,
            has_strict_switch: true,
            needs_return_on_all_paths: false,
            sequences_vary: dialect.version > 110,
        }
    }

    fn preprocess<'a>(
        &self,
        files: &'a dyn Files,
        path: &str,
        options: &Options,
        tracing: Tracing,
    ) -> Source<'a> {
        version::preprocess(files, path, options, tracing)
    }

    fn build(&self, unit: &mut Unit, options: &Options) -> Option<Module> {
        unit.declare(Vec::new());
        let mut facts = Facts::stated(unit);
        let known = facts.entities(unit);
        if !known.is_empty() {
            unit.declare(known);
            // A declaration that needed a fact may state more now.
            facts = Facts::stated(unit);
        }
        unit.check_bodies();
        if facts.add_implied_sizes(unit) {
            unit.declare(facts.entities(unit));
            unit.check_bodies();
        }
        if unit.has_errors() { None } else { link::link(unit, &facts, options).ok() }
    }

    fn is_keyword(&self, word: Token, dialect: &Dialect) -> bool {
        words::is_keyword(word.text(), dialect)
    }

    fn is_jump(&self, word: Token, dialect: &Dialect) -> bool {
        words::jump(word.text()).is_some_and(|availability| availability.holds(dialect))
    }

    fn builtin_kind(&self, word: Token, _: &Dialect) -> NameKind {
        parse::builtin_kind(word.text())
    }

    fn is_at_declaration(&self, parser: &mut Parser) -> bool {
        parse::is_at_declaration(parser)
    }

    fn parse_declaration(&self, parser: &mut Parser) -> Outcome<Decl> {
        parse::declaration(parser)
    }

    fn parse_parameter(&self, parser: &mut Parser) -> Outcome<Parameter> {
        parse::parameter(parser)
    }

    fn parse_attributes(&self, parser: &mut Parser) -> Outcome<Vec<Attribute>> {
        parse::attributes(parser)
    }

    fn parse_primary(&self, parser: &mut Parser) -> Outcome<Option<Expr>> {
        parse::primary(parser)
    }

    fn parse_member(&self, parser: &mut Parser) -> Outcome<Path> {
        parse::member(parser)
    }

    fn declare(&self, checker: &mut Checker, declaration: &Decl) -> Outcome<()> {
        declare::declaration(checker, declaration)
    }

    fn directive(&self, checker: &mut Checker, tokens: &[Token]) -> Outcome<()> {
        let words: Vec<&str> = tokens.iter().map(|token| token.text()).collect();
        match words[..] {
            ["version", ..] => return version::directive(checker, tokens),
            ["extension", ..] => return extensions::directive(checker, tokens),
            ["pragma", "STDGL", "invariant", "(", "all", ")"] => redeclare::set_defaults(
                checker,
                "out",
                &Qualifiers { flags: Flags::INVARIANT, ..Qualifiers::default() },
            ),
            ["pragma", "use_vulkan_memory_model"] => {
                _ = checker
                    .declared
                    .needs
                    .features
                    .capabilities
                    .insert(Capability::VulkanMemoryModel)
            }
            _ => {}
        }
        Ok(())
    }

    fn expression(&self, checker: &mut Checker, expression: &Expr) -> Outcome<Typed> {
        expression::expression(checker, expression)
    }

    fn unary(
        &self,
        checker: &mut Checker,
        op: UnaryOp,
        operand: Typed,
        at: TokenRange,
    ) -> Outcome<Typed> {
        operators::unary(checker, op, operand, at)
    }

    fn binary(
        &self,
        checker: &mut Checker,
        op: BinaryOp,
        left: Typed,
        right: Typed,
        at: TokenRange,
    ) -> Outcome<Typed> {
        operators::binary(checker, op, left, right, at)
    }

    fn convert(
        &self,
        checker: &mut Checker,
        value: Typed,
        to: &Ty,
        at: TokenRange,
    ) -> Outcome<Typed> {
        convert::implicit(checker, value, to, at)
    }

    fn common_type(
        &self,
        checker: &mut Checker,
        condition: &Ty,
        sides: [&Ty; 2],
        at: TokenRange,
    ) -> Outcome<Ty> {
        operators::choice_type(checker, condition, sides, at)
    }

    fn selector(
        &self,
        checker: &mut Checker,
        value: Typed,
        like: Option<&Ty>,
        at: TokenRange,
    ) -> Outcome<Typed> {
        operators::selector(checker, value, like, at)
    }

    fn jump(&self, checker: &mut Checker, word: Word) -> Outcome<()> {
        let (op, in_stages) = match word.text() {
            "discard" => (Op::Kill, stages::FRAG),
            "demote" => (Op::DemoteToHelperInvocation, stages::FRAG),
            "terminateInvocation" => (Op::TerminateInvocation, stages::FRAG),
            "ignoreIntersectionEXT" => (Op::IgnoreIntersectionKHR, stages::RAHIT),
            _ => (Op::TerminateRayKHR, stages::RAHIT),
        };
        stages::require(checker, in_stages, word.at, format_args!("`{}`", word.token))?;
        checker.code.effect(op, Vec::new());
        Ok(())
    }

    fn numeric_type_name(&self, ty: &Ty) -> String {
        words::numeric_name(ty)
    }

    fn builtin_names(&self) -> Vec<&'static str> {
        builtins::names()
            .chain(variables::names())
            .chain(words::COMMON_TYPES.split_ascii_whitespace())
            .collect()
    }

    fn explain_unknown(&self, name: &str) -> Option<String> {
        let from_extension = || {
            format!("if an extension that is not supported brings it: {}", extensions::USE_GLSLANG)
        };
        let is_foreign =
            hints::has_vendor_suffix(name) && did_you_mean(name, self.builtin_names()).is_none();
        hints::from_hlsl(name).or_else(|| is_foreign.then(from_extension))
    }

    fn builtins(
        &self,
        receiver: Option<&Ty>,
        dialect: &Dialect,
    ) -> Vec<(&'static str, SymbolKind)> {
        vocabulary::names(receiver, dialect)
    }

    fn builtin_signatures(
        &self,
        checker: &mut Checker,
        receiver: Option<&Ty>,
        name: &str,
    ) -> Vec<String> {
        match receiver {
            None => builtins::signatures(checker, name),
            Some(_) if name == "length" => vec!["int length()".into()],
            Some(_) => Vec::new(),
        }
    }
}
