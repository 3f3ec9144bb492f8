#version 450
layout(location = 0) in vec3 at;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler1DArray curves;
layout(binding = 1) uniform sampler1DShadow strip;
layout(binding = 2) uniform sampler2D image;
void main() {
    color = texture(curves, at.xy) + texelFetch(curves, textureSize(curves, 0) - 1, 0);
    color *= texture(strip, at) * textureGatherOffset(image, at.xy, ivec2(at.zz));
}
--- wgsl
struct Input {
    @location(0) location0: vec3f,
}

struct Output {
    @location(0) location0: vec4f,
}

@group(0) @binding(0) var curves: texture_2d_array<f32>;
@group(0) @binding(256) var curves_sampler: sampler;
@group(0) @binding(1) var strip: texture_depth_2d;
@group(0) @binding(257) var strip_sampler: sampler_comparison;
@group(0) @binding(2) var image: texture_2d<f32>;
@group(0) @binding(258) var image_sampler: sampler;
var<private> at: vec3f;
var<private> color: vec4f;

fn shader_main() {
    let _1 = vec2i(vec2u(textureDimensions(curves, 0i).x, textureNumLayers(curves))) - vec2i(1i);
    color = textureSample(curves, curves_sampler, vec2f(at.xy.x, 0.5f), i32(round(at.xy.y))) + textureLoad(curves, vec2i(_1.x, 0i), _1.y, 0i);
    color *= textureGather(0, image, image_sampler, at.xy + vec2f(vec2i(at.zz)) / vec2f(textureDimensions(image))) * textureSampleCompare(strip, strip_sampler, vec2f(at.x, 0.5f), at.z);
}

@fragment
fn main(input: Input) -> Output {
    at = input.location0;
    shader_main();
    var output: Output;
    output.location0 = color;
    return output;
}
