//! The declarations of a unit with their places, and how a name finds them.
//!
//! The checker's entities have no positions, and it forgets locals. This table has both.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadekiln_ir::{Const, Global, Name};

use crate::clike::scope::parent;
use crate::clike::symbol::SymbolKind;
use crate::clike::token::Token;
use crate::clike::types::Ty;

/// A position in [`Table::declarations`].
pub type DeclarationId = usize;

/// Its places count in the unit's tokens.
pub struct Declaration {
    pub name: Token,
    pub kind: SymbolKind,
    pub at: usize,
    /// Where the declaration starts, and where its type ends. `float a, b;` has one type for two.
    pub ty: Range<usize>,
    /// The namespace, struct or block that it is a member of. A local has none.
    pub scope: Option<Name>,
    /// The scope that its own members are in.
    pub inner: Option<Name>,
    /// The name of a function's symbol, which tells overloads apart. A template has none.
    pub overload: Option<Name>,
    /// The tokens of each of a function's parameters start here.
    pub parameters: Vec<usize>,
    pub is_definition: bool,
    /// The name of the struct or the block that it stands in.
    pub owner: Option<Token>,
    pub is_in_block: bool,
    pub value: Option<Const>,
    /// The variable of the IR that it is, or is a part of.
    pub global: Option<Global>,
}

impl Declaration {
    pub fn new(name: Token, kind: SymbolKind, at: usize, ty: Range<usize>) -> Declaration {
        Declaration {
            name,
            kind,
            at,
            ty,
            scope: None,
            inner: None,
            overload: None,
            parameters: Vec::new(),
            is_definition: true,
            owner: None,
            is_in_block: false,
            value: None,
            global: None,
        }
    }

    pub fn is_type(&self) -> bool {
        use SymbolKind::{Block, Enum, Namespace, Struct, Type};
        matches!(self.kind, Struct | Enum | Type | Block | Namespace)
    }

    /// Equal for all declarations of one thing, such as a prototype and its definition.
    pub fn key(&self) -> Option<String> {
        let (scope, name) = (self.scope.as_ref()?, self.name);
        Some(match (self.kind, &self.overload) {
            (_, Some(overload)) => overload.to_string(),
            (SymbolKind::Block, _) => format!("block {scope}::{name}"),
            _ => format!("{scope}::{name}"),
        })
    }
}

/// A word that stands for a declaration.
pub struct Use {
    pub at: usize,
    pub declaration: DeclarationId,
    /// It was matched by its spelling alone.
    pub is_guess: bool,
}

#[derive(Default)]
pub struct Table {
    pub declarations: Vec<Declaration>,
    /// Without locals.
    by_name: FxHashMap<Token, Vec<DeclarationId>>,
    /// Each scope in which the members of another are found too: by `using namespace`, as a base
    /// class, or as the enumerators of a plain `enum`.
    pub opened: Vec<(Name, Name)>,
}

/// `A<int>::B` without its template arguments. All instances share their declarations.
pub fn plain_path(path: &str) -> String {
    let (mut plain, mut depth) = (String::new(), 0usize);
    for letter in path.chars() {
        match letter {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 => plain.push(letter),
            _ => {}
        }
    }
    plain
}

impl Table {
    pub fn add(&mut self, declaration: Declaration) -> DeclarationId {
        let id = self.declarations.len();
        if declaration.scope.is_some() {
            self.by_name.entry(declaration.name).or_default().push(id);
        }
        self.declarations.push(declaration);
        id
    }

    /// All but locals that have this name.
    pub fn named(&self, name: Token) -> &[DeclarationId] {
        self.by_name.get(&name).map_or(&[], Vec::as_slice)
    }

    /// `scope`, and then those that it opens.
    pub fn with_opened<'a>(&'a self, scope: &'a str) -> Vec<&'a str> {
        let (mut scopes, mut next) = (vec![scope], 0);
        while let Some(&user) = scopes.get(next) {
            for (outer, inner) in &self.opened {
                if **outer == *user && !scopes.contains(&&**inner) {
                    scopes.push(inner);
                }
            }
            next += 1;
        }
        scopes
    }

    /// The scopes that code in `scope` can see, nearest first.
    pub fn visible_scopes<'a>(&'a self, scope: &'a str) -> Vec<&'a str> {
        let outwards = std::iter::successors(Some(scope), |scope| parent(scope));
        outwards.flat_map(|scope| self.with_opened(scope)).collect()
    }

    /// The declarations of `name` in the first of `scopes` that has one which `fits`.
    pub fn find(
        &self,
        scopes: &[&str],
        name: Token,
        fits: impl Fn(&Declaration) -> bool,
    ) -> Vec<DeclarationId> {
        for scope in scopes {
            let mut found = self.named(name).to_vec();
            found.retain(|&id| {
                self.declarations[id].scope.as_deref() == Some(scope)
                    && fits(&self.declarations[id])
            });
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    pub fn members<'a>(&'a self, scope: &'a str) -> impl Iterator<Item = DeclarationId> + 'a {
        (0..self.declarations.len())
            .filter(move |&id| self.declarations[id].scope.as_deref() == Some(scope))
    }

    /// The scope that holds what can follow a `.` after a value of this type.
    pub fn scope_of(&self, ty: &Ty) -> Option<Name> {
        let definition = match ty {
            Ty::Struct(definition) => definition,
            Ty::Object(object)
                if object.kind == crate::clike::types::ObjectKind::ConstantBuffer =>
            {
                return self.scope_of(&object.element);
            }
            Ty::Reference(reference) => return Some(reference.name.text().into()),
            _ => return None,
        };
        let path = plain_path(&definition.path);
        let inner_scopes = || self.declarations.iter().filter_map(|it| it.inner.as_ref());
        if let Some(scope) = inner_scopes().find(|scope| ***scope == *path) {
            return Some(scope.clone());
        }
        // A struct with no name is known by its fields.
        let first = definition.fields.first()?;
        let scopes =
            self.named(first.name).iter().filter_map(|&id| self.declarations[id].scope.as_ref());
        let has_same_fields = |scope: &&Name| {
            let fields = self
                .members(scope)
                .map(|id| &self.declarations[id])
                .filter(|it| it.kind == SymbolKind::Field);
            fields.map(|it| it.name).eq(definition.fields.iter().map(|field| field.name))
        };
        scopes.filter(|scope| !scope.is_empty()).find(has_same_fields).cloned()
    }
}
