#version 450
in vec2 corner;
out vec2 uv;
void main() { uv = corner; gl_Position = vec4(corner, 0.0, TEXT); }
