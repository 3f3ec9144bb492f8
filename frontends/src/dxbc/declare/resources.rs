//! Declares what lives in memory: buffers, textures, samplers, shared memory and register arrays.

use std::collections::{BTreeMap, BTreeSet};

use shadekiln_ir::dxsa::{File, Instruction, Opcode, fields, looks_like_float, word_at};
use shadekiln_ir::{
    Const, Decorations, Global, GlobalData, Image, Inst, Member, Name, Placement, Result, Stage,
    Type, TypeKind, limits,
};
use spirv::{Decoration, Dim, ImageFormat, StorageClass};

use super::{Declarer, buffer};
use crate::dxbc::invalid;
use crate::dxbc::rdef::Definitions;
use crate::dxbc::scope::{ClassInterface, Resource, is_declaration, rasterizer_samples};

/// The binding of a register is its number times five, plus its position here. A counter's is 4.
const BINDING_ORDER: [File; 4] = [File::Uav, File::ConstantBuffer, File::Resource, File::Sampler];
/// Direct3D keeps this constant buffer register from shaders.
const CLASS_INSTANCES_REGISTER: u32 = 15;
const INTERFACE_SLOTS: u32 = 253;

/// The standard patterns of 1, 2, 4, 8 and 16 samples in a row, in sixteenths of a pixel.
#[rustfmt::skip]
const SAMPLE_POSITIONS: [[i8; 2]; 31] = [
    [0, 0], [4, 4], [-4, -4], [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

/// The kind of descriptor that an op declares.
pub fn file_of(opcode: Opcode) -> Option<File> {
    use Opcode::*;
    match opcode {
        DclConstantBuffer => Some(File::ConstantBuffer),
        DclSampler => Some(File::Sampler),
        DclResource | DclResourceRaw | DclResourceStructured => Some(File::Resource),
        DclUavTyped | DclUavRaw | DclUavStructured => Some(File::Uav),
        _ => None,
    }
}

/// What the code does with its resources.
#[derive(Default)]
struct Uses {
    /// The ops that name each UAV.
    uavs: BTreeMap<u32, BTreeSet<Opcode>>,
    /// For each constant buffer, or for any, the lowest register that an index is added to.
    indexed: BTreeMap<Option<u32>, u32>,
    syncs_uavs: bool,
}

impl Uses {
    fn of(code: &[Inst]) -> Uses {
        let mut uses = Uses::default();
        for inst in code.iter().filter(|inst| !is_declaration(inst.opcode())) {
            uses.syncs_uavs |=
                inst.has(fields::SYNC, "uavGroup") || inst.has(fields::SYNC, "uavGlobal");
            for register in inst.registers() {
                register.walk(&mut |it| match (it.file, it.fixed(0), it.indices.last()) {
                    (File::Uav, Some(id), _) => {
                        _ = uses.uavs.entry(id).or_default().insert(inst.opcode())
                    }
                    (File::ConstantBuffer, id, Some(last)) if last.relative.is_some() => {
                        let lowest = uses.indexed.entry(id).or_insert(u32::MAX);
                        *lowest = last.offset.unwrap_or(0).min(*lowest);
                    }
                    _ => {}
                });
            }
        }
        uses
    }
}

fn block(name: impl Into<Name>, members: Vec<Member>) -> Type {
    let kind = TypeKind::Struct { name: name.into(), members };
    Type::decorated(kind, Decorations::NONE.with(Decoration::Block, &[]))
}

fn placement(space: u32, register: u32, kind: usize) -> Result<Placement> {
    let binding = register.checked_mul(5).and_then(|binding| binding.checked_add(kind as u32));
    let binding =
        binding.ok_or_else(|| limits::exceeded("a register's number", u32::MAX / 5 - 1))?;
    Ok(Placement { set: Some(space), binding: Some(binding), ..Placement::default() })
}

/// In words.
fn stride(bytes: u32) -> Result<u32> {
    let is_whole = bytes != 0 && bytes.is_multiple_of(4);
    is_whole.then_some(bytes / 4).ok_or_else(|| invalid("a size must be a multiple of four bytes"))
}

impl Declarer<'_> {
    pub(super) fn resources(&mut self) -> Result<()> {
        let chunk = self.module.chunk(b"RDEF");
        let definitions = chunk.and_then(|it| Definitions::read(&it.bytes)).unwrap_or_default();
        let (uses, mut seen) = (Uses::of(&self.module.code), BTreeSet::new());
        for inst in &self.module.code {
            let resource = match (inst.opcode(), file_of(inst.opcode())) {
                (_, Some(file)) => self.descriptor(inst, file, &definitions, &uses),
                (Opcode::DclTgsmRaw | Opcode::DclTgsmStructured, _) => self.shared(inst),
                (Opcode::DclImmediateConstantBuffer, _) if inst.numbers().count() != 0 => {
                    Ok(self.immediates(inst))
                }
                _ => continue,
            };
            let resource = resource.map_err(|error| error.or_at(inst.origin))?;
            if !seen.insert((resource.file, resource.id)) {
                return Err(invalid("this register is declared twice").or_at(inst.origin));
            }
            self.scope.resources.push(resource);
        }
        self.rasterizer();
        self.class_instances()
    }

    fn descriptor(
        &mut self,
        inst: &Inst,
        file: File,
        names: &Definitions,
        uses: &Uses,
    ) -> Result<Resource> {
        let (declared, opcode, has_ranges) =
            (inst.register(0), inst.opcode(), self.scope.has_ranges);
        let index = |at| declared.fixed(at).filter(|_| declared.file == file);
        let index =
            |at| index(at).ok_or_else(|| invalid("this is not a register that it can declare"));
        let id = index(0)?;
        let (register, last) = if has_ranges { (index(1)?, index(2)?) } else { (id, id) };
        let more =
            last.checked_sub(register).ok_or_else(|| invalid("a range ends before it starts"))?;
        let space = inst.number(opcode.form().slots.len() - 1);
        let original = names.name(file, space, register, has_ranges);
        let name = original.clone().unwrap_or_else(|| format!("{}{id}", file.name()).into());

        let no_ops = BTreeSet::new();
        let ops = uses.uavs.get(&id).filter(|_| file == File::Uav).unwrap_or(&no_ops);
        let mut decorations = Decorations::NONE;
        if file == File::Uav && (uses.syncs_uavs || inst.field(fields::UAV_FLAGS) & 3 != 0) {
            decorations = decorations.with(Decoration::Coherent, &[]);
        }
        let mut instance = name.clone();
        let (class, content) = match opcode {
            Opcode::DclSampler => (StorageClass::UniformConstant, Type::new(TypeKind::Sampler)),
            Opcode::DclResource | Opcode::DclUavTyped => {
                let image = self.image(inst, ops)?;
                let only = |allowed: &[Opcode]| {
                    let is_query = |op: &Opcode| matches!(op, Opcode::Resinfo | Opcode::Bufinfo);
                    image.is_storage() && ops.iter().all(|op| allowed.contains(op) || is_query(op))
                };
                if only(&[Opcode::StoreUavTyped]) {
                    decorations = decorations.with(Decoration::NonReadable, &[]);
                } else if only(&[Opcode::LdUavTyped, Opcode::LdUavTypedS]) {
                    decorations = decorations.with(Decoration::NonWritable, &[]);
                }
                (StorageClass::UniformConstant, Type::new(TypeKind::Image(image)))
            }
            Opcode::DclConstantBuffer => {
                let size = if has_ranges { inst.number(1) } else { index(1)? };
                let indexed = [Some(id), None].iter().filter_map(|id| uses.indexed.get(id)).min();
                let variables = names.variables(space, register);
                let members = variables.and_then(|it| buffer::members(it, size, indexed.copied()));
                if members.is_some() && more == 0 {
                    instance = "".into();
                }
                let size = if size == 0 { buffer::REGISTERS } else { size.min(buffer::REGISTERS) };
                let members =
                    members.unwrap_or_else(|| vec![buffer::registers("registers", 0, size)]);
                let suffix = if instance.is_empty() { "" } else { "_block" };
                (StorageClass::Uniform, block(format!("{name}{suffix}"), members))
            }
            _ => {
                let mut words = buffer::member("words", buffer::strided(Type::u32(), None, 4), 0);
                if file == File::Resource {
                    words.decorations = words.decorations.with(Decoration::NonWritable, &[]);
                }
                (StorageClass::StorageBuffer, block(format!("{name}_block"), vec![words]))
            }
        };
        let arrayed = |element: Type| match (more, last) {
            (0, _) => element,
            (_, u32::MAX) => Type::new(TypeKind::Array { element, length: None }),
            _ => element.array(more + 1),
        };
        let kind = BINDING_ORDER.iter().position(|it| *it == file).unwrap_or(0);
        let data = GlobalData { decorations, ..GlobalData::new(instance, class, arrayed(content)) };
        let global = self.declare(data, placement(space, register, kind)?);
        let mut counter = None;
        if ops.contains(&Opcode::ImmAtomicAlloc) || ops.contains(&Opcode::ImmAtomicConsume) {
            let ty = block(
                format!("{name}_counter_block"),
                vec![buffer::member("count", Type::u32(), 0)],
            );
            let data = GlobalData::new(
                format!("{name}_counter"),
                StorageClass::StorageBuffer,
                arrayed(ty),
            );
            counter = Some(self.declare(data, placement(space, register, BINDING_ORDER.len())?));
        }
        let is_structured =
            matches!(opcode, Opcode::DclResourceStructured | Opcode::DclUavStructured);
        let stride = is_structured.then(|| stride(inst.number(1))).transpose()?;
        Ok(Resource { file, id, global, first: (more != 0).then_some(register), stride, counter })
    }

    fn image(&self, inst: &Inst, ops: &BTreeSet<Opcode>) -> Result<Image> {
        let is_uav = inst.opcode() == Opcode::DclUavTyped;
        let shape = fields::DIMENSION.name(inst.field(fields::DIMENSION)).unwrap_or_default();
        let (dim, multisampled) = match shape.trim_end_matches("array") {
            "buffer" => (Dim::DimBuffer, false),
            "texture1d" => (Dim::Dim1D, false),
            "texture2d" => (Dim::Dim2D, false),
            "texture3d" => (Dim::Dim3D, false),
            "texture2dms" if !is_uav => (Dim::Dim2D, true),
            "texturecube" if !is_uav => (Dim::DimCube, false),
            _ => return Err(invalid("a typed resource cannot have this dimension")),
        };
        let (texel, single) = match fields::name_of(fields::TEXEL_TYPES, inst.number(1) & 0xf) {
            Some("float") => (Type::f32(), ImageFormat::R32f),
            Some("unorm" | "snorm") => (Type::f32(), ImageFormat::Unknown),
            Some("sint") => (Type::i32(), ImageFormat::R32i),
            _ => (Type::u32(), ImageFormat::R32ui),
        };
        // fxc sets a feature flag if a UAV is read that may have more than one 32-bit component.
        const MORE_FORMATS: u32 = 0x800;
        let flags = self.module.chunk(b"SFI0").and_then(|it| word_at(&it.bytes, 0)).unwrap_or(0);
        let is_from_fxc = self.module.chunk(b"STAT").is_some();
        let is_single = ops.iter().any(|op| op.row().name.contains("atomic"))
            || ops.contains(&Opcode::LdUavTyped) && is_from_fxc && flags & MORE_FORMATS == 0;
        Ok(Image {
            texel,
            dim,
            depth: 0,
            arrayed: shape.ends_with("array"),
            multisampled,
            sampled: if is_uav { 2 } else { 1 },
            format: if is_single { single } else { ImageFormat::Unknown },
            access: None,
        })
    }

    fn plain_resource(&mut self, file: File, id: u32, data: GlobalData) -> Resource {
        bare(file, id, self.declare(data, Placement::default()))
    }

    fn shared(&mut self, inst: &Inst) -> Result<Resource> {
        let is_structured = inst.opcode() == Opcode::DclTgsmStructured;
        let (words, count) =
            (stride(inst.number(1))?, if is_structured { inst.number(2) } else { 1 });
        let length = words.checked_mul(count).filter(|length| (1..=8192).contains(length));
        let length = length.filter(|_| self.scope.stage == Stage::Compute);
        let length =
            length.ok_or_else(|| invalid("shared memory is for compute shaders, up to 32 KiB"))?;
        let id = inst.register(0).fixed(0).unwrap_or(0);
        let data =
            GlobalData::new(format!("g{id}"), StorageClass::Workgroup, Type::u32().array(length));
        Ok(Resource {
            stride: is_structured.then_some(words),
            ..self.plain_resource(File::Shared, id, data)
        })
    }

    fn table(&mut self, file: File, name: &str, row: &Type, words: &[u32]) -> Resource {
        let scalar = |word: &u32| Const::splat(row.scalar(), (*word).into());
        let rows = words.chunks(row.lanes() as usize);
        let rows: Vec<_> =
            rows.map(|it| Const::composite(row, it.iter().map(scalar).collect())).collect();
        let mut data = GlobalData::new(name, StorageClass::Private, row.array(rows.len() as u32));
        data.initializer = Some(Const::composite(&data.content, rows).into());
        self.plain_resource(file, 0, data)
    }

    fn immediates(&mut self, inst: &Inst) -> Resource {
        let words: Vec<_> = inst.numbers().collect();
        let is_float = words.iter().all(|word| *word == 0 || looks_like_float(*word));
        let scalar = if is_float { Type::f32() } else { Type::u32() };
        self.table(File::ImmediateBuffer, "icb", &scalar.vector(4), &words)
    }

    fn rasterizer(&mut self) {
        let mut queries = self.all(Opcode::Samplepos).chain(self.all(Opcode::Sampleinfo));
        if queries.any(|inst| inst.register(1).file == File::Rasterizer) {
            self.interface.constants.push(rasterizer_samples());
        }
        if self.all(Opcode::Samplepos).next().is_some() {
            let words =
                SAMPLE_POSITIONS.as_flattened().iter().map(|it| (f32::from(*it) / 16.0).to_bits());
            let (row, words) = (Type::f32().vector(2), words.collect::<Vec<_>>());
            let table = self.table(File::Rasterizer, "sample_positions", &row, &words);
            self.scope.resources.push(table);
        }
    }

    /// The host tells in a buffer which class stands behind each interface.
    fn class_instances(&mut self) -> Result<()> {
        let tables = self.all(Opcode::DclFunctionTable).map(|inst| (inst.number(0), inst));
        let (tables, mut slots): (BTreeMap<_, _>, _) = (tables.collect(), 0);
        for inst in self.all(Opcode::DclInterface) {
            let id = inst.number(0);
            slots = id.saturating_add((inst.number(2) >> 16).max(1)).max(slots);
            let own: BTreeSet<_> = inst.numbers().skip(3).collect();
            let own =
                own.into_iter().map(|it| Some((it, tables.get(&it)?.numbers().skip(2).collect())));
            let Some(tables) = own.collect::<Option<_>>().filter(|_| slots <= INTERFACE_SLOTS)
            else {
                let message = "this interface has no slot, or a table that is not declared";
                return Err(invalid(message).or_at(inst.origin));
            };
            self.scope.interfaces.push(ClassInterface { id, tables });
        }
        if slots != 0 {
            let array = buffer::strided(Type::u32().vector(4), Some(slots), 16);
            let members = [("tables", 0), ("instances", 16 * slots)];
            let members = members.map(|(name, offset)| buffer::member(name, array.clone(), offset));
            let ty = block("ClassInstances", members.into());
            let data = GlobalData::new("class_instances", StorageClass::Uniform, ty);
            let global = self.declare(data, placement(0, CLASS_INSTANCES_REGISTER, 1)?);
            self.scope.resources.push(bare(File::This, 0, global));
        }
        Ok(())
    }

    /// Declares a phase's indexable temporaries, and its plain ones if subroutines share them.
    pub(super) fn phase_registers(&mut self, code: &[Inst], is_shared: bool) -> Result<()> {
        let (mut arrays, mut temps) = (BTreeMap::new(), BTreeSet::new());
        for inst in code {
            if inst.opcode() == Opcode::DclIndexableTemp {
                let (length, lanes) = (inst.number(1), inst.number(2));
                if !(1..=buffer::REGISTERS).contains(&length) || !(1..=4).contains(&lanes) {
                    let message = "an indexable temporary has up to 4096 registers of 4 components";
                    return Err(invalid(message).or_at(inst.origin));
                }
                arrays.insert(
                    (File::IndexableTemp, inst.number(0)),
                    Type::f32().vector(lanes).array(length),
                );
            }
            for register in inst.registers().filter(|_| is_shared) {
                register
                    .walk(&mut |it| temps.extend(it.fixed(0).filter(|_| it.file == File::Temp)));
            }
        }
        let temps = temps.into_iter().map(|id| ((File::Temp, id), Type::u32().vector(4)));
        for ((file, id), ty) in temps.chain(arrays) {
            let data = GlobalData::new(format!("{}{id}", file.name()), StorageClass::Private, ty);
            let resource = self.plain_resource(file, id, data);
            self.scope.resources.push(resource);
        }
        Ok(())
    }
}

fn bare(file: File, id: u32, global: Global) -> Resource {
    Resource { file, id, global, first: None, stride: None, counter: None }
}
