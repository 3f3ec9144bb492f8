//! One unit, preprocessed with the place of every token.

use std::cell::OnceCell;
use std::ops::Range;

use shadekiln_ir::{Name, Span, Stage};

use super::text::{SourceFile, source_files};
use crate::clike::dialect::Dialect;
use crate::clike::keys::Memo;
use crate::clike::language::Language;
use crate::clike::preprocess::{Preprocessed, Tracing};
use crate::clike::sites::{Provenance, Sites};
use crate::clike::token::Token;
use crate::clike::unit::Unit;
use crate::clike::{Files, Frontend, Options, lex};

pub struct View<'a> {
    pub(super) language: &'static dyn Language,
    pub(super) files: &'a dyn Files,
    pub(super) options: &'a Options,
    memo: &'a dyn Memo,
    before_checking: &'a dyn Fn(),
    pub(super) tokens: &'a [Token],
    preprocessed: Preprocessed<'a>,
    dialect: Dialect,
    /// How many of the tokens the language has put before the author's.
    prelude: usize,
    pub(super) sources: Vec<SourceFile>,
    /// With the stage of its entry point, if it has come as far as that.
    unit: OnceCell<(Unit<'a>, Option<Stage>)>,
}

impl Frontend {
    /// Lets an editor ask about a unit. After an error in a directive, the unit ends there.
    ///
    /// `before_checking` runs if a question needs more than the preprocessor, before `memo` is used.
    pub fn inspect<R>(
        self,
        files: &dyn Files,
        path: &str,
        options: &Options,
        memo: &dyn Memo,
        before_checking: &dyn Fn(),
        ask: impl FnOnce(&View) -> R,
    ) -> R {
        let source = self.0.preprocess(files, path, options, Tracing::On);
        let [mut tokens, after] = source
            .surroundings
            .map(|text| Vec::from_iter(lex(text).0.iter().map(|token| token.bare())));
        let prelude = tokens.len();
        tokens.extend(source.preprocessed.tokens.iter().chain(&after));
        let view = View {
            language: self.0,
            files,
            options,
            memo,
            before_checking,
            tokens: &tokens,
            sources: source_files(files, &source.preprocessed.sites),
            preprocessed: source.preprocessed,
            dialect: source.dialect,
            prelude,
            unit: OnceCell::new(),
        };
        ask(&view)
    }
}

impl<'a> View<'a> {
    fn checked(&self) -> &(Unit<'a>, Option<Stage>) {
        self.unit.get_or_init(|| {
            (self.before_checking)();
            let mut unit = Unit::new(
                self.language,
                self.memo,
                self.tokens,
                shadekiln_ir::Shared::new(self.dialect.clone()),
            );
            let stage = match self.language.build(&mut unit, &self.options.for_tokens()) {
                Some(module) if module.interface.entry_points.len() == 1 => {
                    Some(module.interface.entry_points[0].stage())
                }
                _ => None,
            };
            (unit, stage)
        })
    }

    pub(super) fn unit(&self) -> &Unit<'a> {
        &self.checked().0
    }

    /// The dialect at the end of the unit, with the stage if anything tells it.
    pub(super) fn dialect(&self) -> Dialect {
        let (unit, stage) = self.checked();
        Dialect {
            stage: unit.dialect().stage.or(self.options.stage).or(*stage),
            ..Dialect::clone(unit.dialect())
        }
    }

    pub(super) fn sites(&self) -> &Sites<'a> {
        &self.preprocessed.sites
    }

    pub(super) fn provenance(&self, token: usize) -> Option<Provenance> {
        self.preprocessed.provenance.get(token.checked_sub(self.prelude)?).copied()
    }

    /// The file that `identity` stands for, under whichever name the unit has for it.
    pub(super) fn source(&self, identity: &str) -> Option<&SourceFile> {
        self.sources.iter().find(|file| *self.files.identity(&file.name) == *identity)
    }

    /// Whether the preprocessor has read the unit to its end.
    pub fn is_whole(&self) -> bool {
        self.preprocessed.error.is_none()
    }

    pub fn file_names(&self) -> impl Iterator<Item = &Name> {
        self.sources.iter().map(|file| &file.name)
    }

    /// The bytes of a file that this unit leaves out, or `None` if it does not read that file.
    pub fn skipped(&self, identity: &str) -> Option<Vec<Range<usize>>> {
        Some(self.source(identity)?.skipped(self.sites()))
    }

    /// Where each run of code starts that this unit compiles: a file, and a number for the place.
    pub fn taken_branches(&self) -> Vec<(Name, usize)> {
        let mut branches = Vec::new();
        for file in &self.sources {
            let after_directives = file.directives().map(|line| line.end + 1);
            let starts = std::iter::once(0)
                .chain(after_directives)
                .filter(|&at| file.is_live.get(at) == Some(&true));
            branches.extend(starts.map(|at| (file.name.clone(), at)));
        }
        branches
    }

    /// The file that the `#include` at this byte reads.
    pub fn included_at(&self, identity: &str, offset: usize) -> Option<Name> {
        let file = self.source(identity)?;
        let at = file.tokens_before(self.sites(), offset);
        let line = file.directives().find(|line| (line.start..=line.end).contains(&at))?;
        let [directive, header, ..] = &file.tokens()[line.clone()] else { return None };
        if directive.bare() != Token::INCLUDE {
            return None;
        }
        let mut inclusions = self.sites().included_files();
        if let Some((name, ..)) =
            inclusions.find(|(_, _, from)| file.index_of(*from) == Some(line.start + 1))
        {
            return Some(name.clone());
        }
        // `#pragma once` has kept this line from reading the file again.
        let wanted = header.text().trim_matches(['"', '<', '>']).rsplit(['/', '\\']).next()?;
        self.file_names().find(|name| name.rsplit('/').next() == Some(wanted)).cloned()
    }

    /// The spans of the words of this spelling that the unit's files hold, whether or not they
    /// are compiled.
    pub fn words(&self, name: &str) -> Vec<Span> {
        let name = Token::word(name);
        let mut spans = Vec::new();
        for file in &self.sources {
            let found = (0..file.tokens().len()).filter(|&at| file.tokens()[at].bare() == name);
            spans.extend(found.filter_map(|at| file.span(self.sites(), at)));
        }
        spans
    }

    /// Where a token of the unit is written, or the macro's call if it is written nowhere. Says
    /// whether the text there is the token.
    pub(super) fn span(&self, token: usize) -> Option<(Span, bool)> {
        let Provenance { written, used } = self.provenance(token)?;
        let spelled = self
            .sources
            .iter()
            .find_map(|file| Some(file.tokens()[file.index_of(written)?].bare()));
        if spelled == Some(self.tokens[token]) {
            return Some((self.sites().span(written)?, true));
        }
        Some((self.sites().span(used)?, false))
    }

    /// Where a token of the unit stands in a file, which for a macro's is the call.
    pub(super) fn used_span(&self, token: usize) -> Option<Span> {
        self.sites().span(self.provenance(token)?.used)
    }

    /// Whether the language keeps this word for itself.
    pub fn is_reserved(&self, name: &str) -> bool {
        let (word, dialect) = (Token::word(name), self.unit().dialect());
        self.language.is_keyword(word, dialect)
            || self.language.builtin_kind(word, dialect) == crate::clike::parse::NameKind::Type
    }
}
