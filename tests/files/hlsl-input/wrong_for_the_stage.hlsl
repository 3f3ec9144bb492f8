Texture2D picture;
SamplerState smooth;
float4 look(float2 uv) { return picture.Sample(smooth, uv); }
float4 samples(float2 uv : UV) : SV_Position { return look(uv); }
float4 typo() : SV_Traget { return 1; }
void no_size() {}
float4 unclear(float4 color : COLOR) : COLOR { return color; }
--- spirv --entry=samples
error[source]: this takes derivatives, which a vertex shader does not have
   ╭─[wrong_for_the_stage.hlsl:3:33]
 2 │ SamplerState smooth;
 3 │ float4 look(float2 uv) { return picture.Sample(smooth, uv); }
   ·                                 ───────
 4 │ float4 samples(float2 uv : UV) : SV_Position { return look(uv); }
   ╰────
--- spirv --entry=typo --stage=fragment
error[source]: `SV_Traget` is no system value
   ╭─[wrong_for_the_stage.hlsl:5:8]
 4 │ float4 samples(float2 uv : UV) : SV_Position { return look(uv); }
 5 │ float4 typo() : SV_Traget { return 1; }
   ·        ────
 6 │ void no_size() {}
   ╰────
  help: did you mean `SV_Target`?
--- spirv --entry=no_size --stage=compute
error[source]: the compute shader `no_size` needs `[numthreads(x, y, z)]`, with no side of zero
   ╭─[wrong_for_the_stage.hlsl:6:6]
 5 │ float4 typo() : SV_Traget { return 1; }
 6 │ void no_size() {}
   ·      ───────
 7 │ float4 unclear(float4 color : COLOR) : COLOR { return color; }
   ╰────
--- spirv --entry=unclear
error[wrong-file]: cannot tell which stage `unclear` is for
   ╭─[wrong_for_the_stage.hlsl:7:8]
 6 │ void no_size() {}
 7 │ float4 unclear(float4 color : COLOR) : COLOR { return color; }
   ·        ───────
   ╰────
  help: set `--stage` or `stage`, or mark it with `[shader("…")]`
--- spirv --entry=smaples
error[unresolved]: there is no entry function `smaples`
  note: at wrong_for_the_stage.hlsl: in this shader
  help: did you mean `samples`?
