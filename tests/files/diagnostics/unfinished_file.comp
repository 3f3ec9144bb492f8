#version 450
void main() {
--- spirv
error[source]: the source ends in the middle of a declaration
   ╭─[unfinished_file.comp:2:13]
 1 │ #version 450
 2 │ void main() {
   ·             ─
   ╰────
