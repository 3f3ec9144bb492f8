#version 450
layout(binding = 0) uniform sampler2D heights;
layout(location = 0) in vec2 start;
layout(location = 0) out vec4 color;
const float weights[3] = float[](0.25, 0.5, 0.25);

void main() {
    vec2 at = start;
    vec4 found;
    while (at.x < start.y) {
        found = texture(heights, at);
        at += found.xy;
    }
    for (int i = 0; i < 3; i++) {
        found += weights[i] * texture(heights, at + float(i));
    }
    color = isnan(found.x) ? vec4(0) : found;
}
--- hlsl
// For shader model 5.0.

struct Input {
    float4 FragCoord : SV_Position;
    float4 start : TEXCOORD0;
};

struct Output {
    float4 color : SV_Target0;
};

static const float table[3] = { 0.25f, 0.5f, 0.25f };

Texture2D<float4> heights : register(t0);
SamplerState heights_sampler : register(s0);
static float2 start;
static float4 color;

bool is_nan(float a) {
    return (asuint(a) & 0x7fffffffu) > 0x7f800000u;
}

float4 choose(bool4 condition, float4 a, float4 b) {
    return float4(condition.x ? a.x : b.x, condition.y ? a.y : b.y, condition.z ? a.z : b.z, condition.w ? a.w : b.w);
}

void shader_main() {
    float2 at = start;
    float4 found = (float4)0;
    [loop] while (at.x < start.y) {
        found = heights.Sample(heights_sampler, at);
        at += found.xy;
    }
    for (int i = 0; i < 3; i++) {
        found += heights.Sample(heights_sampler, at + (float2)float(i)) * table[i];
    }
    color = choose((bool4)is_nan(found.x), (float4)0.0f, found);
}

Output main(Input input) {
    start = input.start.xy;
    shader_main();
    Output output = (Output)0;
    output.color = color;
    return output;
}
