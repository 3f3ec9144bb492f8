//! Reflection: what a host has to know of a shader's interface.

pub mod schema;
mod type_name;

use shadekiln_ir::{
    Const, ConstKind, Declaration, EntryPoint, Global, Interface, Placement, Result, Type,
    TypeKind, float, layout, limits, sign_extend,
};
use spirv::{Decoration, Dim, ImageFormat, StorageClass};

use self::schema::{Constant, Member, Reflection, Resource, Varying};
pub use self::type_name::type_name;
use crate::layout::declared_resources;
use crate::output::Listed;
use crate::{Backend, Entry, LinkInputs, Options, Subject};

const VERSION: u32 = 1;
/// A struct is spelt out at each use, so a few nested ones can stand for very many members.
const MAX_MEMBERS: usize = 1 << 18;
/// JSON readers limit nesting. This stays under the commonest limit, of 128.
const MAX_DEPTH: usize = 60;

pub(crate) struct Reflect;

impl Backend for Reflect {
    type Plan = ();
    type Fragment = ();

    fn plan(_: &Options, _: &Interface, _: &[Entry]) -> Result<()> {
        Ok(())
    }

    fn emit((): &(), _: Subject) -> Result<()> {
        Ok(())
    }

    fn link((): &(), inputs: &LinkInputs, _: &[&()]) -> Result<Vec<u8>> {
        let LinkInputs { interface, entries, listed, .. } = inputs;
        let mut reflector = Reflector { interface, entries, listed, members: 0 };
        let push =
            interface.globals.iter().filter(|d| d.global.class == StorageClass::PushConstant);
        let reflection = Reflection {
            version: VERSION,
            entry_points: entries.iter().map(|entry| entry_point(interface, entry.point)).collect(),
            resources: declared_resources(interface)
                .iter()
                .map(|d| reflector.resource(d))
                .collect::<Result<_>>()?,
            push_constants: push.map(|d| reflector.resource(d)).collect::<Result<_>>()?,
            added_resources: added_resources(listed)
                .iter()
                .map(|d| reflector.added(d))
                .collect::<Result<_>>()?,
            specialization_constants: interface.constants.iter().filter_map(constant).collect(),
        };
        let mut json =
            serde_json::to_vec_pretty(&reflection).expect("plain data always serializes");
        json.push(b'\n');
        Ok(json)
    }
}

/// The uniforms that some target needs and the source does not declare.
pub(crate) fn added_resources(listed: &[Listed]) -> Vec<Declaration> {
    let mut added: Vec<Declaration> = Vec::new();
    for global in listed.iter().map(|it| &it.slot.global) {
        let is_added = crate::layout::is_added(global) || crate::msl::is_buffer_sizes(global);
        if is_added && added.iter().all(|it| it.global != *global) {
            added.push(Declaration { global: global.clone(), placement: Placement::default() });
        }
    }
    added
}

/// The levels of an array, outermost first.
fn levels(ty: &Type) -> impl Iterator<Item = &Type> {
    std::iter::successors(Some(ty), |ty| ty.part(0)).take_while(|ty| ty.is_array())
}

fn lengths(ty: &Type) -> Vec<u32> {
    levels(ty).map(layout::default_length).collect()
}

/// A number before specialization, with the id that sets it.
fn default_and_id(constant: &Const) -> (u32, Option<u32>) {
    match constant.kind {
        ConstKind::Spec { id, default } => (default as u32, Some(id)),
        _ => (constant.bits().unwrap_or(1) as u32, None),
    }
}

fn entry_point(interface: &Interface, point: &EntryPoint) -> schema::EntryPoint {
    let varying = |declaration: &Declaration| {
        let global = &declaration.global;
        Varying {
            name: global.display_name().to_string(),
            type_name: type_name(global.content.innermost()),
            array: lengths(&global.content),
            location: declaration.locations(point.stage()).first().map_or(0, |range| range.start),
            component: global.decorations.word(Decoration::Component).unwrap_or(0),
            semantic: global.decorations.text(Decoration::UserSemantic).map(Into::into),
        }
    };
    let side = |class| {
        let is_here =
            |it: &Global| it.class == class && it.is_varying() && point.globals.contains(it);
        interface.globals.iter().filter(|d| is_here(&d.global)).map(varying).collect()
    };
    let size = point.workgroup_size.as_ref().map(|size| size.each_ref().map(default_and_id));
    schema::EntryPoint {
        name: point.name.to_string(),
        stage: point.stage().name().into(),
        workgroup_size: size.map(|size| size.map(|(default, _)| default)),
        workgroup_size_ids: size.map(|size| size.map(|(_, id)| id)).unwrap_or_default(),
        inputs: side(StorageClass::Input),
        outputs: side(StorageClass::Output),
    }
}

fn constant(constant: &Const) -> Option<Constant> {
    let ConstKind::Spec { id, default } = constant.kind else { return None };
    let required = constant.is_required();
    let default = if required { String::new() } else { scalar_text(&constant.ty, default) };
    let name = constant.name.as_deref().unwrap_or_default().into();
    Some(Constant { name, id, type_name: type_name(&constant.ty), default, required })
}

fn scalar_text(ty: &Type, bits: u64) -> String {
    match ty.kind {
        TypeKind::Bool => (bits != 0).to_string(),
        TypeKind::Float { bits: 32 } => format!("{:?}", f32::from_bits(bits as u32)),
        TypeKind::Float { bits: width } => format!("{:?}", float::to_f64(bits, width)),
        TypeKind::Int { bits: width, signed: true } => sign_extend(bits, width).to_string(),
        _ => bits.to_string(),
    }
}

/// Each scalar of a constant, in order.
fn scalars(constant: &Const, all: &mut Vec<String>) {
    match constant.ty.part_count() {
        Some(count) => {
            (0..count).filter_map(|at| constant.part(at)).for_each(|it| scalars(&it, all))
        }
        None => all.push(scalar_text(&constant.ty, constant.bits().unwrap_or(0))),
    }
}

fn kind(global: &Global) -> &'static str {
    let ty = global.content.innermost();
    match (global.class, &ty.kind, ty.image()) {
        (StorageClass::PushConstant, ..) => "push_constant",
        (StorageClass::Uniform, ..) => "uniform_buffer",
        (StorageClass::StorageBuffer, ..) => "storage_buffer",
        (StorageClass::AtomicCounter, ..) => "atomic_counter",
        (_, TypeKind::Sampler, _) => "sampler",
        (_, TypeKind::AccelerationStructure, _) => "acceleration_structure",
        (_, kind, Some(image)) => match (image.dim, image.is_storage()) {
            (Dim::DimSubpassData, _) => "input_attachment",
            (Dim::DimBuffer, true) => "storage_texel_buffer",
            (Dim::DimBuffer, false) => "uniform_texel_buffer",
            (_, true) => "storage_image",
            _ if matches!(kind, TypeKind::SampledImage(_)) => "combined_image_sampler",
            _ => "sampled_image",
        },
        _ => "other",
    }
}

fn format_name(format: ImageFormat) -> String {
    let name = format!("{format:?}").to_lowercase().replace("snorm", "_snorm");
    name.replace("r11fg11fb10f", "r11f_g11f_b10f").replace("rgb10a2", "rgb10_a2")
}

struct Reflector<'a> {
    interface: &'a Interface,
    entries: &'a [Entry<'a>],
    listed: &'a [Listed],
    members: usize,
}

impl Reflector<'_> {
    fn added(&mut self, declaration: &Declaration) -> Result<Resource> {
        Ok(Resource { kind: "uniform_buffer".into(), used: true, ..self.resource(declaration)? })
    }

    fn resource(&mut self, Declaration { global, placement }: &Declaration) -> Result<Resource> {
        let ty = global.content.innermost();
        let is_loose_block = !self.interface.globals.iter().any(|it| it.global == *global);
        let mut uses = self.entries.iter().flat_map(|entry| &entry.summary.globals);
        let has = |decoration| {
            let members = ty.members();
            global.decorations.has(decoration)
                || !members.is_empty() && members.iter().all(|m| m.decorations.has(decoration))
        };
        let format = ty.image().map(|image| image.format).filter(|it| *it != ImageFormat::Unknown);
        let slots = self.listed.iter().filter(|it| it.slot.global == *global);
        let slots = slots.map(|Listed { target, entry, slot, name, is_combined }| schema::Slot {
            target: target.name().into(),
            entry: entry.as_deref().map(Into::into),
            kind: slot.kind.into(),
            set: slot.set,
            index: slot.index,
            name: name.as_deref().map(Into::into),
            descriptor: is_combined.then(|| "combined_image_sampler".into()),
        });
        let mut members = self.members(ty, 0)?;
        for member in members.iter_mut().filter(|_| is_loose_block) {
            let uniform = self
                .interface
                .globals
                .iter()
                .find(|it| it.global.loose && *it.global.name == member.name);
            if let Some(first) = uniform.and_then(|it| it.global.initializer.as_ref()?.constant()) {
                scalars(first, &mut member.initial);
            }
        }
        Ok(Resource {
            name: global.display_name().to_string(),
            kind: kind(global).into(),
            type_name: type_name(ty),
            array: lengths(&global.content),
            set: placement.slot().map(|(set, _)| set),
            binding: placement.slot().map(|(_, binding)| binding),
            used: uses.any(|it| it.global == *global || is_loose_block && it.global.loose),
            readonly: has(Decoration::NonWritable),
            writeonly: has(Decoration::NonReadable),
            format: format.map(format_name),
            input_attachment_index: global.decorations.word(Decoration::InputAttachmentIndex),
            size: ty.is_struct().then(|| layout::size(ty, &global.decorations)),
            slots: slots.collect(),
            members,
        })
    }

    fn members(&mut self, ty: &Type, depth: usize) -> Result<Vec<Member>> {
        self.members += ty.members().len();
        if self.members > MAX_MEMBERS {
            return Err(limits::exceeded("the number of members to reflect", MAX_MEMBERS));
        }
        if depth > MAX_DEPTH {
            return Err(limits::exceeded("the depth of structs to reflect", MAX_DEPTH));
        }
        let member = |member: &shadekiln_ir::Member| {
            Ok(Member {
                name: member.name.to_string(),
                type_name: type_name(member.ty.innermost()),
                offset: member.offset().unwrap_or(0),
                size: layout::size(&member.ty, &member.decorations),
                array: lengths(&member.ty),
                array_strides: levels(&member.ty)
                    .map(|level| level.stride().unwrap_or(0))
                    .collect(),
                matrix_stride: member.matrix_stride(),
                row_major: member.is_row_major(),
                initial: Vec::new(),
                members: self.members(member.ty.innermost(), depth + 1)?,
            })
        };
        ty.members().iter().map(member).collect()
    }
}
