//! Literals, names, members and indices.

use super::layout::Packing;
use super::types::{self, Container};
use super::{calls, convert, methods, words};
use crate::clike::ast::{Expr, ExprKind, Path, TokenRange, TypeOrValue, Word};
use crate::clike::check::{Argument, Checker, parse_swizzle};
use crate::clike::literal;
use crate::clike::problem::{Outcome, Problem, Reported};
use crate::clike::qualifiers::Flags;
use crate::clike::token::Token;
use crate::clike::typed::{Form, Typed};
use crate::clike::types::{Object, ObjectKind, Scalar, Ty};

pub fn expression(checker: &mut Checker, expression: &Expr) -> Outcome<Typed> {
    let at = expression.at;
    match &expression.kind {
        ExprKind::Literal(token) => number(checker, *token)
            .map_or_else(|| checker.fail(at, format!("`{token}` is no number that HLSL has")), Ok),
        ExprKind::Name(word) => name(checker, *word),
        ExprKind::Path(path) => qualified_name(checker, path),
        ExprKind::Member(base, path) => {
            let base = checker.expression(base)?;
            member(checker, base, path)
        }
        ExprKind::Index(base, index) => subscript(checker, base, index, at),
        ExprKind::Call(callee, arguments) => calls::call(checker, callee, arguments, at),
        ExprKind::Construct(ty, arguments) => {
            let ty = types::resolve(checker, ty)?.0;
            let value = convert::construct(checker, &ty, arguments, at)?;
            checker.read(value, at)
        }
        ExprKind::Cast(ty, operand) => {
            let ty = types::resolve(checker, ty)?.0;
            let value = checker.expression(operand)?;
            convert::explicit(checker, value, &ty, at)
        }
        ExprKind::SizeOf(operand) => {
            let ty = match &**operand {
                TypeOrValue::Type(ty) => types::resolve(checker, ty)?.0,
                TypeOrValue::Value(value) => {
                    checker.unevaluated(|checker| checker.expression(value))?.ty
                }
            };
            if ty.has_objects()
                || ty.is_literal()
                || ty.is_unsized()
                || matches!(ty, Ty::Void | Ty::Text)
            {
                return checker.fail(at, format!("`{}` has no size", checker.type_name(&ty)));
            }
            Ok(Typed::uint(Packing::Tight.lay_out(&ty, Flags::empty()).size))
        }
        _ => checker.fail(at, "a list in braces can only be the initial value of a variable"),
    }
}

fn number(checker: &Checker, token: Token) -> Option<Typed> {
    let text = token.text();
    if matches!(token, Token::TRUE | Token::FALSE) {
        return Some(Typed::bool(token == Token::TRUE));
    }
    if literal::is_float(text) {
        let (value, suffix) = text
            .strip_prefix("1.#INF")
            .map(|suffix| (f64::INFINITY, suffix))
            .or_else(|| literal::float(text))?;
        let scalar = match suffix {
            "" => Scalar::LiteralFloat,
            "h" | "H" if checker.dialect.has_native_16bit => Scalar::F16,
            "f" | "F" | "h" | "H" => Scalar::F32,
            "l" | "L" => Scalar::F64,
            _ => return None,
        };
        // Rounding the digits to 64 bits first could round twice.
        let single =
            text.trim_end_matches(['f', 'F']).parse::<f32>().ok().filter(|_| scalar == Scalar::F32);
        return Some(Typed::float(scalar, single.map_or(value, f64::from)));
    }
    let (value, suffix) = literal::integer(text)?;
    let is_wide = value > u32::MAX.into();
    let scalar = match &*suffix.to_ascii_lowercase() {
        "" if i64::try_from(value).is_err() => Scalar::U64,
        "" => Scalar::LiteralInt,
        "u" => Scalar::int(if is_wide { 64 } else { 32 }, false),
        "ul" | "lu" => Scalar::int(if is_wide { 64 } else { 32 }, false),
        "l" => Scalar::int(if is_wide { 64 } else { 32 }, true),
        "ll" => Scalar::I64,
        "ull" | "llu" => Scalar::U64,
        _ => return None,
    };
    Some(Typed::int(scalar, value as i64))
}

/// Reports a name that nothing declares, or that belongs to a part of HLSL which we do not read.
pub fn unknown(checker: &mut Checker, name: Word, what: &str) -> Reported {
    match words::out_of_scope(name.text()) {
        Some((part, help)) => checker.report(
            Problem::unsupported(
                name.at,
                format!("`{}` is not supported: it belongs to {part}", name.token),
            )
            .help(help),
        ),
        None => checker.unknown(name, what),
    }
}

fn name(checker: &mut Checker, word: Word) -> Outcome<Typed> {
    let this = checker.frame.as_ref().and_then(|frame| frame.this.as_ref());
    if word.token == Token::THIS {
        return this
            .cloned()
            .map_or_else(|| checker.fail(word.at, "there is no `this` outside a method"), Ok);
    }
    if checker.find_local(word.token).is_none()
        && checker.context.owner.as_ref().is_some_and(|owner| Checker::has_field(owner, word.token))
    {
        return match this.cloned() {
            Some(this) => checker.field_named(this, word),
            None => checker
                .fail(word.at, format!("`{}` is a field, and there is no `this` here", word.token)),
        };
    }
    let found = checker.find(word.token);
    if found.is_empty() {
        return builtin_value(word.text()).ok_or_else(|| unknown(checker, word, ""));
    }
    checker.value_of(word, found)
}

fn builtin_value(name: &str) -> Option<Typed> {
    let heap = |holds_samplers| {
        Some(Typed::new(
            Ty::object(Object::new(name, ObjectKind::Heap { holds_samplers }, Ty::UINT.ir())),
            Form::Nothing,
        ))
    };
    Some(Typed::uint(match name {
        "ResourceDescriptorHeap" => return heap(false),
        "SamplerDescriptorHeap" => return heap(true),
        "RAY_FLAG_NONE" | "COMMITTED_NOTHING" | "CANDIDATE_NON_OPAQUE_TRIANGLE" => 0,
        "RAY_FLAG_FORCE_OPAQUE" | "COMMITTED_TRIANGLE_HIT" | "CANDIDATE_PROCEDURAL_PRIMITIVE" => 1,
        "RAY_FLAG_FORCE_NON_OPAQUE" | "COMMITTED_PROCEDURAL_PRIMITIVE_HIT" => 2,
        "RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH" => 0x4,
        "RAY_FLAG_SKIP_CLOSEST_HIT_SHADER" => 0x8,
        "RAY_FLAG_CULL_BACK_FACING_TRIANGLES" => 0x10,
        "RAY_FLAG_CULL_FRONT_FACING_TRIANGLES" => 0x20,
        "RAY_FLAG_CULL_OPAQUE" => 0x40,
        "RAY_FLAG_CULL_NON_OPAQUE" => 0x80,
        "RAY_FLAG_SKIP_TRIANGLES" => 0x100,
        "RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES" => 0x200,
        "HIT_KIND_TRIANGLE_FRONT_FACE" => 0xfe,
        "HIT_KIND_TRIANGLE_BACK_FACE" => 0xff,
        _ => return None,
    }))
}

fn qualified_name(checker: &mut Checker, path: &Path) -> Outcome<Typed> {
    let (word, container) = (path.word(), types::container(checker, path)?);
    let this = checker.frame.as_ref().and_then(|frame| frame.this.clone());
    match (&container, this) {
        (Some(Container::Vulkan), _) => {
            let scopes = [
                "CrossDeviceScope",
                "DeviceScope",
                "WorkgroupScope",
                "SubgroupScope",
                "InvocationScope",
                "QueueFamilyScope",
            ];
            let scope = scopes.iter().position(|name| *name == word.text());
            scope.map(|scope| Typed::uint(scope as u32)).ok_or_else(|| unknown(checker, word, ""))
        }
        (Some(Container::Type(base)), Some(this)) if Checker::has_field(base, word.token) => {
            let base = convert::implicit(checker, this, base, word.at)?;
            checker.field_named(base, word)
        }
        _ => {
            let found = types::find_in(checker, container.as_ref(), word)?;
            checker.value_of(word, found)
        }
    }
}

/// The object of a member, as the base class that the member's path names.
pub fn object_of(checker: &mut Checker, base: Typed, path: &Path) -> Outcome<Typed> {
    let base = convert::decay(checker, base, path.word().at)?;
    match types::container(checker, path)? {
        Some(Container::Type(ty)) => convert::implicit(checker, base, &ty, path.word().at),
        _ => Ok(base),
    }
}

fn member(checker: &mut Checker, base: Typed, path: &Path) -> Outcome<Typed> {
    let (base, name) = (object_of(checker, base, path)?, path.word());
    match &base.ty {
        Ty::Struct(_) if Checker::has_field(&base.ty, name.token) => {
            return checker.field_named(base, name);
        }
        Ty::Struct(_) => {
            let found = types::find_in(checker, Some(&Container::Type(base.ty.clone())), name)?;
            if !found.is_empty() {
                return checker.value_of(name, found);
            }
        }
        Ty::Scalar(_) | Ty::Vector(..) => {
            if let Some(lanes) = parse_swizzle(name.text(), &["xyzw", "rgba"]) {
                let Some(missing) = lanes.iter().position(|lane| *lane >= base.ty.components())
                else {
                    return checker.swizzle(base, &lanes, name.at);
                };
                return checker.fail(
                    name.at,
                    format!(
                        "`{}` has no component `{}`",
                        checker.type_name(&base.ty),
                        &name.text()[missing..=missing]
                    ),
                );
            }
        }
        Ty::Matrix(_, rows, columns) => {
            if let Some(elements) = matrix_swizzle(name.text())
                .filter(|it| it.iter().all(|(row, column)| row < rows && column < columns))
            {
                return checker.matrix_elements(&base, &elements, name.at);
            }
        }
        Ty::Array(array) if name.text() == "Length" => {
            return Ok(Typed::uint(array.length.count()));
        }
        _ => {}
    }
    Err(checker.no_such_field(&base.ty, name))
}

/// The rows and columns of `_m00_m11`, which counts from 0, or of `_11_22`, which counts from 1.
fn matrix_swizzle(name: &str) -> Option<Vec<(u8, u8)>> {
    let (separator, first) = if name.starts_with("_m") { ("_m", b'0') } else { ("_", b'1') };
    let element = |digits: &str| match digits.as_bytes() {
        [row, column] => Some((row.checked_sub(first)?, column.checked_sub(first)?)),
        _ => None,
    };
    name.strip_prefix(separator)?
        .split(separator)
        .map(element)
        .collect::<Option<Vec<_>>>()
        .filter(|elements| elements.len() <= 4)
}

fn subscript(checker: &mut Checker, base: &Expr, index: &Expr, at: TokenRange) -> Outcome<Typed> {
    // `texture.mips[level][position]` and `texture.sample[index][position]`
    if let ExprKind::Index(inner, level) = &base.kind
        && let ExprKind::Member(texture, selector) = &inner.kind
        && matches!(selector.word().text(), "mips" | "sample")
        && checker
            .attempt(|checker| checker.expression(texture))
            .is_some_and(|it| it.ty.as_object().is_some())
    {
        let (texture, level) = (checker.expression(texture)?, checker.value(level)?);
        let position = checker.value(index)?;
        return methods::texel(checker, texture, position, Some((selector.word(), level)), at);
    }
    let base = checker.expression(base)?;
    let position = checker.value(index)?;
    match &base.ty {
        Ty::Struct(_) => {
            calls::operator(checker, "[]", base, vec![Argument::new(position, index.at)], at)
        }
        Ty::Object(_) => methods::subscript(checker, base, position, index.at),
        _ => {
            let position = array_index(checker, position, index.at)?;
            // A literal has 64 bits only while it is a constant.
            let is_folded = base.constant().is_some() && position.constant().is_some();
            let base = if base.ty.is_literal() && !is_folded {
                convert::concrete(checker, base, at)?
            } else {
                base
            };
            checker.element(base, &position, index.at)
        }
    }
}

pub fn array_index(checker: &mut Checker, index: Typed, at: TokenRange) -> Outcome<Typed> {
    let index = convert::decay(checker, index, at)?;
    let scalar = match index.ty.scalar() {
        Some(Scalar::LiteralInt) => Scalar::I32,
        Some(scalar) if scalar.is_int() && index.ty.components() == 1 => {
            Scalar::int(32, scalar.is_signed())
        }
        Some(_) if index.ty.components() == 1 => Scalar::U32,
        _ => {
            return checker.fail(
                at,
                format!(
                    "an index must be a scalar, and this is `{}`",
                    checker.type_name(&index.ty)
                ),
            );
        }
    };
    convert::explicit(checker, index, &Ty::Scalar(scalar), at)
}
