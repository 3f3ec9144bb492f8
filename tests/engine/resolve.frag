#version 450
// A resolve with decals: samples, gathers, integer images and depth.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec3 color;
layout(depth_greater) out float gl_FragDepth;
layout(binding = 0) uniform sampler2DMS samples;
layout(binding = 1) uniform sampler2D depth;
layout(binding = 2) uniform sampler2D ramp;
layout(binding = 3) uniform usampler2D materials;
layout(binding = 4) uniform sampler3D fog;
layout(binding = 5) uniform sampler2DArray curves;
layout(binding = 6) uniform Post { mat4 to_world; ivec2 offsets[4]; float exposure; };

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 4; i++) sum += texelFetch(samples, pixel, i).rgb;
    vec4 depths = textureGatherOffset(depth, uv, offsets[pixel.x & 3]);
    vec4 world = to_world * vec4(uv * 2.0 - 1.0, min(depths.x, depths.w), 1.0);
    uint material = texelFetch(materials, pixel, 0).r;
    sum *= textureProj(fog, world, 1.0).a * textureLod(ramp, vec2(exposure, 0.5), 0.0).rgb;
    sum.g = texture(curves, vec3(sum.gb, bitfieldExtract(material, 4, 4))).r;
    color = pow(sum / (1.0 + sum), vec3(1.0 / 2.2));
    gl_FragDepth = max(gl_FragCoord.z, depths.y);
}
