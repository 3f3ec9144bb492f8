// Only validated: it has several kernels, several buffers and arguments by value.
__kernel void saxpy(__global const float *x, __global float *y, float a, int n, char bias) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i] + bias;
}

__kernel void grow(__global float *x) { x[get_global_id(0)] = exp(x[0]); }
