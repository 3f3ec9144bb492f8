//! Takes offsets and strides off the variables outside buffers, where Vulkan forbids them.
//!
//! Only what pointers point to changes. Values keep their types, and loads and stores convert.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Const, ConstKind, FingerprintMap, Function, Global, GlobalData, Member, Op, Operand, Pointee,
    Result, Shared, Symbol, SymbolData, Type, TypeKind, limits,
};
use spirv::{Decoration, StorageClass};

use super::rewriter::{Outcome, Rewriter, rewrite};

/// How a value is converted between two layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Copies {
    /// Before SPIR-V 1.4, where only workgroup memory has to be plain.
    ByParts,
    Logical,
}

/// The most parts that one instruction can be constructed from.
const MAX_PARTS: u32 = 60_000;

fn is_layout(decoration: Decoration) -> bool {
    use Decoration::{ArrayStride, Block, ColMajor, MatrixStride, Offset, RowMajor};
    matches!(decoration, ArrayStride | Block | ColMajor | MatrixStride | Offset | RowMajor)
}

struct Stripper {
    copies: Copies,
    types: FingerprintMap<Type, Type>,
}

impl Stripper {
    fn plain(&mut self, ty: &Type) -> Type {
        if !ty.is_array() && !ty.is_struct() {
            return ty.clone();
        } else if let Some(known) = self.types.get(ty) {
            return known.clone();
        }
        let mut kind = ty.kind.clone();
        match &mut kind {
            TypeKind::Array { element, .. } => *element = self.plain(element),
            TypeKind::Struct { members, .. } => {
                for Member { ty, decorations, .. } in members {
                    (*ty, *decorations) = (self.plain(ty), decorations.retain(|it| !is_layout(it)));
                }
            }
            _ => {}
        }
        let is_same = kind == ty.kind && !ty.decorations.iter().any(|it| is_layout(it.0));
        let plain = if is_same {
            ty.clone()
        } else {
            Type::decorated(kind, ty.decorations.retain(|it| !is_layout(it)))
        };
        self.types.insert(ty.clone(), plain.clone());
        plain
    }

    /// None unless it is a pointer that has to change.
    fn pointer(&mut self, ty: &Type) -> Option<Type> {
        let TypeKind::Pointer { class, target: Pointee::Direct(target) } = &ty.kind else {
            return None;
        };
        let is_affected = match class {
            StorageClass::Workgroup => true,
            StorageClass::Function | StorageClass::Private => self.copies == Copies::Logical,
            _ => false,
        };
        if !is_affected || !(target.is_array() || target.is_struct()) {
            return None;
        }
        let plain = self.plain(target);
        (plain != *target).then(|| plain.pointer(*class))
    }

    fn constant(&mut self, constant: &Const) -> Const {
        let ty = self.plain(&constant.ty);
        match &constant.kind {
            _ if ty == constant.ty => constant.clone(),
            ConstKind::Composite(parts) => {
                Const::composite(&ty, parts.iter().map(|it| self.constant(it)).collect())
            }
            kind => Const::new(ty, kind.clone()),
        }
    }

    fn global(&mut self, global: &Global) -> Option<Global> {
        let pointer = self.pointer(&global.pointer)?;
        let mut initializer = global.initializer.clone();
        if let Some(Operand::Const(first)) = &mut initializer {
            *first = self.constant(first);
        }
        let content = self.plain(&global.content);
        Some(Global::new(GlobalData { pointer, content, initializer, ..(**global).clone() }))
    }

    fn symbol(&mut self, symbol: &Symbol) -> Symbol {
        let params: Vec<Type> =
            symbol.params.iter().map(|ty| self.pointer(ty).unwrap_or(ty.clone())).collect();
        let result = self.pointer(&symbol.result).unwrap_or(symbol.result.clone());
        if params == symbol.params && result == symbol.result {
            return symbol.clone();
        }
        // Overloads may differ in nothing but a layout.
        let twin = symbol.fingerprint().to_u128() as u32;
        Shared::new(SymbolData { name: symbol.name.clone(), twin, params, result })
    }

    fn convert(&self, r: &mut Rewriter, value: &Operand, ty: &Type) -> Result<Operand> {
        if r.b.type_of(value) == *ty {
            return Ok(value.clone());
        } else if self.copies == Copies::Logical {
            return Ok(r.b.op(Op::CopyLogical, ty, &[value]));
        }
        r.check_growth()?;
        let Some(count) = ty.part_count().filter(|count| *count <= MAX_PARTS) else {
            let error =
                limits::exceeded("the length of an array that is copied as a whole", MAX_PARTS);
            return Err(error.help("use `vulkan1.2` or later"));
        };
        let mut parts = Vec::new();
        for index in 0..count {
            let part = r.b.extract(value, index);
            parts.push(self.convert(r, &part, ty.part(index).expect("it has this many parts"))?);
        }
        Ok(r.b.op_with(Op::CompositeConstruct, ty, parts))
    }
}

impl Copies {
    fn stripper(self) -> Stripper {
        Stripper { copies: self, types: FingerprintMap::default() }
    }

    pub(super) fn global(self, global: &Global) -> Option<Global> {
        self.stripper().global(global)
    }

    pub(super) fn run(self, function: &Function) -> Result<Option<Function>> {
        let mut stripper = self.stripper();
        let mut is_needed = function.values.values().any(|it| stripper.pointer(&it.ty).is_some());
        function.walk(|inst| {
            let mut globals = inst.operands.iter().filter_map(Operand::global);
            is_needed = is_needed || globals.any(|it| stripper.pointer(&it.pointer).is_some());
        });
        if !is_needed {
            return Ok(None);
        }
        let mut retyped = function.clone();
        retyped.symbol = stripper.symbol(&function.symbol);
        for value in retyped.values.values_mut() {
            value.ty = stripper.pointer(&value.ty).unwrap_or(value.ty.clone());
        }
        rewrite(&retyped, |r, inst| {
            for operand in &mut inst.operands {
                match operand {
                    Operand::Global(global) => {
                        *global = stripper.global(global).unwrap_or(global.clone())
                    }
                    Operand::Callee(symbol) => *symbol = stripper.symbol(symbol),
                    _ => {}
                }
            }
            let pointee = |r: &Rewriter, at: usize| r.b.type_of(&inst.operands[at]).pointee();
            match inst.op {
                Op::Variable => {
                    let content = r.result_type(inst).pointee();
                    if let Some(Operand::Const(first)) = inst.operands.get_mut(1)
                        && content.is_some_and(|content| content != first.ty)
                    {
                        *first = stripper.constant(first);
                    }
                }
                Op::Load
                    if let Some(stored) = pointee(r, 0).filter(|it| *it != r.result_type(inst)) =>
                {
                    let (value, ty) = (
                        r.b.op_with(Op::Load, &stored, inst.operands.clone()),
                        r.result_type(inst),
                    );
                    return stripper.convert(r, &value, &ty).map(Outcome::Gives);
                }
                Op::Store if let Some(stored) = pointee(r, 0) => {
                    inst.operands[1] = stripper.convert(r, &inst.operands[1], &stored)?;
                }
                Op::CopyMemory
                    if let Some(stored) =
                        pointee(r, 0).filter(|_| pointee(r, 0) != pointee(r, 1)) =>
                {
                    let value = r.b.load(&inst.operands[1]);
                    let value = stripper.convert(r, &value, &stored)?;
                    r.b.effect(Op::Store, &[&inst.operands[0], &value]);
                    return Ok(Outcome::Remove);
                }
                _ => {}
            }
            Ok(Outcome::Keep)
        })
    }
}
