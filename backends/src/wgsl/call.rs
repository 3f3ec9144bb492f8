//! Parameters and arguments. A combined image and sampler is two of them.

use shadekiln_ir::{Access, Result, Summary, Type};
use spirv::StorageClass;

use super::barrier::builtin_params;
use super::resource::has_sampler;
use super::variants::Derivatives;
use super::{Wgsl, Writer};
use crate::text::{
    Argument, Base, Expr, Handle, Ident, Language, Parameter, Passing, Site, ToExpr, list,
};

pub fn call_with(callee: impl ToExpr, arguments: Vec<Expr>) -> Expr {
    let has = |argument: &Expr, operators: &[&str]| {
        argument
            .any(&mut |part| part.as_binary().is_some_and(|it| operators.contains(&it.operator)))
    };
    let last = arguments.iter().rposition(|it| has(it, &[">", ">=", ">>"])).unwrap_or(0);
    let guarded = arguments.into_iter().enumerate().map(|(at, argument)| {
        let opens = at < last && argument.as_binary().is_some() && has(&argument, &["<"]);
        if opens { argument.grouped() } else { argument }
    });
    Expr::call(callee, guarded)
}

impl Writer<'_, '_> {
    /// The sampler that an image is combined with.
    pub(super) fn sampler_of(&mut self, handle: &Handle) -> Result<Expr> {
        let place = handle.sampler.as_ref().unwrap_or(&handle.place);
        Ok(match &place.base {
            _ if handle.sampler.is_some() => self.path(place)?,
            Base::Global(global) => self.sampler_name(global, self.element(global, place)?).expr(),
            Base::Value(index, _) => self.sampler_parameter(*index).expr(),
            _ => return Err(self.unsupported("an image or sampler that is kept in a variable")),
        })
    }

    /// That of a pointer parameter.
    pub(super) fn address_space(&self, class: StorageClass) -> Result<&'static str> {
        match class {
            StorageClass::Function => Ok("function"),
            StorageClass::Private | StorageClass::Input | StorageClass::Output => Ok("private"),
            StorageClass::PhysicalStorageBuffer => Err(self.unsupported("a buffer reference")),
            _ => {
                Err(self.unsupported("a parameter that points into memory which invocations share"))
            }
        }
    }

    pub(super) fn function_head(
        &mut self,
        name: Ident,
        params: &[Parameter],
        summary: &Summary,
        derivatives: Derivatives,
    ) -> Result<String> {
        let mut declarations = Vec::new();
        for (index, Parameter { name, passing, ty, class, access, .. }) in (0..).zip(params) {
            let type_name = match (passing, class) {
                (Passing::Handle, _) if access.is_empty() => continue,
                (Passing::Handle, _) => self.handle_type(ty, *access)?,
                (Passing::Reference, Some(class)) => {
                    format!("ptr<{}, {}>", self.address_space(*class)?, self.value_type(ty)?)
                }
                _ => self.value_type(ty)?,
            };
            declarations.push(format!("{name}: {type_name}"));
            if has_sampler(ty, *access) {
                let sampler = self.sampler_type(*access)?;
                declarations.push(format!("{}: {sampler}", self.sampler_parameter(index)));
            }
        }
        for global in builtin_params(summary) {
            let (name, ty) = (self.global_name(global, 0), self.value_type(&global.content)?);
            declarations.push(format!("{name}: {ty}"));
        }
        if declarations.len() > 255 {
            return Err(shadekiln_ir::limits::exceeded("the number of parameters in WGSL", 255));
        }
        let result = &self.function.symbol.result;
        let head = Wgsl::signature(self, name, &list(declarations), result)?;
        Ok(match derivatives {
            Derivatives::Unchecked => format!("@diagnostic(off, derivative_uniformity)\n{head}"),
            Derivatives::Checked => head,
        })
    }

    pub(super) fn call(&mut self, site: &Site) -> Result<Option<Expr>> {
        let (callee, arguments) = self.callee(site)?;
        let symbol = site.callee().expect("`callee` found it");
        let summary = self.callees.get(symbol).expect("`callee` found it");
        let (mut texts, mut copies) = (Vec::new(), Vec::new());
        for ((argument, access), ty) in
            arguments.into_iter().zip(&summary.params).zip(&symbol.params)
        {
            match argument {
                Argument::Value(value) => texts.push(value),
                // Only a whole variable can be passed everywhere.
                Argument::Reference(pointer) if !pointer.steps.is_empty() => {
                    if self.address_space(pointer.class)? != "function" {
                        return Err(self.unsupported("a pointer into a global as an argument"));
                    }
                    let pointer = self.pinned(&pointer)?;
                    let first = self.load_memory(&pointer)?;
                    let copy = self.variable(&pointer.ty, "", Some(first))?;
                    texts.push(Expr::prefix("&", copy.clone()));
                    copies.push((pointer, copy));
                }
                Argument::Reference(pointer) => {
                    self.address_space(pointer.class)?;
                    texts.push(match pointer.base {
                        Base::Reference(_, name) => name.expr(),
                        _ => Expr::prefix("&", self.path(&pointer)?),
                    });
                }
                Argument::Handle(_) if access.is_empty() => {}
                Argument::Handle(handle) => {
                    let ty = ty.pointee().unwrap_or(ty.clone());
                    texts.extend(self.handle_arguments(&handle, &ty, *access)?);
                }
            }
        }
        texts.extend(builtin_params(summary).map(|global| self.global_name(global, 0).expr()));
        let call = call_with(callee, texts);
        if copies.is_empty() {
            return Ok(Some(call));
        }
        let result = if site.ty.is_void() {
            self.line(call);
            None
        } else {
            Some(self.temporary(site.ty, call)?)
        };
        copies.into_iter().try_for_each(|(pointer, copy)| self.store_memory(&pointer, copy))?;
        Ok(result)
    }

    fn handle_arguments(
        &mut self,
        handle: &Handle,
        ty: &Type,
        access: Access,
    ) -> Result<Vec<Expr>> {
        let given = self.handle_type(&handle.place.ty, self.handle_access(&handle.place))?;
        let taken = self.handle_type(ty, access)?;
        if given != taken {
            let feature = format!("passing a `{given}` to a function that uses it as a `{taken}`");
            return Err(self.unsupported(feature));
        }
        let mut arguments = vec![self.path(&handle.place)?];
        if has_sampler(ty, access) {
            arguments.push(self.sampler_of(handle)?);
        }
        Ok(arguments)
    }
}
