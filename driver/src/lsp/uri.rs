//! The editor's names for files, and ours.

use std::path::{Component, Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &IN_NAME.remove(b'/');

/// A buffer that has never been saved gets a path in a folder that does not exist.
pub fn to_path(uri: &Uri) -> PathBuf {
    if !uri.scheme().is_some_and(|scheme| scheme.as_str().eq_ignore_ascii_case("file")) {
        let name = utf8_percent_encode(uri.as_str(), IN_NAME).to_string();
        return std::env::temp_dir()
            .join(format!("kiln-unsaved-{}", std::process::id()))
            .join(name);
    }
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut path = decode(uri.path().as_str());
    match uri.authority().map(|it| it.as_str()) {
        Some(host) if !matches!(host, "" | "localhost") => {
            path = format!("//{}{path}", decode(host))
        }
        // Editors do not agree on the case of a drive's letter.
        _ if cfg!(windows) && path.as_bytes().get(2) == Some(&b':') => {
            path = path[1..2].to_uppercase() + &path[2..];
        }
        _ => {}
    }
    Path::new(&path).components().collect()
}

pub fn from_path(path: &Path) -> Uri {
    // Editors compare names, so `a/../b` would be another file than `b`.
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir && !plain.is_symlink() && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    let path = plain.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let path = utf8_percent_encode(&path, IN_PATH).to_string();
    let slashes = match path.as_bytes() {
        [b'/', b'/', ..] => "",
        [b'/', ..] => "//",
        _ => "///",
    };
    format!("file:{slashes}{path}").parse().expect("all but unreserved characters are encoded")
}
