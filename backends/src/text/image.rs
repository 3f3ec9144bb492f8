//! What all targets need to know about image ops.

use shadekiln_ir::{Access, Image, Op, Operand, Result, Type};

use super::{Emitter, Expr, Language, Site};

/// The kind of an op that goes through a sampler.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// The third operand is the reference value.
    pub compares: bool,
    /// The coordinates have one more lane, to divide by.
    pub projects: bool,
    /// Unless it compares, the third operand is the component.
    pub gathers: bool,
}

impl Sampling {
    pub fn of(op: Op) -> Option<Sampling> {
        let access =
            Some(op.access(0)).filter(|it| it.intersects(Access::SAMPLE | Access::COMPARE))?;
        Some(Sampling {
            compares: access.contains(Access::COMPARE),
            projects: matches!(
                op,
                Op::ImageSampleProjImplicitLod
                    | Op::ImageSampleProjExplicitLod
                    | Op::ImageSampleProjDrefImplicitLod
                    | Op::ImageSampleProjDrefExplicitLod
            ),
            gathers: matches!(
                op,
                Op::ImageGather
                    | Op::ImageDrefGather
                    | Op::ImageSparseGather
                    | Op::ImageSparseDrefGather
            ),
        })
    }
}

impl<L: Language> Emitter<'_, L> {
    /// The image that the instruction samples, reads, writes or asks about, if it is such an op.
    pub fn image_of(&self, site: &Site) -> Option<Image> {
        use shadekiln_ir::Class;
        matches!(site.op.row().operands.first()?, Class::Image(_) | Class::Sampled(_))
            .then(|| self.function.type_of(&site.operands[0]).image().cloned())?
    }

    /// An operand as a value of type `ty`. SPIR-V allows coordinates more lanes than they need.
    pub fn first_lanes(&mut self, operand: &Operand, ty: &Type) -> Result<Expr> {
        let from = self.type_of(operand);
        if from.lanes() == ty.lanes() {
            return self.value_as(operand, ty);
        }
        let value = self.value(operand)?;
        self.fit(value, &from, ty)
    }

    /// Converts a scalar or a vector, dropping lanes or adding zeros as needed.
    pub fn fit(&mut self, mut value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        let lanes = from.lanes().min(to.lanes());
        if from.lanes() > lanes {
            value = value.swizzle(0..lanes);
        }
        value = self.convert(value, &from.scalar().vector(lanes), &to.scalar().vector(lanes))?;
        if to.lanes() == lanes {
            return Ok(value);
        }
        let zeros = vec![self.splat(to.scalar(), 0)?; (to.lanes() - lanes) as usize];
        L::construct(self, to, [value].into_iter().chain(zeros).collect())
    }
}
