//! Checks operands and results against the classes in their op's row.

use super::{Check, require};
use crate::{Class, Function, Inst, Op, Operand, Type, TypeKind};

pub fn check(function: &Function, inst: &Inst) -> Check {
    let row = inst.op.row();
    let (fixed, has_rest) = match row.operands {
        [fixed @ .., Class::Rest] => (fixed, true),
        fixed => (fixed, false),
    };
    let count = inst.operands.len();
    require(
        count == fixed.len() || (has_rest && count > fixed.len()),
        "has the wrong number of operands",
    )?;
    let context = Context {
        result: inst.result().map(|result| function.ty(result)),
        first: inst.operands.first().and_then(|first| function.try_type_of(first)),
    };
    match (row.result, &inst.results[..]) {
        (Class::Results, _) | (Class::Unit, []) => {}
        (Class::Unit, _) | (_, [] | [_, _, ..]) => {
            return Err("has the wrong number of results".into());
        }
        (class, [result]) => {
            let ty = function.ty(*result);
            if ty.is_void() || !context.fits(class, ty) {
                return Err(format!("must give {}, not `{ty}`", describe(class)));
            }
        }
    }
    for (index, (class, operand)) in fixed.iter().zip(&inst.operands).enumerate() {
        let ty = function.try_type_of(operand);
        let fits = match class {
            Class::Imm => matches!(operand, Operand::Imm(_)),
            _ => ty.is_some_and(|ty| !ty.is_void() && context.fits(*class, ty)),
        };
        if !fits {
            let found = ty.map_or("a literal or a type".into(), |ty| format!("`{ty}`"));
            return Err(format!(
                "needs {} as operand {}, not {found}",
                describe(*class),
                index + 1
            ));
        }
    }
    let is_plain = matches!(inst.op, Op::SwitchBranch | Op::Switch | Op::Branch | Op::CondBranch)
        || !inst.operands.iter().any(|o| matches!(o, Operand::Block(_) | Operand::Cases(_)));
    require(is_plain, "cannot take a block as an operand")?;
    let is_data = |operand: &Operand| {
        !matches!(
            operand,
            Operand::Type(_) | Operand::Callee(_) | Operand::Str(_) | Operand::Text(_)
        )
    };
    require(
        inst.operands[fixed.len()..].iter().all(is_data)
            || matches!(
                inst.op,
                Op::Call | Op::Opaque | Op::OpaqueExt | Op::CooperativeMatrixLengthKHR
            ),
        "takes only values and numbers",
    )
}

struct Context<'a> {
    result: Option<&'a Type>,
    first: Option<&'a Type>,
}

impl Context<'_> {
    fn fits(&self, class: Class, ty: &Type) -> bool {
        // Nothing is known of an opaque type, except which types are the same as it.
        let is_identity = matches!(class, Class::Same | Class::First)
            || class == Class::Pointee && !self.first.is_some_and(Type::is_opaque);
        let mut types = [Some(ty), self.result, self.first].into_iter().flatten();
        if !is_identity && types.any(Type::has_opaque_scalar) {
            return true;
        }
        let is_lanes = ty.scalar().is_scalar() && !ty.is_matrix();
        let lanes_of =
            |other: Option<&Type>| is_lanes && other.is_some_and(|o| o.lanes() == ty.lanes());
        let like =
            |other: Option<&Type>| lanes_of(other) && other.is_some_and(|o| o.bits() == ty.bits());
        match class {
            Class::Any | Class::Base => true,
            Class::Bool => is_lanes && ty.is_bool(),
            Class::Int => is_lanes && ty.is_int(),
            Class::Float => is_lanes && ty.is_float(),
            Class::Lanes => is_lanes,
            Class::ScalarBool => ty.is_scalar() && ty.is_bool(),
            Class::ScalarInt => ty.is_scalar() && ty.is_int(),
            Class::ScalarFloat => ty.is_scalar() && ty.is_float(),
            Class::Ints(count) => ty.lanes() == count && ty.is_int(),
            Class::Floats(count) => ty.lanes() == count && ty.is_float(),
            Class::Vector => ty.is_vector(),
            Class::Matrix => ty.is_matrix(),
            Class::Struct => ty.members().len() == 2,
            Class::Same => self.result == Some(ty),
            Class::First => self.first == Some(ty),
            Class::Component => self.result.map(Type::scalar) == Some(ty),
            Class::IntLike => ty.is_int() && like(self.result),
            Class::IntLikeFirst => ty.is_int() && like(self.first),
            Class::IntLanes => ty.is_int() && lanes_of(self.result),
            Class::FloatLanes => ty.is_float() && lanes_of(self.result),
            Class::Pointee => self.first.and_then(Type::pointee).as_ref() == Some(ty),
            Class::Ptr(_) => ty.class().is_some(),
            Class::Image(_) => matches!(ty.kind, TypeKind::Image(_)),
            Class::Sampled(_) => matches!(ty.kind, TypeKind::SampledImage(_)),
            Class::Sampler => ty.kind == TypeKind::Sampler,
            Class::Imm | Class::Rest | Class::Unit | Class::Results => false,
        }
    }
}

impl Type {
    pub(super) fn has_opaque_scalar(&self) -> bool {
        self.scalar().is_opaque()
    }
}

fn describe(class: Class) -> String {
    match class {
        Class::Any | Class::Base | Class::Rest | Class::Unit | Class::Results => "a value",
        Class::Bool => "booleans",
        Class::Int => "integers",
        Class::Float => "floats",
        Class::Lanes => "a scalar or a vector",
        Class::ScalarBool => "a boolean",
        Class::ScalarInt => "an integer",
        Class::ScalarFloat => "a float",
        Class::Ints(count) => return format!("{count} integers"),
        Class::Floats(count) => return format!("{count} floats"),
        Class::Vector => "a vector",
        Class::Matrix => "a matrix",
        Class::Struct => "a struct of two members",
        Class::Same => "the type of its result",
        Class::First => "the type of its first operand",
        Class::Component => "the scalar of its result",
        Class::IntLike => "integers as many and as wide as its result",
        Class::IntLikeFirst => "integers as many and as wide as its first operand",
        Class::IntLanes => "an integer for each lane of its result",
        Class::FloatLanes => "a float for each lane of its result",
        Class::Pointee => "the type that its first operand points to",
        Class::Ptr(_) => "a pointer",
        Class::Image(_) => "an image",
        Class::Sampled(_) => "a sampled image",
        Class::Sampler => "a sampler",
        Class::Imm => "a literal",
    }
    .to_owned()
}
