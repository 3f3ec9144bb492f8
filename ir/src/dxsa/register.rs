//! The operands of the dialect: a register or a literal, with its indices and its modifiers.

use serde::{Deserialize, Serialize};

macro_rules! files {
    ($($file:ident $name:literal)*) => {
        /// A kind of register, in the order of their numbers in an operand's token.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum File { $($file),* }

        impl File {
            pub const ALL: &[File] = &[$(File::$file),*];

            pub fn name(self) -> &'static str {
                match self { $(File::$file => $name),* }
            }
        }
    };
}

files! {
    Temp "r" Input "v" Output "o" IndexableTemp "x" Literal "l" DoubleLiteral "d" Sampler "s"
    Resource "t" ConstantBuffer "cb" ImmediateBuffer "icb" Label "label" PrimitiveId "vPrim"
    Depth "oDepth" Null "null" Rasterizer "rasterizer" OutputCoverage "oMask" Stream "m"
    FunctionBody "fb" FunctionTable "ft" Interface "fp" FunctionInput "fi" FunctionOutput "fo"
    ControlPointId "vOutputControlPointID" ForkInstance "vForkInstanceID"
    JoinInstance "vJoinInstanceID" InputControlPoint "vicp" OutputControlPoint "vocp"
    PatchConstant "vpc" DomainPoint "vDomain" This "this" Uav "u" Shared "g" ThreadId "vThreadID"
    GroupId "vThreadGroupID" ThreadInGroup "vThreadIDInGroup" InputCoverage "vCoverage"
    FlatThreadInGroup "vThreadIDInGroupFlattened" GeometryInstance "vGSInstanceID"
    DepthAtLeast "oDepthGE" DepthAtMost "oDepthLE" CycleCounter "vCycleCounter"
    StencilRef "oStencilRef" InnerCoverage "vInnerCoverage"
}

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Destination,
    Source,
    Declared,
}

impl File {
    /// The components of an operand whose text names none: what fxc writes most often.
    pub fn usual_lanes(self, role: Role) -> Lanes {
        use File::*;
        match (self, role) {
            (Depth | DepthAtLeast | DepthAtMost, _) => Lanes::One,
            (InputCoverage | InnerCoverage, Role::Declared) => Lanes::One,
            (ConstantBuffer, Role::Declared) => Lanes::ALL,
            (_, Role::Declared) => Lanes::None,
            (PrimitiveId | OutputCoverage | StencilRef | ControlPointId, _) => Lanes::One,
            (Temp | Output | IndexableTemp, Role::Destination) => Lanes::Mask(0xf),
            (Temp | Input | IndexableTemp | ConstantBuffer | ImmediateBuffer, _) => Lanes::ALL,
            (Resource | This | InputControlPoint | OutputControlPoint | PatchConstant, _)
            | (DomainPoint | ThreadId | GroupId | ThreadInGroup | CycleCounter, _)
            | (Uav | Shared, Role::Source) => Lanes::ALL,
            _ => Lanes::None,
        }
    }

    /// How many words a literal with these components has.
    pub fn literal_words(self, lanes: Lanes) -> usize {
        match (self, lanes) {
            (File::Literal, Lanes::One) => 1,
            (File::DoubleLiteral, Lanes::One) => 2,
            (File::Literal | File::DoubleLiteral, _) => 4,
            _ => 0,
        }
    }
}

/// Which components an operand has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Lanes {
    None,
    One,
    Mask(u8),
    Swizzle([u8; 4]),
    Select(u8),
}

impl Lanes {
    pub const ALL: Lanes = Lanes::Swizzle([0, 1, 2, 3]);

    /// The component that a source gives for one of the destination's.
    pub fn source(self, component: usize) -> usize {
        match self {
            Lanes::None | Lanes::One => 0,
            Lanes::Mask(_) => component,
            Lanes::Swizzle(order) => order[component].into(),
            Lanes::Select(only) => only.into(),
        }
    }

    /// The components that a destination has, one bit for each.
    pub fn mask(self) -> u8 {
        match self {
            Lanes::Mask(mask) => mask,
            _ => (0..4).fold(0, |mask, component| mask | 1 << self.source(component)),
        }
    }
}

/// The sum of a number and a register's value. It has at least one of the two.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Index {
    pub offset: Option<u32>,
    pub relative: Option<Box<Register>>,
}

impl Index {
    pub fn fixed(&self) -> Option<u32> {
        self.offset.filter(|_| self.relative.is_none())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Register {
    pub file: File,
    pub lanes: Lanes,
    /// At most three.
    pub indices: Vec<Index>,
    /// The words of a literal, then zeros.
    pub literal: [u32; 4],
    pub negate: bool,
    pub absolute: bool,
    /// A position in [`PRECISIONS`](super::fields::PRECISIONS).
    pub precision: u8,
    pub non_uniform: bool,
    /// It has a token for modifiers though it has none.
    pub padded: bool,
}

impl Register {
    /// Registers in the indices of registers.
    pub const DEEPEST: usize = 8;

    pub fn new(file: File, lanes: Lanes) -> Register {
        Register {
            file,
            lanes,
            indices: Vec::new(),
            literal: [0; 4],
            negate: false,
            absolute: false,
            precision: 0,
            non_uniform: false,
            padded: false,
        }
    }

    /// One of its indices, if it has it and that is a plain number.
    pub fn fixed(&self, position: usize) -> Option<u32> {
        self.indices.get(position)?.fixed()
    }

    /// Visits it and each register in its indices.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Register)) {
        visit(self);
        self.indices.iter().flat_map(|index| &index.relative).for_each(|inner| inner.walk(visit));
    }
}

/// Whether untyped bits are likelier a float than an integer. Zero is neither.
pub fn looks_like_float(bits: u32) -> bool {
    (1e-20..1e20).contains(&f32::from_bits(bits).abs())
}
