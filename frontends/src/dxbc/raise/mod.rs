//! Raises one routine to structured, typed SSA.
//!
//! Each component of a temporary remembers the value that was last written to it, with that
//! value's own type. Bits are reinterpreted only where a reader wants another.

mod arithmetic;
mod bits;
mod control;
mod image;
mod join;
mod lanes;
mod memory;
mod registers;
mod sample;
mod wires;

use rustc_hash::FxHashMap;
use shadekiln_ir::dxsa::{Instruction, Opcode, fields};
use shadekiln_ir::optimize::{promote_variables, remove_dead_code, simplify};
use shadekiln_ir::{
    Block, Builder, Callees, Cases, Const, Function, Inst, Op, Operand, Origin, Result, Stage,
    Type, Value,
};
use spirv::Decoration;

use super::scope::{Scope, is_declaration};
use super::{RoutineData, invalid};
use join::Joins;
use lanes::Lane;
pub(super) use sample::Sampling;

struct Raiser<'a> {
    b: Builder<'a>,
    scope: &'a Scope,
    code: &'a [Inst],
    /// The position of the next instruction.
    at: usize,
    /// For each instruction that opens a construct, the one that closes it.
    closers: Vec<usize>,
    /// Four for each temporary.
    temps: Vec<Lane>,
    joins: Joins,
    /// The constructs that a `break` or a `continue` may leave, innermost last.
    exits: Vec<control::Exit>,
    /// The double that each pair of words was unpacked from.
    doubles: FxHashMap<Value, Operand>,
}

pub fn raise(routine: &RoutineData) -> Result<Function> {
    let mut function = Function::new(routine.symbol.clone());
    if let Some(instance) = function.params().first().copied() {
        function.names.insert(instance, "instance".into());
    }
    let mut raiser = Raiser {
        b: Builder::new(&mut function, Origin::default()),
        scope: &routine.scope,
        code: &routine.code,
        at: 0,
        closers: control::closers(&routine.code)?,
        temps: Vec::new(),
        joins: Joins::default(),
        exits: Vec::new(),
        doubles: FxHashMap::default(),
    };
    if raiser.block()? {
        raiser.b.effect(Op::Return, &[]);
    }
    raiser.place_joins();
    raiser.b.finish();
    for pass in [promote_variables, simplify, remove_dead_code] {
        pass(&mut function, &Callees::default());
    }
    function.renumber();
    Ok(function)
}

pub(super) fn is_non_uniform(inst: &Inst) -> bool {
    let mut found = false;
    inst.registers().for_each(|register| register.walk(&mut |it| found |= it.non_uniform));
    found
}

fn uint(value: u32) -> Operand {
    Const::u32(value).into()
}

impl Raiser<'_> {
    /// Raises an instruction that is no control flow.
    fn instruction(&mut self, inst: &Inst) -> Result<()> {
        use Opcode::*;
        let (opcode, start) = (inst.opcode(), self.b.insts.len());
        if opcode.takes_derivatives() {
            self.require_stage(Stage::Fragment, inst)?;
        }
        match opcode {
            // Only the reference rasterizer acts on the aids to debugging.
            Nop | DebugBreak | Abort => {}
            _ if is_declaration(opcode) => {}
            Mov | Movc | Swapc => self.moves(inst)?,
            EvalSnapped | EvalSampleIndex | EvalCentroid => self.interpolate(inst)?,
            Ld | Ldms | LdUavTyped | LdS | LdmsS | LdUavTypedS => self.load_texel(inst)?,
            StoreUavTyped => self.store_texel(inst)?,
            Resinfo => self.image_size(inst)?,
            Sampleinfo | Samplepos => self.sample_query(inst)?,
            Lod => self.level_of_detail(inst)?,
            Bufinfo => self.buffer_size(inst)?,
            LdRaw | LdRawS | LdStructured | LdStructuredS => self.load_words(inst)?,
            StoreRaw | StoreStructured => self.store_words(inst)?,
            ImmAtomicAlloc | ImmAtomicConsume => self.count(inst)?,
            Sync => self.sync(inst)?,
            Emit | Cut | EmitThenCut | EmitStream | CutStream | EmitThenCutStream => {
                self.emit(inst)?
            }
            _ => match (Sampling::of(inst), memory::atomic_op(opcode)) {
                (Some(sampling), _) => self.sample(inst, &sampling)?,
                (_, Some(op)) => self.atomic(inst, op)?,
                _ => self.arithmetic(inst)?,
            },
        }
        self.decorate(inst, start);
        Ok(())
    }

    /// Marks what an instruction was raised to as precise or as non-uniform.
    fn decorate(&mut self, source: &Inst, start: usize) {
        let is_precise = self.scope.is_precise || source.field(fields::PRECISE) != 0;
        let is_non_uniform = is_non_uniform(source);
        if !is_precise && !is_non_uniform {
            return;
        }
        let (own, values) = (Block::of(self.b.insts.split_off(start)), &mut self.b.function.values);
        own.walk(&mut |inst| {
            let Some(result) = inst.result() else { return };
            let is_marked = |it: Value| values[it].decorations.has(Decoration::NonUniform);
            let decoration = match inst.op {
                Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::Dot if is_precise => {
                    Decoration::NoContraction
                }
                Op::Load if !values[result].ty.is_handle() => return,
                Op::Load | Op::AccessChain | Op::SampledImage | Op::ImageTexelPointer
                    if inst.uses().any(is_marked) =>
                {
                    Decoration::NonUniform
                }
                _ => return,
            };
            values[result].decorations = values[result].decorations.with(decoration, &[]);
        });
        self.b.insts.extend(own.insts);
    }

    fn require_stage(&self, stage: Stage, inst: &Inst) -> Result<()> {
        let wrong = || invalid(format!("`{}` is only for {stage} shaders", inst.op.name()));
        if self.scope.stage == stage { Ok(()) } else { Err(wrong()) }
    }

    fn emit(&mut self, inst: &Inst) -> Result<()> {
        self.require_stage(Stage::Geometry, inst)?;
        let stream = inst.registers().next().map_or(Some(0), |stream| stream.fixed(0));
        let most = if self.scope.has_streams { 3 } else { 0 };
        let stream = stream
            .filter(|it| *it <= most)
            .ok_or_else(|| invalid("this stream is not declared"))?;
        let steps = [
            ("emit", Op::EmitVertex, Op::EmitStreamVertex),
            ("cut", Op::EndPrimitive, Op::EndStreamPrimitive),
        ];
        for (_, plain, streamed) in steps.into_iter().filter(|step| inst.op.name().contains(step.0))
        {
            match self.scope.has_streams {
                true => self.b.effect(streamed, &[&Const::i32(stream as i32).into()]),
                false => self.b.effect(plain, &[]),
            }
        }
        Ok(())
    }

    /// Writes a region, which `write` must end with a terminator.
    fn region(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let outer = std::mem::take(&mut self.b.insts);
        write(self)?;
        Ok(Block::of(std::mem::replace(&mut self.b.insts, outer)))
    }

    /// Ends a region with `exit`, which passes what `write` gives.
    fn arm(
        &mut self,
        exit: Op,
        write: impl FnOnce(&mut Self) -> Result<Vec<Operand>>,
    ) -> Result<(Block, Vec<Type>)> {
        let mut types = Vec::new();
        let region = self.region(|this| {
            let values = write(this)?;
            types.extend(values.iter().map(|value| this.b.type_of(value)));
            this.b.insts.push(Inst::new(exit, values, this.b.origin));
            Ok(())
        })?;
        Ok((region, types))
    }

    fn zeros(&self, exit: Op, types: &[Type]) -> Block {
        let zeros = types.iter().map(|ty| Const::splat(ty, 0).into());
        Block::of(vec![Inst::new(exit, zeros.collect(), self.b.origin)])
    }

    /// Does something only if a condition holds. If not, its results are zero.
    fn when(
        &mut self,
        condition: Operand,
        write: impl FnOnce(&mut Self) -> Result<Vec<Operand>>,
    ) -> Result<Vec<Operand>> {
        let (region, types) = self.arm(Op::Yield, write)?;
        let regions = vec![region, self.zeros(Op::Yield, &types)];
        Ok(self.b.construct(Op::If, vec![condition, Operand::Imm(0)], regions, &types))
    }

    /// Does something for the one of `cases` that the selector is. For any other it gives zeros.
    fn dispatch(
        &mut self,
        selector: Operand,
        cases: impl IntoIterator<Item = u32>,
        types: &[Type],
        mut write: impl FnMut(&mut Self, u32) -> Result<Vec<Operand>>,
    ) -> Result<Vec<Operand>> {
        let (mut operands, mut regions) = (vec![selector, Operand::Imm(0)], Vec::new());
        for case in cases {
            operands.push(Cases { values: vec![case.into()], default: false }.into());
            regions.push(self.arm(Op::Break, |this| write(this, case))?.0);
        }
        operands.push(Cases { values: Vec::new(), default: true }.into());
        regions.push(self.zeros(Op::Break, types));
        Ok(self.b.construct(Op::Switch, operands, regions, types))
    }
}
