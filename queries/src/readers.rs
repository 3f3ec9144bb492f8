//! From a file to the units that read it, for an editor and for `kiln check FILE`.
//!
//! A file that `workspace.toml` does not reach is checked through the shaders near it that include
//! it, or else by itself. Those units have the workspace's defaults, and no build makes them.

use std::collections::VecDeque;

use shadekiln_ir::{Name, Shared};
use shadekiln_project::compilers::includes;
use shadekiln_project::glob::EntryKind;
use shadekiln_project::paths::{is_absolute, join, split};
use shadekiln_project::{Lack, Language, Variant, config, unlisted};

use crate::db::{Db, Definition};
use crate::inputs::File;
use crate::unit::{Unit, Units, listed_units};
use crate::workspace::{View, project};

/// How many folders are looked through for the shaders that include a header.
const SEARCHED_FOLDERS: usize = 300;

/// A file that the user has open, or has named.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OpenFile {
    pub path: Name,
    /// What an editor takes it for, which counts where its name does not tell.
    pub language: Option<Language>,
}

/// It is interned outside any query, and so for ever, once for each file that is opened.
#[salsa::interned]
struct OpenKey<'db> {
    file: OpenFile,
}

/// Whether a search should enter a folder of this name.
pub fn may_hold_sources(folder: &str) -> bool {
    !folder.starts_with('.') && !matches!(folder, "node_modules" | "target")
}

impl<'db> Unit<'db> {
    /// Whether `workspace.toml` names its shader.
    pub fn is_in_config(self, db: &'db dyn Db) -> bool {
        self.shader(db).listed_at.is_some()
    }

    /// Whether it reads this file, by any of its names.
    fn depends_on(self, db: &'db dyn Db, file: File) -> bool {
        let identity = &file.location(db).identity;
        self.name(db) == file.path(db)
            || self.reads(db).iter().any(|read| read.location(db).identity == *identity)
    }
}

/// The last parts of the paths that a file includes, in any branch.
#[salsa::tracked]
fn included_names(db: &dyn Db, file: File) -> Vec<String> {
    let Ok(data) = file.data(db) else { return Vec::new() };
    let paths = includes::scan(data.text(), "").names;
    paths
        .iter()
        .map(|path| path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase())
        .collect()
}

/// The sources in the folders around `path`, nearest first. Other workspaces keep theirs.
fn sources_near(db: &dyn Db, path: &str) -> Vec<String> {
    let (mut sources, mut seen) = (Vec::new(), Vec::new());
    let mut top = split(path).0;
    loop {
        let mut waiting = VecDeque::from([top.to_owned()]);
        while let Some(folder) = waiting.pop_front().filter(|_| seen.len() < SEARCHED_FOLDERS) {
            let listing = db.listing(&folder);
            if seen.contains(&folder) || !folder.is_empty() && listing.has(config::FILE) {
                continue;
            }
            for (name, kind) in listing.entries() {
                match kind {
                    EntryKind::Folder if may_hold_sources(name) => {
                        waiting.push_back(join(&folder, name))
                    }
                    EntryKind::File if unlisted::may_include(name) => {
                        sources.push(join(&folder, name))
                    }
                    _ => {}
                }
            }
            seen.push(folder);
        }
        if top.is_empty() || is_absolute(top) || top.starts_with("..") {
            return sources;
        }
        top = split(top).0;
    }
}

/// The files that may include this one, directly or not, going by names alone.
#[salsa::tracked]
fn includers<'db>(db: &'db dyn Db, key: OpenKey<'db>) -> Vec<Name> {
    let path = &key.file(db).path;
    let mut others = sources_near(db, path);
    others.retain(|other| **other != **path);
    let (mut found, mut next) = (vec![path.clone()], 0);
    while let Some(included) = found.get(next) {
        let name = split(included).1.to_lowercase();
        let includes_it = |other: &mut String| included_names(db, db.file(other)).contains(&name);
        found.extend(others.extract_if(.., includes_it).map(Name::from));
        next += 1;
    }
    found.split_off(1)
}

/// The file as a shader of its own, if it is in a language that we read.
#[salsa::tracked]
fn alone<'db>(db: &'db dyn Db, key: OpenKey<'db>) -> Units<'db> {
    let mut units = Units::default();
    let OpenFile { path, language } = key.file(db);
    if let (Some(Ok(config)), Definition::Workspace(overrides)) =
        (crate::config(db), &db.context().definition)
    {
        let text = db.file(path).data(db).map_or("", |data| data.text());
        let shader = shadekiln_project::unlisted_shader(path, config, overrides, &View(db));
        if let Some(shader) = unlisted::complete(shader, text, *language) {
            units.add(db, &Shared::new(shader));
        }
    }
    units
}

fn listed_readers<'db>(db: &'db dyn Db, path: &str) -> impl Iterator<Item = Unit<'db>> + use<'db> {
    let (file, units) = (db.file(path), &listed_units(db).list);
    // A shader's own units come first, and finding them runs no front end.
    let own = units.iter().filter(move |unit| unit.name(db) == file.path(db));
    let others = units
        .iter()
        .filter(move |unit| unit.name(db) != file.path(db) && unit.depends_on(db, file));
    own.chain(others).copied()
}

/// The units that stand in for a workspace's, where that does not reach a file.
fn unlisted_readers<'db>(db: &'db dyn Db, open: &OpenFile) -> Vec<Unit<'db>> {
    if *open.path == *config::FILE
        || project(db).is_err()
        || listed_readers(db, &open.path).next().is_some()
    {
        return Vec::new();
    }
    let (key, file) = (OpenKey::new(db, open), db.file(&open.path));
    let is_whole = |unit: &Unit| unit.shader(db).lacks == Lack::Nothing;
    let own = &alone(db, key).list;
    let mut units: Vec<Unit> = own.iter().copied().filter(is_whole).collect();
    if unlisted::may_be_included(&open.path) {
        let mut candidates = Vec::new();
        for path in includers(db, key)
            .iter()
            .filter(|path| project(db).iter().all(|it| it.shaders_of(path).is_empty()))
        {
            candidates.extend(
                &alone(db, OpenKey::new(db, OpenFile { path: path.clone(), language: None })).list,
            );
        }
        // A file that another includes is checked through that one.
        let is_outermost = |unit: &Unit| {
            candidates
                .iter()
                .all(|other: &Unit| other == unit || !other.depends_on(db, db.file(unit.name(db))))
        };
        units.extend(
            candidates
                .iter()
                .filter(|unit| unit.depends_on(db, file) && (is_whole(unit) || is_outermost(unit))),
        );
    }
    if units.is_empty() { own.clone() } else { units }
}

/// Every unit that is checked while these files are open.
pub fn checked_units<'db>(db: &'db dyn Db, open: &[OpenFile]) -> Vec<Unit<'db>> {
    let mut units = listed_units(db).list.clone();
    let listed = units.len();
    for unit in open.iter().flat_map(|file| unlisted_readers(db, file)) {
        if !units[listed..].iter().any(|known| known.variant(db) == unit.variant(db)) {
            units.push(unit);
        }
    }
    units
}

/// Those of [`checked_units`] whose diagnostics an editor shows. A workspace's header that nothing
/// includes lacks the macros and declarations of its shaders, and a build says nothing of it.
pub fn reported_units<'db>(db: &'db dyn Db, open: &[OpenFile]) -> Vec<Unit<'db>> {
    let mut units = checked_units(db, open);
    if matches!(crate::config(db), Some(Ok(config)) if !config.is_missing) {
        units.retain(|unit| !unlisted::is_header(unit.shader(db)));
    }
    units
}

/// The units that read `file`, among those that are checked while it and `others` are open.
pub fn readers<'db>(db: &'db dyn Db, file: &OpenFile, others: &[OpenFile]) -> Vec<Unit<'db>> {
    let mut units = checked_units(db, &[std::slice::from_ref(file), others].concat());
    let input = db.file(&file.path);
    units.retain(|unit| unit.depends_on(db, input));
    units
}

/// The first of `chosen` that reads `file`, or else the first unit that does.
pub fn first_reader<'db>(
    db: &'db dyn Db,
    file: &OpenFile,
    others: &[OpenFile],
    chosen: &[Variant],
) -> Option<Unit<'db>> {
    if *file.path == *config::FILE {
        return None;
    }
    let input = db.file(&file.path);
    let mut checked = None;
    for variant in chosen {
        let listed = listed_units(db).list.iter().copied().find(|unit| unit.variant(db) == variant);
        let unit = listed.or_else(|| {
            checked
                .get_or_insert_with(|| checked_units(db, others))
                .iter()
                .copied()
                .find(|unit| unit.variant(db) == variant)
        });
        if unit.is_some_and(|unit| unit.depends_on(db, input)) {
            return unit;
        }
    }
    listed_readers(db, &file.path).next().or_else(|| unlisted_readers(db, file).first().copied())
}
