RWStructuredBuffer<uint> counts : register(u0);
[numthreads(4, 1, 1)] void blur() { counts[0] = 1; }
