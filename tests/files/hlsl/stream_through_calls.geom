#version 450
layout(points) in;
layout(line_strip, max_vertices = 2) out;
void corner(float x) { gl_Position = vec4(x); EmitVertex(); }
void edge() { corner(0.0); corner(1.0); }
void main() { edge(); }
--- hlsl
// For shader model 5.0.

struct Input {
    float4 unused : SV_Position;
};

struct Output {
    float4 Position : SV_Position;
};

static float4 gl_Position;

Output gather_outputs() {
    Output output = (Output)0;
    output.Position = gl_Position;
    return output;
}

void corner(float x, inout LineStream<Output> stream) {
    gl_Position = (float4)x;
    stream.Append(gather_outputs());
}

void edge(inout LineStream<Output> stream) {
    corner(0.0f, stream);
    corner(1.0f, stream);
}

void shader_main(inout LineStream<Output> stream) {
    edge(stream);
}

[maxvertexcount(2)]
void main(point Input input[1], inout LineStream<Output> stream) {
    shader_main(stream);
}
