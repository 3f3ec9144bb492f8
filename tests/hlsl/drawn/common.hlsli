Texture2D picture : register(t0);
SamplerState smooth : register(s1);
cbuffer Frame : register(b2) { float3 tint; float scale; float2x2 turn; };

struct Varyings {
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
    noperspective float2 screen : TEXCOORD1;
    nointerpolation uint instance : INSTANCE;
    centroid float shade : SHADE;
};
