//! Changes the scalars and the shape of values. Each language decides when that is allowed.

use shadekiln_ir::{Const, Op, Operand};

use super::Checker;
use crate::clike::ast::TokenRange;
use crate::clike::emit::convert_constant;
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::Precision;
use crate::clike::typed::{Form, Typed};
use crate::clike::types::{Length, Scalar, Ty};

impl Checker {
    /// Converts a scalar or a vector.
    pub fn convert_lanes(&mut self, value: Operand, from: Scalar, to: Scalar) -> Operand {
        let source = self.code.type_of(&value);
        let ty = to.ir(source.lanes() as u8);
        if source == ty {
            return value;
        }
        if let Some(converted) = value.constant().and_then(|it| convert_constant(it, from, to)) {
            return converted.into();
        }
        let number = |scalar: Scalar, value: u32| -> Operand {
            let bits = Const::splat(&Scalar::U32.ir(source.lanes() as u8), value.into());
            convert_constant(&bits, Scalar::U32, scalar).expect("it is a plain constant").into()
        };
        let op = match (from, to) {
            (_, Scalar::Bool) => {
                let op = if from.is_float() { Op::FUnordNotEqual } else { Op::INotEqual };
                return self.code.op(op, &ty, &[&value, &number(from, 0)]);
            }
            (Scalar::Bool, _) => return self.code.select(&value, &number(to, 1), &number(to, 0)),
            _ if from.is_float() && to.is_float() => Op::FConvert,
            _ if from.is_float() && to.is_signed() => Op::ConvertFToS,
            _ if from.is_float() => Op::ConvertFToU,
            _ if to.is_float() && from.is_signed() => Op::ConvertSToF,
            _ if to.is_float() => Op::ConvertUToF,
            _ if from.bits() == to.bits() => return self.code.bitcast(&value, &ty),
            // The source's sign decides how it is extended.
            _ => {
                let op = if from.is_signed() { Op::SConvert } else { Op::UConvert };
                let resized = self.code.op(op, &ty.with_sign(from.is_signed()), &[&value]);
                return self.code.bitcast(&resized, &ty);
            }
        };
        self.code.op(op, &ty, &[&value])
    }

    /// Converts a scalar, a vector or a matrix to one of the same shape.
    pub fn convert_scalars(&mut self, value: Typed, to: Scalar, at: TokenRange) -> Outcome<Typed> {
        let from = value.ty.scalar().expect("only numbers are converted");
        if from == to {
            return Ok(value);
        }
        let ty = value.ty.with_scalar(to);
        if let Form::Choice(choice) = value.form {
            let (yes, no) =
                (self.convert_scalars(choice.1, to, at)?, self.convert_scalars(choice.2, to, at)?);
            let choice = Typed::new(ty, Form::Choice(Box::new((choice.0, yes, no))));
            return if to.is_literal() {
                Ok(choice)
            } else {
                Ok(Typed::value(choice.ty.clone(), self.operand(&choice, at)?))
            };
        }
        let precision = if from.is_relaxed() { Precision::High } else { value.precision }.of(&ty);
        let converted = self.map_lines(&ty, &[&value], at, &mut |checker, lines| {
            checker.convert_lanes(lines[0].clone(), from, to)
        })?;
        Ok(Typed::value(ty, converted).with_precision(precision))
    }

    /// Repeats a number of one component to fill `shape`, which has the same scalars.
    pub fn splat(&mut self, value: Typed, shape: &Ty, at: TokenRange) -> Outcome<Typed> {
        if shape.components() == 1 {
            return Ok(value.retyped(shape.clone()));
        }
        if let Form::Choice(choice) = value.form {
            let (yes, no) = (self.splat(choice.1, shape, at)?, self.splat(choice.2, shape, at)?);
            return Ok(Typed::new(shape.clone(), Form::Choice(Box::new((choice.0, yes, no)))));
        }
        let scalar = self.operand(&value, at)?;
        let filled = match *shape {
            Ty::Matrix(_, count @ 2.., lanes @ 2..) => {
                let line = self.code.splat(&scalar, lanes.into());
                self.code.construct(&shape.ir(), vec![line; count.into()])
            }
            _ => self.code.splat(&scalar, shape.components().into()),
        };
        Ok(Typed::value(shape.clone(), filled).with_precision(value.precision))
    }

    /// Appends the scalars and the objects of a value, in order.
    pub fn flatten(
        &mut self,
        value: Typed,
        at: TokenRange,
        scalars: &mut Vec<Typed>,
    ) -> Outcome<()> {
        match &value.ty {
            Ty::Enum(definition) => {
                let ty = Ty::Scalar(definition.underlying);
                scalars.push(self.read(value, at)?.retyped(ty));
            }
            Ty::Vector(..) | Ty::Matrix(..) | Ty::Array(_) | Ty::Struct(_) => {
                self.check_flattenable(&value.ty, at)?;
                let value = if value.ty.is_numeric() { self.read(value, at)? } else { value };
                for part in self.parts(&value, at)? {
                    self.flatten(part, at, scalars)?;
                }
            }
            Ty::Void | Ty::Text => _ = self.operand(&value, at)?,
            _ => scalars.push(self.read(value, at)?),
        }
        Ok(())
    }

    /// Builds a value of `ty` from what [`Checker::flatten`] gave, of which there must be enough.
    pub fn assemble(
        &mut self,
        ty: &Ty,
        scalars: &mut dyn Iterator<Item = Typed>,
        at: TokenRange,
    ) -> Outcome<Operand> {
        let mut parts: Vec<Operand> = Vec::new();
        if let Some((element, length)) = ty.element() {
            let Length::Fixed(count) = length else {
                return self.fail(at, "this needs an array whose size is fixed");
            };
            for _ in 0..count {
                parts.push(self.assemble(&element, scalars, at)?);
            }
        } else if let Ty::Struct(definition) = ty {
            for field in &definition.fields {
                let mut value = self.assemble(&field.ty, scalars, at)?;
                if let Some((first, width)) = field.bits {
                    let word = if first == 0 { None } else { parts.pop() };
                    let word = word.unwrap_or_else(|| Const::zero(&field.ty.ir()).into());
                    value = self.insert_bits(&word, &value, first, width);
                }
                parts.push(value);
            }
        } else {
            let next = scalars.next().expect("the caller counted the scalars");
            let wanted = if let Ty::Enum(definition) = ty {
                Some(definition.underlying)
            } else {
                ty.scalar()
            };
            let next = match wanted {
                Some(scalar) if next.ty.is_numeric() => self.convert_scalars(next, scalar, at)?,
                _ => self.language.convert(self, next, ty, at)?,
            };
            return self.operand(&next, at);
        }
        Ok(self.code.construct(&ty.ir(), parts))
    }

    /// Builds a vector or a matrix from the components of numbers, of which there must be enough.
    pub fn construct_numeric(
        &mut self,
        ty: &Ty,
        values: Vec<Typed>,
        at: TokenRange,
    ) -> Outcome<Typed> {
        let scalar = ty.scalar().expect("only numbers have components");
        let precision = values.iter().map(|value| value.precision).max().unwrap_or_default();
        let line = if let Ty::Matrix(_, 2.., lanes @ 2..) = *ty { lanes } else { ty.components() };
        // Whole vectors stay whole where they do not cross from one line of a matrix to the next.
        let (mut lines, mut pieces, mut filled) = (Vec::new(), Vec::new(), 0);
        let mut values: std::collections::VecDeque<Typed> = values.into();
        while lines.len() < usize::from(ty.components() / line) {
            let value = values.pop_front().expect("the caller counted the components");
            let value = if value.ty.is_literal() || !value.ty.is_matrix() {
                self.convert_scalars(value, scalar, at)?
            } else {
                value
            };
            if value.ty.is_matrix() || filled + value.ty.components() > line {
                let value = self.read(value, at)?;
                for part in self.parts(&value, at)?.into_iter().rev() {
                    values.push_front(part);
                }
                continue;
            }
            filled += value.ty.components();
            pieces.push(self.operand(&value, at)?);
            if filled == line {
                lines.push(self.code.construct(&scalar.ir(line), std::mem::take(&mut pieces)));
                filled = 0;
            }
        }
        let built = self.code.construct(&ty.ir(), lines);
        Ok(Typed::value(ty.clone(), built).with_precision(precision.of(ty)))
    }
}
