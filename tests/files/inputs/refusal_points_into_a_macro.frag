#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#define TOTAL(x) subgroupAdd(x)
layout(location = 0) out float result;
float spread(float x) {
    float half_of = x * 0.5;
    return 1.0 + TOTAL(half_of);
}
void main() { result = spread(2.0); }
--- essl version=300
error[unsupported]: GLSL ES 300 cannot express subgroups
   ╭─[refusal_points_into_a_macro.frag:3:18]
 2 │ #extension GL_KHR_shader_subgroup_arithmetic : require
 3 │ #define TOTAL(x) subgroupAdd(x)
   ·                  ───────────
 4 │ layout(location = 0) out float result;
   ╰────
   ╭─[refusal_points_into_a_macro.frag:7:18]
 6 │     float half_of = x * 0.5;
 7 │     return 1.0 + TOTAL(half_of);
   ·                  ──┬──
   ·                    ╰── in this use of `TOTAL`
 8 │ }
   ╰────
  help: GLSL ES 310 can: raise the target's `version`, or leave it out
