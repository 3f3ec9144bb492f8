//! What the command writes to: standard output, and the files that the user names.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::disk::real_path;
use crate::replace::replace_file;

/// Says which file an error is about.
pub fn about(path: impl AsRef<Path>, action: &str, error: io::Error) -> io::Error {
    io::Error::other(format!("cannot {action} `{}`: {error}", path.as_ref().display()))
}

/// Replaces a file whole, after following links. A device or a pipe is written to.
pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let written = match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => fs::write(path, bytes),
        _ => replace_file(&real_path(path), bytes),
    };
    written.map_err(|error| about(path, "write", error))
}

pub fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
    written.map_err(|error| io::Error::new(error.kind(), about("<stdout>", "write", error)))
}
