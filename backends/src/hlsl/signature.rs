//! Flattens a stage's inputs and outputs into the fields of the structs that `main` has.
//!
//! Location N is the semantic `TEXCOORDN`, or `SV_TargetN`. Fields are in the order of their
//! locations, with system values last, so that the structs of two stages line up.

use shadekiln_ir::{Declaration, Decorations, Result, Stage, Type, layout};
use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use super::builtin::{SystemValue, is_intrinsic, system_value};
use super::link::Unit;
use super::{Writer, reserved::RESERVED};
use crate::DepthRange;
use crate::text::{Expr, Ident, Index, Pointer, Step};

/// The most scalars and vectors in a signature: far more than any hardware has.
const MAX_LEAVES: usize = 1024;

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

/// A scalar or a vector of a variable, in some lanes of a field.
struct Leaf {
    pointer: Pointer,
    /// The variable is an array, and the pointer's first step is for the vertex.
    is_arrayed: bool,
    lane: u32,
}

pub struct Field {
    pub name: String,
    pub builtin: Option<BuiltIn>,
    pub class: StorageClass,
    pub rate: Rate,
    semantic: String,
    order: u32,
    ty: Type,
    modifiers: String,
    leaves: Vec<Leaf>,
}

impl Field {
    pub fn system(builtin: BuiltIn, class: StorageClass, semantic: &str, ty: Type) -> Field {
        Field {
            name: format!("{builtin:?}"),
            builtin: Some(builtin),
            class,
            rate: Rate::System,
            semantic: semantic.into(),
            order: u32::MAX,
            ty,
            modifiers: String::new(),
            leaves: Vec::new(),
        }
    }
}

/// Where the walk over one variable has got to.
struct Walk {
    location: u32,
    is_arrayed: bool,
    used_members: u64,
}

impl Writer<'_, '_> {
    pub(super) fn fields(&mut self, unit: &Unit) -> Result<Vec<Field>> {
        let (stage, mut fields) = (self.plan().stage, Vec::new());
        for (Declaration { global, placement }, used_members) in unit.stage_variables() {
            if is_intrinsic(global, stage) {
                continue;
            }
            let is_of_vertex = |it| {
                matches!(
                    it,
                    BuiltIn::Position
                        | BuiltIn::PointSize
                        | BuiltIn::ClipDistance
                        | BuiltIn::CullDistance
                )
            };
            let is_arrayed = global.is_per_vertex_array(stage)
                && global.builtin().is_none_or(|it| is_of_vertex(it) || stage == Stage::Mesh);
            let mut pointer = Pointer::of(global);
            if is_arrayed {
                pointer = pointer.step(Index::Constant(0));
            }
            let mut walk =
                Walk { location: placement.location.unwrap_or(0), is_arrayed, used_members };
            self.flatten(
                pointer,
                global.name.to_string(),
                &global.decorations,
                &mut walk,
                unit,
                &mut fields,
            )
            .map_err(|error| {
                error.or_at(shadekiln_ir::Place::Declaration(global.display_name().clone()))
            })?;
        }
        fields.sort_by_key(|field| (field.order, field.builtin.map(|it| it as u32)));
        let names = RESERVED.members(fields.iter().map(|field| &*field.name));
        fields.iter_mut().zip(names).for_each(|(field, name)| field.name = name);
        Ok(fields)
    }

    fn flatten(
        &mut self,
        pointer: Pointer,
        name: String,
        decorations: &Decorations,
        walk: &mut Walk,
        unit: &Unit,
        fields: &mut Vec<Field>,
    ) -> Result<()> {
        let ty = pointer.ty.clone();
        let join =
            |part: &str| if name.is_empty() { part.into() } else { format!("{name}_{part}") };
        if let Some(builtin) = decorations.builtin() {
            return self.add_builtin(builtin, pointer, decorations, walk, unit, fields);
        } else if ty.is_scalar() || ty.is_vector() {
            return self.add_varying(pointer, name, decorations, walk, fields);
        }
        let count = if ty.is_array() { Some(layout::default_length(&ty)) } else { ty.part_count() };
        for index in 0..count.ok_or_else(|| self.unsupported("a varying of this type"))? {
            let part = pointer.step(Index::Constant(index));
            let Some(member) = ty.members().get(index as usize) else {
                self.flatten(part, join(&index.to_string()), decorations, walk, unit, fields)?;
                continue;
            };
            if member.decorations.builtin().is_some() && walk.used_members >> index.min(63) & 1 == 0
            {
                continue;
            }
            // In an array of blocks, only the first has the stated locations.
            let is_first = pointer.steps.iter().all(|step| step.index == Index::Constant(0));
            walk.location = member
                .decorations
                .word(Decoration::Location)
                .filter(|_| is_first)
                .unwrap_or(walk.location);
            self.flatten(
                part,
                join(&member.name),
                &member.decorations.union(decorations),
                walk,
                unit,
                fields,
            )?;
        }
        Ok(())
    }

    fn add_varying(
        &mut self,
        pointer: Pointer,
        name: String,
        decorations: &Decorations,
        walk: &mut Walk,
        fields: &mut Vec<Field>,
    ) -> Result<()> {
        let (stage, class, location) = (self.plan().stage, pointer.class, walk.location);
        walk.location = location.saturating_add(1);
        if pointer.ty.bits() == 64 {
            return Err(self.unsupported("64-bit varyings"));
        } else if decorations.has(Decoration::PerVertexKHR) {
            return Err(self.unsupported("a fragment input with a value for each vertex"));
        } else if fields.len() > MAX_LEAVES {
            return Err(shadekiln_ir::limits::exceeded("the number of varyings", MAX_LEAVES));
        }
        let is_whole = decorations.has(Decoration::Patch)
            || decorations.has(Decoration::PerPrimitiveEXT) && stage == Stage::Mesh;
        let is_target = stage == Stage::Fragment && class == StorageClass::Output;
        let mut modifiers = String::new();
        for (decoration, word) in [
            (Decoration::Flat, "nointerpolation "),
            (Decoration::NoPerspective, "noperspective "),
            (Decoration::Sample, "sample "),
            (Decoration::Centroid, "centroid "),
        ] {
            let is_flat = decoration == Decoration::Flat
                && (pointer.ty.is_int() || decorations.has(Decoration::PerPrimitiveEXT));
            let is_attribute = stage == Stage::Vertex && class == StorageClass::Input;
            let is_rasterized = !(is_target || is_attribute || is_whole);
            if is_rasterized
                && !modifiers.starts_with("noint")
                && (is_flat || decorations.has(decoration))
            {
                modifiers += word;
            }
        }
        let order = location.saturating_add(decorations.word(Decoration::Index).unwrap_or(0));
        let field = Field {
            name,
            builtin: None,
            class,
            rate: if is_whole { Rate::Primitive } else { Rate::Vertex },
            semantic: format!("{}{order}", if is_target { "SV_Target" } else { "TEXCOORD" }),
            order,
            ty: pointer.ty.clone(),
            modifiers,
            leaves: Vec::new(),
        };
        let lane = decorations.word(Decoration::Component).unwrap_or(0);
        self.add_leaf(field, Leaf { pointer, is_arrayed: walk.is_arrayed, lane }, fields)
    }

    /// Adds the leaf to the field with this semantic, which is `field` if there is none yet.
    fn add_leaf(&mut self, field: Field, leaf: Leaf, fields: &mut Vec<Field>) -> Result<()> {
        let is_same = |it: &Field| {
            (it.class, it.rate, &it.semantic) == (field.class, field.rate, &field.semantic)
        };
        let at = fields.iter().position(is_same).unwrap_or(fields.len());
        if at == fields.len() {
            fields.push(field);
        }
        let field = &mut fields[at];
        let lanes = leaf.lane.saturating_add(leaf.pointer.ty.lanes());
        if field.builtin.is_none()
            && (lanes > 4 || field.ty.is_float() != leaf.pointer.ty.is_float())
        {
            return Err(self.unsupported("floats and integers that share a location"));
        }
        field.ty = field.ty.scalar().vector(field.ty.lanes().max(lanes));
        field.leaves.push(leaf);
        Ok(())
    }

    fn add_builtin(
        &mut self,
        builtin: BuiltIn,
        mut pointer: Pointer,
        decorations: &Decorations,
        walk: &Walk,
        unit: &Unit,
        fields: &mut Vec<Field>,
    ) -> Result<()> {
        let (stage, class, is_arrayed) = (self.plan().stage, pointer.class, walk.is_arrayed);
        let is_alone = class == StorageClass::Input
            && !is_arrayed
            && !matches!(stage, Stage::Vertex | Stage::Fragment);
        let mut field = match (builtin, system_value(builtin)) {
            (BuiltIn::ClipDistance | BuiltIn::CullDistance, _) => {
                for index in 0..layout::default_length(&pointer.ty).min(8) {
                    let mut field = Field::system(
                        builtin,
                        class,
                        &format!("SV_{builtin:?}{}", index / 4),
                        Type::f32(),
                    );
                    field.rate = Rate::Vertex;
                    let leaf = Leaf {
                        pointer: pointer.step(Index::Constant(index)),
                        is_arrayed,
                        lane: index % 4,
                    };
                    self.add_leaf(field, leaf, fields)?;
                }
                return Ok(());
            }
            // Direct3D's points are one pixel, whatever is written here.
            (BuiltIn::PointSize, _) => return Ok(()),
            (_, _) if super::entry::is_set_by_main(builtin, stage) => return Ok(()),
            (_, Some(SystemValue { semantic, ty, version })) => {
                self.require(version, format_args!("the built-in {builtin:?}"))?;
                Field::system(builtin, class, semantic, ty)
            }
            (_, None) => return Err(self.unsupported(format!("the built-in {builtin:?}"))),
        };
        field.rate = match builtin {
            _ if is_alone => Rate::System,
            _ if stage == Stage::Mesh && builtin != BuiltIn::Position => Rate::Primitive,
            _ => Rate::Vertex,
        };
        // Direct3D takes a promise about depth only with a position that is moved to the centroid.
        let promises = |mode| {
            unit.entry.point.has(mode)
                && unit.builtin(BuiltIn::FragCoord).is_none()
                && !self.is_implied(BuiltIn::FragCoord)
        };
        match builtin {
            BuiltIn::SampleMask => pointer = pointer.step(Index::Constant(0)),
            BuiltIn::BaryCoordNoPerspKHR => field.modifiers += "noperspective ",
            BuiltIn::Position
                if class == StorageClass::Output && decorations.has(Decoration::Invariant) =>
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
        self.add_leaf(field, Leaf { pointer, is_arrayed, lane: 0 }, fields)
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

    fn leaf_parts(
        field: &Field,
        leaf: &Leaf,
        whole: Expr,
        vertex: Option<&Expr>,
    ) -> (Pointer, Expr, Type) {
        let mut pointer = leaf.pointer.clone();
        if let (Some(Step { index, .. }), Some(vertex)) =
            (pointer.steps.first_mut().filter(|_| leaf.is_arrayed), vertex)
        {
            *index = Index::Dynamic { value: vertex.clone(), ty: Type::u32() };
        }
        let lanes = pointer.ty.lanes();
        let part = if lanes == field.ty.lanes() {
            whole
        } else {
            whole.swizzle(leaf.lane..leaf.lane + lanes)
        };
        (pointer, part, field.ty.scalar().vector(lanes))
    }

    /// Emits the copies from a field's value to its variables.
    pub(super) fn scatter(
        &mut self,
        field: &Field,
        value: Expr,
        vertex: Option<&Expr>,
    ) -> Result<()> {
        for leaf in &field.leaves {
            let (pointer, part, ty) = Self::leaf_parts(field, leaf, value.clone(), vertex);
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
            for leaf in &field.leaves {
                let (pointer, target, ty) = Self::leaf_parts(field, leaf, whole.clone(), vertex);
                let value =
                    self.load_memory(&pointer).and_then(|it| self.convert(it, &pointer.ty, &ty))?;
                self.assign(target, value);
            }
            if field.builtin == Some(BuiltIn::Position) && self.plan().stage != Stage::TessControl {
                if self.plan().flip_y {
                    self.line(format!("{whole}.y = -{whole}.y"));
                }
                match self.plan().depth {
                    DepthRange::Keep => {}
                    DepthRange::ToZeroOne => {
                        self.line(format!("{whole}.z = ({whole}.z + {whole}.w) * 0.5f"))
                    }
                    DepthRange::ToMinusOneOne => {
                        self.line(format!("{whole}.z = {whole}.z * 2.0f - {whole}.w"))
                    }
                }
            }
        }
        Ok(())
    }
}

pub fn select(fields: &[Field], class: StorageClass, rate: Rate) -> Vec<&Field> {
    fields.iter().filter(|field| field.class == class && field.rate == rate).collect()
}
