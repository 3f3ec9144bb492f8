//! Reflection: what a host has to know of a shader's interface.

pub mod schema;
mod slots;
mod type_name;

use shadekiln_ir::{
    Const, ConstKind, Declaration, EntryPoint, Global, Interface, Operand, Result, Type, TypeKind,
    float, layout, limits, sign_extend,
};
use spirv::{Decoration, Dim, ImageFormat, StorageClass};

use self::schema::{Constant, Member, Reflection, Resource, Varying};
pub use self::slots::{Slot, resources};
pub use self::type_name::type_name;
use crate::{Backend, Entry, Options, Subject, Target};

const VERSION: u32 = 1;
/// A struct is spelt out at each use, so a few nested ones can stand for very many members.
const MAX_MEMBERS: usize = 1 << 18;
/// JSON readers limit nesting. This stays under the commonest limit, of 128.
const MAX_DEPTH: usize = 60;

pub(crate) struct Reflect;

impl Backend for Reflect {
    /// The targets whose slots are listed.
    type Plan = Vec<Options>;
    type Fragment = ();

    fn plan(options: &Options, _: &Interface, _: &[Entry]) -> Result<Vec<Options>> {
        let all = || Target::ALL.iter().copied().map(Options::new).collect();
        Ok(if options.siblings.is_empty() { all() } else { options.siblings.clone() })
    }

    fn emit(_: &Vec<Options>, _: Subject) -> Result<()> {
        Ok(())
    }

    fn link(
        targets: &Vec<Options>,
        interface: &Interface,
        entries: &[Entry],
        _: &[&()],
    ) -> Result<Vec<u8>> {
        let mut reflector = Reflector { interface, entries, slots: Vec::new(), members: 0 };
        targets.iter().for_each(|options| reflector.add_slots(options));
        let push =
            interface.globals.iter().filter(|d| d.global.class == StorageClass::PushConstant);
        let reflection = Reflection {
            version: VERSION,
            entry_points: entries.iter().map(|entry| entry_point(interface, entry.point)).collect(),
            resources: resources(interface)
                .iter()
                .map(|d| reflector.resource(d))
                .collect::<Result<_>>()?,
            push_constants: push.map(|d| reflector.resource(d)).collect::<Result<_>>()?,
            specialization_constants: interface.constants.iter().filter_map(constant).collect(),
        };
        let mut json =
            serde_json::to_vec_pretty(&reflection).expect("plain data always serializes");
        json.push(b'\n');
        Ok(json)
    }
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
        let semantic = global.decorations.get(Decoration::UserSemantic);
        Varying {
            name: global.display_name().to_string(),
            type_name: type_name(global.content.innermost()),
            array: lengths(&global.content),
            location: declaration.locations(point.stage()).first().map_or(0, |range| range.start),
            component: global.decorations.word(Decoration::Component).unwrap_or(0),
            semantic: if let Some([Operand::Str(text)]) = semantic {
                Some(text.to_string())
            } else {
                None
            },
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
    let default = match constant.ty.kind {
        TypeKind::Bool => (default != 0).to_string(),
        TypeKind::Float { bits: 32 } => format!("{:?}", f32::from_bits(default as u32)),
        TypeKind::Float { bits } => format!("{:?}", float::to_f64(default, bits)),
        TypeKind::Int { bits, signed: true } => sign_extend(default, bits).to_string(),
        _ => default.to_string(),
    };
    let name = constant.name.as_deref().unwrap_or_default().into();
    Some(Constant { name, id, type_name: type_name(&constant.ty), default })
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
    slots: Vec<(Global, schema::Slot)>,
    members: usize,
}

impl Reflector<'_> {
    fn add_slots(&mut self, options: &Options) {
        let is_split = options.target.holds_one_entry() && self.entries.len() > 1;
        for entries in self.entries.chunks(if is_split { 1 } else { usize::MAX }) {
            for Slot { global, kind, set, index } in crate::slots(options, self.interface, entries)
            {
                let entry = is_split.then(|| entries[0].point.name.to_string());
                let (target, kind) = (options.target.name().into(), kind.into());
                self.slots.push((global, schema::Slot { target, entry, kind, set, index }));
            }
        }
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
        let slots = self.slots.iter().filter(|(owner, _)| owner == global);
        Ok(Resource {
            name: global.display_name().to_string(),
            kind: kind(global).into(),
            type_name: type_name(ty),
            array: lengths(&global.content),
            set: placement.set,
            binding: placement.binding,
            used: uses.any(|it| it.global == *global || is_loose_block && it.global.loose),
            readonly: has(Decoration::NonWritable),
            writeonly: has(Decoration::NonReadable),
            format: format.map(format_name),
            input_attachment_index: global.decorations.word(Decoration::InputAttachmentIndex),
            size: ty.is_struct().then(|| layout::size(ty, &global.decorations)),
            slots: slots.map(|(_, slot)| slot.clone()).collect(),
            members: self.members(ty, 0)?,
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
                members: self.members(member.ty.innermost(), depth + 1)?,
            })
        };
        ty.members().iter().map(member).collect()
    }
}
