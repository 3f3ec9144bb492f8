#version 450
layout(binding = 1) uniform texture2D albedo;
layout(binding = 1) uniform sampler linear;
layout(location = 0) out vec4 color;
void main() { color = texture(sampler2D(albedo, linear), vec2(0.5)); }
--- wgsl
struct Output {
    @location(0) location0: vec4f,
}

@group(0) @binding(1) var albedo: texture_2d<f32>;
@group(0) @binding(257) var linear: sampler;
var<private> color: vec4f;

fn shader_main() {
    color = textureSample(albedo, linear, vec2f(0.5f));
}

@fragment
fn main() -> Output {
    shader_main();
    var output: Output;
    output.location0 = color;
    return output;
}
