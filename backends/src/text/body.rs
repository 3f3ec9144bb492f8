//! Lowers blocks, `If`s and the copies that terminators make.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use shadekiln_ir::{
    Block, Code, Const, Decorations, Diagnostic, Effects, Inst, Op, Operand, Result, Type, Value,
};
use spirv::{SelectionControl, StorageClass};

use super::Lowered;
use super::schedule::{Form, is_dropped, known_in_arm, may_be_expression};
use super::statement::{Attribute, Statement};
use super::{Base, Declared, Emitter, Expr, Hint, Ident, Language, Pointer, Site, Targets};

impl<'f, L: Language> Emitter<'f, L> {
    /// Lowers all of a block but its terminator, which it returns.
    pub(super) fn instructions(&mut self, block: &'f Block) -> Result<&'f Inst> {
        for (index, inst) in block.insts.iter().enumerate() {
            for variable in self.homes.remove(&self.position).unwrap_or_default() {
                self.declare_variable(variable).map_err(|error| error.or_at(inst.origin))?;
            }
            self.position += 1;
            if index + 1 < block.insts.len() {
                let first = self.statements.len();
                self.instruction(inst).map_err(|error| error.or_at(inst.origin))?;
                if !is_in_loop_head(block, inst) {
                    self.mark_line(first, inst);
                }
            }
        }
        Ok(block.terminator())
    }

    /// Lowers a block that ends in anything but a `Yield` or the end of a continuing region.
    pub(super) fn block(&mut self, block: &'f Block) -> Result<()> {
        let last = self.instructions(block)?;
        let first = self.statements.len();
        self.terminator(last).map_err(|error| error.or_at(last.origin))?;
        if !last.operands.is_empty() && last.op == Op::Return {
            self.mark_line(first, last);
        }
        Ok(())
    }

    /// Puts a `#line` before the statements from `first` on, if there are any.
    fn mark_line(&mut self, first: usize, inst: &Inst) {
        let Some(lines) = self.lines.filter(|_| first < self.statements.len()) else { return };
        let (position, _) = lines.find(inst.origin);
        let mut quoted = String::from('"');
        for character in position.file.chars() {
            match character {
                '"' | '\\' => quoted.extend(['\\', character]),
                _ if character.is_control() || character as u32 >= Ident::FIRST => quoted.push('_'),
                _ => quoted.push(character),
            }
        }
        quoted.push('"');
        if let Some(directive) = self.language.line_directive(position, &quoted) {
            self.statements.insert(first, Statement::Directive(directive));
        }
    }

    pub(super) fn terminator(&mut self, inst: &'f Inst) -> Result<()> {
        match inst.op {
            Op::Return => match inst.operands.first() {
                Some(value) => {
                    self.whole_value(value).map(|value| self.exit(format!("return {value}")))?
                }
                None => self.exit("return"),
            },
            Op::Break => {
                let targets = self.frames.last().map(|frame| frame.results.clone());
                self.copy(&targets.unwrap_or_default(), &inst.operands)?;
                self.statements.push(Statement::Break);
            }
            Op::Continue => {
                let targets = self.frames.iter().rev().find_map(|frame| frame.continuing.clone());
                self.copy(&targets.unwrap_or_default(), &inst.operands)?;
                self.emit_continue();
            }
            Op::Fallthrough | Op::Unreachable => {}
            Op::Yield | Op::Repeat | Op::RepeatIf => {
                return Err(Diagnostic::error(Code::Bug, "a terminator is in the wrong region"));
            }
            _ => self.instruction(inst)?,
        }
        Ok(())
    }

    fn instruction(&mut self, inst: &'f Inst) -> Result<()> {
        if is_dropped(inst, inst.own_effects(self.callees), &self.schedule.forms) {
            return Ok(());
        }
        static VOID: LazyLock<Type> = LazyLock::new(Type::void);
        let function = self.function;
        let result = inst.result().map(|result| &function.values[result]);
        let site = Site {
            inst,
            ty: result.map_or_else(|| &*VOID, |result| &result.ty),
            decorations: result.map_or(&Decorations::NONE, |result| &result.decorations),
        };
        let first_new = self.writer.next_ident();
        let lowered = match inst.op {
            Op::If => return self.lower_if(inst),
            Op::Switch => return self.lower_switch(inst),
            Op::Loop => return self.lower_loop(inst),
            _ => match self.memory_instruction(&site)? {
                Some(lowered) => lowered,
                None => L::instruction(self, &site)?.map_or(Lowered::Nothing, Lowered::Expr),
            },
        };
        match (inst.result(), lowered) {
            (Some(result), Lowered::Expr(expr)) => {
                let is_fresh = self.writer.is_temporary(&expr)
                    && Ident::all_in(&expr).all(|it| it >= first_new);
                self.bind(result, expr, is_fresh)?;
            }
            (None, Lowered::Expr(expr)) => self.line(expr),
            (_, Lowered::Nothing) => {}
            (Some(result), view) => self.lowered[result] = view,
            (None, _) => {}
        }
        Ok(())
    }

    /// Makes `expr` stand for a result, in the form that the schedule chose. It is fresh if it
    /// is a temporary that was made for this result.
    fn bind(&mut self, result: Value, expr: Expr, is_fresh: bool) -> Result<()> {
        self.lowered[result] = Lowered::Expr(match self.schedule.forms[result] {
            Form::Unused if expr.is_simple() => return Ok(()),
            Form::Unused
                if self.definitions.of(result).is_some_and(|it| it.op == Op::Call)
                    && !L::SYNTAX.wgsl_statements =>
            {
                self.line(expr);
                return Ok(());
            }
            Form::Inline | Form::Repeated => expr,
            Form::Temporary if is_fresh && self.name_of(result).is_empty() => expr,
            _ => self.declare_value(Declared::Value, result, Some(expr))?.expr(),
        });
        Ok(())
    }

    /// An operand that is all of what a statement stores or returns. SPIR-V often passes the result
    /// of a `?:` through a variable: if this is the only load of one, the `?:` takes its place.
    pub(super) fn whole_value(&mut self, operand: &Operand) -> Result<Expr> {
        let value = self.value(operand)?;
        let is_only_use = operand.value().is_some_and(|it| self.schedule.forms[it] == Form::Inline);
        let bare = usize::from(matches!(
            self.statements.last(),
            Some(Statement::Declare { value: None, .. })
        ));
        if let Some(at) = self.statements.len().checked_sub(bare + 1).filter(|_| is_only_use)
            && let Statement::Declare { name, value: Some(first), .. } = &self.statements[at]
            && let Some(load) = self.position.checked_sub(2).filter(|_| name.is(&value))
            && self.chosen == Some((*name, load))
            && self.last_uses.get(name) == Some(&load)
        {
            let first = first.clone();
            self.statements.remove(at);
            return Ok(first);
        }
        Ok(value)
    }

    pub(super) fn name_of(&self, value: Value) -> &'f str {
        self.function.names.get(&value).map_or("", |name| name)
    }

    pub(super) fn declare_value(
        &mut self,
        kind: Declared,
        value: Value,
        first: Option<Expr>,
    ) -> Result<Ident> {
        let definition = &self.function.values[value];
        let name = self.declare(
            kind,
            &definition.ty,
            self.name_of(value),
            &definition.decorations,
            first,
        )?;
        self.lowered[value] = Lowered::Expr(name.expr());
        if kind == Declared::Variable {
            self.start_defined(&definition.ty)?;
            self.last_uses.insert(name, u32::MAX);
        }
        Ok(name)
    }

    /// Declares the variables that hold the used results of an op with regions.
    pub(super) fn declare_results(&mut self, inst: &Inst) -> Result<Targets> {
        let declare = |result: &Value| match self.schedule.forms[*result] {
            Form::Unused => Ok(None),
            _ => self.declare_value(Declared::Variable, *result, None).map(Some),
        };
        inst.results.iter().map(declare).collect()
    }

    /// Copies all operands at once, as if each were read before any is written.
    pub(super) fn copy(&mut self, targets: &[Option<Ident>], operands: &[Operand]) -> Result<()> {
        let mut copies = Vec::new();
        for (target, operand) in targets.iter().zip(operands) {
            if let Some(target) =
                target.filter(|_| !operand.constant().is_some_and(Const::is_undef))
            {
                let value = self.value(operand)?;
                copies.extend((!target.is(&value)).then_some((target, value, operand)));
            }
        }
        let mut last_read = FxHashMap::default();
        for (index, (_, value, _)) in copies.iter().enumerate() {
            last_read.extend(Ident::all_in(value).map(|name| (name, index)));
        }
        let mut delayed = Vec::new();
        for (index, (target, value, operand)) in copies.into_iter().enumerate() {
            let ty = self.type_of(operand);
            if last_read.get(&target).is_some_and(|last| *last > index) {
                delayed.push((target, self.temporary(&ty, value)?, ty));
            } else {
                self.assign_local(target, ty, value)?;
            }
        }
        for (target, value, ty) in delayed {
            self.assign_local(target, ty, value)?;
        }
        Ok(())
    }

    /// Assigns to a local, part by part if the target cannot assign the type as a whole.
    pub(super) fn assign_local(&mut self, name: Ident, ty: Type, value: Expr) -> Result<()> {
        if !self.language.can_assign(&ty) {
            let local = Pointer::new(Base::Local(name), StorageClass::Function, ty);
            return L::store(self, &local, value);
        }
        self.assign(name.expr(), value);
        Ok(())
    }

    pub(super) fn selection_attribute(&mut self, inst: &Inst) -> Attribute {
        let hints = SelectionControl::from_bits_truncate(inst.operands[1].imm()?);
        match hints {
            SelectionControl::FLATTEN => L::hint(self, Hint::Flatten),
            SelectionControl::DONT_FLATTEN => L::hint(self, Hint::DontFlatten),
            _ => None,
        }
    }

    fn lower_if(&mut self, inst: &'f Inst) -> Result<()> {
        let condition = self.value(&inst.operands[0])?;
        let (declarations, targets) = self.collect(|e| e.declare_results(inst))?;
        let mut arm = |index: usize| {
            let (statements, ()) = self.collect(|e| {
                let last = e.instructions(&inst.regions[index])?;
                if last.op != Op::Yield {
                    return e.terminator(last).map_err(|error| error.or_at(last.origin));
                }
                let yielded = last.operands.iter().map(|operand| {
                    let known = known_in_arm(&e.definitions, inst, index, operand);
                    known.map_or_else(|| operand.clone(), |known| Const::bool(known).into())
                });
                e.copy(&targets, &yielded.collect::<Vec<_>>())
            })?;
            Ok::<_, Diagnostic>(statements)
        };
        let (then, otherwise) = (arm(0)?, arm(1)?);
        let attribute = self.selection_attribute(inst);

        if attribute.is_none()
            && let Some((target, value)) = self.as_expression(inst, &condition, &then, &otherwise)
        {
            if may_be_expression(inst) && targets[0].is_some_and(|result| result.is(&target)) {
                return self.bind(inst.results[0], value, false);
            }
            self.statements.extend(declarations);
            self.chosen = Ident::all_in(&target).next().map(|name| (name, self.position));
            self.assign(target, value);
            return Ok(());
        }
        self.statements.extend(declarations);
        // An arm that only leaves a loop is a guard, and what the other holds can follow it.
        let is_guard = |arm: &[Statement]| matches!(arm, [Statement::Break]);
        let (condition, then, otherwise) = if then.is_empty() || is_guard(&otherwise) {
            (condition.negated(), otherwise, then)
        } else {
            (condition, then, otherwise)
        };
        if is_guard(&then) {
            self.statements.push(Statement::If {
                attribute,
                condition,
                then,
                otherwise: Vec::new(),
            });
            self.statements.extend(otherwise);
        } else if !then.is_empty() || !condition.is_simple() {
            self.statements.push(Statement::If { attribute, condition, then, otherwise });
        }
        Ok(())
    }

    /// The target and the value of an `If` whose arms both only assign to one temporary.
    fn as_expression(
        &self,
        inst: &Inst,
        condition: &Expr,
        then: &[Statement],
        otherwise: &[Statement],
    ) -> Option<(Expr, Expr)> {
        let (
            [Statement::Assign { target, value: a }],
            [Statement::Assign { target: other, value: b }],
        ) = (then, otherwise)
        else {
            return None;
        };
        let ty = self.assigned_type(inst).filter(|ty| ty.is_scalar() || ty.is_vector());
        if target != other || !self.writer.is_temporary(target) || ty.is_none() {
            return None;
        }
        let can_run_anyway = |inst: &Inst| {
            inst.op == Op::Store
                || inst.op != Op::Call && Effects::READS.contains(inst.own_effects(self.callees))
        };
        let mut is_harmless = true;
        if !L::SYNTAX.short_circuits {
            inst.regions
                .iter()
                .for_each(|arm| arm.walk(&mut |it| is_harmless &= can_run_anyway(it)));
        }
        let (condition, a, b) = (condition.clone(), a.clone(), b.clone());
        let known = |value: &Expr| [true, false].into_iter().find(|it| *value == Expr::atom(it));
        let value = match (known(&a), known(&b)) {
            _ if !is_harmless => return None,
            (Some(true), Some(false)) => condition,
            (_, Some(false)) => Expr::binary(condition, "&&", a),
            (_, Some(true)) => Expr::binary(condition.negated(), "||", a),
            (Some(true), _) => Expr::binary(condition, "||", b),
            (Some(false), _) => Expr::binary(condition.negated(), "&&", b),
            _ if L::SYNTAX.wgsl_statements => return None,
            _ => Expr::conditional(condition, a, b),
        };
        // Each level of a chain would be another level of recursion in the target's compiler.
        (!value.exceeds(120)).then(|| (target.clone(), value))
    }

    /// The type of the one value that the first arm of an `If` yields or ends by storing.
    fn assigned_type(&self, inst: &Inst) -> Option<Type> {
        match (&inst.results[..], &inst.regions[0].insts[..]) {
            ([result], _) => Some(self.function.ty(*result).clone()),
            ([], [.., store, _]) if store.op == Op::Store => Some(self.type_of(&store.operands[1])),
            _ => None,
        }
    }
}

/// Whether this may become the test or the step of a `for`, where no directive can stand.
fn is_in_loop_head(block: &Block, inst: &Inst) -> bool {
    let is_test = inst.op == Op::If && inst.regions.iter().all(|region| region.insts.len() == 1);
    is_test || matches!(block.terminator().op, Op::Repeat | Op::RepeatIf)
}
