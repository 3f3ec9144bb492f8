#version 310 es
#extension GL_KHR_blend_equation_advanced : require
layout(blend_support_multiply) out;
layout(blend_support_hsl_hue) out;
layout(location = 0) out highp vec4 color;

void main() {
    color = vec4(0.5);
}
--- essl
#version 300 es
#extension GL_KHR_blend_equation_advanced : require
precision highp float;
precision highp int;

layout(blend_support_multiply) out;
layout(blend_support_hsl_hue) out;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(0.5);
}
--- essl version=320
#version 320 es
precision highp float;
precision highp int;

layout(blend_support_multiply) out;
layout(blend_support_hsl_hue) out;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(0.5);
}
--- essl version=100
error[unsupported]: GLSL ES 100 cannot express advanced blend equations
   ╭─[blend_support.frag:7:6]
 6 │ 
 7 │ void main() {
   ·      ────
 8 │     color = vec4(0.5);
   ╰────
  help: GLSL ES 300 can: raise the target's `version`, or leave it out
--- ir | gl
#version 330
#extension GL_KHR_blend_equation_advanced : require

layout(blend_support_multiply) out;
layout(blend_support_hsl_hue) out;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(0.5);
}
--- glsl
#version 450

layout(location = 0) out vec4 color;

void main() {
    color = vec4(0.5);
}
