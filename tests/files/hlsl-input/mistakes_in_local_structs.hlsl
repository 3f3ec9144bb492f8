float near;

float4 main(float depth : DEPTH) : SV_Target {
    float near = depth;
    struct Functions {
        float fade() { return near; }
        float typo() { return lenght(1); }
    };
    return 0;
}
--- spirv --stage=fragment
error[source]: `near` belongs to the function around this struct
   ╭─[mistakes_in_local_structs.hlsl:6:31]
 5 │     struct Functions {
 6 │         float fade() { return near; }
   ·                               ────
 7 │         float typo() { return lenght(1); }
   ╰────
  help: pass it as an argument
error[source]: the function `lenght` is not declared
   ╭─[mistakes_in_local_structs.hlsl:7:31]
 6 │         float fade() { return near; }
 7 │         float typo() { return lenght(1); }
   ·                               ───┬──
   ·                                  ╰── not found
 8 │     };
   ╰────
  help: did you mean `length`?
