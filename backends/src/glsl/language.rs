//! GLSL's answers to what the shared emitter asks.

use std::fmt::Display;

use shadekiln_ir::{
    Const, ConstKind, Decorations, Global, Op, Result, Symbol, Type, TypeKind, sign_extend,
};
use spirv::Decoration;

use super::es100::holds_array;
use super::{Dialect, Glsl, feature, reserved};
use crate::text::{
    Base, Declared, Emitter, Expr, Hint, Ident, Language, Pointer, Reserved, Site, Syntax, call,
    float_digits, int_digits,
};

impl Language for Glsl<'_> {
    /// GLSL knows a file by its number.
    fn line_directive(
        &self,
        position: &shadekiln_ir::debug::Position,
        file: &str,
    ) -> Option<String> {
        // In desktop GLSL before 330 the directive numbers its own line, and elsewhere the next.
        let line = position.line.saturating_sub(self.plan.is_before(330).into());
        Some(format!("#line {line} {} // {file}", position.file_number))
    }

    const SYNTAX: Syntax = Syntax {
        main: "main",
        wgsl_statements: false,
        fallthrough: true,
        continue_in_switch: true,
        short_circuits: true,
        promotes_integers: false,
        copies_arguments: true,
        assumes_finite: false,
    };

    fn is_main(&self, function: &Symbol) -> bool {
        function.display_name() == "main" || self.plan.control_entry.as_ref() == Some(function)
    }

    fn reserved() -> &'static Reserved {
        &reserved::RESERVED
    }

    fn reserved_in_members(&self) -> &'static Reserved {
        match self.plan.source {
            Some(source) if source.number == 100 && self.plan.dialect == Dialect::Es100 => {
                &reserved::NOTHING
            }
            Some(_) => &reserved::IN_MEMBERS,
            None => &reserved::RESERVED,
        }
    }

    fn name(&self, version: Option<u32>) -> String {
        let name = match self.plan.dialect {
            Dialect::Vulkan => "GLSL",
            Dialect::Desktop => "OpenGL's GLSL",
            Dialect::Es | Dialect::Es100 => "GLSL ES",
        };
        version.map_or(name.into(), |version| format!("{name} {version}"))
    }

    fn pinned_version(&self) -> Option<u32> {
        self.plan.version
    }

    fn type_name(e: &mut Emitter<Self>, ty: &Type) -> Result<String> {
        e.split_type(ty).map(|(element, brackets)| element + &brackets)
    }

    fn declaration(
        e: &mut Emitter<Self>,
        _: Declared,
        ty: &Type,
        name: &dyn Display,
        decorations: &Decorations,
    ) -> Result<String> {
        let typed = e.typed(ty, name, decorations)?;
        if !decorations.has(Decoration::NoContraction) {
            return Ok(typed);
        }
        e.need(feature::PRECISE).map(|()| format!("precise {typed}"))
    }

    fn scalar(e: &mut Emitter<Self>, ty: &Type, bits: u64) -> Result<Expr> {
        let name = e.scalar_names(ty)?.0;
        Ok(match (&ty.kind, ty.bits()) {
            (TypeKind::Bool, _) => Expr::atom(bits != 0),
            (TypeKind::Float { .. }, width) => match float_digits(ty, bits) {
                Some(digits) => Expr::atom(digits + ["hf", "", "lf"][width as usize / 32]),
                None => e.not_finite(ty, bits)?,
            },
            _ if let Some(value) = super::vendor::small_float(ty, bits) => {
                call!(name, format!("{value:?}"))
            }
            (_, 8) => call!(name, int_digits(ty, bits)),
            (_, width) => {
                let sign = if ty.is_signed() { "" } else { "u" };
                let suffix = ["s", "", "l"][width as usize / 32];
                // The lowest number is not the negation of a literal.
                match ty.is_signed() && sign_extend(bits, width) == i64::MIN >> (64 - width) {
                    true => call!(name, format!("{bits:#x}u{suffix}")),
                    false => Expr::atom(format!("{}{sign}{suffix}", int_digits(ty, bits))),
                }
            }
        })
    }

    fn define_constant(e: &mut Emitter<Self>, constant: &Const, name: Ident) -> Result<String> {
        let was_in_constant = std::mem::replace(&mut e.language.is_in_constant, true);
        let value = e.vendor_constant(constant).unwrap_or_else(|| e.initializer(constant));
        e.language.is_in_constant = was_in_constant;
        let (value, typed) = (value?, e.typed(&constant.ty, &name, &constant.decorations)?);
        Ok(match constant.kind {
            ConstKind::Spec { id, .. } if e.is_vulkan() => {
                format!("layout(constant_id = {id}) const {typed} = {value};")
            }
            ConstKind::Spec { id, .. } => {
                let switch = e.constant_macro(id);
                format!(
                    "#ifndef {switch}\n#define {switch} {value}\n#endif\nconst {typed} = {switch};"
                )
            }
            _ => format!("const {typed} = {value};"),
        })
    }

    fn zero(e: &mut Emitter<Self>, ty: &Type) -> Result<Option<Expr>> {
        match &ty.kind {
            TypeKind::Pointer { .. } => {
                e.need(feature::REFERENCE_PAIRS)?;
                Ok(Some(call!(e.type_name(ty)?, call!("uvec2", "0u"))))
            }
            // Its length can change, so no list of zeros will do.
            TypeKind::Array { element, length: Some(length) }
                if length.is_spec && !e.language.is_in_constant =>
            {
                let helper = e.helper("zeros", (), &[], ty, |e, _| {
                    let (array, zero) =
                        (e.variable(ty, "array", None)?, e.constant(&Const::zero(element))?);
                    let length = e.value_as(&length.clone().into(), &Type::u32())?;
                    e.count_to(length, |e, index| {
                        e.assign(array.clone().index(index), zero);
                        Ok(())
                    })?;
                    Ok(Some(array))
                })?;
                Ok(Some(call!(helper)))
            }
            _ => Ok(None),
        }
    }

    fn construct(e: &mut Emitter<Self>, ty: &Type, mut parts: Vec<Expr>) -> Result<Expr> {
        if !e.plan().has_array_values() && holds_array(ty) {
            return e.construct_unrolled(ty, parts);
        } else if parts.is_empty() {
            parts.push(Expr::atom(0));
        }
        Ok(Expr::call(e.type_name(ty)?, parts))
    }

    fn compare(e: &mut Emitter<Self>, a: Expr, operator: &str, b: Expr, ty: &Type) -> Result<Expr> {
        let name = match operator {
            _ if ty.is_scalar() && ty.is_float() => return Ok(Expr::binary(a, operator, b)),
            _ if ty.is_scalar() => return Ok(Expr::comparison(a, operator, b, true)),
            _ if e.language.is_in_constant => {
                let lane = |_: &mut Emitter<Self>, at| {
                    Ok(Expr::binary(a.lane(ty, at), operator, b.lane(ty, at)))
                };
                return e.by_parts(&ty.with_scalar(&Type::bool()), lane);
            }
            "==" => "equal",
            "!=" => "notEqual",
            "<" => "lessThan",
            "<=" => "lessThanEqual",
            ">" => "greaterThan",
            _ => "greaterThanEqual",
        };
        Ok(call!(name, a, b))
    }

    fn can_name(&self, constant: &Const) -> bool {
        self.plan.has_array_values() || !holds_array(&constant.ty)
    }

    fn can_assign(&self, ty: &Type) -> bool {
        match &ty.kind {
            TypeKind::Array { length: Some(length), element } => {
                !length.is_spec && self.plan.has_array_values() && self.can_assign(element)
            }
            _ => ty.members().iter().all(|member| self.can_assign(&member.ty)),
        }
    }

    fn not(_: &mut Emitter<Self>, lanes: Expr) -> Expr {
        call!("not", lanes)
    }

    fn bitcast(e: &mut Emitter<Self>, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        e.bitcast(value, from, to)
    }

    fn select(e: &mut Emitter<Self>, operands: [Expr; 3], by: &Type, ty: &Type) -> Result<Expr> {
        let [condition, then, otherwise] = operands;
        let by_lanes = |e: &mut Emitter<Self>, p: &[Expr]| {
            e.by_parts(ty, |_, at| {
                Ok(Expr::conditional(p[0].lane(by, at), p[1].lane(ty, at), p[2].lane(ty, at)))
            })
        };
        if by.is_scalar() && e.is_es() && (ty.is_array() || ty.is_struct()) {
            // WebGL has no `?:` for these.
            let chosen = e.variable(ty, "", Some(otherwise))?;
            e.when(condition, |e| {
                e.assign(chosen.clone(), then);
                Ok(())
            })?;
            Ok(chosen)
        } else if by.is_scalar() {
            Ok(Expr::conditional(condition, then, otherwise))
        } else if e.language.is_in_constant {
            by_lanes(e, &[condition, then, otherwise])
        } else if ty.is_float() && !e.is_es100() && !e.is_before(130) || e.is_free(feature::MIX_ANY)
        {
            Ok(call!("mix", otherwise, then, condition))
        } else {
            let params = [("condition", by), ("a", ty), ("b", ty)];
            let helper = e.helper("select", (), &params, ty, |e, p| by_lanes(e, p).map(Some))?;
            Ok(call!(helper, condition, then, otherwise))
        }
    }

    fn global(e: &mut Emitter<Self>, global: &Global, pointer: &Pointer) -> Result<(Expr, usize)> {
        e.global_path(global, pointer)
    }

    fn dereference(_: &mut Emitter<Self>, base: Expr, pointer: &Pointer) -> Result<(Expr, usize)> {
        let is_wrapped =
            matches!(pointer.base, Base::Address(_)) && !pointer.base_type().is_struct();
        Ok((if is_wrapped { base.dot("value") } else { base }, 0))
    }

    fn load(e: &mut Emitter<Self>, pointer: &Pointer) -> Result<Expr> {
        if !e.has_name(pointer) {
            return e.load_parts(pointer);
        }
        let value = e.path(pointer)?;
        match e.builtin_type(pointer) {
            Some(declared) => e.convert(value, &declared, &pointer.ty),
            None => Ok(value),
        }
    }

    fn store(e: &mut Emitter<Self>, pointer: &Pointer, mut value: Expr) -> Result<()> {
        if !e.plan().has_array_values() && holds_array(&pointer.ty) {
            return e.store_unrolled(pointer, value);
        } else if !e.has_name(pointer) || !e.language.can_assign(&pointer.ty) {
            return e.store_parts(pointer, value);
        }
        if let Some(declared) = e.builtin_type(pointer) {
            value = e.convert(value, &pointer.ty, &declared)?;
        }
        let target = e.path(&e.as_written(pointer))?;
        e.assign(target, value);
        Ok(())
    }

    fn address(e: &mut Emitter<Self>, pointer: &Pointer, ty: &Type) -> Result<Expr> {
        match &pointer.base {
            Base::Address(base) => e.reference_to(base.clone(), pointer, ty),
            _ => Err(e.unsupported("a variable pointer")),
        }
    }

    fn hint(e: &mut Emitter<Self>, hint: Hint) -> Option<&'static str> {
        // Few OpenGL drivers have the extension, and a hint changes no result.
        e.is_vulkan().then(|| e.writer.need("GL_EXT_control_flow_attributes"))?;
        Some(match hint {
            Hint::Flatten => "[[flatten]]",
            Hint::DontFlatten => "[[dont_flatten]]",
            Hint::Unroll => "[[unroll]]",
            Hint::DontUnroll => "[[dont_unroll]]",
        })
    }

    fn instruction(e: &mut Emitter<Self>, site: &Site) -> Result<Option<Expr>> {
        // GLSL works at the precision of the operands, and SPIR-V at that of the result.
        let is_relaxed = |value| e.function.has(value, Decoration::RelaxedPrecision);
        let would_lose_precision = e.plan().dialect != Dialect::Desktop
            && site.ty.bits() == 32
            && !site.decorations.has(Decoration::RelaxedPrecision)
            && site.op.row().operands.first().is_some_and(|first| rounds(site.op, *first))
            && site.uses().all(is_relaxed);
        match site.uses().next().filter(|_| would_lose_precision) {
            Some(value) => e.with_plain_copy(value, |e| e.lower(site)),
            None => e.lower(site),
        }
    }
}

/// Whether the op computes new numbers from ones like them.
fn rounds(op: Op, first: shadekiln_ir::Class) -> bool {
    use shadekiln_ir::Class::{Float, IntLike, Matrix, Same, Vector};
    matches!(first, Same | IntLike | Float | Matrix | Vector)
        && !matches!(op, Op::VectorShuffle | Op::VectorExtractDynamic | Op::VectorInsertDynamic)
}

impl Emitter<'_, Glsl<'_>> {
    fn not_finite(&mut self, ty: &Type, bits: u64) -> Result<Expr> {
        let single = (shadekiln_ir::float::to_f64(bits, ty.bits()) as f32).to_bits();
        let lacks_casts = self.is_es100() || self.is_before(330);
        let value = match (self.language.is_in_constant || lacks_casts, single) {
            // glslang does not fold a cast of bits.
            (true, 0x7f80_0000) => (Expr::atom("1.0") / "0.0").grouped(),
            (true, 0xff80_0000) => (Expr::atom("-1.0") / "0.0").grouped(),
            (true, _) => (Expr::atom("0.0") / "0.0").grouped(),
            (false, _) => call!("uintBitsToFloat", format!("{single:#x}u")),
        };
        self.convert(value, &Type::f32(), ty)
    }
}
