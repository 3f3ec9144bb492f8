//! The SPIR-V back end.
//!
//! A fragment is a function's words with ids of its own, counted from zero, and a table of what
//! it needs from the module. The link declares those once and renumbers the words.

mod control;
mod declare;
mod emit;
mod link;
mod words;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Const, Diagnostic, Env, Global, Interface, Result, Shared, Symbol, Type};
use spirv::{Capability, ExecutionMode};

use crate::{Backend, DepthRange, Entry, Options, Subject};
use words::Section;

pub struct Spirv;

/// Something that a function names and the module declares.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Item {
    Type(Type),
    Const(Const),
    Global(Global),
    Function(Symbol),
    Signature(Symbol),
    Text(Shared<String>),
    InstructionSet(Shared<String>),
    LooseBlock,
    /// The constant that selects this uniform in the loose block.
    LooseIndex(Global),
}

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct Fragment {
    items: Vec<Item>,
    local_ids: u32,
    names: Section,
    decorations: Section,
    code: Section,
    is_import: bool,
    has_linkage: bool,
}

/// What glslang lets through, though its output is then no shader for Vulkan.
fn only_in_opengl(interface: &Interface, entries: &[Entry]) -> Option<&'static str> {
    let has = |capability| interface.features.capabilities.contains(&capability);
    let is_centered = entries.iter().any(|it| it.point.has(ExecutionMode::PixelCenterInteger));
    let has_rectangles = has(Capability::SampledRect) || has(Capability::ImageRect);
    has_rectangles
        .then_some("rectangle textures")
        .or(is_centered.then_some("`pixel_center_integer`"))
}

impl Backend for Spirv {
    type Plan = Options;
    type Fragment = Fragment;

    fn plan(options: &Options, interface: &Interface, entries: &[Entry]) -> Result<Options> {
        let needed = interface.features.version;
        if let Some(env) = options.env.filter(|env| env.spirv() < needed) {
            let message = format!("the input is SPIR-V {needed}, which `{env}` does not take");
            let help = format!("use `--env spv{needed}`, or compile the source for `{env}`");
            return Err(Diagnostic::error(Code::Unsupported, message).help(help));
        }
        if let Some(feature) = only_in_opengl(interface, entries)
            .filter(|_| matches!(options.env, Some(Env::Vulkan(_))))
        {
            let error =
                Diagnostic::error(Code::Unsupported, format!("Vulkan does not have {feature}"));
            return Err(error.help("the `gl` target does"));
        }
        if options.flip_y || options.depth != DepthRange::Keep {
            let message = "the `spirv` target cannot flip Y or change the depth range";
            let help = "Vulkan does both in the viewport: give it a negative height to flip Y";
            return Err(Diagnostic::error(Code::Unsupported, message).help(help));
        }
        Ok(options.clone())
    }

    fn emit(_: &Options, subject: Subject) -> Result<Fragment> {
        emit::emit(subject.function)
    }

    fn slots(options: &Options, interface: &Interface, _: &[Entry]) -> Vec<crate::reflect::Slot> {
        crate::reflect::Slot::descriptors(options, interface)
    }

    fn link(
        options: &Options,
        interface: &Interface,
        entries: &[Entry],
        fragments: &[&Fragment],
    ) -> Result<Vec<u8>> {
        link::link(options, interface, entries, fragments)
    }
}
