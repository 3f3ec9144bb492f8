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
--- spirv -DGRAPH
--- spirv -DEFFECT
--- spirv
