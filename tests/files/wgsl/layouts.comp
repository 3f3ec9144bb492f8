#version 450
struct Light { vec3 direction; float range; };
layout(std140, binding = 0) uniform Scene {
    float weights[3];
    mat2 turn;
    layout(row_major) mat3x4 bones;
    Light light;
};
layout(std430, binding = 1) buffer Bins { uint count; uvec2 pair; vec4 items[]; };
layout(push_constant) uniform Push { layout(offset = 8) int at; };
void main() {
    uint slot = atomicAdd(count, 1u) + atomicCompSwap(pair.y, 0u, count);
    Light copy = light;
    items[slot % items.length()] = bones * copy.direction + bones[at] * weights[at] + turn[1].xyxy;
}
--- wgsl
