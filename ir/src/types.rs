//! Types, named by their content. Names and layout are part of a type's identity.

use std::ops::Deref;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use crate::recent::Recent;
use crate::recursive::Pointee;
use crate::{Const, Decorations, Fingerprint, Name, Operand, Shared};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type(Shared<TypeData>);

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct TypeData {
    pub kind: TypeKind,
    /// `Block` and `ArrayStride`, mostly.
    pub decorations: Decorations,
    /// One more than that of its deepest part. Front ends hold it to [`crate::limits`].
    pub depth: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeKind {
    Void,
    Bool,
    Int {
        bits: u32,
        signed: bool,
    },
    Float {
        bits: u32,
    },
    Vector {
        element: Type,
        count: u32,
    },
    Matrix {
        column: Type,
        count: u32,
    },
    /// With no length, it is sized at run time.
    Array {
        element: Type,
        length: Option<Const>,
    },
    Struct {
        name: Name,
        members: Vec<Member>,
    },
    /// Read the target with [`Type::pointee`].
    Pointer {
        class: StorageClass,
        target: Pointee,
    },
    Image(Image),
    Sampler,
    SampledImage(Type),
    AccelerationStructure,
    RayQuery,
    CooperativeMatrix {
        element: Type,
        scope: Const,
        rows: Const,
        columns: Const,
        usage: Const,
    },
    /// A SPIR-V type that only the SPIR-V back end can write.
    Opaque {
        opcode: Op,
        operands: Vec<Operand>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    /// Empty where the input gave none.
    pub name: Name,
    pub ty: Type,
    pub decorations: Decorations,
}

impl Member {
    pub fn offset(&self) -> Option<u32> {
        self.decorations.word(Decoration::Offset)
    }

    /// For a matrix or an array of them: the bytes between columns, or between rows if row-major.
    pub fn matrix_stride(&self) -> Option<u32> {
        self.decorations.word(Decoration::MatrixStride)
    }

    pub fn is_row_major(&self) -> bool {
        self.decorations.has(Decoration::RowMajor)
    }
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Image {
    pub texel: Type,
    pub dim: Dim,
    /// 0 for colour, 1 for depth, 2 for unknown. Only its uses say for sure.
    pub depth: u32,
    pub arrayed: bool,
    pub multisampled: bool,
    /// 1 for a texture, 2 for a storage image or subpass input, 0 for unknown.
    pub sampled: u32,
    pub format: ImageFormat,
    pub access: Option<u32>,
}

impl Image {
    pub fn is_storage(&self) -> bool {
        self.sampled == 2 && self.dim != Dim::DimSubpassData
    }

    /// The coordinates that sampling takes, without the layer.
    pub fn dimensions(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }
}

macro_rules! common_types {
    ($($name:ident = $kind:expr;)*) => {$(
        pub fn $name() -> Type {
            static TYPE: LazyLock<Type> = LazyLock::new(|| Type::new($kind));
            TYPE.clone()
        }
    )*};
}

/// Making types.
impl Type {
    common_types! {
        void = TypeKind::Void;
        bool = TypeKind::Bool;
        u32 = TypeKind::Int { bits: 32, signed: false };
        i32 = TypeKind::Int { bits: 32, signed: true };
        f32 = TypeKind::Float { bits: 32 };
    }

    pub fn new(kind: TypeKind) -> Type {
        thread_local!(static RECENT: Recent<Type> = const { Recent::new() });
        let make = |kind| Type::decorated(kind, Decorations::NONE);
        if matches!(kind, TypeKind::Struct { .. }) {
            return make(kind);
        }
        RECENT.with(|recent| recent.get_or_make(kind, |ty, kind| ty.kind == *kind, make))
    }

    pub fn decorated(kind: TypeKind, decorations: Decorations) -> Type {
        let mut depth = decorations.depth();
        kind.for_each_part(&mut |part| depth = depth.max(part.depth()));
        Type(Shared::new(TypeData { kind, decorations, depth: depth + 1 }))
    }

    pub fn int(bits: u32, signed: bool) -> Type {
        Type::new(TypeKind::Int { bits, signed })
    }

    pub fn float(bits: u32) -> Type {
        Type::new(TypeKind::Float { bits })
    }

    /// A vector of this scalar, or the scalar itself for a count of one.
    #[must_use]
    pub fn vector(&self, count: u32) -> Type {
        if count == 1 {
            return self.clone();
        }
        Type::new(TypeKind::Vector { element: self.clone(), count })
    }

    #[must_use]
    pub fn array(&self, length: u32) -> Type {
        Type::new(TypeKind::Array { element: self.clone(), length: Some(Const::u32(length)) })
    }

    #[must_use]
    pub fn pointer(&self, class: StorageClass) -> Type {
        Type::new(TypeKind::Pointer { class, target: Pointee::Direct(self.clone()) })
    }

    /// A scalar or vector with this one's lanes, each of type `scalar`.
    #[must_use]
    pub fn with_scalar(&self, scalar: &Type) -> Type {
        scalar.vector(self.lanes())
    }

    /// This integer scalar or vector, with the given signedness.
    #[must_use]
    pub fn with_sign(&self, signed: bool) -> Type {
        if self.is_signed() == signed {
            return self.clone();
        }
        self.with_scalar(&Type::int(self.bits(), signed))
    }
}

/// Asking about types.
impl Type {
    pub fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint()
    }

    /// The component of a vector or matrix. Any other type is its own scalar.
    pub fn scalar(&self) -> &Type {
        match &self.kind {
            TypeKind::Vector { element, .. } | TypeKind::CooperativeMatrix { element, .. } => {
                element
            }
            TypeKind::Matrix { column, .. } => column.scalar(),
            _ => self,
        }
    }

    /// The components of a vector, and one for any other type.
    pub fn lanes(&self) -> u32 {
        if let TypeKind::Vector { count, .. } = self.kind { count } else { 1 }
    }

    /// The width of its scalar, or zero if that is no number.
    pub fn bits(&self) -> u32 {
        match self.scalar().kind {
            TypeKind::Int { bits, .. } | TypeKind::Float { bits } => bits,
            _ => 0,
        }
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, TypeKind::Void)
    }

    /// Whether its scalar is a boolean. The next three ask about its scalar too.
    pub fn is_bool(&self) -> bool {
        matches!(self.scalar().kind, TypeKind::Bool)
    }

    pub fn is_int(&self) -> bool {
        matches!(self.scalar().kind, TypeKind::Int { .. })
    }

    pub fn is_signed(&self) -> bool {
        matches!(self.scalar().kind, TypeKind::Int { signed: true, .. })
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar().kind, TypeKind::Float { .. })
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.kind, TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. })
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.kind, TypeKind::Vector { .. })
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self.kind, TypeKind::Matrix { .. })
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, TypeKind::Array { .. })
    }

    pub fn is_struct(&self) -> bool {
        matches!(self.kind, TypeKind::Struct { .. })
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self.kind, TypeKind::Opaque { .. })
    }

    /// Whether it is the struct of a buffer or of an interface block.
    pub fn is_block(&self) -> bool {
        self.decorations.has(Decoration::Block)
    }

    /// Whether it is an image, a sampler or an acceleration structure, or an array of them.
    pub fn is_handle(&self) -> bool {
        use TypeKind::{AccelerationStructure, Image, SampledImage, Sampler};
        matches!(
            self.innermost().kind,
            Image(_) | Sampler | SampledImage(_) | AccelerationStructure
        )
    }

    /// Whether it is a pointer that is no address, and so cannot be kept in a variable.
    pub fn is_logical_pointer(&self) -> bool {
        self.class().is_some_and(|class| class != StorageClass::PhysicalStorageBuffer)
    }

    /// The storage class, if it is a pointer.
    pub fn class(&self) -> Option<StorageClass> {
        match &self.kind {
            TypeKind::Pointer { class, .. } => Some(*class),
            TypeKind::Opaque { opcode: Op::TypeUntypedPointerKHR, operands } => {
                StorageClass::from_u32(operands.first()?.imm()?)
            }
            _ => None,
        }
    }

    pub fn pointee(&self) -> Option<Type> {
        if let TypeKind::Pointer { target, .. } = &self.kind { target.get() } else { None }
    }

    pub fn points_to_handle(&self) -> bool {
        matches!(&self.kind, TypeKind::Pointer { target: Pointee::Direct(it), .. } if it.is_handle())
    }

    /// The description of an image or a sampled image.
    pub fn image(&self) -> Option<&Image> {
        match &self.kind {
            TypeKind::Image(image) => Some(image),
            TypeKind::SampledImage(image) => image.image(),
            _ => None,
        }
    }

    /// Those of a struct, and none for any other type.
    pub fn members(&self) -> &[Member] {
        if let TypeKind::Struct { members, .. } = &self.kind { members } else { &[] }
    }

    /// The type under all levels of arrays.
    pub fn innermost(&self) -> &Type {
        let mut ty = self;
        while let TypeKind::Array { element, .. } = &ty.kind {
            ty = element;
        }
        ty
    }

    /// The bytes between the elements of an array, or between the targets of a pointer.
    pub fn stride(&self) -> Option<u32> {
        self.decorations.word(Decoration::ArrayStride)
    }

    /// How many parts a composite has, unless that is decided at run time or by specialization.
    pub fn part_count(&self) -> Option<u32> {
        match &self.kind {
            TypeKind::Vector { count, .. } | TypeKind::Matrix { count, .. } => Some(*count),
            TypeKind::Array { length, .. } => length.as_ref()?.bits()?.try_into().ok(),
            TypeKind::Struct { members, .. } => Some(members.len() as u32),
            _ => None,
        }
    }

    /// The type of a composite's part. Only a struct checks the index.
    pub fn part(&self, index: u32) -> Option<&Type> {
        match &self.kind {
            TypeKind::Vector { element, .. }
            | TypeKind::Matrix { column: element, .. }
            | TypeKind::Array { element, .. }
            | TypeKind::CooperativeMatrix { element, .. } => Some(element),
            TypeKind::Struct { members, .. } => Some(&members.get(index as usize)?.ty),
            TypeKind::Opaque {
                opcode: Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeCooperativeMatrixNV,
                operands,
            } => {
                if let Some(Operand::Type(element)) = operands.first() {
                    Some(element)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// The part that one index of an access chain or of an extraction selects.
    pub fn index(&self, index: &Operand) -> Option<&Type> {
        self.part(if self.is_struct() { index.number()?.try_into().ok()? } else { 0 })
    }
}

impl TypeKind {
    /// Visits the types and constants that must be declared before this type.
    pub fn for_each_part(&self, visit: &mut dyn FnMut(Operand)) {
        let mut ty = |ty: &Type| visit(Operand::Type(ty.clone()));
        match self {
            TypeKind::Vector { element: part, .. }
            | TypeKind::Matrix { column: part, .. }
            | TypeKind::SampledImage(part)
            | TypeKind::Image(Image { texel: part, .. })
            | TypeKind::Pointer { target: Pointee::Direct(part), .. } => ty(part),
            TypeKind::Array { element, length } => {
                ty(element);
                length.iter().for_each(|length| visit(length.clone().into()));
            }
            TypeKind::Struct { members, .. } => {
                for member in members {
                    visit(Operand::Type(member.ty.clone()));
                    member.decorations.for_each_part(visit);
                }
            }
            TypeKind::CooperativeMatrix { element, scope, rows, columns, usage } => {
                ty(element);
                [scope, rows, columns, usage].into_iter().for_each(|c| visit(c.clone().into()));
            }
            TypeKind::Opaque { operands, .. } => operands.iter().cloned().for_each(visit),
            _ => {}
        }
    }
}

impl Decorations {
    /// Visits the constants and globals that decorations such as `AlignmentId` name.
    pub fn for_each_part(&self, visit: &mut dyn FnMut(Operand)) {
        let operands = self.iter().flat_map(|entry| entry.1);
        operands.filter(|operand| operand.is_value()).cloned().for_each(visit);
    }

    pub(crate) fn depth(&self) -> u32 {
        self.iter().flat_map(|entry| entry.1).map(Operand::depth).max().unwrap_or(0)
    }
}

impl Deref for Type {
    type Target = TypeData;

    #[inline]
    fn deref(&self) -> &TypeData {
        &self.0
    }
}
