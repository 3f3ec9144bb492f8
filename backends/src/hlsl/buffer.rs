//! Variables at file scope, and the loads and stores of buffers.

use shadekiln_ir::{Global, LooseBlock, Member, Result, Type};
use spirv::StorageClass;

use super::structured;
use super::types::{braces, matrix_order};
use super::{Hlsl, Writer};
use crate::layout::Slot;
use crate::text::{Expr, Ident, Index, Language, Pointer, Section, call, struct_title};

/// How a global is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Plain,
    /// Its members are at file scope, in a `cbuffer` or as `static`s.
    Members,
    /// An array of `ConstantBuffer`s.
    Buffers,
    Structured,
    Bytes,
}

fn is_constant_buffer(global: &Global) -> bool {
    use StorageClass::{PushConstant, ShaderRecordBufferKHR, Uniform};
    matches!(global.class, Uniform | PushConstant | ShaderRecordBufferKHR)
}

impl Writer<'_, '_> {
    pub(super) fn storage(&mut self, global: &Global) -> Storage {
        let ty = &global.content;
        match global.class {
            StorageClass::StorageBuffer if structured::is_structured(global) => Storage::Structured,
            StorageClass::StorageBuffer => Storage::Bytes,
            _ if global.loose => Storage::Plain,
            _ if is_constant_buffer(global) && ty.is_array() => Storage::Buffers,
            _ if is_constant_buffer(global) => Storage::Members,
            StorageClass::Input | StorageClass::Output
                if ty.is_block() && global.name.is_empty() =>
            {
                Storage::Members
            }
            _ => Storage::Plain,
        }
    }

    pub(super) fn global_name(&mut self, global: &Global) -> Ident {
        match (&*global.name, global.builtin()) {
            ("", Some(builtin)) => self.writer.global(global, &format!("{builtin:?}")),
            ("", None) if global.display_name().is_empty() => self.writer.global(global, "global"),
            ("", None) => self.writer.global(global, &format!("{}_data", global.display_name())),
            (name, _) => self.writer.global(global, name),
        }
    }

    pub(super) fn global_member(&mut self, global: &Global, index: u32) -> Ident {
        let member = &global.content.members()[index as usize].name;
        let member = if member.is_empty() { format!("m{index}") } else { member.to_string() };
        let name =
            if global.name.is_empty() { member } else { format!("{}_{member}", global.name) };
        self.writer.global(&(global, index), &name)
    }

    pub(super) fn global_path(
        &mut self,
        global: &Global,
        pointer: &Pointer,
    ) -> Result<(Expr, usize)> {
        match (self.storage(global), pointer.steps.first().and_then(|step| step.index.constant())) {
            (Storage::Members, Some(index)) => Ok((self.global_member(global, index).expr(), 1)),
            (Storage::Plain | Storage::Buffers, _) => {
                let name = self.global_name(global);
                Ok((self.descriptor(name, pointer)?, pointer.descriptor_steps()))
            }
            (Storage::Structured, _) => self.structured_path(global, pointer),
            _ => Err(self.unsupported("a pointer into a buffer that is passed on")),
        }
    }

    /// Takes the steps of the pointer that choose among descriptors.
    pub(super) fn descriptor(&mut self, name: Ident, pointer: &Pointer) -> Result<Expr> {
        let mut path = name.expr();
        for step in &pointer.steps[..pointer.descriptor_steps()] {
            let index = step.index.expr();
            if step.index.constant().is_none() {
                self.require(51, "a variable index into an array of resources")?;
            }
            let is_varying = pointer.non_uniform && step.index.constant().is_none();
            path = path.index(if is_varying {
                call!("NonUniformResourceIndex", index)
            } else {
                index
            });
        }
        Ok(path)
    }

    /// The byte-address buffer that a pointer is into, and the offset.
    pub(super) fn byte_address(&mut self, pointer: &Pointer) -> Result<Option<(Expr, Expr)>> {
        let Some(global) = pointer.global().filter(|it| self.storage(it) == Storage::Bytes) else {
            return Ok(None);
        };
        let name = self.global_name(global);
        let offset = self.byte_offset(pointer, pointer.descriptor_steps(), &Type::u32())?;
        Ok(Some((self.descriptor(name, pointer)?, offset)))
    }

    /// Whether what the pointer points to has to be moved part by part.
    fn is_split(&mut self, pointer: &Pointer) -> bool {
        let (ty, Some(global)) = (&pointer.ty, pointer.global()) else { return false };
        let is_aggregate = ty.is_struct() || ty.is_array();
        match self.storage(global) {
            Storage::Bytes => is_aggregate || ty.is_matrix() || pointer.is_strided_column(),
            Storage::Structured => structured::is_declared_apart(ty),
            Storage::Members if pointer.steps.is_empty() => true,
            Storage::Buffers
                if is_aggregate && pointer.steps.len() == pointer.descriptor_steps() =>
            {
                true
            }
            _ => {
                is_constant_buffer(global)
                    && self
                        .language
                        .struct_layouts
                        .of(ty.innermost())
                        .is_some_and(|it| it.is_special)
            }
        }
    }

    pub(super) fn load_memory(&mut self, pointer: &Pointer) -> Result<Expr> {
        let ty = &pointer.ty;
        if self.is_split(pointer) {
            return self.load_parts(pointer);
        }
        let Some((buffer, offset)) = self.byte_address(pointer)? else { return self.path(pointer) };
        match (ty.bits(), ty.lanes() * ty.bits() / 32) {
            (64, 6..) => self.load_parts(pointer),
            (32 | 64, words) => {
                let method = if words == 1 { "Load".into() } else { format!("Load{words}") };
                self.bitcast(buffer.method(&method, [offset]), &Type::u32().vector(words), ty)
            }
            _ => Ok(buffer.method(&format!("Load<{}>", self.type_name(ty)?), [offset])),
        }
    }

    pub(super) fn store_memory(&mut self, pointer: &Pointer, value: Expr) -> Result<()> {
        let ty = &pointer.ty;
        if self.is_split(pointer) {
            return self.store_parts(pointer, value);
        }
        let Some((buffer, offset)) = self.byte_address(pointer)? else {
            return self.path(pointer).map(|target| self.assign(target, value));
        };
        let (method, value) = match (ty.bits(), ty.lanes() * ty.bits() / 32) {
            (64, 6..) => return self.store_parts(pointer, value),
            (32 | 64, words) => {
                let method = if words == 1 { "Store".into() } else { format!("Store{words}") };
                (method, self.bitcast(value, ty, &Type::u32().vector(words))?)
            }
            _ => (format!("Store<{}>", self.type_name(ty)?), value),
        };
        self.line(buffer.method(&method, [offset, value]));
        Ok(())
    }

    /// The length of the array at the end of a storage buffer.
    pub(super) fn runtime_length(&mut self, block: &Pointer, member: u32) -> Result<Expr> {
        if let Some(global) = block.global().filter(|it| structured::is_structured(it)) {
            return self.structured_length(global, block);
        }
        let array = block.step(Index::Constant(member));
        let Some((buffer, start)) = self.byte_address(&array)? else {
            return Err(self.unsupported("the length of an array outside a storage buffer"));
        };
        let size = self.variable(&Type::u32(), "size", None)?;
        self.line(buffer.method("GetDimensions", [&size]));
        let stride = self.splat(&Type::u32(), array.ty.stride().unwrap_or(4).max(1).into())?;
        Ok(Expr::binary(
            if block.ty.members()[member as usize].offset() == Some(0) {
                size
            } else {
                Expr::binary(size, "-", start)
            },
            "/",
            stride,
        ))
    }

    /// What the declaration of a writable resource starts with.
    pub(super) fn access_prefix(&mut self, global: Option<&Global>) -> Result<&'static str> {
        let is_coherent = global.is_some_and(|it| it.is_volatile() || self.plan().is_all_coherent);
        match self.plan().is_ordered {
            true => self.require(51, "fragment interlock").map(|()| "RasterizerOrdered"),
            false => Ok(if is_coherent { "globallycoherent RW" } else { "RW" }),
        }
    }

    /// `alias` is an earlier buffer that has the same register.
    pub(super) fn declare_buffer(&mut self, slot: &Slot, alias: Option<&Global>) -> Result<()> {
        let global = &slot.global;
        let (name, register) = (self.global_name(global), self.register(slot)?);
        let block = global.content.innermost();
        let prefix = if slot.kind == "u" { self.access_prefix(Some(global))? } else { "" };
        let element = match self.storage(global) {
            Storage::Bytes => format!("{prefix}ByteAddressBuffer"),
            Storage::Structured => {
                format!("{prefix}StructuredBuffer<{}>", self.element_type(global)?)
            }
            Storage::Buffers => {
                self.require(51, "an array of uniform buffers")?;
                format!("ConstantBuffer<{}>", self.buffer_type(block)?)
            }
            _ => {
                let names: Vec<_> = (0..block.members().len() as u32)
                    .map(|at| self.global_member(global, at))
                    .collect();
                return self.declare_members(slot, &names);
            }
        };
        let text = match alias {
            Some(first) => format!("static {element} {name} = {};", self.global_name(first)),
            None => format!("{element} {name}{}{register};", self.brackets(&global.content)?),
        };
        self.writer.define(name, Section::Globals, &text);
        Ok(())
    }

    pub(super) fn declare_loose_block(&mut self, block: &LooseBlock, slot: &Slot) -> Result<()> {
        let names: Vec<_> = block.members.iter().map(|member| self.global_name(member)).collect();
        self.declare_members(slot, &names)
    }

    fn declare_members(&mut self, slot: &Slot, names: &[Ident]) -> Result<()> {
        let mut lines = Vec::new();
        // `packoffset` cannot name half a word. Such a buffer has its members where they fall.
        let members = slot.global.content.members();
        let is_placed = members.iter().all(|it| it.offset().unwrap_or(0).is_multiple_of(4));
        for (member, name) in slot.global.content.members().iter().zip(names) {
            if !self.language.struct_layouts.fits_rows(&member.ty, &member.decorations) {
                return Err(
                    self.unsupported(format!("the layout of the uniform `{}`", member.name))
                );
            }
            let offset = member.offset().unwrap_or(0);
            let lane = ["", ".y", ".z", ".w"][offset as usize / 4 % 4];
            let place = if is_placed {
                format!(" : packoffset(c{}{lane})", offset / 16)
            } else {
                String::new()
            };
            lines.push(self.buffer_member(member, name)? + &place);
        }
        self.define_cbuffer(slot, &lines)
    }

    fn define_cbuffer(&mut self, slot: &Slot, members: &[String]) -> Result<()> {
        let name =
            self.writer.global(&("cbuffer", &slot.global), struct_title(&slot.global.content));
        let text = format!("cbuffer {name}{} {};", self.register(slot)?, braces(members));
        self.writer.define(name, Section::Globals, &text);
        Ok(())
    }

    fn buffer_member(&mut self, member: &Member, name: &dyn std::fmt::Display) -> Result<String> {
        let order = matrix_order(member);
        Ok(format!(
            "{order}{} {name}{}",
            self.buffer_type(member.ty.innermost())?,
            self.brackets(&member.ty)?
        ))
    }

    /// A type as a constant buffer declares it: a struct has its holes filled.
    fn buffer_type(&mut self, ty: &Type) -> Result<String> {
        let Some(layout) = self.language.struct_layouts.of(ty).filter(|layout| layout.is_special)
        else {
            return Hlsl::type_name(self, ty);
        };
        let name = self.writer.global(&("laid out", ty), &format!("{}_layout", struct_title(ty)));
        if self.writer.is_new(name) {
            let (names, mut lines) = (self.member_names(ty), Vec::new());
            for (index, hole) in layout.members.iter() {
                let mut at = hole.start;
                while at < hole.end {
                    let bytes = (hole.end - at).min(16 - at % 16);
                    // No member's name is `_` with digits.
                    lines
                        .push(format!("{} _{at}", self.type_name(&Type::u32().vector(bytes / 4))?));
                    at += bytes;
                }
                lines.push(self.buffer_member(&ty.members()[*index], &names[*index])?);
            }
            self.define_struct(name, &lines);
        }
        Ok(name.to_string())
    }

    /// Declares an input, an output, a payload or a private variable.
    pub(super) fn declare_static(
        &mut self,
        global: &Global,
        qualifier: &str,
        used_members: u64,
    ) -> Result<()> {
        let mut variables = vec![(self.global_name(global), &global.content)];
        if self.storage(global) == Storage::Members {
            let members = (0u32..).zip(global.content.members());
            let used = members.filter(|(at, _)| used_members >> at.min(&63) & 1 != 0);
            variables =
                used.map(|(at, member)| (self.global_member(global, at), &member.ty)).collect();
        }
        for (name, ty) in variables {
            let text = format!("{qualifier} {};", self.typed(ty, &name)?);
            self.writer.define(name, Section::Globals, &text);
        }
        Ok(())
    }
}
