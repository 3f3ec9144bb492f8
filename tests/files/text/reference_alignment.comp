#version 450
#extension GL_EXT_buffer_reference : require
// A reference is aligned to the largest scalar in its block, which here is another reference.
layout(buffer_reference) buffer Weights { float weights[]; };
layout(buffer_reference) buffer Node { float scale; Weights next; };
layout(push_constant) uniform Root { Node node; };

void main() {
    node.next.weights[0] = node.scale;
}
--- glsl
#version 450
#extension GL_EXT_buffer_reference : require

layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Weights;

layout(local_size_x = 1) in;

layout(buffer_reference, buffer_reference_align = 4, std430) buffer Weights {
    float weights[];
};

layout(buffer_reference, buffer_reference_align = 8, std430) buffer Node {
    float scale;
    Weights next;
};

layout(push_constant, std430) uniform Root {
    Node node;
};

void main() {
    node.next.weights[0] = node.scale;
}
