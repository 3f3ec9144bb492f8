#version 120
uniform int count;
void main() {
    vec3 normal = gl_NormalMatrix * gl_Normal;
    gl_FrontColor = gl_Color * gl_LightModel.ambient;
    for (int i = 0; i < count; i++) gl_FrontColor += dot(normal, gl_LightSource[i].position.xyz);
    gl_TexCoord[1] = gl_TextureMatrix[0] * gl_MultiTexCoord0 * gl_DepthRange.far;
    gl_Position = ftransform();
}
--- gl
#version 120

uniform int count;
varying vec4 gl_TexCoord[2];

void main() {
    vec3 normal = gl_NormalMatrix * gl_Normal;
    gl_FrontColor = gl_Color * gl_LightModel.ambient;
    for (int i = 0; i < count; i++) {
        gl_FrontColor += vec4(dot(normal, gl_LightSource[i].position.xyz));
    }
    gl_TexCoord[1] = gl_TextureMatrix[0] * gl_MultiTexCoord0 * gl_DepthRange.far;
    gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex;
}
--- glsl
#version 450

struct DepthRangeParameters {
    float near;
    float far;
    float diff;
};

struct LightSourceParameters {
    vec4 ambient;
    vec4 diffuse;
    vec4 specular;
    vec4 position;
    vec4 halfVector;
    vec3 spotDirection;
    float spotExponent;
    float spotCutoff;
    float spotCosCutoff;
    float constantAttenuation;
    float linearAttenuation;
    float quadraticAttenuation;
};

struct LightModelParameters {
    vec4 ambient;
};

layout(set = 0, binding = 0, std140) uniform _gl_DefaultUniformBlock {
    int count;
    mat4 _gl_ModelViewProjectionMatrix;
    mat4 _gl_TextureMatrix[8];
    mat3 _gl_NormalMatrix;
    DepthRangeParameters _gl_DepthRange;
    LightSourceParameters _gl_LightSource[8];
    LightModelParameters _gl_LightModel;
};

layout(location = 0) in vec4 _gl_Vertex;
layout(location = 1) in vec3 _gl_Normal;
layout(location = 2) in vec4 _gl_Color;
layout(location = 0) out vec4 _gl_Color_g2;
layout(location = 3) in vec4 _gl_MultiTexCoord0;
layout(location = 1) out vec4 _gl_TexCoord[2];

void main() {
    vec3 normal = _gl_NormalMatrix * _gl_Normal;
    _gl_Color_g2 = _gl_Color * _gl_LightModel.ambient;
    for (int i = 0; i < count; i++) {
        _gl_Color_g2 += vec4(dot(normal, _gl_LightSource[i].position.xyz));
    }
    _gl_TexCoord[1] = _gl_TextureMatrix[0] * _gl_MultiTexCoord0 * _gl_DepthRange.far;
    gl_Position = _gl_ModelViewProjectionMatrix * _gl_Vertex;
}
