#version 450
#extension GL_NV_shader_texture_footprint : enable
#extension GL_EXT_long_vector : require
void main() { textureFootprintNV(); }
--- spirv
warning[source]: the extension `GL_NV_shader_texture_footprint` is not supported [unknown-extension]
   ╭─[unsupported_extensions.frag:2:12]
 1 │ #version 450
 2 │ #extension GL_NV_shader_texture_footprint : enable
   ·            ──────────────────────────────
 3 │ #extension GL_EXT_long_vector : require
   ╰────
error[unsupported]: the extension `GL_EXT_long_vector` is not supported
   ╭─[unsupported_extensions.frag:3:12]
 2 │ #extension GL_NV_shader_texture_footprint : enable
 3 │ #extension GL_EXT_long_vector : require
   ·            ──────────────────
 4 │ void main() { textureFootprintNV(); }
   ╰────
  help: to have glslang read this shader, set `compiler = "glslang"` or pass `--compiler glslang`
error[source]: the function `textureFootprintNV` is not declared
   ╭─[unsupported_extensions.frag:4:15]
 3 │ #extension GL_EXT_long_vector : require
 4 │ void main() { textureFootprintNV(); }
   ·               ─────────┬────────
   ·                        ╰── not found
   ╰────
  help: if an extension that is not supported brings it: to have glslang read this shader, set `compiler = "glslang"` or pass `--compiler glslang`
