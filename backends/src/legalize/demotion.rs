//! Puts a demotion off until the shader ends, where it is a plain discard.
//!
//! A helper goes on computing for its neighbours' derivatives. In a shader that writes to no
//! resource, nobody can tell it from an invocation that is discarded later.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Access, Const, Declaration, Function, Global, GlobalData, Inst, Interface, Op, Placement,
    Result, Shared, Summary, SummaryData, Symbol, Type,
};
use spirv::{BuiltIn, StorageClass};

use super::rewriter::{Outcome, has_any, rewrite};
use super::{Context, Pass, read_and_written};

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Demotion {
    entry: Symbol,
    flag: Global,
}

pub fn discard_at_the_end(Context { entries, .. }: Context) -> Result<Option<Pass>> {
    let [entry] = entries else { return Ok(None) };
    let writes = Access::WRITE | Access::WRITE_TEXEL | Access::ATOMIC;
    let can_tell = entry.summary.uses(Op::IsHelperInvocationEXT)
        || entry.summary.globals.iter().any(|it| {
            it.global.is_resource() && it.access.intersects(writes)
                || it.global.builtin() == Some(BuiltIn::HelperInvocation)
        });
    if can_tell || !entry.summary.uses(Op::DemoteToHelperInvocation) {
        return Ok(None);
    }
    let plain = GlobalData::new("is_discarded", StorageClass::Private, Type::bool());
    let flag = Global::new(GlobalData { initializer: Some(Const::bool(false).into()), ..plain });
    Ok(Some(Pass::Demotion(Demotion { entry: entry.point.function.clone(), flag })))
}

impl Demotion {
    pub(super) fn interface(&self, interface: &Interface) -> Interface {
        let mut new = interface.clone();
        new.globals
            .push(Declaration { global: self.flag.clone(), placement: Placement::default() });
        new
    }

    pub(super) fn summary(&self, summary: &Summary) -> Option<Summary> {
        summary.uses(Op::DemoteToHelperInvocation).then(|| {
            let mut new = SummaryData::clone(summary);
            new.globals.push(read_and_written(&self.flag));
            Shared::new(new)
        })
    }

    pub(super) fn run(&self, function: &Function) -> Result<Option<Function>> {
        let is_entry = function.symbol == self.entry;
        if !is_entry && !has_any(function, |inst| inst.op == Op::DemoteToHelperInvocation) {
            return Ok(None);
        }
        rewrite(function, |r, inst| {
            let flag = self.flag.clone().into();
            if inst.op == Op::DemoteToHelperInvocation {
                r.b.effect(Op::Store, &[&flag, &Const::bool(true).into()]);
                return Ok(Outcome::Remove);
            } else if inst.op == Op::Return && is_entry {
                let is_discarded = r.b.load(&flag);
                let arms =
                    [Op::Kill, Op::Yield].map(|op| vec![Inst::new(op, Vec::new(), inst.origin)]);
                r.b.insts.push(Inst::branch(is_discarded, arms, inst.origin));
            }
            Ok(Outcome::Keep)
        })
    }
}
