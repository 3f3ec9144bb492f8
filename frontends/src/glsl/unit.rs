//! A preprocessed unit, and the text of it that glslang reads.

use shadekiln_ir::{Fingerprint, Shared};

use super::glslang::{Request, Settings};
use super::token::{Spellings, Token};
use super::{Options, items};

/// The tokens of a translation unit. Cloning, comparing and hashing take constant time.
///
/// Its hash means nothing to another process: key a disk cache on [`Unit::request`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unit(Shared<(Settings, Vec<Token>)>);

impl Unit {
    pub(super) fn new(options: &Options, mut tokens: Vec<Token>) -> Unit {
        tokens.shrink_to_fit();
        Unit::of(Settings::of(options), tokens)
    }

    pub(super) fn of(settings: Settings, tokens: Vec<Token>) -> Unit {
        Unit(Shared::new((settings, tokens)))
    }

    pub(super) fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint()
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.0.0
    }

    pub(super) fn tokens(&self) -> &[Token] {
        &self.0.1
    }

    /// Asks for the whole unit.
    pub fn request(&self) -> Request {
        request(self.settings(), self.tokens())
    }
}

pub(super) fn request(settings: &Settings, tokens: &[Token]) -> Request {
    let bound = items::bound_names(tokens, settings.dialect);
    let spellings = Spellings::read();
    let mut text = String::with_capacity(tokens.len() * 6);
    let mut separator = '\n';
    for &token in tokens {
        match token {
            Token::DIRECTIVE => {
                text.push('#');
                separator = ' ';
            }
            Token::END_OF_LINE => {
                text.push('\n');
                separator = '\n';
            }
            _ => {
                // A stray backslash must not join lines, nor a zero byte end the text.
                text.push_str(match spellings.text(token) {
                    "\\" | "\0" => "$",
                    spelling => spelling,
                });
                text.push(separator);
            }
        }
    }
    let bound = bound.into_iter().map(|name| spellings.text(name).into()).collect();
    Request { settings: settings.clone(), text, bound, keep_uncalled: false, lines: false }
}

/// For each line of the request's text, the index of its first token.
pub(super) fn line_starts(tokens: &[Token]) -> Vec<usize> {
    let mut in_directive = false;
    let mut starts_line = |token| {
        let starts = !in_directive;
        in_directive = token == Token::DIRECTIVE || (in_directive && token != Token::END_OF_LINE);
        starts
    };
    (0..tokens.len()).filter(|&index| starts_line(tokens[index])).collect()
}
