//! The way in: from files to tokens, from tokens to a module, and from problems back to the text.

use shadekiln_ir::debug::{DebugInfo, Sources};
use shadekiln_ir::{Diagnostic, Fingerprint, Name, Place, Shared, Span, Stage, Symbol};

use super::ast::TokenRange;
use super::debug;
use super::dialect::Dialect;
use super::keys::Memo;
use super::language::{Language, Source};
use super::preprocess::Tracing;
use super::problem::{Anchor, Problem};
use super::sites::Provenance;
use super::token::Token;
use super::unit::{Module, Unit};
use super::{Files, Options, lex};

/// The reader of one language.
#[derive(Clone, Copy)]
pub struct Frontend(pub(crate) &'static dyn Language);

/// A preprocessed unit, with the options that still matter. Permutations whose defines make no
/// difference give equal ones.
#[derive(Clone)]
pub struct Tokens {
    fingerprint: Fingerprint,
    language: &'static dyn Language,
    tokens: std::sync::Arc<Vec<Token>>,
    dialect: Shared<Dialect>,
    options: Options,
    /// How many of the tokens the language has put before the author's.
    prelude: usize,
    guessed_stage: bool,
}

/// All that follows from a unit's tokens. It holds no positions.
pub struct Analysis {
    /// Absent after an error.
    pub module: Option<Module>,
    problems: Vec<Problem>,
    /// For debug information: the tokens of each of the module's functions.
    bodies: Vec<Option<std::ops::Range<usize>>>,
}

pub enum Preprocessing {
    /// There are no tokens after an error.
    Done(Option<Tokens>, Vec<Diagnostic>),
    /// The unit asks for these of the withheld macros, so nothing can be said until it has them.
    Asks(Vec<Name>),
}

impl Frontend {
    pub fn preprocess(self, files: &dyn Files, path: &str, options: &Options) -> Preprocessing {
        let Source { preprocessed, dialect, surroundings, guessed_stage } =
            self.0.preprocess(files, path, options, Tracing::Off);
        if !preprocessed.asked.is_empty() {
            let asked = preprocessed.asked.iter().map(|name| name.text().into());
            return Preprocessing::Asks(asked.collect());
        }
        let (mut tokens, mut diagnostics) = (preprocessed.tokens, preprocessed.warnings);
        if options.silences("preprocessor") {
            diagnostics.clear();
        }
        if let Some(error) = preprocessed.error {
            diagnostics.push(error);
            return Preprocessing::Done(None, diagnostics);
        }
        let [before, after] = surroundings
            .map(|text| lex(text).0.iter().map(|token| token.bare()).collect::<Vec<_>>());
        tokens.splice(..0, before.iter().copied());
        tokens.extend(after);
        tokens.shrink_to_fit();
        let dialect = Shared::new(dialect);
        let options = options.for_tokens();
        let spelling = Fingerprint::of_bytes(Token::as_bytes(&tokens));
        let tokens = Tokens {
            fingerprint: Fingerprint::of(&(
                spelling,
                &dialect,
                &options,
                self.0.name(),
                before.len(),
                guessed_stage,
            )),
            language: self.0,
            tokens: tokens.into(),
            dialect,
            options,
            prelude: before.len(),
            guessed_stage,
        };
        Preprocessing::Done(Some(tokens), diagnostics)
    }

    fn source_map<'a>(
        self,
        files: &'a dyn Files,
        path: &str,
        options: &Options,
        tokens: &Tokens,
    ) -> SourceMap<'a> {
        SourceMap {
            source: self.0.preprocess(files, path, options, Tracing::On),
            path: path.into(),
            prelude: tokens.prelude,
        }
    }

    /// The errors and warnings of an analysis, at their places. This preprocesses again, if there
    /// are any.
    pub fn diagnostics(
        self,
        files: &dyn Files,
        path: &str,
        options: &Options,
        tokens: &Tokens,
        analysis: &Analysis,
    ) -> Vec<Diagnostic> {
        if analysis.problems.is_empty() {
            return Vec::new();
        }
        let map = self.source_map(files, path, options, tokens);
        let place = |problem: &Problem| {
            let mut diagnostic = problem.diagnostic.clone();
            if let Some(name) = problem.warning {
                diagnostic.message += &format!(" [{name}]");
            }
            for (anchor, text) in &problem.labels {
                diagnostic = map.point(diagnostic, *anchor, text);
            }
            diagnostic
        };
        analysis.problems.iter().map(place).collect()
    }

    /// The lines and the scopes of an analysis's functions. This preprocesses again.
    pub fn debug_info(
        self,
        files: &dyn Files,
        path: &str,
        options: &Options,
        tokens: &Tokens,
        analysis: &Analysis,
    ) -> Option<DebugInfo> {
        if !options.debug {
            return None;
        }
        let module = analysis.module.as_ref()?;
        let map = self.source_map(files, path, options, tokens);
        // What a macro made is shown where the macro is used.
        let locate = |token: usize| {
            map.source.preprocessed.sites.line_and_column(map.provenance(token as u32)?.used)
        };
        let own = files.open(path)?.0;
        let sources = Sources {
            language: self.0.source_language(&tokens.dialect) as u32,
            files: vec![(own.clone(), Some(files.text(&own)))],
        };
        let tables = debug::Tables {
            sources,
            tokens: &tokens.tokens,
            locate: &locate,
            text: &|file| files.text(file),
        };
        Some(tables.of(module, &analysis.bodies))
    }

    /// Turns the instructions and declarations that a later step's error names into places.
    #[expect(clippy::too_many_arguments)]
    pub fn locate(
        self,
        files: &dyn Files,
        path: &str,
        options: &Options,
        tokens: &Tokens,
        memo: &dyn Memo,
        mut diagnostic: Diagnostic,
        function: Option<&Symbol>,
    ) -> Diagnostic {
        let map = self.source_map(files, path, options, tokens);
        let mut unit = tokens.unit(memo);
        self.0.build(&mut unit, &tokens.options);
        for label in std::mem::take(&mut diagnostic.labels) {
            let anchor = match (&label.place, function) {
                (Place::Inst(origin), Some(function)) => {
                    unit.anchor_in(function, TokenRange::one(origin.0 as usize))
                }
                (Place::Declaration(name), _) => declaration(&unit, name),
                _ => {
                    diagnostic.labels.push(label);
                    continue;
                }
            };
            if anchor != Anchor::Unit {
                diagnostic = map.point(diagnostic, anchor, &label.text);
            }
        }
        diagnostic
    }
}

/// Where the last word of a name such as `lights.counter` or `A::f(float` is declared.
fn declaration(unit: &Unit, name: &str) -> Anchor {
    let path = name.split(['(', '<', '[']).next().unwrap_or(name);
    let word = path.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or(path);
    if word.starts_with(|c: char| !c.is_ascii_digit())
        && let Some(token) = unit.declaration_of(Token::word(word))
    {
        return TokenRange::one(token).into();
    }
    Anchor::Unit
}

impl Tokens {
    fn unit<'a>(&'a self, memo: &'a dyn Memo) -> Unit<'a> {
        Unit::new(self.language, memo, &self.tokens, self.dialect.clone())
    }

    pub fn analyze(&self, memo: &dyn Memo) -> Analysis {
        let mut unit = self.unit(memo);
        let module = self.language.build(&mut unit, &self.options);
        unit.problems
            .retain(|problem| !problem.warning.is_some_and(|it| self.options.silences(it)));
        let bodies = match &module {
            Some(module) if self.options.debug => debug::bodies(&unit, module),
            _ => Vec::new(),
        };
        Analysis { module, problems: unit.take_problems(), bodies }
    }

    /// The stage to preprocess with again, where a macro told another than the entry function has.
    pub fn corrected_stage(&self, analysis: &Analysis) -> Option<Stage> {
        match &analysis.module.as_ref()?.interface.entry_points[..] {
            [entry] if self.guessed_stage && !entry.stage().is_ray() => Some(entry.stage()),
            _ => None,
        }
    }
}

impl PartialEq for Frontend {
    fn eq(&self, other: &Self) -> bool {
        self.0.name() == other.0.name()
    }
}

impl Eq for Frontend {}

impl std::hash::Hash for Frontend {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.name().hash(state);
    }
}

impl PartialEq for Tokens {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for Tokens {}

impl std::hash::Hash for Tokens {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

struct SourceMap<'a> {
    source: Source<'a>,
    path: Name,
    prelude: usize,
}

impl SourceMap<'_> {
    fn provenance(&self, token: u32) -> Option<Provenance> {
        self.source
            .preprocessed
            .provenance
            .get((token as usize).checked_sub(self.prelude)?)
            .copied()
    }

    fn point(&self, diagnostic: Diagnostic, anchor: Anchor, text: &str) -> Diagnostic {
        let ends = match anchor {
            Anchor::Tokens(at) => self.provenance(at.start).zip(self.provenance(at.end - 1)),
            _ => None,
        };
        match ends {
            Some((first, last)) => {
                self.source.preprocessed.sites.point_at_range(diagnostic, first, last, text)
            }
            None if diagnostic.labels.is_empty() => {
                diagnostic.label(Span::new(self.path.clone(), 0..0), "in this shader")
            }
            None => diagnostic,
        }
    }
}
