//! Leads from glslang's lines and from the IR back to the author's text.

use rustc_hash::FxHashSet;
use shadekiln_ir::{Code, Diagnostic, Severity};

use super::glslang::Message;
use super::preprocess::trace;
use super::sites::{Provenance, Sites};
use super::token::{Kind, Spellings, Token};
use super::{Files, Options, unit};

/// How far from a message's token we look for the one that it names.
const NEARBY: usize = 64;
/// glslang goes on after an error, and later ones are mostly echoes.
const MOST_ERRORS: usize = 10;

/// The positions of a unit's tokens. Making one preprocesses the unit again.
pub struct SourceMap<'a> {
    pub(super) options: &'a Options,
    pub(super) tokens: Vec<Token>,
    pub(super) provenance: Vec<Provenance>,
    pub(super) line_starts: Vec<usize>,
    pub(super) sites: Sites<'a>,
}

impl<'a> SourceMap<'a> {
    pub fn new(files: &'a dyn Files, path: &str, options: &'a Options) -> SourceMap<'a> {
        let (tokens, provenance, sites) = trace(files, path, options);
        SourceMap { options, line_starts: unit::line_starts(&tokens), tokens, provenance, sites }
    }

    /// Takes the messages for the unit's request.
    pub fn diagnostics(&self, messages: &[Message]) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        let (mut errors, mut last_statement) = (0, None);
        let mut undeclared = Vec::new();
        for message in messages {
            let index = self.token_of(message);
            if message.severity == Severity::Error {
                // After a mistake glslang guesses a type, and then objects to its own guess.
                let statement = index.map(|index| self.statement_start(index));
                let is_echo = (statement.is_some() && statement == last_statement)
                    || undeclared.contains(&&message.subject)
                    || (message.is_syntax_error() && errors > 0);
                last_statement = statement;
                if is_echo || errors == MOST_ERRORS {
                    continue;
                }
                if message.text.starts_with("undeclared") {
                    undeclared.push(&message.subject);
                }
                errors += 1;
            }
            diagnostics.push(self.diagnostic(message, index));
        }
        diagnostics
    }

    fn statement_start(&self, index: usize) -> usize {
        let ends = |token: &Token| {
            matches!(*token, Token::SEMICOLON | Token::OPEN_BRACE | Token::END_OF_LINE)
        };
        self.tokens[..index].iter().rposition(ends).map_or(0, |end| end + 1)
    }

    pub(super) fn token_on_line(&self, line: u32) -> Option<usize> {
        let start = self.line_starts.get((line as usize).saturating_sub(1));
        start.or(self.line_starts.last()).copied()
    }

    /// glslang reports where its parser stood, which is often just past the token that it names.
    fn token_of(&self, message: &Message) -> Option<usize> {
        let Some(line) = message.line else {
            let about_version = message.text.contains("version") && self.tokens.len() > 2;
            return if about_version { Some(2) } else { self.declaration(&message.subject) };
        };
        let at = self.token_on_line(line)?;
        let named = |index: &usize| self.tokens[*index].text() == message.subject;
        if self.tokens[at] == Token::DIRECTIVE {
            return Some((at + 2).min(self.tokens.len() - 1));
        }
        let back = (self.statement_start(at).max(at.saturating_sub(NEARBY))..=at).rev();
        Some(back.chain(at + 1..self.tokens.len().min(at + 3)).find(named).unwrap_or(at))
    }

    fn diagnostic(&self, message: &Message, index: Option<usize>) -> Diagnostic {
        let token = index.map(|index| self.tokens[index]);
        let (text, help) = self.reword(message, token);
        let mut diagnostic = Diagnostic::error(Code::Source, text);
        diagnostic.severity = message.severity;
        diagnostic.help = help.or_else(|| self.hint(message, index?));
        if message.text == "memory exhausted" {
            diagnostic.code = Code::Limit;
            diagnostic.message = "this nests deeper than glslang's parser can follow".into();
        }
        if message.text.contains("Recursion detected") {
            diagnostic.code = Code::Recursion;
        }
        // What concerns the whole unit points at its start, so that it names the file.
        match (index, self.provenance.first()) {
            (Some(index), _) => self.sites.point(diagnostic, self.provenance[index], "here"),
            (None, Some(&first)) => self.sites.point(diagnostic, first, "in this shader"),
            (None, None) => diagnostic,
        }
    }

    fn reword(&self, message: &Message, token: Option<Token>) -> (String, Option<String>) {
        let Message { subject, text, .. } = message;
        let at_end = message.line.is_some_and(|line| line as usize > self.line_starts.len());
        if let Some(token) = token.filter(|token| token.is(Kind::Punct)) {
            if token.text() == "\u{fffd}" {
                let help = "outside comments, sources are UTF-8, or UTF-16 with a byte-order mark";
                return ("these bytes are not valid text".into(), Some(help.into()));
            }
            if text.starts_with("unexpected token") {
                return (format!("stray {:?} in the source", token.text()), None);
            }
        }
        if message.is_syntax_error() && at_end {
            return ("the source ends in the middle of a declaration".into(), None);
        }
        if let (Some(token), Some(rest)) = (token, text.strip_prefix("syntax error")) {
            let expected = rest.split_once("expecting ").map(|(_, names)| {
                let names: Vec<_> = names.split(" or ").map(spell_grammar_token).collect();
                format!("expected {}", names.join(" or "))
            });
            return (format!("unexpected `{token}`"), expected);
        }
        match text.as_str() {
            "undeclared identifier" => (format!("`{subject}` is not declared"), None),
            "Expected" if subject.starts_with(char::is_alphabetic) => {
                (format!("expected: {subject}"), None)
            }
            "Expected" => (format!("expected `{subject}`"), None),
            _ if subject.is_empty() => (text.clone(), None),
            _ => (format!("`{subject}`: {text}"), None),
        }
    }

    fn hint(&self, message: &Message, index: usize) -> Option<String> {
        let Message { subject, text, .. } = message;
        if subject.contains("non-opaque uniforms outside a block") {
            return Some("put it in a block, or set `relaxed = true` (`--relaxed`)".into());
        }
        if text.contains("requires SPIR-V") || text.contains("for current targeted SPIR-V") {
            return Some("choose a later environment with `env` (`--env`)".into());
        }
        if let Some((_, extensions)) = text.split_once("required extension not requested:") {
            let first = extensions.split_whitespace().find(|word| word.starts_with("GL_"))?;
            return Some(format!("add `#extension {first} : require`"));
        }
        if !message.is_unknown_name() {
            return None;
        }
        let (spellings, mut seen) = (Spellings::read(), FxHashSet::default());
        let earlier =
            self.tokens[..index].iter().rev().filter(|it| it.is_word() && seen.insert(**it));
        let distances = earlier
            .map(|&token| spellings.text(token))
            .filter(|word| word.len().abs_diff(subject.len()) <= subject.len() / 3)
            .map(|word| (strsim::osa_distance(word, subject), word));
        let (distance, nearest) = distances.min_by_key(|&(distance, _)| distance)?;
        (distance > 0 && distance <= subject.len() / 3)
            .then(|| format!("did you mean `{nearest}`?"))
    }
}

fn spell_grammar_token(name: &str) -> String {
    let spelling = match name {
        "SEMICOLON" => ";",
        "COMMA" => ",",
        "COLON" => ":",
        "EQUAL" => "=",
        "LEFT_PAREN" => "(",
        "RIGHT_PAREN" => ")",
        "LEFT_BRACE" => "{",
        "RIGHT_BRACE" => "}",
        "LEFT_BRACKET" => "[",
        "RIGHT_BRACKET" => "]",
        "IDENTIFIER" => return "a name".into(),
        other => &other.to_lowercase(),
    };
    format!("`{spelling}`")
}
