#version 450
// Skinning, morph targets and instancing, with push constants and a block of varyings.
layout(constant_id = 0) const bool HAS_MORPHS = true;
layout(constant_id = 1) const int MORPH_COUNT = 4;
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 tangent;
layout(location = 2) in uint packed_normal;
layout(location = 3) in uvec4 joints;
layout(location = 4) in vec4 weights;
layout(location = 5) in mat4 instance;
layout(location = 0) out Surface {
    vec3 world;
    mat3 frame;
    vec4 shadow[2];
    flat uint material;
    noperspective vec2 screen;
} surface;
invariant gl_Position;
struct Cascade { mat4 matrix; vec3 bias; float split; };
layout(set = 0, binding = 0, std140) uniform Camera {
    mat4 view_projection;
    mat3 normal_view;
    vec3 eye;
    float time;
    mat2 jitter;
    float morph_weights[8];
    Cascade cascades[2];
    bool is_mirrored;
} camera;
layout(set = 1, binding = 0, std430, row_major) readonly buffer Bones { mat4x3 bones[]; };
layout(set = 1, binding = 1) uniform sampler2DArray morphs;
layout(push_constant) uniform Draw { layout(offset = 16) uint first_bone; uint material; } draw;

vec3 decode_octahedron(vec2 e) {
    vec3 n = vec3(e, 1.0 - abs(e.x) - abs(e.y));
    n.xy += mix(vec2(max(-n.z, 0.0)), vec2(min(n.z, 0.0)), greaterThanEqual(n.xy, vec2(0.0)));
    return normalize(n);
}

void main() {
    vec3 local = position;
    if (HAS_MORPHS) {
        int width = textureSize(morphs, 0).x;
        for (int i = 0; i < MORPH_COUNT; i++) {
            ivec3 at = ivec3(gl_VertexIndex % width, gl_VertexIndex / width, i);
            local += camera.morph_weights[i] * texelFetch(morphs, at, 0).xyz;
        }
    }
    mat4x3 skin = mat4x3(0.0);
    for (int i = 0; i < 4; i++) skin += bones[draw.first_bone + joints[i]] * weights[i];
    mat4 model = instance * mat4(skin);
    vec4 world = model * vec4(local, 1.0);
    mat3 normals = transpose(inverse(mat3(model)));
    vec3 n = normals * decode_octahedron(unpackSnorm2x16(packed_normal));
    vec3 t = mat3(model) * tangent.xyz;
    surface.world = world.xyz;
    surface.frame = mat3(t, cross(n, t) * (camera.is_mirrored ? -tangent.w : tangent.w), n);
    for (int i = 0; i < 2; i++) {
        Cascade cascade = camera.cascades[i];
        surface.shadow[i] = cascade.matrix * vec4(world.xyz + cascade.bias * n, 1.0);
    }
    surface.material = draw.material + uint(gl_InstanceIndex);
    gl_Position = camera.view_projection * world;
    gl_Position.xy = camera.jitter * gl_Position.xy;
    surface.screen = gl_Position.xy / gl_Position.w;
}
