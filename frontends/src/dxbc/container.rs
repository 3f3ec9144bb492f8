//! Finds the token stream in a binary, and splits it into instructions.

use std::ops::Range;

use shadekiln_ir::dxsa::{self, Chunk, Controls, Header, Opcode, tokens, word_at};
use shadekiln_ir::{Code, Diagnostic, Name, Operand, Origin, Result, Severity, Span};

use super::{Located, damaged, decode};

/// How many instructions that cannot be decoded get a warning each.
const MOST_WARNINGS: usize = 64;

/// Takes a container, or bare tokens with or without their header.
pub fn read(file: &Name, bytes: &[u8]) -> Result<Located> {
    let mut reader = Reader { file, bytes, found: Located::default() };
    let code = if bytes.starts_with(b"DXBC") {
        let chunk = reader.container()?;
        reader.header(chunk)?
    } else if word_at(bytes, 0).and_then(Header::of_token).is_some() {
        // No instruction is mistaken for a header, since its length would be zero.
        reader.header(0..bytes.len())?
    } else {
        0..bytes.len()
    };
    reader.instructions(code)?;
    Ok(reader.found)
}

struct Reader<'a> {
    file: &'a Name,
    bytes: &'a [u8],
    found: Located,
}

impl Reader<'_> {
    fn word(&self, offset: usize) -> Result<usize> {
        let end = self.bytes.len();
        let cut = || damaged(self.file, end.saturating_sub(1)..end, "the file is cut short");
        Ok(word_at(self.bytes, offset).ok_or_else(cut)? as usize)
    }

    fn warn(&mut self, bytes: Range<usize>, message: String) {
        let mut warning = damaged(self.file, bytes, message);
        warning.severity = Severity::Warning;
        self.found.warnings.push(warning);
    }

    fn refuse(&self, bytes: Range<usize>, message: &str) -> Diagnostic {
        Diagnostic::error(Code::Unsupported, message).or_at(Span::new(self.file.clone(), bytes))
    }

    /// Keeps the other chunks, and gives the bytes of the one with the code.
    fn container(&mut self) -> Result<Range<usize>> {
        let (size, count, length) = (self.word(24)?, self.word(28)?, self.bytes.len());
        if size > length {
            let message = format!("the file is cut short: it has {length} of its {size} bytes");
            return Err(damaged(self.file, 24..28, message));
        }
        let (mut code, mut total) = (None, 0);
        for entry in (0..count).map(|index| 32 + 4 * index) {
            let at = self.word(entry)?;
            let content = word_at(self.bytes, at + 4).map(|size| at + 8..at + 8 + size as usize);
            // Chunks that overlap could claim far more bytes than the file has.
            total += content.as_ref().map_or(0, |content| content.len() + 8);
            let Some(content) = content.filter(|content| content.end.max(total) <= size) else {
                let message = "a chunk does not fit in its container";
                return Err(damaged(self.file, entry..entry + 4, message));
            };
            match &(self.word(at)? as u32).to_le_bytes() {
                b"DXIL" => {
                    let message = "this container holds DXIL (shader model 6), which is not read";
                    let help = "compile with `dxc -spirv`, or with fxc for shader model 5.1";
                    return Err(self.refuse(at..at + 4, message).help(help));
                }
                b"SHDR" | b"SHEX" if code.is_none() => code = Some(content),
                &tag => {
                    let bytes = self.bytes[content].to_vec();
                    self.found.module.chunks.push(Chunk { tag, bytes });
                }
            }
        }
        if dxsa::checksum(&self.bytes[..size]) != self.bytes[4..20] {
            self.warn(4..20, "the container's checksum is wrong".into());
        }
        let has = |tag| self.found.module.chunk(tag).is_some();
        code.ok_or_else(|| match () {
            () if has(b"FX10") => self.refuse(0..4, "this container holds an effect, not a shader"),
            () if has(b"LIBF") => self.refuse(0..4, "this container holds a library, not a shader"),
            () => damaged(self.file, 0..4, "the container has no `SHDR` or `SHEX` chunk"),
        })
    }

    /// Gives the bytes of the instructions that follow it.
    fn header(&mut self, program: Range<usize>) -> Result<Range<usize>> {
        let start = program.start;
        let (version, length) = (self.word(start)? as u32, self.word(start + 4)?);
        self.found.module.header = Some(Header::of_token(version).ok_or_else(|| {
            let message = format!("{version:#010X} is no version of shader model 4.0 to 5.1");
            self.refuse(start..start + 4, &message)
        })?);
        if !(2..=program.len() / 4).contains(&length) {
            let held = program.len() / 4;
            let message = format!("the program claims {length} tokens, and has {held}");
            return Err(damaged(self.file, start + 4..start + 8, message));
        }
        let end = start + 4 * length;
        if self.bytes[end..program.end].iter().any(|byte| *byte != 0) {
            self.warn(end..program.end, "the bytes after the program's end are ignored".into());
        }
        Ok(start + 8..end)
    }

    fn instructions(&mut self, code: Range<usize>) -> Result<()> {
        let (words, odd) = self.bytes[code.clone()].as_chunks();
        if !odd.is_empty() {
            let message = "the file ends in the middle of a token";
            return Err(damaged(self.file, code.end - odd.len()..code.end, message));
        }
        let words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
        let (mut rest, mut unknown) = (&words[..], 0);
        while !rest.is_empty() {
            let at = code.end - 4 * rest.len();
            let length = tokens::length(rest).map_err(|why| damaged(self.file, at..at + 4, why))?;
            let (own, span) = (&rest[..length], at..at + 4 * length);
            let origin = Origin(self.found.spans.len() as u32);
            let inst = decode::instruction(own, origin).unwrap_or_else(|reason| {
                unknown += 1;
                if unknown <= MOST_WARNINGS {
                    let what = format!("the instruction at byte {at:#x} is kept as `dxsa.unknown`");
                    self.warn(span.clone(), format!("{what}: {reason}"));
                }
                let tokens = own.iter().copied().map(Operand::Imm).collect();
                Controls::default().instruction(Opcode::Unknown, tokens, origin)
            });
            self.found.module.code.push(inst);
            self.found.spans.push(span);
            rest = &rest[length..];
        }
        if unknown > MOST_WARNINGS {
            let more = unknown - MOST_WARNINGS;
            self.warn(code, format!("{more} more instructions are kept as `dxsa.unknown`"));
        }
        Ok(())
    }
}
