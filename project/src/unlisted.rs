//! Guesses what `workspace.toml` would say of a file that it does not list.
//!
//! Only checks use this. A build never guesses.

use shadekiln_ir::Stage;

use crate::paths::extension;
use crate::shader::{Lack, Shader};
use crate::{Language, Source};

/// The language of a header or a shader whose extension a build does not know.
fn usual_language(path: &str) -> Option<Language> {
    match &*extension(path)? {
        "hlsli" | "hlslh" | "fxh" | "ush" | "usf" | "cginc" => Some(Language::Hlsl),
        "glsli" | "glslh" | "vs" | "fs" | "vsh" | "fsh" => Some(Language::Glsl),
        _ => None,
    }
}

fn named(path: &str) -> Source {
    Source { path: path.into(), ..Source::default() }
}

/// Whether a file of this name may have `#include` lines.
pub fn may_include(path: &str) -> bool {
    let language = named(path).named_language().ok().or(usual_language(path));
    matches!(language, Some(Language::Glsl | Language::Hlsl))
}

/// Whether it is worth looking for shaders that include a file of this name.
pub fn may_be_included(path: &str) -> bool {
    let source = named(path);
    source.stage().is_err()
        && matches!(source.named_language(), Err(_) | Ok(Language::Glsl | Language::Hlsl))
}

/// An HLSL file with no `main` may have other entry points, so there its extension decides.
pub fn is_header(shader: &Shader) -> bool {
    shader.lacks != Lack::Nothing
        && !matches!(named(&shader.source.path).named_language(), Ok(Language::Hlsl))
}

/// Fills in the language and the stage where the file's name does not tell them, and notes what
/// keeps it from being a whole shader. Gives `None` for a file that is no shader at all.
pub fn complete(mut shader: Shader, text: &str, hint: Option<Language>) -> Option<Shader> {
    let source = &mut shader.source;
    if source.compiler.is_some() {
        return Some(shader);
    }
    let language = source.named_language().ok().or(usual_language(&source.path)).or(hint)?;
    source.language = Some(language);
    if source.stage().is_ok() {
        return Some(shader);
    }
    let words = || text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let has = |wanted: &[&str]| words().any(|word| wanted.contains(&word));
    match language {
        Language::Glsl => {
            source.stage = Some(if has(&["local_size_x", "local_size_x_id"]) {
                Stage::Compute
            } else if has(&["EmitVertex"]) {
                Stage::Geometry
            } else if has(&["gl_Position"]) {
                Stage::Vertex
            } else {
                Stage::Fragment
            });
            if !has(&["main", "mainImage"]) {
                let has_version =
                    text.lines().any(|line| line.trim_start().starts_with("#version"));
                shader.lacks = if has_version { Lack::EntryPoint } else { Lack::Version };
            }
        }
        Language::Hlsl if !text.contains("[shader(") && !text.contains(" main(") => {
            shader.lacks = Lack::EntryPoint
        }
        _ => {}
    }
    Some(shader)
}
