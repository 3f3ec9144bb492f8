//! The lines that start with `#`.

use shadekiln_ir::Result;
use smallvec::SmallVec;

use super::{Conditional, Placed, Preprocessor};
use crate::clike::sites::Site;
use crate::clike::token::{Kind, Token};

const CONDITIONALS: [Token; 6] =
    [Token::IF, Token::IFDEF, Token::IFNDEF, Token::ELIF, Token::ELSE, Token::ENDIF];

/// A directive's tokens after the `#`, and the site of its end.
struct Line {
    tokens: SmallVec<[Placed; 16]>,
    end: Site,
}

impl Preprocessor<'_, '_> {
    fn read_line(&mut self) -> Line {
        let mut tokens = SmallVec::new();
        loop {
            let placed = self.next_in_file().expect("the lexer ends every directive");
            if placed.token == Token::END_OF_LINE {
                return Line { tokens, end: placed.site };
            }
            tokens.push(placed);
        }
    }

    pub(super) fn directive(&mut self, hash: Placed) -> Result<()> {
        let line = self.read_line();
        let Some((&name, rest)) = line.tokens.split_first() else { return Ok(()) };
        match name.token.bare() {
            Token::DEFINE => self.define(name.site, rest)?,
            Token::UNDEF => {
                let target = self.only_name(name, rest)?;
                self.check_definable(target)?;
                self.macros.undefine(target.token);
            }
            Token::IF | Token::IFDEF | Token::IFNDEF => {
                self.conditionals.push(Conditional { site: name.site, else_seen: false });
                let holds = match name.token.bare() {
                    Token::IF => self.condition(name, rest)?,
                    word => {
                        let tested = self.only_name(name, rest)?.token;
                        self.is_defined(tested) == (word == Token::IFDEF)
                    }
                };
                if !holds {
                    self.skip_group(true)?;
                }
            }
            Token::ELIF | Token::ELSE => {
                self.continue_conditional(name, rest)?;
                self.skip_group(false)?;
            }
            Token::ENDIF => self.continue_conditional(name, rest)?,
            Token::INCLUDE => self.include(name, rest)?,
            Token::LINE => self.renumber(name, rest, line.end)?,
            Token::ERROR => return Err(self.error(name.site, quote_line(name, rest))),
            Token::WARNING if self.rules.is_c => self.warn(name.site, quote_line(name, rest)),
            Token::PRAGMA if rest.first().is_some_and(|word| word.token.bare() == Token::ONCE) => {
                let file = self.reader().name.clone();
                self.once.push(self.files.identity(&file));
            }
            Token::PRAGMA => self.pass_on(hash.site, &line),
            Token::EXTENSION if !self.rules.is_c => {
                if let [extension, _, behaviour] = rest
                    && extension.token.text() == "GL_EXT_spirv_intrinsics"
                {
                    self.may_define_reserved = behaviour.token.text() != "disable";
                }
                self.pass_on(hash.site, &line);
            }
            Token::VERSION if !self.rules.is_c => {
                let before = &self.readers[0].lexed.0[..self.readers[0].next];
                let code = before.iter().filter(|token| **token != Token::CONTINUED_COMMENT);
                if self.readers.len() > 1 || code.count() > line.tokens.len() + 2 {
                    let message = "`#version` must come first in the shader, and only once";
                    return Err(self.error(name.site, message));
                }
                self.pass_on(hash.site, &line);
            }
            word => return Err(self.error(name.site, format!("`#{word}` is not a directive"))),
        }
        Ok(())
    }

    /// Leaves the directive to the language's parser.
    fn pass_on(&mut self, hash: Site, line: &Line) {
        let marker = |token, site| Placed { token, site, expanded: true };
        let (first, last) = (marker(Token::DIRECTIVE, hash), marker(Token::END_OF_LINE, line.end));
        for &placed in [first].iter().chain(&line.tokens).chain(&[last]) {
            self.expanding_at = placed.site;
            self.emit(placed);
        }
    }

    fn only_name(&mut self, directive: Placed, rest: &[Placed]) -> Result<Placed> {
        match rest {
            [name, extra @ ..] if name.token.is_word() => {
                self.expect_end(directive, extra).map(|()| *name)
            }
            _ => Err(self.error(directive.site, format!("`#{}` needs a name", directive.token))),
        }
    }

    pub(super) fn expect_end(&mut self, directive: Placed, rest: &[Placed]) -> Result<()> {
        let Some(extra) = rest.first() else { return Ok(()) };
        let message = format!("unexpected `{}` in `#{}`", extra.token, directive.token);
        self.tolerate(self.error(extra.site, message))
    }

    /// Checks an `#elif`, `#else` or `#endif` against the open conditional, and updates that.
    fn continue_conditional(&mut self, directive: Placed, rest: &[Placed]) -> Result<()> {
        let word = directive.token.bare();
        let Some(open) = self.conditionals.last_mut() else {
            return Err(self.error(directive.site, format!("`#{word}` has no `#if`")));
        };
        if word == Token::ENDIF {
            self.conditionals.pop();
        } else if std::mem::replace(&mut open.else_seen, word == Token::ELSE) {
            return Err(self.error(directive.site, format!("`#{word}` follows `#else`")));
        }
        if word == Token::ELIF { Ok(()) } else { self.expect_end(directive, rest) }
    }

    /// Skips to the `#endif`, or, if `seeking`, to an earlier branch that is taken.
    fn skip_group(&mut self, seeking: bool) -> Result<()> {
        let depth = self.conditionals.len();
        let reader = self.reader();
        let mut start = reader.first_site.plus(reader.next);
        while self.conditionals.len() >= depth {
            let Some(reader) = self.readers.last_mut() else { break };
            let rest = &reader.lexed.0[reader.next..];
            let Some(offset) = rest.iter().position(|&token| token == Token::DIRECTIVE) else {
                self.readers.pop();
                continue;
            };
            let hash = reader.first_site.plus(reader.next + offset);
            reader.next += offset + 1;
            if !CONDITIONALS.contains(&rest[offset + 1].bare()) {
                continue;
            }
            let line = self.read_line();
            let Some((&name, rest)) = line.tokens.split_first() else { continue };
            match name.token.bare() {
                Token::IF | Token::IFDEF | Token::IFNDEF => {
                    self.conditionals.push(Conditional { site: name.site, else_seen: false });
                }
                word @ (Token::ELIF | Token::ELSE | Token::ENDIF) => {
                    if self.provenance.is_some() && self.conditionals.len() == depth {
                        self.sites.skipped.push(start..hash);
                        start = line.end.plus(1);
                    }
                    self.continue_conditional(name, rest)?;
                    let candidate =
                        seeking && word != Token::ENDIF && self.conditionals.len() == depth;
                    if candidate && (word == Token::ELSE || self.condition(name, rest)?) {
                        break;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `#line` changes `__LINE__` and `__FILE__`. Diagnostics keep pointing at the real text.
    fn renumber(&mut self, directive: Placed, rest: &[Placed], end: Site) -> Result<()> {
        let tokens = self.expand_condition(rest)?;
        let (number, mut rest) = self.evaluate(directive, &tokens)?;
        let number = number as i32;
        match rest {
            [] => {}
            [name, extra @ ..] if name.token.is(Kind::Quoted) => rest = extra,
            _ => {
                let string_number;
                (string_number, rest) = self.evaluate(directive, rest)?;
                self.reader().string_number = string_number as i32;
            }
        }
        let numbers_own_line = self.rules.numbers_own_line;
        self.reader().renumbered = Some((end, number.wrapping_add(numbers_own_line.into())));
        self.expect_end(directive, rest)
    }

    /// The value of `__LINE__`: that of the last token read from the file.
    pub(super) fn current_line(&self) -> i32 {
        let reader = self.readers.last().expect("a file is open");
        let line = self.sites.line(reader.first_site.plus(reader.next.saturating_sub(1)));
        match reader.renumbered {
            Some((end, number)) => number.wrapping_add(line - self.sites.line(end) - 1),
            None => line,
        }
    }
}

/// The text of an `#error` or a `#warning`.
fn quote_line(directive: Placed, rest: &[Placed]) -> String {
    let mut message = format!("#{}", directive.token);
    for placed in rest {
        let gap = if placed.token.is_spaced() { " " } else { "" };
        message.extend([gap, placed.token.text()]);
    }
    message
}
