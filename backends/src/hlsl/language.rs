//! HLSL's answers to what the shared emitter asks.

use std::fmt::Display;

use shadekiln_ir::{Const, ConstKind, Decorations, Global, Result, Type, TypeKind, sign_extend};
use spirv::Decoration;

use super::types::registers;
use super::{Hlsl, reserved};
use crate::text::{
    Declared, Emitter, Expr, Hint, Ident, Language, Pointer, Reserved, Site, Syntax, call,
    float_digits, int_digits,
};

impl Language for Hlsl<'_> {
    const SYNTAX: Syntax = Syntax {
        main: "shader_main",
        wgsl_statements: false,
        fallthrough: false,
        continue_in_switch: false,
        short_circuits: false,
        promotes_integers: false,
        copies_arguments: true,
        assumes_finite: true,
    };

    const LEAKS_COUNTERS: bool = true;
    const ANALYZES_LOOPS: bool = true;
    const HAS_ORDERED_NOT_EQUAL: bool = true;

    fn reserved() -> &'static Reserved {
        &reserved::RESERVED
    }

    fn name(&self, version: Option<u32>) -> String {
        version.map_or("HLSL".into(), |it| format!("shader model {}.{}", it / 10, it % 10))
    }

    fn pinned_version(&self) -> Option<u32> {
        self.plan.version
    }

    fn type_name(e: &mut Emitter<Self>, ty: &Type) -> Result<String> {
        e.plain_type(ty)
    }

    fn declaration(
        e: &mut Emitter<Self>,
        _: Declared,
        ty: &Type,
        name: &dyn Display,
        decorations: &Decorations,
    ) -> Result<String> {
        e.make_room(ty)?;
        let precise = if decorations.has(Decoration::NoContraction) { "precise " } else { "" };
        Ok(format!("{precise}{}", e.typed(ty, name)?))
    }

    fn scalar(e: &mut Emitter<Self>, ty: &Type, bits: u64) -> Result<Expr> {
        let name = e.plain_type(ty)?;
        Ok(match (&ty.kind, ty.bits()) {
            (TypeKind::Bool, _) => Expr::atom(bits != 0),
            (TypeKind::Float { .. }, width) => match (float_digits(ty, bits), width) {
                (Some(digits), 16) => call!(name, digits),
                (Some(digits), _) => Expr::atom(digits + if width == 32 { "f" } else { "L" }),
                (None, _) => {
                    let single = (shadekiln_ir::float::to_f64(bits, width) as f32).to_bits();
                    e.convert(call!("asfloat", format!("{single:#x}u")), &Type::f32(), ty)?
                }
            },
            (_, 16) => call!(name, int_digits(ty, bits)),
            (_, width) => {
                let long = if width == 64 { "ll" } else { "" };
                // The lowest number is not the negation of a literal.
                match ty.is_signed() {
                    true if sign_extend(bits, width) == i64::MIN >> (64 - width) => {
                        call!(name, format!("{bits:#x}u{long}"))
                    }
                    true => Expr::atom(int_digits(ty, bits) + long),
                    false => Expr::atom(format!("{}u{long}", int_digits(ty, bits))),
                }
            }
        })
    }

    fn define_constant(e: &mut Emitter<Self>, constant: &Const, name: Ident) -> Result<String> {
        e.make_room(&constant.ty)?;
        let was_in_constant = std::mem::replace(&mut e.language.is_in_constant, true);
        let value = e.initializer(constant);
        e.language.is_in_constant = was_in_constant;
        let (value, typed) = (value?, e.typed(&constant.ty, &name)?);
        let ConstKind::Spec { id, .. } = constant.kind else {
            return Ok(format!("static const {typed} = {value};"));
        };
        let switch = e.constant_macro(id);
        Ok(format!(
            "#ifndef {switch}\n#define {switch} {value}\n#endif\nstatic const {typed} = {switch};"
        ))
    }

    fn zero(e: &mut Emitter<Self>, ty: &Type) -> Result<Option<Expr>> {
        let name = e.plain_type(ty)?;
        Ok(Some(Expr::cast(name, 0)).filter(|_| !ty.is_array() || ty.part_count().is_none()))
    }

    /// Clearing a large array costs time, and compilers do not follow what is in one anyway.
    fn first_value(e: &mut Emitter<Self>, ty: &Type) -> Result<Option<Expr>> {
        if registers(ty) > 64 || ty.innermost().kind == TypeKind::RayQuery {
            return Ok(None);
        } else if !ty.is_array() || ty.part_count().is_some() {
            return e.constant(&Const::zero(ty)).map(Some);
        }
        Ok(Some(Expr::cast(e.plain_type(ty.innermost())? + &e.brackets(ty)?, 0)))
    }

    fn bitcast(e: &mut Emitter<Self>, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        e.bitcast(value, from, to)
    }

    fn construct(e: &mut Emitter<Self>, ty: &Type, parts: Vec<Expr>) -> Result<Expr> {
        if ty.is_array() || ty.is_struct() {
            let braces = Self::construct_constant(e, ty, parts)?;
            return if e.language.is_in_constant { Ok(braces) } else { e.temporary(ty, braces) };
        }
        let name = e.plain_type(ty)?;
        Ok(if parts.len() == 1 { Expr::cast(name, &parts[0]) } else { Expr::call(name, parts) })
    }

    fn construct_constant(e: &mut Emitter<Self>, ty: &Type, parts: Vec<Expr>) -> Result<Expr> {
        match &parts[..] {
            _ if !ty.is_array() && !ty.is_struct() => Self::construct(e, ty, parts),
            [] => Ok(Expr::braces("{ ", vec![Expr::atom(0)], " }")),
            _ => Ok(Expr::braces("{ ", parts, " }")),
        }
    }

    fn shift_right(e: &mut Emitter<Self>, value: Expr, count: Expr, ty: &Type) -> Result<Expr> {
        // Older compilers let an unsigned count make the shift a logical one.
        Ok(Expr::binary(value, ">>", e.convert(count, &ty.with_scalar(&Type::u32()), ty)?))
    }

    fn select(e: &mut Emitter<Self>, operands: [Expr; 3], by: &Type, ty: &Type) -> Result<Expr> {
        let [condition, then, otherwise] = operands;
        if ty.is_array() || ty.is_struct() {
            let chosen = e.variable(ty, "", Some(otherwise))?;
            e.when(condition, |e| {
                e.assign(chosen.clone(), then);
                Ok(())
            })?;
            return Ok(chosen);
        } else if by.is_scalar() {
            return Ok(Expr::conditional(condition, then, otherwise));
        }
        // HLSL 2018 has only `?:` for this, and 2021 only `select`.
        let params = [("condition", by), ("a", ty), ("b", ty)];
        let helper = e.helper("choose", (), &params, ty, |e, p| {
            let lane =
                |at| Expr::conditional(p[0].lane(by, at), p[1].lane(ty, at), p[2].lane(ty, at));
            e.by_parts(ty, |_, at| Ok(lane(at))).map(Some)
        })?;
        Ok(call!(helper, condition, then, otherwise))
    }

    fn global(e: &mut Emitter<Self>, global: &Global, pointer: &Pointer) -> Result<(Expr, usize)> {
        match e.intrinsic_builtin(global)? {
            Some(value) => Ok((value, 0)),
            None => e.global_path(global, pointer),
        }
    }

    fn load(e: &mut Emitter<Self>, pointer: &Pointer) -> Result<Expr> {
        e.load_memory(pointer)
    }

    fn store(e: &mut Emitter<Self>, pointer: &Pointer, value: Expr) -> Result<()> {
        e.store_memory(pointer, value)
    }

    fn address(e: &mut Emitter<Self>, _: &Pointer, ty: &Type) -> Result<Expr> {
        Err(e.unsupported(if ty.is_logical_pointer() {
            "a variable pointer"
        } else {
            "buffer references"
        }))
    }

    fn hint(_: &mut Emitter<Self>, hint: Hint) -> Option<&'static str> {
        Some(match hint {
            Hint::Flatten => "[flatten]",
            Hint::DontFlatten => "[branch]",
            Hint::Unroll => "[unroll]",
            Hint::DontUnroll => "[loop]",
        })
    }

    fn instruction(e: &mut Emitter<Self>, site: &Site) -> Result<Option<Expr>> {
        e.lower(site)
    }
}
