//! Turns events into lines: for people on standard error, for programs on standard output.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::json;
use shadekiln_ir::Code;
use shadekiln_queries::lock;

use super::args::{Format, Global};
use crate::{Build, CacheUsage, Diagnostic, Event, Output, Style, Target};

/// Of the events. It changes only if a key's meaning does.
const VERSION: u32 = 1;
/// A build that takes less time than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(400);
/// How many diagnostics a person is shown in full.
const MAX_SHOWN: usize = 50;

pub struct Printer {
    format: Format,
    quiet: bool,
    colored: bool,
    shows_progress: bool,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    since: Option<Instant>,
    bar: Option<ProgressBar>,
}

/// What the flags of one build command ask to see.
pub struct View {
    pub writes: bool,
    pub timings: Option<Option<PathBuf>>,
    pub root: PathBuf,
    /// The folder in which the command was started.
    pub here: PathBuf,
}

#[derive(Serialize)]
struct Tagged<T> {
    event: &'static str,
    #[serde(flatten)]
    body: T,
}

#[derive(Serialize)]
struct OutputBody<'a> {
    path: &'a str,
    target: Target,
    source: &'a str,
    permutation: &'a str,
    interface_changed: bool,
}

impl<'a> OutputBody<'a> {
    fn of(output: &'a Output) -> Self {
        OutputBody {
            path: output.path(),
            target: output.target(),
            source: output.variant().source(),
            permutation: output.variant().permutation(),
            interface_changed: output.interface_changed(),
        }
    }
}

fn line(lines: &mut Vec<u8>, event: &'static str, body: impl Serialize) {
    serde_json::to_writer(&mut *lines, &Tagged { event, body }).expect("events are plain data");
    lines.push(b'\n');
}

/// A watcher whose reader has gone has nobody to work for.
fn send(bytes: &[u8]) {
    if let Err(error) = super::streams::write_stdout(bytes) {
        if error.kind() != io::ErrorKind::BrokenPipe {
            _ = writeln!(io::stderr(), "error: {error}");
        }
        std::process::exit(1);
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn milliseconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e6).round() / 1e3
}

impl Printer {
    pub fn new(global: &Global) -> Printer {
        let is_terminal = io::stderr().is_terminal();
        let colored = match global.color {
            clap::ColorChoice::Auto => is_terminal && std::env::var_os("NO_COLOR").is_none(),
            choice => choice == clap::ColorChoice::Always,
        };
        let (format, quiet) = (global.message_format, global.quiet);
        let shows_progress = is_terminal && !quiet && format != Format::Json;
        Printer { format, quiet, colored, shows_progress, progress: Mutex::default() }
    }

    pub fn status(&self, text: &str) {
        if !self.quiet && self.format != Format::Json {
            _ = writeln!(io::stderr(), "{text}");
        }
    }

    /// An error of the command's own, which belongs to no build.
    pub fn failure(&self, message: &str) {
        match self.format {
            Format::Human | Format::Short => _ = writeln!(io::stderr(), "error: {message}"),
            _ => {
                let error = shadekiln_ir::Diagnostic::error(Code::Io, message);
                self.diagnostics(&[Diagnostic::plain(&error)], None);
            }
        }
    }

    /// Without a view, labels are relative to the current folder.
    pub fn diagnostics(&self, diagnostics: &[Diagnostic], view: Option<&View>) {
        let mut text = Vec::new();
        for diagnostic in diagnostics.iter().take(if self.format == Format::Human {
            MAX_SHOWN
        } else {
            usize::MAX
        }) {
            match self.format {
                Format::Json => {
                    let mut body = json!(diagnostic);
                    body["rendered"] = diagnostic.render(Style::Plain).into();
                    line(&mut text, "diagnostic", body);
                }
                Format::Github => {
                    let checkout = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
                    text.extend(rebase(diagnostic, view, checkout).render(Style::Github).bytes());
                }
                Format::Short => {
                    text.extend(rebase(diagnostic, view, None).render(Style::Short).bytes())
                }
                Format::Human => {
                    let style = if self.colored { Style::Colored } else { Style::Plain };
                    _ = writeln!(text, "{}", rebase(diagnostic, view, None).render(style));
                }
            }
        }
        if self.format == Format::Human && diagnostics.len() > MAX_SHOWN {
            let more = diagnostics.len() - MAX_SHOWN;
            _ = writeln!(text, "and {more} more; `--message-format short` lists them all");
        }
        match self.format {
            Format::Json | Format::Github => send(&text),
            Format::Human | Format::Short => _ = io::stderr().write_all(&text),
        }
    }

    /// Ends `kiln compile`.
    pub fn compiled(&self, ok: bool) {
        if self.format == Format::Json {
            let mut text = Vec::new();
            line(
                &mut text,
                "finished",
                json!({ "version": VERSION, "ok": ok, "written": u32::from(ok) }),
            );
            send(&text);
        }
    }

    pub fn cache(&self, usage: &CacheUsage) -> Vec<u8> {
        let CacheUsage { folder, entries, bytes, limit } = usage;
        let (folder, mut text) = (folder.to_string_lossy(), Vec::new());
        if self.format == Format::Json {
            line(
                &mut text,
                "cache",
                json!({ "folder": folder, "entries": entries, "bytes": bytes, "limit": limit }),
            );
        } else {
            let (used, limit) = (*bytes as f64 / f64::from(1 << 20), limit >> 20);
            _ = writeln!(text, "{folder}: {entries} entries, {used:.1} of {limit} MiB");
        }
        text
    }

    pub fn event(&self, event: &Event, view: &View) {
        match *event {
            Event::Progress { phase, done, total } => self.progress(phase, done, total),
            Event::Focused { units, changed, diagnostics } => {
                self.end_progress();
                let ok = !diagnostics.iter().any(Diagnostic::is_error);
                if self.format == Format::Json {
                    let outputs: Vec<_> = changed.iter().map(OutputBody::of).collect();
                    let mut text = Vec::new();
                    line(
                        &mut text,
                        "focused",
                        json!({ "ok": ok, "units": units, "written": changed.len(), "outputs": outputs }),
                    );
                    send(&text);
                } else if units == 0 {
                    self.status("The focus matches no permutation.");
                } else if !changed.is_empty() {
                    let (units, outputs) = (count(units, "unit"), count(changed.len(), "output"));
                    self.status(&format!("Focused on {units}: {outputs} ready"));
                }
            }
            Event::Finished(build) => self.finished(build, view),
        }
    }

    fn progress(&self, phase: &'static str, done: usize, total: usize) {
        if !self.shows_progress {
            return;
        }
        let mut progress = lock(&self.progress);
        if progress.since.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            return;
        }
        let bar = progress.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg:>9} [{bar:40}] {pos}/{len}");
            ProgressBar::no_length()
                .with_style(style.expect("a valid template").progress_chars("=> "))
        });
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        bar.set_message(phase);
    }

    fn end_progress(&self) {
        std::mem::take(&mut *lock(&self.progress)).bar.inspect(|bar| bar.finish_and_clear());
    }

    fn finished(&self, build: &Build, view: &View) {
        self.end_progress();
        self.diagnostics(&build.diagnostics, Some(view));
        if let Some(trace) = &view.timings {
            _ = io::stderr().write_all(timings(build).as_bytes());
            if let Some(path) = trace
                && let Err(error) =
                    super::streams::write_file(path, build.chrome_trace().as_bytes())
            {
                self.failure(&error.to_string());
            }
        }
        let changed = if view.writes { &build.changed[..] } else { &[] };
        let errors = build.diagnostics.iter().filter(|it| it.is_error()).count();
        let warnings = build.diagnostics.len() - errors;
        if self.format == Format::Json {
            let mut text = Vec::new();
            changed.iter().for_each(|output| line(&mut text, "output", OutputBody::of(output)));
            build
                .removed
                .iter()
                .for_each(|path| line(&mut text, "removed", json!({ "path": path })));
            let ran: serde_json::Map<_, _> =
                build.timings.iter().map(|t| (t.phase.into(), t.count.into())).collect();
            let body = json!({
                "version": VERSION,
                "ok": build.ok,
                "units": build.units,
                "written": changed.len(),
                "removed": build.removed.len(),
                "interface_changed": changed.iter().any(Output::interface_changed),
                "errors": errors,
                "warnings": warnings,
                "milliseconds": milliseconds(build.duration),
                "ran": ran,
            });
            line(&mut text, "finished", body);
            return send(&text);
        }

        let verb = match (build.ok, view.writes) {
            (false, _) => "Failed",
            (true, true) => "Built",
            (true, false) => "Checked",
        };
        let verb = match self.colored {
            true => format!("\x1b[1;{}m{verb}\x1b[0m", if build.ok { 32 } else { 31 }),
            false => verb.into(),
        };
        let mut parts = Vec::new();
        parts.extend((errors > 0).then(|| count(errors, "error")));
        parts.extend((warnings > 0).then(|| count(warnings, "warning")));
        parts.push(count(build.units, "unit"));
        parts.push(format!("{} compiled", count(build.ran("verify").len(), "function")));
        parts.extend(view.writes.then(|| format!("{} written", count(changed.len(), "output"))));
        parts.extend(
            (!build.removed.is_empty()).then(|| format!("{} removed", build.removed.len())),
        );
        self.status(&format!(
            "{verb} in {:.0} ms: {}",
            milliseconds(build.duration),
            parts.join(", ")
        ));
    }
}

/// Makes the paths of a diagnostic start at `from`, or else at the current folder.
fn rebase(diagnostic: &Diagnostic, view: Option<&View>, from: Option<PathBuf>) -> Diagnostic {
    let mut diagnostic = diagnostic.clone();
    let (root, here) = match view {
        Some(view) => (view.root.as_path(), view.here.clone()),
        None => (Path::new(""), std::env::current_dir().unwrap_or_default()),
    };
    let from = from.unwrap_or_else(|| here.clone());
    if here.join(root) != from {
        for label in diagnostic.labels.iter_mut().chain(&mut diagnostic.included_from) {
            let path = here.join(root).join(&label.file);
            label.file = path.strip_prefix(&from).unwrap_or(&path).to_string_lossy().into_owned();
        }
    }
    diagnostic
}

fn timings(build: &Build) -> String {
    let mut text = format!("{:<12} {:>7} {:>12}\n", "phase", "runs", "thread ms");
    for timing in build.timings.iter().filter(|timing| timing.count > 0) {
        _ = writeln!(
            text,
            "{:<12} {:>7} {:>12.1}",
            timing.phase,
            timing.count,
            milliseconds(timing.time)
        );
    }
    _ = writeln!(text, "{:<20} {:>12.1}", "on the clock", milliseconds(build.duration));
    text
}
