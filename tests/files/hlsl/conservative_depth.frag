#version 450
layout(location = 0) in float SPECIALIZATION_CONSTANT_0;
layout(depth_greater) out float gl_FragDepth;
void main() { gl_FragDepth = DEPTH; }
--- hlsl -DDEPTH=0.5
// For shader model 5.0.

struct Input {
    noperspective centroid float4 FragCoord : SV_Position;
    float4 _SPECIALIZATION_CONSTANT_0 : TEXCOORD0;
};

struct Output {
    float FragDepth : SV_DepthGreaterEqual;
};

static float _SPECIALIZATION_CONSTANT_0;
static float gl_FragDepth;

void shader_main() {
    gl_FragDepth = 0.5f;
}

Output main(Input input) {
    _SPECIALIZATION_CONSTANT_0 = input._SPECIALIZATION_CONSTANT_0.x;
    shader_main();
    Output output = (Output)0;
    output.FragDepth = gl_FragDepth;
    return output;
}
--- hlsl -DDEPTH=gl_FragCoord.z+0.5
// For shader model 5.0.

struct Input {
    float4 FragCoord : SV_Position;
    float4 _SPECIALIZATION_CONSTANT_0 : TEXCOORD0;
};

struct Output {
    float FragDepth : SV_Depth;
};

static float _SPECIALIZATION_CONSTANT_0;
static float4 gl_FragCoord;
static float gl_FragDepth;

void shader_main() {
    gl_FragDepth = gl_FragCoord.z + 0.5f;
}

Output main(Input input) {
    gl_FragCoord = input.FragCoord;
    gl_FragCoord.w = 1.0f / gl_FragCoord.w;
    _SPECIALIZATION_CONSTANT_0 = input._SPECIALIZATION_CONSTANT_0.x;
    shader_main();
    Output output = (Output)0;
    output.FragDepth = gl_FragDepth;
    return output;
}
