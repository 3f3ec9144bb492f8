//! The languages that are read, and how a file shows which it is in.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Code, Diagnostic, Name, Result, Span};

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

            pub(crate) fn of_extension(extension: &str) -> Option<Language> {
                match extension {
                    $($($extension)|* => Some(Language::$language),)*
                    _ => None,
                }
            }
        }
    };
}

languages! {
    Glsl "glsl" ["glsl", "vs", "fs", "gs", "vsh", "fsh"];
    Hlsl "hlsl" ["hlsl", "fx"];
    Wgsl "wgsl" ["wgsl"];
    Wesl "wesl" ["wesl"];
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
pub(crate) fn wrong_file(path: &Name, message: String) -> Diagnostic {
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
