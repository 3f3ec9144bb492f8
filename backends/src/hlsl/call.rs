//! Parameters and arguments. A combined image and sampler is two of them.

use shadekiln_ir::{Access, Op, Result, Summary, TypeKind};

use super::Writer;
use super::register::has_sampler;
use crate::text::{Argument, Expr, Ident, Parameter, Passing, Site, list};

/// Whether a function needs what only `main` is given: the output stream, or the ray's payload.
pub fn needs_context(summary: &Summary) -> bool {
    use Op::{
        EmitStreamVertex, EmitVertex, EndPrimitive, EndStreamPrimitive, IgnoreIntersectionKHR,
        TerminateRayKHR,
    };
    [
        EmitVertex,
        EndPrimitive,
        EmitStreamVertex,
        EndStreamPrimitive,
        IgnoreIntersectionKHR,
        TerminateRayKHR,
    ]
    .into_iter()
    .any(|op| summary.uses(op))
}

pub fn sampler_type(compares: bool) -> &'static str {
    if compares { "SamplerComparisonState" } else { "SamplerState" }
}

impl Writer<'_, '_> {
    pub(super) fn context_type(&mut self) -> String {
        match &self.plan().stream {
            Some(stream) => format!("{stream}<{}>", self.linked("Output")),
            None => self.linked("Payload").to_string(),
        }
    }

    pub(super) fn context(&self) -> Result<Expr> {
        self.language
            .context
            .map(Ident::expr)
            .ok_or_else(|| self.unsupported("this instruction in this stage"))
    }

    pub(super) fn function_head(
        &mut self,
        name: Ident,
        params: &[Parameter],
        summary: &Summary,
    ) -> Result<String> {
        let mut declarations = Vec::new();
        for (index, param) in (0..).zip(params) {
            let Parameter { name, ty, access, .. } = param;
            let sampler = sampler_type(access.contains(Access::COMPARE));
            if ty.innermost().kind == TypeKind::Sampler {
                declarations.push(format!("{sampler} {name}{}", self.brackets(ty)?));
                continue;
            }
            let direction = match param.passing {
                Passing::Reference => self.copy_direction(param, summary)?,
                _ => "",
            };
            declarations.push(format!("{direction}{}", self.typed(ty, name)?));
            if has_sampler(ty) {
                declarations.push(format!(
                    "{sampler} {}{}",
                    self.sampler_parameter(index),
                    self.brackets(ty)?
                ));
            }
        }
        if let Some(context) = self.language.context {
            declarations.push(format!("inout {} {context}", self.context_type()));
        }
        Ok(format!(
            "{} {name}({})",
            self.type_name(&self.function.symbol.result)?,
            list(declarations)
        ))
    }

    pub(super) fn call(&mut self, site: &Site) -> Result<Option<Expr>> {
        let (callee, arguments) = self.callee(site)?;
        let summary =
            site.callee().and_then(|symbol| self.callees.get(symbol)).expect("`callee` found it");
        let (mut texts, mut copies) = (Vec::new(), Vec::new());
        for (index, (argument, access)) in arguments.into_iter().zip(&summary.params).enumerate() {
            match argument {
                Argument::Value(value) => texts.push(value),
                Argument::Reference(pointer)
                    if pointer.class == spirv::StorageClass::StorageBuffer =>
                {
                    let pointer = self.pinned(&pointer)?;
                    let value = self.load_memory(&pointer)?;
                    let copy = self.variable(&pointer.ty, "", Some(value))?;
                    texts.push(copy.clone());
                    copies.extend(access.contains(Access::WRITE).then_some((pointer, copy)));
                }
                Argument::Reference(pointer) => texts.push(self.path(&pointer)?),
                Argument::Handle(handle) => {
                    let ty = self.type_of(&site.operands[index + 1]);
                    let ty = ty.pointee().unwrap_or(ty);
                    let is_sampler = ty.innermost().kind == TypeKind::Sampler;
                    if !is_sampler {
                        texts.push(self.path(&handle.place)?);
                    }
                    if is_sampler || has_sampler(&ty) {
                        texts.push(self.sampler_argument(&handle, *access)?);
                    }
                }
            }
        }
        if needs_context(summary) {
            texts.push(self.context()?);
        }
        let mut value = Some(Expr::call(callee, texts));
        if let Some(call) = value.take_if(|_| !copies.is_empty()) {
            if site.ty.is_void() {
                self.line(call);
            } else {
                value = Some(self.temporary(site.ty, call)?);
            }
        }
        copies.into_iter().try_for_each(|(pointer, copy)| self.store_memory(&pointer, copy))?;
        Ok(value)
    }
}
