#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform Material { int taps; };
vec4 blur(int count) {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < count; i++) sum += texture(image, uv + float(i));
    return sum;
}
float edge() { return fwidth(uv.x); }
void main() {
    color = blur(TAPS);
    if (uv.y > 0.5) color *= edge();
}
--- wgsl -DTAPS=taps
struct Material {
    taps: i32,
}

struct Input {
    @location(0) location0: vec2f,
}

struct Output {
    @location(0) location0: vec4f,
}

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(256) var image_sampler: sampler;
@group(0) @binding(1) var<uniform> Material_block: Material;
var<private> uv: vec2f;
var<private> color: vec4f;

fn blur(count: i32) -> vec4f {
    var sum: vec4f = vec4f(0.0f);
    for (var i: i32 = 0i; i < count; i++) {
        sum += textureSample(image, image_sampler, uv + vec2f(f32(i)));
    }
    return sum;
}

@diagnostic(off, derivative_uniformity)
fn edge() -> f32 {
    return fwidth(uv.x);
}

fn shader_main() {
    color = blur(Material_block.taps);
    if (uv.y > 0.5f) {
        color *= edge();
    }
}

@fragment
fn main(input: Input) -> Output {
    uv = input.location0;
    shader_main();
    var output: Output;
    output.location0 = color;
    return output;
}
--- wgsl -DTAPS=int(uv.x)
struct Input {
    @location(0) location0: vec2f,
}

struct Output {
    @location(0) location0: vec4f,
}

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(256) var image_sampler: sampler;
var<private> uv: vec2f;
var<private> color: vec4f;

@diagnostic(off, derivative_uniformity)
fn blur(count: i32) -> vec4f {
    var sum: vec4f = vec4f(0.0f);
    for (var i: i32 = 0i; i < count; i++) {
        sum += textureSample(image, image_sampler, uv + vec2f(f32(i)));
    }
    return sum;
}

@diagnostic(off, derivative_uniformity)
fn edge() -> f32 {
    return fwidth(uv.x);
}

fn shader_main() {
    color = blur(i32(uv.x));
    if (uv.y > 0.5f) {
        color *= edge();
    }
}

@fragment
fn main(input: Input) -> Output {
    uv = input.location0;
    shader_main();
    var output: Output;
    output.location0 = color;
    return output;
}
