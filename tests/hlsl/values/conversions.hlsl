RWStructuredBuffer<int> v : register(u0);
static const float2 taps[] = { 1, 2, 3, 4, 5, 6 };
static int calls;
float next() { calls += 1; return calls; }
void bump(inout uint x) { x += 1; }
int pick(float x) { return 1; }
int pick(int x) { return 2; }
int pick(uint2 x) { return 3; }
struct Pair { int a; float2 b; };

[numthreads(1, 1, 1)]
void main() {
    int size = v[10];
    size *= 0.5;
    v[32] = size; // = 5
    float2 twice = frac(float2(next(), 1));
    v[33] = calls; // = 1
    v[34] = taps[v[1]].y; // = 4
    uint hash = v[1] << 31;
    v[35] = float(hash) / 0xFFFFFFFF * 100 + 0.5; // = 50
    int seed = v[9];
    bump(seed);
    v[36] = seed; // = 10
    v[37] = dot(int2(v[3], v[4]), 0.5) * 2; // = 7
    v[38] = mad(v[2], v[3], v[4]); // = 10
    float x = -v[5];
    v[39] = fmod(x, 4.0); // = -1
    v[40] = x % 4.0; // = -1
    v[41] = -v[7] % v[3]; // = -1
    v[42] = 7.0 % 3.0; // = 1
    v[43] = sign(-x) / 2 * 10; // = 0
    v[44] = pick(1.5) * 100 + pick(v[1]) * 10 + pick(uint3(1, 2, 3).xy); // = 123
    Pair pair = (Pair)v[7];
    v[45] = pair.a + pair.b.y; // = 14
    v[46] = v[1] << 33; // = 2
    v[47] = 0b101 + 017; // = 20
    v[48] = (v[1] > 0) + (v[2] > 0); // = 2
    v[49] = clamp(v[5], v[9], v[7]); // = 7
    v[50] = smoothstep(v[4], v[0], v[1]) * 32; // = 27
    v[51] = pow(x, 2); // = 25
}
