//! What the fuzz targets share. Errors are expected: they look for panics, hangs and aborts, and
//! for outputs that we cannot read ourselves.

use shadekiln_backends::{self as backends, Target};
use shadekiln_frontends::{clike, dxbc, spirv};
use shadekiln_ir::dxsa::Module;
use shadekiln_ir::{Code, Function, Name, Result, Shared};
use shadekiln_proof::Program;
use shadekiln_proof::damage::Damage;

/// Runs `work` with the stack that the driver gives it.
pub fn on_big_stack<T>(work: impl FnOnce() -> T + Send) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20);
        thread.spawn_scoped(scope, || drop(work())).expect("a thread starts");
    });
}

/// Mostly `damage`, which knows the format, and else libFuzzer's own changes.
pub fn mutate(damage: Damage, data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    if seed.is_multiple_of(4) {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let damaged = damage(&mut fastrand::Rng::with_seed(seed.into()), &data[..size]);
    let size = damaged.len().min(most);
    data[..size].copy_from_slice(&damaged[..size]);
    size
}

/// Takes a module to every target.
pub fn exercise_spirv(words: &[u32]) -> Result<()> {
    let split = spirv::split(words)?;
    if !split.interface.features.is_opencl() {
        return exercise(&Program::decode(words)?);
    }
    let (interface, functions) = spirv::kernel::to_vulkan(&split)?;
    exercise(&Program { interface, functions })
}

/// Takes bytecode through its text and back, and then to every target.
pub fn exercise_dxbc(located: dxbc::Located) -> Result<()> {
    let write = |module: &Module, target| {
        backends::Output::of_dialect(target, &Shared::new(module.clone())).link(&[])
    };
    let text = String::from_utf8(write(&located.module, Target::Dxsa)?).expect("text");
    let again = dxbc::parse(&"a".into(), &text).expect("our text reads back").module;
    // The text does not keep a signature's padding.
    let code =
        |module: &Module| write(&Module { chunks: Vec::new(), ..module.clone() }, Target::Dxbc);
    assert!(code(&again) == code(&located.module), "{text}");
    assert!(write(&again, Target::Dxsa)? == text.as_bytes(), "{text}");

    let split = dxbc::split(&located.module, None)?;
    let routines = split.routines.iter().map(|routine| dxbc::raise(routine));
    let functions = routines.chain(split.entry.map(Ok)).collect::<Result<_>>()?;
    exercise(&Program { interface: split.interface, functions }).inspect_err(|error| {
        assert!(error.code != Code::InvalidIr, "what we raised is not valid: {error}");
    })
}

/// Every include is the file itself.
struct OneFile<'a>(&'a str);

impl clike::Files for OneFile<'_> {
    fn open(&self, path: &str) -> Option<(Name, clike::Lexed)> {
        (path == "a").then(|| (path.into(), clike::lex(self.0)))
    }

    fn text(&self, _: &str) -> Name {
        self.0.into()
    }
}

/// Takes GLSL or HLSL to every target. What a front end accepts must be valid IR.
pub fn exercise_source(frontend: clike::Frontend, bytes: &[u8], options: &clike::Options) {
    let text = String::from_utf8_lossy(bytes);
    let file = OneFile(&text);
    let clike::Preprocessing::Done(Some(tokens), _) = frontend.preprocess(&file, "a", options)
    else {
        return;
    };
    let analysis = tokens.analyze(&clike::NoMemo);
    frontend.diagnostics(&file, "a", options, &tokens, &analysis);
    let Some(module) = analysis.module else { return };
    let functions = module.functions.iter().map(|it| Function::clone(it)).collect();
    let program = Program { interface: module.interface, functions };
    if let Err(error) = program.structured() {
        assert!(error.code != Code::InvalidIr, "what we lowered is not valid: {error}");
    }
    program.exercise();
}

fn exercise(program: &Program) -> Result<()> {
    program.exercise();
    let words = spirv::words(&program.structured()?.write(Target::Spirv)?)?;
    let again = Program::decode(&words).and_then(|program| program.structured());
    again.map(drop).map_err(|error| panic!("our SPIR-V does not read back: {error}"))
}
