//! Lowers switches to those that the target has: on 32 bits, and perhaps with no fall-through.

use shadekiln_ir::{Cases, Const, Decorations, Inst, Op, Result, Type};

use super::Frame;
use super::statement::{Arm, Statement, ends_in_jump};
use super::{Declared, Emitter, Expr, Language};

impl<'f, L: Language> Emitter<'f, L> {
    pub(super) fn lower_switch(&mut self, inst: &'f Inst) -> Result<()> {
        let (mut selector, ty, cases) = self.selector(inst)?;
        let falls = |index: usize| inst.regions[index].terminator().op == Op::Fallthrough;
        if !L::SYNTAX.fallthrough && (0..cases.len()).any(falls) {
            selector = self.temporary(&ty, selector)?;
        }
        let results = self.declare_results(inst)?;
        self.frames.push(Frame { results, ..Frame::default() });
        let mut arms = Vec::new();
        let mut first = 0;
        while first < cases.len() {
            let is_last = |index: &usize| L::SYNTAX.fallthrough || !falls(*index);
            let last = (first..cases.len()).find(is_last).unwrap_or(cases.len() - 1);
            let chain = &cases[first..=last];
            let (mut body, ()) = self.collect(|e| e.chain(inst, first, chain, &selector, &ty))?;
            if !ends_in_jump(&body) && (!falls(last) || last + 1 == cases.len()) {
                body.push(Statement::Break);
            }
            let has_default = chain.iter().any(|cases| cases.default);
            let values = chain.iter().flat_map(|cases| &cases.values).filter(|_| !has_default);
            let labels = values.map(|value| L::scalar(self, &ty, *value)).collect::<Result<_>>()?;
            arms.push(Arm { labels, body });
            first = last + 1;
        }
        // SPIR-V always has a default, and only WGSL needs one.
        let is_idle =
            |arm: &Arm| arm.labels.is_empty() && matches!(arm.body[..], [Statement::Break]);
        if let Some(idle) = arms.iter().position(is_idle).filter(|_| !L::SYNTAX.wgsl_statements)
            && arms.len() > 1
            && (idle == 0 || ends_in_jump(&arms[idle - 1].body))
        {
            arms.remove(idle);
        }

        let flag = self.frames.pop().and_then(|frame| frame.continue_flag);
        if let Some(name) = flag {
            let head =
                L::declaration(self, Declared::Variable, &Type::bool(), &name, &Decorations::NONE)?;
            self.statements.push(Statement::Declare {
                otherwise: None,
                name,
                head,
                value: Some(Expr::atom("false")),
            });
        }
        let attribute = self.selection_attribute(inst);
        self.statements.push(Statement::Switch { attribute, selector, arms });
        if let Some(flag) = flag {
            self.when(flag.expr(), |e| {
                e.emit_continue();
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A selector of 32 bits, its type, and the labels of each arm for it.
    fn selector(&mut self, inst: &Inst) -> Result<(Expr, Type, Vec<Cases>)> {
        let operand = &inst.operands[0];
        let ty = self.type_of(operand);
        let mut cases: Vec<Cases> = inst.arms().map(|(cases, _)| cases.clone()).collect();
        match ty.bits() {
            32 => Ok((self.value(operand)?, ty, cases)),
            ..32 => {
                let narrow = self.value_signed(operand, false)?;
                Ok((self.convert(narrow, &ty.with_sign(false), &Type::u32())?, Type::u32(), cases))
            }
            _ => {
                let wide = self.stable(operand)?;
                let none = self.constant(&Const::i32(-1))?;
                let arm = self.variable(&Type::i32(), "", Some(none))?;
                for (index, cases) in cases.iter_mut().enumerate().filter(|it| !it.1.default) {
                    let matches = self.is_any_of(&wide, &ty, &cases.values)?;
                    let number = self.constant(&Const::i32(index as i32))?;
                    let choose = Statement::Assign { target: arm.clone(), value: number };
                    self.statements.push(Statement::when(matches, vec![choose]));
                    cases.values = vec![index as u64];
                }
                Ok((arm, Type::i32(), cases))
            }
        }
    }

    fn is_any_of(&mut self, selector: &Expr, ty: &Type, values: &[u64]) -> Result<Expr> {
        match values {
            [] => Ok(Expr::atom("false")),
            [value] => Ok(Expr::binary(selector.clone(), "==", L::scalar(self, ty, *value)?)),
            // In halves, so that the target's parser does not nest once for each label.
            _ => {
                let (left, right) = values.split_at(values.len().div_ceil(2));
                let left = self.is_any_of(selector, ty, left)?;
                Ok(Expr::binary(left, "||", self.is_any_of(selector, ty, right)?))
            }
        }
    }

    /// Lowers arms that fall into each other as one, where each runs once one has been entered.
    fn chain(
        &mut self,
        inst: &'f Inst,
        first: usize,
        chain: &[Cases],
        selector: &Expr,
        ty: &Type,
    ) -> Result<()> {
        let mut entered: Option<Expr> = None;
        for (index, cases) in chain.iter().enumerate() {
            let region = &inst.regions[first + index];
            if index + 1 == chain.len() {
                return self.block(region);
            }
            let enters = if cases.default {
                let later: Vec<u64> =
                    chain[index + 1..].iter().flat_map(|it| it.values.clone()).collect();
                self.is_any_of(selector, ty, &later)?.negated()
            } else {
                self.is_any_of(selector, ty, &cases.values)?
            };
            let runs = match entered {
                None if chain.len() == 2 => enters,
                None => self.variable(&Type::bool(), "", Some(enters))?,
                Some(flag) => {
                    self.assign(flag.clone(), Expr::binary(flag.clone(), "||", enters));
                    flag
                }
            };
            self.when(runs.clone(), |e| e.block(region))?;
            entered = Some(runs);
        }
        Ok(())
    }
}
