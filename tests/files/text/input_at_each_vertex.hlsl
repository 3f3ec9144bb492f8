float4 main(nointerpolation float2 uv : UV, float3 weights : SV_Barycentrics, float a : A) : SV_Target {
    return float4(GetAttributeAtVertex(uv, 0) * weights.x + GetAttributeAtVertex(uv, 2) * weights.z, a != a, 1);
}
--- hlsl --stage=fragment
// For shader model 6.1.

struct Input {
    nointerpolation float2 uv : UV;
    float3 BaryCoordKHR : SV_Barycentrics0;
    float a : A;
};

struct Output {
    float4 _entryPointOutput : SV_Target0;
};

static float4 _entryPointOutput;
static float2 uv[3];
static float3 weights;
static float a;

float4 shader_main_g2(float2 uv_2, float3 weights, float a) {
    return float4(float2(uv[0].x, uv[0].y) * weights.x + float2(uv[2].x, uv[2].y) * weights.z, !(a == a) ? 1.0f : 0.0f, 1.0f);
}

void shader_main() {
    _entryPointOutput = shader_main_g2(uv[0], weights, a);
}

Output main(Input input) {
    uv[0] = GetAttributeAtVertex(input.uv, 0);
    uv[1] = GetAttributeAtVertex(input.uv, 1);
    uv[2] = GetAttributeAtVertex(input.uv, 2);
    weights = input.BaryCoordKHR;
    a = input.a;
    shader_main();
    Output output = (Output)0;
    output._entryPointOutput = _entryPointOutput;
    return output;
}
