//! GLSL and HLSL. Each item and each body is a query, whose key is all that it can see.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use salsa::{HashEqLike, Lookup};
use shadekiln_frontends::clike::{
    Analysis, BodyKey, Checked, Declared, Frontend, ItemKey, Memo, Options, Tokens,
};
use shadekiln_ir::{Diagnostic, Fingerprint, Name, Result, Symbol};

use super::includes::Includes;
use super::{Body, Pieces, Reading};
use crate::{Db, Phase, REVISIONS, Source, Subject};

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
        include: source.include.clone(),
    }
}

fn preprocess(
    db: &dyn Db,
    frontend: Frontend,
    includes: &Includes,
    path: &Name,
    options: &Options,
) -> Result<(Option<Tokens>, Vec<Diagnostic>)> {
    let run = || frontend.preprocess(includes, path, options);
    let (tokens, mut diagnostics) = db.context().log.time(Phase::Preprocess, path.into(), run);
    includes.explain(path, &mut diagnostics)?;
    Ok((tokens, diagnostics))
}

pub(super) fn read(reading: &mut Reading, frontend: Frontend) -> Result<Pieces> {
    let (db, path, mut options) = (reading.db, &reading.source.path, options(reading.source));
    let includes = Includes::new(reading);
    let mut debug = None;
    let (module, mut diagnostics) = loop {
        let (tokens, mut diagnostics) = preprocess(db, frontend, &includes, path, &options)?;
        let Some(tokens) = tokens else { break (None, diagnostics) };
        let analysis = analyzed(db, TokenStream::new(db, &tokens));
        // The stage was not known until now, and a macro had to tell it.
        if let Some(stage) = tokens.corrected_stage(analysis) {
            options.stage = Some(stage);
            continue;
        }
        diagnostics.extend(frontend.diagnostics(&includes, path, &options, &tokens, analysis));
        debug = frontend.debug_info(&includes, path, &options, &tokens, analysis);
        break (analysis.module.as_ref(), diagnostics);
    };
    let last_error =
        diagnostics.iter().rposition(Diagnostic::is_error).map(|at| diagnostics.remove(at));
    reading.diagnostics.extend(diagnostics);
    reading.debug = debug;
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
    let (db, path, mut options) = (reading.db, &reading.source.path, options(reading.source));
    let includes = Includes::new(reading);
    loop {
        let Some(tokens) = frontend.preprocess(&includes, path, &options).0 else {
            return diagnostic;
        };
        match tokens.corrected_stage(analyzed(db, TokenStream::new(db, &tokens))) {
            Some(stage) => options.stage = Some(stage),
            None => {
                return frontend.locate(
                    &includes,
                    path,
                    &options,
                    &tokens,
                    &Queries(db),
                    diagnostic,
                    function,
                );
            }
        }
    }
}
