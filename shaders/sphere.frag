#version 450
#extension GL_GOOGLE_include_directive : require
#include "color.glsl"
#include "lighting.glsl"

// These are matched with the vertex stage's outputs by name.
in vec2 uv;
in vec3 world_position;

layout(location = 0) out vec4 pixel;

void main() {
    Material material = material_at(uv);
    vec3 normal = normalize(world_position);
    vec3 view = normalize(scene.eye - world_position);

    vec3 radiance = 0.03 * material.albedo;
    for (int i = 0; i < LIGHT_COUNT; i++) {
        radiance += shade(material, scene.lights[i], normal, view);
    }
    pixel = vec4(tonemap(radiance * scene.exposure), 1.0);
}
