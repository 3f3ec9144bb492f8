//! A bank of input or output registers, and the elements that lie in it.

use std::ops::Range;

use shadekiln_ir::dxsa::File;
use shadekiln_ir::dxsa::signature::Element;
use shadekiln_ir::{Decorations, GlobalData, Type};
use spirv::{Decoration, StorageClass};

/// An element, with what the declarations add to it.
#[derive(Clone)]
pub struct Varying {
    pub element: Element,
    pub is_declared: bool,
    pub interpolation: &'static str,
}

impl Varying {
    pub fn components(&self) -> Range<usize> {
        let mask = self.element.mask;
        mask.trailing_zeros() as usize..8 - mask.leading_zeros() as usize
    }
}

/// How the variables of one bank are held.
#[derive(Clone, Copy)]
pub struct Bank {
    pub file: File,
    pub class: StorageClass,
    pub vertices: Option<u32>,
}

impl Bank {
    pub fn variable(self, name: &str, ty: Type, decorations: Decorations) -> GlobalData {
        let content = self.vertices.map_or(ty.clone(), |count| ty.array(count));
        let decorations = match self.file {
            File::PatchConstant => decorations.with(Decoration::Patch, &[]),
            _ => decorations,
        };
        GlobalData { decorations, ..GlobalData::new(name, self.class, content) }
    }
}
