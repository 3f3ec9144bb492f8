#version 450
// Invocations part after a barrier, and have met again at the next one.
layout(local_size_x = 16) in;
layout(std430, set = 0, binding = 0) buffer Data { uint v[64]; };
shared uint ring[16];

uint pass_on(uint value, bool is_shared) {
    if (!is_shared) return value + 1u;
    ring[gl_LocalInvocationIndex] = value;
    barrier();
    value = ring[(gl_LocalInvocationIndex + 1u) % 16u];
    barrier();
    if (value % 2u == 0u) return value / 2u;
    return 3u * value + 1u;
}

void main() {
    uint id = gl_LocalInvocationIndex, value = id;
    for (uint round = 0u; round < 4u; round++) {
        value = pass_on(value, true);
        if ((id + round) % 3u == 0u) continue;
        value += 10u;
    }
    v[id] = value;
    // A divergent call, in which nobody gets to a barrier.
    if (id % 4u == 1u) value = pass_on(value, false);
    v[16u + id] = value;
    switch (v[49]) {
        case 48u: value = 0u;
        case 49u: value = pass_on(value, true);
        case 50u:
            value = pass_on(value, true);
            if (id < 8u) break;
            value += 1000u;
            break;
        default: value = 7u;
    }
    if (id == 3u) {
        ring[0] = value;
        memoryBarrierShared();
    }
    barrier();
    v[32u + id] = value + ring[0];
}
