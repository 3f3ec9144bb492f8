#version 450
void main() { gl_Position = vec4(1, 2, 3, 4); }
--- ir legalize=wgsl flip_y=true depth_range=zero_to_one
kiln_ir 1
spirv 1.3
capability Shader
memory Logical GLSL450

type %gl_PerVertex = struct "gl_PerVertex" {
    "gl_Position": vec<f32, 4> [BuiltIn Position]
    "gl_PointSize": f32 [BuiltIn PointSize]
    "gl_ClipDistance": array<f32, 1> [BuiltIn ClipDistance]
    "gl_CullDistance": array<f32, 1> [BuiltIn CullDistance]
} [Block]
global @gl_PerVertex = "" ptr<Output, %gl_PerVertex>

func @main() -> void {
    v0: ptr<Output, vec<f32, 4>> = AccessChain @gl_PerVertex, i32 0
    Store v0, vec<f32, 4> (1.0, 2.0, 3.0, 4.0)
    v1: ptr<Output, vec<f32, 4>> = AccessChain @gl_PerVertex, u32 0
    v2: ptr<Output, f32> = AccessChain v1, u32 1
    v3: f32 = Load v2
    v4: f32 = FNegate v3
    Store v2, v4
    v5: ptr<Output, f32> = AccessChain v1, u32 2
    v6: ptr<Output, f32> = AccessChain v1, u32 3
    v7: f32 = Load v5
    v8: f32 = Load v6
    v9: f32 = FAdd v7, v8
    v10: f32 = FMul v9, f32 0.5
    Store v5, v10
    Return
}

entry Vertex "main" @main lists(@gl_PerVertex)
