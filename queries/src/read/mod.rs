//! From a unit's files to its module: an interface, and a key for each function.
//!
//! A front end plugs in here with an arm in [`read`], an arm in [`located`], and if its functions
//! are not SPIR-V or IR, a kind of [`Body`].

#[cfg(any(feature = "glsl", feature = "hlsl"))]
mod clike;
mod dxbc;
#[cfg(any(feature = "glsl", feature = "hlsl"))]
pub mod editor;
#[cfg(any(feature = "glsl", feature = "hlsl"))]
mod includes;
mod ir;
mod outside;
mod spirv;
#[cfg(feature = "wesl")]
mod wesl;
#[cfg(feature = "wgsl")]
mod wgsl;

use shadekiln_frontends::dxbc::Routine;
use shadekiln_frontends::spirv::RawFunction;
use shadekiln_ir::{
    Code, Diagnostic, Fingerprint, Function, Interface, Place, Result, Shared, Span,
    Specialization, Symbol,
};

use shadekiln_ir::debug::DebugInfo;

use crate::reads::{Reads, similar_path};
use crate::{Contents, Db, File, Language, REVISIONS, Source, Subject};

/// All that a front end is told. Units that differ only in their targets have one.
#[salsa::interned(revisions = REVISIONS)]
pub struct SourceKey<'db> {
    pub source: Shared<Source>,
}

/// A function before it is decoded. Equal bodies are compiled once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Body {
    Spirv(RawFunction),
    Ir(Shared<Function>),
    /// From GLSL or HLSL, and so structured already.
    Lowered(Shared<Function>),
    Dxbc(Routine),
    /// Another body with some specialization constants fixed, and its symbol after that.
    Specialized(Shared<(Body, Specialization, Symbol)>),
}

impl Body {
    pub fn symbol(&self) -> &Symbol {
        match self {
            Body::Spirv(raw) => &raw.symbol,
            Body::Ir(function) | Body::Lowered(function) => &function.symbol,
            Body::Dxbc(routine) => &routine.symbol,
            Body::Specialized(parts) => &parts.2,
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        match self {
            Body::Spirv(raw) => raw.fingerprint(),
            Body::Ir(function) | Body::Lowered(function) => function.fingerprint(),
            Body::Dxbc(routine) => routine.fingerprint(),
            Body::Specialized(parts) => parts.fingerprint(),
        }
    }

    pub(crate) fn decode(&self) -> Result<Function> {
        match self {
            Body::Spirv(raw) => shadekiln_frontends::spirv::decode(raw),
            Body::Ir(function) | Body::Lowered(function) => Ok(Function::clone(function)),
            Body::Dxbc(routine) => shadekiln_frontends::dxbc::raise(routine),
            Body::Specialized(parts) => parts.1.function(&parts.0.decode()?),
        }
    }
}

impl<'a> From<&'a Body> for Subject<'a> {
    fn from(body: &'a Body) -> Self {
        Subject { name: &body.symbol().name, body: Some(body.fingerprint()) }
    }
}

/// What a front end makes of a unit. Its hash is the same in every process.
#[derive(Hash)]
pub struct Module {
    pub language: Language,
    /// Open bindings and locations are still open.
    pub interface: Shared<Interface>,
    pub functions: Vec<Body>,
    /// Direct3D bytecode as it was read, if a target asks for that.
    pub dialect: Option<Shared<shadekiln_ir::dxsa::Module>>,
    /// With `-g`, where its functions were written.
    pub debug: Option<DebugInfo>,
}

#[derive(PartialEq)]
pub struct Parsed {
    /// The files that were asked for, found or not. They decide when the unit is read again.
    pub reads: Vec<File>,
    /// Absent after an error.
    pub module: Option<Shared<Module>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// An error from after the front end, whose places are not yet looked up.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Fault {
    pub diagnostic: Diagnostic,
    /// The function that [`Place::Inst`] counts in.
    pub function: Option<Body>,
}

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Fault {
        Fault { diagnostic, function: None }
    }
}

type Pieces = (Interface, Vec<Body>);

/// One run of a front end. It opens files through this alone.
struct Reading<'db> {
    db: &'db dyn Db,
    key: SourceKey<'db>,
    source: &'db Source,
    reads: Reads<'db>,
    /// All but the error that ends the reading.
    diagnostics: Vec<Diagnostic>,
    debug: Option<DebugInfo>,
}

impl<'db> Reading<'db> {
    fn new(db: &'db dyn Db, key: SourceKey<'db>) -> Self {
        Reading {
            db,
            key,
            source: key.source(db),
            reads: Reads::new(db),
            diagnostics: Vec::new(),
            debug: None,
        }
    }

    fn file(&mut self, path: &str) -> File {
        self.reads.file(path)
    }

    fn main_file(&mut self) -> Result<(File, Language)> {
        let file = self.file(&self.source.path);
        let by_magic = magic(self.db, file).clone()?;
        // What an outside compiler makes of the file is SPIR-V, whatever the file is.
        let by_compiler = self.source.compiler.as_ref().map(|_| Language::Spirv);
        Ok((file, by_compiler.or(by_magic).map_or_else(|| self.source.named_language(), Ok)?))
    }
}

/// A query of its own, so that a unit need not depend on the bytes of its file.
#[salsa::tracked]
fn magic(db: &dyn Db, file: File) -> Result<Option<Language>> {
    let data = file.data(db).map_err(|mut error| {
        if *file.contents(db) == Contents::Missing {
            let similar = similar_path(db, file.path(db));
            error.help = similar.map(|path| format!("did you mean `{path}`?"));
        }
        error
    })?;
    crate::language::of_contents(file.path(db), &data.bytes)
}

#[salsa::tracked]
pub fn parsed<'db>(db: &'db dyn Db, key: SourceKey<'db>) -> Parsed {
    let mut reading = Reading::new(db, key);
    let module = read(&mut reading).map_err(|error| reading.diagnostics.push(error));
    Parsed { reads: reading.reads.files, module: module.ok(), diagnostics: reading.diagnostics }
}

fn read(reading: &mut Reading) -> Result<Shared<Module>> {
    let (file, language) = reading.main_file()?;
    let source = reading.source;
    let mut dialect = None;
    let (mut interface, mut functions) = match language {
        Language::Dxbc | Language::Dxsa => {
            let pieces;
            (pieces, dialect) = dxbc::read(reading, file, language)?;
            let Some(pieces) = pieces else {
                let (interface, functions) = (Shared::new(Interface::default()), Vec::new());
                return Ok(Shared::new(Module {
                    language,
                    interface,
                    functions,
                    dialect,
                    debug: None,
                }));
            };
            pieces
        }
        Language::Spirv | Language::Spvasm => spirv::read(reading, file, language)?,
        Language::Ir => ir::read(reading, file)?,
        #[cfg(feature = "glsl")]
        Language::Glsl => {
            source.stage()?;
            clike::read(reading, shadekiln_frontends::glsl::GLSL)?
        }
        #[cfg(feature = "hlsl")]
        Language::Hlsl => clike::read(reading, shadekiln_frontends::hlsl::HLSL)?,
        #[cfg(feature = "wgsl")]
        Language::Wgsl => wgsl::read(reading, file.data(reading.db)?.text())?,
        #[cfg(feature = "wesl")]
        Language::Wesl => wesl::read(reading, file)?,
        #[cfg(not(all(feature = "glsl", feature = "hlsl", feature = "wesl")))]
        _ => {
            let message = format!("this build of shadekiln cannot read `{}`", language.name());
            return Err(source.wrong_file(message));
        }
    };
    // A preset stands in for one of our front ends, so its stages link by that language's rules.
    let preset = source.compiler.as_ref().and_then(|compiler| compiler.preset);
    let language = preset.map_or(language, |preset| preset.language(source));
    choose_entry(source, &mut interface)?;
    let given = source.specialize.iter().map(|(key, value)| (&**key, &**value));
    let fixed = Specialization::new(&interface, given)?;
    let mut debug = reading.debug.take();
    if !fixed.is_empty() {
        for (symbol, _) in debug.iter_mut().flat_map(|debug| &mut debug.functions) {
            *symbol = fixed.symbol(symbol);
        }
        interface = fixed.interface(&interface)?;
        for body in &mut functions {
            let symbol = fixed.symbol(body.symbol());
            *body = Body::Specialized(Shared::new((body.clone(), fixed.clone(), symbol)));
        }
    }
    Ok(Shared::new(Module {
        language,
        interface: Shared::new(interface),
        functions,
        dialect,
        debug,
    }))
}

/// Keeps the entry points that have the name and the stage that were asked for.
fn choose_entry(source: &Source, interface: &mut Interface) -> Result<()> {
    // An outside compiler was told already, and may have renamed what it made.
    if source.entry.is_none() && source.stage.is_none() || source.compiler.is_some() {
        return Ok(());
    }
    let all = std::mem::take(&mut interface.entry_points);
    let wanted = all.iter().filter(|entry| {
        source.entry.as_ref().is_none_or(|name| *name == entry.name)
            && source.stage.is_none_or(|stage| stage == entry.stage())
    });
    interface.entry_points = wanted.cloned().collect();
    if !interface.entry_points.is_empty() {
        return Ok(());
    }
    let stage = source.stage.map(|stage| format!("{stage} ")).unwrap_or_default();
    let name = source.entry.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
    let found: Vec<_> = all.iter().map(|e| format!("`{}` ({})", e.name, e.stage())).collect();
    let found = if found.is_empty() { "none".into() } else { found.join(", ") };
    let message = format!("`{}` has no {stage}entry point{name}", source.path);
    Err(Diagnostic::error(Code::Unresolved, message).help(format!("it has: {found}")))
}

/// Turns the places of a fault into spans. This may run the front end again.
pub fn located<'db>(db: &'db dyn Db, key: SourceKey<'db>, fault: &Fault) -> Diagnostic {
    let mut reading = Reading::new(db, key);
    let mut diagnostic = fault.diagnostic.clone();
    let function = fault.function.as_ref().map(Body::symbol);
    if let Some(symbol) = function {
        diagnostic = diagnostic.or_at(Place::Declaration(symbol.name.clone()));
    }
    let is_placed = |label: &shadekiln_ir::Label| matches!(label.place, Place::Source(_));
    if let Some((file, language)) =
        reading.main_file().ok().filter(|_| !diagnostic.labels.iter().all(is_placed))
    {
        diagnostic = match language {
            Language::Spirv | Language::Spvasm => {
                spirv::locate(&mut reading, file, language, diagnostic, function)
            }
            #[cfg(feature = "glsl")]
            Language::Glsl => {
                clike::locate(&mut reading, shadekiln_frontends::glsl::GLSL, diagnostic, function)
            }
            #[cfg(feature = "hlsl")]
            Language::Hlsl => {
                clike::locate(&mut reading, shadekiln_frontends::hlsl::HLSL, diagnostic, function)
            }
            #[cfg(feature = "wgsl")]
            Language::Wgsl => match file.data(db) {
                Ok(data) => wgsl::locate(&reading, data.text(), diagnostic, function),
                Err(_) => diagnostic,
            },
            #[cfg(feature = "wesl")]
            Language::Wesl => wesl::locate(&mut reading, file, diagnostic, function),
            Language::Ir => ir::locate(&reading, file, diagnostic, function),
            Language::Dxbc | Language::Dxsa => {
                dxbc::locate(&reading, file, language, diagnostic, function)
            }
            #[cfg(not(all(feature = "glsl", feature = "hlsl", feature = "wesl")))]
            _ => diagnostic,
        };
    }
    name_the_file(reading.source, diagnostic, function)
}

/// Where no better place is known, the file and the function are named.
fn name_the_file(
    source: &Source,
    mut diagnostic: Diagnostic,
    function: Option<&Symbol>,
) -> Diagnostic {
    diagnostic.labels.retain(|label| matches!(label.place, Place::Source(_)));
    if !diagnostic.labels.is_empty() || diagnostic.code == Code::Io {
        return diagnostic;
    }
    let name = function.map(|symbol| symbol.display_name()).filter(|name| !name.is_empty());
    let text = name.map(|name| format!("in `{name}`")).unwrap_or_default();
    diagnostic.label(Span::new(source.path.clone(), 0..0), text)
}
