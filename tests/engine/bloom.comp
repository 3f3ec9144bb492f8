#version 450
// A blur in tiles of shared memory, which also takes a histogram and writes two levels.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1, rgba16f) writeonly uniform image2D levels[2];
layout(binding = 3, r32f) uniform image2D history;
layout(binding = 4, rgba8) readonly uniform image3D grading;
layout(binding = 5) buffer Histogram { uint bins[64]; int darkest; };
layout(push_constant) uniform Pass { ivec2 size; int rounds; float threshold; };
const float WEIGHTS[3] = float[](0.25, 0.5, 0.25);
shared vec3 tile[10][10];
shared uint counts[64];

void put(int level, ivec2 at, vec3 value) {
    if (all(lessThan(at, size >> level))) imageStore(levels[level], at, vec4(value, 1.0));
}

vec3 blurred(ivec2 at, ivec2 direction, int times) {
    vec3 sum = tile[at.y][at.x];
    while (times-- > 0) {
        sum = vec3(0.0);
        for (int i = -1; i <= 1; i++) {
            ivec2 tap = at + i * direction;
            sum += WEIGHTS[i + 1] * tile[tap.y][tap.x];
        }
        barrier();
        tile[at.y][at.x] = sum;
        barrier();
    }
    return sum;
}

void main() {
    ivec2 corner = ivec2(gl_WorkGroupID.xy * gl_WorkGroupSize.xy) - 1;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), here = ivec2(gl_LocalInvocationID.xy) + 1;
    counts[gl_LocalInvocationIndex] = 0u;
    for (uint i = gl_LocalInvocationIndex; i < 100u; i += 64u) {
        vec2 uv = (vec2(corner + ivec2(i % 10u, i / 10u)) + 0.5) / vec2(size);
        tile[i / 10u][i % 10u] = max(textureLodOffset(scene, uv, 0.0, ivec2(1, -1)).rgb - threshold, 0.0);
    }
    groupMemoryBarrier();
    barrier();
    blurred(here, ivec2(1, 0), rounds);
    vec3 color = blurred(here, ivec2(0, 1), rounds);
    color = imageLoad(grading, ivec3(clamp(color, 0.0, 1.0) * vec3(imageSize(grading) - 1))).rgb;
    float luma = mix(dot(color, vec3(0.2126, 0.7152, 0.0722)), imageLoad(history, pixel).r, 0.9);
    imageStore(history, pixel, vec4(luma));
    int exponent;
    frexp(luma, exponent);
    atomicAdd(counts[clamp(exponent + 32, 0, 63)], 1u);
    atomicMin(darkest, exponent);
    barrier();
    atomicAdd(bins[gl_LocalInvocationIndex], counts[gl_LocalInvocationIndex]);
    put(0, pixel, color);
    if (((pixel.x | pixel.y) & 1) == 0) put(1, pixel / 2, color);
}
