"""Draws one triangle over a small picture on a Vulkan device, and returns the pixels."""

import array
from dataclasses import dataclass
from typing import Any

import vulkan as vk
from vkrun import open_device

SIDE = 48
TEXTURE_SIDE = 8
FLOATS = vk.VK_FORMAT_R32G32B32A32_SFLOAT
GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
COLOR = vk.VK_IMAGE_ASPECT_COLOR_BIT
VERTEX, FRAGMENT = vk.VK_SHADER_STAGE_VERTEX_BIT, vk.VK_SHADER_STAGE_FRAGMENT_BIT
TESSELLATION = (
    vk.VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
    vk.VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
)
UNIFORMS = vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
IMAGE, SAMPLER = vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, vk.VK_DESCRIPTOR_TYPE_SAMPLER
COMBINED = vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER


@dataclass(frozen=True)
class Texture:
    """Four bytes for each texel of one layer, or of six for a cube."""

    texels: bytes
    layers: int
    has_sampler: bool = True


# What is bound at each set and binding.
# None is a sampler on its own.
Bindings = dict[tuple[int, int], Texture | bytes | None]


class Painter:
    """Objects live until the process ends, which is soon."""

    def __init__(self, filter: int = vk.VK_FILTER_LINEAR) -> None:
        physical, self.device = open_device()
        types = vk.vkGetPhysicalDeviceMemoryProperties(physical).memoryTypes
        host = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
        self.memory_type = next(i for i in range(32) if types[i].propertyFlags & host == host)
        self.pool = vk.vkCreateCommandPool(self.device, vk.VkCommandPoolCreateInfo(), None)
        info = vk.VkSamplerCreateInfo(magFilter=filter, minFilter=filter)
        self.sampler = vk.vkCreateSampler(self.device, info, None)

    def memory(self, size: int) -> Any:
        info = vk.VkMemoryAllocateInfo(allocationSize=size, memoryTypeIndex=self.memory_type)
        return vk.vkAllocateMemory(self.device, info, None)

    def buffer(self, data: bytes) -> tuple[Any, Any]:
        usage = vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
        usage |= vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT | vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT
        info = vk.VkBufferCreateInfo(size=len(data), usage=usage)
        buffer = vk.vkCreateBuffer(self.device, info, None)
        memory = self.memory(vk.vkGetBufferMemoryRequirements(self.device, buffer).size)
        vk.vkBindBufferMemory(self.device, buffer, memory, 0)
        mapped = vk.vkMapMemory(self.device, memory, 0, len(data), 0)
        mapped[: len(data)] = data
        return buffer, mapped

    def image(
        self, commands: Any, side: int, layers: int, format: int, usage: int
    ) -> tuple[Any, Any, Any]:
        """The image, its view, and a region that copies all of it."""
        extent = vk.VkExtent3D(side, side, 1)
        info = vk.VkImageCreateInfo(
            flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT if layers == 6 else 0,
            imageType=vk.VK_IMAGE_TYPE_2D,
            format=format,
            extent=extent,
            mipLevels=1,
            arrayLayers=layers,
            samples=1,
            usage=usage | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        image = vk.vkCreateImage(self.device, info, None)
        memory = self.memory(vk.vkGetImageMemoryRequirements(self.device, image).size)
        vk.vkBindImageMemory(self.device, image, memory, 0)
        whole = vk.VkImageSubresourceRange(COLOR, 0, 1, 0, layers)
        change = vk.VkImageMemoryBarrier(newLayout=GENERAL, image=image, subresourceRange=whole)
        barrier(commands, [change])
        kind = vk.VK_IMAGE_VIEW_TYPE_CUBE if layers == 6 else vk.VK_IMAGE_VIEW_TYPE_2D
        view = vk.VkImageViewCreateInfo(
            image=image, viewType=kind, format=format, subresourceRange=whole
        )
        region = vk.VkBufferImageCopy(
            imageSubresource=vk.VkImageSubresourceLayers(COLOR, 0, 0, layers), imageExtent=extent
        )
        return image, vk.vkCreateImageView(self.device, view, None), region

    def descriptor(self, commands: Any, bound: Texture | bytes | None) -> dict[str, Any]:
        if bound is None:
            info = vk.VkDescriptorImageInfo(self.sampler)
            return {"descriptorType": SAMPLER, "pImageInfo": [info]}
        if isinstance(bound, bytes):
            info = vk.VkDescriptorBufferInfo(self.buffer(bound)[0], 0, len(bound))
            return {"descriptorType": UNIFORMS, "pBufferInfo": [info]}
        format, usage = vk.VK_FORMAT_R8G8B8A8_UNORM, vk.VK_IMAGE_USAGE_SAMPLED_BIT
        image, view, region = self.image(commands, TEXTURE_SIDE, bound.layers, format, usage)
        staging = self.buffer(bound.texels)[0]
        vk.vkCmdCopyBufferToImage(commands, staging, image, GENERAL, 1, [region])
        info = vk.VkDescriptorImageInfo(self.sampler, view, GENERAL)
        return {"descriptorType": COMBINED if bound.has_sampler else IMAGE, "pImageInfo": [info]}

    def descriptor_set(self, descriptors: dict[int, dict[str, Any]]) -> tuple[Any, Any]:
        slots = [
            vk.VkDescriptorSetLayoutBinding(binding, it["descriptorType"], 1, VERTEX | FRAGMENT)
            for binding, it in descriptors.items()
        ]
        info = vk.VkDescriptorSetLayoutCreateInfo(pBindings=slots or None)
        layout = vk.vkCreateDescriptorSetLayout(self.device, info, None)
        kinds = (UNIFORMS, COMBINED, IMAGE, SAMPLER)
        sizes = [vk.VkDescriptorPoolSize(kind, len(slots) + 1) for kind in kinds]
        info = vk.VkDescriptorPoolCreateInfo(maxSets=1, pPoolSizes=sizes)
        pool = vk.vkCreateDescriptorPool(self.device, info, None)
        request = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[layout])
        made = vk.vkAllocateDescriptorSets(self.device, request)[0]
        for binding, it in descriptors.items():
            write = vk.VkWriteDescriptorSet(
                dstSet=made, dstBinding=binding, descriptorCount=1, **it
            )
            vk.vkUpdateDescriptorSets(self.device, 1, [write], 0, None)
        return layout, made

    def render_pass(self) -> Any:
        target = vk.VkAttachmentDescription(
            format=FLOATS,
            samples=1,
            loadOp=vk.VK_ATTACHMENT_LOAD_OP_CLEAR,
            initialLayout=GENERAL,
            finalLayout=GENERAL,
        )
        subpass = vk.VkSubpassDescription(pColorAttachments=[vk.VkAttachmentReference(0, GENERAL)])
        info = vk.VkRenderPassCreateInfo(pAttachments=[target], pSubpasses=[subpass])
        return vk.vkCreateRenderPass(self.device, info, None)

    def pipeline(
        self,
        codes: tuple[bytes, ...],
        layout: Any,
        render_pass: Any,
        area: Any,
        locations: list[int],
    ) -> Any:
        stages = []
        for stage, code in zip((VERTEX, FRAGMENT, *TESSELLATION), codes, strict=False):
            info = vk.VkShaderModuleCreateInfo(codeSize=len(code), pCode=code)
            module = vk.vkCreateShaderModule(self.device, info, None)
            stages.append(
                vk.VkPipelineShaderStageCreateInfo(stage=stage, module=module, pName="main")
            )
        blend = vk.VkPipelineColorBlendAttachmentState(colorWriteMask=0xF)
        states = {
            "pVertexInputState": vk.VkPipelineVertexInputStateCreateInfo(
                pVertexBindingDescriptions=[
                    vk.VkVertexInputBindingDescription(at, 16) for at in locations
                ]
                or None,
                pVertexAttributeDescriptions=[
                    vk.VkVertexInputAttributeDescription(at, at, FLOATS) for at in locations
                ]
                or None,
            ),
            "pInputAssemblyState": vk.VkPipelineInputAssemblyStateCreateInfo(
                topology=vk.VK_PRIMITIVE_TOPOLOGY_PATCH_LIST
                if codes[2:]
                else vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
            ),
            "pTessellationState": vk.VkPipelineTessellationStateCreateInfo(patchControlPoints=3),
            "pViewportState": vk.VkPipelineViewportStateCreateInfo(
                pViewports=[vk.VkViewport(0, 0, SIDE, SIDE, 0, 1)], pScissors=[area]
            ),
            "pRasterizationState": vk.VkPipelineRasterizationStateCreateInfo(
                frontFace=vk.VK_FRONT_FACE_CLOCKWISE, lineWidth=1
            ),
            "pMultisampleState": vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            "pColorBlendState": vk.VkPipelineColorBlendStateCreateInfo(pAttachments=[blend]),
        }
        info = vk.VkGraphicsPipelineCreateInfo(
            pStages=stages, layout=layout, renderPass=render_pass, **states
        )
        return vk.vkCreateGraphicsPipelines(self.device, vk.VK_NULL_HANDLE, 1, [info], None)[0]

    def draw(
        self,
        vertex: bytes,
        fragment: bytes,
        bindings: Bindings,
        attributes: dict[int, bytes],
        tessellation: tuple[bytes, ...] = (),
        instances: range = range(1),
    ) -> list[float]:
        """Each attribute has four floats for each vertex. `tessellation` is both of its stages."""
        device, graphics = self.device, vk.VK_PIPELINE_BIND_POINT_GRAPHICS
        request = vk.VkCommandBufferAllocateInfo(commandPool=self.pool, commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(device, request)[0]
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        groups: list[dict[int, dict[str, Any]]] = [{} for _ in range(max(bindings)[0] + 1)]
        for (group, binding), bound in bindings.items():
            groups[group][binding] = self.descriptor(commands, bound)
        layouts, sets = map(list, zip(*map(self.descriptor_set, groups), strict=True))
        info = vk.VkPipelineLayoutCreateInfo(pSetLayouts=layouts)
        layout = vk.vkCreatePipelineLayout(device, info, None)

        usage = vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
        image, view, region = self.image(commands, SIDE, 1, FLOATS, usage)
        render_pass = self.render_pass()
        area = vk.VkRect2D(vk.VkOffset2D(0, 0), vk.VkExtent2D(SIDE, SIDE))
        info = vk.VkFramebufferCreateInfo(
            renderPass=render_pass, pAttachments=[view], width=SIDE, height=SIDE, layers=1
        )
        begin = vk.VkRenderPassBeginInfo(
            renderPass=render_pass,
            framebuffer=vk.vkCreateFramebuffer(device, info, None),
            renderArea=area,
            pClearValues=[vk.VkClearValue(vk.VkClearColorValue([0, 0, 0, 0]))],
        )
        barrier(commands, [])
        vk.vkCmdBeginRenderPass(commands, begin, vk.VK_SUBPASS_CONTENTS_INLINE)
        pipeline = self.pipeline(
            (vertex, fragment, *tessellation), layout, render_pass, area, list(attributes)
        )
        for location, data in attributes.items():
            vk.vkCmdBindVertexBuffers(commands, location, 1, [self.buffer(data)[0]], [0])
        vk.vkCmdBindPipeline(commands, graphics, pipeline)
        vk.vkCmdBindDescriptorSets(commands, graphics, layout, 0, len(sets), sets, 0, None)
        vk.vkCmdDraw(commands, 3, len(instances), 0, instances.start)
        vk.vkCmdEndRenderPass(commands)
        barrier(commands, [])
        pixels, mapped = self.buffer(bytes(SIDE * SIDE * 16))
        vk.vkCmdCopyImageToBuffer(commands, image, GENERAL, pixels, 1, [region])
        barrier(commands, [])
        vk.vkEndCommandBuffer(commands)
        queue = vk.vkGetDeviceQueue(device, 0, 0)
        vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], vk.VK_NULL_HANDLE)
        vk.vkQueueWaitIdle(queue)
        return array.array("f", bytes(mapped)).tolist()


def barrier(commands: Any, images: list[Any]) -> None:
    stages = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | vk.VK_PIPELINE_STAGE_HOST_BIT
    access = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT
    memory = [vk.VkMemoryBarrier(srcAccessMask=access, dstAccessMask=access)]
    vk.vkCmdPipelineBarrier(
        commands, stages, stages, 0, 1, memory, 0, None, len(images), images or None
    )
