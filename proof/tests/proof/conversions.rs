//! Conversions that round or saturate, and the imported names that ask for them.

use shadekiln_ir::conversion::Conversion;
use shadekiln_ir::eval::{self, Datum, Floats};
use shadekiln_ir::{Builder, Code, Const, Function, Operand, Origin, Type, float, sign_extend};
use spirv::FPRoundingMode::{self as Mode, RTE, RTN, RTP, RTZ};

use crate::{assembled, ops, parsed};

/// Runs the exact arithmetic for a conversion.
fn convert(conversion: Conversion, value: &Const, to: &Type) -> u64 {
    let mut function =
        Function::new(parsed("func @f() -> void { Return }").functions[0].symbol.clone());
    let mut b = Builder::new(&mut function, Origin::default());
    let (result, insts) = (conversion.exact(&mut b, &value.clone().into(), to), b.insts);
    let mut known: Vec<Datum> = Vec::new();
    let get = |known: &[Datum], it: &Operand| {
        it.constant()
            .and_then(Datum::of)
            .unwrap_or_else(|| known[it.value().unwrap().as_u32() as usize].clone())
    };
    for inst in &insts {
        let values: Vec<_> = inst
            .operands
            .iter()
            .filter(|it| it.is_value())
            .map(|it| (function.type_of(it), get(&known, it)))
            .collect();
        let literals: Vec<_> = inst.operands.iter().filter_map(Operand::imm).collect();
        known.push(
            eval::apply(inst.op, &values, &literals, function.ty(inst.results[0]), Floats::Nearest)
                .unwrap(),
        );
    }
    get(&known, &result).bits().unwrap()
}

/// Rounds by searching the floats of a width, which are ordered as their bits are.
fn reference(
    is_negative: bool,
    compare: impl Fn(f64, f64) -> std::cmp::Ordering,
    width: u32,
    mode: Mode,
) -> u64 {
    let (infinity, value) =
        (float::to_bits(f64::INFINITY, width), |bits| float::to_f64(bits, width));
    let mut below = 0;
    for bit in (0..width - 1).rev().map(|bit| 1 << bit) {
        below |= if below | bit < infinity && compare(value(below | bit), 0.0).is_ge() {
            bit
        } else {
            0
        };
    }
    let gap = if below + 1 == infinity {
        value(below) - value(below - 1)
    } else {
        value(below + 1) - value(below)
    };
    let goes_up = match mode {
        RTE => compare(value(below), gap / 2.0).then((below & 1).cmp(&0)).is_gt(),
        _ => compare(value(below), 0.0).is_gt() && mode == if is_negative { RTN } else { RTP },
    };
    (below + u64::from(goes_up)) | u64::from(is_negative) << (width - 1)
}

#[test]
fn conversions_to_floats_round_as_asked() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..1500 {
        let (mode, from_signed) = ([RTE, RTZ, RTP, RTN][rng.usize(..4)], rng.bool());
        let conversion =
            Conversion { from_signed, to_signed: true, rounding: Some(mode), saturate: false };
        // Few bits, anywhere, make ties and exact cases common.
        let sparse = (rng.u64(..) >> rng.u32(..64)) << rng.u32(..40);
        let (from, width) = ([16, 32, 64][rng.usize(..3)], [16, 32, 64][rng.usize(..3)]);
        let integer =
            Const::splat(&Type::int(from, false), if rng.bool() { sparse } else { !sparse });
        let exact = if from_signed {
            i128::from(sign_extend(integer.bits().unwrap(), from))
        } else {
            integer.bits().unwrap().into()
        };
        let compare = |whole: f64, half: f64| match whole < 1e20 {
            true => ((exact.abs() - whole as i128) as f64).total_cmp(&(whole.fract() + half)),
            false => std::cmp::Ordering::Less,
        };
        assert_eq!(
            convert(conversion, &integer, &Type::float(width)),
            reference(exact < 0, compare, width, mode),
            "{exact} to f{width}, {mode:?}"
        );

        let (from, width) = [(32, 16), (64, 16), (64, 32)][rng.usize(..3)];
        let scale = 2f64.powi(if width == 16 { rng.i32(-60..0) } else { rng.i32(-190..110) });
        let wide = Const::float(
            &Type::float(from),
            (1 + (sparse >> 30)) as f64 * if from_signed { -scale } else { scale },
        );
        let exact = wide.to_f64().unwrap();
        let expected = reference(
            exact < 0.0,
            |whole, half| exact.abs().total_cmp(&(whole + half)),
            width,
            mode,
        );
        assert_eq!(
            convert(conversion, &wide, &Type::float(width)),
            expected,
            "{exact:e} to f{width}, {mode:?}"
        );
    }
}

#[test]
fn conversions_to_integers_saturate() {
    let floats = [
        f64::NAN,
        f64::INFINITY,
        -f64::INFINITY,
        2.5,
        -2.5,
        3.5,
        -0.25,
        255.5,
        2147483648.0,
        -2147483904.0,
        1e19,
        2e19,
    ];
    for (width, to_signed) in
        [8, 16, 32, 64].into_iter().flat_map(|width| [(width, false), (width, true)])
    {
        let (to, count) = (Type::int(width, to_signed), 1i128 << width);
        let clamped = |value: i128| {
            let value = if to_signed {
                value.clamp(-count / 2, count / 2 - 1)
            } else {
                value.clamp(0, count - 1)
            };
            Const::splat(&to, value as u64).bits().unwrap()
        };
        let rounders = [
            (RTE, f64::round_ties_even as fn(f64) -> f64),
            (RTZ, f64::trunc),
            (RTP, f64::ceil),
            (RTN, f64::floor),
        ];
        for (value, (mode, round)) in
            floats.iter().flat_map(|value| rounders.map(|it| (Const::f32(*value as f32), it)))
        {
            let conversion =
                Conversion { from_signed: true, to_signed, rounding: Some(mode), saturate: true };
            assert_eq!(
                convert(conversion, &value, &to),
                clamped(round(value.to_f64().unwrap()) as i128)
            );
        }
        for (value, from_signed) in [0, 200, -1, -200, i32::MAX, i32::MIN]
            .into_iter()
            .flat_map(|it| [(it, false), (it, true)])
        {
            let conversion = Conversion { from_signed, to_signed, rounding: None, saturate: true };
            let exact = if from_signed { value.into() } else { (value as u32).into() };
            assert_eq!(convert(conversion, &Const::i32(value), &to), clamped(exact));
        }
    }
}

fn calling(
    name: &str,
    result: &str,
    param: &str,
    is_kernel: bool,
) -> shadekiln_ir::Result<shadekiln_proof::Program> {
    let (capability, model) =
        if is_kernel { ("Kernel", "Kernel") } else { ("Shader", "GLCompute") };
    let memory = if is_kernel { "OpenCL" } else { "GLSL450" };
    assembled(&format!(
        r#"OpCapability {capability} OpCapability Linkage OpCapability Int64
        OpMemoryModel Logical {memory}
        OpEntryPoint {model} %main "main"
        OpDecorate %import LinkageAttributes "{name}" Import
        %void = OpTypeVoid %uint = OpTypeInt 32 0 %ulong = OpTypeInt 64 0 %float = OpTypeFloat 32
        %uint2 = OpTypeVector %uint 2 %float2 = OpTypeVector %float 2
        %x = OpConstantNull %{param}
        %type = OpTypeFunction %void %imported = OpTypeFunction %{result} %{param}
        %import = OpFunction %{result} None %imported %p = OpFunctionParameter %{param} OpFunctionEnd
        %main = OpFunction %void None %type %entry = OpLabel
        %y = OpFunctionCall %{result} %import %x
        OpReturn OpFunctionEnd"#
    ))
}

#[test]
fn a_kernel_gets_decorations_and_a_shader_gets_arithmetic() {
    let name = "_ZN12_GLOBAL__N_133__spirv_ConvertFToS_Rint2_sat_rtpEDv2_f";
    let kernel = calling(name, "uint2", "float2", true).unwrap().to_text();
    assert!(kernel.contains("[SaturatedConversion, FPRoundingMode 2] = ConvertFToS"), "{kernel}");
    let shader = calling(name, "uint2", "float2", false).unwrap();
    assert!(
        !shader.to_text().contains("FPRoundingMode") && ops(&shader.functions[0]).contains(&"Ceil")
    );
}

#[test]
fn the_mangled_parameter_says_how_to_read_an_integer() {
    let first_op = |name| ops(&calling(name, "float", "uint", true).unwrap().functions[0])[0];
    assert_eq!(
        ["_Z13convert_floati", "_Z13convert_floatj"].map(first_op),
        ["ConvertSToF", "ConvertUToF"]
    );
    assert_eq!(
        ops(&calling("_Z16convert_uint_sati", "uint", "uint", true).unwrap().functions[0])[0],
        "SatConvertSToU"
    );
}

#[test]
fn other_imports_are_mapped_by_their_base_name() {
    let program = calling("_Z27__spirv_ReadClockKHR_Rulongi", "ulong", "uint", false).unwrap();
    assert_eq!(ops(&program.functions[0]), ["ReadClockKHR", "Return"]);
    assert!(program.interface.features.extensions.contains("SPV_KHR_shader_clock"));
}

#[test]
fn what_is_not_known_is_refused_by_its_demangled_name() {
    for (name, shown) in [
        (
            "_Z28__spirv_ConvertFToS_Rint_rtqf",
            "`__spirv_ConvertFToS_Rint_rtq(float)` has the unknown suffix `rtq`",
        ),
        ("_Z19convert_int_rte_satf", "unknown suffix `sat`"),
        ("_Z25__spirv_ConvertFToS_Rlongf", "other types than its name says"),
        ("_Z22__spirv_Levitate_Ruintf", "`OpLevitate`"),
        ("_ZN2my6helperEf", "`my::helper(float)` is called, but nothing defines it"),
    ] {
        let error = calling(name, "uint", "float", false).err().unwrap();
        assert!(error.code == Code::Unresolved && error.message.contains(shown), "{error}");
    }
}
