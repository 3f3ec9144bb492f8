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
--- glsl
