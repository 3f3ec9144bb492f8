//! `-g`: what a debugger finds in the outputs, and what an edit costs.

use std::collections::HashMap;

use shadekiln::{Compile, Target};

use crate::support::Project;

const CONFIG: &str = "
[workspace]
targets = ['spirv', 'hlsl', 'glsl', 'msl']
debug = true
[[shader]]
path = 'main.hlsl'
";

const FOG: &str = "// Thick.
float fog(float depth) {
    float density = depth * 0.25;
    if (depth > 1) {
        float extra = density * density;
        density += extra;
    }
    return exp(-density);
}
";

const MAIN: &str = "#include \"fog.hlsli\"
float4 main(float depth : DEPTH) : SV_Target { return fog(depth); }
";

/// The strings and the constants of a module by id, and its debug instructions.
#[derive(Default)]
struct Module {
    strings: HashMap<u32, String>,
    numbers: HashMap<u32, u32>,
    /// By id: the number in the set, and the operands.
    debug: HashMap<u32, (u32, Vec<u32>)>,
}

const SOURCE: u32 = 35;
const LINE: u32 = 103;
const LOCAL_VARIABLE: u32 = 26;
const LEXICAL_BLOCK: u32 = 21;
const FUNCTION: u32 = 20;

impl Module {
    fn read(bytes: &[u8]) -> Module {
        let words: Vec<u32> =
            bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect();
        let (mut module, mut rest, mut set) = (Module::default(), &words[5..], 0);
        while let Some(first) = rest.first() {
            let inst;
            (inst, rest) = rest.split_at((first >> 16) as usize);
            let text = || {
                let bytes = inst[2..].iter().flat_map(|word| word.to_le_bytes());
                String::from_utf8(bytes.take_while(|byte| *byte != 0).collect()).unwrap()
            };
            match first & 0xffff {
                7 => _ = module.strings.insert(inst[1], text()),
                11 if text() == "NonSemantic.Shader.DebugInfo.100" => set = inst[1],
                12 if inst[3] == set => {
                    _ = module.debug.insert(inst[2], (inst[4], inst[5..].to_vec()))
                }
                43 => _ = module.numbers.insert(inst[2], inst[3]),
                _ => {}
            }
        }
        module
    }

    fn all(&self, op: u32) -> impl Iterator<Item = &[u32]> {
        self.debug.values().filter(move |it| it.0 == op).map(|it| &it.1[..])
    }

    /// The file and the line that two operands give.
    fn place(&self, operands: &[u32]) -> (&str, u32) {
        (&self.strings[&self.debug[&operands[0]].1[0]], self.numbers[&operands[1]])
    }

    fn local(&self, name: &str) -> &[u32] {
        self.all(LOCAL_VARIABLE).find(|it| self.strings[&it[0]] == name).unwrap()
    }

    fn assert_describes_fog(&self, first_line: u32) {
        assert!(self.all(LINE).any(|it| self.place(it) == ("fog.hlsli", first_line + 6)));
        assert!(self.all(SOURCE).any(|it| self.strings[&it[1]].ends_with(FOG)));
        let ty = &self.debug[&self.local("density")[1]].1;
        assert_eq!(self.strings[&ty[0]], "float");
    }
}

fn project() -> Project {
    Project::new(&[("workspace.toml", CONFIG), ("fog.hlsli", FOG), ("main.hlsl", MAIN)])
}

fn spirv(project: &Project) -> Vec<u8> {
    project.workspace.output("spirv/main.hlsl.spv").unwrap().bytes().to_vec()
}

#[test]
fn a_debugger_finds_locals_scopes_and_the_lines_of_an_included_file() {
    let project = project();
    project.build_ok();
    let module = Module::read(&spirv(&project));
    module.assert_describes_fog(2);
    assert_eq!(module.place(&module.local("density")[2..]), ("fog.hlsli", 3));
    assert_eq!(module.debug[&module.local("density")[5]].0, FUNCTION);
    assert_eq!(module.debug[&module.local("extra")[5]].0, LEXICAL_BLOCK);
    assert!(project.text("hlsl/main.hlsl.hlsl").contains("#line 8 \"fog.hlsli\"\n    return exp("));
    assert!(project.text("msl/main.hlsl.metal").contains("#line 8 \"fog.hlsli\""));
    assert!(project.text("glsl/main.hlsl.glsl").contains("#line 8 1 // \"fog.hlsli\""));
}

#[test]
fn an_edit_that_moves_lines_checks_no_function_again() {
    let mut project = project();
    project.build_ok();
    project.edit("fog.hlsli", "// Thick.", "// Fog.\n\n// Thick.");
    let build = project.build_ok();
    for phase in ["check", "decode", "verify", "summarize"] {
        assert!(build.ran(phase).is_empty(), "{phase}");
    }
    assert_eq!(build.ran("codegen"), ["fog"; 4]);
    Module::read(&spirv(&project)).assert_describes_fog(4);
}

#[test]
fn the_debug_information_of_an_input_is_kept() {
    let project = project();
    project.build_ok();
    let again =
        |debug| Compile::new("a.spv", Target::Spirv).contents(spirv(&project)).debug(debug).run();
    Module::read(again(true).outputs[0].bytes()).assert_describes_fog(2);
    assert!(Module::read(again(false).outputs[0].bytes()).debug.is_empty());
}

#[test]
fn a_file_name_stays_text() {
    let name = "a\"\n#error\\.ps.hlsl";
    let compiled = Compile::new(name, Target::Hlsl)
        .contents("float4 main(float x : X) : SV_Target { return x * x; }")
        .debug(true)
        .run();
    let text = str::from_utf8(compiled.outputs[0].bytes()).unwrap();
    assert!(text.contains("#line 1 \"a\\\"_#error"), "{text}");
}
