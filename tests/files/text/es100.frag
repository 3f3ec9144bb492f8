#version 450
layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform Material { vec4 tint; } material;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec3 color;
const float weights[2] = float[](0.25, 0.75);

void main() {
    color = material.tint.rgb * fwidth(uv.x);
    for (int i = 0; i < 2; i++) {
        color += weights[i] * textureLod(albedo, uv, float(i)).rgb;
    }
#ifdef BITS
    color.r = float(int(uv.x) & 3);
#endif
}
--- essl version=100
#version 100
#extension GL_EXT_shader_texture_lod : require
#extension GL_OES_standard_derivatives : require
#ifdef GL_FRAGMENT_PRECISION_HIGH
precision highp float;
precision highp int;
#else
precision mediump float;
#endif

struct Material {
    vec4 tint;
};

uniform sampler2D albedo;
uniform Material material;
varying vec2 location0;

void main() {
    gl_FragColor.xyz = material.tint.xyz * fwidth(location0.x);
    float _1[2];
    _1[0] = 0.25;
    _1[1] = 0.75;
    float _2[2];
    _2[0] = _1[0];
    _2[1] = _1[1];
    for (int i = 0; i < 2; i++) {
        gl_FragColor.xyz += texture2DLodEXT(albedo, location0, float(i)).xyz * _2[i];
    }
}
--- essl version=100 -DBITS
error[unsupported]: GLSL ES 100 cannot express BitwiseAnd
    ╭─[es100.frag:14:21]
 13 │ #ifdef BITS
 14 │     color.r = float(int(uv.x) & 3);
    ·                     ───
 15 │ #endif
    ╰────
  help: GLSL ES 300 can: raise the target's `version`, or leave it out
