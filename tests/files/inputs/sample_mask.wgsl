@fragment fn main(@builtin(sample_mask) mask: u32) -> @builtin(sample_mask) u32 { return mask; }
--- spirv | glsl
#version 450

void main() {
    gl_SampleMask[0] = int(uint(gl_SampleMaskIn[0]));
}
