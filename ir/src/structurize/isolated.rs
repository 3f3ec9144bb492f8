//! Inlines the ops whose regions are isolated, once it is known that they capture nothing.

use crate::rewrite::Aliases;
use crate::{Block, Function, Inst, Isolation, Op, Operand, Result, verify};

pub fn inline(function: &mut Function) -> Result<()> {
    let mut has_any = false;
    function.walk(|inst| has_any |= inst.op.row().isolation != Isolation::None);
    if has_any {
        verify(function)?;
        inline_in(&mut function.blocks[0], &mut Aliases::default());
    }
    Ok(())
}

fn inline_in(block: &mut Block, aliases: &mut Aliases) {
    let mut rest: Vec<Inst> = block.insts.drain(..).rev().collect();
    while let Some(mut inst) = rest.pop() {
        aliases.apply(&mut inst);
        if inst.op == Op::Guard {
            aliases.bind(&std::mem::take(&mut inst.regions[1].params), &inst.operands[1..]);
            inst.operands.splice(1.., [Operand::Imm(0)]);
            inst.op = Op::If;
        }
        if inst.op != Op::Scope {
            inst.regions.iter_mut().for_each(|region| inline_in(region, aliases));
            block.insts.push(inst);
            continue;
        }
        let Block { params, mut insts } = inst.regions.remove(0);
        aliases.bind(&params, &inst.operands);
        match insts.pop_if(|last| last.op == Op::Yield) {
            Some(last) => aliases.bind(&inst.results, &last.operands),
            None => rest.clear(),
        }
        rest.extend(insts.into_iter().rev());
    }
}
