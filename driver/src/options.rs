//! What the host chose about how a workspace is built.

use std::path::PathBuf;

use crate::report::Diagnostic;

/// What changes the project itself is in [`Overrides`](shadekiln_project::Overrides).
#[derive(Default)]
pub struct BuildOptions {
    pub write_outputs: bool,
    pub out: Option<PathBuf>,
    pub pack: Option<PathBuf>,
    pub keep_bytes: bool,
    pub cache: bool,
    pub cache_dir: Option<PathBuf>,
    /// An index, which counts from zero, and the number of shards.
    pub shard: Option<(usize, usize)>,
    pub deny_warnings: bool,
}

impl BuildOptions {
    /// Whether a build with these diagnostics is `ok`.
    pub fn accepts(&self, diagnostics: &[Diagnostic]) -> bool {
        !diagnostics.iter().any(|diagnostic| diagnostic.is_error() || self.deny_warnings)
    }
}
