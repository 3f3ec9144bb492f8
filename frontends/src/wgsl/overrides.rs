//! Makes specialization constants of overrides, which naga can only replace with values.
//!
//! naga is shown a private variable in place of each, and its output is patched.

use std::ops::Range;

use naga::back::PipelineConstants;
use naga::{ArraySize, Expression, Handle, Literal, Module, Override, TypeInner};
use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Code, Diagnostic, Result};
use spirv::{Capability, Decoration, LinkageType, Op, StorageClass};

use super::Source;
use crate::words::{HEADER, instructions, string};

pub(super) struct Constant {
    name: String,
    name_at: Range<usize>,
    ty: String,
    id: u32,
    has_own_id: bool,
    default: Option<u64>,
}

impl Constant {
    /// What the declaration that stays behind is called. It has no users.
    fn unused_name(&self) -> String {
        format!("kiln_override_{}", self.id)
    }

    /// How naga's table of values names that declaration.
    pub fn key(&self) -> String {
        if self.has_own_id { self.id.to_string() } else { self.unused_name() }
    }
}

/// The overrides that only functions use, and whose default, if any, is a plain value. The others
/// are fixed now, and the second result holds the values that were given for those.
pub(super) fn specializable(
    module: &Module,
    source: &Source,
) -> Result<(Vec<Constant>, PipelineConstants)> {
    let mut fixed: FxHashSet<Handle<Override>> = FxHashSet::default();
    for (_, expression) in module.global_expressions.iter() {
        if let Expression::Override(handle) = expression {
            fixed.insert(*handle);
        }
    }
    for (_, ty) in module.types.iter() {
        if let TypeInner::Array { size: ArraySize::Pending(handle), .. }
        | TypeInner::BindingArray { size: ArraySize::Pending(handle), .. } = ty.inner
        {
            fixed.insert(handle);
        }
    }
    let taken: FxHashSet<_> = module.overrides.iter().filter_map(|(_, it)| it.id).collect();
    let mut free_ids = (0..=u16::MAX).filter(|id| !taken.contains(id));
    let (mut constants, mut values) = (Vec::new(), PipelineConstants::default());
    for (handle, declaration) in module.overrides.iter() {
        let span = module.overrides.get_span(handle);
        let Some(name) = declaration.name.clone() else { continue };
        let default = declaration.init.map_or(Some(None), |init| bits(module, init).map(Some));
        if !fixed.contains(&handle)
            && let Some(default) = default
            && let Some(ty) = type_name(&module.types[declaration.ty].inner)
            && let Some(name_at) = span.to_range().and_then(|at| find_name(source.text, at, &name))
            && let Some(id) = declaration.id.or_else(|| free_ids.next())
        {
            let has_own_id = declaration.id.is_some();
            constants.push(Constant { name, name_at, ty, id: id.into(), has_own_id, default });
            continue;
        }
        let is_meant =
            |key: &str| key == name || declaration.id.is_some_and(|id| key.parse() == Ok(id));
        if let Some((_, text)) = source.specialize.iter().rev().find(|(key, _)| is_meant(key)) {
            let ty = type_name(&module.types[declaration.ty].inner).unwrap_or_default();
            let Some(value) = parse(text, &ty) else {
                let message = format!("the constant `{name}` is a `{ty}`, which `{text}` is not");
                return Err(source
                    .label(Diagnostic::error(Code::Config, message), [(span, "declared here")]));
            };
            values.insert(declaration.id.map_or(name, |id| id.to_string()), value);
        } else if declaration.init.is_none() {
            let message = format!("the override `{name}` needs a value");
            let help = format!(
                "a size or another declaration uses it: give it a default, or use `--specialize {name}=VALUE`"
            );
            let error = Diagnostic::error(Code::Unsupported, message).help(help);
            return Err(source.label(error, [(span, "declared here")]));
        }
    }
    Ok((constants, values))
}

/// naga takes every value as a float.
fn parse(text: &str, ty: &str) -> Option<f64> {
    match (ty, text) {
        ("bool", "true" | "1") => Some(1.0),
        ("bool", "false" | "0") => Some(0.0),
        ("bool", _) => None,
        ("u32", _) => text.parse::<u32>().ok().map(f64::from),
        ("i32", _) => text.parse::<i32>().ok().map(f64::from),
        _ => text.parse().ok(),
    }
}

fn bits(module: &Module, expression: Handle<Expression>) -> Option<u64> {
    match module.global_expressions[expression] {
        Expression::Constant(constant) => bits(module, module.constants[constant].init),
        Expression::ZeroValue(_) => Some(0),
        Expression::Literal(Literal::Bool(value)) => Some(value.into()),
        Expression::Literal(Literal::I32(value)) => Some(value.cast_unsigned().into()),
        Expression::Literal(Literal::U32(value)) => Some(value.into()),
        Expression::Literal(Literal::F16(value)) => Some(value.to_bits().into()),
        Expression::Literal(Literal::F32(value)) => Some(value.to_bits().into()),
        Expression::Literal(Literal::F64(value)) => Some(value.to_bits()),
        _ => None,
    }
}

fn type_name(ty: &TypeInner) -> Option<String> {
    let scalar = ty.scalar()?;
    let letter = match scalar.kind {
        naga::ScalarKind::Bool => return Some("bool".into()),
        naga::ScalarKind::Sint => 'i',
        naga::ScalarKind::Uint => 'u',
        _ => 'f',
    };
    Some(format!("{letter}{}", scalar.width * 8))
}

fn find_name(text: &str, declaration: Range<usize>, name: &str) -> Option<Range<usize>> {
    let rest = text.get(declaration.clone())?.split_once("override")?.1.trim_start();
    let start = declaration.end - rest.len();
    rest.starts_with(name).then(|| start..start + name.len())
}

/// Keeps every line where it was.
pub(super) fn as_variables(text: &str, constants: &[Constant]) -> String {
    let mut by_position: Vec<_> = constants.iter().collect();
    by_position.sort_by_key(|constant| constant.name_at.start);
    let (mut rewritten, mut copied) = (String::new(), 0);
    for constant in by_position {
        rewritten += &text[copied..constant.name_at.start];
        rewritten += &constant.unused_name();
        copied = constant.name_at.end;
    }
    rewritten += &text[copied..];
    for Constant { name, ty, .. } in constants {
        rewritten += &format!("\nvar<private> {name}: {ty};");
    }
    rewritten
}

/// Each variable becomes a constant with the same id, and each load of it a copy.
pub(super) fn specialize(words: Vec<u32>, constants: &[Constant]) -> Vec<u32> {
    if constants.is_empty() {
        return words;
    }
    let by_name: FxHashMap<_, _> = constants.iter().map(|it| (it.name.as_bytes(), it)).collect();
    let (mut named, mut pointees) = (FxHashMap::default(), FxHashMap::default());
    let mut variables = Vec::new();
    for (op, instruction) in instructions(&words) {
        match (op, instruction) {
            (Some(Op::Name), [_, id, text @ ..]) => {
                named.extend(by_name.get(&string(text)[..]).map(|constant| (*id, *constant)));
            }
            (Some(Op::TypePointer), &[_, id, _, pointee]) => _ = pointees.insert(id, pointee),
            (Some(Op::Variable), &[_, _, id, class, ..])
                if class == StorageClass::Private as u32 =>
            {
                variables.extend(named.get(&id).map(|constant| (id, *constant)));
            }
            _ => {}
        }
    }
    named.retain(|id, _| variables.iter().any(|(variable, _)| variable == id));

    let mut patched = words[..HEADER].to_vec();
    let mut push = |op: Op, operands: &[u32]| {
        patched.push((operands.len() as u32 + 1) << 16 | op as u32);
        patched.extend_from_slice(operands);
    };
    if constants.iter().any(|constant| constant.default.is_none()) {
        push(Op::Capability, &[Capability::Linkage as u32]);
    }
    for (op, instruction) in instructions(&words) {
        let op = op.expect("naga takes its opcodes from the same crate");
        // Decorations end where types begin.
        if op.is_type() {
            for (variable, constant) in variables.drain(..) {
                push(Op::Decorate, &[variable, Decoration::SpecId as u32, constant.id]);
                if constant.default.is_none() {
                    // Its value has to come from outside. The name is the empty string.
                    let kind = Decoration::LinkageAttributes as u32;
                    push(Op::Decorate, &[variable, kind, 0, LinkageType::Import as u32]);
                }
            }
        }
        match (op, &instruction[1..]) {
            (Op::Variable, &[pointer, id, ..]) if named.contains_key(&id) => {
                let (ty, Constant { default, ty: name, .. }) = (pointees[&pointer], named[&id]);
                let (low, high) =
                    (default.unwrap_or(0) as u32, (default.unwrap_or(0) >> 32) as u32);
                match name.as_str() {
                    "bool" if low == 0 => push(Op::SpecConstantFalse, &[ty, id]),
                    "bool" => push(Op::SpecConstantTrue, &[ty, id]),
                    _ if name.ends_with("64") => push(Op::SpecConstant, &[ty, id, low, high]),
                    _ => push(Op::SpecConstant, &[ty, id, low]),
                }
            }
            (Op::Load, &[ty, id, from, ..]) if named.contains_key(&from) => {
                push(Op::CopyObject, &[ty, id, from]);
            }
            (Op::EntryPoint, operands) => {
                let (head, interface) = operands.split_at(3 + string(&operands[2..]).len() / 4);
                let interface = interface.iter().filter(|id| !named.contains_key(id));
                push(op, &head.iter().chain(interface).copied().collect::<Vec<_>>());
            }
            (_, operands) => push(op, operands),
        }
    }
    patched
}
