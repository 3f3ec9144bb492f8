//! The scopes and the memory semantics of atomics, barriers and subgroup ops, where they are known.

use spirv::{MemorySemantics as Semantics, Scope};

use super::{Check, require};
use crate::{Access, Class, Effects, Inst, Op, Operand};

pub fn check(inst: &Inst) -> Check {
    let row = inst.op.row();
    let (scopes, semantics) = match inst.op {
        Op::ControlBarrier => (0..2, 2..3),
        Op::MemoryBarrier => (0..1, 1..2),
        Op::AtomicCompareExchange => (1..2, 2..4),
        Op::ReadClockKHR => (0..1, 0..0),
        op if op.access(0).contains(Access::ATOMIC) => (1..2, 2..3),
        _ if row.effects == Effects::READS | Effects::CONVERGENT
            && row.operands.first() == Some(&Class::ScalarInt) =>
        {
            (0..1, 0..0)
        }
        _ => return Ok(()),
    };
    let known = |range: std::ops::Range<usize>| {
        inst.operands[range].iter().filter_map(Operand::number).map(|number| number as u32)
    };
    require(
        known(scopes).all(|it| Scope::from_u32(it).is_some()),
        "has a scope that does not exist",
    )?;
    let orders = Semantics::ACQUIRE
        | Semantics::RELEASE
        | Semantics::ACQUIRE_RELEASE
        | Semantics::SEQUENTIALLY_CONSISTENT;
    require(
        known(semantics).all(|it| (it & orders.bits()).count_ones() <= 1),
        "has more than one order in its memory semantics",
    )
}
