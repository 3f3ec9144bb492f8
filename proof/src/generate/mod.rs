//! Seeded programs whose every step has a defined result.

mod expressions;
mod graph;
mod layout;
mod statements;

use fastrand::Rng;
use shadekiln_ir::{
    Block, Builder, Const, Declaration, Decorations, EntryPoint, Function, Global, GlobalData,
    Inst, Interface, Op, Operand, Origin, Placement, Shared, Symbol, SymbolData, Type, rewrite,
};
use spirv::{Decoration, ExecutionModel, MemorySemantics, Scope, StorageClass};

pub use graph::graph;

use crate::Program;

/// How many words at the start of the buffer are a plain array.
const PLAIN_WORDS: u32 = 16;

fn number(value: u32) -> Operand {
    Const::u32(value).into()
}

/// What the function that is being written can use.
struct Generator<'a> {
    rng: &'a mut Rng,
    buffer: &'a Global,
    callees: &'a [Symbol],
    /// Pointers to whole variables that hold a `u32`, and to others.
    words: Vec<Operand>,
    composites: Vec<Operand>,
    /// Earlier `u32` values that are still in scope.
    values: Vec<Operand>,
    /// What a break, a continue and a return must pass.
    exits: [Option<usize>; 3],
    /// Whether a call may pass one variable twice, which only SPIR-V and MSL can express.
    may_alias: bool,
    /// How many more statements may be written.
    budget: u32,
}

/// Structured control flow, calls with pointers that may alias, edge cases and buffer layouts.
pub fn program(seed: u64) -> Program {
    let rng = &mut Rng::with_seed(seed);
    let buffer = layout::buffer(rng);
    let private = Global::new(GlobalData {
        initializer: Some(number(rng.u32(..))),
        ..GlobalData::new("state", StorageClass::Private, Type::u32())
    });
    let (mut functions, mut callees) = (Vec::new(), Vec::new());
    for left in (0..rng.u32(1..5)).rev() {
        let pointer = Type::u32().pointer(StorageClass::Function);
        let params =
            (0..rng.usize(1..4)).map(|_| if rng.bool() { Type::u32() } else { pointer.clone() });
        let symbol = match left {
            0 => main_symbol(),
            _ => Shared::new(SymbolData {
                name: format!("f{left}").into(),
                twin: 0,
                params: params.collect(),
                result: Type::u32(),
            }),
        };
        let mut generator = Generator {
            rng,
            buffer: &buffer,
            callees: &callees,
            words: vec![private.clone().into()],
            composites: Vec::new(),
            values: Vec::new(),
            exits: [None, None, Some(usize::from(left != 0))],
            may_alias: seed % 8 == 6,
            budget: if left == 0 { 40 } else { 10 },
        };
        functions.push(generator.function(&symbol));
        callees.push(symbol);
    }
    assemble(buffer, Some(private), functions)
}

/// Scatters barriers over a structured program. With one invocation they change no result.
pub fn add_barriers(program: &mut Program, seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let rarity = rng.u32(1..12);
    let order = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    let operands = [Scope::Workgroup as u32, Scope::Workgroup as u32, order.bits()].map(number);
    let mut add = |block: &mut Block| {
        let first = block.insts.iter().take_while(|inst| inst.op == Op::Variable).count();
        if rng.u32(..rarity) == 0 {
            let barrier = Inst::new(Op::ControlBarrier, operands.to_vec(), Origin::default());
            block.insts.insert(rng.usize(first..block.insts.len()), barrier);
        }
    };
    for function in &mut program.functions {
        add(&mut function.blocks[0]);
        function.walk_mut(|inst| inst.regions.iter_mut().for_each(&mut add));
    }
}

fn main_symbol() -> Symbol {
    Shared::new(SymbolData {
        name: "main".into(),
        twin: 0,
        params: Vec::new(),
        result: Type::void(),
    })
}

fn assemble(buffer: Global, private: Option<Global>, functions: Vec<Function>) -> Program {
    let placement = Placement { set: Some(0), binding: Some(0), ..Placement::default() };
    let mut globals = vec![Declaration { global: buffer, placement }];
    globals.extend(private.map(|global| Declaration { global, placement: Placement::default() }));
    let entry = EntryPoint {
        name: "main".into(),
        model: ExecutionModel::GLCompute,
        function: main_symbol(),
        modes: Vec::new(),
        workgroup_size: Some([1; 3].map(Const::u32)),
        globals: Vec::new(),
        root_signature: None,
    };
    Program {
        interface: Interface { entry_points: vec![entry], globals, ..Interface::default() },
        functions,
    }
}

impl Generator<'_> {
    fn function(&mut self, symbol: &Symbol) -> Function {
        let mut function = Function::new(symbol.clone());
        for param in function.params().to_vec() {
            if function.ty(param).class().is_some() {
                function.values[param].decorations =
                    Decorations::NONE.with(Decoration::Aliased, &[]);
                self.words.push(param.into());
            } else {
                self.values.push(param.into());
            }
        }
        let mut b = Builder::new(&mut function, Origin::default());
        let word = Type::u32();
        for ty in [
            word.clone(),
            word.clone(),
            word.clone(),
            word.vector(4),
            word.array(4),
            word.vector(2).array(2),
        ] {
            let mut variable = b.function.new_variable(&ty);
            variable.operands.push(if ty == word {
                number(self.rng.u32(..))
            } else {
                Const::zero(&ty).into()
            });
            let list = if ty == word { &mut self.words } else { &mut self.composites };
            list.extend(rewrite::operands(&variable.results));
            b.insts.push(variable);
        }
        while self.budget > 0 {
            self.statement(&mut b, 0);
        }
        // All that is left in variables goes into the result.
        let mut sum = number(0);
        for pointer in self.words.clone().iter().chain(&self.composites.clone()) {
            let value = b.load(pointer);
            sum = expressions::digest(&mut b, &sum, &value);
        }
        self.record(&mut b, &sum);
        b.effect(Op::Return, &if symbol.result.is_void() { vec![] } else { vec![&sum] });
        b.finish();
        function.renumber();
        function
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Mixes a value into one of the plain words, so that nothing recorded is lost.
    fn record(&mut self, b: &mut Builder, value: &Operand) {
        let pointer = b.access(
            &self.buffer.clone().into(),
            &[&number(0), &number(self.rng.u32(..PLAIN_WORDS))],
        );
        let old = b.load(&pointer);
        let new = expressions::digest(b, &old, value);
        b.effect(Op::Store, &[&pointer, &new]);
    }
}
