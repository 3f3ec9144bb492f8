//! Sends each op to the file that knows it.

use shadekiln_ir::{Access, Op, Result, Type};
use spirv::Decoration;

use super::Writer;
use super::resource::ImplicitParam;
use crate::text::{Expr, Site, Subgroup, call};

impl Writer<'_, '_> {
    pub(super) fn lower(&mut self, site: &Site) -> Result<Option<Expr>> {
        let operands = &site.operands[..];
        if (site.decorations.has(Decoration::NoContraction) || self.plan().is_invariant)
            && let Some(value) = self.exact(site)?
        {
            return Ok(Some(value));
        }
        if let Some(image) = self.image_of(site) {
            return self.image(site, &image).map(Some);
        }
        Ok(Some(match site.op {
            Op::Call => self.call(site)?,
            op if op.access(0).contains(Access::ATOMIC) => self.atomic(site)?,
            Op::ControlBarrier | Op::MemoryBarrier => return self.barrier(site),
            _ if let Some(group) = Subgroup::of(site) => self.simd(site, group)?,
            op if op.is_ray_query() => self.ray_query(site)?,
            Op::Kill | Op::TerminateInvocation => {
                return self.discard_and_return("discard_fragment()").map(|()| None);
            }
            // Only from 2.3 on does a discarded fragment go on as a helper.
            Op::DemoteToHelperInvocation => {
                self.require(23, "demotion").map(|()| call!("discard_fragment"))?
            }
            Op::IsHelperInvocationEXT => {
                self.require(23, "helper invocations").map(|()| call!("simd_is_helper_thread"))?
            }
            // The link puts the resources in a raster order group.
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => return Ok(None),
            Op::SetMeshOutputsEXT => {
                let counts = [
                    self.value_as(&operands[0], &Type::u32())?,
                    self.value_as(&operands[1], &Type::u32())?,
                ];
                let launch = self.implicit_name(&ImplicitParam::Launch).expr();
                self.assign(launch, Expr::call("uint2", counts));
                return Ok(None);
            }
            Op::EmitMeshTasksEXT => return self.launch_meshes(site).map(|()| None),
            Op::ArrayLength => {
                let block = self.pointer(&operands[0])?;
                let length = self.runtime_length(&block, operands[1].imm().unwrap_or(0))?;
                self.convert(length, &Type::u32(), site.ty)?
            }
            Op::ConvertPtrToU | Op::ConvertUToPtr => self.value_as(&operands[0], site.ty)?,
            Op::PtrEqual | Op::PtrNotEqual => {
                self.operator(site, if site.op == Op::PtrEqual { "==" } else { "!=" })?
            }
            Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => {
                self.interpolate(site)?
            }
            _ => self.math(site)?,
        }))
    }

    /// `as_type` goes by the size of a type, in which a vector of three has four lanes.
    pub(super) fn reinterpret(&mut self, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        let is_integer = |ty: &Type| ty.is_int() || ty.class().is_some();
        if from.lanes() == to.lanes() && is_integer(from) && is_integer(to) {
            return self.convert(value, from, to);
        }
        // C++ may have widened a narrow operand.
        let value = if from.is_scalar() && from.bits() < 32 {
            call!(self.value_type(from)?, value)
        } else {
            value
        };
        Ok(call!(format!("as_type<{}>", self.value_type(to)?), value))
    }

    fn interpolate(&mut self, site: &Site) -> Result<Expr> {
        let pointer = self.pointer(&site.operands[0])?;
        let global = pointer
            .global()
            .ok_or_else(|| self.unsupported("interpolating through a parameter"))?;
        self.interpolant_type(global)?;
        let input = self.implicit_name(&ImplicitParam::Interpolant(global.clone())).expr();
        let whole = match site.op {
            Op::InterpolateAtSample => input
                .method("interpolate_at_sample", [self.value_as(&site.operands[1], &Type::u32())?]),
            // Metal measures from the corner of the pixel.
            Op::InterpolateAtOffset => {
                let offset = self.value_as(&site.operands[1], &Type::f32().vector(2))?;
                input.method(
                    "interpolate_at_offset",
                    [Expr::binary(offset, "+", Expr::atom("0.5f"))],
                )
            }
            _ => call!(input.dot("interpolate_at_centroid")),
        };
        Ok(pointer
            .steps
            .iter()
            .fold(whole, |whole, step| self.plain_part(whole, &step.parent, &step.index)))
    }
}
