//! The structurizer, on control flow that has merge instructions.

use shadekiln_ir::{Code, Op, Operand, Origin, Place};
use shadekiln_proof::Program;

use crate::{assembled, ops, parsed};

fn module(body: &str) -> String {
    format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %bool = OpTypeBool
        %c = OpUndef %bool
        %type = OpTypeFunction %void
        %main = OpFunction %void None %type
        {body}
        OpFunctionEnd"#
    )
}

/// A selection in a selection in a loop: each block, and the index of its immediate dominator.
const BLOCKS: [(&str, usize); 10] = [
    ("%entry = OpLabel OpBranch %loop", 0),
    ("%loop = OpLabel OpLoopMerge %done %latch Unroll OpBranchConditional %c %outer %done", 0),
    (
        "%outer = OpLabel OpSelectionMerge %outer_end DontFlatten OpBranchConditional %c %inner %outer_end",
        1,
    ),
    ("%inner = OpLabel OpSelectionMerge %inner_end Flatten OpBranchConditional %c %yes %no", 2),
    ("%yes = OpLabel %a = OpLogicalNot %bool %c OpBranch %inner_end", 3),
    ("%no = OpLabel OpBranch %inner_end", 3),
    ("%inner_end = OpLabel %b = OpPhi %bool %a %yes %c %no OpBranch %outer_end", 3),
    ("%outer_end = OpLabel OpBranch %latch", 2),
    ("%latch = OpLabel OpBranch %loop", 7),
    ("%done = OpLabel OpReturn", 1),
];

/// Each order in which a block comes after those that dominate it.
fn legal_orders(start: Vec<usize>, visit: &mut dyn FnMut(&[usize])) {
    let next: Vec<_> =
        (0..BLOCKS.len()).filter(|b| !start.contains(b) && start.contains(&BLOCKS[*b].1)).collect();
    if next.is_empty() {
        visit(&start);
    }
    next.into_iter().for_each(|block| legal_orders([&start[..], &[block]].concat(), visit));
}

#[test]
fn every_legal_block_order_gives_the_same_regions() {
    let mut texts = Vec::new();
    legal_orders(vec![0], &mut |order| {
        let body: Vec<_> = order.iter().map(|block| BLOCKS[*block].0).collect();
        texts.push(
            Program::structured(&assembled(&module(&body.join("\n"))).unwrap()).unwrap().to_text(),
        );
    });
    assert_eq!(texts.len(), 720);
    assert!(texts.iter().all(|text| *text == texts[0]));
    let expected = [
        "Loop",
        "If",
        "Yield",
        "Break",
        "If",
        "If",
        "LogicalNot",
        "Yield",
        "Yield",
        "Yield",
        "Yield",
        "Continue",
        "Repeat",
        "Return",
    ];
    assert_eq!(ops(&parsed(&texts[0]).functions[0]), expected);
}

#[test]
fn hints_and_origins_survive_at_any_depth() {
    let (depth, mut opening, mut closing) = (60, String::new(), String::new());
    for level in 0..depth {
        let (next, hint) = (level + 1, ["Flatten", "DontFlatten"][level / 2 % 2]);
        if level % 2 == 0 {
            opening += &format!(
                "%h{level} = OpLabel OpSelectionMerge %m{level} {hint} OpBranchConditional %c %h{next} %m{level}\n"
            );
            closing.insert_str(0, &format!("OpBranch %m{level} %m{level} = OpLabel\n"));
        } else {
            opening += &format!(
                "%h{level} = OpLabel OpLoopMerge %m{level} %l{level} DontUnroll|DependencyLength {level} OpBranch %h{next}\n"
            );
            closing.insert_str(0, &format!("OpBranch %l{level} %l{level} = OpLabel OpBranchConditional %c %h{level} %m{level} %m{level} = OpLabel\n"));
        }
    }
    let program =
        assembled(&module(&format!("{opening} %h{depth} = OpLabel {closing} OpReturn"))).unwrap();
    let mut headers = Vec::new();
    Program::structured(&program).unwrap().functions[0].walk(|inst| {
        if matches!(inst.op, Op::If | Op::Loop) {
            headers.push((
                inst.origin,
                inst.operands.iter().filter_map(Operand::imm).collect::<Vec<_>>(),
            ));
        }
    });
    let hints = |level: u32| {
        if level.is_multiple_of(2) { vec![1 + level / 2 % 2] } else { vec![2 | 8, level] }
    };
    assert_eq!(
        headers,
        (0..depth as u32).map(|level| (Origin(2 + 3 * level), hints(level))).collect::<Vec<_>>()
    );
}

fn nesting_error(body: &str) -> Vec<Place> {
    let error = Program::structured(&assembled(&module(body)).unwrap()).err().unwrap();
    assert_eq!(error.code, Code::BadNesting);
    error.labels.iter().map(|label| label.place.clone()).collect()
}

#[test]
fn badly_nested_constructs_name_both_headers() {
    let crossing = "%a = OpLabel OpSelectionMerge %a_end None OpBranchConditional %c %b %a_end
        %b = OpLabel OpSelectionMerge %b_end None OpBranchConditional %c %a_end %b_end
        %a_end = OpLabel OpBranch %b_end
        %b_end = OpLabel OpReturn";
    let sharing = "%a = OpLabel OpSelectionMerge %end None OpBranchConditional %c %b %end
        %b = OpLabel OpSelectionMerge %end None OpBranchConditional %c %d %end
        %d = OpLabel OpBranch %end
        %end = OpLabel OpReturn";
    for body in [crossing, sharing] {
        assert_eq!(nesting_error(body), [Origin(5), Origin(2)].map(Place::Inst));
    }
}

#[test]
fn a_use_that_its_definition_does_not_dominate_is_an_error() {
    let body = "%a = OpLabel OpSelectionMerge %end None OpBranchConditional %c %b %end
        %b = OpLabel %x = OpLogicalNot %bool %c OpBranch %end
        %end = OpLabel %y = OpLogicalNot %bool %x OpReturn";
    let error = Program::structured(&assembled(&module(body)).unwrap()).err().unwrap();
    assert!(error.message.contains("does not dominate"), "{error}");
}

#[test]
fn a_block_that_only_breaks_stays_in_its_loop_when_other_edges_are_wild() {
    let source = "func @f(v0: bool) -> void {
            CondBranch v0, ^1, ^2
        ^1(): CondBranch v0, ^2, ^3
        ^2(): CondBranch v0, ^1, ^3
        ^3(): Branch ^4
        ^4():
            LoopMerge ^7, ^6, 0
            CondBranch v0, ^5, ^6
        ^5():
            v1: bool = GroupNonUniformElect u32 3
            Branch ^7
        ^6(): Branch ^4
        ^7(): Return
        }";
    let function = Program::structured(&parsed(source)).unwrap().functions.remove(0);
    assert_eq!(ops(&function).iter().filter(|op| **op == "GroupNonUniformElect").count(), 1);
    let mut is_inside = false;
    function.body().insts.iter().rfind(|inst| inst.op == Op::Loop).unwrap().regions[0]
        .walk(&mut |inst| is_inside |= inst.op == Op::GroupNonUniformElect);
    assert!(is_inside);
}
