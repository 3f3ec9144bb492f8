Texture2D<float> unused : register(t0);
Texture2D<float> named : register(t1);
Texture2D<float> first;
[[vk::binding(7, 2)]] Texture2D<float> pair[2];
cbuffer Frame { float scale; };
float bias;
RWTexture2D<float> result;

[RootSignature("CBV(b0), CBV(b1), DescriptorTable(SRV(t0, numDescriptors = 4), UAV(u0))")]
[numthreads(1, 1, 1)]
void main(uint2 id : SV_DispatchThreadID) {
    result[id] = (named[id] + first[id] + pair[1][id]) * scale + bias;
}
--- hlsl
// For shader model 5.0.

Texture2D<float4> unused : register(t0);
Texture2D<float4> named : register(t1);
Texture2D<float4> first : register(t0);
Texture2D<float4> pair[2] : register(t2);

cbuffer Frame : register(b1) {
    float scale : packoffset(c0);
};

cbuffer _Globals : register(b0) {
    float bias : packoffset(c0);
};

RWTexture2D<float> result : register(u0);
static uint3 id;

void shader_main_g2(uint2 id) {
    result[int2(id)] = ((float4)((named.Load(int3(int2(id), 0)).x + first.Load(int3(int2(id), 0)).x + pair[1].Load(int3(int2(id), 0)).x) * scale + bias)).x;
}

void shader_main() {
    shader_main_g2(id.xy);
}

[RootSignature("CBV(b0), CBV(b1), DescriptorTable(SRV(t0, numDescriptors = 4), UAV(u0))")]
[numthreads(1, 1, 1)]
void main(uint3 GlobalInvocationId : SV_DispatchThreadID) {
    id = GlobalInvocationId;
    shader_main();
}
