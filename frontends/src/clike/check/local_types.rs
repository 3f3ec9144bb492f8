//! Types that are declared inside a function, and their methods.

use shadekiln_ir::{Name, Shared};

use super::{Checker, Declared};
use crate::clike::ast::Word;
use crate::clike::entity::{Definition, Meaning};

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

    /// Leaves the methods that the body has defined for the unit to check, beside the instances
    /// that it calls. Either may use a local type, so all get the members of those.
    pub(super) fn hand_over_local_methods(&mut self) {
        let mut members = self.enclosing().map_or(Vec::new(), |it| it.local_members.clone());
        let Declared { definitions, entities, needs, .. } = &mut self.declared;
        if definitions.is_empty() && members.is_empty() {
            return;
        }
        members.extend(entities.iter().map(|(entity, _)| entity.clone()));
        needs.instances.extend(definitions.drain(..).map(|(method, _)| method));
        for definition in &mut needs.instances {
            let local_members = members.clone();
            *definition =
                Shared::new(Definition { local_members, ..Definition::clone(definition) });
        }
    }
}
