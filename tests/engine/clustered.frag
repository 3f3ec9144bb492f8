#version 450
// Forward shading: clusters of lights, three kinds of shadow map, parallax and an alpha test.
layout(location = 0) in vec3 world;
layout(location = 1) centroid in vec2 uv;
layout(location = 2) in mat3 frame;
layout(location = 5) flat in int layer;
layout(location = 0) out vec4 color;
layout(location = 1) out uvec2 pick;
struct Light { vec3 position; float range; vec3 color; int kind; mat4 shadow; };
layout(set = 0, binding = 0) uniform Frame { vec3 eye; float cutoff; uvec3 grid; vec2 poisson[8]; };
layout(set = 0, binding = 1, std430) readonly buffer Lights { Light lights[]; };
layout(set = 0, binding = 2, std430) readonly buffer Clusters { uint masks[][4]; };
layout(set = 0, binding = 3) uniform sampler2DArrayShadow cascades;
layout(set = 0, binding = 4) uniform samplerCubeShadow omni;
layout(set = 0, binding = 5) uniform sampler2DShadow spot;
layout(set = 0, binding = 6) uniform samplerCubeArray probes;
layout(set = 0, binding = 7) uniform usampler2D ids;
layout(set = 0, binding = 8) uniform texture2D maps[3];
layout(set = 0, binding = 12) uniform sampler trilinear;

vec4 map(texture2D image, vec2 at) { return texture(sampler2D(image, trilinear), at); }

float filtered(sampler2DArrayShadow shadows, vec3 at, int cascade) {
    float sum = 0.0;
    for (int i = 0; i < 8; i++) {
        sum += textureGrad(shadows, vec4(at.xy + poisson[i], cascade, at.z), vec2(0), vec2(0));
    }
    return sum / 8.0;
}

float shadow(Light light) {
    vec4 at = light.shadow * vec4(world, 1.0);
    switch (light.kind) {
        case 0: return filtered(cascades, at.xyz, layer);
        case 1: return texture(omni, vec4(world - light.position, at.z));
        case 2: if (at.w <= 0.0) break;
        case 3: return textureProj(spot, at) * dot(textureGather(spot, at.xy, at.z), vec4(0.25));
    }
    return 1.0;
}

vec2 parallax(vec2 at, vec3 view, out float depth) {
    vec2 dx = dFdx(at), dy = dFdy(at);
    depth = 0.0;
    do {
        at -= view.xy / 32.0;
        depth += 1.0 / 32.0;
    } while (depth < textureGrad(sampler2D(maps[2], trilinear), at, dx, dy).r);
    return at;
}

void main() {
    float depth;
    vec3 view = normalize(eye - world);
    vec2 at = parallax(uv, view * frame, depth);
    vec4 albedo = map(maps[0], at);
    if (albedo.a < cutoff) discard;
    vec3 normal = frame * (map(maps[1], at).xyz * 2.0 - 1.0) * (gl_FrontFacing ? 1.0 : -1.0);
    uvec3 cell = uvec3(gl_FragCoord.xy / 64.0, log2(1.0 / gl_FragCoord.w));
    uint cluster = cell.x + grid.x * (cell.y + grid.y * cell.z);
    float level = log2(float(textureSize(probes, 0).x)) * albedo.a;
    vec3 sum = textureLod(probes, vec4(reflect(-view, normal), layer), level).rgb;
    for (uint word = 0u; word < 4u; word++) {
        for (uint mask = masks[cluster][word]; mask != 0u; mask &= mask - 1u) {
            Light light = lights[32u * word + uint(findLSB(mask))];
            vec3 to = light.position - world;
            if (dot(to, to) > light.range * light.range) continue;
            sum += light.color * max(dot(normal, normalize(to)), 0.0) * shadow(light);
        }
    }
    color = any(isnan(sum)) ? vec4(0.0) : vec4(sum * albedo.rgb, albedo.a);
    pick = uvec2(texelFetch(ids, ivec2(gl_FragCoord.xy), 0).r, packHalf2x16(fwidth(at)));
}
