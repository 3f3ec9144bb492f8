#version 450
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0, scalar) buffer Points { vec3 points[]; };
void main() { points[1] = points[0]; }
--- ir legalize=gl
kiln_ir 1
spirv 1.3
capability Shader
memory Logical GLSL450

type %.0 = array<u32> [ArrayStride 4]
type %Points = struct "Points" {
    "Points_words": %.0 [Offset 0]
} [Block]
global @Points = "" ptr<StorageBuffer, %Points> set 0 binding 0

func @main() -> void {
    v0: ptr<StorageBuffer, u32> = AccessChain @Points, u32 0, u32 0
    v1: u32 = Load v0
    v2: f32 = Bitcast v1
    v3: ptr<StorageBuffer, u32> = AccessChain @Points, u32 0, u32 1
    v4: u32 = Load v3
    v5: f32 = Bitcast v4
    v6: ptr<StorageBuffer, u32> = AccessChain @Points, u32 0, u32 2
    v7: u32 = Load v6
    v8: f32 = Bitcast v7
    v9: vec<f32, 3> = CompositeConstruct v2, v5, v8
    v10: f32 = CompositeExtract v9, 0
    v11: ptr<StorageBuffer, u32> = AccessChain @Points, u32 0, u32 3
    v12: u32 = Bitcast v10
    Store v11, v12
    v13: f32 = CompositeExtract v9, 1
    v14: ptr<StorageBuffer, u32> = AccessChain @Points, u32 0, u32 4
    v15: u32 = Bitcast v13
    Store v14, v15
    v16: f32 = CompositeExtract v9, 2
    v17: ptr<StorageBuffer, u32> = AccessChain @Points, u32 0, u32 5
    v18: u32 = Bitcast v16
    Store v17, v18
    Return
}

entry GLCompute "main" @main size(u32 1, u32 1, u32 1)
