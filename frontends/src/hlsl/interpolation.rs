//! `EvaluateAttribute…` and `GetAttributeAtVertex`.
//!
//! They take a value, where the IR needs the input that it came from. So a function is lowered
//! with a placeholder for each scalar, and the link follows that scalar back to its input.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shadekiln_ir::{Const, Function, Global, Inst, Op, Operand, Shared, Symbol, Type, Value};
use spirv::{Decoration, StorageClass};

use crate::clike::ast::TokenRange;
use crate::clike::link::Linker;
use crate::clike::lowered::Lowered;
use crate::clike::problem::{Outcome, Problem};

/// The name of the placeholder's instruction set.
const EVALUATE: &str = "kiln.evaluate";

#[derive(Clone, Copy, PartialEq)]
pub enum Evaluation {
    Centroid,
    Sample,
    Offset,
    Vertex,
}

/// The operands of the `OpaqueExt`. `place` is the sample, the offset or the vertex.
pub fn placeholder(evaluation: Evaluation, scalar: Operand, place: Operand) -> Vec<Operand> {
    vec![Operand::Str(Shared::new(EVALUATE.into())), Operand::Imm(evaluation as u32), scalar, place]
}

fn as_placeholder(inst: &Inst) -> Option<(Evaluation, &Operand, &Operand)> {
    match (inst.op, &inst.operands[..]) {
        (Op::OpaqueExt, [Operand::Str(set), Operand::Imm(number), scalar, place])
            if **set == EVALUATE =>
        {
            Some((
                [Evaluation::Centroid, Evaluation::Sample, Evaluation::Offset, Evaluation::Vertex]
                    [*number as usize],
                scalar,
                place,
            ))
        }
        _ => None,
    }
}

/// An input, and the indices that lead to one scalar of it.
type Source = (Global, Vec<u32>);

struct Tracer<'a> {
    live: &'a [Arc<Lowered>],
    /// How many more instructions may be looked at.
    fuel: u32,
}

impl Tracer<'_> {
    /// Where the scalar at `path` in `operand` comes from, if it is always a copy of one input.
    fn value(&mut self, function: &Function, operand: &Operand, path: &[u32]) -> Option<Source> {
        self.fuel = self.fuel.checked_sub(1)?;
        let value = operand.value()?;
        if let Some(index) = function.params().iter().position(|parameter| *parameter == value) {
            return self.argument(&function.symbol, index, path);
        }
        let inst = definition(function, value)?;
        let operands = &inst.operands[..];
        let numbers = |from: usize| operands[from..].iter().filter_map(Operand::imm);
        match inst.op {
            Op::CopyObject => self.value(function, &operands[0], path),
            Op::CompositeExtract => self.value(
                function,
                &operands[0],
                &numbers(1).chain(path.iter().copied()).collect::<Vec<_>>(),
            ),
            Op::VectorShuffle if operands[0] == operands[1] => {
                self.value(function, &operands[0], &[numbers(2).nth(path[0] as usize)?])
            }
            Op::CompositeConstruct if function.ty(value).is_vector() => {
                let mut lane = path[0];
                for part in operands {
                    let ty = function.type_of(part);
                    if lane < ty.lanes() {
                        return self.value(function, part, &[lane][..usize::from(ty.is_vector())]);
                    }
                    lane -= ty.lanes();
                }
                None
            }
            Op::CompositeConstruct => {
                self.value(function, operands.get(*path.first()? as usize)?, &path[1..])
            }
            Op::Load => self.memory(function, &operands[0], path),
            _ => None,
        }
    }

    /// All calls of a function must pass the same input.
    fn argument(&mut self, callee: &Symbol, index: usize, path: &[u32]) -> Option<Source> {
        let mut sources = Vec::new();
        for caller in self.live.iter().filter(|lowered| lowered.callees.contains(callee)) {
            let function = &caller.summary().function;
            function.walk(|inst| {
                if inst.callee() == Some(callee) {
                    sources.push(self.value(function, &inst.operands[1 + index], path));
                }
            });
        }
        let first = sources.first()?.clone();
        first.filter(|_| sources.iter().all(|source| *source == sources[0]))
    }

    /// A variable must have that scalar stored to it once, and must not be passed on.
    fn memory(&mut self, function: &Function, pointer: &Operand, path: &[u32]) -> Option<Source> {
        let (root, mut whole) = chain(function, pointer)?;
        whole.extend(path);
        if let Operand::Global(global) = &root {
            return (global.class == StorageClass::Input).then(|| (global.clone(), whole));
        }
        let (mut stores, mut escapes) = (Vec::new(), function.params().contains(&root.value()?));
        function.walk(|inst| match inst.op {
            Op::Call => escapes |= inst.operands.contains(&root),
            Op::Store => match chain(function, &inst.operands[0]) {
                Some((target, start)) if target == root && whole.starts_with(&start) => {
                    stores.push((&inst.operands[1], start.len()))
                }
                Some(_) => {}
                None => {
                    escapes |= inst.operands[0]
                        .value()
                        .and_then(|it| definition(function, it))
                        .is_some_and(|it| it.operands[0] == root)
                }
            },
            _ => {}
        });
        match stores[..] {
            [(value, depth)] if !escapes => self.value(function, value, &whole[depth..]),
            _ => None,
        }
    }
}

fn definition(function: &Function, value: Value) -> Option<&Inst> {
    let mut found = None;
    function.walk(|inst| found = found.or(Some(inst).filter(|inst| inst.result() == Some(value))));
    found
}

/// The variable that a pointer points into, and its indices if they are constant.
fn chain(function: &Function, pointer: &Operand) -> Option<(Operand, Vec<u32>)> {
    match pointer.value().and_then(|value| definition(function, value)) {
        Some(inst) if inst.op == Op::AccessChain => {
            let indices =
                inst.operands[1..].iter().map(|index| index.number().map(|number| number as u32));
            Some((inst.operands[0].clone(), indices.collect::<Option<_>>()?))
        }
        _ => Some((pointer.clone(), Vec::new())),
    }
}

/// What each placeholder of the live functions evaluates, by its function and its result.
type Found = Vec<(Symbol, FxHashMap<Value, (Evaluation, Source)>)>;

fn trace(linker: &mut Linker, live: &[Arc<Lowered>]) -> Outcome<Found> {
    let mut all = Vec::new();
    for lowered in live
        .iter()
        .filter(|lowered| lowered.summary().special.iter().any(|it| it.0 == Op::OpaqueExt))
    {
        let (function, mut found, mut failure) =
            (&lowered.summary().function, FxHashMap::default(), None);
        function.walk(|inst| {
            let Some((evaluation, scalar, _)) = as_placeholder(inst) else { return };
            let source = Tracer { live, fuel: 1_000 }.value(function, scalar, &[]);
            match source.filter(|(input, _)| input.is_varying()) {
                Some(source) => _ = found.insert(inst.results[0], (evaluation, source)),
                None => failure = Some(inst.origin),
            }
        });
        if let Some(origin) = failure {
            let at = linker.unit.anchor_in(&lowered.symbol, TokenRange::one(origin.0 as usize));
            let problem = Problem::error(at, "this needs an input of the pixel shader, unchanged");
            return Err(linker
                .report(problem.help(
                    "a function that it is passed to must get the same input at each call",
                )));
        }
        all.extend((!found.is_empty()).then(|| (lowered.symbol.clone(), found)));
    }
    Ok(all)
}

/// The inputs that are read at single vertices. They have to be declared as arrays.
pub fn per_vertex_inputs(linker: &mut Linker, live: &[Arc<Lowered>]) -> Outcome<Vec<Global>> {
    let found = trace(linker, live)?.into_iter().flat_map(|(_, found)| found.into_values());
    Ok(found
        .filter(|(evaluation, _)| *evaluation == Evaluation::Vertex)
        .map(|(_, (input, _))| input)
        .collect())
}

/// Replaces the placeholders.
pub fn resolve(linker: &mut Linker, live: &[Arc<Lowered>]) -> Outcome<()> {
    for (symbol, found) in trace(linker, live)? {
        let mut function = linker.get(&symbol).expect("it is live").function();
        let mut body = std::mem::take(&mut function.blocks[0]);
        rewrite(&mut function, &mut body, &found);
        function.blocks[0] = body;
        linker.put(function);
    }
    Ok(())
}

fn rewrite(
    function: &mut Function,
    block: &mut shadekiln_ir::Block,
    found: &FxHashMap<Value, (Evaluation, Source)>,
) {
    for mut inst in std::mem::take(&mut block.insts) {
        for region in &mut inst.regions {
            rewrite(function, region, found);
        }
        let Some((evaluation, (input, path))) = inst.result().and_then(|result| found.get(&result))
        else {
            block.insts.push(inst);
            continue;
        };
        let mut emit = |op: Op, ty: Type, operands: Vec<Operand>| {
            let result = function.new_value(ty);
            block.insts.push(Inst::new(op, operands, inst.origin).giving(result));
            Operand::Value(result)
        };
        // The pointer goes down to a scalar or a vector, and a lane is picked afterwards.
        let (mut ty, mut indices, mut lane) = (&input.content, Vec::new(), None);
        for index in path {
            if ty.is_vector() {
                lane = Some(Operand::Imm(*index));
            } else {
                indices.push(Const::u32(*index).into());
                ty = ty.part(*index).expect("the path selects a scalar");
            }
        }
        let place = inst.operands[3].clone();
        let is_constant = input.decorations.has(Decoration::Flat)
            || input.decorations.has(Decoration::PerVertexKHR);
        if *evaluation == Evaluation::Vertex {
            indices[0] = place.clone();
        }
        let mut pointer = Operand::from(input.clone());
        if !indices.is_empty() {
            pointer = emit(
                Op::AccessChain,
                ty.pointer(StorageClass::Input),
                [vec![pointer], indices].concat(),
            );
        }
        let value = match evaluation {
            _ if is_constant => emit(Op::Load, ty.clone(), vec![pointer]),
            Evaluation::Sample => emit(Op::InterpolateAtSample, ty.clone(), vec![pointer, place]),
            Evaluation::Offset => emit(Op::InterpolateAtOffset, ty.clone(), vec![pointer, place]),
            _ => emit(Op::InterpolateAtCentroid, ty.clone(), vec![pointer]),
        };
        let op = if lane.is_some() { Op::CompositeExtract } else { Op::CopyObject };
        block.insts.push(Inst { op, operands: [value].into_iter().chain(lane).collect(), ..inst });
    }
}

pub fn is_used(lowered: &Lowered) -> bool {
    let mut is_used = false;
    lowered.summary().function.walk(|inst| is_used |= as_placeholder(inst).is_some());
    is_used
}
