//! Reads and changes what expressions stand for.

use shadekiln_ir::{Const, Op, Operand, Type, TypeKind};
use spirv::{Decoration, MemoryAccess, StorageClass};

use super::Checker;
use crate::clike::ast::TokenRange;
use crate::clike::emit::image::{Access, Lookup, has_levels};
use crate::clike::limits;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Precision};
use crate::clike::resources;
use crate::clike::typed::{Form, LocalId, Place, Texel, Typed, View};
use crate::clike::types::{Length, Scalar, Ty, handle_type};

/// An array of more elements is copied between layouts by a loop.
const UNROLLED_COPY: u32 = 64;

impl Checker {
    /// Reads memory now, so that later code cannot change the result.
    pub fn read(&mut self, typed: Typed, at: TokenRange) -> Outcome<Typed> {
        let is_settled = match &typed.form {
            Form::Place(place) => is_opaque(&place.stored),
            Form::Texel(_) | Form::Parameter(..) | Form::Parts(_) | Form::Columns(_) => false,
            _ => true,
        };
        if is_settled {
            return Ok(typed);
        }
        let value = self.operand(&typed, at)?;
        Ok(Typed { form: Form::Value(value), ..typed })
    }

    /// The value, of the type [`Ty::ir`].
    pub fn operand(&mut self, typed: &Typed, at: TokenRange) -> Outcome<Operand> {
        match &typed.form {
            Form::Value(value) | Form::Parameter(value, _) => Ok(value.clone()),
            Form::Nothing => self.fail(at, "this has the type `void`, and so no value"),
            Form::Text(_) => self.fail(at, "a string is no value that a shader can compute with"),
            Form::Place(place) => self.load(place, typed, at),
            Form::Texel(texel) => self.load_texel(texel, &typed.ty, at),
            Form::Resource(global, index)
                if !matches!(typed.ty.element(), Some((_, Length::Fixed(_)))) =>
            {
                let index = index.clone().unwrap_or_else(|| Const::u32(0).into());
                Ok(self.code.op_with(
                    Op::CompositeConstruct,
                    &handle_type(),
                    vec![global.clone().into(), index],
                ))
            }
            Form::Choice(choice) => {
                let (yes, no) = (self.operand(&choice.1, at)?, self.operand(&choice.2, at)?);
                Ok(self.code.select(&choice.0, &yes, &no))
            }
            Form::Resource(..) | Form::Parts(_) | Form::Columns(_) => {
                self.check_flattenable(&typed.ty, at)?;
                let mut parts = Vec::new();
                for part in self.parts(typed, at)? {
                    parts.push(self.operand(&part, at)?);
                }
                Ok(self.code.op_with(Op::CompositeConstruct, &typed.ty.ir(), parts))
            }
        }
    }

    pub fn check_flattenable(&mut self, ty: &Ty, at: TokenRange) -> Outcome<()> {
        if ty.scalar_count() > limits::FLATTENED {
            let what = "the number of scalars that this handles one by one";
            return self.refuse(Problem::limit(at, what, limits::FLATTENED));
        }
        Ok(())
    }

    pub fn pointer(&mut self, place: &Place) -> Operand {
        self.code.access(&place.root, &place.path, &place.stored)
    }

    fn memory_operands(place: &Place) -> impl Iterator<Item = Operand> {
        // Vulkan wants each scalar aligned, whatever a reference says of itself.
        let alignment =
            (place.alignment != 0).then(|| place.alignment.max(largest_scalar(&place.stored)));
        let words = alignment.map(|alignment| [MemoryAccess::ALIGNED.bits(), alignment]);
        words.into_iter().flatten().map(Operand::Imm)
    }

    fn load_stored(&mut self, place: &Place, precision: Precision) -> Operand {
        let operands = [self.pointer(place)].into_iter().chain(Checker::memory_operands(place));
        let value = self.code.op_with(Op::Load, &place.stored, operands.collect());
        if precision.is_relaxed() && place.stored.bits() == 32 {
            self.code.decorate(&value, Decoration::RelaxedPrecision);
        }
        if place.flags.contains(Flags::NON_UNIFORM) {
            self.code.decorate(&value, Decoration::NonUniform);
        }
        value
    }

    fn store_stored(&mut self, place: &Place, value: Operand) {
        let pointer = self.pointer(place);
        if place.alignment == 0 {
            return self.code.store(&pointer, &value);
        }
        self.code.effect(
            Op::Store,
            [pointer, value].into_iter().chain(Checker::memory_operands(place)).collect(),
        );
    }

    fn load(&mut self, place: &Place, typed: &Typed, at: TokenRange) -> Outcome<Operand> {
        let ty = &typed.ty;
        if is_opaque(&place.stored) {
            return self.fail(at, format!("this `{}` cannot be copied", self.type_name(ty)));
        }
        if place.flags.contains(Flags::WRITE_ONLY) {
            // Shaders that glslang takes do this, and the memory is still there to be read.
            self.report(Problem::warning(
                "memory-qualifier",
                at,
                "this is `writeonly`, and should not be read",
            ));
        }
        if !ty.is_resource()
            && (ty.is_unsized() || ty.fields().last().is_some_and(|it| it.ty.is_unsized()))
        {
            return self.fail(at, "an array whose size is not known cannot be used as a whole");
        }
        let scalar = ty.scalar().unwrap_or(Scalar::U32);
        Ok(match &place.view {
            View::Whole => {
                let stored = self.load_stored(place, typed.precision);
                self.represent(stored, ty, &ty.ir())
            }
            View::Swizzle(lanes) => {
                let whole = Ty::Vector(scalar, place.stored.part_count().unwrap_or(1) as u8);
                let stored = self.load_stored(place, typed.precision);
                let vector = self.represent(stored, &whole, &whole.ir());
                let picked = self.code.swizzle(&vector, lanes);
                self.relax(&picked, typed.precision);
                picked
            }
            View::Scattered(paths) => {
                let mut lanes = Vec::new();
                for path in paths {
                    let stored = self.load_stored(&lane_at(place, path), typed.precision);
                    lanes.push(self.represent(stored, &Ty::Scalar(scalar), &scalar.ir(1)));
                }
                self.code.construct(&ty.ir(), lanes)
            }
            View::Bits(first, width) => {
                let word = self.load_stored(place, Precision::Unstated);
                self.extract_bits(&word, ty, *first, *width)
            }
        })
    }

    /// Notes that a variable may change here.
    pub(super) fn note_write(&mut self, local: LocalId, at: TokenRange) {
        self.usage.writes.push((local, at.start));
    }

    /// Checks that an expression can be changed.
    pub fn check_writable(&mut self, target: &Typed, at: TokenRange) -> Outcome<()> {
        let has_repeats =
            |lanes: &[u8]| (1..lanes.len()).any(|end| lanes[..end].contains(&lanes[end]));
        let reason = match &target.form {
            Form::Place(place) if place.flags.contains(Flags::CONST) => "it is constant",
            Form::Place(place) if place.flags.contains(Flags::UNIFORM) => "it is a uniform",
            Form::Place(place) if place.flags.contains(Flags::IN) => "it is an input of the shader",
            // glslang never checked this behind a buffer reference, so there are shaders that do it.
            Form::Place(place)
                if place.flags.contains(Flags::READ_ONLY) && place.alignment != 0 =>
            {
                self.report(Problem::warning(
                    "memory-qualifier",
                    at,
                    "this is `readonly`, and should not be changed",
                ));
                return Ok(());
            }
            Form::Place(place) if place.flags.contains(Flags::READ_ONLY) => "it is read-only",
            Form::Place(place) if matches!(&place.view, View::Swizzle(lanes) if has_repeats(lanes)) => {
                "its swizzle names a component twice"
            }
            Form::Place(place) if is_opaque(&place.stored) => "it is opaque",
            Form::Place(_) if target.ty.is_unsized() && !target.ty.is_resource() => {
                "its size is not known"
            }
            Form::Place(place) => {
                if let Some(local) = place.local {
                    self.note_write(local, at);
                }
                if place.flags.contains(Flags::PRECISE) {
                    self.usage.precise.push(place.root.clone());
                }
                return Ok(());
            }
            Form::Parameter(_, local) => {
                self.note_write(*local, at);
                return Ok(());
            }
            Form::Texel(texel) if texel.lanes.as_ref().is_some_and(|lanes| has_repeats(lanes)) => {
                "its swizzle names a component twice"
            }
            Form::Texel(texel) if texel.image.ty.as_object().is_some_and(|it| it.is_writable) => {
                return Ok(());
            }
            Form::Texel(_) => "its texture is read-only",
            Form::Parts(parts) | Form::Columns(parts) => {
                return parts.iter().try_for_each(|part| self.check_writable(part, at));
            }
            Form::Resource(..) => "it is a resource that the host binds",
            Form::Value(Operand::Const(_)) => "it is constant",
            _ => "it is a value, and no variable",
        };
        self.fail(at, format!("this cannot be changed, because {reason}"))
    }

    /// `value` has the target's type.
    pub fn store(&mut self, target: &Typed, value: &Typed, at: TokenRange) -> Outcome<()> {
        self.check_writable(target, at)?;
        match &target.form {
            Form::Place(place) => {
                let value = self.operand(value, at)?;
                self.store_in(place, &target.ty, value);
            }
            Form::Texel(texel) => {
                let value = self.operand(value, at)?;
                self.store_texel(texel, &target.ty, value, at)?;
            }
            Form::Parts(_) | Form::Columns(_) => {
                let value = self.read(value.clone(), at)?;
                for (target, value) in self.parts(target, at)?.iter().zip(self.parts(&value, at)?) {
                    self.store(target, &value, at)?;
                }
            }
            // A parameter gets a variable when the body is lowered again.
            _ => _ = self.operand(value, at)?,
        }
        Ok(())
    }

    pub(super) fn store_in(&mut self, place: &Place, ty: &Ty, value: Operand) {
        let class = self.code.type_of(&place.root).class();
        let is_private = matches!(class, Some(StorageClass::Function | StorageClass::Private));
        let paths = match &place.view {
            View::Whole => {
                let stored = self.represent(value, ty, &place.stored);
                return self.store_stored(place, stored);
            }
            View::Bits(first, width) => {
                let word = self.load_stored(place, Precision::Unstated);
                let word = self.insert_bits(&word, &value, *first, *width);
                return self.store_stored(place, word);
            }
            View::Swizzle(lanes) if is_private && place.stored.is_vector() => {
                let old = self.load_stored(place, Precision::Unstated);
                let merged = self.merge_lanes(&old, &value, lanes);
                return self.store_stored(place, merged);
            }
            // Other invocations may be writing the other lanes, so each is stored by itself.
            View::Swizzle(lanes) => lanes
                .iter()
                .map(|lane| [Const::u32((*lane).into()).into()].into_iter().collect())
                .collect(),
            View::Scattered(paths) => paths.clone(),
        };
        let scalar = Ty::Scalar(ty.scalar().expect("only numbers have lanes"));
        for (index, path) in paths.iter().enumerate() {
            let lane = self.code.swizzle(&value, &[index as u8]);
            self.store_in(&lane_at(place, path), &scalar, lane);
        }
    }

    /// `old` with these lanes replaced by those of `new`.
    fn merge_lanes(&mut self, old: &Operand, new: &Operand, lanes: &[u8]) -> Operand {
        let ty = self.code.type_of(old);
        if !ty.is_vector() {
            return new.clone();
        }
        if let [lane] = lanes {
            return self.code.op(
                Op::CompositeInsert,
                &ty,
                &[new, old, &Operand::Imm((*lane).into())],
            );
        }
        let mut operands = vec![old.clone(), new.clone()];
        for lane in 0..ty.lanes() {
            let source = lanes.iter().position(|it| u32::from(*it) == lane);
            operands.push(Operand::Imm(source.map_or(lane, |source| ty.lanes() + source as u32)));
        }
        self.code.op_with(Op::VectorShuffle, &ty, operands)
    }

    /// Shifts, and not `BitFieldUExtract`, which Vulkan has for 32 bits only.
    pub(super) fn extract_bits(
        &mut self,
        word: &Operand,
        ty: &Ty,
        first: u32,
        width: u32,
    ) -> Operand {
        let ir = ty.ir();
        let word = self.code.bitcast(word, &ir);
        let top = self.code.same(
            Op::ShiftLeftLogical,
            &[&word, &Const::splat(&ir, (ir.bits() - first - width).into()).into()],
        );
        let shift = if ir.is_signed() { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical };
        self.code.same(shift, &[&top, &Const::splat(&ir, (ir.bits() - width).into()).into()])
    }

    pub(super) fn insert_bits(
        &mut self,
        word: &Operand,
        value: &Operand,
        first: u32,
        width: u32,
    ) -> Operand {
        let ir = self.code.type_of(word);
        let constant = |bits: u64| Operand::from(Const::splat(&ir, bits));
        let mask = (u64::MAX >> (64 - width)) << first;
        let value = self.code.bitcast(value, &ir);
        let moved = self.code.same(Op::ShiftLeftLogical, &[&value, &constant(first.into())]);
        let new = self.code.same(Op::BitwiseAnd, &[&moved, &constant(mask)]);
        let kept = self.code.same(Op::BitwiseAnd, &[word, &constant(!mask)]);
        self.code.same(Op::BitwiseOr, &[&kept, &new])
    }

    /// Changes a value of the source type `ty` from one of its IR forms to the form `to`.
    pub fn represent(&mut self, value: Operand, ty: &Ty, to: &Type) -> Operand {
        let from = self.code.type_of(&value);
        if from == *to {
            return value;
        }
        match ty {
            Ty::Struct(definition) => {
                let mut members = Vec::new();
                for field in definition.members() {
                    let member = self.code.extract(&value, field.member);
                    members.push(self.represent(
                        member,
                        &field.ty,
                        &to.members()[field.member as usize].ty,
                    ));
                }
                self.code.op_with(Op::CompositeConstruct, to, members)
            }
            Ty::Array(array) => self.represent_array(&value, &array.element, to),
            // Stored as arrays of scalars, a matrix has its two indices swapped.
            Ty::Matrix(scalar, 2.., 2..) => {
                let is_swapped = |ty: &Type| ty.part(0).is_some_and(Type::is_array);
                let line = to.part(0).expect("a matrix has parts");
                let mut lines = Vec::new();
                for outer in 0..to.part_count().unwrap_or(0) {
                    let mut lanes = Vec::new();
                    for inner in 0..line.part_count().unwrap_or(0) {
                        let (first, second) = if is_swapped(&from) == is_swapped(to) {
                            (outer, inner)
                        } else {
                            (inner, outer)
                        };
                        let vector = self.code.extract(&value, first);
                        let lane = self.code.extract(&vector, second);
                        lanes.push(self.represent(
                            lane,
                            &Ty::Scalar(*scalar),
                            line.part(0).expect("a line has lanes"),
                        ));
                    }
                    lines.push(self.code.construct(line, lanes));
                }
                self.code.construct(to, lines)
            }
            _ if from.is_array() || to.is_array() => {
                let scalar = Ty::Scalar(ty.scalar().expect("only numbers are stored as arrays"));
                if to.is_scalar() {
                    let only = self.code.extract(&value, 0);
                    return self.represent(only, &scalar, to);
                }
                let mut lanes = Vec::new();
                for index in 0..to.part_count().unwrap_or(0) {
                    let lane = if from.is_scalar() {
                        value.clone()
                    } else {
                        self.code.extract(&value, index)
                    };
                    lanes.push(self.represent(lane, &scalar, to.part(0).expect("it has lanes")));
                }
                self.code.op_with(Op::CompositeConstruct, to, lanes)
            }
            _ if to.is_bool() => {
                self.code.test(Op::INotEqual, &[&value, &Const::splat(&from, 0).into()])
            }
            _ if from.is_bool() => {
                self.code.select(&value, &Const::splat(to, 1).into(), &Const::splat(to, 0).into())
            }
            _ => self.code.bitcast(&value, to),
        }
    }

    fn represent_array(&mut self, value: &Operand, element: &Ty, to: &Type) -> Operand {
        let TypeKind::Array { element: target, length: Some(length) } = &to.kind else {
            unreachable!("only sized arrays are values");
        };
        if let Some(count) = to.part_count().filter(|count| *count <= UNROLLED_COPY) {
            let mut elements = Vec::new();
            for index in 0..count {
                let part = self.code.extract(value, index);
                elements.push(self.represent(part, element, target));
            }
            return self.code.op_with(Op::CompositeConstruct, to, elements);
        }
        let source_type = self.code.type_of(value).part(0).expect("an array has elements").clone();
        let (source, copy) = (self.code.spill_for_reading(value), self.code.variable(to));
        let count = self.code.bitcast(&length.clone().into(), &Type::u32());
        _ = self.repeat(&count, |checker, index| {
            let index = [index];
            let part = checker.code.access(&source, &index, &source_type);
            let part = checker.code.load(&part);
            let part = checker.represent(part, element, target);
            let slot = checker.code.access(&copy, &index, target);
            checker.code.store(&slot, &part);
            Ok(())
        });
        self.code.load(&copy)
    }

    /// A pointer to the variable that a resource or a ray query is.
    pub fn object_pointer(&mut self, object: &Typed, at: TokenRange) -> Outcome<Operand> {
        match &object.form {
            Form::Resource(global, None) => Ok(global.clone().into()),
            Form::Resource(global, Some(index)) => {
                let element = global.content.part(0).expect("only an array has an index");
                Ok(self.code.access(&global.clone().into(), std::slice::from_ref(index), element))
            }
            Form::Place(place) if is_opaque(&place.stored) => Ok(self.pointer(place)),
            _ => {
                let handle = self.operand(object, at)?;
                let Some(definition) =
                    object.ty.as_object().filter(|_| self.code.type_of(&handle) == handle_type())
                else {
                    return self.fail(
                        at,
                        format!("this `{}` must be a variable", self.type_name(&object.ty)),
                    );
                };
                let pointer = definition.content.pointer(definition.class);
                Ok(self.code.op_with(
                    Op::OpaqueExt,
                    &pointer,
                    resources::resolve(handle, resources::Part::Resource),
                ))
            }
        }
    }

    /// The image, the sampler or the acceleration structure, as instructions take it.
    pub fn object_value(&mut self, object: &Typed, at: TokenRange) -> Outcome<Operand> {
        if let Form::Value(value) = &object.form
            && self.code.type_of(value).is_handle()
        {
            return Ok(value.clone());
        }
        let pointer = self.object_pointer(object, at)?;
        let value = self.code.load(&pointer);
        self.relax(&value, object.precision);
        Ok(value)
    }

    fn texel_lookup(texel: &Texel) -> Lookup {
        let image = texel
            .image
            .ty
            .as_object()
            .and_then(|it| it.content.image())
            .expect("a texel is in an image");
        let mut lookup = Lookup { access: Access::Fetch, ..Lookup::default() };
        let level = || Some(texel.level.clone().unwrap_or_else(|| Const::i32(0).into()));
        if image.multisampled {
            lookup.sample = level();
        } else if has_levels(image) {
            lookup.level = level();
        }
        lookup
    }

    /// Converts what an image gives to the scalars of the source, which may be of another width.
    pub fn texel_value(&mut self, lanes: Operand, to: Scalar) -> Operand {
        let ty = self.code.type_of(&lanes);
        self.convert_lanes(lanes, Checker::texel_scalar(&ty), to)
    }

    fn texel_scalar(ty: &Type) -> Scalar {
        if ty.is_float() { Scalar::F32 } else { Scalar::int(ty.bits(), ty.is_signed()) }
    }

    fn load_texel(&mut self, texel: &Texel, ty: &Ty, at: TokenRange) -> Outcome<Operand> {
        let image = self.object_value(&texel.image, at)?;
        let (all, _) = self.code.look_up(&image, &texel.coordinates, &Checker::texel_lookup(texel));
        let lanes = match &texel.lanes {
            Some(lanes) => self.code.swizzle(&all, lanes),
            None => self.code.first_lanes(&all, ty.components()),
        };
        Ok(self.texel_value(lanes, ty.scalar().expect("a texel is made of numbers")))
    }

    fn store_texel(
        &mut self,
        texel: &Texel,
        ty: &Ty,
        value: Operand,
        at: TokenRange,
    ) -> Outcome<()> {
        let object = texel.image.ty.as_object().expect("a texel is in an image");
        let stored = Checker::texel_scalar(&object.content.image().expect("it is an image").texel);
        let mut value =
            self.convert_lanes(value, ty.scalar().expect("a texel is made of numbers"), stored);
        let (image, lookup) = (self.object_value(&texel.image, at)?, Checker::texel_lookup(texel));
        let count = object.element.components();
        if let Some(lanes) =
            texel.lanes.as_ref().filter(|lanes| !lanes.iter().copied().eq(0..count))
        {
            let (old, _) = self.code.look_up(&image, &texel.coordinates, &lookup);
            let old = self.code.first_lanes(&old, count);
            value = self.merge_lanes(&old, &value, lanes);
        }
        // The image's format may have more channels than the source declares, and must get all.
        let padding: Vec<u8> = (0..4).map(|lane| if lane < count { lane } else { 0 }).collect();
        let value = self.code.swizzle(&value, &padding);
        self.code.write_texel(&image, &texel.coordinates, &value, &lookup);
        Ok(())
    }

    /// The pointer that an atomic operation on `target` takes.
    pub fn atomic_pointer(&mut self, target: &Typed, at: TokenRange) -> Outcome<Operand> {
        self.check_writable(target, at)?;
        match &target.form {
            Form::Place(place) if matches!(place.view, View::Whole) => {
                use StorageClass::{
                    PhysicalStorageBuffer, StorageBuffer, TaskPayloadWorkgroupEXT, Workgroup,
                };
                let class = self.code.type_of(&place.root).class();
                if matches!(
                    class,
                    Some(
                        StorageBuffer | PhysicalStorageBuffer | Workgroup | TaskPayloadWorkgroupEXT
                    )
                ) {
                    return Ok(self.pointer(place));
                }
            }
            Form::Texel(texel)
                if texel.image.ty.as_object().is_some_and(|it| it.element.components() == 1) =>
            {
                let image = self.object_pointer(&texel.image, at)?;
                let sample = texel.level.clone().unwrap_or_else(|| Const::u32(0).into());
                let pointer = target.ty.ir().pointer(StorageClass::Image);
                return Ok(self.code.op(
                    Op::ImageTexelPointer,
                    &pointer,
                    &[&image, &texel.coordinates, &sample],
                ));
            }
            _ => {}
        }
        self.fail(at, "an atomic operation needs a scalar in a writable buffer, in an image or in shared memory")
    }
}

/// Whether a variable of this type is only ever used through a pointer.
fn is_opaque(stored: &Type) -> bool {
    stored.is_handle()
        || matches!(
            stored.innermost().kind,
            TypeKind::RayQuery | TypeKind::Opaque { opcode: spirv::Op::TypeTensorARM, .. }
        )
}

/// In bytes.
fn largest_scalar(stored: &Type) -> u32 {
    let stored = stored.innermost();
    let own = if stored.class().is_some() { 8 } else { stored.bits() / 8 };
    stored.members().iter().map(|member| largest_scalar(&member.ty)).fold(own, u32::max)
}

fn lane_at(place: &Place, path: &[Operand]) -> Place {
    path.iter().cloned().fold(Place { view: View::Whole, ..place.clone() }, Place::step)
}
