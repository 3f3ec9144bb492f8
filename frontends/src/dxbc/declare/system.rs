//! The built-ins that stand for Direct3D's system values.

use std::collections::BTreeMap;

use shadekiln_ir::dxsa::{File, Instruction, Opcode};
use shadekiln_ir::{Decorations, Global, GlobalData, Placement, Result, Stage, Type};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::Declarer;
use super::bank::{Bank, Varying};
use crate::dxbc::invalid;
use crate::dxbc::scope::{Correction, Wire};

// As signatures number them.
pub const POSITION: u32 = 1;
const CLIP: u32 = 2;
const CULL: u32 = 3;
const LAYER: u32 = 4;
const VIEWPORT: u32 = 5;
const VERTEX: u32 = 6;
const PRIMITIVE: u32 = 7;
const INSTANCE: u32 = 8;
const FRONT_FACE: u32 = 9;
const SAMPLE: u32 = 10;
const QUAD_EDGE: u32 = 11;
const QUAD_INSIDE: u32 = 12;
const TRIANGLE_EDGE: u32 = 13;
const TRIANGLE_INSIDE: u32 = 14;
const LINE_DETAIL: u32 = 15;
const LINE_DENSITY: u32 = 16;

/// A declaration has a number for each tessellation factor, where a signature adds an index.
pub fn of_declaration(number: u32) -> (u32, u32) {
    match number {
        ..=10 => (number, 0),
        11..=14 => (QUAD_EDGE, number - 11),
        15..=16 => (QUAD_INSIDE, number - 15),
        17..=19 => (TRIANGLE_EDGE, number - 17),
        20 => (TRIANGLE_INSIDE, 0),
        21 => (LINE_DETAIL, 1),
        22 => (LINE_DENSITY, 0),
        _ => (0, 0),
    }
}

pub fn is_integer(system: u32) -> bool {
    (LAYER..=SAMPLE).contains(&system)
}

/// Stages between the vertex shader and the rasterizer can read these only as plain varyings.
pub fn is_routing(system: u32) -> bool {
    matches!(system, LAYER | VIEWPORT)
}

/// Gives none where the pipeline does not look at the value, and it is only passed on.
pub fn builtin(stage: Stage, bank: File, system: u32) -> Option<BuiltIn> {
    use File::{Input, Output, PatchConstant};
    use Stage::{Fragment, Geometry, TessEval, Vertex};
    Some(match (system, stage, bank) {
        (QUAD_EDGE | TRIANGLE_EDGE | LINE_DETAIL | LINE_DENSITY, _, PatchConstant) => {
            BuiltIn::TessLevelOuter
        }
        (QUAD_INSIDE | TRIANGLE_INSIDE, _, PatchConstant) => BuiltIn::TessLevelInner,
        (VERTEX, Vertex, Input) => BuiltIn::VertexIndex,
        (INSTANCE, Vertex, Input) => BuiltIn::InstanceIndex,
        (_, Vertex, Input) | (_, Fragment, Output) | (_, _, PatchConstant) => return None,
        (POSITION, Fragment, _) => BuiltIn::FragCoord,
        (POSITION, ..) => BuiltIn::Position,
        (CLIP, ..) => BuiltIn::ClipDistance,
        (CULL, ..) => BuiltIn::CullDistance,
        (LAYER, Fragment, _) | (LAYER, Vertex | TessEval | Geometry, Output) => BuiltIn::Layer,
        (VIEWPORT, Fragment, _) | (VIEWPORT, Vertex | TessEval | Geometry, Output) => {
            BuiltIn::ViewportIndex
        }
        (PRIMITIVE, Fragment, _) | (PRIMITIVE, Geometry, Output) => BuiltIn::PrimitiveId,
        (FRONT_FACE, Fragment, _) => BuiltIn::FrontFacing,
        (SAMPLE, Fragment, _) => BuiltIn::SampleId,
        _ => return None,
    })
}

fn type_of(builtin: BuiltIn) -> Type {
    use BuiltIn::*;
    match builtin {
        Position | FragCoord => Type::f32().vector(4),
        TessLevelOuter => Type::f32().array(4),
        TessLevelInner => Type::f32().array(2),
        TessCoord => Type::f32().vector(3),
        FragDepth => Type::f32(),
        FrontFacing | FullyCoveredEXT => Type::bool(),
        SampleMask => Type::i32().array(1),
        GlobalInvocationId | WorkgroupId | LocalInvocationId => Type::u32().vector(3),
        LocalInvocationIndex => Type::u32(),
        _ => Type::i32(),
    }
}

/// The built-in behind a register that has a name of its own, and the stages that have it.
fn of_register(file: File) -> Option<(BuiltIn, StorageClass, &'static [Stage])> {
    use Stage::{Compute, Fragment, Geometry, TessControl, TessEval};
    use StorageClass::{Input, Output};
    Some(match file {
        File::PrimitiveId => (BuiltIn::PrimitiveId, Input, &[Geometry, TessControl, TessEval]),
        File::ControlPointId => (BuiltIn::InvocationId, Input, &[TessControl]),
        File::GeometryInstance => (BuiltIn::InvocationId, Input, &[Geometry]),
        File::DomainPoint => (BuiltIn::TessCoord, Input, &[TessEval]),
        File::ThreadId => (BuiltIn::GlobalInvocationId, Input, &[Compute]),
        File::GroupId => (BuiltIn::WorkgroupId, Input, &[Compute]),
        File::ThreadInGroup => (BuiltIn::LocalInvocationId, Input, &[Compute]),
        File::FlatThreadInGroup => (BuiltIn::LocalInvocationIndex, Input, &[Compute]),
        File::InputCoverage => (BuiltIn::SampleMask, Input, &[Fragment]),
        File::InnerCoverage => (BuiltIn::FullyCoveredEXT, Input, &[Fragment]),
        File::OutputCoverage => (BuiltIn::SampleMask, Output, &[Fragment]),
        File::StencilRef => (BuiltIn::FragStencilRefEXT, Output, &[Fragment]),
        File::Depth | File::DepthAtLeast | File::DepthAtMost => {
            (BuiltIn::FragDepth, Output, &[Fragment])
        }
        _ => return None,
    })
}

impl Declarer<'_> {
    fn decorate(&self, builtin: BuiltIn, class: StorageClass, base: &Decorations) -> Decorations {
        let decorations = base.with(Decoration::BuiltIn, &[builtin as u32]);
        let is_interpolated = (self.scope.stage, class) == (Stage::Fragment, StorageClass::Input);
        match is_interpolated && type_of(builtin).innermost().is_int() {
            true => decorations.with(Decoration::Flat, &[]),
            false => decorations,
        }
    }

    pub(super) fn builtin(&mut self, builtin: BuiltIn, class: StorageClass) -> Global {
        let decorations = self.decorate(builtin, class, &Decorations::NONE);
        let data = GlobalData::new(format!("{builtin:?}"), class, type_of(builtin));
        self.declare(GlobalData { decorations, ..data }, Placement::default())
    }

    /// `siblings` are all the elements of its signature, in order.
    pub(super) fn system_value(
        &mut self,
        bank: Bank,
        builtin: BuiltIn,
        varying: &Varying,
        siblings: &[Varying],
        decorations: &Decorations,
    ) {
        let (element, mut components) = (&varying.element, varying.components());
        let mut decorations = self.decorate(builtin, bank.class, decorations);
        let (mut ty, mut first, mut correction) = (type_of(builtin), 0, None);
        match builtin {
            BuiltIn::Position => first = components.start as u32,
            BuiltIn::FragCoord => {
                (first, correction) = (components.start as u32, Some(Correction::ReciprocalW));
                if varying.interpolation.contains("Sample") {
                    decorations = decorations.with(Decoration::Sample, &[]);
                }
            }
            BuiltIn::ClipDistance | BuiltIn::CullDistance => {
                let alike = siblings.iter().filter(|it| it.element.system == element.system);
                let width = |it: &Varying| it.components().len() as u32;
                first = alike.clone().take_while(|it| it.element != *element).map(width).sum();
                ty = Type::f32().array(alike.map(width).sum());
            }
            BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner => {
                correction = Some(Correction::Factor);
                first = match element.system {
                    LINE_DENSITY => 0,
                    LINE_DETAIL => 1,
                    _ => element.index.min(ty.part_count().unwrap_or(1) - 1),
                };
            }
            BuiltIn::VertexIndex | BuiltIn::InstanceIndex => {
                let is_vertex = builtin == BuiltIn::VertexIndex;
                let base = if is_vertex { BuiltIn::BaseVertex } else { BuiltIn::BaseInstance };
                // The semantic on both tells a target that counts from zero to leave the base out.
                let semantic = if is_vertex { "SV_VertexID" } else { "SV_InstanceID" };
                let marked = Decorations::NONE.with_text(Decoration::UserSemantic, semantic);
                decorations = decorations.union(&marked);
                let data = GlobalData::new(format!("{base:?}"), StorageClass::Input, type_of(base));
                let data = GlobalData {
                    decorations: self.decorate(base, StorageClass::Input, &marked),
                    ..data
                };
                correction = Some(Correction::Minus(self.declare(data, Placement::default())));
            }
            _ => {}
        }
        let room = ty.part_count().unwrap_or(1) - first;
        components.end = components.end.min(components.start + room as usize);
        let data = bank.variable(&format!("{builtin:?}"), ty, decorations);
        let global = self.declare(data, Placement::default());
        let (register, per_vertex) = (element.register, bank.vertices.is_some());
        let bank = bank.file;
        self.scope.wires.push(Wire {
            bank,
            register,
            components,
            global,
            first,
            per_vertex,
            correction,
        });
    }

    /// Wires each register that has a name of its own, and is mentioned.
    pub(super) fn system_registers(&mut self) -> Result<()> {
        let mut files = BTreeMap::new();
        for inst in &self.module.code {
            let mut note = |file| _ = files.entry(file).or_insert(inst.origin);
            inst.registers().for_each(|register| register.walk(&mut |it| note(it.file)));
            if inst.opcode() == Opcode::DclOutputControlPointCount {
                note(File::ControlPointId);
            }
        }
        for (file, origin) in files {
            let Some((builtin, class, stages)) = of_register(file) else { continue };
            if !stages.contains(&self.scope.stage) {
                let message = format!("a {} shader has no `{}`", self.scope.stage, file.name());
                return Err(invalid(message).or_at(origin));
            }
            let global = self.builtin(builtin, class);
            self.scope.wires.push(Wire {
                bank: file,
                register: 0,
                components: 0..global.content.lanes() as usize,
                global,
                first: 0,
                per_vertex: false,
                correction: (file == File::InnerCoverage).then_some(Correction::LowBit),
            });
        }
        Ok(())
    }
}
