//! The `kiln` command: a thin layer over the library, and the only part that prints.

mod args;
mod compile;
mod depfile;
mod init;
mod printer;
mod streams;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{CommandFactory, Parser};
use shadekiln_ir::Code;

use self::args::{BuildArgs, CacheAction, CachePlace, Cli, Command};
use self::printer::Printer;
use self::streams::{about, write_stdout};
use crate::session::Session;
use crate::{Builder, Diagnostic, Workspace};
use shadekiln_project::{config, nearest};

const POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Success = 0,
    Errors = 1,
    Usage = 2,
    Bug = 70,
}

impl Status {
    fn of(ok: bool, diagnostics: &[Diagnostic]) -> Status {
        match ok {
            true => Status::Success,
            false if diagnostics.iter().any(Diagnostic::is_bug) => Status::Bug,
            false => Status::Errors,
        }
    }
}

pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    if let Ok(filter) = std::env::var("KILN_LOG") {
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr).init();
    }
    // A panic is reported as a diagnostic, which lacks only the place.
    if std::env::var_os("RUST_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(|panic| {
            panic
                .location()
                .inspect(|place| _ = writeln!(io::stderr(), "kiln: internal error at {place}"));
        }));
    }
    let printer = Arc::new(Printer::new(&global));
    let run = std::panic::AssertUnwindSafe(|| {
        if let Some(folder) = &global.directory {
            std::env::set_current_dir(folder).map_err(|error| about(folder, "enter", error))?;
        }
        run(command, &global, &printer)
    });
    let status = std::panic::catch_unwind(run).unwrap_or(Ok(Status::Bug)).unwrap_or_else(|error| {
        printer.failure(&error.to_string());
        if error.kind() == io::ErrorKind::InvalidInput { Status::Usage } else { Status::Errors }
    });
    ExitCode::from(status as u8)
}

/// A reader that has gone away, as `head` does, is no error.
fn print(bytes: impl AsRef<[u8]>) -> io::Result<Status> {
    match write_stdout(bytes.as_ref()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(Status::Success),
    }
}

fn run(command: Command, global: &args::Global, printer: &Arc<Printer>) -> io::Result<Status> {
    match command {
        Command::Build { args, depfile } => {
            let (workspace, _subscription) = open(root()?, &args, global, printer, Purpose::Build)?;
            let build = workspace.build().map_err(io::Error::other)?;
            if let Some(path) = depfile {
                depfile::write_for_build(&workspace, build.ok, &path)?;
            }
            Ok(finish(workspace, Status::of(build.ok, &build.diagnostics)))
        }
        Command::Check { files, args } if !files.is_empty() => {
            check_files(&files, &args, global, printer)
        }
        Command::Check { args, .. } => {
            let (workspace, _subscription) = open(root()?, &args, global, printer, Purpose::Check)?;
            let build = workspace.build().map_err(io::Error::other)?;
            Ok(finish(workspace, Status::of(build.ok, &build.diagnostics)))
        }
        Command::Watch { args, poll } => {
            let (workspace, _subscription) = open(root()?, &args, global, printer, Purpose::Build)?;
            if !root()?.join(config::FILE).exists() {
                let build = workspace.build().map_err(io::Error::other)?;
                return Ok(Status::of(build.ok, &build.diagnostics));
            }
            if poll { workspace.poll(POLL_INTERVAL) } else { workspace.watch() }?.wait();
            Ok(Status::Bug)
        }
        Command::Compile(args) => compile::run(args, global, printer),
        Command::Lsp { .. } => {
            Ok(if crate::lsp::serve()? { Status::Success } else { Status::Errors })
        }
        Command::Init { folder } => init::run(&folder, printer),
        Command::Explain { subject, place } => explain(subject, &place),
        Command::Cache { action, place } => {
            let workspace = builder(root()?, &place)?.open()?;
            if let (CacheAction::Clear, Some(usage)) = (action, workspace.cache_usage()) {
                workspace.clear_cache().map_err(|error| about(usage.folder, "clear", error))?;
            }
            workspace
                .cache_usage()
                .map_or(Ok(Status::Success), |usage| print(printer.cache(&usage)))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kiln", &mut script);
            print(script)
        }
    }
}

/// The process is about to end, and freeing a large database takes longer than a small build.
fn finish(workspace: Workspace, status: Status) -> Status {
    std::mem::forget(workspace);
    status
}

/// The nearest folder, from the current one up, that holds `workspace.toml`.
fn root() -> io::Result<PathBuf> {
    let here = std::env::current_dir()?;
    let found = here.ancestors().find(|folder| folder.join(config::FILE).exists());
    Ok(found.unwrap_or(&here).to_owned())
}

fn builder(root: PathBuf, place: &CachePlace) -> io::Result<Builder> {
    let mut builder = Builder::on_disk(root).cache(true).keep_bytes(false);
    if let Some(folder) = &place.cache_dir {
        builder = builder.cache_dir(std::path::absolute(folder)?);
    }
    Ok(place.profile.iter().fold(builder, Builder::profile))
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Build,
    Check,
    CheckFiles,
}

fn open(
    root: PathBuf,
    args: &BuildArgs,
    global: &args::Global,
    printer: &Arc<Printer>,
    purpose: Purpose,
) -> io::Result<(Workspace, crate::Subscription)> {
    let mut builder = builder(root.clone(), &args.place)?
        .cache(!args.no_cache)
        .threads(args.jobs.map_or(0, usize::from))
        .deny_warnings(global.deny_warnings)
        .debug(args.debug)
        .allow_compilers(!args.no_compilers);
    if let Some(folder) = &args.out {
        builder = builder.out_dir(std::path::absolute(folder)?);
    }
    if let Some(file) = &args.pack {
        builder = builder.pack(std::path::absolute(file)?);
    }
    if args.no_compilers {
        let allowed = args.allow.iter().map(std::path::absolute);
        builder = builder.confine(allowed.collect::<io::Result<Vec<_>>>()?);
    }
    if let Some((index, count)) = args.shard {
        builder = builder.shard(index, count);
    }
    if purpose == Purpose::CheckFiles && !root.join(config::FILE).exists() {
        builder = builder.without_config();
    }
    let writes = purpose == Purpose::Build;
    let workspace = builder.write_outputs(writes).open()?;
    workspace.set_focus(args.focus.as_deref());
    // A watcher outlives its folder, if that is removed and made again.
    let here = std::env::current_dir()?;
    let view = printer::View { writes, timings: args.timings.clone(), root, here };
    let printer = printer.clone();
    let subscription = workspace.subscribe(move |event| printer.event(event, &view));
    Ok((workspace, subscription))
}

/// The workspace that a file lies in, or else the current one, or else the folder to search for
/// the shaders that include it.
fn root_for(file: &Path) -> io::Result<PathBuf> {
    let (folder, current) = (file.parent().unwrap_or(file), root()?);
    if let Some(workspace) = folder.ancestors().find(|it| it.join(config::FILE).exists()) {
        return Ok(workspace.to_owned());
    }
    Ok(if current.join(config::FILE).exists() || file.starts_with(&current) {
        current
    } else {
        folder.to_owned()
    })
}

fn check_files(
    files: &[PathBuf],
    args: &BuildArgs,
    global: &args::Global,
    printer: &Arc<Printer>,
) -> io::Result<Status> {
    let mut by_root: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for file in files {
        let file = std::path::absolute(file)?;
        let file = crate::disk::real_path(file.parent().unwrap_or(&file))
            .join(file.file_name().unwrap_or_default());
        by_root.entry(root_for(&file)?).or_default().push(file);
    }
    let mut worst = Status::Success;
    for (root, files) in by_root {
        let is_whole = files.contains(&root.join(config::FILE));
        let purpose = if is_whole { Purpose::Check } else { Purpose::CheckFiles };
        let (workspace, _subscription) = open(root, args, global, printer, purpose)?;
        let paths: Vec<_> = files
            .iter()
            .map(|file| workspace.0.files.normalize(&file.to_string_lossy()).into())
            .collect();
        let check = |session: &mut Session| {
            workspace
                .0
                .announced(session, |session, listener| session.check_files(&paths, listener))
        };
        let build = if is_whole { workspace.build() } else { workspace.0.retry(check) }
            .map_err(io::Error::other)?;
        worst = worst.max(finish(workspace, Status::of(build.ok, &build.diagnostics)));
    }
    Ok(worst)
}

fn explain(subject: Option<String>, place: &CachePlace) -> io::Result<Status> {
    let Some(subject) = subject else {
        let line = |code: &Code| format!("{:<16} {}\n", code.name(), code.explanation());
        return print(Code::ALL.iter().map(line).collect::<String>());
    };
    if let Some(meaning) = crate::explain(&subject) {
        return print(format!("{subject}: {meaning}\n"));
    }
    let workspace = builder(root()?, place)?.open()?;
    let from_here = std::path::absolute(&subject)?;
    let text = workspace.explain(&subject).or_else(|| workspace.explain(from_here.to_str()?));
    print(text.ok_or_else(|| {
        let code = nearest(&subject, Code::ALL.iter().map(|code| code.name()));
        io::Error::other(match code {
            Some(code) => format!("there is no code `{subject}`; did you mean `{code}`?"),
            None => format!(
                "`{subject}` is no diagnostic code, and the last build with this cache did not write it"
            ),
        })
    })?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bug_of_ours_among_the_errors_makes_the_status_70() {
        let error = |code| Diagnostic::plain(&shadekiln_ir::Diagnostic::error(code, ""));
        assert_eq!(Status::of(false, &[error(Code::Source)]) as u8, 1);
        assert_eq!(Status::of(false, &[error(Code::Source), error(Code::Bug)]) as u8, 70);
    }
}
