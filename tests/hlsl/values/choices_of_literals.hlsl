// A `?:` between literals has no type until it is used.
RWStructuredBuffer<int> v : register(u0);

[numthreads(1, 1, 1)]
void main() {
    int3 signs = int3(v[1], -v[1], -v[1]);
    int3 turned = (signs > 0 ? 5 : 7).zxy;
    v[32] = turned.x * 100 + turned.y * 10 + turned.z; // = 757
    v[33] = (signs > 0 ? 5 : 7).y; // = 7
    v[34] = (float)(signs > 0 ? 0.5 : 0) * 4; // = 2
    v[35] = (signs > 0 ? 5 : 7)[v[2]]; // = 7
    v[36] = dot((v[1] > 0 ? 2 : 3).xxx, signs); // = -2
    v[37] = (-(signs > 0 ? 5 : 7)).yx.y; // = -5
    int2 cut = (int2)(signs < 0 ? 1 : 2);
    v[38] = cut.x * 10 + cut.y; // = 21
    v[39] = ((int2x2)(signs.xyzx > 0 ? 1 : 2))[1].y; // = 1
    v[40] = ((int2x2)(v[1] > 0 ? 3 : 4))[1].x; // = 3
    v[41] = float4(signs > 0 ? 1.5 : 2.5, 1).y * 2; // = 5
    v[42] = ((signs > 0 ? 1 : 2) + (signs.zyx > 0 ? 10 : 20)).z; // = 12
    v[43] = (signs > 0 ? (signs.zyx > 0 ? 1 : 2) : (v[1] > 0 ? 3 : 4)).yx.y; // = 2
    v[44] = ((signs > 0 ? 1 : 2) / 2.0).x * 4; // = 2
    v[45] = (v[1] > 0 ? (signs > 0 ? 1 : 2) : 3).zx.y; // = 1
}
