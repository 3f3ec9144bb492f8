struct Patch { float edges[2] : SV_TessFactor; nointerpolation float width : WIDTH; };
[domain("isoline")] float4 main(Patch patch) : SV_Position { return patch.width; }
--- glsl --stage=tess_eval
#version 450

struct Patch {
    float edges[2];
    float width;
};

layout(isolines) in;
layout(location = 0) patch in float patch_width;

vec4 main_g2(Patch patch_) {
    return vec4(patch_.width);
}

void main() {
    gl_Position = main_g2(Patch(float[2](gl_TessLevelOuter[0], gl_TessLevelOuter[1]), patch_width));
}
