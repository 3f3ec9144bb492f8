#version 450
layout(binding = 0) uniform sampler2D albedo;
layout(set = 1, binding = 2) uniform sampler2DArrayShadow shadows;
layout(binding = 3) uniform sampler2D layers[2];
layout(location = 0) in vec4 at;
layout(location = 1) flat in int layer;
layout(location = 0) out vec4 color;
vec4 tinted(sampler2D image) { return texture(image, at.xy) * 0.5; }
void main() {
    color = tinted(albedo) * texture(shadows, at) + textureLod(layers[layer], at.xy, 1.0);
}
--- wgsl
