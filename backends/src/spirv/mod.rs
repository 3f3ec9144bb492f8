//! The SPIR-V back end.
//!
//! A fragment is a function's words with ids of its own, counted from zero, and a table of what
//! it needs from the module. The link declares those once and renumbers the words.

mod control;
mod debug;
mod debug_items;
mod declare;
mod emit;
mod link;
mod words;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Code, Const, Decorations, Diagnostic, Env, Global, Interface, Result, Shared, Symbol, Type,
};
use spirv::{Capability, ExecutionMode, StorageClass};

use crate::layout::packing::{Packing, extent};
use crate::legalize::{self, Context, Copies, Pass, Step};
use crate::{Backend, DepthRange, Entry, LinkInputs, Options, Subject};
use words::Section;

pub struct Spirv;

/// Something that a function names and the module declares.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Item {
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
    Debug(debug_items::DebugItem),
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
    /// What a debugger knows the function as.
    debug_function: Option<Item>,
}

/// What GLSL has, though a module with it is no shader for Vulkan.
fn only_in_opengl(interface: &Interface, entries: &[Entry]) -> Option<&'static str> {
    let has = |capability| interface.features.capabilities.contains(&capability);
    let is_centered = entries.iter().any(|it| it.point.has(ExecutionMode::PixelCenterInteger));
    let has_rectangles = has(Capability::SampledRect) || has(Capability::ImageRect);
    has_rectangles
        .then_some("rectangle textures")
        .or(is_centered.then_some("`pixel_center_integer`"))
}

/// From Vulkan 1.2 on, a device can take any layout whose scalars are aligned, and whose members
/// do not overlap.
fn direct3d_layouts_as_words(context: Context) -> Result<Option<Pass>> {
    if context.allows_scalar_layout() {
        let has_no_overlap = |global: &Global| {
            !context.is_hlsl
                || extent(&global.content, &Decorations::NONE, &mut Default::default()).is_some()
        };
        return Ok(legalize::buffers_as_words(context, has_no_overlap));
    }
    Ok(legalize::buffers_as_words(context, |global| {
        let members = global.content.innermost().members();
        Packing::Std140.place(members).is_some()
            || global.class != StorageClass::Uniform && Packing::Std430.place(members).is_some()
    }))
}

fn plain_variables(Context { options, interface, .. }: Context) -> Result<Option<Pass>> {
    let features = &interface.features;
    // These give a meaning to the layout of such a variable, or let its address travel.
    let keeps_layouts = features.is_opencl()
        || [Capability::WorkgroupMemoryExplicitLayoutKHR, Capability::VariablePointers]
            .iter()
            .any(|capability| features.capabilities.contains(capability));
    let version = options.env.map_or(features.version, |env| env.spirv());
    let copies = if version.0 >= 4 { Copies::Logical } else { Copies::ByParts };
    Ok((!keeps_layouts).then_some(Pass::PlainVariables(copies)))
}

impl Backend for Spirv {
    type Plan = Options;
    type Fragment = Fragment;

    const PASSES: &[Step] = &[
        legalize::program_forms,
        legalize::missing_builtins,
        self::direct3d_layouts_as_words,
        self::plain_variables,
    ];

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
        crate::text::require_defaults(interface, options.target)?;
        if options.flip_y || options.depth != DepthRange::Keep {
            let message = "the `spirv` target cannot flip Y or change the depth range";
            let help = "Vulkan does both in the viewport: give it a negative height to flip Y";
            return Err(Diagnostic::error(Code::Unsupported, message).help(help));
        }
        Ok(options.clone())
    }

    fn emit(_: &Options, subject: Subject) -> Result<Fragment> {
        emit::emit(subject.function, subject.lines)
    }

    fn link(options: &Options, inputs: &LinkInputs, fragments: &[&Fragment]) -> Result<Vec<u8>> {
        link::link(options, inputs, fragments)
    }
}
