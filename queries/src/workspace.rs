//! From `workspace.toml` and the folders to the project.

use std::path::Path;

use shadekiln_ir::{Diagnostic, Name, Shared};
use shadekiln_project::config::{Config, FILE, parse};
use shadekiln_project::glob::{self, Listing, Matches};
use shadekiln_project::paths::{extension, split};
use shadekiln_project::{Project, Sources, Target};

use crate::db::{Db, Definition};
use crate::host::Contents;
use crate::inputs::OutputFolder;
use crate::reads::{PathKey, Reads};

/// `workspace.toml` with its profile applied. A project that was given has none.
#[salsa::tracked(no_eq)]
pub fn config(db: &dyn Db) -> Option<Result<Config, Vec<Diagnostic>>> {
    let Definition::Workspace(overrides) = &db.context().definition else { return None };
    let file = db.file(FILE);
    if overrides.needs_no_config && *file.contents(db) == Contents::Missing {
        return Some(Ok(Config::without_file()));
    }
    Some(match file.data(db) {
        Ok(data) => parse(data.text(), overrides.profile.as_deref()),
        Err(error) => Err(vec![error.help("`kiln init` makes a workspace")]),
    })
}

#[salsa::tracked]
pub fn project(db: &dyn Db) -> Result<Shared<Project>, Vec<Diagnostic>> {
    match (&db.context().definition, config(db)) {
        (Definition::Given(project), _) => Ok(project.clone()),
        (Definition::Workspace(overrides), config) => {
            let config = config.as_ref().expect("a workspace has a configuration");
            Project::new(config.as_ref().map_err(Vec::clone)?, overrides, &View(db))
                .map(Shared::new)
        }
    }
}

#[salsa::tracked]
fn matches<'db>(db: &'db dyn Db, pattern: PathKey<'db>) -> Result<Matches, String> {
    glob::find(pattern.path(db), &View(db))
}

/// The output folders that `workspace.toml` and the host name.
#[salsa::tracked]
fn named_output_folders(db: &dyn Db) -> Vec<String> {
    let mut folders = Vec::new();
    if let Some(Ok(config)) = config(db) {
        folders.push(config.out.clone());
    }
    if let Definition::Workspace(overrides) = &db.context().definition {
        folders.extend(overrides.out.as_deref().and_then(Path::to_str).map(String::from));
    }
    folders
}

/// The inputs, as the project's pure functions see them.
pub struct View<'db>(pub &'db dyn Db);

impl Sources for View<'_> {
    fn normalize(&self, path: &str) -> String {
        Reads::new(self.0).normalize(path)
    }

    fn find(&self, pattern: &str) -> &Result<Matches, String> {
        matches(self.0, PathKey::new(self.0, Name::from(self.normalize(pattern))))
    }

    fn is_output(&self, path: &str) -> bool {
        glob::Folders::is_output(self, path)
    }
}

impl glob::Folders for View<'_> {
    fn list(&self, folder: &str) -> &Listing {
        self.0.listing(folder)
    }

    fn is_output(&self, path: &str) -> bool {
        let (db, context) = (self.0, self.0.context());
        let extension = extension(path).unwrap_or_default();
        if !Target::ALL.iter().any(|target| target.extension() == extension) {
            return false;
        }
        let (folder, name) = split(path);
        let Listing::Found { real, .. } = db.listing(folder) else { return false };

        // Outputs lie in `OUT/<target>/`. `OUT` may also be that of another profile or `--out`.
        let mut candidates = Vec::new();
        for above in real.ancestors() {
            let name = above.file_name().and_then(|name| name.to_str());
            if Target::ALL.iter().any(|target| Some(target.name()) == name) {
                candidates.extend(above.parent().and_then(Path::to_str));
            }
        }
        // `OUT/<target>` can be a link, and then the real path has no target's name.
        candidates.extend(named_output_folders(db).iter().map(String::as_str));
        let file = real.join(name);
        candidates.into_iter().any(|out| {
            let ask = || OutputFolder::new(db, context.host.outputs_in(out));
            context.output_folders.get_or_make(out, ask).outputs(db).contains(&file)
        })
    }
}
