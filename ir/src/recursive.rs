//! Buffer references that point back at the struct that holds them.
//!
//! A cycle has no finite content to hash. So the structs of a cycle form a group, in which they
//! refer to each other by position, and a pointer from outside names the group and a position.

use serde::{Deserialize, Serialize};

use crate::{FingerprintMap, Member, Shared, Type, TypeKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Pointee {
    Direct(Type),
    InGroup(Shared<Vec<Type>>, u32),
    /// A position in the enclosing group. [`Type::pointee`] never hands one out.
    Sibling(u32),
}

impl Pointee {
    pub(crate) fn get(&self) -> Option<Type> {
        match self {
            Pointee::Direct(ty) => Some(ty.clone()),
            Pointee::InGroup(group, index) => {
                Some(unfold(group.get(*index as usize)?, group, &mut FingerprintMap::default()))
            }
            Pointee::Sibling(_) => None,
        }
    }
}

/// Replaces each sibling in `ty` with a reference to the whole group.
fn unfold(ty: &Type, group: &Shared<Vec<Type>>, done: &mut FingerprintMap<Type, Type>) -> Type {
    if let Some(unfolded) = done.get(ty) {
        return unfolded.clone();
    }
    let mut part = |part: &Type| unfold(part, group, done);
    let kind = match &ty.kind {
        TypeKind::Pointer { class, target: Pointee::Sibling(index) } => {
            TypeKind::Pointer { class: *class, target: Pointee::InGroup(group.clone(), *index) }
        }
        TypeKind::Pointer { class, target: Pointee::Direct(target) } => {
            TypeKind::Pointer { class: *class, target: Pointee::Direct(part(target)) }
        }
        TypeKind::Array { element, length } => {
            TypeKind::Array { element: part(element), length: length.clone() }
        }
        TypeKind::Struct { name, members } => TypeKind::Struct {
            name: name.clone(),
            members: members.iter().map(|m| Member { ty: part(&m.ty), ..m.clone() }).collect(),
        },
        _ => return ty.clone(),
    };
    let unfolded = Type::decorated(kind, ty.decorations.clone());
    done.insert(ty.clone(), unfolded.clone());
    unfolded
}
