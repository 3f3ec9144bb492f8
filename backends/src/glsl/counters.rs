//! Gives an OpenGL source its atomic counters back, which its front end gathered in storage buffers.

use shadekiln_ir::{Global, Member, Op, Operand, Result};
use spirv::Decoration;

use super::{Writer, feature};
use crate::text::{Base, Expr, Pointer, Section, Site};

/// The binding and the offset that a member has as a counter.
fn place(member: &Member) -> Option<(u32, u32)> {
    match member.decorations.get(Decoration::UserTypeGOOGLE)? {
        [Operand::Imm(binding), Operand::Imm(offset)] => Some((*binding, *offset)),
        _ => None,
    }
}

/// The binding that OpenGL knows a buffer of counters by.
pub(super) fn binding(global: &Global) -> Option<u32> {
    Some(place(global.content.members().first()?)?.0)
}

impl Writer<'_, '_> {
    pub(super) fn holds_counters(&self, global: &Global) -> bool {
        !self.is_vulkan() && binding(global).is_some()
    }

    pub(super) fn declare_counters(&mut self, global: &Global) -> Result<()> {
        self.need(feature::ATOMIC_COUNTERS)?;
        for (index, member) in global.content.members().iter().enumerate() {
            let Some((binding, offset)) = place(member) else { continue };
            let (name, brackets) =
                (self.global_member(global, &[index as u32]), self.brackets(&member.ty)?);
            let text = format!(
                "layout(binding = {binding}, offset = {offset}) uniform atomic_uint {name}{brackets};"
            );
            self.writer.define(name, Section::Globals, &text);
        }
        Ok(())
    }

    /// An atomic operation, if `pointer` leads to a counter.
    pub(super) fn on_counter(&mut self, site: &Site, pointer: &Pointer) -> Result<Option<Expr>> {
        if !matches!(&pointer.base, Base::Global(global) if self.holds_counters(global)) {
            return Ok(None);
        }
        let mut arguments = vec![self.path(pointer)?];
        let is_step = site.operands.get(3).and_then(Operand::number) == Some(1);
        let name = match site.op {
            Op::AtomicLoad => return Ok(Some(Expr::call("atomicCounter", arguments))),
            Op::AtomicIAdd if is_step => {
                return Ok(Some(Expr::call("atomicCounterIncrement", arguments)));
            }
            // This one gives the new value.
            Op::AtomicISub if is_step => {
                let after = Expr::call("atomicCounterDecrement", arguments);
                return Ok(Some(Expr::binary(after, "+", Expr::atom("1u"))));
            }
            Op::AtomicISub => "Subtract",
            Op::AtomicCompareExchange => "CompSwap",
            Op::AtomicIAdd | Op::AtomicUMin | Op::AtomicUMax => &site.op.name()["AtomicU".len()..],
            _ => &site.op.name()["Atomic".len()..],
        };
        self.need(feature::COUNTER_OPERATIONS)?;
        let count = if site.op == Op::AtomicCompareExchange { 2 } else { 1 };
        arguments.extend(self.values(site.operands.iter().rev().take(count))?);
        Ok(Some(Expr::call(format!("atomicCounter{name}"), arguments)))
    }
}
