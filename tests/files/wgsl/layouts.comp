#version 450
struct Light { vec3 direction; float range; };
layout(std140, binding = 0) uniform Scene {
    float weights[3];
    mat2 turn;
    layout(row_major) mat3x4 bones;
    Light light;
};
layout(std430, binding = 1) buffer Bins { uint count; uvec2 pair; vec4 items[]; };
layout(push_constant) uniform Push { layout(offset = 8) int at; };
void main() {
    uint slot = atomicAdd(count, 1u) + atomicCompSwap(pair.y, 0u, count);
    Light copy = light;
    items[slot % items.length()] = bones * copy.direction + bones[at] * weights[at] + turn[1].xyxy;
}
--- wgsl
struct Padded {
    @size(16) value: f32,
}

struct Padded_g2 {
    @size(16) value: vec2f,
}

struct Light {
    direction: vec3f,
    range: f32,
}

struct Scene {
    weights: array<Padded, 3>,
    turn: array<Padded_g2, 2>,
    bones: mat4x3f,
    light: Light,
}

struct Bins {
    @size(8) count: atomic<u32>,
    pair: array<atomic<u32>, 2>,
    items: array<vec4f>,
}

struct Push {
    @size(8) _p: u32,
    at: i32,
}

@group(0) @binding(0) var<uniform> Scene_block: Scene;
@group(0) @binding(1) var<storage, read_write> Bins_block: Bins;
@group(0) @binding(255) var<uniform> Push_block: Push;

fn shader_main() {
    let _1 = atomicAdd(&Bins_block.count, 1u);
    let _2 = atomicLoad(&Bins_block.count);
    let _3 = 0u;
    var _4: u32;
    var _5: bool;
    loop {
        let _6 = atomicCompareExchangeWeak(&Bins_block.pair[1], _3, _2);
        _4 = _6.old_value;
        _5 = !_6.exchanged;
        continuing {
            break if !(_5 && _4 == _3);
        }
    }
    var slot: u32 = _1 + _4;
    var copy: Light = Light(Scene_block.light.direction, Scene_block.light.range);
    Bins_block.items[slot % u32(i32(arrayLength(&Bins_block.items)))] = transpose(Scene_block.bones) * copy.direction + vec4f(Scene_block.bones[0][Push_block.at], Scene_block.bones[1][Push_block.at], Scene_block.bones[2][Push_block.at], Scene_block.bones[3][Push_block.at]) * Scene_block.weights[Push_block.at].value + Scene_block.turn[1].value.xyxy;
}

@compute @workgroup_size(1, 1, 1)
fn main() {
    shader_main();
}
