//! Joins fragments into a module.

use shadekiln_ir::{
    Code, Const, Declaration, Diagnostic, FingerprintMap, FingerprintSet, Global, Interface,
    Operand, Result, SpirvVersion, Type, layout, limits,
};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};

use super::declare::Declarations;
use super::emit::write_operands;
use super::words::Section;
use super::{Fragment, Item};
use crate::layout::Slot;
use crate::{Entry, LinkInputs, Options};

const NON_SEMANTIC_INFO: &str = "SPV_KHR_non_semantic_info";
const STORAGE_BUFFER_CLASS: &str = "SPV_KHR_storage_buffer_storage_class";

struct Linker<'a> {
    options: &'a Options,
    interface: &'a Interface,
    version: SpirvVersion,
    module: Declarations,
    entry_points: Section,
    modes: Section,
    code: Section,
}

pub fn link(options: &Options, inputs: &LinkInputs, fragments: &[&Fragment]) -> Result<Vec<u8>> {
    let (interface, entries) = (inputs.interface, &inputs.entries[..]);
    let mut linker = Linker {
        options,
        interface,
        version: options.env.map_or(interface.features.version, |env| env.spirv()),
        module: Declarations::with_room(interface.globals.len()),
        entry_points: Section::default(),
        modes: Section::default(),
        code: Section::default(),
    };
    linker.module.sources = inputs.sources.cloned();
    linker.module.loose = inputs.loose.cloned();
    let members = inputs.loose.iter().flat_map(|block| &block.members);
    linker.module.loose_indices = members.cloned().zip(0..).collect();
    linker.module.buffer_blocks = linker.buffer_blocks();
    linker.module.dropped = linker.dropped_decorations();
    linker.check_loose_uniforms(fragments)?;
    linker.declare_unused(entries);
    linker.functions(fragments);
    entries.iter().for_each(|entry| linker.entry_point(entry));
    linker.execution_modes(entries);
    linker.placements(inputs.slots);
    linker.describe(entries, fragments);
    let has_linkage = entries.is_empty()
        || fragments.iter().any(|fragment| fragment.has_linkage)
        || interface
            .globals
            .iter()
            .any(|d| d.global.decorations.has(Decoration::LinkageAttributes));
    linker.finish(has_linkage)
}

impl Linker<'_> {
    fn has_storage_buffer_class(&self) -> bool {
        let extensions = &self.interface.features.extensions;
        self.version >= SpirvVersion(3)
            || extensions.contains(STORAGE_BUFFER_CLASS)
            || extensions.contains("SPV_KHR_variable_pointers")
    }

    /// Plain Vulkan 1.0 knows storage buffers only by a decoration on their struct.
    fn buffer_blocks(&self) -> Option<FingerprintSet<Type>> {
        let blocks = |wanted: bool| {
            let globals = self.interface.globals.iter().map(|declaration| &declaration.global);
            let of_kind =
                globals.filter(move |g| (g.class == StorageClass::StorageBuffer) == wanted);
            of_kind.map(|global| global.content.innermost())
        };
        if self.has_storage_buffer_class() {
            return None;
        }
        let storage: FingerprintSet<Type> = blocks(true).cloned().collect();
        blocks(false).all(|other| !storage.contains(other)).then_some(storage)
    }

    fn check_loose_uniforms(&self, fragments: &[&Fragment]) -> Result<()> {
        for item in fragments.iter().flat_map(|fragment| &fragment.items) {
            if let Item::LooseIndex(global) = item
                && !self.module.loose_indices.contains_key(global)
            {
                let message = format!("the uniform `{}` is used, but not declared", global.name);
                return Err(Diagnostic::error(Code::Unresolved, message));
            }
        }
        Ok(())
    }

    /// Declares the interface in the author's order, since hosts reflect on it, used or not.
    fn declare_unused(&mut self, entries: &[Entry]) {
        if self.options.optimize && !entries.is_empty() {
            return;
        }
        self.interface.constants.iter().for_each(|constant| _ = self.module.constant(constant));
        let is_whole = entries.len() == self.interface.entry_points.len();
        for Declaration { global, .. } in &self.interface.globals {
            if is_whole || global.is_resource() {
                self.variable(global);
            }
        }
    }

    fn variable(&mut self, global: &Global) -> u32 {
        if global.loose { self.module.item(&Item::LooseBlock) } else { self.module.global(global) }
    }

    fn functions(&mut self, fragments: &[&Fragment]) {
        self.code.words.reserve(fragments.iter().map(|fragment| fragment.code.words.len()).sum());
        let mut items = Vec::new();
        // Declarations of functions stand before all definitions.
        let of_kind = |is_import| fragments.iter().filter(move |f| f.is_import == is_import);
        for fragment in of_kind(true).chain(of_kind(false)) {
            items.clear();
            items.extend(fragment.items.iter().map(|item| self.module.item(item)));
            let base = self.module.last_id + 1;
            self.module.last_id += fragment.local_ids;
            self.module.names.append(&fragment.names, base, &items);
            self.module.decorations.append(&fragment.decorations, base, &items);
            self.code.append(&fragment.code, base, &items);
        }
    }

    fn entry_point(&mut self, Entry { point, summary }: &Entry) {
        let is_io = |g: &Global| matches!(g.class, StorageClass::Input | StorageClass::Output);
        let used = summary.globals.iter().map(|used| &used.global);
        let pointed_at = used.clone().filter_map(|global| global.initializer.as_ref()?.global());
        let listed = point.globals.iter().filter(|global| is_io(global) || !self.options.optimize);
        let (mut ids, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for global in listed.chain(used).chain(pointed_at) {
            if is_io(global) || self.version >= SpirvVersion(4) {
                let id = self.variable(global);
                ids.extend(seen.insert(id).then_some(id));
            }
        }
        let function = self.module.item(&Item::Function(point.function.clone()));
        self.entry_points.op(Op::EntryPoint).word(point.model as u32).word(function);
        self.entry_points.string(&point.name).words(&ids).end();
    }

    fn execution_modes(&mut self, entries: &[Entry]) {
        let mut sizes = entries.iter().filter_map(|entry| entry.point.workgroup_size.as_ref());
        // The built-in needs no device feature, but it holds for every entry point at once.
        let shared = sizes.next().filter(|first| sizes.all(|size| size == *first));
        let builtin = shared.filter(|size| {
            size.iter().any(|side| side.is_spec) && size.iter().all(|side| side.ty == Type::u32())
        });
        if let Some(size) = builtin {
            let id = self.module.constant(&Const::composite(&Type::u32().vector(3), size.to_vec()));
            self.module.decorate_with(id, Decoration::BuiltIn, BuiltIn::WorkgroupSize as u32);
        }
        let mut done = FingerprintSet::default();
        for Entry { point, .. } in entries.iter().filter(|entry| done.insert(&entry.point.function))
        {
            let function = self.module.item(&Item::Function(point.function.clone()));
            let size = point.workgroup_size.as_ref().map(|size| {
                if builtin.is_none() && size.iter().any(|side| side.is_spec) {
                    return (ExecutionMode::LocalSizeId, size.clone().map(Operand::Const).to_vec());
                }
                let sides = size.iter().map(|side| Operand::Imm(layout::default_count(side)));
                (ExecutionMode::LocalSize, sides.collect())
            });
            for (mode, operands) in size.iter().chain(&point.modes) {
                let ids = self.module.operand_ids(operands);
                let has_ids = ids.iter().any(|id| *id != 0);
                self.modes.op(if has_ids { Op::ExecutionModeId } else { Op::ExecutionMode });
                self.modes.word(function).word(*mode as u32);
                write_operands(&mut self.modes, operands, &ids);
            }
        }
    }

    fn placements(&mut self, slots: &[Slot]) {
        let own = slots.iter().filter(|slot| !slot.is_foreign);
        let slots: FingerprintMap<&Global, &Slot> = own.map(|slot| (&slot.global, slot)).collect();
        let loose = self.module.loose.as_ref().map(|block| block.declaration.clone());
        for Declaration { global, placement } in self.interface.globals.iter().chain(&loose) {
            let Some(id) = self.module.variables.get(global).copied() else { continue };
            // OpenCL's constant memory looks like a resource, and has no binding.
            if let Some(slot) = slots.get(global).filter(|_| placement.slot().is_some()) {
                self.module.decorate_with(id, Decoration::DescriptorSet, slot.set.unwrap_or(0));
                self.module.decorate_with(id, Decoration::Binding, slot.index);
            }
            // OpenGL gives uniforms locations. Vulkan forbids that.
            if let Some(location) = placement.location.filter(|_| !global.is_resource()) {
                self.module.decorate_with(id, Decoration::Location, location);
            }
        }
    }

    /// Adds the debug information that belongs to no function.
    fn describe(&mut self, entries: &[Entry], fragments: &[&Fragment]) {
        if self.module.sources.is_none() {
            return;
        }
        for Declaration { global, .. } in &self.interface.globals {
            if self.module.variables.contains_key(global) && !global.pointer.is_opaque() {
                self.module.describe_global(global);
            }
        }
        for fragment in fragments {
            let is_entry = entries
                .iter()
                .any(|it| fragment.items[0] == Item::Function(it.point.function.clone()));
            if let Some(function) = fragment.debug_function.as_ref().filter(|_| is_entry) {
                self.module.describe_entry_point(function);
            }
        }
    }

    /// What front ends note for other targets, and a device would refuse.
    fn dropped_decorations(&self) -> Vec<Decoration> {
        let lacks = |extension: &str| !self.interface.features.extensions.contains(extension);
        let mut dropped = Vec::new();
        if self.version < SpirvVersion(4) && lacks("SPV_GOOGLE_hlsl_functionality1") {
            dropped.push(Decoration::UserSemantic);
        }
        // With Vulkan's memory model, each access says this itself.
        if self.interface.features.memory == spirv::MemoryModel::Vulkan {
            dropped.extend([Decoration::Coherent, Decoration::Volatile]);
        }
        if lacks("SPV_GOOGLE_user_type") {
            dropped.push(Decoration::UserTypeGOOGLE);
        }
        dropped
    }

    fn preamble(&self, has_linkage: bool) -> Section {
        let features = &self.interface.features;
        let mut section = Section::default();
        let declared = features.capabilities.iter().filter(|c| **c != Capability::Linkage);
        for capability in declared.chain(has_linkage.then_some(&Capability::Linkage)) {
            section.op(Op::Capability).word(*capability as u32).end();
        }
        let needs_class = !self.has_storage_buffer_class() && self.module.buffer_blocks.is_none();
        let extensions = features.extensions.iter().map(|name| &**name);
        let needs_info =
            self.module.sources.is_some() && !features.extensions.contains(NON_SEMANTIC_INFO);
        let extensions = extensions.chain(needs_info.then_some(NON_SEMANTIC_INFO));
        for extension in extensions.chain(needs_class.then_some(STORAGE_BUFFER_CLASS)) {
            section.op(Op::Extension).string(extension).end();
        }
        section.words(&self.module.imports.words);
        section
            .op(Op::MemoryModel)
            .word(features.addressing as u32)
            .word(features.memory as u32)
            .end();
        section
    }

    fn finish(self, has_linkage: bool) -> Result<Vec<u8>> {
        let module = &self.module;
        let sections = [
            &self.preamble(has_linkage),
            &self.entry_points,
            &self.modes,
            &module.strings,
            &module.names,
            &module.decorations,
            &module.globals,
            &self.code,
        ];
        if sections.iter().any(|section| section.overflowed) {
            return Err(limits::exceeded("the length of a SPIR-V instruction", "65,535 words"));
        }
        if module.last_id >= limits::ID_BOUND {
            return Err(limits::exceeded("the number of SPIR-V ids", limits::ID_BOUND));
        }
        let newest = if module.has_sampled_buffer { SpirvVersion(5) } else { SpirvVersion::LATEST };
        let version = self.version.min(newest.max(self.interface.features.version));
        let header = [spirv::MAGIC_NUMBER, version.word(), 0, module.last_id + 1, 0];
        let parts = || [&header[..]].into_iter().chain(sections.map(|section| &section.words[..]));
        let mut bytes = Vec::with_capacity(parts().map(size_of_val).sum());
        parts().for_each(|words| bytes.extend(words.iter().flat_map(|word| word.to_le_bytes())));
        Ok(bytes)
    }
}
