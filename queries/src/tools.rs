//! Outside programs: which file runs, and what stands for it in a key.

use std::io;
use std::time::Duration;

use shadekiln_ir::{Fingerprint, Name};

use crate::REVISIONS;
use crate::db::Db;
use crate::host::{Executable, Finished, Job};
use crate::inputs::Program;

#[salsa::interned(revisions = REVISIONS)]
struct ToolKey<'db> {
    name: Name,
    version_command: Vec<String>,
    #[returns(copy)]
    time_limit: Duration,
}

fn executable<'db>(db: &'db dyn Db, name: &str) -> &'db Result<Executable, String> {
    let find = || Program::new(db, db.context().host.find_program(name));
    db.context().programs.get_or_make(name, find).executable(db)
}

/// Runs a program with its arguments, after putting `files` in its scratch folder.
pub fn run(
    db: &dyn Db,
    command: &[String],
    files: &[(&str, &[u8])],
    time_limit: Duration,
) -> io::Result<Finished> {
    let (name, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let program = executable(db, name).as_ref().map_err(|reason| io::Error::other(&**reason))?;
    db.context().host.run(&Job { program, arguments, files, time_limit })
}

/// Stands for a program: its own file, and what it says its version is, which also covers the
/// libraries that it loads and the program that a script wraps.
pub fn identity(
    db: &dyn Db,
    name: &str,
    version_command: &[String],
    time_limit: Duration,
) -> Result<Fingerprint, String> {
    tool_identity(db, ToolKey::new(db, Name::from(name), version_command, time_limit)).clone()
}

#[salsa::tracked]
fn tool_identity<'db>(db: &'db dyn Db, key: ToolKey<'db>) -> Result<Fingerprint, String> {
    let (name, command) = (key.name(db), key.version_command(db));
    let program =
        executable(db, name).as_ref().map_err(|why| format!("cannot run `{name}`: {why}"))?;
    let shown = command.join(" ");
    let failure = |reason: String| {
        db.forget_after_build();
        Err(reason)
    };
    let file = match db.context().host.hash_program(program) {
        Ok(hash) => hash,
        Err(error) => return failure(format!("cannot read `{}`: {error}", program.path.display())),
    };
    if command.is_empty() {
        return Ok(file);
    }
    match run(db, command, &[], key.time_limit(db)) {
        Ok(Finished { succeeded: true, messages, .. }) => Ok(Fingerprint::of(&(file, messages))),
        Ok(Finished { messages, .. }) => {
            failure(format!("`{shown}` failed: {}", messages.lines().next().unwrap_or("")))
        }
        Err(error) => failure(format!("cannot run `{shown}`: {error}")),
    }
}

/// The files of the programs that were asked for, for a depfile.
pub fn program_files(db: &dyn Db) -> Vec<String> {
    let mut files = Vec::new();
    for (_, program) in db.context().programs.all() {
        if let Ok(executable) = program.executable(db) {
            let path = executable.path.to_string_lossy();
            files.push(db.context().host.relative(&path).to_owned());
        }
    }
    files
}
