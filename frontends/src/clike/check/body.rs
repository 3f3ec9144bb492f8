//! Checks and lowers the body of one function.

use std::sync::Arc;

use shadekiln_ir::Operand;
use spirv::Decoration;

use super::precise::mark_precise;
use super::{Checker, Frame, Needs};
use crate::clike::ast::{Stmt, TokenRange, Word};
use crate::clike::emit::Emitter;
use crate::clike::entity::{Definition, Meaning, Passing};
use crate::clike::keys::BodyKey;
use crate::clike::lowered::Lowered;
use crate::clike::parse::Parser;
use crate::clike::problem::Problem;
use crate::clike::qualifiers::{Flags, Qualifiers};
use crate::clike::token::Token;
use crate::clike::typed::{Form, LocalId, Typed};
use crate::clike::types::Ty;

pub struct Checked {
    /// Absent after an error.
    pub lowered: Option<Arc<Lowered>>,
    pub needs: Needs,
    pub problems: Vec<Problem>,
    /// Texel offsets that are not constant. That is an error only if something calls the function,
    /// and does not pass the constants that they come from.
    pub variable_offsets: Vec<TokenRange>,
}

fn parameter_id(index: usize) -> LocalId {
    u32::MAX - index as u32
}

pub fn check_body(key: &BodyKey) -> Checked {
    let definition = &key.definition;
    let mut checker = Checker::for_body(key);
    let (statements, syntax_errors) = {
        let names = |path: &[Token]| checker.name_kind(path);
        let mut parser = Parser::new(&key.tokens, key.language, &key.dialect, &names);
        for name in &definition.parameter_names {
            parser.declare(*name, crate::clike::parse::NameKind::Other);
        }
        (parser.body(), parser.problems)
    };
    checker.declared.problems.extend(syntax_errors);
    checker.usage.writes = likely_writes(&key.tokens, definition);
    let expected = checker.usage.writes.len();
    checker.body(key, &statements);

    checker.usage.variable_offsets.extend(&key.variant.calls);
    // Parameters are values until they are seen to change, and offsets may need loops unrolled.
    let usage = &checker.usage;
    let is_surprise = |write: &(LocalId, u32)| {
        write.0 as usize > key.tokens.len()
            && !usage.writes[..expected].iter().any(|it| it.0 == write.0)
            && checker.is_value_parameter(write.0, definition)
    };
    if !checker.has_errors()
        && (usage.writes.iter().any(is_surprise) || !usage.variable_offsets.is_empty())
    {
        let earlier = std::mem::take(&mut checker.usage);
        checker = Checker::for_body(key);
        checker.earlier = Some(earlier);
        checker.body(key, &statements);
    }

    let has_errors = checker.has_errors();
    checker.hand_over_local_methods();
    let Checker { code, declared, usage, .. } = checker;
    let lowered = (!has_errors).then(|| {
        let mut function = code.finish();
        mark_precise(&mut function, usage.precise);
        Arc::new(Lowered::new(function))
    });
    Checked {
        lowered,
        needs: declared.needs,
        problems: declared.problems,
        variable_offsets: usage.variable_offsets,
    }
}

/// The parameters that are plainly assigned. Knowing them spares most bodies a second walk.
fn likely_writes(tokens: &[Token], definition: &Definition) -> Vec<(LocalId, u32)> {
    let mut writes = Vec::new();
    for (at, token) in tokens.iter().enumerate().skip(1) {
        let Some(index) = definition.parameter_names.iter().position(|name| name == token) else {
            continue;
        };
        let mut rest = &tokens[at + 1..];
        while let [Token::DOT, _, after @ ..] = rest {
            rest = after;
        }
        let is_write = |next: &Token| {
            *next == Token::ASSIGN || crate::clike::ast::BinaryOp::of_assignment(*next).is_some()
        };
        if tokens[at - 1] != Token::DOT && rest.first().is_some_and(is_write) {
            writes.push((parameter_id(index), at as u32));
        }
    }
    writes
}

impl Checker {
    pub(super) fn for_body(key: &BodyKey) -> Checker {
        let definition = &key.definition;
        let (dialect, environment) = (key.dialect.clone(), key.environment.clone());
        let context = definition.context.clone();
        let mut checker =
            Checker::new(key.language, dialect, environment, context, definition.body.0);
        checker.code = Emitter::new(key.symbol());
        checker.definition = Some(definition.clone());
        checker.instantiated.clone_from(&definition.local_members);
        if let Some(owner) = &definition.context.owner {
            _ = key.language.complete(&mut checker, owner, TokenRange::one(0));
        }
        checker
    }

    fn is_value_parameter(&self, id: LocalId, definition: &Definition) -> bool {
        let parameter = definition.signature.parameters.get((u32::MAX - id) as usize);
        parameter.is_some_and(|parameter| !parameter.is_output())
    }

    pub(super) fn body(&mut self, key: &BodyKey, statements: &[Stmt]) {
        let signature = &key.definition.signature;
        let start = TokenRange::one(0);
        let mut values = self.code.function.params().to_vec().into_iter().map(Operand::Value);
        let this = signature.receiver.clone().map(|ty| {
            if let Some(bound) = &key.definition.this {
                // Its path reads the first parameters.
                let path = bound.as_place().map_or(&[][..], |place| &place.path);
                for _ in path.iter().filter(|step| step.value().is_some()) {
                    values.next();
                }
                return bound.clone();
            }
            let flags = if signature.is_const { Flags::CONST } else { Flags::empty() };
            let (name, pointer) =
                (Word { token: Token::THIS, at: start }, values.next().expect("it comes first"));
            self.named_place(name, 0, ty, &Qualifiers { flags, ..Qualifiers::default() }, pointer)
        });
        self.frame = Some(Frame {
            signature: signature.clone(),
            this,
            exits: Vec::new(),
            has_return_value: false,
        });
        for (index, (parameter, token)) in
            signature.parameters.iter().zip(&key.definition.parameter_names).enumerate()
        {
            let (name, id) = (Word { token: *token, at: start }, parameter_id(index));
            let (ty, qualifiers) = (parameter.ty.clone(), &parameter.qualifiers);
            if let Passing::Global(globals) = &parameter.passing {
                self.redeclare(name, Meaning::Value(globals.clone()));
                continue;
            }
            let mut value = values.next().expect("the symbol has this parameter");
            self.code.mark_address_holder(&value);
            let writes =
                self.earlier.as_ref().map_or(&self.usage.writes, |earlier| &earlier.writes);
            let needs_variable =
                writes.iter().any(|write| write.0 == id) || qualifiers.is(Flags::PRECISE);
            if let Some((_, constant)) =
                key.variant.constants.iter().find(|it| Operand::Value(it.0) == value)
            {
                value = constant.clone().into();
            }
            let typed = if parameter.is_output() || matches!(parameter.passing, Passing::Pointer) {
                self.named_place(name, id, ty, qualifiers, value)
            } else if needs_variable {
                self.variable(name, id, ty, qualifiers, Some(value))
            } else {
                let precision = qualifiers.precision.of(&ty);
                if *token != Token::NOTHING {
                    self.code.name(&value, token.text());
                }
                self.relax(&value, precision);
                if qualifiers.is(Flags::NON_UNIFORM) {
                    self.code.decorate(&value, Decoration::NonUniform);
                }
                let is_fixed = value.constant().is_some()
                    || (qualifiers.is(Flags::CONST) && ty.as_array().is_none());
                Typed {
                    ty,
                    form: if is_fixed { Form::Value(value) } else { Form::Parameter(value, id) },
                    precision,
                }
            };
            self.redeclare(name, Meaning::Value(typed));
        }
        if self.rules.locals_hide_parameters {
            self.block_start = self.locals.len();
        }
        self.statements(statements);

        let has_return_value = self.frame.as_ref().is_some_and(|frame| frame.has_return_value);
        let falls_out = if self.rules.needs_return_on_all_paths {
            self.code.is_reachable
        } else {
            !has_return_value
        };
        if signature.result != Ty::Void && falls_out && !self.has_errors() {
            let message = format!(
                "`{}` can end without returning a `{}`",
                signature.name,
                self.type_name(&signature.result)
            );
            self.report(Problem::error(TokenRange::one(key.tokens.len() - 1), message));
        }
    }
}
