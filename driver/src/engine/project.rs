//! `workspace.toml` set against the files: which sources there are, and how each is built.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use shadekiln_backends::Options;
use shadekiln_ir::{Code, Diagnostic, Name, Shared};
use shadekiln_project::connected;
use shadekiln_queries::{Compiler, Request, Source};
use toml::Spanned;

use super::glob::{Found, Pattern};
use crate::builder::Choices;
use crate::config::permutations::{Permutations, Point};
use crate::config::reader::{error, span};
use crate::config::{self, Config, Settings};
use crate::files::Files;
use crate::{Variant, outside};

/// One source, or one named entry point of it, with all its permutations.
pub struct Family {
    /// Without the defines of a permutation.
    pub source: Source,
    pub entry: Option<Name>,
    pub request: Shared<Request>,
    pub permutations: Permutations,
    pub group: Option<usize>,
    /// Where `workspace.toml` names it.
    pub at: Range<usize>,
    /// Why it cannot be built. It keeps its last good outputs.
    pub error: Option<Diagnostic>,
    /// Why its variants cannot be listed. They can still be built on demand.
    pub too_many: Option<Diagnostic>,
}

impl Family {
    pub fn variant(&self, point: &Point) -> Variant {
        let choices =
            self.permutations.values(point).map(|(name, value)| (name.clone(), value.clone()));
        let name = self.permutations.name(point);
        Variant::new(self.source.path.clone(), self.entry.clone(), name, choices.collect())
    }

    pub fn source(&self, variant: &Variant) -> Shared<Source> {
        let mut source = self.source.clone();
        for (name, value) in variant.choices() {
            source.defines.retain(|(other, _)| other != name);
            source.defines.extend(value.definition().map(|text| (name.clone(), text)));
        }
        Shared::new(source)
    }
}

pub struct Project {
    pub config: Config,
    /// Those of each shader, then of each program, with the files that they matched.
    patterns: Vec<Vec<Matched>>,
    /// The folders that no glob enters.
    skipped: Vec<String>,
    compilers: Vec<Result<Shared<Compiler>, Diagnostic>>,
    /// Sorted by path.
    pub families: Vec<Family>,
    /// The families of each program.
    pub programs: Vec<Vec<usize>>,
    /// Programs that share a stage share a layout. These are the families of each such group.
    pub groups: Vec<Vec<usize>>,
    pub diagnostics: Vec<Diagnostic>,
}

struct Matched {
    pattern: Pattern,
    at: Range<usize>,
    found: Found,
}

impl Matched {
    fn diagnostics(&self) -> Vec<Diagnostic> {
        let at = || span(self.at.clone());
        let closed = self.found.closed.iter().map(|(folder, reason)| {
            // Further down it may be one such as `lost+found`, which holds no shader.
            let is_base = self.pattern.base() == Some(folder);
            let make = if is_base { Diagnostic::error } else { Diagnostic::warning };
            make(Code::Io, format!("cannot list `./{folder}`: {reason}")).label(at(), "for this")
        });
        let unmatched = (self.found == Found::default()).then(|| {
            Diagnostic::warning(Code::Config, format!("`{}` matches no file", self.pattern.text))
                .label(at(), "here")
                .help("paths start at the folder of workspace.toml, and `**/` enters subfolders")
        });
        closed.chain(unmatched).collect()
    }
}

impl Project {
    pub fn new(
        config: Config,
        files: &Files,
        choices: &Choices,
    ) -> Result<Project, Vec<Diagnostic>> {
        let pattern = |path: &Spanned<String>| match Pattern::new(files, path.get_ref()) {
            Ok(pattern) => Ok(Matched { pattern, at: path.span(), found: Found::default() }),
            Err(reason) => {
                Err(vec![error(format!("this is no glob: {}", reason.kind()), path.span(), "here")])
            }
        };
        let lists = config.shaders.iter().map(|shader| &shader.paths);
        let lists = lists.chain(config.programs.iter().map(|program| &program.stages));
        let patterns =
            lists.map(|list| list.iter().map(pattern).collect()).collect::<Result<_, _>>()?;

        let folders = [
            choices.out.as_deref().and_then(|out| out.to_str()),
            Some(&config.out),
            Some(&config.cache_dir),
        ];
        let folders = folders.into_iter().flatten().map(|folder| files.name(folder));
        // The output folder can be the root itself, so only what we make in it is passed over.
        let inside = |folder: String| {
            crate::Target::ALL
                .iter()
                .map(move |target| shadekiln_queries::join(files, &folder, target.name()))
        };
        let mut project = Project {
            patterns,
            skipped: folders.flat_map(inside).collect(),
            compilers: config
                .compilers
                .iter()
                .map(|c| resolve_compiler(c, files, choices))
                .collect(),
            config,
            families: Vec::new(),
            programs: Vec::new(),
            groups: Vec::new(),
            diagnostics: Vec::new(),
        };
        project.find_files(files);
        project.make_families(files, choices);
        Ok(project)
    }

    pub fn globs_match(&self, path: &str) -> bool {
        self.patterns.iter().flatten().any(|matched| matched.pattern.is_match(path))
    }

    /// Whether a glob would have looked for `path` in a folder that could not be listed.
    pub fn is_out_of_sight(&self, path: &str) -> bool {
        self.patterns.iter().flatten().any(|it| it.found.hides(path) && it.pattern.is_match(path))
    }

    pub fn glob_folders(&self) -> impl Iterator<Item = String> {
        self.patterns
            .iter()
            .flatten()
            .filter_map(|matched| Some(matched.pattern.base()?.to_owned()))
    }

    /// Runs the globs again, and says whether they match other files than they did.
    pub fn find_files(&mut self, files: &Files) -> bool {
        let mut changed = false;
        for matched in self.patterns.iter_mut().flatten() {
            let found = matched.pattern.find(files, &self.skipped, &matched.found);
            changed |= found != matched.found;
            matched.found = found;
        }
        changed
    }

    pub fn make_families(&mut self, files: &Files, choices: &Choices) {
        let (of_shaders, of_programs) = self.patterns.split_at(self.config.shaders.len());
        // A plain path wins over a glob, and a later glob over an earlier one.
        let mut owners: BTreeMap<&str, (Option<usize>, &Matched)> = BTreeMap::new();
        let mut errors: FxHashMap<&str, Diagnostic> = FxHashMap::default();
        for (shader, matched) in
            of_shaders.iter().enumerate().flat_map(|(n, l)| l.iter().map(move |m| (n, m)))
        {
            for path in &matched.found.paths {
                match owners.get(&**path).filter(|(_, first)| !first.pattern.is_glob()) {
                    Some(_) if matched.pattern.is_glob() => {}
                    Some((_, first)) => {
                        let twice =
                            error(format!("`{path}` is listed twice"), matched.at.clone(), "again")
                                .label(span(first.at.clone()), "first here")
                                .help(
                                    "for several entry points of one file, use `[shader.entries]`",
                                );
                        errors.insert(path, twice);
                    }
                    None => _ = owners.insert(path, (Some(shader), matched)),
                }
            }
        }
        for matched in of_programs.iter().flatten() {
            matched
                .found
                .paths
                .iter()
                .for_each(|path| _ = owners.entry(path).or_insert((None, matched)));
        }

        let mut families = Vec::new();
        let mut folded: FxHashMap<String, &str> = FxHashMap::default();
        for (&path, &(shader, matched)) in &owners {
            let shader = shader.map(|index| &self.config.shaders[index]);
            let settings = shader.map_or(&self.config.defaults, |shader| &shader.settings);
            let mut error = errors.remove(path);
            if let Some(twin) = folded.insert(path.to_lowercase(), path) {
                let message = format!("`{path}` and `{twin}` differ only in letter case");
                let clash = config::reader::error(message, matched.at.clone(), "listed here");
                error = Some(clash.help("their outputs would be one file on Windows and macOS"));
            }
            let compiler = self.compiler_for(path, settings).cloned().transpose();
            let error = error.or(compiler.clone().err());
            let source = Source {
                compiler: compiler.unwrap_or(None),
                ..source(path, settings, files, choices)
            };
            let request = request(settings, choices);
            let entries = shader.map_or(&[][..], |shader| &shader.entries);
            let whole = entries.is_empty().then_some(None);
            families.extend(entries.iter().map(Some).chain(whole).map(|entry| Family {
                source: match entry {
                    Some((name, stage)) => {
                        Source { entry: Some(name.clone()), stage: Some(*stage), ..source.clone() }
                    }
                    None => source.clone(),
                },
                entry: entry.map(|(name, _)| name.clone()),
                request: request.clone(),
                permutations: shader.map(|shader| shader.permutations.clone()).unwrap_or_default(),
                group: None,
                at: matched.at.clone(),
                error: error.clone(),
                too_many: None,
            }));
        }
        self.families = families;

        let stages = |list: &Vec<Matched>| {
            let paths = list.iter().flat_map(|matched| &matched.found.paths);
            connected([paths.flat_map(|path| self.families_of(path)).collect()]).concat()
        };
        self.programs = of_programs.iter().map(stages).collect();
        self.groups = connected(self.programs.iter().cloned());
        for (program, stages) in self.config.programs.iter().zip(&self.programs) {
            stages
                .iter()
                .for_each(|&n| self.families[n].permutations.extend(&program.permutations));
        }
        for (group, families) in self.groups.iter().enumerate() {
            families.iter().for_each(|&n| self.families[n].group = Some(group));
        }

        self.diagnostics = self.patterns.iter().flatten().flat_map(Matched::diagnostics).collect();
        if self.patterns.is_empty() {
            let empty = Diagnostic::warning(Code::Config, "workspace.toml lists no shader");
            self.diagnostics.push(empty.help(config::HOW_TO_LIST));
        }
    }

    pub fn families_of(&self, path: &str) -> Range<usize> {
        let start = self.families.partition_point(|family| &*family.source.path < path);
        start..self.families.partition_point(|family| &*family.source.path <= path)
    }

    fn compiler_for(
        &self,
        path: &str,
        settings: &Settings,
    ) -> Option<&Result<Shared<Compiler>, Diagnostic>> {
        let extension = path.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        let is_chosen = |compiler: &config::Compiler| match &settings.compiler {
            Some(name) => **name.get_ref() == *compiler.name,
            None => extension.as_ref().is_some_and(|it| compiler.extensions.contains(it)),
        };
        Some(&self.compilers[self.config.compilers.iter().position(is_chosen)?])
    }
}

fn source(path: &str, settings: &Settings, files: &Files, choices: &Choices) -> Source {
    let defines = settings.defines.iter();
    Source {
        path: path.into(),
        language: settings.language,
        stage: settings.stage,
        entry: settings.entry.clone(),
        env: settings.env,
        defines: defines
            .filter_map(|(name, value)| Some((name.clone(), value.definition()?)))
            .collect(),
        include: settings.include.iter().map(|folder| files.name(folder).into()).collect(),
        specialize: settings.specialize.clone().into_iter().collect(),
        relaxed: settings.relaxed,
        native_16bit: settings.native_16bit,
        row_major: settings.row_major,
        hlsl_version: settings.hlsl_version,
        silence: settings.silence.clone(),
        whole_units: choices.whole_units,
        compiler: None,
    }
}

fn request(settings: &Settings, choices: &Choices) -> Shared<Request> {
    let options = |target: &crate::Target| {
        let options = settings.options.get(target).cloned().unwrap_or_else(|| target.options());
        Options { env: options.env.or(settings.env), optimize: settings.optimize, ..options }
    };
    let targets = choices.targets.as_ref().unwrap_or(&settings.targets);
    let mut targets: Vec<_> = targets.iter().map(options).collect();
    let shaders: Vec<_> = targets.iter().filter(|it| !it.target.describes()).cloned().collect();
    if let Some(reflect) =
        targets.iter_mut().find(|it| crate::Target::of(it.target) == crate::Target::Reflect)
    {
        reflect.siblings = shaders;
    }
    Shared::new(Request { targets, optimize: settings.optimize })
}

fn resolve_compiler(
    compiler: &config::Compiler,
    files: &Files,
    choices: &Choices,
) -> Result<Shared<Compiler>, Diagnostic> {
    let config::Compiler { name, at, command, version, timeout, .. } = compiler;
    if !choices.allow_compilers {
        let message = format!("the compiler `{name}` is a program, and this host runs none");
        return Err(
            error(message, at.clone(), "named here").help("the host must allow outside compilers")
        );
    }
    let version = outside::version(files, version, *timeout).map_err(|reason| {
        error(reason, at.clone(), "for this compiler")
            .help("install it, or set `version` to a command that prints its version")
    })?;
    Ok(Shared::new(Compiler {
        name: name.clone(),
        command: command.clone(),
        version,
        timeout: *timeout,
    }))
}
