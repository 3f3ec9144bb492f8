//! The shader IR and the passes over it, one function at a time.
//!
//! - No salsa, no I/O and no knowledge of any source language.
//! - Equal input gives equal output: hash order and addresses never reach a result.

pub mod codec;
mod diagnostic;
mod env;
mod fingerprint;
mod shared;

pub use diagnostic::{Code, Diagnostic, Label, Origin, Place, Result, Severity, Span};
pub use env::{Env, SpirvVersion, Stage};
pub use fingerprint::{Fingerprint, FingerprintMap, FingerprintSet};
pub use shared::Shared;

/// Text from a shader, cheap to clone. It may hold any characters, or none.
pub type Name = std::sync::Arc<str>;
