//! Direct3D bytecode: the container, the dialect's text, and what raised programs compute.

use shadekiln::{Compile, Compiled, Target};
use shadekiln_ir::dxsa::{Kind, Opcode, Slot};
use shadekiln_proof::Program;

use crate::support::{Project, repository, walk};

const SHADER: &str = include_str!("releases/0.1/dialect.dxsa");
const PIXEL_5_0: u32 = 0x50;
const TEMPS: u32 = 0x0200_0068;

fn compile(name: &str, input: impl AsRef<[u8]>, target: Target) -> Compiled {
    let compiled = Compile::new(name, target).contents(input.as_ref()).run();
    assert!(!compiled.diagnostics.iter().any(|it| it.is_bug()), "{:#?}", compiled.diagnostics);
    compiled
}

#[track_caller]
fn output(name: &str, input: impl AsRef<[u8]>, target: Target) -> Vec<u8> {
    let compiled = compile(name, input, target);
    assert!(compiled.ok, "{name}: {:#?}", compiled.diagnostics);
    compiled.outputs[0].bytes().to_vec()
}

fn text(binary: &[u8]) -> String {
    String::from_utf8(output("a.dxbc", binary, Target::Dxsa)).unwrap()
}

fn binary(text: &str) -> Vec<u8> {
    output("a.dxsa", text, Target::Dxbc)
}

fn bytes(tokens: &[u32]) -> Vec<u8> {
    tokens.iter().flat_map(|token| token.to_le_bytes()).collect()
}

fn messages(binary: &[u8], target: Target) -> (bool, String) {
    let compiled = compile("a.dxbc", binary, target);
    let all = compiled.diagnostics.iter().map(|it| it.render(shadekiln::Style::Plain));
    (compiled.ok, all.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The `.dxsa` files under a folder, without the expected outputs of file tests.
fn programs(folder: &str) -> Vec<(String, String)> {
    let files = walk(&repository().join(folder)).into_iter();
    let source =
        |bytes| String::from_utf8(bytes).unwrap().split("\n--- ").next().unwrap().to_owned();
    let programs: Vec<_> = files.map(|(name, bytes)| (name, source(bytes))).collect();
    assert!(programs.len() >= 5);
    programs
}

#[test]
fn bare_tokens_are_read_with_or_without_a_header() {
    let (flags, line) = (0x0100_086a, "{\n  dxsa.dcl_global_flags <refactoringAllowed>\n}\n");
    assert_eq!(
        text(&bytes(&[PIXEL_5_0, 3, flags])),
        format!("dxsa.module pixel_shader 5 0 {line}")
    );
    assert_eq!(text(&bytes(&[flags])), format!("dxsa.module {line}"));
    assert_eq!(binary(&format!("dxsa.module {line}")), bytes(&[flags]));
}

#[test]
fn what_cannot_be_decoded_is_kept_and_decoding_goes_on() {
    let cases: [(&[u32], &str); 5] = [
        (&[0x0300_07ff, 0xdead_beef, 0x1234_5678], "opcode 2047 is not known"),
        (&[0x0500_0036, 0x0010_00f2, 0, 0x001f_f00a, 0], "operand type 255 is not known"),
        (&[0x0300_0036, 0x0010_00f2, 0], "ends before its last operand"),
        (&[0x0300_0068, 1, 2], "goes past its last operand"),
        (&[0x0000_1835, 3, 7], "ends before its last operand"),
    ];
    for (tokens, reason) in cases {
        let input = bytes(&[&[TEMPS, 1], tokens, &[TEMPS, 2]].concat());
        let listed: Vec<_> = tokens.iter().map(|token| format!("0x{token:08X}")).collect();
        let unknown = format!("dxsa.unknown <tokens = [{}]>", listed.join(", "));
        let expected =
            format!("dxsa.module {{\n  dxsa.dcl_temps 1\n  {unknown}\n  dxsa.dcl_temps 2\n}}\n");
        assert_eq!(text(&input), expected);
        assert_eq!(binary(&expected), input);
        let (_, warning) = messages(&input, Target::Dxsa);
        assert!(warning.contains(reason) && warning.contains("byte 0x8"), "{warning}");
        let (ok, error) = messages(&input, Target::Spirv);
        assert!(!ok && error.contains("cannot be translated"), "{error}");
    }
    assert_eq!(Opcode::Unknown.row().effects, shadekiln_ir::Effects::all());
}

#[test]
fn a_length_that_cannot_be_is_an_error() {
    let cases: [(&[u32], &str); 6] = [
        (&[TEMPS, 1, 0x68], "a length of 0"),
        (&[0x0500_0068, 1], "runs past the end"),
        (&[0x35, 1], "a length of 1"),
        (&[0x35], "runs past the end"),
        (&[0x35, u32::MAX], "runs past the end"),
        (&[PIXEL_5_0, u32::MAX], "claims 4294967295 tokens"),
    ];
    for (tokens, reason) in cases {
        let (ok, error) = messages(&bytes(tokens), Target::Dxsa);
        assert!(!ok && error.contains(reason), "{error}");
    }
}

#[test]
fn a_wrong_checksum_is_a_warning_and_dxil_is_refused() {
    let good = binary(include_str!("dxsa/memory.dxsa"));
    assert_eq!(messages(&good, Target::Dxbc), (true, String::new()));
    let mut wrong = good.clone();
    wrong[4] ^= 1;
    assert!(messages(&wrong, Target::Dxbc).1.contains("checksum is wrong"));
    assert_eq!(output("a.dxbc", wrong, Target::Dxbc), good);
    let dxil = binary("dxsa.module pixel_shader 5 0 {} chunk \"DXIL\" {}");
    let (ok, error) = messages(&dxil, Target::Dxsa);
    assert!(!ok && error.contains("holds DXIL"), "{error}");
}

#[test]
fn stored_text_still_gives_the_same_container() {
    let stored = include_bytes!("releases/0.1/dialect.dxbc");
    assert_eq!(binary(SHADER), stored);
    assert_eq!(binary(&SHADER.replace('\n', "\r\n")), stored);
    assert_eq!(binary(&text(stored)), stored);
}

#[test]
fn each_op_survives_text_and_tokens() {
    for opcode in Opcode::ALL.iter().filter(|it| **it != Opcode::Unknown) {
        let form = opcode.form();
        let operands = form.slots.iter().map(|slot| match slot {
            Slot::Value(Kind::Double) => "-|r1.xyzw|".into(),
            Slot::Value(_) => "x1[r2.y + 3].x {min16f}".into(),
            Slot::Handle | Slot::Declared => "u2[r0.x]".into(),
            Slot::Optional(key) => format!("{key} = 2"),
            Slot::Vectors => "l(1, 2.0, -3, 0x7FC00001)".into(),
            Slot::Real => "1.5".into(),
            Slot::SystemValue => "position".into(),
            Slot::TexelType => "[float, uint, sint, unorm]".into(),
            Slot::Number | Slot::List => "7".to_owned(),
        });
        let operands = operands.collect::<Vec<_>>().join(", ");
        let test =
            if form.fields.contains(&shadekiln_ir::dxsa::fields::TEST) { "<nz>" } else { "" };
        let tokens = binary(&format!("dxsa.module {{ {} {test} {operands} }}", opcode.row().name));
        let printed = text(&tokens);
        assert_eq!(printed.split_whitespace().nth(2), Some(opcode.row().name));
        assert_eq!(binary(&printed), tokens, "{printed}");
    }
}

fn agrees(word: u32, expected: &str) -> bool {
    let value = f32::from_bits(word);
    match (expected.strip_prefix('~'), expected.strip_prefix("0x")) {
        _ if expected == "nan" => value.is_nan(),
        (Some(about), _) => (value - about.parse::<f32>().unwrap()).abs() < 1e-3,
        (_, Some(digits)) => word == u32::from_str_radix(digits, 16).unwrap(),
        _ if expected.contains('.') => word == expected.parse::<f32>().unwrap().to_bits(),
        _ => word == expected.parse::<i64>().unwrap() as u32,
    }
}

/// The interpreter fails on whatever SPIR-V leaves undefined, such as a read out of range.
#[test]
fn programs_give_the_values_that_direct3d_specifies() {
    for (name, source) in programs("tests/dxsa") {
        let ir = String::from_utf8(output(&name, &source, Target::Ir)).unwrap();
        let words =
            Program::parse(&ir).unwrap().run().unwrap_or_else(|why| panic!("{name}: {why}"));
        for (store, stated) in source.lines().filter_map(|line| line.split_once(" // gives ")) {
            let offset: usize = store.split(['(', ')']).nth(1).unwrap().parse().unwrap();
            for (word, expected) in words[offset / 4..].iter().zip(stated.split(", ")) {
                assert!(
                    agrees(*word, expected),
                    "{name}: `{store}` left {word:#x}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn only_the_routines_that_an_edit_touches_are_raised_again() {
    let source = include_str!("dxsa/subroutines.dxsa");
    let config = "[workspace]\ntargets = [\"spirv\", \"dxbc\"]\n[[shader]]\npath = \"a.dxsa\"\n";
    let mut project = Project::new(&[("workspace.toml", config), ("a.dxsa", source)]);
    assert_eq!(project.build_ok().ran("decode"), ["label0", "label1", "main"]);
    project.edit("a.dxsa", "l(10)", "l(11)\n dxsa.nop");
    assert_eq!(project.build_ok().ran("decode"), ["label0"]);
    project.edit("a.dxsa", "dxsa.dcl_uav_raw u0", "dxsa.dcl_uav_raw <globallyCoherent> u0");
    assert_eq!(project.build_ok().ran("decode"), ["main"]);
}

fn samples() -> Vec<String> {
    let programs = programs("tests/dxsa").into_iter().chain(programs("tests/files/dxsa"));
    let usable = programs.filter(|it| !it.0.starts_with("wrong") && it.1.len() < 3000);
    usable.map(|it| it.1).chain([SHADER.to_owned()]).collect()
}

/// Raised code that the verifier rejects would be our fault, not the input's.
#[track_caller]
fn assert_raised_or_refused(name: &str, input: &[u8]) {
    let compiled = compile(name, input, Target::Spirv);
    let is_ours = compiled.diagnostics.iter().any(|it| it.code == "invalid-ir");
    assert!(
        !is_ours,
        "{:#?}\n{}",
        compiled.diagnostics,
        String::from_utf8_lossy(&output(name, input, Target::Dxsa))
    );
}

fn rounds() -> u64 {
    std::env::var("MUTATIONS").map_or(150, |count| count.parse().unwrap())
}

#[test]
fn damaged_binaries_are_refused_or_kept_whole() {
    let originals: Vec<_> = samples().iter().map(|it| binary(it)).collect();
    for seed in 0..rounds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut input = random.choice(&originals).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let (at, other) =
                (random.usize(5..input.len() / 4) * 4, random.usize(..input.len() - 4));
            match random.u8(..8) {
                0 => input[at..at + 4].fill(0xff),
                1 => input.copy_within(other & !3..(other & !3) + 4, at),
                2 => input[at] = random.u8(..),
                _ => input[at + random.usize(..4)] ^= 1 << random.u8(..8),
            }
        }
        input.truncate(if seed % 16 == 0 { random.usize(1..input.len()) } else { usize::MAX });
        assert_raised_or_refused("a.dxbc", &input);
        if let [printed] = &compile("a.dxbc", &input, Target::Dxsa).outputs[..] {
            let printed = str::from_utf8(printed.bytes()).unwrap();
            assert_eq!(text(&binary(printed)), printed, "seed {seed}");
        }
    }
}

#[test]
fn damaged_text_is_refused_or_raised() {
    let originals = samples();
    let everything = originals.concat();
    let pieces: Vec<_> =
        everything.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let lines: Vec<_> = everything.split_inclusive('\n').collect();
    for seed in 0..rounds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let (original, by_line) = (random.choice(&originals).unwrap(), random.bool());
        let ends = |c: char| if by_line { c == '\n' } else { !c.is_alphanumeric() && c != '_' };
        let mut parts: Vec<_> = original.split_inclusive(ends).collect();
        let at = random.usize(..parts.len());
        parts[at] = match random.u8(..8) {
            0 => random.choice(["", "é", "\"", "4294967295", "[r0[r0["]).unwrap(),
            _ => random.choice(if by_line { &lines } else { &pieces }).unwrap(),
        };
        assert_raised_or_refused("a.dxsa", parts.concat().as_bytes());
    }
}
