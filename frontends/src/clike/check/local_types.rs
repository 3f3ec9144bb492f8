//! Types that are declared inside a function, and their methods.

use shadekiln_ir::{Name, Shared};

use super::Checker;
use crate::clike::ast::Word;
use crate::clike::entity::{Definition, LocalMethod, Meaning};

impl Checker {
    /// The function whose own tokens are being checked, and not those of a template that it uses.
    pub fn enclosing(&self) -> Option<&Definition> {
        self.definition.as_deref().filter(|_| self.borrowed_at.is_none())
    }

    /// The scope for a type that is declared here.
    ///
    /// Types are told apart by their paths, as in the names of a template's instances. So each
    /// local one has a scope of its own, such as `shade<float3>`.
    pub fn scope_for_type(&mut self) -> Name {
        let Some(frame) = &self.frame else { return self.context.scope.clone() };
        let name = &frame.signature.symbol.name;
        let (function, parameters) = name.rsplit_once('(').unwrap_or((name, ""));
        self.local_types += 1;
        match self.local_types {
            1 => format!("{function}<{parameters}>").into(),
            number => format!("{function}<{parameters}>{number}").into(),
        }
    }

    /// Declares the locals in the scope of a local struct, where its methods can find them.
    pub fn share_locals(&mut self, scope: &Name) {
        let mut shared: Vec<(Word, Meaning)> = Vec::new();
        for local in &self.locals {
            let meaning = match &local.meaning {
                // A method cannot reach the variables of the function around it.
                Meaning::Value(value) if !value.outlives_its_function() => Meaning::Reserved,
                meaning => meaning.clone(),
            };
            shared.push((Word { token: local.name, at: local.at }, meaning));
        }
        for (name, meaning) in shared {
            self.declare_in(scope.clone(), name, meaning);
        }
    }

    /// The methods that the body has defined. Each gets all that was declared by the body's end,
    /// since it may call those after it.
    pub(super) fn local_methods(&self) -> Vec<Shared<Definition>> {
        let mut methods = Vec::new();
        for (method, _) in &self.declared.definitions {
            let Some(local) = &method.local else { continue };
            let mut entities = self.instantiated.clone();
            entities.extend(self.declared.entities.iter().map(|(entity, _)| entity.clone()));
            let local = Some(LocalMethod { start: local.start, entities });
            methods.push(Shared::new(Definition { local, ..Definition::clone(method) }));
        }
        methods
    }
}
