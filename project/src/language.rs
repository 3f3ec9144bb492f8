//! Which language a file is in, and which stage it is for.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Diagnostic, Name, Result, Span, Stage};

use crate::Source;
use crate::paths::split;

macro_rules! languages {
    ($($language:ident $name:literal [$($extension:literal),*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Language { $($language),* }

        impl Language {
            pub const ALL: &[Language] = &[$(Language::$language),*];

            /// As `--from` takes it.
            pub fn name(self) -> &'static str {
                match self { $(Language::$language => $name),* }
            }

            fn of_extension(extension: &str) -> Option<Language> {
                match extension {
                    $($($extension)|* => Some(Language::$language),)*
                    _ => None,
                }
            }
        }
    };
}

languages! {
    Glsl "glsl" ["glsl"];
    Hlsl "hlsl" ["hlsl", "fx"];
    Wgsl "wgsl" ["wgsl"];
    Spirv "spirv" ["spv", "spirv"];
    Spvasm "spvasm" ["spvasm"];
    Ir "ir" ["ir"];
    Dxbc "dxbc" ["dxbc", "cso"];
    Dxsa "dxsa" ["dxsa"];
}

impl Language {
    fn of_magic(bytes: &[u8]) -> Option<Language> {
        let magic = *bytes.first_chunk()?;
        if [u32::from_le_bytes(magic), u32::from_be_bytes(magic)].contains(&spirv::MAGIC_NUMBER) {
            return Some(Language::Spirv);
        }
        (magic == *b"DXBC").then_some(Language::Dxbc)
    }
}

/// How the file starts that Git leaves in the place of one that it has not fetched.
pub const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";

/// Whether a file has no lines to show.
pub fn is_binary(bytes: &[u8]) -> bool {
    Language::of_magic(bytes).is_some()
}

/// An error about a file as a whole.
fn wrong_file(path: &Name, message: String) -> Diagnostic {
    Diagnostic::error(Code::WrongFile, message).label(Span::new(path.clone(), 0..0), "")
}

/// The language that a file's first bytes tell, or an error if it is no shader at all.
pub fn of_contents(path: &Name, bytes: &[u8]) -> Result<Option<Language>> {
    if bytes.is_empty() {
        return Err(wrong_file(path, format!("`{path}` is empty")));
    }
    if bytes.starts_with(LFS_POINTER.as_bytes()) {
        let message = format!("`{path}` is a Git LFS pointer, not the file that it stands for");
        return Err(wrong_file(path, message).help("run `git lfs pull`"));
    }
    Ok(Language::of_magic(bytes))
}

impl Source {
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
                "vs" => Some(Stage::Vertex),
                "ps" | "fs" => Some(Stage::Fragment),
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
