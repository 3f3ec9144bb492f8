//! The readers: one folder for each input language, from bytes or tokens to the IR.
//!
//! - No salsa and no I/O: included files arrive through a callback.
//! - What is split off for one function does not depend on where that function stands.

pub mod dxbc;
pub mod source;
pub mod spirv;
pub mod spvasm;

#[cfg(any(feature = "glsl", feature = "hlsl"))]
// Each of the two languages uses parts of it that the other does not.
#[cfg_attr(not(all(feature = "glsl", feature = "hlsl")), allow(dead_code, unused_imports))]
pub mod clike;
#[cfg(feature = "glsl")]
pub mod glsl;
#[cfg(feature = "hlsl")]
pub mod hlsl;
#[cfg(feature = "wesl")]
pub mod wesl;
#[cfg(feature = "wgsl")]
pub mod wgsl;
#[cfg(feature = "wgsl")]
mod words;
