//! The capabilities and extensions that the raised program needs.

use shadekiln_ir::dxsa::{File, Instruction, Kind, Opcode, Slot};
use shadekiln_ir::{Global, Inst, Stage};
use spirv::Capability::{self, *};
use spirv::{BuiltIn, Decoration, Dim, ExecutionMode, ImageFormat, StorageClass};

use super::Declarer;
use crate::dxbc::raise::{Sampling, is_non_uniform};

const EXTENSIONS: &[(Capability, &str)] = &[
    (DrawParameters, "SPV_KHR_shader_draw_parameters"),
    (DemoteToHelperInvocation, "SPV_EXT_demote_to_helper_invocation"),
    (ShaderViewportIndexLayerEXT, "SPV_EXT_shader_viewport_index_layer"),
    (StencilExportEXT, "SPV_EXT_shader_stencil_export"),
    (FragmentFullyCoveredEXT, "SPV_EXT_fragment_fully_covered"),
    (FragmentShaderPixelInterlockEXT, "SPV_EXT_fragment_shader_interlock"),
    (ShaderClockKHR, "SPV_KHR_shader_clock"),
    (ShaderNonUniform, "SPV_EXT_descriptor_indexing"),
    (RuntimeDescriptorArray, "SPV_EXT_descriptor_indexing"),
    (UniformTexelBufferArrayDynamicIndexing, "SPV_EXT_descriptor_indexing"),
    (StorageTexelBufferArrayDynamicIndexing, "SPV_EXT_descriptor_indexing"),
];

impl Declarer<'_> {
    pub(super) fn features(&mut self) {
        let (stage, features) = (self.scope.stage, &mut self.interface.features);
        let mut need =
            |capability, when: bool| features.capabilities.extend(when.then_some(capability));
        need(Geometry, stage == Stage::Geometry);
        need(Tessellation, matches!(stage, Stage::TessControl | Stage::TessEval));
        need(GeometryStreams, self.scope.has_streams);
        need(DemoteToHelperInvocation, self.scope.demotes);
        let is_ordered =
            self.interface.entry_points[0].has(ExecutionMode::PixelInterlockOrderedEXT);
        need(FragmentShaderPixelInterlockEXT, is_ordered);
        let non_uniform = self.module.code.iter().any(is_non_uniform);
        need(ShaderNonUniform, non_uniform);
        self.module.code.iter().for_each(|inst| of_instruction(inst, &mut need));
        for declaration in &self.interface.globals {
            of_varying(&declaration.global, stage, &mut need);
            of_resource(&declaration.global, non_uniform, &mut need);
        }
        let needed = EXTENSIONS.iter().filter(|it| features.capabilities.contains(&it.0));
        features.extensions.extend(needed.map(|it| it.1.into()));
    }
}

fn of_instruction(inst: &Inst, need: &mut impl FnMut(Capability, bool)) {
    use Opcode::*;
    let opcode = inst.opcode();
    need(Float64, opcode.form().slots.contains(&Slot::Value(Kind::Double)));
    inst.registers()
        .for_each(|it| it.walk(&mut |it| need(ShaderClockKHR, it.file == File::CycleCounter)));
    if let Some(sampling) = Sampling::of(inst) {
        need(SparseResidency, sampling.has_status);
        need(MinLod, sampling.clamp.is_some());
        need(ImageGatherExtended, sampling.offset.is_some());
        return;
    }
    match opcode {
        DerivRtxCoarse | DerivRtxFine | DerivRtyCoarse | DerivRtyFine => {
            need(DerivativeControl, true)
        }
        EvalSnapped | EvalSampleIndex | EvalCentroid => need(InterpolationFunction, true),
        LdS | LdmsS | LdUavTypedS => {
            [SparseResidency, ImageQuery].into_iter().for_each(|it| need(it, true))
        }
        // Loads and stores ask for the size, to tell what is out of range.
        Resinfo | Sampleinfo | Samplepos | Lod | Ld | Ldms => need(ImageQuery, true),
        _ => {}
    }
}

fn of_varying(global: &Global, stage: Stage, need: &mut impl FnMut(Capability, bool)) {
    need(SampleRateShading, global.decorations.has(Decoration::Sample));
    let is_early = matches!(stage, Stage::Vertex | Stage::TessEval);
    let capability = match global.builtin() {
        Some(BuiltIn::Layer | BuiltIn::ViewportIndex) if is_early => ShaderViewportIndexLayerEXT,
        Some(BuiltIn::Layer | BuiltIn::PrimitiveId) if stage == Stage::Fragment => Geometry,
        Some(BuiltIn::ViewportIndex) => MultiViewport,
        Some(BuiltIn::ClipDistance) => ClipDistance,
        Some(BuiltIn::CullDistance) => CullDistance,
        Some(BuiltIn::SampleId) => SampleRateShading,
        Some(BuiltIn::BaseVertex | BuiltIn::BaseInstance) => DrawParameters,
        Some(BuiltIn::FragStencilRefEXT) => StencilExportEXT,
        Some(BuiltIn::FullyCoveredEXT) => FragmentFullyCoveredEXT,
        _ => return,
    };
    need(capability, true);
}

fn of_resource(global: &Global, non_uniform: bool, need: &mut impl FnMut(Capability, bool)) {
    let image = global.content.innermost().image();
    if let Some(image) = image {
        let (is_storage, lacks) = (image.is_storage(), |it| !global.decorations.has(it));
        need(if is_storage { Image1D } else { Sampled1D }, image.dim == Dim::Dim1D);
        need(if is_storage { ImageBuffer } else { SampledBuffer }, image.dim == Dim::DimBuffer);
        need(SampledCubeArray, image.dim == Dim::DimCube && image.arrayed);
        need(ImageQuery, is_storage || image.dim == Dim::DimBuffer);
        let is_open = is_storage && image.format == ImageFormat::Unknown;
        need(StorageImageReadWithoutFormat, is_open && lacks(Decoration::NonReadable));
        need(StorageImageWriteWithoutFormat, is_open && lacks(Decoration::NonWritable));
    }
    if !global.is_resource() || !global.content.is_array() {
        return;
    }
    need(RuntimeDescriptorArray, global.content.part_count().is_none());
    let (dynamic, divergent) = match (global.class, image.map(|it| (it.is_storage(), it.dim))) {
        (StorageClass::Uniform, _) => {
            (UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing)
        }
        (StorageClass::StorageBuffer, _) => {
            (StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing)
        }
        (_, Some((false, Dim::DimBuffer))) => {
            (UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing)
        }
        (_, Some((true, Dim::DimBuffer))) => {
            (StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing)
        }
        (_, Some((true, _))) => {
            (StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing)
        }
        _ => (SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing),
    };
    need(dynamic, true);
    need(divergent, non_uniform);
}
