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
