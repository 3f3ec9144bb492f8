cbuffer Frame : register(b2, space1) { float4 tint; }
Texture2D albedo;
SamplerState smooth_sampler;
float4 fetch(Texture2D map, SamplerState with, float2 uv) { return map.Sample(with, uv); }
float4 shade(float2 uv : TEXCOORD0) : SV_Target { return fetch(albedo, smooth_sampler, uv) * tint; }
--- glsl --entry=shade
#version 450

layout(set = 1, binding = 2, std140) uniform Frame {
    vec4 tint;
};

layout(set = 0, binding = 0) uniform texture2D albedo;
layout(set = 0, binding = 1) uniform sampler smooth_sampler;
layout(location = 0) out vec4 _entryPointOutput;
layout(location = 0) in vec2 uv;

vec4 fetch(texture2D map, sampler with, vec2 uv) {
    return texture(sampler2D(map, with), uv);
}

vec4 _shade(vec2 uv) {
    return fetch(albedo, smooth_sampler, uv) * tint;
}

void shade() {
    vec2 uv_2 = uv;
    _entryPointOutput = _shade(uv_2);
}

void main() {
    shade();
}
