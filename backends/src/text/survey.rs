//! One pass forward over a function: who defines each value, and where variables can be declared.

use rustc_hash::FxHashMap;
use shadekiln_ir::{
    Access, Block, Callees, Const, Function, Inst, Op, Operand, Root, Roots, SecondaryMap, Type,
    Value,
};
use spirv::{BuiltIn, StorageClass};

use super::Passing;

/// An instruction's place in the order of [`Block::walk`].
pub type Position = u32;

/// The names and indices that a value may repeat at each use instead of getting a temporary.
const CHEAP: u8 = 3;

/// The instruction that defines each value.
pub struct Definitions<'f> {
    pub function: &'f Function,
    insts: SecondaryMap<Value, Option<&'f Inst>>,
}

impl<'f> Definitions<'f> {
    pub fn new(function: &'f Function) -> Self {
        let mut insts = function.side_table(None);
        function.walk(|inst| inst.results.iter().for_each(|result| insts[*result] = Some(inst)));
        Definitions { function, insts }
    }

    /// None for a parameter of a block.
    pub fn of(&self, value: Value) -> Option<&'f Inst> {
        self.insts[value]
    }
}

#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// How many regions are around it.
    pub depth: u32,
    /// The names and indices in its text if it only reads a variable, and else zero.
    pub weight: u8,
}

/// The uses of a variable or of a pointer parameter.
#[derive(Clone, Default)]
pub struct Variable {
    pub first: Position,
    pub last: Position,
    pub uses: u32,
    pub stores: u32,
    /// The stores, and all else that may change it.
    pub writes: u32,
    /// What its first use stores, if that is a constant.
    pub first_constant: Option<Const>,
    /// The instruction before which it is declared.
    pub home: Position,
    /// Whether its first use overwrites it whole, and comes before all others on every path.
    pub overwritten: bool,
    /// Whether, moreover, that store is in the outermost block and no return comes before it.
    pub always_overwritten: bool,
    /// It only carries one value to one call, or holds one handle, so it is never declared.
    pub forwarded: bool,
    first_depth: usize,
    first_is_store: bool,
}

#[derive(Clone, Default)]
pub struct Variables(FxHashMap<Value, Variable>);

impl Variables {
    /// None for one that is never used.
    pub fn get(&self, value: Value) -> Option<&Variable> {
        self.0.get(&value)
    }

    pub fn forwarded(&self, operand: &Operand) -> Option<Value> {
        operand.value().filter(|value| self.get(*value).is_some_and(|it| it.forwarded))
    }
}

pub struct Survey<'f> {
    pub function: &'f Function,
    pub roots: Roots<'f>,
    pub definitions: &'f Definitions<'f>,
    pub standings: SecondaryMap<Value, Standing>,
    pub variables: Variables,
    /// The number of instructions.
    pub end: Position,
    open: Vec<Open>,
    has_returned: bool,
}

/// A block that the pass is inside.
struct Open {
    /// The positions of its instructions so far.
    positions: Vec<Position>,
    outermost_loop: Option<Position>,
}

/// Whether values of this type cannot be kept in a variable, and are spelled out at each use.
pub fn is_view(inst: &Inst, ty: &Type) -> bool {
    let is_address = ty.class().is_some() && inst.op.derives_from_base();
    ty.is_logical_pointer() || ty.is_handle() || is_address && inst.op != Op::CopyObject
}

impl<'f> Survey<'f> {
    pub fn new(definitions: &'f Definitions<'f>, callees: &Callees) -> Self {
        let function = definitions.function;
        let mut survey = Survey {
            function,
            roots: Roots::new(function),
            definitions,
            standings: function.side_table(Standing::default()),
            variables: Variables::default(),
            end: 0,
            open: Vec::new(),
            has_returned: false,
        };
        survey.block(function.body(), None, callees);
        survey
    }

    fn block(&mut self, block: &'f Block, outermost_loop: Option<Position>, callees: &Callees) {
        let depth = self.open.len() as u32;
        self.open.push(Open { positions: Vec::with_capacity(block.insts.len()), outermost_loop });
        for param in &block.params {
            self.standings[*param] = Standing { depth, weight: 1 };
        }
        for inst in &block.insts {
            let position = self.end;
            self.end += 1;
            self.open[depth as usize].positions.push(position);
            (0..inst.operands.len()).for_each(|at| self.operand(inst, at, position, callees));
            self.has_returned |= inst.op == Op::Return;
            let weight = self.weight(inst).filter(|weight| *weight <= CHEAP).unwrap_or(0);
            for result in &inst.results {
                self.standings[*result] = Standing { depth, weight };
            }
            let inner = outermost_loop.or((inst.op == Op::Loop).then_some(position));
            inst.regions.iter().for_each(|region| self.block(region, inner, callees));
        }
        self.open.pop();
    }

    fn operand(&mut self, inst: &Inst, at: usize, position: Position, callees: &Callees) {
        let operand = &inst.operands[at];
        let value = match operand.value().map(|value| self.roots.of(value)) {
            Some(Root::Local(variable)) => *variable,
            Some(Root::Param(index)) => self.function.params()[*index as usize],
            _ => return,
        };
        let is_whole = operand.value() == Some(value);
        let is_store = inst.op == Op::Store && at == 0;
        let here = self.open.len() - 1;
        let variable = self.variables.0.entry(value).or_insert_with(|| Variable {
            first: position,
            first_depth: here,
            first_is_store: is_store && is_whole,
            first_constant: inst
                .operands
                .get(1)
                .and_then(Operand::constant)
                .filter(|_| is_store)
                .cloned(),
            always_overwritten: is_store && is_whole && here == 0 && !self.has_returned,
            ..Variable::default()
        });
        variable.last = position;
        variable.uses += 1;
        variable.stores += u32::from(is_store);
        let summary = inst.callee().and_then(|callee| callees.get(callee));
        let passed = summary.and_then(|summary| summary.params.get(at.checked_sub(1)?)).copied();
        let access = passed.unwrap_or_else(|| inst.op.access(at));
        variable.writes += u32::from(!Access::READ.contains(access));

        // The innermost block that holds all uses so far.
        let depth = self.open.partition_point(|open| open.positions[0] <= variable.first) - 1;
        let Open { positions, outermost_loop } = &self.open[depth];
        variable.overwritten = variable.first_is_store && depth == variable.first_depth;
        variable.home = match outermost_loop {
            // It may carry a value from one round to the next.
            Some(position) if !variable.overwritten => *position,
            _ => positions[positions.partition_point(|start| *start <= variable.first) - 1],
        };

        let ty = self.function.ty(value);
        let carries_argument = variable.uses == 2 && is_whole && depth == here && {
            let name = self.function.names.get(&value);
            passed.is_some_and(|access| Passing::of(ty, access) == Passing::In)
                && name.is_none_or(|name| name.is_empty() || name.starts_with("param"))
        };
        variable.forwarded = self.definitions.of(value).is_some()
            && variable.overwritten
            && variable.stores == 1
            && (carries_argument || ty.points_to_handle());
    }

    fn weight(&self, inst: &Inst) -> Option<u8> {
        let weight = |operand: &Operand| match operand {
            Operand::Value(value) => Some(self.standings[*value].weight).filter(|w| *w > 0),
            Operand::Global(global) => {
                let is_steady = global.class == StorageClass::Private || is_read_only(global);
                is_steady.then_some(1)
            }
            _ => Some(0),
        };
        let sum = || inst.operands.iter().try_fold(0u8, |sum, o| sum.checked_add(weight(o)?));
        match inst.op {
            Op::Variable => Some(1),
            // Others may write behind an address, so two reads could differ.
            Op::Load if !self.function.type_of(&inst.operands[0]).is_logical_pointer() => None,
            Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::CompositeExtract => sum(),
            _ => None,
        }
    }
}

/// Whether it holds the same for the whole of an invocation.
pub fn is_read_only(global: &shadekiln_ir::Global) -> bool {
    use StorageClass::{Input, PushConstant, Uniform, UniformConstant};
    matches!(global.class, Input | Uniform | UniformConstant | PushConstant)
        && !global.is_volatile()
        && !matches!(global.builtin(), Some(BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR))
}
