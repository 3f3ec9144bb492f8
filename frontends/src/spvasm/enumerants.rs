//! Looks up instructions, enumerants and masks by the names that the specification gives them.

use std::sync::LazyLock;

use bitflags::Flags;
use rspirv::dr::Operand;
use rspirv::grammar::{
    self, ExtInstOp, Instruction, InstructionTable, LogicalOperand, OperandKind, OperandQuantifier,
};
use rustc_hash::FxHashMap;

/// The tables hold one name for each instruction and mask bit. Its aliases differ in these.
const VENDORS: [&str; 7] = ["KHR", "EXT", "NV", "GOOGLE", "INTEL", "ALTERA", "ARM"];

fn stem(name: &str) -> &str {
    VENDORS.iter().find_map(|vendor| name.strip_suffix(vendor)).unwrap_or(name)
}

/// Takes the name without its `Op`.
pub fn instruction(name: &str) -> Option<&'static Instruction<'static>> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Instruction>> =
        LazyLock::new(|| grammar::INSTRUCTION_TABLE.iter().map(|row| (row.opname, row)).collect());
    BY_NAME.get(name).copied().or_else(|| {
        let mut rows = grammar::INSTRUCTION_TABLE.iter();
        rows.find(|row| stem(name) != name && stem(row.opname) == stem(name))
    })
}

pub fn extended_set(name: &str) -> Option<&'static InstructionTable<ExtInstOp>> {
    // Some sets have their revision at the end of their name.
    grammar::ext_inst_table(name).or_else(|| grammar::ext_inst_table(name.rsplit_once('.')?.0))
}

/// An enumerant's or mask's word, and the operands that must follow it.
type Parsed = (u32, Vec<LogicalOperand>);

fn mask<F: Flags<Bits = u32> + Copy + Into<Operand>>(text: &str) -> Option<Parsed> {
    let mut mask = F::empty();
    for name in text.split('|').filter(|name| *name != "None") {
        let spelled = |flag: &&bitflags::Flag<F>| {
            let known = flag.name().replace('_', "");
            known.eq_ignore_ascii_case(name) || stem(&known).eq_ignore_ascii_case(stem(name))
        };
        mask.insert(*F::FLAGS.iter().find(spelled)?.value());
    }
    // The operands come in the order of their bits, which rspirv does not keep.
    let bits = (0..32).map(|bit| mask.bits() & 1 << bit).filter(|bit| *bit != 0);
    let operands = bits.flat_map(|bit| F::from_bits_retain(bit).into().additional_operands());
    Some((mask.bits(), operands.collect()))
}

pub fn parse(kind: OperandKind, text: &str) -> Option<Parsed> {
    macro_rules! kinds {
        (masks: $($mask:ident)*; values: $($value:ident)*) => {
            match kind {
                $(OperandKind::$mask => mask::<spirv::$mask>(text),)*
                $(OperandKind::$value => {
                    // Rust names cannot start with a digit, so `2D` is `Dim2D`.
                    let value: spirv::$value =
                        text.parse().or_else(|()| format!("{kind:?}{text}").parse()).ok()?;
                    Some((value as u32, Operand::from(value).additional_operands()))
                })*
                _ => debug_info(kind, text),
            }
        };
    }
    kinds! {
        masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl
            MemorySemantics MemoryAccess KernelProfilingInfo RayFlags FragmentShadingRate
            RawAccessChainOperands CooperativeMatrixOperands CooperativeMatrixReduce
            TensorAddressingOperands MatrixMultiplyAccumulateOperands TensorOperands;
        values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode
            StorageClass Dim SamplerAddressingMode SamplerFilterMode ImageFormat ImageChannelOrder
            ImageChannelDataType FPRoundingMode FPDenormMode QuantizationModes FPOperationMode
            OverflowModes LinkageType AccessQualifier HostAccessQualifier
            FunctionParameterAttribute Decoration BuiltIn Scope GroupOperation KernelEnqueueFlags
            Capability RayQueryIntersection RayQueryCommittedIntersectionType
            RayQueryCandidateIntersectionType PackedVectorFormat CooperativeMatrixLayout
            CooperativeMatrixUse TensorClampMode InitializationModeQualifier LoadCacheControl
            StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding
            CooperativeVectorMatrixLayout ComponentType
    }
}

/// The enumerants of `DebugInfo` and `OpenCL.DebugInfo.100`, of which rspirv has only the kinds.
fn debug_info(kind: OperandKind, text: &str) -> Option<Parsed> {
    const FLAGS: &str = "IsProtected IsPrivate IsLocal IsDefinition FwdDecl Artificial Explicit \
        Prototyped ObjectPointer StaticMember IndirectVariable LValueReference RValueReference \
        IsOptimized IsEnumClass TypePassByValue TypePassByReference";
    const VALUES: [&str; 5] = [
        "Unspecified Address Boolean Float Signed SignedChar Unsigned UnsignedChar",
        "Class Structure Union",
        "ConstType VolatileType RestrictType AtomicType",
        "Deref Plus Minus PlusUconst BitPiece Swap Xderef StackValue Constu Fragment",
        "ImportedModule ImportedDeclaration",
    ];
    let position = |list: &str, name: &str| Some(list.split(' ').position(|n| n == name)? as u32);
    if let Some(value) = VALUES.iter().find_map(|list| position(list, text)) {
        // The older set skips a number before `Float`.
        let skips = matches!(kind, OperandKind::Debuginfo(_))
            && position(VALUES[0], text).is_some_and(|value| value >= 3);
        let count = match text {
            "PlusUconst" | "Constu" => 1,
            "BitPiece" | "Fragment" => 2,
            _ => 0,
        };
        let literal = LogicalOperand {
            kind: OperandKind::LiteralInteger,
            quantifier: OperandQuantifier::One,
        };
        return Some((value + u32::from(skips), vec![literal; count]));
    }
    let mut bits = text.split('|').map(|name| match name {
        "None" => Some(0),
        "FlagIsPublic" => Some(3),
        _ => Some(1 << position(FLAGS, name.strip_prefix("Flag")?)?),
    });
    Some((bits.try_fold(0, |all, bit| Some(all | bit?))?, Vec::new()))
}
