//! Built-in inputs, which become parameters of `main0`, and the attributes of built-in outputs.

use shadekiln_ir::{EntryPoint, Result, Stage, Type};
use spirv::{BuiltIn, ExecutionMode};

use super::Writer;
use super::entry::Main;
use super::simd::{ballot, lowest};
use crate::text::{Expr, call};

/// The attribute, the type and the lowest version.
type Attribute = (&'static str, Type, u32);

fn input(builtin: BuiltIn, stage: Stage) -> Option<Attribute> {
    use BuiltIn::*;
    let (word, triple, floats) =
        (Type::u32(), Type::u32().vector(3), |lanes| Type::f32().vector(lanes));
    Some(match (stage, builtin) {
        (Stage::Vertex, VertexIndex) => ("vertex_id", word, 20),
        (Stage::Vertex, InstanceIndex) => ("instance_id", word, 20),
        (Stage::Vertex, BaseVertex) => ("base_vertex", word, 20),
        (Stage::Vertex, BaseInstance) => ("base_instance", word, 20),
        (Stage::Vertex | Stage::Fragment, ViewIndex) => ("amplification_id", word, 23),
        (Stage::Vertex, _) => return None,
        (_, SubgroupLocalInvocationId) => ("thread_index_in_simdgroup", word, 22),
        (_, SubgroupSize) => ("threads_per_simdgroup", word, 22),
        (Stage::Fragment, FragCoord) => ("position", floats(4), 20),
        (Stage::Fragment, FrontFacing) => ("front_facing", Type::bool(), 20),
        (Stage::Fragment, PointCoord) => ("point_coord", floats(2), 20),
        (Stage::Fragment, SampleId) => ("sample_id", word, 20),
        (Stage::Fragment, SampleMask) => ("sample_mask", word, 20),
        (Stage::Fragment, PrimitiveId) => ("primitive_id", word, 23),
        (Stage::Fragment, Layer) => ("render_target_array_index", word, 20),
        (Stage::Fragment, ViewportIndex) => ("viewport_array_index", word, 20),
        (Stage::Fragment, BaryCoordKHR) => ("barycentric_coord, center_perspective", floats(3), 23),
        (Stage::Fragment, BaryCoordNoPerspKHR) => {
            ("barycentric_coord, center_no_perspective", floats(3), 23)
        }
        (Stage::Fragment, _) => return None,
        (_, GlobalInvocationId) => ("thread_position_in_grid", triple, 20),
        (_, LocalInvocationId) => ("thread_position_in_threadgroup", triple, 20),
        (_, WorkgroupId) => ("threadgroup_position_in_grid", triple, 20),
        (_, NumWorkgroups) => ("threadgroups_per_grid", triple, 20),
        (_, WorkgroupSize) => ("threads_per_threadgroup", triple, 20),
        (_, LocalInvocationIndex) => ("thread_index_in_threadgroup", word, 20),
        (_, SubgroupId) => ("simdgroup_index_in_threadgroup", word, 22),
        (_, NumSubgroups) => ("simdgroups_per_threadgroup", word, 22),
        _ => return None,
    })
}

pub fn output(builtin: BuiltIn, entry: &EntryPoint) -> Option<Attribute> {
    use BuiltIn::*;
    let depth = match () {
        () if entry.has(ExecutionMode::DepthGreater) => "depth(greater)",
        () if entry.has(ExecutionMode::DepthLess) => "depth(less)",
        () => "depth(any)",
    };
    Some(match (entry.stage(), builtin) {
        (Stage::Fragment, FragDepth) => (depth, Type::f32(), 20),
        (Stage::Fragment, SampleMask) => ("sample_mask", Type::u32(), 20),
        (Stage::Fragment, FragStencilRefEXT) => ("stencil", Type::u32(), 21),
        (Stage::Fragment, _) => return None,
        (_, Position) => ("position", Type::f32().vector(4), 20),
        (_, PointSize) => ("point_size", Type::f32(), 20),
        (_, Layer) => ("render_target_array_index", Type::u32(), 20),
        (_, ViewportIndex) => ("viewport_array_index", Type::u32(), 20),
        (Stage::Mesh, PrimitiveId) => ("primitive_id", Type::u32(), 30),
        (Stage::Mesh, CullPrimitiveEXT) => ("primitive_culled", Type::bool(), 30),
        _ => return None,
    })
}

impl Writer<'_, '_> {
    /// The value of a built-in input and its type. Each attribute is asked for once.
    pub(super) fn builtin_input(
        &mut self,
        builtin: BuiltIn,
        main: &mut Main,
    ) -> Result<(Expr, Type)> {
        use BuiltIn::*;
        let mut other = |e: &mut Self, builtin| e.builtin_input(builtin, main).map(|it| it.0);
        match builtin {
            // Metal has no device groups.
            DeviceIndex => return Ok((Expr::atom("0u"), Type::u32())),
            SamplePosition => {
                return Ok((
                    call!("get_sample_position", other(self, SampleId)?),
                    Type::f32().vector(2),
                ));
            }
            SubgroupEqMask | SubgroupLtMask | SubgroupLeMask | SubgroupGtMask | SubgroupGeMask => {
                let lane = other(self, SubgroupLocalInvocationId)?;
                let (below, through) =
                    (lowest(lane.clone()), lowest(Expr::binary(lane, "+", Expr::atom("1u"))));
                let bits = match builtin {
                    SubgroupLtMask => below,
                    SubgroupLeMask => through,
                    SubgroupEqMask => Expr::binary(through, "^", below),
                    _ => Expr::binary(
                        lowest(other(self, SubgroupSize)?),
                        "^",
                        if builtin == SubgroupGtMask { through } else { below },
                    ),
                };
                return Ok((ballot(bits), Type::u32().vector(4)));
            }
            _ => {}
        }
        let found = input(builtin, self.plan().stage);
        let (attribute, ty, version) = found.ok_or_else(|| {
            self.unsupported(format_args!("the built-in input {builtin:?} in this stage"))
        })?;
        self.require(version, format_args!("the built-in {builtin:?}"))?;
        let is_covered =
            builtin == SampleMask && main.entry.point.has(ExecutionMode::PostDepthCoverage);
        let name = self
            .writer
            .global(&("attribute", attribute), attribute.split(',').next().unwrap_or(attribute));
        let param = format!(
            "{} {name} [[{attribute}{}]]",
            self.value_type(&ty)?,
            if is_covered { ", post_depth_coverage" } else { "" }
        );
        if !main.params.contains(&param) {
            main.params.push(param);
        }
        Ok((name.expr(), ty))
    }
}
