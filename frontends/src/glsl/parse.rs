//! The grammar of GLSL's declarations, types and constructors.

use super::extensions::since;
use super::words::{self, ImageKind, ImageName, Opaque};
use crate::clike::ast::{
    Attribute, BaseType, BlockDecl, Decl, Declarator, Expr, ExprKind, FunctionDecl, Parameter,
    Path, StructDecl, TypeExpr, TypeOrValue, Word,
};
use crate::clike::parse::{NameKind, Parser};
use crate::clike::problem::{Outcome, Problem};
use crate::clike::token::Token;

pub fn builtin_kind(word: &str) -> NameKind {
    if words::numeric(word).is_some() {
        return NameKind::Type;
    }
    match words::opaque(word) {
        Some(Opaque::CooperativeMatrix | Opaque::CooperativeVector | Opaque::Tensor) => {
            NameKind::TypeTemplate
        }
        Some(_) => NameKind::Type,
        None => NameKind::Other,
    }
}

fn is_type(parser: &Parser, token: Token) -> bool {
    token.is_word() && parser.kind_of(&[token]) != NameKind::Other
}

/// A qualifier of a later version is a plain name, unless it stands where no name could. There it
/// is read as a qualifier, so that the error can name the version.
fn is_at_qualifier(parser: &Parser) -> bool {
    let (word, next) = (parser.peek(), parser.ahead(1));
    let Some((_, availability)) = words::qualifier(word.text()) else { return false };
    match word.text() {
        "nonuniformEXT" if next == Token::OPEN_PAREN => false,
        _ if availability.holds(parser.dialect) => true,
        _ if is_type(parser, word) => false,
        _ => next.is_word() || (next == Token::OPEN_PAREN && !parser.in_body),
    }
}

pub fn is_at_declaration(parser: &mut Parser) -> bool {
    let word = parser.peek();
    if !word.is_word() {
        return false;
    }
    // Two words in a row are no expression, even if the first names no type.
    if parser.ahead(1).is_word() || word == Token::STRUCT {
        return true;
    }
    match parser.ahead(1) {
        Token::OPEN_PAREN => is_at_qualifier(parser),
        Token::OPEN_BRACKET | Token::LESS | Token::SEMICOLON if is_type(parser, word) => parser
            .look_ahead(|parser| type_of(parser).map(|_| parser.peek() != Token::OPEN_PAREN))
            .unwrap_or(true),
        _ => false,
    }
}

pub fn declaration(parser: &mut Parser) -> Outcome<Decl> {
    if parser.eat(Token::SEMICOLON) {
        return Ok(Decl::Empty);
    }
    if parser.ahead(1).is_word() && parser.eat_word("precision") {
        let ty = type_of(parser)?;
        parser.semicolon()?;
        return Ok(Decl::Precision(Box::new(ty)));
    }
    if parser.peek().text() == "subroutine" && words::is_keyword("subroutine", parser.dialect) {
        let problem = Problem::unsupported(
            parser.here(),
            "subroutines are not supported, since no other API has them",
        );
        return Err(
            parser.give_up(problem.help("choose the function with a `switch` on a uniform"))
        );
    }
    let leading = attributes(parser)?;
    let mut ty = qualifiers(parser)?;
    if !ty.qualifiers.is_empty() {
        let is_buffer = ty.qualifiers.iter().any(|word| word.text() == "buffer");
        match (parser.peek(), parser.ahead(1)) {
            (Token::SEMICOLON, _) => return variables(parser, ty),
            (Token::STRUCT, _) => {}
            (_, Token::OPEN_BRACE) => return block(parser, ty),
            (_, Token::SEMICOLON) if is_buffer => return block(parser, ty),
            (name, Token::SEMICOLON | Token::COMMA) if !is_type(parser, name) => {
                return variables(parser, ty);
            }
            _ => {}
        }
    }
    base_type(parser, &mut ty)?;
    if parser.peek().is_word() && parser.ahead(1) == Token::OPEN_PAREN {
        return function(parser, ty, leading);
    }
    variables(parser, ty)
}

fn variables(parser: &mut Parser, ty: TypeExpr) -> Outcome<Decl> {
    let mut declarators = Vec::new();
    let is_struct = matches!(ty.base, BaseType::Struct(_));
    // A type after a struct starts the next declaration, so it is the `;` that is missing.
    let is_unnamed = parser.peek() == Token::SEMICOLON
        || (is_struct && (parser.is_at_end() || parser.ahead(1).is_word()));
    if !is_unnamed {
        loop {
            declarators.push(initialized(parser)?);
            if !parser.eat(Token::COMMA) {
                break;
            }
        }
    }
    parser.semicolon()?;
    Ok(Decl::Variables(Box::new(ty), declarators))
}

fn declarator(parser: &mut Parser, name: Word) -> Outcome<Declarator> {
    Ok(Declarator {
        name: Path::plain(name),
        dimensions: parser.dimensions()?,
        annotations: Vec::new(),
        bit_width: None,
        initializer: None,
    })
}

/// A declarator with its initializer, in which the name is not yet visible.
fn initialized(parser: &mut Parser) -> Outcome<Declarator> {
    let name = parser.name("a name")?;
    let mut declarator = declarator(parser, name)?;
    if parser.eat(Token::ASSIGN) {
        declarator.initializer = Some(parser.initializer()?);
    }
    parser.declare(name.token, NameKind::Other);
    Ok(declarator)
}

pub fn parameter(parser: &mut Parser) -> Outcome<Parameter> {
    let ty = type_of(parser)?;
    let declarator = if parser.peek().is_word() {
        initialized(parser)?
    } else {
        declarator(parser, Word { token: Token::NOTHING, at: ty.at })?
    };
    Ok(Parameter { ty, declarator })
}

fn function(
    parser: &mut Parser,
    result: TypeExpr,
    mut annotations: Vec<Attribute>,
) -> Outcome<Decl> {
    let name = parser.name("the name of a function")?;
    let mut parameters = parser.scoped(|parser| parser.list(Token::CLOSE_PAREN, parameter))?;
    if let [Parameter { ty, declarator }] = &parameters[..] {
        let is_void = matches!(&ty.base, BaseType::Named(path) if path.word().token == Token::VOID);
        if is_void
            && declarator.name.word().token == Token::NOTHING
            && ty.qualifiers.is_empty()
            && ty.dimensions.is_empty()
        {
            parameters.clear();
        }
    }
    annotations.extend(attributes(parser)?);
    let body = parser.function_body()?;
    Ok(Decl::Function(Box::new(FunctionDecl {
        result,
        name: Path::plain(name),
        parameters,
        annotations,
        is_const: false,
        body,
    })))
}

/// The declarations between the braces of a struct or a block.
fn members(parser: &mut Parser) -> Outcome<Vec<Decl>> {
    let open = parser.expect(Token::OPEN_BRACE)?;
    let mut members = Vec::new();
    while parser.peek().is_word() {
        let ty = parser.nested(type_of)?;
        // The name of a member hides no type.
        members.push(parser.scoped(|parser| variables(parser, ty))?);
    }
    parser.close(Token::CLOSE_BRACE, open)?;
    if members.is_empty() {
        return Err(parser.error(open, "this needs at least one member"));
    }
    Ok(members)
}

fn block(parser: &mut Parser, head: TypeExpr) -> Outcome<Decl> {
    let name = parser.name("the name of a block")?;
    let members = if parser.peek() == Token::OPEN_BRACE { Some(members(parser)?) } else { None };
    let has_instance = parser.peek().is_word()
        && !parser.ahead(1).is_word()
        && parser.ahead(1) != Token::OPEN_PAREN;
    let instance = if has_instance { Some(initialized(parser)?) } else { None };
    parser.semicolon()?;
    Ok(Decl::Block(Box::new(BlockDecl { head, name, annotations: Vec::new(), members, instance })))
}

/// A type that has only its qualifiers so far.
fn qualifiers(parser: &mut Parser) -> Outcome<TypeExpr> {
    let mut ty = TypeExpr {
        qualifiers: Vec::new(),
        attributes: Vec::new(),
        base: BaseType::Absent,
        dimensions: Vec::new(),
        at: parser.here(),
    };
    while is_at_qualifier(parser) {
        let keyword = parser.bump();
        ty.qualifiers.push(keyword);
        if !matches!(
            keyword.text(),
            "layout" | "spirv_instruction" | "spirv_execution_mode" | "spirv_decorate"
        ) {
            continue;
        }
        if parser.peek() != Token::OPEN_PAREN || parser.ahead(1) == Token::CLOSE_PAREN {
            return Err(parser
                .error(keyword.at, format!("`{}` needs a list in parentheses", keyword.token)));
        }
        let entries = parser.list(Token::CLOSE_PAREN, |parser| entry(parser, keyword))?;
        ty.attributes.extend(entries);
    }
    ty.at = parser.since(ty.at);
    Ok(ty)
}

/// One entry in the parentheses after `keyword`. Those of inline SPIR-V have it as their namespace.
fn entry(parser: &mut Parser, keyword: Word) -> Outcome<Attribute> {
    let namespace = (keyword.text() != "layout").then_some(keyword.token);
    if namespace.is_some() && parser.ahead(1) != Token::ASSIGN {
        return Ok(Attribute { namespace, name: keyword, arguments: vec![parser.conditional()?] });
    }
    if !parser.peek().is_word() {
        return Err(parser.expected("a layout qualifier"));
    }
    let name = parser.bump();
    let arguments = if !parser.eat(Token::ASSIGN) {
        Vec::new()
    } else if parser.peek() == Token::OPEN_BRACKET {
        parser.list(Token::CLOSE_BRACKET, Parser::conditional)?
    } else {
        vec![parser.conditional()?]
    };
    Ok(Attribute { namespace, name, arguments })
}

fn type_of(parser: &mut Parser) -> Outcome<TypeExpr> {
    let mut ty = qualifiers(parser)?;
    base_type(parser, &mut ty)?;
    Ok(ty)
}

fn base_type(parser: &mut Parser, ty: &mut TypeExpr) -> Outcome<()> {
    let start = parser.here();
    ty.base = if parser.peek() == Token::STRUCT {
        let keyword = parser.bump();
        let name = if parser.peek() == Token::OPEN_BRACE {
            None
        } else {
            Some(parser.name("the name of a struct")?)
        };
        let members = Some(members(parser)?);
        name.inspect(|name| parser.declare(name.token, NameKind::Type));
        BaseType::Struct(Box::new(StructDecl {
            alias: None,
            keyword,
            name: name.map(|name| Path::plain(name).last),
            base: None,
            members,
        }))
    } else {
        let kind = if parser.peek().is_word() {
            parser.kind_of(&[parser.peek()])
        } else {
            NameKind::Other
        };
        let mut path = Path::plain(if kind == NameKind::Other {
            parser.name("a type")?
        } else {
            parser.bump()
        });
        if kind == NameKind::TypeTemplate {
            path.last.arguments = Some(parser.angled(type_or_value)?);
        }
        BaseType::Named(path)
    };
    ty.dimensions = parser.dimensions()?;
    ty.at = parser.since(start);
    Ok(())
}

fn type_or_value(parser: &mut Parser) -> Outcome<TypeOrValue> {
    if is_type(parser, parser.peek()) && parser.ahead(1) != Token::OPEN_PAREN {
        type_of(parser).map(TypeOrValue::Type)
    } else {
        parser.conditional().map(TypeOrValue::Value)
    }
}

/// Those in double brackets, as in `[[unroll]]`.
pub fn attributes(parser: &mut Parser) -> Outcome<Vec<Attribute>> {
    let mut attributes = Vec::new();
    while parser.peek() == Token::OPEN_BRACKET && parser.ahead(1) == Token::OPEN_BRACKET {
        let open = parser.bump().at;
        let availability = since!(
            "EXT_control_flow_attributes EXT_control_flow_attributes2 EXT_subgroup_uniform_control_flow EXT_maximal_reconvergence"
        );
        if !availability.holds(parser.dialect) {
            parser.report(availability.problem(parser.dialect, open, "an attribute"));
        }
        attributes.extend(parser.list(Token::CLOSE_BRACKET, |parser| {
            if !parser.peek().is_word() {
                return Err(parser.expected("an attribute"));
            }
            let name = parser.bump();
            let arguments =
                if parser.peek() == Token::OPEN_PAREN { parser.arguments()? } else { Vec::new() };
            Ok(Attribute { namespace: None, name, arguments })
        })?);
        parser.close(Token::CLOSE_BRACKET, open)?;
    }
    Ok(attributes)
}

/// A name or a constructor.
pub fn primary(parser: &mut Parser) -> Outcome<Option<Expr>> {
    let (token, start) = (parser.peek(), parser.here());
    if !token.is_word() {
        return Ok(None);
    }
    if !is_type(parser, token) {
        let name =
            if token.text() == "nonuniformEXT" { parser.bump() } else { parser.name("a value")? };
        return Ok(Some(Expr::new(ExprKind::Name(name), start)));
    }
    // `texture2D` is a type in Vulkan, where it has no constructor, and a function in OpenGL.
    let is_texture = || {
        matches!(
            words::opaque(token.text()),
            Some(Opaque::Image(ImageName { kind: ImageKind::Texture, .. }))
        )
    };
    if !matches!(parser.ahead(1), Token::OPEN_PAREN | Token::OPEN_BRACKET | Token::LESS)
        || is_texture()
    {
        return Ok(Some(Expr::new(ExprKind::Name(parser.bump()), start)));
    }
    let ty = parser.nested(type_of)?;
    let arguments = parser.arguments()?;
    Ok(Some(parser.finish(ExprKind::Construct(Box::new(ty), arguments), start)))
}

pub fn member(parser: &mut Parser) -> Outcome<Path> {
    if !parser.peek().is_word() {
        return Err(parser.expected("the name of a field"));
    }
    Ok(Path::plain(parser.bump()))
}
