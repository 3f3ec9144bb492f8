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

layout(set = 0, binding = 0, std430) buffer first {
    uint _data[];
} first_g2;

layout(set = 0, binding = 1, std430) buffer first_g3 {
    uint _data[];
} second;

layout(set = 0, binding = 2, std430) readonly buffer third {
    uint _data[];
} third_g2;

layout(set = 0, binding = 3, std430) buffer words {
    uint _data[];
} words_g2;

void _main() {
    uint _1 = uint(first_g2._data.length());
    uint _2 = _1 + _1;
    uint a = _2 + _2;
    uint _3 = uint(second._data.length());
    uint _4 = _3 + _3;
    uint b = _4 + _4;
    uint _5 = uint(third_g2._data.length());
    uint _6 = _5 + _5;
    uint c = _6 + _6;
    uint count = uint(words_g2._data.length());
    uint stride = 4u;
    words_g2._data[0] = a ^ b ^ c ^ count;
}

void main() {
    _main();
}
--- hlsl -O
// For shader model 5.0.

RWByteAddressBuffer first : register(u0);
RWByteAddressBuffer second : register(u1);
ByteAddressBuffer third : register(t2);
RWByteAddressBuffer words : register(u3);

void _main() {
    uint size;
    first.GetDimensions(size);
    uint _1 = size / 4u;
    uint _2 = _1 + _1;
    uint size_2;
    second.GetDimensions(size_2);
    uint _3 = size_2 / 4u;
    uint _4 = _3 + _3;
    uint size_3;
    third.GetDimensions(size_3);
    uint _5 = size_3 / 4u;
    uint _6 = _5 + _5;
    uint size_4;
    words.GetDimensions(size_4);
    words.Store(0u, (_2 + _2) ^ (_4 + _4) ^ (_6 + _6) ^ (size_4 / 4u));
}

void shader_main() {
    _main();
}

[numthreads(1, 1, 1)]
void main() {
    shader_main();
}
--- hlsl -O | glsl -O --stage=comp
#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer first {
    uint _data[];
} first_g2;

layout(set = 0, binding = 1, std430) buffer first_g3 {
    uint _data[];
} second;

layout(set = 0, binding = 2, std430) readonly buffer third {
    uint _data[];
} third_g2;

layout(set = 0, binding = 3, std430) buffer first_g4 {
    uint _data[];
} words;

void _main() {
    uint _1 = uint(first_g2._data.length());
    uint _2 = _1 + _1;
    uint _3 = (_2 + _2) / 4u;
    uint _4 = _3 + _3;
    uint _5 = uint(second._data.length());
    uint _6 = _5 + _5;
    uint _7 = (_6 + _6) / 4u;
    uint _8 = _7 + _7;
    uint _9 = uint(third_g2._data.length());
    uint _10 = _9 + _9;
    uint _11 = (_10 + _10) / 4u;
    uint _12 = _11 + _11;
    uint _13 = uint(words._data.length());
    uint _14 = _13 + _13;
    words._data[0] = (_4 + _4) ^ (_8 + _8) ^ (_12 + _12) ^ ((_14 + _14) / 4u);
}

void shader_main() {
    _main();
}

void _main_g2() {
    shader_main();
}

void main() {
    _main_g2();
}
