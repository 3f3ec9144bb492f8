//! What the shared emitter asks of MSL.

use std::fmt::Display;

use shadekiln_ir::{Const, ConstKind, Decorations, Global, Result, Type, float};

use super::types::{constant_macro, holds};
use super::{Msl, Writer, reserved};
use crate::text::{
    Declared, Emitter, Expr, Hint, Ident, Index, Language, Pointer, Reserved, Section, Site,
    Syntax, call, float_digits, int_digits,
};

impl Language for Msl<'_> {
    const SYNTAX: Syntax = Syntax {
        main: "shader_main",
        wgsl_statements: false,
        fallthrough: true,
        continue_in_switch: true,
        short_circuits: true,
        promotes_integers: true,
        copies_arguments: false,
        assumes_finite: true,
    };

    fn reserved() -> &'static Reserved {
        &reserved::RESERVED
    }

    fn name(&self, version: Option<u32>) -> String {
        version.map_or("MSL".into(), |version| format!("MSL {}.{}", version / 10, version % 10))
    }

    fn pinned_version(&self) -> Option<u32> {
        self.plan.version
    }

    fn type_name(e: &mut Emitter<Self>, ty: &Type) -> Result<String> {
        e.value_type(ty)
    }

    fn declaration(
        e: &mut Emitter<Self>,
        _: Declared,
        ty: &Type,
        name: &dyn Display,
        _: &Decorations,
    ) -> Result<String> {
        Ok(format!("{} {name}", e.value_type(ty)?))
    }

    fn signature(
        e: &mut Emitter<Self>,
        name: Ident,
        params: &str,
        result: &Type,
    ) -> Result<String> {
        Ok(format!("static inline {} {name}({params})", e.value_type(result)?))
    }

    fn scalar(e: &mut Emitter<Self>, ty: &Type, bits: u64) -> Result<Expr> {
        e.literal(ty, bits)
    }

    fn define_constant(e: &mut Emitter<Self>, constant: &Const, name: Ident) -> Result<String> {
        let (ty, value) = (e.value_type(&constant.ty)?, e.initializer(constant)?);
        let ConstKind::Spec { id, .. } = constant.kind else {
            return Ok(format!("constant {ty} {name} = {value};"));
        };
        if id > u16::MAX.into() {
            return Err(e.unsupported("a function constant with an id over 65,535"));
        }
        let given = e.writer.global(&("given", id), &format!("function_constant_{id}"));
        let fixed = constant_macro(id);
        // Several constants may have one id, and Metal takes it once.
        if e.writer.is_new(given) {
            let text = format!(
                "#ifndef {fixed}\nconstant {ty} {given} [[function_constant({id})]];\n#endif"
            );
            e.writer.define(given, Section::Types, &text);
        }
        // Metal refuses to make a function whose constant is read and has not been set.
        let chosen = match constant.is_required() {
            true => given.to_string(),
            false => format!("is_function_constant_defined({given}) ? {given} : {value}"),
        };
        Ok(format!(
            "#ifdef {fixed}\nconstant {ty} {name} = {fixed};\n#else\nconstant {ty} {name} = {chosen};\n#endif"
        ))
    }

    /// A matrix would need a constructor to run before the shader does.
    fn can_name(&self, constant: &Const) -> bool {
        !holds(&constant.ty, Type::is_matrix)
    }

    fn bitcast(e: &mut Emitter<Self>, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        e.reinterpret(value, from, to)
    }

    fn zero(e: &mut Emitter<Self>, ty: &Type) -> Result<Option<Expr>> {
        let is_aggregate = ty.is_array() || ty.is_struct() || ty.class().is_some();
        is_aggregate.then(|| Ok(Expr::braces(e.value_type(ty)? + "{", Vec::new(), "}"))).transpose()
    }

    fn construct(e: &mut Emitter<Self>, ty: &Type, parts: Vec<Expr>) -> Result<Expr> {
        let name = e.value_type(ty)?;
        Ok(match () {
            () if ty.is_array() => Expr::braces(name + "{{", parts, "}}"),
            () if ty.is_struct() => Expr::braces(name + "{", parts, "}"),
            () => Expr::call(name, parts),
        })
    }

    fn part(e: &mut Emitter<Self>, whole: Expr, ty: &Type, index: &Index) -> Result<Expr> {
        let is_wrapped = ty.is_array() && !ty.is_handle();
        Ok(e.plain_part(if is_wrapped { whole.dot("at") } else { whole }, ty, index))
    }

    fn convert(e: &mut Emitter<Self>, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        let is_address = |ty: &Type| ty.class().is_some() || *ty == Type::int(64, false);
        let name = e.value_type(to)?;
        Ok(if is_address(from) && is_address(to) { value } else { call!(name, value) })
    }

    fn shift_right(e: &mut Emitter<Self>, value: Expr, count: Expr, ty: &Type) -> Result<Expr> {
        let count = if ty.is_vector() { call!(e.value_type(ty)?, count) } else { count };
        Ok(Expr::binary(value, ">>", count))
    }

    fn select(
        _: &mut Emitter<Self>,
        [condition, yes, no]: [Expr; 3],
        by: &Type,
        _: &Type,
    ) -> Result<Expr> {
        Ok(if by.is_vector() {
            call!("select", no, yes, condition)
        } else {
            Expr::conditional(condition, yes, no)
        })
    }

    fn global(e: &mut Emitter<Self>, global: &Global, pointer: &Pointer) -> Result<(Expr, usize)> {
        e.global_place(global, pointer)
    }

    fn load(e: &mut Emitter<Self>, pointer: &Pointer) -> Result<Expr> {
        e.load_memory(pointer)
    }

    fn store(e: &mut Emitter<Self>, pointer: &Pointer, value: Expr) -> Result<()> {
        e.store_memory(pointer, value)
    }

    fn address(e: &mut Emitter<Self>, pointer: &Pointer, _: &Type) -> Result<Expr> {
        e.address_of(pointer)
    }

    fn hint(_: &mut Emitter<Self>, hint: Hint) -> Option<&'static str> {
        match hint {
            Hint::Unroll => Some("_Pragma(\"unroll\")"),
            Hint::DontUnroll => Some("_Pragma(\"nounroll\")"),
            Hint::Flatten | Hint::DontFlatten => None,
        }
    }

    fn instruction(e: &mut Emitter<Self>, site: &Site) -> Result<Option<Expr>> {
        e.lower(site)
    }
}

impl Writer<'_, '_> {
    pub(super) fn literal(&mut self, ty: &Type, bits: u64) -> Result<Expr> {
        let (name, width) = (self.value_type(ty)?, ty.bits());
        if ty.is_bool() {
            return Ok(Expr::atom(bits != 0));
        }
        if ty.is_float() {
            let value = float::to_f64(bits, width);
            let text = match float_digits(ty, bits) {
                Some(digits) => format!("{digits}f"),
                None if value.is_nan() => "NAN".into(),
                None => format!("{}INFINITY", if value < 0.0 { "-" } else { "" }),
            };
            return Ok(if width == 32 { Expr::atom(text) } else { call!(name, text) });
        }
        let suffix =
            [["u", "ul"], ["", "l"]][usize::from(ty.is_signed())][usize::from(width == 64)];
        Ok(match width {
            8 | 16 => call!(name, int_digits(ty, bits)),
            // The lowest number is the negation of one that its type cannot hold.
            _ if ty.is_signed() && bits == 1 << (width - 1) => {
                (Expr::atom(format!("-{}{suffix}", bits - 1)) - 1).grouped()
            }
            _ => Expr::atom(int_digits(ty, bits) + suffix),
        })
    }
}
