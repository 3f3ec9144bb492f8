//! Keeps the table of units in step with `workspace.toml` and the files.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Code, Diagnostic};
use shadekiln_queries::{Store, Unit, similar_path};

use super::history::Cause;
use super::project::Project;
use super::{Engine, Role, State};
use crate::Variant;
use crate::cache::Cache;
use crate::config::permutations::{MAX_LISTED, Point};
use crate::config::reader::{span, suggest};
use crate::config::{self, Config};
use crate::out::Folder;

impl Engine {
    /// Reads `workspace.toml` if it is new, and returns its errors.
    pub(super) fn load(&mut self) -> Result<(), Vec<Diagnostic>> {
        if self.project.is_none() {
            let project = self.read_config().and_then(|config| {
                self.open_folders(Some(&config));
                Project::new(config, &self.files, &self.choices)
            });
            self.project = Some(project);
            self.expanded = None;
        }
        self.project.iter().try_for_each(|project| project.as_ref().map(drop).map_err(Vec::clone))
    }

    fn read_config(&self) -> Result<Config, Vec<Diagnostic>> {
        let data = self.db().file(config::FILE).data(self.db());
        let data = data.map_err(|error| vec![error.help("`kiln init` makes a workspace")])?;
        config::parse(data.text(), self.choices.profile.as_deref())
    }

    /// The disk cache, even if `workspace.toml` is missing or wrong.
    pub fn cache(&mut self) -> Option<Arc<Cache>> {
        if self.cache.is_none() {
            self.open_folders(self.read_config().ok().as_ref());
        }
        self.cache.clone()
    }

    fn open_folders(&mut self, config: Option<&Config>) {
        let choices = &self.choices;
        let named = config.map_or(config::DEFAULT_CACHE_DIR, |config| &config.cache_dir);
        let root = self.files.on_disk_path(choices.cache_dir.clone().unwrap_or(named.into()));
        let limit = config.map_or(config::DEFAULT_CACHE_SIZE, |config| config.cache_size);
        if choices.cache && self.cache.as_ref().is_none_or(|c| (&c.root, c.limit) != (&root, limit))
        {
            let cache = Arc::new(Cache::open(root, limit));
            self.db.set_store(Some(cache.clone() as Arc<dyn Store>));
            self.cache = Some(cache);
        }

        let Some(config) = config.filter(|_| choices.write_outputs) else { return };
        let root = self.files.on_disk_path(choices.out.clone().unwrap_or((&config.out).into()));
        if self.folder.as_ref().is_none_or(|folder| folder.root != root) {
            self.folder = Some(Folder::new(root));
            self.distrust_folder();
        }
    }

    /// Has the next build compare each output with its file.
    pub(super) fn distrust_folder(&mut self) {
        self.reshaped = true;
        for unit in &mut self.units {
            (unit.is_on_disk, unit.settled) = (false, None);
        }
    }

    /// Makes sure that the table is current, and holds the listed variants of `families`.
    pub(super) fn expand(&mut self, families: impl IntoIterator<Item = usize>) {
        let is_stale = self.expanded.is_none();
        let expanded = self.expanded.get_or_insert_default();
        let before = expanded.len();
        expanded.extend(families);
        if !is_stale && expanded.len() == before {
            return;
        }
        let mut families: Vec<_> = expanded.iter().copied().collect();
        families.sort();
        let listed = self.list(&families);

        let order: Vec<_> = self.units.iter().map(|unit| unit.variant.clone()).collect();
        let mut old: FxHashMap<_, _> =
            self.units.drain(..).map(|u| (u.variant.clone(), u)).collect();
        self.index.clear();
        for (position, (family, variant)) in listed.into_iter().enumerate() {
            let is_ours = self.choices.shard.is_none_or(|(index, count)| position % count == index);
            let role = if is_ours { Role::Listed } else { Role::Elsewhere };
            self.add(family, variant.clone(), role, old.remove(&variant));
        }
        // What is left was asked for, or belongs to a family that is not expanded again yet.
        let expanded: FxHashSet<_> = families.into_iter().collect();
        for unit in order.iter().filter_map(|variant| old.remove(variant)) {
            match self.find_again(&unit.variant) {
                Some((family, variant))
                    if unit.role == Role::OnDemand || !expanded.contains(&family) =>
                {
                    self.add(family, variant, unit.role, Some(unit));
                }
                Some((family, _)) if self.project().families[family].too_many.is_some() => {
                    self.add(family, unit.variant.clone(), unit.role, Some(unit));
                }
                _ => self.retire(unit),
            }
        }
        self.regroup();
        self.reshaped = true;
    }

    fn list(&mut self, families: &[usize]) -> Vec<(usize, Variant)> {
        let Some(Ok(project)) = &mut self.project else { return Vec::new() };
        let mut listed = Vec::new();
        for &index in families {
            let family = &mut project.families[index];
            let Ok(points) = family.permutations.list() else {
                let path = &family.source.path;
                let message =
                    format!("`{path}` has more permutations than the limit of {MAX_LISTED}");
                let error = Diagnostic::error(Code::Limit, message)
                    .label(span(family.at.clone()), "this shader");
                family.too_many =
                    Some(error.help("list those that you need in `variants`, or `exclude` some"));
                continue;
            };
            listed.extend(points.iter().map(|point| (index, family.variant(point))));
        }
        listed
    }

    /// The variant that has the same values under the current `workspace.toml`.
    fn find_again(&self, variant: &Variant) -> Option<(usize, Variant)> {
        let project = self.project();
        let mut families = project.families_of(variant.source());
        let family = families.find(|&n| project.families[n].entry.as_deref() == variant.entry())?;
        let values: Vec<_> =
            variant.choices().iter().map(|(n, v)| (n.to_string(), v.to_string())).collect();
        let again = project.families[family].variant(&self.point(family, &values).ok()?);
        (again == *variant).then_some((family, again))
    }

    fn point(&self, family: usize, values: &[(String, String)]) -> Result<Point, Diagnostic> {
        let family = &self.project().families[family];
        let axes = &family.permutations.axes;
        let mut point = vec![0; axes.len()];
        for (name, value) in values {
            let axis = family.permutations.axis(name).ok_or_else(|| {
                let names: Vec<_> = axes.iter().map(|axis| &*axis.name).collect();
                let message = format!("`{}` has no axis `{name}`", family.source.path);
                Diagnostic::error(Code::Config, message).help(suggest(name, &names))
            })?;
            point[axis] = axes[axis].find(value).ok_or_else(|| {
                let (message, help) = axes[axis].lacks(value);
                Diagnostic::error(Code::Config, message).help(help)
            })?;
        }
        Ok(point)
    }

    /// The units of one variant, which are added if they are not listed.
    pub(super) fn demand(
        &mut self,
        path: &str,
        values: &[(String, String)],
    ) -> Result<Vec<usize>, Diagnostic> {
        let project = self.project();
        let families = project.families_of(path);
        if families.is_empty() {
            let error =
                Diagnostic::error(Code::Config, format!("workspace.toml lists no shader `{path}`"));
            return Err(match similar_path(&*self.files, path) {
                Some(similar) => error.help(format!("did you mean `{similar}`?")),
                None => error,
            });
        }
        let groups = families.clone().filter_map(|family| project.families[family].group);
        let related: Vec<_> = groups.flat_map(|group| project.groups[group].clone()).collect();
        self.expand(related);

        let mut units = Vec::new();
        for family in families {
            let variant = self.project().families[family].variant(&self.point(family, values)?);
            if !self.index.contains_key(&variant) {
                self.add(family, variant.clone(), Role::OnDemand, None);
            }
            units.push(self.index[&variant]);
        }
        Ok(units)
    }

    /// Stops keeping the variants that were built on demand.
    pub fn forget_demanded(&mut self) {
        let demanded: Vec<_> =
            self.units.extract_if(.., |unit| unit.role == Role::OnDemand).collect();
        demanded.into_iter().for_each(|unit| self.retire(unit));
        self.expanded = None;
    }

    fn add(&mut self, family: usize, variant: Variant, role: Role, old: Option<State>) {
        let of = &self.project().families[family];
        let (source, request) = (of.source(&variant), of.request.clone());
        let mut unit = old.unwrap_or_else(|| State {
            input: self
                .spare
                .pop()
                .unwrap_or_else(|| Unit::new(&self.db, source.clone(), request.clone(), None)),
            variant: variant.clone(),
            family,
            role,
            front: None,
            is_warm: false,
            laid_out: None,
            settled: None,
            errors: Vec::new(),
            outputs: Vec::new(),
            is_on_disk: false,
            cause: Cause::New,
        });
        if !unit.outputs.is_empty()
            && (unit.input.source(&self.db), unit.input.request(&self.db)) != (&source, &request)
        {
            unit.cause = Cause::Settings;
        }
        // An error's label may point into `workspace.toml`, whose text has moved.
        if *unit.input.source(&self.db) != source
            || unit.front.as_ref().is_some_and(|f| f.module.is_none())
        {
            unit.front = None;
        }
        if unit.role != role || unit.variant.choices() != variant.choices() {
            (unit.settled, unit.is_on_disk) = (None, false);
        }
        unit.input.update(&mut self.db, &source, &request);
        (unit.variant, unit.family, unit.role) = (variant.clone(), family, role);
        self.index.insert(variant, self.units.len());
        self.units.push(unit);
    }

    fn retire(&mut self, unit: State) {
        unit.outputs.iter().for_each(|output| self.withdraw(output));
        self.spare.push(unit.input);
    }
}
