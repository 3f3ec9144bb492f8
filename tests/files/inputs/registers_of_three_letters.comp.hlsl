StructuredBuffer<float> source : register(t0);
RWStructuredBuffer<float> result : register(u0);
cbuffer Settings : register(b0) { float gain; };
[numthreads(1, 1, 1)] void main() { result[0] = source[0] * gain; }
--- spirv | glsl
#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) readonly buffer type_StructuredBuffer_float {
    float data[];
} source;

layout(set = 0, binding = 384, std430) buffer type_RWStructuredBuffer_float {
    float data[];
} result;

layout(set = 0, binding = 256, std140) uniform Settings {
    float gain;
};

void main_g2() {
    result.data[0] = source.data[0] * gain;
}

void main() {
    main_g2();
}
--- glsl shifts.u=1 shifts.b=2
#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) readonly buffer type_StructuredBuffer_float {
    float data[];
} source;

layout(set = 0, binding = 1, std430) buffer type_RWStructuredBuffer_float {
    float data[];
} result;

layout(set = 0, binding = 2, std140) uniform Settings {
    float gain;
};

void main_g2() {
    result.data[0] = source.data[0] * gain;
}

void main() {
    main_g2();
}
