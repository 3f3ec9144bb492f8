//! GLSL and HLSL. Each item and each body is a query, whose key is all that it can see.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use salsa::{HashEqLike, Lookup};
use shadekiln_frontends::clike::{
    Analysis, BodyKey, Checked, Declared, Frontend, ItemKey, Memo, Options, Preprocessing, Tokens,
};
use shadekiln_ir::{Diagnostic, Fingerprint, Name, Result, Shared, Symbol};

use super::includes::Includes;
use super::{Body, Pieces, Reading};
use crate::reads::Reads;
use crate::{Db, File, Phase, REVISIONS, Source, Subject};

/// Finds a key by its fingerprint. The key itself is built only if it is new.
struct Probe<'a, Key> {
    fingerprint: Fingerprint,
    build: &'a dyn Fn() -> Key,
}

impl<Key> Hash for Probe<'_, Key> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

macro_rules! probes {
    ($($key:ty),*) => {$(
        impl Lookup<$key> for Probe<'_, $key> {
            fn into_owned(self) -> $key {
                (self.build)()
            }
        }

        impl HashEqLike<Probe<'_, $key>> for $key {
            fn eq(&self, probe: &Probe<'_, $key>) -> bool {
                self.fingerprint == probe.fingerprint
            }
        }
    )*};
}

probes!(ItemKey, BodyKey);

#[salsa::interned(revisions = REVISIONS)]
struct Item<'db> {
    key: ItemKey,
}

#[salsa::tracked(no_eq)]
fn declared<'db>(db: &'db dyn Db, item: Item<'db>) -> Arc<Declared> {
    Arc::new(item.key(db).declare())
}

#[salsa::interned(revisions = REVISIONS)]
struct FunctionBody<'db> {
    key: BodyKey,
}

#[salsa::tracked(no_eq)]
fn checked<'db>(db: &'db dyn Db, body: FunctionBody<'db>) -> Arc<Checked> {
    let key = body.key(db);
    let subject = Subject { name: key.name(), body: Some(key.fingerprint) };
    Arc::new(db.context().log.time(Phase::Check, subject, || key.check()))
}

/// These are large, and after an edit hardly any is met again.
#[salsa::interned(revisions = 1)]
struct TokenStream<'db> {
    tokens: Tokens,
}

/// Permutations whose defines make no difference to the tokens share this.
#[salsa::tracked(no_eq)]
fn analyzed<'db>(db: &'db dyn Db, stream: TokenStream<'db>) -> Analysis {
    db.allow_collection();
    stream.tokens(db).analyze(&Queries(db))
}

pub(crate) struct Queries<'db>(pub &'db dyn Db);

impl Memo for Queries<'_> {
    fn declared(&self, fingerprint: Fingerprint, build: &dyn Fn() -> ItemKey) -> Arc<Declared> {
        declared(self.0, Item::new(self.0, Probe { fingerprint, build })).clone()
    }

    fn checked(&self, fingerprint: Fingerprint, build: &dyn Fn() -> BodyKey) -> Arc<Checked> {
        self.0.stop_if_cancelled();
        checked(self.0, FunctionBody::new(self.0, Probe { fingerprint, build })).clone()
    }
}

pub(crate) fn options(source: &Source) -> Options {
    Options {
        stage: source.stage().ok(),
        env: source.env,
        entry: source.entry.clone(),
        relaxed: source.relaxed,
        debug: source.debug,
        native_16bit: source.native_16bit,
        row_major: source.row_major,
        hlsl_version: source.hlsl_version,
        silence: source.silence.clone(),
        defines: source.defines.clone(),
        withheld: Vec::new(),
        include: source.include.clone(),
    }
}

/// A run of the preprocessor, which is told only of the axes that the unit is known to ask for.
#[salsa::interned(revisions = REVISIONS)]
struct PreprocessKey<'db> {
    #[returns(copy)]
    frontend: Frontend,
    path: Name,
    options: Shared<Options>,
}

#[derive(PartialEq, salsa::SalsaValue)]
struct Preprocessed<'db> {
    /// The axes that it still has to be told of. If there are any, it has nothing else.
    asks: Vec<Name>,
    /// Absent after an error.
    stream: Option<TokenStream<'db>>,
    diagnostics: Vec<Diagnostic>,
    reads: Vec<File>,
}

#[salsa::tracked]
fn preprocessed<'db>(db: &'db dyn Db, key: PreprocessKey<'db>) -> Preprocessed<'db> {
    let (path, mut reads) = (key.path(db), Reads::new(db));
    let includes = Includes::new(&mut reads);
    let run = || key.frontend(db).preprocess(&includes, path, key.options(db));
    match db.context().log.time(Phase::Preprocess, path.into(), run) {
        Preprocessing::Asks(asks) => {
            Preprocessed { asks, stream: None, diagnostics: Vec::new(), reads: Vec::new() }
        }
        Preprocessing::Done(mut tokens, mut diagnostics) => {
            if let Err(error) = includes.explain(path, &mut diagnostics) {
                (tokens, diagnostics) = (None, vec![error]);
            }
            let stream = tokens.map(|tokens| TokenStream::new(db, tokens));
            Preprocessed { asks: Vec::new(), stream, diagnostics, reads: reads.files }
        }
    }
}

/// Preprocesses a unit, and returns the options that it took.
///
/// Most shaders test only a few of their workspace's axes. So a unit starts with all of them
/// withheld, and is given those that it asks for until it asks for no more. Permutations that
/// differ only in the rest share every run.
fn preprocess<'db>(
    reading: &mut Reading<'db>,
    frontend: Frontend,
) -> (&'db Preprocessed<'db>, &'db Options) {
    let (db, source) = (reading.db, reading.source);
    let (mut withheld, mut stage) = (source.axes.clone(), source.stage().ok());
    // A unit that stops at each missing macro asks for one at a time. It gets all after this many runs.
    let mut runs_left = 4;
    loop {
        let mut options = Options { withheld: withheld.clone(), stage, ..options(source) };
        options.defines.retain(|(name, _)| !withheld.contains(name));
        let key = PreprocessKey::new(db, frontend, &source.path, Shared::new(options));
        let found = preprocessed(db, key);
        if !found.asks.is_empty() {
            runs_left -= 1;
            withheld.retain(|name| runs_left > 0 && !found.asks.contains(name));
            continue;
        }
        for file in &found.reads {
            reading.reads.add(*file);
        }
        // A macro may have had to tell the stage before that was known.
        let corrected =
            |stream: TokenStream<'db>| stream.tokens(db).corrected_stage(analyzed(db, stream));
        match found.stream.and_then(corrected) {
            Some(known) => stage = Some(known),
            None => return (found, key.options(db)),
        }
    }
}

pub(super) fn read(reading: &mut Reading, frontend: Frontend) -> Result<Pieces> {
    let (found, options) = preprocess(reading, frontend);
    let (db, path) = (reading.db, &reading.source.path);
    let (mut module, mut diagnostics) = (None, found.diagnostics.clone());
    if let Some(stream) = found.stream {
        let (tokens, analysis) = (stream.tokens(db), analyzed(db, stream));
        let includes = Includes::new(&mut reading.reads);
        diagnostics.extend(frontend.diagnostics(&includes, path, options, tokens, analysis));
        reading.debug = frontend.debug_info(&includes, path, options, tokens, analysis);
        module = analysis.module.as_ref();
    }
    let last_error =
        diagnostics.iter().rposition(Diagnostic::is_error).map(|at| diagnostics.remove(at));
    reading.diagnostics.extend(diagnostics);
    if let Some(error) = last_error {
        return Err(error);
    }
    let module = module.expect("a unit without errors has a module");
    Ok((module.interface.clone(), module.functions.iter().cloned().map(Body::Lowered).collect()))
}

pub(super) fn locate(
    reading: &mut Reading,
    frontend: Frontend,
    diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    let (found, options) = preprocess(reading, frontend);
    let Some(stream) = found.stream else { return diagnostic };
    let (db, path) = (reading.db, &reading.source.path);
    let (includes, tokens) = (Includes::new(&mut reading.reads), stream.tokens(db));
    frontend.locate(&includes, path, options, tokens, &Queries(db), diagnostic, function)
}
