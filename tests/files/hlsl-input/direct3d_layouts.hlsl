struct Light { float range; float3 direction; float power; float2 cone; };
typedef row_major float3x4 Rows;
cbuffer Frame : register(b1) { Light light; float4 ambient; float weights[3]; float after; Rows world; float2x3 columns; };
RWStructuredBuffer<float3> points : register(u2);

[numthreads(1, 1, 1)]
void main() { points[1].x = ambient.x + after + world[0][1] + columns[1][2]; }
--- ir
kiln_ir 1
spirv 1.3
capability Shader
memory Logical GLSL450

type %Light = struct "Light" {
    "range": f32 [Offset 0]
    "direction": vec<f32, 3> [Offset 4]
    "power": f32 [Offset 16]
    "cone": vec<f32, 2> [Offset 20]
}
type %.1 = array<f32, 3> [ArrayStride 16]
type %Frame = struct "Frame" {
    "light": %Light [Offset 0]
    "ambient": vec<f32, 4> [Offset 32]
    "weights": %.1 [Offset 48]
    "after": f32 [Offset 84]
    "world": mat<vec<f32, 4>, 3> [ColMajor, MatrixStride 16, Offset 96]
    "columns": mat<vec<f32, 3>, 2> [RowMajor, MatrixStride 16, Offset 144]
} [Block]
global @Frame = "" ptr<Uniform, %Frame> register b 1 0
type %.4 = array<vec<f32, 3>> [ArrayStride 12]
type %type = struct "type.RWStructuredBuffer.float3" {
    "data": %.4 [Offset 0]
} [Block]
global @points = "points" ptr<StorageBuffer, %type> register u 2 0 [UserTypeGOOGLE "rwstructuredbuffer"]

func @main() -> void "main(" {
    v0: ptr<Uniform, f32> = AccessChain @Frame, i32 1, u32 0
    v1: f32 = Load v0
    v2: ptr<Uniform, f32> = AccessChain @Frame, i32 3
    v3: f32 = Load v2
    v4: f32 = FAdd v1, v3
    v5: ptr<Uniform, f32> = AccessChain @Frame, i32 4, i32 0, u32 1
    v6: f32 = Load v5
    v7: f32 = FAdd v4, v6
    v8: ptr<Uniform, f32> = AccessChain @Frame, i32 5, i32 1, u32 2
    v9: f32 = Load v8
    v10: f32 = FAdd v7, v9
    v11: ptr<StorageBuffer, f32> = AccessChain @points, i32 0, i32 1, u32 0
    Store v11, v10
    Return
}

func @main.8() -> void "main" {
    Call @main
    Return
}

entry GLCompute "main" @main.8 size(u32 1, u32 1, u32 1)
