typedef struct { char c; short s; float f; long l; } Record;
__constant int table[4] = {3, 1, 4, 1};

__attribute__((noinline)) int twice(__global int *p, int i) { return p[i] * 2; }

// The buffer starts as v[i] = i.
__kernel void mixed(__global int *v) {
    int squares[8], sum = 0;
    for (int i = 0; i < 8; i++) squares[i] = v[i] * v[i];
    for (int i = 0; i < v[7]; i++) {
        if (i == v[3]) continue;
        sum += squares[i] + table[i & 3];
        if (sum > v[60] * 2) break;
    }
    v[8 + get_global_id(0)] = sum;                            // v[8] = 98
    v[9] = twice(v, 20);                                      // v[9] = 40
    v[10] = convert_int_rte(v[5] * 0.5f);                     // v[10] = 2
    v[11] = convert_uchar_sat(v[63] * v[62]);                 // v[11] = 255
    v[12] = as_int(convert_float_rtz(0x7fffffff - v[1]));     // v[12] = 0x4effffff
    v[13] = as_int(convert_float_rtp(16777216 + v[1]));       // v[13] = 0x4b800001

    __global Record *records = (__global Record *)(v + 16);
    records[v[1]].c = -1;
    records[v[1]].s = 7;                                      // v[20] = 0x700ff
    records[v[1]].l = records[0].l + 1;                       // v[22] = 19, v[23] = 19

    int4 four = ((__global int4 *)v)[1];
    float4 roots = sqrt(convert_float4(four * four));
    ((__global int4 *)v)[9] = convert_int4_rte(roots);        // v[36] = 4, v[37] = 5
                                                              // v[38] = 6, v[39] = 7
    atomic_add(&v[40], get_global_size(0) + 5);               // v[40] = 46
    v[41] = clz(v[41]) + max(v[2], v[42]) + popcount(v[63]);  // v[41] = 74

    __local int common[4];
    common[get_local_id(0)] = v[43];
    barrier(CLK_LOCAL_MEM_FENCE);
    v[44] = common[0];                                        // v[44] = 43
}
