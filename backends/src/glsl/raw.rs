//! Buffers whose layout follows none of GLSL's rules. They are declared as plain words.

use shadekiln_ir::{Decorations, Global, Result, Type, layout};
use spirv::StorageClass;

use super::Writer;
use super::block::{Body, memory_qualifiers};
use crate::text::{Expr, Index, Pointer, Words, call};

impl Writer<'_, '_> {
    pub(super) fn is_raw(&mut self, global: &Global) -> bool {
        use StorageClass::{PushConstant, StorageBuffer, Uniform};
        if !matches!(global.class, Uniform | StorageBuffer | PushConstant) || !self.is_block(global)
        {
            return false;
        } else if let Some(known) = self.language.raw_buffers.get(global) {
            return *known;
        }
        let members = global.content.innermost().members();
        let is_raw = self.packing(members, global.class == Uniform).is_err();
        self.language.raw_buffers.insert(global.clone(), is_raw);
        is_raw
    }

    /// The array that holds the words, if the pointer is into such a buffer.
    pub(super) fn raw_array(&mut self, pointer: &Pointer) -> Result<Option<(Expr, Words)>> {
        let Some(global) = pointer.global().filter(|global| self.is_raw(global)) else {
            return Ok(None);
        };
        let name = self.global_name(global).expr();
        let words =
            if global.class == StorageClass::Uniform { Words::InRows } else { Words::Single };
        Ok(Some((self.resource_element(name, global, pointer)?.0.dot("words"), words)))
    }

    pub(super) fn raw_body(&mut self, global: &Global) -> Body {
        let block = global.content.innermost();
        let size = layout::size(block, &Decorations::NONE).max(1);
        let (packing, member) = match global.class {
            StorageClass::StorageBuffer => ("std430", "uint words[]".into()),
            StorageClass::Uniform => ("std140", format!("uvec4 words[{}]", size.div_ceil(16))),
            _ => ("std430", format!("uint words[{}]", size.div_ceil(4))),
        };
        let qualifiers = memory_qualifiers(|decoration| {
            let is_everywhere =
                block.members().iter().all(|member| member.decorations.has(decoration));
            let is_coherent = global.is_volatile() || self.plan().is_all_coherent;
            global.class == StorageClass::StorageBuffer
                && (is_everywhere || decoration == spirv::Decoration::Coherent && is_coherent)
        });
        Body { packing, qualifiers, braces: format!("{{\n    {member};\n}}") }
    }

    /// The length of the array that is this member of a buffer.
    pub(super) fn runtime_length(&mut self, block: &Pointer, member: u32) -> Result<Expr> {
        let array = block.step(Index::Constant(member));
        let Some((words, _)) = self.raw_array(block)? else {
            return Ok(call!(self.path(&array)?.dot("length")));
        };
        let bytes = Expr::binary(call!(words.dot("length")), "*", Expr::atom(4));
        let start = self.byte_offset(&array, array.descriptor_steps(), &Type::i32())?;
        let stride = Expr::atom(array.ty.stride().unwrap_or(4).max(1));
        Ok(Expr::binary(Expr::binary(bytes, "-", start), "/", stride))
    }
}
