//! GLSL and HLSL: our preprocessor, then glslang.

use shadekiln_frontends::glsl::glslang::{self, Message, Request, Response};
use shadekiln_frontends::glsl::{self, Dialect, Options, SourceMap};
use shadekiln_frontends::spirv;
use shadekiln_ir::{Code, Diagnostic, Env, Name, Result, Stage, Symbol, codec};

use super::includes::Includes;
use super::{Body, Pieces, Reading, name_the_file};
use crate::{Db, Language, Phase, Source, Subject};

fn options(source: &Source, language: Language) -> Result<Options> {
    let stage = source.stage()?;
    // Vulkan 1.1 brings subgroups, and the newest stages need SPIR-V 1.4.
    let is_new = stage.is_ray() || matches!(stage, Stage::Task | Stage::Mesh);
    Ok(Options {
        dialect: if language == Language::Hlsl { Dialect::Hlsl } else { Dialect::Glsl },
        stage,
        env: source.env.unwrap_or(Env::Vulkan(if is_new { 2 } else { 1 })),
        relaxed: source.relaxed,
        entry: source.entry.clone(),
        defines: source.defines.clone(),
        include: source.include.clone(),
    })
}

pub(super) fn serve(request: &[u8]) -> Option<Vec<u8>> {
    Some(codec::to_bytes(&glslang::run(&codec::from_bytes(request)?)))
}

/// Every call of glslang: from the disk cache, in a worker process, or here.
fn run_glslang(db: &dyn Db, subject: Subject, request: &Request) -> Result<Response> {
    let run = || match db.context().host.call_worker(&|| codec::to_bytes(request)) {
        None => Ok(glslang::run(request)),
        Some(response) => codec::from_bytes(&response?)
            .ok_or_else(|| Diagnostic::error(Code::Bug, "glslang's process gave a damaged answer")),
    };
    db.stored("glslang", (glslang::VERSION, request), || db.step(Phase::Glslang, subject, run))
        .inspect_err(|_| db.forget_after_build())
}

/// Permutations whose defines make no difference are one value.
#[salsa::interned(revisions = crate::REVISIONS)]
struct Tokens<'db> {
    unit: glsl::Unit,
    path: Name,
}

/// What glslang said of a whole unit, and the module if it made one.
#[salsa::tracked]
fn whole<'db>(db: &'db dyn Db, tokens: Tokens<'db>) -> Result<(Vec<Message>, Option<Pieces>)> {
    let (unit, path) = (tokens.unit(db), tokens.path(db));
    let Response { words, messages } = run_glslang(db, path.into(), &unit.request())?;
    let split =
        words.map(|words| db.step(Phase::Parse, path, || spirv::split(&words))).transpose()?;
    let mut pieces = split.map(super::spirv::pieces);
    pieces.iter_mut().for_each(|(interface, _)| glsl::arrange(unit, interface));
    Ok((messages, pieces))
}

#[salsa::interned(revisions = crate::REVISIONS)]
struct Slice<'db> {
    slice: glsl::Slice,
}

/// Without a part, the whole unit is asked next, and that reports what went wrong.
#[salsa::tracked]
fn part<'db>(db: &'db dyn Db, slice: Slice<'db>) -> Option<glsl::Part> {
    let slice = slice.slice(db);
    let compile = |passage| {
        db.allow_collection();
        part(db, Slice::new(db, passage)).as_ref()
    };
    if let Some(spliced) = glsl::compile_passages(slice, glsl::PASSAGE_LENGTH, compile) {
        return Some(spliced);
    }
    let name = Name::from(slice.name());
    let response = run_glslang(db, (&name).into(), &slice.request()).ok()?;
    db.step(Phase::Parse, &name, || Ok(glsl::Part::new(slice, &response))).ok()?
}

fn sliced(db: &dyn Db, unit: &glsl::Unit) -> Option<(Vec<Message>, Option<Pieces>)> {
    let compile = |slice| part(db, Slice::new(db, slice)).as_ref();
    let glsl::Sliced { module, messages } =
        glsl::compile_sliced(unit, glsl::PASSAGE_LENGTH, compile)
            .inspect_err(|reason| tracing::debug!(?reason, "compiling a unit whole"))
            .ok()?;
    let body = |part: &glsl::Part| part.function.clone().map(Body::Spirv);
    let pieces =
        module.map(|(interface, parts)| (interface, parts.into_iter().filter_map(body).collect()));
    Some((messages, pieces))
}

pub(super) fn read(reading: &mut Reading, language: Language) -> Result<Pieces> {
    let (db, source) = (reading.db, reading.source);
    let (path, options) = (&source.path, options(source, language)?);
    let includes = Includes::new(reading);
    let preprocess = || glsl::preprocess(&includes, path, &options);
    let glsl::Preprocessed { unit, mut diagnostics } =
        db.context().log.time(Phase::Preprocess, path.into(), preprocess);
    includes.explain(path, &mut diagnostics)?;
    let mut pieces = None;
    if let Some(unit) = unit {
        db.stop_if_cancelled();
        let (messages, compiled) = match (!source.whole_units).then(|| sliced(db, &unit)).flatten()
        {
            Some(compiled) => compiled,
            None => whole(db, Tokens::new(db, unit, path.clone()))
                .clone()
                .map_err(|error| name_the_file(source, error, None))?,
        };
        if !messages.is_empty() {
            diagnostics.extend(SourceMap::new(&includes, path, &options).diagnostics(&messages));
        }
        pieces = compiled;
    }
    let last_error =
        diagnostics.iter().rposition(Diagnostic::is_error).map(|at| diagnostics.remove(at));
    reading.diagnostics.extend(diagnostics);
    last_error.map_or_else(|| Ok(pieces.expect("a unit without errors has a module")), Err)
}

pub(super) fn locate(
    reading: &mut Reading,
    language: Language,
    diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    let (db, source) = (reading.db, reading.source);
    let Ok(options) = options(source, language) else { return diagnostic };
    let failed = Response { words: None, messages: Vec::new() };
    let run = |request: &Request| {
        run_glslang(db, (&source.path).into(), request).unwrap_or(failed.clone())
    };
    SourceMap::new(&Includes::new(reading), &source.path, &options)
        .locate(diagnostic, function, &run)
}
