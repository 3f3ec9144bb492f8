//! The shader IR and the passes over it, one function at a time.
//!
//! - No salsa, no I/O and no knowledge of any source language.
//! - Equal input gives equal output: hash order and addresses never reach a result.

mod build;
mod calls;
pub mod codec;
mod constant;
pub mod conversion;
pub mod debug;
mod decoration;
mod diagnostic;
mod display;
pub mod dxsa;
mod env;
pub mod eval;
mod fingerprint;
pub mod float;
mod function;
mod global;
pub mod graph;
mod image_operands;
mod interface;
pub mod layout;
pub mod limits;
mod op;
pub mod optimize;
mod placement;
mod recent;
mod recursive;
pub mod rewrite;
mod shared;
mod specialize;
mod structurize;
mod summary;
pub mod text;
mod types;
mod verify;

pub use build::Builder;
pub use calls::call_order;
pub use constant::{Const, ConstData, ConstKind, sign_extend};
pub use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
pub use decoration::Decorations;
pub use diagnostic::{Code, Diagnostic, Label, Origin, Place, Result, Severity, Span};
pub use env::{Env, SpirvVersion, Stage};
pub use fingerprint::{Fingerprint, FingerprintMap, FingerprintSet};
pub use function::{Block, Cases, Function, Inst, Operand, Value, ValueDef};
pub use global::{Global, GlobalData, Symbol, SymbolData};
pub use image_operands::ImageOperands;
pub use interface::{
    Declaration, EntryPoint, Features, GlslVersion, Interface, LooseBlock, Multiview, OpenGlModes,
    Placement, Register,
};
pub use op::{Access, Class, Effects, Encoding, Isolation, Op, Row};
pub use optimize::optimize;
pub use placement::take_free_range;
pub use recursive::Pointee;
pub use shared::Shared;
pub use specialize::Specialization;
pub use structurize::structurize;
pub use summary::{Callees, GlobalUse, Root, Roots, Summary, SummaryData, summarize};
pub use types::{Image, Member, Type, TypeData, TypeKind};
pub use verify::{verify, verify_constant, verify_interface};

/// Text from a shader, cheap to clone. It may hold any characters, or none.
pub type Name = std::sync::Arc<str>;
