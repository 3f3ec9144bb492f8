//! What a declaration says besides its type and its name, once it has been evaluated.

use shadekiln_ir::{Const, Decorations, Name};
use spirv::Decoration;

use super::token::Token;
use super::types::{Scalar, Ty};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u64 {
        const CONST = 1;
        const IN = 1 << 1;
        const OUT = 1 << 2;
        const UNIFORM = 1 << 3;
        const BUFFER = 1 << 4;
        const SHARED = 1 << 5;
        const STATIC = 1 << 6;
        const FLAT = 1 << 7;
        const NO_PERSPECTIVE = 1 << 8;
        const SMOOTH = 1 << 9;
        const CENTROID = 1 << 10;
        const SAMPLE = 1 << 11;
        const PATCH = 1 << 12;
        const PER_PRIMITIVE = 1 << 13;
        const PER_VERTEX = 1 << 14;
        const INVARIANT = 1 << 15;
        const PRECISE = 1 << 16;
        const NON_UNIFORM = 1 << 17;
        const COHERENT = 1 << 18;
        const VOLATILE = 1 << 19;
        const RESTRICT = 1 << 20;
        const READ_ONLY = 1 << 21;
        const WRITE_ONLY = 1 << 22;
        const ROW_MAJOR = 1 << 23;
        const COLUMN_MAJOR = 1 << 24;

        const INTERPOLATION = Self::FLAT.bits() | Self::NO_PERSPECTIVE.bits() | Self::SMOOTH.bits();
        const SAMPLING = Self::CENTROID.bits() | Self::SAMPLE.bits();
        const MEMORY = Self::COHERENT.bits() | Self::VOLATILE.bits() | Self::RESTRICT.bits()
            | Self::READ_ONLY.bits() | Self::WRITE_ONLY.bits();
        const ORDER = Self::ROW_MAJOR.bits() | Self::COLUMN_MAJOR.bits();
    }
}

impl Flags {
    /// The decorations that say the same.
    pub fn decorations(self) -> Decorations {
        const SAME: &[(Flags, Decoration)] = &[
            (Flags::FLAT, Decoration::Flat),
            (Flags::NO_PERSPECTIVE, Decoration::NoPerspective),
            (Flags::CENTROID, Decoration::Centroid),
            (Flags::SAMPLE, Decoration::Sample),
            (Flags::PATCH, Decoration::Patch),
            (Flags::PER_PRIMITIVE, Decoration::PerPrimitiveEXT),
            (Flags::PER_VERTEX, Decoration::PerVertexKHR),
            (Flags::INVARIANT, Decoration::Invariant),
            (Flags::COHERENT.union(Flags::VOLATILE), Decoration::Coherent),
            (Flags::VOLATILE, Decoration::Volatile),
            (Flags::RESTRICT, Decoration::Restrict),
            (Flags::READ_ONLY, Decoration::NonWritable),
            (Flags::WRITE_ONLY, Decoration::NonReadable),
        ];
        let present = SAME.iter().filter(|(flag, _)| self.intersects(*flag));
        present.map(|(_, decoration)| (*decoration, Vec::new())).collect()
    }
}

/// An operation has the highest precision of its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Precision {
    /// That of a literal or a boolean, which takes no part.
    #[default]
    Unstated,
    Low,
    Medium,
    High,
}

impl Precision {
    pub fn is_relaxed(self) -> bool {
        matches!(self, Precision::Low | Precision::Medium)
    }

    /// The precision of a value of type `ty` that was declared or computed with this one.
    pub fn of(self, ty: &Ty) -> Precision {
        match ty.innermost().scalar() {
            Some(scalar) if scalar.is_relaxed() => Precision::Medium,
            Some(Scalar::I32 | Scalar::U32 | Scalar::F32) => self,
            None if ty.is_resource() => self,
            _ => Precision::Unstated,
        }
    }

    pub fn decorations(self) -> Decorations {
        if self.is_relaxed() {
            Decorations::NONE.with(Decoration::RelaxedPrecision, &[])
        } else {
            Decorations::NONE
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Number(u32),
    /// A constant that is no plain integer.
    Constant(Const),
    Text(Name),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub flags: Flags,
    pub precision: Precision,
    /// Attributes, layout qualifiers, semantics and rare keywords, by name and with their arguments.
    pub attributes: Vec<(Token, Vec<Setting>)>,
}

impl Qualifiers {
    pub fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn set(&mut self, name: &str, arguments: Vec<Setting>) {
        self.attributes.push((Token::word(name), arguments));
    }

    /// Where a name is given twice, the last one counts.
    pub fn get(&self, name: &str) -> Option<&[Setting]> {
        self.attributes.iter().rev().find(|it| it.0.text() == name).map(|it| &it.1[..])
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn number_at(&self, name: &str, index: usize) -> Option<u32> {
        match self.get(name)?.get(index)? {
            Setting::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.number_at(name, 0)
    }

    pub fn text(&self, name: &str) -> Option<&Name> {
        match self.get(name)?.first()? {
            Setting::Text(text) => Some(text),
            _ => None,
        }
    }
}
