//! Puts the globals that the analysis found in the place of the handles that are used.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shadekiln_ir::rewrite::Aliases;
use shadekiln_ir::{Block, Const, Function, Global, Inst, Op, Operand, Type, TypeKind, Value};
use spirv::Decoration;

use super::flow::{Instance, Source};
use super::{Failure, Part, as_resolve, counter_of, holds_handle};
use crate::clike::problem::{Anchor, Problem};
use crate::clike::types::handle_type;

/// The number that tells a global from others at run time. It does not depend on the unit.
fn number(global: &Global) -> Const {
    Const::u32(global.fingerprint().to_u128() as u32)
}

fn constant_handle(global: &Global, index: Const) -> Operand {
    Const::composite(&handle_type(), vec![number(global), index]).into()
}

struct Rewriter<'a> {
    instance: &'a Instance,
    function: Function,
    calls: std::slice::Iter<'a, Option<Rc<Instance>>>,
    aliases: Aliases,
    /// The instructions that make pointers and images from handles. They are written anew for each
    /// use, once its globals are chosen.
    deferred: FxHashMap<Value, Inst>,
}

pub fn rewrite(instance: &Rc<Instance>) -> Result<Function, Failure> {
    let mut function = Function::clone(&instance.function);
    function.symbol = instance.symbol.clone();
    let mut body = std::mem::take(&mut function.blocks[0]);
    let mut aliases = Aliases::default();
    for (parameter, fixed) in std::mem::take(&mut body.params).into_iter().zip(&instance.fixed) {
        match fixed {
            Some(global) => aliases.set(parameter, constant_handle(global, Const::u32(0))),
            None => body.params.push(parameter),
        }
    }
    let mut rewriter = Rewriter {
        instance,
        function,
        calls: instance.callees.iter(),
        aliases,
        deferred: FxHashMap::default(),
    };
    rewriter.block(&mut body)?;
    let mut function = rewriter.function;
    function.blocks[0] = body;
    while remove_idle_handles(&mut function) {}
    Ok(function)
}

impl Rewriter<'_> {
    fn block(&mut self, block: &mut Block) -> Result<(), Failure> {
        for mut inst in std::mem::take(&mut block.insts) {
            if as_resolve(&inst).is_some() {
                self.deferred.insert(inst.results[0], inst);
                continue;
            }
            self.aliases.apply(&mut inst);
            if inst.op == Op::Call
                && let Some(Some(callee)) = self.calls.next()
            {
                let arguments = inst
                    .operands
                    .drain(1..)
                    .zip(&callee.fixed)
                    .filter(|(_, fixed)| fixed.is_none());
                let arguments: Vec<_> = arguments.map(|(argument, _)| argument).collect();
                inst.operands =
                    [Operand::Callee(callee.symbol.clone())].into_iter().chain(arguments).collect();
            }
            if let (Op::CompositeConstruct, [Operand::Global(global), index]) =
                (inst.op, &inst.operands[..])
            {
                if let Operand::Const(index) = index {
                    self.aliases.set(inst.results[0], constant_handle(global, index.clone()));
                    continue;
                }
                inst.operands[0] = number(global).into();
            }
            for region in &mut inst.regions {
                self.block(region)?;
            }
            let mut roots = Vec::new();
            self.find_roots(&inst, &mut roots);
            let is_opaque = |ty: &Type| ty.is_logical_pointer() || ty.is_handle();
            match inst.result() {
                _ if roots.is_empty() => block.insts.push(inst),
                Some(result) if is_opaque(self.function.ty(result)) => {
                    _ = self.deferred.insert(result, inst)
                }
                _ => self.choose(&inst, &roots, &mut FxHashMap::default(), &mut block.insts)?,
            }
        }
        Ok(())
    }

    /// The placeholders that an instruction's operands come from.
    fn find_roots(&self, inst: &Inst, roots: &mut Vec<Value>) {
        for (value, source) in
            inst.uses().filter_map(|value| Some((value, self.deferred.get(&value)?)))
        {
            if as_resolve(source).is_none() {
                self.find_roots(source, roots);
            } else if !roots.contains(&value) {
                roots.push(value);
            }
        }
    }

    /// Writes `inst` for each choice of globals for `roots`, under the tests that make that choice.
    fn choose(
        &mut self,
        inst: &Inst,
        roots: &[Value],
        chosen: &mut FxHashMap<Value, Source>,
        out: &mut Vec<Inst>,
    ) -> Result<(), Failure> {
        let Some((root, others)) = roots.split_first() else {
            let operands = inst
                .operands
                .iter()
                .map(|operand| self.write_again(operand, chosen, out))
                .collect();
            out.push(Inst { operands, ..inst.clone() });
            return Ok(());
        };
        let (handle, _) = as_resolve(&self.deferred[root]).expect("it is a placeholder");
        let mut handle = handle.clone();
        let mut sources: Vec<Source> = Vec::new();
        for source in
            handle.value().and_then(|value| self.instance.sources.get(&value)).into_iter().flatten()
        {
            match sources.iter_mut().find(|known| known.global == source.global) {
                Some(known) => known.is_nonuniform |= source.is_nonuniform,
                None => sources.push(source.clone()),
            }
        }
        let Some(last) = sources.pop() else {
            let problem =
                Problem::error(Anchor::Unit, "this uses a resource that was never given a value");
            return Err((self.function.symbol.clone(), inst.origin, problem));
        };
        chosen.insert(*root, last);
        if sources.is_empty() {
            return self.choose(inst, others, chosen, out);
        }
        self.aliases.resolve(&mut handle);
        let which =
            self.emit(Op::CompositeExtract, Type::u32(), vec![handle, Operand::Imm(0)], inst, out);
        let with_new_results = |this: &mut Self| Inst {
            results: inst.results.iter().map(|it| this.function.value_like(*it)).collect(),
            ..inst.clone()
        };
        let yielding = |mut insts: Vec<Inst>, results: &[Value]| {
            insts.push(Inst::new(Op::Yield, shadekiln_ir::rewrite::operands(results), inst.origin));
            Block::of(insts)
        };
        let (mut otherwise, mut copy) = (Vec::new(), with_new_results(self));
        self.choose(&copy, others, chosen, &mut otherwise)?;
        let mut results = copy.results;
        for (index, source) in sources.into_iter().enumerate().rev() {
            let mut test = Vec::new();
            let is_it = self.emit(
                Op::IEqual,
                Type::bool(),
                vec![which.clone(), number(&source.global).into()],
                inst,
                &mut test,
            );
            chosen.insert(*root, source);
            let mut then = Vec::new();
            copy = with_new_results(self);
            self.choose(&copy, others, chosen, &mut then)?;
            let regions = vec![yielding(then, &copy.results), yielding(otherwise, &results)];
            results =
                if index == 0 { inst.results.clone() } else { with_new_results(self).results };
            test.push(Inst {
                op: Op::If,
                operands: vec![is_it, Operand::Imm(0)],
                results: results.clone(),
                regions,
                origin: inst.origin,
            });
            otherwise = test;
        }
        out.append(&mut otherwise);
        Ok(())
    }

    fn emit(
        &mut self,
        op: Op,
        ty: Type,
        operands: Vec<Operand>,
        like: &Inst,
        out: &mut Vec<Inst>,
    ) -> Operand {
        if let Some(constant) = shadekiln_ir::eval::fold(op, &operands, &ty) {
            return constant.into();
        }
        let is_nonuniform = operands
            .iter()
            .filter_map(Operand::value)
            .any(|it| self.function.has(it, Decoration::NonUniform));
        let result = self.function.new_value(ty);
        out.push(Inst::new(op, operands, like.origin).giving(result));
        if is_nonuniform {
            self.mark_nonuniform(result);
        }
        result.into()
    }

    fn mark_nonuniform(&mut self, value: Value) {
        let decorations = &mut self.function.values[value].decorations;
        *decorations = decorations.with(Decoration::NonUniform, &[]);
    }

    /// Writes the deferred instructions that an operand comes from. A global may have another
    /// image format than the type that the function named, so types are worked out again.
    fn write_again(
        &mut self,
        operand: &Operand,
        chosen: &FxHashMap<Value, Source>,
        out: &mut Vec<Inst>,
    ) -> Operand {
        let Some(inst) = operand.value().and_then(|value| self.deferred.get(&value)).cloned()
        else {
            return operand.clone();
        };
        if let Some((handle, part)) = as_resolve(&inst) {
            let source = &chosen[&inst.results[0]];
            let global = if part == Part::Counter {
                counter_of(&source.global)
            } else {
                source.global.clone()
            };
            let TypeKind::Array { element, .. } = &global.content.kind else {
                return global.into();
            };
            let mut handle = handle.clone();
            self.aliases.resolve(&mut handle);
            let index = self.emit(
                Op::CompositeExtract,
                Type::u32(),
                vec![handle, Operand::Imm(1)],
                &inst,
                out,
            );
            if let Some(index) = index.value().filter(|_| source.is_nonuniform) {
                self.mark_nonuniform(index);
            }
            return self.emit(
                Op::AccessChain,
                element.pointer(global.class),
                vec![global.clone().into(), index],
                &inst,
                out,
            );
        }
        let operands: Vec<Operand> =
            inst.operands.iter().map(|operand| self.write_again(operand, chosen, out)).collect();
        let first = self.function.type_of(&operands[0]);
        let ty = match (inst.op, &first.kind) {
            (Op::Load, _) => first.pointee().expect("it is a pointer"),
            (Op::SampledImage, _) => Type::new(TypeKind::SampledImage(first.clone())),
            (Op::Image, TypeKind::SampledImage(image)) => image.clone(),
            _ => self.function.ty(inst.results[0]).clone(),
        };
        self.emit(inst.op, ty, operands, &inst, out)
    }
}

/// Removes the handles that nothing reads any more, and tells whether there were any.
fn remove_idle_handles(function: &mut Function) -> bool {
    let mut is_read = function.side_table(false);
    function.walk(|inst| {
        let stored_to = if inst.op == Op::Store { 1 } else { 0 };
        inst.operands[stored_to..]
            .iter()
            .filter_map(Operand::value)
            .for_each(|value| is_read[value] = true);
    });
    let mut is_idle = function.side_table(false);
    let mut is_stored_to = function.side_table(false);
    function.walk(|inst| {
        if let (Op::Store, Some(Operand::Value(pointer))) = (inst.op, inst.operands.first()) {
            is_stored_to[*pointer] = true;
        }
    });
    function.walk(|inst| {
        let Some(result) =
            inst.result().filter(|result| !is_read[*result] && holds_handle(function.ty(*result)))
        else {
            return;
        };
        is_idle[result] = match inst.op {
            Op::Variable
            | Op::Load
            | Op::CompositeConstruct
            | Op::CompositeExtract
            | Op::CompositeInsert => true,
            Op::AccessChain => !is_stored_to[result],
            _ => false,
        };
    });
    let mut has_removed = false;
    let mut sweep = |block: &mut Block| {
        let before = block.insts.len();
        block.insts.retain(|inst| {
            let subject =
                if inst.op == Op::Store { inst.operands[0].value() } else { inst.result() };
            !subject.is_some_and(|value| is_idle[value])
        });
        has_removed |= block.insts.len() < before;
    };
    sweep(&mut function.blocks[0]);
    function.walk_mut(|inst| inst.regions.iter_mut().for_each(&mut sweep));
    has_removed
}
