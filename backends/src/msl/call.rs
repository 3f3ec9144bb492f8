//! Parameters and arguments. A combined image and sampler is two of them.

use shadekiln_ir::{Access, Result, Summary, Type, TypeKind};

use super::Writer;
use super::memory::has_layout;
use super::resource::{ImplicitParam, has_sampler, implicit, is_depth};
use super::stored::{Room, Stored};
use crate::text::{Argument, Base, Expr, Handle, Ident, Parameter, Passing, Pointer, Site, list};

impl Writer<'_, '_> {
    /// The sampler that an image is combined with.
    pub(super) fn sampler_of(&mut self, handle: &Handle) -> Result<Expr> {
        let all = match (&handle.sampler, &handle.place.base) {
            (Some(separate), _) => return self.path(separate),
            (None, Base::Global(global)) => {
                self.implicit_name(&ImplicitParam::Sampler(global.clone()))
            }
            (None, Base::Value(index, _)) => self.sampler_parameter(*index),
            _ => return Err(self.unsupported("an image or sampler that is kept in a variable")),
        };
        self.descriptor(all.expr(), &handle.place)
    }

    /// The type that a pointer into a buffer has as a parameter.
    fn stored_parameter(&mut self, ty: &Type) -> Result<Stored> {
        let stored = self.stored(ty, &shadekiln_ir::Decorations::NONE, Room::BUFFER)?;
        if ty.is_array() || ty.is_matrix() {
            Err(self.unsupported("a pointer to an array or a matrix in a buffer"))
        } else {
            Ok(stored)
        }
    }

    pub(super) fn function_head(
        &mut self,
        name: Ident,
        params: &[Parameter],
        summary: &Summary,
    ) -> Result<String> {
        let (mut declarations, mut generics) = (Vec::new(), Vec::new());
        for (index, Parameter { name, passing, ty, class, access, .. }) in (0..).zip(params) {
            let type_name = match (passing, class) {
                (Passing::Handle, _) => {
                    // How a storage image may be accessed is up to the caller.
                    let is_storage = ty.innermost().image().is_some_and(|it| it.is_storage());
                    let mut single = self.handle_type(ty.innermost(), *access, "")?;
                    if is_storage || self.is_generic(ty, *access) {
                        single = self.writer.local("Texture").to_string();
                        generics.push(format!("typename {single}"));
                    }
                    self.descriptors(ty, single)?
                }
                (Passing::Reference, Some(class)) if has_layout(*class) => {
                    let qualifier = if access.contains(Access::WRITE) { "" } else { "const " };
                    format!(
                        "{qualifier}{} {}&",
                        self.address_space(*class)?,
                        self.stored_parameter(ty)?.name
                    )
                }
                (Passing::Reference, Some(class)) => {
                    format!("{} {}&", self.address_space(*class)?, self.variable_type(ty, *class)?)
                }
                _ => self.value_type(ty)?,
            };
            declarations.push(format!("{type_name} {name}"));
            if has_sampler(ty) {
                declarations.push(format!(
                    "{} {}",
                    self.descriptors(ty, "sampler".into())?,
                    self.sampler_parameter(index)
                ));
            }
        }
        for implicit in implicit(summary, &self.function.symbol.params) {
            let ty = self.implicit_type(&implicit).map_err(|error| match &implicit {
                ImplicitParam::Global(global) => {
                    error.or_at(shadekiln_ir::Place::Declaration(global.display_name().clone()))
                }
                _ => error,
            })?;
            declarations.push(format!("{ty} {}", self.implicit_name(&implicit)));
        }
        let template = if generics.is_empty() {
            String::new()
        } else {
            format!("template <{}>\n", list(generics))
        };
        let result = self.value_type(&self.function.symbol.result)?;
        // Metal's compiler loses track of threadgroup and texture arguments in real calls.
        Ok(format!(
            "{template}static inline __attribute__((always_inline))\n{result} {name}({})",
            list(declarations)
        ))
    }

    pub(super) fn call(&mut self, site: &Site) -> Result<Expr> {
        let (callee, arguments) = self.callee(site)?;
        let symbol = site.callee().expect("`callee` found it");
        let (summary, mut texts) =
            (self.callees.get(symbol).expect("`callee` found it"), Vec::new());
        for ((argument, access), ty) in
            arguments.into_iter().zip(&summary.params).zip(&symbol.params)
        {
            match argument {
                Argument::Value(value) => texts.push(value),
                Argument::Reference(pointer) => texts.push(self.reference(&pointer)?),
                Argument::Handle(handle) => {
                    let ty = ty.pointee().unwrap_or(ty.clone());
                    texts.push(self.handle_argument(&handle, &ty, *access)?);
                    texts.extend(has_sampler(&ty).then(|| self.sampler_of(&handle)).transpose()?);
                }
            }
        }
        texts.extend(
            implicit(summary, &symbol.params).iter().map(|it| self.implicit_name(it).expr()),
        );
        Ok(Expr::call(callee, texts))
    }

    fn reference(&mut self, pointer: &Pointer) -> Result<Expr> {
        if pointer.steps.last().is_some_and(|step| step.parent.is_vector()) {
            return Err(self.unsupported("a pointer to one lane of a vector as an argument"));
        } else if !has_layout(pointer.class) {
            return self.path(pointer);
        }
        let wanted = self.stored_parameter(&pointer.ty)?;
        let place = self.stored_place(pointer)?.filter(|place| place.1 == wanted);
        let place = place.filter(|_| !pointer.global().is_some_and(|global| global.is_volatile()));
        Ok(place
            .ok_or_else(|| {
                self.unsupported("a pointer to packed or coherent memory as an argument")
            })?
            .0)
    }

    /// Whether a parameter may be given a depth image, though it never compares. That takes a
    /// separate image, since a combined one says in its type whether it is for depth.
    pub(super) fn is_generic(&self, ty: &Type, access: Access) -> bool {
        let is_open = |ty: &Type| matches!(&ty.innermost().kind, TypeKind::Image(it) if it.texel == Type::f32() && !it.is_storage() && it.depth != 1 && it.dim != spirv::Dim::Dim1D);
        let shape = |ty: &Type| ty.innermost().image().map(|it| (it.dim, it.arrayed));
        is_open(ty)
            && !access.contains(Access::COMPARE)
            && self
                .plan()
                .images
                .iter()
                .any(|it| is_open(&it.0.content) && shape(&it.0.content) == shape(ty))
    }

    fn handle_argument(&mut self, handle: &Handle, ty: &Type, access: Access) -> Result<Expr> {
        let (place, own) = (&handle.place, self.image_access(&handle.place));
        let images = place.ty.innermost().image().zip(ty.innermost().image());
        let differs =
            images.is_some_and(|(given, taken)| is_depth(given, own) != is_depth(taken, access));
        if differs && !self.is_generic(ty, access) {
            return Err(
                self.unsupported("an image that is a depth image on one side of a call only")
            );
        }
        let path = self.path(place)?;
        if access.contains(Access::READ_TEXEL) && !ty.is_array() {
            self.fence(&path, own);
        }
        Ok(path)
    }
}
