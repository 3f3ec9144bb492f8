//! What the shared emitter asks of WGSL.

use std::fmt::Display;

use shadekiln_ir::{Access, Const, Decorations, Global, Op, Result, Stage, Type};

use super::barrier::is_vote;
use super::call::call_with;
use super::{Wgsl, constness, reserved};
use crate::text::{
    Declared, Emitter, Expr, Ident, Index, Language, Pointer, Reserved, Site, Syntax, call,
};

impl Language for Wgsl<'_> {
    fn line_directive(&self, _: &shadekiln_ir::debug::Position, _: &str) -> Option<String> {
        None
    }

    const SYNTAX: Syntax = Syntax {
        main: "shader_main",
        wgsl_statements: true,
        fallthrough: false,
        continue_in_switch: true,
        short_circuits: true,
        promotes_integers: false,
        // Pointers must not alias, just as copies must not.
        copies_arguments: true,
        assumes_finite: true,
    };

    const MAX_NESTING: Option<usize> = Some(127);

    fn reserved() -> &'static Reserved {
        &reserved::RESERVED
    }

    fn name(&self, _: Option<u32>) -> String {
        "WGSL".into()
    }

    fn pinned_version(&self) -> Option<u32> {
        None
    }

    fn type_name(e: &mut Emitter<Self>, ty: &Type) -> Result<String> {
        e.value_type(ty)
    }

    fn declaration(
        e: &mut Emitter<Self>,
        kind: Declared,
        ty: &Type,
        name: &dyn Display,
        _: &Decorations,
    ) -> Result<String> {
        e.check_length(ty)?;
        let ty = e.value_type(ty)?;
        Ok(match kind {
            Declared::Variable => format!("var {name}: {ty}"),
            Declared::Value => format!("let {name}"),
            Declared::Parameter => format!("{name}: {ty}"),
        })
    }

    fn signature(
        e: &mut Emitter<Self>,
        name: Ident,
        params: &str,
        result: &Type,
    ) -> Result<String> {
        if result.is_void() {
            return Ok(format!("fn {name}({params})"));
        }
        Ok(format!("fn {name}({params}) -> {}", e.value_type(result)?))
    }

    fn scalar(e: &mut Emitter<Self>, ty: &Type, bits: u64) -> Result<Expr> {
        e.literal(ty, bits)
    }

    fn define_constant(e: &mut Emitter<Self>, constant: &Const, name: Ident) -> Result<String> {
        e.constant_definition(constant, name)
    }

    /// An override is a scalar.
    fn can_name(&self, constant: &Const) -> bool {
        if constant.is_spec { constant.ty.is_scalar() } else { constness::is_finite(constant) }
    }

    fn zero(e: &mut Emitter<Self>, ty: &Type) -> Result<Option<Expr>> {
        Ok(Some(call!(e.value_type(ty)?)))
    }

    fn construct(e: &mut Emitter<Self>, ty: &Type, parts: Vec<Expr>) -> Result<Expr> {
        Ok(call_with(e.value_type(ty)?, parts))
    }

    fn part(e: &mut Emitter<Self>, whole: Expr, ty: &Type, index: &Index) -> Result<Expr> {
        let index = e.runtime_index(index)?;
        Ok(e.plain_part(whole, ty, &index))
    }

    /// naga and Tint both make `!=` false for a NaN, so floats are only ever tested with `==`.
    fn compare(_: &mut Emitter<Self>, a: Expr, operator: &str, b: Expr, ty: &Type) -> Result<Expr> {
        Ok(match operator {
            "!=" if ty.is_float() => Expr::prefix("!", Expr::comparison(a, "==", b, false)),
            _ => Expr::comparison(a, operator, b, !ty.is_float()),
        })
    }

    fn bitcast(e: &mut Emitter<Self>, value: Expr, from: &Type, to: &Type) -> Result<Expr> {
        e.reinterpret(value, from, to)
    }

    fn select(
        e: &mut Emitter<Self>,
        [condition, yes, no]: [Expr; 3],
        _: &Type,
        ty: &Type,
    ) -> Result<Expr> {
        if ty.is_scalar() || ty.is_vector() {
            return Ok(call_with("select", vec![no, yes, condition]));
        }
        let chosen = e.variable(ty, "", Some(no))?;
        e.when(condition, |e| {
            e.assign(chosen.clone(), yes);
            Ok(())
        })?;
        Ok(chosen)
    }

    fn global(e: &mut Emitter<Self>, global: &Global, pointer: &Pointer) -> Result<(Expr, usize)> {
        Ok((e.global_place(global, pointer)?, pointer.descriptor_steps()))
    }

    fn dereference(e: &mut Emitter<Self>, base: Expr, pointer: &Pointer) -> Result<(Expr, usize)> {
        e.address_space(pointer.class)?;
        Ok((Expr::prefix("*", base), 0))
    }

    fn load(e: &mut Emitter<Self>, pointer: &Pointer) -> Result<Expr> {
        e.of_each_descriptor(pointer, &pointer.ty, |e, it| e.load_memory(it))
    }

    fn store(e: &mut Emitter<Self>, pointer: &Pointer, value: Expr) -> Result<()> {
        let mut store =
            |e: &mut Emitter<Self>, it: &Pointer| e.store_memory(it, value.clone()).map(|()| None);
        e.for_each_descriptor(pointer, &Type::void(), &mut store).map(drop)
    }

    fn instruction(e: &mut Emitter<Self>, site: &Site) -> Result<Option<Expr>> {
        if site.op.row().takes_derivatives && e.plan().stage != Stage::Fragment {
            return Err(e.unsupported("derivatives outside the fragment stage"));
        } else if e.image_of(site).is_some() {
            return e.image(site);
        }
        Ok(Some(match site.op {
            Op::Call => return e.call(site),
            op if op.access(0).contains(Access::ATOMIC) => {
                let pointer = e.pointer(&site.operands[0])?;
                return e.for_each_descriptor(&pointer, site.ty, &mut |e, it| {
                    e.atomic(site, it).map(Some)
                });
            }
            Op::ControlBarrier | Op::MemoryBarrier => return e.barrier(site).map(|()| None),
            _ if is_vote(site) && e.plan().stage == Stage::Compute => e.vote(site)?,
            op if op.is_subgroup() => {
                return Err(
                    e.unsupported("subgroup operations in a way that all its compilers take")
                );
            }
            Op::Kill | Op::TerminateInvocation => {
                return e.discard_and_return("discard").map(|()| None);
            }
            Op::DemoteToHelperInvocation => Expr::atom("discard"),
            Op::ArrayLength => {
                let block = e.pointer(&site.operands[0])?;
                e.of_each_descriptor(&block, site.ty, |e, block| e.runtime_length(site, block))?
            }
            _ => {
                let risky = e.risky_operands(site)?;
                e.holding(&risky, |e| e.math(site))?
            }
        }))
    }
}
