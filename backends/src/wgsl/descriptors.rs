//! Arrays of buffers, textures and samplers, which WGSL lacks. Each element is a variable of its
//! own, and an index that is not constant becomes a choice among them.

use shadekiln_ir::{Global, Result, Type};

use super::Writer;
use crate::text::{Expr, Index, Pointer};

/// Devices bind fewer than this to a stage.
const MOST: u32 = 64;

/// The descriptors that a resource has, unless they are too many or their number is open.
pub fn descriptor_count(global: &Global) -> Option<u32> {
    let (mut ty, mut count) = (&global.content, 1u32);
    while ty.is_array() && global.is_resource() && !global.loose {
        count = count.checked_mul(ty.part_count()?)?;
        ty = ty.part(0)?;
    }
    (count <= MOST).then_some(count)
}

/// The type of one descriptor of a resource, or else that of the global.
pub fn single(global: &Global) -> &Type {
    if global.is_resource() && !global.loose { global.content.innermost() } else { &global.content }
}

impl Writer<'_, '_> {
    pub(super) fn count_descriptors(&self, global: &Global) -> Result<u32> {
        descriptor_count(global).ok_or_else(|| {
            self.unsupported(format_args!(
                "an array of over {MOST} descriptors, or of no fixed length"
            ))
        })
    }

    /// Which descriptor of its global a pointer is into.
    pub(super) fn element(&self, global: &Global, pointer: &Pointer) -> Result<u32> {
        self.count_descriptors(global)?;
        let steps = &pointer.steps[..pointer.descriptor_steps()];
        let element = steps.iter().try_fold(0, |outer, step| {
            Some(outer * step.parent.part_count()? + step.index.constant()?)
        });
        let reached = pointer.steps.get(steps.len()).map_or(&pointer.ty, |step| &step.parent);
        element.filter(|_| reached == single(global)).ok_or_else(|| {
            self.unsupported("this use of an array of descriptors, or of a variable index into one")
        })
    }

    /// Runs `lower` for each descriptor that the pointer may pick, and gives what it gives, of
    /// type `ty`. Only one of those is evaluated.
    pub(super) fn for_each_descriptor(
        &mut self,
        pointer: &Pointer,
        ty: &Type,
        lower: &mut dyn FnMut(&mut Self, &Pointer) -> Result<Option<Expr>>,
    ) -> Result<Option<Expr>> {
        let steps = &pointer.steps[..pointer.descriptor_steps()];
        let Some(at) = steps.iter().position(|step| step.index.constant().is_none()) else {
            return lower(self, pointer);
        };
        pointer.global().map(|global| self.count_descriptors(global)).transpose()?;
        let index_type = steps[at].index.ty();
        let index = self.temporary(&index_type, steps[at].index.expr())?;
        let result = (!ty.is_void()).then(|| self.variable(ty, "", None)).transpose()?;
        let mut chosen = pointer.clone();
        for element in 0..steps[at].parent.part_count().unwrap_or(0) {
            chosen.steps[at].index = Index::Constant(element);
            let number = self.splat(&index_type, element.into())?;
            self.when(Expr::binary(index.clone(), "==", number), |e| {
                match (e.for_each_descriptor(&chosen, ty, lower)?, &result) {
                    (Some(value), Some(result)) => e.assign(result.clone(), value),
                    (Some(value), None) => e.line(value),
                    (None, _) => {}
                }
                Ok(())
            })?;
        }
        Ok(result)
    }

    /// As `for_each_descriptor`, for what always has a value.
    pub(super) fn of_each_descriptor(
        &mut self,
        pointer: &Pointer,
        ty: &Type,
        mut lower: impl FnMut(&mut Self, &Pointer) -> Result<Expr>,
    ) -> Result<Expr> {
        let value = self.for_each_descriptor(pointer, ty, &mut |e, it| lower(e, it).map(Some))?;
        value.ok_or_else(|| self.unsupported("a value of no type"))
    }
}
