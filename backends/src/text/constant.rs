//! Spells constants. Arrays, structs and specialization constants are defined once, by name.

use compact_str::format_compact;
use shadekiln_ir::{
    Code, Const, ConstKind, Decorations, Diagnostic, Inst, Interface, Op, Operand, Origin, Place,
    Result, Type, TypeKind, float, limits, sign_extend,
};

use super::{Emitter, Expr, Ident, Language, Section, Site};
use crate::Target;

/// The shortest digits that read back as this float, with no suffix. None unless it is finite.
pub fn float_digits(ty: &Type, bits: u64) -> Option<String> {
    let value = Some(float::to_f64(bits, ty.bits())).filter(|value| value.is_finite())?;
    Some(if ty.bits() == 64 { format!("{value:?}") } else { format!("{:?}", value as f32) })
}

/// The digits of an integer, with no suffix. What looks like a mask is in hexadecimal.
pub fn int_digits(ty: &Type, bits: u64) -> String {
    if ty.is_signed() {
        sign_extend(bits, ty.bits()).to_string()
    } else if bits >= 0xffff && !bits.is_multiple_of(100) {
        format!("{bits:#x}")
    } else {
        bits.to_string()
    }
}

impl<L: Language> Emitter<'_, L> {
    pub fn constant(&mut self, constant: &Const) -> Result<Expr> {
        let constant = &taken_apart(constant);
        let ty = &constant.ty;
        let is_zero = matches!(constant.kind, ConstKind::Null | ConstKind::Undef);
        if is_zero
            && !ty.is_scalar()
            && let Some(zero) = L::zero(self, ty)?
        {
            return Ok(zero);
        }
        let is_named = match constant.kind {
            // GLSL has none of specialization constants, so those are made where they are used.
            _ if ty.is_array() || ty.is_struct() => !constant.is_spec,
            ConstKind::Composite(_) if constant.is_spec => constant.name.is_some(),
            _ => constant.is_spec,
        };
        if is_named && self.language.can_name(constant) {
            return self.constant_name(constant).map(Ident::expr);
        }
        self.spell(constant, L::construct)
    }

    /// A float scalar or vector with this value in each lane.
    pub fn float(&mut self, ty: &Type, value: f64) -> Result<Expr> {
        self.constant(&Const::float(ty, value))
    }

    /// An integer or boolean scalar or vector with these bits in each lane.
    pub fn splat(&mut self, ty: &Type, bits: u64) -> Result<Expr> {
        self.constant(&Const::splat(ty, bits))
    }

    /// The name of a constant at file scope, whether or not it has been defined.
    pub fn name_of_constant(&mut self, constant: &Const) -> Ident {
        let name = match (constant.name.as_deref(), &constant.kind) {
            (Some(name), _) if !name.is_empty() => name.to_owned(),
            (_, ConstKind::Spec { id, .. }) => format!("constant_{id}"),
            _ if constant.ty.is_array() => "table".into(),
            _ => "constant".into(),
        };
        self.writer.global(constant, &name)
    }

    /// In HLSL and in GLSL without Vulkan, the host specializes by defining this.
    pub fn constant_macro(&mut self, id: u32) -> Ident {
        self.writer.spelled(&("macro", id), || format_compact!("SPECIALIZATION_CONSTANT_{id}"))
    }

    /// Defines the constant at file scope, unless that has been done.
    pub fn constant_name(&mut self, constant: &Const) -> Result<Ident> {
        let name = self.name_of_constant(constant);
        if self.writer.is_new(name) {
            let (statements, text) = self.collect(|e| L::define_constant(e, constant, name))?;
            if !statements.is_empty() {
                return Err(self.unsupported("this expression of specialization constants"));
            }
            self.writer.define(name, Section::Types, &text);
        }
        Ok(name)
    }

    /// The value in the definition of a constant: for a specialization constant, its default.
    pub fn initializer(&mut self, constant: &Const) -> Result<Expr> {
        if scalars(&constant.ty) > limits::CONSTANT_SIZE.into() {
            return Err(limits::exceeded("the size of a constant", limits::CONSTANT_SIZE));
        }
        self.spell(constant, L::construct_constant)
    }

    fn spell(&mut self, constant: &Const, construct: Construct<L>) -> Result<Expr> {
        let ty = &constant.ty;
        let parts: Vec<Const> = match &constant.kind {
            ConstKind::Scalar(bits) | ConstKind::Spec { default: bits, .. } => {
                return L::scalar(self, ty, *bits);
            }
            ConstKind::Op { op, operands } => {
                let inst = Inst::new(*op, operands.clone(), Origin::default());
                let site = Site { inst: &inst, ty, decorations: &Decorations::NONE };
                let value = L::instruction(self, &site)?;
                return value
                    .ok_or_else(|| self.unsupported(format!("{} in a constant", op.name())));
            }
            ConstKind::Opaque { opcode, .. } => {
                return Err(self.unsupported(format!("Op{opcode:?}")));
            }
            ConstKind::Composite(parts) => parts.clone(),
            _ if ty.is_scalar() => return L::scalar(self, ty, 0),
            _ => {
                let is_matrix = matches!(ty.kind, TypeKind::CooperativeMatrix { .. });
                let count = ty.part_count().or(is_matrix.then_some(1));
                let count =
                    count.ok_or_else(|| self.unsupported("a null constant of this type"))?;
                (0..count).filter_map(|index| constant.part(index)).collect()
            }
        };
        let is_splat = ty.is_vector() && parts.iter().all(|part| *part == parts[0]);
        let parts = parts.iter().take(if is_splat { 1 } else { parts.len() }).map(|part| {
            if part.is_spec { self.constant(part) } else { self.spell(part, construct) }
        });
        let parts = parts.collect::<Result<_>>()?;
        construct(self, ty, parts)
    }
}

/// Carries out an extraction or an insertion, which few languages allow in a constant.
fn taken_apart(constant: &Const) -> Const {
    let ConstKind::Op { op, operands } = &constant.kind else { return constant.clone() };
    let done = match (op, &operands[..]) {
        (Op::CompositeExtract, [Operand::Const(whole), path @ ..]) => {
            let part =
                path.iter().try_fold(whole.clone(), |it, at| taken_apart(&it).part(at.imm()?));
            part.map(|part| taken_apart(&part))
        }
        (Op::CompositeInsert, [Operand::Const(part), Operand::Const(whole), path @ ..]) => {
            inserted(whole, part, path)
        }
        _ => None,
    };
    done.unwrap_or_else(|| constant.clone())
}

fn inserted(whole: &Const, part: &Const, path: &[Operand]) -> Option<Const> {
    let Some((at, deeper)) = path.split_first() else { return Some(part.clone()) };
    let whole = taken_apart(whole);
    let parts = (0..whole.ty.part_count()?).map(|index| {
        let operands = vec![whole.clone().into(), Operand::Imm(index)];
        let extracted = ConstKind::Op { op: Op::CompositeExtract, operands };
        let old =
            whole.part(index).or(Some(Const::new(whole.ty.part(index)?.clone(), extracted)))?;
        if at.imm() == Some(index) { inserted(&old, part, deeper) } else { Some(old) }
    });
    Some(Const::composite(&whole.ty, parts.collect::<Option<_>>()?))
}

type Construct<L> = fn(&mut Emitter<L>, &Type, Vec<Expr>) -> Result<Expr>;

/// About how many scalars a value of this type has. It stops counting past the limit.
fn scalars(ty: &Type) -> u64 {
    match &ty.kind {
        TypeKind::Struct { members, .. } => members.iter().fold(1, |sum, member| {
            if sum > limits::CONSTANT_SIZE.into() {
                sum
            } else {
                sum.saturating_add(scalars(&member.ty))
            }
        }),
        _ => ty
            .part(0)
            .map_or(1, |part| scalars(part).saturating_mul(ty.part_count().unwrap_or(1).into())),
    }
}

/// Refuses a constant that has no default, for a target in which each needs one.
pub fn require_defaults(interface: &Interface, target: Target) -> Result<()> {
    let Some(constant) = interface.constants.iter().find(|it| it.is_required()) else {
        return Ok(());
    };
    let name = constant.name.clone().unwrap_or_default();
    let message = format!("`{name}` has no default, which `{target}` cannot express");
    Err(Diagnostic::error(Code::Unsupported, message)
        .label(Place::Declaration(name.clone()), "declared here")
        .help(format!("give it a default, or a value with `--specialize {name}=VALUE`")))
}
