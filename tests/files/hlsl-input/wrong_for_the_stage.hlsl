Texture2D picture;
SamplerState smooth;
float4 look(float2 uv) { return picture.Sample(smooth, uv); }
float4 samples(float2 uv : UV) : SV_Position { return look(uv); }
float4 typo() : SV_Traget { return 1; }
void no_size() {}
float4 unclear(float4 color : COLOR) : COLOR { return color; }
--- spirv --entry=samples
--- spirv --entry=typo --stage=fragment
--- spirv --entry=no_size --stage=compute
--- spirv --entry=unclear
--- spirv --entry=smaples
