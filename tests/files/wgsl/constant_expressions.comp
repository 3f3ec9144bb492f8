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
