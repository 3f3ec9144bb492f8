//! Outputs and diagnostics as C structs. Each is made when it is first asked for.

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use shadekiln::{Diagnostic, Output, Style};

use crate::{c_string, guard, release};

/// One variant in one target.
#[repr(C)]
pub struct KilnOutput {
    /// Such as "spirv/shaders/sky.frag.spv".
    pub path: *const c_char,
    pub target: *const c_char,
    pub source: *const c_char,
    /// Empty if every axis is false.
    pub permutation: *const c_char,
    /// Empty unless the output has exactly one entry point, as is `stage`.
    pub entry: *const c_char,
    pub stage: *const c_char,
    /// Aligned for `uint32_t`. Text has no zero at its end.
    pub bytes: *const u8,
    pub size: usize,
    /// Whether a pipeline's layout must be made again, and not only the pipeline.
    pub interface_changed: bool,
}

/// An error or a warning.
#[repr(C)]
pub struct KilnDiagnostic {
    pub is_error: bool,
    pub code: *const c_char,
    pub message: *const c_char,
    /// Of the primary label, or empty.
    pub file: *const c_char,
    /// From 1, in characters. Both are 0 where there is no line.
    pub line: usize,
    pub column: usize,
    /// With source lines and underlines.
    pub rendered: *const c_char,
    /// Everything, as the "diagnostic" event of the command has it.
    pub json: *const c_char,
}

/// A struct with the strings that it points to.
struct View<T> {
    view: T,
    _strings: Vec<CString>,
}

type Lazy<T, V> = (T, OnceLock<View<V>>);

/// What a build gave. All that is taken from it is valid until it is freed.
pub struct KilnResult {
    ok: bool,
    outputs: Vec<Lazy<Output, KilnOutput>>,
    diagnostics: Vec<Lazy<Diagnostic, KilnDiagnostic>>,
    removed: Vec<CString>,
}

impl KilnResult {
    pub(crate) fn new(
        ok: bool,
        outputs: Vec<Output>,
        diagnostics: Vec<Diagnostic>,
        removed: &[String],
    ) -> Self {
        KilnResult {
            ok,
            outputs: outputs.into_iter().map(|it| (it, OnceLock::new())).collect(),
            diagnostics: diagnostics.into_iter().map(|it| (it, OnceLock::new())).collect(),
            removed: removed.iter().map(|path| c_string(path)).collect(),
        }
    }
}

fn view<T>(make: impl FnOnce(&mut dyn FnMut(&str) -> *const c_char) -> T) -> View<T> {
    let mut strings = Vec::new();
    let view = make(&mut |text| {
        strings.push(c_string(text));
        strings[strings.len() - 1].as_ptr()
    });
    View { view, _strings: strings }
}

fn output_view(output: &Output) -> View<KilnOutput> {
    view(|string| KilnOutput {
        path: string(output.path()),
        target: string(output.target().name()),
        source: string(output.variant().source()),
        permutation: string(output.variant().permutation()),
        entry: string(output.entry().unwrap_or_default()),
        stage: string(output.stage().unwrap_or_default()),
        bytes: output.bytes().as_ptr(),
        size: output.bytes().len(),
        interface_changed: output.interface_changed(),
    })
}

fn diagnostic_view(diagnostic: &Diagnostic) -> View<KilnDiagnostic> {
    let label = diagnostic.labels.first();
    let start = label.and_then(|label| label.start);
    view(|string| KilnDiagnostic {
        is_error: diagnostic.is_error(),
        code: string(diagnostic.code),
        message: string(&diagnostic.message),
        file: string(label.map_or("", |label| &label.file)),
        line: start.map_or(0, |start| start.line),
        column: start.map_or(0, |start| start.column),
        rendered: string(&diagnostic.render(Style::Plain)),
        json: string(&serde_json::to_string(diagnostic).unwrap_or_default()),
    })
}

fn item<T, V>(list: Option<&[Lazy<T, V>]>, index: usize, make: fn(&T) -> View<V>) -> *const V {
    let mut found = std::ptr::null();
    guard(|| {
        if let Some((value, cell)) = list.and_then(|list| list.get(index)) {
            found = &cell.get_or_init(|| make(value)).view;
        }
        Ok(())
    });
    found
}

/// Whether there are no errors, and no warnings if those are denied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_result_ok(result: *const KilnResult) -> bool {
    unsafe { result.as_ref() }.is_some_and(|result| result.ok)
}

/// The output at `index`, or null past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_result_output(
    result: *const KilnResult,
    index: usize,
) -> *const KilnOutput {
    item(unsafe { result.as_ref() }.map(|result| &result.outputs[..]), index, output_view)
}

/// The diagnostic at `index`, or null past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_result_diagnostic(
    result: *const KilnResult,
    index: usize,
) -> *const KilnDiagnostic {
    item(unsafe { result.as_ref() }.map(|result| &result.diagnostics[..]), index, diagnostic_view)
}

/// The path of the removed output at `index`, or null past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_result_removed(
    result: *const KilnResult,
    index: usize,
) -> *const c_char {
    let path = unsafe { result.as_ref() }.and_then(|result| result.removed.get(index));
    path.map_or(std::ptr::null(), |path| path.as_ptr())
}

/// Frees a result, which may outlive its workspace. `result` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_result_free(result: *mut KilnResult) {
    unsafe { release(result) }
}
