//! Paths as text, with `/` between their parts.

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || std::path::Path::new(path).is_absolute()
}

/// The one spelling of `path`: with `/`, and with no needless `.` or `..`.
///
/// `link/..` is not the folder that holds `link`, so `is_link` is asked before a `..` is dropped.
pub fn normalize(path: &str, mut is_link: impl FnMut(&str) -> bool) -> String {
    let path = path.replace('\\', "/");
    let mut normal = path[..path.len() - path.trim_start_matches('/').len()].to_owned();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        let (parent, last) = split(&normal);
        if part == ".." && !matches!(last, "" | "..") && !is_link(&normal) {
            normal.truncate(parent.len());
        } else {
            normal = join(&normal, part);
        }
    }
    normal
}

/// `name` as seen from `folder`. The root is the empty path.
pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() || is_absolute(name) {
        name.to_owned()
    } else if folder.ends_with('/') {
        [folder, name].concat()
    } else {
        [folder, "/", name].concat()
    }
}

/// The folder and the name of a normalized path.
pub fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        // `C:` alone is the current folder of that drive, not its top.
        Some((drive, name)) if cfg!(windows) && drive.ends_with(':') => {
            (&path[..=drive.len()], name)
        }
        Some(parts) => parts,
        None => ("", path),
    }
}

/// The last extension of a path's name, in lower case.
pub fn extension(path: &str) -> Option<String> {
    let (_, extension) = split(path).1.rsplit_once('.')?;
    Some(extension.to_lowercase())
}
