StructuredBuffer<float> source : register(t0);
RWStructuredBuffer<float> result : register(u0);
cbuffer Settings : register(b0) { float gain; };
[numthreads(1, 1, 1)] void main() { result[0] = source[0] * gain; }
--- spirv | glsl
#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) readonly buffer source {
    float _data[];
} source_g2;

layout(set = 0, binding = 384, std430) buffer result {
    float _data[];
} result_g2;

layout(set = 0, binding = 256, std140) uniform Settings {
    float gain;
};

void _main() {
    result_g2._data[0] = source_g2._data[0] * gain;
}

void main() {
    _main();
}
--- glsl shifts.u=1 shifts.b=2
#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) readonly buffer source {
    float _data[];
} source_g2;

layout(set = 0, binding = 1, std430) buffer result {
    float _data[];
} result_g2;

layout(set = 0, binding = 2, std140) uniform Settings {
    float gain;
};

void _main() {
    result_g2._data[0] = source_g2._data[0] * gain;
}

void main() {
    _main();
}
