//! HLSL, from shader model 5.0 to 6.6, on the compiler in [`clike`](crate::clike).
//!
//! It means what it means on Direct3D. Where Microsoft's documents are silent, DXC decides.

mod builtins;
mod calls;
mod convert;
mod declare;
mod entry;
mod expression;
mod functions;
mod globals;
mod interpolation;
mod intrinsics;
mod layout;
mod methods;
mod objects;
mod operators;
mod parse;
mod qualifiers;
mod templates;
mod types;
mod words;

use std::cell::Cell;

use shadekiln_ir::{Op, Stage};

use crate::clike::ast::{
    Attribute, BinaryOp, Decl, Expr, Parameter, Path, TokenRange, UnaryOp, Word,
};
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::language::{Language, Rules, Source};
use crate::clike::parse::{NameKind, Parser};
use crate::clike::preprocess::{self, Tracing};
use crate::clike::problem::Outcome;
use crate::clike::symbol::SymbolKind;
use crate::clike::token::Token;
use crate::clike::typed::Typed;
use crate::clike::types::Ty;
use crate::clike::unit::{Module, Unit};
use crate::clike::{Files, Frontend, Options};

pub const HLSL: Frontend = Frontend(&Hlsl);

struct Hlsl;

/// The value of `__SHADER_TARGET_STAGE`.
fn stage_number(stage: Option<Stage>) -> i32 {
    match stage {
        Some(Stage::Fragment) => 0,
        Some(Stage::Vertex) => 1,
        Some(Stage::Geometry) => 2,
        Some(Stage::TessControl) => 3,
        Some(Stage::TessEval) => 4,
        Some(Stage::Compute) => 5,
        Some(Stage::Mesh) => 13,
        Some(Stage::Task) => 14,
        _ => 6,
    }
}

/// The macros of DXC 1.8 at shader model 6.6.
fn predefined(name: &str, options: &Options, dialect: &Dialect) -> Option<i32> {
    Some(match name {
        "__KILN__" | "__hlsl_dx_compiler" | "__DXC_VERSION_MAJOR" => 1,
        "__DXC_VERSION_MINOR" => 8,
        "__DXC_VERSION_RELEASE" | "__DXC_VERSION_COMMITS" => 0,
        "__HLSL_VERSION" => dialect.version as i32,
        "__HLSL_ENABLE_16_BIT" if dialect.has_native_16bit => 1,
        "__SHADER_TARGET_MAJOR" | "__SHADER_TARGET_MINOR" => 6,
        "__SHADER_TARGET_STAGE" => stage_number(options.stage),
        _ => stage_number(match name.strip_prefix("__SHADER_STAGE_")? {
            "LIBRARY" => None,
            other => Some(entry::stage_named(other).filter(|stage| !stage.is_ray())?),
        }),
    })
}

impl Language for Hlsl {
    fn name(&self) -> &'static str {
        "HLSL"
    }

    fn source_language(&self, _: &Dialect) -> spirv::SourceLanguage {
        spirv::SourceLanguage::HLSL
    }

    fn rules(&self, dialect: &Dialect) -> Rules {
        Rules {
            has_scopes: true,
            locals_hide_parameters: false,
            locals_hide_loop_variables: true,
            loop_variables_leak: dialect.version < 2021,
            assigns_right_first: true,
            assigns_objects: true,
            has_characters: true,
            short_circuits: dialect.version >= 2021,
            branches_declare: true,
            has_strict_switch: false,
            needs_return_on_all_paths: true,
            sequences_vary: false,
        }
    }

    fn preprocess<'a>(
        &self,
        files: &'a dyn Files,
        path: &str,
        options: &Options,
        tracing: Tracing,
    ) -> Source<'a> {
        let dialect = Dialect {
            version: options.hlsl_version.unwrap_or(2021),
            has_native_16bit: options.native_16bit,
            is_row_major: options.row_major,
            ..Dialect::default()
        };
        let read_stage = Cell::new(false);
        let predefined = |name: &str| {
            read_stage.set(read_stage.get() || name == "__SHADER_TARGET_STAGE");
            predefined(name, options, &dialect)
        };
        let rules = preprocess::Rules {
            is_c: true,
            is_strict: false,
            numbers_own_line: false,
            continues_comments: true,
            predefined: &predefined,
        };
        let preprocessed = preprocess::preprocess(files, path, options, rules, tracing);
        Source {
            preprocessed,
            dialect,
            surroundings: ["", ""],
            guessed_stage: read_stage.get() && options.stage.is_none(),
        }
    }

    fn build(&self, unit: &mut Unit, options: &Options) -> Option<Module> {
        unit.declare(Vec::new());
        let known = globals::lay_out_loose_uniforms(unit);
        if !known.is_empty() {
            unit.declare(known);
        }
        unit.check_bodies();
        if unit.has_errors() { None } else { entry::link(unit, options).ok() }
    }

    fn is_keyword(&self, word: Token, _: &Dialect) -> bool {
        words::is_keyword(word.text())
    }

    fn is_jump(&self, word: Token, _: &Dialect) -> bool {
        word == Token::DISCARD
    }

    fn builtin_kind(&self, word: Token, dialect: &Dialect) -> NameKind {
        words::kind(word.text(), dialect)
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
        if let ["pragma", "pack_matrix", "(", order @ ("row_major" | "column_major"), ")"] =
            words[..]
        {
            checker.change_dialect(|dialect| dialect.is_row_major = order == "row_major");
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

    fn jump(&self, checker: &mut Checker, _: Word) -> Outcome<()> {
        // On Direct3D a discarded pixel goes on as a helper. The link ends it where no one can tell.
        checker.code.effect(Op::DemoteToHelperInvocation, Vec::new());
        Ok(())
    }

    fn complete(&self, checker: &mut Checker, ty: &Ty, at: TokenRange) -> Outcome<()> {
        templates::complete(checker, ty, at)
    }

    fn numeric_type_name(&self, ty: &Ty) -> String {
        words::numeric_name(ty)
    }

    fn builtin_names(&self) -> Vec<&'static str> {
        intrinsics::names().chain(words::type_names()).collect()
    }

    fn explain_unknown(&self, name: &str) -> Option<String> {
        words::explain_unknown(name)
    }

    fn builtins(
        &self,
        receiver: Option<&Ty>,
        dialect: &Dialect,
    ) -> Vec<(&'static str, SymbolKind)> {
        builtins::names(receiver, dialect)
    }

    fn builtin_signatures(
        &self,
        checker: &mut Checker,
        receiver: Option<&Ty>,
        name: &str,
    ) -> Vec<String> {
        builtins::signatures(checker, receiver, name)
    }
}
