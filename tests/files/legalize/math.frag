#version 450
#extension GL_AMD_shader_trinary_minmax : require
layout(location = 0) in float x;
layout(location = 0) out float color;
void main() {
    int exponent;
    color = mid3(normalize(x), frexp(x, exponent), 0.5);
}
--- ir legalize=hlsl
kiln_ir 1
spirv 1.3
capability Shader
extension "SPV_AMD_shader_trinary_minmax"
memory Logical GLSL450

global @x = "x" ptr<Input, f32> location 0
global @color = "color" ptr<Output, f32> location 0
type %ResType = struct "ResType" {
    "": f32
    "": i32
}

func @main() -> void {
    v0: ptr<Function, i32> = Variable 7
    v1: ptr<Function, i32> "exponent" = Variable 7
    v2: f32 = Load @x
    v3: f32 = FSign v2
    v4: f32 = Load @x
    v5: bool = FOrdEqual v4, f32 0.0
    v6: i32 = Bitcast v4
    v7: i32 = ShiftRightArithmetic v6, i32 23
    v8: i32 = BitwiseAnd v7, i32 255
    v9: i32 = ISub v8, i32 126
    v10: i32 = Select v5, i32 0, v9
    Store v0, v10
    v11: i32 = BitwiseAnd v6, i32 -2139095041
    v12: i32 = BitwiseOr v11, i32 1056964608
    v13: f32 = Bitcast v12
    v14: f32 = Select v5, v4, v13
    v15: i32 = Load v0
    v16: %ResType = CompositeConstruct v14, v15
    v17: f32 = CompositeExtract v16, 0
    v18: i32 = CompositeExtract v16, 1
    Store v1, v18
    v19: f32 = FMin v3, v17
    v20: f32 = FMax v3, v17
    v21: f32 = FMin v20, f32 0.5
    v22: f32 = FMax v19, v21
    Store @color, v22
    Return
}

entry Fragment "main" @main lists(@x, @color) mode OriginUpperLeft()
