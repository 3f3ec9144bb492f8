cbuffer Weights {
    static const int COUNT = 2;
    float4 packed[COUNT];
    static float weights[4 * COUNT] = (float[8])packed;
    static const float first = weights[0];
    uint index;
};

float4 main() : SV_Target { return weights[index] + first; }
--- hlsl --stage=fragment
// For shader model 5.0.

struct Output {
    float4 _entryPointOutput : SV_Target0;
};

cbuffer Weights : register(b0) {
    float4 packed[2] : packoffset(c0);
    uint index : packoffset(c2);
};

static float4 _entryPointOutput;
static float weights[8];
static float first;

void initialize_weights() {
    float _1[8] = { packed[0].x, packed[0].y, packed[0].z, packed[0].w, packed[1].x, packed[1].y, packed[1].z, packed[1].w };
    weights = _1;
}

void initialize_first() {
    first = weights[0];
}

float4 shader_main_g2() {
    return (float4)(weights[index] + first);
}

void shader_main() {
    initialize_weights();
    initialize_first();
    _entryPointOutput = shader_main_g2();
}

Output main() {
    shader_main();
    Output output = (Output)0;
    output._entryPointOutput = _entryPointOutput;
    return output;
}
