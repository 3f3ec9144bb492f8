//! Decodes one raw function into blocks with parameters.

use rustc_hash::FxHashMap;
use shadekiln_ir::conversion::Conversion;
use shadekiln_ir::{
    Block, Builder, Cases, Code, Const, Diagnostic, Function, Inst, Op, Operand, Origin, Result,
    Type, TypeKind, Value,
};
use spirv::{Op as Spv, StorageClass};

use super::grammar::op_for;
use super::imports::Builtin;
use super::module::is_imported;
use super::raw::{Raw, RawFunction, tag};

/// One instruction of a raw function.
struct RawInst<'a> {
    op: Spv,
    origin: Origin,
    ty: Option<&'a Type>,
    result: Option<u32>,
    tags: &'a [u8],
    words: &'a [u32],
}

impl RawInst<'_> {
    fn error(&self, rule: &str) -> Diagnostic {
        Diagnostic::error(Code::InvalidSpirv, format!("`Op{:?}` {rule}", self.op))
            .or_at(self.origin)
    }
}

fn instructions(raw: &Raw) -> impl Iterator<Item = RawInst<'_>> {
    let mut rest = &raw.words[..];
    raw.tags.chunk_by(|_, next| *next != tag::OPCODE).zip(1..).map(move |(mut tags, origin)| {
        let mut words = rest.split_off(..tags.len()).expect("each tag has a word");
        let mut take = |wanted| {
            tags = tags.strip_prefix(&[wanted])?;
            words.split_off_first().copied()
        };
        let op = take(tag::OPCODE).and_then(Spv::from_u32).expect("the split checked the opcode");
        let ty = take(tag::TYPE).and_then(|item| match &raw.items[item as usize] {
            Operand::Type(ty) => Some(ty),
            _ => None,
        });
        RawInst { op, origin: Origin(origin), ty, result: take(tag::RESULT), tags, words }
    })
}

pub fn decode(raw: &RawFunction) -> Result<Function> {
    let mut function = Function::new(raw.symbol.clone());
    (function.control, function.decorations) = (raw.control, raw.decorations.clone());
    function.values.reserve(raw.locals as usize);
    let locals = Vec::with_capacity(raw.locals as usize);
    let mut decoder = Decoder { raw, function, locals, arguments: FxHashMap::default() };
    decoder.define_locals()?;
    decoder.gather_phis()?;
    decoder.blocks()?;
    Ok(decoder.function)
}

/// How many parts a composite of one repeated part is spelled out as, unless that is too many.
pub fn replicas(ty: &Type) -> Option<usize> {
    match ty.kind {
        TypeKind::CooperativeMatrix { .. } => Some(1),
        _ => ty.part_count().filter(|count| *count <= 4096).map(|count| count as usize),
    }
}

struct Decoder<'a> {
    raw: &'a Raw,
    function: Function,
    /// What each local id stands for. The result of a void call stands for nothing.
    locals: Vec<Option<Operand>>,
    /// What each edge, from and to, passes to the phis of its target.
    arguments: FxHashMap<(u32, u32), Vec<Operand>>,
}

impl Decoder<'_> {
    fn define_locals(&mut self) -> Result<()> {
        let (mut blocks, mut params) = (0, self.function.params().to_vec().into_iter());
        for inst in instructions(self.raw).filter(|inst| inst.result.is_some()) {
            let local = match (inst.op, inst.ty, inst.tags) {
                (Spv::Label, ..) => {
                    blocks += 1;
                    Some(Operand::Block(blocks - 1))
                }
                (Spv::FunctionParameter, ty, _) => {
                    let param =
                        params.next().filter(|p| blocks == 0 && ty == Some(self.function.ty(*p)));
                    Some(
                        param.ok_or_else(|| inst.error("does not fit the function's type"))?.into(),
                    )
                }
                (Spv::FunctionCall | Spv::ExtInst, Some(ty), _) if ty.is_void() => None,
                (Spv::Undef, Some(ty), _) if !ty.is_void() => Some(Const::undef(ty).into()),
                (Spv::AccessChain | Spv::InBoundsAccessChain, Some(ty), [tag::ITEM])
                    if self.raw.items[inst.words[0] as usize]
                        .global()
                        .is_some_and(|g| g.pointer == *ty) =>
                {
                    Some(self.raw.items[inst.words[0] as usize].clone())
                }
                (_, Some(ty), _) if inst.op != Spv::Function => {
                    Some(self.function.new_value(ty.clone()).into())
                }
                _ => return Err(inst.error("cannot stand inside a function")),
            };
            self.locals.push(local);
        }
        if params.next().is_some() {
            let message = "a function has fewer `OpFunctionParameter`s than its type says";
            return Err(Diagnostic::error(Code::InvalidSpirv, message).or_at(Origin(0)));
        }
        self.function.blocks.resize_with(blocks.max(1) as usize, Block::default);
        for (local, name, decorations) in &self.raw.annotations {
            if let Some(Operand::Value(value)) = self.locals[*local as usize] {
                self.function.values[value].decorations = decorations.clone();
                self.function.names.extend(name.clone().map(|name| (value, name)));
            }
        }
        Ok(())
    }

    fn result(&self, inst: &RawInst) -> Option<Value> {
        self.locals[inst.result? as usize].as_ref()?.value()
    }

    fn operands(&self, inst: &RawInst) -> Result<Vec<Operand>> {
        let mut operands = Vec::with_capacity(inst.words.len());
        for (tag, word) in inst.tags.iter().zip(inst.words) {
            operands.push(match *tag {
                tag::WORD => Operand::Imm(*word),
                tag::ITEM => self.raw.items[*word as usize].clone(),
                _ => self.locals[*word as usize]
                    .clone()
                    .ok_or_else(|| inst.error("uses a void result"))?,
            });
        }
        Ok(operands)
    }

    fn gather_phis(&mut self) -> Result<()> {
        let mut block = u32::MAX;
        for inst in instructions(self.raw) {
            block = block.wrapping_add(u32::from(inst.op == Spv::Label));
            if inst.op != Spv::Phi {
                continue;
            }
            let (result, pairs) = (self.result(&inst), self.operands(&inst)?);
            let holder = self.function.blocks.get_mut(block as usize).filter(|_| block != 0);
            let params =
                &mut holder.ok_or_else(|| inst.error("cannot stand in the first block"))?.params;
            for pair in pairs.chunks(2) {
                let from = pair[1].block().filter(|_| pair[0].is_value());
                let from = from.ok_or_else(|| inst.error("needs pairs of a value and a block"))?;
                let arguments = self.arguments.entry((from, block)).or_default();
                // A block may be named once for each of its edges.
                if arguments.len() == params.len() {
                    arguments.push(pair[0].clone());
                }
            }
            params.extend(result);
        }
        Ok(())
    }

    fn blocks(&mut self) -> Result<()> {
        let mut open: Option<u32> = None;
        for raw in instructions(self.raw) {
            let block = match (raw.op, open) {
                (Spv::Label | Spv::FunctionEnd, Some(_)) => {
                    return Err(raw.error("comes before the block above it has ended"));
                }
                (Spv::Label, None) => {
                    open =
                        raw.result.and_then(|label| self.locals[label as usize].as_ref()?.block());
                    continue;
                }
                (Spv::FunctionParameter | Spv::FunctionEnd, _) => continue,
                (_, None) => return Err(raw.error("must stand in a block")),
                (_, Some(block)) => block,
            };
            if raw.op == Spv::Phi && !self.function.blocks[block as usize].insts.is_empty() {
                return Err(raw.error("must stand at the start of its block"));
            }
            let is_alias = raw.result.is_some_and(|id| {
                self.locals[id as usize].as_ref().is_some_and(|it| it.value().is_none())
            });
            if raw.op != Spv::Phi && !is_alias {
                let mut inst = self.instruction(&raw, block)?;
                self.expand_builtin(&raw, &mut inst, block)?;
                open.take_if(|_| inst.op.ends_block());
                self.function.blocks[block as usize].insts.push(inst);
            }
        }
        if self.function.is_import() != is_imported(&self.function.decorations) {
            let message = "a function must have a body, unless it is imported";
            return Err(Diagnostic::error(Code::InvalidSpirv, message).or_at(Origin(0)));
        }
        Ok(())
    }

    fn instruction(&mut self, raw: &RawInst, block: u32) -> Result<Inst> {
        let mut operands = self.operands(raw)?;
        let result = self.result(raw);
        let op = match (raw.op, &operands[..]) {
            (Spv::FunctionCall, _) => Op::Call,
            (Spv::Return | Spv::ReturnValue, _) => Op::Return,
            (Spv::SelectionMerge, _) => Op::SelectionMerge,
            (Spv::LoopMerge, _) => Op::LoopMerge,
            (Spv::Branch | Spv::BranchConditional | Spv::Switch, _) => {
                return self.branch(raw, block, &operands);
            }
            (Spv::ExtInst, [Operand::Str(set), Operand::Imm(number), ..]) => {
                match op_for(true, *number).filter(|_| **set == "GLSL.std.450") {
                    Some(op) => {
                        operands.drain(..2);
                        op
                    }
                    None => Op::OpaqueExt,
                }
            }
            // Two types of the module may be one of ours.
            (Spv::CopyLogical, [from]) if self.function.try_type_of(from) == raw.ty => {
                Op::CopyObject
            }
            (Spv::CompositeConstructReplicateEXT, [part])
                if raw.ty.and_then(replicas).is_some() =>
            {
                operands = vec![part.clone(); raw.ty.and_then(replicas).unwrap_or(0)];
                Op::CompositeConstruct
            }
            (op, _) => op_for(false, op as u32).unwrap_or_else(|| opaque(op, &mut operands)),
        };
        if let Some(result) = result.filter(|_| op.derives_from_base()) {
            self.follow_base(result, operands.first());
        }
        Ok(Inst { results: result.into_iter().collect(), ..Inst::new(op, operands, raw.origin) })
    }

    /// Puts what a built-in does in the place of a call of it.
    fn expand_builtin(&mut self, raw: &RawInst, call: &mut Inst, block: u32) -> Result<()> {
        let mut builtins = self.raw.builtins.iter();
        let Some((symbol, builtin)) = builtins.find(|it| Some(&it.0) == call.callee()) else {
            return Ok(());
        };
        call.operands.remove(0);
        let given = call.operands.iter().map(|operand| self.function.try_type_of(operand));
        if !given.eq(symbol.params.iter().map(Some)) || raw.ty != Some(&symbol.result) {
            return Err(raw.error("does not fit the type of its callee"));
        }
        match *builtin {
            Builtin::Op(op) => call.op = op,
            Builtin::Convert(conversion) => {
                let mut builder = Builder::new(&mut self.function, raw.origin);
                let write =
                    if self.raw.is_kernel { Conversion::decorated } else { Conversion::exact };
                call.operands[0] =
                    write(conversion, &mut builder, &call.operands[0], &symbol.result);
                call.op = Op::CopyObject;
                let written = builder.insts;
                self.function.blocks[block as usize].insts.extend(written);
            }
        }
        Ok(())
    }

    /// Keeps a result in step with what the split has changed in its base's type. A pointer into
    /// a `BufferBlock` says `Uniform`, where we say `StorageBuffer`, and an image may lack `Depth`.
    fn follow_base(&mut self, result: Value, base: Option<&Operand>) {
        let base = base.and_then(|base| self.function.try_type_of(base));
        let ty = self.function.ty(result);
        if let (Some(TypeKind::SampledImage(stated)), TypeKind::Image(image)) =
            (base.map(|it| &it.kind), &ty.kind)
            && stated.image() == Some(&shadekiln_ir::Image { depth: 1, ..image.clone() })
        {
            self.function.values[result].ty = stated.clone();
            return;
        }
        let base = base.and_then(Type::class);
        if let (
            Some(class @ StorageClass::StorageBuffer),
            TypeKind::Pointer { class: StorageClass::Uniform, target },
        ) = (base, &ty.kind)
        {
            let kind = TypeKind::Pointer { class, target: target.clone() };
            self.function.values[result].ty = Type::decorated(kind, ty.decorations.clone());
        }
    }

    fn branch(&self, raw: &RawInst, from: u32, given: &[Operand]) -> Result<Inst> {
        let (op, edges): (Op, Vec<(Option<Cases>, &Operand)>) = match (raw.op, given) {
            (Spv::Branch, [to]) => (Op::Branch, vec![(None, to)]),
            // Branch weights are only a hint, and no other target has them.
            (Spv::BranchConditional, [_, yes, no, ..]) => {
                (Op::CondBranch, vec![(None, yes), (None, no)])
            }
            (Spv::Switch, [_, default, cases @ ..]) => (Op::SwitchBranch, arms(default, cases)),
            _ => return Err(raw.error("has the wrong operands")),
        };
        let mut operands = given[..usize::from(op != Op::Branch)].to_vec();
        for (cases, target) in edges {
            let to = target.block().ok_or_else(|| raw.error("must go to a block"))?;
            let arguments = self.arguments.get(&(from, to)).map_or(&[][..], Vec::as_slice);
            if arguments.len() != self.function.blocks[to as usize].params.len() {
                return Err(raw.error("goes to a block with an `OpPhi` that has no value for it"));
            }
            operands.extend(cases.map(Operand::from).into_iter().chain([target.clone()]));
            operands.extend_from_slice(arguments);
        }
        Ok(Inst::new(op, operands, raw.origin))
    }
}

fn opaque(op: Spv, operands: &mut Vec<Operand>) -> Op {
    operands.insert(0, Operand::Imm(op as u32));
    Op::Opaque
}

/// One arm for each target, in the order of first mention. A default of its own comes last.
fn arms<'a>(default: &'a Operand, cases: &'a [Operand]) -> Vec<(Option<Cases>, &'a Operand)> {
    let (mut arms, mut by_target) = (Vec::new(), FxHashMap::default());
    let labelled = cases.chunks(3).map(|case| {
        let word = |at: usize| u64::from(case[at].imm().unwrap_or(0));
        (Some(word(0) | word(1) << 32), &case[2])
    });
    for (value, target) in labelled.chain([(None, default)]) {
        let arm = *by_target.entry(target).or_insert_with(|| {
            arms.push((Cases::default(), target));
            arms.len() - 1
        });
        arms[arm].0.values.extend(value);
        arms[arm].0.default |= value.is_none();
    }
    arms.into_iter().map(|(cases, target)| (Some(cases), target)).collect()
}
