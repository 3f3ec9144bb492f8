#version 100
// With -O too, a loop's head names only its counter, and so does each index.
precision highp float;
uniform vec4 table[8];
uniform sampler2D layers[2];
varying vec2 uv;

void main() {
    float weight = 1.0, last[2];
    bool found = false;
    last[0] = last[1] = 0.0;
    for (int i = 0; i < 4; i++) {
        weight *= table[i * 2 + 1].x;
        last[1] = last[0];
        last[0] = weight;
        if (weight > table[i * 2 + 1].y) {
            found = true;
            break;
        }
    }
    for (int i = 1; i >= 0; i--) {
        weight += texture2D(layers[i], uv).r;
        break;
    }
    gl_FragColor = vec4(weight, last[1], found, 1.0);
}
--- essl -O
#version 100
#ifdef GL_FRAGMENT_PRECISION_HIGH
precision highp float;
precision highp int;
#else
precision mediump float;
#endif

uniform vec4 table[8];
uniform mediump sampler2D layers[2];
varying vec2 uv;

void main() {
    float _1 = 1.0;
    float _2[2];
    float _3[2];
    _3[0] = 0.0;
    _3[1] = 0.0;
    _2[0] = _3[0];
    _2[1] = _3[1];
    bool _4 = false;
    for (mediump int _5 = 0; _5 < 4; _5++) {
        bool _6 = _4;
        float _7 = _1 * table[_5 * 2 + 1].x;
        float _8[2];
        _8[0] = _7;
        _8[1] = _2[0];
        bool _9;
        if (_7 > table[_5 * 2 + 1].y) {
            _1 = _7;
            _2[0] = _8[0];
            _2[1] = _8[1];
            _4 = true;
            break;
        } else {
            _9 = _6;
        }
        _1 = _7;
        _2[0] = _8[0];
        _2[1] = _8[1];
        _4 = _9;
    }
    float _10 = _1;
    for (mediump int _11 = 1; _11 >= 0; _11--) {
        _10 += texture2D(layers[_11], uv).x;
        break;
    }
    gl_FragColor = vec4(_10, _2[1], _4 ? 1.0 : 0.0, 1.0);
}
