#version 450
// A call with no effect and no use goes, with its arguments. What they do stays.
layout(location = 0) in float x;
layout(location = 0) out float color;

float twice(float a) { return a * 2.0; }
float paint() { color = x; return x; }

void main() {
    twice(x + 1.0);
    twice(paint());
}
--- glsl
#version 450

layout(location = 0) in float x;
layout(location = 0) out float color;

float twice(float a) {
    return a * 2.0;
}

float paint() {
    color = x;
    return x;
}

void main() {
    paint();
}
