//! Fixes the values of specialization constants, wherever they are used: in types too.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Code, Const, ConstKind, Declaration, Diagnostic, FingerprintMap, Function, Global, GlobalData,
    Interface, Member, Operand, Pointee, Result, Shared, Symbol, SymbolData, Type, TypeKind, eval,
    float,
};

/// The values to fix, by `SpecId`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Specialization {
    values: BTreeMap<u32, u64>,
    /// Whether all others are fixed too, at their defaults.
    fixes_all: bool,
}

impl Specialization {
    pub fn defaults() -> Specialization {
        Specialization { values: BTreeMap::new(), fixes_all: true }
    }

    /// Takes pairs of a name or an id, and a value. Those that the unit lacks are left out, as
    /// Vulkan leaves them out.
    pub fn new<'a>(
        interface: &Interface,
        given: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self> {
        let mut values = BTreeMap::new();
        for (key, text) in given {
            for constant in &interface.constants {
                if let ConstKind::Spec { id, .. } = constant.kind
                    && (constant.name.as_deref() == Some(key) || key.parse() == Ok(id))
                {
                    let misfit = || {
                        format!(
                            "the constant `{key}` is a `{}`, which `{text}` is not",
                            constant.ty
                        )
                    };
                    values.insert(
                        id,
                        parse(text, &constant.ty)
                            .ok_or_else(|| Diagnostic::error(Code::Config, misfit()))?,
                    );
                }
            }
        }
        Ok(Specialization { values, fixes_all: false })
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && !self.fixes_all
    }

    pub fn constant(&self, constant: &Const) -> Const {
        Rewriter::new(self).constant(constant)
    }

    /// The name that a function goes by once it is specialized.
    pub fn symbol(&self, symbol: &Symbol) -> Symbol {
        Rewriter::new(self).symbol(symbol)
    }

    pub fn function(&self, function: &Function) -> Result<Function> {
        let (mut rewriter, mut out) = (Rewriter::new(self), function.clone());
        out.symbol = rewriter.symbol(&out.symbol);
        out.values.values_mut().for_each(|value| value.ty = rewriter.ty(&value.ty));
        out.walk_mut(|inst| inst.operands = rewriter.operands(&inst.operands));
        rewriter.finish(out)
    }

    pub fn interface(&self, interface: &Interface) -> Result<Interface> {
        let (mut rewriter, mut out) = (Rewriter::new(self), interface.clone());
        out.constants.retain(|constant| rewriter.constant(constant).is_spec);
        out.globals
            .iter_mut()
            .for_each(|Declaration { global, .. }| *global = rewriter.global(global));
        for entry in &mut out.entry_points {
            entry.function = rewriter.symbol(&entry.function);
            entry.globals.iter_mut().for_each(|global| *global = rewriter.global(global));
            entry.modes.iter_mut().for_each(|mode| mode.1 = rewriter.operands(&mode.1));
            entry.workgroup_size.iter_mut().flatten().for_each(|side| *side = rewriter.count(side));
        }
        rewriter.finish(out)
    }
}

fn parse(text: &str, ty: &Type) -> Option<u64> {
    let count = 1i128 << ty.bits();
    let range = if ty.is_signed() { -count / 2..count / 2 } else { 0..count.max(2) };
    match text {
        _ if ty.is_float() => Some(float::to_bits(text.parse().ok()?, ty.bits())),
        "true" | "false" if ty.is_bool() => Some((text == "true").into()),
        _ => {
            text.parse().ok().filter(|value| range.contains(value)).map(|value: i128| value as u64)
        }
    }
}

struct Rewriter<'a> {
    specialization: &'a Specialization,
    types: FingerprintMap<Type, Type>,
    constants: FingerprintMap<Const, Const>,
    has_empty: bool,
}

impl<'a> Rewriter<'a> {
    fn new(specialization: &'a Specialization) -> Self {
        Rewriter {
            specialization,
            types: Default::default(),
            constants: Default::default(),
            has_empty: false,
        }
    }

    fn finish<T>(self, rewritten: T) -> Result<T> {
        let message = "these specialization constants make an array or a workgroup empty";
        if self.has_empty { Err(Diagnostic::error(Code::Config, message)) } else { Ok(rewritten) }
    }

    fn operands(&mut self, operands: &[Operand]) -> Vec<Operand> {
        let rewritten = operands.iter().map(|operand| match operand {
            Operand::Const(constant) => self.constant(constant).into(),
            Operand::Global(global) => self.global(global).into(),
            Operand::Type(ty) => self.ty(ty).into(),
            Operand::Callee(symbol) => Operand::Callee(self.symbol(symbol)),
            other => other.clone(),
        });
        rewritten.collect()
    }

    fn symbol(&mut self, symbol: &Symbol) -> Symbol {
        let params = symbol.params.iter().map(|ty| self.ty(ty)).collect();
        Shared::new(SymbolData { params, result: self.ty(&symbol.result), ..(**symbol).clone() })
    }

    fn global(&mut self, global: &Global) -> Global {
        Global::new(GlobalData {
            content: self.ty(&global.content),
            pointer: self.ty(&global.pointer),
            initializer: self.operands(global.initializer.as_slice()).pop(),
            ..(**global).clone()
        })
    }

    fn count(&mut self, count: &Const) -> Const {
        let count = self.constant(count);
        self.has_empty |= count.signed().is_some_and(|count| count <= 0);
        count.bits().map_or(count, |bits| Const::u32(bits as u32))
    }

    fn ty(&mut self, ty: &Type) -> Type {
        if let Some(done) = self.types.get(ty) {
            return done.clone();
        }
        let mut kind = ty.kind.clone();
        match &mut kind {
            TypeKind::Array { element, length } => {
                (*element, *length) =
                    (self.ty(element), length.as_ref().map(|length| self.count(length)));
            }
            TypeKind::Struct { members, .. } => {
                members.iter_mut().for_each(|Member { ty, .. }| *ty = self.ty(ty))
            }
            TypeKind::Pointer { target: Pointee::Direct(target), .. } => *target = self.ty(target),
            TypeKind::Pointer { target: Pointee::InGroup(group, _), .. } => {
                *group = Shared::new(group.iter().map(|member| self.ty(member)).collect());
            }
            TypeKind::CooperativeMatrix { scope, rows, columns, usage, .. } => {
                [scope, rows, columns, usage]
                    .into_iter()
                    .for_each(|part| *part = self.constant(part));
            }
            TypeKind::Opaque { operands, .. } => *operands = self.operands(operands),
            _ => return ty.clone(),
        }
        let done = Type::decorated(kind, ty.decorations.clone());
        self.types.insert(ty.clone(), done.clone());
        done
    }

    fn constant(&mut self, constant: &Const) -> Const {
        if let Some(done) = self.constants.get(constant) {
            return done.clone();
        }
        let (ty, mut kind) = (self.ty(&constant.ty), constant.kind.clone());
        let Specialization { values, fixes_all } = self.specialization;
        let fixed = match &mut kind {
            ConstKind::Spec { id, default } => {
                values.get(id).or(fixes_all.then_some(default)).map(|bits| Const::splat(&ty, *bits))
            }
            ConstKind::Composite(parts) => {
                parts.iter_mut().for_each(|part| *part = self.constant(part));
                None
            }
            ConstKind::Op { op, operands } => {
                *operands = self.operands(operands);
                eval::fold(*op, operands, &ty)
            }
            ConstKind::Opaque { operands, .. } => {
                *operands = self.operands(operands);
                None
            }
            _ => None,
        };
        let done = fixed.unwrap_or_else(|| {
            Const::named(ty, kind, constant.name.clone(), constant.decorations.clone())
        });
        self.constants.insert(constant.clone(), done.clone());
        done
    }
}
