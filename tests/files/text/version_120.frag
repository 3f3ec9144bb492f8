#version 120
#extension GL_ARB_shader_texture_lod : enable
#extension GL_ARB_texture_rectangle : enable
#extension GL_ARB_shader_bit_encoding : enable
uniform sampler2D albedo;
uniform sampler2DRect screen;
uniform sampler2DShadow shadows;
uniform float weights[2] = float[2](0.25, 0.75);
invariant centroid varying vec3 at;

float shade() {
    return shadow2D(shadows, at).r * texture2DLod(albedo, at.xy, weights[1]).r;
}

void main() {
    gl_FragColor = texture2DRect(screen, gl_FragCoord.xy) * shade() * gl_TexCoord[0];
#ifdef BITS
    gl_FragColor.a = intBitsToFloat(int(at.z));
#endif
}
--- gl
#version 120
#extension GL_ARB_shader_texture_lod : require
#extension GL_ARB_texture_rectangle : require

const float table[2] = float[2](0.25, 0.75);

uniform sampler2D albedo;
uniform sampler2DRect screen;
uniform sampler2DShadow shadows;
uniform float weights[2] = table;
invariant centroid varying vec3 at;
varying vec4 gl_TexCoord[1];

float shade() {
    return vec4(vec3(shadow2D(shadows, vec3(at.xy, at.z)).x), 1.0).x * texture2DLod(albedo, at.xy, weights[1]).x;
}

void main() {
    gl_FragColor = texture2DRect(screen, gl_FragCoord.xy) * shade() * gl_TexCoord[0];
}
--- gl -DBITS
#version 330 compatibility

const float table[2] = float[2](0.25, 0.75);

uniform sampler2D albedo;
uniform sampler2DRect screen;
uniform sampler2DShadow shadows;
uniform float weights[2] = table;
centroid in vec3 at;
layout(location = 0) out vec4 _gl_FragColor;
in vec4 gl_TexCoord[1];

float shade() {
    return vec4(vec3(texture(shadows, vec3(at.xy, at.z))), 1.0).x * textureLod(albedo, at.xy, weights[1]).x;
}

void main() {
    _gl_FragColor = texture(screen, gl_FragCoord.xy) * shade() * gl_TexCoord[0];
    _gl_FragColor.w = intBitsToFloat(int(at.z));
}
--- gl version=330
#version 330 compatibility

const float table[2] = float[2](0.25, 0.75);

uniform sampler2D albedo;
uniform sampler2DRect screen;
uniform sampler2DShadow shadows;
uniform float weights[2] = table;
centroid in vec3 at;
layout(location = 0) out vec4 _gl_FragColor;
in vec4 gl_TexCoord[1];

float shade() {
    return vec4(vec3(texture(shadows, vec3(at.xy, at.z))), 1.0).x * textureLod(albedo, at.xy, weights[1]).x;
}

void main() {
    _gl_FragColor = texture(screen, gl_FragCoord.xy) * shade() * gl_TexCoord[0];
}
