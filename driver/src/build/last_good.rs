//! The last good outputs, and which of them the host has not been told of.
//!
//! They are no query: after an error they depend on what was built before.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::Fingerprint;
use shadekiln_project::Variant;
use shadekiln_queries::lock;

use crate::output::Output;

/// By path. Reading them never waits for a build.
pub type Published = Mutex<BTreeMap<Arc<str>, Output>>;

/// The last good outputs of one unit.
pub struct Delivered {
    /// What they were made from: the unit's `outputs_fingerprint`.
    pub made_from: Fingerprint,
    /// Stands for the unit's settings, so that `kiln explain` can tell that those changed.
    pub settings: Fingerprint,
    pub outputs: Vec<Output>,
}

#[derive(Default)]
pub struct LastGood {
    pub published: Arc<Published>,
    by_variant: FxHashMap<Variant, Delivered>,
    /// Changed, and not yet reported by a build that finished.
    pub unreported: BTreeMap<Arc<str>, Output>,
}

impl LastGood {
    pub fn of(&self, variant: &Variant) -> Option<&Delivered> {
        self.by_variant.get(variant)
    }

    pub fn outputs_of(&self, variant: &Variant) -> &[Output] {
        self.of(variant).map_or(&[], |delivered| &delivered.outputs)
    }

    /// `news` are those of the outputs that the host has to be told of.
    pub fn insert(&mut self, variant: &Variant, delivered: Delivered, news: Vec<Output>) {
        let mut published = lock(&self.published);
        for output in &delivered.outputs {
            let old = published.insert(output.shared_path(), output.clone());
            if let Some(old) = old.filter(|old| old.variant() != variant) {
                self.by_variant.remove(old.variant());
            }
        }
        self.by_variant.insert(variant.clone(), delivered);
        for output in news {
            // The host has not seen the version in between, so it compares with the one before.
            let unseen = self.unreported.get(output.path()).is_some_and(Output::interface_changed);
            self.unreported.insert(output.shared_path(), output.or_interface_changed(unseen));
        }
    }

    /// Drops the outputs of all but these variants, and returns the paths that are gone.
    pub fn retain(&mut self, variants: &[&Variant]) -> Vec<String> {
        let mut published = lock(&self.published);
        let live: Vec<_> = variants.iter().flat_map(|it| self.outputs_of(it)).collect();
        if live.len() == published.len() && variants.len() == self.by_variant.len() {
            return Vec::new();
        }
        let live: FxHashSet<_> = live.into_iter().map(Output::path).collect();
        let gone = published.extract_if(.., |path, _| !live.contains(&**path));
        let gone: Vec<_> = gone.map(|(path, _)| path.to_string()).collect();
        for path in &gone {
            self.unreported.remove(path.as_str());
        }
        let variants: FxHashSet<_> = variants.iter().copied().collect();
        self.by_variant.retain(|variant, _| variants.contains(variant));
        gone
    }
}
