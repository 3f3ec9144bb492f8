//! Declares names, and finds what they stand for.

use std::sync::Arc;

use shadekiln_ir::{Name, Shared};
use smallvec::SmallVec;

use super::{Checker, Local};
use crate::clike::ast::{Decl, TokenRange, Word};
use crate::clike::entity::{Context, Deferred, Entity, EntityData, Meaning};
use crate::clike::limits;
use crate::clike::parse::NameKind;
use crate::clike::problem::{Anchor, Outcome, Problem, Reported};
use crate::clike::scope::parent;
use crate::clike::token::Token;
use crate::clike::typed::Typed;
use crate::clike::types::{Struct, Ty};

/// The meanings of a name in the nearest scope that has any, latest last. Only functions and
/// templates have several.
pub type Found = SmallVec<[Meaning; 1]>;

impl Checker {
    /// Runs `check` in a block of its own.
    pub fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, dialect) =
            (std::mem::replace(&mut self.block_start, self.locals.len()), self.dialect.clone());
        let outcome = check(self);
        self.locals.truncate(self.block_start);
        (self.block_start, self.dialect) = (outer, dialect);
        outcome
    }

    /// Whether a new name would be a local, and not a member of a struct or a namespace.
    pub fn declares_locals(&self) -> bool {
        self.frame.is_some()
    }

    /// Gives a name a meaning in the current scope, where it must be new.
    pub fn declare(&mut self, name: Word, meaning: Meaning) -> Outcome<()> {
        if name.token == Token::NOTHING {
            return Ok(());
        }
        let earlier = if self.declares_locals() {
            let earlier =
                self.locals[self.block_start..].iter().find(|local| local.name == name.token);
            earlier.map(|local| (Anchor::Tokens(local.at), local.meaning.clone()))
        } else {
            let earlier = self.members(&self.context.scope, name.token).pop();
            earlier.map(|meaning| (Anchor::Declaration(name.token), meaning))
        };
        match earlier {
            None => {}
            Some((_, Meaning::Broken)) => return Err(Reported),
            Some((earlier, _)) => {
                let problem =
                    Problem::error(name.at, format!("`{}` is declared twice", name.token));
                return self.refuse(problem.label(earlier, "first declared here"));
            }
        }
        self.redeclare(name, meaning);
        Ok(())
    }

    /// Gives a name a meaning, beside or in front of those that it has.
    pub fn redeclare(&mut self, name: Word, meaning: Meaning) {
        if self.declares_locals() {
            self.locals.push(Local { name: name.token, meaning, at: name.at });
        } else {
            self.declare_in(self.context.scope.clone(), name, meaning);
        }
    }

    pub fn declare_in(&mut self, scope: Name, name: Word, meaning: Meaning) {
        let entity = Shared::new(EntityData { name: name.token, scope, meaning });
        self.declared.entities.push((entity, name.at));
    }

    /// Keeps a name whose declaration failed from being reported as unknown.
    pub fn declare_broken(&mut self, name: Word) {
        self.redeclare(name, Meaning::Broken);
    }

    /// All of this name, in any scope.
    pub fn entities(&self, name: Token) -> impl Iterator<Item = &Entity> {
        let own = self.declared.entities.iter().map(|(entity, _)| entity).chain(&self.instantiated);
        self.environment.get(name).iter().chain(own.filter(move |entity| entity.name == name))
    }

    /// Those that are declared in this very scope.
    pub fn members(&self, scope: &str, name: Token) -> Found {
        let found = self.entities(name).filter(|entity| *entity.scope == *scope);
        found.map(|entity| entity.meaning.clone()).collect()
    }

    /// Those of a namespace, or else of the namespaces that it uses.
    pub fn namespace_members(&self, scope: &str, name: Token) -> Found {
        let mut found = self.members(scope, name);
        let mut scopes: SmallVec<[&str; 2]> = SmallVec::from_slice(&[scope]);
        let mut next = 0;
        while let Some(&user) = scopes.get(next) {
            for (_, used) in self.dialect.usings.iter().filter(|using| *using.0 == *user) {
                if !scopes.contains(&&**used) {
                    scopes.push(used);
                    found.insert_many(0, self.members(used, name));
                }
            }
            next += 1;
        }
        found
    }

    /// Those of a struct, or else of its nearest base that has the name.
    pub fn struct_members(&self, definition: &Struct, name: Token) -> Found {
        let found = self.members(&definition.path, name);
        match definition.base() {
            Some(base) if found.is_empty() => self.struct_members(base, name),
            _ => found,
        }
    }

    pub fn find_local(&self, name: Token) -> Option<&Meaning> {
        if let Some(local) = self.locals.iter().rev().find(|local| local.name == name) {
            return Some(&local.meaning);
        }
        self.context
            .bindings
            .iter()
            .rev()
            .find(|binding| binding.name == name)
            .map(|binding| &binding.meaning)
    }

    /// Looks outwards from the current block.
    pub fn find(&self, name: Token) -> Found {
        if let Some(meaning) = self.find_local(name) {
            return Found::from_buf([meaning.clone()]);
        }
        if let Some(Ty::Struct(owner)) = &self.context.owner {
            let found = self.struct_members(owner, name);
            if !found.is_empty() {
                return found;
            }
        }
        let mut scope = &*self.context.scope;
        loop {
            let found = self.namespace_members(scope, name);
            match parent(scope) {
                Some(outer) if found.is_empty() => scope = outer,
                _ => return found,
            }
        }
    }

    /// What the parser must know of a path.
    pub fn name_kind(&self, path: &[Token]) -> Option<NameKind> {
        let kind = |meaning: &Meaning| match meaning {
            // Inside a template, its own name is the instance, and takes arguments too.
            Meaning::Type(Ty::Struct(it), _)
                if it.origin.is_some() && path.last() == Some(&it.name) =>
            {
                NameKind::TypeTemplate
            }
            Meaning::Type(..) => NameKind::Type,
            Meaning::Template(template) if matches!(template.syntax.inner, Decl::Function(_)) => {
                NameKind::FunctionTemplate
            }
            Meaning::Template(_) => NameKind::TypeTemplate,
            _ => NameKind::Other,
        };
        let most_telling = |a: NameKind, b: NameKind| if a == NameKind::Other { b } else { a };
        match path {
            [name] if self.context.scope.is_empty() && self.dialect.usings.is_empty() => {
                match self.find_local(*name) {
                    Some(meaning) => Some(kind(meaning)),
                    None => {
                        let global = self.entities(*name).filter(|entity| entity.scope.is_empty());
                        global.map(|entity| kind(&entity.meaning)).reduce(most_telling)
                    }
                }
            }
            [name] => self.find(*name).iter().map(kind).reduce(most_telling),
            _ => self
                .entities(*path.last()?)
                .map(|entity| kind(&entity.meaning))
                .reduce(most_telling),
        }
    }

    /// The variable or the constant among what was found for a name.
    pub fn value_of(&mut self, name: Word, mut found: Found) -> Outcome<Typed> {
        let what = match found.pop() {
            Some(Meaning::Value(value)) => return Ok(value),
            Some(Meaning::Broken) => return Err(Reported),
            None => return Err(self.unknown(name, "")),
            Some(Meaning::Function(_)) => "a function",
            Some(Meaning::Type(..)) => "a type",
            Some(Meaning::Template(_)) => "a template",
            Some(Meaning::Namespace) => "a namespace",
            Some(Meaning::Reserved)
                if self.enclosing().is_some_and(|it| it.local_start.is_some()) =>
            {
                let message =
                    format!("`{}` belongs to the function around this struct", name.token);
                return self
                    .refuse(Problem::error(name.at, message).help("pass it as an argument"));
            }
            Some(Meaning::Reserved) => "the name of a block",
        };
        self.fail(name.at, format!("`{}` is {what}, and not a value", name.token))
    }

    /// `what` is empty, or a noun with a space after it.
    pub fn unknown(&mut self, name: Word, what: &str) -> Reported {
        if self.doubtful.contains(&name.token) {
            return Reported;
        }
        self.doubtful.push(name.token);
        let article = if what.is_empty() { "" } else { "the " };
        let mut problem =
            Problem::error(name.at, format!("{article}{what}`{}` is not declared", name.token));
        let mut nearby: Vec<Token> = self.locals.iter().map(|local| local.name).collect();
        if let Some(owner) = &self.context.owner {
            nearby.extend(owner.fields().iter().map(|field| field.name));
        }
        problem.unknown = Some((name.token, nearby));
        self.report(problem.saying("not found"))
    }

    /// Keeps syntax for later, with the names that it can see from here.
    pub fn defer<T>(&self, syntax: Arc<T>, at: TokenRange) -> Deferred<T> {
        let own = self.declared.entities.iter().map(|(entity, _)| entity).chain(&self.instantiated);
        let (environment, context) = (self.environment.with(own), self.context.clone());
        Deferred {
            syntax,
            item: self.item,
            position: at.start,
            environment,
            context,
            is_row_major: self.dialect.is_row_major,
        }
    }

    /// Checks deferred syntax, which `at` uses, among the names that it saw.
    pub fn resume<S, T>(
        &mut self,
        deferred: &Deferred<S>,
        bindings: &[Entity],
        at: TokenRange,
        check: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        if self.depth >= limits::TEMPLATE_DEPTH {
            return self.refuse(Problem::limit(
                at,
                "the depth of templates",
                limits::TEMPLATE_DEPTH,
            ));
        }
        let mut context: Context = deferred.context.clone();
        context.bindings.extend_from_slice(bindings);
        let swap = std::mem::replace;
        let environment = swap(&mut self.environment, deferred.environment.clone());
        let context = std::mem::replace(&mut self.context, context);
        let item = std::mem::replace(&mut self.item, deferred.item);
        let borrowed_at = self.borrowed_at;
        let (locals, block_start) =
            (std::mem::take(&mut self.locals), std::mem::take(&mut self.block_start));
        let (entities, frame, dialect) =
            (std::mem::take(&mut self.declared.entities), self.frame.take(), self.dialect.clone());
        if dialect.is_row_major != deferred.is_row_major {
            self.change_dialect(|dialect| dialect.is_row_major = deferred.is_row_major);
        }
        self.borrowed_at = Some(borrowed_at.unwrap_or(at));
        self.depth += 1;
        let outcome = check(self);
        self.depth -= 1;
        let members = std::mem::replace(&mut self.declared.entities, entities);
        self.instantiated.extend(members.into_iter().map(|(entity, _)| entity));
        (self.environment, self.context, self.item, self.borrowed_at) =
            (environment, context, item, borrowed_at);
        (self.locals, self.block_start, self.frame, self.dialect) =
            (locals, block_start, frame, dialect);
        outcome
    }
}
