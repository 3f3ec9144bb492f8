//! The types of the source languages, and the IR type that holds a value of each.

use std::sync::{LazyLock, OnceLock};

use shadekiln_ir::{Const, Decorations, Member, Name, Shared, Type, TypeKind, layout};
use spirv::StorageClass;

use super::entity::{Entity, Template};
use super::qualifiers::Qualifiers;
use super::token::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    /// HLSL's `min16int`, `min16uint` and `min16float`: 32 bits, of which a device may use 16.
    MinI16,
    MinU16,
    MinF16,
    /// HLSL's `half` without native 16-bit types: a `float` that overloads can tell apart.
    Half,
    /// HLSL's numbers with no suffix. They have 64 bits until they meet another type.
    LiteralInt,
    LiteralFloat,
    /// Floats that can only be stored and converted.
    BFloat16,
    FloatE4M3,
    FloatE5M2,
}

impl Scalar {
    const COUNT: usize = Scalar::FloatE5M2 as usize + 1;

    pub fn is_float(self) -> bool {
        use Scalar::*;
        matches!(self, F16 | F32 | F64 | MinF16 | Half | LiteralFloat) || self.encoding().is_some()
    }

    pub fn is_signed(self) -> bool {
        use Scalar::*;
        matches!(self, I8 | I16 | I32 | I64 | MinI16 | LiteralInt)
    }

    pub fn is_unsigned(self) -> bool {
        use Scalar::*;
        matches!(self, U8 | U16 | U32 | U64 | MinU16)
    }

    pub fn is_int(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Scalar::LiteralInt | Scalar::LiteralFloat)
    }

    pub fn is_relaxed(self) -> bool {
        matches!(self, Scalar::MinI16 | Scalar::MinU16 | Scalar::MinF16)
    }

    /// The `FPEncoding` of a float that is not IEEE 754's.
    pub fn encoding(self) -> Option<u32> {
        match self {
            Scalar::BFloat16 => Some(0),
            Scalar::FloatE4M3 => Some(4214),
            Scalar::FloatE5M2 => Some(4215),
            _ => None,
        }
    }

    /// The bits that it takes in a buffer.
    pub fn bits(self) -> u32 {
        use Scalar::*;
        match self {
            I8 | U8 | FloatE4M3 | FloatE5M2 => 8,
            I16 | U16 | F16 | BFloat16 => 16,
            I64 | U64 | F64 | LiteralInt | LiteralFloat => 64,
            _ => 32,
        }
    }

    pub fn int(bits: u32, is_signed: bool) -> Scalar {
        use Scalar::*;
        let (signed, unsigned) = match bits {
            8 => (I8, U8),
            16 => (I16, U16),
            64 => (I64, U64),
            _ => (I32, U32),
        };
        if is_signed { signed } else { unsigned }
    }

    /// The IR type of `lanes` of these. Each is made once, since nearly every instruction needs one.
    pub fn ir(self, lanes: u8) -> Type {
        static TYPES: [[OnceLock<Type>; 4]; Scalar::COUNT] =
            [const { [const { OnceLock::new() }; 4] }; Scalar::COUNT];
        let make = || match (self, self.encoding()) {
            _ if lanes > 1 => self.ir(1).vector(lanes.into()),
            (Scalar::Bool, _) => Type::bool(),
            (_, Some(encoding)) => {
                let operands = [self.bits(), encoding].map(shadekiln_ir::Operand::Imm).to_vec();
                Type::new(TypeKind::Opaque { opcode: spirv::Op::TypeFloat, operands })
            }
            _ if self.is_float() => Type::float(self.bits()),
            _ => Type::int(self.bits(), self.is_signed()),
        };
        TYPES[self as usize][usize::from(lanes) - 1].get_or_init(make).clone()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    /// The number of vectors that `m[i]` selects from, and the lanes of each. They are columns in
    /// GLSL and rows in HLSL. The IR calls them columns for both.
    Matrix(Scalar, u8, u8),
    Array(Shared<Array>),
    Struct(Shared<Struct>),
    Enum(Shared<Enum>),
    Object(Shared<Object>),
    /// A GLSL buffer reference.
    Reference(Shared<Reference>),
    /// A string literal.
    Text,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// It depends on a specialization constant.
    Specialized(Const),
    Unsized,
}

#[derive(Debug, Hash)]
pub struct Array {
    pub element: Ty,
    pub length: Length,
    ir: Type,
}

#[derive(Clone, Debug, Hash)]
pub struct Field {
    /// [`Token::NOTHING`] for a base class, which is the first field.
    pub name: Token,
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    /// Its member in the IR's struct. Bit fields share one.
    pub member: u32,
    /// The first bit and the width of a bit field.
    pub bits: Option<(u32, u32)>,
}

#[derive(Debug, Hash)]
pub struct Struct {
    /// With its namespaces and template arguments. Its methods are declared in this scope.
    pub path: Name,
    pub name: Token,
    pub fields: Vec<Field>,
    pub origin: Option<Instance>,
    ir: Type,
    scalars: u64,
    /// What a walk over the type costs.
    parts: u64,
    has_objects: bool,
}

/// Which instance of a template a struct is.
#[derive(Clone, Debug, Hash)]
pub struct Instance {
    /// As they were given to the primary template.
    pub arguments: Vec<Entity>,
    /// The template or the specialization that was chosen, and the values of its parameters.
    pub template: Shared<Template>,
    pub bindings: Vec<Entity>,
}

#[derive(Debug, Hash)]
pub struct Enum {
    pub path: Name,
    pub underlying: Scalar,
    pub is_scoped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    Sampler {
        compares: bool,
    },
    /// A texture, an image or a subpass input, with or without a sampler.
    Image {
        is_shadow: bool,
    },
    StructuredBuffer,
    AppendBuffer,
    ConsumeBuffer,
    ByteBuffer,
    ConstantBuffer,
    AccelerationStructure,
    AtomicCounter,
    Tensor,
    RayQuery {
        flags: u32,
    },
    /// The output of a geometry shader, with the vertices of each primitive.
    Stream {
        vertices: u8,
    },
    /// A cooperative matrix or vector.
    Cooperative,
    /// A descriptor heap, or one of its entries, which becomes the resource that it is assigned to.
    Heap {
        holds_samplers: bool,
    },
}

/// A built-in type that is no number.
#[derive(Clone, Debug, Hash)]
pub struct Object {
    /// As the author would write it.
    pub name: Name,
    pub kind: ObjectKind,
    /// The type of the IR variable that is the resource, and its class.
    pub content: Type,
    pub class: StorageClass,
    /// A texel, or an element of a buffer.
    pub element: Ty,
    pub is_writable: bool,
    /// Accesses are ordered by the rasterizer.
    pub is_ordered: bool,
}

impl Object {
    pub fn new(name: impl Into<Name>, kind: ObjectKind, content: Type) -> Object {
        let class = StorageClass::UniformConstant;
        Object {
            name: name.into(),
            kind,
            content,
            class,
            element: Ty::Void,
            is_writable: false,
            is_ordered: false,
        }
    }

    /// Whether it is bound by the host, and so stands for a global.
    pub fn is_resource(&self) -> bool {
        !matches!(
            self.kind,
            ObjectKind::RayQuery { .. }
                | ObjectKind::Stream { .. }
                | ObjectKind::Cooperative
                | ObjectKind::Heap { .. }
        )
    }
}

#[derive(Debug, Hash)]
pub struct Reference {
    pub name: Token,
    /// The block, its layout and its alignment. Absent where the block is only announced.
    pub target: Option<(Ty, Type, u32)>,
}

/// The IR type that stands for a resource while it is a value: which global, and which element.
pub fn handle_type() -> Type {
    static HANDLE: LazyLock<Type> =
        LazyLock::new(|| ir_struct("Resource", [("which", Type::u32()), ("index", Type::u32())]));
    HANDLE.clone()
}

pub fn ir_struct<'a>(name: &str, members: impl IntoIterator<Item = (&'a str, Type)>) -> Type {
    let member =
        |(name, ty): (&str, Type)| Member { name: name.into(), ty, decorations: Decorations::NONE };
    Type::new(TypeKind::Struct {
        name: name.into(),
        members: members.into_iter().map(member).collect(),
    })
}

impl Struct {
    pub fn new(name: Token, path: Name, fields: Vec<Field>, origin: Option<Instance>) -> Struct {
        let (mut members, mut scalars, mut parts) = (Vec::new(), 0u64, 1u64);
        for field in &fields {
            scalars = scalars.saturating_add(field.ty.scalar_count());
            parts = parts.saturating_add(field.ty.part_count());
            if field.member as usize == members.len() {
                let decorations = field.precision_decorations();
                members.push(Member { name: field.ir_name(), ty: field.ty.ir(), decorations });
            }
        }
        let ir = Type::new(TypeKind::Struct { name: path.clone(), members });
        let has_objects = fields.iter().any(|field| field.ty.has_objects());
        Struct { path, name, fields, origin, ir, scalars, parts, has_objects }
    }

    pub fn base(&self) -> Option<&Shared<Struct>> {
        match self.fields.first() {
            Some(Field { name: Token::NOTHING, ty: Ty::Struct(base), bits: None, .. }) => {
                Some(base)
            }
            _ => None,
        }
    }

    /// The first field of each member of the IR's struct.
    pub fn members(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.bits.is_none_or(|(first, _)| first == 0))
    }
}

impl Field {
    pub fn ir_name(&self) -> Name {
        if self.name == Token::NOTHING { "base".into() } else { self.name.text().into() }
    }

    pub fn precision_decorations(&self) -> Decorations {
        self.qualifiers.precision.of(&self.ty).decorations()
    }
}

impl Ty {
    pub const BOOL: Ty = Ty::Scalar(Scalar::Bool);
    pub const INT: Ty = Ty::Scalar(Scalar::I32);
    pub const UINT: Ty = Ty::Scalar(Scalar::U32);
    pub const FLOAT: Ty = Ty::Scalar(Scalar::F32);

    /// A vector, or a scalar for one lane.
    pub fn lanes_of(scalar: Scalar, lanes: u8) -> Ty {
        if lanes == 1 { Ty::Scalar(scalar) } else { Ty::Vector(scalar, lanes) }
    }

    pub fn array(element: Ty, length: Length) -> Ty {
        let ir = match &length {
            // An unbounded array of resources travels as the handle of its first element.
            Length::Unsized if element.is_resource() => handle_type(),
            _ => Type::new(TypeKind::Array { element: element.ir(), length: length.ir() }),
        };
        Ty::Array(Shared::new(Array { element, length, ir }))
    }

    pub fn object(object: Object) -> Ty {
        Ty::Object(Shared::new(object))
    }

    /// That of a scalar, a vector or a matrix.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Ty::Scalar(scalar) | Ty::Vector(scalar, _) | Ty::Matrix(scalar, ..) => Some(*scalar),
            _ => None,
        }
    }

    pub fn is_numeric(&self) -> bool {
        self.scalar().is_some()
    }

    pub fn is_float(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_float)
    }

    pub fn is_int(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_int)
    }

    pub fn is_literal(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_literal)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Ty::Scalar(_))
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self, Ty::Matrix(..))
    }

    /// The same shape, of other scalars.
    pub fn with_scalar(&self, scalar: Scalar) -> Ty {
        match *self {
            Ty::Vector(_, lanes) => Ty::Vector(scalar, lanes),
            Ty::Matrix(_, count, lanes) => Ty::Matrix(scalar, count, lanes),
            _ => Ty::Scalar(scalar),
        }
    }

    /// The scalars of a scalar, a vector or a matrix.
    pub fn components(&self) -> u8 {
        match *self {
            Ty::Vector(_, lanes) => lanes,
            Ty::Matrix(_, count, lanes) => count * lanes,
            _ => 1,
        }
    }

    pub fn as_array(&self) -> Option<&Array> {
        if let Ty::Array(array) = self { Some(array) } else { None }
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Ty::Object(object) = self { Some(object) } else { None }
    }

    pub fn fields(&self) -> &[Field] {
        if let Ty::Struct(definition) = self { &definition.fields } else { &[] }
    }

    /// The type under all levels of arrays.
    pub fn innermost(&self) -> &Ty {
        let mut ty = self;
        while let Ty::Array(array) = ty {
            ty = &array.element;
        }
        ty
    }

    /// The same arrays around another type.
    pub fn with_innermost(&self, innermost: Ty) -> Ty {
        match self {
            Ty::Array(array) => {
                Ty::array(array.element.with_innermost(innermost), array.length.clone())
            }
            _ => innermost,
        }
    }

    /// Whether it is a resource, or an array of them.
    pub fn is_resource(&self) -> bool {
        self.innermost().as_object().is_some_and(Object::is_resource)
    }

    pub fn has_objects(&self) -> bool {
        match self.innermost() {
            Ty::Struct(definition) => definition.has_objects,
            Ty::Object(object) => object.kind != ObjectKind::Cooperative,
            _ => false,
        }
    }

    pub fn is_unsized(&self) -> bool {
        self.as_array()
            .is_some_and(|array| array.length == Length::Unsized || array.element.is_unsized())
    }

    /// Whether `test` holds for it, or for any type inside it.
    pub fn contains(&self, test: &dyn Fn(&Ty) -> bool) -> bool {
        match self {
            _ if test(self) => true,
            Ty::Array(array) => array.element.contains(test),
            _ => self.fields().iter().any(|field| field.ty.contains(test)),
        }
    }

    /// What `x[i]` selects, and how many of those there are.
    pub fn element(&self) -> Option<(Ty, Length)> {
        match *self {
            Ty::Vector(scalar, lanes) => Some((Ty::Scalar(scalar), Length::Fixed(lanes.into()))),
            Ty::Matrix(scalar, count, lanes) => {
                Some((Ty::Vector(scalar, lanes), Length::Fixed(count.into())))
            }
            Ty::Array(ref array) => Some((array.element.clone(), array.length.clone())),
            _ => None,
        }
    }

    /// The scalars and objects in it, saturating.
    pub fn scalar_count(&self) -> u64 {
        match self {
            Ty::Array(array) => {
                array.element.scalar_count().saturating_mul(array.length.count().into())
            }
            Ty::Struct(definition) => definition.scalars,
            _ => self.components().into(),
        }
    }

    /// The types that a walk over it meets, saturating.
    pub fn part_count(&self) -> u64 {
        if let Ty::Struct(definition) = self.innermost() { definition.parts } else { 1 }
    }

    /// The type of a value. In a buffer or a varying it may be stored as another.
    pub fn ir(&self) -> Type {
        match self {
            Ty::Void | Ty::Text => Type::void(),
            Ty::Scalar(scalar) => scalar.ir(1),
            Ty::Vector(scalar, lanes)
            | Ty::Matrix(scalar, 1, lanes)
            | Ty::Matrix(scalar, lanes, 1) => scalar.ir(*lanes),
            Ty::Matrix(scalar, count, lanes) if scalar.is_float() => {
                Type::new(TypeKind::Matrix { column: scalar.ir(*lanes), count: (*count).into() })
            }
            // The IR has matrices of floats only.
            Ty::Matrix(scalar, count, lanes) => scalar.ir(*lanes).array((*count).into()),
            Ty::Array(array) => array.ir.clone(),
            Ty::Struct(definition) => definition.ir.clone(),
            Ty::Enum(definition) => definition.underlying.ir(1),
            Ty::Object(object) if object.is_resource() => handle_type(),
            Ty::Object(object) => object.content.clone(),
            Ty::Reference(reference) => match &reference.target {
                Some((_, block, _)) => block.pointer(StorageClass::PhysicalStorageBuffer),
                // A type that is named by its content cannot hold itself, so the address stands in.
                None => Scalar::U32.ir(2),
            },
        }
    }
}

impl Length {
    /// The elements before specialization, or zero if that is not known.
    pub fn count(&self) -> u32 {
        match self {
            Length::Fixed(count) => *count,
            Length::Specialized(constant) => layout::default_count(constant),
            Length::Unsized => 0,
        }
    }

    pub fn ir(&self) -> Option<Const> {
        match self {
            Length::Fixed(count) => Some(Const::u32(*count)),
            Length::Specialized(constant) => Some(constant.clone()),
            Length::Unsized => None,
        }
    }
}
