#version 450
layout(binding = 0) uniform texture2D depths;
layout(binding = 1) uniform sampler plain;
layout(binding = 2) uniform samplerShadow comparing;
layout(binding = 3, input_attachment_index = 0) uniform subpassInput albedo;
layout(constant_id = 1) const int TAPS = 2;
layout(location = 0) in mat2 uv;
layout(location = 0) out vec4 color;

float nearest(texture2D image) { return texture(sampler2D(image, plain), uv[0]).x; }

void main() {
    float taps[TAPS];
    taps[0] = texture(sampler2DShadow(depths, comparing), vec3(uv[1], nearest(depths)));
    if (taps[0] == 0.0) discard;
    color = subpassLoad(albedo) * taps[0];
}
--- msl
// For MSL 2.0.
#include <metal_stdlib>
#ifndef KILN_CONSTANT_1
#define KILN_CONSTANT_1 2
#endif

using namespace metal;

struct Input {
    float2 locn0 [[user(locn0)]];
    float2 locn1 [[user(locn1)]];
};

struct Output {
    float4 color0 [[color(0)]];
};

#ifndef KILN_CONSTANT_1
constant int function_constant_1 [[function_constant(1)]];
#endif

#ifdef KILN_CONSTANT_1
constant int TAPS = KILN_CONSTANT_1;
#else
constant int TAPS = is_function_constant_defined(function_constant_1) ? function_constant_1 : 2;
#endif

template <typename Element, size_t Length>
struct Array {
    Element at[Length];
};

static inline float4 as_texel(float4 _t) { return _t; }
static inline float4 as_texel(float _d) { return float4(_d, 0.0f, 0.0f, 1.0f); }

template <typename Texture>
static inline __attribute__((always_inline))
float nearest(Texture image, sampler plain, thread float2x2& uv) {
    return as_texel(image.sample(plain, uv[0])).x;
}

static inline __attribute__((always_inline))
void shader_main(texture2d<float> albedo, thread float4& color, sampler comparing, depth2d<float> depths, sampler plain, thread float2x2& uv, float4 FragCoord) {
    float3 _1 = float3(uv[1], nearest(depths, plain, uv));
    Array<float, TAPS> taps;
    taps.at[0] = depths.sample_compare(comparing, _1.xy, _1.z);
    if (taps.at[0] == 0.0f) {
        discard_fragment();
        return;
    }
    color = albedo.read(uint2(FragCoord.xy)) * taps.at[0];
}

fragment Output main0(
    Input in [[stage_in]],
    depth2d<float> depths [[texture(0)]],
    sampler plain [[sampler(1)]],
    sampler comparing [[sampler(2)]],
    texture2d<float> albedo [[texture(3)]],
    float4 position [[position]]) {
    float2x2 uv = {};
    float4 color = {};
    float4 FragCoord = position;
    uv[0] = in.locn0;
    uv[1] = in.locn1;
    shader_main(albedo, color, comparing, depths, plain, uv, FragCoord);
    Output out = {};
    out.color0 = color;
    return out;
}
