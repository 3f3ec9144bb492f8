//! What a front end is told about a unit.

use std::time::Duration;

use shadekiln_ir::{Diagnostic, Env, Name, Result, Shared, Stage};

use crate::language::{Language, wrong_file};
use crate::paths::split;

/// All that a front end is told, apart from the contents of files.
#[derive(Clone, Debug, Default, Hash)]
pub struct Source {
    pub path: Name,
    /// When it is not given, the file's first bytes or its name tell.
    pub language: Option<Language>,
    pub stage: Option<Stage>,
    /// The one entry point to keep, or for HLSL the function to start from.
    pub entry: Option<Name>,
    pub env: Option<Env>,
    pub defines: Vec<(Name, Name)>,
    /// The macros in which its shader's permutations differ, defined here or not.
    pub axes: Vec<Name>,
    /// Values for specialization constants, by name or by id.
    pub specialize: Vec<(Name, Name)>,
    pub include: Vec<Name>,
    pub relaxed: bool,
    /// The outputs say where in the source each instruction was written.
    pub debug: bool,
    /// HLSL: `half` and the `min16` types have 16 bits, as with DXC's `-enable-16bit-types`.
    pub native_16bit: bool,
    /// HLSL: a matrix with no qualifier is `row_major`, as with `-Zpr`.
    pub row_major: bool,
    /// HLSL: 2018 or 2021, which is the default.
    pub hlsl_version: Option<u32>,
    /// The names of the warnings that are not reported.
    pub silence: Vec<Name>,
    pub compiler: Option<Shared<Compiler>>,
    pub forms: Forms,
}

impl Source {
    /// Gives a macro a new value, or with `None` leaves it undefined.
    pub fn define(&mut self, name: &Name, value: Option<Name>) {
        self.defines.retain(|(other, _)| other != name);
        self.defines.extend(value.map(|value| (name.clone(), value)));
    }

    /// The extensions of the file's name in lower case, the last one first.
    fn extensions(&self) -> impl Iterator<Item = String> {
        let (_, extensions) = split(&self.path).1.split_once('.').unwrap_or_default();
        extensions.rsplit('.').map(str::to_ascii_lowercase)
    }

    pub fn wrong_file(&self, message: String) -> Diagnostic {
        wrong_file(&self.path, message)
    }

    /// The language that was asked for, or else the one that the file's name tells.
    pub fn named_language(&self) -> Result<Language> {
        let path = &self.path;
        let by_name = || {
            let last = self.extensions().next()?;
            let is_glsl = self.stage.or_else(|| Stage::named(&last)).is_some();
            Language::of_extension(&last).or(is_glsl.then_some(Language::Glsl))
        };
        self.language.or_else(by_name).ok_or_else(|| {
            let names: Vec<_> = Language::ALL.iter().map(|language| language.name()).collect();
            self.wrong_file(format!("cannot tell which language `{path}` is in")).help(format!(
                "give it an extension such as `.frag`, or set `--from` or `language` to one of: {}",
                names.join(", ")
            ))
        })
    }

    /// The stage that was asked for, or else the one in the file's name.
    pub fn stage(&self) -> Result<Stage> {
        let named = |extension: String| {
            Stage::named(&extension).or(match &*extension {
                "vs" | "vsh" => Some(Stage::Vertex),
                "ps" | "fs" | "fsh" => Some(Stage::Fragment),
                "cs" => Some(Stage::Compute),
                "gs" => Some(Stage::Geometry),
                "hs" => Some(Stage::TessControl),
                "ds" => Some(Stage::TessEval),
                _ => None,
            })
        };
        self.stage.or_else(|| self.extensions().take(2).find_map(named)).ok_or_else(|| {
            self.wrong_file(format!("cannot tell which stage `{}` is for", self.path)).help(
                "put the stage in its name, as in `sky.frag.glsl`, or set `--stage` or `stage`",
            )
        })
    }
}

/// Which forms of a binary input are wanted. This is all that a front end learns of the targets.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Forms {
    /// Direct3D bytecode as it was read.
    pub bytecode: bool,
    /// Nothing but that, so it need not be raised to IR.
    pub only_bytecode: bool,
    /// OpenCL kernels as they are, not turned into compute shaders.
    pub kernels: bool,
}

/// An outside program that turns a source into SPIR-V.
#[derive(Clone, Debug, Hash)]
pub struct Compiler {
    pub name: Name,
    /// The program and its arguments, with placeholders.
    pub command: Vec<String>,
    /// A command that prints its version, so that an upgrade misses the cache.
    pub version: Vec<String>,
    pub timeout: Duration,
    /// If it is one, that decides the arguments, and `command` is the program alone.
    pub preset: Option<Preset>,
}

/// An outside compiler that needs no table in `workspace.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Preset {
    Dxc,
    Glslang,
}
