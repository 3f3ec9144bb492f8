//! Turns a graph of blocks into nested regions.
//!
//! Where merge instructions describe the whole function, its regions are those that the author
//! wrote. Any other graph goes through `general`. Both follow edges in operand order, so the
//! order of the blocks never matters, and neither copies an instruction that has an effect.

mod annotated;
mod cfg;
mod general;
mod isolated;
mod loops;
mod scopes;

use rustc_hash::FxHashSet;

use crate::{Block, Function, Inst, Op, Result, optimize, verify};
use cfg::Cfg;

/// The result is a single block, with no branch, `Scope` or `Guard` in it.
pub fn structurize(function: &Function) -> Result<Function> {
    let mut out = function.clone_without_blocks();
    if function.is_import() {
        return Ok(function.clone());
    }
    let cfg = Cfg::new(function)?;
    let Structured { variables, insts } = match annotated::structure(&cfg, &mut out) {
        Some(structured) => structured,
        None => general::structure(&cfg, &mut out),
    };
    out.blocks.push(Block { params: function.params().to_vec(), insts });
    isolated::inline(&mut out)?;
    declare(&mut out, variables);
    if function.blocks.len() > 1 {
        let spills = scopes::close(&mut out);
        let pointers: FxHashSet<_> = spills.iter().filter_map(Inst::result).collect();
        declare(&mut out, spills);
        // Values are better than variables wherever they do not make the function grow.
        if !pointers.is_empty() && verify(&out).is_ok() {
            optimize::promote_only(&mut out, &|variable| pointers.contains(&variable));
        }
    }
    out.renumber();
    Ok(out)
}

fn declare(function: &mut Function, variables: Vec<Inst>) {
    let body = &mut function.blocks[0].insts;
    let declared = body.iter().take_while(|inst| inst.op == Op::Variable).count();
    body.splice(declared..declared, variables);
}

/// A body, and the variables that structuring it took.
struct Structured {
    variables: Vec<Inst>,
    insts: Vec<Inst>,
}

impl Function {
    fn clone_without_blocks(&self) -> Function {
        Function {
            symbol: self.symbol.clone(),
            control: self.control,
            decorations: self.decorations.clone(),
            blocks: Vec::new(),
            values: self.values.clone(),
            names: self.names.clone(),
        }
    }
}
