//! Ray tracing stages and ray queries.

use shadekiln_ir::{Global, Op, Operand, Result, Stage, Type};
use spirv::StorageClass;

use super::Writer;
use super::entry::Head;
use super::link::Unit;
use crate::text::{Expr, Pointer, Section, Site, call, name_of_op};

/// The variable's value in a payload, which has to be a struct.
pub fn unwrapped(payload: Expr, global: &Global) -> Expr {
    if global.content.is_struct() { payload } else { payload.dot("value") }
}

fn hit_method(op: Op, is_committed: bool) -> Option<&'static str> {
    match op {
        Op::RayQueryGetIntersectionTypeKHR if is_committed => Some("Status"),
        Op::RayQueryGetIntersectionTKHR if is_committed => Some("RayT"),
        _ => name_of_op! { op;
            RayQueryGetIntersectionTypeKHR "Type"
            RayQueryGetIntersectionTKHR "TriangleRayT"
            RayQueryGetIntersectionInstanceCustomIndexKHR "InstanceID"
            RayQueryGetIntersectionInstanceIdKHR "InstanceIndex"
            RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
                "InstanceContributionToHitGroupIndex"
            RayQueryGetIntersectionBarycentricsKHR "TriangleBarycentrics"
            RayQueryGetIntersectionFrontFaceKHR "TriangleFrontFace"
            RayQueryGetIntersectionObjectToWorldKHR "ObjectToWorld4x3"
            RayQueryGetIntersectionWorldToObjectKHR "WorldToObject4x3"
            RayQueryGetIntersectionGeometryIndexKHR "GeometryIndex"
            RayQueryGetIntersectionPrimitiveIndexKHR "PrimitiveIndex"
            RayQueryGetIntersectionObjectRayDirectionKHR "ObjectRayDirection"
            RayQueryGetIntersectionObjectRayOriginKHR "ObjectRayOrigin"
        },
    }
}

impl Writer<'_, '_> {
    /// The type that carries a variable between shaders.
    pub(super) fn payload_struct(&mut self, global: Option<&Global>) -> Result<String> {
        let ty = global.map_or(Type::u32(), |global| global.content.clone());
        if ty.is_struct() {
            return self.type_name(&ty);
        }
        let name = self.writer.global(&("payload", &ty), "Carried");
        if self.writer.is_new(name) {
            let member = self.typed(&ty, &"value")?;
            self.define_struct(name, &[member]);
        }
        Ok(name.to_string())
    }

    /// Emits a local that holds the variable for a call.
    fn carried(&mut self, global: Option<&Global>) -> Result<Expr> {
        let (ty, local) = (self.payload_struct(global)?, self.writer.local("carried").expr());
        self.line(format!("{ty} {local} = ({ty})0"));
        if let Some(global) = global {
            let value = self.load_memory(&Pointer::of(global))?;
            self.assign(unwrapped(local.clone(), global), value);
        }
        Ok(local)
    }

    fn ray(&mut self, operands: &[Operand]) -> Result<Expr> {
        let ray = self.writer.local("ray").expr();
        self.line(format!("RayDesc {ray}"));
        for (member, operand) in ["Origin", "TMin", "Direction", "TMax"].into_iter().zip(operands) {
            self.value(operand).map(|value| self.assign(ray.clone().dot(member), value))?;
        }
        Ok(ray)
    }

    fn ray_arguments(&mut self, operands: &[Operand]) -> Result<Vec<Expr>> {
        let argument = |operand: &Operand| match self.type_of(operand) {
            ty if ty.is_int() => self.value_as(operand, &Type::u32()),
            ty if ty.is_handle() => self.pointer(operand).and_then(|it| self.path(&it)),
            _ => self.value(operand),
        };
        operands.iter().map(argument).collect()
    }

    /// None unless it is a ray op. The inner value is its result.
    pub(super) fn ray_instruction(&mut self, site: &Site) -> Result<Option<Option<Expr>>> {
        match (site.op, &site.operands[..]) {
            (Op::TraceRayKHR | Op::ExecuteCallableKHR, [before @ .., Operand::Global(global)]) => {
                let (numbers, ray) = before.split_at(before.len().min(6));
                let mut arguments = self.ray_arguments(numbers)?;
                if !ray.is_empty() {
                    arguments.push(self.ray(ray)?);
                }
                let payload = self.carried(Some(global))?;
                arguments.push(payload.clone());
                self.line(Expr::call(
                    if ray.is_empty() { "CallShader" } else { "TraceRay" },
                    arguments,
                ));
                self.store_memory(&Pointer::of(global), unwrapped(payload, global))?;
            }
            (Op::IgnoreIntersectionKHR | Op::TerminateRayKHR, _) => {
                // These leave the shader at once, so `main` cannot copy the payload out.
                let payload = call!(self.linked("current_payload"));
                self.assign(self.context()?, payload);
                self.line(if site.op == Op::TerminateRayKHR {
                    "AcceptHitAndEndSearch()"
                } else {
                    "IgnoreHit()"
                });
                self.return_anything()?;
            }
            (Op::ReportIntersectionKHR, operands) => {
                let mut arguments = self.ray_arguments(operands)?;
                arguments.push(call!(self.linked("current_attributes")));
                return Ok(Some(Some(Expr::call("ReportHit", arguments))));
            }
            (op, _) if op.is_ray_query() => {
                return self.ray_query(site).map(|it| Some(Some(it)));
            }
            _ => return Ok(None),
        }
        Ok(Some(None))
    }

    fn ray_query(&mut self, site: &Site) -> Result<Expr> {
        let query = self.pointer(&site.operands[0]).and_then(|it| self.path(&it))?;
        let mut arguments = Vec::new();
        let method = match site.op {
            Op::RayQueryInitializeKHR => {
                arguments = self.ray_arguments(&site.operands[1..4])?;
                arguments.push(self.ray(&site.operands[4..])?);
                "TraceRayInline".into()
            }
            Op::RayQueryGenerateIntersectionKHR => {
                arguments = self.values(&site.operands[1..])?;
                "CommitProceduralPrimitiveHit".into()
            }
            Op::RayQueryTerminateKHR => "Abort".into(),
            Op::RayQueryConfirmIntersectionKHR => "CommitNonOpaqueTriangleHit".into(),
            Op::RayQueryProceedKHR => "Proceed".into(),
            Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => {
                return Ok(call!(query.dot("CandidateProceduralPrimitiveNonOpaque")).negated());
            }
            Op::RayQueryGetRayTMinKHR => "RayTMin".into(),
            Op::RayQueryGetRayFlagsKHR => "RayFlags".into(),
            Op::RayQueryGetWorldRayDirectionKHR => "WorldRayDirection".into(),
            Op::RayQueryGetWorldRayOriginKHR => "WorldRayOrigin".into(),
            op => {
                let is_committed = site.operands[1].number() != Some(0);
                let method =
                    hit_method(op, is_committed).ok_or_else(|| self.unsupported(site.name()))?;
                format!("{}{method}", if is_committed { "Committed" } else { "Candidate" })
            }
        };
        let value = query.method(&method, arguments);
        Ok(if site.ty.is_int() { call!(self.type_name(site.ty)?, value) } else { value })
    }

    /// Defines a function that gives the variable as it is carried.
    fn define_current(&mut self, name: &str, global: Option<&Global>) -> Result<()> {
        let (name, ty) = (self.linked(name), self.payload_struct(global)?);
        let text = self.function_text(&format!("{ty} {name}()"), |e| {
            e.carried(global).map(|carried| e.exit(format!("return {carried}")))
        })?;
        self.writer.define(name, Section::Helpers, &text);
        Ok(())
    }

    pub(super) fn ray_main(&mut self, unit: &Unit) -> Result<()> {
        self.require(63, "ray tracing")?;
        let stage = self.plan().stage;
        let (kind, class) = match stage {
            Stage::RayGen => ("raygeneration", None),
            Stage::RayIntersection => ("intersection", None),
            Stage::RayAnyHit => ("anyhit", Some(StorageClass::IncomingRayPayloadKHR)),
            Stage::RayClosestHit => ("closesthit", Some(StorageClass::IncomingRayPayloadKHR)),
            Stage::RayMiss => ("miss", Some(StorageClass::IncomingRayPayloadKHR)),
            _ => ("callable", Some(StorageClass::IncomingCallableDataKHR)),
        };
        let mut head = Head { attributes: vec![format!("shader(\"{kind}\")")], params: Vec::new() };
        let find = |class| unit.of_class(class).filter(|it| unit.uses(it));
        let (global, attributes) = (class.and_then(find), find(StorageClass::HitAttributeKHR));
        let mut copies = Vec::new();
        let mut payload = None;
        if class.is_some() {
            let ty = self.payload_struct(global)?;
            let name = self.add_parameter(&mut head, &format!("inout {ty}"), "incoming", "");
            copies.extend(global.map(|global| (global, unwrapped(name.clone(), global))));
            payload = Some(name);
            if super::call::needs_context(unit.entry.summary) {
                let alias = self.linked("Payload");
                self.writer.define(alias, Section::Types, &format!("typedef {ty} {alias};"));
                self.define_current("current_payload", global)?;
            }
        }
        let written_back = copies.clone();
        if matches!(stage, Stage::RayAnyHit | Stage::RayClosestHit) {
            let ty = if attributes.is_some() {
                self.payload_struct(attributes)?
            } else {
                "BuiltInTriangleIntersectionAttributes".into()
            };
            let name = self.add_parameter(&mut head, &format!("in {ty}"), "attributes", "");
            copies.extend(attributes.map(|global| (global, unwrapped(name, global))));
        } else if stage == Stage::RayIntersection {
            self.define_current("current_attributes", attributes)?;
        }
        self.finish_main(&head, &"void", |e| {
            copies
                .into_iter()
                .try_for_each(|(global, value)| e.store_memory(&Pointer::of(global), value))?;
            e.call_entry(unit, payload.as_ref())?;
            for (global, target) in written_back {
                e.load_memory(&Pointer::of(global)).map(|value| e.assign(target, value))?;
            }
            Ok(())
        })
    }
}
