RWStructuredBuffer<int> v : register(u0);

struct Cursor {
    RWStructuredBuffer<int> data;
    int at;
    int next() { return data[at++]; }
};
Cursor open(RWStructuredBuffer<int> data, int at) { Cursor cursor = { data, at }; return cursor; }
void put(RWStructuredBuffer<int> to, int at, int value) { to[at] = value; }
static RWStructuredBuffer<int> kept = v;

[numthreads(1, 1, 1)]
void main() {
    Cursor cursor = open(v, 5);
    int first = cursor.next();
    v[32] = first * 10 + cursor.next(); // = 56
    RWStructuredBuffer<int> alias = cursor.data;
    put(alias, 33, 9);
    v[33] = kept[33]; // = 9
}
