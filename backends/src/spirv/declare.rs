//! Declares types, constants and globals, each once and after what it needs.

use rustc_hash::FxHashMap;
use shadekiln_ir::{
    Const, ConstKind, Decorations, Encoding, Fingerprint, FingerprintMap, FingerprintSet, Global,
    LooseBlock, Operand, Pointee, Shared, Type, TypeKind,
};
use smallvec::{SmallVec, smallvec};
use spirv::{Decoration, Dim, Op, StorageClass};

use super::Item;
use super::emit::write_operands;
use super::words::{Section, decorate_op};

/// The module's sections in their order, from the imports to the last global.
#[derive(Default)]
pub struct Declarations {
    pub imports: Section,
    pub strings: Section,
    pub names: Section,
    pub decorations: Section,
    pub globals: Section,
    /// The highest id in use.
    pub last_id: u32,
    pub loose: Option<Shared<LooseBlock>>,
    /// Each loose uniform's position in its block.
    pub loose_indices: FingerprintMap<Global, i32>,
    /// For SPIR-V 1.2 and older: the blocks to write as `BufferBlock` in the `Uniform` class.
    pub buffer_blocks: Option<FingerprintSet<Type>>,
    /// SPIR-V 1.6 no longer has this type.
    pub has_sampled_buffer: bool,
    /// The decorations that are not written.
    pub dropped: Vec<Decoration>,
    /// The files of a unit that has debug information.
    pub sources: Option<Shared<shadekiln_ir::debug::Sources>>,
    pub variables: FingerprintMap<Global, u32>,
    types: FingerprintMap<Type, u32>,
    constants: FingerprintMap<Const, u32>,
    signatures: FingerprintMap<Fingerprint, u32>,
    others: FxHashMap<Item, u32>,
}

impl Declarations {
    /// Has room for this many globals, so that its tables seldom grow.
    pub fn with_room(globals: usize) -> Declarations {
        let mut module = Declarations::default();
        module.variables.reserve(globals);
        module.types.reserve(globals + 32);
        module.constants.reserve(globals + 32);
        module.others.reserve(globals);
        module.globals.words.reserve(16 * globals);
        module.names.words.reserve(32 * globals);
        module.decorations.words.reserve(8 * globals);
        module
    }

    pub fn new_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub(super) fn item(&mut self, item: &Item) -> u32 {
        match item {
            Item::Type(ty) => self.ty(ty),
            Item::Const(constant) => self.constant(constant),
            Item::Global(global) => self.global(global),
            Item::LooseBlock => {
                let block = self.loose_block().declaration.global.clone();
                self.global(&block)
            }
            Item::LooseIndex(global) => self.constant(&Const::i32(self.loose_indices[global])),
            Item::Debug(debug) => self.others.get(item).copied().unwrap_or_else(|| {
                let id = self.debug_item(debug);
                self.others.insert(item.clone(), id);
                id
            }),
            Item::Signature(symbol) => self.signature(&symbol.result, &symbol.params),
            Item::Function(_) | Item::Text(_) | Item::InstructionSet(_) => self.other(item),
        }
    }

    fn loose_block(&self) -> &LooseBlock {
        self.loose.as_ref().expect("the link checked the globals")
    }

    fn other(&mut self, item: &Item) -> u32 {
        if let Some(id) = self.others.get(item) {
            return *id;
        }
        let id = self.new_id();
        self.others.insert(item.clone(), id);
        match item {
            Item::Text(text) => self.strings.op(Op::String).word(id).string(text).end(),
            Item::InstructionSet(name) => {
                self.imports.op(Op::ExtInstImport).word(id).string(name).end();
            }
            _ => {}
        }
        id
    }

    fn signature(&mut self, result: &Type, params: &[Type]) -> u32 {
        let key = Fingerprint::of(&(result, params));
        if let Some(id) = self.signatures.get(&key) {
            return *id;
        }
        let types: SmallVec<[u32; 8]> =
            [result].into_iter().chain(params).map(|t| self.ty(t)).collect();
        let id = self.new_id();
        self.globals.op(Op::TypeFunction).word(id).words(&types).end();
        self.signatures.insert(key, id);
        id
    }

    pub fn operand_ids(&mut self, operands: &[Operand]) -> SmallVec<[u32; 8]> {
        let ids = operands.iter().map(|operand| match operand {
            Operand::Type(ty) => self.ty(ty),
            Operand::Const(constant) => self.constant(constant),
            Operand::Global(global) => self.global(global),
            Operand::Text(text) => self.other(&Item::Text(text.clone())),
            _ => 0,
        });
        ids.collect()
    }

    fn name(&mut self, id: u32, name: &str) {
        if !name.is_empty() {
            self.names.op(Op::Name).word(id).string(name).end();
        }
    }

    fn decorate(&mut self, id: u32, member: Option<u32>, decorations: &Decorations) {
        for (kind, operands) in decorations.iter() {
            if self.dropped.contains(&kind) {
                continue;
            }
            let ids = self.operand_ids(operands);
            self.decorations.op(decorate_op(kind, operands, member.is_some())).word(id);
            self.decorations.words(member.as_slice()).word(kind as u32);
            write_operands(&mut self.decorations, operands, &ids);
        }
    }

    pub fn decorate_with(&mut self, id: u32, kind: Decoration, word: u32) {
        self.decorations.op(Op::Decorate).words(&[id, kind as u32, word]).end();
    }

    fn class(&self, class: StorageClass) -> u32 {
        let is_legacy = class == StorageClass::StorageBuffer && self.buffer_blocks.is_some();
        (if is_legacy { StorageClass::Uniform } else { class }) as u32
    }

    pub fn ty(&mut self, ty: &Type) -> u32 {
        if let Some(id) = self.types.get(ty) {
            return *id;
        }
        // Validators take what any other pointer leads to as part of the buffer that holds it,
        // and ask for that buffer's 8-bit and 16-bit capabilities.
        let is_reference =
            || !ty.is_logical_pointer() && ty.pointee().is_some_and(|it| it.is_struct());
        if let TypeKind::Pointer { class, target } = &ty.kind
            && (matches!(target, Pointee::InGroup(..)) || is_reference())
        {
            return self.forward_pointer(ty, *class);
        }
        let mut parts: SmallVec<[Operand; 8]> = SmallVec::new();
        ty.kind.for_each_part(&mut |part| parts.push(part));
        ty.decorations.for_each_part(&mut |part| parts.push(part));
        let ids = self.operand_ids(&parts);
        // A struct that points to itself has been declared on the way.
        if let Some(id) = self.types.get(ty) {
            return *id;
        }
        let id = self.new_id();
        self.types.insert(ty.clone(), id);
        self.type_instruction(ty, id, &ids);
        if self.buffer_blocks.as_ref().is_some_and(|blocks| blocks.contains(ty)) {
            let others = ty.decorations.retain(|kind| kind != Decoration::Block);
            self.decorate(id, None, &others.with(Decoration::BufferBlock, &[]));
        } else {
            self.decorate(id, None, &ty.decorations);
        }
        id
    }

    fn forward_pointer(&mut self, ty: &Type, class: StorageClass) -> u32 {
        let id = self.new_id();
        self.types.insert(ty.clone(), id);
        self.globals.op(Op::TypeForwardPointer).word(id).word(class as u32).end();
        let target = self.ty(&ty.pointee().expect("it is a typed pointer"));
        self.globals.op(Op::TypePointer).words(&[id, class as u32, target]).end();
        self.decorate(id, None, &ty.decorations);
        id
    }

    /// `parts` are the ids of what `TypeKind::for_each_part` visits.
    fn type_instruction(&mut self, ty: &Type, id: u32, parts: &[u32]) {
        let class = ty.class().map_or(0, |class| self.class(class));
        let mut write = |op, words: &[u32]| self.globals.op(op).word(id).words(words).end();
        match &ty.kind {
            TypeKind::Void => write(Op::TypeVoid, &[]),
            TypeKind::Bool => write(Op::TypeBool, &[]),
            TypeKind::Int { bits, signed } => write(Op::TypeInt, &[*bits, u32::from(*signed)]),
            TypeKind::Float { bits } => write(Op::TypeFloat, &[*bits]),
            TypeKind::Vector { count, .. } => write(Op::TypeVector, &[parts[0], *count]),
            TypeKind::Matrix { count, .. } => write(Op::TypeMatrix, &[parts[0], *count]),
            TypeKind::Array { length: Some(_), .. } => write(Op::TypeArray, &parts[..2]),
            TypeKind::Array { length: None, .. } => write(Op::TypeRuntimeArray, &parts[..1]),
            TypeKind::Pointer { .. } => write(Op::TypePointer, &[class, parts[0]]),
            TypeKind::Sampler => write(Op::TypeSampler, &[]),
            TypeKind::AccelerationStructure => write(Op::TypeAccelerationStructureKHR, &[]),
            TypeKind::RayQuery => write(Op::TypeRayQueryKHR, &[]),
            TypeKind::CooperativeMatrix { .. } => write(Op::TypeCooperativeMatrixKHR, &parts[..5]),
            TypeKind::SampledImage(image) => {
                write(Op::TypeSampledImage, &parts[..1]);
                self.has_sampled_buffer |= image.image().is_some_and(|i| i.dim == Dim::DimBuffer);
            }
            TypeKind::Image(image) => {
                let section =
                    self.globals.op(Op::TypeImage).words(&[id, parts[0], image.dim as u32]);
                section.words(&[image.depth, image.arrayed.into(), image.multisampled.into()]);
                section.words(&[image.sampled, image.format as u32]);
                section.words(image.access.as_slice()).end();
            }
            TypeKind::Struct { name, members } => {
                self.globals.op(Op::TypeStruct).word(id);
                members.iter().for_each(|member| _ = self.globals.word(self.types[&member.ty]));
                self.globals.end();
                self.name(id, name);
                for (index, member) in (0..).zip(members) {
                    if !member.name.is_empty() {
                        self.names
                            .op(Op::MemberName)
                            .words(&[id, index])
                            .string(&member.name)
                            .end();
                    }
                    self.decorate(id, Some(index), &member.decorations);
                }
            }
            TypeKind::Opaque { opcode, operands } => {
                self.globals.op(*opcode).word(id);
                write_operands(&mut self.globals, operands, parts);
            }
        }
    }

    pub fn constant(&mut self, constant: &Const) -> u32 {
        if let Some(id) = self.constants.get(constant) {
            return *id;
        }
        let mut parts: SmallVec<[Operand; 8]> = SmallVec::new();
        constant.kind.for_each_part(&mut |part| parts.push(part));
        let (ty, ids) = (self.ty(&constant.ty), self.operand_ids(&parts));
        let id = self.new_id();
        self.constants.insert(constant.clone(), id);
        let is_bool = constant.ty.is_bool();
        let op = match &constant.kind {
            ConstKind::Scalar(0) if is_bool => Op::ConstantFalse,
            ConstKind::Scalar(_) if is_bool => Op::ConstantTrue,
            ConstKind::Scalar(_) => Op::Constant,
            ConstKind::Spec { default: 0, .. } if is_bool => Op::SpecConstantFalse,
            ConstKind::Spec { .. } if is_bool => Op::SpecConstantTrue,
            ConstKind::Spec { .. } => Op::SpecConstant,
            ConstKind::Composite(_) if constant.is_spec => Op::SpecConstantComposite,
            ConstKind::Composite(_) => Op::ConstantComposite,
            ConstKind::Null => Op::ConstantNull,
            ConstKind::Undef => Op::Undef,
            ConstKind::Op { .. } => Op::SpecConstantOp,
            ConstKind::Opaque { opcode, .. } => *opcode,
        };
        self.globals.op(op).word(ty).word(id);
        match &constant.kind {
            ConstKind::Scalar(bits) | ConstKind::Spec { default: bits, .. } if !is_bool => {
                self.globals.number(&constant.ty, *bits);
            }
            ConstKind::Op { op, .. } => {
                if let Encoding::Core(op) = op.row().encoding {
                    self.globals.word(op as u32);
                }
            }
            _ => {}
        }
        write_operands(&mut self.globals, &parts, &ids);
        if let ConstKind::Spec { id: spec_id, .. } = constant.kind {
            self.decorate_with(id, Decoration::SpecId, spec_id);
        }
        self.name(id, constant.name.as_deref().unwrap_or(""));
        self.decorate(id, None, &constant.decorations);
        id
    }

    /// Shared memory can start as nothing else, where we spell a scalar zero as a number.
    fn null(&mut self, ty: &Type) -> u32 {
        let (ty, id) = (self.ty(ty), self.new_id());
        self.globals.op(Op::ConstantNull).words(&[ty, id]).end();
        id
    }

    pub fn global(&mut self, global: &Global) -> u32 {
        if let Some(id) = self.variables.get(global) {
            return *id;
        }
        let ty = self.ty(&global.pointer);
        let is_untyped = global.pointer.is_opaque();
        let data = (is_untyped && !global.content.is_void()).then(|| self.ty(&global.content));
        let initializer = match global.initializer.as_ref().and_then(Operand::constant) {
            Some(zero) if global.class == StorageClass::Workgroup && zero.bits() == Some(0) => {
                smallvec![self.null(&zero.ty)]
            }
            _ => self.operand_ids(global.initializer.as_slice()),
        };
        global.decorations.for_each_part(&mut |part| drop(self.operand_ids(&[part])));
        let (id, class) = (self.new_id(), self.class(global.class));
        self.variables.insert(global.clone(), id);
        self.globals.op(if is_untyped { Op::UntypedVariableKHR } else { Op::Variable });
        self.globals.words(&[ty, id, class]).words(data.as_slice()).words(&initializer).end();
        self.name(id, &global.name);
        self.decorate(id, None, &global.decorations);
        id
    }
}
