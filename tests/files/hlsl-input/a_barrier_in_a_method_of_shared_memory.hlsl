struct Exchange {
    float slots[64];
    float swap(uint lane, float value) {
        slots[lane] = value;
        GroupMemoryBarrierWithGroupSync();
        return slots[lane ^ 1];
    }
};

groupshared Exchange exchange;
RWBuffer<float> data;

[numthreads(64, 1, 1)]
void main(uint lane : SV_GroupIndex) { data[lane] = exchange.swap(lane, data[lane]); }
--- glsl
#version 450

struct Exchange {
    float slots[64];
};

layout(local_size_x = 64) in;
shared Exchange exchange;
layout(set = 0, binding = 0, r32f) uniform imageBuffer data;

float Exchange_swap(uint lane, float value) {
    exchange.slots[lane] = value;
    barrier();
    return exchange.slots[lane ^ 1u];
}

void main_g2(uint lane) {
    float _1 = Exchange_swap(lane, imageLoad(data, int(lane)).x);
    imageStore(data, int(lane), vec4(_1));
}

void main() {
    main_g2(gl_LocalInvocationIndex);
}
