// The buffer starts as v[i] = i.
__kernel void pointers(__global uint *v) {
    uint sum = 0;
    for (__global uint *p = v + 1; p != v + v[10]; p++) sum += *p;
    v[0] = sum;                                               // v[0] = 45
    __global uint *chosen = v[3] > v[4] ? v + 20 : v + 30;
    chosen[-1] = rotate(v[1], v[33]);                         // v[29] = 2
    v[50] = convert_uint_sat(-(int)v[50]);                    // v[50] = 0
    v[51] = convert_int_rtn(-0.25f * v[5]);                   // v[51] = 0xfffffffe
    v[52] = (int)round(v[5] * 0.5f);                          // v[52] = 3
}
