#version 450
in vec3 normal[];
out float weights[];
void weigh() { weights[2] = normal[1].x; }
layout(triangles) in;
layout(points, max_vertices = 1) out;
invariant gl_Position;
void main() {
    weigh();
    gl_Position = gl_in[normal.length() - 1].gl_Position;
    gl_ClipDistance[1] = 1.0;
    EmitVertex();
}
--- glsl
#version 450

layout(triangles) in;
layout(max_vertices = 1, points) out;

out gl_PerVertex {
    invariant vec4 gl_Position;
    float gl_ClipDistance[2];
};

layout(location = 0) in vec3 normal[];
layout(location = 0) out float weights[3];

void weigh() {
    weights[2] = normal[1].x;
}

void main() {
    weigh();
    gl_Position = gl_in[2].gl_Position;
    gl_ClipDistance[1] = 1.0;
    EmitVertex();
}
