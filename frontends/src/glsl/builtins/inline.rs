//! Inline SPIR-V: the functions that `spirv_instruction` declares, and what such declarations need.

use shadekiln_ir::{Encoding, Op, Operand, Shared};
use spirv::Capability;

use super::call::Call;
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Argument, Checker};
use crate::clike::entity::{Passing, Signature};
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::{Qualifiers, Setting};
use crate::clike::typed::{Typed, View};

/// Adds the `extensions` and the `capabilities` that a declaration lists to those of the unit.
pub fn declare_features(
    checker: &mut Checker,
    qualifiers: &Qualifiers,
    at: TokenRange,
) -> Outcome<()> {
    for setting in ["spirv_extensions", "spirv_capabilities"]
        .iter()
        .filter_map(|name| qualifiers.get(name))
        .flatten()
    {
        let features = &mut checker.declared.needs.features;
        match setting {
            Setting::Text(extension) => _ = features.extensions.insert(extension.clone()),
            Setting::Number(number) if let Some(capability) = Capability::from_u32(*number) => {
                _ = features.capabilities.insert(capability)
            }
            _ => return checker.fail(at, "this lists a capability that SPIR-V does not have"),
        }
    }
    Ok(())
}

pub fn call(
    checker: &mut Checker,
    signature: &Signature,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let qualifiers = &signature.qualifiers;
    declare_features(checker, qualifiers, at)?;
    let mut parameters = signature.parameters.clone();
    for parameter in
        parameters.iter_mut().filter(|it| it.qualifiers.has("spirv_by_reference") || it.is_output())
    {
        parameter.passing = Passing::Pointer;
    }
    let call = Call::new(
        checker,
        Word { token: signature.name, at },
        arguments,
        &parameters,
        signature.result.clone(),
        at,
    )?;
    let id = qualifiers.number("spirv_id").unwrap_or(0);
    let set = qualifiers.text("spirv_set");
    let is_it = |op: &&Op| match (op.row().encoding, set) {
        (Encoding::Core(opcode), None) => opcode as u32 == id,
        (Encoding::Glsl(opcode), Some(set)) => opcode as u32 == id && **set == *"GLSL.std.450",
        _ => false,
    };
    let (op, mut operands) = match (Op::ALL.iter().find(is_it), set) {
        (Some(op), _) if !op.ends_block() && op.row().regions == Some(0) && *op != Op::Variable => {
            (*op, Vec::new())
        }
        (None, Some(set)) => {
            (Op::OpaqueExt, vec![Operand::Str(Shared::new(set.to_string())), Operand::Imm(id)])
        }
        (None, None) if spirv::Op::from_u32(id).is_some() => (Op::Opaque, vec![Operand::Imm(id)]),
        _ => return checker.fail(at, format!("the instruction {id} cannot be called")),
    };
    for (index, parameter) in parameters.iter().enumerate() {
        let is_by_pointer =
            matches!(parameter.passing, Passing::Pointer) && !parameter.ty.has_objects();
        operands.push(match call.values[index].as_place() {
            _ if parameter.qualifiers.has("spirv_literal") => {
                match call.constant(checker, index)?.number() {
                    Some(bits) => Operand::Imm(bits as u32),
                    None => {
                        return checker
                            .fail(call.arguments[index].at, "a literal must be a constant scalar");
                    }
                }
            }
            Some(place) if is_by_pointer && matches!(place.view, View::Whole) => {
                checker.pointer(place)
            }
            _ if is_by_pointer => {
                return checker.fail(call.arguments[index].at, "this must be a variable");
            }
            _ => call.operand(checker, index)?,
        });
    }
    // The author chose the operands, so they are left for the verifier, and never folded.
    let result = checker.code.unfolded(op, &call.result.ir(), operands);
    Ok(result.map_or(Typed::VOID, |value| {
        Checker::full_precision(Typed::value(call.result.clone(), value))
    }))
}
