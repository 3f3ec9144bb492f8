#version 450
layout(location = 0) in mat2 turn;
layout(location = 0) out Surface { vec2 corners[2]; flat int id; } surface;
layout(location = 3, component = 0) out vec2 uv;
layout(location = 3, component = 2) out float fog;
void main() {
    surface.corners = vec2[](turn[0], inverse(turn)[1]);
    surface.id = gl_VertexIndex;
    uv = turn[1];
    fog = 0.5;
    gl_Position = vec4(uv, 0.0, 1.0);
}
--- wgsl flip_y=true
