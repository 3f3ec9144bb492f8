//! The op table. An op is one row: its operands, its result, its effects and its properties.
//!
//! The rows under `core` and `glsl` mean what the SPIR-V and GLSL.std.450 instructions of the same
//! name mean. A row that states no `effects` has all of them.

use serde::{Deserialize, Serialize};

use super::Class::{self, *};
use super::{Access, Effects, Encoding, Isolation, Row};
use crate::Stage::*;

const PURE: Effects = Effects::PURE;
const READS: Effects = Effects::READS;
const WRITES: Effects = Effects::WRITES;
const CONVERGENT: Effects = Effects::CONVERGENT;
const READS_WRITES: Effects = READS.union(WRITES);
/// Subgroup ops also read which invocations are active, which a demotion changes.
const READS_CONVERGENT: Effects = READS.union(CONVERGENT);

const READ: Access = Access::READ;
const WRITE: Access = Access::WRITE;
const UPDATE: Access = READ.union(WRITE);
const ATOMIC: Access = UPDATE.union(Access::ATOMIC);
const QUERY: Access = Access::QUERY;
const INTERPOLATE: Access = READ.union(Access::INTERPOLATE);
const SAMPLE: Access = Access::SAMPLE;
const COMPARE: Access = Access::COMPARE;
const READ_TEXEL: Access = Access::READ_TEXEL;
const WRITE_TEXEL: Access = Access::WRITE_TEXEL;
const ESCAPE: Access = Access::ESCAPE;

macro_rules! encoding {
    (own $op:ident) => {
        Encoding::Own
    };
    (core $op:ident) => {
        Encoding::Core(spirv::Op::$op)
    };
    (glsl $op:ident) => {
        Encoding::Glsl(spirv::GlslStd450Op::$op)
    };
}

macro_rules! ops {
    ($($set:ident {$(
        $(#[$meta:meta])*
        $op:ident ($($operand:expr),*) -> $result:expr $(, $property:ident = $value:expr)*;
    )*})*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Op {
            $($($(#[$meta])* $op,)*)*
            /// Direct3D bytecode. It is raised to the other ops before any pass sees it.
            Dxsa(super::dxsa::Opcode),
        }

        enum Position { $($($op,)*)* }

        static ROWS: &[Row] = &[$($(Row {
            name: stringify!($op),
            encoding: encoding!($set $op),
            operands: &[$($operand),*] as &[Class],
            result: $result,
            $($property: $value,)*
            ..Row::DEFAULT
        },)*)*];

        impl Op {
            /// All but those of the `dxsa` dialect.
            pub const ALL: &[Op] = &[$($(Op::$op,)*)*];

            #[inline]
            pub fn row(self) -> &'static Row {
                match self {
                    $($(Op::$op => &ROWS[Position::$op as usize],)*)*
                    Op::Dxsa(opcode) => opcode.row(),
                }
            }
        }
    };
}

ops! {
    own {
        /// `callee, arguments…`. It has the effects of the callee.
        Call (Rest) -> Results, effects = PURE;
        /// With the value to return, unless the function is void.
        Return (Rest) -> Unit, effects = PURE, ends_block = true;
        /// `opcode, operands…`: a SPIR-V instruction that has no row.
        Opaque (Imm, Rest) -> Results;
        /// `set, number, operands…`: an extended instruction that has no row.
        OpaqueExt (Rest) -> Results;

        // Structured control flow. Values that terminators pass on are parallel copies.

        /// `condition, hint`, with a region for true and one for false. The hint is a
        /// `SelectionControl` mask. The results are what the regions yield.
        If (ScalarBool, Imm) -> Results, effects = PURE, regions = Some(2);
        /// `selector, hint, cases…`, with the labels of each region. Exactly one is the default.
        /// The results are what its breaks pass.
        Switch (ScalarInt, Imm, Rest) -> Results, effects = PURE, regions = None;
        /// `hints…, first values…`, with a body and a continuing region. The body's parameters
        /// are visible in both. The results are what its breaks and its `RepeatIf` pass.
        Loop (Imm, Rest) -> Results, effects = PURE, regions = Some(2);
        /// Ends a region of an `If`.
        Yield (Rest) -> Unit, effects = PURE, ends_block = true;
        /// Leaves the innermost switch or loop body, as in C.
        Break (Rest) -> Unit, effects = PURE, ends_block = true;
        /// Goes from the innermost loop's body to its continuing region, with its parameters.
        Continue (Rest) -> Unit, effects = PURE, ends_block = true;
        /// Ends a region of a `Switch` by going on with the next.
        Fallthrough () -> Unit, effects = PURE, ends_block = true;
        /// Ends a continuing region, with the next values of the body's parameters.
        Repeat (Rest) -> Unit, effects = PURE, ends_block = true;
        /// `condition, next values…, results…`: repeats if true, and leaves the loop if false.
        RepeatIf (ScalarBool, Rest) -> Unit, effects = PURE, ends_block = true;
        /// Runs its region, which takes the operands as parameters and yields the results.
        /// Structuring inlines it, so back ends never see one.
        Scope (Rest) -> Results, effects = PURE, regions = Some(1), isolation = Isolation::All;
        /// `value, fallback arguments…`: runs its first region, which may use anything, if the
        /// value is true, and else its second, which sees only its parameters. Structuring turns
        /// it into an `If`.
        Guard (ScalarBool, Rest) -> Results, effects = PURE, regions = Some(2),
            isolation = Isolation::Region(1);

        // Control flow between blocks, before structuring. An edge is `block, arguments…`.

        /// `edge`
        Branch (Rest) -> Unit, effects = PURE, ends_block = true;
        /// `condition, edge if true, edge if false`
        CondBranch (ScalarBool, Rest) -> Unit, effects = PURE, ends_block = true;
        /// `selector, cases, edge, cases, edge…`
        SwitchBranch (ScalarInt, Rest) -> Unit, effects = PURE, ends_block = true;
        /// `merge block, hint`, just before a branch.
        SelectionMerge (Rest) -> Unit;
        /// `merge block, continue block, hints…`, just before a branch.
        LoopMerge (Rest) -> Unit;
    }

    core {
        // Memory
        /// `storage class`, then the initializer if there is one.
        Variable (Imm, Rest) -> Any, effects = PURE;
        Load (Ptr(READ), Rest) -> Pointee, effects = READS;
        Store (Ptr(WRITE), Pointee, Rest) -> Unit, effects = WRITES;
        CopyMemory (Ptr(WRITE), Ptr(READ), Rest) -> Unit, effects = PURE, expands = &[Op::Load, Op::Store];
        AccessChain (Base, Rest) -> Any, effects = PURE;
        InBoundsAccessChain (Base, Rest) -> Any, effects = PURE;
        PtrAccessChain (Base, ScalarInt, Rest) -> Any, effects = PURE;
        InBoundsPtrAccessChain (Base, ScalarInt, Rest) -> Any, effects = PURE;
        ArrayLength (Ptr(QUERY), Imm) -> ScalarInt, effects = PURE;
        ImageTexelPointer (Base, Int, ScalarInt) -> Any, effects = PURE;
        PtrEqual (Ptr(ESCAPE), Ptr(ESCAPE)) -> ScalarBool, effects = PURE;
        PtrNotEqual (Ptr(ESCAPE), Ptr(ESCAPE)) -> ScalarBool, effects = PURE;
        PtrDiff (Ptr(ESCAPE), Ptr(ESCAPE)) -> ScalarInt, effects = PURE;
        ConvertPtrToU (Ptr(ESCAPE)) -> ScalarInt, effects = PURE;
        ConvertUToPtr (ScalarInt) -> Any, effects = PURE;

        // Composites
        CopyObject (Base) -> First, effects = PURE;
        CopyLogical (Any) -> Any, effects = PURE;
        CompositeConstruct (Rest) -> Any, effects = PURE;
        CompositeExtract (Any, Rest) -> Any, effects = PURE;
        CompositeInsert (Any, Same, Rest) -> Any, effects = PURE;
        VectorExtractDynamic (Vector, ScalarInt) -> Lanes, effects = PURE;
        VectorInsertDynamic (Same, Component, ScalarInt) -> Vector, effects = PURE;
        VectorShuffle (Vector, Vector, Rest) -> Vector, effects = PURE;
        Select (Bool, Same, Same) -> Any, effects = PURE;

        // Conversions
        ConvertFToU (FloatLanes) -> Int, effects = PURE;
        ConvertFToS (FloatLanes) -> Int, effects = PURE;
        ConvertSToF (IntLanes) -> Float, effects = PURE;
        ConvertUToF (IntLanes) -> Float, effects = PURE;
        UConvert (IntLanes) -> Int, effects = PURE;
        SConvert (IntLanes) -> Int, effects = PURE;
        SatConvertSToU (IntLanes) -> Int, effects = PURE;
        SatConvertUToS (IntLanes) -> Int, effects = PURE;
        FConvert (FloatLanes) -> Float, effects = PURE;
        QuantizeToF16 (Same) -> Float, effects = PURE;
        Bitcast (Any) -> Any, effects = PURE;

        // Integers
        SNegate (IntLike) -> Int, effects = PURE;
        Not (IntLike) -> Int, effects = PURE;
        IAdd (IntLike, IntLike) -> Int, effects = PURE;
        ISub (IntLike, IntLike) -> Int, effects = PURE;
        IMul (IntLike, IntLike) -> Int, effects = PURE;
        UDiv (IntLike, IntLike) -> Int, effects = PURE;
        SDiv (IntLike, IntLike) -> Int, effects = PURE;
        UMod (IntLike, IntLike) -> Int, effects = PURE;
        SRem (IntLike, IntLike) -> Int, effects = PURE;
        SMod (IntLike, IntLike) -> Int, effects = PURE;
        BitwiseOr (IntLike, IntLike) -> Int, effects = PURE;
        BitwiseXor (IntLike, IntLike) -> Int, effects = PURE;
        BitwiseAnd (IntLike, IntLike) -> Int, effects = PURE;
        ShiftRightLogical (IntLike, IntLanes) -> Int, effects = PURE;
        ShiftRightArithmetic (IntLike, IntLanes) -> Int, effects = PURE;
        ShiftLeftLogical (IntLike, IntLanes) -> Int, effects = PURE;
        IAddCarry (Int, First) -> Struct, effects = PURE;
        ISubBorrow (Int, First) -> Struct, effects = PURE;
        UMulExtended (Int, First) -> Struct, effects = PURE;
        SMulExtended (Int, First) -> Struct, effects = PURE;
        BitFieldInsert (Same, Same, ScalarInt, ScalarInt) -> Int, effects = PURE;
        BitFieldSExtract (Same, ScalarInt, ScalarInt) -> Int, effects = PURE;
        BitFieldUExtract (Same, ScalarInt, ScalarInt) -> Int, effects = PURE;
        BitReverse (Same) -> Int, effects = PURE;
        BitCount (IntLanes) -> Int, effects = PURE;
        SDot (Int, IntLikeFirst, Rest) -> ScalarInt, effects = PURE;
        UDot (Int, IntLikeFirst, Rest) -> ScalarInt, effects = PURE;
        SUDot (Int, IntLikeFirst, Rest) -> ScalarInt, effects = PURE;
        SDotAccSat (Int, IntLikeFirst, Same, Rest) -> ScalarInt, effects = PURE;
        UDotAccSat (Int, IntLikeFirst, Same, Rest) -> ScalarInt, effects = PURE;
        SUDotAccSat (Int, IntLikeFirst, Same, Rest) -> ScalarInt, effects = PURE;

        // Floats and matrices
        FNegate (Same) -> Float, effects = PURE;
        FAdd (Same, Same) -> Float, effects = PURE;
        FSub (Same, Same) -> Float, effects = PURE;
        FMul (Same, Same) -> Float, effects = PURE;
        FDiv (Same, Same) -> Float, effects = PURE;
        FRem (Same, Same) -> Float, effects = PURE;
        FMod (Same, Same) -> Float, effects = PURE;
        FmaKHR (Same, Same, Same) -> Float, effects = PURE;
        Dot (Vector, First) -> ScalarFloat, effects = PURE;
        VectorTimesScalar (Same, Component) -> Float, effects = PURE;
        MatrixTimesScalar (Same, Component) -> Any, effects = PURE;
        VectorTimesMatrix (Vector, Matrix) -> Float, effects = PURE;
        MatrixTimesVector (Matrix, Vector) -> Float, effects = PURE;
        MatrixTimesMatrix (Matrix, Matrix) -> Matrix, effects = PURE;
        OuterProduct (Vector, Vector) -> Matrix, effects = PURE;
        Transpose (Matrix) -> Matrix, effects = PURE;

        // Booleans and comparisons
        Any (Bool) -> ScalarBool, effects = PURE;
        All (Bool) -> ScalarBool, effects = PURE;
        LogicalNot (Same) -> Bool, effects = PURE;
        LogicalEqual (Same, Same) -> Bool, effects = PURE;
        LogicalNotEqual (Same, Same) -> Bool, effects = PURE;
        LogicalOr (Same, Same) -> Bool, effects = PURE;
        LogicalAnd (Same, Same) -> Bool, effects = PURE;
        IEqual (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        INotEqual (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        UGreaterThan (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        SGreaterThan (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        UGreaterThanEqual (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        SGreaterThanEqual (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        ULessThan (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        SLessThan (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        ULessThanEqual (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        SLessThanEqual (IntLanes, IntLikeFirst) -> Bool, effects = PURE;
        IsNan (FloatLanes) -> Bool, effects = PURE;
        IsInf (FloatLanes) -> Bool, effects = PURE;
        FOrdEqual (FloatLanes, First) -> Bool, effects = PURE;
        FUnordEqual (FloatLanes, First) -> Bool, effects = PURE;
        FOrdNotEqual (FloatLanes, First) -> Bool, effects = PURE;
        FUnordNotEqual (FloatLanes, First) -> Bool, effects = PURE;
        FOrdLessThan (FloatLanes, First) -> Bool, effects = PURE;
        FUnordLessThan (FloatLanes, First) -> Bool, effects = PURE;
        FOrdGreaterThan (FloatLanes, First) -> Bool, effects = PURE;
        FUnordGreaterThan (FloatLanes, First) -> Bool, effects = PURE;
        FOrdLessThanEqual (FloatLanes, First) -> Bool, effects = PURE;
        FUnordLessThanEqual (FloatLanes, First) -> Bool, effects = PURE;
        FOrdGreaterThanEqual (FloatLanes, First) -> Bool, effects = PURE;
        FUnordGreaterThanEqual (FloatLanes, First) -> Bool, effects = PURE;

        // Images. `Rest` is an `ImageOperands` mask with its operands.
        SampledImage (Base, Sampler) -> Any, effects = PURE;
        Image (Base) -> Any, effects = PURE;
        ImageSampleImplicitLod (Sampled(SAMPLE), Float, Rest) -> Lanes, effects = CONVERGENT,
            takes_derivatives = true;
        ImageSampleProjImplicitLod (Sampled(SAMPLE), Float, Rest) -> Lanes, effects = CONVERGENT,
            takes_derivatives = true;
        ImageSampleExplicitLod (Sampled(SAMPLE), Lanes, Rest) -> Lanes, effects = PURE;
        ImageSampleProjExplicitLod (Sampled(SAMPLE), Lanes, Rest) -> Lanes, effects = PURE;
        ImageSampleDrefImplicitLod (Sampled(COMPARE), Float, ScalarFloat, Rest) -> Lanes, effects = CONVERGENT,
            takes_derivatives = true;
        ImageSampleProjDrefImplicitLod (Sampled(COMPARE), Float, ScalarFloat, Rest) -> Lanes, effects = CONVERGENT,
            takes_derivatives = true;
        ImageSampleDrefExplicitLod (Sampled(COMPARE), Float, ScalarFloat, Rest) -> Lanes, effects = PURE;
        ImageSampleProjDrefExplicitLod (Sampled(COMPARE), Float, ScalarFloat, Rest) -> Lanes, effects = PURE;
        ImageDrefGather (Sampled(COMPARE), Float, ScalarFloat, Rest) -> Lanes, effects = PURE;
        ImageGather (Sampled(SAMPLE), Float, ScalarInt, Rest) -> Lanes, effects = PURE;
        ImageFetch (Image(READ_TEXEL), Int, Rest) -> Lanes, effects = PURE;
        ImageRead (Image(READ_TEXEL), Lanes, Rest) -> Lanes, effects = READS;
        ImageWrite (Image(WRITE_TEXEL), Lanes, Lanes, Rest) -> Unit, effects = WRITES;
        ImageQuerySizeLod (Image(QUERY), ScalarInt) -> Int, effects = PURE;
        ImageQuerySize (Image(QUERY)) -> Int, effects = PURE;
        ImageQueryLevels (Image(QUERY)) -> ScalarInt, effects = PURE;
        ImageQuerySamples (Image(QUERY)) -> ScalarInt, effects = PURE;
        ImageQueryLod (Sampled(QUERY), Float) -> Floats(2), effects = CONVERGENT,
            takes_derivatives = true;
        ImageSparseSampleImplicitLod (Sampled(SAMPLE), Float, Rest) -> Struct, effects = CONVERGENT,
            takes_derivatives = true;
        ImageSparseSampleExplicitLod (Sampled(SAMPLE), Float, Rest) -> Struct, effects = PURE;
        ImageSparseSampleDrefImplicitLod (Sampled(COMPARE), Float, ScalarFloat, Rest) -> Struct, effects = CONVERGENT,
            takes_derivatives = true;
        ImageSparseSampleDrefExplicitLod (Sampled(COMPARE), Float, ScalarFloat, Rest) -> Struct, effects = PURE;
        ImageSparseDrefGather (Sampled(COMPARE), Float, ScalarFloat, Rest) -> Struct, effects = PURE;
        ImageSparseGather (Sampled(SAMPLE), Float, ScalarInt, Rest) -> Struct, effects = PURE;
        ImageSparseFetch (Image(READ_TEXEL), Int, Rest) -> Struct, effects = PURE;
        ImageSparseRead (Image(READ_TEXEL), Int, Rest) -> Struct, effects = READS;
        ImageSparseTexelsResident (ScalarInt) -> ScalarBool, effects = PURE;

        // Derivatives
        DPdx (Same) -> Float, effects = CONVERGENT, takes_derivatives = true;
        DPdy (Same) -> Float, effects = CONVERGENT, takes_derivatives = true;
        Fwidth (Same) -> Float, effects = CONVERGENT, takes_derivatives = true;
        DPdxFine (Same) -> Float, effects = CONVERGENT, takes_derivatives = true;
        DPdyFine (Same) -> Float, effects = CONVERGENT, takes_derivatives = true;
        FwidthFine (Same) -> Float, effects = CONVERGENT, takes_derivatives = true;
        DPdxCoarse (Same) -> Float, effects = CONVERGENT, takes_derivatives = true;
        DPdyCoarse (Same) -> Float, effects = CONVERGENT, takes_derivatives = true;
        FwidthCoarse (Same) -> Float, effects = CONVERGENT, takes_derivatives = true;

        // Atomics. After the pointer come the scope and the memory semantics.
        AtomicLoad (Ptr(ATOMIC), ScalarInt, ScalarInt) -> Pointee, effects = READS_WRITES;
        AtomicIIncrement (Ptr(ATOMIC), ScalarInt, ScalarInt) -> Pointee, effects = READS_WRITES;
        AtomicIDecrement (Ptr(ATOMIC), ScalarInt, ScalarInt) -> Pointee, effects = READS_WRITES;
        AtomicStore (Ptr(ATOMIC), ScalarInt, ScalarInt, Pointee) -> Unit, effects = READS_WRITES;
        AtomicCompareExchange (Ptr(ATOMIC), ScalarInt, ScalarInt, ScalarInt, Same, Same) -> Pointee, effects = READS_WRITES;
        AtomicExchange (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicIAdd (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicISub (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicSMin (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicUMin (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicSMax (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicUMax (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicAnd (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicOr (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicXor (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicFAddEXT (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicFMinEXT (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;
        AtomicFMaxEXT (Ptr(ATOMIC), ScalarInt, ScalarInt, Same) -> Pointee, effects = READS_WRITES;

        // Ops that talk to the pipeline. They state no effects, so they have all.
        ControlBarrier (ScalarInt, ScalarInt, ScalarInt) -> Unit;
        MemoryBarrier (ScalarInt, ScalarInt) -> Unit;
        SetMeshOutputsEXT (ScalarInt, ScalarInt) -> Unit, stages = &[Mesh];
        EmitVertex () -> Unit, stages = &[Geometry];
        EndPrimitive () -> Unit, stages = &[Geometry];
        BeginInvocationInterlockEXT () -> Unit, stages = &[Fragment];
        EndInvocationInterlockEXT () -> Unit, stages = &[Fragment];
        DemoteToHelperInvocation () -> Unit, stages = &[Fragment];
        EmitStreamVertex (ScalarInt) -> Unit, stages = &[Geometry];
        EndStreamPrimitive (ScalarInt) -> Unit, stages = &[Geometry];
        IsHelperInvocationEXT () -> ScalarBool, stages = &[Fragment];
        ReadClockKHR (ScalarInt) -> Int;
        TraceRayKHR (Any, ScalarInt, ScalarInt, ScalarInt, ScalarInt, ScalarInt, Floats(3),
            ScalarFloat, Floats(3), ScalarFloat, Ptr(UPDATE)) -> Unit,
            stages = &[RayGen, RayClosestHit, RayMiss];
        ExecuteCallableKHR (ScalarInt, Ptr(UPDATE)) -> Unit,
            stages = &[RayGen, RayClosestHit, RayMiss, RayCallable];
        ReportIntersectionKHR (ScalarFloat, ScalarInt) -> ScalarBool, stages = &[RayIntersection];
        Kill () -> Unit, ends_block = true, stages = &[Fragment];
        TerminateInvocation () -> Unit, ends_block = true, stages = &[Fragment];
        IgnoreIntersectionKHR () -> Unit, ends_block = true, stages = &[RayAnyHit];
        TerminateRayKHR () -> Unit, ends_block = true, stages = &[RayAnyHit];
        EmitMeshTasksEXT (ScalarInt, ScalarInt, ScalarInt, Rest) -> Unit, ends_block = true,
            stages = &[Task];
        Unreachable () -> Unit, effects = PURE, ends_block = true;

        // Subgroups. The first operand is the scope, and an `Imm` is a `GroupOperation`.
        GroupNonUniformElect (ScalarInt) -> ScalarBool, effects = READS_CONVERGENT;
        GroupNonUniformAll (ScalarInt, Same) -> ScalarBool, effects = READS_CONVERGENT;
        GroupNonUniformAny (ScalarInt, Same) -> ScalarBool, effects = READS_CONVERGENT;
        GroupNonUniformAllEqual (ScalarInt, Lanes) -> ScalarBool, effects = READS_CONVERGENT;
        GroupNonUniformBroadcastFirst (ScalarInt, Same) -> Lanes, effects = READS_CONVERGENT;
        GroupNonUniformBroadcast (ScalarInt, Same, ScalarInt) -> Lanes, effects = READS_CONVERGENT;
        GroupNonUniformShuffle (ScalarInt, Same, ScalarInt) -> Lanes, effects = READS_CONVERGENT;
        GroupNonUniformShuffleXor (ScalarInt, Same, ScalarInt) -> Lanes, effects = READS_CONVERGENT;
        GroupNonUniformShuffleUp (ScalarInt, Same, ScalarInt) -> Lanes, effects = READS_CONVERGENT;
        GroupNonUniformShuffleDown (ScalarInt, Same, ScalarInt) -> Lanes, effects = READS_CONVERGENT;
        GroupNonUniformQuadBroadcast (ScalarInt, Same, ScalarInt) -> Lanes, effects = READS_CONVERGENT;
        GroupNonUniformQuadSwap (ScalarInt, Same, ScalarInt) -> Lanes, effects = READS_CONVERGENT;
        GroupNonUniformRotateKHR (ScalarInt, Same, ScalarInt, Rest) -> Lanes, effects = READS_CONVERGENT;
        GroupNonUniformBallot (ScalarInt, ScalarBool) -> Ints(4), effects = READS_CONVERGENT;
        GroupNonUniformInverseBallot (ScalarInt, Ints(4)) -> ScalarBool, effects = READS_CONVERGENT;
        GroupNonUniformBallotBitExtract (ScalarInt, Ints(4), ScalarInt) -> ScalarBool, effects = READS_CONVERGENT;
        GroupNonUniformBallotBitCount (ScalarInt, Imm, Ints(4)) -> ScalarInt, effects = READS_CONVERGENT;
        GroupNonUniformBallotFindLSB (ScalarInt, Ints(4)) -> ScalarInt, effects = READS_CONVERGENT;
        GroupNonUniformBallotFindMSB (ScalarInt, Ints(4)) -> ScalarInt, effects = READS_CONVERGENT;
        GroupNonUniformIAdd (ScalarInt, Imm, Same, Rest) -> Int, effects = READS_CONVERGENT;
        GroupNonUniformIMul (ScalarInt, Imm, Same, Rest) -> Int, effects = READS_CONVERGENT;
        GroupNonUniformSMin (ScalarInt, Imm, Same, Rest) -> Int, effects = READS_CONVERGENT;
        GroupNonUniformUMin (ScalarInt, Imm, Same, Rest) -> Int, effects = READS_CONVERGENT;
        GroupNonUniformSMax (ScalarInt, Imm, Same, Rest) -> Int, effects = READS_CONVERGENT;
        GroupNonUniformUMax (ScalarInt, Imm, Same, Rest) -> Int, effects = READS_CONVERGENT;
        GroupNonUniformBitwiseAnd (ScalarInt, Imm, Same, Rest) -> Int, effects = READS_CONVERGENT;
        GroupNonUniformBitwiseOr (ScalarInt, Imm, Same, Rest) -> Int, effects = READS_CONVERGENT;
        GroupNonUniformBitwiseXor (ScalarInt, Imm, Same, Rest) -> Int, effects = READS_CONVERGENT;
        GroupNonUniformFAdd (ScalarInt, Imm, Same, Rest) -> Float, effects = READS_CONVERGENT;
        GroupNonUniformFMul (ScalarInt, Imm, Same, Rest) -> Float, effects = READS_CONVERGENT;
        GroupNonUniformFMin (ScalarInt, Imm, Same, Rest) -> Float, effects = READS_CONVERGENT;
        GroupNonUniformFMax (ScalarInt, Imm, Same, Rest) -> Float, effects = READS_CONVERGENT;
        GroupNonUniformLogicalAnd (ScalarInt, Imm, Same, Rest) -> Bool, effects = READS_CONVERGENT;
        GroupNonUniformLogicalOr (ScalarInt, Imm, Same, Rest) -> Bool, effects = READS_CONVERGENT;
        GroupNonUniformLogicalXor (ScalarInt, Imm, Same, Rest) -> Bool, effects = READS_CONVERGENT;
        GroupNonUniformQuadAllKHR (Same) -> ScalarBool, effects = READS_CONVERGENT;
        GroupNonUniformQuadAnyKHR (Same) -> ScalarBool, effects = READS_CONVERGENT;
        SubgroupAllKHR (Same) -> ScalarBool, effects = READS_CONVERGENT;
        SubgroupAnyKHR (Same) -> ScalarBool, effects = READS_CONVERGENT;
        SubgroupAllEqualKHR (Same) -> ScalarBool, effects = READS_CONVERGENT;
        SubgroupBallotKHR (ScalarBool) -> Ints(4), effects = READS_CONVERGENT;
        SubgroupFirstInvocationKHR (Same) -> Lanes, effects = READS_CONVERGENT;
        SubgroupReadInvocationKHR (Same, ScalarInt) -> Lanes, effects = READS_CONVERGENT;

        // Ray queries
        ConvertUToAccelerationStructureKHR (Int) -> Any, effects = PURE;
        RayQueryInitializeKHR (Ptr(UPDATE), Any, ScalarInt, ScalarInt, Floats(3), ScalarFloat,
            Floats(3), ScalarFloat) -> Unit, effects = READS_WRITES;
        RayQueryTerminateKHR (Ptr(UPDATE)) -> Unit, effects = READS_WRITES;
        RayQueryConfirmIntersectionKHR (Ptr(UPDATE)) -> Unit, effects = READS_WRITES;
        RayQueryGenerateIntersectionKHR (Ptr(UPDATE), ScalarFloat) -> Unit, effects = READS_WRITES;
        RayQueryProceedKHR (Ptr(UPDATE)) -> ScalarBool, effects = READS_WRITES;
        RayQueryGetRayTMinKHR (Ptr(READ)) -> ScalarFloat, effects = READS;
        RayQueryGetRayFlagsKHR (Ptr(READ)) -> ScalarInt, effects = READS;
        RayQueryGetWorldRayDirectionKHR (Ptr(READ)) -> Floats(3), effects = READS;
        RayQueryGetWorldRayOriginKHR (Ptr(READ)) -> Floats(3), effects = READS;
        RayQueryGetIntersectionCandidateAABBOpaqueKHR (Ptr(READ)) -> ScalarBool, effects = READS;
        RayQueryGetIntersectionTypeKHR (Ptr(READ), ScalarInt) -> ScalarInt, effects = READS;
        RayQueryGetIntersectionInstanceCustomIndexKHR (Ptr(READ), ScalarInt) -> ScalarInt, effects = READS;
        RayQueryGetIntersectionInstanceIdKHR (Ptr(READ), ScalarInt) -> ScalarInt, effects = READS;
        RayQueryGetIntersectionGeometryIndexKHR (Ptr(READ), ScalarInt) -> ScalarInt, effects = READS;
        RayQueryGetIntersectionPrimitiveIndexKHR (Ptr(READ), ScalarInt) -> ScalarInt, effects = READS;
        RayQueryGetIntersectionTKHR (Ptr(READ), ScalarInt) -> ScalarFloat, effects = READS;
        RayQueryGetIntersectionBarycentricsKHR (Ptr(READ), ScalarInt) -> Floats(2), effects = READS;
        RayQueryGetIntersectionFrontFaceKHR (Ptr(READ), ScalarInt) -> ScalarBool, effects = READS;
        RayQueryGetIntersectionObjectRayDirectionKHR (Ptr(READ), ScalarInt) -> Floats(3), effects = READS;
        RayQueryGetIntersectionObjectRayOriginKHR (Ptr(READ), ScalarInt) -> Floats(3), effects = READS;
        RayQueryGetIntersectionObjectToWorldKHR (Ptr(READ), ScalarInt) -> Matrix, effects = READS;
        RayQueryGetIntersectionWorldToObjectKHR (Ptr(READ), ScalarInt) -> Matrix, effects = READS;
        RayQueryGetIntersectionTriangleVertexPositionsKHR (Ptr(READ), ScalarInt) -> Any, effects = READS;
        RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR (Ptr(READ), ScalarInt)
            -> ScalarInt, effects = READS;

        // Cooperative matrices
        CooperativeMatrixLoadKHR (Ptr(READ), ScalarInt, Rest) -> Any, effects = READS_CONVERGENT;
        CooperativeMatrixStoreKHR (Ptr(WRITE), Any, ScalarInt, Rest) -> Unit;
        CooperativeMatrixMulAddKHR (Any, Any, Any, Rest) -> Any, effects = CONVERGENT;
        CooperativeMatrixLengthKHR (Rest) -> ScalarInt, effects = PURE;
    }

    glsl {
        Round (Same) -> Float, effects = PURE;
        RoundEven (Same) -> Float, effects = PURE;
        Trunc (Same) -> Float, effects = PURE;
        FAbs (Same) -> Float, effects = PURE;
        FSign (Same) -> Float, effects = PURE;
        Floor (Same) -> Float, effects = PURE;
        Ceil (Same) -> Float, effects = PURE;
        Fract (Same) -> Float, effects = PURE;
        Radians (Same) -> Float, effects = PURE;
        Degrees (Same) -> Float, effects = PURE;
        Sin (Same) -> Float, effects = PURE;
        Cos (Same) -> Float, effects = PURE;
        Tan (Same) -> Float, effects = PURE;
        Asin (Same) -> Float, effects = PURE;
        Acos (Same) -> Float, effects = PURE;
        Atan (Same) -> Float, effects = PURE;
        Sinh (Same) -> Float, effects = PURE;
        Cosh (Same) -> Float, effects = PURE;
        Tanh (Same) -> Float, effects = PURE;
        Asinh (Same) -> Float, effects = PURE;
        Acosh (Same) -> Float, effects = PURE;
        Atanh (Same) -> Float, effects = PURE;
        Exp (Same) -> Float, effects = PURE;
        Log (Same) -> Float, effects = PURE;
        Exp2 (Same) -> Float, effects = PURE;
        Log2 (Same) -> Float, effects = PURE;
        Sqrt (Same) -> Float, effects = PURE;
        InverseSqrt (Same) -> Float, effects = PURE;
        Normalize (Same) -> Float, effects = PURE;
        Atan2 (Same, Same) -> Float, effects = PURE;
        Pow (Same, Same) -> Float, effects = PURE;
        FMin (Same, Same) -> Float, effects = PURE;
        FMax (Same, Same) -> Float, effects = PURE;
        NMin (Same, Same) -> Float, effects = PURE;
        NMax (Same, Same) -> Float, effects = PURE;
        Step (Same, Same) -> Float, effects = PURE;
        Reflect (Same, Same) -> Float, effects = PURE;
        FClamp (Same, Same, Same) -> Float, effects = PURE;
        NClamp (Same, Same, Same) -> Float, effects = PURE;
        FMix (Same, Same, Same) -> Float, effects = PURE;
        SmoothStep (Same, Same, Same) -> Float, effects = PURE;
        Fma (Same, Same, Same) -> Float, effects = PURE;
        FaceForward (Same, Same, Same) -> Float, effects = PURE;
        Cross (Same, Same) -> Floats(3), effects = PURE;
        Refract (Same, Same, ScalarFloat) -> Float, effects = PURE;
        Length (Float) -> ScalarFloat, effects = PURE;
        Distance (Float, First) -> ScalarFloat, effects = PURE;
        Determinant (Matrix) -> ScalarFloat, effects = PURE;
        MatrixInverse (Same) -> Matrix, effects = PURE;
        ModfStruct (Float) -> Struct, effects = PURE;
        FrexpStruct (Float) -> Struct, effects = PURE;
        Modf (Same, Ptr(WRITE)) -> Float, effects = PURE, expands = &[Op::ModfStruct, Op::Store];
        Frexp (Same, Ptr(WRITE)) -> Float, effects = PURE, expands = &[Op::FrexpStruct, Op::Store];
        Ldexp (Same, IntLanes) -> Float, effects = PURE;
        SAbs (IntLike) -> Int, effects = PURE;
        SSign (IntLike) -> Int, effects = PURE;
        FindILsb (IntLike) -> Int, effects = PURE;
        FindSMsb (IntLike) -> Int, effects = PURE;
        FindUMsb (IntLike) -> Int, effects = PURE;
        UMin (IntLike, IntLike) -> Int, effects = PURE;
        SMin (IntLike, IntLike) -> Int, effects = PURE;
        UMax (IntLike, IntLike) -> Int, effects = PURE;
        SMax (IntLike, IntLike) -> Int, effects = PURE;
        UClamp (IntLike, IntLike, IntLike) -> Int, effects = PURE;
        SClamp (IntLike, IntLike, IntLike) -> Int, effects = PURE;
        PackSnorm4x8 (Floats(4)) -> ScalarInt, effects = PURE;
        PackUnorm4x8 (Floats(4)) -> ScalarInt, effects = PURE;
        PackSnorm2x16 (Floats(2)) -> ScalarInt, effects = PURE;
        PackUnorm2x16 (Floats(2)) -> ScalarInt, effects = PURE;
        PackHalf2x16 (Floats(2)) -> ScalarInt, effects = PURE;
        PackDouble2x32 (Ints(2)) -> ScalarFloat, effects = PURE;
        UnpackSnorm4x8 (ScalarInt) -> Floats(4), effects = PURE;
        UnpackUnorm4x8 (ScalarInt) -> Floats(4), effects = PURE;
        UnpackSnorm2x16 (ScalarInt) -> Floats(2), effects = PURE;
        UnpackUnorm2x16 (ScalarInt) -> Floats(2), effects = PURE;
        UnpackHalf2x16 (ScalarInt) -> Floats(2), effects = PURE;
        UnpackDouble2x32 (ScalarFloat) -> Ints(2), effects = PURE;
        InterpolateAtCentroid (Ptr(INTERPOLATE)) -> Pointee, effects = CONVERGENT,
            stages = &[Fragment];
        InterpolateAtSample (Ptr(INTERPOLATE), ScalarInt) -> Pointee, effects = CONVERGENT,
            stages = &[Fragment];
        InterpolateAtOffset (Ptr(INTERPOLATE), Floats(2)) -> Pointee, effects = CONVERGENT,
            stages = &[Fragment];
    }
}
