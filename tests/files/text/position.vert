#version 450
layout(location = 0) in mat2 basis;
layout(location = 0) out float weight;
layout(constant_id = 7) const float SCALE = 2.0;

void main() {
    weight = SCALE;
    gl_Position = vec4(basis[0], basis[1]);
}
--- gl flip_y=true
#version 410

#ifndef SPECIALIZATION_CONSTANT_7
#define SPECIALIZATION_CONSTANT_7 2.0
#endif
const float SCALE = SPECIALIZATION_CONSTANT_7;

layout(location = 0) in mat2 basis;
layout(location = 0) out float weight;

void main() {
    weight = SCALE;
    gl_Position = vec4(basis[0], basis[1]);
    gl_Position.y = -gl_Position.y;
}
--- hlsl flip_y=true
// For shader model 5.0.

#ifndef SPECIALIZATION_CONSTANT_7
#define SPECIALIZATION_CONSTANT_7 2.0f
#endif
static const float SCALE = SPECIALIZATION_CONSTANT_7;

struct Input {
    float2 basis_0 : TEXCOORD0;
    float2 basis_1 : TEXCOORD1;
};

struct Output {
    float4 Position : SV_Position;
    float4 weight : TEXCOORD0;
};

static float2x2 basis;
static float weight;
static float4 gl_Position;

void shader_main() {
    weight = SCALE;
    gl_Position = float4(basis[0], basis[1]);
    gl_Position.y = -gl_Position.y;
}

Output main(Input input) {
    basis[0] = input.basis_0;
    basis[1] = input.basis_1;
    shader_main();
    Output output = (Output)0;
    output.Position = gl_Position;
    output.weight.x = weight;
    return output;
}
