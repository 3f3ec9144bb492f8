cbuffer Frame { row_major float2x3 rows; float inside; };
float main() : SV_Target { return inside; }
--- spirv --env=vulkan1.2 | glsl
#version 450

layout(set = 0, binding = 0, std140) uniform Frame {
    uvec4 Frame_words[2];
};

layout(location = 0) out float _entryPointOutput;

float main_g2() {
    return uintBitsToFloat(Frame_words[1].w);
}

void main() {
    _entryPointOutput = main_g2();
}
