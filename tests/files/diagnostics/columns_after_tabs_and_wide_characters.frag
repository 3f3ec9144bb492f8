#version 450
layout(location = 0) out vec4 color;
void main() {
	/* 色 */	float shade = 0.5;
	/* 色 */	color = vec4(shaed);
}
--- spirv
error[source]: `shaed` is not declared
   ╭─[columns_after_tabs_and_wide_characters.frag:5:23]
 4 │     /* 色 */    float shade = 0.5;
 5 │     /* 色 */    color = vec4(shaed);
   ·                              ──┬──
   ·                                ╰── not found
 6 │ }
   ╰────
  help: did you mean `shade`?
