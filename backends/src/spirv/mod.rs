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
use shadekiln_ir::{Code, Const, Diagnostic, Global, Interface, Result, Shared, Symbol, Type};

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

impl Backend for Spirv {
    type Plan = Options;
    type Fragment = Fragment;

    fn plan(options: &Options, interface: &Interface, _: &[Entry]) -> Result<Options> {
        let needed = interface.features.version;
        if let Some(env) = options.env.filter(|env| env.spirv() < needed) {
            let message = format!("the input is SPIR-V {needed}, which `{env}` does not take");
            let help = format!("use `--env spv{needed}`, or compile the source for `{env}`");
            return Err(Diagnostic::error(Code::Unsupported, message).help(help));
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
