#version 450
layout(constant_id = 1) const float SCALE = 0.0;
layout(local_size_x_id = 2) in;
layout(binding = 0) buffer Data { uint v[4]; float f[4]; bvec2 order; };
void main() {
    v[0] = v[1] / 0u + (v[2] << 40);
    f[0] = log(SCALE);
    f[1] = 1.0 / 0.0;
    f[2] = clamp(f[3], 2.0, 1.0) + 3.402823466e38;
    order = bvec2(v[0] < v[1], v[2] > v[3]);
    if (v[0] == 7u) for (;;) v[1]++;
}
--- wgsl
@id(1) override SCALE: f32 = 0.0f;
@id(2) override constant_2: u32 = 1u;

struct Data {
    v: array<u32, 4>,
    f: array<f32, 4>,
    order: vec2u,
}

@group(0) @binding(0) var<storage, read_write> Data_block: Data;

fn not_finite(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}

fn shader_main() {
    var _1: u32 = 0u;
    var _2: i32 = 40i;
    Data_block.v[0] = Data_block.v[1] / _1 + (Data_block.v[2] << u32(_2));
    var _3: f32 = SCALE;
    Data_block.f[0] = log(_3);
    Data_block.f[1] = not_finite(0x7f800000u);
    var _4: f32 = 2.0f;
    Data_block.f[2] = clamp(Data_block.f[3], _4, 1.0f) + 3.4028234663852886e38f;
    Data_block.order = select(vec2u(0u), vec2u(1u), vec2<bool>((Data_block.v[0] < Data_block.v[1]), Data_block.v[2] > Data_block.v[3]));
    if (Data_block.v[0] == 7u) {
        while (true) {
            Data_block.v[1]++;
        }
    }
}

@compute @workgroup_size(constant_2, 1, 1)
fn main() {
    shader_main();
}
