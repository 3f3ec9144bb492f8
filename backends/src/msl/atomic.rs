//! Atomics and barriers. Metal's atomics are all relaxed, so fences supply any ordering.

use rustc_hash::FxHashMap;
use shadekiln_ir::{Block, Function, Inst, Op, Operand, Result, Stage, Type};
use spirv::{MemorySemantics as Semantics, Scope, StorageClass};

use super::Writer;
use crate::text::{Base, Expr, Pointer, Site, call, semantics};

const RELAXED: &str = "memory_order_relaxed";

/// Memory barriers that stand just before a control barrier, which can do their work. On their
/// own they need MSL 3.2. Each such barrier, by its address, has the semantics to print.
#[derive(Default)]
pub struct Barriers(FxHashMap<*const Inst, Semantics>);

impl Barriers {
    pub fn of(function: &Function) -> Barriers {
        let mut barriers = Barriers::default();
        barriers.scan(function.body());
        function.walk(|inst| inst.regions.iter().for_each(|region| barriers.scan(region)));
        barriers
    }

    fn scan(&mut self, block: &Block) {
        let is_barrier = |inst: &Inst| matches!(inst.op, Op::MemoryBarrier | Op::ControlBarrier);
        for run in block.insts.chunk_by(|a, b| a.op == Op::MemoryBarrier && is_barrier(b)) {
            let [fences @ .., last] = run else { continue };
            if last.op == Op::ControlBarrier
                && last.operands[0].number() == Some(Scope::Workgroup as u64)
            {
                self.0.extend(
                    fences.iter().map(|fence| (std::ptr::from_ref(fence), Semantics::empty())),
                );
                self.0.insert(
                    last,
                    run.iter().filter_map(|inst| inst.operands.last()).map(semantics).collect(),
                );
            }
        }
    }
}

fn memory_flags(semantics: Semantics) -> String {
    let kinds = [
        (Semantics::UNIFORM_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY, "mem_flags::mem_device"),
        (Semantics::WORKGROUP_MEMORY | Semantics::OUTPUT_MEMORY, "mem_flags::mem_threadgroup"),
        (Semantics::IMAGE_MEMORY, "mem_flags::mem_texture"),
    ];
    let named: Vec<_> =
        kinds.iter().filter(|it| semantics.intersects(it.0)).map(|it| it.1).collect();
    if named.is_empty() { "mem_flags::mem_none".into() } else { named.join(" | ") }
}

impl Writer<'_, '_> {
    pub(super) fn barrier(&mut self, site: &Site) -> Result<Option<Expr>> {
        let stated = site.operands.last().map_or(Semantics::empty(), semantics);
        let wanted =
            self.language.barriers.0.get(&std::ptr::from_ref(site.inst)).copied().unwrap_or(stated);
        if site.op == Op::MemoryBarrier {
            return (!wanted.is_empty())
                .then(|| self.memory_fence(&site.operands[0], wanted))
                .transpose();
        }
        let has_payload =
            self.plan().stage == Stage::Task && wanted.contains(Semantics::WORKGROUP_MEMORY);
        let flags =
            memory_flags(wanted) + if has_payload { " | mem_flags::mem_object_data" } else { "" };
        match site.operands[0].number() {
            Some(scope) if scope == Scope::Subgroup as u64 => {
                Ok(Some(call!("simdgroup_barrier", flags)))
            }
            _ if matches!(self.plan().stage, Stage::Vertex | Stage::Fragment) => {
                Err(self.unsupported("a barrier in this stage"))
            }
            _ => Ok(Some(call!("threadgroup_barrier", flags))),
        }
    }

    fn memory_fence(&mut self, scope: &Operand, semantics: Semantics) -> Result<Expr> {
        self.require(32, "a memory barrier on its own")?;
        let scope = match scope.number().and_then(|scope| Scope::from_u32(scope as u32)) {
            Some(Scope::Subgroup) => "thread_scope_simdgroup",
            Some(Scope::Workgroup) => "thread_scope_threadgroup",
            _ => "thread_scope_device",
        };
        Ok(call!("atomic_thread_fence", memory_flags(semantics), "memory_order_seq_cst", scope))
    }

    pub(super) fn atomic(&mut self, site: &Site) -> Result<Expr> {
        let (pointer, ordering) = (self.pointer(&site.operands[0])?, semantics(&site.operands[2]));
        let ordered = |one| {
            ordering
                .intersects(one | Semantics::ACQUIRE_RELEASE | Semantics::SEQUENTIALLY_CONSISTENT)
        };
        if ordered(Semantics::RELEASE) {
            self.memory_fence(&site.operands[1], ordering).map(|fence| self.line(fence))?;
        }
        let mut value = self.relaxed(site, &pointer)?;
        if ordered(Semantics::ACQUIRE) && !site.ty.is_void() {
            value = self.temporary(site.ty, value)?;
            self.memory_fence(&site.operands[1], ordering).map(|fence| self.line(fence))?;
        }
        Ok(value)
    }

    fn relaxed(&mut self, site: &Site, pointer: &Pointer) -> Result<Expr> {
        let (name, signed) = match site.op {
            Op::AtomicLoad => ("load", None),
            Op::AtomicStore => ("store", None),
            Op::AtomicExchange => ("exchange", None),
            Op::AtomicCompareExchange => ("compare_exchange_weak", None),
            Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicFAddEXT => ("fetch_add", None),
            Op::AtomicISub | Op::AtomicIDecrement => ("fetch_sub", None),
            Op::AtomicSMin | Op::AtomicUMin => ("fetch_min", Some(site.op == Op::AtomicSMin)),
            Op::AtomicSMax | Op::AtomicUMax => ("fetch_max", Some(site.op == Op::AtomicSMax)),
            Op::AtomicAnd => ("fetch_and", None),
            Op::AtomicOr => ("fetch_or", None),
            Op::AtomicXor => ("fetch_xor", None),
            _ => return Err(self.unsupported(site.name())),
        };
        let is_device = matches!(
            pointer.class,
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer
        );
        if pointer.ty.bits() != 32
            || !pointer.ty.is_scalar()
            || (pointer.ty.is_float() && !is_device)
        {
            return Err(self.unsupported(format_args!(
                "an atomic `{}` in {:?} memory",
                pointer.ty, pointer.class
            )));
        } else if pointer.ty.is_float() {
            self.require(30, "atomic floats")?;
        }
        let ty = signed.map_or(pointer.ty.clone(), |signed| pointer.ty.with_sign(signed));
        let first_value = if site.op == Op::AtomicCompareExchange { 4 } else { 3 };
        let values = site.operands[first_value..].iter().map(|it| self.value_as(it, &ty));
        let mut values = values.collect::<Result<Vec<_>>>()?;
        if matches!(site.op, Op::AtomicIIncrement | Op::AtomicIDecrement) {
            values.push(self.splat(&ty, 1)?);
        }
        let old = match &pointer.base {
            Base::Texel { .. } if ty != pointer.ty => {
                return Err(self.unsupported("an image atomic of the other signedness"));
            }
            Base::Texel { image, coordinate, .. } => {
                self.texel_atomic(name, image, coordinate, &ty, values)?
            }
            _ => {
                let atomic = format!("atomic_{}", self.value_type(&ty)?);
                let (name, target) =
                    (format!("atomic_{name}_explicit"), self.address_as(pointer, &atomic)?);
                match <[Expr; 2]>::try_from(values) {
                    Ok(pair) => self.exchange_if(&ty, pair, |found, new| {
                        call!(name, target, found, new, RELAXED, RELAXED)
                    })?,
                    Err(values) => Expr::call(
                        name,
                        [target].into_iter().chain(values).chain([Expr::atom(RELAXED)]),
                    ),
                }
            }
        };
        if site.ty.is_void() { Ok(old) } else { self.convert(old, &ty, site.ty) }
    }

    /// Metal's exchange may fail for no reason, so it is tried again while the value still matches.
    fn exchange_if(
        &mut self,
        ty: &Type,
        [new, expected]: [Expr; 2],
        attempt: impl FnOnce(Expr, Expr) -> Expr,
    ) -> Result<Expr> {
        let (new, expected) = (self.temporary(ty, new)?, self.temporary(ty, expected)?);
        let found = self.variable(ty, "found", Some(expected.clone()))?;
        let failed = Expr::prefix("!", attempt(Expr::prefix("&", found.clone()), new));
        let matches = Expr::binary(found.clone(), "==", expected);
        let matches = if ty.is_vector() { matches.swizzle([0]) } else { matches };
        self.line(format_args!("while ({}) continue", Expr::binary(failed, "&&", matches)));
        Ok(found)
    }

    fn texel_atomic(
        &mut self,
        name: &str,
        image: &Pointer,
        at: &crate::text::Index,
        ty: &Type,
        values: Vec<Expr>,
    ) -> Result<Expr> {
        self.require(31, "image atomics")?;
        let kind =
            image.ty.image().cloned().ok_or_else(|| self.unsupported("an atomic on this image"))?;
        let coordinate = self.keep(&at.ty(), at.expr())?;
        let (texture, place) = (self.path(image)?, self.texel_place(&kind, &coordinate, &at.ty())?);
        let texel = ty.vector(4);
        let values = values
            .into_iter()
            .map(|value| self.spread(value, &texel))
            .collect::<Result<Vec<_>>>()?;
        let method = |more: Vec<Expr>| {
            texture.method(&format!("atomic_{name}"), place.into_iter().chain(more))
        };
        let old = match <[Expr; 2]>::try_from(values) {
            Ok(pair) => self.exchange_if(&texel, pair, |found, new| method(vec![found, new]))?,
            Err(values) => method(values),
        };
        Ok(if name == "store" { old } else { old.swizzle([0]) })
    }
}
