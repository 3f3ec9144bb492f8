//! Short names for types, for messages.

use std::fmt;

use crate::{Pointee, Type, TypeKind};

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Bool => f.write_str("bool"),
            TypeKind::Int { bits, signed } => {
                write!(f, "{}{bits}", if *signed { 'i' } else { 'u' })
            }
            TypeKind::Float { bits } => write!(f, "f{bits}"),
            TypeKind::Vector { element, count } => write!(f, "vec<{element}, {count}>"),
            TypeKind::Matrix { column, count } => write!(f, "mat<{column}, {count}>"),
            TypeKind::Array { element, .. } => match self.part_count() {
                Some(length) => write!(f, "array<{element}, {length}>"),
                None => write!(f, "array<{element}>"),
            },
            TypeKind::Struct { name, .. } => write!(f, "{}", format!("struct {name}").trim_end()),
            TypeKind::Pointer { class, target: Pointee::Direct(to) } => {
                write!(f, "ptr<{class:?}, {to}>")
            }
            TypeKind::Pointer { class, .. } => write!(f, "ptr<{class:?}>"),
            TypeKind::Image(image) => write!(f, "image<{}, {:?}>", image.texel, image.dim),
            TypeKind::Sampler => f.write_str("sampler"),
            TypeKind::SampledImage(image) => write!(f, "sampled<{image}>"),
            TypeKind::AccelerationStructure => f.write_str("acceleration_structure"),
            TypeKind::RayQuery => f.write_str("ray_query"),
            TypeKind::CooperativeMatrix { element, .. } => write!(f, "coopmat<{element}>"),
            TypeKind::Opaque { opcode, .. } => write!(f, "Op{opcode:?}"),
        }
    }
}
