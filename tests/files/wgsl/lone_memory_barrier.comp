#version 450
layout(binding = 0) buffer Data { uint v[4]; };
void main() {
    if (gl_LocalInvocationIndex == 0u) { v[0] = 1u; memoryBarrierBuffer(); v[1] = 1u; }
}
--- wgsl
