//! How a workspace is opened.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shadekiln_project::{Overrides, Target};
use shadekiln_queries::Definition;

use crate::disk::Confinement;
use crate::files::{Base, Empty, FileSystem, Files};
use crate::options::BuildOptions;
use crate::session::Session;
use crate::shared::Shared;
use crate::threads::Threads;
use crate::workspace::Workspace;

impl Workspace {
    /// Opens the workspace in a folder, with the defaults of [`Builder`].
    pub fn open(root: impl AsRef<Path>) -> io::Result<Workspace> {
        Builder::on_disk(root).open()
    }
}

/// Opens a [`Workspace`]. Unless told otherwise, it writes no file and runs no program.
///
/// ```
/// let workspace = shadekiln::Builder::in_memory().threads(2).profile("release").open()?;
/// # std::io::Result::Ok(())
/// ```
#[must_use]
pub struct Builder {
    base: io::Result<Base>,
    overrides: Overrides,
    options: BuildOptions,
    threads: usize,
    source_folders: Option<Vec<String>>,
    allowed_folders: Option<Vec<PathBuf>>,
}

impl Builder {
    fn new(base: io::Result<Base>) -> Builder {
        Builder {
            base,
            overrides: Overrides::default(),
            options: BuildOptions { keep_bytes: true, ..BuildOptions::default() },
            threads: 0,
            source_folders: None,
            allowed_folders: None,
        }
    }

    /// For the folder that holds `workspace.toml`.
    pub fn on_disk(root: impl AsRef<Path>) -> Builder {
        Builder::new(std::path::absolute(Path::new(".").join(root)).map(Base::Disk))
    }

    /// For a workspace whose files all come from [`Workspace::set_file`].
    pub fn in_memory() -> Builder {
        Builder::with_file_system(Empty)
    }

    /// For a workspace in the host's own file system.
    pub fn with_file_system(file_system: impl FileSystem) -> Builder {
        Builder::new(Ok(Base::Host(Box::new(file_system))))
    }

    /// Bounds the workspace's own thread pool. The default, 0, is one thread for each core.
    pub fn threads(mut self, count: usize) -> Builder {
        self.threads = count;
        self
    }

    /// Applies `[profile.NAME]`.
    pub fn profile(mut self, name: impl Into<String>) -> Builder {
        self.overrides.profile = Some(name.into());
        self
    }

    /// Builds these targets in place of those in `workspace.toml`.
    pub fn targets(mut self, targets: impl IntoIterator<Item = Target>) -> Builder {
        let mut targets: Vec<_> = targets.into_iter().collect();
        targets.sort();
        targets.dedup();
        self.overrides.targets = Some(targets);
        self
    }

    /// Writes the outputs and `manifest.json` to the folder that `workspace.toml` names.
    pub fn write_outputs(mut self, write: bool) -> Builder {
        self.options.write_outputs = write;
        self
    }

    /// Writes them to this folder. A relative path starts at the workspace's root.
    pub fn out_dir(mut self, folder: impl Into<PathBuf>) -> Builder {
        self.options.out = Some(folder.into());
        self.write_outputs(true)
    }

    /// Also writes them all to one pack, with their reflection, after each build that succeeds.
    /// A relative path starts at the workspace's root.
    pub fn pack(mut self, file: impl Into<PathBuf>) -> Builder {
        self.options.pack = Some(file.into());
        self.write_outputs(true)
    }

    /// With `false`, outputs hold no bytes, which saves memory where only their files matter.
    pub fn keep_bytes(mut self, keep: bool) -> Builder {
        self.options.keep_bytes = keep;
        self
    }

    /// Uses the disk cache in the folder that `workspace.toml` names.
    pub fn cache(mut self, enabled: bool) -> Builder {
        self.options.cache = enabled;
        self
    }

    /// Uses a disk cache in this folder. A relative path starts at the workspace's root.
    pub fn cache_dir(mut self, folder: impl Into<PathBuf>) -> Builder {
        self.options.cache_dir = Some(folder.into());
        self.cache(true)
    }

    /// Builds only part `index` of `count`, where `index` counts from 1.
    pub fn shard(mut self, index: usize, count: usize) -> Builder {
        if !(1..=count).contains(&index) {
            let message = format!("there is no shard {index} of {count}: they count from 1");
            self.base = Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        self.options.shard = Some((index.wrapping_sub(1), count));
        self
    }

    /// Adds source-level debug information to all outputs, as the key `debug` does.
    pub fn debug(mut self, debug: bool) -> Builder {
        self.overrides.debug = debug;
        self
    }

    /// Makes a build with warnings not `ok`.
    pub fn deny_warnings(mut self, deny: bool) -> Builder {
        self.options.deny_warnings = deny;
        self
    }

    /// Lets outside compilers run, for sources and for targets such as `dxil`.
    /// Allow it only for trusted workspaces.
    pub fn allow_compilers(mut self, allow: bool) -> Builder {
        self.overrides.allow_compilers = allow;
        self
    }

    /// Refuses to read sources and includes outside these folders, after following links.
    /// `"."` is the workspace's root.
    pub fn confine_includes(
        mut self,
        roots: impl IntoIterator<Item = impl Into<String>>,
    ) -> Builder {
        self.source_folders = Some(roots.into_iter().map(Into::into).collect());
        self
    }

    /// Reads and writes nothing on disk but in the workspace's root, in the folders given to
    /// [`out_dir`](Self::out_dir) and [`cache_dir`](Self::cache_dir), and in `folders`, after
    /// following links. Use it, and allow no compilers, for a workspace that you do not trust.
    pub fn confine(mut self, folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Builder {
        self.allowed_folders = Some(folders.into_iter().map(Into::into).collect());
        self
    }

    /// Lets files be checked in a folder that has no `workspace.toml`.
    #[cfg(feature = "cli")]
    pub(crate) fn without_config(mut self) -> Builder {
        self.overrides.needs_no_config = true;
        self.cache(false)
    }

    /// Starts the threads. No file is read until the first build, which reports what is wrong.
    pub fn open(self) -> io::Result<Workspace> {
        let mut files = Files::new(self.base?);
        if let Some(folders) = self.source_folders {
            files.source_folders = Some(folders.iter().map(|it| files.normalize(it)).collect());
        }
        if let Some(folders) = self.allowed_folders {
            let root = files.on_disk_path(".");
            let mut allowed: Vec<_> = folders.iter().map(|it| files.on_disk_path(it)).collect();
            let BuildOptions { out, cache_dir, pack, .. } = &self.options;
            for path in [out, cache_dir, pack].into_iter().flatten() {
                // A path within the workspace may be a link that came with it, and gains no trust.
                let path = files.on_disk_path(path);
                let rest = path.strip_prefix(&root).ok();
                if rest.is_none_or(|rest| rest.starts_with("..")) {
                    allowed.push(path);
                }
            }
            allowed.push(root);
            files.confinement = Confinement(Some(allowed));
        }
        files.may_run_programs = self.overrides.allow_compilers;

        let (files, interrupted) = (Arc::new(files), Arc::default());
        let overrides = Overrides {
            out: self.options.out.clone(),
            has_pack: self.options.pack.is_some(),
            ..self.overrides
        };
        let session = Session::new(
            Definition::Workspace(overrides),
            files.clone(),
            self.options,
            Threads::start(self.threads)?,
            Arc::clone(&interrupted),
        );
        Ok(Workspace(Arc::new(Shared::new(session, files, interrupted))))
    }
}
