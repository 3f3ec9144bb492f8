override width: u32 = 8;
@compute @workgroup_size(width) fn main() {}
--- glsl --specialize=width=64
#version 450

layout(local_size_x = 64) in;

void main() {
}
