//! Evaluates keywords, attributes, semantics and registers.

use super::words;
use crate::clike::ast::{Attribute, Expr, ExprKind, Word};
use crate::clike::check::Checker;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers, Setting};
use crate::clike::token::Token;
use crate::clike::typed::Form;

pub fn keywords(checker: &mut Checker, words: &[Word], qualifiers: &mut Qualifiers) -> Outcome<()> {
    for word in words {
        let flag = match word.text() {
            "const" => Flags::CONST,
            "static" => Flags::STATIC,
            "uniform" | "extern" => Flags::UNIFORM,
            "groupshared" => Flags::SHARED,
            "in" => Flags::IN,
            "out" => Flags::OUT,
            "inout" => Flags::IN | Flags::OUT,
            "row_major" => Flags::ROW_MAJOR,
            "column_major" => Flags::COLUMN_MAJOR,
            "precise" => Flags::PRECISE,
            "linear" => Flags::SMOOTH,
            "centroid" => Flags::CENTROID,
            "sample" => Flags::SAMPLE,
            "nointerpolation" => Flags::FLAT,
            "noperspective" => Flags::NO_PERSPECTIVE,
            "globallycoherent" | "reordercoherent" => Flags::COHERENT,
            "inline" | "export" | "volatile" | "shared" | "center" | "snorm" | "unorm" => continue,
            other => {
                qualifiers.set(other, Vec::new());
                continue;
            }
        };
        if flag.intersects(Flags::ORDER) {
            qualifiers.flags -= Flags::ORDER;
        }
        qualifiers.flags |= flag;
        let clashes = [
            Flags::STATIC | Flags::UNIFORM,
            Flags::FLAT | Flags::SMOOTH,
            Flags::FLAT | Flags::NO_PERSPECTIVE,
            Flags::CONST | Flags::OUT,
        ];
        if clashes.iter().any(|both| qualifiers.flags.contains(*both)) {
            return checker.fail(
                word.at,
                format!("`{}` cannot stand beside the qualifiers before it", word.token),
            );
        }
    }
    Ok(())
}

/// The attributes that mean something to us, each with its arguments: `n` for a number and `s`
/// for a string. Those in lower case may be left out from the end.
const ATTRIBUTES: &[(&str, &str)] = &[
    ("numthreads", "NNN"),
    ("shader", "S"),
    ("maxvertexcount", "N"),
    ("instance", "N"),
    ("domain", "S"),
    ("partitioning", "S"),
    ("outputtopology", "S"),
    ("outputcontrolpoints", "N"),
    ("patchconstantfunc", "S"),
    ("maxtessfactor", "N"),
    ("earlydepthstencil", ""),
    ("rootsignature", "S"),
    ("wavesize", "Nnn"),
    ("waveopsincludehelperlanes", ""),
    ("noinline", ""),
    ("raypayload", ""),
    ("vk::binding", "Nn"),
    ("vk::counter_binding", "N"),
    ("vk::location", "N"),
    ("vk::index", "N"),
    ("vk::offset", "N"),
    ("vk::constant_id", "N"),
    ("vk::input_attachment_index", "N"),
    ("vk::builtin", "S"),
    ("vk::image_format", "S"),
    ("vk::push_constant", ""),
    ("vk::shader_record_ext", ""),
    ("vk::shader_record_nv", ""),
    ("vk::combinedimagesampler", ""),
    ("vk::post_depth_coverage", ""),
    ("vk::early_and_late_tests", ""),
    ("vk::depth_unchanged", ""),
    ("vk::stencil_ref_unchanged_front", ""),
    ("vk::stencil_ref_greater_equal_front", ""),
    ("vk::stencil_ref_less_equal_front", ""),
    ("vk::stencil_ref_unchanged_back", ""),
    ("vk::stencil_ref_greater_equal_back", ""),
    ("vk::stencil_ref_less_equal_back", ""),
];

pub fn attributes(
    checker: &mut Checker,
    attributes: &[Attribute],
    qualifiers: &mut Qualifiers,
) -> Outcome<()> {
    for attribute in attributes {
        let word = attribute.name;
        let name = match attribute.namespace {
            Some(Token::COLON) => {
                annotation(checker, attribute, qualifiers)?;
                continue;
            }
            Some(namespace) => format!("{namespace}::{}", word.token).to_ascii_lowercase(),
            None => word.text().to_ascii_lowercase(),
        };
        if words::out_of_scope(word.text()).is_some() {
            return Err(super::expression::unknown(checker, word, "attribute "));
        }
        let Some((name, kinds)) = ATTRIBUTES.iter().find(|row| row.0 == name) else {
            let help =
                crate::clike::problem::did_you_mean(&name, ATTRIBUTES.iter().map(|row| row.0));
            checker.report(
                Problem::warning(
                    "unknown-attribute",
                    word.at,
                    format!("the attribute `{name}` is ignored"),
                )
                .maybe_help(help),
            );
            continue;
        };
        let required = kinds.bytes().filter(u8::is_ascii_uppercase).count();
        if !(required..=kinds.len()).contains(&attribute.arguments.len()) {
            return checker.fail(word.at, format!("`{}` takes {required} arguments", word.token));
        }
        let mut settings = Vec::new();
        for (argument, kind) in attribute.arguments.iter().zip(kinds.bytes()) {
            settings.push(setting(checker, argument, kind == b'S')?);
        }
        qualifiers.set(name, settings);
    }
    Ok(())
}

fn setting(checker: &mut Checker, argument: &Expr, is_text: bool) -> Outcome<Setting> {
    let value = checker.unevaluated(|checker| checker.value(argument))?;
    let float = value.constant().and_then(|constant| constant.to_f64()).map(|float| float as i64);
    match (&value.form, value.integer().or(float).map(u32::try_from)) {
        (Form::Text(text), _) if is_text => Ok(Setting::Text(text.clone())),
        _ if is_text => checker.fail(argument.at, "this must be a string"),
        (_, Some(Ok(number))) => Ok(Setting::Number(number)),
        (_, None) if value.ty.is_int() && value.constant().is_some() => {
            let count =
                checker.convert_scalars(value, crate::clike::types::Scalar::U32, argument.at)?;
            count
                .constant()
                .cloned()
                .map(Setting::Constant)
                .map_or_else(|| checker.fail(argument.at, "this must have 32 bits"), Ok)
        }
        _ => checker.fail(argument.at, "this must be a constant that is not negative"),
    }
}

/// Splits a name such as `t3` or `space1`.
fn numbered(expression: &Expr) -> Option<(&'static str, u32)> {
    let ExprKind::Name(word) = expression.kind else { return None };
    let (prefix, digits) = word.text().split_at(word.text().find(|c: char| c.is_ascii_digit())?);
    Some((prefix, digits.parse().ok()?))
}

fn annotation(
    checker: &mut Checker,
    attribute: &Attribute,
    qualifiers: &mut Qualifiers,
) -> Outcome<()> {
    match (attribute.name.text(), &attribute.arguments[..]) {
        ("register", [_, ..]) => register(checker, attribute, qualifiers)?,
        ("packoffset", [place]) => {
            let (register, lane) = match &place.kind {
                ExprKind::Member(base, lane) => (
                    &**base,
                    crate::clike::check::parse_swizzle(lane.word().text(), &["xyzw", "rgba"])
                        .map(|it| it[0]),
                ),
                _ => (place, Some(0)),
            };
            let Some(((_, row), lane)) = numbered(register)
                .filter(|it| it.0.eq_ignore_ascii_case("c") && it.1 < 1 << 20)
                .zip(lane)
            else {
                return checker.fail(place.at, "expected a place such as `c2` or `c2.y`");
            };
            qualifiers.set("packoffset", vec![Setting::Number(row * 16 + u32::from(lane) * 4)]);
        }
        // These say which ray stages use a field of a payload, which only lets a driver save work.
        ("read" | "write", _) => {}
        (name, []) if !words::is_keyword(name) => {
            qualifiers.set("semantic", vec![Setting::Text(name.into())])
        }
        (name, _) => {
            return checker.fail(
                attribute.name.at,
                format!("`{name}` is no semantic, `register(…)` or `packoffset(…)`"),
            );
        }
    }
    Ok(())
}

/// Sets `register t` and its like to the index and the space, or `space` alone.
fn register(
    checker: &mut Checker,
    attribute: &Attribute,
    qualifiers: &mut Qualifiers,
) -> Outcome<()> {
    let (mut slot, mut space) = (None, None);
    for (position, argument) in attribute.arguments.iter().enumerate() {
        let (base, extra) = match &argument.kind {
            ExprKind::Index(base, extra) => {
                (&**base, checker.integer(extra, "the offset of a register")? as u32)
            }
            _ => (argument, 0),
        };
        let is_profile = matches!(base.kind, ExprKind::Name(word) if word.text().get(1..2) == Some("s") && word.text().len() != 6);
        match numbered(base) {
            Some(("space", number)) => space = Some(number),
            Some((letter, index)) if letter.len() == 1 && "bcstuiBCSTU".contains(letter) => {
                slot = Some((letter.to_ascii_lowercase(), index.saturating_add(extra)))
            }
            _ if position == 0 && is_profile && attribute.arguments.len() > 1 => {}
            _ => {
                return checker.fail(
                    argument.at,
                    "expected a register such as `t0`, or a space such as `space1`",
                );
            }
        }
    }
    match slot {
        Some((letter, index)) => qualifiers.set(
            &format!("register {letter}"),
            vec![Setting::Number(index), Setting::Number(space.unwrap_or(0))],
        ),
        None => qualifiers.set("space", vec![Setting::Number(space.unwrap_or(0))]),
    }
    Ok(())
}
