//! Regions that are isolated from above.

use shadekiln_ir::{Code, Op, Place, text, verify};
use shadekiln_proof::Program;

use crate::{ops, parsed};

/// The text under each label of the error, if there is one.
fn capture(body: &str) -> Option<Vec<String>> {
    let source = format!("func @f(v0: u32, v9: bool) -> u32 {{\n{body}\nReturn v1\n}}");
    let parsed = text::parse("test.ir", &source).unwrap();
    let error =
        parsed.locate(verify(&parsed.functions[0]).err()?, Some(&parsed.functions[0].symbol));
    assert_eq!(error.code, Code::Capture);
    let labels = error.labels.iter().map(|label| match &label.place {
        Place::Source(span) => source[span.start as usize..span.end as usize].to_owned(),
        place => panic!("{place:?} is no span"),
    });
    Some(labels.collect())
}

#[test]
fn the_table_says_which_regions_are_isolated() {
    assert_eq!([0, 1].map(|region| Op::Scope.is_isolated(region)), [true, true]);
    assert_eq!([0, 1].map(|region| Op::Guard.is_isolated(region)), [false, true]);
    for op in [Op::If, Op::Opaque, Op::OpaqueExt] {
        assert!(!op.is_isolated(0));
    }
}

#[test]
fn a_capture_is_reported_at_the_use_and_at_the_op() {
    assert_eq!(capture("v1: u32 = Scope v0 { |v2: u32| Yield v2 }"), None);
    let labels = capture("v1: u32 = Scope v0 { |v2: u32| Yield v0 }").unwrap();
    assert_eq!(labels, ["Yield v0", "v1: u32 = Scope v0"]);
}

#[test]
fn only_the_named_region_is_isolated() {
    assert_eq!(capture("v1: u32 = Guard v9, v0 { Yield v0 } { |v2: u32| Yield v2 }"), None);
    let labels = capture("v1: u32 = Guard v9, v0 { Yield u32 1 } { |v2: u32| Yield v0 }").unwrap();
    assert_eq!(labels, ["Yield v0", "v1: u32 = Guard v9, v0"]);
}

#[test]
fn a_capture_from_two_regions_deep_names_the_isolated_op() {
    let body = "v1: u32 = Scope v9 { |v2: bool|
        v3: u32 = If v2, 0 {
            v4: u32 = If v2, 0 { Yield v0 } { Yield u32 1 }
            Yield v4
        } { Yield u32 2 }
        Yield v3
    }";
    assert_eq!(capture(body).unwrap(), ["Yield v0", "v1: u32 = Scope v9"]);
}

#[test]
fn structuring_inlines_isolated_regions() {
    let source = "func @f(v0: u32, v1: bool) -> u32 {
        v2: u32 = Scope v0, v1 { |v3: u32, v4: bool|
            v5: u32 = Guard v4, v3 { Yield u32 7 } { |v6: u32|
                v7: u32 = Not v6
                Yield v7
            }
            Yield v5
        }
        Return v2
    }";
    let program = Program::structured(&parsed(source)).unwrap();
    assert_eq!(ops(&program.functions[0]), ["If", "Yield", "Not", "Yield", "Return"]);
    assert!(program.to_text().contains("Not v0"));
}
