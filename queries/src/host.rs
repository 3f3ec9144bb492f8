//! The little that the database asks of the world outside.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use shadekiln_ir::{Code, Fingerprint, Name, Result};
use shadekiln_project::glob::Listing;

/// Files and programs. Paths have `/` between their parts and start at the workspace's root.
///
/// A query never asks the host about a file. It reads an input, which holds the host's answer.
pub trait Host: Send + Sync {
    /// An absolute path as seen from the root, if it lies there. Any other is left as it is.
    fn relative<'a>(&self, path: &'a str) -> &'a str;

    fn read(&self, path: &str) -> (Contents, Location);

    fn locate(&self, path: &str) -> Location;

    fn list(&self, folder: &str) -> Listing;

    /// The real paths of the files that this workspace wrote, if `folder` is an output folder.
    fn outputs_in(&self, folder: &str) -> BTreeSet<PathBuf>;

    fn may_run_programs(&self) -> bool;

    /// The file that runs for this name, or why there is none.
    fn find_program(&self, name: &str) -> Result<Executable, String>;

    fn hash_program(&self, program: &Executable) -> io::Result<Fingerprint>;

    /// Runs a program in the workspace's root, with no shell.
    fn run(&self, job: &Job) -> io::Result<Finished>;

    /// A file as other programs see it, without the host's unsaved text, and when it was saved.
    fn read_saved(&self, path: &str) -> (Contents, Option<SystemTime>);

    fn has_unsaved_text(&self, path: &str) -> bool;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Contents {
    Found(Arc<Data>),
    Missing,
    /// It lies outside the folders that the host allows, so not even its absence is known.
    Forbidden,
    /// Holds the system's reason.
    Unreadable((Code, Name)),
}

impl From<io::Result<Vec<u8>>> for Contents {
    fn from(read: io::Result<Vec<u8>>) -> Contents {
        use io::ErrorKind::{FileTooLarge, InvalidFilename, IsADirectory, NotADirectory, NotFound};
        match read {
            Ok(bytes) => {
                let fingerprint = Fingerprint::of_bytes(&bytes);
                Contents::Found(Arc::new(Data { bytes, fingerprint, text: OnceLock::new() }))
            }
            Err(error)
                if matches!(
                    error.kind(),
                    NotFound | NotADirectory | IsADirectory | InvalidFilename
                ) =>
            {
                Contents::Missing
            }
            Err(error) => {
                let code = if error.kind() == FileTooLarge { Code::Limit } else { Code::Io };
                Contents::Unreadable((code, error.to_string().into()))
            }
        }
    }
}

/// The bytes of a file.
pub struct Data {
    pub bytes: Vec<u8>,
    pub fingerprint: Fingerprint,
    text: OnceLock<Name>,
}

impl Data {
    /// What spans count bytes in.
    pub fn text(&self) -> &Name {
        self.text.get_or_init(|| shadekiln_frontends::source::decode(&self.bytes))
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Data) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for Data {}

impl Hash for Data {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

/// Where a path leads.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Location {
    /// The path after links and letter case, which all names of one file have in common. It starts
    /// at the root if it lies there, so that it is the same in every checkout.
    pub identity: Name,
    pub is_link: bool,
}

/// The file of an outside program. It is too large to keep, so its size and time stand for it.
#[derive(Clone, PartialEq)]
pub struct Executable {
    pub path: PathBuf,
    pub size: u64,
    pub modified: SystemTime,
}

/// In a [`Job`]'s command, and in what it prints, this stands for a folder of its own.
pub const SCRATCH: &str = "<scratch>";

/// One run of an outside program.
pub struct Job<'a> {
    pub program: &'a Executable,
    pub arguments: &'a [String],
    /// Files to put in the scratch folder first.
    pub files: &'a [(&'a str, &'a [u8])],
    pub time_limit: Duration,
}

pub struct Finished {
    pub succeeded: bool,
    /// The start of its standard error and of its standard output.
    pub messages: String,
    pub stdout: Vec<u8>,
    /// The files that it left in the scratch folder.
    pub files: BTreeMap<String, Vec<u8>>,
}

/// The disk cache. It may lose any entry, and returns none that is damaged.
pub trait Store: Send + Sync {
    /// Offers each value under `key` to `accept`, newest first, until one is taken.
    fn find(&self, key: Fingerprint, accept: &mut dyn FnMut(Vec<u8>) -> bool);

    fn put(&self, key: Fingerprint, value: &[u8]);
}
