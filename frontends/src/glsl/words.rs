//! The keywords and the names of built-in types, and the versions that have them.

use shadekiln_ir::{Image, Type, TypeKind};
use spirv::{Dim, ImageFormat, StorageClass};

use super::extensions::{ALWAYS, Availability, IMAGES, MESH, MODERN, NEVER, RAYS, VULKAN, since};
use crate::clike::dialect::Dialect;
use crate::clike::qualifiers::{Flags, Precision};
use crate::clike::types::{Object, ObjectKind, Scalar, Ty};

/// What a qualifier says.
#[derive(Clone, Copy, PartialEq)]
pub enum Qualifier {
    Flag(Flags),
    Precision(Precision),
    /// The storage of ray tracing and of task shaders.
    Storage(StorageClass),
    /// It is kept under its own name.
    Other,
}

pub fn qualifier(word: &str) -> Option<(Qualifier, Availability)> {
    use StorageClass::*;
    let flag = |flags, availability| Some((Qualifier::Flag(flags), availability));
    let precision = |precision| Some((Qualifier::Precision(precision), since!(130, 0)));
    let ray = |class| {
        Some((
            Qualifier::Storage(class),
            if word.ends_with("NV") { since!("NV_ray_tracing") } else { since!("EXT_ray_tracing") },
        ))
    };
    let other = |availability| Some((Qualifier::Other, availability));
    let memory = since!(420, 310, "ARB_shader_image_load_store ARB_shader_storage_buffer_object");
    match word {
        "const" => flag(Flags::CONST, ALWAYS),
        "in" => flag(Flags::IN, ALWAYS),
        "out" => flag(Flags::OUT, ALWAYS),
        "inout" => flag(Flags::IN | Flags::OUT, ALWAYS),
        "uniform" => flag(Flags::UNIFORM, ALWAYS),
        "attribute" | "varying" => other(ALWAYS),
        "buffer" => flag(Flags::BUFFER, since!(430, 310, "ARB_shader_storage_buffer_object")),
        "shared" => flag(Flags::SHARED, since!(430, 310, "ARB_compute_shader")),
        "layout" => other(since!(
            140,
            300,
            "ARB_explicit_attrib_location ARB_shading_language_420pack ARB_uniform_buffer_object"
        )),
        "lowp" => precision(Precision::Low),
        "mediump" => precision(Precision::Medium),
        "highp" => precision(Precision::High),
        "invariant" => flag(Flags::INVARIANT, since!(120, 0)),
        "precise" => flag(
            Flags::PRECISE,
            since!(400, 320, "ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5"),
        ),
        "flat" => flag(Flags::FLAT, MODERN),
        "smooth" => flag(Flags::SMOOTH, MODERN),
        "noperspective" => {
            flag(Flags::NO_PERSPECTIVE, since!(130, NEVER, "NV_shader_noperspective_interpolation"))
        }
        "centroid" => flag(Flags::CENTROID, since!(120, 300)),
        "sample" => flag(
            Flags::SAMPLE,
            since!(400, 320, "ARB_gpu_shader5 OES_shader_multisample_interpolation"),
        ),
        "patch" => flag(
            Flags::PATCH,
            since!(
                400,
                320,
                "ARB_tessellation_shader EXT_tessellation_shader OES_tessellation_shader"
            ),
        ),
        "perprimitiveEXT" => flag(Flags::PER_PRIMITIVE, MESH),
        "pervertexEXT" => flag(Flags::PER_VERTEX, since!("EXT_fragment_shader_barycentric")),
        "pervertexNV" => flag(Flags::PER_VERTEX, since!("NV_fragment_shader_barycentric")),
        "nonuniformEXT" => flag(Flags::NON_UNIFORM, since!("EXT_nonuniform_qualifier")),
        "coherent" => flag(Flags::COHERENT, memory),
        "volatile" => flag(Flags::VOLATILE, memory),
        "restrict" => flag(Flags::RESTRICT, memory),
        "readonly" => flag(Flags::READ_ONLY, memory),
        "writeonly" => flag(Flags::WRITE_ONLY, memory),
        // Coherence across the device includes that of every smaller scope.
        "devicecoherent"
        | "queuefamilycoherent"
        | "workgroupcoherent"
        | "subgroupcoherent"
        | "shadercallcoherent"
        | "nonprivate" => flag(Flags::COHERENT, since!("KHR_memory_scope_semantics")),
        "rayPayloadEXT" | "rayPayloadNV" => ray(RayPayloadKHR),
        "rayPayloadInEXT" | "rayPayloadInNV" => ray(IncomingRayPayloadKHR),
        "hitAttributeEXT" | "hitAttributeNV" => ray(HitAttributeKHR),
        "callableDataEXT" | "callableDataNV" => ray(CallableDataKHR),
        "callableDataInEXT" | "callableDataInNV" => ray(IncomingCallableDataKHR),
        "taskPayloadSharedEXT" => Some((Qualifier::Storage(TaskPayloadWorkgroupEXT), MESH)),
        "spirv_instruction"
        | "spirv_execution_mode"
        | "spirv_decorate"
        | "spirv_literal"
        | "spirv_by_reference" => other(since!("EXT_spirv_intrinsics")),
        _ => None,
    }
}

/// The statements that end an invocation, or its part in the result.
pub fn jump(word: &str) -> Option<Availability> {
    Some(match word {
        "discard" => ALWAYS,
        "demote" => since!("EXT_demote_to_helper_invocation"),
        "terminateInvocation" => since!("EXT_terminate_invocation"),
        "ignoreIntersectionEXT" | "terminateRayEXT" => since!("EXT_ray_tracing"),
        _ => return None,
    })
}

/// The words that mean nothing in this dialect, and that no name may be either.
fn is_reserved(word: &str, dialect: &Dialect) -> bool {
    let (desktop, es) = match word {
        "if" | "else" | "for" | "while" | "do" | "switch" | "default" | "break" | "continue"
        | "return" | "struct" | "true" | "false" => (0, 0),
        "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto"
        | "inline" | "noinline" | "volatile" | "public" | "static" | "extern" | "external"
        | "interface" => (0, 0),
        "long" | "short" | "double" | "half" | "fixed" | "unsigned" | "input" | "output"
        | "sizeof" | "cast" | "namespace" | "using" | "sampler3DRect" => (0, 0),
        "hvec2" | "hvec3" | "hvec4" | "fvec2" | "fvec3" | "fvec4" | "dvec2" | "dvec3" | "dvec4" => {
            (0, 0)
        }
        "sampler1D"
        | "sampler3D"
        | "sampler1DShadow"
        | "sampler2DShadow"
        | "sampler2DRect"
        | "sampler2DRectShadow" => (0, 0),
        "precision" | "lowp" | "mediump" | "highp" => (120, 0),
        "flat" | "superp" => (130, 0),
        "packed" => return dialect.version < if dialect.is_es { 300 } else { 140 },
        "case" | "common" | "partition" | "active" | "filter" => (130, 300),
        "resource" => (420, 300),
        "subroutine" => (400, 300),
        "coherent" | "restrict" | "readonly" | "writeonly" | "noperspective" | "patch"
        | "sample" | "atomic_uint" => (NEVER, 300),
        _ => return false,
    };
    dialect.version >= if dialect.is_es { es } else { desktop }
}

pub fn is_keyword(word: &str, dialect: &Dialect) -> bool {
    if is_reserved(word, dialect) {
        return true;
    }
    if let Some(availability) =
        qualifier(word).map(|it| it.1).or_else(|| jump(word)).or_else(|| Some(numeric(word)?.1))
    {
        return availability.holds(dialect);
    }
    match opaque(word) {
        // OpenGL code is free to call a variable `sampler`.
        Some(opaque) if opaque.is_only_for_vulkan() => {
            !dialect.is_relaxed && opaque.availability().holds(dialect)
        }
        Some(Opaque::Image(_)) if dialect.is_es && dialect.version >= 300 => true,
        Some(opaque) => opaque.availability().holds(dialect),
        None => false,
    }
}

/// Each scalar's name, and what the names of its vectors and matrices start with.
const SCALARS: &[(&str, &str, Scalar)] = &[
    ("float", "", Scalar::F32),
    ("int", "i", Scalar::I32),
    ("uint", "u", Scalar::U32),
    ("bool", "b", Scalar::Bool),
    ("double", "d", Scalar::F64),
    ("float16_t", "f16", Scalar::F16),
    ("int8_t", "i8", Scalar::I8),
    ("uint8_t", "u8", Scalar::U8),
    ("int16_t", "i16", Scalar::I16),
    ("uint16_t", "u16", Scalar::U16),
    ("int64_t", "i64", Scalar::I64),
    ("uint64_t", "u64", Scalar::U64),
    ("bfloat16_t", "bf16", Scalar::BFloat16),
    ("floate4m3_t", "fe4m3", Scalar::FloatE4M3),
    ("floate5m2_t", "fe5m2", Scalar::FloatE5M2),
    ("float32_t", "f32", Scalar::F32),
    ("float64_t", "f64", Scalar::F64),
    ("int32_t", "i32", Scalar::I32),
    ("uint32_t", "u32", Scalar::U32),
];

pub fn scalar_availability(scalar: Scalar) -> Availability {
    match scalar {
        Scalar::U32 => MODERN,
        Scalar::F64 => since!(
            400,
            NEVER,
            "ARB_gpu_shader_fp64 EXT_shader_explicit_arithmetic_types_float64 EXT_shader_explicit_arithmetic_types ARB_vertex_attrib_64bit"
        ),
        Scalar::F16 => since!(
            "EXT_shader_explicit_arithmetic_types_float16 EXT_shader_explicit_arithmetic_types EXT_shader_16bit_storage AMD_gpu_shader_half_float"
        ),
        Scalar::I8 | Scalar::U8 => since!(
            "EXT_shader_explicit_arithmetic_types_int8 EXT_shader_explicit_arithmetic_types EXT_shader_8bit_storage"
        ),
        Scalar::I16 | Scalar::U16 => since!(
            "EXT_shader_explicit_arithmetic_types_int16 EXT_shader_explicit_arithmetic_types EXT_shader_16bit_storage AMD_gpu_shader_int16"
        ),
        Scalar::I64 | Scalar::U64 => since!(
            "EXT_shader_explicit_arithmetic_types_int64 EXT_shader_explicit_arithmetic_types ARB_gpu_shader_int64"
        ),
        Scalar::BFloat16 => since!("EXT_bfloat16"),
        Scalar::FloatE4M3 => since!("EXT_float_e4m3"),
        Scalar::FloatE5M2 => since!("EXT_float_e5m2"),
        _ => ALWAYS,
    }
}

/// `void`, a scalar, a vector or a matrix.
pub fn numeric(word: &str) -> Option<(Ty, Availability)> {
    let size = |digit: u8| digit - b'0';
    let (prefix, shape) = match *word.as_bytes() {
        [ref prefix @ .., b'v', b'e', b'c', lanes @ b'2'..=b'4'] => {
            (Some(prefix), Ty::Vector(Scalar::F32, size(lanes)))
        }
        [ref prefix @ .., b'm', b'a', b't', side @ b'2'..=b'4'] => {
            (Some(prefix), Ty::Matrix(Scalar::F32, size(side), size(side)))
        }
        [ref prefix @ .., b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            (Some(prefix), Ty::Matrix(Scalar::F32, size(columns), size(rows)))
        }
        [b'v', b'o', b'i', b'd'] => return Some((Ty::Void, ALWAYS)),
        [.., b't' | b'l' | b'e'] => (None, Ty::FLOAT),
        _ => return None,
    };
    let &(name, _, scalar) = SCALARS
        .iter()
        .find(|row| prefix.map_or(row.0 == word, |prefix| row.1.as_bytes() == prefix))?;
    if shape.is_matrix() && !matches!(scalar, Scalar::F16 | Scalar::F32 | Scalar::F64) {
        return None;
    }
    let availability = match name {
        "float" if shape.is_matrix() && word.len() > 4 => since!(120, 300),
        "float32_t" => since!(
            "EXT_shader_explicit_arithmetic_types_float32 EXT_shader_explicit_arithmetic_types"
        ),
        "float64_t" => since!(
            "EXT_shader_explicit_arithmetic_types_float64 EXT_shader_explicit_arithmetic_types"
        ),
        "int32_t" | "uint32_t" => since!(
            "EXT_shader_explicit_arithmetic_types_int32 EXT_shader_explicit_arithmetic_types"
        ),
        _ => scalar_availability(scalar),
    };
    Some((shape.with_scalar(scalar), availability))
}

pub fn numeric_name(ty: &Ty) -> String {
    let (name, prefix, _) =
        SCALARS.iter().find(|row| Some(row.2) == ty.scalar()).unwrap_or(&SCALARS[0]);
    match *ty {
        Ty::Vector(_, lanes) => format!("{prefix}vec{lanes}"),
        Ty::Matrix(_, columns, rows) if columns == rows => format!("{prefix}mat{columns}"),
        Ty::Matrix(_, columns, rows) => format!("{prefix}mat{columns}x{rows}"),
        _ => (*name).into(),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ImageKind {
    /// A texture with its sampler, such as `sampler2D`.
    Combined,
    Texture,
    Storage,
    Subpass,
}

/// What the name of a texture or an image says.
#[derive(Clone, Copy)]
pub struct ImageName {
    pub kind: ImageKind,
    pub texel: Scalar,
    pub dim: Dim,
    pub is_multisampled: bool,
    pub is_arrayed: bool,
    pub is_shadow: bool,
}

/// A built-in type that is no number.
#[derive(Clone, Copy)]
pub enum Opaque {
    Image(ImageName),
    Sampler {
        compares: bool,
    },
    AtomicCounter,
    AccelerationStructure,
    RayQuery,
    /// These three take arguments in angle brackets.
    CooperativeMatrix,
    CooperativeVector,
    Tensor,
}

pub fn opaque(word: &str) -> Option<Opaque> {
    Some(match word {
        "sampler" | "samplerShadow" => Opaque::Sampler { compares: word != "sampler" },
        "atomic_uint" => Opaque::AtomicCounter,
        "accelerationStructureEXT" | "accelerationStructureNV" => Opaque::AccelerationStructure,
        "rayQueryEXT" => Opaque::RayQuery,
        "coopmat" => Opaque::CooperativeMatrix,
        "coopvecNV" => Opaque::CooperativeVector,
        "tensorARM" => Opaque::Tensor,
        _ => Opaque::Image(image_name(word)?),
    })
}

fn image_name(word: &str) -> Option<ImageName> {
    /// The meaning of the first start that `rest` has, which it then loses.
    fn take<T: Copy>(rest: &mut &str, starts: &[(&str, T)]) -> Option<T> {
        let (start, meaning) = starts.iter().find(|start| rest.starts_with(start.0))?;
        *rest = &rest[start.len()..];
        Some(*meaning)
    }
    let rest = &mut { word };
    let texels =
        [("i64", Scalar::I64), ("u64", Scalar::U64), ("i", Scalar::I32), ("u", Scalar::U32)];
    let texel = if word.starts_with("image") {
        Scalar::F32
    } else {
        take(rest, &texels).unwrap_or(Scalar::F32)
    };
    let kinds = [
        ("sampler", ImageKind::Combined),
        ("texture", ImageKind::Texture),
        ("image", ImageKind::Storage),
        ("subpassInput", ImageKind::Subpass),
    ];
    let kind = take(rest, &kinds)?;
    let dims = [
        ("1D", Dim::Dim1D),
        ("2DRect", Dim::DimRect),
        ("2D", Dim::Dim2D),
        ("3D", Dim::Dim3D),
        ("Cube", Dim::DimCube),
        ("Buffer", Dim::DimBuffer),
    ];
    let dim = if kind == ImageKind::Subpass { Dim::DimSubpassData } else { take(rest, &dims)? };
    let is_multisampled =
        matches!(dim, Dim::Dim2D | Dim::DimSubpassData) && take(rest, &[("MS", ())]).is_some();
    let is_arrayed = matches!(dim, Dim::Dim1D | Dim::Dim2D | Dim::DimCube)
        && take(rest, &[("Array", ())]).is_some();
    let can_compare = kind == ImageKind::Combined
        && texel == Scalar::F32
        && !is_multisampled
        && !matches!(dim, Dim::Dim3D | Dim::DimBuffer);
    let is_shadow = can_compare && take(rest, &[("Shadow", ())]).is_some();
    let exists = rest.is_empty() && (texel.bits() == 32 || kind == ImageKind::Storage);
    exists.then_some(ImageName { kind, texel, dim, is_multisampled, is_arrayed, is_shadow })
}

impl ImageName {
    fn availability(self) -> Availability {
        let is_plain = self.kind == ImageKind::Combined && self.texel == Scalar::F32;
        let is_storage = self.kind == ImageKind::Storage;
        match self.dim {
            _ if self.texel.bits() == 64 => since!("EXT_shader_image_int64"),
            _ if matches!(self.kind, ImageKind::Texture | ImageKind::Subpass) => VULKAN,
            Dim::DimBuffer => since!(140, 320, "OES_texture_buffer EXT_texture_buffer"),
            Dim::DimCube if self.is_arrayed => since!(
                400,
                320,
                "ARB_texture_cube_map_array OES_texture_cube_map_array EXT_texture_cube_map_array"
            ),
            _ if is_storage
                && (self.is_multisampled || matches!(self.dim, Dim::Dim1D | Dim::DimRect)) =>
            {
                since!(420, NEVER, "ARB_shader_image_load_store")
            }
            _ if is_storage => IMAGES,
            _ if self.is_multisampled && self.is_arrayed => {
                since!(150, 320, "ARB_texture_multisample OES_texture_storage_multisample_2d_array")
            }
            _ if self.is_multisampled => since!(150, 310, "ARB_texture_multisample"),
            // Every desktop driver has had rectangle textures on by default.
            Dim::DimRect => since!(0, NEVER),
            Dim::Dim1D if is_plain && !self.is_arrayed => since!(0, NEVER),
            Dim::Dim1D => since!(130, NEVER, "EXT_texture_array"),
            _ if !is_plain => MODERN,
            _ if self.is_arrayed => since!(130, 300, "EXT_texture_array"),
            Dim::Dim3D => since!(0, 300, "OES_texture_3D"),
            Dim::DimCube if self.is_shadow => MODERN,
            _ if self.is_shadow => since!(0, 300, "EXT_shadow_samplers"),
            _ => ALWAYS,
        }
    }

    pub fn object(self, name: &str, format: ImageFormat) -> Object {
        let image = Type::new(TypeKind::Image(Image {
            texel: self.texel.ir(1),
            dim: self.dim,
            depth: self.is_shadow.into(),
            arrayed: self.is_arrayed,
            multisampled: self.is_multisampled,
            sampled: if matches!(self.kind, ImageKind::Combined | ImageKind::Texture) {
                1
            } else {
                2
            },
            format,
            access: None,
        }));
        let content = if self.kind == ImageKind::Combined {
            Type::new(TypeKind::SampledImage(image))
        } else {
            image
        };
        let object = Object::new(name, ObjectKind::Image { is_shadow: self.is_shadow }, content);
        Object {
            element: Ty::Vector(self.texel, 4),
            is_writable: self.kind == ImageKind::Storage,
            ..object
        }
    }

    /// That of a type that is a texture or an image.
    pub fn of(ty: &Ty) -> Option<ImageName> {
        image_name(&ty.as_object()?.name)
    }
}

impl Opaque {
    pub fn availability(self) -> Availability {
        match self {
            Opaque::Image(name) => name.availability(),
            Opaque::Sampler { .. } => VULKAN,
            Opaque::AtomicCounter => since!(420, 310, "ARB_shader_atomic_counters"),
            Opaque::AccelerationStructure => RAYS,
            Opaque::RayQuery => since!("EXT_ray_query"),
            Opaque::CooperativeMatrix => since!("KHR_cooperative_matrix"),
            Opaque::CooperativeVector => since!("NV_cooperative_vector"),
            Opaque::Tensor => since!("ARM_tensors"),
        }
    }

    fn is_only_for_vulkan(self) -> bool {
        matches!(
            self,
            Opaque::Sampler { .. }
                | Opaque::Image(ImageName { kind: ImageKind::Texture | ImageKind::Subpass, .. })
        )
    }

    /// The type, unless it takes arguments. `format` counts for a storage image.
    pub fn ty(self, name: &str, format: ImageFormat) -> Option<Ty> {
        let plain = |name: &str, kind, content| Object::new(name, kind, Type::new(content));
        Some(Ty::object(match self {
            Opaque::Image(image) => image.object(name, format),
            Opaque::Sampler { compares } => {
                plain(name, ObjectKind::Sampler { compares }, TypeKind::Sampler)
            }
            Opaque::AtomicCounter => Object::new(name, ObjectKind::AtomicCounter, Type::u32()),
            Opaque::AccelerationStructure => plain(
                "accelerationStructureEXT",
                ObjectKind::AccelerationStructure,
                TypeKind::AccelerationStructure,
            ),
            Opaque::RayQuery => Object {
                class: StorageClass::Private,
                ..plain(name, ObjectKind::RayQuery { flags: 0 }, TypeKind::RayQuery)
            },
            Opaque::CooperativeMatrix | Opaque::CooperativeVector | Opaque::Tensor => return None,
        }))
    }
}

/// A built-in type that one of our own tables names.
pub fn builtin_type(name: &str) -> Ty {
    let found =
        numeric(name).map(|it| it.0).or_else(|| opaque(name)?.ty(name, ImageFormat::Unknown));
    found.unwrap_or_else(|| unreachable!("a table names the type `{name}`"))
}

/// The common types, from which a typo's correction is chosen.
pub const COMMON_TYPES: &str = "void bool int uint float double vec2 vec3 vec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 \
    bvec2 bvec3 bvec4 mat2 mat3 mat4 sampler2D sampler3D samplerCube sampler2DArray sampler2DShadow image2D image3D";
