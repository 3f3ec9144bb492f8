#version 450
layout(binding = 0) buffer Data { int v[64]; };
int implied[];

void main() {
    v[32] = int(mod(-v[1], 4.0)); // = 3
    v[33] = mix(ivec2(1, 2), ivec2(3, 4), bvec2(v[0], v[1])).y; // = 4
    v[34] = clamp(ivec2(-v[9], 0), -2, 2).x; // = -2
    v[35] = bitfieldExtract(v[12], 2, 2) + findMSB(v[9]); // = 2
    v[36] = 5; // = 9
    atomicCompSwap(v[36], 5, 9);
    implied[4] = v[6];
    v[37] = implied[4]; // = 6
}
