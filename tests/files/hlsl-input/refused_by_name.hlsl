#if INLINE
[[vk::ext_instruction(81)]] float extract(float4 v, int lane);
#elif GRAPH
[Shader("node")] [NodeLaunch("thread")] void work() {}
#elif EFFECT
technique11 Draw { pass P0 {} }
#else
sampler2D picture;
#endif
float4 main() : SV_Target { return 1; }
--- spirv -DINLINE
error[unsupported]: `ext_instruction` is not supported: it belongs to inline SPIR-V
   ╭─[refused_by_name.hlsl:2:7]
 1 │ #if INLINE
 2 │ [[vk::ext_instruction(81)]] float extract(float4 v, int lane);
   ·       ───────────────
 3 │ #elif GRAPH
   ╰────
  help: set `compiler = "dxc"` for this shader
--- spirv -DGRAPH
error[unsupported]: `NodeLaunch` is not supported: it belongs to work graphs
   ╭─[refused_by_name.hlsl:4:19]
 3 │ #elif GRAPH
 4 │ [Shader("node")] [NodeLaunch("thread")] void work() {}
   ·                   ──────────
 5 │ #elif EFFECT
   ╰────
  help: set `compiler = "dxc"` for this shader
--- spirv -DEFFECT
error[unsupported]: `technique11` belongs to effects, which are not supported
   ╭─[refused_by_name.hlsl:6:1]
 5 │ #elif EFFECT
 6 │ technique11 Draw { pass P0 {} }
   · ───────────
 7 │ #else
   ╰────
  help: remove the techniques, and name each shader's entry function instead
--- spirv
error[unsupported]: `sampler2D` is not supported: it belongs to Direct3D 9
   ╭─[refused_by_name.hlsl:8:1]
 7 │ #else
 8 │ sampler2D picture;
   · ─────────
 9 │ #endif
   ╰────
  help: declare a `Texture2D` and a `SamplerState`, and call `Sample`
