//! Blocks with a layout in memory: buffers, push constants and the targets of buffer references.

use std::fmt::Write;

use compact_str::{CompactString, ToCompactString};
use shadekiln_ir::{Decorations, FingerprintSet, Global, Member, Result, Type, TypeKind};
use spirv::{Decoration, StorageClass};

use super::{Writer, feature};
use crate::Target;
use crate::layout::packing::{Packing, Placed};
use crate::legalize::{self, Context, Pass};
use crate::text::{Expr, Ident, Language, Pointer, Section, call, list};

/// Without `offset`, a hole is filled with at most this many scalars.
const MAX_PADDING: u32 = 256;

const MEMORY_QUALIFIERS: [(Decoration, &str); 5] = [
    (Decoration::Coherent, "coherent "),
    (Decoration::Volatile, "volatile "),
    (Decoration::Restrict, "restrict "),
    (Decoration::NonWritable, "readonly "),
    (Decoration::NonReadable, "writeonly "),
];

pub fn memory_qualifiers(has: impl Fn(Decoration) -> bool) -> String {
    MEMORY_QUALIFIERS.iter().filter(|(it, _)| has(*it)).map(|(_, word)| *word).collect()
}

/// `layout(…) `, or nothing.
pub fn layout(items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("layout({}) ", list(items)) }
}

/// The most usual rule that gives the layout, with no holes if there is such a rule. The last
/// result says whether it takes `GL_EXT_scalar_block_layout`.
fn packing(members: &[Member], is_uniform: bool) -> Option<(Packing, Vec<Placed>, bool)> {
    let usual: &[Packing] =
        if is_uniform { &[Packing::Std140] } else { &[Packing::Std430, Packing::Std140] };
    let is_tight = |placed: &[Placed]| {
        placed.iter().all(|it| members[it.index].offset().is_none_or(|at| at == it.natural))
    };
    let fitting =
        |packing: &Packing| Some((*packing, packing.place(members)?, !usual.contains(packing)));
    let mut fits: Vec<_> = usual.iter().filter_map(fitting).collect();
    if !fits.is_empty() {
        return Some(fits.swap_remove(fits.iter().position(|fit| is_tight(&fit.1)).unwrap_or(0)));
    }
    [Packing::Std430, Packing::Scalar].iter().find_map(fitting)
}

pub fn buffers_as_words(context: Context) -> Result<Option<Pass>> {
    let is_vulkan = context.options.target == Target::Glsl;
    Ok(legalize::buffers_as_words(context, |global| {
        let members = global.content.innermost().members();
        let can_pad = |it: &Placed| match members[it.index].offset() {
            Some(offset) if offset != it.natural => {
                offset - it.after <= MAX_PADDING * 4 && offset.is_multiple_of(4)
            }
            _ => true,
        };
        match packing(members, global.class == StorageClass::Uniform) {
            // Without Vulkan they are a plain uniform, which has no layout.
            _ if global.class == StorageClass::PushConstant && !is_vulkan => true,
            Some((_, _, is_scalar)) if is_vulkan => !is_scalar || context.allows_scalar_layout(),
            Some((_, placed, is_scalar)) => !is_scalar && placed.iter().all(can_pad),
            None => false,
        }
    }))
}

/// A block's packing, the qualifiers that all of its members share, and its braces.
pub struct Body {
    pub packing: &'static str,
    pub qualifiers: String,
    pub braces: String,
}

impl Writer<'_, '_> {
    pub(super) fn block_body(
        &mut self,
        class: StorageClass,
        members: &[Member],
        names: &[CompactString],
        own: &Decorations,
    ) -> Result<Body> {
        let is_uniform = class == StorageClass::Uniform;
        let (packing, placed, is_scalar) = packing(members, is_uniform).ok_or_else(|| {
            self.unsupported("a block that follows none of std140, std430 and scalar")
        })?;
        if is_scalar {
            self.need(feature::SCALAR_LAYOUT)?;
        }
        let is_writable =
            matches!(class, StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer);
        let is_all_coherent = self.plan().is_all_coherent;
        let is_shared = |decoration| {
            is_writable
                && (own.has(decoration)
                    || decoration == Decoration::Coherent && is_all_coherent
                    || members.iter().all(|member| member.decorations.has(decoration)))
        };
        let qualifiers = memory_qualifiers(is_shared);
        let mut braces = String::from("{\n");
        for Placed { index, natural, after, shape } in placed {
            let Member { ty, decorations, .. } = &members[index];
            let mut items = Vec::new();
            match members[index].offset().filter(|offset| *offset != natural) {
                Some(offset) if self.is_vulkan() => items.push(format!("offset = {offset}")),
                Some(offset) => (after.next_multiple_of(4)..offset).step_by(4).for_each(|at| {
                    // The stages of a program have to call it the same.
                    let name = format!("{}_padding_{at}", members[index].name);
                    let padding = self.writer.global(&("padding", names, at), &name);
                    let _ = writeln!(braces, "    float {padding};");
                }),
                None => {}
            }
            items.extend((shape.row_major == Some(true)).then(|| "row_major".into()));
            let memory =
                memory_qualifiers(|it| is_writable && decorations.has(it) && !is_shared(it));
            let member = self.typed(ty, &names[index], decorations)?;
            let _ = writeln!(braces, "    {}{memory}{member};", layout(&items));
        }
        braces += if members.is_empty() { "    int empty;\n}" } else { "}" };
        Ok(Body { packing: packing.name(), qualifiers, braces })
    }

    /// The names of a block's members. Without an instance name they are at file scope.
    pub(super) fn block_member_names(&mut self, global: &Global) -> Vec<CompactString> {
        let ty = global.content.innermost();
        if !self.has_global_members(global) {
            return self.member_names(ty).to_vec();
        }
        (0..ty.members().len() as u32)
            .map(|at| self.global_member(global, &[at]).to_compact_string())
            .collect()
    }

    pub(super) fn block_name(&mut self, key: &impl std::hash::Hash, ty: &Type) -> Ident {
        match &ty.innermost().kind {
            TypeKind::Struct { name, .. } if !name.is_empty() => {
                self.writer.global(&("block", key), name)
            }
            _ => self.writer.global(&("block", key), "Block"),
        }
    }

    /// A reference is to a block. Any target but a struct is the only member of one.
    pub(super) fn reference_name(&mut self, pointer: &Type) -> Result<Ident> {
        self.need(feature::REFERENCES)?;
        let target = pointer.pointee().ok_or_else(|| self.unsupported("an untyped pointer"))?;
        let name = match target.is_struct() {
            true => self.block_name(&target, &target),
            false => self.writer.global(&("block", &target), "Reference"),
        };
        if !self.writer.is_new(name) {
            return Ok(name);
        }
        self.writer.define(
            name,
            Section::Types,
            &format!("layout(buffer_reference) buffer {name};"),
        );
        let only =
            [Member { name: "value".into(), ty: target.clone(), decorations: Decorations::NONE }];
        let (members, names) = match target.is_struct() {
            true => (target.members(), self.member_names(&target).to_vec()),
            false => (&only[..], vec!["value".into()]),
        };
        let class = StorageClass::PhysicalStorageBuffer;
        let Body { packing, qualifiers, braces } =
            self.block_body(class, members, &names, &Decorations::NONE)?;
        // The default is 16, which the source does not promise.
        let alignment = largest_scalar(&target, &mut FingerprintSet::default()).unwrap_or(4);
        let items = format!("buffer_reference, buffer_reference_align = {alignment}, {packing}");
        self.writer
            .add(Section::Globals, &format!("layout({items}) {qualifiers}buffer {name} {braces};"));
        Ok(name)
    }

    /// A reference of type `ty` to a part of what another refers to.
    pub(super) fn reference_to(
        &mut self,
        base: Expr,
        pointer: &Pointer,
        ty: &Type,
    ) -> Result<Expr> {
        if pointer.member_decorations().has(Decoration::RowMajor) && !pointer.ty.is_scalar() {
            return Err(self.unsupported("a reference into a row-major matrix"));
        }
        let long = Type::int(64, false);
        let start = call!(self.type_name(&long)?, base);
        let address = match self.byte_offset(pointer, 0, &long)? {
            offset if offset == super::Glsl::scalar(self, &long, 0)? => start,
            offset => Expr::binary(start, "+", offset),
        };
        Ok(call!(self.type_name(ty)?, address))
    }
}

/// The least alignment that a reference to this type may have. `seen` keeps the walk linear.
fn largest_scalar(ty: &Type, seen: &mut FingerprintSet<Type>) -> Option<u32> {
    match ty.innermost() {
        ty if !seen.insert(ty.clone()) => None,
        ty if ty.is_struct() => {
            ty.members().iter().filter_map(|it| largest_scalar(&it.ty, seen)).max()
        }
        ty if ty.class().is_some() => Some(8),
        ty => Some((ty.bits() / 8).max(1)),
    }
}
