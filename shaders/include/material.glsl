#pragma once

struct Material {
    vec3 albedo;
    float roughness;
};

Material material_at(vec2 uv) {
    Material material = Material(vec3(0.8, 0.25, 0.05), 0.35);
#ifdef STRIPES
    float band = smoothstep(0.42, 0.58, abs(fract(uv.x * 8.0 + uv.y * 3.0) * 2.0 - 1.0));
    material.albedo = mix(material.albedo, vec3(0.9, 0.85, 0.7), band);
    material.roughness = mix(material.roughness, 0.6, band);
#endif
    return material;
}
