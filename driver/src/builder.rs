//! How a workspace is opened.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::files::{Empty, Files};
use crate::worker::Workers;
use crate::{FileSystem, Target, Workspace};

/// What the host chose, as against what `workspace.toml` says.
#[derive(Default)]
pub(crate) struct Choices {
    pub threads: usize,
    pub profile: Option<String>,
    pub targets: Option<Vec<Target>>,
    pub write_outputs: bool,
    pub out: Option<PathBuf>,
    pub keep_bytes: bool,
    pub cache: bool,
    pub cache_dir: Option<PathBuf>,
    /// The index counts from zero.
    pub shard: Option<(usize, usize)>,
    pub whole_units: bool,
    pub deny_warnings: bool,
    pub allow_compilers: bool,
}

/// Opens a [`Workspace`]. Unless told otherwise, it writes no file and runs no program.
///
/// ```
/// let workspace = shadekiln::Builder::in_memory().threads(2).profile("release").open()?;
/// # std::io::Result::Ok(())
/// ```
#[must_use]
pub struct Builder {
    files: io::Result<Files>,
    choices: Choices,
    include_roots: Option<Vec<String>>,
    worker: Option<PathBuf>,
}

impl Builder {
    fn new(files: io::Result<Files>) -> Builder {
        let choices = Choices { keep_bytes: true, ..Choices::default() };
        Builder { files, choices, include_roots: None, worker: None }
    }

    /// For the folder that holds `workspace.toml`.
    pub fn on_disk(root: impl AsRef<Path>) -> Builder {
        Builder::new(std::path::absolute(Path::new(".").join(root)).map(Files::on_disk))
    }

    /// For a workspace whose files all come from [`Workspace::set_file`].
    pub fn in_memory() -> Builder {
        Builder::with_file_system(Empty)
    }

    /// For a workspace in the host's own file system.
    pub fn with_file_system(file_system: impl FileSystem) -> Builder {
        Builder::new(Ok(Files::over(Arc::new(file_system))))
    }

    /// Bounds the workspace's own thread pool. The default, 0, is one thread for each core.
    pub fn threads(mut self, count: usize) -> Builder {
        self.choices.threads = count;
        self
    }

    /// Applies `[profile.NAME]`.
    pub fn profile(mut self, name: impl Into<String>) -> Builder {
        self.choices.profile = Some(name.into());
        self
    }

    /// Builds these targets in place of those in `workspace.toml`.
    pub fn targets(mut self, targets: impl IntoIterator<Item = Target>) -> Builder {
        let mut targets: Vec<_> = targets.into_iter().collect();
        targets.sort();
        targets.dedup();
        self.choices.targets = Some(targets);
        self
    }

    /// Writes the outputs and `manifest.json` to the folder that `workspace.toml` names.
    pub fn write_outputs(mut self, write: bool) -> Builder {
        self.choices.write_outputs = write;
        self
    }

    /// Writes them to this folder. A relative path starts at the workspace's root.
    pub fn out_dir(mut self, folder: impl Into<PathBuf>) -> Builder {
        self.choices.out = Some(folder.into());
        self.write_outputs(true)
    }

    /// With `false`, outputs hold no bytes, which saves memory where only their files matter.
    pub fn keep_bytes(mut self, keep: bool) -> Builder {
        self.choices.keep_bytes = keep;
        self
    }

    /// Uses the disk cache in the folder that `workspace.toml` names.
    pub fn cache(mut self, enabled: bool) -> Builder {
        self.choices.cache = enabled;
        self
    }

    /// Uses a disk cache in this folder. A relative path starts at the workspace's root.
    pub fn cache_dir(mut self, folder: impl Into<PathBuf>) -> Builder {
        self.choices.cache_dir = Some(folder.into());
        self.cache(true)
    }

    /// Builds only part `index` of `count`, where `index` counts from 1.
    pub fn shard(mut self, index: usize, count: usize) -> Builder {
        if !(1..=count).contains(&index) {
            let message = format!("there is no shard {index} of {count}: they count from 1");
            self.files = Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        self.choices.shard = Some((index.wrapping_sub(1), count));
        self
    }

    /// Hands glslang each GLSL unit whole, not one function at a time.
    pub fn whole_units(mut self, whole: bool) -> Builder {
        self.choices.whole_units = whole;
        self
    }

    /// Makes a build with warnings not `ok`.
    pub fn deny_warnings(mut self, deny: bool) -> Builder {
        self.choices.deny_warnings = deny;
        self
    }

    /// Lets `[compilers]` in `workspace.toml` run programs. Allow it only for trusted workspaces.
    pub fn allow_compilers(mut self, allow: bool) -> Builder {
        self.choices.allow_compilers = allow;
        self
    }

    /// Refuses to read sources and includes outside these folders, after following links.
    /// `"."` is the workspace's root.
    pub fn confine_includes(
        mut self,
        roots: impl IntoIterator<Item = impl Into<String>>,
    ) -> Builder {
        self.include_roots = Some(roots.into_iter().map(Into::into).collect());
        self
    }

    /// Runs glslang in child processes, so that a crash in it costs one diagnostic.
    ///
    /// `program` is the `kiln` command of this release, or a program of the host's own that calls
    /// [`serve_if_worker`](crate::serve_if_worker) first.
    pub fn glslang_worker(mut self, program: impl Into<PathBuf>) -> Builder {
        self.worker = Some(program.into());
        self
    }

    /// Starts the threads. No file is read until the first build, which reports what is wrong.
    pub fn open(self) -> io::Result<Workspace> {
        let mut files = self.files?;
        self.include_roots.inspect(|roots| files.confine_includes(roots));
        files.workers = self.worker.map(Workers::new);
        Workspace::new(files, self.choices)
    }
}
