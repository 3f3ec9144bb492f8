struct Factors { float edges[2] : SV_TessFactor; };
Factors factors(OutputPatch<float, 2> points) {
    printf("%f", points[1]);
    Factors result = { points[0], points[1] };
    return result;
}

[domain("isoline")] [partitioning("integer")] [outputtopology("line")]
[outputcontrolpoints(2)] [patchconstantfunc("factors")]
float Hull(uint id : SV_OutputControlPointID) : LENGTH { return id + 1; }
--- glsl --stage=tess_control --entry=Hull
#version 450
#extension GL_EXT_debug_printf : require

struct Factors {
    float edges[2];
};

layout(vertices = 2) out;
layout(location = 0) out float _entryPointOutput[];

float Hull(uint id) {
    return float(id + 1u);
}

Factors factors(float points[2]) {
    debugPrintfEXT("%f", points[1]);
    Factors result = Factors(float[2](points[0], points[1]));
    return result;
}

void main() {
    _entryPointOutput[gl_InvocationID] = Hull(uint(gl_InvocationID));
    barrier();
    if (uint(gl_InvocationID) == 0u) {
        Factors _1 = factors(float[2](_entryPointOutput[0], _entryPointOutput[1]));
        float _2[2] = _1.edges;
        gl_TessLevelOuter[0] = _2[0];
        gl_TessLevelOuter[1] = _2[1];
    }
}
