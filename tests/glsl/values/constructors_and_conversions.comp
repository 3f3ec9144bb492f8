#version 450
layout(binding = 0) buffer Data { int v[64]; };
struct Span { vec2 ends; bool is_open; };
int kind(float x) { return 1; }
int kind(double x) { return 2; }
int kind(ivec2 x) { return 3; }

void main() {
    mat3 grown = mat3(mat2(v[1], v[2], v[3], v[4]));
    v[32] = int(grown[1][0] * 10 + grown[2][2] + grown[2][0]); // = 31
    v[33] = int(mat2(v[2])[1].y * 4 + mat2(v[2])[1].x); // = 8
    v[34] = int((vec2(1, 2) * mat3x2(1, 2, 3, 4, 5, 6)).z) + v[0]; // = 17
    v[35] = ivec3(vec2(-1.75, v[7]), vec4(9)).x; // = -1
    v[36] = int(bvec2(v[0], 0.5).y) + int(bool(v[0])); // = 1
    v[37] = kind(v[1]) * 10 + kind(ivec2(1)); // = 13
    v[38] = int(v[1] - 2 < 1u); // = 0
    Span spans[] = {{vec2(1, 2), true}, Span(vec2(v[1], 2), true)};
    v[39] = int(spans[0] == spans[1]) + spans.length(); // = 3
    ivec4 lanes = ivec4(0);
    lanes.wx = ivec2(v[4], v[5]);
    lanes.zyx[v[1]] = 7;
    v[40] = lanes.x * 100 + lanes.y * 10 + lanes.w; // = 574
    v[41] = 0xFFFFFFFF + 010; // = 7
    const int size = int(sqrt(16.0) + length(vec2(3, 4)));
    v[42] = int[size](1, 2, 3, 4, 5, 6, 7, 8, 9)[v[8]]; // = 9
}
