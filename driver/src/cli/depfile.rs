//! `--depfile`, and the care that a file which the user names takes.

use std::fs;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use shadekiln_project::depfile;
use shadekiln_queries::lock;

use super::streams::about;
use crate::out::set_modified;
use crate::workspace::Workspace;

/// A file that the user names is replaced whatever it is, unless this run reads it.
pub fn check_not_an_input(path: &Path, inputs: &[impl AsRef<Path>]) -> io::Result<()> {
    let is_same = |input| same_file::is_same_file(path, input).unwrap_or(false);
    if path.is_file() && inputs.iter().any(is_same) {
        let message = format!("writing `{}` would overwrite the input", path.display());
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    Ok(())
}

pub fn write(path: &Path, target: &str, inputs: &[String]) -> io::Result<()> {
    let text = depfile::print(target, inputs).map_err(io::Error::other)?;
    // The depfile may list its own folder, whose time a new file would change on every run.
    if path.is_file() && fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    super::streams::write_file(path, text.as_bytes())
}

/// Writes the rule for `manifest.json`, which stands for all the outputs of a build.
pub fn write_for_build(workspace: &Workspace, ok: bool, path: &Path) -> io::Result<()> {
    let (files, mut session) = (&workspace.0.files, lock(&workspace.0.session));
    let here = std::env::current_dir()?;
    let shown = |path: &Path| match path.strip_prefix(&here) {
        Ok(rest) if rest == Path::new("") => ".".to_owned(),
        rest => rest.unwrap_or(path).to_string_lossy().into_owned(),
    };
    let mut inputs = session.inputs();
    inputs.extend(session.other_dependencies());
    let inputs: Vec<_> = inputs.iter().map(|input| shown(&files.on_disk_path(input))).collect();
    check_not_an_input(path, &inputs)?;

    let Some(manifest) = session.manifest_path() else { return Ok(()) };
    write(path, &shown(&manifest), &inputs)?;
    if !session.has_open_folder() {
        return Ok(());
    }
    // Make goes by the target's time. After a good build it must be the newest, even if its bytes
    // are the same. After a failed one it must be old, so that the build runs again.
    let time = if ok { SystemTime::now() } else { SystemTime::UNIX_EPOCH + LONG_AGO };
    set_modified(&manifest, time).map_err(|error| about(&manifest, "touch", error))
}

/// Make and Ninja take a time of zero to mean that there is no file.
const LONG_AGO: std::time::Duration = std::time::Duration::from_secs(24 * 3600);
