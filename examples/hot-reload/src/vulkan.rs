//! As little Vulkan 1.3 as draws one pair of shaders into memory. Nothing here knows shadekiln.

use std::io::Cursor;

use ash::vk;

use crate::Result;
use crate::scene::Uniforms;

pub const SIZE: u32 = 384;
const FORMAT: vk::Format = vk::Format::R8G8B8A8_SRGB;
const PIXEL_BYTES: usize = (SIZE * SIZE * 4) as usize;
/// The range of a uniform buffer that every device allows.
const UNIFORM_BYTES: usize = 16384;
const VERTICES: u32 = 6 * 64 * 64;
const EXTENT: vk::Extent2D = vk::Extent2D { width: SIZE, height: SIZE };
const COLOR: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// A buffer that the host can read and write.
struct Mapped {
    buffer: vk::Buffer,
    bytes: *mut u8,
}

/// Lives as long as the process, so only what each picture makes is destroyed.
pub struct Renderer {
    _entry: ash::Entry,
    device: ash::Device,
    queue: vk::Queue,
    commands: vk::CommandBuffer,
    descriptors: vk::DescriptorPool,
    image: vk::Image,
    view: vk::ImageView,
    uniforms: Mapped,
    pixels: Mapped,
}

impl Renderer {
    pub fn new() -> Result<Renderer> {
        unsafe {
            let entry = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance = entry.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let physical =
                *instance.enumerate_physical_devices()?.first().ok_or("no Vulkan device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family =
                families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::GRAPHICS));
            let family = family.ok_or("no graphics queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let mut features = vk::PhysicalDeviceVulkan13Features::default()
                .dynamic_rendering(true)
                .synchronization2(true);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .push_next(&mut features);
            let device = instance.create_device(physical, &info, None)?;

            let memory = instance.get_physical_device_memory_properties(physical);
            let allocate = |needs: vk::MemoryRequirements, flags| -> Result<vk::DeviceMemory> {
                let fits = |&index: &u32| {
                    needs.memory_type_bits >> index & 1 == 1
                        && memory.memory_types[index as usize].property_flags.contains(flags)
                };
                let index = (0..memory.memory_type_count).find(fits).ok_or("no fitting memory")?;
                let info = vk::MemoryAllocateInfo::default()
                    .allocation_size(needs.size)
                    .memory_type_index(index);
                Ok(device.allocate_memory(&info, None)?)
            };
            let mapped = |size: usize, usage| -> Result<Mapped> {
                let buffer = device.create_buffer(
                    &vk::BufferCreateInfo::default().size(size as u64).usage(usage),
                    None,
                )?;
                let flags =
                    vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
                let memory = allocate(device.get_buffer_memory_requirements(buffer), flags)?;
                device.bind_buffer_memory(buffer, memory, 0)?;
                let bytes =
                    device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
                Ok(Mapped { buffer, bytes: bytes.cast() })
            };
            let uniforms = mapped(UNIFORM_BYTES, vk::BufferUsageFlags::UNIFORM_BUFFER)?;
            let pixels = mapped(PIXEL_BYTES, vk::BufferUsageFlags::TRANSFER_DST)?;

            let info = vk::ImageCreateInfo::default()
                .image_type(vk::ImageType::TYPE_2D)
                .format(FORMAT)
                .extent(EXTENT.into())
                .mip_levels(1)
                .array_layers(1)
                .samples(vk::SampleCountFlags::TYPE_1)
                .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
            let image = device.create_image(&info, None)?;
            let memory = allocate(
                device.get_image_memory_requirements(image),
                vk::MemoryPropertyFlags::empty(),
            )?;
            device.bind_image_memory(image, memory, 0)?;
            let info = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D);
            let view =
                device.create_image_view(&info.format(FORMAT).subresource_range(COLOR), None)?;

            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(
                &info.flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER),
                None,
            )?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            let sizes = [vk::DescriptorPoolSize {
                ty: vk::DescriptorType::UNIFORM_BUFFER,
                descriptor_count: 1,
            }];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let descriptors = device.create_descriptor_pool(&info, None)?;
            let queue = device.get_device_queue(family, 0);
            Ok(Renderer {
                _entry: entry,
                device,
                queue,
                commands,
                descriptors,
                image,
                view,
                uniforms,
                pixels,
            })
        }
    }

    /// Makes a pipeline of two SPIR-V modules, and returns what it draws as RGBA.
    pub fn draw(&self, vertex: &[u8], fragment: &[u8], uniforms: &Uniforms) -> Result<Vec<u8>> {
        let device = &self.device;
        unsafe {
            let size = uniforms.bytes.len().min(UNIFORM_BYTES);
            self.uniforms.bytes.copy_from(uniforms.bytes.as_ptr(), size);
            let bindings = [vk::DescriptorSetLayoutBinding::default()
                .binding(uniforms.binding)
                .descriptor_type(vk::DescriptorType::UNIFORM_BUFFER)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::ALL_GRAPHICS)];
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [device.create_descriptor_set_layout(&info, None)?];
            let layout = device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&sets),
                None,
            )?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(self.descriptors)
                .set_layouts(&sets);
            let set = device.allocate_descriptor_sets(&info)?[0];
            let buffers = [vk::DescriptorBufferInfo::default()
                .buffer(self.uniforms.buffer)
                .range(vk::WHOLE_SIZE)];
            let write =
                vk::WriteDescriptorSet::default().dst_set(set).dst_binding(uniforms.binding);
            device.update_descriptor_sets(
                &[write.descriptor_type(vk::DescriptorType::UNIFORM_BUFFER).buffer_info(&buffers)],
                &[],
            );

            let pipeline = self.pipeline(layout, vertex, fragment)?;
            self.record(pipeline, layout, set)?;
            let submit =
                vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&self.commands));
            device.queue_submit(self.queue, &[submit], vk::Fence::null())?;
            device.queue_wait_idle(self.queue)?;

            device.destroy_pipeline(pipeline, None);
            device.destroy_pipeline_layout(layout, None);
            device
                .reset_descriptor_pool(self.descriptors, vk::DescriptorPoolResetFlags::empty())?;
            device.destroy_descriptor_set_layout(sets[0], None);
            Ok(std::slice::from_raw_parts(self.pixels.bytes, PIXEL_BYTES).to_vec())
        }
    }

    fn pipeline(
        &self,
        layout: vk::PipelineLayout,
        vertex: &[u8],
        fragment: &[u8],
    ) -> Result<vk::Pipeline> {
        let stage = |stage, bytes| -> Result<_> {
            let words = ash::util::read_spv(&mut Cursor::new(bytes))?;
            let info = vk::ShaderModuleCreateInfo::default().code(&words);
            let module = unsafe { self.device.create_shader_module(&info, None) }?;
            Ok(vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(module)
                .name(c"main"))
        };
        let stages = [
            stage(vk::ShaderStageFlags::VERTEX, vertex)?,
            stage(vk::ShaderStageFlags::FRAGMENT, fragment)?,
        ];
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports =
            [vk::Viewport::default().width(SIZE as f32).height(SIZE as f32).max_depth(1.0)];
        let scissors = [EXTENT.into()];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        // A sphere hides none of its own front, so culling takes the place of a depth buffer.
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(vk::CullModeFlags::BACK)
            .line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let attachments = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let mut rendering =
            vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .layout(layout)
            .push_next(&mut rendering);
        let pipelines = unsafe {
            self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        stages
            .iter()
            .for_each(|stage| unsafe { self.device.destroy_shader_module(stage.module, None) });
        Ok(pipelines.map_err(|(_, error)| error)?[0])
    }

    fn record(
        &self,
        pipeline: vk::Pipeline,
        layout: vk::PipelineLayout,
        set: vk::DescriptorSet,
    ) -> Result<()> {
        let (device, commands) = (&self.device, self.commands);
        let general = vk::ImageLayout::GENERAL;
        let barrier = |old_layout| {
            let (stages, access) =
                (vk::PipelineStageFlags2::ALL_COMMANDS, vk::AccessFlags2::MEMORY_WRITE);
            let (later, any) =
                (stages | vk::PipelineStageFlags2::HOST, access | vk::AccessFlags2::MEMORY_READ);
            let memory =
                vk::MemoryBarrier2::default().src_stage_mask(stages).src_access_mask(access);
            let memory = [memory.dst_stage_mask(later).dst_access_mask(any)];
            let image =
                vk::ImageMemoryBarrier2::default().image(self.image).subresource_range(COLOR);
            let image = image
                .src_stage_mask(stages)
                .src_access_mask(access)
                .dst_stage_mask(stages)
                .dst_access_mask(any);
            let image = [image.old_layout(old_layout).new_layout(general)];
            let dependency = vk::DependencyInfo::default()
                .memory_barriers(&memory)
                .image_memory_barriers(&image);
            unsafe { device.cmd_pipeline_barrier2(commands, &dependency) };
        };
        let background = vk::ClearColorValue { float32: [0.008, 0.01, 0.016, 1.0] };
        let attachments = [vk::RenderingAttachmentInfo::default()
            .image_view(self.view)
            .image_layout(general)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .clear_value(vk::ClearValue { color: background })];
        let rendering = vk::RenderingInfo::default()
            .render_area(EXTENT.into())
            .layer_count(1)
            .color_attachments(&attachments);
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let region =
            vk::BufferImageCopy::default().image_subresource(layers).image_extent(EXTENT.into());
        unsafe {
            device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            barrier(vk::ImageLayout::UNDEFINED);
            device.cmd_begin_rendering(commands, &rendering);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_bind_descriptor_sets(
                commands,
                vk::PipelineBindPoint::GRAPHICS,
                layout,
                0,
                &[set],
                &[],
            );
            device.cmd_draw(commands, VERTICES, 1, 0, 0);
            device.cmd_end_rendering(commands);
            barrier(general);
            device.cmd_copy_image_to_buffer(
                commands,
                self.image,
                general,
                self.pixels.buffer,
                &[region],
            );
            barrier(general);
            Ok(device.end_command_buffer(commands)?)
        }
    }
}
