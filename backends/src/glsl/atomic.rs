//! Atomics and barriers.

use shadekiln_ir::{Op, Operand, Result, Stage};
use spirv::{MemorySemantics as Semantics, Scope, StorageClass};

use super::{Writer, feature};
use crate::text::{Base, Expr, Pointer, Site, call, semantics};

fn scope(operand: &Operand) -> Scope {
    operand.number().and_then(|scope| Scope::from_u32(scope as u32)).unwrap_or(Scope::Device)
}

const BOTH_WAYS: Semantics = Semantics::ACQUIRE_RELEASE.union(Semantics::SEQUENTIALLY_CONSISTENT);

impl Writer<'_, '_> {
    pub(super) fn barrier(&mut self, site: &Site) -> Result<()> {
        let [.., memory, order] = &site.operands[..] else { return Ok(()) };
        let mut order = semantics(order);
        if site.op == Op::MemoryBarrier {
            return self.memory_barrier(scope(memory), order);
        }
        if scope(&site.operands[0]) == Scope::Subgroup {
            // It orders all memory within the subgroup.
            if scope(memory) != Scope::Subgroup {
                self.memory_barrier(scope(memory), order)?;
            }
            return self.need(feature::SUBGROUPS).map(|()| self.line("subgroupBarrier()"));
        }
        // `barrier()` orders shared memory and a patch's outputs.
        order.remove(Semantics::WORKGROUP_MEMORY);
        self.memory_barrier(scope(memory), order)?;
        if self.plan().stage == Stage::TessControl
            && !self.directly_in_main().any(|inst| std::ptr::eq(inst, site.inst))
        {
            return Err(
                self.unsupported("a control shader's barrier that is not directly in `main`")
            );
        }
        self.line("barrier()");
        Ok(())
    }

    fn memory_barrier(&mut self, scope: Scope, order: Semantics) -> Result<()> {
        let has_shared = matches!(self.plan().stage, Stage::Compute | Stage::Task | Stage::Mesh);
        let kinds = [
            (order.contains(Semantics::UNIFORM_MEMORY), "Buffer"),
            (order.contains(Semantics::IMAGE_MEMORY), "Image"),
            (order.contains(Semantics::WORKGROUP_MEMORY) && has_shared, "Shared"),
            (
                order.contains(Semantics::ATOMIC_COUNTER_MEMORY) && !self.is_vulkan(),
                "AtomicCounter",
            ),
        ];
        let kinds: Vec<&str> =
            kinds.into_iter().filter_map(|(is_in, kind)| is_in.then_some(kind)).collect();
        let (name, feature) = match (scope, &kinds[..]) {
            (Scope::Invocation, _) | (_, []) => return Ok(()),
            (Scope::Subgroup, [kind]) if *kind != "AtomicCounter" => {
                (format!("subgroupMemoryBarrier{kind}"), feature::SUBGROUPS)
            }
            (Scope::Subgroup, _) => ("subgroupMemoryBarrier".into(), feature::SUBGROUPS),
            (_, [kind]) => (format!("memoryBarrier{kind}"), feature::BARRIERS),
            (Scope::Workgroup, _) if has_shared => ("groupMemoryBarrier".into(), feature::BARRIERS),
            _ => ("memoryBarrier".into(), feature::BARRIERS),
        };
        self.need(feature).map(|()| self.line(call!(name)))
    }

    /// GLSL's plain atomics are relaxed, so barriers around one give it its order.
    pub(super) fn atomic(&mut self, site: &Site) -> Result<Option<Expr>> {
        let (scope, order) = (scope(&site.operands[1]), semantics(&site.operands[2]));
        let pointer = self.pointer(&site.operands[0])?;
        if order.intersects(BOTH_WAYS | Semantics::RELEASE) {
            self.memory_barrier(scope, order)?;
        }
        let mut value = self.relaxed_atomic(site, &pointer)?;
        if order.intersects(BOTH_WAYS | Semantics::ACQUIRE) && site.result().is_some() {
            value = self.temporary(site.ty, value)?;
            self.memory_barrier(scope, order)?;
        }
        Ok(Some(value))
    }

    fn relaxed_atomic(&mut self, site: &Site, pointer: &Pointer) -> Result<Expr> {
        if let Some(call) = self.on_counter(site, pointer)? {
            return Ok(call);
        }
        let ty = &pointer.ty;
        let mut arguments = self.atomic_target(pointer)?;
        if pointer.class == StorageClass::AtomicCounter {
            return match site.op {
                Op::AtomicLoad => Ok(Expr::call("atomicCounter", arguments)),
                Op::AtomicIIncrement => Ok(Expr::call("atomicCounterIncrement", arguments)),
                // This one gives the new value.
                Op::AtomicIDecrement => Ok(Expr::binary(
                    Expr::call("atomicCounterDecrement", arguments),
                    "+",
                    Expr::atom("1u"),
                )),
                _ => Err(self.unsupported(format!("{} on an atomic counter", site.name()))),
            };
        }
        let is_extreme = matches!(site.op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
        let is_image_exchange =
            site.op == Op::AtomicExchange && pointer.class == StorageClass::Image;
        match (ty.is_float(), ty.bits()) {
            _ if ty.is_vector() => self.need(feature::VECTOR_ATOMICS)?,
            (true, 32) if is_image_exchange => {}
            (true, 16) => self.need(feature::MORE_FLOAT_ATOMICS)?,
            (true, _) => self.need(if is_extreme {
                feature::MORE_FLOAT_ATOMICS
            } else {
                feature::FLOAT_ATOMICS
            })?,
            (false, 32) => {}
            (false, 64) => self.need(feature::ATOMICS_64)?,
            (false, bits) => return Err(self.unsupported(format!("atomics of {bits} bits"))),
        }
        let mut values = self.values(site.operands[3..].iter().rev().take(2))?;
        let name = match site.op {
            Op::AtomicLoad | Op::AtomicStore if self.try_need(feature::SCOPES) => {
                values.extend(
                    ["gl_ScopeDevice", "gl_StorageSemanticsNone", "gl_SemanticsRelaxed"]
                        .map(Expr::atom),
                );
                if site.op == Op::AtomicLoad { "Load" } else { "Store" }
            }
            Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => {
                let step = u64::from(site.op == Op::AtomicIIncrement)
                    .wrapping_sub(u64::from(site.op == Op::AtomicIDecrement));
                values.push(self.splat(ty, step)?);
                "Add"
            }
            Op::AtomicISub => {
                values = values.into_iter().map(|value| Expr::prefix("-", value)).collect();
                "Add"
            }
            Op::AtomicSMin | Op::AtomicSMax | Op::AtomicUMin | Op::AtomicUMax => {
                let name =
                    if matches!(site.op, Op::AtomicSMin | Op::AtomicUMin) { "Min" } else { "Max" };
                if ty.is_signed() != matches!(site.op, Op::AtomicSMin | Op::AtomicSMax) {
                    return self.extreme_of_other_sign(name, pointer, values.remove(0));
                }
                name
            }
            Op::AtomicIAdd | Op::AtomicFAddEXT => "Add",
            Op::AtomicFMinEXT => "Min",
            Op::AtomicFMaxEXT => "Max",
            Op::AtomicStore | Op::AtomicExchange => "Exchange",
            Op::AtomicCompareExchange => "CompSwap",
            Op::AtomicAnd => "And",
            Op::AtomicOr => "Or",
            Op::AtomicXor => "Xor",
            _ => return Err(self.unsupported(site.name())),
        };
        arguments.extend(values);
        Ok(Expr::call(format!("{}{name}", family(pointer)), arguments))
    }

    fn atomic_target(&mut self, pointer: &Pointer) -> Result<Vec<Expr>> {
        let Base::Texel { image: place, coordinate, sample } = &pointer.base else {
            if matches!(
                pointer.class,
                StorageClass::Function | StorageClass::Private | StorageClass::Output
            ) {
                return Err(self.unsupported("atomics on an invocation's own variable"));
            }
            return Ok(vec![self.path(pointer)?]);
        };
        self.need(feature::IMAGE_ATOMICS)?;
        let image = place.ty.image().ok_or_else(|| self.unsupported("this texel pointer"))?;
        let at = self.fit(coordinate.expr(), &coordinate.ty(), &Self::texel_coordinates(image))?;
        let mut arguments = vec![self.path(place)?, at];
        if image.multisampled {
            arguments.push(self.convert(
                sample.expr(),
                &sample.ty(),
                &shadekiln_ir::Type::i32(),
            )?);
        }
        Ok(arguments)
    }

    /// A signed minimum of unsigned memory, or the like: swap until nobody has come between.
    fn extreme_of_other_sign(
        &mut self,
        name: &str,
        pointer: &Pointer,
        value: Expr,
    ) -> Result<Expr> {
        let (ty, other) = (&pointer.ty, pointer.ty.with_sign(!pointer.ty.is_signed()));
        let value = self.convert(value, ty, &other).and_then(|it| self.temporary(&other, it))?;
        let target = self.pinned(pointer).and_then(|it| self.atomic_target(&it))?;
        let zero = self.splat(ty, 0)?;
        let (expected, found) =
            (self.variable(ty, "expected", None)?, self.variable(ty, "found", Some(zero))?);
        self.repeat_while(Expr::binary(found.clone(), "!=", expected.clone()), |e| {
            e.assign(expected.clone(), found.clone());
            let extreme =
                call!(name.to_lowercase(), e.convert(expected.clone(), ty, &other)?, value);
            let arguments = target.into_iter().chain([expected, e.convert(extreme, &other, ty)?]);
            e.assign(found.clone(), Expr::call(format!("{}CompSwap", family(pointer)), arguments));
            Ok(())
        })?;
        Ok(found)
    }
}

fn family(pointer: &Pointer) -> &'static str {
    if pointer.class == StorageClass::Image { "imageAtomic" } else { "atomic" }
}
