//! Says on each access what the declarations say of it, as Vulkan's memory model wants.
//!
//! Under that model no variable is coherent by itself, not even a `shared` one. Whether a unit has
//! the model is known only once all its functions are.

use rustc_hash::FxHashMap;
use shadekiln_ir::{Const, Decorations, Function, Inst, Op, Operand, Stage, Value};
use spirv::{Decoration, ImageOperands, MemoryAccess, MemorySemantics, Scope, StorageClass};

/// Who must see what goes through a pointer or an image.
#[derive(Clone, Copy, Default)]
struct Sharing {
    scope: Option<Scope>,
    is_volatile: bool,
}

struct Marker {
    stage: Stage,
    /// The scope of what is declared `coherent`.
    coherent: Scope,
    known: FxHashMap<Value, Sharing>,
}

impl Marker {
    fn declared(&self, mut sharing: Sharing, decorations: &Decorations) -> Sharing {
        if decorations.has(Decoration::Coherent) {
            sharing.scope = Some(self.coherent);
        }
        sharing.is_volatile |= decorations.has(Decoration::Volatile);
        sharing
    }

    fn sharing(&self, operand: &Operand) -> Sharing {
        let Some(global) = operand.global() else {
            return operand
                .value()
                .and_then(|value| self.known.get(&value).copied())
                .unwrap_or_default();
        };
        let scope = (global.class == StorageClass::Workgroup).then_some(Scope::Workgroup);
        self.declared(Sharing { scope, is_volatile: false }, &global.decorations)
    }

    fn mark(&mut self, function: &Function, inst: &mut Inst) {
        let Some(first) = inst.operands.first() else { return };
        let mut sharing = self.sharing(first);
        let content = function.try_type_of(first).and_then(|ty| ty.pointee());
        // The position of the mask, and whether the access writes.
        let (at, writes) = match inst.op {
            _ if inst.op == Op::AccessChain
                || inst.op == Op::Load && content.as_ref().is_some_and(|ty| ty.is_handle()) =>
            {
                let mut ty = content.as_ref();
                for index in &inst.operands[1..] {
                    if let Some(member) = ty
                        .zip(index.number())
                        .and_then(|(ty, index)| ty.members().get(index as usize))
                    {
                        sharing = self.declared(sharing, &member.decorations);
                    }
                    ty = ty.and_then(|ty| ty.index(index));
                }
                self.known.insert(inst.results[0], sharing);
                return;
            }
            Op::ControlBarrier
                if self.stage == Stage::TessControl && inst.operands[2].number() == Some(0) =>
            {
                let semantics = MemorySemantics::OUTPUT_MEMORY | MemorySemantics::ACQUIRE_RELEASE;
                inst.operands.splice(
                    1..,
                    [Scope::Workgroup as u32, semantics.bits()].map(|word| Const::u32(word).into()),
                );
                return;
            }
            Op::Load => (1, false),
            Op::Store => (2, true),
            Op::ImageRead | Op::ImageSparseRead => (2, false),
            Op::ImageWrite => (3, true),
            Op::CooperativeMatrixLoadKHR => (3, false),
            Op::CooperativeMatrixStoreKHR => (4, true),
            _ => return,
        };
        let [volatile, available, visible, shared] = if inst.op.image_operands_at().is_some() {
            [
                ImageOperands::VOLATILE_TEXEL,
                ImageOperands::MAKE_TEXEL_AVAILABLE,
                ImageOperands::MAKE_TEXEL_VISIBLE,
                ImageOperands::NON_PRIVATE_TEXEL,
            ]
            .map(|it| it.bits())
        } else {
            [
                MemoryAccess::VOLATILE,
                MemoryAccess::MAKE_POINTER_AVAILABLE,
                MemoryAccess::MAKE_POINTER_VISIBLE,
                MemoryAccess::NON_PRIVATE_POINTER,
            ]
            .map(|it| it.bits())
        };
        let mut mask = if sharing.is_volatile { volatile } else { 0 };
        if sharing.scope.is_some() {
            mask |= shared | if writes { available } else { visible };
        }
        if mask != 0 {
            let stated = inst.operands.get(at).and_then(Operand::imm).unwrap_or(0);
            inst.operands.resize(inst.operands.len().max(at + 1), Operand::Imm(0));
            inst.operands[at] = Operand::Imm(stated | mask);
            inst.operands.extend(sharing.scope.map(|scope| Const::u32(scope as u32).into()));
        }
    }
}

pub fn mark_accesses(function: &Function, stage: Stage, coherent: Scope) -> Function {
    let mut marker = Marker { stage, coherent, known: FxHashMap::default() };
    let mut marked = function.clone();
    marked.walk_mut(|inst| marker.mark(function, inst));
    marked
}
