//! Makes the built-ins that a target lacks from those that it has, and from uniforms that the host
//! fills.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Const, Function, Global, Inst, Interface, Op, Operand, Result};
use spirv::{BuiltIn, Capability};

use super::paths::{Memory, Path, rewrite_accesses};
use super::rewriter::{Outcome, Rewriter};
use super::{Context, Pass, unsupported};
use crate::layout::{Term, builtin_sums};

/// Each built-in that is replaced, as a sum.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Builtins(Vec<(Global, Vec<Term>)>);

pub fn missing_builtins(Context { options, interface, .. }: Context) -> Result<Option<Pass>> {
    let builtins = Builtins(builtin_sums(options, interface));
    Ok((!builtins.0.is_empty()).then_some(Pass::Builtins(builtins)))
}

impl Builtins {
    fn terms(&self, global: &Global) -> Option<&[Term]> {
        self.0.iter().find(|it| it.0 == *global).map(|it| &it.1[..])
    }

    pub(super) fn replacement(&self, global: &Global) -> Option<Vec<Global>> {
        Some(self.terms(global)?.iter().map(|term| term.global.clone()).collect())
    }

    pub(super) fn declare_features(&self, interface: &mut Interface) {
        let mut terms = self.0.iter().flat_map(|it| &it.1);
        if terms.any(|term| term.global.builtin() == Some(BuiltIn::BaseInstance)) {
            interface.features.capabilities.insert(Capability::DrawParameters);
            interface.features.extensions.insert("SPV_KHR_shader_draw_parameters".into());
        }
    }

    pub(super) fn run(&self, function: &Function) -> Result<Option<Function>> {
        rewrite_accesses(function, self)
    }
}

impl Memory for Builtins {
    fn replaces(&self, global: &Global) -> bool {
        self.terms(global).is_some()
    }

    fn load(&self, r: &mut Rewriter, path: &Path) -> Result<Operand> {
        let mut sum: Option<Operand> = None;
        for Term { global, member, is_subtracted } in self.terms(&path.global).unwrap_or_default() {
            let member = member.map(|index| Operand::from(Const::u32(index)));
            let indices: Vec<Operand> = member.into_iter().chain(path.indices.clone()).collect();
            let pointer = path.pointer_into(r, global, &indices);
            let value = r.b.load(&pointer);
            let value = r.resize(&value, &path.ty);
            sum = Some(match sum {
                Some(sum) => {
                    r.b.same(if *is_subtracted { Op::ISub } else { Op::IAdd }, &[&sum, &value])
                }
                None => value,
            });
        }
        Ok(sum.unwrap_or_else(|| Const::zero(&path.ty).into()))
    }

    fn store(&self, _: &mut Rewriter, _: &Path, _: &Operand) -> Result<()> {
        Err(unsupported("a store to a built-in input"))
    }

    fn other(&self, _: &mut Rewriter, _: &mut Inst, _: usize, _: &Path) -> Result<Outcome> {
        Err(unsupported("a pointer to this built-in that is passed on"))
    }
}
