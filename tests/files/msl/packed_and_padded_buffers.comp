#version 450
struct Part { vec3 at; float weight; };
layout(binding = 0, std140) uniform Settings {
    vec3 origin;
    float scale;
    vec3 points[2];
    float steps[3];
    layout(row_major) mat2x3 turn;
    Part parts[2];
};
layout(binding = 1) buffer Results { vec3 first; uint count; float rest[]; };
shared uint total;

float weigh(int i) { return parts[i].weight * steps[i] + turn[1].z; }

void main() {
    memoryBarrierShared();
    barrier();
    first = origin * scale + points[1];
    rest[atomicAdd(total, 1)] = weigh(rest.length() & 1);
}
--- msl
// For MSL 2.0.
// Dispatch it with threadgroups of (1, 1, 1).
#include <metal_stdlib>

using namespace metal;

template <typename Element, size_t Padding>
struct Padded {
    Element value;
    char padding[Padding];
};

struct Part_stored {
    packed_float3 at; // offset 0
    float weight; // offset 12
};

struct Settings {
    packed_float3 origin; // offset 0
    float scale; // offset 12
    float3 points[2]; // offset 16, stride 16
    Padded<float, 12> steps[3]; // offset 48, stride 16
    Padded<float2, 8> turn[3]; // offset 96
    Part_stored parts[2]; // offset 144, stride 16
};

struct Results {
    packed_float3 first; // offset 0
    uint count; // offset 12
    float rest[1]; // offset 16, stride 4
};

static inline __attribute__((always_inline))
float weigh(int i, constant Settings& Settings_data) {
    return Settings_data.parts[i].weight * Settings_data.steps[i].value + Settings_data.turn[2].value.y;
}

static inline __attribute__((always_inline))
void shader_main(device Results& Results_data, constant uint* Results_size, constant Settings& Settings_data, threadgroup uint& total) {
    threadgroup_barrier(mem_flags::mem_threadgroup);
    Results_data.first = float3(Settings_data.origin) * Settings_data.scale + Settings_data.points[1];
    uint _1 = atomic_fetch_add_explicit((threadgroup atomic_uint*)&total, 1u, memory_order_relaxed);
    Results_data.rest[_1] = weigh(int((Results_size[0] - 16u) / 4u) & 1, Settings_data);
}

kernel void main0(
    constant Settings& Settings_data [[buffer(0)]],
    device Results& Results_data [[buffer(1)]],
    constant uint* buffer_sizes [[buffer(30)]]) {
    constant uint* Results_size = buffer_sizes + 0;
    threadgroup uint total;
    shader_main(Results_data, Results_size, Settings_data, total);
}
--- msl version=2.0 argument_buffers=true
// For MSL 2.0.
// Dispatch it with threadgroups of (1, 1, 1).
#include <metal_stdlib>

using namespace metal;

template <typename Element, size_t Padding>
struct Padded {
    Element value;
    char padding[Padding];
};

struct Part_stored {
    packed_float3 at; // offset 0
    float weight; // offset 12
};

struct Settings {
    packed_float3 origin; // offset 0
    float scale; // offset 12
    float3 points[2]; // offset 16, stride 16
    Padded<float, 12> steps[3]; // offset 48, stride 16
    Padded<float2, 8> turn[3]; // offset 96
    Part_stored parts[2]; // offset 144, stride 16
};

struct Results {
    packed_float3 first; // offset 0
    uint count; // offset 12
    float rest[1]; // offset 16, stride 4
};

struct Set0 {
    constant Settings* Settings_data [[id(0)]];
    device Results* Results_data [[id(1)]];
};

static inline __attribute__((always_inline))
float weigh(int i, constant Settings& Settings_data) {
    return Settings_data.parts[i].weight * Settings_data.steps[i].value + Settings_data.turn[2].value.y;
}

static inline __attribute__((always_inline))
void shader_main(device Results& Results_data, constant uint* Results_size, constant Settings& Settings_data, threadgroup uint& total) {
    threadgroup_barrier(mem_flags::mem_threadgroup);
    Results_data.first = float3(Settings_data.origin) * Settings_data.scale + Settings_data.points[1];
    uint _1 = atomic_fetch_add_explicit((threadgroup atomic_uint*)&total, 1u, memory_order_relaxed);
    Results_data.rest[_1] = weigh(int((Results_size[0] - 16u) / 4u) & 1, Settings_data);
}

kernel void main0(
    constant Set0& set0 [[buffer(0)]],
    constant uint* buffer_sizes [[buffer(30)]]) {
    constant Settings& Settings_data = *set0.Settings_data;
    device Results& Results_data = *set0.Results_data;
    constant uint* Results_size = buffer_sizes + 0;
    threadgroup uint total;
    shader_main(Results_data, Results_size, Settings_data, total);
}
