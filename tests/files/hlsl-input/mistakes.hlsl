struct Light { float3 direction; float range; };
Texture2D albedo;
SamplerState smooth;
float fade(float distance, float2 range) { return distance / range.x; }

float4 main(float3 normal : NORMAL) : SV_Target {
    Light light = (Light)0;
    float a = normal.w;
    float b = light.rang;
    float3 c = normalise(normal);
    float3 d = mix(normal, c, a);
    float e = fade(1, light);
    float4 f = albedo.Smaple(smooth, normal.xy);
    float2 g = normal;
    float h = (a + b;
    return lerp(normal, light, 0.5);
}
--- spirv
