//! What WGSL allows only where all invocations are: derivatives and barriers.

use shadekiln_ir::{Block, Inst, Op, Result, Stage, Type};
use spirv::{MemorySemantics as Semantics, Scope};

use super::Writer;
use crate::text::{Site, semantics};

impl Writer<'_, '_> {
    /// Whether the function takes a derivative where WGSL cannot see that control is uniform.
    /// Only the entry point is known to start so.
    pub(super) fn may_derive_in_divergence(&self) -> bool {
        let derives = |inst: &Inst| inst.op.row().takes_derivatives;
        let mut is_uniform = self.function.symbol == self.plan().main;
        // A choice among descriptors is a branch.
        self.function.walk(|inst| {
            let is_handle = |ty: Type| ty.is_handle();
            is_uniform &= !(inst.op.name().ends_with("AccessChain")
                && self.function.type_of(&inst.operands[0]).pointee().is_some_and(is_handle));
        });
        let mut found = false;
        for inst in &self.function.body().insts {
            found |= !is_uniform && derives(inst);
            for region in &inst.regions {
                region.walk(&mut |inner| {
                    found |= derives(inner);
                    is_uniform &= !leaves(inner);
                });
            }
        }
        found
    }

    /// Each barrier of WGSL makes the whole workgroup wait, so a memory barrier can only stand
    /// next to a control barrier.
    pub(super) fn check_barriers(&self) -> Result<()> {
        if self.function.is_import() {
            return Ok(());
        }
        let mut alone = lone_fence(self.function.body()).map(|it| it.origin);
        self.function.walk(|inst| {
            alone = alone.or(inst.regions.iter().find_map(lone_fence).map(|it| it.origin));
        });
        alone.map_or(Ok(()), |origin| {
            Err(self.unsupported("a memory barrier without a control barrier").or_at(origin))
        })
    }

    pub(super) fn barrier(&mut self, site: &Site) -> Result<()> {
        let waits = site.op == Op::ControlBarrier;
        if self.plan().stage != Stage::Compute {
            return Err(self.unsupported("a barrier outside the compute stage"));
        } else if waits && site.operands[0].number() != Some(Scope::Workgroup as u64) {
            return Err(self.unsupported("a barrier for anything but a workgroup"));
        }
        let stated = site.operands.last().map_or(Semantics::empty(), semantics);
        let has_images = self.plan().handles.iter().any(|(global, _)| {
            global.content.innermost().image().is_some_and(|image| image.is_storage())
        });
        if stated.intersects(Semantics::UNIFORM_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY) {
            self.line("storageBarrier()");
        }
        if stated.contains(Semantics::IMAGE_MEMORY) && has_images {
            self.line("textureBarrier()");
        }
        if waits {
            self.line("workgroupBarrier()");
        }
        Ok(())
    }
}

fn leaves(inst: &Inst) -> bool {
    matches!(inst.op, Op::Return | Op::Kill | Op::TerminateInvocation)
}

fn lone_fence(block: &Block) -> Option<&Inst> {
    let is_barrier = |inst: &Inst| matches!(inst.op, Op::MemoryBarrier | Op::ControlBarrier);
    let mut runs = block.insts.chunk_by(|a, b| is_barrier(a) && is_barrier(b));
    runs.find(|run| run.iter().all(|inst| inst.op == Op::MemoryBarrier))?.first()
}
