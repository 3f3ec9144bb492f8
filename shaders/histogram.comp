#version 450
#extension GL_GOOGLE_include_directive : require
#include "color.glsl"

// Counts the pixels in each of 64 bands of brightness, from which exposure can be chosen.
layout(local_size_x = 8, local_size_y = 8) in;
const uint BINS = 64;

layout(binding = 0) uniform sampler2D frame;
layout(binding = 1, std430) buffer Histogram {
    uint counts[BINS];
} histogram;

shared uint local_counts[BINS];

uint bin_of(vec3 color) {
    float stops = log2(max(luminance(color), 1e-4));
    return uint(clamp((stops + 10.0) / 16.0, 0.0, 1.0) * float(BINS - 1));
}

void main() {
    local_counts[gl_LocalInvocationIndex] = 0;
    barrier();

    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(texel, textureSize(frame, 0)))) {
        atomicAdd(local_counts[bin_of(texelFetch(frame, texel, 0).rgb)], 1);
    }
    barrier();

    atomicAdd(histogram.counts[gl_LocalInvocationIndex], local_counts[gl_LocalInvocationIndex]);
}
