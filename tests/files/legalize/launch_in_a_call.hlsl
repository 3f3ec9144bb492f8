struct Payload { uint first; };
groupshared Payload payload;

uint launch(uint count) {
    if (count > 0) {
        DispatchMesh(count, 1, 1, payload);
    }
    return 1;
}

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID) {
    payload.first = group;
    DispatchMesh(launch(group), 2, 1, payload);
}
--- hlsl --stage=task
// For shader model 6.5.

struct Payload {
    uint first;
};

static uint3 group;
groupshared Payload payload_;
groupshared Payload payload_g2;
static bool has_launched;
static uint3 launched;
static uint3 mesh_counts;

uint launch(uint count) {
    if (count > 0u) {
        GroupMemoryBarrierWithGroupSync();
        payload_g2 = payload_;
        launched = uint3(count, 1u, 1u);
        has_launched = true;
        return 0u;
    }
    return 1u;
}

void shader_main() {
    payload_.first = group.x;
    uint _1 = launch(group.x);
    if (has_launched) {
        mesh_counts = uint3(launched.x, launched.y, launched.z);
        return;
    }
    GroupMemoryBarrierWithGroupSync();
    payload_g2 = payload_;
    mesh_counts = uint3(_1, 2u, 1u);
}

[numthreads(1, 1, 1)]
void main(uint3 WorkgroupId : SV_GroupID) {
    group = WorkgroupId;
    has_launched = false;
    launched = (uint3)0;
    shader_main();
    DispatchMesh(mesh_counts.x, mesh_counts.y, mesh_counts.z, payload_g2);
}
--- msl --stage=task
// For MSL 3.0.
// Dispatch it with threadgroups of (1, 1, 1).
#include <metal_stdlib>

using namespace metal;

struct Payload {
    uint first;
};

static inline __attribute__((always_inline))
uint launch_g2(uint count, threadgroup Payload& payload_g2, object_data Payload& payload, thread bool& has_launched, thread uint3& launched, thread mesh_grid_properties& launch) {
    if (count > 0u) {
        threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_object_data);
        payload = payload_g2;
        launched = uint3(count, 1u, 1u);
        has_launched = true;
        return 0u;
    }
    return 1u;
}

static inline __attribute__((always_inline))
void shader_main(thread uint3& group, threadgroup Payload& payload_g2, object_data Payload& payload, thread bool& has_launched, thread uint3& launched, thread mesh_grid_properties& launch) {
    payload_g2.first = group.x;
    uint _1 = launch_g2(group.x, payload_g2, payload, has_launched, launched, launch);
    if (has_launched) {
        launch.set_threadgroups_per_grid(uint3(launched.x, launched.y, launched.z));
        return;
    }
    threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_object_data);
    payload = payload_g2;
    launch.set_threadgroups_per_grid(uint3(_1, 2u, 1u));
}

[[object]] void main0(
    object_data Payload& payload [[payload]],
    mesh_grid_properties launch,
    uint3 threadgroup_position_in_grid [[threadgroup_position_in_grid]]) {
    uint3 group = {};
    bool has_launched = false;
    uint3 launched = uint3(0u);
    threadgroup Payload payload_g2;
    group = threadgroup_position_in_grid;
    shader_main(group, payload_g2, payload, has_launched, launched, launch);
}
