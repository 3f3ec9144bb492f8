//! Reads `workspace.toml`, and reports every mistake in it at once.

mod compilers;
mod permutations;

use shadekiln_ir::{Code, Diagnostic, Name, Stage};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::permutations::Value;
use super::reader::{self, Item, Reader, error, suggest};
use super::settings::{self, Kind, Mistake, SETTINGS, Setting};
use super::{Config, Pins, ProgramTable, Settings, ShaderTable};
use crate::{Source, Target};

/// The newest `version` that this release reads.
const VERSION: u32 = 1;

const TOP: &[&str] =
    &["version", "workspace", "target", "profile", "compilers", "shader", "program"];
const FOLDERS: &[&str] = &["out", "pack", "cache_dir", "cache_size_mb"];
/// The settings that are no row of [`SETTINGS`], since they are tables or are not for a front end.
const OTHER_SETTINGS: &[&str] =
    &["targets", "target", "include", "defines", "specialize", "optimize", "compiler"];
const PERMUTATIONS: &[&str] = &["permutations", "exclude", "variants"];

type Toml<'a> = &'a reader::Value<'a>;

pub fn parse(text: &str, profile: Option<&str>) -> Result<Config, Vec<Diagnostic>> {
    let document = DeTable::parse(text).map_err(|problem| {
        let message = format!("this is not valid TOML: {}", problem.message());
        let at = problem.span().unwrap_or_default();
        let mut invalid = error(message, at.clone(), "here");
        invalid.help = backslash_hint(text, at.start);
        vec![invalid]
    })?;
    // Taken at its word, a file that a failed save has emptied would have every output removed.
    if document.get_ref().is_empty() {
        let empty = error(format!("`{}` is empty", super::FILE), 0..0, "");
        return Err(vec![empty.help(super::HOW_TO_LIST)]);
    }
    let mut reader = Reader::default();
    let config = reader.config(&reader::items(document.get_ref()), profile);
    if reader.errors.is_empty() { Ok(config) } else { Err(reader.errors) }
}

/// In "double quotes", the backslashes of a Windows path are escapes.
fn backslash_hint(text: &str, offset: usize) -> Option<String> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |at| at + 1);
    let line = text[start..].lines().next()?;
    line.contains('\\').then(|| "write a path with `/`, or between 'single quotes'".into())
}

/// Why `name` cannot be defined as `text`, if so. A define is one line of the source.
pub fn check_define(name: &str, text: &str) -> Result<(), String> {
    let is_identifier = |word: &str| {
        word.starts_with(|c: char| !c.is_ascii_digit())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let is_name = match name.strip_suffix(')').and_then(|name| name.split_once('(')) {
        Some((name, "")) => is_identifier(name),
        Some((name, list)) => {
            is_identifier(name) && list.split(',').all(|p| is_identifier(p.trim()))
        }
        None => is_identifier(name),
    };
    if !is_name {
        Err(format!("`{name}` is not a name that a macro can have"))
    } else if text.contains(['\n', '\r', '\0']) || text.ends_with('\\') {
        Err(format!("the value of `{name}` must be one line"))
    } else {
        Ok(())
    }
}

fn setting_keys() -> Vec<&'static str> {
    OTHER_SETTINGS.iter().copied().chain(SETTINGS.iter().map(|setting| setting.key)).collect()
}

fn owned(text: Spanned<&str>) -> Spanned<String> {
    Spanned::new(text.span(), text.into_inner().to_owned())
}

impl Reader {
    fn config(&mut self, top: &[Item], profile: Option<&str>) -> Config {
        let mut config = Config { is_missing: false, ..Config::without_file() };
        let get = |key: &str| top.iter().find(|item| item.key == key).map(|item| item.value);
        if let Some(value) = get("version")
            && let Some(version) = self.number(value).filter(|&version| version > VERSION)
        {
            let message = format!("version {version} of this file needs a newer shadekiln");
            self.errors.push(error(message, value.span(), &format!("this one reads {VERSION}")));
            return config;
        }
        for &item in top.iter().filter(|item| !TOP.contains(&item.key)) {
            self.unknown_key(item, "the top level", &[TOP]);
            if FOLDERS.contains(&item.key) || setting_keys().contains(&item.key) {
                let misplaced = self.errors.last_mut().expect("one was just added");
                misplaced.help = Some("it belongs under `[workspace]`".into());
            }
        }

        for item in get("compilers").map(|value| self.table(value)).unwrap_or_default() {
            config.compilers.push(self.compiler(item));
        }
        if let Some(value) = get("workspace") {
            self.layer(&mut config, value, "`[workspace]`");
        }
        if let Some(value) = get("target") {
            self.target_tables(&mut config.defaults.options, value);
        }
        let profiles = get("profile").map(|value| self.table(value)).unwrap_or_default();
        for item in &profiles {
            // A profile that is not chosen is still checked.
            let mut unused = Config::default();
            let changed = if profile == Some(item.key) { &mut config } else { &mut unused };
            self.layer(changed, item.value, "a profile");
        }
        let names: Vec<_> = profiles.iter().map(|item| item.key).collect();
        if let Some(name) = profile.filter(|name| !names.contains(name)) {
            let message = format!("`{}` has no `[profile.{name}]`", super::FILE);
            self.errors.push(Diagnostic::error(Code::Config, message).help(suggest(name, &names)));
        }

        for value in get("shader").map(|value| self.list(value)).unwrap_or_default() {
            config.shaders.push(self.shader(value, &config.defaults));
        }
        for value in get("program").map(|value| self.list(value)).unwrap_or_default() {
            config.programs.push(self.program(value));
        }
        self.check_compiler_names(&config);
        self.errors.sort_by_key(|error| error.labels.first().map(|label| label.place.clone()));
        self.errors.dedup();
        config
    }

    fn check_compiler_names(&mut self, config: &Config) {
        let mut names: Vec<_> =
            config.compilers.iter().map(|table| &*table.compiler.name).collect();
        names.push(crate::compilers::BUILT_IN);
        names.extend(crate::Preset::ALL.map(crate::Preset::name));
        let settings = config.shaders.iter().map(|shader| &shader.settings);
        for name in settings.chain([&config.defaults]).flat_map(|settings| &settings.compiler) {
            if !names.contains(&name.get_ref().as_str()) {
                let unknown =
                    error(format!("there is no `[compilers.{name}]`"), name.span(), "unknown");
                self.errors.push(unknown.help(suggest(name.get_ref(), &names)));
            }
        }
    }

    fn layer(&mut self, config: &mut Config, value: Toml, place: &str) {
        for item in self.table(value) {
            let mut folder = |slot: &mut String| match self.string(item.value) {
                Some("") => {
                    self.errors.push(error("a path cannot be empty", item.value.span(), "empty"))
                }
                name => *slot = name.unwrap_or_default().replace('\\', "/"),
            };
            match item.key {
                "out" => folder(&mut config.out),
                "pack" => folder(config.pack.get_or_insert_default()),
                "cache_dir" => folder(&mut config.cache_dir),
                "cache_size_mb" => {
                    config.cache_size = u64::from(self.number(item.value).unwrap_or(0)) << 20;
                }
                _ if self.setting(&mut config.defaults, item) => {}
                _ => self.unknown_key(item, place, &[FOLDERS, &setting_keys()]),
            }
        }
    }

    /// Applies `item` if it is a setting.
    fn setting(&mut self, settings: &mut Settings, Item { key, value, .. }: Item) -> bool {
        match key {
            "targets" => {
                settings.targets.clear();
                for value in self.list(value) {
                    let Some(name) = self.string(value) else { continue };
                    let target = settings::choose("target", name, Target::ALL, Target::name);
                    settings.targets.extend(self.accept(target, value));
                }
                settings.targets.sort();
                settings.targets.dedup();
            }
            "target" => self.target_tables(&mut settings.options, value),
            "include" => {
                let folders = self.strings(value).into_iter().map(|it| it.into_inner().into());
                settings.source.include.splice(..0, folders);
            }
            "defines" => {
                for item in self.table(value) {
                    if let Some(define) = self.define(item, item.value) {
                        settings.source.define(&item.key.into(), define.definition());
                    }
                }
                // The order in which the tables name them must not change a key.
                settings.source.defines.sort();
            }
            "specialize" => {
                let constants = &mut settings.source.specialize;
                for item in self.table(value) {
                    constants.retain(|(name, _)| **name != *item.key);
                    let text = self.constant(item.value);
                    constants.extend(text.map(|text| (item.key.into(), text.into())));
                }
                constants.sort();
            }
            "optimize" => settings.optimize = self.boolean(value).unwrap_or_default(),
            "compiler" => {
                settings.compiler =
                    self.string(value).map(|s| Spanned::new(value.span(), s.into()));
            }
            _ => {
                let Ok(setting) = settings::find(key) else { return false };
                self.source_setting(&mut settings.source, setting, value);
            }
        }
        true
    }

    fn source_setting(&mut self, source: &mut Source, setting: &Setting, value: Toml) {
        let values = match setting.kind {
            Kind::Words(_) => self.list(value),
            _ => std::slice::from_ref(value),
        };
        for value in values {
            let text = match setting.kind {
                Kind::Switch => self.boolean(value).map(|on| on.to_string()),
                Kind::Number(_) => self.number(value).map(|number| number.to_string()),
                Kind::Word(_) | Kind::Words(_) => self.string(value).map(String::from),
            };
            if let Some(text) = text {
                self.accept((setting.set)(source, &text), value);
            }
        }
    }

    /// Reports a mistake at the value that it is in.
    fn accept<T>(&mut self, result: Result<T, Mistake>, value: Toml) -> Option<T> {
        let Mistake { message, help } = match result {
            Ok(accepted) => return Some(accepted),
            Err(mistake) => mistake,
        };
        let mut unknown = error(message, value.span(), "unknown");
        unknown.help = help;
        self.fail(unknown)
    }

    fn stage(&mut self, value: Toml) -> Option<Stage> {
        let name = self.string(value)?;
        self.accept(settings::stage(name), value)
    }

    fn define(&mut self, item: Item, value: Toml) -> Option<Value> {
        let text = match value.get_ref() {
            DeValue::Boolean(on) => {
                self.checked_define(item, value, "")?;
                return Some(if *on { Value::On } else { Value::Off });
            }
            DeValue::String(text) => text.to_string(),
            DeValue::Integer(_) | DeValue::Float(_) => self.constant(value)?,
            _ => return self.expected("a string, a finite number or a boolean", value),
        };
        self.checked_define(item, value, &text)?;
        Some(Value::Text(text.into()))
    }

    /// A number or a boolean, as text.
    fn constant(&mut self, value: Toml) -> Option<String> {
        match value.get_ref() {
            DeValue::Boolean(on) => Some(on.to_string()),
            DeValue::Integer(n) => match i128::from_str_radix(n.as_str(), n.radix()) {
                Ok(number) => Some(number.to_string()),
                Err(_) => self.fail(error("the number is too large", value.span(), "here")),
            },
            DeValue::Float(x) if x.as_str().parse().is_ok_and(f64::is_finite) => {
                Some(x.as_str().into())
            }
            _ => self.expected("a finite number or a boolean", value),
        }
    }

    fn checked_define(&mut self, item: Item, value: Toml, text: &str) -> Option<()> {
        match (check_define(item.key, ""), check_define(item.key, text)) {
            (Err(reason), _) => self.fail(error(reason, item.key_span(), "here")),
            (_, Err(reason)) => self.fail(error(reason, value.span(), "here")),
            _ => Some(()),
        }
    }

    fn shader(&mut self, value: Toml, defaults: &Settings) -> ShaderTable {
        let items = self.table(value);
        let mut shader = ShaderTable {
            paths: Vec::new(),
            settings: defaults.clone(),
            entries: Vec::new(),
            permutations: self.permutations(&items),
        };
        let before = self.errors.len();
        for item in items {
            match item.key {
                "path" => shader.paths = self.strings(item.value).into_iter().map(owned).collect(),
                "entries" => {
                    for entry in self.table(item.value) {
                        let stage = self.stage(entry.value);
                        shader.entries.extend(stage.map(|stage| (entry.key.into(), stage)));
                    }
                }
                key if PERMUTATIONS.contains(&key) || self.setting(&mut shader.settings, item) => {}
                _ => {
                    let settings = setting_keys();
                    let known = [&["path", "entries"], &settings[..], PERMUTATIONS];
                    self.unknown_key(item, "`[[shader]]`", &known);
                }
            }
        }
        if shader.paths.is_empty() && self.errors.len() == before {
            let missing = error("this shader has no `path`", value.span(), "here");
            self.errors.push(missing.help("add a line such as `path = \"shaders/*.frag\"`"));
        }
        shader
    }

    fn program(&mut self, value: Toml) -> ProgramTable {
        let items = self.table(value);
        let permutations = self.permutations(&items);
        let (mut stages, mut pins) = (Vec::new(), Pins::default());
        let before = self.errors.len();
        for item in items {
            match item.key {
                "stages" => stages = self.strings(item.value).into_iter().map(owned).collect(),
                "bindings" => pins.bindings = self.pins(item.value, Self::binding),
                "offsets" => pins.offsets = self.pins(item.value, |r, value| r.number(value)),
                "locations" => pins.locations = self.pins(item.value, |r, value| r.number(value)),
                key if PERMUTATIONS.contains(&key) => {}
                _ => {
                    let known = [&["stages", "bindings", "offsets", "locations"], PERMUTATIONS];
                    self.unknown_key(item, "`[[program]]`", &known);
                }
            }
        }
        if stages.is_empty() && self.errors.len() == before {
            let missing = error("this program has no `stages`", value.span(), "here");
            self.errors
                .push(missing.help("add a line such as `stages = [\"a.vert\", \"a.frag\"]`"));
        }
        ProgramTable { stages, permutations, pins }
    }

    fn pins<'a, T>(
        &mut self,
        value: Toml<'a>,
        read: impl Fn(&mut Self, Toml<'a>) -> Option<T>,
    ) -> Vec<(Name, Spanned<T>)> {
        let items = self.table(value).into_iter();
        let pin = |item: Item<'a>| {
            let at = item.key_span().start..item.value.span().end.max(item.key_span().end);
            Some((item.key.into(), Spanned::new(at, read(self, item.value)?)))
        };
        items.filter_map(pin).collect()
    }

    /// `3`, or `{ set = 1, binding = 3 }`.
    fn binding(&mut self, value: Toml) -> Option<(u32, u32)> {
        if !value.get_ref().is_table() {
            return Some((0, self.number(value)?));
        }
        let (mut set, mut binding) = (Some(0), None);
        let before = self.errors.len();
        for item in self.table(value) {
            match item.key {
                "set" => set = self.number(item.value),
                "binding" => binding = self.number(item.value),
                _ => self.unknown_key(item, "a pinned binding", &[&["set", "binding"]]),
            }
        }
        if binding.is_none() && self.errors.len() == before {
            return self.fail(error("this pin has no `binding`", value.span(), "here"));
        }
        set.zip(binding)
    }
}
