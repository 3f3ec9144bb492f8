//! Puts the bytes of a unit's outputs into its host header, as `embed = true` asks.

use std::fmt::Write;

use crate::target::Target;

/// One output to embed.
pub struct Embedded<'a> {
    pub target: Target,
    /// Tells it from the unit's other outputs for the same target.
    pub entry: Option<&'a str>,
    pub bytes: &'a [u8],
}

/// The constants to append to a header in `language`, which is C or Rust.
///
/// SPIR-V is an array of words, since Vulkan wants it aligned. In C a text ends with a zero.
pub fn constants(language: Target, prefix: &str, outputs: &[Embedded]) -> String {
    let mut text = String::new();
    for Embedded { target, entry, bytes } in outputs {
        let parts = [prefix, entry.unwrap_or_default(), target.name(), "code"];
        let words = parts.iter().flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric()));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let mut name = words.join("_").to_uppercase();
        if name.starts_with(|c: char| c.is_ascii_digit()) {
            name.insert(0, 'K');
        }

        let is_words = *target == Target::Spirv;
        let mut numbers: Vec<String> = match is_words {
            true => bytes
                .as_chunks()
                .0
                .iter()
                .map(|it| format!("{:#010x}", u32::from_le_bytes(*it)))
                .collect(),
            false => bytes.iter().map(|byte| format!("{byte:#04x}")).collect(),
        };
        let end = if language == Target::Rust {
            let ty = if is_words { "u32" } else { "u8" };
            _ = writeln!(
                text,
                "\n#[allow(dead_code)]\npub static {name}: [{ty}; {}] = [",
                numbers.len()
            );
            "];"
        } else {
            let ty = if is_words { "uint32_t" } else { "unsigned char" };
            numbers.extend((!target.is_binary()).then(|| "0x00".into()));
            _ = writeln!(
                text,
                "\n#define {name}_SIZE {}u\nstatic const {ty} {name}[] = {{",
                bytes.len()
            );
            "};"
        };
        for line in numbers.chunks(if is_words { 8 } else { 16 }) {
            _ = writeln!(text, "    {},", line.join(", "));
        }
        _ = writeln!(text, "{end}");
    }
    text
}
