struct Tint { bool is_on; float level; };
ConstantBuffer<Tint> tints[2][4];

float4 main() : SV_Target0 { return tints[1][3].level; }
--- msl
error[unsupported]: MSL cannot express an array of arrays of descriptors
   ╭─[arrays_of_arrays_of_buffers.frag.hlsl:4:30]
 3 │ 
 4 │ float4 main() : SV_Target0 { return tints[1][3].level; }
   ·                              ─────────────────────────
   ╰────
