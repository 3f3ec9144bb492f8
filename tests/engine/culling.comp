#version 450
// Frustum and occlusion culling, which compacts the survivors into indirect draws.
layout(local_size_x_id = 0) in;
struct Draw { uint count; uint instances; uint first; int base; uint first_instance; };
struct Object { vec3 center; float radius; uint mesh; vec3 scale; };
layout(binding = 0) uniform View { mat4 projection; vec4 planes[6]; vec2 pyramid_size; };
layout(binding = 1, std430) readonly buffer Objects { Object objects[]; };
layout(binding = 2, std430) buffer Draws { uint total; Draw draws[]; };
layout(binding = 3, std430) writeonly buffer Visible { uint visible[]; };
layout(binding = 4) uniform sampler2D pyramid;
shared uint survivors, base;

bool is_visible(Object object) {
    for (int i = 0; i < 6; i++) {
        if (dot(planes[i], vec4(object.center, 1.0)) < -object.radius) return false;
    }
    vec4 clip = projection * vec4(object.center, 1.0);
    float level = ceil(log2(object.radius / clip.w * max(pyramid_size.x, pyramid_size.y)));
    return clip.z / clip.w >= textureLod(pyramid, clip.xy / clip.w * 0.5 + 0.5, level).x;
}

void main() {
    if (gl_LocalInvocationIndex == 0u) survivors = 0u;
    barrier();
    uint index = gl_GlobalInvocationID.x;
    // Vulkan leaves the barriers below undefined, yet engines do this.
    if (index >= uint(objects.length())) return;
    bool keep = is_visible(objects[index]);
    uint slot = keep ? atomicAdd(survivors, 1u) : 0u;
    memoryBarrierShared();
    barrier();
    if (gl_LocalInvocationIndex == 0u) base = atomicAdd(total, survivors);
    barrier();
    if (!keep) return;
    visible[base + slot] = index;
    atomicAdd(draws[objects[index].mesh].instances, 1u);
    Draw draw = draws[0];
    draw.first_instance = base;
    if (slot == 0u) draws[gl_WorkGroupID.x + 1u] = draw;
}
