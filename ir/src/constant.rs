//! Constants, named by their content.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::recent::Recent;
use crate::{Decorations, Fingerprint, Name, Op, Operand, Shared, Type, TypeKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Const(Shared<ConstData>);

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct ConstData {
    pub ty: Type,
    pub kind: ConstKind,
    /// Only constants that depend on specialization keep a name or decorations.
    pub name: Option<Name>,
    pub decorations: Decorations,
    /// Whether its value depends on a specialization constant.
    pub is_spec: bool,
    pub depth: u32,
    /// The scalars that spelling it out takes, saturating.
    pub size: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ConstKind {
    /// Zero-extended bits, not floats: NaN != NaN would make a body look changed every time.
    Scalar(u64),
    /// One constant for each part. That of a cooperative matrix has a single one.
    Composite(Vec<Const>),
    /// All zeros, of a type that is no scalar.
    Null,
    Undef,
    Spec {
        id: u32,
        default: u64,
    },
    /// A pure op over constants and immediates, evaluated at specialization.
    Op {
        op: Op,
        operands: Vec<Operand>,
    },
    /// A SPIR-V constant that only the SPIR-V back end can write.
    Opaque {
        opcode: spirv::Op,
        operands: Vec<Operand>,
    },
}

impl Const {
    pub fn new(ty: Type, kind: ConstKind) -> Const {
        Const::named(ty, kind, None, Decorations::NONE)
    }

    pub fn named(ty: Type, kind: ConstKind, name: Option<Name>, decorations: Decorations) -> Const {
        let (mut depth, mut size) = (ty.depth.max(decorations.depth()), 1u32);
        let mut is_spec = matches!(
            kind,
            ConstKind::Spec { .. } | ConstKind::Op { .. } | ConstKind::Opaque { .. }
        );
        kind.for_each_part(&mut |part| {
            depth = depth.max(part.depth());
            // A specialization constant is declared once and used by name.
            let part = part.constant();
            is_spec |= part.is_some_and(|part| part.is_spec);
            size = size.saturating_add(part.filter(|p| !p.is_spec).map_or(1, |part| part.size));
        });
        let (name, decorations) = if is_spec { (name, decorations) } else { Default::default() };
        let depth = depth + 1;
        Const(Shared::new(ConstData { ty, kind, name, decorations, is_spec, depth, size }))
    }

    /// A scalar, or a vector with these bits in each lane. Bits beyond the width are dropped.
    pub fn splat(ty: &Type, bits: u64) -> Const {
        if let TypeKind::Vector { element, count } = &ty.kind {
            return Const::composite(ty, vec![Const::splat(element, bits); *count as usize]);
        }
        thread_local!(static RECENT: Recent<Const> = const { Recent::new() });
        let bits = bits & u64::MAX >> (64 - ty.bits().clamp(1, 64));
        let is_it = |known: &Const, _: &_| known.ty == *ty && known.bits() == Some(bits);
        let make = |_| Const::new(ty.clone(), ConstKind::Scalar(bits));
        RECENT.with(|recent| recent.get_or_make((ty, bits), is_it, make))
    }

    pub fn composite(ty: &Type, parts: Vec<Const>) -> Const {
        Const::new(ty.clone(), ConstKind::Composite(parts))
    }

    pub fn zero(ty: &Type) -> Const {
        if ty.is_scalar() { Const::splat(ty, 0) } else { Const::new(ty.clone(), ConstKind::Null) }
    }

    pub fn undef(ty: &Type) -> Const {
        Const::new(ty.clone(), ConstKind::Undef)
    }

    pub fn bool(value: bool) -> Const {
        Const::splat(&Type::bool(), value.into())
    }

    pub fn u32(value: u32) -> Const {
        Const::splat(&Type::u32(), value.into())
    }

    pub fn i32(value: i32) -> Const {
        Const::splat(&Type::i32(), value as u64)
    }

    pub fn f32(value: f32) -> Const {
        Const::splat(&Type::f32(), value.to_bits().into())
    }

    /// The float scalar or vector that is nearest to `value`.
    pub fn float(ty: &Type, value: f64) -> Const {
        Const::splat(ty, crate::float::to_bits(value, ty.bits()))
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint()
    }

    /// The zero-extended bits of a scalar that does not depend on specialization.
    pub fn bits(&self) -> Option<u64> {
        if let ConstKind::Scalar(bits) = self.kind { Some(bits) } else { None }
    }

    /// Like [`Const::bits`], but sign-extended whatever the type's signedness.
    pub fn signed(&self) -> Option<i64> {
        Some(sign_extend(self.bits()?, self.ty.bits()))
    }

    pub fn to_f64(&self) -> Option<f64> {
        self.bits().filter(|_| self.ty.is_float()).map(|b| crate::float::to_f64(b, self.ty.bits()))
    }

    /// Whether it is a specialization constant that has no default. It is marked as imported.
    pub fn is_required(&self) -> bool {
        self.decorations.has(spirv::Decoration::LinkageAttributes)
    }

    pub fn is_undef(&self) -> bool {
        matches!(self.kind, ConstKind::Undef)
    }

    /// One part of a composite whose parts are known.
    pub fn part(&self, index: u32) -> Option<Const> {
        match &self.kind {
            ConstKind::Composite(parts) => parts.get(index as usize).cloned(),
            ConstKind::Null => self.ty.part(index).map(Const::zero),
            ConstKind::Undef => self.ty.part(index).map(Const::undef),
            _ => None,
        }
    }
}

pub fn sign_extend(bits: u64, width: u32) -> i64 {
    let unused = 64 - width.clamp(1, 64);
    (bits << unused) as i64 >> unused
}

impl ConstKind {
    /// Visits the operands that it is made from.
    pub fn for_each_part(&self, visit: &mut dyn FnMut(Operand)) {
        match self {
            ConstKind::Composite(parts) => parts.iter().for_each(|p| visit(p.clone().into())),
            ConstKind::Op { operands, .. } | ConstKind::Opaque { operands, .. } => {
                operands.iter().cloned().for_each(visit);
            }
            _ => {}
        }
    }
}

impl Deref for Const {
    type Target = ConstData;

    #[inline]
    fn deref(&self) -> &ConstData {
        &self.0
    }
}
