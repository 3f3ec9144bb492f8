//! The readers: one folder for each input language, from bytes or tokens to the IR.
//!
//! - No salsa and no I/O: included files arrive through a callback.
//! - What is split off for one function does not depend on where that function stands.

pub mod clike;
pub mod dxbc;
#[cfg(feature = "hlsl")]
pub mod hlsl;
pub mod spirv;
pub mod spvasm;

#[cfg(feature = "glsl")]
pub mod glsl;
#[cfg(feature = "hlsl")]
pub mod source;
#[cfg(feature = "wesl")]
pub mod wesl;
#[cfg(feature = "wgsl")]
pub mod wgsl;
#[cfg(feature = "wgsl")]
mod words;
