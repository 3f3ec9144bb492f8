//! Numbers the tokens of a unit's files, and finds their text when an error needs it.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use shadekiln_ir::{Diagnostic, Name, Span};

use super::{Files, lex};

/// One token of one inclusion of a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site(u32);

impl Site {
    /// Stands for the defines of the options.
    pub const NOWHERE: Site = Site(u32::MAX);

    pub fn plus(self, tokens: usize) -> Site {
        Site(self.0 + tokens as u32)
    }

    pub fn offset_from(self, first: Site) -> Option<usize> {
        Some(self.0.checked_sub(first.0)? as usize)
    }
}

/// Where a token of the output came from.
#[derive(Clone, Copy)]
pub(crate) struct Provenance {
    pub written: Site,
    /// The name of the outermost macro that it came through, or else `written`.
    pub used: Site,
}

impl Provenance {
    pub fn direct(site: Site) -> Provenance {
        Provenance { written: site, used: site }
    }
}

struct Inclusion {
    file: Name,
    first: Site,
    from: Site,
}

/// Where the tokens and the lines of one file are.
pub struct Positions {
    text: Name,
    tokens: Vec<Range<usize>>,
    line_starts: Vec<usize>,
}

impl Positions {
    pub fn new(text: Name) -> Positions {
        let ends = text.match_indices(['\n', '\r']).map(|(at, _)| at);
        let ends = ends.filter(|&at| !text[at..].starts_with("\r\n"));
        let line_starts = [0].into_iter().chain(ends.map(|at| at + 1)).collect();
        Positions { tokens: lex::positions(&text), line_starts, text }
    }
}

pub(crate) struct Sites<'a> {
    files: &'a dyn Files,
    inclusions: Vec<Inclusion>,
    end: Site,
    /// The groups that conditionals leave out, in order. They are noted only with provenance.
    pub skipped: Vec<Range<Site>>,
    positions: RefCell<FxHashMap<Name, Arc<Positions>>>,
}

impl<'a> Sites<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Sites {
            files,
            inclusions: Vec::new(),
            end: Site(0),
            skipped: Vec::new(),
            positions: RefCell::default(),
        }
    }

    /// Numbers the tokens of a file that `from` includes, and returns the first.
    pub fn add(&mut self, file: Name, tokens: usize, from: Site) -> Site {
        let first = self.end;
        self.end = first.plus(tokens);
        self.inclusions.push(Inclusion { file, first, from });
        first
    }

    pub fn inclusions(&self) -> usize {
        self.inclusions.len()
    }

    /// Each inclusion's file, its first token and the `#include` that led to it.
    pub fn included_files(&self) -> impl Iterator<Item = (&Name, Site, Site)> {
        self.inclusions.iter().map(|it| (&it.file, it.first, it.from))
    }

    fn inclusion(&self, site: Site) -> Option<&Inclusion> {
        let after = self.inclusions.partition_point(|inclusion| inclusion.first <= site);
        self.inclusions[..after].last().filter(|_| site < self.end)
    }

    fn positions(&self, file: &Name) -> Arc<Positions> {
        let mut known = self.positions.borrow_mut();
        Arc::clone(known.entry(file.clone()).or_insert_with(|| self.files.positions(file)))
    }

    pub fn span(&self, site: Site) -> Option<Span> {
        let inclusion = self.inclusion(site)?;
        let positions = self.positions(&inclusion.file);
        let range = positions.tokens.get((site.0 - inclusion.first.0) as usize)?;
        Some(Span::new(inclusion.file.clone(), range.clone()))
    }

    /// Counts from 1.
    pub fn line(&self, site: Site) -> i32 {
        self.span(site).map_or(0, |span| {
            let starts = &self.positions(&span.file).line_starts;
            starts.partition_point(|&start| start <= span.start as usize) as i32
        })
    }

    /// The file, and a line and a byte in that line which count from 1.
    pub fn line_and_column(&self, site: Site) -> Option<(Name, u32, u32)> {
        let (span, line) = (self.span(site)?, self.line(site) as usize);
        let start = self.positions(&span.file).line_starts[line - 1];
        Some((span.file, line as u32, span.start - start as u32 + 1))
    }

    /// The `#include` lines that led to `site`, innermost first.
    pub fn included_from(&self, site: Site) -> Vec<Span> {
        let parent = |site: &Site| self.inclusion(*site).map(|inclusion| inclusion.from);
        std::iter::successors(parent(&site), parent).filter_map(|site| self.span(site)).collect()
    }

    /// Like [`Sites::point`], for the tokens from `first` to `last`.
    pub fn point_at_range(
        &self,
        diagnostic: Diagnostic,
        first: Provenance,
        last: Provenance,
        text: &str,
    ) -> Diagnostic {
        // Tokens that do not all come from one macro are shown where the macros are used.
        let is_one_macro = first.used == last.used && first.written <= last.written;
        let (first, last) = if is_one_macro {
            (first, last.written)
        } else {
            (Provenance::direct(first.used), last.used)
        };
        let at = diagnostic.labels.len();
        let mut diagnostic = self.point(diagnostic, first, text);
        let same_line = self.line(first.written) == self.line(last);
        if let (
            Some(shadekiln_ir::Label { place: shadekiln_ir::Place::Source(span), .. }),
            Some(end),
        ) = (diagnostic.labels.get_mut(at), self.span(last))
            && span.file == end.file
            && (same_line || first.written == first.used)
        {
            span.end = span.end.max(end.end);
        }
        diagnostic
    }

    /// Labels the token, and the macro call that brought it here.
    pub fn point(&self, mut diagnostic: Diagnostic, at: Provenance, text: &str) -> Diagnostic {
        let (written, used) = (self.span(at.written), self.span(at.used));
        let primary = if written.is_some() { at.written } else { at.used };
        if diagnostic.labels.is_empty() {
            diagnostic.included_from = self.included_from(primary);
        }
        match (written, used) {
            (Some(written), Some(used)) if written != used => {
                let source = &self.positions(&used.file).text;
                let name = &source[used.start as usize..used.end as usize];
                diagnostic.label(written, text).label(used, format!("in this use of `{name}`"))
            }
            (Some(span), _) | (_, Some(span)) => diagnostic.label(span, text),
            (None, None) => diagnostic,
        }
    }
}
