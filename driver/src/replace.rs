//! Replaces a file in one step, so that no reader sees half of it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

/// A temporary file with the permissions of an ordinary one.
pub fn temporary_file(folder: &Path, prefix: &str) -> io::Result<NamedTempFile> {
    let create =
        |path: &Path| fs::File::options().read(true).write(true).create_new(true).open(path);
    tempfile::Builder::new().prefix(prefix).make_in(folder, create)
}

/// Puts a file with `bytes` at `path`. A link there is replaced, not followed.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(".".as_ref());
    fs::create_dir_all(folder)?;
    let mut draft = temporary_file(folder, ".kiln-")?;
    draft.write_all(bytes)?;
    if !exchange(draft.path(), path) {
        let draft = draft.into_temp_path();
        rename(&draft, path)?;
    }
    Ok(())
}

/// Renames over whatever is at `to`.
///
/// Windows refuses while a program such as an engine or a virus scanner has that file open. Most
/// only read it, so there it is tried again for about a second.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let mut pause = Duration::from_millis(1);
    loop {
        let result = fs::rename(from, to);
        let is_busy = result.as_ref().is_err_and(|error| {
            error.kind() == io::ErrorKind::PermissionDenied
                || error.raw_os_error() == Some(SHARING_VIOLATION)
        });
        if !cfg!(windows) || !is_busy || pause > Duration::from_millis(512) {
            return result;
        }
        std::thread::sleep(pause);
        pause *= 2;
    }
}

/// Replaces the file at `path` with `draft`, or returns `false` and changes nothing.
///
/// Renaming over a file makes ext4 start writing it to the device, which takes longer than all
/// the rest of a rebuild. Swapping the two is as atomic, and does not.
#[cfg(target_os = "linux")]
pub fn exchange(draft: &Path, path: &Path) -> bool {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let swap = || renameat_with(CWD, draft, CWD, path, RenameFlags::EXCHANGE).is_ok();
    // If what came back is no file after all, it is not ours to remove.
    swap() && (fs::remove_file(draft).is_ok() || !swap())
}

#[cfg(not(target_os = "linux"))]
pub fn exchange(_: &Path, _: &Path) -> bool {
    false
}
