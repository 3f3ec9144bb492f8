//! Imported functions whose mangled names say what they do.

use serde::{Deserialize, Serialize};
use shadekiln_ir::conversion::Conversion;
use shadekiln_ir::{Class, Encoding, Op, Symbol, Type};
use spirv::FPRoundingMode as Mode;

/// What a call of such a function is replaced with.
#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub enum Builtin {
    Convert(Conversion),
    Op(Op),
}

pub enum Import {
    Builtin(Builtin),
    /// Someone else's function, which a linker may yet supply.
    Foreign(String),
    /// It looks like a built-in, but is none that we know. Holds the whole message.
    Invalid(String),
}

/// The attributes that follow a built-in's base name.
#[derive(Default)]
struct Suffix {
    /// The result type, and whether it is read as signed.
    result: Option<(Type, bool)>,
    saturate: bool,
    rounding: Option<Mode>,
}

impl Suffix {
    /// Parses `[<type>][_sat][_rt?]` from its parts. The error is the part that fits nowhere.
    fn parse<'a>(
        ty: Option<&'a str>,
        rest: impl Iterator<Item = &'a str>,
    ) -> Result<Suffix, &'a str> {
        let mut rest = rest.peekable();
        let result = ty.map(|name| opencl_type(name).ok_or(name)).transpose()?;
        let saturate = rest.next_if_eq(&"sat").is_some();
        let modes =
            [("rte", Mode::RTE), ("rtz", Mode::RTZ), ("rtp", Mode::RTP), ("rtn", Mode::RTN)];
        let rounding = modes.iter().find_map(|(name, mode)| rest.next_if_eq(name).map(|_| *mode));
        rest.next().map_or(Ok(Suffix { result, saturate, rounding }), Err)
    }
}

fn opencl_type(name: &str) -> Option<(Type, bool)> {
    let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let lanes = match &name[scalar.len()..] {
        "" => 1,
        digits => digits.parse().ok().filter(|lanes| matches!(lanes, 2..=4 | 8 | 16))?,
    };
    let ty = match scalar {
        "bool" => Type::bool(),
        "char" | "schar" | "uchar" => Type::int(8, false),
        "short" | "ushort" => Type::int(16, false),
        "int" | "uint" => Type::u32(),
        "long" | "ulong" => Type::int(64, false),
        "half" => Type::float(16),
        "float" => Type::f32(),
        "double" => Type::float(64),
        _ => return None,
    };
    Some((ty.vector(lanes), !scalar.starts_with('u')))
}

pub fn recognize(symbol: &Symbol) -> Import {
    let demangled =
        cpp_demangle::Symbol::new(symbol.name.as_bytes()).ok().and_then(|it| it.demangle().ok());
    let full = demangled.unwrap_or_else(|| symbol.name.to_string());
    let plain = full.strip_prefix("(anonymous namespace)::").unwrap_or(&full);
    let (name, params) = plain.split_once('(').unwrap_or((plain, ""));
    let builtin = if let Some(name) = name.strip_prefix("__spirv_") {
        let mut parts = name.split('_').peekable();
        let base = parts.next().unwrap_or_default();
        let ty = parts.next_if(|part| part.starts_with('R')).map(|part| &part[1..]);
        Suffix::parse(ty, parts).map(|suffix| instruction(symbol, base, &suffix))
    } else if let Some(name) = name.strip_prefix("convert_") {
        let mut parts = name.split('_');
        // SPIR-V's integers may have no sign, so only the mangled parameter tells.
        let from_signed = match params {
            "" => symbol.params.first().is_some_and(Type::is_signed),
            _ => !params.starts_with("unsigned"),
        };
        Suffix::parse(parts.next(), parts).map(|suffix| {
            let to_signed = suffix.result.as_ref().is_some_and(|result| result.1);
            conversion(
                symbol,
                Conversion { from_signed, to_signed, rounding: None, saturate: false },
                &suffix,
            )
        })
    } else {
        return Import::Foreign(full);
    };
    match builtin {
        Ok(Ok(builtin)) => Import::Builtin(builtin),
        Ok(Err(why)) => Import::Invalid(format!("the imported `{full}` {why}")),
        Err(part) => {
            Import::Invalid(format!("the imported `{full}` has the unknown suffix `{part}`"))
        }
    }
}

fn instruction(symbol: &Symbol, base: &str, suffix: &Suffix) -> Result<Builtin, String> {
    let is_callable = |op: &&Op| {
        let row = op.row();
        matches!(row.encoding, Encoding::Core(_))
            && !row.ends_block
            && !row.operands.contains(&Class::Imm)
    };
    let op = Op::ALL.iter().filter(is_callable).find(|op| op.name() == base);
    let op =
        *op.ok_or_else(|| format!("stands for `Op{base}`, which cannot be called as a function"))?;
    let Some(plain) = Conversion::of_op(op) else {
        let is_plain = !suffix.saturate && suffix.rounding.is_none();
        return is_plain
            .then_some(Builtin::Op(op))
            .ok_or_else(|| "cannot round or saturate".into());
    };
    let floats = (
        base.starts_with("ConvertF") || op == Op::FConvert,
        base.ends_with('F') || op == Op::FConvert,
    );
    if floats != (symbol.params.iter().any(Type::is_float), symbol.result.is_float()) {
        return Err("is declared with other types than its name says".into());
    }
    conversion(symbol, plain, suffix)
}

fn conversion(symbol: &Symbol, plain: Conversion, suffix: &Suffix) -> Result<Builtin, String> {
    let (to, is_number) =
        (&symbol.result, |ty: &Type| ty.bits() != 0 && (ty.is_scalar() || ty.is_vector()));
    let is_named = |named: &Type| {
        (named.bits(), named.lanes(), named.is_float()) == (to.bits(), to.lanes(), to.is_float())
    };
    let fits = matches!(&symbol.params[..], [from] if is_number(from) && is_number(to) && from.lanes() == to.lanes());
    if !fits || !suffix.result.as_ref().is_none_or(|result| is_named(&result.0)) {
        return Err("is declared with other types than its name says".into());
    }
    if suffix.saturate && to.is_float() {
        return Err("asks for saturation, which only a conversion to an integer has".into());
    }
    let saturate = plain.saturate || suffix.saturate;
    Ok(Builtin::Convert(Conversion { rounding: suffix.rounding, saturate, ..plain }))
}
