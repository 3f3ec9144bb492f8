#include "patches.hlsli"

Patch measure(InputPatch<Varyings, 3> inputs, const OutputPatch<Varyings, 3> points, uint id : SV_PrimitiveID) {
    Patch patch = { 2, 3, 4, 3 + inputs[0].instance, points[1].uv * 0.4 + id };
    return patch;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("measure")]
Varyings main(InputPatch<Varyings, 3> inputs, uint id : SV_OutputControlPointID) {
    Varyings result = inputs[id];
    result.uv = inputs[(id + 1) % 3].uv + 0.25;
    return result;
}
