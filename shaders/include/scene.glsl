#pragma once

const float PI = 3.14159265;

struct Light {
    vec3 direction;
    float intensity;
    vec3 color;
};

// With no binding of its own, it gets the same one in every stage and permutation.
uniform Scene {
    mat4 view_projection;
    vec3 eye;
    float exposure;
    Light lights[LIGHT_COUNT];
} scene;
