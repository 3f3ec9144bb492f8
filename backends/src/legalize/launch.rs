//! Moves the launch of meshes into the entry point's own function.
//!
//! A launch ends the invocation, which HLSL and MSL can do only by returning from there. So a
//! function that is called notes the counts and returns, and each caller returns in turn.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Callees, Const, Declaration, Function, Global, GlobalData, Inst, Interface, Op, Operand,
    Placement, Result, Shared, Summary, SummaryData, Symbol, Type,
};
use spirv::StorageClass;

use super::rewriter::{Outcome, Rewriter, has_any, rewrite};
use super::{Context, Pass, read_and_written};

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Launch {
    entry: Symbol,
    flag: Global,
    counts: Global,
}

pub fn launch_from_the_entry(Context { entries, .. }: Context) -> Result<Option<Pass>> {
    let [entry] = entries else { return Ok(None) };
    if !entry.summary.uses(Op::EmitMeshTasksEXT) {
        return Ok(None);
    }
    let private = |name: &str, ty: Type| {
        let initializer = Some(Const::zero(&ty).into());
        Global::new(GlobalData { initializer, ..GlobalData::new(name, StorageClass::Private, ty) })
    };
    let (flag, counts) =
        (private("has_launched", Type::bool()), private("launched", Type::u32().vector(3)));
    Ok(Some(Pass::Launch(Launch { entry: entry.point.function.clone(), flag, counts })))
}

impl Launch {
    pub(super) fn interface(&self, interface: &Interface) -> Interface {
        let mut new = interface.clone();
        for global in [&self.flag, &self.counts] {
            new.globals
                .push(Declaration { global: global.clone(), placement: Placement::default() });
        }
        new
    }

    pub(super) fn summary(&self, summary: &Summary) -> Option<Summary> {
        summary.uses(Op::EmitMeshTasksEXT).then(|| {
            let mut new = SummaryData::clone(summary);
            new.globals.extend([&self.flag, &self.counts].map(read_and_written));
            Shared::new(new)
        })
    }

    pub(super) fn run(&self, function: &Function, callees: &Callees) -> Result<Option<Function>> {
        let is_entry = function.symbol == self.entry;
        let launches = |inst: &Inst| inst.op == Op::EmitMeshTasksEXT && !is_entry;
        let may_launch = |inst: &Inst| match inst.operands.first() {
            Some(Operand::Callee(callee)) => callees
                .iter()
                .any(|(symbol, summary)| symbol == callee && summary.uses(Op::EmitMeshTasksEXT)),
            _ => false,
        };
        if !has_any(function, |inst| launches(inst) || may_launch(inst)) {
            return Ok(None);
        }
        rewrite(function, |r, inst| {
            if launches(inst) {
                let counts = Vec::from_iter(
                    inst.operands[..3].iter().map(|count| r.resize(count, &Type::u32())),
                );
                let counts = r.b.op(
                    Op::CompositeConstruct,
                    &self.counts.content,
                    &[&counts[0], &counts[1], &counts[2]],
                );
                r.b.effect(Op::Store, &[&self.counts.clone().into(), &counts]);
                r.b.effect(Op::Store, &[&self.flag.clone().into(), &Const::bool(true).into()]);
                self.leave(r, false);
            } else if may_launch(inst) {
                r.b.insts.push(inst.clone());
                let has_launched = r.b.load(&self.flag.clone().into());
                let outer = std::mem::take(&mut r.b.insts);
                self.leave(r, is_entry);
                let leave = std::mem::replace(&mut r.b.insts, outer);
                let stay = vec![Inst::new(Op::Yield, Vec::new(), inst.origin)];
                r.b.insts.push(Inst::branch(has_launched, [leave, stay], inst.origin));
            } else {
                return Ok(Outcome::Keep);
            }
            Ok(Outcome::Remove)
        })
    }

    fn leave(&self, r: &mut Rewriter, is_entry: bool) {
        let result = r.b.function.symbol.result.clone();
        if is_entry {
            let counts = r.b.load(&self.counts.clone().into());
            let [x, y, z] = [0, 1, 2].map(|lane| {
                r.b.op(Op::CompositeExtract, &Type::u32(), &[&counts, &Operand::Imm(lane)])
            });
            r.b.effect(Op::EmitMeshTasksEXT, &[&x, &y, &z]);
        } else if result == Type::void() {
            r.b.effect(Op::Return, &[]);
        } else {
            r.b.effect(Op::Return, &[&Const::zero(&result).into()]);
        }
    }
}
