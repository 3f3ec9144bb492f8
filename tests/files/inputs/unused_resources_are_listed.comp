#version 450
layout(binding = 0) uniform sampler2D unused;
layout(binding = 1) buffer Used { float x; };
void main() { x = 1.0; }
--- spirv --env=vulkan1.2 | ir
kiln_ir 1
spirv 1.5
capability Shader
memory Logical GLSL450

global @unused = "unused" ptr<UniformConstant, sampled<image<f32, Dim2D, 0, 0, 0, 1, Unknown>>> set 0 binding 0
type %Used = struct "Used" {
    "x": f32 [Offset 0]
} [Block]
global @Used = "" ptr<StorageBuffer, %Used> set 0 binding 1

func @main() -> void {
    v0: ptr<StorageBuffer, f32> = AccessChain @Used, i32 0
    Store v0, f32 1.0
    Return
}

entry GLCompute "main" @main size(u32 1, u32 1, u32 1) lists(@unused, @Used)
