#version 450
#extension GL_GOOGLE_include_directive : require
#include "color.glsl"

layout(location = 0) in vec3 color;
layout(location = 0) out vec4 pixel;

void main() {
#ifdef GAMMA
    pixel = vec4(to_gamma(color), 1.0);
#else
    pixel = vec4(color, 1.0);
#endif
}
