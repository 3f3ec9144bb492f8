//! What a body refers to outside itself: variables and functions, named by content.

use std::ops::Deref;

use serde::{Deserialize, Serialize};
use spirv::{BuiltIn, StorageClass};

use crate::{Decorations, Fingerprint, Name, Operand, Shared, Type};

/// A variable outside any function. As an operand it is a pointer.
///
/// Where it is bound is not part of it: see [`Placement`](crate::Placement).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Global(Shared<GlobalData>);

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct GlobalData {
    /// Empty for a block with no instance name, and where the input gave none.
    pub name: Name,
    /// Tells apart globals that are otherwise the same.
    pub twin: u32,
    /// Storage buffers are always `StorageBuffer` with `Block`, never `Uniform` with `BufferBlock`.
    pub class: StorageClass,
    pub content: Type,
    pub pointer: Type,
    pub initializer: Option<Operand>,
    pub decorations: Decorations,
    /// A `uniform` outside any block. The link gathers all of a unit's into one, and the
    /// decorations are those that it has as a member there.
    pub loose: bool,
}

impl GlobalData {
    pub fn new(name: impl Into<Name>, class: StorageClass, content: Type) -> GlobalData {
        GlobalData {
            name: name.into(),
            twin: 0,
            class,
            pointer: content.pointer(class),
            content,
            initializer: None,
            decorations: Decorations::NONE,
            loose: false,
        }
    }

    pub fn builtin(&self) -> Option<BuiltIn> {
        self.decorations.builtin()
    }

    /// Whether it is a built-in, or a block of them such as `gl_PerVertex`.
    pub fn is_builtin(&self) -> bool {
        let members = self.content.innermost().members();
        self.builtin().is_some() || members.iter().any(|m| m.decorations.builtin().is_some())
    }

    /// Whether it is bound through a descriptor.
    pub fn is_resource(&self) -> bool {
        use StorageClass::{AtomicCounter, StorageBuffer, Uniform, UniformConstant};
        matches!(self.class, Uniform | UniformConstant | StorageBuffer | AtomicCounter)
            && self.builtin().is_none()
    }

    /// Whether it is an input or output of the author's own.
    pub fn is_varying(&self) -> bool {
        matches!(self.class, StorageClass::Input | StorageClass::Output) && !self.is_builtin()
    }

    /// Its name, or else that of its block.
    pub fn display_name(&self) -> &Name {
        match &self.content.innermost().kind {
            crate::TypeKind::Struct { name, .. } if self.name.is_empty() => name,
            _ => &self.name,
        }
    }
}

impl Global {
    pub fn new(data: GlobalData) -> Global {
        Global(Shared::new(data))
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint()
    }
}

impl Deref for Global {
    type Target = GlobalData;

    #[inline]
    fn deref(&self) -> &GlobalData {
        &self.0
    }
}

/// How callers name a function. It is unique in a unit, and says nothing of the body.
pub type Symbol = Shared<SymbolData>;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct SymbolData {
    /// As the input has it: the parameters may follow, as in `shade(vec3`.
    pub name: Name,
    /// Tells apart functions that have the same name and signature.
    pub twin: u32,
    pub params: Vec<Type>,
    pub result: Type,
}

impl SymbolData {
    /// The name as the author wrote it.
    pub fn display_name(&self) -> &str {
        self.name.split_once('(').map_or(&self.name, |(name, _)| name)
    }
}
