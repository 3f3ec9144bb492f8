#version 430
layout(origin_upper_left) in vec4 gl_FragCoord;
layout(location = 3) uniform vec4 tint = vec4(1.0, 0.5, 0.25, 1.0);
uniform bvec2 flips = bvec2(true, false);
uniform sampler2D sampler;
out vec4 color;
void main() { color = tint * texture(sampler, mix(gl_FragCoord.xy, -gl_FragCoord.xy, flips)); }
--- gl --relaxed
#version 430

layout(origin_upper_left) in vec4 gl_FragCoord;
layout(location = 3) uniform vec4 tint = vec4(1.0, 0.5, 0.25, 1.0);
uniform bvec2 flips = bvec2(true, false);
uniform sampler2D sampler;
layout(location = 0) out vec4 color;

void main() {
    color = tint * texture(sampler, mix(gl_FragCoord.xy, -gl_FragCoord.xy, flips));
}
