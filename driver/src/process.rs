//! Runs outside programs: with no shell, and with a time limit.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use shadekiln_queries::{Executable, Finished, Job, SCRATCH};

/// How much of a program's messages is kept.
const MAX_MESSAGES: u64 = 64 << 10;
/// How much of its standard output is, which may be a preprocessed source.
const MAX_OUTPUT: u64 = 256 << 20;

/// The file that runs for `name`: a path from `root` if it has a `/`, and otherwise one on `PATH`.
pub fn find(root: &Path, name: &str) -> io::Result<Executable> {
    let path =
        which::which_in(name, std::env::var_os("PATH"), std::path::absolute(root.join("."))?)
            .map_err(|_| io::Error::new(io::ErrorKind::NotFound, "there is no such program"))?;
    let metadata = fs::metadata(&path)?;
    Ok(Executable { path, size: metadata.len(), modified: metadata.modified()? })
}

pub fn run(folder: &Path, job: &Job) -> io::Result<Finished> {
    let scratch = tempfile::tempdir()?;
    let scratch_path = scratch.path().to_string_lossy();
    for (name, bytes) in job.files {
        fs::write(scratch.path().join(name), bytes)?;
    }
    // A file never fills up as a pipe does, and is not held open by a child's children.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = Command::new(&job.program.path)
        .args(job.arguments.iter().map(|argument| argument.replace(SCRATCH, &scratch_path)))
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .spawn()?;
    let status = wait(&mut child, job.time_limit)?;

    let (stdout, stderr) = (read_back(stdout, MAX_OUTPUT)?, read_back(stderr, MAX_MESSAGES)?);
    let printed =
        [&stderr, &b"\n"[..], &stdout[..stdout.len().min(MAX_MESSAGES as usize)]].concat();
    // The folder's name is random, and must not reach a diagnostic.
    let printed = String::from_utf8_lossy(&printed).replace(&*scratch_path, SCRATCH);
    let mut messages = printed.replace('\0', "").trim().to_owned();
    if !status.success() && messages.is_empty() {
        messages = status.to_string();
    }
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(scratch.path())?.flatten() {
        if let Ok(bytes) = fs::read(entry.path()) {
            files.insert(entry.file_name().to_string_lossy().into_owned(), bytes);
        }
    }
    Ok(Finished { succeeded: status.success(), messages, stdout, files })
}

fn read_back(mut file: File, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn wait(child: &mut Child, limit: Duration) -> io::Result<ExitStatus> {
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if start.elapsed() > limit {
            child.kill()?;
            child.wait()?;
            let seconds = limit.as_secs();
            return Err(io::Error::other(format!("it passed its time limit of {seconds} s")));
        }
        // Looking at twentieths of the time so far costs a quick program and a slow one alike.
        std::thread::sleep((start.elapsed() / 20).max(Duration::from_millis(1)));
    }
}
