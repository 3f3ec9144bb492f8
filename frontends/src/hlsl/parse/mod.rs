//! The grammar of HLSL's declarations.

mod names;

use std::sync::Arc;

pub use names::{is_at_declaration, member, primary};
use names::{path, type_or_value};

use super::words;
use crate::clike::ast::*;
use crate::clike::parse::{NameKind, Parser};
use crate::clike::problem::{Outcome, Problem};
use crate::clike::token::{Kind, Token};

pub fn declaration(parser: &mut Parser) -> Outcome<Decl> {
    let start = parser.here();
    let attributes = attributes(parser)?;
    let word = parser.peek().text();
    match word {
        ";" => {
            parser.bump();
            return Ok(Decl::Empty);
        }
        "template" => return parser.nested(|parser| template(parser, attributes)),
        "cbuffer" | "tbuffer" => return parser.nested(|parser| buffer(parser, attributes)),
        "using" => return using(parser),
        "_Static_assert" | "static_assert" => {
            parser.bump();
            let first = parser.arguments()?.into_iter().next();
            parser.semicolon()?;
            return first
                .map(Decl::StaticAssert)
                .ok_or_else(|| parser.error(start, "this needs a condition"));
        }
        "technique" | "technique10" | "technique11" | "Technique" | "fxgroup" => {
            let (what, help) = words::out_of_scope(word).expect("these are effects");
            let problem = Problem::unsupported(
                parser.here(),
                format!("`{word}` belongs to {what}, which are not supported"),
            );
            return Err(parser.give_up(problem.help(help)));
        }
        _ => {}
    }
    let is_typedef = parser.eat_word("typedef");
    let ty = type_expr(parser, attributes)?;
    let mut declarators = Vec::new();
    if parser.peek() != Token::SEMICOLON {
        // After the `}` of a struct, a type shows that its `;` is missing.
        if !matches!(ty.base, BaseType::Named(_))
            && (parser.is_at_end()
                || is_at_declaration(parser)
                || parser.peek() == Token::OPEN_BRACKET)
        {
            parser.report(Problem::error(
                TokenRange::one(ty.at.end as usize - 1),
                "a `;` is missing after this",
            ));
            return Ok(Decl::Variables(Box::new(ty), declarators));
        }
        let name = path(parser, "a name")?;
        if parser.peek() == Token::OPEN_PAREN && !is_typedef {
            return function(parser, ty, name);
        }
        declarators.push(declarator(parser, name)?);
        while parser.eat(Token::COMMA) {
            let name = path(parser, "a name")?;
            declarators.push(declarator(parser, name)?);
        }
    }
    parser.semicolon()?;
    if !is_typedef {
        return Ok(Decl::Variables(Box::new(ty), declarators));
    }
    for declarator in &declarators {
        parser.declare(declarator.name.word().token, NameKind::Type);
    }
    Ok(Decl::Typedef(Box::new(ty), declarators))
}

/// `[name(…)]` and `[[namespace::name(…), …]]`, any number of each.
pub fn attributes(parser: &mut Parser) -> Outcome<Vec<Attribute>> {
    let mut attributes = Vec::new();
    while parser.peek() == Token::OPEN_BRACKET {
        if parser.ahead(1) == Token::OPEN_BRACKET {
            let open = parser.bump().at;
            attributes.extend(parser.list(Token::CLOSE_BRACKET, attribute)?);
            parser.close(Token::CLOSE_BRACKET, open)?;
        } else {
            attributes.extend(parser.list(Token::CLOSE_BRACKET, attribute)?);
        }
    }
    Ok(attributes)
}

fn attribute(parser: &mut Parser) -> Outcome<Attribute> {
    let any_word = |parser: &mut Parser| {
        if parser.peek().is_word() {
            Ok(parser.bump())
        } else {
            Err(parser.expected("an attribute"))
        }
    };
    let (mut namespace, mut name) = (None, any_word(parser)?);
    if parser.eat(Token::SCOPE) {
        (namespace, name) = (Some(name.token), any_word(parser)?);
    }
    let arguments =
        if parser.peek() == Token::OPEN_PAREN { parser.arguments()? } else { Vec::new() };
    Ok(Attribute { namespace, name, arguments })
}

pub(super) fn is_at_qualifier(parser: &Parser, offset: usize) -> bool {
    let word = parser.ahead(offset).text();
    let next = parser.ahead(offset + 1);
    words::is_qualifier(word)
        || (words::is_contextual_qualifier(word)
            && next.is_word()
            && parser.kind_of(&[parser.ahead(offset)]) == NameKind::Other)
        || (word == "unsigned" && words::numeric_type(next.text(), parser.dialect).is_some())
}

pub(super) fn type_expr(
    parser: &mut Parser,
    mut all_attributes: Vec<Attribute>,
) -> Outcome<TypeExpr> {
    let start = parser.here();
    let mut qualifiers = Vec::new();
    while is_at_qualifier(parser, 0) {
        qualifiers.push(parser.bump());
        all_attributes.extend(attributes(parser)?);
    }
    let base = match parser.peek().text() {
        "struct" | "class" | "interface" => parser.nested(structure)?,
        "enum" => parser.nested(enumeration)?,
        _ => {
            parser.eat_word("typename");
            BaseType::Named(names::type_path(parser)?)
        }
    };
    while matches!(
        parser.peek().text(),
        "const" | "volatile" | "row_major" | "column_major" | "in" | "out" | "inout" | "static"
    ) {
        qualifiers.push(parser.bump());
    }
    Ok(TypeExpr {
        qualifiers,
        attributes: all_attributes,
        base,
        dimensions: Vec::new(),
        at: parser.since(start),
    })
}

fn structure(parser: &mut Parser) -> Outcome<BaseType> {
    let keyword = parser.bump();
    attributes(parser)?;
    let mut name = None;
    if parser.peek().is_word() {
        let word = parser.name("a name")?;
        // `struct S value;` names a struct that is there already.
        if parser.peek().is_word() {
            return Ok(BaseType::Named(Path::plain(word)));
        }
        let arguments =
            if parser.peek() == Token::LESS { Some(parser.angled(type_or_value)?) } else { None };
        if parser.kind_of(&[word.token]) != NameKind::TypeTemplate {
            parser.declare(word.token, NameKind::Type);
        }
        name = Some(Segment { word, arguments });
    }
    let mut base = None;
    if parser.eat(Token::COLON) {
        parser.eat_word("public");
        base = Some(type_expr(parser, Vec::new())?);
        // Further bases can only be interfaces, which add nothing.
        while parser.eat(Token::COMMA) {
            type_expr(parser, Vec::new())?;
        }
    }
    let is_announced = name.is_some() && base.is_none() && parser.peek() == Token::SEMICOLON;
    let members = if is_announced { None } else { Some(parser.scoped(members)?) };
    let alias = Some(parser.peek()).filter(|next| next.is_word());
    Ok(BaseType::Struct(Box::new(StructDecl { keyword, name, base, members, alias })))
}

fn members(parser: &mut Parser) -> Outcome<Vec<Decl>> {
    let open = parser.expect(Token::OPEN_BRACE)?;
    let mut members = Vec::new();
    while !parser.is_at_end() && parser.peek() != Token::CLOSE_BRACE {
        members.push(declaration(parser)?);
    }
    parser.close(Token::CLOSE_BRACE, open)?;
    Ok(members)
}

fn enumeration(parser: &mut Parser) -> Outcome<BaseType> {
    parser.bump();
    let is_scoped = parser.eat_word("class") || parser.eat(Token::STRUCT);
    let name = if parser.peek().is_word() { Some(parser.name("a name")?) } else { None };
    if let Some(name) = name {
        if parser.peek().is_word() {
            return Ok(BaseType::Named(Path::plain(name)));
        }
        parser.declare(name.token, NameKind::Type);
    }
    let underlying =
        if parser.eat(Token::COLON) { Some(type_expr(parser, Vec::new())?) } else { None };
    if parser.peek() != Token::OPEN_BRACE {
        return Err(parser.expected("`{`"));
    }
    let values = parser.list(Token::CLOSE_BRACE, |parser| {
        let name = parser.name("a name")?;
        Ok((name, if parser.eat(Token::ASSIGN) { Some(parser.conditional()?) } else { None }))
    })?;
    let alias = Some(parser.peek()).filter(|next| next.is_word());
    Ok(BaseType::Enum(Box::new(EnumDecl { name, alias, is_scoped, underlying, values })))
}

fn buffer(parser: &mut Parser, attributes: Vec<Attribute>) -> Outcome<Decl> {
    let keyword = parser.bump();
    let name = parser.name("a name")?;
    let (annotations, _) = annotations(parser)?;
    let head = TypeExpr {
        qualifiers: vec![keyword],
        attributes,
        base: BaseType::Absent,
        dimensions: Vec::new(),
        at: keyword.at,
    };
    Ok(Decl::Block(Box::new(BlockDecl {
        head,
        name,
        annotations,
        members: Some(members(parser)?),
        instance: None,
    })))
}

/// What follows colons, and the width of a bit field. Their namespace is the colon.
fn annotations(parser: &mut Parser) -> Outcome<(Vec<Attribute>, Option<Expr>)> {
    let (mut annotations, mut width) = (Vec::new(), None);
    while parser.eat(Token::COLON) {
        if parser.peek().is(Kind::Number) || parser.peek() == Token::OPEN_PAREN {
            width = Some(parser.conditional()?);
        } else {
            annotations.push(Attribute { namespace: Some(Token::COLON), ..attribute(parser)? });
        }
    }
    Ok((annotations, width))
}

fn declarator(parser: &mut Parser, name: Path) -> Outcome<Declarator> {
    let dimensions = parser.dimensions()?;
    let (annotations, bit_width) = annotations(parser)?;
    parser.declare(name.word().token, NameKind::Other);
    // Annotations and state blocks are for an effects runtime, and mean nothing to a shader.
    if !parser.in_body && parser.peek() == Token::LESS {
        skip_until(parser, Token::GREATER)?;
    }
    if !parser.in_body
        && parser.peek() == Token::ASSIGN
        && parser.ahead(1).text() == "sampler_state"
    {
        parser.bump();
        parser.bump();
    }
    if !parser.in_body && parser.peek() == Token::OPEN_BRACE && parser.ahead(2) == Token::ASSIGN {
        let state = parser.here();
        skip_until(parser, Token::CLOSE_BRACE)?;
        parser.report(Problem::warning(
            "effect-state",
            state,
            "the host sets this state, so this block is ignored",
        ));
    }
    let initializer = if parser.eat(Token::ASSIGN) { Some(parser.initializer()?) } else { None };
    Ok(Declarator { name, dimensions, annotations, bit_width, initializer })
}

fn skip_until(parser: &mut Parser, close: Token) -> Outcome<()> {
    let open = parser.bump().at;
    while !parser.is_at_end() && parser.peek() != close {
        parser.bump();
    }
    parser.close(close, open)
}

pub fn parameter(parser: &mut Parser) -> Outcome<Parameter> {
    let attributes = attributes(parser)?;
    let ty = type_expr(parser, attributes)?;
    let name = if parser.peek().is_word() {
        parser.name("a name")?
    } else {
        Word { token: Token::NOTHING, at: ty.at }
    };
    Ok(Parameter { ty, declarator: declarator(parser, Path::plain(name))? })
}

fn function(parser: &mut Parser, result: TypeExpr, name: Path) -> Outcome<Decl> {
    let mut parameters = Vec::new();
    if parser.ahead(1) == Token::VOID && parser.ahead(2) == Token::CLOSE_PAREN {
        parser.arguments()?;
    } else {
        parameters = parser.scoped(|parser| parser.list(Token::CLOSE_PAREN, parameter))?;
    }
    let is_const = parser.eat(Token::CONST);
    let (annotations, _) = annotations(parser)?;
    let body = parser.function_body()?;
    Ok(Decl::Function(Box::new(FunctionDecl {
        result,
        name,
        parameters,
        annotations,
        is_const,
        body,
    })))
}

fn using(parser: &mut Parser) -> Outcome<Decl> {
    parser.bump();
    let is_namespace = parser.eat(Token::NAMESPACE);
    let name = path(parser, "a name")?;
    let declaration = if is_namespace {
        Decl::UsingNamespace(name)
    } else if parser.eat(Token::ASSIGN) {
        let mut ty = type_expr(parser, Vec::new())?;
        match &mut ty.base {
            BaseType::Struct(syntax) => syntax.alias = Some(name.word().token),
            BaseType::Enum(syntax) => syntax.alias = Some(name.word().token),
            _ => {}
        }
        parser.declare(name.word().token, NameKind::Type);
        let declarator = Declarator {
            name,
            dimensions: parser.dimensions()?,
            annotations: Vec::new(),
            bit_width: None,
            initializer: None,
        };
        Decl::Typedef(Box::new(ty), vec![declarator])
    } else {
        parser.declare(name.word().token, parser.kind_of_path(&name));
        Decl::Using(name)
    };
    parser.semicolon()?;
    Ok(declaration)
}

fn template(parser: &mut Parser, attributes: Vec<Attribute>) -> Outcome<Decl> {
    let keyword = parser.bump();
    if parser.dialect.version < 2021 {
        let problem = Problem::error(keyword.at, "templates need HLSL 2021");
        return Err(parser.give_up(problem.help("leave out `--hlsl-version`, or `hlsl_version`")));
    }
    let template = parser.scoped(|parser| {
        let parameters = parser.angled(template_parameter)?;
        if matches!(parser.peek().text(), "struct" | "class") {
            parser.declare(parser.ahead(1), NameKind::TypeTemplate);
        }
        let mut inner = declaration(parser)?;
        if let Decl::Function(function) = &mut inner {
            function.result.attributes.extend(attributes);
        }
        Ok(TemplateDecl { parameters, inner })
    })?;
    if let Some(name) = super::templates::name_of(&template.inner) {
        let is_function = matches!(template.inner, Decl::Function(_));
        parser.declare(
            name.word.token,
            if is_function { NameKind::FunctionTemplate } else { NameKind::TypeTemplate },
        );
    }
    Ok(Decl::Template(Arc::new(template)))
}

fn template_parameter(parser: &mut Parser) -> Outcome<TemplateParameter> {
    let is_type = matches!(parser.peek().text(), "typename" | "class")
        && !matches!(parser.ahead(2), Token::SCOPE | Token::LESS);
    let ty = if is_type {
        parser.bump();
        None
    } else {
        Some(type_expr(parser, Vec::new())?)
    };
    let name = if parser.peek().is_word() {
        parser.name("a name")?
    } else {
        Word { token: Token::NOTHING, at: parser.here() }
    };
    parser.declare(name.token, if is_type { NameKind::Type } else { NameKind::Other });
    let default = if parser.eat(Token::ASSIGN) { Some(type_or_value(parser)?) } else { None };
    Ok(TemplateParameter { name, ty, default })
}
