Texture2D map : register(t0);
SamplerState linear_sampler : register(s0);
float4 main(float2 uv : TEXCOORD0) : SV_Target { return map.Sample(linear_sampler, uv); }
--- glsl
#version 450

layout(set = 0, binding = 0) uniform texture2D map;
layout(set = 0, binding = 0) uniform sampler linear_sampler;
layout(location = 0) out vec4 _entryPointOutput;
layout(location = 0) in vec2 uv;

vec4 main_g2(vec2 uv) {
    return texture(sampler2D(map, linear_sampler), uv);
}

void main() {
    _entryPointOutput = main_g2(uv);
}
--- hlsl
// For shader model 5.0.

struct Input {
    float2 uv : TEXCOORD0;
};

struct Output {
    float4 _entryPointOutput : SV_Target0;
};

Texture2D<float4> map : register(t0);
SamplerState linear_sampler : register(s0);
static float4 _entryPointOutput;
static float2 uv;

float4 shader_main_g2(float2 uv) {
    return map.Sample(linear_sampler, uv);
}

void shader_main() {
    _entryPointOutput = shader_main_g2(uv);
}

Output main(Input input) {
    uv = input.uv;
    shader_main();
    Output output = (Output)0;
    output._entryPointOutput = _entryPointOutput;
    return output;
}
--- glsl shifts.samplers=16
#version 450

layout(set = 0, binding = 0) uniform texture2D map;
layout(set = 0, binding = 16) uniform sampler linear_sampler;
layout(location = 0) out vec4 _entryPointOutput;
layout(location = 0) in vec2 uv;

vec4 main_g2(vec2 uv) {
    return texture(sampler2D(map, linear_sampler), uv);
}

void main() {
    _entryPointOutput = main_g2(uv);
}
