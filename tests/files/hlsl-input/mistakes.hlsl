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
error[source]: `float3` has no component `w`
   ╭─[mistakes.hlsl:8:22]
 7 │     Light light = (Light)0;
 8 │     float a = normal.w;
   ·                      ─
 9 │     float b = light.rang;
   ╰────
error[source]: `Light` has no field `rang`
   ╭─[mistakes.hlsl:1:8]
 1 │ struct Light { float3 direction; float range; };
   ·        ──┬──
   ·          ╰── declared here
 2 │ Texture2D albedo;
   ╰────
    ╭─[mistakes.hlsl:9:21]
  8 │     float a = normal.w;
  9 │     float b = light.rang;
    ·                     ────
 10 │     float3 c = normalise(normal);
    ╰────
  help: did you mean `range`?
error[source]: the function `normalise` is not declared
    ╭─[mistakes.hlsl:10:16]
  9 │     float b = light.rang;
 10 │     float3 c = normalise(normal);
    ·                ────┬────
    ·                    ╰── not found
 11 │     float3 d = mix(normal, c, a);
    ╰────
  help: did you mean `normalize`?
error[source]: the function `mix` is not declared
    ╭─[mistakes.hlsl:11:16]
 10 │     float3 c = normalise(normal);
 11 │     float3 d = mix(normal, c, a);
    ·                ─┬─
    ·                 ╰── not found
 12 │     float e = fade(1, light);
    ╰────
  help: that is GLSL: in HLSL, write `lerp`
error[source]: `fade(float, float2)` cannot take (literal int, Light)
   ╭─[mistakes.hlsl:4:7]
 3 │ SamplerState smooth;
 4 │ float fade(float distance, float2 range) { return distance / range.x; }
   ·       ──┬─
   ·         ╰── declared here
 5 │ 
   ╰────
    ╭─[mistakes.hlsl:12:23]
 11 │     float3 d = mix(normal, c, a);
 12 │     float e = fade(1, light);
    ·                       ──┬──
    ·                         ╰── argument 2 is a `Light`, where `fade(float, float2)` takes a `float2`
 13 │     float4 f = albedo.Smaple(smooth, normal.xy);
    ╰────
  help: the nearest overload is `fade(float, float2)`
error[source]: `Texture2D<float4>` has no method `Smaple`
    ╭─[mistakes.hlsl:13:23]
 12 │     float e = fade(1, light);
 13 │     float4 f = albedo.Smaple(smooth, normal.xy);
    ·                       ──────
 14 │     float2 g = normal;
    ╰────
  help: did you mean `Sample`?
warning[source]: this `float3` is cut to a `float2` [truncation]
    ╭─[mistakes.hlsl:14:16]
 13 │     float4 f = albedo.Smaple(smooth, normal.xy);
 14 │     float2 g = normal;
    ·                ──────
 15 │     float h = (a + b;
    ╰────
  help: use `.xy` to take its first two components
error[source]: a `)` is missing before `;`
    ╭─[mistakes.hlsl:15:20]
 14 │     float2 g = normal;
 15 │     float h = (a + b;
    ·               ┬    ┬
    ·               │    ╰── expected `)` after this
    ·               ╰── this `(` is still open
 16 │     return lerp(normal, light, 0.5);
    ╰────
error[source]: `lerp(float3, float3, float3)` cannot take (float3, Light, literal float)
    ╭─[mistakes.hlsl:16:25]
 15 │     float h = (a + b;
 16 │     return lerp(normal, light, 0.5);
    ·                         ──┬──
    ·                           ╰── argument 2 is a `Light`, where `lerp(float3, float3, float3)` takes a `float3`
 17 │ }
    ╰────
  help: the nearest overload is `lerp(float3, float3, float3)`
