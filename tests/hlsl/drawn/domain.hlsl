#include "patches.hlsli"

#define MIX(field) (points[0].field * at.x + points[1].field * at.y + points[2].field * at.z)

[domain("tri")]
Varyings main(const OutputPatch<Varyings, 3> points, Patch patch, float3 at : SV_DomainLocation) {
    Varyings result = { MIX(position), MIX(uv), MIX(screen), points[0].instance, MIX(shade) };
    result.position.xy += patch.bulge * at.x * at.y * patch.inside;
    return result;
}
