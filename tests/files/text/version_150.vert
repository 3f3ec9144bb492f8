#version 150
#extension GL_ARB_shading_language_420pack : enable
#ifdef BINDING
layout(binding = 2)
#endif
uniform Camera { mat4 view; } camera;
in vec4 position;
out Data { flat int instance; } data;

void main() {
    data.instance = gl_InstanceID;
    gl_Position = inverse(camera.view) * position;
}
--- gl
#version 150
#extension GL_ARB_explicit_attrib_location : require

layout(std140) uniform Camera {
    mat4 view;
} camera;

layout(location = 0) in vec4 position;

out Data {
    flat int instance;
} data;

void main() {
    data.instance = gl_InstanceID;
    gl_Position = inverse(camera.view) * position;
}
--- gl -DBINDING
#version 420

layout(binding = 2, std140) uniform Camera {
    mat4 view;
} camera;

layout(location = 0) in vec4 position;

out Data {
    flat int instance;
} data;

void main() {
    data.instance = gl_InstanceID;
    gl_Position = inverse(camera.view) * position;
}
