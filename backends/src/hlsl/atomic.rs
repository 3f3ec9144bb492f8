//! Atomics and barriers.

use shadekiln_ir::{Op, Result, Stage, Type};
use spirv::{MemorySemantics as Semantics, Scope, StorageClass};

use super::Writer;
use super::buffer::Storage;
use super::image::coordinates_type;
use crate::text::{Base, Expr, Pointer, Site, call, semantics};

/// What an `Interlocked…` works on: a method of a buffer with an offset, or a variable.
struct Target {
    buffer: Option<Expr>,
    first: Expr,
}

impl Writer<'_, '_> {
    pub(super) fn barrier(&mut self, site: &Site) {
        let Some(order) = site.operands.last() else { return };
        // The lanes of a wave need no waiting for.
        let waits = site.op == Op::ControlBarrier
            && site.operands[0].number() != Some(Scope::Subgroup as u64);
        self.fence(semantics(order), waits);
    }

    fn fence(&mut self, order: Semantics, waits: bool) {
        let has_groups = matches!(self.plan().stage, Stage::Compute | Stage::Task | Stage::Mesh);
        let device = order.intersects(Semantics::UNIFORM_MEMORY | Semantics::IMAGE_MEMORY);
        let group =
            has_groups && order.intersects(Semantics::WORKGROUP_MEMORY | Semantics::OUTPUT_MEMORY);
        let memory = match (device, group) {
            (true, true) => "All",
            (true, false) => "Device",
            (false, _) if group || waits => "Group",
            (false, _) => return,
        };
        self.line(format!("{memory}MemoryBarrier{}()", if waits { "WithGroupSync" } else { "" }));
    }

    /// HLSL's atomics are relaxed, so barriers around one give it its order.
    pub(super) fn atomic(&mut self, site: &Site) -> Result<Option<Expr>> {
        let order = semantics(&site.operands[2]);
        let both_ways = Semantics::ACQUIRE_RELEASE | Semantics::SEQUENTIALLY_CONSISTENT;
        if order.intersects(both_ways | Semantics::RELEASE) {
            self.fence(order, false);
        }
        let pointer = self.pointer(&site.operands[0])?;
        let before = self.relaxed_atomic(site, &pointer)?;
        if order.intersects(both_ways | Semantics::ACQUIRE) {
            self.fence(order, false);
        }
        Ok(site.result().map(|_| before))
    }

    fn atomic_target(&mut self, pointer: &Pointer) -> Result<Target> {
        if let Some((buffer, offset)) = self.byte_address(pointer)? {
            return Ok(Target { buffer: Some(buffer), first: offset });
        }
        let first = match &pointer.base {
            Base::Texel { image: place, coordinate, .. } => {
                let image = place.ty.image().filter(|image| {
                    !image.multisampled && super::texture::texel_type(image).is_scalar()
                });
                let image =
                    image.ok_or_else(|| self.unsupported("atomics on an image of this format"))?;
                self.path(place)?.index(self.fit(
                    coordinate.expr(),
                    &coordinate.ty(),
                    &coordinates_type(image),
                )?)
            }
            _ if matches!(
                pointer.class,
                StorageClass::Workgroup
                    | StorageClass::TaskPayloadWorkgroupEXT
                    | StorageClass::StorageBuffer
            ) =>
            {
                self.path(pointer)?
            }
            _ => {
                return Err(
                    self.unsupported(format!("atomics in the storage class {:?}", pointer.class))
                );
            }
        };
        Ok(Target { buffer: None, first })
    }

    /// Emits the op on values of type `ty`, leaving the old value in `before`.
    fn interlocked(
        &mut self,
        name: &str,
        target: &Target,
        ty: &Type,
        values: Vec<Expr>,
        before: &Expr,
    ) {
        let arguments = [target.first.clone()].into_iter().chain(values).chain([before.clone()]);
        let wide = if ty.bits() == 64 { "64" } else { "" };
        self.line(match &target.buffer {
            Some(buffer) => buffer.clone().method(&format!("Interlocked{name}{wide}"), arguments),
            None => Expr::call(format!("Interlocked{name}"), arguments),
        });
    }

    fn relaxed_atomic(&mut self, site: &Site, pointer: &Pointer) -> Result<Expr> {
        if let Some(before) = self.step_counter(site, pointer)? {
            return Ok(before);
        }
        let given = &pointer.ty;
        match given.bits() {
            32 => {}
            64 if given.is_int() => self.require(66, "64-bit atomics")?,
            bits => return Err(self.unsupported(format!("these atomics of {bits} bits"))),
        }
        let is_raw = pointer.global().is_some_and(|it| self.storage(it) == Storage::Bytes);
        if given.is_float() && !is_raw {
            if site.op != Op::AtomicExchange {
                return Err(self.unsupported("float atomics outside storage buffers"));
            }
            let (target, value) = (self.atomic_target(pointer)?, self.value(&site.operands[3])?);
            let before = self.variable(given, "", None)?;
            self.interlocked("Exchange", &target, given, vec![value], &before);
            return Ok(before);
        }
        let sign = match site.op {
            Op::AtomicSMin | Op::AtomicSMax => Some(true),
            Op::AtomicUMin | Op::AtomicUMax => Some(false),
            _ => None,
        };
        // A buffer's bytes can be taken as any type, but a variable has its own.
        let ty = if is_raw { Type::int(given.bits(), sign == Some(true)) } else { given.clone() };
        if sign.is_some_and(|signed| signed != ty.is_signed())
            || matches!(site.op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
        {
            return self.swap_until_done(
                site,
                pointer,
                &ty,
                &sign.map_or(given.clone(), |it| given.with_sign(it)),
            );
        }
        let mut values = Vec::new();
        for operand in site.operands[3..].iter().rev().take(2) {
            let value = if given.is_float() {
                call!("asuint", self.value(operand)?)
            } else {
                self.value_as(operand, &ty)?
            };
            values.push(value);
        }
        let name = match site.op {
            Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => {
                if site.op == Op::AtomicLoad
                    && pointer
                        .global()
                        .is_some_and(|it| is_raw && super::register::is_read_only(it))
                {
                    return self.load_memory(pointer);
                }
                let step = u64::from(site.op == Op::AtomicIIncrement)
                    .wrapping_sub(u64::from(site.op == Op::AtomicIDecrement));
                values.push(self.splat(&ty, step)?);
                "Add"
            }
            Op::AtomicISub => {
                values = values.into_iter().map(|value| Expr::prefix("-", value)).collect();
                "Add"
            }
            Op::AtomicIAdd => "Add",
            Op::AtomicStore => "Exchange",
            Op::AtomicExchange => "Exchange",
            Op::AtomicCompareExchange => "CompareExchange",
            Op::AtomicSMin | Op::AtomicUMin => "Min",
            Op::AtomicSMax | Op::AtomicUMax => "Max",
            Op::AtomicAnd => "And",
            Op::AtomicOr => "Or",
            Op::AtomicXor => "Xor",
            _ => return Err(self.unsupported(site.name())),
        };
        let (target, before) = (self.atomic_target(pointer)?, self.variable(&ty, "", None)?);
        self.interlocked(name, &target, &ty, values, &before);
        self.bitcast(before, &ty, given)
    }

    /// An op that is done on the type `view`, in memory that is swapped as `ty`.
    fn swap_until_done(
        &mut self,
        site: &Site,
        pointer: &Pointer,
        ty: &Type,
        view: &Type,
    ) -> Result<Expr> {
        let value =
            self.value_as(&site.operands[3], view).and_then(|it| self.temporary(view, it))?;
        let target = self.pinned(pointer).and_then(|it| self.atomic_target(&it))?;
        let zero = self.splat(ty, 0)?;
        let (expected, found) =
            (self.variable(ty, "expected", None)?, self.variable(ty, "found", Some(zero))?);
        self.repeat_while(Expr::binary(found.clone(), "!=", expected.clone()), |e| {
            e.assign(expected.clone(), found.clone());
            let old = e.bitcast(expected.clone(), ty, view)?;
            let new = match site.op {
                Op::AtomicFAddEXT => Expr::binary(old, "+", value),
                Op::AtomicSMin | Op::AtomicUMin | Op::AtomicFMinEXT => call!("min", old, value),
                _ => call!("max", old, value),
            };
            let values = vec![expected, e.bitcast(new, view, ty)?];
            e.interlocked("CompareExchange", &target, ty, values, &found);
            Ok(())
        })?;
        self.bitcast(found, ty, &pointer.ty)
    }
}
