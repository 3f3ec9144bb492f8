//! Calls of a method on an object that is `static`, `groupshared` or in a buffer.
//!
//! `this` is the object itself. A copy would miss what other functions and other invocations do to
//! it during the call, and a pointer to it is not something that every target can pass. So the
//! method is checked again with that very global as its `this`.

use shadekiln_ir::{Fingerprint, Operand, Shared, Symbol, SymbolData, Value};
use spirv::StorageClass;

use super::Checker;
use crate::clike::entity::{Definition, Signature};
use crate::clike::qualifiers::Flags;
use crate::clike::resources::holds_handle;
use crate::clike::typed::{Place, Typed, View};

/// A form of a method that works on one global.
#[derive(Clone)]
pub struct BoundMethod {
    pub method: Symbol,
    /// In place of `this`, it takes the index into each array on the way to the object.
    pub symbol: Symbol,
    /// Its path holds those parameters.
    this: Typed,
}

impl BoundMethod {
    /// `method` is the definition that it is a form of.
    pub fn definition(&self, method: &Definition) -> Shared<Definition> {
        let signature =
            Signature { symbol: self.symbol.clone(), ..Signature::clone(&method.signature) };
        let (signature, this) = (Shared::new(signature), Some(self.this.clone()));
        Shared::new(Definition { signature, this, ..method.clone() })
    }
}

impl Checker {
    /// The callee and the first arguments of the call, if `receiver` is part of such a global.
    pub(super) fn bind_method(
        &mut self,
        method: &Signature,
        receiver: &Typed,
    ) -> Option<Vec<Operand>> {
        let place = receiver.as_place().filter(|place| matches!(place.view, View::Whole))?;
        let global = place.root.global()?;
        let is_named = match global.class {
            StorageClass::Private | StorageClass::Workgroup => true,
            // A parameter would lose the mark of a non-uniform index into an array of buffers.
            StorageClass::StorageBuffer => !global.content.is_array(),
            _ => false,
        };
        if !is_named
            || holds_handle(&global.content)
            || place.flags.intersects(Flags::CONST | Flags::UNIFORM | Flags::READ_ONLY | Flags::IN)
        {
            return None;
        }
        let mut this = Place::clone(place);
        let (mut indices, mut ty) = (Vec::new(), &global.content);
        for step in &mut this.path {
            let part = ty.index(step)?;
            if !ty.is_struct() {
                let parameter = Value::from_u32(indices.len() as u32);
                indices.push(std::mem::replace(step, parameter.into()));
            }
            ty = part;
        }
        let mut params: Vec<_> = indices.iter().map(|index| self.code.type_of(index)).collect();
        params.extend_from_slice(&method.symbol.params[1..]);
        let twin = Fingerprint::of(&(global, &this.path)).to_u128() as u32;
        let symbol = Shared::new(SymbolData { twin, params, ..SymbolData::clone(&method.symbol) });
        self.declared.needs.bound_methods.push(BoundMethod {
            method: method.symbol.clone(),
            symbol: symbol.clone(),
            this: Typed::place(receiver.ty.clone(), this),
        });
        indices.insert(0, Operand::Callee(symbol));
        Some(indices)
    }
}
