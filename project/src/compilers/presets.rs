//! `compiler = "dxc"` and `"glslang"`: commands that read a source as our own front ends do.
//!
//! Each runs twice. The first run only preprocesses, which shows [the slots that the source
//! states](super::stated). Both compilers fill in the others by rules of their own, and those are
//! opened again afterwards, so that ours apply.

use std::time::Duration;

use shadekiln_ir::{Env, Result, Shared, Stage};

use super::template::{DEPFILE, OUTPUT, hlsl_profile, path_argument};
use crate::language::Language;
use crate::source::{Compiler, Preset, Source};

/// The file in the scratch folder that holds the preprocessed source.
pub const PREPROCESSED: &str = "preprocessed.hlsl";
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

impl Preset {
    pub const ALL: [Preset; 2] = [Preset::Dxc, Preset::Glslang];

    pub fn name(self) -> &'static str {
        match self {
            Preset::Dxc => "dxc",
            Preset::Glslang => "glslang",
        }
    }

    pub fn where_to_get_it(self) -> &'static str {
        match self {
            Preset::Dxc => "`dxc` comes with the Vulkan SDK",
            Preset::Glslang => "`glslang` comes with the Vulkan SDK",
        }
    }

    pub fn compiler(name: &str) -> Option<Shared<Compiler>> {
        let preset = Preset::ALL.into_iter().find(|preset| preset.name() == name)?;
        Some(Shared::new(Compiler {
            name: name.into(),
            command: vec![name.into()],
            version: vec![name.into(), "--version".into()],
            timeout: DEFAULT_TIMEOUT,
            preset: Some(preset),
        }))
    }

    /// The language in which it reads a source.
    pub fn language(self, source: &Source) -> Language {
        match (self, source.named_language()) {
            (Preset::Dxc, _) | (_, Ok(Language::Hlsl)) => Language::Hlsl,
            _ => Language::Glsl,
        }
    }

    /// The command that writes [`PREPROCESSED`], or else prints it.
    pub fn preprocess(self, source: &Source, scratch: &str) -> Result<Vec<String>> {
        let mut command = self.common(source)?;
        match self {
            Preset::Dxc => {
                // The command `dxc` takes the first of these, and its library the second.
                let file = format!("{scratch}/{PREPROCESSED}");
                push(&mut command, &["-P", "-Fi", &file, "-Fo", &file]);
            }
            // glslang defines `VULKAN` only when it compiles.
            Preset::Glslang => push(&mut command, &["-E", "-DVULKAN=100"]),
        }
        command.push(path_argument(&source.path));
        Ok(command)
    }

    /// The command that writes [`OUTPUT`].
    pub fn compile(self, source: &Source, scratch: &str) -> Result<Vec<String>> {
        let mut command = self.common(source)?;
        let (output, entry) =
            (format!("{scratch}/{OUTPUT}"), source.entry.as_deref().unwrap_or("main"));
        match self {
            Preset::Dxc => {
                push(
                    &mut command,
                    &["-spirv", "-O0", "-fspv-reflect", "-E", entry, "-Fo", &output],
                );
                push(&mut command, &["-fspv-preserve-bindings", "-fspv-preserve-interface"]);
                // HLSL means what it means on Direct3D.
                push(&mut command, &["-fvk-use-dx-layout", "-fvk-use-dx-position-w"]);
                command.push("-fvk-support-nonzero-base-instance".into());
                command.push(format!("-fspv-target-env={}", dxc_env(env(source))));
                // With `-spirv` the source would see `__spirv__`, which our front end leaves out.
                command.push(format!("{scratch}/{PREPROCESSED}"));
            }
            Preset::Glslang => {
                let depfile = format!("{scratch}/{DEPFILE}");
                push(
                    &mut command,
                    &["-V", "--quiet", "--auto-map-bindings", "--auto-map-locations"],
                );
                push(&mut command, &["-e", entry, "--depfile", &depfile, "-o", &output]);
                push(
                    &mut command,
                    &["--target-env", &env(source).to_string().replace("spv", "spirv")],
                );
                match self.language(source) {
                    Language::Hlsl => {
                        push(&mut command, &["--hlsl-dx-position-w", "-fhlsl_functionality1"])
                    }
                    _ => push(&mut command, &["--source-entrypoint", "main"]),
                }
                if source.relaxed {
                    command.push("-R".into());
                }
                command.push(path_argument(&source.path));
            }
        }
        Ok(command)
    }

    /// The program, and the flags that both runs have.
    fn common(self, source: &Source) -> Result<Vec<String>> {
        let mut command = vec![self.name().to_owned()];
        let is_hlsl = self.language(source) == Language::Hlsl;
        match self {
            Preset::Dxc => {
                // A file with no stage is a library of the functions marked `[shader("...")]`.
                let profile = source.stage().map_or("lib", hlsl_profile);
                let version = source.hlsl_version.unwrap_or(2021).to_string();
                push(&mut command, &["-T", &format!("{profile}_6_6"), "-HV", &version]);
                command.extend(source.row_major.then(|| "-Zpr".into()));
                command.extend(source.native_16bit.then(|| "-enable-16bit-types".into()));
            }
            Preset::Glslang if is_hlsl => {
                if source.row_major {
                    let message = "glslang has no `row_major` setting";
                    let help = "write `#pragma pack_matrix(row_major)` in the source";
                    return Err(source.wrong_file(message.into()).help(help));
                }
                push(&mut command, &["-D", "-S", source.stage()?.extension()]);
                command.extend(source.native_16bit.then(|| "--hlsl-enable-16bit-types".into()));
            }
            Preset::Glslang => {
                push(&mut command, &["-S", source.stage()?.extension()]);
                command.push("-P#extension GL_GOOGLE_include_directive : enable".into());
            }
        }
        if is_hlsl && source.defines.iter().all(|(name, _)| &**name != "__KILN__") {
            command.push("-D__KILN__=1".into());
        }
        command.extend(
            source.debug.then(|| if matches!(self, Preset::Dxc) { "-Zi" } else { "-g" }.into()),
        );
        command.extend(source.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        command.extend(source.include.iter().map(|folder| format!("-I{}", path_argument(folder))));
        Ok(command)
    }
}

fn push(command: &mut Vec<String>, words: &[&str]) {
    command.extend(words.iter().map(|word| word.to_string()));
}

/// Vulkan 1.1 brings subgroups, and the newest stages need SPIR-V 1.4.
fn env(source: &Source) -> Env {
    let is_new = |stage: Stage| stage.is_ray() || matches!(stage, Stage::Task | Stage::Mesh);
    source.env.unwrap_or(Env::Vulkan(if source.stage().map_or(true, is_new) { 2 } else { 1 }))
}

/// The newest environment that DXC knows and that `env` can hold.
fn dxc_env(env: Env) -> &'static str {
    match env.spirv().0 {
        0..=2 => "vulkan1.0",
        3 => "vulkan1.1",
        4 => "vulkan1.1spirv1.4",
        5 => "vulkan1.2",
        _ => "vulkan1.3",
    }
}
