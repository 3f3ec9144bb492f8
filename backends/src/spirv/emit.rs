//! Writes a function's straight-line instructions.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use shadekiln_ir::{
    Const, Decorations, Encoding, Function, Global, Inst, Op, Operand, Result, SecondaryMap,
    Shared, Type, Value,
};
use smallvec::SmallVec;
use spirv::{Decoration, Op as Spv};

use shadekiln_ir::debug::LineTable;

use super::debug_items::Debugger;
use super::words::{ITEM, Section, decorate_op};
use super::{Fragment, Item};

static GLSL_STD: LazyLock<Shared<String>> = LazyLock::new(|| Shared::new("GLSL.std.450".into()));

pub struct Emitter<'f> {
    pub function: &'f Function,
    pub code: Section,
    /// The label of the block that is being written.
    pub block: u32,
    /// The constructs around it, innermost last.
    pub constructs: Vec<Construct>,
    pub ids: SecondaryMap<Value, u32>,
    pub debugger: Option<Debugger<'f>>,
    names: Section,
    decorations: Section,
    items: Vec<Item>,
    item_ids: FxHashMap<Item, u32>,
    next_id: u32,
    /// Each `SampledImage`, and the block that it was last written in.
    combined: FxHashMap<Value, (&'f Inst, Option<u32>)>,
}

pub fn emit(function: &Function, lines: Option<&LineTable>) -> Result<Fragment> {
    let mut emitter = Emitter {
        function,
        code: Section::default(),
        block: 0,
        constructs: Vec::new(),
        ids: function.side_table(0),
        debugger: lines
            .filter(|_| !function.is_import())
            .map(|lines| Debugger::new(function, lines)),
        names: Section::default(),
        decorations: Section::default(),
        items: Vec::new(),
        item_ids: FxHashMap::default(),
        next_id: 0,
        combined: FxHashMap::default(),
    };
    emitter.whole_function();
    Ok(Fragment {
        debug_function: emitter.debugger.map(|debugger| debugger.function()),
        items: emitter.items,
        local_ids: emitter.next_id,
        names: emitter.names,
        decorations: emitter.decorations,
        code: emitter.code,
        is_import: function.is_import(),
        has_linkage: function.decorations.has(Decoration::LinkageAttributes),
    })
}

impl<'f> Emitter<'f> {
    fn whole_function(&mut self) {
        let function = self.function;
        let symbol = &function.symbol;
        let id = self.item(Item::Function(symbol.clone()));
        let (result, signature) =
            (self.ty(&symbol.result), self.item(Item::Signature(symbol.clone())));
        self.code.op(Spv::Function).id(result).id(id).word(function.control).id(signature).end();
        if !symbol.name.is_empty() {
            self.names.op(Spv::Name).id(id).string(&symbol.name).end();
        }
        self.decorate(id, &function.decorations);
        for param in function.params() {
            let (ty, id) = (self.ty(function.ty(*param)), self.define(*param));
            self.code.op(Spv::FunctionParameter).id(ty).id(id).end();
        }
        if !function.is_import() {
            let entry = self.new_id();
            self.label(entry);
            self.region(function.body());
        }
        self.code.op(Spv::FunctionEnd).end();
    }

    pub fn new_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn item(&mut self, item: Item) -> u32 {
        *self.item_ids.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            ITEM | (self.items.len() as u32 - 1)
        })
    }

    pub fn ty(&mut self, ty: &Type) -> u32 {
        self.item(Item::Type(ty.clone()))
    }

    pub fn undef(&mut self, ty: &Type) -> u32 {
        self.item(Item::Const(Const::undef(ty)))
    }

    /// Gives a value its id, with its name and its decorations.
    pub fn define(&mut self, value: Value) -> u32 {
        let id = self.new_id();
        self.ids[value] = id;
        if let Some(name) = self.function.names.get(&value) {
            self.names.op(Spv::Name).id(id).string(name).end();
        }
        self.decorate(id, &self.function.values[value].decorations);
        id
    }

    fn decorate(&mut self, id: u32, decorations: &'f Decorations) {
        for (kind, operands) in decorations.iter() {
            let ids = self.operand_ids(operands);
            let op = decorate_op(kind, operands, false);
            self.decorations.op(op).id(id).word(kind as u32);
            write_operands(&mut self.decorations, operands, &ids);
        }
    }

    /// The id of an operand. It may write instructions, so none may be half written.
    pub fn id(&mut self, operand: &Operand) -> u32 {
        match operand {
            Operand::Value(value) => {
                // SPIR-V wants a sampled image made in the block that uses it.
                if let Some((inst, written)) = self.combined.get_mut(value)
                    && written.replace(self.block) != Some(self.block)
                {
                    let inst = *inst;
                    self.plain(Spv::SampledImage as u32, inst, &inst.operands);
                }
                self.ids[*value]
            }
            Operand::Global(global) if global.loose => {
                let (ty, id) = (self.ty(&global.pointer), self.new_id());
                let [block, index] = self.loose(global);
                self.code.op(Spv::AccessChain).id(ty).id(id).id(block).id(index).end();
                id
            }
            Operand::Global(global) => self.item(Item::Global(global.clone())),
            Operand::Const(constant) => self.item(Item::Const(constant.clone())),
            Operand::Type(ty) => self.ty(ty),
            Operand::Callee(symbol) => self.item(Item::Function(symbol.clone())),
            Operand::Text(text) => self.item(Item::Text(text.clone())),
            Operand::Imm(_)
            | Operand::Str(_)
            | Operand::Block(_)
            | Operand::Cases(_)
            | Operand::Register(_) => 0,
        }
    }

    fn loose(&mut self, global: &Global) -> [u32; 2] {
        [self.item(Item::LooseBlock), self.item(Item::LooseIndex(global.clone()))]
    }

    pub fn operand_ids(&mut self, operands: &[Operand]) -> SmallVec<[u32; 8]> {
        operands.iter().map(|operand| self.id(operand)).collect()
    }

    pub fn instruction(&mut self, inst: &'f Inst) {
        match (inst.op, &inst.operands[..], inst.op.row().encoding) {
            (Op::SampledImage, ..) => drop(self.combined.insert(inst.results[0], (inst, None))),
            (Op::AccessChain | Op::InBoundsAccessChain, [Operand::Global(base), rest @ ..], _)
                if base.loose =>
            {
                let ([block, index], ids) = (self.loose(base), self.operand_ids(rest));
                self.start(Spv::AccessChain as u32, inst.result()).id(block).id(index);
                write_operands(&mut self.code, rest, &ids);
            }
            (Op::Call, operands, _) => {
                let ids = self.operand_ids(operands);
                self.start_with_result(Spv::FunctionCall, inst);
                write_operands(&mut self.code, operands, &ids);
            }
            (Op::Return, [], _) => self.code.op(Spv::Return).end(),
            (Op::Return, value, _) => self.plain(Spv::ReturnValue as u32, inst, value),
            (Op::Opaque, [Operand::Imm(opcode), rest @ ..], _) => self.plain(*opcode, inst, rest),
            (Op::OpaqueExt, [Operand::Str(set), Operand::Imm(number), rest @ ..], _) => {
                self.extended(set, *number, inst, rest);
            }
            (_, operands, Encoding::Core(op)) => self.plain(op as u32, inst, operands),
            (_, operands, Encoding::Glsl(op)) => {
                self.extended(&GLSL_STD, op as u32, inst, operands)
            }
            (op, _, Encoding::Own) => unreachable!("the verifier lets no {op:?} reach a back end"),
        }
    }

    fn start(&mut self, opcode: u32, result: Option<Value>) -> &mut Section {
        let ids = result.map(|result| (self.ty(self.function.ty(result)), self.define(result)));
        self.code.opcode(opcode);
        match ids {
            Some((ty, id)) => self.code.id(ty).id(id),
            None => &mut self.code,
        }
    }

    /// Starts an instruction that has a result in SPIR-V even when it is void.
    fn start_with_result(&mut self, op: Spv, inst: &Inst) -> &mut Section {
        if inst.result().is_some() {
            return self.start(op as u32, inst.result());
        }
        let (void, id) = (self.ty(&Type::void()), self.new_id());
        self.code.op(op).id(void).id(id)
    }

    fn plain(&mut self, opcode: u32, inst: &Inst, operands: &[Operand]) {
        let ids = self.operand_ids(operands);
        self.start(opcode, inst.result());
        write_operands(&mut self.code, operands, &ids);
    }

    fn extended(&mut self, set: &Shared<String>, number: u32, inst: &Inst, operands: &[Operand]) {
        let (set, ids) = (self.item(Item::InstructionSet(set.clone())), self.operand_ids(operands));
        self.start_with_result(Spv::ExtInst, inst).id(set).word(number);
        write_operands(&mut self.code, operands, &ids);
    }
}

/// Ends an instruction with its operands, which have `ids` where they are not literals.
pub fn write_operands(section: &mut Section, operands: &[Operand], ids: &[u32]) {
    for (operand, id) in operands.iter().zip(ids) {
        match operand {
            Operand::Imm(word) => section.word(*word),
            Operand::Str(text) => section.string(text),
            _ => section.id(*id),
        };
    }
    section.end();
}

/// A block that terminators of one kind go to, and what each of them has passed so far.
pub struct Construct {
    pub exit: Op,
    pub label: u32,
    /// For a loop's header, how many values go round.
    pub carried: usize,
    pub incoming: Vec<(u32, SmallVec<[u32; 8]>)>,
}
