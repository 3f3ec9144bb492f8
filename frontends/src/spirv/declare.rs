//! Reads types, constants and global variables.

use rustc_hash::FxHashMap;
use shadekiln_ir::{
    Const, ConstKind, Declaration, Decorations, Fingerprint, Global, GlobalData, Image, LooseBlock,
    Member, Operand, Placement, Pointee, Result, Shared, Type, TypeKind, graph, limits,
};
use spirv::{BuiltIn, Decoration, Dim, ImageFormat, Op, StorageClass};

use super::binary::Instruction;
use super::grammar::{self, Token};
use super::module::{Def, Loose, Module};
use super::targets::Target;

impl Module<'_> {
    pub fn declare_all(&mut self, insts: &[Instruction]) -> Result<()> {
        if !insts.iter().any(|inst| inst.op == Op::TypeForwardPointer) {
            return insts.iter().try_for_each(|inst| self.declare(inst));
        }
        // With forward references, each type waits for its parts, and cycles become groups.
        let forward = insts.iter().filter(|inst| inst.op == Op::TypeForwardPointer);
        let forward =
            forward.map(|inst| inst.word(0)).collect::<Result<rustc_hash::FxHashSet<u32>>>()?;
        let mut positions = FxHashMap::default();
        for (position, inst) in (0u32..).zip(insts) {
            positions.extend(grammar::parts(inst)?.result.map(|id| (id, position)));
        }
        let mut edges = vec![Vec::new(); insts.len()];
        for (inst, edges) in insts.iter().zip(&mut edges).filter(|(inst, _)| is_type(inst.op)) {
            let parts = grammar::parts(inst)?;
            grammar::walk(inst, &self.capabilities, parts.grammar, parts.words, &mut |token| {
                if let Token::Id(id) = token {
                    edges.extend(positions.get(&id));
                }
                Ok(())
            })?;
        }
        // Only types are moved. One that a constant holds up is declared once that is.
        let mut components = graph::components(&edges);
        components.iter_mut().for_each(|component| component.sort_unstable());
        let mut ready = vec![0; insts.len()];
        for component in &components {
            let parts = component.iter().flat_map(|member| &edges[*member as usize]);
            let last = parts
                .map(|part| ready[*part as usize])
                .fold(component[component.len() - 1], u32::max);
            component.iter().for_each(|member| ready[*member as usize] = last);
        }
        components.sort_by_key(|component| ready[component[0] as usize]);
        for component in components {
            match &component.iter().map(|at| insts[*at as usize]).collect::<Vec<_>>()[..] {
                [single] => self.declare(single)?,
                cycle => self.declare_cycle(cycle, &forward)?,
            }
        }
        Ok(())
    }

    fn declare_cycle(
        &mut self,
        cycle: &[Instruction],
        forward: &rustc_hash::FxHashSet<u32>,
    ) -> Result<()> {
        let is_forward =
            |inst: &&Instruction| inst.op == Op::TypePointer && forward.contains(&inst.operands[0]);
        let (mut pointers, others): (Vec<&Instruction>, Vec<_>) =
            cycle.iter().partition(is_forward);
        if pointers.len() > limits::TYPE_DEPTH as usize {
            return Err(
                limits::exceeded("a cycle of types", limits::TYPE_DEPTH).or_at(cycle[0].place())
            );
        }
        // By name, so that the group is the same whichever of its types a unit uses first.
        pointers.sort_by_key(|pointer| self.annotations.name(pointer.operands[2], None));
        let pass = |module: &mut Self, target: &dyn Fn(u32) -> Pointee| {
            for (index, inst) in (0..).zip(&pointers) {
                let class = inst.enumerant(1, StorageClass::from_u32)?;
                let kind = TypeKind::Pointer { class, target: target(index) };
                let ty =
                    Type::decorated(kind, module.decorations(inst.operands[0], Target::Strided)?);
                module.define(inst, inst.operands[0], Def::Operand(ty.into()))?;
            }
            others.iter().try_for_each(|inst| module.declare(inst))
        };
        pass(self, &Pointee::Sibling)?;
        let targets = pointers.iter().map(|pointer| self.ty(pointer, pointer.operands[2]));
        let group = Shared::new(targets.collect::<Result<Vec<Type>>>()?);
        cycle.iter().for_each(|inst| drop(self.defs.remove(&inst.operands[0])));
        pass(self, &|index| Pointee::InGroup(group.clone(), index))
    }

    fn declare(&mut self, inst: &Instruction) -> Result<()> {
        self.capabilities.require_for(inst)?;
        let parts = grammar::parts(inst)?;
        let name = grammar::row(inst.op).opname;
        let (id, def) = match (inst.op, parts.ty, parts.result) {
            (Op::TypeForwardPointer, ..) => return Ok(()),
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _, Some(id))
                if self.instruction_set(inst)?.is_none() =>
            {
                (id, self.debug_info(inst))
            }
            (Op::TypeFunction, _, Some(id)) => {
                let types = [inst.word(1)?].into_iter().chain(inst.rest(2).iter().copied());
                let types = types.map(|ty| self.ty(inst, ty)).collect::<Result<Vec<_>>>()?;
                if types[1..].iter().any(Type::is_void) {
                    return Err(inst.error("cannot have a void parameter"));
                }
                (id, Def::Signature(types))
            }
            (Op::Variable | Op::UntypedVariableKHR, Some(ty), Some(id)) => {
                (id, self.variable(inst, self.ty(inst, ty)?, id)?)
            }
            (op, None, Some(id)) if is_type(op) => {
                let operands = self.operands(inst, parts.grammar, parts.words)?;
                (id, Def::Operand(self.read_type(inst, id, operands)?.into()))
            }
            (op, Some(ty), Some(id)) if name.contains("Constant") || op == Op::Undef => {
                (id, Def::Operand(self.read_constant(inst, self.ty(inst, ty)?, id)?.into()))
            }
            _ => return Err(inst.error("cannot stand outside a function")),
        };
        self.annotations.name(id, None).inspect(|name| self.locations.declare(name, inst.at));
        self.define(inst, id, def)
    }

    fn debug_info(&mut self, inst: &Instruction) -> Def {
        let is_source =
            self.shader_debug_op(inst) == Some(spirv::NonsemanticShaderDebuginfo100Op::DebugSource);
        let file = inst.operands.get(4).copied().filter(|_| is_source);
        if let Some((file, text)) = file.zip(inst.operands.get(5)) {
            self.locations.sources.push((self.text(file), self.text(*text).to_string()));
        }
        Def::Debug { file }
    }

    fn read_type(&mut self, inst: &Instruction, id: u32, operands: Vec<Operand>) -> Result<Type> {
        use Operand::{Const as C, Imm, Type as T};
        let target = match inst.op {
            Op::TypeStruct => Target::Struct,
            Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR => {
                Target::Strided
            }
            _ => Target::OtherType,
        };
        let mut decorations = self.decorations(id, target)?;
        let is_element = |ty: &Type| !ty.is_void();
        let is_count = |c: &Const| {
            c.ty.is_scalar()
                && c.ty.is_int()
                && c.bits().is_none_or(|n| (1..=u64::from(u32::MAX)).contains(&n))
                && !c.is_undef()
        };
        let mut kind = match (inst.op, &operands[..]) {
            (Op::TypeVoid, _) => TypeKind::Void,
            (Op::TypeBool, _) => TypeKind::Bool,
            (Op::TypeInt, [Imm(bits), Imm(signed @ (0 | 1))]) => {
                self.capabilities.require_width(inst, *bits)?;
                TypeKind::Int { bits: *bits, signed: *signed == 1 }
            }
            (Op::TypeFloat, [Imm(bits)]) => {
                self.capabilities.require_width(inst, *bits)?;
                TypeKind::Float { bits: *bits }
            }
            (Op::TypeVector, [T(element), Imm(count @ (2..=4 | 8 | 16))])
                if element.is_scalar() || element.is_opaque() =>
            {
                use spirv::Capability::{LongVectorEXT, Vector16};
                self.capabilities
                    .require(inst, if *count > 4 { &[Vector16, LongVectorEXT] } else { &[] })?;
                TypeKind::Vector { element: element.clone(), count: *count }
            }
            (Op::TypeMatrix, [T(column), Imm(count @ 2..=4)])
                if column.is_vector() && column.is_float() =>
            {
                TypeKind::Matrix { column: column.clone(), count: *count }
            }
            (Op::TypeArray, [T(element), C(length)]) if is_element(element) && is_count(length) => {
                // Whether a plain length is signed makes no other type.
                let length = length.bits().map_or_else(|| length.clone(), |n| Const::u32(n as u32));
                TypeKind::Array { element: element.clone(), length: Some(length) }
            }
            (Op::TypeRuntimeArray, [T(element)]) if is_element(element) => {
                TypeKind::Array { element: element.clone(), length: None }
            }
            (Op::TypeStruct, _) => self.read_struct(inst, id)?,
            (Op::TypePointer, [_, T(target)]) => {
                let class = match inst.enumerant(1, StorageClass::from_u32)? {
                    StorageClass::Uniform if self.buffer_blocks.contains(&inst.operands[2]) => {
                        StorageClass::StorageBuffer
                    }
                    class => class,
                };
                TypeKind::Pointer { class, target: Pointee::Direct(target.clone()) }
            }
            (
                Op::TypeImage,
                [
                    T(texel),
                    _,
                    Imm(depth @ 0..=2),
                    Imm(arrayed @ 0..=1),
                    Imm(ms @ 0..=1),
                    Imm(sampled @ 0..=2),
                    _,
                    access @ ..,
                ],
            ) if texel.is_void() || (texel.is_scalar() && !texel.is_bool()) => {
                TypeKind::Image(Image {
                    texel: texel.clone(),
                    dim: inst.enumerant(2, Dim::from_u32)?,
                    depth: *depth,
                    arrayed: *arrayed == 1,
                    multisampled: *ms == 1,
                    sampled: *sampled,
                    format: inst.enumerant(7, ImageFormat::from_u32)?,
                    access: access.first().and_then(Operand::imm),
                })
            }
            (Op::TypeSampler, _) => TypeKind::Sampler,
            (Op::TypeSampledImage, [T(image)]) if matches!(image.kind, TypeKind::Image(_)) => {
                TypeKind::SampledImage(image.clone())
            }
            (Op::TypeAccelerationStructureKHR, _) => TypeKind::AccelerationStructure,
            (Op::TypeRayQueryKHR, _) => TypeKind::RayQuery,
            (
                Op::TypeCooperativeMatrixKHR,
                [T(element), C(scope), C(rows), C(columns), C(usage)],
            ) if element.is_scalar() || element.is_opaque() => {
                let [scope, rows, columns, usage] = [scope, rows, columns, usage].map(Const::clone);
                TypeKind::CooperativeMatrix {
                    element: element.clone(),
                    scope,
                    rows,
                    columns,
                    usage,
                }
            }
            (Op::TypeVector, [T(_), Imm(5..)])
                if self.capabilities.has(spirv::Capability::LongVectorEXT) =>
            {
                TypeKind::Opaque { opcode: inst.op, operands }
            }
            (
                Op::TypeInt
                | Op::TypeVector
                | Op::TypeMatrix
                | Op::TypeArray
                | Op::TypeRuntimeArray
                | Op::TypePointer
                | Op::TypeImage
                | Op::TypeSampledImage
                | Op::TypeCooperativeMatrixKHR,
                _,
            ) => return Err(inst.error("has an operand that such a type cannot have")),
            (opcode, _) => TypeKind::Opaque { opcode, operands },
        };
        match (&mut self.depth_images, &mut kind) {
            (Some(stated), TypeKind::Image(image)) if image.depth == 1 => {
                stated.insert(id, Type::new(TypeKind::Image(image.clone())));
                image.depth = 0;
            }
            (Some(stated), TypeKind::SampledImage(image)) => {
                stated.get(&inst.operands[1]).inspect(|stated| image.clone_from(stated));
            }
            _ => {}
        }
        let is_array = matches!(kind, TypeKind::Array { .. });
        if decorations.has(Decoration::BufferBlock)
            || (is_array && self.buffer_blocks.contains(&inst.operands[1]))
        {
            self.buffer_blocks.insert(id);
        }
        if decorations.has(Decoration::BufferBlock) {
            decorations = decorations
                .retain(|kind| kind != Decoration::BufferBlock)
                .with(Decoration::Block, &[]);
        }
        let ty = Type::decorated(kind, decorations);
        if ty.depth > limits::TYPE_DEPTH {
            return Err(
                limits::exceeded("the depth of a type", limits::TYPE_DEPTH).or_at(inst.place())
            );
        }
        Ok(ty)
    }

    fn read_struct(&self, inst: &Instruction, id: u32) -> Result<TypeKind> {
        let members = (0..).zip(inst.rest(1)).map(|(index, ty)| {
            let ty = Some(self.ty(inst, *ty)?).filter(|ty| !ty.is_void());
            Ok(Member {
                name: self.annotations.name(id, Some(index)).unwrap_or_default(),
                ty: ty.ok_or_else(|| inst.error("cannot have a void member"))?,
                decorations: self.member_decorations(id, index)?,
            })
        });
        let name = self.annotations.name(id, None).unwrap_or_default();
        let members: Vec<Member> = members.collect::<Result<_>>()?;
        let builtins = members.iter().filter(|member| member.decorations.has(Decoration::BuiltIn));
        if (1..members.len()).contains(&builtins.count()) {
            return Err(inst.error("mixes built-ins with other members"));
        }
        Ok(TypeKind::Struct { name, members })
    }

    fn read_constant(&mut self, inst: &Instruction, ty: Type, id: u32) -> Result<Const> {
        let (all, mut name) =
            (self.decorations(id, Target::Constant)?, self.annotations.name(id, None));
        let kind = match (self.constant_kind(inst, &ty)?, all.word(Decoration::SpecId)) {
            (ConstKind::Scalar(default), Some(id))
                if grammar::row(inst.op).opname.starts_with("Spec") =>
            {
                ConstKind::Spec { id, default }
            }
            (kind, _) => kind,
        };
        let is_size = all.builtin() == Some(BuiltIn::WorkgroupSize);
        name.take_if(|_| is_size);
        let is_opaque = matches!(kind, ConstKind::Opaque { .. });
        let decorations = all.retain(|kind| {
            kind != Decoration::BuiltIn && (is_opaque || kind != Decoration::SpecId)
        });
        let constant = Const::named(ty, kind, name, decorations);
        if constant.depth > limits::TYPE_DEPTH {
            return Err(
                limits::exceeded("the depth of a constant", limits::TYPE_DEPTH).or_at(inst.place())
            );
        }
        if constant.size > limits::CONSTANT_SIZE {
            return Err(limits::exceeded("the size of a constant", limits::CONSTANT_SIZE)
                .or_at(inst.place()));
        }
        if is_size {
            self.workgroup_size = Some(constant.clone());
        }
        if matches!(constant.kind, ConstKind::Spec { .. })
            && !self.interface.constants.contains(&constant)
        {
            self.interface.constants.push(constant.clone());
        }
        Ok(constant)
    }

    fn constant_kind(&self, inst: &Instruction, ty: &Type) -> Result<ConstKind> {
        let (words, misfit) =
            (inst.rest(2), || inst.error(format_args!("does not fit its type, `{ty}`")));
        let scalar = |fits: bool, bits| {
            (fits && ty.is_scalar()).then(|| Const::splat(ty, bits).kind.clone()).ok_or_else(misfit)
        };
        let opaque = |operands| Ok(ConstKind::Opaque { opcode: inst.op, operands });
        match inst.op {
            _ if ty.is_void() => Err(misfit()),
            Op::Undef => Ok(ConstKind::Undef),
            Op::ConstantNull => Ok(Const::zero(ty).kind.clone()),
            Op::ConstantTrue | Op::SpecConstantTrue => scalar(ty.is_bool(), 1),
            Op::ConstantFalse | Op::SpecConstantFalse => scalar(ty.is_bool(), 0),
            Op::Constant | Op::SpecConstant if ty.is_opaque() => {
                opaque(words.iter().copied().map(Operand::Imm).collect())
            }
            Op::Constant | Op::SpecConstant => {
                let bits =
                    words.iter().rev().fold(0u64, |bits, word| bits << 32 | u64::from(*word));
                scalar(!words.is_empty() && words.len() == ty.bits().div_ceil(32) as usize, bits)
            }
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                let mut parts =
                    words.iter().map(|id| self.constant(inst, *id)).collect::<Result<Vec<_>>>()?;
                let replicates =
                    !matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite);
                match (replicates, &parts[..], super::decode::replicas(ty)) {
                    (true, [part], Some(count)) => parts = vec![part.clone(); count],
                    (true, ..) => return opaque(parts.into_iter().map(Operand::Const).collect()),
                    _ => {}
                }
                let fits = (0..).zip(&parts).all(|(index, part)| ty.part(index) == Some(&part.ty))
                    && ty
                        .part_count()
                        .map_or(!parts.is_empty(), |count| count as usize == parts.len());
                (fits || ty.is_opaque()).then_some(ConstKind::Composite(parts)).ok_or_else(misfit)
            }
            Op::SpecConstantOp => {
                let opcode = inst.enumerant(2, Op::from_u32)?;
                let shape = grammar::row(opcode).operands.get(2..).unwrap_or_default();
                let mut operands = self.operands(inst, shape, inst.rest(3))?;
                let Some(op) = grammar::op_for(false, opcode as u32) else {
                    operands.insert(0, Operand::Imm(opcode as u32));
                    return opaque(operands);
                };
                shadekiln_ir::verify_constant(op, &operands, ty)
                    .map_err(|rule| inst.error(rule))?;
                Ok(ConstKind::Op { op, operands })
            }
            _ => opaque(self.operands(inst, grammar::parts(inst)?.grammar, words)?),
        }
    }

    fn variable(&mut self, inst: &Instruction, pointer: Type, id: u32) -> Result<Def> {
        let stated = inst.enumerant(2, StorageClass::from_u32)?;
        let fits = |class: &_| {
            *class == stated
                || (stated, *class) == (StorageClass::Uniform, StorageClass::StorageBuffer)
        };
        let class = pointer.class().filter(|class| fits(class) && *class != StorageClass::Function);
        let class = class.ok_or_else(|| {
            inst.error("needs a pointer type of its storage class, and not `Function`")
        })?;
        let mut rest = self.operands(inst, grammar::IDS, inst.rest(3))?.into_iter();
        let content = match pointer.pointee() {
            Some(content) if !content.is_void() && inst.op == Op::Variable => content,
            None if inst.op == Op::UntypedVariableKHR => match rest.next() {
                Some(Operand::Type(content)) => content,
                _ => Type::void(),
            },
            _ => return Err(inst.error("cannot have this type")),
        };
        let initializer = rest.next();
        let given = initializer
            .as_ref()
            .map(|it| it.constant().map(|c| &c.ty).or(it.global().map(|g| &g.pointer)));
        if given.is_some_and(|ty| ty != Some(&content)) {
            return Err(inst.error("has an initializer of another type"));
        }
        let all = self.decorations(id, Target::Variable)?;
        let is_slot = |kind| {
            matches!(kind, Decoration::DescriptorSet | Decoration::Binding | Decoration::Location)
        };
        let (name, decorations) = (
            self.annotations.name(id, None).unwrap_or_default(),
            all.retain(|kind| !is_slot(kind)),
        );
        let data = GlobalData {
            name,
            twin: 0,
            class,
            content,
            pointer,
            initializer,
            decorations,
            loose: false,
        };
        if data
            .initializer
            .as_ref()
            .is_some_and(|it| it.global().is_some_and(|g| g.initializer.is_some()))
        {
            return Err(inst.error("is initialized through a chain of variables"));
        }
        let placement = placement(&data, &all);
        self.locations.declare(data.display_name(), inst.at);
        let is_loose = class == StorageClass::Uniform
            && data.content.is_struct()
            && **data.display_name() == *LooseBlock::NAME;
        if !is_loose || self.loose == Loose::Together || self.loose_block.is_some() {
            return Ok(Def::Operand(self.add_global(data, placement).into()));
        }
        self.loose_block = Some(id);
        let members = data.content.members().iter().map(|member| {
            let decorations = member.decorations.retain(|kind| kind != Decoration::Offset);
            let plain = GlobalData::new(member.name.clone(), class, member.ty.clone());
            let placement = Placement { offset: member.offset(), ..placement };
            self.add_global(GlobalData { decorations, loose: true, ..plain }, placement)
        });
        Ok(Def::LooseBlock(members.collect()))
    }

    fn add_global(&mut self, mut data: GlobalData, placement: Placement) -> Global {
        data.twin = self.twin(Fingerprint::of(&data));
        let global = Global::new(data);
        self.interface.globals.push(Declaration { global: global.clone(), placement });
        global
    }
}

fn is_type(op: Op) -> bool {
    op != Op::TypeForwardPointer && grammar::row(op).opname.starts_with("Type")
}

fn placement(global: &GlobalData, decorations: &Decorations) -> Placement {
    let [set, binding, location] =
        [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location]
            .map(|kind| decorations.word(kind));
    let automatic =
        (global.is_resource() && binding.is_none()) || (global.is_varying() && location.is_none());
    Placement { set, binding, location, offset: None, automatic }
}
