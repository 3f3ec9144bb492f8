//! The fields of the structs that `main` takes and gives.
//!
//! A field has its author's semantic. With none, location N is `TEXCOORDN` or `SV_TargetN`.
//! Direct3D links stages by register, so two neighbours declare the same fields in the same order.

use shadekiln_ir::{Decorations, Place, Result, Stage, Type, layout};
use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use super::builtin::{SystemValue, is_intrinsic, is_set_by_main, system_value};
use super::link::Unit;
use super::{Writer, reserved::RESERVED};
use crate::layout::{Element, Key, Leaf, elements, leaves};
use crate::text::{Expr, Ident, Pointer, call};

/// Between two stages.
const MAX_REGISTERS: u32 = 32;
/// This leaves room for the system values.
const MAX_FILLED: u32 = 28;
/// The scalars that one invocation of a geometry shader may give.
const MAX_EMITTED: u32 = 1024;

/// Which of a stage's structs a variable goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rate {
    /// Each vertex has its own, or the stage has only one.
    Vertex,
    /// It belongs to a whole patch or primitive.
    Primitive,
    /// An input system value, which is a parameter of its own.
    System,
}

pub struct Field {
    pub name: String,
    pub builtin: Option<BuiltIn>,
    pub class: StorageClass,
    pub rate: Rate,
    semantic: String,
    key: Key,
    ty: Type,
    modifiers: String,
    /// The scalars and vectors that it holds, each with its first lane. Padding has none.
    parts: Vec<(Leaf, u32)>,
}

impl Field {
    pub fn system(builtin: BuiltIn, class: StorageClass, semantic: &str, ty: Type) -> Field {
        Field {
            name: format!("{builtin:?}"),
            builtin: Some(builtin),
            class,
            rate: Rate::System,
            semantic: semantic.into(),
            key: Key::BuiltIn(builtin, 0),
            ty,
            modifiers: String::new(),
            parts: Vec::new(),
        }
    }

    pub fn location(&self) -> Option<u32> {
        if let Key::Location(location, source) = self.key {
            Some(location.saturating_add(source))
        } else {
            None
        }
    }

    /// fxc wants the values that the pipeline makes after those that a stage hands on.
    fn is_generated(&self) -> bool {
        use BuiltIn::{FrontFacing, InstanceId, PrimitiveId, SampleId, VertexId};
        matches!(self.builtin, Some(FrontFacing | InstanceId | PrimitiveId | SampleId | VertexId))
    }
}

fn is_per_vertex(element: &Element) -> bool {
    !element.decorations.has(Decoration::Patch)
        && !element.decorations.has(Decoration::PerPrimitiveEXT)
}

/// Whether a part is a fragment input with a value for each vertex of its triangle.
fn has_each_vertex((leaf, _): &(Leaf, u32)) -> bool {
    leaf.has(Decoration::PerVertexKHR)
}

/// A stage that is compiled alone cannot know what its neighbour leaves out. So the position is
/// in the first register, and each location has the whole of the register after that.
fn by_location(own: &[Element], stage: Stage) -> Vec<Element> {
    let location =
        |element: &Element| if let Key::Location(at, _) = element.key { Some(at) } else { None };
    let Some(last) = own.iter().filter(|it| is_per_vertex(it)).filter_map(location).max() else {
        return own.to_vec();
    };
    let padding = |key| Element {
        key,
        ty: Type::f32().vector(4),
        decorations: Decorations::NONE,
        semantic: None,
    };
    let mut all = own.to_vec();
    for element in all.iter_mut().filter(|it| is_per_vertex(it) && location(it).is_some()) {
        element.ty = element.ty.scalar().vector(4);
    }
    let locations = (0..last).filter(|_| last < MAX_FILLED).map(|at| Key::Location(at, 0));
    for key in locations.chain([Key::Position]) {
        // A patch has registers of its own. A mesh's primitives share theirs with its vertices.
        let is_taken = |it: &Element| it.key == key && (is_per_vertex(it) || stage >= Stage::Mesh);
        if !own.iter().any(is_taken) {
            all.push(padding(key));
        }
    }
    all.sort_by_key(|element| element.key);
    all
}

/// The parts of an element that lie in these leaves.
fn parts(element: &Element, leaves: &[Leaf]) -> Vec<(Leaf, u32)> {
    let mut parts = Vec::new();
    for leaf in leaves {
        let scalar = |index: u32| {
            let (path, ty) = ([&leaf.path[..], &[index]].concat(), leaf.ty.innermost().clone());
            Leaf { path, ty, ..leaf.clone() }
        };
        match (element.key, leaf.builtin()) {
            (Key::BuiltIn(wanted, row), Some(builtin))
                if wanted == builtin && leaf.ty.is_array() =>
            {
                let lanes = if builtin == BuiltIn::SampleMask { 1 } else { 4 };
                let end = layout::default_length(&leaf.ty).min(4 * row + lanes);
                parts.extend((4 * row..end).map(|index| (scalar(index), index % 4)));
            }
            (key, _)
                if key == Key::of(leaf)
                    && leaf.has(Decoration::Patch)
                        == element.decorations.has(Decoration::Patch) =>
            {
                parts.push((leaf.clone(), leaf.component()));
            }
            _ => {}
        }
    }
    parts
}

impl Writer<'_, '_> {
    pub(super) fn fields(&mut self, unit: &Unit) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        for class in [StorageClass::Input, StorageClass::Output] {
            let leaves = self.leaves(unit, class)?;
            for element in self.signature(unit, class, elements(&leaves)) {
                let parts = parts(&element, &leaves);
                let place = parts
                    .first()
                    .map(|(leaf, _)| Place::Declaration(leaf.global.display_name().clone()));
                let field = self.field(unit, class, &element, parts);
                fields.push(
                    field.map_err(|error| {
                        place.into_iter().fold(error, |error, at| error.or_at(at))
                    })?,
                );
            }
        }
        for class in [StorageClass::Input, StorageClass::Output] {
            let is_between = |it: &&&Field| it.location().is_some() || it.key == Key::Position;
            let between = select(&fields, class, Rate::Vertex);
            let lanes: u32 = between.iter().filter(is_between).map(|it| it.ty.lanes()).sum();
            if lanes > 4 * MAX_REGISTERS {
                return Err(
                    self.unsupported(format!("more than {MAX_REGISTERS} registers of varyings"))
                );
            }
        }
        fields.sort_by_key(Field::is_generated);
        let names = RESERVED.members(fields.iter().map(|field| &*field.name));
        fields.iter_mut().zip(names).for_each(|(field, name)| field.name = name.into());
        Ok(fields)
    }

    /// Those that have a place in a signature.
    fn leaves(&self, unit: &Unit, class: StorageClass) -> Result<Vec<Leaf>> {
        let (stage, mut all) = (self.plan().stage, Vec::new());
        for (declaration, used) in unit.stage_variables() {
            let global = &declaration.global;
            if global.class == class && !is_intrinsic(global, stage) {
                let place = Place::Declaration(global.display_name().clone());
                all.extend(leaves(declaration, stage, used).map_err(|error| error.or_at(place))?);
            }
        }
        // Direct3D's points are one pixel, whatever size is written.
        all.retain(|leaf| {
            leaf.builtin().is_none_or(|it| {
                leaf.is_used && it != BuiltIn::PointSize && !is_set_by_main(it, stage)
            })
        });
        Ok(all)
    }

    /// The stage's own elements among those that its neighbour has.
    fn signature(&self, unit: &Unit, class: StorageClass, own: Vec<Element>) -> Vec<Element> {
        let stage = self.plan().stage;
        if let Some(shared) = unit.layout.signatures.get(&(stage, class)) {
            let mut all = shared.to_vec();
            for element in own {
                match all.iter_mut().find(|it| it.key == element.key) {
                    // Only the rasterizer reads the position's interpolation.
                    Some(known) if element.key == Key::Position => {
                        known.decorations = element.decorations
                    }
                    Some(known) if known.ty.lanes() < element.ty.lanes() => known.ty = element.ty,
                    Some(_) => {}
                    None => all.push(element),
                }
            }
            return all;
        }
        let is_at_end = matches!(
            (stage, class),
            (Stage::Vertex, StorageClass::Input) | (Stage::Fragment, StorageClass::Output)
        );
        if is_at_end || own.iter().any(|it| it.semantic.is_some()) {
            return own;
        }
        let padded = by_location(&own, stage);
        let scalars: u32 = padded.iter().map(|it| it.ty.lanes()).sum();
        let vertices = unit.entry.point.word(ExecutionMode::OutputVertices).unwrap_or(1);
        let is_too_much = (stage, class) == (Stage::Geometry, StorageClass::Output)
            && scalars.saturating_mul(vertices) > MAX_EMITTED;
        if is_too_much { own } else { padded }
    }

    fn field(
        &mut self,
        unit: &Unit,
        class: StorageClass,
        element: &Element,
        parts: Vec<(Leaf, u32)>,
    ) -> Result<Field> {
        let stage = self.plan().stage;
        let mut field = match element.key {
            Key::Location(..) => self.varying_field(class, element, &parts)?,
            Key::Position if stage == Stage::Fragment => {
                self.builtin_field(unit, BuiltIn::FragCoord, class, element, &parts)?
            }
            Key::Position => self.builtin_field(unit, BuiltIn::Position, class, element, &parts)?,
            Key::BuiltIn(builtin, _) => {
                self.builtin_field(unit, builtin, class, element, &parts)?
            }
        };
        (field.key, field.parts) = (element.key, parts);
        Ok(field)
    }

    fn varying_field(
        &mut self,
        class: StorageClass,
        element: &Element,
        parts: &[(Leaf, u32)],
    ) -> Result<Field> {
        let (stage, Element { key, ty, decorations, .. }) = (self.plan().stage, element);
        let is_of_each_vertex = parts.iter().any(has_each_vertex);
        if is_of_each_vertex {
            self.require(61, "reading an input at each vertex")?;
        }
        if ty.bits() == 64 {
            return Err(self.unsupported("64-bit varyings"));
        } else if is_of_each_vertex && !parts.iter().all(has_each_vertex) {
            return Err(
                self.unsupported("a location that is both interpolated and read at each vertex")
            );
        } else if ty.lanes() > 4
            || parts.iter().any(|(leaf, _)| leaf.ty.is_float() != ty.is_float())
        {
            return Err(self.unsupported("floats and integers that share a location"));
        }
        let is_whole = decorations.has(Decoration::Patch)
            || decorations.has(Decoration::PerPrimitiveEXT) && stage == Stage::Mesh;
        let is_target = stage == Stage::Fragment && class == StorageClass::Output;
        let is_attribute = stage == Stage::Vertex && class == StorageClass::Input;
        let mut field = Field {
            name: parts.first().map_or("unused".into(), |(leaf, _)| leaf.name.clone()),
            builtin: None,
            class,
            rate: if is_whole { Rate::Primitive } else { Rate::Vertex },
            semantic: String::new(),
            key: *key,
            ty: ty.clone(),
            modifiers: String::new(),
            parts: Vec::new(),
        };
        let number = field.location().unwrap_or(0);
        field.semantic = match &element.semantic {
            _ if is_target => format!("SV_Target{number}"),
            Some(semantic) => semantic.clone(),
            None => format!("TEXCOORD{number}"),
        };
        if !(is_target || is_attribute || is_whole) {
            let is_flat = !ty.is_float()
                || is_of_each_vertex
                || decorations.has(Decoration::Flat)
                || decorations.has(Decoration::PerPrimitiveEXT);
            field.modifiers =
                if is_flat { "nointerpolation ".into() } else { modifiers(decorations) };
        }
        Ok(field)
    }

    fn builtin_field(
        &mut self,
        unit: &Unit,
        builtin: BuiltIn,
        class: StorageClass,
        element: &Element,
        parts: &[(Leaf, u32)],
    ) -> Result<Field> {
        let stage = self.plan().stage;
        if let Key::BuiltIn(BuiltIn::ClipDistance | BuiltIn::CullDistance, row) = element.key {
            let field =
                Field::system(builtin, class, &format!("SV_{builtin:?}{row}"), element.ty.clone());
            return Ok(Field { rate: Rate::Vertex, ..field });
        }
        let Some(SystemValue { semantic, ty, version }) = system_value(builtin) else {
            return Err(self.unsupported(format!("the built-in {builtin:?}")));
        };
        self.require(version, format_args!("the built-in {builtin:?}"))?;
        let mut field = Field::system(builtin, class, semantic, ty);
        let is_alone = class == StorageClass::Input
            && parts.iter().any(|(leaf, _)| !leaf.is_arrayed)
            && !matches!(stage, Stage::Vertex | Stage::Fragment);
        field.rate = match builtin {
            _ if is_alone => Rate::System,
            _ if stage == Stage::Mesh && builtin != BuiltIn::Position => Rate::Primitive,
            _ => Rate::Vertex,
        };
        // Direct3D takes a promise about depth only with a position that is moved to the centroid.
        let is_moved =
            |it: &Decorations| it.has(Decoration::Centroid) || it.has(Decoration::Sample);
        let is_position_free = !self.is_implied(BuiltIn::FragCoord)
            && unit.builtin(BuiltIn::FragCoord).is_none_or(|it| is_moved(&it.decorations));
        let promises = |mode| unit.entry.point.has(mode) && is_position_free;
        match builtin {
            BuiltIn::FragCoord if is_moved(&element.decorations) => {
                field.modifiers = modifiers(&element.decorations)
            }
            BuiltIn::FragCoord
                if promises(ExecutionMode::DepthGreater) || promises(ExecutionMode::DepthLess) =>
            {
                field.modifiers += "noperspective centroid ";
            }
            BuiltIn::BaryCoordNoPerspKHR => field.modifiers += "noperspective ",
            BuiltIn::Position
                if class == StorageClass::Output
                    && parts.iter().any(|it| it.0.has(Decoration::Invariant)) =>
            {
                field.modifiers += "precise ";
            }
            BuiltIn::FragDepth if promises(ExecutionMode::DepthGreater) => {
                field.semantic += "GreaterEqual"
            }
            BuiltIn::FragDepth if promises(ExecutionMode::DepthLess) => {
                field.semantic += "LessEqual"
            }
            _ => {}
        }
        Ok(field)
    }

    pub(super) fn field_declaration(
        &mut self,
        field: &Field,
        name: &dyn std::fmt::Display,
    ) -> Result<String> {
        Ok(format!("{}{} : {}", field.modifiers, self.typed(&field.ty, name)?, field.semantic))
    }

    /// Defines a struct of these fields and `more`, unless it would be empty.
    pub(super) fn signature_struct(
        &mut self,
        name: &str,
        fields: &[&Field],
        more: Vec<String>,
    ) -> Result<Option<Ident>> {
        let members = fields.iter().map(|field| self.field_declaration(field, &field.name));
        let members = [members.collect::<Result<Vec<_>>>()?, more].concat();
        let name = self.linked(name);
        Ok((!members.is_empty()).then(|| {
            self.define_struct(name, &members);
            name
        }))
    }

    /// The variable of one part of a field, its lanes of the field's value, and their type.
    fn part_of(
        field: &Field,
        (leaf, lane): &(Leaf, u32),
        whole: Expr,
        vertex: Option<&Expr>,
    ) -> (Pointer, Expr, Type) {
        let lanes = leaf.ty.lanes();
        let part =
            if lanes == field.ty.lanes() { whole } else { whole.swizzle(*lane..lane + lanes) };
        (Pointer::to_leaf(leaf, vertex), part, field.ty.scalar().vector(lanes))
    }

    /// Emits the copies from a field's value to its variables.
    pub(super) fn scatter(
        &mut self,
        field: &Field,
        value: Expr,
        vertex: Option<&Expr>,
    ) -> Result<()> {
        if let Some((leaf, _)) =
            field.parts.iter().find(|it| has_each_vertex(it) && vertex.is_none())
        {
            for vertex in 0..leaf.global.content.part_count().unwrap_or(3).min(3) {
                let vertex = Expr::atom(vertex.to_string());
                self.scatter(field, call!("GetAttributeAtVertex", value, vertex), Some(&vertex))?;
            }
            return Ok(());
        }
        for part in &field.parts {
            let (pointer, part, ty) = Self::part_of(field, part, value.clone(), vertex);
            let part = self.convert(part, &ty, &pointer.ty)?;
            self.store_memory(&pointer, part)?;
            if field.builtin == Some(BuiltIn::FragCoord) {
                let w = self.path(&pointer)?.swizzle([3]);
                self.assign(w.clone(), Expr::binary(Expr::atom("1.0f"), "/", w));
            }
        }
        Ok(())
    }

    pub(super) fn scatter_all(
        &mut self,
        fields: &[&Field],
        from: &Expr,
        vertex: Option<&Expr>,
    ) -> Result<()> {
        fields
            .iter()
            .try_for_each(|field| self.scatter(field, from.clone().dot(&field.name), vertex))
    }

    /// Emits the copies from the variables to the fields of `into`.
    pub(super) fn gather(
        &mut self,
        fields: &[&Field],
        into: &Expr,
        vertex: Option<&Expr>,
    ) -> Result<()> {
        for field in fields {
            let whole = into.clone().dot(&field.name);
            for part in &field.parts {
                let (pointer, target, ty) = Self::part_of(field, part, whole.clone(), vertex);
                let value =
                    self.load_memory(&pointer).and_then(|it| self.convert(it, &pointer.ty, &ty))?;
                self.assign(target, value);
            }
        }
        Ok(())
    }
}

pub fn select(fields: &[Field], class: StorageClass, rate: Rate) -> Vec<&Field> {
    fields.iter().filter(|field| field.class == class && field.rate == rate).collect()
}

fn modifiers(decorations: &Decorations) -> String {
    let place = match () {
        () if decorations.has(Decoration::Sample) => "sample ",
        () if decorations.has(Decoration::Centroid) => "centroid ",
        () => "",
    };
    let kind = if decorations.has(Decoration::NoPerspective) { "noperspective " } else { "" };
    format!("{kind}{place}")
}
