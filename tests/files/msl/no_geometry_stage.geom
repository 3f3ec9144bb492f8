#version 450
layout(points) in;
layout(points, max_vertices = 1) out;
void main() { EmitVertex(); }
--- msl
error[unsupported]: MSL cannot express the geometry stage, which Metal does not have
   ╭─[no_geometry_stage.geom:4:6]
 3 │ layout(points, max_vertices = 1) out;
 4 │ void main() { EmitVertex(); }
   ·      ────
   ╰────
