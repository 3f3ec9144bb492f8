#version 450
layout(location = 3, binding = 0) uniform sampler2D image;
layout(location = 0) out vec4 color;
void main() { color = texture(image, vec2(0.5)); }
--- spirv --relaxed | ir
kiln_ir 1
spirv 1.3
capability Shader
memory Logical GLSL450

global @image = "image" ptr<UniformConstant, sampled<image<f32, Dim2D, 0, 0, 0, 1, Unknown>>> set 0 binding 0
global @color = "color" ptr<Output, vec<f32, 4>> location 0

func @main() -> void {
    v0: sampled<image<f32, Dim2D, 0, 0, 0, 1, Unknown>> = Load @image
    v1: vec<f32, 4> = ImageSampleImplicitLod v0, vec<f32, 2> (0.5, 0.5)
    Store @color, v1
    Return
}

entry Fragment "main" @main lists(@color) mode OriginUpperLeft()
