//! Resolves the uses of resources that are values: in locals, structs, parameters and results.
//!
//! While it is a value, a resource is a handle: a number for its global, and an index for an
//! array. Functions are lowered once with handles, for any caller. Then [`flow`] finds which
//! globals can reach each use, with a copy of a function for each set of resources that it is
//! called with, and [`rewrite`] puts them there. Where several can reach one use, the number
//! chooses between them at run time.

mod flow;
mod rewrite;

use std::sync::Arc;

use shadekiln_ir::{
    Decorations, Function, Global, GlobalData, Member, Op, Operand, Origin, Shared, Symbol, Type,
    TypeKind,
};
use spirv::{Decoration, StorageClass};

use super::lowered::Lowered;
use super::problem::Problem;
use super::types::handle_type;

/// The name of the instruction set of the placeholder that turns a handle into a pointer.
const RESOLVE: &str = "kiln.resolve";

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Resource,
    /// The hidden counter of a structured buffer.
    Counter,
}

/// The operands of the `OpaqueExt` that gives a pointer to what a handle stands for.
pub fn resolve(handle: Operand, part: Part) -> Vec<Operand> {
    vec![Operand::Str(Shared::new(RESOLVE.into())), Operand::Imm(part as u32), handle]
}

fn as_resolve(inst: &shadekiln_ir::Inst) -> Option<(&Operand, Part)> {
    match (inst.op, &inst.operands[..]) {
        (Op::OpaqueExt, [Operand::Str(set), Operand::Imm(part), handle]) if **set == RESOLVE => {
            Some((
                handle,
                if *part == Part::Counter as u32 { Part::Counter } else { Part::Resource },
            ))
        }
        _ => None,
    }
}

pub fn holds_handle(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Struct { members, .. } => {
            *ty == handle_type() || members.iter().any(|member| holds_handle(&member.ty))
        }
        TypeKind::Array { element, .. } => holds_handle(element),
        TypeKind::Pointer {
            class: StorageClass::Function | StorageClass::Private,
            target: shadekiln_ir::Pointee::Direct(target),
        } => holds_handle(target),
        _ => false,
    }
}

pub fn counter_block() -> Type {
    let counter = Member {
        name: "counter".into(),
        ty: Type::i32(),
        decorations: Decorations::NONE.with(Decoration::Offset, &[0]),
    };
    let kind = TypeKind::Struct { name: "type.ACSBuffer.counter".into(), members: vec![counter] };
    Type::decorated(kind, Decorations::NONE.with(Decoration::Block, &[]))
}

/// The buffer that holds the counter of a structured buffer, or of each in an array.
pub fn counter_of(buffer: &Global) -> Global {
    let content = match &buffer.content.kind {
        TypeKind::Array { length, .. } => {
            Type::new(TypeKind::Array { element: counter_block(), length: length.clone() })
        }
        _ => counter_block(),
    };
    Global::new(GlobalData::new(
        format!("counter.var.{}", buffer.name),
        StorageClass::StorageBuffer,
        content,
    ))
}

/// A problem at an instruction of a function.
pub type Failure = (Symbol, Origin, Problem);

/// Gives the new forms of the functions that have to change. `live` has callees first.
pub fn resolve_uses(live: &[Arc<Lowered>], roots: &[Symbol]) -> Result<Vec<Function>, Failure> {
    let instances = flow::analyze(live, roots)?;
    instances.iter().map(rewrite::rewrite).collect()
}
