//! Errors and warnings whose places are still tokens, so that they can be kept with their item.

use shadekiln_ir::{Code, Diagnostic};

use super::ast::TokenRange;
use super::token::Token;

/// Stands for an error that has been recorded, so that nothing reports its consequences.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Outcome<T> = Result<T, Reported>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// In the item or the body that has the problem.
    Tokens(TokenRange),
    /// Where this name is declared in the unit.
    Declaration(Token),
    /// The start of the unit.
    Unit,
}

impl From<TokenRange> for Anchor {
    fn from(range: TokenRange) -> Anchor {
        Anchor::Tokens(range)
    }
}

#[derive(Clone, Debug)]
pub struct Problem {
    /// It has no labels yet.
    pub diagnostic: Diagnostic,
    pub labels: Vec<(Anchor, String)>,
    /// The name that silences a warning.
    pub warning: Option<&'static str>,
    /// A name that was not found, and the local names that it may be a typo of. An item knows
    /// only the globals that it names, so the unit adds the others.
    pub unknown: Option<(Token, Vec<Token>)>,
}

impl Problem {
    pub fn new(code: Code, at: impl Into<Anchor>, message: impl Into<String>) -> Problem {
        let (diagnostic, labels) =
            (Diagnostic::error(code, message), vec![(at.into(), "here".into())]);
        Problem { diagnostic, labels, warning: None, unknown: None }
    }

    pub fn error(at: impl Into<Anchor>, message: impl Into<String>) -> Problem {
        Problem::new(Code::Source, at, message)
    }

    pub fn unsupported(at: impl Into<Anchor>, message: impl Into<String>) -> Problem {
        Problem::new(Code::Unsupported, at, message)
    }

    pub fn limit(at: impl Into<Anchor>, what: &str, limit: impl std::fmt::Display) -> Problem {
        Problem::new(Code::Limit, at, format!("{what} is over the limit of {limit}"))
    }

    pub fn warning(
        name: &'static str,
        at: impl Into<Anchor>,
        message: impl Into<String>,
    ) -> Problem {
        let mut problem = Problem::error(at, message);
        problem.diagnostic.severity = shadekiln_ir::Severity::Warning;
        problem.warning = Some(name);
        problem
    }

    /// Words the primary label.
    #[must_use]
    pub fn saying(mut self, text: impl Into<String>) -> Problem {
        self.labels[0].1 = text.into();
        self
    }

    #[must_use]
    pub fn label(mut self, at: impl Into<Anchor>, text: impl Into<String>) -> Problem {
        self.labels.push((at.into(), text.into()));
        self
    }

    #[must_use]
    pub fn help(mut self, text: impl Into<String>) -> Problem {
        self.diagnostic.help = Some(text.into());
        self
    }

    #[must_use]
    pub fn maybe_help(mut self, text: Option<String>) -> Problem {
        self.diagnostic.help = text;
        self
    }

    pub fn is_error(&self) -> bool {
        self.diagnostic.is_error()
    }
}

/// Words a suggestion, if one of `names` is close enough to be what `typed` was meant to be.
pub fn did_you_mean<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let lower = typed.to_ascii_lowercase();
    let most = (typed.len() / 3).clamp(usize::from(typed.len() > 2), 3);
    let mut best: Option<(usize, &str)> = None;
    for name in names {
        if name == typed || name.len().abs_diff(typed.len()) > most {
            continue;
        }
        let found = (strsim::osa_distance(&lower, &name.to_ascii_lowercase()), name);
        if found.0 <= most && best.is_none_or(|best| found < best) {
            best = Some(found);
        }
    }
    best.map(|(_, name)| format!("did you mean `{name}`?"))
}
