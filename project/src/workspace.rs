//! `workspace.toml` set against the files: which shaders there are, and how each is built.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use shadekiln_ir::{Code, Diagnostic, Shared};
use toml::Spanned;

use crate::config::reader::{error, span};
use crate::config::{self, Config, Pins, Settings, ShaderTable};
use crate::glob::{Listing, Matches};
use crate::groups::connected;
use crate::paths::{extension, split};
use crate::{Compiler, Preset, Request, Shader, Source, Target};

/// What the host or the command line chose in place of what `workspace.toml` says.
#[derive(Clone, Default)]
pub struct Overrides {
    pub profile: Option<String>,
    pub targets: Option<Vec<Target>>,
    pub out: Option<PathBuf>,
    pub has_pack: bool,
    pub debug: bool,
    pub allow_compilers: bool,
    /// Single files are checked, so `workspace.toml` may be missing.
    pub needs_no_config: bool,
}

/// How each message ends that refuses an outside program.
pub const RUNS_NO_PROGRAMS: &str = "and this host runs none";

/// The files, as a workspace sees them.
pub trait Sources {
    /// The one spelling of a path that the user wrote.
    fn normalize(&self, path: &str) -> String;

    /// What a path or a glob names, or why it is neither.
    fn find(&self, pattern: &str) -> &Result<Matches, String>;

    /// Whether this workspace wrote the file at `path`.
    fn is_output(&self, path: &str) -> bool;
}

#[derive(Default, Hash)]
pub struct Project {
    /// Sorted by path.
    pub shaders: Vec<Shared<Shader>>,
    pub groups: Vec<ProgramGroup>,
    pub diagnostics: Vec<Diagnostic>,
    /// The folders in which a new file could be a shader, each with the base of its glob.
    pub searched: Vec<(String, String)>,
    /// The folders that a glob could not see.
    pub unseen: Vec<String>,
}

/// Programs that share stages, and so share one layout.
#[derive(Hash)]
pub struct ProgramGroup {
    /// Positions in [`Project::shaders`].
    pub shaders: Vec<usize>,
    /// The shaders of each program, with its pins.
    pub programs: Vec<(Vec<usize>, Pins)>,
}

/// One path or glob of `workspace.toml`, with what it names.
struct Pattern<'a> {
    text: &'a Spanned<String>,
    matches: &'a Matches,
}

/// The table of `workspace.toml` that a source takes its settings from.
struct Listed<'a> {
    /// A stage of a program needs none.
    table: Option<&'a ShaderTable>,
    pattern: &'a Pattern<'a>,
    error: Option<Diagnostic>,
}

impl Project {
    /// A project of one shader, as `kiln compile` has.
    pub fn single(shader: Shader) -> Project {
        Project { shaders: vec![Shared::new(shader)], ..Project::default() }
    }

    pub fn new(
        config: &Config,
        overrides: &Overrides,
        sources: &dyn Sources,
    ) -> Result<Project, Vec<Diagnostic>> {
        let mut of_shaders = Vec::new();
        for table in &config.shaders {
            of_shaders.push(find_all(&table.paths, sources)?);
        }
        let mut of_programs = Vec::new();
        for table in &config.programs {
            of_programs.push(find_all(&table.stages, sources)?);
        }

        let mut shaders = Vec::new();
        let mut by_folded_path: FxHashMap<String, &str> = FxHashMap::default();
        for (path, mut listed) in choose_tables(config, &of_shaders, &of_programs) {
            let at = listed.pattern.text.span();
            if let Some(other) = by_folded_path.insert(path.to_lowercase(), path) {
                let message = format!("`{path}` and `{other}` differ only in letter case");
                let help = "their outputs would be one file on Windows and macOS";
                listed.error = Some(error(message, at, "listed here").help(help));
            } else if !listed.pattern.is_glob() && sources.is_output(path) {
                let message = format!("`{path}` is an output of this workspace, not a source");
                let help = "to keep it as a source, copy it to another path";
                listed.error = Some(error(message, at, "listed here").help(help));
            }
            shaders.extend(listed.shaders(path, config, overrides, sources));
        }

        let groups = group_programs(config, &of_programs, &mut shaders);
        let shaders = shaders.into_iter().map(Shared::new).collect();
        let mut project = Project { shaders, groups, ..Project::default() };
        for pattern in of_shaders.iter().chain(&of_programs).flatten() {
            project.note_search(pattern);
        }
        if config.shaders.is_empty() && config.programs.is_empty() && !config.is_missing {
            let empty = Diagnostic::warning(Code::Config, "workspace.toml lists no shader");
            project.diagnostics.push(empty.help(config::HOW_TO_LIST));
        }
        Ok(project)
    }

    /// The shaders that a source file gives: one, or one for each of its `entries`.
    pub fn shaders_of(&self, path: &str) -> &[Shared<Shader>] {
        &self.shaders[range_of(&self.shaders, path, |shader| &shader.source.path)]
    }

    /// Whether `source` lies in a folder that a glob could not see.
    pub fn is_unseen(&self, source: &str) -> bool {
        self.unseen.iter().any(|folder| Path::new(source).starts_with(folder))
    }

    fn note_search(&mut self, Pattern { text, matches }: &Pattern) {
        let Some(base) = &matches.base else { return };
        self.searched.extend(matches.folders.iter().map(|folder| (folder.clone(), base.clone())));
        for (folder, listing) in &matches.unseen {
            self.unseen.push(folder.clone());
            let diagnostic = match listing {
                Listing::Unreadable(reason) if folder == base => {
                    Diagnostic::error(Code::Io, format!("cannot list `./{folder}`: {reason}"))
                }
                // Further down it may be one such as `lost+found`, which holds no shader.
                Listing::Unreadable(reason) => {
                    Diagnostic::warning(Code::Io, format!("cannot list `./{folder}`: {reason}"))
                }
                // A broken link with a name such as `tags.json` stood for a file.
                _ if folder != base && split(folder).1.contains('.') => continue,
                _ => Diagnostic::warning(Code::Config, format!("there is no folder `./{folder}`"))
                    .help("paths start at the folder of workspace.toml"),
            };
            self.diagnostics.push(diagnostic.label(span(text.span()), "for this"));
        }
        if matches.paths.is_empty() && matches.unseen.is_empty() {
            let unmatched = Diagnostic::warning(Code::Config, format!("`{text}` matches no file"))
                .label(span(text.span()), "here")
                .help("paths start at the folder of workspace.toml, and `**/` enters subfolders");
            self.diagnostics.push(unmatched);
        }
    }
}

fn range_of<T>(sorted: &[T], path: &str, path_of: impl Fn(&T) -> &str) -> Range<usize> {
    sorted.partition_point(|item| path_of(item) < path)
        ..sorted.partition_point(|item| path_of(item) <= path)
}

impl Pattern<'_> {
    fn is_glob(&self) -> bool {
        self.matches.base.is_some()
    }
}

fn find_all<'a>(
    texts: &'a [Spanned<String>],
    sources: &'a dyn Sources,
) -> Result<Vec<Pattern<'a>>, Vec<Diagnostic>> {
    let mut patterns = Vec::new();
    for text in texts {
        match sources.find(text.get_ref()) {
            Ok(matches) => patterns.push(Pattern { text, matches }),
            Err(reason) => {
                return Err(vec![error(format!("this is no glob: {reason}"), text.span(), "here")]);
            }
        }
    }
    Ok(patterns)
}

/// Where several tables name one file, a plain path wins over a glob, and a later glob over an
/// earlier one.
fn choose_tables<'a>(
    config: &'a Config,
    of_shaders: &'a [Vec<Pattern<'a>>],
    of_programs: &'a [Vec<Pattern<'a>>],
) -> BTreeMap<&'a str, Listed<'a>> {
    let mut chosen: BTreeMap<&str, Listed> = BTreeMap::new();
    for (table, patterns) in config.shaders.iter().zip(of_shaders) {
        for pattern in patterns {
            for path in &pattern.matches.paths {
                match chosen.get_mut(path.as_str()) {
                    Some(first) if !first.pattern.is_glob() && pattern.is_glob() => {}
                    Some(first) if !first.pattern.is_glob() => {
                        let message = format!("`{path}` is listed twice");
                        let twice = error(message, pattern.text.span(), "again")
                            .label(span(first.pattern.text.span()), "first here")
                            .help("for several entry points of one file, use `[shader.entries]`");
                        first.error = Some(twice);
                    }
                    _ => {
                        chosen.insert(path, Listed { table: Some(table), pattern, error: None });
                    }
                }
            }
        }
    }
    for pattern in of_programs.iter().flatten() {
        for path in &pattern.matches.paths {
            chosen.entry(path).or_insert(Listed { table: None, pattern, error: None });
        }
    }
    chosen
}

impl Listed<'_> {
    fn shaders(
        self,
        path: &str,
        config: &Config,
        overrides: &Overrides,
        sources: &dyn Sources,
    ) -> Vec<Shader> {
        let settings = self.table.map_or(&config.defaults, |table| &table.settings);
        let mut shader = new_shader(path, settings, config, overrides, sources);
        shader.listed_at = Some(self.pattern.text.span());
        shader.error = self.error.or(shader.error);
        let Some(table) = self.table else { return vec![shader] };
        shader.permutations = table.permutations.clone();
        if table.entries.is_empty() {
            return vec![shader];
        }
        let mut shaders = Vec::new();
        for (name, stage) in &table.entries {
            let mut shader = shader.clone();
            shader.entry = Some(name.clone());
            (shader.source.entry, shader.source.stage) = (Some(name.clone()), Some(*stage));
            shaders.push(shader);
        }
        shaders
    }
}

/// A file that no table names, with the settings of `[workspace]`.
pub fn unlisted_shader(
    path: &str,
    config: &Config,
    overrides: &Overrides,
    sources: &dyn Sources,
) -> Shader {
    new_shader(path, &config.defaults, config, overrides, sources)
}

fn new_shader(
    path: &str,
    settings: &Settings,
    config: &Config,
    overrides: &Overrides,
    sources: &dyn Sources,
) -> Shader {
    let mut source = Source { path: path.into(), ..settings.source.clone() };
    source.debug |= overrides.debug;
    for folder in &mut source.include {
        *folder = sources.normalize(folder).into();
    }
    let mut error = None;
    if let Some((compiler, at)) = choose_compiler(path, config, settings) {
        if !overrides.allow_compilers {
            let name = &compiler.name;
            let message = format!("the compiler `{name}` is a program, {RUNS_NO_PROGRAMS}");
            let refusal = config::reader::error(message, at, "named here");
            error = Some(refusal.help("the host must allow outside compilers"));
        }
        source.compiler = Some(compiler);
    }

    let shader = Shader::new(source, request(config, settings, overrides));
    Shader { error, options: settings.options.clone(), ..shader }
}

/// The outside compiler for a source, and the place in `workspace.toml` that chooses it.
fn choose_compiler(
    path: &str,
    config: &Config,
    settings: &Settings,
) -> Option<(Shared<Compiler>, Range<usize>)> {
    let mut tables = config.compilers.iter();
    let table = match &settings.compiler {
        Some(name) => match tables.find(|table| *table.compiler.name == **name.get_ref()) {
            Some(table) => table,
            None => return Some((Preset::compiler(name.get_ref())?, name.span())),
        },
        None => {
            let extension = extension(path)?;
            tables.find(|table| table.extensions.contains(&extension))?
        }
    };
    Some((table.compiler.clone(), table.at.clone()))
}

fn request(config: &Config, settings: &Settings, overrides: &Overrides) -> Request {
    let mut targets = overrides.targets.as_ref().unwrap_or(&settings.targets).clone();
    // A pack holds each shader's reflection.
    if (config.pack.is_some() || overrides.has_pack) && !targets.contains(&Target::Reflect) {
        targets.push(Target::Reflect);
    }
    Request::new(&targets, &settings.options, settings.source.env, settings.optimize)
}

/// Gives each stage its programs' permutations, and the group that it is in.
fn group_programs(
    config: &Config,
    of_programs: &[Vec<Pattern>],
    shaders: &mut [Shader],
) -> Vec<ProgramGroup> {
    let mut programs = Vec::new();
    for (table, patterns) in config.programs.iter().zip(of_programs) {
        let mut stages = Vec::new();
        for path in patterns.iter().flat_map(|pattern| &pattern.matches.paths) {
            stages.extend(range_of(shaders, path, |shader| &shader.source.path));
        }
        stages.sort();
        stages.dedup();
        for &stage in &stages {
            shaders[stage].permutations.extend(&table.permutations);
        }
        programs.push((stages, table.pins.clone()));
    }

    let mut groups = Vec::new();
    for members in connected(programs.iter().map(|(stages, _)| stages.clone())) {
        for &member in &members {
            shaders[member].group = Some(groups.len());
        }
        groups.push(ProgramGroup { shaders: members, programs: Vec::new() });
    }
    for (stages, pins) in programs {
        if let Some(group) = stages.first().and_then(|&first| shaders[first].group) {
            groups[group].programs.push((stages, pins));
        }
    }
    groups
}
