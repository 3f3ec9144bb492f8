//! Diagnostics as values that stand alone: with lines and columns, and reported once.

mod affected;
mod likely_cause;
mod render;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use shadekiln_ir::{self as ir, Code, Fingerprint, Place, Span};
use shadekiln_project::Variant;
use shadekiln_project::language::is_binary;
use shadekiln_queries::Db;

pub use self::render::Style;

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The outputs are still made.
    Warning,
    /// The unit keeps its last good outputs.
    Error,
}

/// An error or a warning. `Display` gives the one-line form, and [`Diagnostic::render`] the others.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops a unit.
    pub severity: Severity,
    /// The kind, such as `missing-include`. See [`explain`].
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// Where. The first is the primary one.
    pub labels: Vec<Label>,
    /// The `#include` lines that led to the primary label, innermost first.
    pub included_from: Vec<Label>,
    /// What to try.
    pub help: Option<String>,
    /// Which permutations it affects, in words.
    pub affects: Option<String>,
    /// Every variant that it affects.
    pub variants: Vec<Variant>,
}

/// A place in a file.
#[derive(Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Label {
    /// The path, from the workspace's root.
    pub file: String,
    /// What is to be said about the place.
    pub text: String,
    /// Bytes of the file's text as UTF-8 with no byte-order mark, or of a binary as it is.
    pub bytes: Range<usize>,
    /// Where the place begins. It is absent in a binary, and for a file as a whole.
    pub start: Option<Position>,
    /// Just past the place.
    pub end: Option<Position>,
    #[serde(skip)]
    source: Arc<str>,
}

/// A line and a column, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Position {
    /// The line.
    pub line: usize,
    /// Counts characters: a tab is one, and so is a wide character.
    pub column: usize,
}

/// What a diagnostic's code means.
pub fn explain(code: &str) -> Option<&'static str> {
    let name = code.strip_prefix("kiln::").unwrap_or(code);
    Code::ALL.iter().find(|code| code.name() == name).map(|code| code.explanation())
}

impl Position {
    fn of(text: &str, offset: usize) -> Position {
        let before = &text[..offset];
        let line = before.rsplit('\n').next().unwrap_or(before);
        Position { line: before.matches('\n').count() + 1, column: line.chars().count() + 1 }
    }
}

impl Label {
    /// The text that its bytes count in.
    #[cfg(feature = "cli")]
    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    fn resolve(db: &dyn Db, span: &Span, text: &str) -> Label {
        // An empty span at the start stands for the file as a whole.
        let data =
            db.file(&span.file).data(db).ok().filter(|it| span.end > 0 && !is_binary(&it.bytes));
        // Bare Direct3D tokens have no magic number.
        let data = data.filter(|it| it.bytes.len() % 4 != 0 || !it.text().contains("\0\0"));
        let mut label = Label {
            file: span.file.to_string(),
            text: text.to_owned(),
            bytes: span.start as usize..span.end as usize,
            start: None,
            end: None,
            source: data.map(|data| data.text().clone()).unwrap_or_default(),
        };
        if data.is_some() {
            let start = label.source.floor_char_boundary(label.bytes.start);
            let end = label.source.ceil_char_boundary(label.bytes.end).max(start);
            label.bytes = start..end;
            label.start = Some(Position::of(&label.source, start));
            label.end = Some(Position::of(&label.source, end));
        }
        label
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.start {
            Some(Position { line, column }) => write!(f, "{}:{line}:{column}", self.file),
            None if self.bytes == (0..0) => f.write_str(&self.file),
            None => write!(f, "{}, byte {:#x}", self.file, self.bytes.start),
        }
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}: {:?}", self.text)
    }
}

impl Diagnostic {
    /// Whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether the fault is shadekiln's own, not the input's.
    pub fn is_bug(&self) -> bool {
        self.code == Code::Bug.name()
    }

    /// For a diagnostic that points at no file.
    pub(crate) fn plain(diagnostic: &ir::Diagnostic) -> Diagnostic {
        Diagnostic {
            severity: if diagnostic.is_error() { Severity::Error } else { Severity::Warning },
            code: diagnostic.code.name(),
            message: diagnostic.message.clone(),
            labels: Vec::new(),
            included_from: Vec::new(),
            help: diagnostic.help.clone(),
            affects: None,
            variants: Vec::new(),
        }
    }

    pub(crate) fn resolve(db: &dyn Db, diagnostic: &ir::Diagnostic) -> Diagnostic {
        let label = |label: &ir::Label| match &label.place {
            Place::Source(span) => Some(Label::resolve(db, span, &label.text)),
            _ => None,
        };
        let includes = diagnostic.included_from.iter();
        let mut resolved = Diagnostic {
            labels: diagnostic.labels.iter().filter_map(label).collect(),
            included_from: includes.map(|span| Label::resolve(db, span, "included here")).collect(),
            ..Diagnostic::plain(diagnostic)
        };
        if let Some((what, help)) = likely_cause::find(db, diagnostic) {
            resolved.message = format!("{what}: {}", diagnostic.message);
            resolved.help = Some(help.into());
        }
        resolved
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.render(Style::Short).trim_end())
    }
}

impl std::error::Error for Diagnostic {}

/// Gathers the diagnostics of many units, so that each is reported once.
#[derive(Default)]
pub(crate) struct Collector<'a> {
    /// Positions in `found`, by message and place.
    index: FxHashMap<Fingerprint, usize>,
    found: Vec<(ir::Diagnostic, Vec<&'a Variant>)>,
    seen: FxHashSet<(usize, &'a Variant)>,
}

impl<'a> Collector<'a> {
    pub fn add(&mut self, diagnostic: &ir::Diagnostic, variant: Option<&'a Variant>) {
        let place = diagnostic.labels.first().map(|label| &label.place);
        let key = Fingerprint::of(&(&diagnostic.message, place));
        let index = *self.index.entry(key).or_insert(self.found.len());
        if index == self.found.len() {
            self.found.push((diagnostic.clone(), Vec::new()));
        }
        if let Some(variant) = variant
            && self.seen.insert((index, variant))
        {
            self.found[index].1.push(variant);
        }
    }

    pub fn add_all(&mut self, diagnostics: &[ir::Diagnostic], variant: Option<&'a Variant>) {
        for diagnostic in diagnostics {
            self.add(diagnostic, variant);
        }
    }

    /// `all` are the variants of the workspace, against which the affected ones are described.
    pub fn finish(self, db: &dyn Db, all: impl Iterator<Item = &'a Variant>) -> Vec<Diagnostic> {
        if self.found.is_empty() {
            return Vec::new();
        }
        let shaders = affected::Shaders::new(all);
        let mut diagnostics = Vec::new();
        for (diagnostic, variants) in self.found {
            let mut resolved = Diagnostic::resolve(db, &diagnostic);
            resolved.affects = shaders.describe(&variants);
            // That an error in `a.frag` affects `a.frag` goes without saying.
            if resolved.affects.as_ref() == resolved.labels.first().map(|label| &label.file) {
                resolved.affects = None;
            }
            resolved.variants = variants.into_iter().cloned().collect();
            diagnostics.push(resolved);
        }
        diagnostics
    }
}
