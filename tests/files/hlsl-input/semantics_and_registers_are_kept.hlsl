[[vk::binding(7, 1)]] Texture2D picture : register(t3, space2);
SamplerState smooth : register(s3);
float4 tint;

[RootSignature("DescriptorTable(SRV(t3, space = 2)), StaticSampler(s3), CBV(b0)")]
float4 main(float4 position : SV_Position, float2 uv : Surface2, nointerpolation uint layer : LAYER) : SV_Target1 {
    float4 sum = 0;
    [unroll] for (int x = -1; x <= 0; x++) sum += picture.Sample(smooth, uv, int2(x, 0));
    if (layer == 0) discard;
    return sum * tint * position.w;
}
--- hlsl
// For shader model 5.1.

struct Input {
    float4 FragCoord : SV_Position;
    float2 uv : Surface2;
    nointerpolation uint layer : LAYER;
};

struct Output {
    float4 _entryPointOutput : SV_Target1;
};

Texture2D<float4> picture : register(t3, space2);
SamplerState smooth : register(s3);

cbuffer _Globals : register(b0) {
    float4 tint : packoffset(c0);
};

static float4 _entryPointOutput;
static float4 position;
static float2 uv;
static uint layer;

float4 shader_main_g2(float4 position, float2 uv, uint layer) {
    float4 sum = (float4)0.0f;
    [unroll] for (int x = -1; x <= 0; x++) {
        if (x == -1) {
            sum += picture.Sample(smooth, uv, int2(-1, 0));
        }
        if (x == 0) {
            sum += picture.Sample(smooth, uv);
        }
    }
    if (layer == 0u) {
        discard;
        return (float4)0;
    }
    return sum * tint * position.w;
}

void shader_main() {
    float4 _1 = position;
    _1.w = 1.0f / position.w;
    _entryPointOutput = shader_main_g2(_1, uv, layer);
}

[RootSignature("DescriptorTable(SRV(t3, space = 2)), StaticSampler(s3), CBV(b0)")]
Output main(Input input) {
    position = input.FragCoord;
    position.w = 1.0f / position.w;
    uv = input.uv;
    layer = input.layer;
    shader_main();
    Output output = (Output)0;
    output._entryPointOutput = _entryPointOutput;
    return output;
}
