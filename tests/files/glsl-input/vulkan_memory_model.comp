#version 450
#pragma use_vulkan_memory_model
layout(binding = 0) coherent buffer Data { uint total; };
shared uint partial;
void main() { partial = total; }
--- spirv | ir
kiln_ir 1
spirv 1.3
capability Shader
capability VulkanMemoryModel
extension "SPV_KHR_vulkan_memory_model"
memory Logical Vulkan

type %Data = struct "Data" {
    "total": u32 [Offset 0]
} [Block]
global @Data = "" ptr<StorageBuffer, %Data> set 0 binding 0
global @partial = "partial" ptr<Workgroup, u32>

func @main() -> void {
    v0: ptr<StorageBuffer, u32> = AccessChain @Data, i32 0
    v1: u32 = Load v0, 48, u32 5
    Store @partial, v1, 40, u32 2
    Return
}

entry GLCompute "main" @main size(u32 1, u32 1, u32 1)
