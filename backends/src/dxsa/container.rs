//! Writes a module's tokens and chunks as a container.

use shadekiln_ir::dxsa::{self, Chunk, Module, signature, tokens};
use shadekiln_ir::{Result, limits};

/// A container must name its stage, so a module with no header gives bare tokens.
pub fn write(module: &Module) -> Result<Vec<u8>> {
    let mut code = Vec::new();
    if !module.code.iter().all(|inst| tokens::encode(inst, &mut code)) {
        return Err(limits::exceeded("the length of an instruction", tokens::LONGEST));
    }
    let Some(header) = module.header else { return Ok(bytes(&code)) };
    code.splice(..0, [header.token(), code.len() as u32 + 2]);
    let code =
        Chunk { tag: if header.major < 5 { *b"SHDR" } else { *b"SHEX" }, bytes: bytes(&code) };

    // fxc puts the code after all that describes its interface.
    let describes = |chunk: &Chunk| signature::extras(chunk.tag).is_some() || chunk.tag == *b"IFCE";
    let mut chunks: Vec<&Chunk> = module.chunks.iter().collect();
    chunks.insert(module.chunks.iter().rposition(describes).map_or(0, |last| last + 1), &code);

    let start = 32 + 4 * chunks.len();
    let (mut offsets, mut body) = (Vec::new(), Vec::new());
    for chunk in chunks {
        offsets.push((start + body.len()) as u32);
        body.extend(
            chunk.tag.iter().chain(&bytes(&[chunk.bytes.len() as u32])).chain(&chunk.bytes),
        );
    }
    let sizes = bytes(&[1, (start + body.len()) as u32, offsets.len() as u32]);
    let mut container = [&b"DXBC"[..], &[0; 16], &sizes, &bytes(&offsets), &body].concat();
    let checksum = dxsa::checksum(&container);
    container[4..20].copy_from_slice(&checksum);
    Ok(container)
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
