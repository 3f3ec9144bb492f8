//! Runs the outside compilers that `[compilers]` names: with no shell, and with a time limit.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use shadekiln_ir::{Code, Diagnostic, Result, Span, Stage};
use shadekiln_queries::{Compiled, Compiler, Contents, Source, split};

use shadekiln_project::compilers::pieces;
use shadekiln_project::depfile;

use crate::files::Files;

/// How much of a compiler's messages is kept.
const MAX_MESSAGES: u64 = 16 << 10;

/// Runs a command in the workspace's root, and returns whether it succeeded and what it printed.
fn run(files: &Files, command: &[String], limit: Duration) -> io::Result<(bool, String)> {
    let root =
        files.root.as_deref().ok_or_else(|| io::Error::other("the files are not on disk"))?;
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let program = if program.contains('/') { root.join(program) } else { program.into() };
    // A file never fills up as a pipe does, and is not held open by a child's children.
    let mut log = tempfile::tempfile()?;
    let mut child = Command::new(program)
        .args(arguments)
        .current_dir(root)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .spawn()?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if start.elapsed() > limit {
            child.kill()?;
            child.wait()?;
            let seconds = limit.as_secs();
            return Err(io::Error::other(format!("it passed its time limit of {seconds} s")));
        }
        std::thread::sleep(
            (start.elapsed() / 20)
                .clamp(Duration::from_millis(1), limit / 20 + Duration::from_millis(1)),
        );
    };
    let mut messages = Vec::new();
    log.rewind()?;
    File::take(log, MAX_MESSAGES).read_to_end(&mut messages)?;
    let messages = String::from_utf8_lossy(&messages).trim().to_owned();
    let silent = !status.success() && messages.is_empty();
    Ok((status.success(), if silent { status.to_string() } else { messages }))
}

/// What a compiler prints when it is asked for its version.
pub fn version(files: &Files, command: &[String], limit: Duration) -> Result<String, String> {
    let shown = command.join(" ");
    match run(files, command, limit) {
        Ok((true, text)) => Ok(text),
        Ok((false, text)) => {
            Err(format!("`{shown}` failed: {}", text.lines().next().unwrap_or("")))
        }
        Err(error) => Err(format!("cannot run `{shown}`: {error}")),
    }
}

fn hlsl_profile(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vs",
        Stage::TessControl => "hs",
        Stage::TessEval => "ds",
        Stage::Geometry => "gs",
        Stage::Task => "as",
        Stage::Mesh => "ms",
        Stage::Fragment => "ps",
        Stage::Compute => "cs",
        _ => "lib",
    }
}

/// Fills in the placeholders. An argument is repeated for each define or include folder.
fn arguments(compiler: &Compiler, source: &Source, scratch: &Path) -> Result<Vec<String>> {
    // A path that starts with a dash would be read as a flag.
    let path = |path: &str| match path.is_empty() || path.starts_with(['-', '@']) {
        true => format!("./{path}"),
        false => path.to_owned(),
    };
    let stage = || source.stage();
    let values = |name: &str| -> Result<Vec<String>> {
        Ok(vec![match name {
            "define" => {
                return Ok(source.defines.iter().map(|(n, v)| format!("{n}={v}")).collect());
            }
            "include" => return Ok(source.include.iter().map(|folder| path(folder)).collect()),
            "input" => path(&source.path),
            "output" => scratch.join("out.spv").to_string_lossy().into_owned(),
            "depfile" => scratch.join("out.d").to_string_lossy().into_owned(),
            "entry" => source.entry.as_deref().unwrap_or("main").into(),
            "stage" => stage()?.name().into(),
            "stage_ext" => stage()?.extension().into(),
            "hlsl_profile" => hlsl_profile(stage()?).into(),
            _ => source.env.map_or("vulkan1.0".into(), |env| env.to_string()),
        }])
    };
    let mut all = Vec::new();
    for argument in &compiler.command {
        let mut spellings = vec![String::new()];
        for (text, name) in pieces(argument) {
            let values = name.map_or(Ok(vec![String::new()]), values)?;
            let longer = |start| values.iter().map(move |value| format!("{start}{text}{value}"));
            spellings = spellings.into_iter().flat_map(longer).collect();
        }
        all.extend(spellings);
    }
    Ok(all)
}

/// Points at the first `file:line` or `file(line)` in a compiler's messages.
fn with_place(
    files: &Files,
    source: &Source,
    diagnostic: Diagnostic,
    messages: &str,
) -> Diagnostic {
    let place = |word: &str| {
        let (at, _) = word
            .match_indices([':', '('])
            .find(|(at, _)| word[at + 1..].starts_with(|c: char| c.is_ascii_digit()))?;
        let digits = word[at + 1..].split(|c: char| !c.is_ascii_digit()).next()?;
        let path = files.name(&word[..at]);
        let Contents::Found(data) = Contents::read(files, &path) else { return None };
        let text = data.text();
        let line = text.lines().nth(digits.parse::<usize>().ok()?.checked_sub(1)?)?.trim();
        let start = line.as_ptr().addr() - text.as_ptr().addr();
        Some(Span::new(path, start..start + line.len()))
    };
    let span = messages.split_whitespace().find_map(place);
    diagnostic.label(span.unwrap_or_else(|| Span::new(source.path.clone(), 0..0)), "here")
}

pub fn compile(files: &Files, source: &Source) -> Compiled {
    let mut compiled = Compiled { spirv: Ok(Vec::new()), warnings: Vec::new(), reads: Vec::new() };
    // The database reads the files after the compiler has. If one was saved in between, the
    // result would be filed under contents that it was not made from.
    for _ in 0..3 {
        let start = SystemTime::now();
        compiled.warnings.clear();
        compiled.spirv = attempt(files, source, &mut compiled);
        let time = |path: &String| fs::metadata(files.on_disk_path(path)).ok()?.modified().ok();
        let during = start..=SystemTime::now();
        if !compiled.reads.iter().filter_map(time).any(|time| during.contains(&time)) {
            break;
        }
    }
    compiled
}

fn attempt(files: &Files, source: &Source, compiled: &mut Compiled) -> Result<Vec<u8>> {
    let compiler = source.compiler.as_ref().expect("only sources with a compiler come here");
    let name = &compiler.name;
    let failure = |error: io::Error| {
        let message = format!("the compiler `{name}` gave nothing for `{}`: {error}", source.path);
        Diagnostic::error(Code::Io, message)
    };
    let scratch = tempfile::tempdir().map_err(failure)?;
    let command = arguments(compiler, source, scratch.path())?;
    let (succeeded, messages) = run(files, &command, compiler.timeout).map_err(failure)?;

    let depfile = fs::read(scratch.path().join("out.d")).unwrap_or_default();
    let reads = depfile::parse(&String::from_utf8_lossy(&depfile));
    compiled.reads = reads.iter().map(|path| files.name(path)).collect();
    if !succeeded {
        // A compiler that fails writes no depfile, so any file that it could include may mend it.
        let folders = source.include.iter().map(|folder| &**folder).chain([split(&source.path).0]);
        for folder in folders {
            let names = files.list(folder).into_iter().filter(|name| !name.ends_with('/'));
            compiled.reads.extend(names.map(|name| shadekiln_queries::join(files, folder, &name)));
        }
        let error =
            Diagnostic::error(Code::Source, format!("the compiler `{name}` failed:\n{messages}"));
        let error = with_place(files, source, error, &messages);
        if let shadekiln_ir::Place::Source(span) = &error.labels[0].place {
            compiled.reads.push(span.file.to_string());
        }
        return Err(error);
    }
    if messages.to_lowercase().contains("warning") {
        let warning =
            Diagnostic::warning(Code::Source, format!("the compiler `{name}` says:\n{messages}"));
        compiled.warnings.push(with_place(files, source, warning, &messages));
    }
    let mut paths = compiled.reads.iter().map(String::as_str).chain([&*source.path]);
    if let Some(path) = paths.find(|path| files.has_buffer(path)) {
        let message = format!("the compiler `{name}` cannot see the unsaved text of `{path}`");
        return Err(
            Diagnostic::error(Code::Io, message).help("save the file, and revert its buffer")
        );
    }
    fs::read(scratch.path().join("out.spv")).map_err(failure)
}
