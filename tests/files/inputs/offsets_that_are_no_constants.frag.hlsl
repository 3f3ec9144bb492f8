Texture2D map;
SamplerState linear_sampler;
float4 main(float2 uv : TEXCOORD0, nointerpolation int2 by : TEXCOORD1) : SV_Target {
#if FOUR
    return map.GatherRed(linear_sampler, uv, by, by, by, by);
#else
    return map.Sample(linear_sampler, uv, by);
#endif
}
--- spirv
error[source]: a texel offset must be constant
   ╭─[offsets_that_are_no_constants.frag.hlsl:7:43]
 6 │ #else
 7 │     return map.Sample(linear_sampler, uv, by);
   ·                                           ──
 8 │ #endif
   ╰────
  help: it may come from constants, from the counter of a `for` with constant bounds, or from an argument that does
--- hlsl -DFOUR=1
// For shader model 5.0.

struct Input {
    float2 uv : TEXCOORD0;
    nointerpolation int2 by : TEXCOORD1;
};

struct Output {
    float4 _entryPointOutput : SV_Target0;
};

Texture2D<float4> map : register(t0);
SamplerState linear_sampler : register(s1);
static float4 _entryPointOutput;
static float2 uv;
static int2 by;

float4 shader_main_g2(float2 uv, int2 by) {
    return float4(map.GatherRed(linear_sampler, uv, by).x, map.GatherRed(linear_sampler, uv, by).y, map.GatherRed(linear_sampler, uv, by).z, map.GatherRed(linear_sampler, uv, by).w);
}

void shader_main() {
    _entryPointOutput = shader_main_g2(uv, by);
}

Output main(Input input) {
    uv = input.uv;
    by = input.by;
    shader_main();
    Output output = (Output)0;
    output._entryPointOutput = _entryPointOutput;
    return output;
}
