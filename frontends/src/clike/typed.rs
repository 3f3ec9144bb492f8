//! A checked expression: its type, and how to get its value or to change it.

use shadekiln_ir::{Const, Global, Operand, Type};
use smallvec::SmallVec;

use super::qualifiers::{Flags, Precision};
use super::types::{Scalar, Ty};

#[derive(Clone, Debug, Hash)]
pub struct Typed {
    pub ty: Ty,
    pub form: Form,
    pub precision: Precision,
}

#[derive(Clone, Debug, Hash)]
pub enum Form {
    /// The result of a void call.
    Nothing,
    Value(Operand),
    /// A part of an `in` parameter that has no variable yet, with the parameter's [`LocalId`].
    Parameter(Operand, LocalId),
    Place(Box<Place>),
    /// A resource or an array of them that is known to be this global, from this element on.
    Resource(Global, Option<Operand>),
    Texel(Box<Texel>),
    /// A struct or an array whose parts are kept apart, as in a global that holds resources.
    Parts(Vec<Typed>),
    /// An array of structs that is kept as one array for each field, as mesh outputs are.
    Columns(Vec<Typed>),
    /// `condition ? a : b` of literals, which have no width until they meet another type.
    Choice(Box<(Operand, Typed, Typed)>),
    Text(shadekiln_ir::Name),
}

/// Tells a function's variables apart: the token that declares one, or a parameter's number from
/// the top of the range.
pub type LocalId = u32;

pub type Lanes = SmallVec<[u8; 4]>;

/// Memory. No instruction is written until it is read or changed.
#[derive(Clone, Debug, Hash)]
pub struct Place {
    pub root: Operand,
    pub path: SmallVec<[Operand; 2]>,
    /// The IR type at the end of the path. In a buffer, it has a layout and no booleans.
    pub stored: Type,
    pub view: View,
    /// Only `READ_ONLY`, `WRITE_ONLY`, `CONST` and `PRECISE` count.
    pub flags: Flags,
    pub local: Option<LocalId>,
    /// Behind a buffer reference, the power of two that the address is a multiple of.
    pub alignment: u32,
}

#[derive(Clone, Debug, Hash)]
pub enum View {
    Whole,
    Swizzle(Lanes),
    /// A vector whose lanes lie apart, each at the end of a path of its own from here.
    Scattered(Vec<SmallVec<[Operand; 2]>>),
    /// The first bit and the width of a bit field.
    Bits(u32, u32),
}

#[derive(Clone, Debug, Hash)]
pub struct Texel {
    pub image: Typed,
    pub coordinates: Operand,
    /// The level of detail, or the sample of a multisampled image.
    pub level: Option<Operand>,
    pub lanes: Option<Lanes>,
}

impl Place {
    /// `root` is a pointer to `stored`.
    pub fn new(root: Operand, stored: Type) -> Place {
        Place {
            root,
            path: SmallVec::new(),
            stored,
            view: View::Whole,
            flags: Flags::empty(),
            local: None,
            alignment: 0,
        }
    }

    pub fn of_global(global: &Global, flags: Flags) -> Place {
        Place { flags, ..Place::new(global.clone().into(), global.content.clone()) }
    }

    /// Moves on to a member of the stored struct, or to an element of a stored array or vector.
    #[must_use]
    pub fn step(mut self, index: Operand) -> Place {
        let offset = match (self.stored.members(), index.number()) {
            ([_, ..], Some(member)) => self.stored.members()[member as usize].offset(),
            _ => self.stored.stride(),
        };
        if self.alignment != 0 {
            let offset = offset.unwrap_or(self.stored.bits() / 8);
            self.alignment = 1 << (self.alignment | offset).trailing_zeros();
        }
        self.stored = self.stored.index(&index).expect("the source type has this part").clone();
        self.path.push(index);
        self
    }

    #[must_use]
    pub fn member(self, index: u32) -> Place {
        self.step(Const::i32(index as i32).into())
    }
}

impl Typed {
    /// Whether it is a constant or a `static` variable.
    pub fn outlives_its_function(&self) -> bool {
        match &self.form {
            Form::Place(place) => place.root.global().is_some() && place.path.is_empty(),
            _ => self.constant().is_some(),
        }
    }

    pub const VOID: Typed =
        Typed { ty: Ty::Void, form: Form::Nothing, precision: Precision::Unstated };

    pub fn new(ty: Ty, form: Form) -> Typed {
        Typed { ty, form, precision: Precision::Unstated }
    }

    pub fn value(ty: Ty, value: impl Into<Operand>) -> Typed {
        Typed::new(ty, Form::Value(value.into()))
    }

    pub fn place(ty: Ty, place: Place) -> Typed {
        Typed::new(ty, Form::Place(Box::new(place)))
    }

    pub fn int(scalar: Scalar, value: i64) -> Typed {
        Typed::value(Ty::Scalar(scalar), Const::splat(&scalar.ir(1), value as u64))
    }

    pub fn uint(value: u32) -> Typed {
        Typed::int(Scalar::U32, value.into())
    }

    pub fn bool(value: bool) -> Typed {
        Typed::value(Ty::BOOL, Const::bool(value))
    }

    pub fn float(scalar: Scalar, value: f64) -> Typed {
        Typed::value(Ty::Scalar(scalar), Const::float(&scalar.ir(1), value))
    }

    #[must_use]
    pub fn with_precision(mut self, precision: Precision) -> Typed {
        self.precision = precision;
        self
    }

    /// The same, seen as another type that the IR does not tell from its own.
    #[must_use]
    pub fn retyped(mut self, ty: Ty) -> Typed {
        self.ty = ty;
        self
    }

    pub fn constant(&self) -> Option<&Const> {
        if let Form::Value(Operand::Const(constant)) = &self.form { Some(constant) } else { None }
    }

    /// The value of a constant integer or boolean that does not depend on specialization.
    pub fn integer(&self) -> Option<i64> {
        let constant = self.constant().filter(|constant| !constant.ty.is_float())?;
        if constant.ty.is_signed() { constant.signed() } else { Some(constant.bits()? as i64) }
    }

    pub fn as_place(&self) -> Option<&Place> {
        if let Form::Place(place) = &self.form { Some(place) } else { None }
    }
}
