#include "common.hlsli"

Varyings main(uint vertex : SV_VertexID, uint instance : SV_InstanceID) {
    float2 corner = float2(vertex & 1, vertex >> 1);
    float w = 1 + vertex * scale;
    Varyings result;
    result.position = float4((mul(turn, corner) - 0.9 + instance * 0.4) * w, 0.5 * w, w);
    result.uv = result.screen = corner;
    result.instance = instance;
    result.shade = vertex;
    return result;
}
