use shadekiln_ir::Place;

use super::*;

fn words(text: &str) -> Vec<u32> {
    assemble("a.spvasm", text, SpirvVersion(3)).unwrap().words.split_off(5)
}

/// The message, and the text that it points at.
fn error(text: &str) -> (String, &str) {
    let error = assemble("a.spvasm", text, SpirvVersion(3)).unwrap_err();
    let Place::Source(span) = &error.labels[0].place else { panic!("no span") };
    (error.message.clone(), &text[span.start as usize..span.end as usize])
}

#[test]
fn literals_take_the_encoding_of_their_type() {
    let cases: &[(&str, &str, &[u32])] = &[
        ("Int 8 1", "-1", &[0xffff_ffff]),
        ("Int 16 1", "0x8000", &[0xffff_8000]),
        ("Int 16 0", "65535", &[0xffff]),
        ("Int 64 1", "-2", &[0xffff_fffe, 0xffff_ffff]),
        ("Float 16", "-1.5", &[0xbe00]),
        ("Float 16", "0x1p-24", &[1]),
        ("Float 16 BFloat16KHR", "1", &[0x3f80]),
        ("Float 32", "-0", &[0x8000_0000]),
        ("Float 32", "0.1", &[0x3dcc_cccd]),
        ("Float 32", "0x1p+128", &[0x7f80_0000]),
        ("Float 32", "-0x1.8p+128", &[0xffc0_0000]),
        ("Float 32", "1e-45", &[1]),
        ("Float 64", "0.1", &[0x9999_999a, 0x3fb9_9999]),
    ];
    for (ty, literal, expected) in cases {
        let words = words(&format!("%t = OpType{ty}\n%c = OpConstant %t {literal}"));
        assert_eq!(&words[(words[0] >> 16) as usize + 3..], *expected, "{ty} {literal}");
    }
}

#[test]
fn a_mask_takes_its_operands_in_the_order_of_its_bits() {
    let words = words("OpStore %p %v MakePointerAvailableKHR|Aligned 16 %scope");
    assert_eq!(words, [6 << 16 | 62, 1, 2, 10, 16, 3]);
}

#[test]
fn switch_labels_are_as_wide_as_the_selector() {
    let words = words("%t = OpTypeInt 64 0 %x = OpUndef %t OpSwitch %x %d 0x100000002 %a");
    assert_eq!(words[7..], [6 << 16 | 251, 2, 3, 2, 1, 4]);
}

#[test]
fn instructions_are_named_inside_others() {
    let text = "%s = OpExtInstImport \"GLSL.std.450\"\n%x = OpExtInst %t %s FMin %a %b";
    assert_eq!(words(text)[6..], [7 << 16 | 12, 2, 3, 1, 37, 4, 5]);
    let text = "%x = OpSpecConstantOp %t CompositeExtract %v 7";
    assert_eq!(words(text), [6 << 16 | 52, 1, 2, 81, 3, 7]);
    assert_eq!(words("OpDemoteToHelperInvocationEXT"), [1 << 16 | 5380]);
}

#[test]
fn strings_keep_what_would_end_a_token() {
    assert_eq!(words(r#"OpName %x "a;\" " ; comment"#), [4 << 16 | 5, 1, 0x2022_3b61, 0]);
}

#[test]
fn words_lead_back_to_their_text() {
    let text = "; Version: 1.5\nOpCapability Shader\n  %v = OpTypeVoid ; last";
    let assembly = assemble("a.spvasm", text, SpirvVersion(0)).unwrap();
    assert_eq!(assembly.words[1], 0x0001_0500);
    assert_eq!(assembly.span_of_word(4), None);
    let span = assembly.span_of_word(8).unwrap();
    assert_eq!(&text[span.start as usize..span.end as usize], "%v = OpTypeVoid");
}

#[test]
fn errors_point_at_the_token() {
    assert_eq!(error("OpCapability Shadr"), ("`Shadr` is no Capability".into(), "Shadr"));
    assert_eq!(error("%v = OpTypeVoid %v = OpTypeBool"), ("`%v` is defined twice".into(), "%v"));
    assert_eq!(error("OpStore %p\nOpReturn").0, "`OpStore` lacks an operand: IdRef");
    assert_eq!(error("OpName %x \"é\\").1, "\"é\\");
    let too_big = error("%t = OpTypeInt 8 0 %c = OpConstant %t 256");
    assert_eq!(too_big, ("`256` is no 8-bit unsigned integer".into(), "256"));
    assert_eq!(error("%t = OpTypeFloat 32 %c = OpConstant %t 1e39").1, "1e39");
}
