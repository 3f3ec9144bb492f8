//! Tells which types are one as values, in a language that keeps layout out of its types.

use shadekiln_ir::{Fingerprint, FingerprintMap, Type, TypeKind};

#[derive(Default)]
pub struct TypeKeys(FingerprintMap<Type, Fingerprint>);

impl TypeKeys {
    /// Equal for types that differ only in their layout.
    pub fn of(&mut self, ty: &Type) -> Fingerprint {
        if let Some(key) = self.0.get(ty) {
            return *key;
        }
        let key = match &ty.kind {
            TypeKind::Array { element, length } => {
                let length = length.as_ref().map(|length| length.bits().ok_or(length));
                Fingerprint::of(&(self.of(element), length))
            }
            TypeKind::Struct { name, members } => {
                let members: Vec<_> =
                    members.iter().map(|it| (&it.name, self.of(&it.ty))).collect();
                Fingerprint::of(&(name, members))
            }
            _ => return ty.fingerprint(),
        };
        self.0.insert(ty.clone(), key);
        key
    }
}

/// The name that a struct, or an array of them, asks for.
pub fn struct_title(ty: &Type) -> &str {
    match &ty.innermost().kind {
        TypeKind::Struct { name, .. } if !name.is_empty() => name,
        _ => "Struct",
    }
}
