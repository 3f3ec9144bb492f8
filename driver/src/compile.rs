//! One file to one output: a project of one unit, with no cache and no thread pool.

use std::path::PathBuf;
use std::sync::Arc;

use shadekiln_backends::Options;
use shadekiln_ir::{Code, Diagnostic, Shared};
use shadekiln_project::compilers::BUILT_IN;
use shadekiln_project::config::settings;
use shadekiln_project::config::targets::{Mistake, set_option};
use shadekiln_project::{Preset, Project, Request, Shader, Source, Target, config, suggest};
use shadekiln_queries::{Definition, Demand};

use crate::change::Buffer;
use crate::files::{Base, Empty, Files};
use crate::options::BuildOptions;
use crate::outcome::Compiled;
use crate::report;
use crate::session::Session;
use crate::threads::Threads;

/// Compiles one file, as `kiln compile` does. It reads that file and its includes, and no other.
///
/// ```
/// use shadekiln::{Compile, Target};
///
/// let compiled = Compile::new("tint.frag", Target::Spirv)
///     .contents("#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(TINT); }")
///     .define("TINT", "0.5")
///     .run();
/// assert!(compiled.ok);
/// assert_eq!(compiled.outputs[0].bytes()[..4], 0x0723_0203_u32.to_le_bytes());
/// ```
#[must_use]
pub struct Compile {
    files: Files,
    source: Source,
    target: Target,
    options: Options,
    /// Settings that have no meaning. `run` reports them.
    mistakes: Vec<Diagnostic>,
    leaks: bool,
}

impl Compile {
    /// A relative `path` starts at the current folder.
    pub fn new(path: &str, target: Target) -> Compile {
        // In a browser there is no disk, and `contents` is all there is.
        let has_disk = !cfg!(all(target_family = "wasm", target_os = "unknown"));
        let base = if has_disk { Base::Disk(PathBuf::new()) } else { Base::Host(Box::new(Empty)) };
        let files = Files::new(base);
        let source = Source { path: files.normalize(path).into(), ..Source::default() };
        Compile {
            files,
            source,
            target,
            options: target.options(),
            mistakes: Vec::new(),
            leaks: false,
        }
    }

    fn mistake(&mut self, message: String, hint: Option<String>) {
        let mut error = Diagnostic::error(Code::Config, message);
        error.help = hint;
        self.mistakes.push(error);
    }

    /// Sets one of the settings of `workspace.toml` that take a word, a number or a boolean, such
    /// as `row_major` to `true`. The methods below do the same by name.
    pub fn setting(mut self, key: &str, value: &str) -> Compile {
        let set = settings::find(key).and_then(|setting| (setting.set)(&mut self.source, value));
        if let Err(settings::Mistake { message, help }) = set {
            self.mistake(message, help);
        }
        self
    }

    /// Compiles these bytes in place of the file's.
    pub fn contents(self, contents: impl AsRef<[u8]>) -> Compile {
        self.files.set_buffer(&self.source.path, Some(Buffer::Bytes(contents.as_ref().into())));
        self
    }

    /// The language of the input, such as `hlsl`, where its name does not tell.
    pub fn language(self, name: &str) -> Compile {
        self.setting("language", name)
    }

    /// The stage, such as `fragment` or `frag`, where the file's name does not tell.
    pub fn stage(self, name: &str) -> Compile {
        self.setting("stage", name)
    }

    /// The entry point to compile, where there are several.
    pub fn entry(self, name: &str) -> Compile {
        self.setting("entry", name)
    }

    /// `vulkan1.0` to `vulkan1.4`, or `spv1.0` to `spv1.6`.
    pub fn env(self, name: &str) -> Compile {
        self.setting("env", name)
    }

    /// Defines a macro. The last definition of a name holds.
    pub fn define(mut self, name: &str, value: &str) -> Compile {
        if let Err(reason) = config::check_define(name, value) {
            self.mistake(reason, None);
        }
        self.source.define(&name.into(), Some(value.into()));
        self
    }

    /// Fixes the specialization constant that has this name or id, if the shader has one.
    pub fn specialize(mut self, constant: &str, value: &str) -> Compile {
        self.source.specialize.push((constant.into(), value.into()));
        self
    }

    /// Adds a folder in which `#include` looks.
    pub fn include(mut self, folder: &str) -> Compile {
        self.source.include.push(self.files.normalize(folder).into());
        self
    }

    /// Allows OpenGL's uniforms outside blocks.
    pub fn relaxed(self, relaxed: bool) -> Compile {
        self.setting("relaxed", &relaxed.to_string())
    }

    /// HLSL: gives `half` and the `min16` types 16 bits, as DXC's `-enable-16bit-types` does.
    pub fn native_16bit(self, native: bool) -> Compile {
        self.setting("native_16bit", &native.to_string())
    }

    /// Adds source-level debug information.
    pub fn debug(self, debug: bool) -> Compile {
        self.setting("debug", &debug.to_string())
    }

    /// HLSL: makes a matrix with no qualifier `row_major`, as `-Zpr` does.
    pub fn row_major(self, row_major: bool) -> Compile {
        self.setting("row_major", &row_major.to_string())
    }

    /// HLSL: the version of the language, 2018 or 2021. The default is 2021.
    pub fn hlsl_version(self, year: u32) -> Compile {
        self.setting("hlsl_version", &year.to_string())
    }

    /// Leaves out the warnings that have this name.
    pub fn silence(self, warning: &str) -> Compile {
        self.setting("silence", warning)
    }

    /// Has `dxc` or `glslang` read the source, in place of the `built-in` front end.
    /// That needs [`allow_compilers`](Self::allow_compilers).
    pub fn compiler(mut self, name: &str) -> Compile {
        self.source.compiler = Preset::compiler(name);
        if self.source.compiler.is_none() && name != BUILT_IN {
            let names = [&Preset::ALL.map(Preset::name)[..], &[BUILT_IN]].concat();
            self.mistake(format!("there is no compiler `{name}`"), Some(suggest(name, &names)));
        }
        self
    }

    /// Lets outside compilers run, for the source and for targets such as `dxil`.
    pub fn allow_compilers(mut self, allow: bool) -> Compile {
        self.files.may_run_programs = allow;
        self
    }

    /// Runs the optimizer.
    pub fn optimize(mut self, optimize: bool) -> Compile {
        self.options.optimize = optimize;
        self
    }

    /// Sets a key of `[target.NAME]`, such as `version` or `shifts.textures`.
    pub fn option(mut self, key: &str, value: &str) -> Compile {
        if let Err(Mistake::Key(message, hint) | Mistake::Value(message, hint)) =
            set_option(&mut self.options, key, value)
        {
            self.mistake(message, Some(hint));
        }
        self
    }

    /// Frees nothing, for a process that is about to end.
    #[cfg(feature = "cli")]
    pub(crate) fn leak(self) -> Compile {
        Compile { leaks: true, ..self }
    }

    /// Gives one output, or one for each entry point where the target holds only one.
    /// Settings that have no meaning give diagnostics with the code `config`.
    pub fn run(self) -> Compiled {
        if !self.mistakes.is_empty() {
            return Compiled::failed(self.mistakes.iter().map(report::Diagnostic::plain).collect());
        }
        let demand = Demand { path: self.source.path.to_string(), values: Vec::new() };
        let optimize = self.options.optimize;
        let request = Request::new(&[self.target], &[self.options], self.source.env, optimize);
        let project = Project::single(Shader::new(self.source, request));
        let mut session = Session::new(
            Definition::Given(Shared::new(project)),
            Arc::new(self.files),
            BuildOptions { keep_bytes: true, ..BuildOptions::default() },
            Threads::Caller,
            Arc::default(),
        );
        let mut compiled = session.variant(&demand).expect("nothing can cancel it");
        if self.leaks {
            std::mem::forget(session);
        }
        // With one unit, there is no need to say which is affected.
        for diagnostic in &mut compiled.diagnostics {
            (diagnostic.affects, diagnostic.variants) = (None, Vec::new());
        }
        compiled
    }
}
