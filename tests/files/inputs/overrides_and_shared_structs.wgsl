struct Row { cells: array<f32, 2>, sum: f32 }
@id(3) override gain: f32 = 2.0;
@group(0) @binding(0) var<storage, read_write> kept: Row;
var<private> scratch: Row;
@compute @workgroup_size(1) fn main() {
    scratch = kept;
    kept.sum = scratch.cells[1] * gain;
}
--- glsl
#version 450

layout(constant_id = 3) const float gain = 2.0;

struct Row {
    float cells[2];
    float sum;
};

const Row constant = Row(float[2](0.0, 0.0), 0.0);

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer Block {
    Row m0;
} kept;

Row scratch = constant;

void main() {
    scratch = kept.m0;
    kept.m0.sum = scratch.cells[1] * gain;
}
