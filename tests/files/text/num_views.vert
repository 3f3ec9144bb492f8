#version 300 es
#extension GL_OVR_multiview2 : require
layout(num_views = VIEWS) in;
uniform mat4 eyes[2];
in vec4 position;

void main() {
    gl_Position = eyes[gl_ViewID_OVR] * position;
}
--- essl -DVIEWS=2
#version 300 es
#extension GL_OVR_multiview2 : require
precision highp float;
precision highp int;

layout(num_views = 2) in;
uniform mat4 eyes[2];
in vec4 position;

void main() {
    gl_Position = eyes[gl_ViewID_OVR] * position;
}
--- ir -DVIEWS=2 | gl
#version 330
#extension GL_OVR_multiview2 : require

layout(num_views = 2) in;
uniform mat4 eyes[2];
in vec4 position;

void main() {
    gl_Position = eyes[gl_ViewID_OVR] * position;
}
--- glsl -DVIEWS=2
#version 450
#extension GL_EXT_multiview : require

layout(set = 0, binding = 0, std140) uniform _gl_DefaultUniformBlock {
    mat4 eyes[2];
};

layout(location = 0) in vec4 position;

void main() {
    gl_Position = eyes[uint(gl_ViewIndex)] * position;
}
--- essl -DVIEWS=0
error[source]: `num_views` must be at least 1
   ╭─[num_views.vert:3:8]
 2 │ #extension GL_OVR_multiview2 : require
 3 │ layout(num_views = VIEWS) in;
   ·        ─────────
 4 │ uniform mat4 eyes[2];
   ╰────
