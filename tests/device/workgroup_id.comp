#version 450
// The workgroup's id is uniform, also in a function that is called.
layout(local_size_x = 16) in;
layout(std430, set = 0, binding = 0) buffer Data { uint v[]; };
shared uint tile[16];

uint mirrored(uint value) {
    for (uint round = gl_WorkGroupID.x; round < 3u + gl_WorkGroupID.z; round++) {
        tile[gl_LocalInvocationIndex] = value;
        barrier();
        value = 2u * tile[15u - gl_LocalInvocationIndex];
        barrier();
    }
    return value;
}

void main() {
    if (gl_WorkGroupID.y > 0u || v.length() < 64) return;
    v[gl_LocalInvocationIndex] = mirrored(gl_LocalInvocationIndex);
}
