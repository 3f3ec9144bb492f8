#version 460
layout(location = 0) out int id;
void main() { id = gl_InstanceIndex + gl_DrawID; }
--- ir legalize=hlsl
kiln_ir 1
spirv 1.3
capability Shader
capability DrawParameters
extension "SPV_KHR_shader_draw_parameters"
memory Logical GLSL450

global @id = "id" ptr<Output, i32> location 0
global @InstanceId = "InstanceId" ptr<Input, u32> [BuiltIn InstanceId]
type %DrawOffsets = struct "DrawOffsets" {
    "base_vertex": i32 [Offset 0]
    "base_instance": i32 [Offset 4]
    "draw_index": i32 [Offset 8]
} [Block]
global @draw_offsets = "draw_offsets" ptr<PushConstant, %DrawOffsets>

func @main() -> void {
    v0: u32 = Load @InstanceId
    v1: i32 = Bitcast v0
    v2: ptr<PushConstant, i32> = AccessChain @draw_offsets, u32 1
    v3: i32 = Load v2
    v4: i32 = IAdd v1, v3
    v5: ptr<PushConstant, i32> = AccessChain @draw_offsets, u32 2
    v6: i32 = Load v5
    v7: i32 = IAdd v4, v6
    Store @id, v7
    Return
}

entry Vertex "main" @main lists(@id, @InstanceId, @draw_offsets)
--- ir legalize=hlsl draw_offsets=false
kiln_ir 1
spirv 1.3
capability Shader
capability DrawParameters
extension "SPV_KHR_shader_draw_parameters"
memory Logical GLSL450

global @id = "id" ptr<Output, i32> location 0
global @InstanceId = "InstanceId" ptr<Input, u32> [BuiltIn InstanceId]

func @main() -> void {
    v0: u32 = Load @InstanceId
    v1: i32 = Bitcast v0
    v2: i32 = IAdd v1, i32 0
    Store @id, v2
    Return
}

entry Vertex "main" @main lists(@id, @InstanceId)
