//! What is known about each op. All of it comes from the one table in `table.rs`, whose rows for
//! Direct3D bytecode are in `dxsa.rs`.

pub(crate) mod dxsa;
mod table;

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

pub use table::Op;

bitflags! {
    /// What an op does apart from computing its results.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Effects: u8 {
        const READS = 1;
        const WRITES = 2;
        /// A pointer or control reaches code that we cannot see.
        const ESCAPES = 4;
        /// It involves other invocations, so it must stay under the same control flow.
        const CONVERGENT = 8;
        /// It may end the invocation, or its part in the result.
        const TERMINATES = 16;
    }

    /// What an op does through a pointer or an image that it is given.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Access: u16 {
        /// The variable is read. For an image variable this is the load of the handle.
        const READ = 1;
        const WRITE = 2;
        const ATOMIC = 4;
        /// The length of its last member, or the size of the image, is asked for.
        const QUERY = 8;
        const INTERPOLATE = 16;
        const SAMPLE = 32;
        /// It is sampled with a depth comparison.
        const COMPARE = 64;
        const READ_TEXEL = 128;
        const WRITE_TEXEL = 256;
        /// It goes where we cannot follow it, such as into an opaque op or a pointer variable.
        const ESCAPE = 512;
    }
}

impl Effects {
    pub const PURE: Effects = Effects::empty();

    /// Whether an instruction with these effects and no used result can be removed.
    pub fn can_drop(self) -> bool {
        (Effects::READS | Effects::CONVERGENT).contains(self)
    }

    /// Whether the result depends on the operands alone, so that it can be merged or moved.
    pub fn is_pure(self) -> bool {
        self.is_empty()
    }

    /// Whether memory may hold something else afterwards.
    pub fn clobbers(self) -> bool {
        self.intersects(Effects::WRITES | Effects::ESCAPES)
    }
}

/// Which of an op's regions may not use values from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    None,
    All,
    Region(usize),
}

/// How an op is written in SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Core(spirv::Op),
    Glsl(spirv::GlslStd450Op),
    /// Not as one instruction.
    Own,
}

/// What may stand as an operand or a result. Numbers may be scalars or vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Any,
    Bool,
    Int,
    Float,
    /// A number or a boolean.
    Lanes,
    ScalarBool,
    ScalarInt,
    ScalarFloat,
    /// A vector of exactly this many integers or floats.
    Ints(u32),
    Floats(u32),
    Vector,
    Matrix,
    Struct,
    /// The type of the result.
    Same,
    /// The type of the first operand.
    First,
    /// The scalar of the result.
    Component,
    /// An integer with the lanes and the width of the result, of either signedness.
    IntLike,
    /// An integer with the lanes and the width of the first operand.
    IntLikeFirst,
    /// These have as many lanes as the result.
    IntLanes,
    FloatLanes,
    /// What the first operand points to.
    Pointee,
    /// A pointer or handle that the result is derived from.
    Base,
    Ptr(Access),
    Image(Access),
    Sampled(Access),
    Sampler,
    Imm,
    /// Whatever follows: indices, a mask with its operands, or nothing.
    Rest,
    /// As a result: there is none.
    Unit,
    /// As a result: as many as the op's own rule says.
    Results,
}

/// One op's row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub name: &'static str,
    pub encoding: Encoding,
    pub operands: &'static [Class],
    pub result: Class,
    /// The op's own effects. See [`Inst::effects`](crate::Inst::effects) for those of its parts.
    pub effects: Effects,
    /// The ops that it stands for.
    pub expands: &'static [Op],
    pub ends_block: bool,
    pub regions: Option<usize>,
    pub isolation: Isolation,
    /// The stages that have it, or none for all.
    pub stages: &'static [crate::Stage],
    /// Whether it compares the values of neighbouring fragments.
    pub takes_derivatives: bool,
}

impl Row {
    /// What a row says where it is silent. Forgetting its effects costs speed, never correctness.
    pub const DEFAULT: Row = Row {
        name: "",
        encoding: Encoding::Own,
        operands: &[],
        result: Class::Unit,
        effects: Effects::all(),
        expands: &[],
        ends_block: false,
        regions: Some(0),
        isolation: Isolation::None,
        stages: &[],
        takes_derivatives: false,
    };
}

impl Op {
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// Its own effects and those of the ops that it expands to.
    pub fn effects(self) -> Effects {
        let row = self.row();
        row.expands.iter().fold(row.effects, |all, part| all | part.effects())
    }

    pub fn ends_block(self) -> bool {
        self.row().ends_block
    }

    /// The rows of each of these three families stand together in the table.
    pub fn is_subgroup(self) -> bool {
        (Op::GroupNonUniformElect..=Op::SubgroupReadInvocationKHR).contains(&self)
    }

    pub fn is_ray_query(self) -> bool {
        (Op::RayQueryInitializeKHR
            ..=Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR)
            .contains(&self)
    }

    pub fn is_sparse(self) -> bool {
        (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseTexelsResident).contains(&self)
    }

    /// Whether this region of the op is known to use no value from outside.
    pub fn is_isolated(self, region: usize) -> bool {
        match self.row().isolation {
            Isolation::None => false,
            Isolation::All => true,
            Isolation::Region(only) => only == region,
        }
    }

    /// What it does through the pointer or handle at this position.
    pub fn access(self, operand: usize) -> Access {
        match self.row().operands.get(operand) {
            Some(Class::Ptr(access) | Class::Image(access) | Class::Sampled(access)) => *access,
            Some(Class::Base | Class::Sampler) => Access::empty(),
            _ if self.effects().is_pure() => Access::ESCAPE,
            _ => Access::ESCAPE | Access::READ | Access::WRITE,
        }
    }

    /// Whether its result points into, or is a view of, its first operand.
    pub fn derives_from_base(self) -> bool {
        self.row().operands.first() == Some(&Class::Base)
    }

    /// The position of its `ImageOperands` mask, if it is an image op that can have one.
    pub fn image_operands_at(self) -> Option<usize> {
        match self.row().operands {
            fixed @ [Class::Image(_) | Class::Sampled(_), .., Class::Rest] => Some(fixed.len() - 1),
            _ => None,
        }
    }
}

/// The name of an extended instruction that has no row.
pub(crate) fn extended_name(set: &str, number: u32) -> String {
    macro_rules! sets {
        ($($name:literal $ops:ident)*) => {
            match set {
                $($name => spirv::$ops::from_u32(number).map(|op| format!("{op:?}")),)*
                _ => None,
            }
        };
    }
    let name = sets! {
        "GLSL.std.450" GlslStd450Op
        "OpenCL.std" OpenclStd100Op
        "NonSemantic.DebugPrintf" NonsemanticDebugprintfOp
        "NonSemantic.DebugBreak" NonsemanticDebugbreakOp
        "SPV_AMD_gcn_shader" SpvAmdGcnShaderOp
        "SPV_AMD_shader_ballot" SpvAmdShaderBallotOp
        "SPV_AMD_shader_explicit_vertex_parameter" SpvAmdShaderExplicitVertexParameterOp
        "SPV_AMD_shader_trinary_minmax" SpvAmdShaderTrinaryMinmaxOp
    };
    format!("{} of {set}", name.unwrap_or_else(|| format!("instruction {number}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn families_hold_the_ops_of_their_names() {
        for op in Op::ALL {
            let starts = |start| op.name().starts_with(start);
            assert_eq!(op.is_subgroup(), starts("GroupNonUniform") || starts("Subgroup"), "{op:?}");
            assert_eq!(op.is_ray_query(), starts("RayQuery"), "{op:?}");
            assert_eq!(op.is_sparse(), starts("ImageSparse"), "{op:?}");
        }
    }
}
