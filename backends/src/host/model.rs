//! Decides every struct, field, padding and constant, for both host languages.

use rustc_hash::FxHashMap;
use shadekiln_ir::{
    Code, ConstKind, Declaration, Decorations, Diagnostic, LooseBlock, Place, Result, Stage, Type,
    TypeKind, layout,
};
use spirv::{Decoration, StorageClass};

use super::names::{Names, shouted};
use crate::layout::declared_resources;
use crate::output::Listed;
use crate::reflect::{added_resources, type_name};
use crate::{Entry, LinkInputs, Options, Target};

#[derive(Clone, Hash)]
pub enum Shape {
    /// A letter of `i`, `u` and `f`, and the bits.
    Scalar(char, u32),
    Array(Box<Shape>, u32),
    /// A position in [`Model::structs`].
    Struct(usize),
}

#[derive(Hash)]
pub struct Field {
    pub name: String,
    pub shape: Shape,
    pub offset: u32,
    /// The shader's type. Padding has none.
    pub note: Option<String>,
}

pub struct Struct {
    pub name: String,
    /// Back to back, with no gap between them or after the last.
    pub fields: Vec<Field>,
    pub size: u32,
    alignment: u32,
    /// The host's own rules would put a field elsewhere.
    pub packed: bool,
}

pub struct Model {
    target: Target,
    prefix: String,
    /// Each after those that it holds.
    pub structs: Vec<Struct>,
    pub constants: Vec<(String, u32)>,
    names: Names,
    /// The structs that were made for a type, which differ in the padding at their end.
    made: FxHashMap<(Type, Decorations), Vec<usize>>,
}

/// How much space a value is given.
#[derive(Clone, Copy)]
enum Room {
    /// That of an array's element.
    Exactly(u32),
    AtMost(u32),
}

impl Model {
    pub fn new(options: &Options, inputs: &LinkInputs) -> Result<Model> {
        let LinkInputs { interface, entries, listed, .. } = inputs;
        let (target, names) = (options.target, Names::new(options.target));
        let mut model = Model {
            target,
            prefix: options.prefix.clone(),
            structs: Vec::new(),
            constants: Vec::new(),
            names,
            made: FxHashMap::default(),
        };
        let push =
            interface.globals.iter().filter(|d| d.global.class == StorageClass::PushConstant);
        for Declaration { global, placement } in
            declared_resources(interface).iter().chain(push).chain(&added_resources(listed))
        {
            let name = match &**global.display_name() {
                LooseBlock::NAME => "Uniforms",
                name => name,
            };
            if let Some((set, binding)) = placement.slot() {
                model.constant(name, "SET", set);
                model.constant(name, "BINDING", binding.saturating_add(options.shifts.of(global)));
            }
            let set = placement.slot().map_or(0, |(set, _)| set);
            for slot in listed.iter().filter(|it| it.slot.global == *global) {
                model.slot(name, set, slot);
            }
            let at = || Place::Declaration(global.display_name().clone());
            model.block(name, global.content.innermost()).map_err(|error| error.or_at(at()))?;
        }
        for constant in &interface.constants {
            if let (ConstKind::Spec { id, .. }, Some(name)) = (&constant.kind, &constant.name) {
                model.constant(name, "CONSTANT_ID", *id);
            }
        }
        for Entry { point, .. } in entries {
            let inputs = interface.globals.iter().filter(|d| d.global.class == StorageClass::Input);
            for input in inputs
                .filter(|d| point.stage() == Stage::Vertex && point.globals.contains(&d.global))
            {
                input
                    .placement
                    .location
                    .inspect(|&at| model.constant(&input.global.name, "LOCATION", at));
            }
        }
        Ok(model)
    }

    fn constant(&mut self, owner: &str, what: &str, value: u32) {
        let name = format!("{}_{}_{what}", shouted(&self.prefix), shouted(owner));
        self.constants.push((self.names.take(&name, "N"), value));
    }

    /// Such as `ALBEDO_HLSL_T`. A set is stated only where it is not the source's.
    fn slot(&mut self, owner: &str, source_set: u32, Listed { target, entry, slot, .. }: &Listed) {
        let mut owner = format!("{owner}_{target}");
        if let Some(entry) = entry {
            owner = format!("{owner}_{entry}");
        }
        let mut what = slot.kind.to_uppercase();
        if slot.element != 0 {
            what = format!("{what}_{}", slot.element);
        }
        self.constant(&owner, &what, slot.index);
        if let Some(set) = slot.set.filter(|set| *set != source_set) {
            self.constant(&owner, &format!("{what}_SET"), set);
        }
    }

    fn block(&mut self, name: &str, ty: &Type) -> Result<()> {
        let is_open = |ty: &Type| matches!(ty.kind, TypeKind::Array { length: None, .. });
        if ty.members().iter().any(|member| !is_open(&member.ty)) {
            self.shape(ty, &Decorations::NONE, Room::AtMost(u32::MAX))?;
        }
        // An array that is sized at run time follows the struct, as elements of a stated stride.
        for member in ty.members().iter().filter(|member| is_open(&member.ty)) {
            let (owner, stride) =
                (format!("{name}_{}", member.name), member.ty.stride().unwrap_or(0));
            self.constant(&owner, "OFFSET", member.offset().unwrap_or(0));
            self.constant(&owner, "STRIDE", stride);
            let element = member.ty.part(0).expect("an array has elements");
            self.shape(element, &member.decorations, Room::Exactly(stride))?;
        }
        Ok(())
    }

    fn size(&self, shape: &Shape) -> u32 {
        match shape {
            Shape::Scalar(_, bits) => bits / 8,
            Shape::Array(element, count) => self.size(element).saturating_mul(*count),
            Shape::Struct(index) => self.structs[*index].size,
        }
    }

    fn alignment(&self, shape: &Shape) -> u32 {
        match shape {
            Shape::Scalar(_, bits) => bits / 8,
            Shape::Array(element, _) => self.alignment(element),
            Shape::Struct(index) => self.structs[*index].alignment,
        }
    }

    fn shape(&mut self, ty: &Type, member: &Decorations, room: Room) -> Result<Shape> {
        let array = |element, count| Shape::Array(Box::new(element), count);
        let fits = |size| match room {
            Room::Exactly(room) => size == room,
            Room::AtMost(room) => size <= room,
        };
        let key = (
            ty.clone(),
            member.retain(|it| matches!(it, Decoration::RowMajor | Decoration::MatrixStride)),
        );
        // Anything but a struct is wrapped in one only to fill an array's stride.
        let may_reuse = ty.is_struct() || matches!(room, Room::Exactly(_));
        let mut made = self.made.get(&key).into_iter().flatten().filter(|_| may_reuse);
        if let Some(&index) = made.find(|&&index| fits(self.structs[index].size)) {
            return Ok(Shape::Struct(index));
        }
        let shape = match &ty.kind {
            TypeKind::Bool => Shape::Scalar('u', 32),
            TypeKind::Int { bits, signed } => Shape::Scalar(if *signed { 'i' } else { 'u' }, *bits),
            TypeKind::Float { bits: bits @ (32 | 64) } => Shape::Scalar('f', *bits),
            TypeKind::Float { bits } => Shape::Scalar('u', *bits),
            TypeKind::Pointer { .. } => Shape::Scalar('u', 64),
            TypeKind::Vector { element, count } => {
                array(self.shape(element, member, Room::AtMost(8))?, *count)
            }
            TypeKind::Matrix { column, count } => {
                // Each column or row is as long as its stride, so a `mat3` is three of four.
                let lines = if member.has(Decoration::RowMajor) { column.lanes() } else { *count };
                let scalar = self.shape(ty.scalar(), member, Room::AtMost(8))?;
                let lanes = layout::size(ty, member) / lines / self.size(&scalar);
                array(array(scalar, lanes), lines)
            }
            TypeKind::Array { element, .. } => {
                let stride = ty.stride().unwrap_or_else(|| layout::size(element, member));
                array(
                    self.shape(element, member, Room::Exactly(stride))?,
                    layout::default_length(ty),
                )
            }
            TypeKind::Struct { name, .. } => {
                let name = if &**name == LooseBlock::NAME { "Uniforms" } else { name };
                let (fields, open_at) = self.fields(ty, room)?;
                let room = open_at.map_or(room, Room::Exactly);
                return self.add(key, name, fields, room);
            }
            _ => return Err(unsupported(format!("a member of type `{}`", type_name(ty)))),
        };
        if fits(self.size(&shape)) {
            return Ok(shape);
        }
        let (Room::Exactly(size) | Room::AtMost(size)) = room;
        let value = Field { name: "value".into(), shape, offset: 0, note: Some(type_name(ty)) };
        self.add(key, &format!("Padded{size}_{}", type_name(ty)), vec![value], room)
    }

    /// The fields of a struct by offset, and where an array that is sized at run time starts.
    fn fields(&mut self, ty: &Type, room: Room) -> Result<(Vec<Field>, Option<u32>)> {
        let mut members: Vec<_> = ty.members().iter().enumerate().collect();
        members.sort_by_key(|(_, member)| member.offset());
        let (Room::Exactly(end) | Room::AtMost(end)) = room;
        let (mut names, mut fields) = (Names::new(self.target), Vec::new());
        for (position, (index, member)) in members.iter().enumerate() {
            let offset = member.offset().ok_or_else(|| unsupported("a member with no offset"))?;
            if matches!(member.ty.kind, TypeKind::Array { length: None, .. }) {
                return Ok((fields, Some(offset)));
            }
            let next = members.get(position + 1).and_then(|(_, next)| next.offset()).unwrap_or(end);
            let shape = self.shape(
                &member.ty,
                &member.decorations,
                Room::AtMost(next.saturating_sub(offset)),
            )?;
            let name = names.take(&member.name, &format!("member{index}"));
            fields.push(Field { name, shape, offset, note: Some(type_name(&member.ty)) });
        }
        Ok((fields, None))
    }

    /// Pads `fields` into a struct.
    fn add(
        &mut self,
        key: (Type, Decorations),
        name: &str,
        members: Vec<Field>,
        room: Room,
    ) -> Result<Shape> {
        let alignment = members.iter().map(|field| self.alignment(&field.shape)).max().unwrap_or(1);
        let end =
            members.last().map_or(0, |last| last.offset.saturating_add(self.size(&last.shape)));
        let size = match room {
            Room::Exactly(size) => size,
            Room::AtMost(room) => {
                let aligned = end.checked_next_multiple_of(alignment).filter(|&size| size <= room);
                aligned.unwrap_or(end.min(room))
            }
        };
        if size == 0 || size > i32::MAX as u32 {
            return Err(unsupported(format!("`{name}`, which is empty or over 2 GiB,")));
        }
        let packed = size % alignment != 0
            || members.iter().any(|it| it.offset % self.alignment(&it.shape) != 0);
        let (mut fields, mut at) = (Vec::new(), 0);
        for member in members.into_iter().map(Some).chain([None]) {
            let next = member.as_ref().map_or(size, |field| field.offset);
            let gap = next
                .checked_sub(at)
                .ok_or_else(|| unsupported(format!("the overlap in `{name}`")))?;
            let shape = Shape::Array(Box::new(Shape::Scalar('u', 8)), gap);
            fields.extend((gap > 0).then(|| Field {
                name: format!("_pad{at}"),
                shape,
                offset: at,
                note: None,
            }));
            at = member.as_ref().map_or(size, |field| next.saturating_add(self.size(&field.shape)));
            fields.extend(member);
        }
        self.made.entry(key).or_default().push(self.structs.len());
        let (name, alignment) = (
            self.names.take(&format!("{}{name}", self.prefix), "Struct"),
            if packed { 1 } else { alignment },
        );
        self.structs.push(Struct { name, fields, size, alignment, packed });
        Ok(Shape::Struct(self.structs.len() - 1))
    }
}

fn unsupported(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::Unsupported, format!("{what} has no form in a host struct"))
}

/// A shader's type name, made safe for a comment.
pub fn comment(note: &str) -> String {
    note.replace(|c: char| !c.is_ascii_alphanumeric() && !"_[]".contains(c), "_")
}
