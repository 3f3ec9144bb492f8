//! One small renderer in each language. Both have the same names, so that a test can take either.

use crate::support::Folder;

pub struct Sample {
    pub config: &'static str,
    pub shader: &'static str,
    pub header: &'static str,
    shader_text: &'static str,
    header_text: &'static str,
    pub vec3: &'static str,
    pub vec4: &'static str,
}

pub const GLSL: Sample = Sample {
    config: r#"[workspace]
targets = ["spirv", "hlsl"]
include = ["include"]

[[shader]]
path = "src/lit.frag"
[shader.permutations]
FOG = [false, true]
LEVEL = [1, 2]
"#,
    shader: "src/lit.frag",
    header: "include/surface.glsl",
    shader_text: r#"#version 450
#include "surface.glsl"
layout(location = 0) in float depth;
layout(location = 0) out vec4 result;
layout(set = 1, binding = 3) uniform sampler2D albedo;
layout(binding = 0) uniform Camera { vec3 eye; float exposure; Surface ground; };
void main() {
    Surface surface = Surface(texture(albedo, vec2(depth)).rgb, LEVEL);
    vec3 lit = shade(surface) * SCALED(exposure);
#ifdef FOG
    lit *= fog(depth);
#else
    lit += eye * ground.gloss;
#endif
    // here
    result = vec4(lit, fade(HALF));
}
"#,
    header_text: "#pragma once
#define SCALED(value) (fade(value) * 2.0)
const float HALF = 1.0 / 2.0;
struct Surface {
    vec3 color;
    float gloss; // From 0 to 1.
};
float fade(float amount) { return amount * amount; }
vec3 fade(vec3 amount) { return amount * 0.5; }
// How much light
// gets through.
float fog(float depth) {
    return exp(-0.25 * depth);
}
vec3 shade(Surface surface) {
    return fade(surface.color) * surface.gloss;
}
",
    vec3: "vec3",
    vec4: "vec4",
};

pub const HLSL: Sample = Sample {
    config: r#"[workspace]
targets = ["spirv", "hlsl"]
include = ["include"]

[[shader]]
path = "src/lit.ps.hlsl"
[shader.permutations]
FOG = [false, true]
LEVEL = [1, 2]
"#,
    shader: "src/lit.ps.hlsl",
    header: "include/surface.hlsli",
    shader_text: r#"// A pixel shader.
#include "surface.hlsli"

SamplerState smooth : register(s1);
Texture2D albedo : register(t3, space1);
cbuffer Camera : register(b0) { float3 eye; float exposure; Surface ground; };
float4 main(float depth : DEPTH) : SV_Target {
    Surface surface = { albedo.Sample(smooth, depth).rgb, LEVEL };
    float3 lit = shade(surface) * SCALED(exposure);
#ifdef FOG
    lit *= fog(depth);
#else
    lit += eye * ground.gloss;
#endif
    // here
    return float4(lit, fade(HALF));
}
"#,
    header_text: "#pragma once
#define SCALED(value) (fade(value) * 2.0)
static const float HALF = 1.0 / 2.0;
struct Surface {
    float3 color;
    float gloss; // From 0 to 1.
};
float fade(float amount) { return amount * amount; }
float3 fade(float3 amount) { return amount * 0.5; }
// How much light
// gets through.
float fog(float depth) {
    return exp(-0.25 * depth);
}
float3 shade(Surface surface) {
    return fade(surface.color) * surface.gloss;
}
",
    vec3: "float3",
    vec4: "float4",
};

pub const BOTH: [Sample; 2] = [HLSL, GLSL];

impl Sample {
    pub fn folder(&self) -> Folder {
        Folder::new(&[
            ("workspace.toml", self.config),
            (self.shader, self.shader_text),
            (self.header, self.header_text),
        ])
    }

    /// With no `workspace.toml`, and so with no include path and no axes.
    pub fn loose_folder(&self) -> Folder {
        let shader =
            self.shader_text.replace("#include \"", "#include \"../include/").replace("LEVEL", "1");
        Folder::new(&[(self.shader, &shader), (self.header, self.header_text)])
    }

    pub fn in_shader(&self, line: usize) -> String {
        format!("{}:{line}", self.shader)
    }

    pub fn in_header(&self, line: usize) -> String {
        format!("{}:{line}", self.header)
    }
}
