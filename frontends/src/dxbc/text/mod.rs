//! Parses `.dxsa` text: a module, then the other chunks of its container.

mod cursor;
mod instruction;
mod register;

use shadekiln_ir::dxsa::signature::{self, Element};
use shadekiln_ir::dxsa::{Chunk, Header, fields};
use shadekiln_ir::{Name, Origin, Result};

use super::Located;
use cursor::Cursor;

pub fn parse(file: &Name, text: &str) -> Result<Located> {
    let (mut cursor, mut found) = (Cursor::new(file, text), Located::default());
    cursor.expect("dxsa.module")?;
    if !cursor.eat("{") {
        found.module.header = Some(cursor.header()?);
        cursor.expect("{")?;
    }
    while !cursor.eat("}") {
        let start = cursor.at;
        found.module.code.push(cursor.instruction(Origin(found.spans.len() as u32))?);
        found.spans.push(start..cursor.last.end);
    }
    while !cursor.rest().is_empty() {
        found.module.chunks.push(match () {
            () if cursor.eat("signature") => cursor.signature()?,
            () if cursor.eat("chunk") => cursor.chunk()?,
            () => return Err(cursor.expected("`signature` or `chunk`")),
        });
    }
    Ok(found)
}

impl Cursor<'_> {
    fn header(&mut self) -> Result<Header> {
        let start = self.at;
        let program = self.named(fields::PROGRAM_TYPES, 16)?;
        Header::new(program, self.unsigned(4)?, self.unsigned(4)?).ok_or_else(|| {
            self.error_at(start..self.last.end, "the version must be 4 0, 4 1, 5 0 or 5 1")
        })
    }

    fn tag(&mut self) -> Result<[u8; 4]> {
        if !self.rest().starts_with('"') {
            return self.unsigned(32).map(u32::to_le_bytes);
        }
        self.string()?.as_bytes().try_into().map_err(|_| self.wrong("is not four characters"))
    }

    fn chunk(&mut self) -> Result<Chunk> {
        let mut chunk = Chunk { tag: self.tag()?, bytes: Vec::new() };
        self.expect("{")?;
        while !self.eat("}") {
            for pair in self.string()?.as_bytes().chunks(2) {
                let digit = |at: usize| char::from(*pair.get(at)?).to_digit(16);
                let byte = digit(0).zip(digit(1)).map(|(high, low)| (high << 4 | low) as u8);
                chunk.bytes.push(byte.ok_or_else(|| self.wrong("is not bytes in hexadecimal"))?);
            }
        }
        Ok(chunk)
    }

    fn signature(&mut self) -> Result<Chunk> {
        let (tag, mut elements) = (self.tag()?, Vec::new());
        let extras = signature::extras(tag).ok_or_else(|| {
            self.not_among(["ISGN", "OSGN", "PCSG", "OSG5", "ISG1", "OSG1", "PSG1"].into_iter())
        })?;
        self.expect("{")?;
        while !self.eat("}") {
            elements.push(self.element(extras)?);
        }
        Ok(signature::write(tag, &elements))
    }

    fn element(&mut self, (has_stream, has_precision): (bool, bool)) -> Result<Element> {
        let (semantic, index) = (self.string()?.into(), self.unsigned(32)?);
        let component_type = fields::number_of(fields::COMPONENT_TYPES, "float").unwrap_or(0);
        let mut it =
            Element { semantic, index, component_type, register: u32::MAX, ..Element::default() };
        let mut keys = vec!["register", "mask", "usage", "type", "system"];
        keys.extend(
            has_stream.then_some("stream").into_iter().chain(has_precision.then_some("precision")),
        );
        self.expect("<")?;
        self.list(">", |cursor| {
            let key = cursor.word("an attribute")?;
            if !keys.contains(&key) {
                return Err(cursor.not_among(keys.iter().copied()));
            }
            cursor.expect("=")?;
            match key {
                "register" => it.register = cursor.unsigned(32)?,
                "mask" => it.mask = cursor.mask()?,
                "usage" => it.usage = cursor.mask()?,
                "type" => it.component_type = cursor.named(fields::COMPONENT_TYPES, 32)?,
                "system" => it.system = cursor.named(fields::SIGNATURE_VALUES, 32)?,
                "stream" => it.stream = cursor.unsigned(32)?,
                _ => it.precision = cursor.named(fields::PRECISIONS, 32)?,
            }
            Ok(())
        })?;
        Ok(it)
    }
}
