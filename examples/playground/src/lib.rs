//! The compiler as a WebAssembly module. The page and the module pass JSON through one buffer.

use std::cell::RefCell;

use serde_json::{Value, json};
use shadekiln::{Compile, Style, Target};

thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::default());

/// Makes room for a request of `size` bytes, and says where to put it.
#[unsafe(no_mangle)]
pub extern "C" fn request(size: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(size, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the request with its answer, and gives the answer's size. `request` of that size then
/// says where it is.
#[unsafe(no_mangle)]
pub extern "C" fn compile() -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        let request: Value = serde_json::from_slice(buffer).unwrap_or_default();
        *buffer = answer(&request).to_string().into_bytes();
        buffer.len()
    })
}

fn answer(request: &Value) -> Value {
    let text = |key: &str| request[key].as_str().unwrap_or_default();
    let target: Target = text("target").parse().unwrap_or(Target::Essl);
    let mut compile = Compile::new(text("path"), target).contents(text("source"));
    if let Some(version) = request["version"].as_str() {
        compile = compile.option("version", version);
    }
    let compiled = compile.run();
    let diagnostics: String =
        compiled.diagnostics.iter().map(|it| it.render(Style::Plain)).collect();
    let output = compiled.outputs.first().map(|output| match target {
        Target::Spirv => words(output.bytes()),
        _ => String::from_utf8_lossy(output.bytes()).into_owned(),
    });
    json!({ "diagnostics": diagnostics, "output": output })
}

/// A binary as lines of eight words.
fn words(bytes: &[u8]) -> String {
    let words = bytes.as_chunks().0.iter().map(|word| format!("{:08x}", u32::from_le_bytes(*word)));
    let words: Vec<_> = words.collect();
    words.chunks(8).map(|line| line.join(" ") + "\n").collect()
}
