#version 330
struct Light { vec3 color; float range; };
uniform Light light;
in vec4 tint;
out vec4 result;
void main() {
    vec3 a = normalise(tint.xyz);
    float3 b = a;
    float c = saturate(tint.x);
    vec3 d = lerp(a, a, 0.5);
    vec3 e = light.colour;
    vec3 f = mix(tint.xyz, tint, 0.5);
    vec3 g = tint;
    int h = bitCount(3);
    float i = subgroupAdd(1.0);
    float j = sin((tint.x + 1.0);
    float k = 1.0
    result = gl_NumSamples * tint;
}
--- spirv
error[source]: the function `normalise` is not declared
   ╭─[mistakes.frag:7:14]
 6 │ void main() {
 7 │     vec3 a = normalise(tint.xyz);
   ·              ────┬────
   ·                  ╰── not found
 8 │     float3 b = a;
   ╰────
  help: did you mean `normalize`?
error[source]: the type `float3` is not declared
   ╭─[mistakes.frag:8:5]
 7 │     vec3 a = normalise(tint.xyz);
 8 │     float3 b = a;
   ·     ───┬──
   ·        ╰── not found
 9 │     float c = saturate(tint.x);
   ╰────
  help: `float3` is HLSL: in GLSL, write `vec3`
error[source]: the function `saturate` is not declared
    ╭─[mistakes.frag:9:15]
  8 │     float3 b = a;
  9 │     float c = saturate(tint.x);
    ·               ────┬───
    ·                   ╰── not found
 10 │     vec3 d = lerp(a, a, 0.5);
    ╰────
  help: `saturate` is HLSL: in GLSL, write `clamp(x, 0.0, 1.0)`
error[source]: the function `lerp` is not declared
    ╭─[mistakes.frag:10:14]
  9 │     float c = saturate(tint.x);
 10 │     vec3 d = lerp(a, a, 0.5);
    ·              ──┬─
    ·                ╰── not found
 11 │     vec3 e = light.colour;
    ╰────
  help: `lerp` is HLSL: in GLSL, write `mix`
error[source]: `Light` has no field `colour`
   ╭─[mistakes.frag:2:8]
 1 │ #version 330
 2 │ struct Light { vec3 color; float range; };
   ·        ──┬──
   ·          ╰── declared here
 3 │ uniform Light light;
   ╰────
    ╭─[mistakes.frag:11:20]
 10 │     vec3 d = lerp(a, a, 0.5);
 11 │     vec3 e = light.colour;
    ·                    ──────
 12 │     vec3 f = mix(tint.xyz, tint, 0.5);
    ╰────
  help: did you mean `color`?
error[source]: no overload of `mix` takes (vec3, vec4, float)
    ╭─[mistakes.frag:12:28]
 11 │     vec3 e = light.colour;
 12 │     vec3 f = mix(tint.xyz, tint, 0.5);
    ·                            ──┬─
    ·                              ╰── argument 2 is a `vec4`, where `mix(vec3, vec3, float)` takes a `vec3`
 13 │     vec3 g = tint;
    ╰────
  help: use `.xyz` to take its first three components
error[source]: expected `vec3`, but this is `vec4`
    ╭─[mistakes.frag:13:14]
 12 │     vec3 f = mix(tint.xyz, tint, 0.5);
 13 │     vec3 g = tint;
    ·              ──┬─
    ·                ╰── this is `vec4`
 14 │     int h = bitCount(3);
    ╰────
  help: use `.xyz` to take its first three components
error[source]: `bitCount` needs a later version or an extension
    ╭─[mistakes.frag:14:13]
 13 │     vec3 g = tint;
 14 │     int h = bitCount(3);
    ·             ────┬───
    ·                 ╰── not in `#version 330`
 15 │     float i = subgroupAdd(1.0);
    ╰────
  help: start the shader with `#version 400`, or add `#extension GL_ARB_gpu_shader5 : require`
error[source]: `subgroupAdd` needs an extension
    ╭─[mistakes.frag:15:15]
 14 │     int h = bitCount(3);
 15 │     float i = subgroupAdd(1.0);
    ·               ─────┬─────
    ·                    ╰── not in `#version 330`
 16 │     float j = sin((tint.x + 1.0);
    ╰────
  help: add `#extension GL_KHR_shader_subgroup_arithmetic : require`
error[source]: a `)` is missing before `;`
    ╭─[mistakes.frag:16:32]
 15 │     float i = subgroupAdd(1.0);
 16 │     float j = sin((tint.x + 1.0);
    ·                  ┬             ┬
    ·                  │             ╰── expected `)` after this
    ·                  ╰── this `(` is still open
 17 │     float k = 1.0
    ╰────
error[source]: a `;` is missing before `result`
    ╭─[mistakes.frag:17:15]
 16 │     float j = sin((tint.x + 1.0);
 17 │     float k = 1.0
    ·               ─┬─
    ·                ╰── expected `;` after this
 18 │     result = gl_NumSamples * tint;
    ╰────
error[unsupported]: `gl_NumSamples` needs OpenGL's own state, which no other API has
    ╭─[mistakes.frag:18:14]
 17 │     float k = 1.0
 18 │     result = gl_NumSamples * tint;
    ·              ─────────────
 19 │ }
    ╰────
  help: declare a uniform in its place
