#version 450
#extension GL_EXT_demote_to_helper_invocation : require
// `discard` ends its block, whether or not code follows it. A demotion does not.
layout(location = 0) in float fade;
layout(location = 0) out float color;

void main() {
    if (fade < 0.0) {
        discard;
        color = 1.0;
    }
    if (fade < 0.5) {
        demote;
        color = 2.0;
    }
    while (fade > 9.0) discard;
    color += dFdx(fade);
}
--- glsl
#version 450
#extension GL_EXT_demote_to_helper_invocation : require

layout(location = 0) in float fade;
layout(location = 0) out float color;

void main() {
    if (fade < 0.0) {
        discard;
    }
    if (fade < 0.5) {
        demote;
        color = 2.0;
    }
    while (fade > 9.0) {
        discard;
    }
    color += dFdx(fade);
}
--- hlsl
// For shader model 5.0.

struct Input {
    float4 FragCoord : SV_Position;
    float4 fade : TEXCOORD0;
};

struct Output {
    float color : SV_Target0;
};

static float fade;
static float color;

void shader_main() {
    if (fade < 0.0f) {
        discard;
        return;
    }
    if (fade < 0.5f) {
        discard;
        color = 2.0f;
    }
    [loop] while (fade > 9.0f) {
        discard;
        return;
    }
    color += ddx(fade);
}

Output main(Input input) {
    fade = input.fade.x;
    shader_main();
    Output output = (Output)0;
    output.color = color;
    return output;
}
--- essl version=300
#version 300 es
precision highp float;
precision highp int;

in float location0;
layout(location = 0) out float color;
bool is_discarded = false;

void main() {
    if (location0 < 0.0) {
        discard;
    }
    if (location0 < 0.5) {
        is_discarded = true;
        color = 2.0;
    }
    while (location0 > 9.0) {
        discard;
    }
    color += dFdx(location0);
    if (is_discarded) {
        discard;
    }
}
