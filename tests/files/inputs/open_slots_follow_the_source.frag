#version 450
uniform sampler2D first;
layout(binding = 0) uniform sampler2D pinned;
uniform vec2 scale;
uniform float bias;
in vec2 a;
in vec2 b;
out vec4 colour;
vec4 late() { return texture(first, a * scale); }
void main() { colour = bias + texture(pinned, b) + late(); }
--- glsl --relaxed
#version 450

layout(set = 0, binding = 1) uniform sampler2D first;
layout(set = 0, binding = 0) uniform sampler2D pinned;

layout(set = 0, binding = 2, std140) uniform _gl_DefaultUniformBlock {
    vec2 scale;
    float bias;
};

layout(location = 0) in vec2 a;
layout(location = 1) in vec2 b;
layout(location = 0) out vec4 colour;

vec4 late() {
    return texture(first, a * scale);
}

void main() {
    colour = vec4(bias) + texture(pinned, b) + late();
}
--- glsl --relaxed
#version 450

layout(set = 0, binding = 1) uniform sampler2D first;
layout(set = 0, binding = 0) uniform sampler2D pinned;

layout(set = 0, binding = 2, std140) uniform _gl_DefaultUniformBlock {
    vec2 scale;
    float bias;
};

layout(location = 0) in vec2 a;
layout(location = 1) in vec2 b;
layout(location = 0) out vec4 colour;

vec4 late() {
    return texture(first, a * scale);
}

void main() {
    colour = vec4(bias) + texture(pinned, b) + late();
}
