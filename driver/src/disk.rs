//! Where paths on disk really lead.

use std::path::{Component, Path, PathBuf};

/// As many links as a system follows.
pub const MAX_LINKS: usize = 40;

/// `path` made absolute and with its links followed, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    resolve(&Path::new(".").join(path), MAX_LINKS)
}

fn resolve(path: &Path, links_left: usize) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let (Some(parent), Some(name)) = (path.parent(), path.components().next_back()) else {
        return path.to_owned();
    };
    match path.read_link() {
        Ok(target) if links_left > 0 => resolve(&parent.join(target), links_left - 1),
        _ => resolve(parent, links_left).join(name),
    }
}

/// The way from the folder `from` to `to`, with `/`. Both are real paths.
pub fn relative_path(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    // No way leads from one drive to another.
    if shared == 0 {
        return to.to_string_lossy().replace('\\', "/");
    }
    let mut parts = vec!["..".into(); from.components().count() - shared];
    parts.extend(to.components().skip(shared).map(|part| part.as_os_str().to_string_lossy()));
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}

/// The folders that a workspace is kept within, or none if it may go anywhere.
#[derive(Clone, Default)]
pub struct Confinement(pub Option<Vec<PathBuf>>);

impl Confinement {
    pub const REFUSAL: &str = "it is outside the folders that are allowed";

    pub fn allows(&self, path: &Path) -> bool {
        let Some(folders) = &self.0 else { return true };
        let path = real_path(path);
        folders.iter().any(|folder| {
            // A `..` is left only after a folder that does not exist yet, and may lead anywhere.
            let Ok(rest) = path.strip_prefix(real_path(folder)) else { return false };
            rest.components().all(|part| matches!(part, Component::Normal(_)))
        })
    }
}
