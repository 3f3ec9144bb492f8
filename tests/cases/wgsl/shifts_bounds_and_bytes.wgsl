// What WGSL defines and SPIR-V leaves open.
struct Data { v: array<u32, 32>, rest: array<u32, 32> }
@group(0) @binding(0) var<storage, read_write> data: Data;

@compute @workgroup_size(1)
fn main() {
    let far = data.rest[1];
    data.v[0] = 1u << far;
    data.v[1] = u32(-8 >> far);
    data.v[2] = data.v[far];
    data.v[3] = unpack4xU8(data.v[7] * 256u).y;
    data.v[far + 2u] = 99u;
}
