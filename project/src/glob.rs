//! Finds the files that a path or a glob of `workspace.toml` names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};

use crate::paths::{join, split};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// What is in a folder.
#[derive(Clone, Debug, PartialEq)]
pub enum Listing {
    Found {
        /// Where the folder is after its links are followed.
        real: PathBuf,
        /// Sorted by name.
        entries: Arc<[(String, EntryKind)]>,
    },
    Missing,
    /// Holds the reason.
    Unreadable(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    File,
    Folder,
    /// A link to nothing, such as to a drive that is not mounted. It may stand for either.
    BrokenLink,
}

impl Listing {
    pub fn entries(&self) -> &[(String, EntryKind)] {
        match self {
            Listing::Found { entries, .. } => entries,
            Listing::Missing | Listing::Unreadable(_) => &[],
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries().binary_search_by(|(other, _)| other.as_str().cmp(name)).is_ok()
    }
}

/// The folders, as a glob sees them.
pub trait Folders {
    fn list(&self, folder: &str) -> &Listing;

    /// Whether this workspace wrote the file at `path`, which is never taken for a source.
    fn is_output(&self, path: &str) -> bool;
}

/// What a path or a glob names.
#[derive(Clone, Default, PartialEq)]
pub struct Matches {
    /// The folder in which a glob starts to look. A plain path has none.
    pub base: Option<String>,
    /// Sorted. A plain path is here whether its file exists or not.
    pub paths: Vec<String>,
    /// The folders in which a new file could match.
    pub folders: Vec<String>,
    /// The folders that could not be seen, and so are not known to be empty.
    pub unseen: Vec<(String, Listing)>,
}

/// Looks for the files that the normalized `pattern` names. The error says why it is no glob.
pub fn find(pattern: &str, folders: &dyn Folders) -> Result<Matches, String> {
    let (folder, name) = split(pattern);
    let plain = || Ok(Matches { paths: vec![pattern.to_owned()], ..Matches::default() });
    let Some(first_wildcard) = pattern.find(WILDCARDS) else { return plain() };
    if folders.list(folder).has(name) {
        return plain();
    }
    let base = split(&pattern[..first_wildcard]).0;
    let below = pattern[base.len()..].trim_start_matches('/');
    let depth = if below.contains("**") { usize::MAX } else { below.matches('/').count() };
    let mut dotted = Vec::new();
    for part in below.split('/').filter(|part| part.starts_with('.')) {
        dotted.extend(matcher(part).ok());
    }
    let mut walk = Walk { matcher: matcher(pattern)?, dotted, folders, found: Matches::default() };
    walk.enter(base, depth, &mut Vec::new());
    walk.found.paths.sort();
    Ok(Matches { base: Some(base.to_owned()), ..walk.found })
}

fn matcher(pattern: &str) -> Result<GlobMatcher, String> {
    // A workspace finds the same files whether or not its file system ignores case.
    let glob = GlobBuilder::new(pattern).literal_separator(true).case_insensitive(true).build();
    Ok(glob.map_err(|error| error.kind().to_string())?.compile_matcher())
}

struct Walk<'a> {
    matcher: GlobMatcher,
    /// The parts of the pattern that start with a dot. Only they match names that do, since
    /// editors keep their drafts and locks in such names.
    dotted: Vec<GlobMatcher>,
    folders: &'a dyn Folders,
    found: Matches,
}

impl<'a> Walk<'a> {
    /// `depth` is how many more folders down a match can be, and `way` holds those above.
    fn enter(&mut self, folder: &str, depth: usize, way: &mut Vec<&'a Path>) {
        let listing = self.folders.list(folder);
        let Listing::Found { real, entries } = listing else {
            self.found.unseen.push((folder.to_owned(), listing.clone()));
            return;
        };
        // A link to a folder on the way here would be followed for ever.
        if way.iter().any(|above| above.starts_with(real)) {
            return;
        }
        self.found.folders.push(folder.to_owned());
        way.push(real);
        for (name, kind) in entries.iter() {
            if name.starts_with('.') && !self.dotted.iter().any(|part| part.is_match(name)) {
                continue;
            }
            let path = join(folder, name);
            if *kind != EntryKind::Folder && self.matcher.is_match(&path) {
                if !self.folders.is_output(&path) {
                    self.found.paths.push(path);
                }
            } else if *kind != EntryKind::File && depth > 0 {
                self.enter(&path, depth - 1, way);
            }
        }
        way.pop();
    }
}
