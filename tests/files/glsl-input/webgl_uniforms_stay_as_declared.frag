#ifdef GL_ES
precision mediump float;
#endif
struct Light { vec3 color; bool is_on; };
struct Material { sampler2D albedo; vec3 tint; };
uniform Light lights[2];
uniform Material material;
uniform bool inverts;
varying vec2 uv;
void main() {
    vec3 color = texture2D(material.albedo, uv).rgb * material.tint;
    for (int i = 0; i < 2; i++) {
        if (lights[i].is_on) color += lights[i].color;
    }
    if (inverts) color = 1.0 - color;
    gl_FragColor = vec4(color, 1.0);
}
--- essl
#version 100
#ifdef GL_FRAGMENT_PRECISION_HIGH
precision highp float;
precision highp int;
#else
precision mediump float;
#endif

struct Light {
    mediump vec3 color;
    bool is_on;
};

struct Material {
    mediump sampler2D albedo;
    mediump vec3 tint;
};

uniform Light lights[2];
uniform Material material;
uniform bool inverts;
varying mediump vec2 uv;

void main() {
    mediump vec3 color = texture2D(material.albedo, uv).xyz * material.tint;
    for (mediump int i = 0; i < 2; i++) {
        if (lights[i].is_on) {
            color += lights[i].color;
        }
    }
    if (inverts) {
        color = vec3(1.0) - color;
    }
    gl_FragColor = vec4(color, 1.0);
}
--- glsl
#version 450

struct Light {
    mediump vec3 color;
    uint is_on;
};

struct Material {
    mediump int _albedo_;
    mediump vec3 tint;
};

layout(set = 0, binding = 0, std140) uniform _gl_DefaultUniformBlock {
    Light lights[2];
    Material material;
    uint inverts;
};

layout(set = 0, binding = 1) uniform mediump sampler2D material_albedo;
layout(location = 0) in mediump vec2 uv;
layout(location = 0) out mediump vec4 _gl_FragColor;

void main() {
    mediump vec3 color = texture(material_albedo, uv).xyz * material.tint;
    for (mediump int i = 0; i < 2; i++) {
        if (lights[i].is_on != 0u) {
            color += lights[i].color;
        }
    }
    if (inverts != 0u) {
        color = vec3(1.0) - color;
    }
    _gl_FragColor = vec4(color, 1.0);
}
