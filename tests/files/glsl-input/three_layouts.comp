#version 450
#extension GL_EXT_scalar_block_layout : require
struct Inner { vec2 a; float b; };
layout(binding = 0, std140) buffer A { float x; Inner i; float y[2]; layout(row_major) mat2x3 m; bool b; } a;
layout(binding = 1, std430) buffer B { float x; Inner i; float y[2]; vec3 v; layout(align = 32) int n; } b;
layout(binding = 2, scalar) buffer C { float x; Inner i; vec3 v[2]; layout(offset = 64) mat3 m; } c;
void main() {}
--- ir
kiln_ir 1
spirv 1.3
capability Shader
memory Logical GLSL450

type %Inner = struct "Inner" {
    "a": vec<f32, 2> [Offset 0]
    "b": f32 [Offset 8]
}
type %.1 = array<f32, 2> [ArrayStride 16]
type %A = struct "A" {
    "x": f32 [Offset 0]
    "i": %Inner [Offset 16]
    "y": %.1 [Offset 32]
    "m": mat<vec<f32, 3>, 2> [RowMajor, MatrixStride 16, Offset 64]
    "b": u32 [Offset 112]
} [Block]
global @a = "a" ptr<StorageBuffer, %A> set 0 binding 0
type %.4 = array<f32, 2> [ArrayStride 4]
type %B = struct "B" {
    "x": f32 [Offset 0]
    "i": %Inner [Offset 8]
    "y": %.4 [Offset 24]
    "v": vec<f32, 3> [Offset 32]
    "n": i32 [Offset 64]
} [Block]
global @b = "b" ptr<StorageBuffer, %B> set 0 binding 1
type %.7 = array<vec<f32, 3>, 2> [ArrayStride 12]
type %C = struct "C" {
    "x": f32 [Offset 0]
    "i": %Inner [Offset 4]
    "v": %.7 [Offset 16]
    "m": mat<vec<f32, 3>, 3> [ColMajor, MatrixStride 12, Offset 64]
} [Block]
global @c = "c" ptr<StorageBuffer, %C> set 0 binding 2

func @main() -> void {
    Return
}

entry GLCompute "main" @main size(u32 1, u32 1, u32 1)
