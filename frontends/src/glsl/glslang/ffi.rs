//! The calls into glslang's C interface.

use std::ffi::{CStr, CString, c_char};
use std::ptr;
use std::sync::Once;

use glslang_sys::{self as sys, glslang_messages_t as Messages, glslang_shader_options_t as Flags};
use shadekiln_ir::Stage;

use super::resources::RESOURCES;
use super::{Request, Settings};
use crate::glsl::Dialect;

/// Returns the module, if there is one, and the log.
pub(super) fn compile(request: &Request) -> (Option<Vec<u32>>, String) {
    let mut messages = Messages::CASCADING_ERRORS;
    if request.keep_uncalled {
        messages |= Messages::KEEP_UNCALLED;
    }
    let shader = Shader::new(&request.settings, &request.text, messages);
    // SAFETY: `shader` owns everything that its input points to, and outlives the program.
    // Strings and words are copied before the object that holds them is deleted.
    unsafe {
        sys::glslang_shader_set_preprocessed_code(shader.raw, shader.input.code);
        let parsed = sys::glslang_shader_parse(shader.raw, &*shader.input) != 0;
        let mut log = owned(sys::glslang_shader_get_info_log(shader.raw));
        if !parsed {
            return (None, log);
        }
        let program = sys::glslang_program_create();
        sys::glslang_program_add_shader(program, shader.raw);
        let linked = sys::glslang_program_link(program, shader.input.messages.0) != 0;
        log += &owned(sys::glslang_program_get_info_log(program));
        let words = linked.then(|| {
            let mut options = sys::glslang_spv_options_t {
                generate_debug_info: request.lines,
                disable_optimizer: true,
                ..std::mem::zeroed()
            };
            let stage = shader.input.stage;
            if request.lines {
                sys::glslang_program_set_source_file(program, stage, c"unit".as_ptr());
            }
            sys::glslang_program_SPIRV_generate_with_options(program, stage, &mut options);
            log += &owned(sys::glslang_program_SPIRV_get_messages(program));
            let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program)];
            sys::glslang_program_SPIRV_get(program, words.as_mut_ptr());
            words
        });
        sys::glslang_program_delete(program);
        (words.filter(|words| !words.is_empty()), log)
    }
}

pub(super) fn preprocess(settings: &Settings, text: &str) -> Option<String> {
    let shader = Shader::new(settings, text, Messages::ONLY_PREPROCESSOR);
    // SAFETY: as in `compile`.
    unsafe {
        let done = sys::glslang_shader_preprocess(shader.raw, &*shader.input) != 0;
        done.then(|| owned(sys::glslang_shader_get_preprocessed_code(shader.raw)))
    }
}

struct Shader {
    raw: *mut sys::glslang_shader_t,
    /// Boxed, because glslang keeps a pointer to its `code` field.
    input: Box<sys::glslang_input_t>,
    _text: CString,
}

impl Shader {
    fn new(settings: &Settings, text: &str, mut messages: Messages) -> Shader {
        static INITIALIZE: Once = Once::new();
        // SAFETY: has no preconditions.
        INITIALIZE.call_once(|| _ = unsafe { sys::glslang_initialize_process() });

        let (text, entry) = (c_string(text), c_string(&settings.entry));
        messages |= Messages::SPV_RULES | Messages::VULKAN_RULES;
        // These only lift the demand for explicit numbers, since we never ask glslang to map.
        let mut flags = Flags::AUTO_MAP_BINDINGS | Flags::AUTO_MAP_LOCATIONS;
        match settings.dialect {
            Dialect::Hlsl => messages |= Messages::READ_HLSL,
            Dialect::Glsl if settings.relaxed => flags |= Flags::VULKAN_RULES_RELAXED,
            Dialect::Glsl => {}
        }
        let input = Box::new(input(settings, &text, messages));
        // SAFETY: `input` and `text` live as long as the shader, and glslang copies the names.
        unsafe {
            let raw = sys::glslang_shader_create(&*input);
            sys::glslang_shader_set_options(raw, flags.0);
            sys::glslang_shader_set_entry_point(raw, entry.as_ptr());
            if settings.dialect == Dialect::Glsl {
                sys::glslang_shader_set_source_entry_point(raw, c"main".as_ptr());
            }
            Shader { raw, input, _text: text }
        }
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        // SAFETY: made by `glslang_shader_create`, and deleted only here.
        unsafe { sys::glslang_shader_delete(self.raw) }
    }
}

fn input(settings: &Settings, text: &CStr, messages: Messages) -> sys::glslang_input_t {
    use sys::glslang_target_client_version_t::*;
    use sys::glslang_target_language_version_t::*;
    let clients = [Vulkan1_0, Vulkan1_1, Vulkan1_2, Vulkan1_3, Vulkan1_4];
    let targets = [SPIRV1_0, SPIRV1_1, SPIRV1_2, SPIRV1_3, SPIRV1_4, SPIRV1_5, SPIRV1_6];
    sys::glslang_input_t {
        language: match settings.dialect {
            Dialect::Glsl => sys::glslang_source_t::GLSL,
            Dialect::Hlsl => sys::glslang_source_t::HLSL,
        },
        stage: stage(settings.stage),
        client: sys::glslang_client_t::Vulkan,
        client_version: clients[usize::from(settings.env.vulkan())],
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: targets[usize::from(settings.env.spirv().0)],
        code: text.as_ptr(),
        // Also the value of the macro `VULKAN`.
        default_version: 100,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages,
        resource: &RESOURCES,
        callbacks: sys::glsl_include_callbacks_t {
            include_system: None,
            include_local: None,
            free_include_result: None,
        },
        callbacks_ctx: ptr::null_mut(),
    }
}

fn stage(stage: Stage) -> sys::glslang_stage_t {
    use sys::glslang_stage_t as Theirs;
    match stage {
        Stage::Vertex => Theirs::Vertex,
        Stage::TessControl => Theirs::TesselationControl,
        Stage::TessEval => Theirs::TesselationEvaluation,
        Stage::Geometry => Theirs::Geometry,
        Stage::Task => Theirs::Task,
        Stage::Mesh => Theirs::Mesh,
        Stage::Fragment => Theirs::Fragment,
        Stage::Compute => Theirs::Compute,
        Stage::RayGen => Theirs::RayGeneration,
        Stage::RayIntersection => Theirs::Intersect,
        Stage::RayAnyHit => Theirs::AnyHit,
        Stage::RayClosestHit => Theirs::ClosestHit,
        Stage::RayMiss => Theirs::Miss,
        Stage::RayCallable => Theirs::Callable,
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).expect("zero bytes were replaced")
}

/// # Safety
///
/// `text` is null or a C string.
unsafe fn owned(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
