RWStructuredBuffer<int> v : register(u0);

int peek();
void poke();

struct Base {
    int count;
    int calls() { static int total = 0; return ++total; }
    void add(int step = 1) { count += step; }
};

struct State : Base {
    int other;
    int seen_outside() { add(5); return peek(); }
    int changed_outside() { poke(); return other; }
    int after_poke() const { poke(); return other; }
    template <typename T> T twice(T x) { add(); return x * count; }
};

struct Row { State cells[2]; };

static State state;
static Row rows[2];
groupshared State shared_state;
static int first = state.twice(2);

int peek() { return state.count; }
void poke() { state.other += 7; }

[numthreads(1, 1, 1)]
void main() {
    v[32] = first; // = 2
    v[33] = state.seen_outside(); // = 6
    v[34] = state.changed_outside(); // = 7
    v[35] = state.after_poke(); // = 14
    v[36] = state.other; // = 14
    int index = 1;
    rows[index].cells[index--].add(3);
    v[37] = rows[1].cells[1].twice(10); // = 40
    v[38] = rows[index].cells[1].count; // = 0
    shared_state.count = 2;
    shared_state.add();
    v[39] = shared_state.count; // = 3
    State local = state;
    local.calls();
    shared_state.calls();
    v[40] = state.calls(); // = 3
}
