#version 110
void main() {}
--- spirv
error[source]: version 110 has no compute stage
   ╭─[stage_in_an_early_version.comp:1:10]
 1 │ #version 110
   ·          ───
 2 │ void main() {}
   ╰────
  help: start the shader with `#version 460`
