#version 460
layout(binding = 2, offset = 8) uniform atomic_uint hits;
layout(binding = 2) uniform atomic_uint bins[2];
out uint result;
void main() {
    result = atomicCounterIncrement(hits) + atomicCounterDecrement(bins[1]) + atomicCounter(hits);
    atomicCounterMax(bins[0], result);
    atomicCounterCompSwap(hits, 1u, 2u);
}
--- gl --relaxed
#version 460

layout(location = 0) out uint result;
layout(binding = 2, offset = 8) uniform atomic_uint hits;
layout(binding = 2, offset = 12) uniform atomic_uint bins[2];

void main() {
    uint _1 = atomicCounterIncrement(hits);
    uint _2 = atomicCounterDecrement(bins[1]) + 1u;
    uint _3 = atomicCounter(hits);
    result = _1 + (_2 - 1u) + _3;
    uint _4 = atomicCounterMax(bins[0], result);
    uint _5 = atomicCounterCompSwap(hits, 1u, 2u);
}
--- glsl --relaxed
#version 450
#extension GL_KHR_memory_scope_semantics : require

layout(location = 0) out uint result;

layout(set = 0, binding = 0, std430) coherent volatile buffer _gl_AtomicCounterBlock_2 {
    uint hits;
    uint bins[2];
};

void main() {
    uint _1 = atomicAdd(hits, 1u);
    uint _2 = atomicAdd(bins[1], -1u);
    uint _3 = atomicLoad(hits, gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
    result = _1 + (_2 - 1u) + _3;
    uint _4 = atomicMax(bins[0], result);
    uint _5 = atomicCompSwap(hits, 1u, 2u);
}
