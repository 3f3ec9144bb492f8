//! Walks a module section by section.

use rspirv::grammar::LogicalOperand;
use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{
    Code, Const, Diagnostic, Fingerprint, FingerprintMap, Global, Interface, Name, Operand, Place,
    Result, Shared, Symbol, SymbolData, Type, limits,
};
use spirv::{AddressingModel, Capability, Decoration, MemoryModel, Op};

use super::Split;
use super::annotations::Annotations;
use super::binary::{self, Instruction};
use super::capabilities::Capabilities;
use super::grammar::{self, Token};
use super::imports::{self, Builtin, Import};
use super::locations::Locations;
use super::targets::Target;

/// What an id outside any function stands for.
pub enum Def {
    Operand(Operand),
    /// The result and then the parameters.
    Signature(Vec<Type>),
    InstructionSet(Shared<String>),
    LooseBlock(Vec<Global>),
    /// Debug information, which we do not keep. A source has the id of its file's name.
    Debug {
        file: Option<u32>,
    },
}

/// Whether the members of glslang's block of loose uniforms become globals of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Loose {
    Apart,
    Together,
}

pub struct Module<'a> {
    instructions: Vec<Instruction<'a>>,
    bound: u32,
    pub loose: Loose,
    pub loose_block: Option<u32>,
    pub annotations: Annotations<'a>,
    pub capabilities: Capabilities,
    pub defs: FxHashMap<u32, Def>,
    /// The ids of `BufferBlock` structs and of arrays of them.
    pub buffer_blocks: FxHashSet<u32>,
    /// For glslang's modules: the image types that say `Depth`, as they say it. It marks a separate
    /// texture so wherever it sees it compared, which then differs between a
    /// call and its callee. So only sampled images keep the mark.
    pub depth_images: Option<FxHashMap<u32, Type>>,
    pub type_limits: limits::Types,
    pub workgroup_size: Option<Const>,
    pub imports: FxHashMap<u32, (Symbol, Import)>,
    /// Whether it has no entry point.
    pub is_library: bool,
    pub interface: Interface,
    pub locations: Locations,
    twins: FingerprintMap<Fingerprint, u32>,
}

impl<'a> Module<'a> {
    pub fn new(words: &'a [u32], loose: Loose) -> Result<Self> {
        let binary = binary::parse(words)?;
        let mut interface = Interface::default();
        interface.features.version = binary.version;
        interface.features.capabilities.clear();
        Ok(Module {
            instructions: binary.instructions,
            bound: binary.bound,
            loose,
            loose_block: None,
            annotations: Annotations::default(),
            capabilities: Capabilities::default(),
            defs: FxHashMap::default(),
            buffer_blocks: FxHashSet::default(),
            depth_images: binary.is_from_glslang.then(FxHashMap::default),
            type_limits: limits::Types::default(),
            workgroup_size: None,
            imports: FxHashMap::default(),
            is_library: false,
            interface,
            locations: Locations::default(),
            twins: FingerprintMap::default(),
        })
    }

    pub fn read(&mut self) -> Result<Split> {
        let instructions = std::mem::take(&mut self.instructions);
        let end = Place::Offset(instructions.last().map_or(0, |last| last.at * 4));
        let cut_short = |what: &str| {
            Diagnostic::error(Code::InvalidSpirv, format!("the module {what}: it may be cut short"))
                .label(end.clone(), "it ends here")
        };
        let first_function = instructions.iter().position(|inst| inst.op == Op::Function);
        let (head, rest) = instructions.split_at(first_function.unwrap_or(instructions.len()));
        if !head.iter().any(|inst| inst.op == Op::MemoryModel) {
            return Err(cut_short("has no `OpMemoryModel`"));
        }
        let mut declarations = Vec::new();
        for inst in head {
            if !self.annotations.read(inst)? && !self.read_preamble(inst)? {
                declarations.push(*inst);
            }
        }
        for inst in head.iter().filter(|inst| inst.op == Op::Capability) {
            Capabilities::require_extension(inst, &self.interface.features)?;
        }
        self.declare_all(&declarations)?;

        let entries = head.iter().rev().filter(|inst| inst.op == Op::EntryPoint);
        let entry_names = entries.map(|entry| Ok((entry.word(1)?, entry.string(2)?.0)));
        let entry_names = entry_names.collect::<Result<FxHashMap<_, _>>>()?;
        self.is_library = entry_names.is_empty();
        let mut bodies = Vec::new();
        for run in rest.split_inclusive(|inst| inst.op == Op::FunctionEnd) {
            let start = run.iter().position(|inst| inst.op == Op::Function).unwrap_or(run.len());
            let is_debug = |inst: &&Instruction| {
                matches!(
                    inst.op,
                    Op::Line | Op::NoLine | Op::Nop | Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                )
            };
            if let Some(stray) = run[..start].iter().find(|inst| !is_debug(inst)) {
                return Err(stray.error("cannot stand between functions"));
            }
            match &run[start..] {
                [] => {}
                [first, .., last] if last.op == Op::FunctionEnd => {
                    bodies.push((self.symbol(first, &entry_names)?, run))
                }
                _ => return Err(cut_short("ends inside a function")),
            }
        }
        let builtins =
            self.imports.values().filter(|import| matches!(import.1, Import::Builtin(_)));
        let builtins: FxHashSet<Symbol> = builtins.map(|import| import.0.clone()).collect();
        bodies.retain(|body| !builtins.contains(&body.0));
        let functions = bodies.into_iter().map(|(symbol, body)| self.split_function(symbol, body));
        let functions = functions.collect::<Result<Vec<_>>>()?;
        // Functions come last, so a cut between two of them leaves only names that lead nowhere.
        if let Some(lost) = entry_names.keys().filter(|id| !self.defs.contains_key(id)).min() {
            return Err(cut_short(&format!("never defines its entry point %{lost}")));
        }
        self.entry_points(head)?;
        if self.interface.entry_points.is_empty() && !self.capabilities.has(Capability::Linkage) {
            return Err(cut_short("has neither an entry point nor the `Linkage` capability"));
        }
        let (interface, locations) =
            (std::mem::take(&mut self.interface), std::mem::take(&mut self.locations));
        Ok(Split { interface, functions, locations })
    }

    /// Says whether the instruction was of the kinds that come before the declarations.
    fn read_preamble(&mut self, inst: &Instruction) -> Result<bool> {
        let features = &mut self.interface.features;
        match inst.op {
            Op::Capability => {
                let capability = inst.enumerant(0, Capability::from_u32)?;
                features.capabilities.insert(capability);
                self.capabilities.declare(capability);
            }
            Op::Extension => drop(features.extensions.insert(inst.string(0)?.0.into())),
            Op::MemoryModel => {
                features.addressing = inst.enumerant(0, AddressingModel::from_u32)?;
                features.memory = inst.enumerant(1, MemoryModel::from_u32)?;
                self.operands(inst, grammar::row(inst.op).operands, inst.operands)?;
            }
            Op::ExtInstImport => {
                let name = inst.string(1)?.0;
                if !name.starts_with("NonSemantic.")
                    && rspirv::grammar::ext_inst_table(&name).is_none()
                {
                    return Err(inst.error(format_args!("names the unknown set {name:?}")));
                }
                self.define(inst, inst.word(0)?, Def::InstructionSet(Shared::new(name)))?;
            }
            Op::String => {
                let text = Operand::Text(Shared::new(inst.string(1)?.0));
                self.define(inst, inst.word(0)?, Def::Operand(text))?;
            }
            Op::Source if inst.operands.len() > 3 => {
                let file = self.text(inst.word(2)?);
                self.locations.language = inst.word(0)?;
                self.locations.sources.push((file, inst.string(3)?.0));
            }
            Op::SourceContinued => {
                let more = inst.string(0)?.0;
                self.locations.sources.last_mut().into_iter().for_each(|source| source.1 += &more);
            }
            Op::Source
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::Line
            | Op::NoLine
            | Op::Nop
            | Op::EntryPoint
            | Op::ExecutionMode
            | Op::ExecutionModeId => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn symbol(
        &mut self,
        inst: &Instruction,
        entry_names: &FxHashMap<u32, String>,
    ) -> Result<Symbol> {
        let id = inst.word(1)?;
        let Some(Def::Signature(types)) = self.defs.get(&inst.word(3)?) else {
            return Err(inst.error("needs a function type"));
        };
        if self.ty(inst, inst.word(0)?)? != types[0] {
            return Err(inst.error("must have the result type of its function type"));
        }
        let decorations = self.decorations(id, Target::Result)?;
        let name = match decorations.get(Decoration::LinkageAttributes) {
            Some([Operand::Str(name), ..]) => Some(name.as_str().into()),
            _ => self.annotations.name(id, None).map(without_addresses),
        };
        let name = name.or_else(|| entry_names.get(&id).map(|name| name.as_str().into()));
        let (result, params) = (types[0].clone(), types[1..].to_vec());
        let mut data = SymbolData { name: name.unwrap_or_default(), twin: 0, params, result };
        data.twin = self.twin(Fingerprint::of(&data));
        let symbol = Shared::new(data);
        self.locations.declare(&symbol.name, inst.at);
        if is_imported(&decorations) {
            let import = imports::recognize(&symbol);
            if let Import::Builtin(Builtin::Op(op)) = import {
                self.enable(op);
            }
            self.imports.insert(id, (symbol.clone(), import));
        }
        self.define(inst, id, Def::Operand(Operand::Callee(symbol.clone())))?;
        Ok(symbol)
    }

    /// Declares what an op needs that the module called as a function.
    fn enable(&mut self, op: shadekiln_ir::Op) {
        let shadekiln_ir::Encoding::Core(opcode) = op.row().encoding else { return };
        let enabling = grammar::row(opcode).capabilities;
        if let Some(first) =
            enabling.first().filter(|_| !enabling.iter().any(|c| self.capabilities.has(*c)))
        {
            let extensions = rspirv::dr::Operand::from(*first).required_extensions();
            self.interface.features.capabilities.insert(*first);
            self.interface
                .features
                .extensions
                .extend(extensions.first().map(|name| (*name).into()));
        }
    }

    /// How many things with this content have come before.
    pub fn twin(&mut self, content: Fingerprint) -> u32 {
        *self.twins.entry(content).and_modify(|count| *count += 1).or_insert(0)
    }

    pub fn check_new_id(&self, inst: &Instruction, id: u32) -> Result<()> {
        if id == 0 || id >= self.bound {
            return Err(inst.error(format_args!(
                "defines %{id}, outside the header's bound of {}",
                self.bound
            )));
        }
        if self.defs.contains_key(&id) {
            return Err(inst.error(format_args!("defines %{id} a second time")));
        }
        Ok(())
    }

    pub fn define(&mut self, inst: &Instruction, id: u32, def: Def) -> Result<()> {
        self.check_new_id(inst, id)?;
        self.defs.insert(id, def);
        Ok(())
    }

    pub fn operand(&self, inst: &Instruction, id: u32) -> Result<&Operand> {
        match self.defs.get(&id) {
            Some(Def::Operand(operand)) => Ok(operand),
            Some(_) => Err(inst.error(format_args!("cannot take %{id} as an operand"))),
            None if inst.op == Op::FunctionCall => Err(inst.error(format_args!(
                "uses %{id}, which is not defined: the file may be cut short"
            ))),
            None => Err(inst.error(format_args!("uses %{id}, which is not defined before it"))),
        }
    }

    /// Reads operands that name nothing inside a function.
    pub fn operands(
        &self,
        inst: &Instruction,
        shape: &[LogicalOperand],
        words: &[u32],
    ) -> Result<Vec<Operand>> {
        let mut operands = Vec::with_capacity(words.len());
        grammar::walk(inst, &self.capabilities, shape, words, &mut |token| {
            operands.push(match token {
                Token::Id(id) => match self.operand(inst, id)? {
                    Operand::Callee(_) => {
                        return Err(inst.error("cannot take a function as an operand"));
                    }
                    operand => operand.clone(),
                },
                Token::Word(word) => Operand::Imm(word),
                Token::String(text) => Operand::Str(Shared::new(text)),
            });
            Ok(())
        })?;
        Ok(operands)
    }

    pub fn ty(&self, inst: &Instruction, id: u32) -> Result<Type> {
        match self.operand(inst, id)? {
            Operand::Type(ty) => Ok(ty.clone()),
            _ => Err(inst.error(format_args!("needs a type, which %{id} is not"))),
        }
    }

    pub fn constant(&self, inst: &Instruction, id: u32) -> Result<Const> {
        let constant = self.operand(inst, id)?.constant().cloned();
        constant.ok_or_else(|| inst.error(format_args!("needs a constant, which %{id} is not")))
    }

    /// The text of an `OpString`. Debug information that is wrong is no error.
    pub fn text(&self, id: u32) -> Name {
        match self.defs.get(&id) {
            Some(Def::Operand(Operand::Text(text))) => text.as_str().into(),
            _ => "".into(),
        }
    }

    /// The set of an extended instruction, unless all that it holds is debug information.
    pub fn instruction_set(&self, inst: &Instruction) -> Result<Option<&Shared<String>>> {
        let Some(Def::InstructionSet(set)) = self.defs.get(&inst.word(2)?) else {
            return Err(inst.error("needs an imported instruction set"));
        };
        let has_effect =
            matches!(set.as_str(), "NonSemantic.DebugPrintf" | "NonSemantic.DebugBreak");
        let is_debug = set.starts_with("NonSemantic.") || set.contains("DebugInfo");
        Ok(Some(set).filter(|_| has_effect || !is_debug))
    }

    /// Which instruction of `NonSemantic.Shader.DebugInfo.100` this is.
    pub fn shader_debug_op(
        &self,
        inst: &Instruction,
    ) -> Option<spirv::NonsemanticShaderDebuginfo100Op> {
        let Def::InstructionSet(set) = self.defs.get(inst.operands.get(2)?)? else { return None };
        let number =
            inst.operands.get(3).filter(|_| set.starts_with("NonSemantic.Shader.DebugInfo"))?;
        spirv::NonsemanticShaderDebuginfo100Op::from_u32(*number)
    }
}

pub fn is_imported(decorations: &shadekiln_ir::Decorations) -> bool {
    let linkage = decorations.get(Decoration::LinkageAttributes).and_then(<[Operand]>::last);
    linkage == Some(&Operand::Imm(spirv::LinkageType::Import as u32))
}

/// glslang mangles a length that is a specialization constant as `[s0x7f33140]` or `<s2161>`: an
/// address or a count of its own, which differs from one run to the next.
fn without_addresses(name: Name) -> Name {
    if !name.contains('(') || !(name.contains("[s") || name.contains("<s")) {
        return name;
    }
    let mut parts = name.split_inclusive(['[', '<']);
    let start = parts.next().unwrap_or_default().to_owned();
    let plain = parts.fold(start, |plain, part| match part.strip_prefix('s') {
        Some(rest) => {
            plain + "s" + rest.trim_start_matches(|c: char| c.is_ascii_hexdigit() || c == 'x')
        }
        None => plain + part,
    });
    plain.into()
}
