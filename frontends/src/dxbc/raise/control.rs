//! Control flow. It is structured in the bytecode already, so each construct becomes one op.

use std::collections::BTreeSet;

use shadekiln_ir::dxsa::{File, Instruction, Kind, Opcode, fields};
use shadekiln_ir::{Block, Cases, Inst, Op, Operand, Result, Stage, limits};

use super::Raiser;
use super::join::{Join, Snapshot};
use super::lanes::Lane;
use super::registers::components;
use crate::dxbc::{invalid, outline};

/// Direct3D allows 64.
const DEEPEST: usize = 256;

pub struct Exit {
    after: Join,
    is_taken: bool,
    /// The start of the body, if it is a loop.
    head: Option<Join>,
}

/// Checks that the constructs nest, and finds where each ends.
pub fn closers(code: &[Inst]) -> Result<Vec<usize>> {
    use Opcode::{Case, Default, Else, Endif, Endloop, Endswitch, If, Loop, Switch};
    let (mut closers, mut open): (_, Vec<(usize, Opcode)>) =
        ((0..code.len()).collect::<Vec<_>>(), Vec::new());
    for (at, inst) in code.iter().enumerate() {
        match (inst.opcode(), open.last_mut()) {
            (opcode @ (If | Loop | Switch), _) => open.push((at, opcode)),
            (Else, Some((_, part @ If))) => *part = Else,
            (Case | Default, Some((_, Switch))) => {}
            (Endif, Some((start, If | Else)))
            | (Endloop, Some((start, Loop)))
            | (Endswitch, Some((start, Switch))) => {
                closers[*start] = at;
                open.pop();
            }
            (Else | Endif | Endloop | Endswitch | Case | Default, _) => {
                let message =
                    format!("`{}` does not belong to the construct that is open", inst.op.name());
                return Err(invalid(message).or_at(inst.origin));
            }
            _ => {}
        }
        if open.len() > DEEPEST {
            return Err(limits::exceeded("the nesting of control flow", DEEPEST).or_at(inst.origin));
        }
    }
    match open.last() {
        Some((at, _)) => Err(invalid("this construct is never closed").or_at(code[*at].origin)),
        None => Ok(closers),
    }
}

impl Raiser<'_> {
    /// Raises up to the end of an arm. Gives false if it has ended the block with a terminator.
    pub(super) fn block(&mut self) -> Result<bool> {
        use Opcode::{Case, Default, Else, Endif, Endloop, Endswitch};
        let (code, mut goes_on) = (self.code, true);
        while let Some(inst) = code.get(self.at) {
            if matches!(inst.opcode(), Else | Endif | Endloop | Case | Default | Endswitch) {
                break;
            }
            let last = self.closers[self.at];
            if goes_on {
                self.b.origin = inst.origin;
                goes_on = self.statement(inst).map_err(|error| error.or_at(inst.origin))?;
            }
            self.at = last + 1;
        }
        Ok(goes_on)
    }

    fn statement(&mut self, inst: &Inst) -> Result<bool> {
        use Opcode::*;
        let goes_on = match inst.opcode() {
            If => self.selection(inst)?,
            Loop => self.repetition()?,
            Switch => self.switch(inst)?,
            Break | Continue | Ret => return self.jump(inst.opcode()).map(|()| false),
            Breakc | Continuec | Retc | Discard | Callc => {
                return self.conditional(inst).map(|()| true);
            }
            Call => return self.call(outline::label(inst.register(0))).map(|_| true),
            Fcall => return self.call_interface(inst).map(|()| true),
            _ => return self.instruction(inst).map(|()| true),
        };
        if !goes_on {
            self.b.effect(Op::Unreachable, &[]);
        }
        Ok(goes_on)
    }

    fn condition(&mut self, inst: &Inst) -> Result<Operand> {
        let value = self.source(inst.register(0), &[0], Kind::Bool)?;
        Ok(if inst.has(fields::TEST, "nz") {
            value
        } else {
            self.b.same(Op::LogicalNot, &[&value])
        })
    }

    /// Steps into a construct, and notes the components of temporaries that it writes.
    fn enter(&mut self) -> Result<Snapshot> {
        let mut written = BTreeSet::new();
        for inst in &self.code[self.at..self.closers[self.at]] {
            let outputs = inst.registers().take(inst.opcode().form().outputs);
            for register in outputs.filter(|register| register.file == File::Temp) {
                let first = self.temporary(register).map_err(|error| error.or_at(inst.origin))?;
                written.extend(components(register).iter().map(|component| first + component));
            }
        }
        self.at += 1;
        Ok(written
            .into_iter()
            .map(|component| (component, self.temps[component].clone()))
            .collect())
    }

    fn selection(&mut self, inst: &Inst) -> Result<bool> {
        let (condition, before) = (self.condition(inst)?, self.enter()?);
        let (after, mut goes_on, mut regions) = (self.join(&before), false, Vec::new());
        for _ in 0..2 {
            regions.push(self.region(|this| {
                if this.block()? {
                    goes_on = true;
                    this.arrive(&after)?;
                    this.b.effect(Op::Yield, &[]);
                }
                Ok(())
            })?);
            self.at += usize::from(self.code[self.at].opcode() == Opcode::Else);
            self.restore(&before);
        }
        self.b.origin = inst.origin;
        self.b.construct(Op::If, vec![condition, Operand::Imm(0)], regions, &[]);
        self.resume(&after, Some(&before));
        Ok(goes_on)
    }

    fn repetition(&mut self) -> Result<bool> {
        let (origin, before) = (self.b.origin, self.enter()?);
        let (head, after) = (self.join(&before), self.join(&before));
        self.leave_open(&head);
        self.arrive(&head)?;
        self.exits.push(Exit { after: after.clone(), is_taken: false, head: Some(head.clone()) });
        let body = self.region(|this| {
            this.resume(&head, None);
            if this.block()? { this.jump(Opcode::Continue) } else { Ok(()) }
        })?;
        let repeat = Block::of(vec![Inst::new(Op::Repeat, Vec::new(), origin)]);
        self.b.origin = origin;
        self.b.construct(Op::Loop, vec![Operand::Imm(0)], vec![body, repeat], &[]);
        self.resume(&after, None);
        Ok(self.exits.pop().is_some_and(|exit| exit.is_taken))
    }

    fn switch(&mut self, inst: &Inst) -> Result<bool> {
        let selector = self.source(inst.register(0), &[0], Kind::Int)?;
        let (mut operands, mut regions) = (vec![selector, Operand::Imm(0)], Vec::new());
        let (before, entrance) = (self.enter()?, self.marker());
        let after = self.join(&before);
        self.exits.push(Exit { after: after.clone(), is_taken: false, head: None });
        // The default is `None`.
        let (mut labels, mut fallen) = (BTreeSet::new(), None);
        while self.code[self.at].opcode() != Opcode::Endswitch || !labels.contains(&None) {
            operands.push(self.cases(&mut labels)?.into());
            regions.push(self.region(|this| {
                this.restore(&before);
                if let Some(join) = fallen.take() {
                    this.arrive_from(entrance, &join)?;
                    this.resume(&join, Some(&before));
                }
                if !this.block()? {
                    return Ok(());
                } else if this.code[this.at].opcode() == Opcode::Endswitch {
                    return this.jump(Opcode::Break);
                }
                let next = this.join(&before);
                this.arrive(fallen.insert(next))?;
                this.b.effect(Op::Fallthrough, &[]);
                Ok(())
            })?);
        }
        self.b.origin = inst.origin;
        self.b.construct(Op::Switch, operands, regions, &[]);
        self.resume(&after, Some(&before));
        Ok(self.exits.pop().is_some_and(|exit| exit.is_taken))
    }

    /// Takes the labels of an arm. At the end of a switch, they are those of an empty default.
    fn cases(&mut self, seen: &mut BTreeSet<Option<u32>>) -> Result<Cases> {
        let (mut cases, start) = (Cases::default(), self.at);
        loop {
            let inst = &self.code[self.at];
            let label = match inst.opcode() {
                Opcode::Case if inst.register(0).file == File::Literal => {
                    Some(inst.register(0).literal[0])
                }
                Opcode::Default => None,
                Opcode::Case => return Err(invalid("a case needs a literal").or_at(inst.origin)),
                _ if self.at > start => return Ok(cases),
                Opcode::Endswitch => return Ok(Cases { default: seen.insert(None), ..cases }),
                _ => return Err(invalid("a switch must start with a case").or_at(inst.origin)),
            };
            if !seen.insert(label) {
                return Err(invalid("the switch has this label already").or_at(inst.origin));
            }
            cases.default |= label.is_none();
            cases.values.extend(label.map(u64::from));
            self.at += 1;
        }
    }

    fn jump(&mut self, opcode: Opcode) -> Result<()> {
        let (op, join) = match opcode {
            Opcode::Break | Opcode::Breakc => {
                let exit = self
                    .exits
                    .last_mut()
                    .ok_or_else(|| invalid("there is nothing to break out of"))?;
                exit.is_taken = true;
                (Op::Break, Some(exit.after.clone()))
            }
            Opcode::Continue | Opcode::Continuec => {
                let head = self.exits.iter().rev().find_map(|exit| exit.head.clone());
                (Op::Continue, Some(head.ok_or_else(|| invalid("there is no loop to continue"))?))
            }
            Opcode::Discard => (Op::Kill, None),
            _ => (Op::Return, None),
        };
        join.iter().try_for_each(|join| self.arrive(join))?;
        self.b.effect(op, &[]);
        Ok(())
    }

    fn conditional(&mut self, inst: &Inst) -> Result<()> {
        let (opcode, condition) = (inst.opcode(), self.condition(inst)?);
        if opcode == Opcode::Discard {
            self.require_stage(Stage::Fragment, inst)?;
        }
        match opcode {
            Opcode::Callc => {
                self.when(condition, |this| this.call(outline::label(inst.register(1))))?
            }
            Opcode::Discard if self.scope.demotes => self.when(condition, |this| {
                this.b.effect(Op::DemoteToHelperInvocation, &[]);
                Ok(Vec::new())
            })?,
            _ => {
                let regions =
                    vec![self.region(|this| this.jump(opcode))?, self.zeros(Op::Yield, &[])];
                self.b.construct(Op::If, vec![condition, Operand::Imm(0)], regions, &[])
            }
        };
        Ok(())
    }

    fn call(&mut self, label: (File, u32)) -> Result<Vec<Operand>> {
        let callee = Operand::Callee(self.scope.phase.symbol(Some(label)));
        let instance = self.b.function.params().iter().map(|param| Operand::from(*param));
        let operands = [callee].into_iter().chain(instance).collect();
        self.b.insts.push(Inst::new(Op::Call, operands, self.b.origin));
        Ok(Vec::new())
    }

    /// Calls a body from the table that the host has chosen for an interface.
    fn call_interface(&mut self, inst: &Inst) -> Result<()> {
        let (register, scope) = (inst.register(1), self.scope);
        let interface = scope.interfaces.iter().find(|it| Some(it.id) == register.fixed(0));
        let interface = interface.ok_or_else(|| invalid("this interface is not declared"))?;
        let element =
            register.indices.get(1).map_or(Ok(super::uint(0)), |index| self.index(index, 0))?;
        let slot = self.b.with_bits(Op::IAdd, &element, interface.id.into());
        let tables = self.class_instances(0)?;
        let chosen = self.element(&tables, &slot)?;
        let chosen = self.gather(&[Lane::Of(chosen, 0)], Kind::Uint);
        let mut tables = interface.tables.iter();
        self.dispatch(chosen, interface.tables.iter().map(|table| table.0), &[], |this, _| {
            let body = tables.next().and_then(|table| table.1.get(inst.number(0) as usize));
            this.call((
                File::FunctionBody,
                *body.ok_or_else(|| invalid("a table is too short for this call"))?,
            ))
        })?;
        Ok(())
    }
}
