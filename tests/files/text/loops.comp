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
    bool _1 = false;
    while (true) {
        if (_1) {
            int _2 = sum;
            int _3;
            if (_2 > 0) {
                int _4 = next(sum);
                _3 = _4;
            } else {
                _3 = 1;
            }
            i += _3;
        }
        _1 = true;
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
    int _5 = sum;
    sum = _5 + 1;
    int _6 = limit;
    int _7 = next(limit);
    v[_5] = _6 + _7;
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
    bool _1 = false;
    while (true) {
        if (_1) {
            int _2 = sum;
            int _3 = 0;
            if (_2 > 0) {
                int _4 = next(sum);
                _3 = _4;
            } else {
                _3 = 1;
            }
            i_2 += _3;
        }
        _1 = true;
        if (i_2 >= 8) {
            break;
        }
        int _5 = int(Data_data.Load(uint(i_2) * 4u));
        bool _6 = false;
        switch (_5) {
            case 0: {
                _6 = true;
                break;
            }
            default: {
                bool _7 = _5 == 1;
                if (_7) {
                    sum++;
                }
                _7 = _7 || _5 != 2;
                if (_7) {
                    sum *= 2;
                }
                sum--;
                break;
            }
        }
        if (_6) {
            continue;
        }
        [flatten] if (sum < 0) {
            Data_data.Store(uint(i_2) * 4u, uint(sum));
        } else if (sum > 9) {
            Data_data.Store(uint(i_2) * 4u, uint(9));
        }
    }
    int limit = sum > 3 ? int(Data_data.Load(0u)) + 1 : int(Data_data.Load(4u));
    int _8 = sum;
    sum = _8 + 1;
    int _9 = limit;
    int _10 = next(limit);
    Data_data.Store(uint(_8) * 4u, uint(_9 + _10));
}

[numthreads(1, 1, 1)]
void main() {
    shader_main();
}
