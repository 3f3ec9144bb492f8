//! Gives each global the form that the program's layout has chosen for it.

use shadekiln_ir::{Const, Function, Global, Inst, Op, Operand, Result, Type};

use super::paths::{Memory, Path, rewrite_accesses};
use super::rewriter::{Outcome, Rewriter};
use super::{Context, Pass, unsupported};
use crate::layout::Form;

/// The pass holds the forms of all permutations, so that they share their functions.
pub fn program_forms(context: Context) -> Result<Option<Pass>> {
    let is_elsewhere = |form: &Form| {
        let mut declarations = context.interface.globals.iter();
        declarations.any(|it| it.global == form.old && it.placement != form.placement)
    };
    let forms: Vec<Form> =
        context.layout.forms.iter().filter(|it| !is_elsewhere(it)).cloned().collect();
    Ok((!forms.is_empty()).then_some(Pass::Forms(forms)))
}

pub(super) fn find<'a>(forms: &'a [Form], global: &Global) -> Option<&'a Form> {
    forms.iter().find(|form| form.old == *global)
}

pub(super) fn run(forms: &[Form], function: &Function) -> Result<Option<Function>> {
    rewrite_accesses(function, &Forms(forms))
}

struct Forms<'a>(&'a [Form]);

impl Forms<'_> {
    fn form(&self, path: &Path) -> &Form {
        find(self.0, &path.global).expect("paths start at replaced globals")
    }

    /// How many indices choose among the blocks of an array.
    fn depth(path: &Path) -> usize {
        std::iter::successors(Some(&path.global.content), |ty| ty.part(0))
            .take_while(|ty| ty.is_array())
            .count()
    }

    /// Whether the path ends at a block whose members have moved, or at an array of them.
    fn is_split(&self, path: &Path) -> bool {
        !self.form(path).members.is_empty() && path.indices.len() <= Self::depth(path)
    }

    fn pointer(&self, r: &mut Rewriter, path: &Path) -> Operand {
        let (form, mut indices) = (self.form(path), path.indices.clone());
        if let Some(member) = indices.get_mut(Self::depth(path))
            && let Some(moved) = member.number().and_then(|old| form.members.get(old as usize))
        {
            *member = Const::u32(*moved).into();
        }
        path.pointer_into(r, &form.new, &indices)
    }
}

/// A value as the type with other names, or as the first lanes of a vector.
fn converted(r: &mut Rewriter, value: &Operand, ty: &Type) -> Operand {
    let from = r.b.type_of(value);
    if from == *ty {
        value.clone()
    } else if ty.is_scalar() {
        r.b.extract(value, 0)
    } else if ty.is_vector() {
        let lanes = (0..ty.lanes()).map(Operand::Imm);
        r.b.op_with(
            Op::VectorShuffle,
            ty,
            [value.clone(), value.clone()].into_iter().chain(lanes).collect(),
        )
    } else {
        r.b.op(Op::CopyLogical, ty, &[value])
    }
}

impl Memory for Forms<'_> {
    fn replaces(&self, global: &Global) -> bool {
        find(self.0, global).is_some()
    }

    fn load(&self, r: &mut Rewriter, path: &Path) -> Result<Operand> {
        let is_wider = path.ty.is_array()
            && path.global.is_varying()
            && !path.ty.innermost().is_struct()
            && self.form(path).new.content != path.global.content;
        if self.is_split(path) || is_wider {
            let count =
                path.ty.part_count().ok_or_else(|| unsupported("this load of a whole block"))?;
            let mut parts = Vec::new();
            for index in 0..count {
                parts.push(self.load(r, &path.step(Const::u32(index).into()))?);
            }
            return Ok(r.b.op_with(Op::CompositeConstruct, &path.ty, parts));
        }
        let pointer = self.pointer(r, path);
        let value = r.b.load(&pointer);
        Ok(converted(r, &value, &path.ty))
    }

    fn store(&self, r: &mut Rewriter, path: &Path, value: &Operand) -> Result<()> {
        if self.is_split(path) {
            let count =
                path.ty.part_count().ok_or_else(|| unsupported("this store to a whole block"))?;
            for index in 0..count {
                let part = r.b.extract(value, index);
                self.store(r, &path.step(Const::u32(index).into()), &part)?;
            }
            return Ok(());
        }
        let pointer = self.pointer(r, path);
        let ty = r.b.type_of(&pointer).pointee().expect("it is a typed pointer");
        let value = converted(r, value, &ty);
        r.b.effect(Op::Store, &[&pointer, &value]);
        Ok(())
    }

    fn other(&self, r: &mut Rewriter, inst: &mut Inst, at: usize, path: &Path) -> Result<Outcome> {
        inst.operands[at] = self.pointer(r, path);
        let ty = r.b.type_of(&inst.operands[at]).pointee().expect("it is a typed pointer");
        if inst.op == Op::ArrayLength {
            let moved =
                inst.operands[1].imm().and_then(|old| self.form(path).members.get(old as usize));
            if let Some(moved) = moved {
                inst.operands[1] = Operand::Imm(*moved);
            }
        } else if ty != path.ty
            && ty.is_vector()
            && inst.op.access(at).contains(shadekiln_ir::Access::INTERPOLATE)
        {
            let wide = r.b.op_with(inst.op, &ty, inst.operands.clone());
            return Ok(Outcome::Gives(converted(r, &wide, &path.ty)));
        } else if ty != path.ty {
            return Err(unsupported(
                "a pointer to something that another stage declares otherwise",
            ));
        }
        Ok(Outcome::Keep)
    }
}
