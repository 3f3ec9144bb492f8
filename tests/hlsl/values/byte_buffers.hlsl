RWByteAddressBuffer v : register(u0);
struct Record { int id; int2x2 grid; bool flag; };

[numthreads(1, 1, 1)]
void main() {
    Record record = v.Load<Record>(8);
    v.Store(4 * 32, record.id); // = 2
    v.Store(4 * 33, record.grid[0][1]); // = 5
    v.Store(4 * 34, record.flag); // = 1
    v.Store(4 * 35, v.Load3(40).z); // = 12
    uint size;
    v.GetDimensions(size);
    v.Store(4 * 36, size); // = 256
}
