#pragma once
#include "material.glsl"
#include "scene.glsl"

// The GGX distribution of microfacets.
float distribution(float n_dot_h, float alpha) {
    float alpha2 = alpha * alpha;
    float d = n_dot_h * n_dot_h * (alpha2 - 1.0) + 1.0;
    return alpha2 / (PI * d * d);
}

float visibility(float n_dot_l, float n_dot_v, float alpha) {
    return 0.5 / max(mix(2.0 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, alpha), 1e-4);
}

float fresnel(float v_dot_h) {
    return 0.04 + 0.96 * pow(1.0 - v_dot_h, 5.0);
}

vec3 shade(Material material, Light light, vec3 normal, vec3 view) {
    float n_dot_l = dot(normal, light.direction);
    if (n_dot_l <= 0.0) {
        return vec3(0.0);
    }
    vec3 halfway = normalize(light.direction + view);
    float alpha = material.roughness * material.roughness;
    float specular = distribution(max(dot(normal, halfway), 0.0), alpha)
        * visibility(n_dot_l, max(dot(normal, view), 0.0), alpha)
        * fresnel(clamp(dot(view, halfway), 0.0, 1.0));
    return (material.albedo / PI + specular) * light.color * light.intensity * n_dot_l;
}
