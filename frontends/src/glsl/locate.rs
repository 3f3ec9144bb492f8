//! Finds the source of a place in the IR, so that a back end's refusal points into the shader.

use shadekiln_ir::{Diagnostic, Label, Place, Symbol};

use super::glslang::{Request, Response, Settings};
use super::sites::Provenance;
use super::token::{Spellings, Token};
use super::{SourceMap, items, unit};
use crate::words::line_of;

impl SourceMap<'_> {
    /// Turns each label of `diagnostic` into a span. `function` is the one that was worked on.
    ///
    /// For a place in a function, this has `run` compile the unit again, with lines.
    pub fn locate(
        &self,
        diagnostic: Diagnostic,
        function: Option<&Symbol>,
        run: &dyn Fn(&Request) -> Response,
    ) -> Diagnostic {
        let with_lines = std::cell::LazyCell::new(|| {
            let request = unit::request(&Settings::of(self.options), &self.tokens);
            run(&Request { lines: true, ..request }).words
        });
        let mut located = diagnostic;
        for label in std::mem::take(&mut located.labels) {
            let token = match &label.place {
                Place::Source(_) => {
                    located.labels.push(label);
                    continue;
                }
                Place::Declaration(name) => self.declaration(name),
                place => {
                    let line =
                        with_lines.as_ref().and_then(|words| line_of(words, place, function));
                    if let Some(token) = line.and_then(|(line, _)| self.token_on_line(line)) {
                        located = self.point_at_statement(located, token, &label.text);
                        continue;
                    }
                    None
                }
            };
            let token = token.or_else(|| self.declaration(&function?.name));
            if let Some(&provenance) = self.provenance.get(token.unwrap_or(0)) {
                located = self.sites.point(located, provenance, &label.text);
            }
        }
        located
    }

    /// glslang gives an operation the line of its last operand, so one token would mislead.
    fn point_at_statement(&self, diagnostic: Diagnostic, token: usize, text: &str) -> Diagnostic {
        let is_boundary = |token: &Token| {
            matches!(
                *token,
                Token::SEMICOLON | Token::OPEN_BRACE | Token::CLOSE_BRACE | Token::END_OF_LINE
            )
        };
        let first = self.tokens[..token].iter().rposition(is_boundary).map_or(0, |at| at + 1);
        let last = token + self.tokens[token..].iter().position(is_boundary).unwrap_or(0);
        let span = |index: usize| self.sites.span(self.provenance[index].used);
        let used = Provenance::direct(self.provenance[token].used);
        let mut diagnostic = self.sites.point(diagnostic, used, text);
        if let (Some(first), Some(last)) = (span(first), span(last))
            && let Some(Label { place: Place::Source(span), .. }) = diagnostic.labels.last_mut()
            && (&first.file, &last.file) == (&span.file, &span.file)
        {
            (span.start, span.end) = (span.start.min(first.start), span.end.max(last.end));
        }
        diagnostic
    }

    /// What has no declaration of its own, such as a built-in, is found at its first use.
    pub(super) fn declaration(&self, name: &str) -> Option<usize> {
        let name = name.trim_start_matches('@').split(['(', '.', '[']).next()?;
        let wanted = Spellings::read().find(name)?;
        let items = items::split(&self.tokens, self.options.dialect);
        let mut declared = items.iter().flat_map(|item| item.declared(&self.tokens));
        let first_use = || self.tokens.iter().position(|&token| token == wanted);
        declared.find(|&at| self.tokens[at] == wanted).or_else(first_use)
    }
}
