//! The lines that start with `#`.

use shadekiln_ir::{Code, Diagnostic, Result, Span, Stage};
use smallvec::SmallVec;

use super::predefined::Version;
use super::{Conditional, Placed, Preprocessor};
use crate::glsl::Dialect;
use crate::glsl::sites::Site;
use crate::glsl::token::{Kind, Token};

/// A directive's tokens after the `#`, and the site of its end.
struct Line {
    tokens: SmallVec<[Placed; 16]>,
    end: Site,
}

impl Preprocessor<'_> {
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

    /// Runs before the defines of the options, because predefined macros depend on the version.
    pub(super) fn read_version(&mut self) -> Result<()> {
        let reader = self.reader();
        let (tokens, first_site) = (reader.lexed.clone(), reader.first_site);
        let is_version =
            |pair: &[Token]| pair[0] == Token::DIRECTIVE && pair[1].bare() == Token::VERSION;
        let Some(start) = tokens.0.windows(2).position(is_version) else {
            let place = Span::new(reader.name.clone(), 0..0);
            let problem = if tokens.0.is_empty() { "no code" } else { "no `#version` line" };
            return Err(Diagnostic::error(Code::Source, format!("the shader has {problem}"))
                .label(place, "expected `#version` here")
                .help("start it with `#version 450`, for example"));
        };
        if tokens.0[..start].iter().any(|&token| token != Token::CONTINUED_COMMENT) {
            return Err(self.misplaced_version(first_site.plus(start + 1)));
        }
        reader.next = start + 1;
        let line = self.read_line();
        let Some(number) = line.tokens.get(1).and_then(|placed| placed.token.text().parse().ok())
        else {
            return Err(self.error(line.tokens[0].site, "`#version` needs a number"));
        };
        let es = line.tokens.get(2).is_some_and(|placed| placed.token.bare() == Token::ES);
        // For these, glslang fails to read its own built-ins, and prints them on standard output.
        let stage = self.options.stage;
        if number < 150 && !matches!(stage, Stage::Vertex | Stage::Fragment) {
            let message = format!("version {number} has no {stage} stage");
            return Err(self.error(line.tokens[1].site, message).help("use `#version 460`"));
        }
        self.version = Version { number, es };
        self.pass_on(first_site.plus(start), &line);
        Ok(())
    }

    fn misplaced_version(&self, site: Site) -> Diagnostic {
        self.error(site, "`#version` must come first in the shader, and only once")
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
            Token::ERROR => {
                let mut message = String::from("#error");
                for placed in rest {
                    let gap = if placed.token.is_spaced() { " " } else { "" };
                    message.extend([gap, placed.token.text()]);
                }
                return Err(self.error(name.site, message));
            }
            Token::PRAGMA if rest.first().is_some_and(|word| word.token.bare() == Token::ONCE) => {
                let file = self.reader().name.clone();
                self.once.push(self.files.identity(&file));
            }
            Token::PRAGMA => self.pass_on(hash.site, &line),
            Token::EXTENSION => {
                if let [extension, _, behaviour] = rest
                    && extension.token.text() == "GL_EXT_spirv_intrinsics"
                {
                    self.may_define_reserved = behaviour.token.text() != "disable";
                }
                self.pass_on(hash.site, &line);
            }
            Token::VERSION if self.options.dialect == Dialect::Glsl => {
                return Err(self.misplaced_version(name.site));
            }
            word => return Err(self.error(name.site, format!("`#{word}` is not a directive"))),
        }
        Ok(())
    }

    /// Leaves the directive to glslang.
    fn pass_on(&mut self, hash: Site, line: &Line) {
        let marker = |token, site| Placed { token, site, expanded: true };
        let (first, last) = (marker(Token::DIRECTIVE, hash), marker(Token::END_OF_LINE, line.end));
        for &placed in [first].iter().chain(&line.tokens).chain(&[last]) {
            self.expanding_at = placed.site;
            self.emit(placed);
        }
    }

    fn only_name(&self, directive: Placed, rest: &[Placed]) -> Result<Placed> {
        match rest {
            [name, extra @ ..] if name.token.is_word() => {
                self.expect_end(directive, extra).map(|()| *name)
            }
            _ => Err(self.error(directive.site, format!("`#{}` needs a name", directive.token))),
        }
    }

    pub(super) fn expect_end(&self, directive: Placed, rest: &[Placed]) -> Result<()> {
        let Some(extra) = rest.first() else { return Ok(()) };
        let message = format!("unexpected `{}` in `#{}`", extra.token, directive.token);
        Err(self.error(extra.site, message))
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
        while self.conditionals.len() >= depth {
            let Some(reader) = self.readers.last_mut() else { break };
            let rest = &reader.lexed.0[reader.next..];
            let Some(offset) = rest.iter().position(|&token| token == Token::DIRECTIVE) else {
                self.readers.pop();
                continue;
            };
            reader.next += offset + 1;
            let line = self.read_line();
            let Some((&name, rest)) = line.tokens.split_first() else { continue };
            match name.token.bare() {
                Token::IF | Token::IFDEF | Token::IFNDEF => {
                    self.conditionals.push(Conditional { site: name.site, else_seen: false });
                }
                word @ (Token::ELIF | Token::ELSE | Token::ENDIF) => {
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
        match rest {
            [] => {}
            [name, extra @ ..] if name.token.is(Kind::Quoted) => rest = extra,
            _ => (self.reader().string_number, rest) = self.evaluate(directive, rest)?,
        }
        let numbers_own_line = !self.version.es && self.version.number < 330;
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
