//! The rows of the `dxsa` dialect: one for each instruction and declaration of Direct3D bytecode.
//!
//! A row gives the opcode's number, its name, its destinations, its other operands, and the fields
//! of its first token. The decoder, the encoder, the printer and the parser all go by these.

use serde::{Deserialize, Serialize};

use super::{Class, Effects, Row};
use crate::dxsa::fields::*;
use crate::dxsa::{Form, Kind, Slot};

/// Registers are memory, so even arithmetic reads and writes.
const ON_MEMORY: Effects = Effects::READS.union(Effects::WRITES);
const ON_QUADS: Effects = ON_MEMORY.union(Effects::CONVERGENT);
const ALL: Effects = Effects::all();

const F: Slot = Slot::Value(Kind::Float);
const I: Slot = Slot::Value(Kind::Int);
const U: Slot = Slot::Value(Kind::Uint);
const B: Slot = Slot::Value(Kind::Bool);
const D: Slot = Slot::Value(Kind::Double);
const X: Slot = Slot::Value(Kind::Any);
const H: Slot = Slot::Handle;
const V: Slot = Slot::Declared;
const N: Slot = Slot::Number;
const REAL: Slot = Slot::Real;
const SYSTEM: Slot = Slot::SystemValue;
const TEXEL: Slot = Slot::TexelType;
const SIZE: Slot = Slot::Optional("size");
const SPACE: Slot = Slot::Optional("space");
const LIST: Slot = Slot::List;
const VECTORS: Slot = Slot::Vectors;

macro_rules! dialect {
    ($($effects:ident {$(
        $(#[$meta:meta])*
        $number:literal $op:ident $name:literal ($($out:ident)*) ($($slot:ident)*) $($field:ident)*;
    )*})*) => {
        /// An op of the dialect. In an instruction it stands as [`Op::Dxsa`](crate::Op::Dxsa).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Opcode { $($($(#[$meta])* $op,)*)* }

        static ROWS: &[(Row, Form)] = &[$($((
            Row {
                name: concat!("dxsa.", $name),
                operands: &[Class::Rest],
                effects: $effects,
                ..Row::DEFAULT
            },
            Form {
                number: $number,
                outputs: <[Slot]>::len(&[$($out),*]),
                slots: &[$($out,)* $($slot),*],
                fields: &[$($field),*],
            },
        ),)*)*];

        impl Opcode {
            pub const ALL: &[Opcode] = &[$($(Opcode::$op,)*)*];
        }
    };
}

impl Opcode {
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize].0
    }

    pub fn form(self) -> &'static Form {
        &ROWS[self as usize].1
    }

    /// Whether it reads the pixels beside its own, which must then be running.
    pub fn takes_derivatives(self) -> bool {
        self.row().effects == ON_QUADS
    }
}

dialect! {
    ON_MEMORY {
        54 Mov "mov" (X) (X) SATURATE PRECISE;
        55 Movc "movc" (X) (B X X) SATURATE PRECISE;
        142 Swapc "swapc" (X X) (B X X) PRECISE;

        0 Add "add" (F) (F F) SATURATE PRECISE;
        56 Mul "mul" (F) (F F) SATURATE PRECISE;
        14 Div "div" (F) (F F) SATURATE PRECISE;
        50 Mad "mad" (F) (F F F) SATURATE PRECISE;
        51 Min "min" (F) (F F) SATURATE PRECISE;
        52 Max "max" (F) (F F) SATURATE PRECISE;
        15 Dp2 "dp2" (F) (F F) SATURATE PRECISE;
        16 Dp3 "dp3" (F) (F F) SATURATE PRECISE;
        17 Dp4 "dp4" (F) (F F) SATURATE PRECISE;
        25 Exp "exp" (F) (F) SATURATE PRECISE;
        47 Log "log" (F) (F) SATURATE PRECISE;
        26 Frc "frc" (F) (F) SATURATE PRECISE;
        129 Rcp "rcp" (F) (F) SATURATE PRECISE;
        68 Rsq "rsq" (F) (F) SATURATE PRECISE;
        75 Sqrt "sqrt" (F) (F) SATURATE PRECISE;
        77 Sincos "sincos" (F F) (F) SATURATE PRECISE;
        64 RoundNe "round_ne" (F) (F) SATURATE PRECISE;
        65 RoundNi "round_ni" (F) (F) SATURATE PRECISE;
        66 RoundPi "round_pi" (F) (F) SATURATE PRECISE;
        67 RoundZ "round_z" (F) (F) SATURATE PRECISE;
        24 Eq "eq" (B) (F F) PRECISE;
        57 Ne "ne" (B) (F F) PRECISE;
        49 Lt "lt" (B) (F F) PRECISE;
        29 Ge "ge" (B) (F F) PRECISE;

        30 Iadd "iadd" (I) (I I) PRECISE;
        40 Ineg "ineg" (I) (I) PRECISE;
        38 Imul "imul" (I I) (I I) PRECISE;
        81 Umul "umul" (U U) (U U) PRECISE;
        35 Imad "imad" (I) (I I I) PRECISE;
        82 Umad "umad" (U) (U U U) PRECISE;
        78 Udiv "udiv" (U U) (U U) PRECISE;
        132 Uaddc "uaddc" (U U) (U U) PRECISE;
        133 Usubb "usubb" (U U) (U U) PRECISE;
        37 Imin "imin" (I) (I I) PRECISE;
        36 Imax "imax" (I) (I I) PRECISE;
        84 Umin "umin" (U) (U U) PRECISE;
        83 Umax "umax" (U) (U U) PRECISE;
        213 Msad "msad" (U) (U U U) PRECISE;
        32 Ieq "ieq" (B) (I I) PRECISE;
        39 Ine "ine" (B) (I I) PRECISE;
        34 Ilt "ilt" (B) (I I) PRECISE;
        33 Ige "ige" (B) (I I) PRECISE;
        79 Ult "ult" (B) (U U) PRECISE;
        80 Uge "uge" (B) (U U) PRECISE;

        1 And "and" (U) (U U) PRECISE;
        60 Or "or" (U) (U U) PRECISE;
        87 Xor "xor" (U) (U U) PRECISE;
        59 Not "not" (U) (U) PRECISE;
        41 Ishl "ishl" (I) (I U) PRECISE;
        42 Ishr "ishr" (I) (I U) PRECISE;
        85 Ushr "ushr" (U) (U U) PRECISE;
        134 Countbits "countbits" (U) (U) PRECISE;
        135 FirstbitHi "firstbit_hi" (U) (U) PRECISE;
        136 FirstbitLo "firstbit_lo" (U) (U) PRECISE;
        137 FirstbitShi "firstbit_shi" (I) (I) PRECISE;
        138 Ubfe "ubfe" (U) (U U U) PRECISE;
        139 Ibfe "ibfe" (I) (U U I) PRECISE;
        140 Bfi "bfi" (U) (U U U U) PRECISE;
        141 Bfrev "bfrev" (U) (U) PRECISE;

        27 Ftoi "ftoi" (I) (F) PRECISE;
        28 Ftou "ftou" (U) (F) PRECISE;
        43 Itof "itof" (F) (I) SATURATE PRECISE;
        86 Utof "utof" (F) (U) SATURATE PRECISE;
        130 F32tof16 "f32tof16" (U) (F) PRECISE;
        131 F16tof32 "f16tof32" (F) (U) SATURATE PRECISE;

        199 Dmov "dmov" (D) (D) SATURATE PRECISE;
        200 Dmovc "dmovc" (D) (B D D) SATURATE PRECISE;
        191 Dadd "dadd" (D) (D D) SATURATE PRECISE;
        194 Dmul "dmul" (D) (D D) SATURATE PRECISE;
        210 Ddiv "ddiv" (D) (D D) SATURATE PRECISE;
        211 Dfma "dfma" (D) (D D D) SATURATE PRECISE;
        212 Drcp "drcp" (D) (D) SATURATE PRECISE;
        193 Dmin "dmin" (D) (D D) SATURATE PRECISE;
        192 Dmax "dmax" (D) (D D) SATURATE PRECISE;
        195 Deq "deq" (B) (D D) PRECISE;
        198 Dne "dne" (B) (D D) PRECISE;
        197 Dlt "dlt" (B) (D D) PRECISE;
        196 Dge "dge" (B) (D D) PRECISE;
        201 Dtof "dtof" (F) (D) SATURATE PRECISE;
        202 Ftod "ftod" (D) (F) SATURATE PRECISE;
        214 Dtoi "dtoi" (I) (D) PRECISE;
        215 Dtou "dtou" (U) (D) PRECISE;
        216 Itod "itod" (D) (I) PRECISE;
        217 Utod "utod" (D) (U) PRECISE;

        // Textures. A name that ends in `_s` also gives the residency status.
        72 SampleL "sample_l" (X) (F H H F) SATURATE PRECISE;
        73 SampleD "sample_d" (X) (F H H F F) SATURATE PRECISE;
        71 SampleCLz "sample_c_lz" (X) (F H H F) SATURATE PRECISE;
        109 Gather4 "gather4" (X) (F H H) SATURATE PRECISE;
        126 Gather4C "gather4_c" (X) (F H H F) SATURATE PRECISE;
        127 Gather4Po "gather4_po" (X) (F I H H) SATURATE PRECISE;
        128 Gather4PoC "gather4_po_c" (X) (F I H H F) SATURATE PRECISE;
        45 Ld "ld" (X) (I H) SATURATE PRECISE;
        46 Ldms "ldms" (X) (I H I) SATURATE PRECISE;
        163 LdUavTyped "ld_uav_typed" (X) (I H) SATURATE PRECISE;
        164 StoreUavTyped "store_uav_typed" (H) (I X) PRECISE;
        228 SampleLS "sample_l_s" (X U) (F H H F) SATURATE PRECISE;
        232 SampleDClS "sample_d_cl_s" (X U) (F H H F F F) SATURATE PRECISE;
        229 SampleCLzS "sample_c_lz_s" (X U) (F H H F) SATURATE PRECISE;
        219 Gather4S "gather4_s" (X U) (F H H) SATURATE PRECISE;
        220 Gather4CS "gather4_c_s" (X U) (F H H F) SATURATE PRECISE;
        221 Gather4PoS "gather4_po_s" (X U) (F I H H) SATURATE PRECISE;
        222 Gather4PoCS "gather4_po_c_s" (X U) (F I H H F) SATURATE PRECISE;
        223 LdS "ld_s" (X U) (I H) SATURATE PRECISE;
        224 LdmsS "ldms_s" (X U) (I H I) SATURATE PRECISE;
        225 LdUavTypedS "ld_uav_typed_s" (X U) (I H) SATURATE PRECISE;
        234 CheckAccessFullyMapped "check_access_fully_mapped" (B) (B) PRECISE;
        61 Resinfo "resinfo" (X) (U H) SIZE_TYPE SATURATE PRECISE;
        111 Sampleinfo "sampleinfo" (X) (H) COUNT_TYPE SATURATE PRECISE;
        /// fxc pads it with a token of zero.
        110 Samplepos "samplepos" (F) (H U LIST) SATURATE PRECISE;
        121 Bufinfo "bufinfo" (U) (H) PRECISE;

        165 LdRaw "ld_raw" (X) (U H) PRECISE;
        167 LdStructured "ld_structured" (X) (U U H) PRECISE;
        226 LdRawS "ld_raw_s" (X U) (U H) PRECISE;
        227 LdStructuredS "ld_structured_s" (X U) (U U H) PRECISE;
        166 StoreRaw "store_raw" (H) (U X) PRECISE;
        168 StoreStructured "store_structured" (H) (U U X) PRECISE;

        169 AtomicAnd "atomic_and" (H) (U U);
        170 AtomicOr "atomic_or" (H) (U U);
        171 AtomicXor "atomic_xor" (H) (U U);
        172 AtomicCmpStore "atomic_cmp_store" (H) (U U U);
        173 AtomicIadd "atomic_iadd" (H) (U I);
        174 AtomicImax "atomic_imax" (H) (U I);
        175 AtomicImin "atomic_imin" (H) (U I);
        176 AtomicUmax "atomic_umax" (H) (U U);
        177 AtomicUmin "atomic_umin" (H) (U U);
        178 ImmAtomicAlloc "imm_atomic_alloc" (U H) () PRECISE;
        179 ImmAtomicConsume "imm_atomic_consume" (U H) () PRECISE;
        180 ImmAtomicIadd "imm_atomic_iadd" (I H) (U I) PRECISE;
        181 ImmAtomicAnd "imm_atomic_and" (U H) (U U) PRECISE;
        182 ImmAtomicOr "imm_atomic_or" (U H) (U U) PRECISE;
        183 ImmAtomicXor "imm_atomic_xor" (U H) (U U) PRECISE;
        184 ImmAtomicExch "imm_atomic_exch" (U H) (U U) PRECISE;
        185 ImmAtomicCmpExch "imm_atomic_cmp_exch" (U H) (U U U) PRECISE;
        186 ImmAtomicImax "imm_atomic_imax" (I H) (U I) PRECISE;
        187 ImmAtomicImin "imm_atomic_imin" (I H) (U I) PRECISE;
        188 ImmAtomicUmax "imm_atomic_umax" (U H) (U U) PRECISE;
        189 ImmAtomicUmin "imm_atomic_umin" (U H) (U U) PRECISE;
    }

    ON_QUADS {
        11 DerivRtx "deriv_rtx" (F) (F) SATURATE PRECISE;
        12 DerivRty "deriv_rty" (F) (F) SATURATE PRECISE;
        122 DerivRtxCoarse "deriv_rtx_coarse" (F) (F) SATURATE PRECISE;
        123 DerivRtxFine "deriv_rtx_fine" (F) (F) SATURATE PRECISE;
        124 DerivRtyCoarse "deriv_rty_coarse" (F) (F) SATURATE PRECISE;
        125 DerivRtyFine "deriv_rty_fine" (F) (F) SATURATE PRECISE;
        69 Sample "sample" (X) (F H H) SATURATE PRECISE;
        74 SampleB "sample_b" (X) (F H H F) SATURATE PRECISE;
        70 SampleC "sample_c" (X) (F H H F) SATURATE PRECISE;
        230 SampleClS "sample_cl_s" (X U) (F H H F) SATURATE PRECISE;
        231 SampleBClS "sample_b_cl_s" (X U) (F H H F F) SATURATE PRECISE;
        233 SampleCClS "sample_c_cl_s" (X U) (F H H F F) SATURATE PRECISE;
        108 Lod "lod" (F) (F H H) SATURATE PRECISE;
        203 EvalSnapped "eval_snapped" (F) (F I) SATURATE PRECISE;
        204 EvalSampleIndex "eval_sample_index" (F) (F I) SATURATE PRECISE;
        205 EvalCentroid "eval_centroid" (F) (F) SATURATE PRECISE;
    }

    ALL {
        /// All the tokens of an instruction that could not be decoded. No token has its number.
        2048 Unknown "unknown" () (LIST);

        31 If "if" () (B) TEST;
        18 Else "else" () ();
        21 Endif "endif" () ();
        48 Loop "loop" () ();
        22 Endloop "endloop" () ();
        76 Switch "switch" () (I);
        6 Case "case" () (I);
        10 Default "default" () ();
        23 Endswitch "endswitch" () ();
        2 Break "break" () ();
        3 Breakc "breakc" () (B) TEST;
        7 Continue "continue" () ();
        8 Continuec "continuec" () (B) TEST;
        62 Ret "ret" () ();
        63 Retc "retc" () (B) TEST;
        44 Label "label" () (H);
        4 Call "call" () (H);
        5 Callc "callc" () (B H) TEST;
        /// The position in the function table, then the interface.
        120 Fcall "fcall" () (N H);
        13 Discard "discard" () (B) TEST;
        190 Sync "sync" () () SYNC;
        58 Nop "nop" () ();
        207 Abort "abort" () ();
        208 DebugBreak "debug_break" () ();
        19 Emit "emit" () ();
        9 Cut "cut" () ();
        20 EmitThenCut "emit_then_cut" () ();
        117 EmitStream "emit_stream" () (H);
        118 CutStream "cut_stream" () (H);
        119 EmitThenCutStream "emit_then_cut_stream" () (H);
        113 HsDecls "hs_decls" () ();
        114 HsControlPointPhase "hs_control_point_phase" () ();
        115 HsForkPhase "hs_fork_phase" () ();
        116 HsJoinPhase "hs_join_phase" () ();

        /// Comments, debug information and messages.
        53 CustomData "custom_data" () (LIST) DATA_CLASS;
        /// The custom data of class 3.
        53 DclImmediateConstantBuffer "dcl_immediate_constant_buffer" () (VECTORS);
        106 DclGlobalFlags "dcl_global_flags" () () GLOBAL_FLAGS;
        104 DclTemps "dcl_temps" () (N);
        /// The register, its length and its components.
        105 DclIndexableTemp "dcl_indexable_temp" () (N N N);
        91 DclIndexRange "dcl_index_range" () (V N);
        95 DclInput "dcl_input" () (V);
        96 DclInputSgv "dcl_input_sgv" () (V SYSTEM);
        97 DclInputSiv "dcl_input_siv" () (V SYSTEM);
        98 DclInputPs "dcl_input_ps" () (V) INTERPOLATION;
        99 DclInputPsSgv "dcl_input_ps_sgv" () (V SYSTEM) INTERPOLATION;
        100 DclInputPsSiv "dcl_input_ps_siv" () (V SYSTEM) INTERPOLATION;
        101 DclOutput "dcl_output" () (V);
        102 DclOutputSgv "dcl_output_sgv" () (V SYSTEM);
        103 DclOutputSiv "dcl_output_siv" () (V SYSTEM);

        // Shader model 5.1 adds the optional operands.
        89 DclConstantBuffer "dcl_constant_buffer" () (V SIZE SPACE) INDEXING;
        90 DclSampler "dcl_sampler" () (V SPACE) SAMPLER_MODE;
        88 DclResource "dcl_resource" () (V TEXEL SPACE) DIMENSION SAMPLES;
        161 DclResourceRaw "dcl_resource_raw" () (V SPACE);
        162 DclResourceStructured "dcl_resource_structured" () (V N SPACE);
        156 DclUavTyped "dcl_uav_typed" () (V TEXEL SPACE) DIMENSION UAV_FLAGS;
        157 DclUavRaw "dcl_uav_raw" () (V SPACE) UAV_FLAGS;
        158 DclUavStructured "dcl_uav_structured" () (V N SPACE) UAV_FLAGS;
        159 DclTgsmRaw "dcl_tgsm_raw" () (V N);
        160 DclTgsmStructured "dcl_tgsm_structured" () (V N N);
        155 DclThreadGroup "dcl_thread_group" () (N N N);

        93 DclInputPrimitive "dcl_input_primitive" () () PRIMITIVE;
        92 DclOutputTopology "dcl_output_topology" () () TOPOLOGY;
        94 DclMaxOutputVertexCount "dcl_max_output_vertex_count" () (N);
        206 DclGsInstanceCount "dcl_gs_instance_count" () (N);
        143 DclStream "dcl_stream" () (V);

        147 DclInputControlPointCount "dcl_input_control_point_count" () () POINTS;
        148 DclOutputControlPointCount "dcl_output_control_point_count" () () POINTS;
        149 DclTessellatorDomain "dcl_tessellator_domain" () () DOMAIN;
        150 DclTessellatorPartitioning "dcl_tessellator_partitioning" () () PARTITIONING;
        151 DclTessellatorOutputPrimitive "dcl_tessellator_output_primitive" () () TESSELLATED;
        152 DclHsMaxTessfactor "dcl_hs_max_tessfactor" () (REAL);
        153 DclHsForkPhaseInstanceCount "dcl_hs_fork_phase_instance_count" () (N);
        154 DclHsJoinPhaseInstanceCount "dcl_hs_join_phase_instance_count" () (N);

        144 DclFunctionBody "dcl_function_body" () (N);
        /// The table, how many bodies it has, and those.
        145 DclFunctionTable "dcl_function_table" () (N N LIST);
        /// The interface, the length of its tables, its array length (high half) with the number
        /// of its tables (low half), and those.
        146 DclInterface "dcl_interface" () (N N N LIST) INDEXING;
    }
}
