//! Ray queries.

use shadekiln_ir::{Op, Result, Type};

use super::Writer;
use crate::text::{Expr, Site, call};

/// What each of SPIR-V's ray flags sets in Metal's parameters, by bit.
const FLAGS: [(u32, &str); 9] = [
    (1, "force_opacity(raytracing::forced_opacity::opaque)"),
    (2, "force_opacity(raytracing::forced_opacity::non_opaque)"),
    (4, "accept_any_intersection(true)"),
    (16, "set_triangle_cull_mode(raytracing::triangle_cull_mode::back)"),
    (32, "set_triangle_cull_mode(raytracing::triangle_cull_mode::front)"),
    (64, "set_opacity_cull_mode(raytracing::opacity_cull_mode::opaque)"),
    (128, "set_opacity_cull_mode(raytracing::opacity_cull_mode::non_opaque)"),
    (256, "set_geometry_cull_mode(raytracing::geometry_cull_mode::triangle)"),
    (512, "set_geometry_cull_mode(raytracing::geometry_cull_mode::bounding_box)"),
];

impl Writer<'_, '_> {
    pub(super) fn require_rays(&mut self) -> Result<()> {
        self.writer.need("#include <metal_raytracing>");
        self.require(24, "ray queries")
    }

    pub(super) fn ray_query(&mut self, site: &Site) -> Result<Expr> {
        let (operands, word) = (&site.operands[..], Type::u32());
        let query = self.pointer(&operands[0]).and_then(|pointer| self.path(&pointer))?;
        let which = if operands.get(1).and_then(|it| it.number()) == Some(1) {
            "committed"
        } else {
            "candidate"
        };
        let method: String = match site.op {
            Op::RayQueryInitializeKHR => return self.initialize(site, query),
            Op::RayQueryGenerateIntersectionKHR => {
                return Ok(
                    query.method("commit_bounding_box_intersection", [self.value(&operands[1])?])
                );
            }
            Op::RayQueryTerminateKHR => "abort".into(),
            Op::RayQueryConfirmIntersectionKHR => "commit_triangle_intersection".into(),
            Op::RayQueryProceedKHR => "next".into(),
            Op::RayQueryGetRayTMinKHR => "get_ray_min_distance".into(),
            Op::RayQueryGetWorldRayOriginKHR => "get_world_space_ray_origin".into(),
            Op::RayQueryGetWorldRayDirectionKHR => "get_world_space_ray_direction".into(),
            Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => {
                return Ok(Expr::prefix(
                    "!",
                    call!(query.dot("is_candidate_non_opaque_bounding_box")),
                ));
            }
            // Metal counts none, triangle, box. A candidate in SPIR-V is never none.
            Op::RayQueryGetIntersectionTypeKHR => {
                let kind =
                    call!("uint", call!(query.dot(format!("get_{which}_intersection_type"))));
                let kind = if which == "candidate" {
                    Expr::binary(kind, "-", Expr::atom("1u"))
                } else {
                    kind
                };
                return self.convert(kind, &word, site.ty);
            }
            Op::RayQueryGetIntersectionTKHR if which == "candidate" => {
                "get_candidate_triangle_distance".into()
            }
            Op::RayQueryGetIntersectionTKHR => "get_committed_distance".into(),
            Op::RayQueryGetIntersectionInstanceCustomIndexKHR => {
                format!("get_{which}_user_instance_id")
            }
            Op::RayQueryGetIntersectionInstanceIdKHR => format!("get_{which}_instance_id"),
            Op::RayQueryGetIntersectionGeometryIndexKHR => format!("get_{which}_geometry_id"),
            Op::RayQueryGetIntersectionPrimitiveIndexKHR => format!("get_{which}_primitive_id"),
            Op::RayQueryGetIntersectionBarycentricsKHR => {
                format!("get_{which}_triangle_barycentric_coord")
            }
            Op::RayQueryGetIntersectionFrontFaceKHR => format!("is_{which}_triangle_front_facing"),
            Op::RayQueryGetIntersectionObjectRayOriginKHR => format!("get_{which}_ray_origin"),
            Op::RayQueryGetIntersectionObjectRayDirectionKHR => {
                format!("get_{which}_ray_direction")
            }
            Op::RayQueryGetIntersectionObjectToWorldKHR => {
                format!("get_{which}_object_to_world_transform")
            }
            Op::RayQueryGetIntersectionWorldToObjectKHR => {
                format!("get_{which}_world_to_object_transform")
            }
            _ => return Err(self.unsupported(site.name())),
        };
        let answer = call!(query.dot(method));
        if site.ty.is_int() { self.convert(answer, &word, site.ty) } else { Ok(answer) }
    }

    fn initialize(&mut self, site: &Site, query: Expr) -> Result<Expr> {
        let settings = self.writer.helper(&(), "intersection_settings", |name| {
            let lines: String = FLAGS.iter().map(|(bit, call)| format!("    if (_f & {bit}u) _p.{call};\n")).collect();
            format!("static inline raytracing::intersection_params {name}(uint _f) {{\n    raytracing::intersection_params _p;\n{lines}    return _p;\n}}")
        });
        let scene = self.handle(&site.operands[1]).and_then(|handle| {
            let is_address = matches!(handle.place.base, crate::text::Base::Address(_));
            if is_address {
                Err(self.unsupported("an acceleration structure by its address"))
            } else {
                self.path(&handle.place)
            }
        })?;
        let [flags, mask] = [2, 3].map(|at| self.value_as(&site.operands[at], &Type::u32()));
        let ray =
            Expr::call("raytracing::ray", self.values([4, 6, 5, 7].map(|at| &site.operands[at]))?);
        let mask = Expr::binary(mask?, "&", Expr::atom("0xffu"));
        Ok(query.method("reset", [ray, scene, mask, call!(settings, flags?)]))
    }
}
