#version 450
layout(binding = 0) coherent buffer Data { uint finished; uint v[4]; };
void main() {
    v[gl_WorkGroupID.x] = 1u;
    FENCE();
    barrier();
    if (gl_LocalInvocationIndex == 0u) atomicAdd(finished, 1u);
}
--- wgsl -DFENCE=groupMemoryBarrier
struct Data {
    finished: atomic<u32>,
    v: array<u32, 4>,
}

struct Input {
    @builtin(local_invocation_index) local_invocation_index: u32,
}

@group(0) @binding(0) var<storage, read_write> Data_block: Data;
var<private> gl_WorkGroupID: vec3u;
var<private> gl_LocalInvocationIndex: u32;

fn shader_main(gl_WorkGroupID: vec3u) {
    Data_block.v[gl_WorkGroupID.x] = 1u;
    storageBarrier();
    workgroupBarrier();
    if (gl_LocalInvocationIndex == 0u) {
        let _1 = atomicAdd(&Data_block.finished, 1u);
    }
}

@compute @workgroup_size(1, 1, 1)
fn main(input: Input, @builtin(workgroup_id) workgroup_id: vec3u) {
    gl_WorkGroupID = workgroup_id;
    gl_LocalInvocationIndex = input.local_invocation_index;
    shader_main(workgroup_id);
}
--- wgsl -DFENCE=memoryBarrierBuffer
error[unsupported]: WGSL cannot express a memory barrier that orders writes for other workgroups
   ╭─[memory_barriers.comp:5:5]
 4 │     v[gl_WorkGroupID.x] = 1u;
 5 │     FENCE();
   ·     ─────
 6 │     barrier();
   ╰────
  help: if only this workgroup has to see them, use `groupMemoryBarrier()`
