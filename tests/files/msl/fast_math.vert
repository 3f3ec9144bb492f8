#version 450
layout(location = 0) in vec4 position;
layout(location = 0) out vec3 edges;
layout(binding = 0) uniform Camera { mat4 projection; };
invariant gl_Position;

void main() {
    float quad = isnan(position.x) || isinf(position.y) ? 0.0 : position.z;
    edges = vec3(tanh(quad), atan(position.y, position.x), dot(position.xy, position.zw) - quad);
    gl_Position = projection * (position * 2.0);
}
--- msl
// For MSL 2.1.
#include <metal_stdlib>
#pragma METAL fp contract(off)
#if __METAL_VERSION__ >= 320
#pragma METAL fp math_mode(safe)
#define KILN_EXACT static inline
#else
#define KILN_EXACT [[clang::optnone]] static
#endif

using namespace metal;

struct Camera {
    float4x4 projection; // offset 0
};

template <typename Element, size_t Length>
struct Array {
    Element at[Length];
};

struct gl_PerVertex {
    float4 gl_Position;
    float gl_PointSize;
    Array<float, 1> gl_ClipDistance;
    Array<float, 1> gl_CullDistance;
};

struct Input {
    float4 attribute0 [[attribute(0)]];
};

struct Output {
    float3 locn0 [[user(locn0)]];
    float4 position [[position, invariant]];
};

static inline bool is_nan(float a) {
    return (as_type<uint>(a) & 0x7fffffffu) > 0x7f800000u;
}

static inline bool is_infinite(float a) {
    return (as_type<uint>(a) & 0x7fffffffu) == 0x7f800000u;
}

KILN_EXACT float exact_product(float _a, float _b) {
    return fma(_a, _b, float(-0.0f));
}

KILN_EXACT float exact_sum(float _a, float _b) {
    return fma(float(1.0f), _b, _a);
}

static inline float exact_dot(float2 a, float2 b) {
    return exact_sum(exact_product(a[0], b[0]), exact_product(a[1], b[1]));
}

KILN_EXACT float exact_difference(float _a, float _b) {
    return fma(float(-1.0f), _b, _a);
}

KILN_EXACT float4 exact_product_g2(float4 _a, float4 _b) {
    return fma(_a, _b, float4(-0.0f));
}

static inline float4 exact_scale(float4 a, float b) {
    return exact_product_g2(a, float4(b));
}

KILN_EXACT float4 exact_sum_g2(float4 _a, float4 _b) {
    return fma(float4(1.0f), _b, _a);
}

static inline float4 exact_transform(float4x4 a, float4 b) {
    return exact_sum_g2(exact_sum_g2(exact_sum_g2(exact_product_g2(a[0], float4(b[0])), exact_product_g2(a[1], float4(b[1]))), exact_product_g2(a[2], float4(b[2]))), exact_product_g2(a[3], float4(b[3])));
}

static inline __attribute__((always_inline))
void shader_main(constant Camera& Camera_data, thread float3& edges, thread gl_PerVertex& gl_PerVertex_data, thread float4& position) {
    float quad_ = is_nan(position.x) || is_infinite(position.y) ? 0.0f : position.z;
    edges = float3(precise::tanh(quad_), precise::atan2(position.y, position.x), exact_difference(exact_dot(position.xy, position.zw), quad_));
    gl_PerVertex_data.gl_Position = exact_transform(Camera_data.projection, exact_scale(position, 2.0f));
}

vertex Output main0(
    Input in [[stage_in]],
    constant Camera& Camera_data [[buffer(0)]]) {
    float4 position = {};
    float3 edges = {};
    gl_PerVertex gl_PerVertex_data = {};
    position = in.attribute0;
    shader_main(Camera_data, edges, gl_PerVertex_data, position);
    Output out = {};
    out.locn0 = edges;
    out.position = gl_PerVertex_data.gl_Position;
    return out;
}
