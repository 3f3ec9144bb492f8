// glslang leaves the values of these as they are, and the exponent of `ldexp` a float.
RWByteAddressBuffer counters;

[numthreads(1, 1, 1)]
void main() {
    uint old;
    counters.InterlockedAdd(0, 1, old);
    counters.InterlockedMax(4, 7, old);
    counters.InterlockedCompareExchange(8, 2, 3, old);
    counters.Store(12, asuint(ldexp(3.0, float(old))));
}
--- glsl
#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer type_RWByteAddressBuffer {
    uint data[];
} counters;

void main_g2() {
    uint _1 = atomicAdd(counters.data[0], 1u);
    uint old = uint(int(_1));
    int _2 = int(7u);
    uint expected;
    uint found = 0u;
    do {
        expected = found;
        found = atomicCompSwap(counters.data[1], expected, uint(max(int(expected), _2)));
    } while (found != expected);
    uint _3 = found;
    old = uint(int(_3));
    uint _4 = atomicCompSwap(counters.data[2], 2u, 3u);
    old = uint(int(_4));
    counters.data[3] = floatBitsToUint(3.0 * exp2(float(old)));
}

void main() {
    main_g2();
}
