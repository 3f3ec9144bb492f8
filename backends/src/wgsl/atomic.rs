//! Atomic ops. WGSL's are all relaxed.

use shadekiln_ir::{Op, Result, Type};
use spirv::MemorySemantics as Semantics;

use super::Writer;
use super::memory::Target;
use crate::text::{Base, Expr, Pointer, Site, call, semantics};

fn orders_memory(stated: Semantics) -> bool {
    let orders = Semantics::ACQUIRE
        | Semantics::RELEASE
        | Semantics::ACQUIRE_RELEASE
        | Semantics::SEQUENTIALLY_CONSISTENT;
    let memory = Semantics::UNIFORM_MEMORY | Semantics::WORKGROUP_MEMORY | Semantics::IMAGE_MEMORY;
    stated.intersects(orders) && stated.intersects(memory)
}

impl Writer<'_, '_> {
    pub(super) fn atomic(&mut self, site: &Site, pointer: &Pointer) -> Result<Expr> {
        let ty = &pointer.ty;
        if matches!(pointer.base, Base::Texel { .. }) {
            return Err(self.unsupported("atomics on an image"));
        } else if !ty.is_int() {
            return Err(self.unsupported("atomic floats"));
        } else if orders_memory(semantics(&site.operands[2])) {
            return Err(self.unsupported("an atomic that acquires or releases"));
        }
        let is_cast = match site.op {
            Op::AtomicSMin | Op::AtomicSMax => !ty.is_signed(),
            Op::AtomicUMin | Op::AtomicUMax => ty.is_signed(),
            _ => false,
        };
        let repeats = is_cast || site.op == Op::AtomicCompareExchange;
        let pinned = if repeats { self.pinned(pointer)? } else { pointer.clone() };
        let Target::Atomic(place) = self.target(&pinned)? else {
            return Err(self.unsupported("an atomic outside a storage buffer or workgroup memory"));
        };
        let place = Expr::prefix("&", place);
        let name = match site.op {
            Op::AtomicLoad => return Ok(call!("atomicLoad", place)),
            Op::AtomicIIncrement => return Ok(call!("atomicAdd", place, self.splat(ty, 1)?)),
            Op::AtomicIDecrement => return Ok(call!("atomicSub", place, self.splat(ty, 1)?)),
            Op::AtomicCompareExchange => return self.compare_exchange(site, &place),
            _ if is_cast => return self.extreme_of_other_sign(site, &place),
            Op::AtomicStore => "atomicStore",
            Op::AtomicExchange => "atomicExchange",
            Op::AtomicIAdd => "atomicAdd",
            Op::AtomicISub => "atomicSub",
            Op::AtomicSMin | Op::AtomicUMin => "atomicMin",
            Op::AtomicSMax | Op::AtomicUMax => "atomicMax",
            Op::AtomicAnd => "atomicAnd",
            Op::AtomicOr => "atomicOr",
            Op::AtomicXor => "atomicXor",
            _ => return Err(self.unsupported(site.name())),
        };
        Ok(call!(name, place, self.value(&site.operands[3])?))
    }

    /// WGSL's may fail for no reason, so it is tried until it works or sees another value.
    fn compare_exchange(&mut self, site: &Site, place: &Expr) -> Result<Expr> {
        let [new, expected] = [self.value(&site.operands[4])?, self.value(&site.operands[5])?];
        let [new, expected] = [self.temporary(site.ty, new)?, self.temporary(site.ty, expected)?];
        let old = self.variable(site.ty, "", None)?;
        let failed = self.variable(&Type::bool(), "", None)?;
        let is_expected = Expr::binary(old.clone(), "==", expected.clone());
        self.repeat_while(Expr::binary(failed.clone(), "&&", is_expected), |e| {
            e.try_exchange(place, [&expected, &new], [&old, &failed])
        })?;
        Ok(old)
    }

    fn extreme_of_other_sign(&mut self, site: &Site, place: &Expr) -> Result<Expr> {
        let (ty, other) = (site.ty, site.ty.with_sign(!site.ty.is_signed()));
        let name = if matches!(site.op, Op::AtomicSMin | Op::AtomicUMin) { "min" } else { "max" };
        let given = self.value_as(&site.operands[3], &other)?;
        let given = self.temporary(&other, given)?;
        let old = self.variable(ty, "", Some(call!("atomicLoad", place)))?;
        let failed = self.variable(&Type::bool(), "", None)?;
        let extreme = call!(name, self.convert(old.clone(), ty, &other)?, given);
        let new = self.convert(extreme, &other, ty)?;
        self.repeat_while(failed.clone(), |e| {
            e.try_exchange(place, [&old, &new], [&old, &failed])
        })?;
        Ok(old)
    }

    fn try_exchange(
        &mut self,
        place: &Expr,
        [expected, new]: [&Expr; 2],
        [old, failed]: [&Expr; 2],
    ) -> Result<()> {
        let result = self.writer.local("");
        let exchange = call!("atomicCompareExchangeWeak", place, expected, new);
        self.line(format_args!("let {result} = {exchange}"));
        self.assign(old.clone(), result.expr().dot("old_value"));
        self.assign(failed.clone(), result.expr().dot("exchanged").negated());
        Ok(())
    }
}
