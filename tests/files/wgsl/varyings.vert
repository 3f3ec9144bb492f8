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
struct Surface {
    corners: array<vec2f, 2>,
    id: i32,
}

struct gl_PerVertex {
    gl_Position: vec4f,
    gl_PointSize: f32,
    gl_ClipDistance: array<f32, 1>,
    gl_CullDistance: array<f32, 1>,
}

struct Input {
    @location(0) location0: vec2f,
    @location(1) location1: vec2f,
    @builtin(vertex_index) vertex_index: u32,
}

struct Output {
    @location(0) location0: vec2f,
    @location(1) location1: vec2f,
    @location(2) @interpolate(flat) location2: i32,
    @location(3) location3: vec3f,
    @builtin(position) position: vec4f,
}

var<private> turn: mat2x2f;
var<private> surface: Surface;
var<private> uv: vec2f;
var<private> fog: f32;
var<private> gl_VertexIndex: i32;
var<private> gl_PerVertex_block: gl_PerVertex;

fn inverse(a: mat2x2f) -> mat2x2f {
    return mat2x2f(vec2f(a[1].y, -a[0].y), vec2f(-a[1].x, a[0].x)) * (1.0f / determinant(a));
}

fn shader_main() {
    surface.corners = array<vec2f, 2>(turn[0], inverse(turn)[1]);
    surface.id = gl_VertexIndex;
    uv = turn[1];
    fog = 0.5f;
    gl_PerVertex_block.gl_Position = vec4f(uv, 0.0f, 1.0f);
    gl_PerVertex_block.gl_Position.y = -gl_PerVertex_block.gl_Position.y;
}

@vertex
fn main(input: Input) -> Output {
    turn[0] = input.location0;
    turn[1] = input.location1;
    gl_VertexIndex = i32(input.vertex_index);
    shader_main();
    var output: Output;
    output.location0 = surface.corners[0];
    output.location1 = surface.corners[1];
    output.location2 = surface.id;
    output.location3.x = uv.x;
    output.location3.y = uv.y;
    output.location3.z = fog;
    output.position = gl_PerVertex_block.gl_Position;
    return output;
}
