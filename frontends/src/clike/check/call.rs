//! Evaluates arguments, and calls the author's functions with copy-in and copy-out.

use shadekiln_ir::{Fingerprint, Op, Operand};
use spirv::StorageClass;

use super::Checker;
use crate::clike::ast::{BinaryOp, Expr, TokenRange, Word};
use crate::clike::entity::{Overload, Param, Passing, Signature};
use crate::clike::problem::{Anchor, Outcome, Problem, Reported};
use crate::clike::qualifiers::Flags;
use crate::clike::typed::{Form, Place, Typed, View};
use crate::clike::types::{Scalar, Ty};

/// An argument that has been evaluated, but not read: only its parameter says if it is read at all.
#[derive(Clone)]
pub struct Argument {
    pub value: Typed,
    pub at: TokenRange,
    /// Where its code ends, if a later argument may change it.
    position: Option<usize>,
    /// What it held at that point.
    early: Option<Typed>,
}

impl Argument {
    pub fn new(value: Typed, at: TokenRange) -> Argument {
        Argument { value, at, position: None, early: None }
    }

    pub fn ty(&self) -> &Ty {
        &self.value.ty
    }

    /// Its value as an input. [`Checker::read_in_order`] must have run.
    pub fn input(&self) -> Typed {
        self.early.as_ref().unwrap_or(&self.value).clone()
    }
}

impl Checker {
    /// Evaluates from left to right. All are checked, even after an error.
    pub fn arguments(&mut self, expressions: &[Expr]) -> Outcome<Vec<Argument>> {
        let last_writer = expressions.iter().rposition(|it| it.may_write).unwrap_or(0);
        let (mut arguments, mut has_failed) = (Vec::with_capacity(expressions.len()), false);
        for (index, expression) in expressions.iter().enumerate() {
            let Ok(value) = self.expression(expression) else {
                has_failed = true;
                continue;
            };
            let may_change =
                index < last_writer && matches!(value.form, Form::Place(_) | Form::Texel(_));
            let position = may_change.then(|| self.code.position());
            arguments.push(Argument { position, ..Argument::new(value, expression.at) });
        }
        if has_failed { Err(Reported) } else { Ok(arguments) }
    }

    /// Reads each input where it was evaluated, before the arguments after it could change it.
    pub fn read_in_order(
        &mut self,
        arguments: &mut [Argument],
        is_input: impl Fn(usize) -> bool,
    ) -> Outcome<()> {
        for (index, argument) in arguments.iter_mut().enumerate().rev() {
            if let Some(position) = argument.position.take().filter(|_| is_input(index)) {
                let later = self.code.rewind(position);
                let early = self.read(argument.value.clone(), argument.at);
                self.code.inline(later);
                argument.early = Some(early?);
            }
        }
        Ok(())
    }

    /// Evaluates and reads arguments that are all inputs.
    pub fn inputs(&mut self, expressions: &[Expr]) -> Outcome<Vec<Typed>> {
        let mut arguments = self.arguments(expressions)?;
        self.read_in_order(&mut arguments, |_| true)?;
        Ok(arguments.into_iter().map(|argument| argument.early.unwrap_or(argument.value)).collect())
    }

    /// An argument as an input of the type `ty`.
    pub fn input(&mut self, argument: &Argument, ty: &Ty) -> Outcome<Typed> {
        self.language.convert(self, argument.input(), ty, argument.at)
    }

    pub fn input_operand(&mut self, argument: &Argument, ty: &Ty) -> Outcome<Operand> {
        let value = self.input(argument, ty)?;
        self.operand(&value, argument.at)
    }

    /// Hands a result back through an `out` argument.
    pub fn output(&mut self, argument: &Argument, value: Typed) -> Outcome<()> {
        let value = self.language.convert(self, value, argument.ty(), argument.at)?;
        self.store(&argument.value, &value, argument.at)
    }

    /// Calls a function that overload resolution has chosen. A method has a `receiver`.
    pub fn call(
        &mut self,
        callee: &Overload,
        receiver: Option<Typed>,
        mut arguments: Vec<Argument>,
        at: TokenRange,
    ) -> Outcome<Typed> {
        let signature = &callee.signature;
        self.trace_call(at, signature);
        let parameters = &signature.parameters;
        self.read_in_order(&mut arguments, |index| {
            parameters[index].is_input() && matches!(parameters[index].passing, Passing::Copy)
        })?;
        for parameter in &parameters[arguments.len()..] {
            let default =
                parameter.default.as_ref().expect("overload resolution counted the arguments");
            let value = self.resume(default, &[], at, |checker| {
                checker.converted(&default.syntax, &parameter.ty)
            })?;
            arguments.push(Argument::new(value, at));
        }
        let mut operands = vec![Operand::Callee(signature.symbol.clone())];
        let mut write_back = None;
        if let Some(bound) = receiver.as_ref().and_then(|it| self.bind_method(signature, it)) {
            operands = bound;
        } else if let Some(receiver) = receiver {
            let pointer;
            (pointer, write_back) = self.pass_receiver(receiver, signature, &arguments, at)?;
            operands.push(pointer);
        }
        let mut copies = Vec::new();
        for (index, (parameter, argument)) in parameters.iter().zip(&arguments).enumerate() {
            let operand = match parameter.passing {
                Passing::Global(ref globals)
                    if Fingerprint::of(&globals.form) == Fingerprint::of(&argument.value.form) =>
                {
                    continue;
                }
                Passing::Global(_) => {
                    return self.fail(
                        argument.at,
                        "this must be the very parameter that the entry function was given",
                    );
                }
                Passing::Pointer => self.pass_pointer(parameter, argument)?,
                Passing::Copy if !parameter.is_output() => {
                    self.input_operand(argument, &parameter.ty)?
                }
                Passing::Copy => {
                    self.check_writable(&argument.value, argument.at)?;
                    let direct = self
                        .whole_local(&argument.value)
                        .filter(|_| *argument.ty() == parameter.ty && argument.early.is_none());
                    // Two parameters must not be one variable.
                    let is_shared = |root: &Operand| {
                        operands.contains(root)
                            || is_root_of_any(root, &arguments[..index], &parameters[..index])
                            || is_root_of_any(
                                root,
                                &arguments[index + 1..],
                                &parameters[index + 1..],
                            )
                    };
                    match direct.filter(|root| !is_shared(root)) {
                        Some(root) => root,
                        None => {
                            let copy = self.copy_in(parameter, argument)?;
                            copies.push((argument, copy.clone()));
                            copy.as_place().expect("it is a variable").root.clone()
                        }
                    }
                }
            };
            operands.push(operand);
        }
        self.locate(at);
        let result = self.code.maybe_op(Op::Call, &signature.symbol.result, operands);
        // The object has changed during the call, and the `out` arguments only after it.
        if let Some((target, before, copy)) = write_back {
            self.write_back_receiver(&target, before, copy, at)?;
        }
        for (argument, copy) in copies {
            self.output(argument, copy)?;
        }
        self.declared.needs.instances.extend(callee.instance.clone());
        let Some(result) = result else { return Ok(Typed::VOID) };
        let precision = signature.qualifiers.precision.of(&signature.result);
        self.relax(&result, precision);
        Ok(Typed::value(signature.result.clone(), result).with_precision(precision))
    }

    /// The pointer of a whole variable of this function, which no callee can reach by itself.
    fn whole_local(&self, value: &Typed) -> Option<Operand> {
        let place = value
            .as_place()
            .filter(|place| place.path.is_empty() && matches!(place.view, View::Whole))?;
        let is_local =
            self.code.function.type_of(&place.root).class() == Some(StorageClass::Function);
        is_local.then(|| place.root.clone())
    }

    pub fn temporary(&mut self, ty: &Ty) -> Typed {
        let content = ty.ir();
        Typed::place(ty.clone(), Place::new(self.code.variable(&content), content))
    }

    fn copy_in(&mut self, parameter: &Param, argument: &Argument) -> Outcome<Typed> {
        let copy = self.temporary(&parameter.ty);
        if parameter.is_input() {
            let value = self.input(argument, &parameter.ty)?;
            self.store(&copy, &value, argument.at)?;
        }
        Ok(copy)
    }

    fn pass_pointer(&mut self, parameter: &Param, argument: &Argument) -> Outcome<Operand> {
        let is_whole_array =
            matches!(&argument.value.form, Form::Resource(_, None) | Form::Place(_));
        if parameter.ty.as_array().is_some() && !is_whole_array {
            return self.fail(argument.at, "only a whole array of resources can be passed");
        }
        self.object_pointer(&argument.value, argument.at)
    }

    /// Gives the pointer that is `this`. For a copy, also its source, its first value and itself.
    #[expect(clippy::type_complexity)]
    fn pass_receiver(
        &mut self,
        receiver: Typed,
        signature: &Signature,
        arguments: &[Argument],
        at: TokenRange,
    ) -> Outcome<(Operand, Option<(Typed, Typed, Typed)>)> {
        let flags = receiver.as_place().map_or(Flags::empty(), |place| place.flags);
        let is_fixed =
            flags.intersects(Flags::CONST | Flags::UNIFORM | Flags::READ_ONLY | Flags::IN);
        let may_change = !signature.is_const
            && !is_fixed
            && matches!(receiver.form, Form::Place(_) | Form::Parameter(..));
        if may_change {
            self.check_writable(&receiver, at)?;
        }
        if let Some(root) = self
            .whole_local(&receiver)
            .filter(|root| !is_root_of_any(root, arguments, &signature.parameters))
        {
            return Ok((root, None));
        }
        let (copy, before) = (self.temporary(&receiver.ty), self.read(receiver.clone(), at)?);
        self.store(&copy, &before, at)?;
        let pointer = copy.as_place().expect("it is a variable").root.clone();
        Ok((pointer, may_change.then_some((receiver, before, copy))))
    }

    /// Other invocations may be using a struct in shared memory, so only the scalars that the
    /// method has changed are written.
    fn write_back_receiver(
        &mut self,
        target: &Typed,
        before: Typed,
        copy: Typed,
        at: TokenRange,
    ) -> Outcome<()> {
        let class = target.as_place().and_then(|place| self.code.type_of(&place.root).class());
        if matches!(class, None | Some(StorageClass::Function | StorageClass::Private)) {
            return self.store(target, &copy, at);
        }
        self.check_flattenable(&target.ty, at)?;
        if !matches!(target.ty, Ty::Scalar(_) | Ty::Enum(_)) {
            let parts = (self.parts(target, at)?, self.parts(&before, at)?, self.parts(&copy, at)?);
            for ((target, before), copy) in parts.0.iter().zip(parts.1).zip(parts.2) {
                self.write_back_receiver(target, before, copy, at)?;
            }
            return Ok(());
        }
        let after = self.read(copy, at)?;
        let mut bits = |value: &Typed| -> Outcome<Typed> {
            let ty = Ty::Scalar(if value.ty == Ty::BOOL {
                Scalar::Bool
            } else {
                Scalar::int(value.ty.ir().bits(), false)
            });
            let operand = self.operand(value, at)?;
            Ok(Typed::value(ty.clone(), self.code.bitcast(&operand, &ty.ir())))
        };
        let (old, new) = (bits(&before)?, bits(&after)?);
        let differs = self.arithmetic(BinaryOp::NotEqual, &old, &new, at)?;
        let (differs, outer) = (self.operand(&differs, at)?, self.code.open());
        let stored = self.store(target, &after, at);
        self.code.close_if(outer, differs);
        stored
    }

    /// Reports a call that fits none of `candidates`, with the nearest and what is wrong for it.
    ///
    /// `fits` tells whether an argument of the first type can be given to the parameter.
    pub fn no_overload(
        &mut self,
        name: Word,
        arguments: &[Argument],
        candidates: &[Vec<Param>],
        fits: &dyn Fn(&Ty, &Param) -> bool,
    ) -> Reported {
        let distance = |parameters: &&Vec<Param>| {
            let pairs = || arguments.iter().zip(parameters.iter());
            let required = parameters.iter().filter(|it| it.default.is_none()).count();
            let missing = required.saturating_sub(arguments.len())
                + arguments.len().saturating_sub(parameters.len());
            let wrong =
                pairs().filter(|(argument, parameter)| !fits(argument.ty(), parameter)).count();
            let inexact: Vec<bool> =
                pairs().map(|(argument, parameter)| *argument.ty() != parameter.ty).collect();
            let other_scalars = pairs()
                .filter(|(argument, parameter)| argument.ty().scalar() != parameter.ty.scalar())
                .count();
            (missing, wrong, other_scalars, inexact)
        };
        let given = self.type_names(arguments.iter().map(Argument::ty));
        let message = format!("no overload of `{}` takes ({given})", name.token);
        let Some(nearest) = candidates.iter().min_by_key(distance) else {
            return self.report(Problem::error(name.at, message));
        };
        let shown = format!("{}({})", name.token, self.type_names(nearest.iter().map(|it| &it.ty)));
        let message = if candidates.len() == 1 {
            format!("`{shown}` cannot take ({given})")
        } else {
            message
        };
        let wrong = arguments
            .iter()
            .zip(nearest)
            .position(|(argument, parameter)| !fits(argument.ty(), parameter));
        let mut problem = match wrong.filter(|_| distance(&nearest).0 == 0) {
            Some(index) => {
                let (argument, wanted) = (&arguments[index], &nearest[index].ty);
                let (has, needs) = (self.type_name(argument.ty()), self.type_name(wanted));
                let text = format!(
                    "argument {} is a `{has}`, where `{shown}` takes a `{needs}`",
                    index + 1
                );
                let help = self
                    .conversion_help(argument.ty(), wanted)
                    .unwrap_or(format!("the nearest overload is `{shown}`"));
                Problem::error(argument.at, message).saying(text).help(help)
            }
            None => {
                let plural = if nearest.len() == 1 { "" } else { "s" };
                Problem::error(name.at, message)
                    .help(format!("`{shown}` takes {} argument{plural}", nearest.len()))
            }
        };
        if self.entities(name.token).next().is_some() {
            problem = problem.label(Anchor::Declaration(name.token), "declared here");
        }
        self.report(problem)
    }

    /// How to get a number of one type from one of another.
    pub fn conversion_help(&self, from: &Ty, to: &Ty) -> Option<String> {
        if !from.is_numeric() || !to.is_numeric() {
            return None;
        }
        let (has, needs) = (usize::from(from.components()), usize::from(to.components()));
        Some(match (from, to) {
            (Ty::Vector(..), Ty::Vector(..) | Ty::Scalar(_)) if has > needs => {
                let count = ["component", "two components", "three components"][needs - 1];
                format!("use `.{}` to take its first {count}", &"xyzw"[..needs])
            }
            (Ty::Vector(..), Ty::Vector(..)) if has < needs => {
                format!(
                    "add the rest, as in `{}(value{})`",
                    self.type_name(to),
                    ", 0".repeat(needs - has)
                )
            }
            _ if has == needs || has == 1 => format!("convert it with `{}(…)`", self.type_name(to)),
            _ => return None,
        })
    }

    pub fn cannot_convert(&mut self, from: &Ty, to: &Ty, at: TokenRange) -> Reported {
        let (has, needs) = (self.type_name(from), self.type_name(to));
        let problem = Problem::error(at, format!("expected `{needs}`, but this is `{has}`"));
        self.report(
            problem.saying(format!("this is `{has}`")).maybe_help(self.conversion_help(from, to)),
        )
    }
}

/// Whether an `out` argument among these lies in the variable `root`.
fn is_root_of_any(root: &Operand, arguments: &[Argument], parameters: &[Param]) -> bool {
    let mut outputs =
        arguments.iter().zip(parameters).filter(|(_, parameter)| parameter.is_output());
    outputs.any(|(argument, _)| argument.value.as_place().is_some_and(|place| place.root == *root))
}
