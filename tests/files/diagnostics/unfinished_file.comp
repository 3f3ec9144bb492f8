#version 450
void main() {
--- spirv
error[source]: a `}` is missing
   ╭─[unfinished_file.comp:2:13]
 1 │ #version 450
 2 │ void main() {
   ·             ┬┬
   ·             │╰── this `{` is still open
   ·             ╰── expected `}` after this
   ╰────
