use shadekiln_ir::{ConstKind, Place, Stage};

use super::*;
use crate::spirv::split;

fn compile(path: &str, text: &str, env: Env) -> Result<Vec<u32>> {
    super::compile(Source { path, text, env, specialize: &[] })
}

fn error_and_text(text: &str) -> (Diagnostic, &str) {
    let error = compile("a.wgsl", text, Env::Vulkan(1)).unwrap_err();
    let Place::Source(span) = error.labels[0].place.clone() else { panic!("{error:?}") };
    (error, &text[span.start as usize..span.end as usize])
}

#[test]
fn one_module_holds_every_entry_point() {
    let text = "@vertex fn vs() -> @builtin(position) vec4f { return vec4f(); }
        @fragment fn fs() -> @location(0) vec4f { return vec4f(1); }";
    let module = split(&compile("a.wgsl", text, Env::Vulkan(0)).unwrap()).unwrap();
    let entries = module.interface.entry_points.iter().map(|entry| (&*entry.name, entry.stage()));
    assert_eq!(entries.collect::<Vec<_>>(), [("vs", Stage::Vertex), ("fs", Stage::Fragment)]);
}

#[test]
fn overrides_become_specialization_constants() {
    let text = "@id(0) override lit = true; override gain: f32 = 2.0; @id(7) override count: u32;
        override size = 8u; override twice = size * 2;
        @group(0) @binding(0) var<storage, read_write> out: f32;
        @compute @workgroup_size(size) fn main() { if lit { out = gain * f32(count + twice); } }";
    for env in [Env::Vulkan(0), Env::Vulkan(3)] {
        let interface = split(&compile("a.wgsl", text, env).unwrap()).unwrap().interface;
        let constants: Vec<_> = interface
            .constants
            .iter()
            .map(|it| (it.name.as_deref().unwrap(), it.kind.clone()))
            .collect();
        let spec = |id, default| ConstKind::Spec { id, default };
        let gain = spec(1, 2f32.to_bits().into());
        assert_eq!(constants, [("lit", spec(0, 1)), ("gain", gain), ("count", spec(7, 0))]);
        assert_eq!(interface.entry_points[0].workgroup_size.as_ref().unwrap()[0].bits(), Some(8));
    }
}

#[test]
fn errors_point_at_the_text() {
    assert_eq!(error_and_text("fn f() { let a = missing; }").1, "missing");
    let (error, text) = error_and_text("override n: u32; @compute @workgroup_size(n) fn main() {}");
    assert_eq!(error.message, "the override `n` needs a value");
    assert!(text.starts_with("override n"));
    let (error, text) = error_and_text("var<uniform> unbound: f32;");
    assert!(error.message.contains("unbound") && text.contains("unbound"), "{error}");
}

#[test]
fn chains_compile_up_to_the_limit_and_are_refused_past_it() {
    let sources = |length: usize| {
        [
            format!("fn f(a: f32) -> f32 {{ return a{}; }}", "+ /* ; */ a".repeat(length)),
            format!("fn f(a: bool) -> bool {{ return {}a; }}", "!".repeat(length)),
            format!("fn f(a: bool) {{ {}{{}} }}", "if (a) { return; } else ".repeat(length)),
        ]
    };
    let check = move || {
        for text in sources(limits::OPERATOR_CHAIN - 10) {
            // naga has limits of its own, so an error will do, but it must not be ours.
            let error = compile("a.wgsl", &text, Env::Vulkan(1)).err();
            assert!(error.is_none_or(|error| !error.message.contains("in a row")));
        }
        for text in sources(limits::OPERATOR_CHAIN + 10) {
            assert_eq!(error_and_text(&text).0.code, Code::Limit);
        }
    };
    std::thread::Builder::new().stack_size(256 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn places_in_the_ir_lead_back_to_the_source() {
    let text = "override a = 1.0; override b = 2.0;
        @fragment fn fs(@location(0) x: f32) -> @location(0) f32 {\n  return dpdx(x) * a * b;\n}";
    let module = split(&compile("a.wgsl", text, Env::Vulkan(0)).unwrap()).unwrap();
    let function = crate::spirv::decode(&module.functions[0]).unwrap();
    let mut insts = function.blocks.iter().flat_map(|block| &block.insts);
    let derivative = insts.find(|inst| inst.op == shadekiln_ir::Op::DPdx).unwrap();
    let refusal = Diagnostic::error(Code::Unsupported, "no").label(derivative.origin, "here");
    let located = locate(
        Source { path: "a.wgsl", text, env: Env::Vulkan(0), specialize: &[] },
        refusal,
        Some(&function.symbol),
    );
    let start = text.find("dpdx").unwrap();
    assert_eq!(located.labels[0].place, Span::new("a.wgsl", start..start + 4).into());
}
