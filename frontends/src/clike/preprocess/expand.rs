//! Defines macros and expands them, as C does.

use std::ops::Range;

use shadekiln_ir::Result;

use super::macros::{Macro, Operator, Part};
use super::{Placed, Preprocessor};
use crate::clike::sites::Site;
use crate::clike::token::{Kind, Token};
use crate::clike::{lex, limits};

/// Tokens that are read before whatever lies under them.
pub(super) struct Frame {
    tokens: Vec<Placed>,
    next: usize,
    /// The macro that these are the expansion of. Without one, reading stops at their end.
    of: Option<Token>,
}

impl Preprocessor<'_, '_> {
    pub(super) fn define(&mut self, directive: Site, line: &[Placed]) -> Result<()> {
        let Some((&name, mut rest)) = line.split_first().filter(|(name, _)| name.token.is_word())
        else {
            return Err(self.error(directive, "`#define` needs a name"));
        };
        self.check_definable(name)?;
        let mut parameters = None;
        // A space before the `(` makes it a part of the body.
        if rest.first().is_some_and(|open| open.token == Token::OPEN_PAREN) {
            parameters = Some(self.parameters(&mut rest)?);
        }
        let body = self.record_body(rest, parameters.as_deref().unwrap_or_default())?;
        let definition = Macro { site: name.site, parameters, body, busy: false };
        if let Some(earlier) = self.macros.get(name.token)
            && !self.macros.are_alike(earlier, &definition)
        {
            let error = self.error(name.site, format!("`{}` is redefined differently", name.token));
            self.tolerate(match self.sites.span(earlier.site) {
                Some(span) => error.label(span, "first defined here"),
                None => error.help("the build's defines set it already: guard this with `#ifndef`"),
            })?;
        }
        self.macros.insert(name.token, definition);
        Ok(())
    }

    pub(super) fn check_definable(&self, name: Placed) -> Result<()> {
        let reserved = match name.token.bare() {
            Token::DEFINED => true,
            Token::LINE_MACRO | Token::FILE_MACRO | Token::VERSION_MACRO => self.rules.is_strict,
            token => {
                token.is(Kind::Reserved)
                    && !self.may_define_reserved
                    && token.text().starts_with("GL_")
            }
        };
        if reserved {
            return Err(self.error(name.site, format!("the name `{}` is reserved", name.token)));
        }
        Ok(())
    }

    /// Takes the list in parentheses off the front of `rest`.
    fn parameters(&self, rest: &mut &[Placed]) -> Result<Vec<Token>> {
        let mut names = Vec::new();
        if rest.get(1).is_some_and(|close| close.token.bare() == Token::CLOSE_PAREN) {
            *rest = &rest[2..];
            return Ok(names);
        }
        while let [_, name, separator, ..] = **rest {
            let spelled = rest[1..].iter().take(4).map(|placed| placed.token.bare());
            if self.rules.is_c
                && spelled.eq([Token::DOT, Token::DOT, Token::DOT, Token::CLOSE_PAREN])
            {
                names.push(Token::VARIADIC);
                *rest = &rest[5..];
                return Ok(names);
            }
            if !name.token.is_word() || names.contains(&name.token.bare()) {
                return Err(self.error(name.site, "expected the name of a new parameter"));
            }
            names.push(name.token.bare());
            match separator.token.bare() {
                Token::COMMA => *rest = &rest[2..],
                Token::CLOSE_PAREN => {
                    *rest = &rest[3..];
                    return Ok(names);
                }
                _ => return Err(self.error(separator.site, "expected `,` or `)`")),
            }
        }
        Err(self.error(rest[0].site, "the list of parameters has no `)`"))
    }

    fn record_body(&mut self, body: &[Placed], parameters: &[Token]) -> Result<Range<usize>> {
        let start = self.macros.bodies.len();
        let mut hashes = 0;
        for &placed in body {
            if placed.token.bare() == Token::HASH {
                if self.rules.is_strict {
                    return Err(self.error(placed.site, "GLSL ES has no `#` or `##` in macros"));
                }
                hashes += 1;
                continue;
            }
            let parameter = parameters.iter().position(|&name| name == placed.token.bare());
            let operator = match std::mem::take(&mut hashes) {
                0 => Operator::None,
                1 if parameter.is_some() => Operator::Stringify,
                count if count % 2 == 0 => Operator::Paste,
                _ => return Err(self.error(placed.site, "`#` must be followed by a parameter")),
            };
            self.macros.bodies.push(Part { placed, parameter, operator });
        }
        match body.last() {
            Some(last) if hashes > 0 => Err(self.error(last.site, "a macro cannot end in `#`")),
            _ => Ok(start..self.macros.bodies.len()),
        }
    }

    fn predefined(&self, name: Token) -> Option<i32> {
        if !name.is(Kind::Reserved) || self.macros.has_met(name) {
            return None;
        }
        (self.rules.predefined)(name.text())
    }

    pub(super) fn is_defined(&self, name: Token) -> bool {
        matches!(name.bare(), Token::LINE_MACRO | Token::FILE_MACRO)
            || (self.rules.is_c && matches!(name.bare(), Token::COUNTER_MACRO | Token::HAS_INCLUDE))
            || self.macros.get(name).is_some()
            || self.predefined(name).is_some()
    }

    /// Drops the expansions that were read to their end, which frees their macros.
    pub(super) fn drop_finished_frames(&mut self) {
        while let Some(Frame { tokens, next, of: Some(name) }) = self.frames.last()
            && *next == tokens.len()
        {
            self.macros.set_busy(*name, false);
            self.frames.pop();
        }
    }

    pub(super) fn next_token(&mut self) -> Option<Placed> {
        self.drop_finished_frames();
        let Some(frame) = self.frames.last_mut() else { return self.next_in_file() };
        let placed = *frame.tokens.get(frame.next)?;
        frame.next += 1;
        Some(placed)
    }

    fn peek_token(&mut self) -> Option<Token> {
        self.drop_finished_frames();
        match self.frames.last() {
            Some(frame) => frame.tokens.get(frame.next).map(|placed| placed.token),
            None => self.readers.last().and_then(|file| file.lexed.0.get(file.next).copied()),
        }
    }

    pub(super) fn is_inside_macro(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.of.is_some())
    }

    /// Runs `read` on `tokens` alone, with nothing behind them.
    pub(super) fn reading<T>(
        &mut self,
        tokens: Vec<Placed>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.frames.push(Frame { tokens, next: 0, of: None });
        let result = read(self)?;
        self.frames.pop();
        Ok(result)
    }

    /// If `name` calls a macro, puts the expansion in front of the input and returns true.
    pub(super) fn expand(&mut self, name: Placed) -> Result<bool> {
        if name.expanded || !name.token.is_word() || !self.macros.needs_attention(name.token) {
            return Ok(false);
        }
        let tokens = if let Some(token) = self.built_in(name.token) {
            vec![Placed { token: token.spaced(name.token.is_spaced()), ..name }]
        } else {
            let Some(definition) = self.macros.get(name.token).filter(|found| !found.busy) else {
                return Ok(false);
            };
            let body = definition.body.clone();
            let shape = definition.parameters.as_ref().map(|it| (it.len(), it.last().copied()));
            let arguments = match shape {
                None => Vec::new(),
                Some(_) if self.peek_token().map(Token::bare) != Some(Token::OPEN_PAREN) => {
                    return Ok(false);
                }
                Some((count, last)) => {
                    self.arguments(name, count, last == Some(Token::VARIADIC))?
                }
            };
            self.substitute(name, body, &arguments)?
        };
        self.macros.set_busy(name.token, true);
        self.frames.push(Frame { tokens, next: 0, of: Some(name.token) });
        Ok(true)
    }

    fn built_in(&mut self, name: Token) -> Option<Token> {
        let value = match name.bare() {
            Token::LINE_MACRO => self.current_line(),
            // The real path would make an output depend on where the checkout is.
            Token::FILE_MACRO if self.rules.is_c => {
                let path = &self.readers.last()?.name;
                let file = path.rsplit('/').next().unwrap_or(path);
                return Some(Token::intern(&format!("{file:?}"), Kind::Quoted));
            }
            Token::FILE_MACRO => self.readers.last()?.string_number,
            Token::COUNTER_MACRO if self.rules.is_c => {
                self.counter += 1;
                self.counter - 1
            }
            _ => self.predefined(name)?,
        };
        Some(Token::intern(&(value as u32).to_string(), Kind::Number))
    }

    fn arguments(
        &mut self,
        name: Placed,
        count: usize,
        is_variadic: bool,
    ) -> Result<Vec<Vec<Placed>>> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0usize);
        self.next_token();
        loop {
            let Some(placed) = self.next_token() else {
                let message = format!("this call of the macro `{}` has no `)`", name.token);
                return Err(self.error(name.site, message));
            };
            let is_in_rest = is_variadic && arguments.len() + 1 == count;
            match placed.token.bare() {
                Token::CLOSE_PAREN if depth == 0 => break,
                Token::COMMA if depth == 0 && !is_in_rest => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                Token::OPEN_PAREN => depth += 1,
                Token::CLOSE_PAREN => depth -= 1,
                token if token.is(Kind::Marker) => {
                    self.marker(placed)?;
                    continue;
                }
                _ => {}
            }
            self.spend(1, name.site)?;
            current.push(self.painted(placed));
        }
        if !arguments.is_empty() || !current.is_empty() || (self.rules.is_c && count == 1) {
            arguments.push(current);
        }
        if is_variadic && arguments.len() + 1 == count {
            arguments.push(Vec::new());
        }
        if arguments.len() != count {
            let (macro_name, given) = (name.token, arguments.len());
            let plural = if count == 1 { "" } else { "s" };
            let message = format!("`{macro_name}` takes {count} argument{plural}, not {given}");
            let error = self.error(name.site, message);
            return Err(
                match self.macros.get(macro_name).and_then(|it| self.sites.span(it.site)) {
                    Some(span) => error.label(span, "defined here"),
                    None => error,
                },
            );
        }
        Ok(arguments)
    }

    /// A macro's name inside its own expansion stays a plain name for good.
    fn painted(&self, placed: Placed) -> Placed {
        let is_busy = self.macros.needs_attention(placed.token)
            && self.macros.get(placed.token).is_some_and(|found| found.busy);
        Placed { expanded: placed.expanded || is_busy, ..placed }
    }

    /// Gives `None` for an argument that holds no macro.
    fn expand_argument(&mut self, call: Site, argument: &[Placed]) -> Result<Option<Vec<Placed>>> {
        if !argument.iter().any(|placed| self.macros.needs_attention(placed.token)) {
            return Ok(None);
        }
        self.argument_depth += 1;
        if self.argument_depth > limits::MACRO_DEPTH {
            let message = format!("macro calls nest more than {} deep", limits::MACRO_DEPTH);
            return Err(self.limit(call, message));
        }
        let expanded = self.reading(argument.to_vec(), |this| {
            let mut expanded = Vec::with_capacity(argument.len());
            while let Some(placed) = this.next_token() {
                let placed = this.painted(placed);
                if !this.expand(placed)? {
                    expanded.push(placed);
                }
            }
            Ok(expanded)
        })?;
        self.argument_depth -= 1;
        Ok(Some(expanded))
    }

    fn substitute(
        &mut self,
        name: Placed,
        body: Range<usize>,
        arguments: &[Vec<Placed>],
    ) -> Result<Vec<Placed>> {
        let mut expanded: Vec<Option<Option<Vec<Placed>>>> = vec![None; arguments.len()];
        let mut tokens: Vec<Placed> = Vec::with_capacity(body.len());
        // Where the operand that a `##` would paste onto begins.
        let mut left = 0;
        for index in body.clone() {
            let part = self.macros.bodies[index];
            let next = self.macros.bodies[..body.end].get(index + 1);
            let is_pasted = part.operator == Operator::Paste
                || next.is_some_and(|next| next.operator == Operator::Paste);
            let single;
            let mut piece = match part.parameter {
                Some(parameter) if part.operator == Operator::Stringify => {
                    single = [Placed { token: stringify(&arguments[parameter]), ..part.placed }];
                    &single[..]
                }
                Some(parameter) if is_pasted => &arguments[parameter],
                Some(parameter) => {
                    let argument = &arguments[parameter];
                    if expanded[parameter].is_none() {
                        expanded[parameter] = Some(self.expand_argument(name.site, argument)?);
                    }
                    expanded[parameter].as_ref().and_then(Option::as_ref).unwrap_or(argument)
                }
                None => std::slice::from_ref(&part.placed),
            };
            let follows_comma = tokens.last().is_some_and(|last| last.token.bare() == Token::COMMA);
            if part.operator != Operator::Paste {
                left = tokens.len();
            } else if index == body.start {
                return Err(self.error(part.placed.site, "a macro cannot start with `##`"));
            } else if follows_comma && part.placed.token.bare() == Token::VARIADIC {
                // `, ## __VA_ARGS__` drops the comma where no argument follows it.
                tokens.truncate(tokens.len() - usize::from(piece.is_empty()));
                left = left.min(tokens.len());
            } else if let (Some(last), [first, rest @ ..]) = (tokens[left..].last_mut(), piece) {
                *last = self.paste(*last, *first)?;
                piece = rest;
            }
            self.spend(piece.len() + 1, name.site)?;
            tokens.extend_from_slice(piece);
        }
        if let Some(first) = tokens.first_mut() {
            first.token = first.token.spaced(name.token.is_spaced());
        }
        Ok(tokens)
    }

    fn paste(&self, left: Placed, right: Placed) -> Result<Placed> {
        let text = [left.token.text(), right.token.text()].concat();
        if text.len() > limits::TOKEN_LENGTH {
            let message = format!("`##` makes a name of over {} characters", limits::TOKEN_LENGTH);
            return Err(self.limit(left.site, message));
        }
        let mut tokens = Vec::new();
        lex::scan(&text, |token, _| tokens.push(token));
        match tokens[..] {
            [token] if !token.is(Kind::Marker) => {
                Ok(Placed { token: token.spaced(left.token.is_spaced()), expanded: false, ..left })
            }
            _ => Err(self.error(left.site, format!("`##` makes `{text}`, which is not one token"))),
        }
    }
}

fn stringify(argument: &[Placed]) -> Token {
    let mut text = String::from('"');
    for (index, placed) in argument.iter().enumerate() {
        if index > 0 && placed.token.is_spaced() {
            text.push(' ');
        }
        if placed.token.is(Kind::Quoted) {
            text.push_str(&placed.token.text().replace('\\', "\\\\").replace('"', "\\\""));
        } else {
            text.push_str(placed.token.text());
        }
        if text.len() > limits::TOKEN_LENGTH {
            break;
        }
    }
    text.push('"');
    Token::intern(&text, Kind::Quoted)
}
