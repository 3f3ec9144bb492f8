//! Barriers. Each of WGSL's makes the whole workgroup wait, and orders memory for it alone.

use rustc_hash::FxHashSet;
use shadekiln_ir::{
    Access, Block, Callees, Function, Global, Inst, Op, Result, Stage, Summary, Type,
};
use spirv::{BuiltIn, MemorySemantics as Semantics, Scope, StorageClass};

use super::Writer;
use crate::text::{Expr, Section, Site, call, semantics};

fn is_barrier(op: Op) -> bool {
    matches!(op, Op::ControlBarrier | Op::MemoryBarrier)
}

/// Whether a function has a barrier, or calls one that has.
pub fn waits(summary: &Summary) -> bool {
    summary.special_ops.iter().copied().any(is_barrier)
}

/// Whether all invocations have to reach the instruction together.
pub fn is_waiting(inst: &Inst, callees: &Callees) -> bool {
    is_barrier(inst.op) || inst.callee().and_then(|callee| callees.get(callee)).is_some_and(waits)
}

/// Whether it asks if a condition holds for anyone in the workgroup.
pub fn is_vote(inst: &Inst) -> bool {
    inst.op == Op::GroupNonUniformAny && inst.operands[0].number() == Some(Scope::Workgroup as u64)
}

/// Whether it is an input that WGSL knows to be uniform, as long as it is in no variable.
pub fn is_group_builtin(global: &Global) -> bool {
    matches!(global.builtin(), Some(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups))
}

/// The built-ins that a function takes after its own parameters, under their variables' names.
pub fn builtin_params(summary: &Summary) -> impl Iterator<Item = &Global> {
    let globals = summary.globals.iter().map(|used| &used.global);
    globals.filter(|global| is_group_builtin(global) && waits(summary))
}

/// The signs that a fence is meant for other workgroups.
#[derive(Clone, Copy, Debug, Hash, serde::Serialize, serde::Deserialize)]
pub struct Sharing {
    has_atomics: bool,
    has_coherence: bool,
}

impl Sharing {
    pub fn of(summary: &Summary) -> Sharing {
        let writes = Access::WRITE | Access::WRITE_TEXEL | Access::ATOMIC;
        let written = summary.globals.iter().filter(|it| it.access.intersects(writes));
        let mut written = written.filter(|it| it.global.class != StorageClass::Workgroup);
        Sharing {
            has_atomics: written.clone().any(|it| it.access.contains(Access::ATOMIC)),
            has_coherence: written.any(|it| it.global.is_volatile()),
        }
    }
}

/// The memory barriers that have no control barrier beside them.
pub fn lone_fences(function: &Function) -> FxHashSet<*const Inst> {
    let mut found = FxHashSet::default();
    let mut scan = |block: &Block| {
        let runs = block.insts.chunk_by(|a, b| is_barrier(a.op) && is_barrier(b.op));
        let lone = runs.filter(|run| run.iter().all(|inst| inst.op == Op::MemoryBarrier));
        found.extend(lone.flatten().map(std::ptr::from_ref));
    };
    scan(function.body());
    function.walk(|inst| inst.regions.iter().for_each(&mut scan));
    found
}

impl Writer<'_, '_> {
    pub(super) fn barrier(&mut self, site: &Site) -> Result<()> {
        let [.., scope, order] = &site.operands[..] else { unreachable!("it was verified") };
        let is_narrow = |scope: &shadekiln_ir::Operand| {
            let scope = scope.number().and_then(|scope| Scope::from_u32(scope as u32));
            matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation))
        };
        let stated = semantics(order);
        let orders_buffers =
            stated.intersects(Semantics::UNIFORM_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY);
        let orders_images = stated.contains(Semantics::IMAGE_MEMORY)
            && self.plan().handles.iter().any(|(global, _)| {
                global.content.innermost().image().is_some_and(|image| image.is_storage())
            });
        let is_lone = self.language.lone_fences.contains(&std::ptr::from_ref(site.inst));
        let Sharing { has_atomics, has_coherence } = self.plan().sharing;
        let is_for_others =
            if is_lone { has_atomics || has_coherence } else { has_atomics && has_coherence };

        if self.plan().stage != Stage::Compute {
            return Err(self.unsupported("a barrier outside the compute stage"));
        } else if site.op == Op::ControlBarrier && !is_narrow(&site.operands[0]) {
            return Err(self.unsupported("a barrier for more than a workgroup"));
        } else if (orders_buffers || orders_images) && is_for_others && !is_narrow(scope) {
            return Err(self
                .unsupported("a memory barrier that orders writes for other workgroups")
                .help("if only this workgroup has to see them, use `groupMemoryBarrier()`"));
        }
        if orders_buffers {
            self.line("storageBarrier()");
        }
        if orders_images {
            self.line("textureBarrier()");
        }
        if site.op == Op::ControlBarrier || is_lone && stated.contains(Semantics::WORKGROUP_MEMORY)
        {
            self.line("workgroupBarrier()");
        }
        Ok(())
    }

    pub(super) fn vote(&mut self, site: &Site) -> Result<Expr> {
        let (votes, flag) = (self.linked("votes"), Type::bool());
        let helper = self.helper("anyone", (), &[("condition", &flag)], &flag, |e, p| {
            let text = format!("var<workgroup> {votes}: atomic<u32>;");
            e.writer.define(votes, Section::Globals, &text);
            let votes = Expr::prefix("&", votes.expr());
            e.when(p[0].clone(), |e| {
                e.line(call!("atomicStore", votes, "1u"));
                Ok(())
            })?;
            // It waits both before and after it loads.
            let found = e.temporary(&Type::u32(), call!("workgroupUniformLoad", votes))?;
            e.line(call!("atomicStore", votes, "0u"));
            e.line("workgroupBarrier()");
            Ok(Some(Expr::binary(found, "!=", Expr::atom("0u"))))
        })?;
        Ok(call!(helper, self.value(&site.operands[1])?))
    }
}
