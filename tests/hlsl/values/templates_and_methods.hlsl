RWStructuredBuffer<int> v : register(u0);

namespace shapes {
    enum class Kind : uint { Point, Line = 4, Triangle };
    template <typename T, int N = 2>
    struct Sum {
        T values[N];
        T total() { T sum = 0; for (int i = 0; i < N; i++) sum += values[i]; return sum; }
        Sum operator+(Sum other) { Sum both; for (int i = 0; i < N; i++) both.values[i] = values[i] + other.values[i]; return both; }
        T operator[](int index) { return values[index]; }
    };
}
template <typename T> T twice(T x) { return x + x; }
template <> float twice(float x) { return 100; }
template <int N> struct Factorial { static const int value = N * Factorial<N - 1>::value; };
template <> struct Factorial<0> { static const int value = 1; };
struct Counter { int n; void add(int step = 1) { n += step; } static int start() { return 7; } };
struct Named : Counter { int name; int sum() { return n + name; } };
struct State { Named hits; };
struct Packed { uint low : 4; int middle : 5; uint high : 23; };
typedef shapes::Sum<int> Ints;
int count() { static int calls = v[3]; return ++calls; }

[numthreads(1, 1, 1)]
void main() {
    Ints pair = { v[3], v[4] };
    v[32] = twice(pair).total(); // = 14
    v[33] = twice(pair)[1] + twice(1.0f); // = 108
    v[34] = Factorial<5>::value; // = 120
    v[35] = (int)shapes::Kind::Triangle; // = 5
    State state = (State)0;
    state.hits.name = Counter::start();
    state.hits.add();
    state.hits.add(v[10]);
    v[36] = state.hits.sum(); // = 18
    Packed packed = (Packed)0;
    packed.low = v[31];
    packed.middle = -v[3];
    v[37] = packed.low * 100 + packed.high; // = 1500
    v[38] = packed.middle; // = -3
    v[39] = count() * 10 + count(); // = 45
    v[40] = sizeof(State) + sizeof(double2); // = 24
}
