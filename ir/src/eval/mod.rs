//! What pure ops compute. Constant folding and the interpreter both ask here.

mod lanes;

use crate::{Const, ConstKind, Op, Operand, Type};

/// A value at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// Zero-extended bits.
    Scalar(u64),
    Composite(Vec<Datum>),
}

/// The most scalars that folding will spell out.
const LARGEST: u32 = 256;

impl Datum {
    pub fn zero(ty: &Type) -> Datum {
        if ty.is_scalar() {
            return Datum::Scalar(0);
        }
        let parts = (0..ty.part_count().unwrap_or(0)).filter_map(|index| ty.part(index));
        Datum::Composite(parts.map(Datum::zero).collect())
    }

    /// The value of a constant before specialization, with zero for what is undefined.
    pub fn of(constant: &Const) -> Option<Datum> {
        match &constant.kind {
            ConstKind::Scalar(bits) | ConstKind::Spec { default: bits, .. } => {
                Some(Datum::Scalar(*bits))
            }
            ConstKind::Composite(parts) => {
                parts.iter().map(Datum::of).collect::<Option<_>>().map(Datum::Composite)
            }
            ConstKind::Null | ConstKind::Undef => Some(Datum::zero(&constant.ty)),
            ConstKind::Op { .. } => {
                Datum::of(&crate::Specialization::defaults().constant(constant).filter_plain()?)
            }
            ConstKind::Opaque { .. } => None,
        }
    }

    pub fn to_const(&self, ty: &Type) -> Option<Const> {
        match self {
            Datum::Scalar(bits) => ty.is_scalar().then(|| Const::splat(ty, *bits)),
            Datum::Composite(parts) => {
                let parts = (0..).zip(parts).map(|(index, part)| part.to_const(ty.part(index)?));
                Some(Const::composite(ty, parts.collect::<Option<_>>()?))
            }
        }
    }

    pub fn bits(&self) -> Option<u64> {
        if let Datum::Scalar(bits) = self { Some(*bits) } else { None }
    }

    /// Its parts. A scalar is its own one part.
    pub fn parts(&self) -> &[Datum] {
        if let Datum::Composite(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    pub fn part_mut(&mut self, path: &[u32]) -> Option<&mut Datum> {
        path.iter().try_fold(self, |datum, index| match datum {
            Datum::Composite(parts) => parts.get_mut(*index as usize),
            Datum::Scalar(_) => None,
        })
    }

    fn from_lanes(mut lanes: Vec<Datum>) -> Datum {
        if lanes.len() == 1 { lanes.remove(0) } else { Datum::Composite(lanes) }
    }
}

impl Const {
    fn filter_plain(self) -> Option<Const> {
        (!self.is_spec).then_some(self)
    }
}

/// How many scalars a type has, if that is known and no more than `most`.
pub(crate) fn scalar_count(ty: &Type, most: u32) -> Option<u32> {
    if ty.is_scalar() {
        return (most > 0).then_some(1);
    }
    let count = ty.part_count().filter(|count| (1..=most).contains(count))?;
    (0..count).try_fold(0, |sum, index| Some(sum + scalar_count(ty.part(index)?, most - sum)?))
}

/// Which float results to give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Floats {
    /// Those of IEEE 754, rounded to nearest.
    Nearest,
    /// Only those that are the same under every rounding and denormal mode.
    Exact,
}

/// The result of `op`, or `None` if it is undefined or not known here.
///
/// `values` are its operands that have a type, and `literals` the others.
pub fn apply(
    op: Op,
    values: &[(&Type, Datum)],
    literals: &[u32],
    result: &Type,
    floats: Floats,
) -> Option<Datum> {
    let value = |index: usize| values.get(index).map(|value| &value.1);
    let lanes = || values.iter().flat_map(|value| value.1.parts());
    Some(match op {
        Op::CopyObject | Op::CopyLogical => value(0)?.clone(),
        Op::CompositeConstruct if result.is_vector() => {
            Datum::Composite(lanes().cloned().collect())
        }
        Op::CompositeConstruct => Datum::Composite(values.iter().map(|v| v.1.clone()).collect()),
        Op::CompositeExtract => {
            literals.iter().try_fold(value(0)?, |d, i| d.parts().get(*i as usize))?.clone()
        }
        Op::VectorExtractDynamic => value(0)?.parts().get(value(1)?.bits()? as usize)?.clone(),
        Op::CompositeInsert => replaced(value(1)?, literals, value(0)?)?,
        Op::VectorInsertDynamic => {
            replaced(value(0)?, &[value(2)?.bits()?.try_into().ok()?], value(1)?)?
        }
        Op::VectorShuffle => Datum::Composite(
            literals
                .iter()
                .map(|lane| lanes().nth(*lane as usize).cloned())
                .collect::<Option<_>>()?,
        ),
        Op::Select if values[0].0.is_scalar() => {
            value(if value(0)?.bits()? != 0 { 1 } else { 2 })?.clone()
        }
        Op::Any => Datum::Scalar(lanes().any(|lane| *lane != Datum::Scalar(0)).into()),
        Op::All => Datum::Scalar(lanes().all(|lane| *lane != Datum::Scalar(0)).into()),
        Op::Bitcast | Op::PackDouble2x32 | Op::UnpackDouble2x32 => bitcast(&values[0], result)?,
        Op::UnpackHalf2x16 if floats == Floats::Nearest => {
            let halves = Type::float(16).vector(2);
            let unpacked = bitcast(&values[0], &halves)?;
            apply_to_lanes(Op::FConvert, &[(&halves, unpacked)], result, floats)?
        }
        Op::UMulExtended | Op::SMulExtended if values[0].0.bits() == 32 => {
            let (ty, wide) = (values[0].0, values[0].0.with_scalar(&Type::int(64, false)));
            let extend = if op == Op::UMulExtended { Op::UConvert } else { Op::SConvert };
            let widened =
                |at| Some((&wide, apply_to_lanes(extend, &values[at..=at], &wide, floats)?));
            let product = apply_to_lanes(Op::IMul, &[widened(0)?, widened(1)?], &wide, floats)?;
            let words = Type::u32().vector(2 * ty.lanes());
            let words = bitcast(&(&wide, product), &words)?;
            let half =
                |first| match words.parts()[first..].iter().step_by(2).cloned().collect::<Vec<_>>()
                {
                    mut only if ty.is_scalar() => only.swap_remove(0),
                    lanes => Datum::Composite(lanes),
                };
            Datum::Composite(vec![half(0), half(1)])
        }
        Op::FrexpStruct => {
            let half = |op, index| apply_to_lanes(op, values, result.part(index)?, floats);
            Datum::Composite(vec![half(Op::Frexp, 0)?, half(Op::FrexpStruct, 1)?])
        }
        Op::VectorTimesScalar => apply_to_lanes(Op::FMul, values, result, floats)?,
        Op::Dot if floats == Floats::Nearest => {
            let products = apply_to_lanes(Op::FMul, values, values[0].0, floats)?;
            let (first, rest) = products.parts().split_first()?;
            rest.iter().try_fold(first.clone(), |sum, next| {
                apply_to_lanes(Op::FAdd, &[(result, sum), (result, next.clone())], result, floats)
            })?
        }
        _ => apply_to_lanes(op, values, result, floats)?,
    })
}

fn replaced(whole: &Datum, path: &[u32], part: &Datum) -> Option<Datum> {
    let mut whole = whole.clone();
    *whole.part_mut(path)? = part.clone();
    Some(whole)
}

fn bitcast((ty, datum): &(&Type, Datum), result: &Type) -> Option<Datum> {
    let (from, to) = (ty.bits() as usize / 8, result.bits() as usize / 8);
    let lanes =
        datum.parts().iter().map(Datum::bits).collect::<Option<Vec<_>>>().filter(|_| to != 0)?;
    let bytes: Vec<u8> =
        lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(from)).collect();
    let lane = |bytes: &[u8]| {
        Datum::Scalar(bytes.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte)))
    };
    (from != 0).then(|| Datum::from_lanes(bytes.chunks(to).map(lane).collect()))
}

fn apply_to_lanes(
    op: Op,
    values: &[(&Type, Datum)],
    result: &Type,
    floats: Floats,
) -> Option<Datum> {
    let is_lanes = |ty: &Type| ty.is_scalar() || ty.is_vector();
    if !is_lanes(result)
        || values.is_empty()
        || values.len() > 4
        || !values.iter().all(|v| is_lanes(v.0))
    {
        return None;
    }
    let lane = |index: usize| {
        let mut operands = [lanes::Lane::default(); 4];
        for (operand, (ty, datum)) in operands.iter_mut().zip(values) {
            let bits = datum.bits().or_else(|| datum.parts().get(index)?.bits())?;
            *operand = lanes::Lane { bits, width: ty.bits(), is_float: ty.is_float() };
        }
        let bits = lanes::apply(op, operands, result.bits(), floats)?;
        Some(Datum::Scalar(bits & u64::MAX >> (64 - result.bits().max(1))))
    };
    (0..result.lanes() as usize).map(lane).collect::<Option<_>>().map(Datum::from_lanes)
}

/// The constant that a pure op gives, if its operands are plain constants and it is exact.
pub fn fold(op: Op, operands: &[Operand], result: &Type) -> Option<Const> {
    let is_plain = |constant: &Const| !constant.is_spec && !constant.is_undef();
    if !operands.iter().all(|o| o.imm().is_some() || o.constant().is_some_and(is_plain)) {
        return None;
    }
    if let (Op::CompositeExtract, [Operand::Const(whole), path @ ..]) = (op, operands) {
        return path.iter().try_fold(whole.clone(), |whole, index| whole.part(index.imm()?));
    }
    let constants = operands.iter().filter_map(Operand::constant);
    let values = constants
        .map(|it| Some((&it.ty, scalar_count(&it.ty, LARGEST).and_then(|_| Datum::of(it))?)));
    let literals: Vec<u32> = operands.iter().filter_map(Operand::imm).collect();
    scalar_count(result, LARGEST)?;
    apply(op, &values.collect::<Option<Vec<_>>>()?, &literals, result, Floats::Exact)?
        .to_const(result)
}
