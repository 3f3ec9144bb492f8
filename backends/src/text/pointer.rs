//! Pointers and handles, which are kept as paths until something is done through them.

use std::rc::Rc;

use shadekiln_ir::{Decorations, Global, Type};
use spirv::StorageClass;

use super::{Expr, Ident};
use crate::layout::Leaf;

#[derive(Clone, Debug, PartialEq)]
pub enum Base {
    Global(Global),
    /// A variable of the function.
    Local(Ident),
    /// The parameter at this position, passed by value: a handle, or one that is only read.
    Value(u32, Ident),
    /// The parameter at this position, passed by reference.
    Reference(u32, Ident),
    /// A buffer reference, or a handle that was computed.
    Address(Expr),
    /// A texel for an atomic op.
    Texel {
        image: Rc<Pointer>,
        coordinate: Box<Index>,
        sample: Box<Index>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Index {
    Constant(u32),
    Dynamic { value: Expr, ty: Type },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The composite that it takes a part of.
    pub parent: Type,
    pub index: Index,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub base: Base,
    pub class: StorageClass,
    pub steps: Vec<Step>,
    /// What it points to.
    pub ty: Type,
    /// Whether the descriptor that it picks may differ between invocations.
    pub non_uniform: bool,
}

/// An image, a sampler or an acceleration structure, as the place that it was loaded from.
#[derive(Clone, Debug, PartialEq)]
pub struct Handle {
    pub place: Rc<Pointer>,
    /// The separate sampler that an image has been combined with.
    pub sampler: Option<Rc<Pointer>>,
}

impl Index {
    pub fn constant(&self) -> Option<u32> {
        if let Index::Constant(index) = self { Some(*index) } else { None }
    }

    pub fn expr(&self) -> Expr {
        match self {
            Index::Constant(index) => Expr::atom(index),
            Index::Dynamic { value, .. } => value.clone(),
        }
    }

    pub fn ty(&self) -> Type {
        if let Index::Dynamic { ty, .. } = self { ty.clone() } else { Type::i32() }
    }
}

impl Pointer {
    pub fn new(base: Base, class: StorageClass, ty: Type) -> Pointer {
        Pointer { base, class, steps: Vec::new(), ty, non_uniform: false }
    }

    pub fn of(global: &Global) -> Pointer {
        Pointer::new(Base::Global(global.clone()), global.class, global.content.clone())
    }

    /// To a part of an input or output. `vertex` picks the element of one that is arrayed.
    pub fn to_leaf(leaf: &Leaf, vertex: Option<&Expr>) -> Pointer {
        let mut pointer = Pointer::of(&leaf.global);
        if leaf.is_arrayed {
            let index =
                vertex.map(|value| Index::Dynamic { value: value.clone(), ty: Type::u32() });
            pointer = pointer.step(index.unwrap_or(Index::Constant(0)));
        }
        leaf.path.iter().fold(pointer, |pointer, index| pointer.step(Index::Constant(*index)))
    }

    pub fn global(&self) -> Option<&Global> {
        if let Base::Global(global) = &self.base { Some(global) } else { None }
    }

    /// The type of what its base points to.
    pub fn base_type(&self) -> &Type {
        self.steps.first().map_or(&self.ty, |step| &step.parent)
    }

    /// A pointer to one part of its target, which must be a composite that has this part.
    #[must_use]
    pub fn step(&self, index: Index) -> Pointer {
        let mut pointer = self.clone();
        let part = self.ty.part(index.constant().unwrap_or(0));
        pointer.ty = part.expect("the verifier checked the index").clone();
        pointer.steps.push(Step { parent: self.ty.clone(), index });
        pointer
    }

    /// The decorations of the innermost member on its way, which hold the layout of a matrix.
    pub fn member_decorations(&self) -> &Decorations {
        let member = self.steps.iter().rev().find_map(Step::member);
        let loose = || self.global().map(|global| &global.decorations);
        member.map(|member| &member.decorations).or_else(loose).unwrap_or(&Decorations::NONE)
    }

    /// Whether the two are sure to share memory.
    pub fn overlaps(&self, other: &Pointer) -> bool {
        self.base == other.base && self.steps.iter().zip(&other.steps).all(|(a, b)| a == b)
    }
}

impl Step {
    pub fn member(&self) -> Option<&shadekiln_ir::Member> {
        self.parent.members().get(self.index.constant()? as usize)
    }
}
