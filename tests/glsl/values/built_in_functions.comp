#version 450
layout(binding = 0) buffer Data { int v[64]; };
int implied[];

void main() {
    uint carry, high, low;
    v[32] = int(uaddCarry(0xFFFFFFFFu, uint(v[3]), carry) * 10 + carry); // = 21
    umulExtended(0x80000001u, uint(v[4]), high, low);
    v[33] = int(high * 10 + low); // = 24
    v[34] = int(mod(-v[1], 4.0)); // = 3
    v[35] = mix(ivec2(1, 2), ivec2(3, 4), bvec2(v[0], v[1])).y; // = 4
    v[36] = clamp(ivec2(-v[9], 0), -2, 2).x; // = -2
    v[37] = bitfieldExtract(v[12], 2, 2) + findMSB(v[9]); // = 2
    v[38] = 5; // = 9
    atomicCompSwap(v[38], 5, 9);
    implied[4] = v[6];
    v[39] = implied[4]; // = 6
}
