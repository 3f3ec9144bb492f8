struct Cell {
    int value;
    int set(int next);
};

RWStructuredBuffer<Cell> v : register(u0);

int Cell::set(int next) {
    value = next;
    return v[32].value;
}

[numthreads(1, 1, 1)]
void main() {
    v[32].set(4); // = 4
    v[33].value = v[32].set(4 + 0 * v[32].set(9)) + v[32].set(4); // = 8
}
