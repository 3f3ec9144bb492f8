attribute vec3 position;
varying vec2 uv;

void main() {
    uv = position.xy;
    gl_FrontColor = gl_Color;
    gl_Position = ftransform();
}
--- gl -g
#version 110

attribute vec3 position;
varying vec2 uv;

void main() {
    #line 4 0 // "version_110.vert"
    uv = position.xy;
    #line 5 0 // "version_110.vert"
    gl_FrontColor = gl_Color;
    #line 6 0 // "version_110.vert"
    gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex;
}
--- gl -g version=330
#version 330 compatibility

in vec3 position;
out vec2 uv;

void main() {
    #line 5 0 // "version_110.vert"
    uv = position.xy;
    #line 6 0 // "version_110.vert"
    gl_FrontColor = gl_Color;
    #line 7 0 // "version_110.vert"
    gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex;
}
--- essl -g version=100
#version 100

attribute vec3 position;
varying vec2 uv;
attribute vec4 _gl_Vertex;
attribute vec4 _gl_Color_g2;
varying vec4 _gl_Color;
uniform mat4 _gl_ModelViewProjectionMatrix;

void main() {
    #line 5 0 // "version_110.vert"
    uv = position.xy;
    #line 6 0 // "version_110.vert"
    _gl_Color = _gl_Color_g2;
    #line 7 0 // "version_110.vert"
    gl_Position = _gl_ModelViewProjectionMatrix * _gl_Vertex;
}
