//! Lowers what makes a pointer or a handle, and plain loads and stores.

use std::rc::Rc;

use shadekiln_ir::{Const, ConstKind, Op, Operand, Result, Type, TypeKind, Value};
use spirv::{Decoration, MemorySemantics, StorageClass};

use super::Lowered;
use super::schedule::Form;
use super::{Base, Declared, Emitter, Expr, Handle, Index, Language, Pointer, Site, Step};

impl<L: Language> Emitter<'_, L> {
    pub fn pointer(&mut self, operand: &Operand) -> Result<Rc<Pointer>> {
        match operand {
            Operand::Global(global) => return Ok(Rc::new(Pointer::of(global))),
            Operand::Value(value) => match &self.lowered[*value] {
                Lowered::Pointer(pointer) => return Ok(pointer.clone()),
                Lowered::Handle(handle) => return Ok(handle.place.clone()),
                _ => {}
            },
            _ => {}
        }
        let ty = self.type_of(operand);
        let (class, target) = match ty.class().zip(ty.pointee()) {
            Some(address) if !ty.is_logical_pointer() => address,
            None if ty.is_handle() && operand.value().is_some() => {
                (StorageClass::UniformConstant, ty)
            }
            _ => return Err(self.unsupported("a variable pointer")),
        };
        Ok(Rc::new(Pointer::new(Base::Address(self.value(operand)?), class, target)))
    }

    pub fn handle(&mut self, operand: &Operand) -> Result<Rc<Handle>> {
        if let Some(Lowered::Handle(handle)) = operand.value().map(|value| &self.lowered[value]) {
            return Ok(handle.clone());
        }
        Ok(Rc::new(Handle { place: self.pointer(operand)?, sampler: None }))
    }

    /// The variable that a pointer stands for.
    pub fn path(&mut self, pointer: &Pointer) -> Result<Expr> {
        let (mut path, taken) = match &pointer.base {
            Base::Global(global) => L::global(self, global, pointer)?,
            Base::Local(name) | Base::Value(_, name) => (name.expr(), 0),
            Base::Reference(_, name) => L::dereference(self, name.expr(), pointer)?,
            Base::Address(handle) if pointer.base_type().is_handle() => (handle.clone(), 0),
            Base::Address(address) => L::dereference(self, address.clone(), pointer)?,
            Base::Texel { .. } => return Err(self.unsupported("a plain access to a texel pointer")),
        };
        for step in &pointer.steps[taken..] {
            path = L::part(self, path, &step.parent, &step.index)?;
        }
        Ok(path)
    }

    /// `.member`, `.x` or `[index]`.
    pub fn plain_part(&mut self, whole: Expr, ty: &Type, index: &Index) -> Expr {
        match (&ty.kind, index) {
            (TypeKind::Struct { .. }, Index::Constant(at)) => {
                whole.dot(&self.member_names(ty)[*at as usize])
            }
            (TypeKind::Vector { .. }, Index::Constant(lane)) => whole.swizzle([*lane]),
            _ => whole.index(index.expr()),
        }
    }

    /// An operand as an index into a value of type `parent`.
    pub fn index(&mut self, parent: &Type, operand: &Operand) -> Result<Index> {
        let last = parent.part_count().map_or(i32::MAX as u32, |count| count.saturating_sub(1));
        // Past the end any element will do, but compilers refuse such a literal.
        match operand.number() {
            Some(index) => Ok(Index::Constant(index.min(last.into()) as u32)),
            None => self.dynamic_index(operand),
        }
    }

    fn dynamic_index(&mut self, operand: &Operand) -> Result<Index> {
        let from = self.type_of(operand);
        let ty = from.with_scalar(&Type::int(32, from.is_signed()));
        Ok(Index::Dynamic { value: self.value_as(operand, &ty)?, ty })
    }

    pub(super) fn declare_variable(&mut self, variable: Value) -> Result<()> {
        let definition = &self.function.values[variable];
        let ty = definition.ty.pointee().ok_or_else(|| self.unsupported("an untyped pointer"))?;
        let operands = self.definitions.of(variable).map_or(&[][..], |inst| &inst.operands);
        let uses = self.schedule.variables.get(variable).expect("only a used one has a home");
        let (last, overwritten) = (uses.last, uses.overwritten);
        let first = operands.iter().find(|operand| operand.is_value() && !overwritten);
        let only_value = match uses.writes {
            0 => first.and_then(Operand::constant),
            1 if overwritten => uses.first_constant.as_ref(),
            _ => None,
        };
        // SPIR-V indexes a table through a copy of it. Here the table itself will do.
        let table = only_value.filter(|it| {
            let is_listed = matches!(it.kind, ConstKind::Composite(_)) && !it.is_spec;
            ty.is_array() && is_listed && self.language.can_name(it) && !L::SYNTAX.wgsl_statements
        });
        let name = if let Some(table) = table.cloned() {
            self.constant_name(&table)?
        } else {
            let first = first.map(|first| self.value(first)).transpose()?;
            let name = self.name_of(variable);
            let name =
                self.declare(Declared::Variable, &ty, name, &definition.decorations, first)?;
            if !overwritten {
                self.start_defined(&ty)?;
            }
            name
        };
        self.last_uses.insert(name, last);
        let pointer = Pointer::new(Base::Local(name), StorageClass::Function, ty);
        self.lowered[variable] = Lowered::Pointer(Rc::new(pointer));
        Ok(())
    }

    /// Lowers the instruction if it makes a pointer or a handle, or is a plain access.
    pub(super) fn memory_instruction(&mut self, site: &Site) -> Result<Option<Lowered>> {
        let operands = &site.operands[..];
        let function = self.function;
        let is_non_uniform = site.decorations.has(Decoration::NonUniform)
            || site.uses().any(|value| function.has(value, Decoration::NonUniform));
        let marked = |mut pointer: Rc<Pointer>| {
            if is_non_uniform && !pointer.non_uniform {
                Rc::make_mut(&mut pointer).non_uniform = true;
            }
            pointer
        };
        let handle = |place, sampler: Option<Rc<Pointer>>| {
            Lowered::Handle(Rc::new(Handle { place: marked(place), sampler: sampler.map(marked) }))
        };
        Ok(Some(match site.op {
            Op::Variable => Lowered::Nothing,
            Op::AccessChain | Op::InBoundsAccessChain => {
                let base = self.pointer(&operands[0])?;
                Lowered::Pointer(marked(self.steps(base, &operands[1..])?))
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let base = self.sibling(&operands[0], &operands[1])?;
                Lowered::Pointer(marked(self.steps(base, &operands[2..])?))
            }
            Op::ImageTexelPointer => {
                let image = marked(self.pointer(&operands[0])?);
                let coordinate = Box::new(self.dynamic_index(&operands[1])?);
                let sample = Box::new(self.dynamic_index(&operands[2])?);
                let ty = site.ty.pointee().ok_or_else(|| self.unsupported("an untyped pointer"))?;
                let base = Base::Texel { image, coordinate, sample };
                Lowered::Pointer(Rc::new(Pointer::new(base, StorageClass::Image, ty)))
            }
            Op::CopyObject if site.ty.is_logical_pointer() => {
                Lowered::Pointer(marked(self.pointer(&operands[0])?))
            }
            Op::Load | Op::CopyObject if site.ty.is_handle() => {
                let Handle { place, sampler } = Rc::unwrap_or_clone(self.handle(&operands[0])?);
                handle(place, sampler)
            }
            Op::CompositeExtract if site.ty.is_handle() => {
                let base = self.pointer(&operands[0])?;
                handle(self.steps(base, &operands[1..])?, None)
            }
            Op::SampledImage => {
                handle(self.pointer(&operands[0])?, Some(self.pointer(&operands[1])?))
            }
            Op::Image => handle(self.pointer(&operands[0])?, None),
            Op::Load => {
                let pointer = self.pointer(&operands[0])?;
                Lowered::Expr(L::load(self, &pointer)?)
            }
            Op::Store => {
                if let Some(variable) = self.schedule.variables.forwarded(&operands[0]) {
                    // The call that it was for has been dropped, and its value with it.
                    self.lowered[variable] = if self.schedule.forms[variable] == Form::Unused {
                        Lowered::Nothing
                    } else if function.type_of(&operands[1]).is_handle() {
                        Lowered::Handle(self.handle(&operands[1])?)
                    } else {
                        Lowered::Expr(self.value(&operands[1])?)
                    };
                } else if !operands[1].constant().is_some_and(Const::is_undef) {
                    let (pointer, value) =
                        (self.pointer(&operands[0])?, self.whole_value(&operands[1])?);
                    L::store(self, &pointer, value)?;
                }
                Lowered::Nothing
            }
            Op::CopyMemory => {
                let (target, source) = (self.pointer(&operands[0])?, self.pointer(&operands[1])?);
                let value = L::load(self, &source)?;
                L::store(self, &target, value)?;
                Lowered::Nothing
            }
            _ => return Ok(None),
        }))
    }

    fn steps(&mut self, mut pointer: Rc<Pointer>, indices: &[Operand]) -> Result<Rc<Pointer>> {
        for index in indices {
            if pointer.ty.index(index).is_none() {
                return Err(self.unsupported("an index into an opaque type"));
            }
            pointer = Rc::new(pointer.step(self.index(&pointer.ty, index)?));
        }
        Ok(pointer)
    }

    /// The pointer that is `distance` elements on from `base`.
    fn sibling(&mut self, base: &Operand, distance: &Operand) -> Result<Rc<Pointer>> {
        let mut pointer = self.pointer(base)?;
        if distance.number() == Some(0) {
            return Ok(pointer);
        }
        let ty = self.type_of(base);
        if let Some(stride) = ty.stride().filter(|_| !ty.is_logical_pointer()) {
            let (long, bytes) = (Type::int(64, true), Type::int(64, false));
            let signed = self.value_signed(distance, true)?;
            let count = self.convert(signed, &self.type_of(distance).with_sign(true), &long)?;
            let offset = Expr::binary(count, "*", L::scalar(self, &long, stride.into())?);
            let start = self.value(base)?;
            let (start, offset) =
                (self.convert(start, &ty, &bytes)?, self.convert(offset, &long, &bytes)?);
            let address = self.convert(Expr::binary(start, "+", offset), &bytes, &ty)?;
            return Ok(Rc::new(Pointer::new(
                Base::Address(address),
                pointer.class,
                pointer.ty.clone(),
            )));
        }
        let is_element = |step: &&mut Step| {
            step.parent.is_array() && (ty.stride().is_none() || step.parent.stride() == ty.stride())
        };
        let Some(last) = Rc::make_mut(&mut pointer).steps.last_mut().filter(is_element) else {
            return Err(self.unsupported("arithmetic on a pointer that is to no array's element"));
        };
        let ty = last.index.ty();
        let value = Expr::binary(last.index.expr(), "+", self.value_as(distance, &ty)?);
        last.index = Index::Dynamic { value: self.keep(&ty, value)?, ty };
        Ok(pointer)
    }
}

/// The memory semantics of an atomic or a barrier.
/// What a specialization constant decides is taken at its strongest.
pub fn semantics(operand: &Operand) -> MemorySemantics {
    operand
        .number()
        .map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_truncate(bits as u32))
}
