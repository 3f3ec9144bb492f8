//! Derives the SPIR-V capabilities and extensions of a unit from the IR that was made for it.

use std::collections::BTreeSet;

use shadekiln_ir::{
    Decorations, Features, FingerprintSet, Function, Global, Image, Inst, Interface, Op, Operand,
    SpirvVersion, Stage, Type, TypeKind,
};
use spirv::Capability::{self, *};
use spirv::{
    AddressingModel, BuiltIn, Decoration, Dim, ExecutionMode, GroupOperation, ImageFormat,
    MemoryModel, StorageClass,
};

use crate::spirv::grammar;

#[derive(Clone, Default)]
pub struct Requirements {
    capabilities: BTreeSet<Capability>,
    /// Those that are used. What they need depends on the stage.
    pub builtins: Vec<BuiltIn>,
    /// What 8-bit and 16-bit numbers need that are only moved and converted, unless a capability
    /// for storing them covers that.
    moved: BTreeSet<Capability>,
    extensions: BTreeSet<&'static str>,
    has_acceleration_structure: bool,
    /// Whether an atomic operation or a barrier spans the device.
    has_device_scope: bool,
    seen: FingerprintSet<Type>,
}

/// The capability for computing with numbers of this type.
fn arithmetic(ty: &Type) -> Option<Capability> {
    match ty.scalar().kind {
        TypeKind::Float { bits: 16 } => Some(Float16),
        TypeKind::Float { bits: 64 } => Some(Float64),
        TypeKind::Int { bits: 8, .. } => Some(Int8),
        TypeKind::Int { bits: 16, .. } => Some(Int16),
        TypeKind::Int { bits: 64, .. } => Some(Int64),
        _ => None,
    }
}

/// The one to declare among those that each would do.
fn choose(any_of: &[Capability]) -> Option<Capability> {
    if any_of.iter().any(|it| matches!(it, Shader | Matrix)) {
        return None;
    }
    let usable = || any_of.iter().copied().filter(|it| !matches!(it, Kernel | Addresses));
    usable().find(|it| !matches!(it, RayTracingNV | MeshShadingNV)).or_else(|| usable().next())
}

impl Requirements {
    pub fn of_function(function: &Function) -> Requirements {
        let mut needs = Requirements::default();
        for ty in function.symbol.params.iter().chain([&function.symbol.result]) {
            needs.computes(ty);
        }
        function.walk(|inst| needs.instruction(function, inst));
        needs.seen = FingerprintSet::default();
        needs
    }

    pub fn include(&mut self, other: &Requirements) {
        self.capabilities.extend(&other.capabilities);
        self.moved.extend(&other.moved);
        self.extensions.extend(&other.extensions);
        self.has_acceleration_structure |= other.has_acceleration_structure;
        self.has_device_scope |= other.has_device_scope;
        other.builtins.iter().for_each(|builtin| self.uses(Some(*builtin)));
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    fn need(&mut self, capability: impl Into<Option<Capability>>) {
        self.capabilities.extend(capability.into());
    }

    fn uses(&mut self, builtin: Option<BuiltIn>) {
        self.builtins.extend(builtin.filter(|it| !self.builtins.contains(it)));
    }

    fn computes(&mut self, ty: &Type) {
        self.holds(ty, StorageClass::Function);
    }

    /// Notes a type that lies in memory of this class.
    fn holds(&mut self, ty: &Type, class: StorageClass) {
        use StorageClass::{
            Input, Output, PhysicalStorageBuffer, PushConstant, ShaderRecordBufferKHR,
            StorageBuffer, Uniform,
        };
        match &ty.kind {
            TypeKind::Pointer { class: PhysicalStorageBuffer, .. } => {
                self.need(PhysicalStorageBufferAddresses);
                if let Some(target) = ty.pointee().filter(|_| self.seen.insert(ty.clone())) {
                    self.holds(&target, PhysicalStorageBuffer);
                }
            }
            TypeKind::Pointer { class: StorageClass::Function, .. } => {
                ty.pointee().iter().for_each(|it| self.computes(it))
            }
            TypeKind::Array { element, .. } | TypeKind::SampledImage(element) => {
                self.holds(element, class)
            }
            TypeKind::Struct { members, .. } => {
                members.iter().for_each(|member| self.holds(&member.ty, class))
            }
            TypeKind::Image(image) => self.image(image),
            TypeKind::AccelerationStructure => self.has_acceleration_structure = true,
            TypeKind::RayQuery => self.need(RayQueryKHR),
            TypeKind::CooperativeMatrix { element, .. } => {
                self.need(CooperativeMatrixKHR);
                self.computes(element);
            }
            TypeKind::Vector { element, .. } if element.is_opaque() => self.computes(element),
            TypeKind::Opaque { opcode, operands } => {
                match (opcode, &operands[..]) {
                    (spirv::Op::TypeFloat, [Operand::Imm(16), _]) => self.need(BFloat16TypeKHR),
                    (spirv::Op::TypeFloat, _) => self.need(Float8EXT),
                    _ => self.need(choose(grammar::row(*opcode).capabilities)),
                }
                for operand in operands {
                    if let Operand::Type(part) = operand {
                        self.computes(part);
                    }
                }
            }
            _ => {
                let stored = match (ty.bits(), class) {
                    (16, StorageBuffer | PhysicalStorageBuffer | ShaderRecordBufferKHR) => {
                        StorageBuffer16BitAccess
                    }
                    (16, Uniform) => UniformAndStorageBuffer16BitAccess,
                    (16, PushConstant) => StoragePushConstant16,
                    (16, Input | Output) => StorageInputOutput16,
                    (8, StorageBuffer | PhysicalStorageBuffer | ShaderRecordBufferKHR) => {
                        StorageBuffer8BitAccess
                    }
                    (8, Uniform) => UniformAndStorageBuffer8BitAccess,
                    (8, PushConstant) => StoragePushConstant8,
                    _ => return self.need(arithmetic(ty)),
                };
                self.need(stored);
            }
        }
    }

    fn image(&mut self, image: &Image) {
        let (sampled, storage) = match image.dim {
            Dim::Dim1D => (Some(Sampled1D), Some(Image1D)),
            Dim::DimRect => (Some(SampledRect), Some(ImageRect)),
            Dim::DimBuffer => (Some(SampledBuffer), Some(ImageBuffer)),
            Dim::DimCube if image.arrayed => (Some(SampledCubeArray), Some(ImageCubeArray)),
            Dim::DimSubpassData => (Some(InputAttachment), None),
            _ => (None, None),
        };
        self.need(if image.is_storage() { storage } else { sampled });
        if image.is_storage() && image.multisampled {
            self.need(StorageImageMultisample);
            self.need(image.arrayed.then_some(ImageMSArray));
        }
        if image.texel.bits() == 64 {
            self.capabilities.extend([Int64, Int64ImageEXT]);
        }
        self.need(choose(&rspirv::dr::Operand::from(image.format).required_capabilities()));
    }

    fn instruction(&mut self, function: &Function, inst: &Inst) {
        let result = inst.result().map(|result| function.ty(result));
        let only_moves =
            matches!(inst.op, Op::Load | Op::Store | Op::FConvert | Op::SConvert | Op::UConvert);
        let operand_types = inst
            .operands
            .iter()
            .filter_map(|it| Some((function.try_type_of(it)?, it.constant().is_some())));
        for (ty, is_constant) in operand_types.chain(result.map(|ty| (ty, false))) {
            match (ty.bits(), &ty.kind) {
                (32, _) | (_, TypeKind::Bool) => self.need(
                    matches!(ty.kind, TypeKind::CooperativeMatrix { .. })
                        .then_some(CooperativeMatrixKHR),
                ),
                (
                    8 | 16,
                    TypeKind::Int { .. } | TypeKind::Float { .. } | TypeKind::Vector { .. },
                ) if only_moves && !is_constant => self.moved.extend(arithmetic(ty)),
                _ if ty.class().is_some() || self.seen.insert(ty.clone()) => self.computes(ty),
                _ => {}
            }
        }
        if let Some(global) = inst.operands.first().and_then(Operand::global) {
            self.accesses(function, inst, global);
        }
        let opcode = match (inst.op.row().encoding, inst.operands.first()) {
            (shadekiln_ir::Encoding::Core(opcode), _) => Some(opcode),
            (_, Some(Operand::Imm(opcode))) if inst.op == Op::Opaque => {
                spirv::Op::from_u32(*opcode)
            }
            _ => None,
        };
        let scope = match inst.op {
            Op::MemoryBarrier => inst.operands.first(),
            op if op == Op::ControlBarrier
                || op.access(0).contains(shadekiln_ir::Access::ATOMIC) =>
            {
                inst.operands.get(1)
            }
            _ => None,
        };
        self.has_device_scope |=
            scope.and_then(Operand::number) == Some(spirv::Scope::Device as u64);
        let is_clustered = inst.operands.get(1).and_then(Operand::imm)
            == Some(GroupOperation::ClusteredReduce as u32);
        let first = inst.operands.first().and_then(|it| function.try_type_of(it));
        let bits = result.map_or(0, Type::bits);
        match (inst.op, opcode.and_then(|it| choose(grammar::row(it).capabilities))) {
            (Op::AtomicFAddEXT, _) => self.need(
                [AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT][bits as usize / 32],
            ),
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, _) => self.need(
                [AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT]
                    [bits as usize / 32],
            ),
            (op, _) if op.access(0).contains(shadekiln_ir::Access::ATOMIC) => {
                let target = first.and_then(Type::pointee);
                self.need(target.filter(|it| it.is_int() && it.bits() == 64).map(|_| Int64Atomics));
            }
            (Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset, _) => {
                self.need(InterpolationFunction)
            }
            (Op::ConvertUToAccelerationStructureKHR, _) => {}
            (Op::Dot, _) => {
                self.need(result.filter(|it| it.is_opaque()).map(|_| BFloat16DotProductKHR))
            }
            (Op::OpaqueExt, _) => match &inst.operands[0] {
                Operand::Str(set) if set.starts_with("NonSemantic.") => {
                    _ = self.extensions.insert("SPV_KHR_non_semantic_info")
                }
                Operand::Str(set) => {
                    self.extensions.extend(AMD_SETS.iter().find(|it| **it == set.as_str()))
                }
                _ => {}
            },
            (_, Some(GroupNonUniformArithmetic)) if is_clustered => {
                self.need(GroupNonUniformClustered)
            }
            (_, Some(Groups)) => {
                self.need(Groups);
                self.extensions.insert("SPV_AMD_shader_ballot");
            }
            (_, capability) => self.need(capability),
        }
        if let Some(image) =
            first.and_then(Type::image).filter(|_| inst.op.image_operands_at().is_some())
        {
            let operands = inst.image_operands();
            let varies = operands.offset.is_some_and(|it| it.constant().is_none());
            let mask = inst
                .op
                .image_operands_at()
                .and_then(|at| inst.operands.get(at)?.imm())
                .unwrap_or(0);
            let mask = spirv::ImageOperands::from_bits_retain(mask);
            self.need(
                (varies || mask.contains(spirv::ImageOperands::CONST_OFFSETS))
                    .then_some(ImageGatherExtended),
            );
            self.need(mask.contains(spirv::ImageOperands::MIN_LOD).then_some(MinLod));
            if image.is_storage() && image.format == ImageFormat::Unknown {
                self.need(if inst.op == Op::ImageWrite {
                    StorageImageWriteWithoutFormat
                } else {
                    StorageImageReadWithoutFormat
                });
            }
        }
        if inst.result().is_some_and(|result| function.has(result, Decoration::NonUniform)) {
            self.need(ShaderNonUniform);
        }
    }

    /// Notes an instruction whose first operand is a global.
    fn accesses(&mut self, function: &Function, inst: &Inst, global: &Global) {
        self.uses(global.builtin());
        if inst.op != Op::AccessChain {
            return;
        }
        let mut ty = &global.content;
        for index in &inst.operands[1..] {
            let member = index.number().and_then(|index| ty.members().get(index as usize));
            self.uses(member.and_then(|member| member.decorations.builtin()));
            let Some(part) = ty.index(index) else { break };
            ty = part;
        }
        if global.is_resource()
            && !global.loose
            && global.content.is_array()
            && inst.operands[1].constant().is_none()
        {
            let image = global.content.innermost().image();
            let (dynamic, nonuniform) =
                match (global.class, image.map(|it| (it.dim, it.is_storage()))) {
                    (StorageClass::Uniform, _) => (None, UniformBufferArrayNonUniformIndexing),
                    (StorageClass::StorageBuffer, _) => {
                        (None, StorageBufferArrayNonUniformIndexing)
                    }
                    (_, Some((Dim::DimSubpassData, _))) => (
                        Some(InputAttachmentArrayDynamicIndexing),
                        InputAttachmentArrayNonUniformIndexing,
                    ),
                    (_, Some((Dim::DimBuffer, true))) => (
                        Some(StorageTexelBufferArrayDynamicIndexing),
                        StorageTexelBufferArrayNonUniformIndexing,
                    ),
                    (_, Some((Dim::DimBuffer, false))) => (
                        Some(UniformTexelBufferArrayDynamicIndexing),
                        UniformTexelBufferArrayNonUniformIndexing,
                    ),
                    (_, Some((_, true))) => (None, StorageImageArrayNonUniformIndexing),
                    _ => (None, SampledImageArrayNonUniformIndexing),
                };
            self.need(dynamic);
            self.need(function.has(inst.results[0], Decoration::NonUniform).then_some(nonuniform));
        }
    }

    fn decorations(&mut self, decorations: &Decorations) {
        for (decoration, _) in decorations.iter() {
            self.need(match decoration {
                Decoration::Sample => SampleRateShading,
                Decoration::PerVertexKHR => FragmentBarycentricKHR,
                Decoration::PerPrimitiveEXT => MeshShadingEXT,
                Decoration::XfbBuffer | Decoration::XfbStride => TransformFeedback,
                Decoration::Stream => GeometryStreams,
                Decoration::PassthroughNV => GeometryShaderPassthroughNV,
                _ => continue,
            });
        }
    }

    fn builtin(&mut self, builtin: BuiltIn, stage: Stage) {
        let is_before_geometry =
            matches!(stage, Stage::Vertex | Stage::TessControl | Stage::TessEval);
        let capability = match builtin {
            BuiltIn::PointSize if stage == Stage::Geometry => Some(GeometryPointSize),
            BuiltIn::PointSize if matches!(stage, Stage::TessControl | Stage::TessEval) => {
                Some(TessellationPointSize)
            }
            BuiltIn::Layer | BuiltIn::ViewportIndex if stage == Stage::Mesh => None,
            BuiltIn::Layer | BuiltIn::ViewportIndex if is_before_geometry => {
                Some(ShaderViewportIndexLayerEXT)
            }
            BuiltIn::ViewportIndex => Some(MultiViewport),
            BuiltIn::Layer => Some(Geometry),
            BuiltIn::PrimitiveId => (stage == Stage::Fragment).then_some(Geometry),
            BuiltIn::InvocationId | BuiltIn::InstanceId | BuiltIn::VertexId => None,
            BuiltIn::DrawIndex => Some(DrawParameters),
            BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId
                if self.has(SubgroupBallotKHR) =>
            {
                None
            }
            BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupGeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupLtMask => {
                (!self.has(SubgroupBallotKHR)).then_some(GroupNonUniformBallot)
            }
            _ => choose(&rspirv::dr::Operand::from(builtin).required_capabilities()),
        };
        self.need(capability);
    }

    /// What the unit declares of itself. Its version is the lowest that has all of it.
    pub fn into_features(mut self, interface: &Interface, mut features: Features) -> Features {
        self.capabilities.append(&mut features.capabilities);
        for declaration in &interface.globals {
            let global = &declaration.global;
            self.holds(&global.content, global.class);
            self.decorations(&global.decorations);
            if global.is_varying() || global.is_builtin() {
                global
                    .content
                    .innermost()
                    .members()
                    .iter()
                    .for_each(|member| self.decorations(&member.decorations));
            }
            let is_unbounded = matches!(global.content.kind, TypeKind::Array { length: None, .. });
            self.need((is_unbounded && global.is_resource()).then_some(RuntimeDescriptorArray));
            self.need((global.class == StorageClass::AtomicCounter).then_some(AtomicStorage));
        }
        interface.constants.iter().for_each(|constant| self.computes(&constant.ty));
        for entry in &interface.entry_points {
            let stage = entry.stage();
            self.need(choose(&rspirv::dr::Operand::from(entry.model).required_capabilities()));
            for (mode, _) in &entry.modes {
                let extensions = rspirv::dr::Operand::from(*mode).required_extensions();
                self.extensions.extend(
                    extensions.into_iter().filter(|it| it.ends_with("late_fragment_tests")),
                );
                let is_of_stage = matches!(
                    mode,
                    ExecutionMode::Triangles
                        | ExecutionMode::OutputVertices
                        | ExecutionMode::OutputPoints
                );
                self.need(
                    choose(&rspirv::dr::Operand::from(*mode).required_capabilities())
                        .filter(|_| !is_of_stage),
                );
            }
            let declared = entry.globals.iter().filter_map(|global| global.builtin());
            for builtin in declared.chain(self.builtins.clone()) {
                self.builtin(builtin, stage);
            }
        }
        if self.has(RayTracingNV) {
            // The older extension has the same stages and built-ins.
            self.capabilities.remove(&RayTracingKHR);
        }
        if self.has_acceleration_structure && !self.has(RayTracingKHR) && !self.has(RayTracingNV) {
            self.need(RayQueryKHR);
        }
        const STORED_16: [Capability; 4] = [
            StorageBuffer16BitAccess,
            UniformAndStorageBuffer16BitAccess,
            StoragePushConstant16,
            StorageInputOutput16,
        ];
        const STORED_8: [Capability; 3] =
            [StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8];
        for moved in self.moved.clone() {
            let covering: &[Capability] = if moved == Int8 { &STORED_8 } else { &STORED_16 };
            self.need((!covering.iter().any(|it| self.has(*it))).then_some(moved));
        }
        if self.has(CooperativeMatrixKHR) || self.has(CooperativeVectorNV) {
            self.need(VulkanMemoryModel);
            self.need(
                (self.has(CooperativeMatrixKHR) && self.has(BFloat16TypeKHR))
                    .then_some(BFloat16CooperativeMatrixKHR),
            );
            self.need(
                (self.has(CooperativeMatrixKHR) && self.has(Float8EXT))
                    .then_some(Float8CooperativeMatrixEXT),
            );
        }
        let has_subgroups =
            self.capabilities.iter().any(|it| (GroupNonUniform..=GroupNonUniformQuad).contains(it));
        self.need(has_subgroups.then_some(GroupNonUniform));
        let needs_1_4 = [RayTracingKHR, MeshShadingEXT].iter().any(|it| self.has(*it));
        let least = SpirvVersion(if needs_1_4 {
            4
        } else if has_subgroups {
            3
        } else {
            0
        });
        features.version = features.version.max(least);
        if self.has(PhysicalStorageBufferAddresses) {
            features.addressing = AddressingModel::PhysicalStorageBuffer64;
        }
        if self.has(VulkanMemoryModel) {
            features.memory = MemoryModel::Vulkan;
            self.need(self.has_device_scope.then_some(VulkanMemoryModelDeviceScope));
        }
        for capability in &self.capabilities {
            let any_of = rspirv::dr::Operand::from(*capability).required_extensions();
            let newest = any_of.iter().find(|it| it.starts_with("SPV_KHR")).or(any_of.first());
            features.extensions.extend(newest.map(|name| (*name).into()));
        }
        features.extensions.extend(self.extensions.iter().map(|name| (*name).into()));
        features.capabilities = self.capabilities;
        features.capabilities.insert(Shader);
        features
    }
}

/// Sets of extended instructions that come with an extension of the same name.
const AMD_SETS: [&str; 4] = [
    "SPV_AMD_shader_ballot",
    "SPV_AMD_shader_trinary_minmax",
    "SPV_AMD_gcn_shader",
    "SPV_AMD_shader_explicit_vertex_parameter",
];
