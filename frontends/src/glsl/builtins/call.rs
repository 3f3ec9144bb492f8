//! A call of a built-in function whose overload has been chosen.

use shadekiln_ir::{Const, Op, Operand};

use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Argument, Checker};
use crate::clike::entity::{Param, Passing};
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::Precision;
use crate::clike::typed::Typed;
use crate::clike::types::Ty;
use crate::glsl::overloads::{self, Choice};

pub struct Call {
    pub name: &'static str,
    pub arguments: Vec<Argument>,
    /// The inputs, converted to their parameters' types. Other arguments are as they were given.
    pub values: Vec<Typed>,
    pub result: Ty,
    pub at: TokenRange,
}

pub fn uint(value: u32) -> Operand {
    Const::u32(value).into()
}

/// For a function whose overloads follow from its arguments: the number of the one to call.
pub fn choose(
    checker: &mut Checker,
    name: Word,
    arguments: &[Argument],
    candidates: &[Vec<Param>],
) -> Outcome<usize> {
    let dialect = checker.dialect.clone();
    match overloads::choose(&dialect, arguments, candidates.iter().map(Vec::as_slice).enumerate()) {
        Choice::Best(index) | Choice::Ambiguous(index, _) => Ok(index),
        Choice::None => Err(checker.no_overload(name, arguments, candidates, &|ty, parameter| {
            overloads::fits(&dialect, ty, parameter)
        })),
    }
}

impl Call {
    pub fn new(
        checker: &mut Checker,
        name: Word,
        mut arguments: Vec<Argument>,
        parameters: &[Param],
        result: Ty,
        at: TokenRange,
    ) -> Outcome<Call> {
        let is_read = |index: usize| {
            parameters[index].is_input() && matches!(parameters[index].passing, Passing::Copy)
        };
        checker.read_in_order(&mut arguments, is_read)?;
        let mut values = Vec::with_capacity(arguments.len());
        for (index, argument) in arguments.iter().enumerate() {
            values.push(if is_read(index) {
                checker.input(argument, &parameters[index].ty)?
            } else {
                argument.value.clone()
            });
        }
        Ok(Call { name: name.text(), arguments, values, result, at })
    }

    /// A call of the one among `candidates` that fits.
    pub fn among(
        checker: &mut Checker,
        name: Word,
        arguments: Vec<Argument>,
        candidates: &[Vec<Param>],
        result: Ty,
        at: TokenRange,
    ) -> Outcome<Call> {
        let index = choose(checker, name, &arguments, candidates)?;
        Call::new(checker, name, arguments, &candidates[index], result, at)
    }

    /// For the functions whose results are `highp` whatever they are given.
    #[must_use]
    pub fn at_full_precision(mut self) -> Call {
        self.values.iter_mut().for_each(|value| value.precision = Precision::High);
        self
    }

    /// An argument as an instruction takes it: a ray query by its pointer, and the rest by value.
    pub fn operand(&self, checker: &mut Checker, index: usize) -> Outcome<Operand> {
        let (value, at) = (&self.values[index], self.arguments[index].at);
        match value.ty.as_object() {
            Some(_) if value.ty.is_resource() => checker.object_value(value, at),
            Some(_) if value.ty.has_objects() => checker.object_pointer(value, at),
            _ => checker.operand(value, at),
        }
    }

    pub fn operands(
        &self,
        checker: &mut Checker,
        indices: impl IntoIterator<Item = usize>,
    ) -> Outcome<Vec<Operand>> {
        indices.into_iter().map(|index| self.operand(checker, index)).collect()
    }

    pub fn all_operands(&self, checker: &mut Checker) -> Outcome<Vec<Operand>> {
        self.operands(checker, 0..self.values.len())
    }

    /// An argument that must be constant, if only after specialization.
    pub fn constant(&self, checker: &mut Checker, index: usize) -> Outcome<Operand> {
        match self.values[index].constant() {
            Some(constant) => Ok(constant.clone().into()),
            None => checker.fail(self.arguments[index].at, "this argument must be constant"),
        }
    }

    /// An argument that must be a constant integer or boolean, which no specialization changes.
    pub fn number(&self, checker: &mut Checker, index: usize) -> Outcome<u32> {
        match self.values[index].integer() {
            Some(number) => Ok(number as u32),
            None => checker.fail(self.arguments[index].at, "this argument must be constant"),
        }
    }

    /// Writes an instruction that gives the call's result.
    pub fn emit(&self, checker: &mut Checker, op: Op, operands: Vec<Operand>) -> Typed {
        match checker.code.maybe_op(op, &self.result.ir(), operands) {
            Some(value) => Typed::value(self.result.clone(), value)
                .with_precision(Precision::High.of(&self.result)),
            None => Typed::VOID,
        }
    }

    /// Like [`Call::emit`], for an instruction that the IR has no op for.
    pub fn emit_opaque(
        &self,
        checker: &mut Checker,
        opcode: spirv::Op,
        mut operands: Vec<Operand>,
    ) -> Typed {
        operands.insert(0, Operand::Imm(opcode as u32));
        self.emit(checker, Op::Opaque, operands)
    }

    /// Writes an instruction that takes the arguments as they are.
    pub fn apply(&self, checker: &mut Checker, op: Op) -> Outcome<Typed> {
        if self.values.iter().any(|value| value.ty.has_objects()) {
            let operands = self.all_operands(checker)?;
            return Ok(self.emit(checker, op, operands));
        }
        checker.apply(op, self.result.clone(), &self.values.iter().collect::<Vec<_>>(), self.at)
    }
}
