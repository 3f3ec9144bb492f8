//! The operators on numbers whose types the language has already made to agree.

use shadekiln_ir::{Const, Op, Operand};
use smallvec::SmallVec;
use spirv::Decoration;

use super::Checker;
use crate::clike::ast::{BinaryOp, TokenRange, UnaryOp};
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::Precision;
use crate::clike::typed::Typed;
use crate::clike::types::{Scalar, Ty};

/// Picks an op by the kind of the scalars that it works on.
pub fn by_kind(scalar: Scalar, [float, signed, unsigned]: [Op; 3]) -> Op {
    if scalar.is_float() {
        float
    } else if scalar.is_signed() {
        signed
    } else {
        unsigned
    }
}

fn binary_op(op: BinaryOp, scalar: Scalar) -> Op {
    use Op::*;
    let is_bool = scalar == Scalar::Bool;
    let ops = match op {
        BinaryOp::And => [LogicalAnd; 3],
        BinaryOp::Or => [LogicalOr; 3],
        BinaryOp::Xor => [LogicalNotEqual; 3],
        BinaryOp::Equal if is_bool => [LogicalEqual; 3],
        BinaryOp::NotEqual if is_bool => [LogicalNotEqual; 3],
        BinaryOp::Equal => [FOrdEqual, IEqual, IEqual],
        BinaryOp::NotEqual => [FUnordNotEqual, INotEqual, INotEqual],
        BinaryOp::Less => [FOrdLessThan, SLessThan, ULessThan],
        BinaryOp::Greater => [FOrdGreaterThan, SGreaterThan, UGreaterThan],
        BinaryOp::LessEqual => [FOrdLessThanEqual, SLessThanEqual, ULessThanEqual],
        BinaryOp::GreaterEqual => [FOrdGreaterThanEqual, SGreaterThanEqual, UGreaterThanEqual],
        BinaryOp::BitAnd => [BitwiseAnd; 3],
        BinaryOp::BitOr => [BitwiseOr; 3],
        BinaryOp::BitXor => [BitwiseXor; 3],
        BinaryOp::ShiftLeft => [ShiftLeftLogical; 3],
        BinaryOp::ShiftRight => [ShiftRightArithmetic, ShiftRightArithmetic, ShiftRightLogical],
        BinaryOp::Add => [FAdd, IAdd, IAdd],
        BinaryOp::Subtract => [FSub, ISub, ISub],
        BinaryOp::Multiply => [FMul, IMul, IMul],
        BinaryOp::Divide => [FDiv, SDiv, UDiv],
        BinaryOp::Remainder => [FRem, SRem, UMod],
    };
    by_kind(scalar, ops)
}

type LineOp<'a> = &'a mut dyn FnMut(&mut Checker, &[Operand]) -> Operand;

impl Checker {
    /// Marks a value that was just computed.
    pub fn relax(&mut self, value: &Operand, precision: Precision) {
        if precision.is_relaxed() {
            self.code.decorate(value, Decoration::RelaxedPrecision);
        }
    }

    /// Applies `apply` to scalars or vectors, or else to each line of matrices.
    pub fn map_lines(
        &mut self,
        result: &Ty,
        operands: &[&Typed],
        at: TokenRange,
        apply: LineOp,
    ) -> Outcome<Operand> {
        let mut values: SmallVec<[Operand; 3]> = SmallVec::new();
        for operand in operands {
            values.push(self.operand(operand, at)?);
        }
        let Ty::Matrix(_, count @ 2.., 2..) = *result else { return Ok(apply(self, &values)) };
        let mut lines = Vec::new();
        for index in 0..count {
            let mut parts = values.clone();
            for (part, operand) in parts.iter_mut().zip(operands) {
                if operand.ty.is_matrix() {
                    *part = self.code.extract(part, index.into());
                }
            }
            lines.push(apply(self, &parts));
        }
        Ok(self.code.construct(&result.ir(), lines))
    }

    /// An op that works on each component by itself.
    pub fn lanewise(
        &mut self,
        op: Op,
        result: Ty,
        operands: &[&Typed],
        at: TokenRange,
    ) -> Outcome<Typed> {
        let precision =
            operands.iter().map(|it| it.precision).max().unwrap_or_default().of(&result);
        let line = match result {
            Ty::Matrix(scalar, 2.., lanes @ 2..) => scalar.ir(lanes),
            _ => result.ir(),
        };
        let value = self.map_lines(&result, operands, at, &mut |checker, lines| {
            let value = checker.code.op_with(op, &line, lines.to_vec());
            checker.relax(&value, precision);
            value
        })?;
        Ok(Typed::value(result, value).with_precision(precision))
    }

    /// An op that takes its operands whole.
    pub fn apply(
        &mut self,
        op: Op,
        result: Ty,
        operands: &[&Typed],
        at: TokenRange,
    ) -> Outcome<Typed> {
        let precision =
            operands.iter().map(|it| it.precision).max().unwrap_or_default().of(&result);
        let values = operands.iter().map(|it| self.operand(it, at)).collect::<Outcome<_>>()?;
        let Some(value) = self.code.maybe_op(op, &result.ir(), values) else {
            return Ok(Typed::VOID);
        };
        self.relax(&value, precision);
        Ok(Typed::value(result, value).with_precision(precision))
    }

    /// Both have one shape, and but for a shift one type.
    pub fn arithmetic(
        &mut self,
        op: BinaryOp,
        left: &Typed,
        right: &Typed,
        at: TokenRange,
    ) -> Outcome<Typed> {
        let scalar = left.ty.scalar().expect("only numbers have operators");
        let result =
            if op.is_comparison() { left.ty.with_scalar(Scalar::Bool) } else { left.ty.clone() };
        if op.is_shift() {
            // The result has the precision of the left side alone.
            let right = right.clone().with_precision(left.precision.max(Precision::Low));
            let left = left.clone().with_precision(if left.precision == Precision::Unstated {
                Precision::High
            } else {
                left.precision
            });
            return self.lanewise(binary_op(op, scalar), result, &[&left, &right], at);
        }
        self.lanewise(binary_op(op, scalar), result, &[left, right], at)
    }

    /// Multiplies a vector or a matrix of floats by one float.
    pub fn scale(&mut self, value: &Typed, factor: &Typed, at: TokenRange) -> Outcome<Typed> {
        let op = match value.ty {
            Ty::Matrix(_, 2.., 2..) => Op::MatrixTimesScalar,
            _ if value.ty.components() == 1 => Op::FMul,
            _ => Op::VectorTimesScalar,
        };
        self.apply(op, value.ty.clone(), &[value, factor], at)
    }

    pub fn unary_arithmetic(
        &mut self,
        op: UnaryOp,
        operand: Typed,
        at: TokenRange,
    ) -> Outcome<Typed> {
        let op = match op {
            UnaryOp::Plus => return self.read(operand, at),
            UnaryOp::Negate if operand.ty.is_float() => Op::FNegate,
            UnaryOp::Negate => Op::SNegate,
            UnaryOp::Not => Op::LogicalNot,
            UnaryOp::Complement => Op::Not,
        };
        self.lanewise(op, operand.ty.clone(), &[&operand], at)
    }

    /// A number of the type `ty` with `value` in each component.
    pub fn number(&mut self, ty: &Ty, value: f64) -> Typed {
        let scalar = Typed::float(Scalar::F64, value);
        let to = ty.scalar().expect("it is a number");
        let number = self.convert_scalars(scalar, to, TokenRange::default());
        number
            .and_then(|number| self.splat(number, ty, TokenRange::default()))
            .expect("a constant can be read")
    }

    /// Joins booleans with `Op::All` or `Op::Any`.
    pub fn reduce(&mut self, op: Op, booleans: &Typed, at: TokenRange) -> Outcome<Typed> {
        let mut value = self.operand(booleans, at)?;
        if let Ty::Matrix(_, count @ 2.., 2..) = booleans.ty {
            let mut lines = Vec::new();
            for index in 0..count {
                let line = self.code.extract(&value, index.into());
                lines.push(self.code.op(op, &Ty::BOOL.ir(), &[&line]));
            }
            value = self.code.construct(&Scalar::Bool.ir(count), lines);
        }
        if booleans.ty.components() > 1 {
            value = self.code.op(op, &Ty::BOOL.ir(), &[&value]);
        }
        Ok(Typed::value(Ty::BOOL, value))
    }

    /// Compares two values of one type, of any shape, and gives one boolean.
    pub fn compare_whole(
        &mut self,
        op: BinaryOp,
        left: Typed,
        right: Typed,
        at: TokenRange,
    ) -> Outcome<Typed> {
        let (reduction, join) = if op == BinaryOp::Equal {
            (Op::All, Op::LogicalAnd)
        } else {
            (Op::Any, Op::LogicalOr)
        };
        if left.ty.is_numeric() {
            let lanes = self.arithmetic(op, &left, &right, at)?;
            return self.reduce(reduction, &lanes, at);
        }
        if !matches!(left.ty, Ty::Struct(_) | Ty::Array(_)) {
            return self
                .fail(at, format!("values of `{}` cannot be compared", self.type_name(&left.ty)));
        }
        self.check_flattenable(&left.ty, at)?;
        let mut joined: Option<Operand> = None;
        for (left, right) in self.parts(&left, at)?.into_iter().zip(self.parts(&right, at)?) {
            let next = self.compare_whole(op, left, right, at)?;
            let next = self.operand(&next, at)?;
            joined =
                Some(joined.map_or(next.clone(), |joined| self.code.same(join, &[&joined, &next])));
        }
        Ok(Typed::value(
            Ty::BOOL,
            joined.unwrap_or_else(|| Const::bool(op == BinaryOp::Equal).into()),
        ))
    }

    /// The sum of products of two vectors of any numbers.
    pub fn dot(&mut self, left: &Typed, right: &Typed, at: TokenRange) -> Outcome<Typed> {
        let scalar = Ty::Scalar(left.ty.scalar().expect("it is a vector"));
        if left.ty.is_float() && left.ty.components() > 1 {
            return self.apply(Op::Dot, scalar, &[left, right], at);
        }
        let products = self.arithmetic(BinaryOp::Multiply, left, right, at)?;
        let mut sum = self.swizzle(products.clone(), &[0], at)?;
        for lane in 1..left.ty.components() {
            let next = self.swizzle(products.clone(), &[lane], at)?;
            sum = self.arithmetic(BinaryOp::Add, &sum, &next, at)?;
        }
        Ok(sum)
    }
}
