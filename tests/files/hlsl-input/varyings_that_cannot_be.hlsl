void overlap([[vk::location(0)]] float2x2 turn : TURN, [[vk::location(1)]] float2 uv : UV) {}
void base([[vk::builtin("BaseVertex")]] out int first : FIRST) { first = 0; }
[numthreads(1, 1, 1)] void task(out uint count : COUNT) { count = 0; }
struct Hit { float2 uv; };
[shader("anyhit")] void hit(inout Hit payload, inout Hit attributes) {}
--- spirv --entry=hit
error[source]: the attributes of a hit can only be read
   ╭─[varyings_that_cannot_be.hlsl:5:58]
 4 │ struct Hit { float2 uv; };
 5 │ [shader("anyhit")] void hit(inout Hit payload, inout Hit attributes) {}
   ·                                                          ──────────
   ╰────
--- spirv --entry=overlap --stage=vertex
error[source]: `turn` and `uv` are both at location 1
   ╭─[varyings_that_cannot_be.hlsl:1:83]
 1 │ void overlap([[vk::location(0)]] float2x2 turn : TURN, [[vk::location(1)]] float2 uv : UV) {}
   ·                                           ──┬─                                    ──
   ·                                             ╰── the other is declared here
 2 │ void base([[vk::builtin("BaseVertex")]] out int first : FIRST) { first = 0; }
   ╰────
--- spirv --entry=base --stage=vertex
error[source]: the built-in `BaseVertex` cannot be an output
   ╭─[varyings_that_cannot_be.hlsl:2:49]
 1 │ void overlap([[vk::location(0)]] float2x2 turn : TURN, [[vk::location(1)]] float2 uv : UV) {}
 2 │ void base([[vk::builtin("BaseVertex")]] out int first : FIRST) { first = 0; }
   ·                                                 ─────
 3 │ [numthreads(1, 1, 1)] void task(out uint count : COUNT) { count = 0; }
   ╰────
--- spirv --entry=task --stage=task
error[source]: `count` is an output, and this stage has none
   ╭─[varyings_that_cannot_be.hlsl:3:42]
 2 │ void base([[vk::builtin("BaseVertex")]] out int first : FIRST) { first = 0; }
 3 │ [numthreads(1, 1, 1)] void task(out uint count : COUNT) { count = 0; }
   ·                                          ─────
 4 │ struct Hit { float2 uv; };
   ╰────
