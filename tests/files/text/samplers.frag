#version 450
precision highp float;
precision highp int;
layout(binding = 0) uniform texture2D albedo;
layout(binding = 1) uniform sampler smoothly;
layout(binding = 2) uniform sampler sharply;
layout(binding = 3) uniform sampler2DShadow shadow;
layout(location = 0) in mediump vec3 at;
layout(location = 0) out vec4 color;

vec4 look(texture2D image, sampler how) { return texture(sampler2D(image, how), at.xy); }
float lit(sampler2DShadow map) { return textureLod(map, at, 0.0); }

void main() {
    color = (look(albedo, smoothly) + look(albedo, sharply)) * lit(shadow);
}
--- essl version=300
#version 300 es
precision highp float;
precision highp int;

uniform highp sampler2D albedo;
uniform highp sampler2D albedo_sharply;
uniform highp sampler2DShadow shadow;
in mediump vec3 location0;
layout(location = 0) out vec4 color;

vec4 look(highp sampler2D image) {
    return texture(image, location0.xy);
}

float lit(highp sampler2DShadow map) {
    return textureLod(map, vec3(location0.xy, location0.z), 0.0);
}

void main() {
    color = (look(albedo) + look(albedo_sharply)) * lit(shadow);
}
--- hlsl
// For shader model 5.0.

struct Input {
    float4 FragCoord : SV_Position;
    float4 at : TEXCOORD0;
};

struct Output {
    float4 color : SV_Target0;
};

Texture2D<float4> albedo : register(t0);
SamplerState smoothly : register(s1);
SamplerState sharply : register(s2);
Texture2D<float4> shadow : register(t3);
SamplerComparisonState shadow_sampler : register(s3);
static float3 at;
static float4 color;

float4 look(Texture2D<float4> image, SamplerState how) {
    return image.Sample(how, at.xy);
}

float lit_(Texture2D<float4> map, SamplerComparisonState map_sampler) {
    return map.SampleCmpLevelZero(map_sampler, at.xy, at.z);
}

void shader_main() {
    color = (look(albedo, smoothly) + look(albedo, sharply)) * lit_(shadow, shadow_sampler);
}

Output main(Input input) {
    at = input.at.xyz;
    shader_main();
    Output output = (Output)0;
    output.color = color;
    return output;
}
