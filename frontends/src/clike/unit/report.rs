//! Turns the problems of a unit's items into one report, with one problem for each mistake.

use rustc_hash::FxHashSet;
use shadekiln_ir::Code;

use super::Unit;
use crate::clike::ast::TokenRange;
use crate::clike::limits;
use crate::clike::problem::{Anchor, Problem, did_you_mean};
use crate::clike::token::Token;

/// The token that a problem is about, if it is about one.
fn position(problem: &Problem) -> Option<u32> {
    match problem.labels[0].0 {
        Anchor::Tokens(at) => Some(at.start),
        _ => None,
    }
}

impl Unit<'_> {
    /// Ends the checking: the problems in the order of the source, with suggestions and places.
    pub fn take_problems(&mut self) -> Vec<Problem> {
        let mut problems = std::mem::take(&mut self.problems);
        self.drop_follow_ups(&mut problems);
        problems.sort_by_key(|problem| position(problem).unwrap_or(u32::MAX));

        // Each instance of a template may repeat a problem.
        let mut seen = FxHashSet::default();
        problems.retain(|problem| {
            let place = position(problem).ok_or_else(|| problem.diagnostic.message.clone());
            seen.insert((place, problem.is_error()))
        });
        let mut errors = 0;
        problems.retain(|problem| {
            errors += usize::from(problem.is_error());
            errors <= limits::ERRORS
                || problem.diagnostic.code == Code::Limit && errors == limits::ERRORS + 1
        });

        for problem in &mut problems {
            if let Some((name, nearby)) = problem.unknown.take() {
                self.suggest(problem, name, &nearby);
            }
            for (anchor, _) in &mut problem.labels {
                if let Anchor::Declaration(name) = *anchor {
                    *anchor = match self.declaration_of(name) {
                        Some(at) => TokenRange::one(at).into(),
                        None => Anchor::Unit,
                    };
                }
            }
        }
        problems
    }

    /// An unknown name is reported once, and not at all if an item that could not be parsed may
    /// have declared it.
    fn drop_follow_ups(&self, problems: &mut Vec<Problem>) {
        let mut excused = FxHashSet::default();
        for (head, item) in self.heads.iter().zip(&self.items) {
            if head.declared.is_unparsed {
                excused.extend(self.tokens[item.tokens.clone()].iter().copied());
            }
        }
        problems.retain(|problem| match &problem.unknown {
            Some((name, _)) => excused.insert(*name),
            None => true,
        });
    }

    /// `nearby` are the locals that could be seen where the name was used.
    fn suggest(&self, problem: &mut Problem, name: Token, nearby: &[Token]) {
        if let Some((entity, _)) = self.scope.named(name).last() {
            problem.labels.push((Anchor::Declaration(name), "declared here".into()));
            problem.diagnostic.help = Some(match &*entity.scope {
                "" => "a name must be declared before it is used".into(),
                scope => format!("did you mean `{scope}::{name}`?"),
            });
            return;
        }
        let declared = nearby.iter().copied().chain(self.scope.all().map(|entity| entity.name));
        let mut names: Vec<&str> =
            declared.filter(|token| token.is_word()).map(Token::text).collect();
        names.extend(self.language.builtin_names());
        problem.diagnostic.help =
            self.language.explain_unknown(name.text()).or_else(|| did_you_mean(name.text(), names));
    }
}
