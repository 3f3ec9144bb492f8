#version 450
layout(binding = 0) buffer Data { uint v[4]; };
void main() {
    if (gl_LocalInvocationIndex == 0u) { v[0] = 1u; memoryBarrierBuffer(); v[1] = 1u; }
}
--- wgsl
error[unsupported]: WGSL cannot express a memory barrier without a control barrier
   ╭─[lone_memory_barrier.comp:4:53]
 3 │ void main() {
 4 │     if (gl_LocalInvocationIndex == 0u) { v[0] = 1u; memoryBarrierBuffer(); v[1] = 1u; }
   ·                                                     ──────────────────────
 5 │ }
   ╰────
