#version 450
shared vec2 pair;
void main() { pair[gl_LocalInvocationIndex] = 1.0; }
--- ir legalize=hlsl
kiln_ir 1
spirv 1.3
capability Shader
memory Logical GLSL450

global @pair = "pair" ptr<Workgroup, vec<f32, 2>>
global @gl_LocalInvocationIndex = "gl_LocalInvocationIndex" ptr<Input, u32> [BuiltIn LocalInvocationIndex]

func @main() -> void {
    v0: u32 = Load @gl_LocalInvocationIndex
    v1: ptr<Workgroup, f32> = AccessChain @pair, v0
    v2: bool = IEqual v0, u32 0
    If v2, 0 {
        v3: ptr<Workgroup, f32> = AccessChain @pair, u32 0
        Store v3, f32 1.0
        Yield
    } {
        Yield
    }
    v4: bool = IEqual v0, u32 1
    If v4, 0 {
        v5: ptr<Workgroup, f32> = AccessChain @pair, u32 1
        Store v5, f32 1.0
        Yield
    } {
        Yield
    }
    Return
}

entry GLCompute "main" @main size(u32 1, u32 1, u32 1) lists(@gl_LocalInvocationIndex)
