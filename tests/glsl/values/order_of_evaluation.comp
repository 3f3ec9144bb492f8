#version 450
layout(binding = 0) buffer Data { int v[64]; };
int calls = 0;
int seen = v[5] + 1;
int triple(inout int s) { s *= 3; return s; }
int pair(int a, int b) { return a * 100 + b; }
bool counted(bool result) { calls++; return result; }
void swap(inout int a, inout int b) { int t = a; a = b; b = t; }
void both(out int a, out int b) { a = 1; b = 2; }

void main() {
    int s = v[2];
    v[32] = pair(s, triple(s)); // = 206
    v[33] = s + triple(s); // = 24
    v[34] = ivec2(s, s++).x + s; // = 37
    v[35] = max(s, s = 1); // = 19
    bool b = counted(v[0] == 1) && counted(true) || counted(true) || counted(true);
    v[36] = b ? calls : -1; // = 2
    int a[3] = int[](10, 20, 30), i = 0;
    a[i++] += 5;
    v[37] = a[0] + i; // = 16
    swap(a[i], a[i + 1]);
    v[38] = a[1] - a[2]; // = 10
    both(i, i);
    v[39] = i; // = 2
    v[40] = (i++, i++, i); // = 4
    v[41] = seen; // = 6
}
