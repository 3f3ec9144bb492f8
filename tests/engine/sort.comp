#version 450
// Particles: a step of the simulation, then a bitonic sort by depth.
layout(local_size_x = 128) in;
struct Particle { vec3 position; float life; vec3 velocity; uint seed; mat2 spin; bool is_lit; };
layout(binding = 0, std430) coherent buffer Pool { uint count; Particle particles[]; };
layout(binding = 1, std140) uniform Emitter { vec3 gravity; float step; vec3 eye; uint width; };
struct Key { float depth; uint index; };
shared Key keys[128];

float random(inout uint seed) {
    uint high;
    umulExtended(seed, 0x9e3779b9u, high, seed);
    seed = bitfieldReverse(seed ^ high) + 1u;
    return uintBitsToFloat(bitfieldInsert(0x3f800000u, seed, 0, 23)) - 1.0;
}

void order(inout Key a, inout Key b) {
    if (a.depth >= b.depth) return;
    Key first = a;
    a = b;
    b = first;
}

void main() {
    uint id = gl_LocalInvocationID.x;
    for (uint first = gl_WorkGroupID.x * 128u; first < count; first += gl_NumWorkGroups.x * 128u) {
        Particle particle = particles[first + id];
        particle.life = mod(particle.life - step, 4.0);
        particle.velocity += step * gravity + random(particle.seed) - 0.5;
        particle.position += step * particle.velocity;
        particle.spin *= mat2(cos(step), sin(step), -sin(step), cos(step));
        particles[first + id] = particle;
        keys[id] = Key(distance(eye, particle.position), first + id);
        memoryBarrier();
        barrier();
        for (uint size = 2u; size <= width; size <<= 1) {
            for (uint stride = size >> 1; stride > 0u; stride >>= 1) {
                uint other = id ^ stride;
                if (other > id && (id & size) == 0u) order(keys[id], keys[other]);
                else if (other > id) order(keys[other], keys[id]);
                barrier();
            }
        }
        particle = particles[keys[id].index];
        memoryBarrierBuffer();
        barrier();
        particles[first + id] = particle;
    }
}
