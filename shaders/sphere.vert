#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

// Draw 6 * SEGMENTS * SEGMENTS vertices, with no vertex buffer.
const int SEGMENTS = 64;

out vec3 world_position;
out vec2 uv;

void main() {
    const ivec2 corners[6] =
        ivec2[](ivec2(0, 0), ivec2(1, 0), ivec2(0, 1), ivec2(0, 1), ivec2(1, 0), ivec2(1, 1));
    int quad = gl_VertexIndex / 6;
    uv = vec2(ivec2(quad % SEGMENTS, quad / SEGMENTS) + corners[gl_VertexIndex % 6]) / SEGMENTS;

    float longitude = 2.0 * PI * uv.x;
    float latitude = PI * uv.y;
    world_position =
        vec3(sin(latitude) * cos(longitude), cos(latitude), sin(latitude) * sin(longitude));
    gl_Position = scene.view_projection * vec4(world_position, 1.0);
}
