Texture2D<float> shadow;
SamplerComparisonState nearer;
float4 main(float3 at : TEXCOORD0) : SV_Target { return shadow.GatherCmp(nearer, at.xy, at.z); }
--- glsl -O
#version 450

layout(set = 0, binding = 0) uniform texture2D shadow;
layout(set = 0, binding = 1) uniform sampler nearer;
layout(location = 0) out vec4 _entryPointOutput;
layout(location = 0) in vec3 at;

vec4 main_g2(vec3 at) {
    return textureGather(sampler2DShadow(shadow, nearer), at.xy, at.z);
}

void main() {
    _entryPointOutput = main_g2(at);
}
