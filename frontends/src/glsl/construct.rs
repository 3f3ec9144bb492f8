//! Constructors.

use shadekiln_ir::{Op, Operand, TypeKind};
use spirv::Capability;

use super::extensions::since;
use super::operators::cooperative_scalar;
use super::words::{ImageKind, ImageName};
use super::{convert, types};
use crate::clike::ast::{Expr, TokenRange, TypeExpr};
use crate::clike::check::Checker;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Precision, Qualifiers};
use crate::clike::typed::Typed;
use crate::clike::types::{Length, ObjectKind, Scalar, Ty};

pub fn construct(
    checker: &mut Checker,
    syntax: &TypeExpr,
    arguments: &[Expr],
    at: TokenRange,
) -> Outcome<Typed> {
    let ty = types::unqualified(checker, syntax, &Qualifiers::default())?;
    let values = checker.inputs(arguments)?;
    checker.locate(at);
    match (&ty, &values[..]) {
        (_, []) => {
            checker.fail(at, format!("`{}` needs a value to be made from", checker.type_name(&ty)))
        }
        (Ty::Struct(_) | Ty::Array(_), _) if !ty.has_objects() => {
            aggregate(checker, ty, values, arguments, at)
        }
        (
            Ty::Reference(_),
            [
                value @ Typed {
                    ty: Ty::Reference(_) | Ty::Scalar(Scalar::U64) | Ty::Vector(Scalar::U32, 2),
                    ..
                },
            ],
        )
        | (
            Ty::Scalar(Scalar::U64) | Ty::Vector(Scalar::U32, 2),
            [value @ Typed { ty: Ty::Reference(_), .. }],
        ) => convert::readdress(checker, value, &ty, at),
        _ if ty.is_numeric() => numeric(checker, &ty, values, arguments, at),
        (Ty::Object(_), _) => object(checker, ty, &values, at),
        _ => cannot_make(checker, &ty, &values, at),
    }
}

fn cannot_make(checker: &mut Checker, ty: &Ty, values: &[Typed], at: TokenRange) -> Outcome<Typed> {
    let given = checker.type_names(values.iter().map(|value| &value.ty));
    checker.fail(at, format!("`{}` cannot be made from ({given})", checker.type_name(ty)))
}

fn aggregate(
    checker: &mut Checker,
    mut ty: Ty,
    values: Vec<Typed>,
    arguments: &[Expr],
    at: TokenRange,
) -> Outcome<Typed> {
    if ty.is_unsized() {
        ty = convert::sized_like(
            &ty,
            &Ty::array(values[0].ty.clone(), Length::Fixed(values.len() as u32)),
        );
        checker.check_size(&ty, at)?;
    }
    let count = match ty.element() {
        Some((_, Length::Fixed(count))) => count as usize,
        Some(_) => {
            return checker
                .fail(at, "an array whose size is a specialization constant has no constructor");
        }
        None => ty.fields().len(),
    };
    if count != values.len() {
        return checker.refuse(convert::wrong_count(checker, &ty, count, values.len(), at));
    }
    let (mut parts, mut precision) = (Vec::new(), Precision::Unstated);
    for (index, (value, argument)) in values.into_iter().zip(arguments).enumerate() {
        let wanted = ty.as_array().map_or_else(|| &ty.fields()[index].ty, |array| &array.element);
        let value = convert::implicit(checker, value, wanted, argument.at)?;
        precision = precision.max(value.precision);
        parts.push(checker.operand(&value, argument.at)?);
    }
    let value = checker.code.op_with(Op::CompositeConstruct, &ty.ir(), parts);
    let precision = precision.of(&ty);
    Ok(Typed::value(ty, value).with_precision(precision))
}

fn numeric(
    checker: &mut Checker,
    ty: &Ty,
    mut values: Vec<Typed>,
    arguments: &[Expr],
    at: TokenRange,
) -> Outcome<Typed> {
    let scalar = ty.scalar().expect("it is a number");
    let (needed, mut given) = (usize::from(ty.components()), 0);
    for (value, argument) in values.iter().zip(arguments) {
        if !value.ty.is_numeric() || (ty.is_matrix() && value.ty.is_matrix() && values.len() > 1) {
            return cannot_make(checker, ty, &values, argument.at);
        }
        if given >= needed {
            return checker.fail(
                argument.at,
                format!("`{}` has all its components before this argument", checker.type_name(ty)),
            );
        }
        given += usize::from(value.ty.components());
    }
    match (ty, &values[0].ty) {
        _ if values[0].ty.with_scalar(scalar) == *ty => {
            let value = checker.convert_scalars(values.remove(0), scalar, at)?;
            checker.read(value, at)
        }
        (Ty::Matrix(..), Ty::Matrix(..)) => {
            since!(120, 0).require(checker, at, "making a matrix from a matrix")?;
            let value = checker.convert_scalars(values.remove(0), scalar, at)?;
            let value = checker.read(value, at)?;
            from_corner(checker, ty, Some(&value), &Typed::float(scalar, 1.0), at)
        }
        _ if given == 1 => {
            let value = checker.convert_scalars(values.remove(0), scalar, at)?;
            let value = checker.read(value, at)?;
            if ty.is_matrix() {
                from_corner(checker, ty, None, &value, at)
            } else {
                checker.splat(value, ty, at)
            }
        }
        _ if given < needed => {
            let problem = Problem::error(
                at,
                format!(
                    "`{}` needs {needed} components, and is given {given}",
                    checker.type_name(ty)
                ),
            );
            checker.refuse(problem)
        }
        (Ty::Scalar(_) | Ty::Vector(..), Ty::Vector(_, lanes)) if *lanes >= ty.components() => {
            let first = checker.swizzle(values.remove(0), &[0, 1, 2, 3][..needed], at)?;
            let value = checker.convert_scalars(first, scalar, at)?;
            checker.read(value, at)
        }
        _ => checker.construct_numeric(ty, values, at),
    }
}

/// A matrix that starts as `corner` does. The rest is zero, but for its diagonal.
fn from_corner(
    checker: &mut Checker,
    ty: &Ty,
    corner: Option<&Typed>,
    diagonal: &Typed,
    at: TokenRange,
) -> Outcome<Typed> {
    let Ty::Matrix(scalar, columns, rows) = *ty else {
        unreachable!("the caller matched a matrix")
    };
    let mut pieces = Vec::new();
    for column in 0..columns {
        let mut filled = 0;
        if let Some(corner @ Typed { ty: Ty::Matrix(_, width, height), .. }) = corner
            && column < *width
        {
            filled = rows.min(*height);
            let whole = checker.element_at(corner, column.into(), at)?;
            pieces.push(checker.swizzle(whole, &[0, 1, 2, 3][..filled.into()], at)?);
        }
        pieces.extend(
            (filled..rows).map(|row| {
                if row == column { diagonal.clone() } else { Typed::float(scalar, 0.0) }
            }),
        );
    }
    checker.construct_numeric(ty, pieces, at)
}

fn object(checker: &mut Checker, ty: Ty, values: &[Typed], at: TokenRange) -> Outcome<Typed> {
    let object = ty.as_object().expect("the caller matched an object");
    let content = object.content.clone();
    let made = match (object.kind, values) {
        (ObjectKind::Image { .. }, [texture, sampler])
            if combines(&ty, &texture.ty)
                && matches!(
                    sampler.ty.as_object().map(|it| it.kind),
                    Some(ObjectKind::Sampler { .. })
                ) =>
        {
            let operands =
                vec![checker.object_value(texture, at)?, checker.object_value(sampler, at)?];
            let combined = if matches!(content.kind, TypeKind::Image(_)) {
                operands[0].clone()
            } else {
                checker.code.op_with(Op::SampledImage, &content, operands)
            };
            return Ok(Typed::value(ty, combined).with_precision(texture.precision));
        }
        (
            ObjectKind::AccelerationStructure,
            [address @ Typed { ty: Ty::Scalar(Scalar::U64) | Ty::Vector(Scalar::U32, 2), .. }],
        ) => {
            let address = checker.operand(address, at)?;
            checker.code.op(Op::ConvertUToAccelerationStructureKHR, &content, &[&address])
        }
        (ObjectKind::Cooperative, [value]) if has_same_shape(&value.ty, &ty) => {
            let operand = checker.operand(value, at)?;
            convert_cooperative(checker, operand, &value.ty, &ty)
        }
        (ObjectKind::Cooperative, _) if values.iter().all(|value| value.ty.is_numeric()) => {
            let scalar = cooperative_scalar(&ty).expect("it is cooperative");
            let (mut parts, mut scalars) = (Vec::new(), Vec::new());
            for value in values {
                checker.flatten(value.clone(), at, &mut scalars)?;
            }
            for value in scalars {
                let value = checker.convert_scalars(value, scalar, at)?;
                parts.push(checker.operand(&value, at)?);
            }
            let count = vector_length(&ty)
                .map_or(1, |count| shadekiln_ir::layout::default_count(&count) as usize);
            if parts.len() == 1 && content.is_opaque() {
                checker
                    .declared
                    .needs
                    .features
                    .capabilities
                    .insert(Capability::ReplicatedCompositesEXT);
                parts.insert(0, Operand::Imm(spirv::Op::CompositeConstructReplicateEXT as u32));
                checker.code.op_with(Op::Opaque, &content, parts)
            } else if parts.len() == count {
                checker.code.op_with(Op::CompositeConstruct, &content, parts)
            } else {
                return checker.refuse(convert::wrong_count(checker, &ty, count, parts.len(), at));
            }
        }
        _ => return cannot_make(checker, &ty, values, at),
    };
    Ok(Typed::value(ty, made))
}

/// Whether a sampler makes `combined` of this texture.
fn combines(combined: &Ty, texture: &Ty) -> bool {
    let shape =
        |image: ImageName| (image.texel, image.dim, image.is_arrayed, image.is_multisampled);
    let (Some(combined), Some(texture)) = (ImageName::of(combined), ImageName::of(texture)) else {
        return false;
    };
    combined.kind == ImageKind::Combined
        && texture.kind == ImageKind::Texture
        && shape(combined) == shape(texture)
}

/// The components of a cooperative vector, or the rank of a tensor.
pub fn vector_length(ty: &Ty) -> Option<shadekiln_ir::Const> {
    match &ty.as_object()?.content.kind {
        TypeKind::Opaque { operands, .. } => operands.get(1)?.constant().cloned(),
        _ => None,
    }
}

/// Whether two cooperative types differ in their components at most.
pub fn has_same_shape(first: &Ty, second: &Ty) -> bool {
    let shape = |ty: &Ty| {
        Some(
            ty.as_object()
                .filter(|it| it.kind == ObjectKind::Cooperative)?
                .name
                .split_once(',')?
                .1
                .to_owned(),
        )
    };
    shape(first).is_some() && shape(first) == shape(second)
}

pub fn convert_cooperative(
    checker: &mut Checker,
    value: Operand,
    source: &Ty,
    target: &Ty,
) -> Operand {
    let (Some(from), Some(to)) = (cooperative_scalar(source), cooperative_scalar(target)) else {
        return value;
    };
    let op = match (from.is_float(), to.is_float()) {
        _ if from == to => return value,
        (true, true) => Op::FConvert,
        (true, false) if to.is_signed() => Op::ConvertFToS,
        (true, false) => Op::ConvertFToU,
        (false, true) if from.is_signed() => Op::ConvertSToF,
        (false, true) => Op::ConvertUToF,
        _ if from.bits() == to.bits() => Op::Bitcast,
        _ if from.is_signed() => Op::SConvert,
        _ if to.is_unsigned() => Op::UConvert,
        _ => {
            // This instruction has only unsigned results.
            let mut unsigned = target.ir().kind.clone();
            let scalar = Scalar::int(to.bits(), false).ir(1);
            match &mut unsigned {
                TypeKind::CooperativeMatrix { element, .. } => *element = scalar,
                TypeKind::Opaque { operands, .. } => operands[0] = Operand::Type(scalar),
                _ => {}
            }
            let resized =
                checker.code.op(Op::UConvert, &shadekiln_ir::Type::new(unsigned), &[&value]);
            return checker.code.op(Op::Bitcast, &target.ir(), &[&resized]);
        }
    };
    checker.code.op(op, &target.ir(), &[&value])
}
