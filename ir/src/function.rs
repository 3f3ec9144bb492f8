//! Functions: blocks of instructions, which may hold regions of their own.
//!
//! A decoded function is a graph of blocks with parameters. A structured one is a single block,
//! where a value is visible from its definition to the end of its block, inner regions included.

use std::collections::BTreeMap;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use spirv::Decoration;

use crate::{Const, Decorations, FingerprintSet, Global, Name, Op, Origin, Shared, Symbol, Type};

/// The result of an instruction or a parameter of a block, counted from zero in each function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ValueDef {
    pub ty: Type,
    /// Such as `RelaxedPrecision`, `NoContraction` and `NonUniform`.
    pub decorations: Decorations,
}

/// Operands come in the order of the SPIR-V instruction of the same name, masks included.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operand {
    Value(Value),
    Const(Const),
    Global(Global),
    Type(Type),
    Callee(Symbol),
    /// A literal number, enumerant or mask.
    Imm(u32),
    /// A literal string.
    Str(Shared<String>),
    /// A string that SPIR-V declares apart, such as the format of a `debugPrintfEXT`.
    Text(Shared<String>),
    /// An index into [`Function::blocks`].
    Block(u32),
    Cases(Shared<Cases>),
    /// Only in the `dxsa` dialect.
    Register(Box<crate::dxsa::Register>),
}

/// The labels of one arm of a switch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cases {
    /// Zero-extended from the selector's width.
    pub values: Vec<u64>,
    pub default: bool,
}

impl Operand {
    pub fn value(&self) -> Option<Value> {
        if let Operand::Value(value) = self { Some(*value) } else { None }
    }

    pub fn constant(&self) -> Option<&Const> {
        if let Operand::Const(constant) = self { Some(constant) } else { None }
    }

    pub fn global(&self) -> Option<&Global> {
        if let Operand::Global(global) = self { Some(global) } else { None }
    }

    pub fn imm(&self) -> Option<u32> {
        if let Operand::Imm(word) = self { Some(*word) } else { None }
    }

    pub fn block(&self) -> Option<u32> {
        if let Operand::Block(block) = self { Some(*block) } else { None }
    }

    pub fn cases(&self) -> Option<&Cases> {
        if let Operand::Cases(cases) = self { Some(cases) } else { None }
    }

    /// An immediate, or the bits of a plain scalar constant.
    pub fn number(&self) -> Option<u64> {
        self.imm().map(u64::from).or_else(|| self.constant()?.bits())
    }

    /// Whether it has a type, and could be passed to a function.
    pub fn is_value(&self) -> bool {
        matches!(self, Operand::Value(_) | Operand::Const(_) | Operand::Global(_))
    }

    pub(crate) fn depth(&self) -> u32 {
        match self {
            Operand::Const(constant) => constant.depth,
            Operand::Type(ty) => ty.depth,
            Operand::Global(global) => global.pointer.depth.max(global.content.depth) + 1,
            _ => 0,
        }
    }
}

macro_rules! operands_from {
    ($($variant:ident)*) => {$(
        impl From<$variant> for Operand {
            fn from(inner: $variant) -> Operand {
                Operand::$variant(inner)
            }
        }
    )*};
}
operands_from!(Value Const Global Type);

impl From<Cases> for Operand {
    fn from(cases: Cases) -> Operand {
        Operand::Cases(Shared::new(cases))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub operands: Vec<Operand>,
    /// Only ops with regions have more than one. A call of a void function has none.
    pub results: SmallVec<[Value; 2]>,
    pub regions: Vec<Block>,
    pub origin: Origin,
}

impl Inst {
    pub fn new(op: Op, operands: Vec<Operand>, origin: Origin) -> Inst {
        Inst { op, operands, results: SmallVec::new(), regions: Vec::new(), origin }
    }

    #[must_use]
    pub fn giving(mut self, result: Value) -> Inst {
        self.results.push(result);
        self
    }

    pub fn result(&self) -> Option<Value> {
        self.results.first().copied()
    }

    pub fn callee(&self) -> Option<&Symbol> {
        match (self.op, self.operands.first()) {
            (Op::Call, Some(Operand::Callee(symbol))) => Some(symbol),
            _ => None,
        }
    }

    /// The values of this function among its own operands.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands.iter().filter_map(Operand::value)
    }

    /// The target and the arguments of each edge of a branch.
    pub fn edges(&self) -> impl Iterator<Item = (u32, &[Operand])> {
        self.operands.iter().enumerate().filter_map(|(at, operand)| {
            let (target, rest) = (operand.block()?, &self.operands[at + 1..]);
            Some((target, &rest[..rest.iter().take_while(|operand| operand.is_value()).count()]))
        })
    }

    /// Splits a loop's operands into its hints (a `LoopControl` mask with its numbers) and the
    /// first values of its body's parameters.
    pub fn loop_operands(&self) -> (&[Operand], &[Operand]) {
        self.operands.split_at(self.operands.iter().take_while(|o| !o.is_value()).count())
    }

    /// The labels and the region of each arm of a switch, in fall-through order.
    pub fn arms(&self) -> impl Iterator<Item = (&Cases, &Block)> {
        self.operands.iter().filter_map(Operand::cases).zip(&self.regions)
    }

    /// What an opaque op is called in SPIR-V, and any other here.
    pub fn name(&self) -> String {
        match (self.op, &self.operands[..]) {
            (Op::Opaque, [Operand::Imm(opcode), ..]) => spirv::Op::from_u32(*opcode)
                .map_or_else(|| format!("opcode {opcode}"), |op| format!("Op{op:?}")),
            (Op::OpaqueExt, [Operand::Str(set), Operand::Imm(number), ..]) => {
                crate::op::extended_name(set, *number)
            }
            _ => self.op.name().to_owned(),
        }
    }
}

/// Its last instruction, and no other, ends it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
}

impl Block {
    pub fn of(insts: Vec<Inst>) -> Block {
        Block { params: Vec::new(), insts }
    }

    pub fn terminator(&self) -> &Inst {
        self.insts.last().expect("a block ends in a terminator")
    }

    /// Visits each instruction in order, each before those of its regions.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        for inst in &self.insts {
            visit(inst);
            inst.regions.iter().for_each(|region| region.walk(visit));
        }
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Inst)) {
        for inst in &mut self.insts {
            visit(inst);
            inst.regions.iter_mut().for_each(|region| region.walk_mut(visit));
        }
    }
}

/// Holds no source positions: a function that only moved must compare equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    pub symbol: Symbol,
    /// A `FunctionControl` mask.
    pub control: u32,
    /// Those of its result, and its linkage.
    pub decorations: Decorations,
    /// The first takes the function's parameters, and starts with all of its variables. An
    /// imported function has a single block with no instructions.
    pub blocks: Vec<Block>,
    pub values: PrimaryMap<Value, ValueDef>,
    /// The author's names for parameters, variables and other values.
    pub names: BTreeMap<Value, Name>,
}

impl Function {
    /// A function with its parameters and no instructions yet.
    pub fn new(symbol: Symbol) -> Function {
        let mut function = Function {
            symbol: symbol.clone(),
            control: 0,
            decorations: Decorations::NONE,
            blocks: Vec::new(),
            values: PrimaryMap::new(),
            names: BTreeMap::new(),
        };
        let params = symbol.params.iter().map(|ty| function.new_value(ty.clone())).collect();
        function.blocks.push(Block { params, insts: Vec::new() });
        function
    }

    pub fn new_value(&mut self, ty: Type) -> Value {
        self.values.push(ValueDef { ty, decorations: Decorations::NONE })
    }

    /// A map that has room for all its values from the start.
    pub fn side_table<T: Clone>(&self, default: T) -> SecondaryMap<Value, T> {
        let mut table = SecondaryMap::with_default(default);
        table.resize(self.values.len());
        table
    }

    /// The whole of a structured function.
    pub fn body(&self) -> &Block {
        &self.blocks[0]
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[0].params
    }

    pub fn is_import(&self) -> bool {
        self.blocks[0].insts.is_empty()
    }

    pub fn ty(&self, value: Value) -> &Type {
        &self.values[value].ty
    }

    pub fn has(&self, value: Value, decoration: Decoration) -> bool {
        self.values[value].decorations.has(decoration)
    }

    /// The type of an operand that the verifier has seen to be a value.
    pub fn type_of<'a>(&'a self, operand: &'a Operand) -> &'a Type {
        self.try_type_of(operand).expect("the verifier checked that this operand is a value")
    }

    pub fn try_type_of<'a>(&'a self, operand: &'a Operand) -> Option<&'a Type> {
        match operand {
            Operand::Value(value) => Some(&self.values.get(*value)?.ty),
            Operand::Const(constant) => Some(&constant.ty),
            Operand::Global(global) => Some(&global.pointer),
            _ => None,
        }
    }

    pub fn walk<'a>(&'a self, mut visit: impl FnMut(&'a Inst)) {
        self.blocks.iter().for_each(|block| block.walk(&mut visit));
    }

    pub fn walk_mut(&mut self, mut visit: impl FnMut(&mut Inst)) {
        self.blocks.iter_mut().for_each(|block| block.walk_mut(&mut visit));
    }

    /// The functions that it names, each once, in the order of their first use.
    pub fn callees(&self) -> Vec<Symbol> {
        let (mut seen, mut callees) = (FingerprintSet::default(), Vec::new());
        self.walk(|inst| {
            for operand in &inst.operands {
                if let Operand::Callee(symbol) = operand
                    && seen.insert(symbol)
                {
                    callees.push(symbol.clone());
                }
            }
        });
        callees
    }
}
