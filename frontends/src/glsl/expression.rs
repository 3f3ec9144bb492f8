//! Literals, names, members and indices.

use shadekiln_ir::{Const, Op, Operand};
use spirv::StorageClass;

use super::extensions::{NEVER, PACK_420, since};
use super::facts::{self, RUN_TIME};
use super::{
    calls, construct, convert, heaps, operators, redeclare, types, uniforms, variables, words,
};
use crate::clike::ast::{BinaryOp, Expr, ExprKind, TokenRange, Word};
use crate::clike::check::{Checker, parse_swizzle};
use crate::clike::literal;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Precision};
use crate::clike::token::Token;
use crate::clike::typed::{Form, Place, Typed};
use crate::clike::types::{Length, Scalar, Ty};

pub fn expression(checker: &mut Checker, expression: &Expr) -> Outcome<Typed> {
    let at = expression.at;
    match &expression.kind {
        ExprKind::Literal(token) => number(checker, *token, at),
        ExprKind::Name(name) => match variable(checker, *name)? {
            view if heaps::is_view(&view) => {
                checker.fail(at, "a view of a heap can only be indexed")
            }
            variable => Ok(variable),
        },
        ExprKind::Member(base, name) => {
            let base = checker.expression(base)?;
            member(checker, base, name.word())
        }
        ExprKind::Index(base, index) => element(checker, base, index),
        ExprKind::Construct(ty, arguments) => construct::construct(checker, ty, arguments, at),
        ExprKind::Call(callee, arguments) => match &callee.kind {
            ExprKind::Name(name) => calls::call(checker, *name, arguments, at),
            ExprKind::Member(base, name)
                if name.word().text() == "length" && arguments.is_empty() =>
            {
                let base = checker.expression(base)?;
                length(checker, base, at)
            }
            ExprKind::Member(_, name) => {
                let problem =
                    Problem::error(name.word().at, "the only method in GLSL is `length()`");
                let is_sampling = name.word().text().starts_with("Sample");
                checker.refuse(problem.maybe_help(is_sampling.then(|| {
                    "that is HLSL: in GLSL, write `texture(sampler, coordinates)`".into()
                })))
            }
            _ => checker.fail(callee.at, "only a function can be called"),
        },
        _ => checker.fail(at, "this is no expression of GLSL"),
    }
}

fn number(checker: &mut Checker, token: Token, at: TokenRange) -> Outcome<Typed> {
    let text = token.text();
    if matches!(token, Token::TRUE | Token::FALSE) {
        return Ok(Typed::bool(token == Token::TRUE));
    }
    let typed = if literal::is_float(text) {
        match literal::float(text) {
            Some((value, "")) => Some(Typed::float(Scalar::F32, value)),
            Some((value, "f" | "F")) => {
                since!(120, 300).require(checker, at, "the suffix `f`")?;
                Some(Typed::float(Scalar::F32, value))
            }
            Some((value, "lf" | "LF" | "lF" | "Lf")) => Some(Typed::float(Scalar::F64, value)),
            Some((value, "hf" | "HF" | "hF" | "Hf")) => Some(Typed::float(Scalar::F16, value)),
            _ => None,
        }
    } else {
        let (value, suffix) = literal::integer(text).unwrap_or((0, "?"));
        let (is_signed, width) =
            suffix.strip_prefix(['u', 'U']).map_or((true, suffix), |width| (false, width));
        let bits = match width {
            "" => Some(32),
            "l" | "L" => Some(64),
            "s" | "S" => Some(16),
            _ => None,
        };
        if let Some(bits) = bits.filter(|bits| *bits < 64 && value >> bits != 0) {
            return checker.fail(at, format!("`{text}` does not fit in {bits} bits"));
        }
        bits.map(|bits| Typed::int(Scalar::int(bits, is_signed), value as i64))
    };
    let Some(typed) = typed else {
        return checker.fail(at, format!("`{text}` is no number of GLSL"));
    };
    let scalar = typed.ty.scalar().expect("it is a number");
    words::scalar_availability(scalar).require(
        checker,
        at,
        format_args!("the suffix of `{text}`"),
    )?;
    Ok(typed)
}

fn variable(checker: &mut Checker, name: Word) -> Outcome<Typed> {
    let found = checker.find(name.token);
    if !found.is_empty() {
        return checker.value_of(name, found);
    }
    if name.text().starts_with("gl_")
        && let Some(builtin) = variables::find(checker, name)?
    {
        return Ok(builtin);
    }
    if words::numeric(name.text()).is_some() {
        let problem =
            Problem::error(name.at, format!("`{}` is a type, and not a value", name.token));
        return checker
            .refuse(problem.help(format!("to convert a value, write `{}(value)`", name.token)));
    }
    Err(types::unknown_name(checker, name, ""))
}

fn member(checker: &mut Checker, base: Typed, name: Word) -> Outcome<Typed> {
    match &base.ty {
        Ty::Reference(_) => {
            let block = dereference(checker, base, name.at)?;
            checker.field_named(block, name)
        }
        Ty::Scalar(_) | Ty::Vector(..) => {
            if base.ty.is_scalar() {
                since!(420, NEVER, "ARB_shading_language_420pack").require(
                    checker,
                    name.at,
                    "a swizzle of a scalar",
                )?;
            }
            let lanes = parse_swizzle(name.text(), &["xyzw", "rgba", "stpq"]);
            if let Some(lanes) =
                lanes.as_ref().filter(|lanes| lanes.iter().all(|lane| *lane < base.ty.components()))
            {
                return checker.swizzle(base, lanes, name.at);
            }
            let problem = Problem::error(
                name.at,
                format!("`{}` has no component `{}`", checker.type_name(&base.ty), name.token),
            );
            let [position, color] = ["xyzw", "rgba"].map(|set| &set[..base.ty.components().into()]);
            checker.refuse(
                problem.help(format!("pick up to four letters of `{position}`, or of `{color}`")),
            )
        }
        _ => checker.field_named(base, name),
    }
}

/// The block that a buffer reference points to.
fn dereference(checker: &mut Checker, reference: Typed, at: TokenRange) -> Outcome<Typed> {
    let complete = types::completed(checker, &reference.ty);
    let Some((ty, block, alignment)) =
        (if let Ty::Reference(it) = &complete { it.target.clone() } else { None })
    else {
        return checker.fail(
            at,
            format!("the members of `{}` are not declared yet", checker.type_name(&complete)),
        );
    };
    let pointer = convert::implicit(checker, reference, &complete, at)?;
    Ok(Typed::place(ty, Place { alignment, ..Place::new(checker.operand(&pointer, at)?, block) }))
}

fn element(checker: &mut Checker, array: &Expr, index: &Expr) -> Outcome<Typed> {
    let view = match &array.kind {
        ExprKind::Name(name) if since!("EXT_descriptor_heap").holds(&checker.dialect) => {
            Some(variable(checker, *name)?).filter(heaps::is_view)
        }
        _ => None,
    };
    let (mut base, at) = (view.map_or_else(|| checker.expression(array), Ok)?, index.at);
    let index = checker.value(index)?;
    if !index.ty.is_scalar() || !index.ty.is_int() {
        let problem = Problem::error(
            at,
            format!(
                "an index must be an integer, and this is a `{}`",
                checker.type_name(&index.ty)
            ),
        );
        return checker.refuse(problem.maybe_help(checker.conversion_help(&index.ty, &Ty::INT)));
    }
    if heaps::is_view(&base) {
        return heaps::entry(checker, &base, &index, at);
    }
    if matches!(base.ty, Ty::Reference(_)) {
        return operators::advance(checker, BinaryOp::Add, &base, index, at);
    }
    if let Some(scalar) = operators::cooperative_scalar(&base.ty) {
        let index = checker.operand(&index, at)?;
        let place = match base.as_place() {
            Some(place) => place.clone(),
            None => {
                let value = checker.operand(&base, at)?;
                Place {
                    flags: Flags::CONST,
                    ..Place::new(checker.code.spill(&value), base.ty.ir())
                }
            }
        };
        return Ok(Typed::place(Ty::Scalar(scalar), place.step(index)));
    }
    if variables::awaits_size(checker, array, &base) {
        base.ty = Ty::array(Ty::FLOAT, Length::Unsized);
    }
    if base.ty.as_array().is_some_and(|array| array.length == Length::Unsized)
        && !is_sized_at_run_time(checker, &base)
    {
        note_index(checker, array, &base, &index, at)?;
    }
    // SPIR-V reads every index as signed.
    let is_narrow = index.ty.scalar().is_some_and(|scalar| scalar.bits() < 32);
    let index = if is_narrow { checker.convert_scalars(index, Scalar::I32, at)? } else { index };
    match base.form {
        Form::Parts(elements) if index.integer().is_none() && base.ty.as_array().is_some() => {
            uniforms::element(checker, elements, &index, at)
        }
        _ => checker.element(base, &index, at),
    }
}

/// Whether an array with no size is the last member of a storage buffer.
fn is_sized_at_run_time(checker: &Checker, array: &Typed) -> bool {
    let Some(place) = array.as_place().filter(|place| !place.path.is_empty()) else { return false };
    let class = checker.code.type_of(&place.root).class();
    matches!(
        class,
        Some(
            StorageClass::StorageBuffer
                | StorageClass::PhysicalStorageBuffer
                | StorageClass::ShaderRecordBufferKHR
        )
    )
}

/// An array that was declared with no size gets one more than its largest index.
fn note_index(
    checker: &mut Checker,
    syntax: &Expr,
    array: &Typed,
    index: &Typed,
    at: TokenRange,
) -> Outcome<()> {
    let name = match &syntax.kind {
        ExprKind::Name(name) => name.text(),
        ExprKind::Member(_, name) => name.word().text(),
        _ => return checker.fail(at, "this array needs a size"),
    };
    let class = array.as_place().and_then(|place| checker.code.type_of(&place.root).class());
    let is_builtin = name.starts_with("gl_");
    let size = match index.integer() {
        Some(index)
            if is_builtin && name.ends_with("Distance") && index >= redeclare::DISTANCES.into() =>
        {
            return checker.refuse(Problem::limit(
                at,
                "the number of distances",
                redeclare::DISTANCES,
            ));
        }
        Some(index) => index.clamp(0, i32::MAX.into()) as u32 + 1,
        None if name.ends_with("IndicesEXT") && is_builtin => return Ok(()),
        // The most that OpenGL promises of either.
        None if matches!(name, "gl_FragData" | "gl_TexCoord") => 8,
        None if array.ty.is_resource()
            || matches!(class, Some(StorageClass::Uniform | StorageClass::StorageBuffer))
                && !is_loose(array) =>
        {
            since!("EXT_nonuniform_qualifier EXT_uniform_buffer_unsized_array").require(
                checker,
                at,
                "a variable index into an array with no size",
            )?;
            RUN_TIME
        }
        None => {
            return checker.refuse(
                Problem::error(at, format!("`{name}` has no size, so its index must be constant"))
                    .help("declare it with a size"),
            );
        }
    };
    let kind = match class {
        Some(StorageClass::Input) if is_builtin => "in",
        _ if is_builtin => "out",
        _ => "var",
    };
    facts::note_size(checker, kind, name, size);
    Ok(())
}

fn is_loose(value: &Typed) -> bool {
    value.as_place().and_then(|place| place.root.global()).is_some_and(|global| global.loose)
}

fn length(checker: &mut Checker, base: Typed, at: TokenRange) -> Outcome<Typed> {
    let availability = if base.ty.is_numeric() { PACK_420 } else { since!(120, 300) };
    availability.require(checker, at, "this `length()`")?;
    let count: Operand = match (base.ty.element(), base.form.clone()) {
        (Some((_, Length::Fixed(count))), _) => Const::i32(count as i32).into(),
        (Some((_, Length::Specialized(count))), _) => count.into(),
        (Some(_), Form::Place(mut place))
            if is_sized_at_run_time(checker, &base) && place.alignment == 0 =>
        {
            let member = place
                .path
                .pop()
                .and_then(|member| member.number())
                .expect("it is a member of a block");
            let content =
                checker.code.type_of(&place.root).pointee().expect("a place starts at a pointer");
            let block = checker.code.access(&place.root, &place.path, content.innermost());
            checker.code.op(
                Op::ArrayLength,
                &Ty::UINT.ir(),
                &[&block, &Operand::Imm(member as u32)],
            )
        }
        (Some(_), _) => return checker.fail(at, "the length of this array is not known"),
        (None, _) if operators::cooperative_scalar(&base.ty).is_some() => {
            match construct::vector_length(&base.ty) {
                Some(count) => count.into(),
                None => checker.code.op(
                    Op::CooperativeMatrixLengthKHR,
                    &Ty::UINT.ir(),
                    &[&Operand::Type(base.ty.ir())],
                ),
            }
        }
        (None, _) => {
            return checker.fail(at, format!("`{}` has no length", checker.type_name(&base.ty)));
        }
    };
    let precision = if count.constant().is_some() { Precision::Unstated } else { Precision::High };
    Ok(Typed::value(Ty::INT, checker.code.bitcast(&count, &Ty::INT.ir())).with_precision(precision))
}
