#version 450
// The float functions that some target lacks, or has with another meaning.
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
    float zero = float(v[0]), one = float(v[1]), two = float(v[2]), x = -5.5 * one;
    float nan = uintBitsToFloat(0x7fc00000u + v[0]), infinity = uintBitsToFloat(0x7f800000u + v[0]);
    put(mod(x, two)); put(mod(-x, -two)); put(mod(vec2(x, 7.25), two));
    put(fract(x * 0.5)); put(roundEven(x)); put(roundEven(x + one)); put(trunc(x)); put(sign(zero));
    float whole; int exponent;
    put(modf(x, whole)); put(whole);
    ivec2 powers;
    put(frexp(vec2(x, zero), powers)); exponent = powers.x + powers.y; put(exponent); put(ldexp(x, -int(v[2])));
    put(bvec4(nan < one, !(nan >= one), nan != nan, nan == nan));
    put(isnan(vec4(nan, one, infinity, -nan))); put(isinf(vec4(nan, -infinity, infinity, one)));
    put(atan(-one, -two)); put(asinh(x)); put(acosh(two)); put(atanh(-0.5 * one));
    put(step(zero, zero)); put(smoothstep(vec2(0.0), vec2(4.0), vec2(one, x)));
    put(mix(vec2(one), vec2(x), bvec2(v[1] == 1u, v[1] == 2u))); put(mix(vec2(one), vec2(x), 0.25));
    put(reflect(x, one)); put(refract(-one, one, 0.5)); put(faceforward(two, one, one));
    put(refract(vec2(0.6, -0.8) * one, vec2(0.0, 1.0), two)); put(normalize(x)); put(distance(x, one));
    mat2 m2 = mat2(one, two, 3.0, 4.0);
    mat3 m3 = mat3(two, zero, one, one, one, zero, zero, 3.0, one);
    mat4 m4 = mat4(m3);
    m4[3] = vec4(one, two, x, two);
    put(inverse(m2) * vec2(1.0, 3.0)); put(inverse(m3) * vec3(5.0, 10.0, 20.0));
    put((inverse(m4) * vec4(5.0, 10.0, 20.0, 20.0)).xyz); put(determinant(m4));
    mat2x3 wide = outerProduct(vec3(one, two, x), vec2(3.0, -one));
    put(wide * vec2(1.0, 2.0)); put(vec3(1.0, 2.0, 4.0) * wide); put((transpose(wide) * m3)[2]);
    put(matrixCompMult(m2, m2)[1]); put((m2 / two - one)[0]); put((-m2 * m2)[v[1]]);
    put(packUnorm4x8(vec4(0.2, two, x, 0.6) * one)); put(packSnorm2x16(vec2(x, 0.25)));
    put(packSnorm4x8(vec4(-0.2, two, x, 0.6) * one)); put(packHalf2x16(vec2(x, 0.5)));
    put(unpackSnorm4x8(0x80c07f40u + v[0]).yzw); put(unpackHalf2x16(0xc1003800u + v[0]));
    put(unpackSnorm2x16(0x40008000u + v[0])); put(int(x));
}
