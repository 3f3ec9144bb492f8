override gain: f32;
@fragment fn main() -> @location(0) vec4f { return vec4f(gain); }
--- wgsl
@id(0) override gain: f32;

struct Output {
    @location(0) location0: vec4f,
}

var<private> global: vec4f;

fn shader_main() {
    global = vec4f(gain);
}

@fragment
fn main() -> Output {
    shader_main();
    var output: Output;
    output.location0 = global;
    return output;
}
--- msl
// For MSL 2.0.
#include <metal_stdlib>

using namespace metal;

struct Output {
    float4 color0 [[color(0)]];
};

#ifndef KILN_CONSTANT_0
constant float function_constant_0 [[function_constant(0)]];
#endif

#ifdef KILN_CONSTANT_0
constant float gain = KILN_CONSTANT_0;
#else
constant float gain = function_constant_0;
#endif

static inline __attribute__((always_inline))
void shader_main(thread float4& unnamed) {
    unnamed = float4(gain);
}

fragment Output main0() {
    float4 unnamed = {};
    shader_main(unnamed);
    Output out = {};
    out.color0 = unnamed;
    return out;
}
--- hlsl
error[unsupported]: `gain` has no default, which `hlsl` cannot express
   ╭─[override_with_no_default.wgsl:1:10]
 1 │ override gain: f32;
   ·          ──┬─
   ·            ╰── declared here
 2 │ @fragment fn main() -> @location(0) vec4f { return vec4f(gain); }
   ╰────
  help: give it a default, or a value with `--specialize gain=VALUE`
--- hlsl --specialize=gain=0.5
// For shader model 5.0.

struct Output {
    float4 m0 : SV_Target0;
};

static float4 global;

void shader_main() {
    global = (float4)0.5f;
}

Output main() {
    shader_main();
    Output output = (Output)0;
    output.m0 = global;
    return output;
}
