//! What a component holds, and how components are put together as a value of the wanted type.

use std::sync::LazyLock;

use shadekiln_ir::dxsa::{Kind, looks_like_float};
use shadekiln_ir::{Const, Op, Operand, Type};
use smallvec::SmallVec;

use super::Raiser;

#[derive(Clone, Debug, PartialEq)]
pub enum Lane {
    /// A constant has no type until it is used.
    Bits(u32),
    /// A scalar, or one lane of a vector. A boolean stands for all ones or for zero.
    Of(Operand, u32),
    /// What one of several paths left in it, by its number among the merges.
    Merged(usize),
}

pub type Lanes = SmallVec<[Lane; 4]>;

/// Making a type hashes it, and these are asked for at every operand.
pub fn type_of(kind: Kind, lanes: usize) -> &'static Type {
    static TYPES: LazyLock<[[Type; 4]; 5]> = LazyLock::new(|| {
        let scalars = [Type::f32(), Type::i32(), Type::u32(), Type::bool(), Type::float(64)];
        scalars.map(|scalar| [1, 2, 3, 4].map(|lanes| scalar.vector(lanes)))
    });
    &TYPES[if kind == Kind::Any { Kind::Uint } else { kind } as usize][lanes - 1]
}

pub fn kind_of(ty: &Type) -> Kind {
    match ty.bits() {
        0 => Kind::Bool,
        64 => Kind::Double,
        _ if ty.is_float() => Kind::Float,
        _ if ty.is_signed() => Kind::Int,
        _ => Kind::Uint,
    }
}

/// What is known of some components, from which the type to move them in is chosen.
#[derive(Clone, Copy, Debug)]
pub struct Hint {
    /// That of those that have a type. Where they differ, it is unsigned.
    pub kind: Option<Kind>,
    /// Each is all ones or zero.
    pub is_mask: bool,
    /// Whether a constant among them looks like a float, and whether one looks like an integer.
    pub has_float: bool,
    pub has_integer: bool,
}

impl Hint {
    pub const NOTHING: Hint =
        Hint { kind: None, is_mask: true, has_float: false, has_integer: false };

    fn of_kind(kind: Kind) -> Hint {
        Hint { kind: Some(kind), is_mask: kind == Kind::Bool, ..Hint::NOTHING }
    }

    #[must_use]
    pub fn and(self, other: Hint) -> Hint {
        let kind = match (self.kind, other.kind) {
            (Some(a), Some(b)) if a != b => Some(Kind::Uint),
            (a, b) => a.or(b),
        };
        Hint {
            kind,
            is_mask: self.is_mask && other.is_mask,
            has_float: self.has_float || other.has_float,
            has_integer: self.has_integer || other.has_integer,
        }
    }

    /// A kind that loses no bit, and is `wanted` if nothing speaks for another.
    pub fn choose(self, wanted: Kind) -> Kind {
        match self.kind.unwrap_or(wanted) {
            Kind::Any if self.has_float && !self.has_integer => Kind::Float,
            // As a float, a small integer is a denormal that hardware may flush.
            Kind::Float if self.has_integer => Kind::Uint,
            Kind::Bool if !self.is_mask => Kind::Uint,
            Kind::Any | Kind::Double => Kind::Uint,
            kind => kind,
        }
    }
}

impl Raiser<'_> {
    pub(super) fn hint<'l>(&self, lanes: impl IntoIterator<Item = &'l Lane>) -> Hint {
        let hint = |lane: &Lane| match *lane {
            Lane::Bits(bits) => Hint {
                kind: None,
                is_mask: bits == 0 || bits == u32::MAX,
                has_float: looks_like_float(bits),
                has_integer: bits != 0
                    && !f32::from_bits(bits).is_normal()
                    && bits << 1 != 0xff00_0000,
            },
            Lane::Of(ref value, _) => Hint::of_kind(kind_of(self.b.function.type_of(value))),
            Lane::Merged(merge) => match self.joins.value(merge) {
                Some(value) => Hint::of_kind(kind_of(self.b.function.ty(value))),
                None => self.joins.hint(merge),
            },
        };
        lanes.into_iter().map(hint).fold(Hint::NOTHING, Hint::and)
    }

    /// The components of a value. A double takes two.
    pub(super) fn scatter(&mut self, value: &Operand) -> Lanes {
        let ty = self.b.type_of(value);
        if ty.bits() != 64 {
            return (0..ty.lanes()).map(|lane| Lane::Of(value.clone(), lane)).collect();
        }
        let mut halves = Lanes::new();
        for lane in 0..ty.lanes() {
            let double = self.pick(value, &[lane]);
            let words = self.b.op(Op::UnpackDouble2x32, type_of(Kind::Uint, 2), &[&double]);
            self.doubles.extend(words.value().map(|words| (words, double)));
            halves.extend([0, 1].map(|half| Lane::Of(words.clone(), half)));
        }
        halves
    }

    /// The components as one value.
    pub(super) fn gather(&mut self, lanes: &[Lane], kind: Kind) -> Operand {
        let parts: Vec<Operand> = if kind == Kind::Double {
            lanes.chunks(2).map(|halves| self.double(halves)).collect()
        } else {
            let lanes: Lanes = lanes.iter().map(|lane| self.settle(lane, kind)).collect();
            let same_source =
                |a: &Lane, b: &Lane| matches!((a, b), (Lane::Of(a, _), Lane::Of(b, _)) if a == b);
            lanes.chunk_by(same_source).map(|run| self.run(run, kind)).collect()
        };
        let count = if kind == Kind::Double { parts.len() } else { lanes.len() };
        if let [only] = &parts[..] {
            return only.clone();
        }
        let scalar = |part: &Operand| part.constant().filter(|it| it.ty.is_scalar()).cloned();
        match parts.iter().map(scalar).collect() {
            Some(constants) => Const::composite(type_of(kind, count), constants).into(),
            None => self.b.op_with(Op::CompositeConstruct, type_of(kind, count), parts),
        }
    }

    /// One constant, or some lanes of one value.
    fn run(&mut self, run: &[Lane], kind: Kind) -> Operand {
        match &run[0] {
            Lane::Bits(bits) if kind == Kind::Bool => Const::bool(*bits != 0).into(),
            Lane::Bits(bits) => Const::splat(type_of(kind, 1), (*bits).into()).into(),
            Lane::Of(value, _) => {
                let lane = |it: &Lane| if let Lane::Of(_, lane) = it { *lane } else { 0 };
                let picked = self.pick(value, &run.iter().map(lane).collect::<SmallVec<[_; 4]>>());
                self.reinterpret(&picked, kind)
            }
            Lane::Merged(_) => unreachable!("merges are settled first"),
        }
    }

    fn double(&mut self, halves: &[Lane]) -> Operand {
        let ty = type_of(Kind::Double, 1);
        if let [Lane::Bits(low), Lane::Bits(high)] = *halves {
            return Const::splat(ty, u64::from(high) << 32 | u64::from(low)).into();
        }
        let words = self.gather(halves, Kind::Uint);
        let known = words.value().and_then(|words| self.doubles.get(&words)).cloned();
        known.unwrap_or_else(|| self.b.op(Op::PackDouble2x32, ty, &[&words]))
    }

    pub(super) fn pick(&mut self, value: &Operand, lanes: &[u32]) -> Operand {
        let whole = self.b.function.type_of(value);
        let (ty, count) = (type_of(kind_of(whole), lanes.len()), whole.lanes());
        match lanes {
            _ if lanes.iter().copied().eq(0..count) => value.clone(),
            _ if count == 1 => {
                self.b.op_with(Op::CompositeConstruct, ty, vec![value.clone(); lanes.len()])
            }
            [only] => self.b.op(Op::CompositeExtract, ty, &[value, &Operand::Imm(*only)]),
            _ => {
                let operands = [value, value]
                    .into_iter()
                    .cloned()
                    .chain(lanes.iter().copied().map(Operand::Imm));
                self.b.op_with(Op::VectorShuffle, ty, operands.collect())
            }
        }
    }

    /// The same bits as another kind of 32-bit value.
    pub(super) fn reinterpret(&mut self, value: &Operand, kind: Kind) -> Operand {
        let ty = self.b.function.type_of(value);
        let (from, lanes) = (kind_of(ty), ty.lanes() as usize);
        let integer =
            type_of(if [from, kind].contains(&Kind::Int) { Kind::Int } else { Kind::Uint }, lanes);
        let splat = |bits: u32| Operand::from(Const::splat(integer, bits.into()));
        match (from, kind) {
            _ if from == kind => value.clone(),
            (Kind::Bool, _) => {
                let mask = self.b.select(value, &splat(u32::MAX), &splat(0));
                self.b.bitcast(&mask, type_of(kind, lanes))
            }
            (_, Kind::Bool) => {
                let bits = self.b.bitcast(value, integer);
                self.b.op(Op::INotEqual, type_of(kind, lanes), &[&bits, &splat(0)])
            }
            _ => self.b.bitcast(value, type_of(kind, lanes)),
        }
    }

    /// A constant with the type of `like`, and these bits in each lane.
    pub(super) fn bits_like(&self, like: &Operand, bits: u32) -> Operand {
        Const::splat(self.b.function.type_of(like), bits.into()).into()
    }

    pub(super) fn float_like(&self, like: &Operand, value: f64) -> Operand {
        Const::float(self.b.function.type_of(like), value).into()
    }

    /// An op whose result has the lanes of its first operand, of another kind.
    pub(super) fn op_as(&mut self, op: Op, kind: Kind, operands: &[&Operand]) -> Operand {
        let lanes = self.b.function.type_of(operands[0]).lanes() as usize;
        self.b.op(op, type_of(kind, lanes), operands)
    }

    pub(super) fn compare(&mut self, op: Op, left: &Operand, bits: u32) -> Operand {
        self.op_as(op, Kind::Bool, &[left, &self.bits_like(left, bits)])
    }
}
