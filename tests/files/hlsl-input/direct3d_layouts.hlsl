struct Light { float range; float3 direction; float power; float2 cone; };
typedef row_major float3x4 Rows;
cbuffer Frame : register(b1) { Light light; float4 ambient; float weights[3]; float after; Rows world; float2x3 columns; };
RWStructuredBuffer<float3> points : register(u2);

[numthreads(1, 1, 1)]
void main() { points[1].x = ambient.x + after + world[0][1] + columns[1][2]; }
--- ir
