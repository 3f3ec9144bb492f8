//! End-to-end tests, as one binary.

mod cache;
mod command;
mod debug;
mod depfiles;
mod diagnostics;
mod dxbc;
mod execution;
mod faults;
mod files;
mod glsl;
mod hlsl;
mod host;
mod imports;
mod incremental;
mod library;
#[cfg(target_os = "linux")]
mod limits;
mod lsp;
mod manual;
mod outside;
mod ownership;
mod packs;
mod pipelines;
#[cfg(unix)]
mod products;
mod programs;
#[cfg(unix)]
mod random_edits;
mod releases;
mod saved;
mod slots;
mod support;
#[cfg(unix)]
mod untrusted;
mod watch;
#[cfg(feature = "wesl")]
mod wesl;
