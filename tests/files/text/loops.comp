#version 450
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer Data { int v[]; };

int next(inout int state) { return state *= 3; }

void main() {
    int sum = 0;
    [[unroll]] for (int i = 0; i < 4 && v[i] > 0; i++) sum += v[i];
    do { sum--; } while (sum > 100);
    for (int i = 0; i < 8; i += sum > 0 ? next(sum) : 1) {
        switch (v[i]) {
            case 0: continue;
            case 1: sum++;
            default: sum *= 2;
            case 2: sum--; break;
        }
        [[flatten]] if (sum < 0) v[i] = sum; else if (sum > 9) v[i] = 9;
    }
    int limit = sum > 3 ? v[0] + 1 : v[1];
    v[sum++] = limit + next(limit);
}
--- glsl
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer Data {
    int v[];
};

int next(inout int state) {
    int _1 = state * 3;
    state = _1;
    return _1;
}

void main() {
    int sum = 0;
    [[unroll]] for (int i = 0; i < 4 && v[i] > 0; i++) {
        sum += v[i];
    }
    do {
        sum--;
    } while (sum > 100);
    int i = 0;
    int _1;
    bool _2 = false;
    while (true) {
        if (_2) {
            if (sum > 0) {
                int param = sum;
                int _3 = next(param);
                sum = param;
                _1 = _3;
            } else {
                _1 = 1;
            }
            i += _1;
        }
        _2 = true;
        if (i >= 8) {
            break;
        }
        switch (v[i]) {
            case 0: {
                continue;
            }
            case 1: {
                sum++;
            }
            default: {
                sum *= 2;
            }
            case 2: {
                sum--;
                break;
            }
        }
        [[flatten]] if (sum < 0) {
            v[i] = sum;
        } else if (sum > 9) {
            v[i] = 9;
        }
    }
    int limit = sum > 3 ? v[0] + 1 : v[1];
    int _4 = sum;
    sum = _4 + 1;
    int _5 = limit;
    int param = limit;
    int _6 = next(param);
    limit = param;
    v[_4] = _5 + _6;
}
--- hlsl
// For shader model 5.0.

RWByteAddressBuffer Data_data : register(u0);

int next(inout int state) {
    int _1 = state * 3;
    state = _1;
    return _1;
}

void shader_main() {
    int sum = 0;
    [unroll] for (int i = 0; i < 4 && int(Data_data.Load(uint(i) * 4u)) > 0; i++) {
        sum += int(Data_data.Load(uint(i) * 4u));
    }
    do {
        sum--;
    } while (sum > 100);
    int i_2 = 0;
    int _1 = 0;
    bool _2 = false;
    while (true) {
        if (_2) {
            if (sum > 0) {
                int param = sum;
                int _3 = next(param);
                sum = param;
                _1 = _3;
            } else {
                _1 = 1;
            }
            i_2 += _1;
        }
        _2 = true;
        if (i_2 >= 8) {
            break;
        }
        int _4 = int(Data_data.Load(uint(i_2) * 4u));
        bool _5 = false;
        switch (_4) {
            case 0: {
                _5 = true;
                break;
            }
            default: {
                bool _6 = _4 == 1;
                if (_6) {
                    sum++;
                }
                _6 = _6 || _4 != 2;
                if (_6) {
                    sum *= 2;
                }
                sum--;
                break;
            }
        }
        if (_5) {
            continue;
        }
        [flatten] if (sum < 0) {
            Data_data.Store(uint(i_2) * 4u, uint(sum));
        } else if (sum > 9) {
            Data_data.Store(uint(i_2) * 4u, uint(9));
        }
    }
    int limit = sum > 3 ? int(Data_data.Load(0u)) + 1 : int(Data_data.Load(4u));
    int _7 = sum;
    sum = _7 + 1;
    int _8 = limit;
    int param = limit;
    int _9 = next(param);
    limit = param;
    Data_data.Store(uint(_7) * 4u, uint(_8 + _9));
}

[numthreads(1, 1, 1)]
void main() {
    shader_main();
}
