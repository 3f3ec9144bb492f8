RWStructuredBuffer<int> v : register(u0);

struct Functions { int twice(int x) { return 100; } };
static const int scale = 50;

template <typename T> int size_of() { return sizeof(T); }
template <typename T> int wrapped_size() {
    struct Wrapper { T a, b; };
    return size_of<Wrapper>();
}

template <typename F> int at_nine(F function) { return function(9); }

typedef struct { int a; } Narrow;
typedef struct { int3 a; } Wide;

int counted(int start) {
    struct Counter {
        int count;
        int next() { return count++; }
    };
    Counter counter = { start };
    counter.next();
    return counter.next();
}

int counted(float start) {
    struct Counter {
        int count;
        int next() { return count--; }
    };
    Counter counter = { (int)start };
    counter.next();
    return counter.next();
}

[numthreads(1, 1, 1)]
void main() {
    Functions outer;
    const int scale = 3, field = 7;
    typedef int2 Pair;
    struct Functions {
        int field;
        int both(Pair pair) { return twice(pair.x) + scale * pair.y + field; }
        int twice(int x) {
            struct Inner { static int add(int a, int b) { return a + b + scale - 3; } };
            return Inner::add(x, x);
        }
        void set(inout int other) { other = 2; field += 1; }
        int operator()(int x) { return -x; }
    };
    Functions functions = { 1000 };
    v[32] = functions.both(int2(2, 10)); // = 1034
    v[33] = outer.twice(1); // = 100
    v[34] = functions(4); // = -4
    v[35] = counted(5); // = 6
    v[36] = counted(5.0f); // = 4
    v[37] = wrapped_size<int>(); // = 8
    v[38] = wrapped_size<int3>(); // = 24
    {
        struct Same { int get() { return 1; } } first;
        v[39] = first.get(); // = 1
    }
    {
        struct Same { int get() { return 2; } } second;
        v[40] = second.get(); // = 2
    }
    v[41] = size_of<Narrow>(); // = 4
    v[42] = size_of<Wide>(); // = 12
    v[43] = at_nine(functions); // = -9
    functions.set(functions.field);
    v[44] = functions.field; // = 2
}
