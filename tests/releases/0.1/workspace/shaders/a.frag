#version 450
#extension GL_made_up : enable
layout(constant_id = 1) const int steps = NUMBER;
uniform sampler2D albedo;
uniform vec4 tint[2];
in vec2 uv;
out vec4 color;
void main() { color = texture(albedo, uv) * tint[0] * steps; }
