#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Out { vec2 turned; };
struct Cell { bvec2 open; float cost; };
shared bool done;
shared Cell cells[2];
const mat2 turns[2] = mat2[](mat2(1, 0, 0, 1), mat2(0, 1, -1, 0));
const float costs[2] = float[](1.0, 3.0);

void main() {
    uint i = gl_LocalInvocationIndex;
    cells[i] = Cell(bvec2(i == 0, true), costs[i]);
    done = true;
    barrier();
    Cell other = cells[1 - i];
    if (done && other.open.x) turned = turns[i] * vec2(other.cost);
}
--- msl
// For MSL 2.0.
// Dispatch it with threadgroups of (2, 1, 1).
#include <metal_stdlib>

using namespace metal;

struct Out {
    float2 turned; // offset 0
};

struct Cell {
    ushort2 open;
    float cost;
};

template <typename Element, size_t Length>
struct Array {
    Element at[Length];
};

constant Array<float, 2> table = Array<float, 2>{{1.0f, 3.0f}};

struct Cell_g2 {
    bool2 open;
    float cost;
};

static inline __attribute__((always_inline))
void shader_main(device Out& Out_data, threadgroup Array<Cell, 2>& cells, threadgroup ushort& done, thread uint& gl_LocalInvocationIndex) {
    uint i = gl_LocalInvocationIndex;
    Cell_g2 _1 = Cell_g2{bool2(i == 0u, true), table.at[i]};
    cells.at[i].open = ushort2(_1.open);
    cells.at[i].cost = _1.cost;
    done = ushort(true);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    uint _2 = 1u - i;
    Cell_g2 other = Cell_g2{bool2(cells.at[_2].open), cells.at[_2].cost};
    if (bool(done) && other.open.x) {
        Array<float2x2, 2> _3 = Array<float2x2, 2>{{float2x2(float2(1.0f, 0.0f), float2(0.0f, 1.0f)), float2x2(float2(0.0f, 1.0f), float2(-1.0f, 0.0f))}};
        Out_data.turned = _3.at[i] * float2(other.cost);
    }
}

kernel void main0(
    device Out& Out_data [[buffer(0)]],
    uint thread_index_in_threadgroup [[thread_index_in_threadgroup]]) {
    uint gl_LocalInvocationIndex = {};
    threadgroup ushort done;
    threadgroup Array<Cell, 2> cells;
    gl_LocalInvocationIndex = thread_index_in_threadgroup;
    shader_main(Out_data, cells, done, gl_LocalInvocationIndex);
}
