//! End-to-end tests, as one binary.

mod cache;
mod command;
mod diagnostics;
mod dxbc;
mod execution;
mod faults;
mod files;
mod host;
mod incremental;
mod library;
#[cfg(target_os = "linux")]
mod limits;
mod outside;
mod programs;
mod releases;
mod saved;
mod support;
mod watch;
