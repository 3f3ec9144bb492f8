#version 450
// The integer operations that some target lacks, or has with another meaning.
layout(local_size_x = 1) in;
layout(std430, set = 0, binding = 0) buffer Data { uint v[64]; };
uint next = 16u;
void put(uint x) { v[next++] = x; }
void put(int x) { put(uint(x)); }
void put(float x) { put(int(round(x * 256.0))); }
void put(bvec4 x) { put(uint(x.x) + 2u * uint(x.y) + 4u * uint(x.z) + 8u * uint(x.w)); }
void put(vec2 x) { put(x.x + 8.0 * x.y); }
void put(vec3 x) { put(x.x + 8.0 * x.y + 64.0 * x.z); }

void main() {
    int zero = int(v[0]), three = int(v[3]), minus = -int(v[7]), lowest = int(v[1] << 31);
    uint top = 0xfffffff0u + v[5];
    put(minus / three); put(-minus % three); put(minus >> 1); put(minus >> v[1]); put(top >> three);
    put(minus << three); put((ivec2(minus, 64) >> uvec2(v[2], v[3])).x); put((uvec2(top) >> three).y);
    put(minus + top); put(bvec4(minus < top, minus < three, top > three, top == minus - 4));
    put(lowest - 1); put(-lowest); put(abs(lowest)); put(lowest * three); put(-top); put(sign(minus));
    put(min(top, three)); put(clamp(minus, -three, three)); put(max(ivec2(minus), zero).y);
    put(findMSB(minus)); put(findMSB(zero - 1)); put(findMSB(top)); put(findMSB(v[0]));
    put(findLSB(zero)); put(findLSB(lowest)); put(bitCount(minus)); put(bitfieldReverse(minus));
    put(bitfieldExtract(minus, 1, three)); put(bitfieldExtract(top, 1, three));
    put(bitfieldExtract(minus, zero, 32)); put(bitfieldExtract(minus, three, zero));
    put(bitfieldInsert(top, v[2], 28, three)); put(bitfieldInsert(minus, three, zero, 32));
    uint high, low;
    put(uaddCarry(top, v[12], high)); put(high); put(usubBorrow(v[2], top, high)); put(high);
    umulExtended(top, top, high, low); put(high); put(low);
    int upper, lower;
    imulExtended(minus, lowest + 5, upper, lower); put(upper); put(lower);
    put(mix(ivec2(minus), ivec2(three), bvec2(true, v[0] == 1u)).y);
    put(not(equal(uvec4(v[0], v[1], v[2], v[3]), uvec4(1u))));
    put(float(top) / 65536.0 / 65536.0); put(uint(float(v[9]) * 4.0e8)); put(int(bool(minus)));
    put(uint((v[1] == 1u) ^^ (v[2] == 2u))); put(~minus ^ three | 8);
}
