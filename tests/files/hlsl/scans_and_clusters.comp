#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
layout(local_size_x = 4) in;
layout(std430, set = 0, binding = 0) buffer Data { uint v[64]; };
void main() {
    v[gl_SubgroupID] = gl_NumSubgroups;
    uint id = gl_LocalInvocationIndex;
    int x = int(v[(id * 3u + 2u) % 4u]) - 2;
    v[12u + id] = uint(subgroupExclusiveMax(x));
    v[24u + id] = uint(subgroupClusteredAdd(x, 2));
}
--- hlsl
// For shader model 6.0.

RWByteAddressBuffer Data_data : register(u0);
static uint gl_SubgroupID;
static uint gl_NumSubgroups;
static uint gl_LocalInvocationIndex;

int lanes_max(int value, uint first, uint end) {
    int total = int(0x80000000u);
    uint4 active = WaveActiveBallot(true);
    for (uint i = 0u; i < 128u; i++) {
        if (((active[i / 32u] >> (i % 32u)) & 1u) != 0u) {
            int _1 = WaveReadLaneAt(value, i);
            if (i >= first && i < end) {
                total = max(total, _1);
            }
        }
    }
    return total;
}

int lanes_sum(int value, uint first, uint end) {
    int total = 0;
    uint4 active = WaveActiveBallot(true);
    for (uint i = 0u; i < 128u; i++) {
        if (((active[i / 32u] >> (i % 32u)) & 1u) != 0u) {
            int _1 = WaveReadLaneAt(value, i);
            if (i >= first && i < end) {
                total += _1;
            }
        }
    }
    return total;
}

void shader_main() {
    Data_data.Store(gl_SubgroupID * 4u, gl_NumSubgroups);
    uint id = gl_LocalInvocationIndex;
    int x = int(Data_data.Load((id * 3u + 2u) % 4u * 4u)) - 2;
    Data_data.Store((12u + id) * 4u, uint(lanes_max(x, 0u, WaveGetLaneIndex())));
    Data_data.Store((24u + id) * 4u, uint(lanes_sum(x, WaveGetLaneIndex() / 2u * 2u, WaveGetLaneIndex() / 2u * 2u + 2u)));
}

[numthreads(4, 1, 1)]
void main(uint LocalInvocationIndex : SV_GroupIndex) {
    gl_LocalInvocationIndex = LocalInvocationIndex;
    gl_SubgroupID = LocalInvocationIndex / WaveGetLaneCount();
    gl_NumSubgroups = (uint(4) - 1u) / WaveGetLaneCount() + 1u;
    shader_main();
}
