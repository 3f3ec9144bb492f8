//! Keeps WGSL from evaluating what it would reject.
//!
//! An overflow, a division by zero or an infinity is an error in a constant expression, even in
//! code that never runs. The same operation on a variable is fine.

use shadekiln_ir::{Const, ConstKind, Op, Operand, Result};

use super::Writer;
use crate::text::{Expr, Ident, Site};

impl Writer<'_, '_> {
    pub(super) fn note_constant(&mut self, name: Ident) {
        self.language.constant_names.insert(name);
    }

    /// Whether WGSL would evaluate it when it makes the module or the pipeline.
    pub(super) fn is_constant(&self, value: &Expr) -> bool {
        !value.any(&mut |part| matches!(part, Expr::Name(name) if !self.language.constant_names.contains(name)))
    }

    /// The operands of an arithmetic instruction that have to be put in variables first.
    pub(super) fn risky_operands<'s>(&mut self, site: &'s Site) -> Result<Vec<&'s Operand>> {
        let moves =
            matches!(site.op, Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert)
                || matches!(
                    site.op,
                    Op::CopyObject | Op::CopyLogical | Op::VectorShuffle | Op::Select
                );
        if site.result().is_none() || moves || site.ty.is_bool() {
            return Ok(Vec::new());
        }
        let (mut constant, mut is_whole) = (Vec::new(), true);
        for (at, operand) in site.operands.iter().enumerate() {
            if self.function.try_type_of(operand).is_some_and(|ty| ty.bits() > 0) {
                let value = self.value(operand)?;
                if self.is_constant(&value) {
                    constant.push(at);
                } else {
                    is_whole = false;
                }
            }
        }
        let lanes = |at: usize| lanes(site.operands[at].constant()?);
        let all = |at, test: fn(f64) -> bool| lanes(at).is_some_and(|it| it.into_iter().all(test));
        let pairs = |at: usize, test: fn((f64, f64)) -> bool| {
            !constant.contains(&(at + 1))
                || lanes(at).zip(lanes(at + 1)).is_some_and(|(a, b)| a.into_iter().zip(b).all(test))
        };
        let unless = |is_safe: bool, at: usize| (!is_safe && constant.contains(&at)).then_some(at);
        let partial = match site.op {
            Op::UDiv | Op::SDiv | Op::UMod => unless(all(1, |it| it != 0.0), 1),
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                unless(all(1, |it| (0.0..32.0).contains(&it)), 1)
            }
            Op::Ldexp => unless(all(1, |it| it.abs() < 15.0), 1),
            Op::FClamp | Op::SClamp | Op::UClamp => {
                let is_cast =
                    site.op != Op::FClamp && site.ty.is_signed() != (site.op == Op::SClamp);
                unless(!is_cast && pairs(1, |(low, high)| low <= high), 1)
            }
            Op::SmoothStep => unless(pairs(0, |(low, high)| low < high), 0),
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let at = site.operands.len() - 2;
                unless(
                    pairs(at, |(start, count)| start.min(count) >= 0.0 && start + count <= 32.0),
                    at,
                )
            }
            _ => None,
        };
        let held = partial.or(constant.first().copied().filter(|_| is_whole));
        Ok(held.map(|at| &site.operands[at]).into_iter().collect())
    }

    pub(super) fn constant_definition(&mut self, constant: &Const, name: Ident) -> Result<String> {
        self.note_constant(name);
        let (ty, value) = (self.value_type(&constant.ty)?, self.initializer(constant)?);
        if !self.is_constant(&value) {
            return Err(self.unsupported("an infinity, a NaN or this operation in a constant"));
        }
        Ok(match constant.kind {
            ConstKind::Spec { id: 0x1_0000.., .. } => {
                return Err(self.unsupported("an override with an id over 65,535"));
            }
            ConstKind::Spec { id, .. } if constant.is_required() => {
                format!("@id({id}) override {name}: {ty};")
            }
            ConstKind::Spec { id, .. } => format!("@id({id}) override {name}: {ty} = {value};"),
            _ if constant.is_spec => format!("override {name}: {ty} = {value};"),
            _ => format!("const {name} = {value};"),
        })
    }
}

/// The numbers in a scalar or a vector, if they are known.
pub fn lanes(constant: &Const) -> Option<Vec<f64>> {
    let number = |it: &Const| match () {
        () if it.ty.is_float() => it.to_f64(),
        () if it.ty.is_signed() => Some(it.signed()? as f64),
        () => Some(it.bits()? as f64),
    };
    if constant.ty.is_vector() {
        (0..constant.ty.lanes()).map(|lane| number(&constant.part(lane)?)).collect()
    } else {
        Some(vec![number(constant)?])
    }
}

/// Whether an infinity or a NaN is in it, for which WGSL has no literal.
pub fn is_finite(constant: &Const) -> bool {
    match &constant.kind {
        ConstKind::Composite(parts) => parts.iter().all(is_finite),
        _ => constant.to_f64().is_none_or(f64::is_finite),
    }
}
