#version 450
#extension GL_QCOM_image_processing : require
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D frames[2];
void main() { color = textureBlockMatchSADQCOM(frames[0], uvec2(0), frames[1], uvec2(1), uvec2(4)); }
--- spirv --env=vulkan1.3 | ir
kiln_ir 1
spirv 1.6
capability Shader
capability TextureBlockMatchQCOM
extension "SPV_QCOM_image_processing"
memory Logical GLSL450

global @color = "color" ptr<Output, vec<f32, 4>> location 0
global @frames = "frames" ptr<UniformConstant, array<sampled<image<f32, Dim2D, 0, 0, 0, 1, Unknown>>, 2>> set 0 binding 0 [BlockMatchTextureQCOM]

func @main() -> void {
    v0: ptr<UniformConstant, sampled<image<f32, Dim2D, 0, 0, 0, 1, Unknown>>> [BlockMatchTextureQCOM] = AccessChain @frames, u32 0
    v1: sampled<image<f32, Dim2D, 0, 0, 0, 1, Unknown>> = Load v0
    v2: ptr<UniformConstant, sampled<image<f32, Dim2D, 0, 0, 0, 1, Unknown>>> [BlockMatchTextureQCOM] = AccessChain @frames, u32 1
    v3: sampled<image<f32, Dim2D, 0, 0, 0, 1, Unknown>> = Load v2
    v4: vec<f32, 4> = Opaque 4483, v1, vec<u32, 2> (0, 0), v3, vec<u32, 2> (1, 1), vec<u32, 2> (4, 4)
    Store @color, v4
    Return
}

entry Fragment "main" @main lists(@color, @frames) mode OriginUpperLeft()
