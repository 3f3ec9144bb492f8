RWStructuredBuffer<int> v : register(u0);

[numthreads(1, 1, 1)]
void main() {
    float4x4 ones = (float4x4)1;
    v[32] = ones[0][1] + v[0]; // = 1
    float2x2 a = float2x2(v[1], 2, 3, 4), b = float2x2(5, 6, 7, v[8]);
    v[33] = (a * b)[0][1]; // = 12
    v[34] = mul((int2x2)a, (int2x2)b)[0][1]; // = 22
    v[35] = mul(float2x2(1, 2, 3, 4), float2(1, 10)).y; // = 43
    v[36] = mul(int2(1, 10), (int2x2)a).y; // = 42
    float3x4 m = float3x4(1, 2, 3, v[4], 5, 6, 7, 8, 9, 10, 11, 12);
    v[37] = m._m03_m13_m23.y; // = 8
    m._21_12 = float2(50, 60);
    v[38] = m[1][0] - m[0][1]; // = -10
    v[39] = ((float2x2)m)._22; // = 6
    int2x3 whole = { v[1], 2, 3, 4, 5, 6 };
    v[40] = mul(whole, transpose(whole))[1][0]; // = 32
    v[41] = all(a < b) + 2 * any(a > 3); // = 3
    v[42] = mul((int3x4)m, int3(1, 0, 1)).z; // = 20
}
