//! Ray tracing stages and ray queries.

use shadekiln_ir::{Declaration, Global, Op, Operand, Result, Type};
use spirv::StorageClass;

use super::Writer;
use super::feature::{self, Feature};
use crate::text::{Expr, Ident, Section, Site, call};

pub fn is_payload(global: &Global) -> bool {
    use StorageClass::{
        CallableDataKHR, IncomingCallableDataKHR, IncomingRayPayloadKHR, RayPayloadKHR,
    };
    matches!(
        global.class,
        RayPayloadKHR | IncomingRayPayloadKHR | CallableDataKHR | IncomingCallableDataKHR
    )
}

impl Writer<'_, '_> {
    pub(super) fn rays(&self) -> &'static Feature {
        if self.plan().has_nv_rays { feature::RAYS_NV } else { feature::RAYS }
    }

    pub(super) fn ray_suffix(&self) -> &'static str {
        if self.plan().has_nv_rays { "NV" } else { "EXT" }
    }

    /// GLSL names a payload by its location, which only the link knows.
    fn payload_location(&mut self, global: &Global) -> Ident {
        let name = if global.name.is_empty() { "payload" } else { &global.name };
        self.writer.global(&("location", global), &format!("{name}_location"))
    }

    pub(super) fn ray_qualifier(
        &mut self,
        Declaration { global, placement }: &Declaration,
    ) -> Result<String> {
        let suffix = self.ray_suffix();
        let word = match global.class {
            StorageClass::HitAttributeKHR => return Ok(format!("hitAttribute{suffix} ")),
            StorageClass::RayPayloadKHR => "rayPayload",
            StorageClass::IncomingRayPayloadKHR => "rayPayloadIn",
            StorageClass::CallableDataKHR => "callableData",
            StorageClass::IncomingCallableDataKHR => "callableDataIn",
            class => return Err(self.unsupported(format!("the storage class {class:?}"))),
        };
        let (name, location) = (self.payload_location(global), placement.location.unwrap_or(0));
        if !self.plan().has_nv_rays {
            self.writer.define(name, Section::Types, &format!("const int {name} = {location};"));
        }
        Ok(format!("layout(location = {location}) {word}{suffix} "))
    }

    /// The operands as arguments: integers are unsigned, and a payload is its location.
    pub(super) fn ray_arguments(&mut self, operands: &[Operand]) -> Result<Vec<Expr>> {
        let argument = |operand: &Operand| match (operand.global(), self.type_of(operand)) {
            (Some(global), _) if is_payload(global) => Ok(self.payload_location(global).expr()),
            (_, ty) if ty.is_int() => self.value_as(operand, &Type::u32()),
            (_, ty) if ty.is_handle() || ty.is_logical_pointer() => {
                self.pointer(operand).and_then(|it| self.path(&it))
            }
            _ => self.value(operand),
        };
        operands.iter().map(argument).collect()
    }

    /// None unless it is a ray op. The inner value is its result.
    pub(super) fn ray_instruction(&mut self, site: &Site) -> Result<Option<Option<Expr>>> {
        let name = match site.op {
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => {
                self.exit(if site.op == Op::TerminateRayKHR {
                    "terminateRayEXT"
                } else {
                    "ignoreIntersectionEXT"
                });
                return Ok(Some(None));
            }
            Op::ConvertUToAccelerationStructureKHR => {
                return Ok(Some(Some(call!(
                    self.type_name(site.ty)?,
                    self.value(&site.operands[0])?
                ))));
            }
            Op::TraceRayKHR => "traceRay",
            Op::ExecuteCallableKHR => "executeCallable",
            Op::ReportIntersectionKHR => "reportIntersection",
            op if op.is_ray_query() => {
                return self.ray_query(site).map(|it| Some(Some(it)));
            }
            _ => return Ok(None),
        };
        let name = format!("{name}{}", self.ray_suffix());
        Ok(Some(Some(Expr::call(name, self.ray_arguments(&site.operands)?))))
    }

    fn ray_query(&mut self, site: &Site) -> Result<Expr> {
        self.need(feature::RAY_QUERIES)?;
        let name = site.op.name().replacen('R', "r", 1).replace("KHR", "EXT");
        let ([query, which], false) = (&site.operands[..], site.ty.is_void()) else {
            let value = Expr::call(name, self.ray_arguments(&site.operands)?);
            return if site.ty.is_int() {
                self.convert(value, &Type::u32(), site.ty)
            } else {
                Ok(value)
            };
        };
        let mut arguments = self.ray_arguments(std::slice::from_ref(query))?;
        arguments.push(Expr::atom(which.number() != Some(0)));
        let is_signed = match site.op {
            Op::RayQueryGetIntersectionTriangleVertexPositionsKHR => {
                self.need(feature::RAY_POSITIONS)?;
                let positions = self.variable(site.ty, "positions", None)?;
                self.line(call!(name, arguments[0], arguments[1], positions));
                return Ok(positions);
            }
            _ if !site.ty.is_int() => return Ok(Expr::call(name, arguments)),
            Op::RayQueryGetIntersectionInstanceCustomIndexKHR
            | Op::RayQueryGetIntersectionInstanceIdKHR
            | Op::RayQueryGetIntersectionGeometryIndexKHR
            | Op::RayQueryGetIntersectionPrimitiveIndexKHR => true,
            _ => false,
        };
        self.convert(Expr::call(name, arguments), &Type::int(32, is_signed), site.ty)
    }
}
