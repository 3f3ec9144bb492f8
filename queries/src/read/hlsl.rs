//! What HLSL allows and Vulkan does not, for the units that have Vulkan among their targets.

use shadekiln_backends::register_letter;
use shadekiln_ir::{Code, Declaration, Diagnostic, Placement, Register, Result};

use super::{Body, Pieces, Reading, glsl, name_the_file};
use crate::Language;

pub(super) fn read(reading: &mut Reading) -> Result<Pieces> {
    let (mut interface, functions) = glsl::read(reading, Language::Hlsl)?;
    let locate = |reading: &mut Reading, diagnostic, body: Option<&Body>| {
        let function = body.map(Body::symbol);
        let located = glsl::locate(reading, Language::Hlsl, diagnostic, function);
        name_the_file(reading.source, located, function)
    };
    if reading.source.forms.constant_offsets {
        for body in &functions {
            check_offsets(body).map_err(|error| locate(reading, error, Some(body)))?;
        }
    }
    // glslang gives a register's number as the binding, and drops its letter.
    for Declaration { global, placement } in &mut interface.globals {
        if let Some((space, index)) =
            placement.slot().filter(|_| global.is_resource() && !placement.automatic)
        {
            let letter = register_letter(global).parse().expect("it is one letter");
            *placement = Placement {
                register: Some(Register { letter, index, space }),
                ..Placement::default()
            };
        }
    }
    Ok((interface, functions))
}

/// Direct3D's compilers unroll loops and fold variables until an offset is constant. Left as it is,
/// it would need `VK_KHR_maintenance8`, and nothing in the module would say so.
fn check_offsets(body: &Body) -> Result<()> {
    // A function that cannot be decoded is reported when it is verified.
    let Ok(function) = body.decode() else { return Ok(()) };
    let mut found = None;
    function.walk(|inst| {
        let is_variable = inst.image_operands().offset.is_some_and(|it| it.constant().is_none());
        if is_variable && !inst.op.name().ends_with("Gather") {
            found.get_or_insert(inst.origin);
        }
    });
    let Some(origin) = found else { return Ok(()) };
    let message = "Vulkan cannot express a texel offset that is no constant, except in a gather";
    let help = "write it as a literal or a `static const`, or add it to the coordinates";
    Err(Diagnostic::error(Code::Unsupported, message).or_at(origin).help(help))
}
