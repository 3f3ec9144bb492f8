#version 450
#extension GL_EXT_scalar_block_layout : require
struct Light { float range; vec3 color; };
layout(set = 1, binding = 2) uniform Scene { layout(row_major) mat3x2 turn; Light lights[2]; } scene;
// No `cbuffer`, and nothing in OpenGL, has this stride.
layout(binding = 3, scalar) uniform Tight { vec3 steps[2]; };
layout(binding = 4) readonly buffer Grid { layout(row_major) mat2 cells[]; };
layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(scene.turn * scene.lights[which].color, cells[which][1]) + steps[1].y;
}
--- glsl
#version 450
#extension GL_EXT_scalar_block_layout : require

struct Light {
    float range;
    vec3 color;
};

layout(set = 1, binding = 2, std140) uniform Scene {
    layout(row_major) mat3x2 turn;
    Light lights[2];
} scene;

layout(set = 0, binding = 3, scalar) uniform Tight {
    vec3 steps[2];
};

layout(set = 0, binding = 4, std430) readonly buffer Grid {
    layout(row_major) mat2 cells[];
};

layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(scene.turn * scene.lights[which].color, cells[which][1]) + vec4(steps[1].y);
}
--- gl
#version 430

struct Light {
    float range;
    vec3 color;
};

layout(binding = 2, std140) uniform Scene {
    layout(row_major) mat3x2 turn;
    Light lights[2];
} scene;

layout(binding = 3, std140) uniform Tight {
    uvec4 Tight_words[2];
};

layout(binding = 4, std430) readonly buffer Grid {
    layout(row_major) mat2 cells[];
};

layout(location = 0) flat in int which;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(scene.turn * scene.lights[which].color, cells[which][1]) + vec4(uintBitsToFloat(Tight_words[1].x));
}
--- hlsl
// For shader model 5.1.

struct Light_layout {
    float range;
    uint3 _4;
    float3 color;
};

struct Input {
    float4 FragCoord : SV_Position;
    nointerpolation int4 which : TEXCOORD0;
};

struct Output {
    float4 color : SV_Target0;
};

cbuffer Scene : register(b2, space1) {
    column_major float3x2 scene_turn : packoffset(c0);
    Light_layout scene_lights[2] : packoffset(c2);
};

cbuffer Tight : register(b3) {
    uint4 Tight_words[2] : packoffset(c0);
};

ByteAddressBuffer Grid_data : register(t4);
static int which;
static float4 color;

void shader_main() {
    color = float4(mul(scene_lights[which].color, scene_turn), float2(asfloat(Grid_data.Load(uint(which) * 16u + 4u)), asfloat(Grid_data.Load(uint(which) * 16u + 12u)))) + (float4)asfloat(Tight_words[1].x);
}

Output main(Input input) {
    which = input.which.x;
    shader_main();
    Output output = (Output)0;
    output.color = color;
    return output;
}
--- hlsl version=5.0
error[unsupported]: shader model 5.0 cannot express a descriptor set other than 0
   ╭─[layouts.frag:4:96]
 3 │ struct Light { float range; vec3 color; };
 4 │ layout(set = 1, binding = 2) uniform Scene { layout(row_major) mat3x2 turn; Light lights[2]; } scene;
   ·                                                                                                ─────
 5 │ // No `cbuffer`, and nothing in OpenGL, has this stride.
   ╰────
  help: shader model 5.1 can: raise the target's `version`, or leave it out
