//! Variables at file scope, and the loads and stores of buffers.

use shadekiln_ir::{Decorations, Global, LooseBlock, Member, Result, Type, layout};
use spirv::{Decoration, StorageClass};

use super::register::is_read_only;
use super::types::braces;
use super::{Hlsl, Writer};
use crate::reflect::Slot;
use crate::text::{Expr, Ident, Index, Language, Pointer, Section, Words, call, struct_title};

/// How a global is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Plain,
    /// Its members are at file scope, in a `cbuffer` or as `static`s.
    Members,
    /// An array of `ConstantBuffer`s.
    Buffers,
    /// A constant buffer of `uint4`s, as no declaration can give its layout.
    Rows,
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
            StorageClass::StorageBuffer => Storage::Bytes,
            _ if global.loose => Storage::Plain,
            _ if is_constant_buffer(global) => match self.struct_layout(ty.innermost()) {
                None => Storage::Rows,
                Some(_) if ty.is_array() => Storage::Buffers,
                Some(_) => Storage::Members,
            },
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
        let Some(global) = pointer.global().filter(|it| it.class == StorageClass::StorageBuffer)
        else {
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
            Storage::Rows => is_aggregate,
            Storage::Members if pointer.steps.is_empty() => true,
            Storage::Buffers
                if is_aggregate && pointer.steps.len() == pointer.descriptor_steps() =>
            {
                true
            }
            _ => {
                is_constant_buffer(global)
                    && self.struct_layout(ty.innermost()).is_some_and(|it| it.is_special)
            }
        }
    }

    pub(super) fn load_memory(&mut self, pointer: &Pointer) -> Result<Expr> {
        let ty = &pointer.ty;
        if self.is_split(pointer) {
            return self.load_parts(pointer);
        } else if let Some(global) = pointer.global().filter(|it| self.storage(it) == Storage::Rows)
        {
            let name = self.global_name(global);
            let rows = self.descriptor(name, pointer)?;
            let rows = if global.content.is_array() { rows.dot("rows") } else { rows };
            return self.load_from_words(&rows, Words::InRows, pointer);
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
        let array = block.step(Index::Constant(member));
        let Some((buffer, start)) = self.byte_address(&array)? else {
            return Err(self.unsupported("the length of an array outside a storage buffer"));
        };
        let size = self.variable(&Type::u32(), "size", None)?;
        self.line(buffer.method("GetDimensions", [&size]));
        let in_bytes = self.writer.helper(&(), "in_bytes", |name| {
            format!(
                "uint {name}(uint size) {{\n\
                 #if defined(GL_core_profile) && !defined(__KILN__)\n    \
                 return size * 4u; // glslang's GetDimensions counts words.\n\
                 #else\n    return size;\n#endif\n}}"
            )
        });
        let size = Expr::call(in_bytes.to_string(), [size]);
        let stride = self.splat(&Type::u32(), array.ty.stride().unwrap_or(4).max(1).into())?;
        Ok(Expr::binary(
            if start.text() == "0u" { size } else { Expr::binary(size, "-", start) },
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

    pub(super) fn declare_buffer(&mut self, slot: &Slot) -> Result<()> {
        let global = &slot.global;
        let (name, register) = (self.global_name(global), self.register(slot)?);
        let (block, title) = (global.content.innermost(), struct_title(&global.content));
        let rows = || {
            let size = layout::size(block, &Decorations::NONE);
            let is_open =
                block.members().iter().any(|it| it.ty.is_array() && it.ty.part_count().is_none());
            if is_open { 4096 } else { size.div_ceil(16).max(1) }
        };
        let element = match self.storage(global) {
            Storage::Bytes if is_read_only(global) => "ByteAddressBuffer".into(),
            Storage::Bytes => format!("{}ByteAddressBuffer", self.access_prefix(Some(global))?),
            Storage::Buffers => format!("ConstantBuffer<{}>", self.buffer_type(block)?),
            Storage::Rows if global.content.is_array() => {
                let rows_name = self.writer.global(&("rows", global), title);
                self.define_struct(rows_name, &[format!("uint4 rows[{}]", rows())]);
                format!("ConstantBuffer<{rows_name}>")
            }
            Storage::Rows => {
                return self.define_cbuffer(slot, &[format!("uint4 {name}[{}]", rows())]);
            }
            _ => {
                let names: Vec<_> = (0..block.members().len() as u32)
                    .map(|at| self.global_member(global, at))
                    .collect();
                return self.declare_members(slot, &names);
            }
        };
        if element.starts_with("Constant") {
            self.require(51, "an array of uniform buffers")?;
        }
        let text = format!("{element} {name}{}{register};", self.brackets(&global.content)?);
        self.writer.define(name, Section::Globals, &text);
        Ok(())
    }

    pub(super) fn declare_loose_block(&mut self, block: &LooseBlock, slot: &Slot) -> Result<()> {
        let names: Vec<_> = block.members.iter().map(|member| self.global_name(member)).collect();
        self.declare_members(slot, &names)
    }

    fn declare_members(&mut self, slot: &Slot, names: &[Ident]) -> Result<()> {
        let mut lines = Vec::new();
        for (member, name) in slot.global.content.members().iter().zip(names) {
            if !self.fits_rows(&member.ty, &member.decorations) {
                return Err(
                    self.unsupported(format!("the layout of the uniform `{}`", member.name))
                );
            }
            let offset = member.offset().unwrap_or(0);
            let lane = ["", ".y", ".z", ".w"][offset as usize / 4 % 4];
            lines.push(format!(
                "{} : packoffset(c{}{lane})",
                self.buffer_member(member, name)?,
                offset / 16
            ));
        }
        self.define_cbuffer(slot, &lines)
    }

    pub(super) fn define_cbuffer(&mut self, slot: &Slot, members: &[String]) -> Result<()> {
        let name =
            self.writer.global(&("cbuffer", &slot.global), struct_title(&slot.global.content));
        let text = format!("cbuffer {name}{} {};", self.register(slot)?, braces(members));
        self.writer.define(name, Section::Globals, &text);
        Ok(())
    }

    fn buffer_member(&mut self, member: &Member, name: &dyn std::fmt::Display) -> Result<String> {
        let order = match member.ty.innermost().is_matrix() {
            true if member.decorations.has(Decoration::RowMajor) => "column_major ",
            true => "row_major ",
            false => "",
        };
        Ok(format!(
            "{order}{} {name}{}",
            self.buffer_type(member.ty.innermost())?,
            self.brackets(&member.ty)?
        ))
    }

    /// A type as a constant buffer declares it: a struct has its holes filled.
    fn buffer_type(&mut self, ty: &Type) -> Result<String> {
        let Some(layout) = self.struct_layout(ty).filter(|layout| layout.is_special) else {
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
