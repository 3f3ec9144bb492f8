//! Runs one invocation of a compute shader, structured or not, as plainly as it can be done.

use shadekiln_ir::eval::{self, Datum, Floats};
use shadekiln_ir::{
    Block, FingerprintMap, Function, Global, Inst, Op, Operand, SecondaryMap, Symbol, Value,
};
use spirv::StorageClass;

use crate::{Program, buffer};

type Result<T> = std::result::Result<T, String>;

/// How many instructions a run may take.
const FUEL: u64 = 50_000_000;

#[derive(Clone)]
enum Held {
    Data(Datum),
    /// A cell of memory, and the path to a part of it.
    Pointer(usize, Vec<u32>),
}

/// How a block ended, and what it passed on.
type Exit = (Flow, Vec<Held>);

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    To(u32),
    Left(Op),
}

struct Machine<'p> {
    functions: FingerprintMap<&'p Symbol, &'p Function>,
    globals: FingerprintMap<&'p Global, usize>,
    cells: Vec<Datum>,
    fuel: u64,
}

struct Frame<'p> {
    function: &'p Function,
    values: SecondaryMap<Value, Option<Held>>,
}

impl Frame<'_> {
    fn bind(&mut self, values: &[Value], held: Vec<Held>) {
        values.iter().zip(held).for_each(|(value, held)| self.values[*value] = Some(held));
    }
}

pub fn run(program: &Program, words: Vec<u32>) -> Result<Vec<u32>> {
    let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let functions = program.functions.iter().map(|function| (&function.symbol, function)).collect();
    let mut machine =
        Machine { functions, globals: FingerprintMap::default(), cells: Vec::new(), fuel: FUEL };
    let globals = || program.interface.globals.iter().map(|declaration| &declaration.global);
    let is_buffer = |global: &Global| global.class == StorageClass::StorageBuffer;
    for global in globals() {
        let initial = global.initializer.as_ref().and_then(|value| Datum::of(value.constant()?));
        let mut cell =
            initial.unwrap_or_else(|| buffer::shaped(&global.content, bytes.len() as u32));
        if is_buffer(global) {
            buffer::scalars(&global.content, &mut cell, &mut |bits, at| {
                *bits = bytes[at].iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte));
            });
        }
        machine.globals.insert(global, machine.cells.len());
        machine.cells.push(cell);
    }
    let entry = program.interface.entry_points.first().ok_or("there is no entry point")?;
    machine.call(&entry.function, Vec::new())?;
    for (global, cell) in globals().zip(&mut machine.cells).filter(|it| is_buffer(it.0)) {
        buffer::scalars(&global.content, cell, &mut |bits, at| {
            bytes[at.clone()].copy_from_slice(&bits.to_le_bytes()[..at.len()]);
        });
    }
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

impl<'p> Machine<'p> {
    fn call(&mut self, symbol: &Symbol, arguments: Vec<Held>) -> Result<Vec<Held>> {
        let function = *self.functions.get(symbol).ok_or("a callee is missing")?;
        let (mut frame, cells) =
            (Frame { function, values: SecondaryMap::new() }, self.cells.len());
        let mut exit = (Flow::To(0), arguments);
        while let (Flow::To(block), passed) = exit {
            exit = self.block(&mut frame, &function.blocks[block as usize], passed)?;
        }
        self.cells.truncate(cells);
        if exit.0 == Flow::Left(Op::Return) {
            Ok(exit.1)
        } else {
            Err("a function ended without returning".into())
        }
    }

    fn get(&self, frame: &Frame, operand: &Operand) -> Result<Held> {
        let held = match operand {
            Operand::Value(value) => frame.values[*value].clone(),
            Operand::Const(constant) => Datum::of(constant).map(Held::Data),
            Operand::Global(global) => {
                self.globals.get(global).map(|cell| Held::Pointer(*cell, Vec::new()))
            }
            _ => None,
        };
        held.ok_or_else(|| format!("{operand:?} has no value"))
    }

    fn all(&self, frame: &Frame, operands: &[Operand]) -> Result<Vec<Held>> {
        operands.iter().map(|operand| self.get(frame, operand)).collect()
    }

    fn data(&self, frame: &Frame, operand: &Operand) -> Result<Datum> {
        match self.get(frame, operand)? {
            Held::Data(datum) => Ok(datum),
            Held::Pointer(..) => Err("a pointer is used as data".into()),
        }
    }

    fn bits(&self, frame: &Frame, operand: &Operand) -> Result<u64> {
        self.data(frame, operand)?.bits().ok_or_else(|| "a composite is used as a scalar".into())
    }

    fn place(&mut self, frame: &Frame, pointer: &Operand) -> Result<&mut Datum> {
        let Held::Pointer(cell, path) = self.get(frame, pointer)? else {
            return Err("data is used as a pointer".into());
        };
        self.cells[cell].part_mut(&path).ok_or_else(|| "an index is out of range".into())
    }

    /// The position among a switch's labels of the arm to take.
    fn arm(&self, frame: &Frame, switch: &Inst) -> Result<usize> {
        let (selector, labels) = (self.bits(frame, &switch.operands[0])?, || {
            switch.operands.iter().filter_map(Operand::cases)
        });
        let arm = labels().position(|cases| cases.values.contains(&selector));
        arm.or_else(|| labels().position(|cases| cases.default))
            .ok_or_else(|| "a switch has no default".into())
    }

    fn block(&mut self, frame: &mut Frame<'p>, block: &Block, passed: Vec<Held>) -> Result<Exit> {
        frame.bind(&block.params, passed);
        for inst in &block.insts {
            self.fuel = self.fuel.checked_sub(1).ok_or("the program does not end")?;
            if inst.op.ends_block() {
                return self.terminator(frame, inst);
            }
            let results = match inst.regions.is_empty() {
                true => self.instruction(frame, inst)?,
                false => match self.construct(frame, inst)? {
                    (Flow::Left(Op::Yield), results) => results,
                    exit => return Ok(exit),
                },
            };
            frame.bind(&inst.results, results);
        }
        Err("a block has no terminator".into())
    }

    fn terminator(&mut self, frame: &Frame, inst: &Inst) -> Result<Exit> {
        let edge = match inst.op {
            Op::Branch => 0,
            Op::CondBranch => usize::from(self.bits(frame, &inst.operands[0])? == 0),
            Op::SwitchBranch => self.arm(frame, inst)?,
            op => return Ok((Flow::Left(op), self.all(frame, &inst.operands)?)),
        };
        let (target, arguments) = inst.edges().nth(edge).ok_or("a branch lacks an edge")?;
        Ok((Flow::To(target), self.all(frame, arguments)?))
    }

    /// Ends as a `Yield` when control goes on after the construct.
    fn construct(&mut self, frame: &mut Frame<'p>, inst: &Inst) -> Result<Exit> {
        let exit = match inst.op {
            Op::Scope => {
                return self
                    .all(frame, &inst.operands)
                    .and_then(|it| self.block(frame, &inst.regions[0], it));
            }
            Op::If | Op::Guard => {
                let region = &inst.regions[usize::from(self.bits(frame, &inst.operands[0])? == 0)];
                let passed = self.all(frame, &inst.operands[1..=region.params.len()])?;
                return self.block(frame, region, passed);
            }
            Op::Switch => {
                let (mut arms, mut exit) = (
                    inst.regions[self.arm(frame, inst)?..].iter(),
                    (Flow::Left(Op::Fallthrough), Vec::new()),
                );
                while let Some(arm) = arms.next().filter(|_| exit.0 == Flow::Left(Op::Fallthrough))
                {
                    exit = self.block(frame, arm, Vec::new())?;
                }
                exit
            }
            _ => self.looping(frame, inst)?,
        };
        Ok(if exit.0 == Flow::Left(Op::Break) { (Flow::Left(Op::Yield), exit.1) } else { exit })
    }

    fn looping(&mut self, frame: &mut Frame<'p>, inst: &Inst) -> Result<Exit> {
        let (body, continuing) = (&inst.regions[0], &inst.regions[1]);
        let mut carried = self.all(frame, inst.loop_operands().1)?;
        loop {
            let exit = match self.block(frame, body, carried)? {
                (Flow::Left(Op::Continue), passed) => self.block(frame, continuing, passed)?,
                exit => return Ok(exit),
            };
            carried = match exit {
                (Flow::Left(Op::Repeat), next) => next,
                (Flow::Left(Op::RepeatIf), mut passed) => {
                    let results = passed.split_off(1 + body.params.len());
                    if matches!(passed.remove(0), Held::Data(Datum::Scalar(0))) {
                        return Ok((Flow::Left(Op::Break), results));
                    }
                    passed
                }
                exit => return Ok(exit),
            };
        }
    }

    fn instruction(&mut self, frame: &Frame, inst: &Inst) -> Result<Vec<Held>> {
        let (operands, function) = (&inst.operands[..], frame.function);
        let undefined =
            || format!("`{}` has no result for its operands, or none that is known", inst.name());
        let held = match (inst.op, operands) {
            (Op::SelectionMerge | Op::LoopMerge | Op::ControlBarrier | Op::MemoryBarrier, _) => {
                return Ok(Vec::new());
            }
            (Op::Call, [Operand::Callee(callee), rest @ ..]) => {
                return self.call(callee, self.all(frame, rest)?);
            }
            (Op::CopyObject, [value]) => self.get(frame, value)?,
            (Op::Variable, [_, initializer @ ..]) => {
                let zero = || {
                    Ok(Datum::zero(&function.ty(inst.results[0]).pointee().ok_or_else(undefined)?))
                };
                self.cells
                    .push(initializer.first().map_or_else(zero, |value| self.data(frame, value))?);
                Held::Pointer(self.cells.len() - 1, Vec::new())
            }
            (Op::Load | Op::AtomicLoad, [pointer, ..]) => {
                Held::Data(self.place(frame, pointer)?.clone())
            }
            (Op::Store | Op::CopyMemory, [pointer, from, ..]) => {
                let value = if inst.op == Op::Store {
                    self.data(frame, from)?
                } else {
                    self.place(frame, from)?.clone()
                };
                *self.place(frame, pointer)? = value;
                return Ok(Vec::new());
            }
            (Op::AtomicStore, [pointer, _, _, value]) => {
                *self.place(frame, pointer)? = self.data(frame, value)?;
                return Ok(Vec::new());
            }
            (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..]) => {
                let Held::Pointer(cell, mut path) = self.get(frame, base)? else {
                    return Err(undefined());
                };
                for index in indices {
                    path.push(self.bits(frame, index)?.try_into().map_err(|_| undefined())?);
                }
                Held::Pointer(cell, path)
            }
            (Op::AtomicCompareExchange, [pointer, _, _, _, value, comparand]) => {
                let (value, comparand) = (self.data(frame, value)?, self.data(frame, comparand)?);
                let place = self.place(frame, pointer)?;
                let after = if *place == comparand { value } else { place.clone() };
                Held::Data(std::mem::replace(place, after))
            }
            (op, [pointer, _, _, value]) if let Some(plain) = without_atomic(op) => {
                let (ty, value) = (function.type_of(value), self.data(frame, value)?);
                let place = self.place(frame, pointer)?;
                let after = eval::apply(
                    plain,
                    &[(ty, value), (ty, place.clone())],
                    &[],
                    ty,
                    Floats::Nearest,
                );
                Held::Data(std::mem::replace(place, after.ok_or_else(undefined)?))
            }
            (Op::ArrayLength, [block, Operand::Imm(member)]) => Held::Data(Datum::Scalar(
                self.place(frame, block)?.parts()[*member as usize].parts().len() as u64,
            )),
            (op, _) => {
                let values = operands.iter().filter(|it| it.is_value());
                let values = values.map(|it| Ok((function.type_of(it), self.data(frame, it)?)));
                let literals: Vec<u32> = operands.iter().filter_map(Operand::imm).collect();
                let result = function.ty(inst.result().ok_or_else(undefined)?);
                let values = values.collect::<Result<Vec<_>>>()?;
                Held::Data(
                    eval::apply(op, &values, &literals, result, Floats::Nearest)
                        .ok_or_else(undefined)?,
                )
            }
        };
        Ok(vec![held])
    }
}

/// The op that gives an atomic's new value from its operand and the old one.
fn without_atomic(op: Op) -> Option<Op> {
    Some(match op {
        Op::AtomicExchange => Op::CopyObject,
        Op::AtomicIAdd => Op::IAdd,
        Op::AtomicSMin => Op::SMin,
        Op::AtomicSMax => Op::SMax,
        Op::AtomicUMin => Op::UMin,
        Op::AtomicUMax => Op::UMax,
        Op::AtomicAnd => Op::BitwiseAnd,
        Op::AtomicOr => Op::BitwiseOr,
        Op::AtomicXor => Op::BitwiseXor,
        _ => return None,
    })
}
