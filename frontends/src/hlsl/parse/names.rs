//! Paths, casts and constructors: the places where the grammar must know if a name is a type.

use smallvec::SmallVec;

use super::{is_at_qualifier, type_expr};
use crate::clike::ast::{Expr, ExprKind, Path, Segment, TypeExpr, TypeOrValue, Word};
use crate::clike::parse::{NameKind, Parser};
use crate::clike::problem::Outcome;
use crate::clike::token::Token;

fn is_template(kind: NameKind) -> bool {
    matches!(kind, NameKind::TypeTemplate | NameKind::FunctionTemplate)
}

/// The offset just past the `>` that closes the `<` at `offset`, if one does.
fn skip_angled(parser: &Parser, mut offset: usize) -> Option<usize> {
    let (mut angles, mut parens) = (0i32, 0);
    loop {
        match parser.ahead(offset) {
            Token::LESS if parens == 0 => angles += 1,
            Token::GREATER if parens == 0 => angles -= 1,
            Token::SHIFT_RIGHT if parens == 0 => angles -= 2,
            Token::OPEN_PAREN => parens += 1,
            Token::CLOSE_PAREN if parens > 0 => parens -= 1,
            Token::CLOSE_PAREN | Token::SEMICOLON | Token::OPEN_BRACE | Token::NOTHING => {
                return None;
            }
            _ => {}
        }
        offset += 1;
        if angles <= 0 {
            return Some(offset);
        }
    }
}

/// What the path at `offset` names, and the token after it. It does not parse template
/// arguments, which would take twice as long for each level of them.
fn scan_path(parser: &Parser, mut offset: usize) -> Option<(NameKind, Token)> {
    offset += usize::from(parser.ahead(offset) == Token::SCOPE);
    let mut names: SmallVec<[Token; 4]> = SmallVec::new();
    loop {
        names.push(Some(parser.ahead(offset)).filter(|token| token.is_word())?);
        let kind = parser.kind_of(&names);
        offset += 1;
        if is_template(kind) && parser.ahead(offset) == Token::LESS {
            let Some(after) = skip_angled(parser, offset) else { return Some((kind, Token::LESS)) };
            offset = after;
        }
        if parser.ahead(offset) != Token::SCOPE {
            return Some((kind, parser.ahead(offset)));
        }
        offset += 1;
    }
}

fn starts_with_type_keyword(parser: &Parser, offset: usize) -> bool {
    parser.ahead(offset).is_word()
        && (is_at_qualifier(parser, offset)
            || matches!(parser.ahead(offset).text(), "struct" | "class" | "enum" | "typename"))
}

/// Whether a type stands at `offset`, and is no constructor.
fn is_at_type(parser: &Parser, offset: usize) -> bool {
    starts_with_type_keyword(parser, offset)
        || matches!(scan_path(parser, offset), Some((NameKind::Type | NameKind::TypeTemplate, next)) if next != Token::OPEN_PAREN)
}

pub fn is_at_declaration(parser: &mut Parser) -> bool {
    if starts_with_type_keyword(parser, 0)
        || matches!(parser.peek().text(), "typedef" | "using" | "_Static_assert" | "static_assert")
    {
        return true;
    }
    // Two names in a row declare something, even where the first is unknown.
    let is_type = |kind| matches!(kind, NameKind::Type | NameKind::TypeTemplate);
    scan_path(parser, 0).is_some_and(|(kind, next)| {
        next.is_word() || (is_type(kind) && !matches!(next, Token::OPEN_PAREN | Token::DOT))
    })
}

pub fn type_or_value(parser: &mut Parser) -> Outcome<TypeOrValue> {
    if is_at_type(parser, 0) {
        abstract_type(parser).map(TypeOrValue::Type)
    } else {
        parser.conditional().map(TypeOrValue::Value)
    }
}

/// A type with no name after it, such as `float[4]`.
fn abstract_type(parser: &mut Parser) -> Outcome<TypeExpr> {
    let mut ty = type_expr(parser, Vec::new())?;
    ty.dimensions = parser.dimensions()?;
    Ok(ty)
}

/// `operator+` and its like, as one word.
fn operator_name(parser: &mut Parser) -> Outcome<Word> {
    let start = parser.bump().at;
    let sign = parser.peek();
    let close = match sign {
        Token::OPEN_PAREN => Some(Token::CLOSE_PAREN),
        Token::OPEN_BRACKET => Some(Token::CLOSE_BRACKET),
        _ if crate::clike::ast::BinaryOp::of(sign).is_some()
            || matches!(sign, Token::NOT | Token::TILDE) =>
        {
            None
        }
        _ => {
            return Err(
                parser.error(parser.here(), format!("`operator {sign}` cannot be overloaded"))
            );
        }
    };
    parser.bump();
    if let Some(close) = close {
        parser.expect(close)?;
    }
    let token = Token::word(&format!("operator{sign}{}", close.map_or("", Token::text)));
    Ok(Word { token, at: parser.since(start) })
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Type,
    Member,
    Other,
}

fn path_as(parser: &mut Parser, what: &str, role: Role) -> Outcome<Path> {
    let is_global = parser.eat(Token::SCOPE);
    let mut qualifiers: Vec<Segment> = Vec::new();
    let mut names: SmallVec<[Token; 4]> = SmallVec::new();
    // A member is looked for in any scope, as the last name of a path is.
    names.extend((role == Role::Member).then_some(Token::NOTHING));
    loop {
        let is_marked = !names.is_empty() && parser.eat(Token::TEMPLATE);
        let is_type_keyword = || {
            matches!(
                parser.peek().text(),
                "void" | "bool" | "int" | "float" | "double" | "unsigned"
            )
        };
        let word = match parser.peek() {
            Token::OPERATOR => operator_name(parser)?,
            _ if role == Role::Type && is_type_keyword() => parser.bump(),
            _ => parser.name(what)?,
        };
        names.push(word.token);
        let has_arguments = parser.peek() == Token::LESS && {
            // A member of a template is not known yet, but `<type>(` can be nothing else.
            let is_call = || {
                is_at_type(parser, 1)
                    && skip_angled(parser, 0)
                        .is_some_and(|after| parser.ahead(after) == Token::OPEN_PAREN)
            };
            is_marked
                || role == Role::Type
                || is_template(parser.kind_of(&names))
                    && (role != Role::Member || skip_angled(parser, 0).is_some())
                || is_call()
        };
        let last = Segment {
            word,
            arguments: if has_arguments { Some(parser.angled(type_or_value)?) } else { None },
        };
        if !parser.eat(Token::SCOPE) {
            return Ok(Path { is_global, qualifiers, last });
        }
        qualifiers.push(last);
    }
}

pub fn path(parser: &mut Parser, what: &str) -> Outcome<Path> {
    path_as(parser, what, Role::Other)
}

pub fn type_path(parser: &mut Parser) -> Outcome<Path> {
    path_as(parser, "a type", Role::Type)
}

pub fn member(parser: &mut Parser) -> Outcome<Path> {
    path_as(parser, "the name of a member", Role::Member)
}

pub fn primary(parser: &mut Parser) -> Outcome<Option<Expr>> {
    let (token, start) = (parser.peek(), parser.here());
    let kind = match token {
        Token::OPEN_PAREN if is_at_type(parser, 1) => {
            parser.bump();
            let ty = abstract_type(parser)?;
            parser.close(Token::CLOSE_PAREN, start)?;
            ExprKind::Cast(Box::new(ty), Box::new(parser.nested(Parser::unary)?))
        }
        Token::THIS => ExprKind::Name(parser.bump()),
        _ if token.text() == "sizeof" => {
            parser.bump();
            let operand = if parser.peek() == Token::OPEN_PAREN && is_at_type(parser, 1) {
                let open = parser.bump().at;
                let ty = abstract_type(parser)?;
                parser.close(Token::CLOSE_PAREN, open)?;
                TypeOrValue::Type(ty)
            } else {
                TypeOrValue::Value(parser.nested(Parser::unary)?)
            };
            ExprKind::SizeOf(Box::new(operand))
        }
        _ if !token.is_word() && token != Token::SCOPE => return Ok(None),
        _ if matches!(token.text(), "unsigned" | "typename")
            || matches!(
                scan_path(parser, 0),
                Some((NameKind::Type | NameKind::TypeTemplate, Token::OPEN_PAREN))
            ) =>
        {
            ExprKind::Construct(Box::new(type_expr(parser, Vec::new())?), parser.arguments()?)
        }
        _ => {
            let path = path(parser, "a value")?;
            path.as_word().map_or_else(|| ExprKind::Path(Box::new(path.clone())), ExprKind::Name)
        }
    };
    Ok(Some(parser.finish(kind, start)))
}
