//! Sources that an outside compiler turns into SPIR-V.
//!
//! The compiler reads the disk by itself, so this has to work out which files its result depends
//! on. Where that stays uncertain, the result is kept for one build only.

use std::time::SystemTime;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Diagnostic, Result, Severity, Span};
use shadekiln_project::compilers::messages::{self, Message};
use shadekiln_project::compilers::presets::PREPROCESSED;
use shadekiln_project::compilers::stated::{self, StatedSlots};
use shadekiln_project::compilers::{includes, template};
use shadekiln_project::paths::{extension, join, split};
use shadekiln_project::{Compiler, Preset, Source, depfile};

use super::SourceKey;
use crate::db::Db;
use crate::disk_cache::{Keep, WithReads};
use crate::host::{Contents, Finished, SCRATCH};
use crate::inputs::File;
use crate::log::Phase;
use crate::reads::Reads;
use crate::tools;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Compiled {
    pub spirv: Result<Vec<u8>>,
    /// All but the error above.
    pub diagnostics: Vec<Diagnostic>,
    /// Only a preset finds these out.
    pub stated: Option<StatedSlots>,
}

#[salsa::tracked]
pub(super) fn compiled<'db>(db: &'db dyn Db, key: SourceKey<'db>) -> WithReads<Compiled> {
    let source = key.source(db);
    let compiler = source.compiler.as_ref().expect("only sources with a compiler come here");
    let identity = tools::identity(db, &compiler.command[0], &compiler.version, compiler.timeout);
    let identity = match identity {
        Ok(identity) => identity,
        Err(reason) => {
            let help = match compiler.preset {
                _ if !db.context().host.may_run_programs() => {
                    "the host must allow outside compilers"
                }
                Some(preset) => preset.where_to_get_it(),
                None => "install it, or set `version` to a command that prints its version",
            };
            let spirv = Err(Diagnostic::error(Code::Io, reason).help(help));
            return WithReads {
                value: Compiled { spirv, diagnostics: vec![], stated: None },
                reads: vec![],
            };
        }
    };
    db.stored_with_reads(Keep::Always, "outside", (source, identity), || {
        let reads = Reads::new(db);
        let mut run = Run {
            db,
            source,
            compiler,
            reads,
            diagnostics: Vec::new(),
            stated: None,
            is_certain: true,
        };
        let spirv = run.compile();
        // A failure may come from a full disk or a lack of memory as well as from the source.
        let may_keep = spirv.is_ok() && run.is_certain;
        if !may_keep {
            db.forget_after_build();
        }
        let value = Compiled { spirv, diagnostics: run.diagnostics, stated: run.stated };
        (WithReads { value, reads: run.reads.files }, may_keep)
    })
}

struct Run<'db> {
    db: &'db dyn Db,
    source: &'db Source,
    compiler: &'db Compiler,
    reads: Reads<'db>,
    diagnostics: Vec<Diagnostic>,
    stated: Option<StatedSlots>,
    /// `reads` holds every file that the result depends on, as the compiler saw it.
    is_certain: bool,
}

impl Run<'_> {
    fn compile(&mut self) -> Result<Vec<u8>> {
        let (source, compiler) = (self.source, self.compiler);
        for path in template::possible_files(&compiler.command) {
            self.reads.file(path);
        }
        let (folders, has_found_all) = self.follow_includes();
        let start = SystemTime::now();
        let (mut finished, listed) = match compiler.preset {
            Some(preset) => self.run_preset(preset)?,
            None => {
                (self.execute(&template::fill(&compiler.command, source, SCRATCH)?, &[])?, None)
            }
        };
        let depfile = finished.files.get(template::DEPFILE);
        match depfile.map(|text| depfile::parse(&String::from_utf8_lossy(text))).or(listed) {
            Some(paths) => self.follow_listed(&paths, &folders),
            None => self.is_certain = has_found_all,
        }
        let error = self.report(&finished);
        self.compare_with_disk(start)?;
        error.map_or(Ok(()), Err)?;
        finished.files.remove(template::OUTPUT).ok_or_else(|| self.failure("it wrote no file"))
    }

    /// Also returns the files that were read, if the preprocessed text tells.
    fn run_preset(&mut self, preset: Preset) -> Result<(Finished, Option<Vec<String>>)> {
        let preprocess = preset.preprocess(self.source, SCRATCH)?;
        let run = tools::run(self.db, &preprocess, &[], self.compiler.timeout);
        let mut first = run.map_err(|error| self.failure(error))?;
        if !first.succeeded {
            return Ok((first, None));
        }
        let text = match first.files.remove(PREPROCESSED) {
            Some(text) => {
                // The second run reads this text, so it cannot repeat the preprocessor's warnings.
                self.report(&first);
                text
            }
            None => first.stdout,
        };
        let readable = String::from_utf8_lossy(&text);
        self.stated = Some(StatedSlots::read(&readable));
        // A `#line` that the author wrote need not name a file that exists.
        let mut listed = Vec::from_iter(stated::files_in(&readable));
        listed.retain(|path| self.reads.file(path).data(self.db).is_ok());
        let compile = preset.compile(self.source, SCRATCH)?;
        Ok((self.execute(&compile, &[(PREPROCESSED, &text)])?, Some(listed)))
    }

    fn execute(&self, command: &[String], files: &[(&str, &[u8])]) -> Result<Finished> {
        let run = || tools::run(self.db, command, files, self.compiler.timeout);
        let finished = self.db.context().log.time(Phase::Outside, (&self.source.path).into(), run);
        finished.map_err(|error| self.failure(error))
    }

    fn failure(&self, reason: impl std::fmt::Display) -> Diagnostic {
        let (name, path) = (&self.compiler.name, &self.source.path);
        let message = format!("the compiler `{name}` gave nothing for `{path}`: {reason}");
        Diagnostic::error(Code::Io, message)
    }

    /// Reads every file that the source may include, in every folder where it may be.
    ///
    /// Returns those folders, and whether each include is accounted for.
    fn follow_includes(&mut self) -> (Vec<String>, bool) {
        let (db, source) = (self.db, self.source);
        let extension = extension(&source.path).unwrap_or_default();
        let mut folders = vec![String::new()];
        folders.extend(source.include.iter().map(|folder| folder.to_string()));
        folders
            .extend(template::include_folders(&self.compiler.command).into_iter().map(Into::into));

        let mut names: Vec<String> = Vec::new();
        let mut strings: Vec<String> =
            source.defines.iter().flat_map(|(_, text)| includes::strings(text)).collect();
        let mut is_open = false;
        let mut found_names = FxHashSet::default();
        let mut tried = FxHashSet::default();
        let mut scanned = FxHashSet::default();
        let mut waiting = vec![self.reads.file(&source.path)];
        while !waiting.is_empty() {
            for file in waiting.drain(..) {
                // A link to a folder above would give one file ever more names.
                let folder = split(file.path(db)).0;
                let place = &db.file(folder).location(db).identity;
                let Ok(data) = file.data(db) else { continue };
                if !scanned.insert((file.location(db).identity.clone(), place.clone())) {
                    continue;
                }
                // Compilers look beside the including file, and some beside all open files.
                if !folders.iter().any(|known| known == folder) {
                    folders.push(folder.to_owned());
                }
                let found = includes::scan(data.text(), &extension);
                is_open |= found.is_open;
                names.extend(found.names);
                strings.extend(includes::strings(data.text()));
            }
            if is_open {
                names.append(&mut strings);
            }
            names.sort();
            names.dedup();
            for name in &names {
                for folder in &folders {
                    if !tried.insert((folder.clone(), name.clone())) {
                        continue;
                    }
                    let file = self.reads.file(&join(folder, name));
                    if file.data(db).is_ok() {
                        found_names.insert(name.clone());
                        waiting.push(file);
                    }
                }
            }
        }
        // A name that is nowhere may be in a folder that only the compiler knows of.
        (folders, !is_open && names.iter().all(|name| found_names.contains(name)))
    }

    /// Adds the files that the compiler lists, and the places where one could come to shadow them.
    fn follow_listed(&mut self, paths: &[String], folders: &[String]) {
        for path in paths.iter().filter(|path| !path.contains(SCRATCH)) {
            let file = self.reads.file(path);
            // If it is not there, the depfile was misread, or is stale already.
            self.is_certain &= file.data(self.db).is_ok();
            if *file.path(self.db) == self.source.path {
                continue;
            }
            for folder in folders {
                let Some(name) = file.path(self.db).strip_prefix(&join(folder, "")) else {
                    continue;
                };
                for other in folders {
                    self.reads.file(&join(other, name));
                }
            }
        }
    }

    /// The compiler read the disk, which may have changed since the database did.
    fn compare_with_disk(&mut self, start: SystemTime) -> Result<()> {
        let (db, host) = (self.db, &self.db.context().host);
        let mut unsaved = None;
        for file in &self.reads.files {
            let (contents, path) = (file.contents(db), file.path(db));
            if *contents == Contents::Forbidden {
                self.is_certain = false;
                continue;
            }
            let (saved, time) = host.read_saved(path);
            if saved != *contents && host.has_unsaved_text(path) {
                unsaved.get_or_insert(path);
            }
            let during_the_run = start..=SystemTime::now();
            if saved != *contents || time.is_some_and(|time| during_the_run.contains(&time)) {
                self.is_certain = false;
            }
        }
        let Some(path) = unsaved else { return Ok(()) };
        let name = &self.compiler.name;
        let message = format!("the compiler `{name}` cannot see the unsaved text of `{path}`");
        Err(Diagnostic::error(Code::Io, message).help("save the file"))
    }

    /// Turns what the compiler printed into diagnostics, and returns the last error if it failed.
    fn report(
        &mut self,
        Finished { succeeded, messages: output, .. }: &Finished,
    ) -> Option<Diagnostic> {
        let name = &self.compiler.name;
        let whole_file = Span::new(self.source.path.clone(), 0..0);
        let messages = messages::parse(output);
        for message in &messages {
            let is_named = |name: &str| message.text.ends_with(&format!("[-W{name}]"));
            let mut diagnostic =
                Diagnostic::error(Code::Source, format!("{name}: {}", message.text));
            if *succeeded || message.severity == Severity::Warning {
                diagnostic.severity = Severity::Warning;
                if self.source.silence.iter().any(|name| is_named(name)) {
                    continue;
                }
            }
            let file = self.reads.file(message.file);
            let span = self.span(file, message).unwrap_or_else(|| whole_file.clone());
            self.diagnostics.push(diagnostic.label(span, "here"));
        }
        if *succeeded {
            if messages.is_empty() && output.to_lowercase().contains("warning") {
                let message = format!("the compiler `{name}` says:\n{output}");
                self.diagnostics.push(Diagnostic::warning(Code::Source, message).or_at(whole_file));
            }
            return None;
        }
        Some(match self.diagnostics.iter().rposition(Diagnostic::is_error) {
            Some(last) => self.diagnostics.remove(last),
            None => {
                let message = format!("the compiler `{name}` failed:\n{output}");
                Diagnostic::error(Code::Source, message).or_at(whole_file)
            }
        })
    }

    /// The word at a message's column, or else the code on its line.
    fn span(&self, file: File, message: &Message) -> Option<Span> {
        let text = file.data(self.db).ok()?.text();
        let mut code = text.lines().nth(message.line.checked_sub(1)?)?;
        // DXC's columns are those of the preprocessed text.
        let column = message.column.filter(|_| self.compiler.preset.is_none());
        if let Some(rest) = column.and_then(|column| code.get(column.checked_sub(1)?..)) {
            let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            code = &rest[..rest.ceil_char_boundary(word.max(1))];
        }
        let code = code.trim();
        let start = code.as_ptr().addr() - text.as_ptr().addr();
        Some(Span::new(file.path(self.db).clone(), start..start + code.len()))
    }
}
