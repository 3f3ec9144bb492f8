struct Tint { bool is_on; float level; };
ConstantBuffer<Tint> tints[2][4];

float4 main() : SV_Target0 { return tints[1][3].level; }
--- msl
// For MSL 2.0.
#include <metal_stdlib>

using namespace metal;

struct Tint {
    uint is_on; // offset 0
    float level_; // offset 4
};

template <typename Element, size_t Length>
struct Array {
    Element at[Length];
};

struct Output {
    float4 color0 [[color(0)]];
};

static inline __attribute__((always_inline))
float4 shader_main_g2(Array<constant Tint*, 8> tints) {
    return float4((*tints.at[7]).level_);
}

static inline __attribute__((always_inline))
void shader_main(thread float4& _entryPointOutput, Array<constant Tint*, 8> tints) {
    _entryPointOutput = shader_main_g2(tints);
}

fragment Output main0(
    constant Tint* tints_0 [[buffer(0)]],
    constant Tint* tints_1 [[buffer(1)]],
    constant Tint* tints_2 [[buffer(2)]],
    constant Tint* tints_3 [[buffer(3)]],
    constant Tint* tints_4 [[buffer(4)]],
    constant Tint* tints_5 [[buffer(5)]],
    constant Tint* tints_6 [[buffer(6)]],
    constant Tint* tints_7 [[buffer(7)]]) {
    Array<constant Tint*, 8> tints = {{tints_0, tints_1, tints_2, tints_3, tints_4, tints_5, tints_6, tints_7}};
    float4 _entryPointOutput = {};
    shader_main(_entryPointOutput, tints);
    Output out = {};
    out.color0 = _entryPointOutput;
    return out;
}
