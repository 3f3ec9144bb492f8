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

vec4 fetch(vec2 uv) {
    return texture(sampler2D(albedo, smooth_sampler), uv);
}

vec4 shade_g2(vec2 uv) {
    return fetch(uv) * tint;
}

void shade() {
    _entryPointOutput = shade_g2(uv);
}

void main() {
    shade();
}
