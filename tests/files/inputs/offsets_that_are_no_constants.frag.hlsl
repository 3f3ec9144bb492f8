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
error[unsupported]: Vulkan cannot express a texel offset that is no constant, except in a gather
   ╭─[offsets_that_are_no_constants.frag.hlsl:7:5]
 6 │ #else
 7 │     return map.Sample(linear_sampler, uv, by);
   ·     ──────────────────────────────────────────
 8 │ #endif
   ╰────
  help: write it as a literal or a `static const`, or add it to the coordinates
--- spirv -DFOUR=1
error[invalid-ir]: `ImageGather` needs constants as its four offsets
   ╭─[offsets_that_are_no_constants.frag.hlsl:5:5]
 4 │ #if FOUR
 5 │     return map.GatherRed(linear_sampler, uv, by, by, by, by);
   ·     ─────────────────────────────────────────────────────────
 6 │ #else
   ╰────
