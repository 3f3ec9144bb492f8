//! The expressions whose order of evaluation matters: assignments, conditions and sequences.

use shadekiln_ir::{Const, Op, Operand};

use super::Checker;
use crate::clike::ast::{BinaryOp, Dimensions, Expr, ExprKind, TokenRange};
use crate::clike::emit::Region;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Precision};
use crate::clike::typed::{Form, Typed};
use crate::clike::types::{Length, Scalar, Ty};
use crate::clike::{limits, literal};

impl Checker {
    #[inline]
    pub fn expression(&mut self, expression: &Expr) -> Outcome<Typed> {
        let value = self.evaluate(expression);
        if let Ok(value) = &value {
            self.trace_expression(expression.at, value);
        }
        value
    }

    fn evaluate(&mut self, expression: &Expr) -> Outcome<Typed> {
        let at = expression.at;
        self.locate(at);
        match &expression.kind {
            ExprKind::Text(parts) => {
                let text: String = parts.iter().map(|part| literal::unquote(part.text())).collect();
                match (parts[0].text().starts_with('"'), text.as_bytes()) {
                    (true, _) => Ok(Typed::new(Ty::Text, Form::Text(text.into()))),
                    (false, [code]) if self.rules.has_characters => {
                        Ok(Typed::int(Scalar::LiteralInt, (*code).into()))
                    }
                    (false, _) => self.fail(at, "this is no number and no string"),
                }
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.expression(operand)?;
                self.language.unary(self, *op, operand, at)
            }
            ExprKind::Binary(first, rest) => {
                let mut left = self.expression(first)?;
                for (op, right) in rest {
                    left = self.binary(*op, left, right, first.at.to(right.at))?;
                }
                Ok(left)
            }
            ExprKind::Assign(op, target, value) => self.assignment(*op, target, value, at),
            ExprKind::Increment { op, is_postfix, target } => {
                let place = self.expression(target)?;
                if place.ty.scalar().is_none_or(|scalar| scalar == Scalar::Bool) {
                    return self.fail(
                        at,
                        format!("`{}` cannot be counted up or down", self.type_name(&place.ty)),
                    );
                }
                let old = self.read(place.clone(), target.at)?;
                let one = self.number(&old.ty, 1.0);
                let new = self.arithmetic(*op, &old, &one, at)?;
                self.store(&place, &new, target.at)?;
                Ok(if *is_postfix { old } else { self.assigned(place, new) })
            }
            ExprKind::Conditional(parts) => self.conditional(parts, at),
            ExprKind::Sequence(list) => {
                let mut last = Typed::VOID;
                for part in list {
                    last = self.expression(part)?;
                }
                if self.rules.sequences_vary && last.constant().is_none() && !last.ty.has_objects()
                {
                    return self.read(last, at);
                }
                if self.rules.sequences_vary && last.constant().is_some() {
                    let value = self.operand(&last, at)?;
                    let variable = self.code.spill(&value);
                    last.form = Form::Value(self.code.load(&variable));
                }
                Ok(last)
            }
            _ => self.language.expression(self, expression),
        }
    }

    /// Checks an expression, and reads it at once.
    pub fn value(&mut self, expression: &Expr) -> Outcome<Typed> {
        let typed = self.expression(expression)?;
        self.read(typed, expression.at)
    }

    /// Checks an expression, and converts it as an assignment does.
    pub fn converted(&mut self, expression: &Expr, to: &Ty) -> Outcome<Typed> {
        let typed = self.expression(expression)?;
        self.language.convert(self, typed, to, expression.at)
    }

    pub fn condition(&mut self, expression: &Expr) -> Outcome<Operand> {
        let typed = self.converted(expression, &Ty::BOOL)?;
        self.operand(&typed, expression.at)
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        mut left: Typed,
        right: &Expr,
        at: TokenRange,
    ) -> Outcome<Typed> {
        if matches!(op, BinaryOp::And | BinaryOp::Or)
            && self.rules.short_circuits
            && left.ty.is_scalar()
        {
            return self.short_circuit(op, left, right, at);
        }
        // An overloaded operator is a method, which may change its left side.
        let may_be_overloaded = self.rules.has_scopes && matches!(left.ty, Ty::Struct(_));
        if right.may_write && !may_be_overloaded {
            left = self.read(left, at)?;
        }
        let right = self.expression(right)?;
        self.locate(at);
        self.language.binary(self, op, left, right, at)
    }

    /// Checks an expression in a region that is set aside until its place is known.
    fn aside(&mut self, expression: &Expr) -> Outcome<(Region, Typed)> {
        let outer = self.code.open();
        let value = self.value(expression);
        Ok((self.code.switch_to(outer), value?))
    }

    fn short_circuit(
        &mut self,
        op: BinaryOp,
        left: Typed,
        right: &Expr,
        at: TokenRange,
    ) -> Outcome<Typed> {
        let left = self.read(left, at)?;
        let (region, value) = self.aside(right)?;
        if !value.ty.is_scalar() || region.is_cheap() {
            self.code.inline(region);
            return self.language.binary(self, op, left, value, at);
        }
        let left = self.language.convert(self, left, &Ty::BOOL, at)?;
        let decided = Typed::bool(op == BinaryOp::Or);
        let outer = self.code.open();
        let nothing = self.code.switch_to(outer);
        let mut sides = [(region, value, right.at), (nothing, decided, at)];
        if op == BinaryOp::Or {
            sides.reverse();
        }
        self.choose(&left, sides, &Ty::BOOL, at)
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expr; 3], at: TokenRange) -> Outcome<Typed> {
        let test = self.value(condition)?;
        let ((first, yes_value), (second, no_value)) = (self.aside(yes)?, self.aside(no)?);
        let ty = self.language.common_type(self, &test.ty, [&yes_value.ty, &no_value.ty], at)?;
        self.locate(at);
        let is_single = test.ty.components() == 1;
        let wanted = if is_single { Ty::BOOL } else { ty.with_scalar(Scalar::Bool) };
        let test = self.language.convert(self, test, &wanted, condition.at)?;
        let is_plain = matches!(ty, Ty::Scalar(_) | Ty::Vector(..) | Ty::Enum(_));
        let is_cheap =
            is_plain && test.integer().is_none() && first.is_cheap() && second.is_cheap();
        if is_single && self.rules.short_circuits && !is_cheap {
            return self.choose(
                &test,
                [(first, yes_value, yes.at), (second, no_value, no.at)],
                &ty,
                at,
            );
        }
        self.code.inline(first);
        self.code.inline(second);
        self.select(&test, yes_value, no_value, &ty, at)
    }

    /// Chooses between values that have both been computed, lane by lane if `test` has lanes.
    pub fn select(
        &mut self,
        test: &Typed,
        yes: Typed,
        no: Typed,
        ty: &Ty,
        at: TokenRange,
    ) -> Outcome<Typed> {
        let (yes, no) =
            (self.language.convert(self, yes, ty, at)?, self.language.convert(self, no, ty, at)?);
        let precision = yes.precision.max(no.precision);
        if let Some(known) = test.integer() {
            return self.read(if known != 0 { yes } else { no }.with_precision(precision), at);
        }
        if ty.is_literal() && !ty.is_matrix() {
            return Ok(Typed::new(
                ty.clone(),
                Form::Choice(Box::new((self.operand(test, at)?, yes, no))),
            ));
        }
        if !ty.is_numeric() && !matches!(ty, Ty::Enum(_)) {
            let mut side = |value: Typed| {
                let outer = self.code.open();
                (self.code.switch_to(outer), value, at)
            };
            let sides = [side(yes), side(no)];
            return self.choose(test, sides, ty, at);
        }
        let picked = self.map_lines(ty, &[test, &yes, &no], at, &mut |checker, it| {
            checker.code.select(&it[0], &it[1], &it[2])
        })?;
        self.relax(&picked, precision);
        Ok(Typed::value(ty.clone(), picked).with_precision(precision))
    }

    /// Runs one of two regions, each of which computes a value that is then converted to `ty`.
    fn choose(
        &mut self,
        test: &Typed,
        sides: [(Region, Typed, TokenRange); 2],
        ty: &Ty,
        at: TokenRange,
    ) -> Outcome<Typed> {
        let condition = self.operand(test, at)?;
        let precision = sides[0].1.precision.max(sides[1].1.precision);
        let is_literal = ty.is_literal();
        let (mut regions, mut values) = (Vec::new(), Vec::new());
        for (region, value, at) in sides {
            let outer = self.code.switch_to(region);
            let value = self.language.convert(self, value, ty, at).and_then(|value| {
                if *ty == Ty::Void || is_literal {
                    Ok(value)
                } else {
                    Ok(Typed::value(ty.clone(), self.operand(&value, at)?))
                }
            });
            regions.push(self.code.switch_to(outer));
            values.push(value?);
        }
        if let Some(known) = test.integer() {
            let taken = usize::from(known == 0);
            self.code.inline(regions.swap_remove(taken));
            return Ok(values.swap_remove(taken).with_precision(precision));
        }
        // Literals stay as they are until they meet a type, and only the effects need a branch.
        let is_yielded =
            *ty != Ty::Void && !(is_literal && values.iter().all(|it| it.constant().is_some()));
        let mut blocks = Vec::new();
        for (region, value) in regions.into_iter().zip(&values) {
            let outer = self.code.switch_to(region);
            let yielded = if is_yielded { vec![self.operand(value, at)?] } else { Vec::new() };
            blocks.push(self.code.close(outer, Op::Yield, yielded).0);
        }
        let result = is_yielded.then(|| ty.ir());
        let form = match self.code.control(
            Op::If,
            vec![condition.clone(), Operand::Imm(0)],
            blocks,
            result.as_ref(),
        ) {
            Some(value) => Form::Value(value),
            None if is_literal => {
                Form::Choice(Box::new((condition, values.remove(0), values.remove(0))))
            }
            None => Form::Nothing,
        };
        Ok(Typed { ty: ty.clone(), form, precision })
    }

    fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: &Expr,
        source: &Expr,
        at: TokenRange,
    ) -> Outcome<Typed> {
        let (place, mut value);
        if self.rules.assigns_right_first {
            value = self.expression(source)?;
            if target.may_write {
                value = self.read(value, source.at)?;
            }
            place = self.expression(target)?;
        } else {
            place = self.expression(target)?;
            value = self.expression(source)?;
        }
        self.locate(at);
        self.check_writable(&place, target.at)?;
        if place.ty.has_objects() && !self.rules.assigns_objects {
            return self.fail(
                target.at,
                format!("`{}` is opaque, so it cannot be assigned", self.type_name(&place.ty)),
            );
        }
        if let Some(op) = op {
            let old = self.read(place.clone(), target.at)?;
            value = self.language.binary(self, op, old, value, at)?;
        }
        let value = self.language.convert(
            self,
            value,
            &place.ty,
            if op.is_some() { at } else { source.at },
        )?;
        let value = self.read(value, source.at)?;
        self.store(&place, &value, target.at)?;
        Ok(self.assigned(place, value))
    }

    /// The result of an assignment. It is no constant expression, whatever was assigned.
    fn assigned(&mut self, mut target: Typed, value: Typed) -> Typed {
        match &mut target.form {
            // As in C++, it is the variable itself.
            Form::Place(place) if self.rules.assigns_right_first && place.local.is_some() => target,
            Form::Parameter(..) if self.rules.assigns_right_first => target,
            Form::Place(place) if value.constant().is_some() && place.local.is_some() => {
                place.flags = Flags::CONST;
                target
            }
            _ => value.with_precision(target.precision),
        }
    }

    /// The value of a constant integer expression.
    pub fn integer(&mut self, expression: &Expr, what: &str) -> Outcome<i64> {
        let value = self.unevaluated(|checker| checker.value(expression))?;
        match value.integer().filter(|_| value.ty != Ty::BOOL || self.rules.has_characters) {
            Some(value) => Ok(value),
            None => self.fail(expression.at, format!("{what} must be a constant integer")),
        }
    }

    /// Wraps `element` in arrays.
    pub fn with_dimensions(&mut self, mut element: Ty, dimensions: &Dimensions) -> Outcome<Ty> {
        for (size, at) in dimensions.iter().rev() {
            if element == Ty::Void || element == Ty::Text {
                return self
                    .fail(*at, format!("there are no arrays of `{}`", self.type_name(&element)));
            }
            let length = match size {
                Some(size) => self.array_length(size)?,
                None => Length::Unsized,
            };
            element = Ty::array(element, length);
            self.check_size(&element, *at)?;
        }
        Ok(element)
    }

    fn array_length(&mut self, size: &Expr) -> Outcome<Length> {
        let value = self.unevaluated(|checker| checker.value(size))?;
        let is_count =
            value.ty.components() == 1 && (value.ty.is_int() || matches!(value.ty, Ty::Enum(_)));
        match (value.constant().filter(|_| is_count), value.integer()) {
            (Some(_), Some(count @ 1..=0x7fff_ffff)) => Ok(Length::Fixed(count as u32)),
            (Some(_), Some(count)) => {
                self.fail(size.at, format!("an array cannot have {count} elements"))
            }
            (Some(constant), None) => Ok(Length::Specialized(constant.clone())),
            (None, _) => self.fail(size.at, "the size of an array must be a constant integer"),
        }
    }

    pub fn check_size(&mut self, ty: &Ty, at: TokenRange) -> Outcome<()> {
        use shadekiln_ir::limits::{TYPE_DEPTH, TYPE_SIZE};
        let problem = if ty.scalar_count() > limits::SCALARS {
            Problem::limit(at, "the size of this type", format_args!("{} scalars", limits::SCALARS))
        } else if ty.part_count() > (TYPE_SIZE / 16).into() {
            Problem::limit(at, "the size of this type", format_args!("{} parts", TYPE_SIZE / 16))
        } else if ty.ir().depth > TYPE_DEPTH / 2 {
            Problem::limit(at, "the depth of this type", TYPE_DEPTH / 2)
        } else {
            return Ok(());
        };
        self.refuse(problem)
    }

    /// The texel offset that sampling needs. Where it is not constant, the body is lowered again
    /// with its loops unrolled, and only then is that an error.
    pub fn constant_offset(&mut self, offset: Operand, at: TokenRange) -> Operand {
        if offset.constant().is_some() {
            return offset;
        }
        self.usage.variable_offsets.push(at);
        Const::zero(&self.code.type_of(&offset)).into()
    }

    /// Gives a value the highest precision, as some built-in functions do for their results.
    pub fn full_precision(value: Typed) -> Typed {
        let precision = Precision::High.of(&value.ty);
        value.with_precision(precision)
    }
}
