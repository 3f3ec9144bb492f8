//! Cuts one function out of a module.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Decorations, Diagnostic, Name, Operand, Origin, Result, Shared, Symbol};
use spirv::{NonsemanticShaderDebuginfo100Op as Debug, Op};

use super::binary::Instruction;
use super::grammar::{self, Parts, Token};
use super::imports::{Builtin, Import};
use super::locations::{FunctionLocations, Line};
use super::module::{Def, Module};
use super::targets::Target;

/// A function that is not decoded yet. It does not depend on where it stood.
pub type RawFunction = Shared<Raw>;

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct Raw {
    pub symbol: Symbol,
    pub(super) control: u32,
    pub(super) decorations: Decorations,
    /// The instructions after `OpFunction`, without debug information: each word has a tag.
    pub(super) words: Vec<u32>,
    pub(super) tags: Vec<u8>,
    /// What it names outside itself, in the order of first use.
    pub(super) items: Vec<Operand>,
    pub(super) locals: u32,
    /// The built-ins among its callees.
    pub(super) builtins: Vec<(Symbol, Builtin)>,
    /// Whether its module is OpenCL's, where conversions can state their rounding.
    pub(super) is_kernel: bool,
    pub(super) annotations: Vec<(u32, Option<Name>, Decorations)>,
}

/// What a word of a raw function is. Bytes, because a slice of them hashes fast.
pub(super) mod tag {
    pub const OPCODE: u8 = 0;
    /// An index into the items.
    pub const TYPE: u8 = 1;
    /// A local id.
    pub const RESULT: u8 = 2;
    pub const LOCAL: u8 = 3;
    pub const ITEM: u8 = 4;
    pub const WORD: u8 = 5;
}

impl Module<'_> {
    /// `body` may start with debug lines, and ends with `OpFunctionEnd`.
    pub fn split_function(&mut self, symbol: Symbol, body: &[Instruction]) -> Result<RawFunction> {
        let mut cutter = Cutter {
            module: self,
            raw: Raw {
                symbol: symbol.clone(),
                control: 0,
                decorations: Decorations::NONE,
                words: Vec::with_capacity(body.len() * 5),
                tags: Vec::with_capacity(body.len() * 5),
                items: Vec::new(),
                locals: 0,
                builtins: Vec::new(),
                is_kernel: self.interface.features.is_opencl(),
                annotations: Vec::new(),
            },
            locals: FxHashMap::with_capacity_and_hasher(body.len(), Default::default()),
            items: FxHashMap::default(),
            locations: FunctionLocations::default(),
        };
        let kept = cutter.number_locals(body)?;
        kept.iter().try_for_each(|(inst, parts)| cutter.instruction(inst, parts))?;
        let Cutter { raw, locations, .. } = cutter;
        self.locations.functions.insert(symbol, locations);
        Ok(Shared::new(raw))
    }
}

struct Cutter<'m> {
    module: &'m Module<'m>,
    raw: Raw,
    /// The number of each local id, and the id of its type.
    locals: FxHashMap<u32, (u32, Option<u32>)>,
    /// By id, and by member for the block of loose uniforms.
    items: FxHashMap<(u32, u32), u32>,
    locations: FunctionLocations,
}

impl Cutter<'_> {
    /// Returns the instructions that are no debug information.
    fn number_locals<'a>(
        &mut self,
        body: &'a [Instruction],
    ) -> Result<Vec<(&'a Instruction<'a>, Parts<'a>)>> {
        let mut kept = Vec::with_capacity(body.len());
        for inst in body {
            if self.debug_line(inst)? {
                continue;
            }
            self.locations.words.push(inst.at);
            if self.locations.words.len() == 1 {
                self.raw.control = inst.enumerant(2, spirv::FunctionControl::from_bits)?.bits();
                self.raw.decorations = self.module.decorations(inst.word(1)?, Target::Result)?;
                continue;
            }
            self.module.capabilities.require_for(inst, grammar::row(inst.op))?;
            let parts = grammar::parts(inst)?;
            if let Some(id) = parts.result {
                self.module.check_new_id(inst, id)?;
                if self.locals.insert(id, (self.raw.locals, parts.ty)).is_some() {
                    return Err(inst.error(format_args!("defines %{id} a second time")));
                }
                let is_memory = matches!(
                    inst.op,
                    Op::FunctionParameter
                        | Op::Variable
                        | Op::UntypedVariableKHR
                        | Op::BufferPointerEXT
                        | Op::RawAccessChainNV
                );
                let target = if is_memory { Target::Local } else { Target::Result };
                let (name, decorations) =
                    (self.module.annotations.name(id, None), self.module.decorations(id, target)?);
                if name.is_some() || !decorations.is_empty() {
                    self.raw.annotations.push((self.raw.locals, name, decorations));
                }
                self.raw.locals += 1;
            }
            kept.push((inst, parts));
        }
        Ok(kept)
    }

    /// Says whether the instruction is only for debuggers, and notes the line that it gives.
    fn debug_line(&mut self, inst: &Instruction) -> Result<bool> {
        let module = self.module;
        let number =
            |index| Some(module.constant(inst, *inst.operands.get(index)?).ok()?.bits()? as u32);
        let line = match inst.op {
            Op::Nop => return Ok(true),
            Op::NoLine => None,
            Op::Line => Some(Line {
                file: module.text(inst.word(0)?),
                line: inst.word(1)?,
                column: inst.word(2)?,
            }),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if module.instruction_set(inst)?.is_none() =>
            {
                match (
                    module.shader_debug_op(inst),
                    inst.operands.get(4).and_then(|id| module.defs.get(id)),
                ) {
                    (Some(Debug::DebugLine), Some(Def::Debug { file: Some(file) })) => number(5)
                        .map(|line| Line {
                            file: module.text(*file),
                            line,
                            column: number(7).unwrap_or(0),
                        }),
                    _ => return Ok(true),
                }
            }
            _ => return Ok(false),
        };
        self.locations.lines.push((Origin(self.locations.words.len() as u32), line));
        Ok(true)
    }

    fn push(&mut self, tag: u8, word: u32) {
        self.raw.tags.push(tag);
        self.raw.words.push(word);
    }

    fn item(
        &mut self,
        tag: u8,
        key: (u32, u32),
        make: impl FnOnce() -> Result<Operand>,
    ) -> Result<()> {
        let next = self.raw.items.len() as u32;
        let index = *self.items.entry(key).or_insert(next);
        if index == next {
            self.raw.items.push(make()?);
        }
        self.push(tag, index);
        Ok(())
    }

    fn token(&mut self, inst: &Instruction, token: Token) -> Result<()> {
        let module = self.module;
        match token {
            Token::Word(word) => self.push(tag::WORD, word),
            Token::Id(id) => match self.locals.get(&id) {
                Some((local, _)) => self.push(tag::LOCAL, *local),
                None => self.item(tag::ITEM, (id, 0), || module.operand(inst, id).cloned())?,
            },
            Token::String(text) => {
                self.push(tag::ITEM, self.raw.items.len() as u32);
                self.raw.items.push(Operand::Str(Shared::new(text)));
            }
        }
        Ok(())
    }

    fn instruction(&mut self, inst: &Instruction, parts: &Parts) -> Result<()> {
        let module = self.module;
        self.push(tag::OPCODE, inst.op as u32);
        if let Some(ty) = parts.ty {
            self.item(tag::TYPE, (ty, 0), || module.ty(inst, ty).map(Operand::Type))?;
        }
        parts.result.inspect(|id| self.push(tag::RESULT, self.locals[id].0));
        let (mut shape, mut words) = (parts.grammar, parts.words);
        match (inst.op, words) {
            (Op::Switch, [selector, default, cases @ ..]) => {
                return self.switch(inst, [*selector, *default], cases);
            }
            (Op::FunctionCall, [callee, ..]) => self.note_import(inst, *callee)?,
            (Op::ExtInst, [id, number, rest @ ..]) => {
                let set = module.instruction_set(inst)?.expect("debug information is left out");
                self.item(tag::ITEM, (*id, 1), || Ok(Operand::Str(set.clone())))?;
                self.push(tag::WORD, *number);
                let table = rspirv::grammar::ext_inst_table(set).filter(|_| **set == "OpenCL.std");
                let row = table.and_then(|table| table.lookup_opcode(*number));
                (shape, words) = (row.map_or(grammar::IDS, |row| row.operands), rest);
            }
            (Op::AccessChain | Op::InBoundsAccessChain, [base, index, rest @ ..])
                if module.loose_block == Some(*base) =>
            {
                let Some(Def::LooseBlock(members)) = module.defs.get(base) else {
                    unreachable!("it was declared so")
                };
                let index = module
                    .constant(inst, *index)?
                    .bits()
                    .filter(|index| *index < members.len() as u64);
                let index = index.ok_or_else(|| inst.error("has an index that selects nothing"))?;
                self.item(tag::ITEM, (*base, index as u32 + 1), || {
                    Ok(members[index as usize].clone().into())
                })?;
                (shape, words) = (grammar::IDS, rest);
            }
            _ => {}
        }
        grammar::walk(inst, &module.capabilities, shape, words, &mut |token| {
            self.token(inst, token)
        })
    }

    fn note_import(&mut self, call: &Instruction, callee: u32) -> Result<()> {
        let unresolved =
            |message| Err(Diagnostic::error(Code::Unresolved, message).or_at(call.place()));
        match self.module.imports.get(&callee) {
            Some((symbol, Import::Builtin(builtin))) if !self.items.contains_key(&(callee, 0)) => {
                self.raw.builtins.push((symbol.clone(), *builtin));
                Ok(())
            }
            Some((_, Import::Invalid(message))) => unresolved(message.clone()),
            // A library is yet to be linked, but a shader has to be whole.
            Some((_, Import::Foreign(name))) if !self.module.is_library => {
                unresolved(format!("the imported `{name}` is called, but nothing defines it"))
            }
            _ => Ok(()),
        }
    }

    /// Writes each label as two words, whatever the width of the selector.
    fn switch(&mut self, inst: &Instruction, ids: [u32; 2], cases: &[u32]) -> Result<()> {
        let ty = match self.locals.get(&ids[0]) {
            Some((_, Some(ty))) => self.module.ty(inst, *ty)?,
            _ => self.module.constant(inst, ids[0])?.ty.clone(),
        };
        let width = if ty.bits() > 32 { 2 } else { 1 };
        if !cases.len().is_multiple_of(width + 1) {
            return Err(inst.error("has a label with no target"));
        }
        ids.into_iter().try_for_each(|id| self.token(inst, Token::Id(id)))?;
        for case in cases.chunks(width + 1) {
            self.push(tag::WORD, case[0] & u32::MAX >> (32 - ty.bits().clamp(1, 32)));
            self.push(tag::WORD, if width == 2 { case[1] } else { 0 });
            self.token(inst, Token::Id(case[width]))?;
        }
        Ok(())
    }
}
