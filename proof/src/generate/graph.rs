//! Graphs of blocks with no merge instructions: irreducible loops, and exits over several levels.

use fastrand::Rng;
use shadekiln_ir::{Block, Builder, Cases, Function, Op, Operand, Origin, Type, rewrite};

use super::expressions::digest;
use super::{PLAIN_WORDS, assemble, layout, main_symbol, number};
use crate::Program;

/// Each block takes two words that trade places and some fuel. With no fuel it jumps nowhere.
pub fn graph(seed: u64) -> Program {
    let rng = &mut Rng::with_seed(seed);
    let (buffer, last) = (layout::buffer(rng), rng.u32(2..24));
    let mut function = Function::new(main_symbol());
    let mut b = Builder::new(&mut function, Origin::default());
    // Both dominate all other blocks, and the second is defined again on each visit of the first.
    let (mut pointer, mut dominating) = (None, number(0));
    let mut blocks = Vec::new();
    for index in 0..=last {
        let params: Vec<_> = (0..if index == 0 { 0 } else { 3 })
            .map(|_| b.function.new_value(Type::u32()))
            .collect();
        let given = if index == 0 {
            vec![number(1), number(2), number(4 * last)]
        } else {
            rewrite::operands(&params)
        };
        let region = b.region(|b| {
            let word =
                b.access(&buffer.clone().into(), &[&number(0), &number(rng.u32(..PLAIN_WORDS))]);
            let word = pointer.clone().filter(|_| rng.bool()).unwrap_or(word);
            let old = b.load(&word);
            let new =
                [&given[0], &dominating].into_iter().fold(old, |sum, value| digest(b, &sum, value));
            b.effect(Op::Store, &[&word, &new]);
            if index == 1 {
                (pointer, dominating) = (Some(word), new.clone());
            }
            let fuel = b.with_bits(Op::UMax, &given[2], 1);
            let fuel = b.with_bits(Op::ISub, &fuel, 1);
            let mixed = b.with_bits(Op::ShiftRightLogical, &new, 13);
            let choice = b.with_bits(Op::UMod, &mixed, 3);
            let is_empty = b.test(Op::IEqual, &[&fuel, &number(0)]);
            let choice = b.select(&is_empty, &number(2), &choice);
            let edge = |rng: &mut Rng, to: u32| {
                let words = if rng.bool() { [&given[1], &given[0]] } else { [&given[1], &new] };
                vec![Operand::Block(to), words[0].clone(), words[1].clone(), fuel.clone()]
            };
            let (on, jumps) =
                (edge(rng, index + 1), [0; 2].map(|_| rng.u32(1..=last)).map(|to| edge(rng, to)));
            let label = |values: &[u64]| {
                vec![Cases { values: values.to_vec(), default: values.is_empty() }.into()]
            };
            let (op, operands) = match rng.u32(..6) {
                _ if index == last => (Op::Return, Vec::new()),
                kind if kind == 0 || index == 0 => (Op::Branch, on),
                1 => (
                    Op::SwitchBranch,
                    [
                        &[choice][..],
                        &label(&[0]),
                        &jumps[0],
                        &label(&[1]),
                        &jumps[1],
                        &label(&[]),
                        &on,
                    ]
                    .concat(),
                ),
                _ => (
                    Op::CondBranch,
                    [&[b.test(Op::IEqual, &[&choice, &number(0)])][..], &jumps[0], &on].concat(),
                ),
            };
            b.effect(op, &operands.iter().collect::<Vec<_>>());
        });
        blocks.push(Block { params, ..region });
    }
    function.blocks = blocks;
    assemble(buffer, None, vec![function])
}
