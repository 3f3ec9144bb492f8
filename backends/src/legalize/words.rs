//! Reads and writes a buffer as plain words, where the target cannot state its layout.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Access, Const, Decorations, FingerprintSet, Function, Global, GlobalData, Inst, Interface,
    Member, Op, Operand, Result, Root, SummaryData, Type, TypeKind, layout,
};
use spirv::{Capability, Decoration, Scope, StorageClass};

use super::paths::{Memory, Path, rewrite_accesses};
use super::rewriter::{Outcome, Rewriter};
use super::{Context, Pass, unsupported};

/// Longer arrays are copied in a loop.
const MAX_UNROLLED: u32 = 16;
/// The rows of the largest uniform buffer, for one whose last array has no length.
const MAX_ROWS: u32 = 4096;

/// Each buffer, with the array of words that it becomes.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Words(Vec<(Global, Global)>);

/// `can_state` says whether the target can declare a buffer with its layout.
pub fn buffers_as_words(
    context: Context,
    mut can_state: impl FnMut(&Global) -> bool,
) -> Option<Pass> {
    use StorageClass::{PushConstant, StorageBuffer, Uniform};
    let mut buffers = Vec::new();
    for global in context.interface.globals.iter().map(|it| &it.global) {
        let is_buffer = matches!(global.class, Uniform | StorageBuffer | PushConstant)
            && global.content.innermost().is_block()
            && !global.loose
            && !global.pointer.is_opaque();
        if is_buffer && !can_state(global) {
            buffers.push((global.clone(), as_words(global)));
        }
    }
    (!buffers.is_empty()).then_some(Pass::Words(Words(buffers)))
}

fn as_words(global: &Global) -> Global {
    let block = global.content.innermost();
    let is_open = |member: &Member| matches!(member.ty.kind, TypeKind::Array { length: None, .. });
    let rows = match block.members().iter().any(is_open) {
        true => MAX_ROWS,
        false => layout::size(block, &Decorations::NONE).div_ceil(16).max(1),
    };
    // The elements of an array in a uniform buffer are 16 bytes apart.
    let (element, length, stride) = match global.class {
        StorageClass::StorageBuffer => (Type::u32(), None, 4),
        _ => (Type::u32().vector(4), Some(Const::u32(rows)), 16),
    };
    let stride = Decorations::NONE.with(Decoration::ArrayStride, &[stride]);
    let ty = Type::decorated(TypeKind::Array { element, length }, stride);
    let mut decorations = Decorations::NONE.with(Decoration::Offset, &[0]);
    let members = || block.members().iter().map(|member| &member.decorations);
    if global.class == StorageClass::StorageBuffer
        && members().all(|it| it.has(Decoration::NonWritable))
    {
        decorations = decorations.with(Decoration::NonWritable, &[]);
    }
    for demand in [Decoration::Coherent, Decoration::Volatile] {
        if members().any(|it| it.has(demand)) {
            decorations = decorations.with(demand, &[]);
        }
    }
    let TypeKind::Struct { name, .. } = &block.kind else { unreachable!("a block is a struct") };
    // With no instance name, the member is a name of the whole file.
    let member = if global.name.is_empty() { format!("{name}_words") } else { "words".into() };
    let kind = TypeKind::Struct {
        name: name.clone(),
        members: vec![Member { name: member.into(), ty, decorations }],
    };
    let content = crate::layout::with_innermost(
        &global.content,
        Type::decorated(kind, block.decorations.clone()),
    );
    // A narrow store reads its word, and the words are no longer a structured buffer.
    let decorations = global
        .decorations
        .retain(|it| !matches!(it, Decoration::NonReadable | Decoration::UserTypeGOOGLE));
    Global::new(GlobalData {
        pointer: content.pointer(global.class),
        content,
        decorations,
        ..(**global).clone()
    })
}

/// The scalars of fewer than 32 bits in a type.
fn narrow_scalars(ty: &Type) -> Vec<Type> {
    let (mut work, mut seen, mut found) = (vec![ty], FingerprintSet::default(), Vec::new());
    while let Some(ty) = work.pop().map(|ty| ty.innermost().scalar()) {
        if seen.insert(ty) {
            work.extend(ty.members().iter().map(|member| &member.ty));
            found.extend((1..32).contains(&ty.bits()).then(|| ty.clone()));
        }
    }
    found
}

impl Words {
    pub(super) fn replacement(&self, global: &Global) -> Option<&Global> {
        self.0.iter().find(|it| it.0 == *global).map(|it| &it.1)
    }

    /// Narrow numbers are now computed with, and not only loaded and stored.
    pub(super) fn declare_features(&self, interface: &mut Interface) {
        for scalar in self.0.iter().flat_map(|(old, _)| narrow_scalars(&old.content)) {
            interface.features.capabilities.insert(match scalar.bits() {
                8 => Capability::Int8,
                _ if scalar.is_float() => Capability::Float16,
                _ => Capability::Int16,
            });
        }
    }

    /// All atomics go to the one array now, and so do narrow stores.
    pub(super) fn note_atomics(&self, summary: &mut SummaryData) {
        for (old, new) in &self.0 {
            let Some(used) = summary.globals.iter_mut().find(|it| it.global == *new) else {
                continue;
            };
            if used.access.contains(Access::WRITE) && !narrow_scalars(&old.content).is_empty() {
                used.access |= Access::READ | Access::ATOMIC;
            }
            if used.access.contains(Access::ATOMIC) {
                let root = Root::Global(new.clone());
                summary.atomics.retain(|it| it.0 != root);
                summary.atomics.push((root, vec![0]));
            }
        }
    }

    pub(super) fn run(&self, function: &Function) -> Result<Option<Function>> {
        rewrite_accesses(function, self)
    }

    /// None for an array of buffers as a whole.
    fn place<'a>(&'a self, r: &mut Rewriter, path: &'a Path) -> Option<Place<'a>> {
        let (mut ty, mut descriptors) = (&path.global.content, 0);
        while ty.is_array() {
            path.indices.get(descriptors)?;
            (ty, descriptors) = (ty.part(0)?, descriptors + 1);
        }
        let words = self.replacement(&path.global).expect("paths start at replaced globals");
        let mut place = Place {
            path,
            words,
            descriptors,
            ty: ty.clone(),
            member: Decorations::NONE,
            is_column: false,
            fixed: 0,
            computed: None,
            alignment: 16,
        };
        for index in &path.indices[descriptors..] {
            place = place.step(r, index);
        }
        Some(place)
    }
}

/// A part of a buffer, by its bytes from the start.
#[derive(Clone)]
struct Place<'a> {
    path: &'a Path,
    words: &'a Global,
    /// How many of the path's indices choose among buffers.
    descriptors: usize,
    ty: Type,
    /// The decorations of the innermost member on the way, which hold the layout of a matrix.
    member: Decorations,
    is_column: bool,
    fixed: u32,
    /// The rest of the offset, in units of `alignment`.
    computed: Option<Operand>,
    /// A power of two, up to 16.
    alignment: u32,
}

fn number(value: u32) -> Operand {
    Const::u32(value).into()
}

/// `value op constant`, with no instruction where that changes nothing.
fn apply(r: &mut Rewriter, value: &Operand, op: Op, constant: u32) -> Operand {
    match (op, constant) {
        (Op::IAdd, 0) | (Op::IMul | Op::UDiv, 1) => value.clone(),
        _ => r.b.with_bits(op, value, constant.into()),
    }
}

impl Place<'_> {
    fn step(&self, r: &mut Rewriter, index: &Operand) -> Self {
        let mut part = self.clone();
        part.ty = self.ty.index(index).expect("the verifier checked the index").clone();
        part.is_column = self.ty.is_matrix();
        if let Some(member) = index.number().and_then(|at| self.ty.members().get(at as usize)) {
            part.fixed = self.fixed.wrapping_add(member.offset().unwrap_or(0));
            part.member = member.decorations.clone();
            return part;
        }
        let stride = layout::stride(&self.ty, &self.member, self.is_column);
        if let Some(index) = index.number() {
            part.fixed = self.fixed.wrapping_add((index as u32).wrapping_mul(stride));
            return part;
        }
        part.alignment = 1 << (self.alignment | stride).trailing_zeros();
        let index = r.resize(index, &Type::u32());
        let mut sum = apply(r, &index, Op::IMul, stride / part.alignment);
        if let Some(before) = &self.computed {
            let before = apply(r, before, Op::IMul, self.alignment / part.alignment);
            sum = r.b.same(Op::IAdd, &[&before, &sum]);
        }
        part.computed = Some(sum);
        part
    }

    /// The offset, and `more` bytes, in whole units of a power of two.
    fn quotient(&self, r: &mut Rewriter, more: u32, unit: u32) -> Operand {
        let fixed = self.fixed.wrapping_add(more);
        let Some(computed) = &self.computed else { return number(fixed / unit) };
        if self.alignment >= unit {
            let units = apply(r, computed, Op::IMul, self.alignment / unit);
            return apply(r, &units, Op::IAdd, fixed / unit);
        }
        let sum = apply(r, computed, Op::IAdd, fixed / self.alignment);
        apply(r, &sum, Op::UDiv, unit / self.alignment)
    }

    /// Which of the parts of `size` bytes it is within its unit.
    fn remainder(&self, r: &mut Rewriter, more: u32, size: u32, unit: u32) -> Operand {
        if self.alignment >= unit {
            return number(self.fixed.wrapping_add(more) % unit / size);
        }
        let parts = self.quotient(r, more, size);
        r.b.with_bits(Op::UMod, &parts, (unit / size).into())
    }

    /// A pointer to the word that lies `more` bytes on.
    fn word(&self, r: &mut Rewriter, more: u32) -> Operand {
        let mut indices = self.path.indices[..self.descriptors].to_vec();
        indices.push(number(0));
        if self.words.class == StorageClass::StorageBuffer {
            indices.push(self.quotient(r, more, 4));
        } else {
            indices.extend([self.quotient(r, more, 16), self.remainder(r, more, 4, 16)]);
        }
        self.path.pointer_into(r, self.words, &indices)
    }

    fn load_word(&self, r: &mut Rewriter, more: u32) -> Operand {
        let pointer = self.word(r, more);
        r.b.load(&pointer)
    }

    fn bits(&self) -> u32 {
        if self.ty.class().is_some() { 64 } else { self.ty.bits() }
    }

    /// The length of an array that is copied in a loop.
    fn long_length(&self, r: &mut Rewriter) -> Result<Option<Operand>> {
        match &self.ty.kind {
            TypeKind::Array { length: None, .. } => {
                Err(unsupported("a copy of all of an array that has no length"))
            }
            TypeKind::Array { length: Some(length), .. }
                if self.ty.part_count().is_none_or(|it| it > MAX_UNROLLED) =>
            {
                Ok(Some(r.resize(&length.clone().into(), &Type::u32())))
            }
            _ => Ok(None),
        }
    }

    fn load(&self, r: &mut Rewriter) -> Result<Operand> {
        r.check_growth()?;
        if let Some(length) = self.long_length(r)? {
            let copy = r.variable(&self.ty);
            r.count_to(length, |r, index| {
                let (value, target) = (self.step(r, index).load(r)?, r.b.access(&copy, &[index]));
                r.b.effect(Op::Store, &[&target, &value]);
                Ok(())
            })?;
            return Ok(r.b.load(&copy));
        } else if let Some(count) = self.ty.part_count() {
            let mut parts = Vec::new();
            for index in 0..count {
                parts.push(self.step(r, &number(index)).load(r)?);
            }
            return Ok(r.b.op_with(Op::CompositeConstruct, &self.ty, parts));
        }
        let (ty, word) = (&self.ty, self.load_word(r, 0));
        Ok(match self.bits() {
            32 => r.b.bitcast(&word, ty),
            64 => {
                let high = self.load_word(r, 4);
                let pair = r.b.op(Op::CompositeConstruct, &Type::u32().vector(2), &[&word, &high]);
                r.b.bitcast(&pair, ty)
            }
            bits @ (8 | 16) => {
                let (parts, lane) =
                    (r.b.bitcast(&word, &ty.vector(32 / bits)), self.remainder(r, 0, bits / 8, 4));
                match lane.number() {
                    Some(lane) => r.b.extract(&parts, lane as u32),
                    None => r.b.op(Op::VectorExtractDynamic, ty, &[&parts, &lane]),
                }
            }
            _ => return Err(unsupported(format_args!("a `{ty}` in a buffer of this layout"))),
        })
    }

    fn store(&self, r: &mut Rewriter, value: &Operand) -> Result<()> {
        r.check_growth()?;
        if let Some(length) = self.long_length(r)? {
            let copy = r.variable(&self.ty);
            r.b.effect(Op::Store, &[&copy, value]);
            return r.count_to(length, |r, index| {
                let source = r.b.access(&copy, &[index]);
                let part = r.b.load(&source);
                self.step(r, index).store(r, &part)
            });
        } else if let Some(count) = self.ty.part_count() {
            for index in 0..count {
                let part = r.b.extract(value, index);
                self.step(r, &number(index)).store(r, &part)?;
            }
            return Ok(());
        }
        match self.bits() {
            32 => {
                let (target, word) = (self.word(r, 0), r.b.bitcast(value, &Type::u32()));
                r.b.effect(Op::Store, &[&target, &word]);
            }
            64 => {
                let pair = r.b.bitcast(value, &Type::u32().vector(2));
                for half in 0..2 {
                    let (target, word) = (self.word(r, 4 * half), r.b.extract(&pair, half));
                    r.b.effect(Op::Store, &[&target, &word]);
                }
            }
            bits @ (8 | 16) => self.store_narrow(r, value, bits),
            _ => {
                return Err(unsupported(format_args!(
                    "a `{}` in a buffer of this layout",
                    self.ty
                )));
            }
        }
        Ok(())
    }

    /// By atomics, since other invocations may be writing the rest of the word.
    fn store_narrow(&self, r: &mut Rewriter, value: &Operand, bits: u32) {
        let (word, ones) = (Type::u32(), u32::MAX >> (32 - bits));
        let lane = self.remainder(r, 0, bits / 8, 4);
        let mask = match lane.number() {
            Some(lane) => number(ones << (lane as u32 * bits)),
            None => {
                let shift = apply(r, &lane, Op::IMul, bits);
                r.b.same(Op::ShiftLeftLogical, &[&number(ones), &shift])
            }
        };
        let repeated = r.b.splat(value, 32 / bits);
        let repeated = r.b.bitcast(&repeated, &word);
        let (field, others) =
            (r.b.same(Op::BitwiseAnd, &[&repeated, &mask]), r.b.same(Op::Not, &[&mask]));
        let (target, scope, relaxed) = (self.word(r, 0), number(Scope::Device as u32), number(0));
        r.b.op(Op::AtomicAnd, &word, &[&target, &scope, &relaxed, &others]);
        r.b.op(Op::AtomicOr, &word, &[&target, &scope, &relaxed, &field]);
    }

    fn atomic(&self, r: &mut Rewriter, inst: &Inst) -> Result<Outcome> {
        let is_arithmetic =
            matches!(inst.op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
        if self.bits() != 32 || !self.ty.is_scalar() || is_arithmetic {
            return Err(unsupported(format_args!(
                "this atomic on a `{}` in a buffer of this layout",
                self.ty
            )));
        }
        let (mut operands, word) = (inst.operands.clone(), Type::u32());
        operands[0] = self.word(r, 0);
        let first_value = if inst.op == Op::AtomicCompareExchange { 4 } else { 3 };
        for value in &mut operands[first_value..] {
            *value = r.b.bitcast(value, &word);
        }
        if inst.results.is_empty() {
            r.b.effect(inst.op, &operands.iter().collect::<Vec<_>>());
            return Ok(Outcome::Remove);
        }
        let before = r.b.op_with(inst.op, &word, operands);
        Ok(Outcome::Gives(r.b.bitcast(&before, &self.ty)))
    }

    /// Of the array that is this member of the block.
    fn length(&self, r: &mut Rewriter, member: u32, ty: &Type) -> Operand {
        let array = &self.ty.members()[member as usize];
        let (offset, stride) = (array.offset().unwrap_or(0), array.ty.stride().unwrap_or(4).max(1));
        let block = self.path.pointer_into(r, self.words, &self.path.indices);
        let words = r.b.op(Op::ArrayLength, &Type::u32(), &[&block, &Operand::Imm(0)]);
        let mut bytes = apply(r, &words, Op::IMul, 4);
        if offset != 0 {
            bytes = r.b.with_bits(Op::ISub, &bytes, offset.into());
        }
        let length = apply(r, &bytes, Op::UDiv, stride);
        r.resize(&length, ty)
    }
}

impl Memory for Words {
    fn replaces(&self, global: &Global) -> bool {
        self.replacement(global).is_some()
    }

    fn load(&self, r: &mut Rewriter, path: &Path) -> Result<Operand> {
        self.place(r, path).ok_or_else(|| unsupported("an array of buffers as a whole"))?.load(r)
    }

    fn store(&self, r: &mut Rewriter, path: &Path, value: &Operand) -> Result<()> {
        self.place(r, path)
            .ok_or_else(|| unsupported("an array of buffers as a whole"))?
            .store(r, value)
    }

    fn other(&self, r: &mut Rewriter, inst: &mut Inst, at: usize, path: &Path) -> Result<Outcome> {
        let is_storage = path.global.class == StorageClass::StorageBuffer;
        match self.place(r, path).filter(|_| at == 0 && is_storage) {
            Some(place) if inst.op.access(0).contains(Access::ATOMIC) => place.atomic(r, inst),
            Some(place) if inst.op == Op::ArrayLength => {
                let ty = r.result_type(inst);
                Ok(Outcome::Gives(place.length(r, inst.operands[1].imm().unwrap_or(0), &ty)))
            }
            _ => Err(unsupported("a pointer into a buffer of this layout that is passed on")),
        }
    }
}
