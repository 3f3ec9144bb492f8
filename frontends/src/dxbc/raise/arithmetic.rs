//! Moves, and the ops that work component by component.

use shadekiln_ir::dxsa::{Instruction, Kind, Opcode, Register, Slot, fields};
use shadekiln_ir::{Inst, Op, Operand, Result, Type, TypeKind};
use smallvec::SmallVec;

use super::Raiser;
use super::lanes::{Lane, Lanes, kind_of, type_of};
use super::registers::{Components, components};
use crate::dxbc::invalid;

/// The ops that mean just what one of ours does.
fn direct(opcode: Opcode) -> Option<Op> {
    use Opcode::*;
    Some(match opcode {
        Add | Dadd => Op::FAdd,
        Mul | Dmul => Op::FMul,
        Div | Ddiv => Op::FDiv,
        Dfma => Op::Fma,
        Min | Dmin => Op::NMin,
        Max | Dmax => Op::NMax,
        Exp => Op::Exp2,
        Log => Op::Log2,
        Frc => Op::Fract,
        Rsq => Op::InverseSqrt,
        Sqrt => Op::Sqrt,
        RoundNe => Op::RoundEven,
        RoundNi => Op::Floor,
        RoundPi => Op::Ceil,
        RoundZ => Op::Trunc,
        Eq | Deq => Op::FOrdEqual,
        Ne | Dne => Op::FUnordNotEqual,
        Lt | Dlt => Op::FOrdLessThan,
        Ge | Dge => Op::FOrdGreaterThanEqual,
        Iadd => Op::IAdd,
        Ineg => Op::SNegate,
        Imin => Op::SMin,
        Imax => Op::SMax,
        Umin => Op::UMin,
        Umax => Op::UMax,
        Ieq => Op::IEqual,
        Ine => Op::INotEqual,
        Ilt => Op::SLessThan,
        Ige => Op::SGreaterThanEqual,
        Ult => Op::ULessThan,
        Uge => Op::UGreaterThanEqual,
        And => Op::BitwiseAnd,
        Or => Op::BitwiseOr,
        Xor => Op::BitwiseXor,
        Not => Op::Not,
        Countbits => Op::BitCount,
        FirstbitLo => Op::FindILsb,
        Bfrev => Op::BitReverse,
        Itof | Itod => Op::ConvertSToF,
        Utof | Utod => Op::ConvertUToF,
        Dtof | Ftod => Op::FConvert,
        DerivRtx => Op::DPdx,
        DerivRty => Op::DPdy,
        DerivRtxCoarse => Op::DPdxCoarse,
        DerivRtxFine => Op::DPdxFine,
        DerivRtyCoarse => Op::DPdyCoarse,
        DerivRtyFine => Op::DPdyFine,
        _ => return None,
    })
}

fn kind_at(inst: &Inst, position: usize) -> Kind {
    if let Slot::Value(kind) = inst.opcode().form().slots[position] { kind } else { Kind::Any }
}

/// The components of a source that go into these of the destination.
fn sources(opcode: Opcode, (from, to): (Kind, Kind), written: &[usize]) -> Result<Components> {
    let first = |count: usize| (0..count).collect();
    Ok(match (opcode, from == Kind::Double, to == Kind::Double) {
        (_, _, true) if !matches!(written, [0, 1] | [2, 3] | [0, 1, 2, 3]) => {
            return Err(invalid("a double is written to `xy`, `zw` or both"));
        }
        (_, true, false) if written.len() > 2 => {
            return Err(invalid("a register holds two doubles"));
        }
        (Opcode::Dp2, ..) => first(2),
        (Opcode::Dp3, ..) => first(3),
        (Opcode::Dp4, ..) => first(4),
        (Opcode::Dmovc, false, _) => written.iter().step_by(2).map(|it| it / 2).collect(),
        (_, true, false) => first(2 * written.len()),
        (_, false, true) => first(written.len() / 2),
        _ => written.into(),
    })
}

impl Raiser<'_> {
    /// Computes every destination before it writes any, since they may be sources too.
    fn each_result(
        &mut self,
        inst: &Inst,
        mut compute: impl FnMut(&mut Self, usize, &[usize]) -> Result<Lanes>,
    ) -> Result<()> {
        let mut results = SmallVec::<[_; 2]>::new();
        for output in 0..inst.opcode().form().outputs {
            let written = components(inst.register(output));
            if !written.is_empty() {
                results.push((output, compute(self, output, &written)?));
            }
        }
        results.into_iter().try_for_each(|(output, lanes)| self.result(inst, output, lanes))
    }

    pub(super) fn moves(&mut self, inst: &Inst) -> Result<()> {
        self.each_result(inst, |this, output, written| {
            let [condition, yes, no] = match inst.opcode() {
                Opcode::Mov => return this.modified(inst.register(1), written, Kind::Any),
                Opcode::Movc => [1, 2, 3],
                _ => [2, 4 - output, 3 + output],
            };
            let condition = this.source(inst.register(condition), written, Kind::Bool)?;
            let yes = this.modified(inst.register(yes), written, Kind::Any)?;
            let no = this.modified(inst.register(no), written, Kind::Any)?;
            Ok(this.choose(&condition, &yes, &no))
        })
    }

    fn choose(&mut self, condition: &Operand, yes: &[Lane], no: &[Lane]) -> Lanes {
        let kind = self.hint(yes.iter().chain(no)).choose(Kind::Any);
        let (yes, no) = (self.gather(yes, kind), self.gather(no, kind));
        let chosen = self.b.select(condition, &yes, &no);
        self.scatter(&chosen)
    }

    pub(super) fn arithmetic(&mut self, inst: &Inst) -> Result<()> {
        use Opcode::*;
        let (opcode, form) = (inst.opcode(), inst.opcode().form());
        self.each_result(inst, |this, output, written| {
            let mut registers: Vec<&Register> = inst.registers().skip(form.outputs).collect();
            // The bytecode has no subtraction, which a reader would miss.
            let negated = registers
                .iter()
                .rposition(|it| it.negate)
                .filter(|_| matches!(opcode, Add | Iadd | Dadd));
            let subtrahend =
                negated.map(|at| Register { negate: false, ..registers.remove(at).clone() });
            registers.extend(&subtrahend);

            let (to, mut inputs) = (kind_at(inst, output), SmallVec::<[_; 4]>::new());
            for (position, register) in (form.outputs..).zip(registers) {
                let from = kind_at(inst, position);
                inputs.push((
                    this.modified(register, &sources(opcode, (from, to), written)?, from)?,
                    from,
                ));
            }
            if let Some(lanes) = this.logic(opcode, &inputs) {
                return Ok(lanes);
            }
            // Where the sign makes no difference, that of the operands saves conversions.
            let is_signless =
                matches!(opcode, Iadd | Imad | Umad | Ieq | Ine | And | Or | Xor | Not | Ishl)
                    || (opcode, output) == (Imul, 1);
            let own = this.hint(inputs.iter().flat_map(|it| &it.0)).kind;
            let own = own.filter(|kind| is_signless && matches!(kind, Kind::Int | Kind::Uint));
            let values: SmallVec<[_; 4]> = inputs
                .iter()
                .map(|(lanes, kind)| this.gather(lanes, own.unwrap_or(*kind)))
                .collect();
            let values: SmallVec<[_; 4]> = values.iter().collect();
            let to = own.filter(|_| to != Kind::Bool).unwrap_or(to);
            let value = match (direct(opcode), &subtrahend) {
                (Some(Op::IAdd), Some(_)) => this.op_as(Op::ISub, to, &values),
                (_, Some(_)) => this.op_as(Op::FSub, to, &values),
                (Some(op), None) => this.op_as(op, to, &values),
                (None, None) => this.composed(inst, output, &values),
            };
            let lanes = this.scatter(&value);
            Ok(lanes.iter().cycle().take(written.len()).cloned().collect())
        })
    }

    /// Bitwise ops on the results of comparisons are logic, and an `and` with one is a choice.
    fn logic(&mut self, opcode: Opcode, inputs: &[(Lanes, Kind)]) -> Option<Lanes> {
        let op = match opcode {
            Opcode::And => Op::LogicalAnd,
            Opcode::Or => Op::LogicalOr,
            Opcode::Xor => Op::LogicalNotEqual,
            Opcode::Not => Op::LogicalNot,
            _ => return None,
        };
        let mask = inputs.iter().position(|it| self.hint(&it.0).choose(Kind::Any) == Kind::Bool)?;
        if inputs.iter().all(|it| self.hint(&it.0).is_mask) {
            let values = inputs.iter().map(|it| self.gather(&it.0, Kind::Bool)).collect();
            let value = self.b.op_with(op, type_of(Kind::Bool, inputs[0].0.len()), values);
            return Some(self.scatter(&value));
        }
        (opcode == Opcode::And).then(|| {
            let (condition, other) =
                (self.gather(&inputs[mask].0, Kind::Bool), &inputs[1 - mask].0);
            self.choose(&condition, other, &vec![Lane::Bits(0); other.len()])
        })
    }

    /// The ops that take several of ours.
    fn composed(&mut self, inst: &Inst, output: usize, values: &[&Operand]) -> Operand {
        use Opcode::*;
        let is_precise = self.scope.is_precise || inst.field(fields::PRECISE) != 0;
        match (inst.opcode(), output, values) {
            (Dmov | CheckAccessFullyMapped, _, [value]) => (*value).clone(),
            (Dmovc, _, [condition, yes, no]) => self.b.select(condition, yes, no),
            (Dp2 | Dp3 | Dp4, ..) => self.b.op(Op::Dot, &Type::f32(), values),
            (Sincos, 0, _) => self.b.same(Op::Sin, values),
            (Sincos, ..) => self.b.same(Op::Cos, values),
            (Rcp | Drcp, _, [value]) => {
                self.b.same(Op::FDiv, &[&self.float_like(value, 1.0), value])
            }
            (Mad, ..) if !is_precise => self.b.same(Op::Fma, values),
            (opcode @ (Mad | Imad | Umad), _, [a, b, c]) => {
                let [multiply, add] =
                    if opcode == Mad { [Op::FMul, Op::FAdd] } else { [Op::IMul, Op::IAdd] };
                let product = self.b.same(multiply, &[a, b]);
                self.b.same(add, &[&product, c])
            }
            (Imul | Umul, 1, _) => self.b.same(Op::IMul, values),
            (opcode @ (Imul | Umul), ..) => {
                let ty = self.b.type_of(values[0]);
                let op = if opcode == Imul { Op::SMulExtended } else { Op::UMulExtended };
                let halves = self.b.op(op, &pair("Product", [("low", &ty), ("high", &ty)]), values);
                self.b.extract(&halves, 1)
            }
            (Udiv, _, [dividend, divisor]) => {
                let is_zero = self.compare(Op::IEqual, divisor, 0);
                let safe = self.b.select(&is_zero, &self.bits_like(divisor, 1), divisor);
                let value = self.b.same([Op::UDiv, Op::UMod][output], &[dividend, &safe]);
                self.b.select(&is_zero, &self.bits_like(&value, u32::MAX), &value)
            }
            (Uaddc, 0, _) => self.b.same(Op::IAdd, values),
            (Usubb, 0, _) => self.b.same(Op::ISub, values),
            (opcode @ (Uaddc | Usubb), _, [a, b]) => {
                let room = if opcode == Uaddc { self.b.same(Op::Not, &[a]) } else { (*a).clone() };
                let overflows = self.b.test(Op::ULessThan, &[&room, b]);
                self.b.select(&overflows, &self.bits_like(a, 1), &self.bits_like(a, 0))
            }
            (Ftoi | Ftou | Dtoi | Dtou, _, [value]) => self.truncate(value, kind_at(inst, 0)),
            (opcode, ..) => self.bit_op(opcode, values),
        }
    }

    /// Rounds toward zero. What is out of range gives the nearest integer, and NaN gives zero.
    fn truncate(&mut self, value: &Operand, to: Kind) -> Operand {
        let (op, least, most) = match to {
            Kind::Int => (Op::ConvertFToS, f64::from(i32::MIN), i32::MAX as u32),
            _ => (Op::ConvertFToU, 0.0, u32::MAX),
        };
        let is_double = kind_of(self.b.function.type_of(value)) == Kind::Double;
        // No float is the largest integer, so the clamp stops short of it.
        let top = if is_double { most.into() } else { (most as f32).next_down().into() };
        let [least, top] = [least, top].map(|bound| self.float_like(value, bound));
        let clamped = self.b.same(Op::NClamp, &[value, &least, &top]);
        let mut integer = self.op_as(op, to, &[&clamped]);
        if !is_double {
            let is_over = self.b.test(Op::FOrdGreaterThan, &[value, &top]);
            integer = self.b.select(&is_over, &self.bits_like(&integer, most), &integer);
        }
        if to == Kind::Int {
            let is_nan = self.b.test(Op::IsNan, &[value]);
            integer = self.b.select(&is_nan, &self.bits_like(&integer, 0), &integer);
        }
        integer
    }
}

/// The struct that an op with two results gives.
pub fn pair(name: &str, members: [(&str, &Type); 2]) -> Type {
    let members = members.map(|(name, ty)| shadekiln_ir::Member {
        name: name.into(),
        ty: ty.clone(),
        decorations: shadekiln_ir::Decorations::NONE,
    });
    Type::new(TypeKind::Struct { name: name.into(), members: members.into() })
}
