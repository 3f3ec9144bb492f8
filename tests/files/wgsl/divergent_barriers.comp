#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint count; uint v[]; };
layout(binding = 1) uniform Limits { uint rounds; };
shared uint ring[8];
void turn(uint times) {
    for (uint i = 0u; i < times; i++) {
        uint next = ring[(gl_LocalInvocationIndex + 1u) % 8u];
        barrier();
        ring[gl_LocalInvocationIndex] = next;
    }
}
void main() {
#if CASE == 0
    turn(rounds + gl_WorkGroupID.x);
#elif CASE == 1
    turn(count);
#else
    if (gl_GlobalInvocationID.x >= count) return;
    turn(2u);
#endif
}
--- wgsl -DCASE=0
struct Limits {
    rounds: u32,
}

struct Input {
    @builtin(local_invocation_index) local_invocation_index: u32,
}

@group(0) @binding(1) var<uniform> Limits_block: Limits;
var<workgroup> ring: array<u32, 8>;
var<private> gl_LocalInvocationIndex: u32;
var<private> gl_WorkGroupID: vec3u;

fn turn(times: u32) {
    for (var i: u32 = 0u; i < times; i++) {
        var next: u32 = ring[(gl_LocalInvocationIndex + 1u) % 8u];
        workgroupBarrier();
        ring[gl_LocalInvocationIndex] = next;
    }
}

fn shader_main(gl_WorkGroupID: vec3u) {
    turn(Limits_block.rounds + gl_WorkGroupID.x);
}

@compute @workgroup_size(8, 1, 1)
fn main(input: Input, @builtin(workgroup_id) workgroup_id: vec3u) {
    gl_LocalInvocationIndex = input.local_invocation_index;
    gl_WorkGroupID = workgroup_id;
    shader_main(workgroup_id);
}
--- wgsl -DCASE=1
struct Data {
    count: u32,
    v: array<u32>,
}

struct Input {
    @builtin(local_invocation_index) local_invocation_index: u32,
}

@group(0) @binding(0) var<storage, read_write> Data_block: Data;
var<workgroup> ring: array<u32, 8>;
var<private> gl_LocalInvocationIndex: u32;
var<workgroup> votes: atomic<u32>;

fn anyone(condition: bool) -> bool {
    if (condition) {
        atomicStore(&votes, 1u);
    }
    let _1 = workgroupUniformLoad(&votes);
    atomicStore(&votes, 0u);
    workgroupBarrier();
    return _1 != 0u;
}

fn turn(times: u32) {
    var i: u32 = 0u;
    var resume_at: u32 = 0u;
    var next: u32;
    while (anyone(resume_at == 0u)) {
        switch (resume_at) {
            case 0u: {
                if (i >= times) {
                    resume_at = 2u;
                    break;
                }
                next = ring[(gl_LocalInvocationIndex + 1u) % 8u];
            }
            default: {
            }
        }
        workgroupBarrier();
        if (resume_at == 0u) {
            ring[gl_LocalInvocationIndex] = next;
        }
        if (resume_at == 0u) {
            i++;
        }
    }
    if (resume_at == 2u) {
        resume_at = 0u;
    }
}

fn shader_main() {
    turn(Data_block.count);
}

@compute @workgroup_size(8, 1, 1)
fn main(input: Input) {
    gl_LocalInvocationIndex = input.local_invocation_index;
    shader_main();
}
--- wgsl -DCASE=2
struct Data {
    count: u32,
    v: array<u32>,
}

struct Input {
    @builtin(local_invocation_index) local_invocation_index: u32,
    @builtin(global_invocation_id) global_invocation_id: vec3u,
}

@group(0) @binding(0) var<storage, read_write> Data_block: Data;
var<workgroup> ring: array<u32, 8>;
var<private> gl_LocalInvocationIndex: u32;
var<private> gl_GlobalInvocationID: vec3u;
var<workgroup> votes: atomic<u32>;

fn anyone(condition: bool) -> bool {
    if (condition) {
        atomicStore(&votes, 1u);
    }
    let _1 = workgroupUniformLoad(&votes);
    atomicStore(&votes, 0u);
    workgroupBarrier();
    return _1 != 0u;
}

fn turn_masked(times: u32, is_active: bool) {
    var resume_at: u32 = select(1u, 0u, is_active);
    var i: u32;
    if (resume_at == 0u) {
        i = 0u;
    }
    var next: u32;
    while (anyone(resume_at == 0u)) {
        switch (resume_at) {
            case 0u: {
                if (i >= times) {
                    resume_at = 2u;
                    break;
                }
                next = ring[(gl_LocalInvocationIndex + 1u) % 8u];
            }
            default: {
            }
        }
        workgroupBarrier();
        if (resume_at == 0u) {
            ring[gl_LocalInvocationIndex] = next;
        }
        if (resume_at == 0u) {
            i++;
        }
    }
    if (resume_at == 2u) {
        resume_at = 0u;
    }
}

fn shader_main() {
    let _1 = gl_GlobalInvocationID.x >= Data_block.count;
    var resume_at: u32 = 0u;
    switch (resume_at) {
        case 0u: {
            if (_1) {
                resume_at = 1u;
                break;
            }
        }
        default: {
        }
    }
    turn_masked(2u, resume_at == 0u);
    if (resume_at == 1u) {
        return;
    }
}

@compute @workgroup_size(8, 1, 1)
fn main(input: Input) {
    gl_LocalInvocationIndex = input.local_invocation_index;
    gl_GlobalInvocationID = input.global_invocation_id;
    shader_main();
}
