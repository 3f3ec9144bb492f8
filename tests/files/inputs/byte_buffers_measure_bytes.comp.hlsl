typedef ByteAddressBuffer Raw;
RWByteAddressBuffer first : register(u0), second : register(u1);
Raw third : register(t2);
RWStructuredBuffer<uint> words : register(u3);
[numthreads(1, 1, 1)]
void main() {
    uint a, b, c, count, stride;
    first.GetDimensions(a);
    second.GetDimensions(b);
    third.GetDimensions(c);
    words.GetDimensions(count, stride);
    words[0] = a ^ b ^ c ^ count;
}
--- glsl
#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer type_RWByteAddressBuffer {
    uint data[];
} first;

layout(set = 0, binding = 1, std430) buffer type_RWByteAddressBuffer_g2 {
    uint data[];
} second;

layout(set = 0, binding = 2, std430) readonly buffer type_ByteAddressBuffer {
    uint data[];
} third;

layout(set = 0, binding = 3, std430) buffer type_RWStructuredBuffer_uint {
    uint data[];
} words;

void main_g2() {
    uint a = uint(first.data.length()) * 4u;
    uint b = uint(second.data.length()) * 4u;
    uint c = uint(third.data.length()) * 4u;
    uint count = uint(words.data.length());
    uint stride = 4u;
    words.data[0] = a ^ b ^ c ^ count;
}

void main() {
    main_g2();
}
--- hlsl -O
// For shader model 5.0.

RWByteAddressBuffer first : register(u0);
RWByteAddressBuffer second : register(u1);
ByteAddressBuffer third : register(t2);
RWStructuredBuffer<uint> words : register(u3);

void shader_main_g2() {
    uint size;
    first.GetDimensions(size);
    uint size_2;
    second.GetDimensions(size_2);
    uint size_3;
    third.GetDimensions(size_3);
    uint count;
    uint stride;
    words.GetDimensions(count, stride);
    words[0] = (size / 4u * 4u) ^ (size_2 / 4u * 4u) ^ (size_3 / 4u * 4u) ^ count;
}

void shader_main() {
    shader_main_g2();
}

[numthreads(1, 1, 1)]
void main() {
    shader_main();
}
--- hlsl -O | glsl -O --stage=comp
#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer type_RWByteAddressBuffer {
    uint data[];
} first;

layout(set = 0, binding = 1, std430) buffer type_RWByteAddressBuffer_g2 {
    uint data[];
} second;

layout(set = 0, binding = 2, std430) readonly buffer type_ByteAddressBuffer {
    uint data[];
} third;

layout(set = 0, binding = 3, std430) buffer type_RWStructuredBuffer_uint {
    uint data[];
} words;

void shader_main_g2_() {
    words.data[0] = (uint(first.data.length()) * 4u / 4u * 4u) ^ (uint(second.data.length()) * 4u / 4u * 4u) ^ (uint(third.data.length()) * 4u / 4u * 4u) ^ uint(words.data.length());
}

void shader_main() {
    shader_main_g2_();
}

void main_g2() {
    shader_main();
}

void main() {
    main_g2();
}
