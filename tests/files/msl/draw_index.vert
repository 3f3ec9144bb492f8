#version 460
void main() { gl_Position = vec4(gl_DrawID); }
--- msl
// For MSL 2.0.
#include <metal_stdlib>

using namespace metal;

struct DrawOffsets {
    int base_vertex; // offset 0
    int base_instance; // offset 4
    int draw_index; // offset 8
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

struct Output {
    float4 position [[position]];
};

static inline __attribute__((always_inline))
void shader_main(constant DrawOffsets& draw_offsets, thread gl_PerVertex& gl_PerVertex_data) {
    gl_PerVertex_data.gl_Position = float4(float(draw_offsets.draw_index));
}

vertex Output main0(
    constant DrawOffsets& draw_offsets [[buffer(30)]]) {
    gl_PerVertex gl_PerVertex_data = {};
    shader_main(draw_offsets, gl_PerVertex_data);
    Output out = {};
    out.position = gl_PerVertex_data.gl_Position;
    return out;
}
