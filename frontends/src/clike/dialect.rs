//! The settings and the earlier directives that decide how an item is read.

use shadekiln_ir::{Name, Stage};

use super::qualifiers::{Precision, Qualifiers};
use super::token::Token;

/// Part of the key of every item. A language leaves unset what it has no use for, so that more
/// keys are equal.
#[derive(Clone, Debug, Default, Hash)]
pub struct Dialect {
    /// Such as 450 or 2021.
    pub version: u32,
    pub is_es: bool,
    pub stage: Option<Stage>,
    /// OpenGL's forms are taken as well as Vulkan's.
    pub is_relaxed: bool,
    pub has_native_16bit: bool,
    /// From SPIR-V 1.6 on, a buffer cannot be joined with a sampler.
    pub has_plain_texel_buffers: bool,
    /// One bit for each row of the language's table of extensions.
    pub extensions: [u128; 2],
    /// By the name of the type.
    pub default_precisions: Vec<(Token, Precision)>,
    /// The qualifiers that later declarations start from, by the keyword that they are for.
    pub defaults: Vec<(Token, Qualifiers)>,
    pub is_row_major: bool,
    /// Each `using namespace`: where it stands, and what it names.
    pub usings: Vec<(Name, Name)>,
}
