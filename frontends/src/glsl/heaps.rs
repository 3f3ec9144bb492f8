//! Descriptor heaps. An array with `layout(descriptor_heap)` is a view of a heap, and no variable.

use shadekiln_ir::{
    Const, ConstKind, Decorations, Global, GlobalData, Op, Operand, Type, TypeKind,
};
use spirv::{BuiltIn, Capability, Decoration, StorageClass};

use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::Checker;
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::Flags;
use crate::clike::typed::{Place, Typed};
use crate::clike::types::{Length, Ty};

pub fn untyped_pointer(class: StorageClass) -> Type {
    Type::new(TypeKind::Opaque {
        opcode: spirv::Op::TypeUntypedPointerKHR,
        operands: vec![Operand::Imm(class as u32)],
    })
}

/// `entry` is the IR type of a resource, or a pointer to a block.
pub fn view(
    checker: &mut Checker,
    name: Word,
    ty: Ty,
    entry: Type,
    flags: Flags,
) -> Outcome<Typed> {
    let is_flat = ty
        .as_array()
        .is_some_and(|array| array.length == Length::Unsized && array.element.as_array().is_none());
    if !is_flat || matches!(entry.kind, TypeKind::SampledImage(_)) {
        return checker.fail(name.at, "a view of a heap must be an array with no size, and cannot join textures with samplers");
    }
    let (name, builtin) = if entry.kind == TypeKind::Sampler {
        ("sampler_heap", BuiltIn::SamplerHeapEXT)
    } else {
        ("resource_heap", BuiltIn::ResourceHeapEXT)
    };
    let mut heap = GlobalData::new(name, StorageClass::UniformConstant, Type::void());
    heap.pointer = untyped_pointer(heap.class);
    heap.decorations = Decorations::NONE.with(Decoration::BuiltIn, &[builtin as u32]);
    checker
        .declared
        .needs
        .features
        .capabilities
        .extend([Capability::DescriptorHeapEXT, Capability::UntypedPointersKHR]);
    Ok(Typed::place(ty, Place { flags, ..Place::new(Global::new(heap).into(), entry) }))
}

pub fn is_view(value: &Typed) -> bool {
    value
        .as_place()
        .and_then(|place| place.root.global())
        .is_some_and(|global| global.pointer.is_opaque())
}

/// The resource or the block at an index.
pub fn entry(checker: &mut Checker, view: &Typed, index: &Typed, at: TokenRange) -> Outcome<Typed> {
    let (place, ty) = (view.as_place().expect("a view is a place"), view.ty.innermost().clone());
    let descriptor = match place.stored.class() {
        Some(class) => Type::new(TypeKind::Opaque {
            opcode: spirv::Op::TypeBufferEXT,
            operands: vec![Operand::Imm(class as u32)],
        }),
        None => place.stored.clone(),
    };
    // Only the device knows the size of a descriptor.
    let size = ConstKind::Opaque {
        opcode: spirv::Op::ConstantSizeOfEXT,
        operands: vec![Operand::Type(descriptor.clone())],
    };
    let stride = [(Decoration::ArrayStrideIdEXT, vec![Const::new(Type::u32(), size).into()])];
    let array = Type::decorated(
        TypeKind::Array { element: descriptor, length: None },
        stride.into_iter().collect(),
    );
    let operands = vec![
        Operand::Imm(spirv::Op::UntypedAccessChainKHR as u32),
        Operand::Type(array),
        place.root.clone(),
        checker.operand(index, at)?,
    ];
    let pointer =
        checker.code.op_with(Op::Opaque, &untyped_pointer(StorageClass::UniformConstant), operands);
    let Some(block) = place.stored.pointee() else {
        return Ok(Typed::value(ty, checker.code.op(Op::Load, &place.stored, &[&pointer]))
            .with_precision(view.precision));
    };
    let buffer = checker.code.op(
        Op::Opaque,
        &place.stored,
        &[&Operand::Imm(spirv::Op::BufferPointerEXT as u32), &pointer],
    );
    Ok(Typed::place(ty, Place { flags: place.flags, ..Place::new(buffer, block) }))
}

/// Where in its heap a resource lies that [`entry`] has just given.
pub fn pointer_of(checker: &Checker, resource: &Typed) -> Option<Operand> {
    let crate::clike::typed::Form::Value(Operand::Value(value)) = &resource.form else {
        return None;
    };
    let load = checker
        .code
        .instructions()
        .iter()
        .rev()
        .find(|inst| inst.op == Op::Load && inst.result() == Some(*value))?;
    Some(load.operands[0].clone()).filter(|pointer| checker.code.type_of(pointer).is_opaque())
}
