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
struct Input {
    @location(0) location0: vec4f,
    @location(1) @interpolate(flat) location1: i32,
}

struct Output {
    @location(0) location0: vec4f,
}

@group(0) @binding(0) var albedo: texture_2d<f32>;
@group(0) @binding(256) var albedo_sampler: sampler;
@group(1) @binding(2) var shadows: texture_depth_2d_array;
@group(1) @binding(258) var shadows_sampler: sampler_comparison;
@group(0) @binding(3) var layers_0: texture_2d<f32>;
@group(0) @binding(259) var layers_0_sampler: sampler;
@group(0) @binding(512) var layers_1: texture_2d<f32>;
@group(0) @binding(513) var layers_1_sampler: sampler;
var<private> at: vec4f;
var<private> layer: i32;
var<private> color: vec4f;

fn tinted(image: texture_2d<f32>, image_sampler: sampler) -> vec4f {
    return textureSample(image, image_sampler, at.xy) * 0.5f;
}

fn shader_main() {
    let _1 = u32(layer);
    var _2: vec4f;
    if (_1 == 0u) {
        _2 = textureSampleLevel(layers_0, layers_0_sampler, at.xy, 1.0f);
    }
    if (_1 == 1u) {
        _2 = textureSampleLevel(layers_1, layers_1_sampler, at.xy, 1.0f);
    }
    color = tinted(albedo, albedo_sampler) * textureSampleCompare(shadows, shadows_sampler, at.xyz.xy, i32(round(at.xyz.z)), at.w) + _2;
}

@fragment
fn main(input: Input) -> Output {
    at = input.location0;
    layer = input.location1;
    shader_main();
    var output: Output;
    output.location0 = color;
    return output;
}
