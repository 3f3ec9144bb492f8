//! What can be typed at a place, and which call that place is in.
//!
//! A function that is being typed seldom parses. So its body is cut off before the statement that
//! holds the cursor, and ended with one that does parse: the `a.b.` before the cursor, and a word.

use rustc_hash::FxHashSet;

use super::resolve::{Resolver, Surroundings};
use super::text::SourceFile;
use super::view::View;
use crate::clike::symbol::{CallSite, Description, SymbolKind};
use crate::clike::token::{Kind, Token};
use crate::clike::types::Ty;

/// Stands where the cursor is. No author has a word with a space in it.
const CURSOR: &str = "the cursor";

/// The `a.b[i].` or `A::` that `tokens` end in, if any.
fn chain(tokens: &[Token]) -> &[Token] {
    if !matches!(tokens.last(), Some(&Token::DOT | &Token::SCOPE)) {
        return &[];
    }
    let mut start = tokens.len();
    loop {
        start = match tokens[..start] {
            [.., Token::DOT | Token::SCOPE] => start - 1,
            [.., Token::CLOSE_PAREN | Token::CLOSE_BRACKET] => {
                match opening_bracket(&tokens[..start - 1]) {
                    // The brackets of `if (a) b.` belong to the statement.
                    Some(open) if !tokens[start].is_word() && !is_control(&tokens[..open]) => open,
                    _ => break,
                }
            }
            // The template arguments of `A<int>::` or `buffer.Load<S>(0).`.
            [.., Token::GREATER] if matches!(tokens[start], Token::SCOPE | Token::OPEN_PAREN) => {
                let is_argument =
                    |it: &Token| it.is_word() || it.is(Kind::Number) || *it == Token::COMMA;
                match tokens[..start - 1].iter().rposition(|it| !is_argument(it)) {
                    Some(open) if tokens[open] == Token::LESS => open,
                    _ => break,
                }
            }
            [.., Token::RETURN | Token::ELSE | Token::DO | Token::CASE] => break,
            [.., word] if (word.is_word() || word.is(Kind::Number)) && !tokens[start].is_word() => {
                start - 1
            }
            _ => break,
        };
    }
    &tokens[start..]
}

fn is_control(before: &[Token]) -> bool {
    matches!(before.last(), Some(&Token::IF | &Token::FOR | &Token::WHILE | &Token::SWITCH))
}

/// The last `(` or `[` that is still open at the end of `tokens`, within its statement.
fn opening_bracket(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0usize;
    for (at, token) in tokens.iter().enumerate().rev() {
        match *token {
            Token::CLOSE_PAREN | Token::CLOSE_BRACKET => depth += 1,
            Token::OPEN_PAREN | Token::OPEN_BRACKET if depth == 0 => return Some(at),
            Token::OPEN_PAREN | Token::OPEN_BRACKET => depth -= 1,
            Token::SEMICOLON | Token::OPEN_BRACE | Token::CLOSE_BRACE | Token::END_OF_LINE => {
                return None;
            }
            _ => {}
        }
    }
    None
}

/// `typed` is a body from its `{` up to the cursor. Gives a whole body that ends in `last`.
fn ended_with(typed: &[Token], last: &[Token]) -> Vec<Token> {
    // For each open brace: whether it is that of a list of values, and whether it follows a `do`.
    let mut braces: Vec<(bool, bool)> = Vec::new();
    // The end of the last whole statement, or of a part of a `for`, and what closes that.
    let (mut end, mut closers) = (0, Vec::new());
    let mut parts_of_for = None;
    let mut depth = 0usize;
    for (at, &token) in typed.iter().enumerate() {
        let before = if at == 0 { Token::NOTHING } else { typed[at - 1] };
        let is_in_list = braces.last().is_some_and(|it| it.0);
        let mut ends_statement = false;
        match token {
            Token::OPEN_BRACE => {
                braces.push((is_in_list || before == Token::ASSIGN, before == Token::DO));
                ends_statement = !is_in_list && before != Token::ASSIGN;
            }
            Token::CLOSE_BRACE => {
                ends_statement = braces.pop().is_some_and(|(is_list, is_do)| !is_list && !is_do)
            }
            Token::OPEN_PAREN if before == Token::FOR => (parts_of_for, depth) = (Some(0), 1),
            Token::OPEN_PAREN => depth += 1,
            Token::CLOSE_PAREN => {
                depth = depth.saturating_sub(1);
                parts_of_for = parts_of_for.filter(|_| depth > 0);
            }
            Token::SEMICOLON => {
                parts_of_for = parts_of_for.map(|count| count + 1);
                ends_statement = true;
            }
            _ => {}
        }
        if ends_statement {
            end = at + 1;
            closers = match parts_of_for.filter(|_| token == Token::SEMICOLON) {
                Some(1) => vec![Token::SEMICOLON, Token::CLOSE_PAREN],
                Some(_) => vec![Token::CLOSE_PAREN],
                None => Vec::new(),
            };
        }
    }
    let mut body = [&typed[..end], &closers, last, &[Token::SEMICOLON]].concat();
    for (_, is_do) in braces.into_iter().rev().filter(|(is_list, _)| !is_list) {
        body.push(Token::CLOSE_BRACE);
        if is_do {
            body.extend([
                Token::WHILE,
                Token::OPEN_PAREN,
                Token::TRUE,
                Token::CLOSE_PAREN,
                Token::SEMICOLON,
            ]);
        }
    }
    body
}

fn swizzles(lanes: usize) -> Vec<&'static str> {
    let mut names = Vec::new();
    for set in ["xyzw", "rgba"] {
        names.extend((0..lanes).map(|lane| &set[lane..=lane]));
        names.extend((2..=lanes).map(|count| &set[..count]));
    }
    names
}

/// The tokens of a file before the one at `index`, as the compiler would see them with no macros.
fn written_before(file: &SourceFile, index: usize) -> Vec<Token> {
    let before = &file.tokens()[..index];
    let start = before
        .iter()
        .rposition(|it| matches!(it.bare(), Token::SEMICOLON | Token::END_OF_LINE))
        .unwrap_or(0);
    before[start..].iter().map(|token| token.bare()).collect()
}

impl View<'_> {
    /// How many of the unit's tokens come before the file's token at `index`. Says whether the
    /// last of those is the one that is written just before it.
    fn cut(&self, file: &SourceFile, index: usize) -> (usize, bool) {
        let in_file = |site| file.index_of(site);
        let mut cut = None;
        for at in 0..self.tokens.len() {
            let Some(provenance) = self.provenance(at) else { continue };
            if index > 0
                && in_file(provenance.written) == Some(index - 1)
                && matches!(self.tokens[at], Token::DOT | Token::SCOPE)
            {
                return (at + 1, true);
            }
            match in_file(provenance.used) {
                Some(used) if used >= index => return (at, false),
                Some(_) => cut = Some(at + 1),
                None => {}
            }
        }
        (cut.unwrap_or(self.tokens.len()), false)
    }

    /// The names that can stand in the place of the file's token at `index`, nearest first, and
    /// the type of the value if a `.` comes before it. Built-ins come without their code.
    fn candidates(
        &self,
        file: &SourceFile,
        index: usize,
        only: Option<Token>,
    ) -> (Vec<Description>, Option<Ty>) {
        let (cut, follows_dot) = self.cut(file, index);
        let written = written_before(file, index);
        let chain = chain(if follows_dot { &self.tokens[..cut] } else { &written });
        let cursor = Token::word(CURSOR);
        let mut resolver = Resolver::new(self.unit(), cursor);
        // A body that is not closed also holds the place just after its last token.
        let holds_cut = |tokens: &std::ops::Range<usize>| {
            tokens.start < cut && (cut < tokens.end || cut == tokens.end && self.is_open(tokens))
        };
        if let Some(body) = resolver.bodies.iter().find(|body| holds_cut(&body.tokens)).cloned() {
            resolver.walk_body(
                &body,
                &ended_with(&self.tokens[body.tokens.start..cut], &[chain, &[cursor]].concat()),
            );
        }
        let Surroundings { visible, receiver } = match resolver.surroundings.take() {
            Some(surroundings) => surroundings,
            None if chain.is_empty() => {
                Surroundings { visible: resolver.visible_before(cut), receiver: None }
            }
            None => Surroundings::default(),
        };

        let is_wanted = |name: Token| only.is_none_or(|only| only == name);
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        for declaration in visible
            .iter()
            .map(|&id| &resolver.table.declarations[id])
            .filter(|it| is_wanted(it.name))
        {
            // A local hides what has its name, and a prototype repeats its definition.
            let is_hidden = seen.contains(&(declaration.name, None));
            let is_new = seen.insert((declaration.name, declaration.overload.clone()));
            if declaration.kind == SymbolKind::Block || is_hidden || !is_new {
                continue;
            }
            let mut description = if only.is_some() {
                self.describe_at_its_place(declaration)
            } else {
                self.describe(declaration)
            };
            if let (SymbolKind::Struct, Some(scope), Some(_)) =
                (declaration.kind, &declaration.inner, only)
            {
                let members =
                    resolver.table.members(scope).map(|id| &resolver.table.declarations[id]);
                let fields: Vec<_> = members
                    .filter(|it| it.kind == SymbolKind::Field)
                    .map(|it| self.describe(it).code)
                    .collect();
                description.code = format!("{}({})", declaration.name, fields.join(", "));
                description.parameters = Some(fields);
            }
            found.push(description);
        }
        if chain.is_empty() {
            found.extend(
                self.macros()
                    .into_iter()
                    .filter(|it| only.is_none_or(|only| only.text() == it.name)),
            );
        }
        if only.is_none() {
            found.extend(self.builtins(chain.is_empty(), receiver.as_ref()));
        }
        (found, receiver)
    }

    fn is_open(&self, body: &std::ops::Range<usize>) -> bool {
        let count =
            |brace| self.tokens[body.clone()].iter().filter(|token| **token == brace).count();
        count(Token::OPEN_BRACE) > count(Token::CLOSE_BRACE)
    }

    /// The macros that the unit defines anywhere, and those of the build.
    pub fn macros(&self) -> Vec<Description> {
        let mut macros = Vec::new();
        for file in &self.sources {
            macros.extend(
                file.defines()
                    .filter(|define| file.is_live[define.at])
                    .map(|define| self.describe_macro(file, &define)),
            );
        }
        for (name, value) in &self.options.defines {
            macros.push(Description::new(
                Token::word(name).text(),
                SymbolKind::Macro,
                format!("#define {name} {value}"),
            ));
        }
        macros
    }

    fn builtins(&self, is_unqualified: bool, receiver: Option<&Ty>) -> Vec<Description> {
        if !is_unqualified && receiver.is_none() {
            return Vec::new();
        }
        let mut found = Vec::new();
        if let Some(&Ty::Vector(scalar, lanes)) = receiver {
            for name in swizzles(lanes.into()) {
                let ty = self.type_name(&Ty::lanes_of(scalar, name.len() as u8));
                found.push(Description::new(name, SymbolKind::Field, format!("{ty} {name}")));
            }
        }
        // A built-in struct has fields that no source declares.
        if let Some(Ty::Struct(definition)) = receiver {
            for field in definition.fields.iter().filter(|field| field.name != Token::NOTHING) {
                found.push(Description::new(
                    field.name.text(),
                    SymbolKind::Field,
                    format!("{} {}", self.type_name(&field.ty), field.name),
                ));
            }
        }
        let names = self.language.builtins(receiver, &self.dialect());
        found.extend(
            names.into_iter().map(|(name, kind)| Description::new(name, kind, String::new())),
        );
        found
    }

    /// What can stand in the place of the word that starts at this byte, each name once.
    pub fn completions(&self, identity: &str, offset: usize) -> Vec<Description> {
        let Some(file) = self.source(identity) else { return Vec::new() };
        let (mut found, _) = self.candidates(file, file.tokens_before(self.sites(), offset), None);
        let mut seen = FxHashSet::default();
        found.retain(|description| seen.insert(description.name));
        found
    }

    pub fn call_site(&self, identity: &str, offset: usize) -> Option<CallSite> {
        let file = self.source(identity)?;
        let index = file.tokens_before(self.sites(), offset);
        let written = written_before(file, index);
        let mut end = written.len();
        // Brackets that only group or index are passed over.
        let open = loop {
            end = opening_bracket(&written[..end])?;
            let follows_name =
                end > 0 && written[end - 1].is_word() && written[end - 1] != Token::RETURN;
            if written[end] == Token::OPEN_PAREN && follows_name {
                break end;
            }
        };
        let name = written[open - 1];
        let (mut overloads, receiver) =
            self.candidates(file, index - (written.len() - (open - 1)), Some(name));
        overloads.retain(|it| it.parameters.is_some());
        if receiver.is_some() || chain(&written[..open - 1]).is_empty() {
            overloads.extend(self.builtin_overloads(receiver.as_ref(), name));
        }
        let is_own_comma = |&at: &usize| {
            written[at] == Token::COMMA && opening_bracket(&written[..at]) == Some(open)
        };
        Some(CallSite { overloads, argument: (open..written.len()).filter(is_own_comma).count() })
    }
}
