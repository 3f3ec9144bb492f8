#version 450
uniform sampler2DRect image;
out vec4 color;
void main() { color = texture(image, gl_FragCoord.xy); }
--- spirv --env=vulkan1.1
error[unsupported]: Vulkan does not have rectangle textures
  note: at rectangle_in_vulkan.frag
  help: the `gl` target does
--- gl
#version 330

uniform sampler2DRect image;
layout(location = 0) out vec4 color;

void main() {
    color = texture(image, gl_FragCoord.xy);
}
