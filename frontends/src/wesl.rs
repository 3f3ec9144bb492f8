//! WESL: WGSL with imports and `@if`. The `wesl` crate links it into one WGSL text, and this
//! keeps the way back from that text to the author's lines.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use shadekiln_ir::{Code, Diagnostic, Name, Place, Result, Span};
use wesl::syntax::{
    CompoundStatement, GlobalDeclaration, GlobalDeclarationNode, PathOrigin, Statement,
    StatementNode, TranslationUnit,
};
use wesl::{CompileOptions, EscapeMangler, ModulePath, ResolveError, SourceMap};

/// The package that holds the macros whose values are numbers.
const CONSTANTS: &str = "constants";

pub struct Source<'a> {
    pub path: &'a Name,
    pub text: &'a Name,
    /// Where packages are. The shader's own is the first of them that holds it, or else its folder.
    pub include: &'a [Name],
    pub defines: &'a [(Name, Name)],
    /// The text of the file at a path, if there is one.
    pub read: &'a dyn Fn(&str) -> Result<Option<Name>>,
}

/// One WGSL module, with all that the shader imports.
pub struct Linked {
    pub text: String,
    root: Name,
    /// Each declaration and statement, with where it came from. Inner ones follow outer ones.
    pieces: Vec<(Range<usize>, File, Range<usize>)>,
}

#[derive(Clone)]
struct File {
    path: Name,
    text: Name,
}

struct Modules<'a> {
    source: &'a Source<'a>,
    package: &'a str,
    root: ModulePath,
    /// By module path.
    files: RefCell<BTreeMap<String, File>>,
    /// What kept a file from being read, which the crate's errors cannot carry.
    failure: RefCell<Option<Diagnostic>>,
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

impl<'a> Modules<'a> {
    fn new(source: &'a Source<'a>) -> Self {
        let path = source.path;
        let holds = |folder: &&Name| path.starts_with(&join(folder, ""));
        let own_folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let package = source.include.iter().find(holds).map_or(own_folder, |folder| folder);
        let inside = &path[join(package, "").len()..];
        let stem = inside.rsplit_once('.').map_or(inside, |(stem, _)| stem);
        let root =
            ModulePath::new(PathOrigin::Absolute, stem.split('/').map(String::from).collect());
        Modules { source, package, root, files: RefCell::default(), failure: RefCell::default() }
    }

    /// The files that a module may be in.
    fn candidates(&self, module: &ModulePath) -> Vec<String> {
        let folders = match &module.origin {
            PathOrigin::Absolute => vec![self.package.to_owned()],
            PathOrigin::Package(name) => {
                // A package that another one imports is named `outer/inner`.
                let name = name.rsplit('/').next().unwrap_or(name);
                self.source.include.iter().map(|folder| join(folder, name)).collect()
            }
            PathOrigin::Relative(_) => Vec::new(),
        };
        let name = if module.components.is_empty() {
            "package".into()
        } else {
            module.components.join("/")
        };
        let stems = folders.iter().map(|folder| join(folder, &name));
        stems.flat_map(|stem| [format!("{stem}.wesl"), format!("{stem}.wgsl")]).collect()
    }

    fn find(&self, module: &ModulePath) -> Result<Option<File>> {
        let Source { path, text, defines, read, .. } = self.source;
        if *module == self.root {
            return Ok(Some(File { path: Name::clone(path), text: Name::clone(text) }));
        }
        if matches!(&module.origin, PathOrigin::Package(name) if name.rsplit('/').next() == Some(CONSTANTS))
        {
            let mut text = String::new();
            for (name, value) in defines.iter().filter(|(_, value)| is_number(value)) {
                _ = writeln!(text, "const {name} = {value};");
            }
            return Ok(Some(File { path: CONSTANTS.into(), text: text.into() }));
        }
        for path in self.candidates(module) {
            if let Some(text) = read(&path)? {
                return Ok(Some(File { path: path.into(), text }));
            }
        }
        Ok(None)
    }

    fn file(&self, module: &ModulePath) -> Option<File> {
        self.files
            .borrow()
            .get(&module.to_string())
            .cloned()
            .filter(|file| &*file.path != CONSTANTS)
    }

    /// The first place that imports `name`, for the errors that come with no place.
    fn import_of(&self, name: &str) -> Option<Span> {
        for File { path, text } in self.files.borrow().values() {
            let is_in_a_path = |range: &Range<usize>| {
                let statement = text[..range.start].rsplit(';').next().unwrap_or_default();
                statement.contains("import ")
                    || statement.ends_with("::")
                    || text[range.end..].starts_with("::")
            };
            if let Some(range) = occurrences(text, name).find(is_in_a_path) {
                return Some(Span::new(path.clone(), range));
            }
        }
        None
    }

    fn diagnostic(&self, error: wesl::Error) -> Diagnostic {
        if let Some(failure) = self.failure.take() {
            return failure;
        }
        let wesl::Diagnostic { error, detail } = wesl::Diagnostic::from(error);
        let file = self.file(detail.module_path.as_ref().unwrap_or(&self.root));
        let mut span = file.zip(detail.span).map(|(file, span)| Span::new(file.path, span.range()));
        let mut diagnostic = Diagnostic::error(Code::Source, error.to_string());
        match *error {
            wesl::Error::ResolveError(ResolveError::ModuleNotFound(module, _)) => {
                diagnostic = Diagnostic::error(
                    Code::MissingInclude,
                    format!("the module `{module}` was not found"),
                );
                let tried: Vec<_> =
                    self.candidates(&module).iter().map(|it| format!("`{it}`")).collect();
                diagnostic.help = Some(match tried.is_empty() {
                    true => "put the folder that holds its package in `include`".into(),
                    false => format!("looked for {}", tried.join(", ")),
                });
                let name = module.to_string();
                span = self.import_of(name.rsplit("::").next().unwrap_or_default()).or(span);
            }
            wesl::Error::ImportError(wesl::ImportError::MissingDecl(_, name)) => {
                span = self.import_of(&name).or(span);
            }
            _ => {}
        }
        diagnostic.or_at(span.unwrap_or_else(|| Span::new(self.source.path.clone(), 0..0)))
    }
}

impl wesl::Resolver for Modules<'_> {
    fn resolve_source(&self, module: &ModulePath) -> Result<Cow<'_, str>, ResolveError> {
        let not_found = || ResolveError::ModuleNotFound(module.clone(), String::new());
        let checked = |file: File| crate::wgsl::check_limits(&file.path, &file.text).map(|()| file);
        match self.find(module).and_then(|file| file.map(checked).transpose()) {
            Ok(Some(file)) => {
                self.files.borrow_mut().insert(module.to_string(), file.clone());
                Ok(file.text.to_string().into())
            }
            Ok(None) => Err(not_found()),
            Err(failure) => {
                self.failure.replace(Some(failure));
                Err(not_found())
            }
        }
    }
}

fn is_number(value: &str) -> bool {
    let digits = value.trim_start_matches('-');
    digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && digits.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '+'))
}

pub fn link(source: &Source) -> Result<Linked> {
    // naga checks the linked text, and its messages are the better ones.
    let mut options = CompileOptions { keep_root: true, validate: false, ..Default::default() };
    for (name, value) in source.defines {
        let is_on = !matches!(&**value, "0" | "false");
        options.features.flags.insert(format!("{name}_{value}"), true.into());
        options.features.flags.insert(name.to_string(), is_on.into());
    }
    let modules = Modules::new(source);
    let result = wesl::compile_sourcemap(&modules.root, &modules, &EscapeMangler, &options);
    let result = result.map_err(|error| modules.diagnostic(error))?;

    let mut declarations = Vec::new();
    for declaration in &result.syntax.global_declarations {
        let module = name_of(declaration).map(|name| match result.sourcemap.get_decl(&name) {
            Some((module, _)) => module,
            None => &modules.root,
        });
        declarations.push((module.and_then(|module| modules.file(module)), declaration));
    }
    // The crate finds modules in the order of a hash table, which must not reach an output.
    declarations.sort_by_cached_key(|(file, declaration)| {
        let place = file.as_ref().map(|file| (file.path.clone(), declaration.span().range().start));
        (place, declaration.to_string())
    });
    let mut directives =
        Vec::from_iter(result.syntax.global_directives.iter().map(|it| format!("{it}\n")));
    directives.sort();
    directives.dedup();

    let mut linked =
        Linked { text: directives.concat(), root: source.path.clone(), pieces: Vec::new() };
    for (file, declaration) in declarations {
        linked.add(declaration, file);
    }
    Ok(linked)
}

fn name_of(declaration: &GlobalDeclaration) -> Option<String> {
    match declaration {
        GlobalDeclaration::Declaration(it) => Some(it.ident.to_string()),
        GlobalDeclaration::TypeAlias(it) => Some(it.ident.to_string()),
        GlobalDeclaration::Struct(it) => Some(it.ident.to_string()),
        GlobalDeclaration::Function(it) => Some(it.ident.to_string()),
        _ => None,
    }
}

/// A declaration, and each statement in it, outer ones first.
fn spans(declaration: &GlobalDeclarationNode) -> Vec<Range<usize>> {
    let mut spans = vec![declaration.span().range()];
    let GlobalDeclaration::Function(function) = declaration.node() else { return spans };
    let mut waiting: Vec<&StatementNode> = function.body.statements.iter().collect();
    while let Some(statement) = waiting.pop() {
        let mut bodies: Vec<&CompoundStatement> = Vec::new();
        match statement.node() {
            // It prints as nothing that would be read back.
            Statement::Void => continue,
            Statement::Compound(body) => bodies.push(body),
            Statement::If(it) => {
                bodies.push(&it.if_clause.body);
                bodies.extend(it.else_if_clauses.iter().map(|clause| &clause.body));
                bodies.extend(it.else_clause.iter().map(|clause| &clause.body));
            }
            Statement::Switch(it) => bodies.extend(it.clauses.iter().map(|clause| &clause.body)),
            Statement::Loop(it) => {
                bodies.push(&it.body);
                bodies.extend(it.continuing.iter().map(|continuing| &continuing.body));
            }
            Statement::For(it) => bodies.push(&it.body),
            Statement::While(it) => bodies.push(&it.body),
            _ => {}
        }
        spans.push(statement.span().range());
        waiting.extend(bodies.into_iter().flat_map(|body| &body.statements));
    }
    spans
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Where `word` stands whole in `text`.
fn occurrences(text: &str, word: &str) -> impl Iterator<Item = Range<usize>> {
    let ranges = text.match_indices(word).map(|(start, word)| start..start + word.len());
    ranges.filter(|it| !text[..it.start].ends_with(is_word) && !text[it.end..].starts_with(is_word))
}

impl Linked {
    fn add(&mut self, declaration: &GlobalDeclarationNode, file: Option<File>) {
        let (start, printed) = (self.text.len(), declaration.to_string());
        self.text += &printed;
        self.text.push('\n');
        // The printed text has the same statements as the author's, so reading it back pairs them.
        let (Some(file), Ok(again)) = (file, printed.parse::<TranslationUnit>()) else { return };
        let Some(again) = again.global_declarations.first() else { return };
        for (ours, theirs) in spans(again).into_iter().zip(spans(declaration)) {
            self.pieces.push((start + ours.start..start + ours.end, file.clone(), theirs));
        }
    }

    /// Turns the spans of `diagnostic` from the linked text into the author's files.
    pub fn locate(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        for label in &mut diagnostic.labels {
            if let Place::Source(span) = &mut label.place {
                let found = self.source_of(span.start as usize..span.end as usize);
                *span = found.unwrap_or_else(|| Span::new(self.root.clone(), 0..0));
            }
        }
        diagnostic
    }

    /// The same word in the author's statement, or else the first line of that statement.
    fn source_of(&self, range: Range<usize>) -> Option<Span> {
        let mut around = self.pieces.iter().filter(|(ours, ..)| ours.contains(&range.start));
        let (ours, file, theirs) = around.next_back().filter(|_| !range.is_empty())?;
        let original = file.text.get(theirs.clone())?;
        let word = self.text.get(range.clone())?;
        let earlier = occurrences(&self.text[ours.start..range.start], word).count();
        let first_line = 0..original.find('\n').unwrap_or(original.len());
        let found = occurrences(original, word).nth(earlier).unwrap_or(first_line);
        Some(Span::new(file.path.clone(), theirs.start + found.start..theirs.start + found.end))
    }
}
