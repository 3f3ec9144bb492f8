#version 450
// The conditions around the barriers are uniform, but WGSL cannot prove it.
layout(local_size_x = 16) in;
layout(std430, set = 0, binding = 0) buffer Data { uint v[64]; };
shared uint sums[16];
shared bool is_wanted;
uint rounds;

uint reduce(uint value, uint width) {
    uint id = gl_LocalInvocationIndex;
    sums[id] = value;
    barrier();
    for (uint step = width / 2u; step > 0u; step /= 2u) {
        if (id < step) sums[id] += sums[id + step];
        barrier();
    }
    uint sum = sums[0];
    barrier();
    return sum;
}

void main() {
    uint id = gl_LocalInvocationIndex;
    rounds = v[51] - 48u;
    if (id == 0u) is_wanted = v[50] == 50u;
    barrier();
    uint total = 0u;
    for (uint round = 0u; round < rounds; round++) total += reduce(id + round, v[56] - 40u);
    v[id] = total + id;
    if (is_wanted) v[16u + id] = reduce(id * id, 8u);
    else v[16u + id] = reduce(1u, 16u);
    // The counter differs between invocations, and the number of rounds does not.
    uint seen = 0u;
    for (uint at = id; at < 32u; at += 16u) {
        sums[id] = at;
        barrier();
        seen = seen * 100u + sums[15u - id];
        barrier();
    }
    v[32u + id] = seen;
}
