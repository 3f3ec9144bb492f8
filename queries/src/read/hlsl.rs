//! What HLSL allows and Vulkan does not, for the units that have Vulkan among their targets.

use rustc_hash::FxHashMap;
use shadekiln_backends::{Options, Target, register_letter};
use shadekiln_ir::{Code, Declaration, Diagnostic, Interface, Place, Result};

use super::{Body, Pieces, Reading, glsl, name_the_file};
use crate::Language;

pub(super) fn read(reading: &mut Reading) -> Result<Pieces> {
    let (interface, functions) = glsl::read(reading, Language::Hlsl)?;
    let targets = &reading.unit.request(reading.db).targets;
    let locate = |reading: &mut Reading, diagnostic, body: Option<&Body>| {
        let function = body.map(Body::symbol);
        let located = glsl::locate(reading, Language::Hlsl, diagnostic, function);
        name_the_file(reading.source, located, function)
    };
    if targets.iter().any(|options| options.target == Target::Spirv) {
        for body in &functions {
            check_offsets(body).map_err(|error| locate(reading, error, Some(body)))?;
        }
    }
    if let Some(warning) = targets.iter().find_map(|options| shared_binding(options, &interface)) {
        let warning = locate(reading, warning, None);
        reading.diagnostics.push(warning);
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

/// Direct3D numbers each kind of register by itself, and Vulkan numbers them all together.
fn shared_binding(options: &Options, interface: &Interface) -> Option<Diagnostic> {
    if !options.target.has_descriptor_sets() {
        return None;
    }
    let mut owners = FxHashMap::default();
    interface.globals.iter().find_map(|Declaration { global, placement }| {
        let register =
            placement.binding.filter(|_| global.is_resource() && !placement.automatic)?;
        let binding = register.saturating_add(options.shifts.of(global));
        let owner = *owners.entry((placement.set.unwrap_or(0), binding)).or_insert(global);
        if register_letter(owner) == register_letter(global) {
            return None;
        }
        let (first, second, target) = (owner.display_name(), global.display_name(), options.target);
        let message = format!("`{first}` and `{second}` share binding {binding} in `{target}`");
        let help = format!(
            "Vulkan ignores a register's letter: give one of them `[[vk::binding(N)]]`, or set \
             `shifts = {{ textures = 16, samplers = 32 }}` under `[target.{target}]`"
        );
        let warning = Diagnostic::warning(Code::BindingClash, message)
            .label(Place::Declaration(second.clone()), "this asks for a binding that is taken")
            .label(Place::Declaration(first.clone()), "this takes it");
        Some(warning.help(help))
    })
}
