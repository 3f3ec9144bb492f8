//! Gives an OpenGL source's loose uniforms back the types that its host knows them by.
//!
//! In a buffer a `bool` is a `uint`, and a sampler in a struct leaves an `int`. But `glUniform1i`
//! refuses a `uint`, and a host looks for the sampler as a member.

use shadekiln_ir::{Const, Function, Global, GlobalData, Inst, Op, Operand, Result, Type};
use spirv::Decoration;

use super::rewriter::has_any;
use super::{Context, Pass, unsupported};

pub fn uniforms_as_declared(context: Context) -> Result<Option<Pass>> {
    let mut globals = context.interface.globals.iter();
    let has_any = globals.any(|it| declared_type(&it.global).is_some());
    Ok(has_any.then_some(Pass::DeclaredUniforms))
}

fn declared_type(global: &Global) -> Option<&Type> {
    match global.decorations.get(Decoration::UserTypeGOOGLE) {
        Some([Operand::Type(declared)]) if global.loose => Some(declared),
        _ => None,
    }
}

pub(super) fn replacement(global: &Global) -> Option<Global> {
    let declared = declared_type(global)?;
    let first = global.initializer.as_ref().and_then(Operand::constant);
    Some(Global::new(GlobalData {
        content: declared.clone(),
        pointer: declared.pointer(global.class),
        initializer: first.and_then(|first| retyped(first, declared)).map(Operand::Const),
        decorations: global.decorations.retain(|it| it != Decoration::UserTypeGOOGLE),
        ..GlobalData::clone(global)
    }))
}

fn retyped(constant: &Const, to: &Type) -> Option<Const> {
    let Some(count) = to.part_count() else { return Some(Const::splat(to, constant.bits()?)) };
    let parts = (0..count).map(|index| retyped(&constant.part(index)?, to.part(index)?));
    Some(Const::composite(to, parts.collect::<Option<_>>()?))
}

/// The new types flow from each uniform through its parts, until a test of each `uint` ends them.
pub(super) fn run(function: &Function) -> Result<Option<Function>> {
    let is_replaced = |it: &Operand| it.global().is_some_and(|it| declared_type(it).is_some());
    if !has_any(function, |inst| inst.operands.iter().any(is_replaced)) {
        return Ok(None);
    }
    let mut new = function.clone();
    let mut body = std::mem::take(&mut new.blocks[0]);
    let mut is_lost = false;
    body.walk_mut(&mut |inst| {
        let mut has_changed = false;
        for operand in &mut inst.operands {
            if let Some(global) = operand.global().and_then(replacement) {
                (*operand, has_changed) = (global.into(), true);
            }
            has_changed |= operand.value().is_some_and(|it| new.ty(it) != function.ty(it));
        }
        if has_changed {
            match inst.result().zip(follow(&new, inst)) {
                Some((result, ty)) => new.values[result].ty = ty,
                None => is_lost = true,
            }
        }
    });
    if is_lost {
        return Err(unsupported("this copy of a large uniform that holds booleans"));
    }
    new.blocks[0] = body;
    Ok(Some(new))
}

/// The type that an instruction gives, now that its first operand has another.
fn follow(function: &Function, inst: &mut Inst) -> Option<Type> {
    let first = function.try_type_of(&inst.operands[0])?.clone();
    let part =
        |whole: Type| inst.operands[1..].iter().try_fold(whole, |ty, it| ty.index(it).cloned());
    match inst.op {
        Op::AccessChain => Some(part(first.pointee()?)?.pointer(first.class()?)),
        Op::Load => first.pointee(),
        Op::CompositeExtract => part(first),
        Op::VectorShuffle => Some(function.ty(inst.result()?).with_scalar(first.scalar())),
        Op::INotEqual | Op::IEqual => {
            inst.op = if inst.op == Op::IEqual { Op::LogicalNot } else { Op::CopyObject };
            inst.operands.truncate(1);
            Some(first)
        }
        _ => None,
    }
}
