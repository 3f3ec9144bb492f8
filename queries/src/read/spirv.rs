//! SPIR-V: as a binary, as assembly text, or from an outside compiler.

use shadekiln_frontends::spirv::{self, Line, Location, Locations, kernel};
use shadekiln_frontends::spvasm::{self, Assembly};
use shadekiln_ir::{Diagnostic, Place, Result, Shared, Span, SpirvVersion, Symbol};
use shadekiln_project::language::is_binary;
use shadekiln_project::paths::{join, split};

use super::{Body, Pieces, Reading, name_the_file};
use crate::{File, Language, Phase};

/// A module's words, and what their offsets mean to the author.
enum Words {
    Binary(Vec<u32>),
    Assembled(Assembly),
    Compiled(Vec<u32>),
}

impl Words {
    fn of(reading: &mut Reading, file: File, language: Language) -> Result<Words> {
        let (db, source) = (reading.db, reading.source);
        let (path, data) = (&source.path, file.data(db)?);
        if source.compiler.is_some() {
            let compiled = super::outside::compiled(db, reading.key);
            compiled.reads.iter().for_each(|&file| reading.reads.add(file));
            reading.diagnostics.extend_from_slice(&compiled.value.diagnostics);
            let bytes = compiled.value.spirv.as_ref().map_err(Diagnostic::clone)?;
            return Ok(Words::Compiled(spirv::words(bytes)?));
        }
        if language == Language::Spvasm {
            let version = source.env.map_or(SpirvVersion::LATEST, |env| env.spirv());
            let assemble = || spvasm::assemble(path, data.text(), version);
            return db.step(Phase::Parse, path, assemble).map(Words::Assembled);
        }
        if !is_binary(&data.bytes) {
            let error =
                source.wrong_file(format!("`{path}` does not start with SPIR-V's magic number"));
            return Err(error.help("if it is text, say which language with `--from` or `language`"));
        }
        spirv::words(&data.bytes).map(Words::Binary)
    }

    fn words(&self) -> &[u32] {
        match self {
            Words::Binary(words) | Words::Compiled(words) => words,
            Words::Assembled(assembly) => &assembly.words,
        }
    }

    fn place(
        &self,
        reading: &mut Reading,
        locations: &Locations,
        mut diagnostic: Diagnostic,
        function: Option<&Symbol>,
    ) -> Diagnostic {
        for label in &mut diagnostic.labels {
            let location = match &label.place {
                Place::Offset(byte) => Some(Location { word: byte / 4, line: None }),
                Place::Inst(origin) => function.and_then(|symbol| locations.of(symbol, *origin)),
                Place::Declaration(name) => locations.of_name(name),
                Place::Source(_) => None,
            };
            let Some(Location { word, line }) = location else { continue };
            if let Some(span) = line.as_ref().and_then(|line| line_span(reading, line)) {
                label.place = span.into();
                continue;
            }
            let mut notes = vec![label.text.clone()];
            match self {
                Words::Assembled(assembly) => {
                    assembly
                        .span_of_word(word)
                        .into_iter()
                        .for_each(|span| label.place = span.into());
                }
                Words::Binary(words) => {
                    let first =
                        words.get(word as usize).filter(|_| word >= 5).copied().unwrap_or(0);
                    let (start, length) = (word as usize * 4, (first >> 16).max(1) as usize * 4);
                    label.place =
                        Span::new(reading.source.path.clone(), start..start + length).into();
                    let op = ::spirv::Op::from_u32(first & 0xffff).filter(|_| first != 0);
                    notes.extend(op.map(|op| format!("Op{op:?}")));
                }
                Words::Compiled(_) => {}
            }
            notes.extend(line.map(|line| format!("from {}:{}", line.file, line.line)));
            if notes.len() > 1 {
                notes.retain(|note| !matches!(&**note, "" | "here"));
            }
            label.text = notes.join(", ");
        }
        diagnostic
    }
}

/// The text that a debug line names, if its file is to be found.
fn line_span(reading: &mut Reading, line: &Line) -> Option<Span> {
    for folder in ["", split(&reading.source.path).0] {
        // The name comes from the input, which must not get to have just any file quoted.
        let named = crate::Source { path: join(folder, &line.file).into(), ..Default::default() };
        named.named_language().ok()?;
        let file = reading.file(&named.path);
        let Ok(data) = file.data(reading.db) else { continue };
        let text = data.text();
        let Some(code) = text.lines().nth((line.line as usize).checked_sub(1)?) else { continue };
        let start = code.trim().as_ptr().addr() - text.as_ptr().addr();
        return Some(Span::new(file.path(reading.db).clone(), start..start + code.trim().len()));
    }
    None
}

pub(super) fn read(reading: &mut Reading, file: File, language: Language) -> Result<Pieces> {
    let (db, source) = (reading.db, reading.source);
    let place = |words: &Words, reading: &mut Reading, error| {
        name_the_file(source, words.place(reading, &Locations::default(), error, None), None)
    };
    let words = Words::of(reading, file, language);
    let words = words.map_err(|error| place(&Words::Binary(Vec::new()), reading, error))?;
    let split = db.step(Phase::Parse, &source.path, || spirv::split(words.words()));
    let mut split = split.map_err(|error| place(&words, reading, error))?;
    if source.compiler.is_some()
        && let Some(stated) = &super::outside::compiled(db, reading.key).value.stated
    {
        stated.apply(&mut split.interface);
    }
    if !split.interface.features.is_opencl() || source.forms.kernels {
        keep_debug_info(reading, &split);
        return Ok(pieces(split));
    }
    super::choose_entry(source, &mut split.interface)?;
    let converted = db.step(Phase::Parse, &source.path, || kernel::to_vulkan(&split));
    let (mut interface, functions) = converted.map_err(|error| {
        name_the_file(source, words.place(reading, &split.locations, error, None), None)
    })?;
    if let (Some(name), [only]) = (&source.entry, &mut interface.entry_points[..]) {
        only.name = name.clone();
    }
    Ok((interface, functions.into_iter().map(|function| Body::Ir(Shared::new(function))).collect()))
}

pub(super) fn keep_debug_info(reading: &mut Reading, split: &spirv::Split) {
    if reading.source.debug {
        reading.debug =
            split.locations.debug_info(split.functions.iter().map(|function| &function.symbol));
    }
}

pub(super) fn pieces(split: spirv::Split) -> Pieces {
    (split.interface, split.functions.into_iter().map(Body::Spirv).collect())
}

pub(super) fn locate(
    reading: &mut Reading,
    file: File,
    language: Language,
    diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    let Ok(words) = Words::of(reading, file, language) else { return diagnostic };
    let locations = spirv::split(words.words()).map(|split| split.locations).unwrap_or_default();
    words.place(reading, &locations, diagnostic, function)
}
