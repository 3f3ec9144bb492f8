//! What each decoration may be applied to.

use spirv::Decoration;

/// The kinds of things that are decorated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Struct,
    Member,
    /// An array or a pointer, which have strides.
    Strided,
    OtherType,
    Constant,
    Variable,
    /// A parameter or a function's variable.
    Local,
    /// A function or any other result.
    Result,
}

impl Target {
    /// Decorations that are not listed may stand anywhere.
    pub fn takes(self, decoration: Decoration) -> bool {
        use Decoration::*;
        use Target::{Constant, Local, Member, Result, Strided, Struct, Variable};
        let allowed: &[Target] = match decoration {
            Block | BufferBlock | GLSLShared | GLSLPacked | CPacked => &[Struct],
            RowMajor | ColMajor | MatrixStride => &[Member],
            ArrayStride => &[Strided],
            SpecId => &[Constant],
            BuiltIn => &[Variable, Member, Constant],
            Binding | DescriptorSet | Index | InputAttachmentIndex => &[Variable],
            Location | Component | Offset | Stream | XfbBuffer | XfbStride | Invariant => {
                &[Variable, Member]
            }
            Flat | NoPerspective | Patch | Centroid | Sample | Restrict | Aliased | Volatile
            | Coherent | NonWritable | NonReadable => &[Variable, Member, Local],
            FPRoundingMode => &[Result],
            RelaxedPrecision => &[Variable, Member, Local, Constant, Result],
            _ => return true,
        };
        allowed.contains(&self)
    }
}
