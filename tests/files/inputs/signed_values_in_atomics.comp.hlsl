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

layout(set = 0, binding = 0, std430) buffer counters {
    uint _data[];
} counters_g2;

void _main() {
    uint old = atomicAdd(counters_g2._data[0 >> 2], uint(1));
    old = atomicMax(counters_g2._data[4 >> 2], uint(7));
    uint _1 = atomicCompSwap(counters_g2._data[8 >> 2], uint(2), uint(3));
    old = uint(int(_1));
    int byteAddrTemp = 12 >> 2;
    counters_g2._data[byteAddrTemp] = floatBitsToUint(3.0 * exp2(float(old)));
}

void main() {
    _main();
}
