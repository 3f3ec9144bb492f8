//! What the optimiser may and may not do, by the effects table.

use shadekiln_ir::{Callees, Effects, Op, Row, Type};
use shadekiln_proof::Program;

use crate::{ops, optimized, parsed, to_spirv};

fn optimized_ops(source: &str) -> Vec<&'static str> {
    ops(optimized(&parsed(source)).functions.last().unwrap())
}

#[test]
fn a_row_that_states_no_effects_has_all() {
    assert_eq!(Row::DEFAULT.effects, Effects::all());
    assert_eq!(Op::ReadClockKHR.effects(), Effects::all());
    assert_eq!(Op::Opaque.effects(), Effects::all());
}

#[test]
fn such_a_row_is_never_dropped_merged_or_moved() {
    let source = r#"
        global @g = "g" ptr<Private, u32>
        func @f() -> u32 {
            v0: u64 = ReadClockKHR u32 3
            v1: u32 = Load @g
            v2: u64 = ReadClockKHR u32 3
            v3: u32 = Load @g
            v4: u32 = Opaque 5585, v3
            v5: u32 = Opaque 5585, v3
            v6: u32 = IAdd v1, v3
            Return v6
        }"#;
    let expected =
        ["ReadClockKHR", "Load", "ReadClockKHR", "Load", "Opaque", "Opaque", "IAdd", "Return"];
    assert_eq!(optimized_ops(source), expected);
}

#[test]
fn a_pure_row_is_dropped_and_merged() {
    let source = "
        func @f(v0: f32) -> f32 {
            v1: f32 = Sin v0
            v2: f32 = Cos v0
            v3: f32 = Cos v0
            v4: f32 = FAdd v2, v3
            Return v4
        }";
    assert_eq!(optimized_ops(source), ["Cos", "FAdd", "Return"]);
}

fn around_a_call(callee: &str) -> Vec<&'static str> {
    optimized_ops(&format!(
        "func @callee(v0: ptr<Function, u32>) -> u32 {{
            {callee}
            v1: u32 = Load v0
            Return v1
        }}
        func @caller() -> u32 {{
            v0: ptr<Function, u32> = Variable 7
            Store v0, u32 1
            v1: u32 = Call @callee, v0
            v2: u32 = Load v0
            v3: u32 = IAdd v1, v2
            Return v3
        }}"
    ))
}

#[test]
fn a_load_is_forwarded_only_past_a_call_that_cannot_write_through_its_pointer() {
    assert!(!around_a_call("").contains(&"Load"));
    assert!(around_a_call("Store v0, u32 2").contains(&"Load"));
    assert!(around_a_call("Opaque 257, v0, 0").contains(&"Load"));
}

#[test]
fn effects_derive_from_regions_callees_and_expansions() {
    let mut program = parsed(
        r#"global @g = "g" ptr<Private, f32>
        func @writes() -> void {
            Store @g, f32 1.0
            Return
        }
        func @f(v0: bool) -> void {
            If v0, 0 { Yield } { Yield }
            If v0, 0 { Yield } {
                Loop 0 {
                    Call @writes
                    Break
                } { Repeat }
                Yield
            }
            Return
        }"#,
    );
    let mut seen = Vec::new();
    program
        .bottom_up(|f, callees| {
            seen = f.body().insts.iter().map(|it| it.effects(callees)).collect();
            Ok(())
        })
        .unwrap();
    assert_eq!(seen[..2], [Effects::PURE, Effects::WRITES]);
    assert_eq!(program.functions[1].body().insts[1].effects(&Callees::default()), Effects::all());
    assert_eq!(Op::CopyMemory.effects(), Effects::READS | Effects::WRITES);
    assert_eq!(Op::Modf.effects(), Effects::WRITES);
}

#[test]
fn a_convergent_op_is_not_merged_into_other_control_flow() {
    let source = "
        func @f(v0: bool) -> bool {
            v1: bool = GroupNonUniformAll u32 3, v0
            v2: bool = If v1, 0 {
                v3: bool = GroupNonUniformAll u32 3, v0
                Yield v3
            } { Yield v1 }
            Return v2
        }";
    assert_eq!(optimized_ops(source).iter().filter(|op| **op == "GroupNonUniformAll").count(), 2);
}

#[test]
fn float_arithmetic_is_folded_only_where_it_is_exact() {
    let folds = |op: &str| {
        optimized_ops(&format!("func @f(v0: f32) -> f32 {{\n v1: f32 = {op}\n Return v1\n}}"))
            == ["Return"]
    };
    assert!(folds("FMul f32 1.5, f32 4.0"));
    for kept in [
        "FMul v0, f32 0.0",
        "FAdd v0, f32 0.0",
        "FSub v0, v0",
        "FDiv f32 1.0, f32 3.0",
        "FMin f32 0x7fc00000, f32 1.0",
    ] {
        assert!(!folds(kept), "{kept}");
    }
}

#[test]
fn a_precise_op_is_not_merged_with_a_loose_one() {
    let source = "
        func @f(v0: f32) -> f32 {
            v1: f32 = FMul v0, v0
            v2: f32 [NoContraction] = FMul v0, v0
            v3: f32 = FSub v1, v2
            Return v3
        }";
    assert_eq!(optimized_ops(source), ["FMul", "FMul", "FSub", "Return"]);
}

#[test]
fn a_type_goes_with_its_last_user_and_can_be_made_again() {
    let source = |returned| {
        format!(
            "capability Int64
            func @f(v0: u32) -> u32 {{
                v1: u64 = UConvert v0
                v2: u32 = UConvert v1
                Return {returned}
            }}"
        )
    };
    let declares_long = |returned| {
        let words = to_spirv(&optimized(&parsed(&source(returned))));
        let program = Program::decode(&words).unwrap();
        let is_used =
            program.functions[0].values.values().any(|value| value.ty == Type::int(64, false));
        assert_eq!(words.windows(4).any(|it| it[0] == 4 << 16 | 21 && it[2] == 64), is_used);
        is_used
    };
    assert_eq!(["v2", "v0", "v2"].map(declares_long), [true, false, true]);
}
