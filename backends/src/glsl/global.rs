//! Variables at file scope: how bodies name them, and how the link declares them.

use std::hash::Hash;

use compact_str::{CompactString, ToCompactString, format_compact};
use shadekiln_ir::{
    Access, Declaration, Decorations, FingerprintMap, Global, Image, LooseBlock, Result, Stage,
    Type, TypeKind,
};
use spirv::{Decoration, Dim, ImageFormat, StorageClass};

use super::block::{Body, layout, memory_qualifiers};
use super::legacy::FIRST_MODERN;
use super::{Dialect, Writer, feature, reserved};
use crate::layout::Slot;
use crate::text::{Base, Expr, Ident, Language, Pointer, Reserved, Section, call};

/// Which placements the output states. Old versions have none, and the host binds by name.
#[derive(Clone, Copy)]
pub struct Stated<'a> {
    pub slots: &'a FingerprintMap<&'a Global, &'a Slot>,
    pub bindings: bool,
    pub locations: bool,
    /// Those that the author left open too.
    pub all_locations: bool,
    /// The shader has just one fragment output.
    pub has_one_color: bool,
}

impl Writer<'_, '_> {
    pub(super) fn global_name(&mut self, global: &Global) -> Ident {
        if self.is_fixed_function(global) {
            // A program may have put a number after the name, to tell a varying from an attribute.
            let name = global.name.split('_').nth(1).unwrap_or_default();
            let side = if global.class == StorageClass::Output
                && matches!(name, "Color" | "SecondaryColor")
            {
                "Front"
            } else {
                ""
            };
            return self.writer.spelled(global, || format_compact!("gl_{side}{name}"));
        }
        if let Some((uniform, members)) = self.path_in_uniform(global) {
            let (outer, inner) =
                (self.reserved_in_interface(), self.language.reserved_in_members());
            let legal = |reserved: &Reserved, step: &str| {
                let (name, indices) = step.split_at(step.find('[').unwrap_or(step.len()));
                reserved.legal(name, "unnamed") + indices
            };
            let path = || {
                members
                    .split('.')
                    .fold(legal(outer, uniform), |path, step| path + "." + &legal(inner, step))
            };
            return self.writer.spelled(global, path);
        }
        if !global.name.is_empty() {
            return self.known_name(global, global, &global.name);
        }
        let name = match global.class {
            _ if !global.display_name().is_empty() => format!("{}_data", global.display_name()),
            StorageClass::Input => "in_var".into(),
            StorageClass::Output => "out_var".into(),
            _ if global.is_resource() => "bound".into(),
            _ => "global".into(),
        };
        self.writer.global(global, &name)
    }

    /// Whether OpenGL itself declares it and gives it its value, as it does `gl_ModelViewMatrix`.
    pub(super) fn is_fixed_function(&self, global: &Global) -> bool {
        let Some(source) =
            self.plan().source.filter(|_| global.name.starts_with("gl_") && !global.is_builtin())
        else {
            return false;
        };
        match &*global.name {
            "gl_DepthRange" => true,
            "gl_FragColor" | "gl_FragData" => self.is_before(FIRST_MODERN),
            _ => {
                !source.es
                    && self.plan().dialect == Dialect::Desktop
                    && (global.loose || global.is_varying())
            }
        }
    }

    /// Whether it is declared as a block, which is not a value.
    pub(super) fn is_block(&self, global: &Global) -> bool {
        use StorageClass::{
            Input, Output, PushConstant, ShaderRecordBufferKHR, StorageBuffer, Uniform, Workgroup,
        };
        global.content.innermost().is_block()
            && match global.class {
                Input | Output => !self.is_taken_apart(global),
                PushConstant => self.is_vulkan(),
                Uniform => !global.loose && !self.is_es100(),
                StorageBuffer | ShaderRecordBufferKHR | Workgroup => true,
                _ => false,
            }
    }

    /// Vertex inputs and fragment outputs cannot be structs or blocks.
    pub(super) fn is_at_pipeline_end(&self, global: &Global) -> bool {
        matches!(
            (self.plan().stage, global.class),
            (Stage::Vertex, StorageClass::Input) | (Stage::Fragment, StorageClass::Output)
        )
    }

    /// Whether each member of an input or output is a variable of its own.
    pub(super) fn is_taken_apart(&self, global: &Global) -> bool {
        let lacks_blocks =
            !self.is_in(feature::VARYING_BLOCKS, self.plan().version.unwrap_or(u32::MAX));
        self.is_at_pipeline_end(global)
            || lacks_blocks && global.is_varying() && global.content.is_block()
    }

    /// Whether its members are named at file scope, and it has no name itself.
    pub(super) fn has_global_members(&self, global: &Global) -> bool {
        global.content.is_struct()
            && (self.is_taken_apart(global) || global.name.is_empty() && self.is_block(global))
    }

    pub(super) fn global_member(&mut self, global: &Global, path: &[u32]) -> Ident {
        let (mut name, mut ty) = (global.name.to_string(), &global.content);
        if self.is_taken_apart(global) && !self.is_at_pipeline_end(global) {
            // The next stage may have another instance name.
            name = crate::text::struct_title(ty).into();
        }
        for index in path {
            let member = &ty.members()[*index as usize];
            name += if name.is_empty() { "" } else { "_" };
            name +=
                &if member.name.is_empty() { format!("m{index}") } else { member.name.to_string() };
            ty = &member.ty;
        }
        self.known_name(&(global, path), global, &name)
    }

    /// A name of or in `global`, by which the host of an OpenGL source may look for it.
    fn known_name(&mut self, key: &impl Hash, global: &Global, name: &str) -> Ident {
        let is_known = !matches!(global.class, StorageClass::Private | StorageClass::Workgroup);
        let reserved = match name {
            _ if !is_known => &reserved::RESERVED,
            // Only Vulkan has this keyword, and OpenGL code is fond of the name.
            "sampler" if self.plan().source.is_some() => &reserved::NOTHING,
            _ => self.reserved_in_interface(),
        };
        self.writer.spelled(key, || reserved.legal(name, "unnamed"))
    }

    fn reserved_in_interface(&self) -> &'static Reserved {
        match (self.plan().source, self.plan().dialect) {
            (Some(_), _) if self.is_from_es100() => &reserved::NOTHING,
            (Some(_), Dialect::Desktop) => &reserved::ON_DESKTOP,
            _ => &reserved::RESERVED,
        }
    }

    /// For a sampler such as `material.albedo`, which OpenGL keeps in its struct: the uniform, and
    /// the members that lead to it.
    fn path_in_uniform<'g>(&self, global: &'g Global) -> Option<(&'g str, &'g str)> {
        let is_path = |c: char| c.is_ascii_alphanumeric() || "_.[]".contains(c);
        let is_member = self.plan().source.is_some()
            && global.content.is_handle()
            && global.name.chars().all(is_path);
        global.name.split_once('.').filter(|_| is_member)
    }

    /// The location that the author of an OpenGL source gave to a uniform.
    fn uniform_location(&mut self, declaration: &Declaration) -> Result<Option<String>> {
        match declaration.placement.location.filter(|_| self.plan().source.is_some()) {
            Some(location) => self
                .need(feature::UNIFORM_LOCATIONS)
                .map(|()| Some(format!("location = {location}"))),
            None => Ok(None),
        }
    }

    /// Whether GLSL can load or store all that the pointer points to at once.
    pub(super) fn has_name(&self, pointer: &Pointer) -> bool {
        let is_top = || pointer.steps.iter().all(|step| step.parent.is_array());
        let is_aggregate = pointer.ty.is_struct() || pointer.ty.is_array();
        match &pointer.base {
            Base::Global(global) if global.is_builtin() => self.reaches_whole_builtin(pointer),
            _ if !is_aggregate => true,
            Base::Global(global) if self.is_taken_apart(global) => !pointer.ty.is_struct(),
            // It is declared without a length.
            Base::Global(global)
                if pointer.steps.is_empty() && global.is_per_vertex_array(self.plan().stage) =>
            {
                false
            }
            Base::Global(global) => !(self.is_block(global) && is_top()),
            Base::Address(_) => !(pointer.steps.is_empty() && pointer.ty.is_struct()),
            _ => true,
        }
    }

    pub(super) fn global_path(
        &mut self,
        global: &Global,
        pointer: &Pointer,
    ) -> Result<(Expr, usize)> {
        if global.is_builtin() {
            return self.builtin_path(pointer);
        } else if let Some(color) = self.es100_color(pointer)? {
            return Ok(color);
        }
        if self.has_global_members(global) {
            let depth = if self.is_taken_apart(global) { usize::MAX } else { 1 };
            let members =
                pointer.steps.iter().take(depth).take_while(|step| step.parent.is_struct());
            let path: Vec<u32> = members.filter_map(|step| step.index.constant()).collect();
            if path.is_empty() {
                return Err(self.unsupported("a pointer to a whole block"));
            }
            return Ok((self.global_member(global, &path).expr(), path.len()));
        }
        let name = self.global_name(global).expr();
        self.resource_element(name, global, pointer)
    }

    /// Takes the steps of the pointer that choose among descriptors.
    pub(super) fn resource_element(
        &mut self,
        mut path: Expr,
        global: &Global,
        pointer: &Pointer,
    ) -> Result<(Expr, usize)> {
        let arrays = pointer.steps.iter().take_while(|step| step.parent.is_array());
        if !global.is_resource() || global.loose {
            let is_output =
                self.plan().stage == Stage::Fragment && global.class == StorageClass::Output;
            if is_output && pointer.steps.iter().any(|step| step.index.constant().is_none()) {
                self.need(feature::DYNAMIC_OUTPUTS)?;
            }
            return Ok((path, 0));
        }
        for step in arrays.clone() {
            let mut index = step.index.expr();
            if step.index.constant().is_none() {
                // ES 100 takes a loop's counter, and its author's index can be nothing else.
                let is_counter = self.is_from_es100();
                let is_buffer = global.class == StorageClass::StorageBuffer;
                self.need(if is_counter {
                    feature::ALWAYS
                } else if is_buffer {
                    feature::DYNAMIC_BUFFERS
                } else {
                    feature::DYNAMIC_RESOURCES
                })?;
                if pointer.non_uniform {
                    index = self
                        .need(feature::DESCRIPTOR_INDEXING)
                        .map(|()| call!("nonuniformEXT", index))?;
                }
            }
            path = path.index(index);
        }
        Ok((path, arrays.count()))
    }

    fn binding(&mut self, declaration: &Declaration, stated: Stated) -> Result<Vec<String>> {
        let global = &declaration.global;
        let mut items = Vec::new();
        if matches!(global.content.kind, TypeKind::Array { length: None, .. }) {
            self.need(feature::DESCRIPTOR_INDEXING)?;
        }
        if let Some(slot) = stated.slots.get(global).filter(|_| stated.bindings) {
            items.extend(slot.set.map(|set| format!("set = {set}")));
            items.push(format!("binding = {}", slot.index));
        }
        Ok(items)
    }

    /// `access` is all that the entry point does with it.
    pub(super) fn declare_global(
        &mut self,
        declaration: &Declaration,
        access: Access,
        stated: Stated,
    ) -> Result<()> {
        let global = &declaration.global;
        if self.is_fixed_function(global) {
            // An array with no size can only be indexed by constants.
            if &*global.name == "gl_TexCoord" {
                let storage = self.varying_storage(global)?;
                let brackets = self.brackets(&global.content)?;
                self.writer
                    .add(Section::Globals, &format!("{storage} vec4 gl_TexCoord{brackets};"));
            }
            return Ok(());
        }
        let qualifier = match global.class {
            StorageClass::Input | StorageClass::Output => {
                return self.declare_varying(declaration, stated);
            }
            StorageClass::UniformConstant if global.content.is_handle() => {
                return self.declare_handle(declaration, access, stated);
            }
            _ if self.holds_counters(global) => return self.declare_counters(global),
            _ if self.is_block(global) => {
                let names = self.block_member_names(global);
                return self.declare_block(declaration, &names, stated);
            }
            StorageClass::AtomicCounter => return self.declare_counter(declaration, stated),
            StorageClass::UniformConstant if self.is_vulkan() => {
                if !global.content.innermost().is_opaque() {
                    return Err(self.unsupported("a uniform outside any block"));
                }
                layout(&self.binding(declaration, stated)?) + "uniform "
            }
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant => {
                layout(self.uniform_location(declaration)?.as_slice()) + "uniform "
            }
            StorageClass::Private => String::new(),
            StorageClass::Workgroup if self.plan().stage == Stage::TessControl => {
                return Err(self.unsupported("shared memory in this stage"));
            }
            StorageClass::Workgroup => "shared ".into(),
            StorageClass::TaskPayloadWorkgroupEXT => "taskPayloadSharedEXT ".into(),
            _ => self.ray_qualifier(declaration)?,
        };
        let name = self.global_name(global);
        let mut text = qualifier + &self.typed(&global.content, &name, &global.decorations)?;
        match &global.initializer {
            Some(first) if first.constant().is_some_and(|it| it.is_undef()) => {}
            Some(_) if global.class == StorageClass::Workgroup => {
                self.need(feature::ZEROED_SHARED)?;
                text += " = {}";
            }
            // ES has no place for it. Reflection tells the host.
            Some(_) if global.loose && self.is_es() => {}
            Some(_) if global.loose && self.is_before(120) => {
                self.since(120, "the initial value of a uniform")?
            }
            Some(first) if global.loose || self.starts_constant(global) => {
                text = format!("{text} = {}", self.value(first)?)
            }
            _ => {}
        }
        self.writer.define(name, Section::Globals, &(text + ";"));
        Ok(())
    }

    /// Vulkan has no uniforms outside blocks.
    pub(super) fn declare_loose_block(&mut self, block: &LooseBlock, stated: Stated) -> Result<()> {
        let names: Vec<_> =
            block.members.iter().map(|it| self.global_name(it).to_compact_string()).collect();
        self.declare_block(&block.declaration, &names, stated)
    }

    fn declare_block(
        &mut self,
        declaration: &Declaration,
        names: &[CompactString],
        stated: Stated,
    ) -> Result<()> {
        let global = &declaration.global;
        let ty = global.content.innermost();
        self.since(if self.has_global_members(global) { 140 } else { 150 }, "this block")?;
        let (mut items, storage) = match global.class {
            StorageClass::Uniform => (self.binding(declaration, stated)?, "uniform"),
            StorageClass::PushConstant => (vec!["push_constant".into()], "uniform"),
            StorageClass::Workgroup => {
                self.need(feature::SHARED_BLOCKS).map(|()| (Vec::new(), "shared"))?
            }
            StorageClass::ShaderRecordBufferKHR => {
                (vec![format!("shaderRecord{}", self.ray_suffix())], "buffer")
            }
            _ => {
                self.need(feature::STORAGE_BUFFERS)?;
                (self.binding(declaration, stated)?, "buffer")
            }
        };
        let Body { packing, qualifiers, braces } =
            self.block_body(global.class, ty.members(), names, &global.decorations)?;
        let instance = self.instance(global, &global.content, "")?;
        items.push(packing.into());
        let block = self.block_name(global, ty);
        let text = format!("{}{qualifiers}{storage} {block} {braces}{instance};", layout(&items));
        self.writer.define(block, Section::Globals, &text);
        Ok(())
    }

    /// What follows a block's braces.
    pub(super) fn instance(&mut self, global: &Global, ty: &Type, outer: &str) -> Result<String> {
        if self.has_global_members(global) {
            return Ok(String::new());
        }
        Ok(format!(" {}{outer}{}", self.global_name(global), self.brackets(ty)?))
    }

    fn declare_counter(&mut self, declaration: &Declaration, stated: Stated) -> Result<()> {
        self.need(feature::ATOMIC_COUNTERS)?;
        let global = &declaration.global;
        let mut items = self.binding(declaration, Stated { bindings: true, ..stated })?;
        items
            .extend(global.decorations.word(Decoration::Offset).map(|at| format!("offset = {at}")));
        let (name, brackets) = (self.global_name(global), self.brackets(&global.content)?);
        let text = format!("{}uniform highp atomic_uint {name}{brackets};", layout(&items));
        self.writer.define(name, Section::Globals, &text);
        Ok(())
    }

    fn declare_handle(
        &mut self,
        declaration: &Declaration,
        access: Access,
        stated: Stated,
    ) -> Result<()> {
        let global = &declaration.global;
        let ty = global.content.innermost();
        if (ty.kind == TypeKind::Sampler && !self.is_vulkan())
            || self.path_in_uniform(global).is_some()
        {
            return Ok(());
        }
        let mut items = self.binding(declaration, stated)?;
        items.extend(self.uniform_location(declaration)?);
        let mut qualifiers = String::new();
        match ty.image() {
            Some(image) if image.is_storage() => {
                items.extend(self.format(image, access)?);
                qualifiers = self.image_qualifiers(image, &global.decorations, access);
            }
            Some(Image { dim: Dim::DimSubpassData, .. }) => {
                let index = global.decorations.word(Decoration::InputAttachmentIndex).unwrap_or(0);
                items.push(format!("input_attachment_index = {index}"));
            }
            _ => {}
        }
        let is_shadow = self.is_shadow(&Pointer::of(global));
        let name = self.global_name(global);
        let typed = self.typed_handle(&global.content, name, &global.decorations, is_shadow)?;
        self.writer.define(
            name,
            Section::Globals,
            &format!("{}uniform {qualifiers}{typed};", layout(&items)),
        );
        for (_, sampler) in self.plan().extra_pairs.iter().filter(|(image, _)| image == global) {
            let name = self.pair_name(global, sampler);
            let typed = self.typed_handle(&global.content, name, &global.decorations, is_shadow)?;
            self.writer.define(name, Section::Globals, &format!("uniform {typed};"));
        }
        Ok(())
    }

    fn image_qualifiers(&self, image: &Image, decorations: &Decorations, access: Access) -> String {
        let is_read = access.intersects(Access::READ_TEXEL | Access::ATOMIC);
        let is_written = access.intersects(Access::WRITE_TEXEL | Access::ATOMIC);
        let is_unformatted = image.format == ImageFormat::Unknown;
        memory_qualifiers(|decoration| {
            decorations.has(decoration)
                || match decoration {
                    Decoration::Coherent => self.plan().is_all_coherent,
                    // ES wants most images to be one or the other.
                    Decoration::NonWritable => self.is_es() && !is_written,
                    Decoration::NonReadable => {
                        !is_read && (is_unformatted || self.is_es() && is_written)
                    }
                    _ => false,
                }
        })
    }

    fn format(&mut self, image: &Image, access: Access) -> Result<Option<String>> {
        use ImageFormat as F;
        let name = match image.format {
            F::Unknown if access.contains(Access::ATOMIC) => {
                return Err(self.unsupported("atomics on an image that has no format"));
            }
            F::Unknown if access.contains(Access::READ_TEXEL) || self.is_es() => {
                return self.need(feature::UNFORMATTED_LOADS).map(|()| None);
            }
            F::Unknown => return Ok(None),
            F::R11fG11fB10f => "r11f_g11f_b10f".into(),
            F::Rgb10A2 => "rgb10_a2".into(),
            F::Rgb10a2ui => "rgb10_a2ui".into(),
            format => format!("{format:?}").replace("Snorm", "_snorm").to_lowercase(),
        };
        let is_in_es = name.starts_with("r32")
            || name.starts_with("rgba") && !matches!(image.format, F::Rgba16 | F::Rgba16Snorm);
        if !is_in_es {
            self.need_for(feature::IMAGE_FORMATS, &format!("the image format `{name}`"))?;
        }
        if self.is_es()
            && !name.starts_with("r32")
            && access.contains(Access::READ_TEXEL | Access::WRITE_TEXEL)
        {
            return Err(self.unsupported(format!("reading and writing one `{name}` image")));
        }
        Ok(Some(name))
    }

    /// Whether its first value can stand in its declaration. Any other is stored by `main`.
    pub(super) fn starts_constant(&self, global: &Global) -> bool {
        let first = global.initializer.as_ref().and_then(|first| first.constant());
        global.class == StorageClass::Private
            && first.is_some_and(|first| !first.is_spec && first.ty.innermost().class().is_none())
            && self.language.can_assign(&global.content)
    }
}
