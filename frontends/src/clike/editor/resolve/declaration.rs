//! Declarations, and the types that they name.

use shadekiln_ir::Name;

use super::{Body, Resolver};
use crate::clike::ast::{
    Attribute, BaseType, BlockDecl, Decl, Declarator, Dimensions, EnumDecl, FunctionDecl,
    StructDecl, TemplateDecl, TokenRange, TypeExpr, Word,
};
use crate::clike::editor::table::{Declaration, DeclarationId};
use crate::clike::entity::Meaning;
use crate::clike::items::end_of_braces;
use crate::clike::scope::qualify;
use crate::clike::symbol::SymbolKind;
use crate::clike::token::Token;
use crate::clike::typed::Form;

/// The place of a type in GLSL leaves out its qualifiers, which a hover should show.
fn with_qualifiers(ty: &TypeExpr) -> TokenRange {
    let first = ty.qualifiers.first().map_or(ty.at.start, |word| word.at.start);
    TokenRange { start: first.min(ty.at.start), end: ty.at.end }
}

impl Resolver<'_> {
    pub(super) fn declaration(&mut self, declaration: &Decl) {
        match declaration {
            Decl::Variables(ty, declarators) => self.variables(ty, declarators),
            Decl::Typedef(ty, declarators) => {
                let inner = self.ty(ty);
                for declarator in declarators {
                    self.declarator(declarator);
                    let id = self.declare(declarator.name.word(), SymbolKind::Type, ty.at);
                    self.table.declarations[id].inner = inner.clone();
                }
            }
            Decl::Function(function) => self.function(function),
            Decl::Block(block) => self.block(block),
            Decl::Template(template) => self.in_block(|resolver| resolver.template(template)),
            Decl::UsingNamespace(path) => {
                let found = self.path(path, Declaration::is_type);
                let opened = self.inner_scope(&found);
                self.table.opened.extend(opened.map(|opened| (self.scope.clone(), opened)));
            }
            Decl::Using(path) => {
                let found = self.path(path, |_| true);
                let opened =
                    found.first().and_then(|&id| self.table.declarations[id].scope.clone());
                self.table.opened.extend(opened.map(|opened| (self.scope.clone(), opened)));
            }
            Decl::StaticAssert(condition) => self.expression(condition),
            Decl::Precision(_) | Decl::Empty => {}
        }
    }

    /// Adds a name to the current block, or outside functions to the current scope.
    pub(super) fn declare(
        &mut self,
        name: Word,
        kind: SymbolKind,
        ty: TokenRange,
    ) -> DeclarationId {
        if self.body_start.is_some() && self.owner.is_none() {
            return self.declare_local(name, kind, ty);
        }
        let mut declaration = self.new_declaration(name, kind, ty);
        declaration.scope = Some(self.scope.clone());
        declaration.owner = self.owner.map(|(name, _)| name);
        declaration.is_in_block = matches!(self.owner, Some((_, SymbolKind::Block)));
        if self.body_start.is_none() {
            self.add_meaning(&mut declaration, name.at);
        }
        self.table.add(declaration)
    }

    fn declare_local(&mut self, name: Word, kind: SymbolKind, ty: TokenRange) -> DeclarationId {
        let id = self.table.add(self.new_declaration(name, kind, ty));
        self.locals.push(id);
        id
    }

    fn new_declaration(&self, name: Word, kind: SymbolKind, ty: TokenRange) -> Declaration {
        let ty = self.place(ty.start)..self.place(ty.end.max(ty.start + 1) - 1) + 1;
        Declaration::new(name.token, kind, self.place(name.at.start), ty)
    }

    /// Copies what the checker has found out about the global that is named at `at`.
    fn add_meaning(&self, declaration: &mut Declaration, at: TokenRange) {
        let declared = &self.unit.heads[self.item].declared;
        if let Some((definition, _)) = declared.definitions.iter().find(|it| it.1 == at) {
            declaration.overload = Some(definition.signature.symbol.name.clone());
        }
        let entity =
            declared.entities.iter().find(|it| it.1 == at && it.0.name == declaration.name);
        match entity.map(|(entity, _)| &entity.meaning) {
            Some(Meaning::Function(overload)) => {
                declaration.overload = Some(overload.signature.symbol.name.clone())
            }
            Some(Meaning::Value(value)) => {
                declaration.value = value.constant().cloned();
                declaration.global = match &value.form {
                    Form::Place(place) => place.root.global().cloned(),
                    Form::Resource(global, _) => Some(global.clone()),
                    _ => None,
                };
            }
            _ => {}
        }
    }

    pub(super) fn inner_scope(&self, found: &[DeclarationId]) -> Option<Name> {
        found.iter().find_map(|&id| self.table.declarations[id].inner.clone())
    }

    /// Gives the scope of the type's members, if the author has declared it.
    pub(super) fn ty(&mut self, ty: &TypeExpr) -> Option<Name> {
        self.attributes(&ty.attributes);
        self.dimensions(&ty.dimensions);
        match &ty.base {
            BaseType::Named(path) => {
                let found = self.path(path, Declaration::is_type);
                self.inner_scope(&found)
            }
            BaseType::Struct(definition) => self.structure(definition, ty.at),
            BaseType::Enum(definition) => Some(self.enumeration(definition, ty.at)),
            BaseType::Absent => None,
        }
    }

    pub(super) fn attributes(&mut self, attributes: &[Attribute]) {
        // The words in `register(t0)` and `packoffset(c1.x)` are no names.
        for attribute in
            attributes.iter().filter(|it| !matches!(it.name.text(), "register" | "packoffset"))
        {
            self.expressions(&attribute.arguments);
        }
    }

    fn dimensions(&mut self, dimensions: &Dimensions) {
        for size in dimensions.iter().filter_map(|(size, _)| size.as_ref()) {
            self.expression(size);
        }
    }

    /// Walks all of it but its name, which is not yet in scope there.
    fn declarator(&mut self, declarator: &Declarator) {
        self.dimensions(&declarator.dimensions);
        self.attributes(&declarator.annotations);
        for value in declarator.bit_width.iter().chain(&declarator.initializer) {
            self.expression(value);
        }
    }

    fn variables(&mut self, ty: &TypeExpr, declarators: &[Declarator]) {
        self.ty(ty);
        let is_const = ty.qualifiers.iter().any(|word| word.token == Token::CONST);
        for declarator in declarators {
            self.declarator(declarator);
            // `invariant x;` and `int S::count = 1;` speak of a variable that is there already.
            if matches!(ty.base, BaseType::Absent) || declarator.name.as_word().is_none() {
                self.path(&declarator.name, |it| !it.is_type());
                continue;
            }
            let kind = match self.owner {
                Some(_) if !self.scope.is_empty() => SymbolKind::Field,
                _ if is_const => SymbolKind::Constant,
                _ => SymbolKind::Variable,
            };
            let id = self.declare(declarator.name.word(), kind, with_qualifiers(ty));
            let declaration = &mut self.table.declarations[id];
            if is_const && declaration.scope.is_none() {
                declaration.value =
                    declarator.initializer.as_ref().and_then(|value| self.trace.constant(value.at));
            }
        }
    }

    /// The scope of the members of what `name` declares. One with no name is known by its place.
    fn scope_named(&self, name: Option<Word>, at: TokenRange) -> Name {
        match name {
            Some(name) => qualify(&self.scope, name.text()),
            None => qualify(&self.scope, &format!("#{}", self.place(at.start))),
        }
    }

    fn members(&mut self, scope: Name, owner: (Token, SymbolKind), walk: impl FnOnce(&mut Self)) {
        let outer = (std::mem::replace(&mut self.scope, scope), self.owner.replace(owner));
        walk(self);
        (self.scope, self.owner) = outer;
    }

    fn structure(&mut self, definition: &StructDecl, at: TokenRange) -> Option<Name> {
        let name = definition.name.as_ref().map(|segment| segment.word);
        if let Some(segment) = &definition.name {
            self.template_arguments(segment);
        }
        // `struct S s;` names a struct that is declared already.
        if let (Some(name), None) = (name, &definition.members) {
            let found = self.find(name.token, Declaration::is_type);
            if !found.is_empty() {
                self.note(name, &found, false);
                return self.inner_scope(&found);
            }
        }
        let scope = self.scope_named(name, at);
        if let Some(name) = name {
            let id = self.declare(name, SymbolKind::Struct, at);
            self.table.declarations[id].inner = Some(scope.clone());
            self.table.declarations[id].is_definition = definition.members.is_some();
        }
        if let Some(base) = definition.base.as_ref().and_then(|base| self.ty(base)) {
            self.table.opened.push((scope.clone(), base));
        }
        let owner = (name.map_or(Token::NOTHING, |name| name.token), SymbolKind::Struct);
        self.members(scope.clone(), owner, |resolver| {
            for member in definition.members.iter().flatten() {
                resolver.declaration(member);
            }
        });
        Some(scope)
    }

    fn enumeration(&mut self, definition: &EnumDecl, at: TokenRange) -> Name {
        let scope = self.scope_named(definition.name, at);
        if let Some(name) = definition.name {
            let id = self.declare(name, SymbolKind::Enum, at);
            self.table.declarations[id].inner = Some(scope.clone());
        }
        if let Some(underlying) = &definition.underlying {
            self.ty(underlying);
        }
        if !definition.is_scoped {
            self.table.opened.push((self.scope.clone(), scope.clone()));
        }
        self.members(scope.clone(), (Token::NOTHING, SymbolKind::Enum), |resolver| {
            for (name, value) in &definition.values {
                if let Some(value) = value {
                    resolver.expression(value);
                }
                resolver.declare(*name, SymbolKind::Enumerator, name.at);
            }
        });
        scope
    }

    fn block(&mut self, block: &BlockDecl) {
        self.attributes(&block.head.attributes);
        self.attributes(&block.annotations);
        // The members of a block with no instance are globals, unless it is the type of a reference.
        let is_reference =
            block.head.attributes.iter().any(|it| it.name.text() == "buffer_reference");
        let has_scope = block.instance.is_some() || is_reference;
        let scope = if has_scope {
            self.scope_named(Some(block.name), block.name.at)
        } else {
            self.scope.clone()
        };
        let id = self.declare(block.name, SymbolKind::Block, block.head.at);
        self.table.declarations[id].inner = has_scope.then(|| scope.clone());
        self.table.declarations[id].is_definition = block.members.is_some();
        self.members(scope, (block.name.token, SymbolKind::Block), |resolver| {
            for member in block.members.iter().flatten() {
                resolver.declaration(member);
            }
        });
        if let Some(instance) = &block.instance {
            self.declarator(instance);
            self.declare(
                instance.name.word(),
                SymbolKind::Variable,
                block.head.at.to(block.name.at),
            );
        }
    }

    fn template(&mut self, template: &TemplateDecl) {
        for parameter in &template.parameters {
            if let Some(ty) = &parameter.ty {
                self.ty(ty);
            }
            if let Some(default) = &parameter.default {
                self.type_or_value(default);
            }
            match &parameter.ty {
                Some(ty) => self.declare_local(parameter.name, SymbolKind::Constant, ty.at),
                None => self.declare_local(parameter.name, SymbolKind::Type, parameter.name.at),
            };
        }
        self.declaration(&template.inner);
    }

    fn function(&mut self, function: &FunctionDecl) {
        self.ty(&function.result);
        self.attributes(&function.annotations);
        self.template_arguments(&function.name.last);
        let (outer_scope, outer_locals) = (self.scope.clone(), self.locals.len());
        if let Some(Some(container)) = self.container(&function.name) {
            self.scope = container;
        }
        let is_in_struct = |it: &Declaration| {
            it.kind == SymbolKind::Struct && it.inner.as_ref() == Some(&self.scope)
        };
        let is_method = !self.scope.is_empty() && self.table.declarations.iter().any(is_in_struct);
        let id = self.declare(
            function.name.word(),
            if is_method { SymbolKind::Method } else { SymbolKind::Function },
            with_qualifiers(&function.result),
        );
        self.table.declarations[id].is_definition = function.body.is_some();
        for parameter in &function.parameters {
            self.ty(&parameter.ty);
            self.declarator(&parameter.declarator);
            let start = self.place(with_qualifiers(&parameter.ty).start);
            self.table.declarations[id].parameters.push(start);
            if parameter.declarator.name.word().token != Token::NOTHING {
                self.declare_local(
                    parameter.declarator.name.word(),
                    SymbolKind::Parameter,
                    with_qualifiers(&parameter.ty),
                );
            }
        }
        if self.table.declarations[id].overload.is_none() {
            self.table.declarations[id].overload = self.repeated_overload(id);
        }

        let bodies = &self.unit.items[self.item].bodies;
        if let Some(number) = function.body.filter(|_| self.body_start.is_none())
            && let Some(tokens) = bodies.get(number as usize).cloned()
        {
            self.bodies.push(Body {
                tokens,
                item: self.item,
                number,
                scope: self.scope.clone(),
                locals: self.locals.clone(),
            });
        }
        // The words in a method of a local struct are matched by their spelling.
        if let Some(brace) = function.body.filter(|_| self.body_start.is_some()) {
            let (start, locals) = (self.place(brace), self.locals.len());
            let body = start..end_of_braces(self.unit.tokens, start);
            self.guess(body.clone());
            self.local_methods.push(body);
            self.locals.truncate(locals);
        }
        self.scope = outer_scope;
        // A prototype in a body stays in scope, and its parameters do not.
        self.locals
            .truncate(outer_locals + usize::from(self.locals.get(outer_locals) == Some(&id)));
    }

    /// A prototype that repeats an earlier one declares nothing, so the checker has no name for it.
    fn repeated_overload(&self, id: DeclarationId) -> Option<Name> {
        let (declarations, tokens) = (&self.table.declarations, self.unit.tokens);
        let new = &declarations[id];
        let first_words =
            |it: &Declaration| Vec::from_iter(it.parameters.iter().map(|&at| tokens.get(at)));
        let earlier = self.table.named(new.name).iter().map(|&id| &declarations[id]);
        let mut same =
            earlier.filter(|it| it.scope == new.scope && first_words(it) == first_words(new));
        same.find_map(|it| it.overload.clone()).filter(|_| !new.is_definition)
    }
}
