//! What one item says about a name that other items use, wherever they stand.
//!
//! `invariant color;`, `layout(triangles) in;` and the constant indices of an array with no size all
//! change variables that were declared earlier. So they are noted as facts, and the unit is declared
//! again with the facts known from its start. A fact is filed under the words that it concerns, so
//! it is part of the key of only those items that hold one of them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use shadekiln_ir::{Shared, Stage};

use super::stages;
use crate::clike::check::Checker;
use crate::clike::entity::{Entity, EntityData, Meaning};
use crate::clike::qualifiers::{Qualifiers, Setting};
use crate::clike::token::Token;
use crate::clike::types::Ty;
use crate::clike::unit::Unit;

/// The size of an array that is indexed by a variable, and so is sized at run time.
pub const RUN_TIME: u32 = u32::MAX;

/// The built-in variables that are in blocks. A fact about one changes the type of all.
const IN_BLOCKS: &str = "gl_Position gl_PointSize gl_ClipDistance gl_CullDistance gl_PerVertex gl_in gl_out \
    gl_MeshPerVertexEXT gl_MeshVerticesEXT gl_MeshPerPrimitiveEXT gl_MeshPrimitivesEXT gl_PrimitiveID gl_Layer \
    gl_ViewportIndex gl_CullPrimitiveEXT gl_PrimitiveShadingRateEXT gl_PrimitivePointIndicesEXT \
    gl_PrimitiveLineIndicesEXT gl_PrimitiveTriangleIndicesEXT";

/// Notes a fact. Its subject is a kind and a name, as in `var color`, `out gl_Position`, `layout in`,
/// `xfb 0` or `counters 1`.
pub fn note(checker: &mut Checker, kind: &str, name: &str, qualifiers: Qualifiers) {
    checker.declared.settings.push((Token::word(&format!("{kind} {name}")), qualifiers));
}

/// Notes that an array has at least this many elements.
pub fn note_size(checker: &mut Checker, kind: &str, name: &str, size: u32) {
    checker.declared.needs.sizes.push((Token::word(&format!("{kind} {name}")), size));
}

pub fn with_size(mut qualifiers: Qualifiers, size: u32) -> Qualifiers {
    qualifiers.set("size", vec![Setting::Number(size)]);
    qualifiers
}

/// All that is known of a subject. `word` is one that it is filed under, and that the item holds.
pub fn get(checker: &Checker, word: Token, kind: &str, name: &str) -> Option<Qualifiers> {
    checker.entities(word).find_map(|entity| match &entity.meaning {
        Meaning::Type(_, qualifiers) if entity.scope.split_once(' ') == Some((kind, name)) => {
            Some(qualifiers.clone())
        }
        _ => None,
    })
}

/// The facts of a unit by their subjects.
#[derive(Default, PartialEq)]
pub struct Facts(BTreeMap<&'static str, Qualifiers>);

impl Facts {
    /// Those that declarations state.
    pub fn stated(unit: &Unit) -> Facts {
        let mut facts = Facts::default();
        for (subject, qualifiers) in unit.declared().flat_map(|declared| &declared.settings) {
            facts.add(subject.text(), qualifiers);
        }
        facts
    }

    /// Adds the sizes that indices imply, and tells whether there are any.
    pub fn add_implied_sizes(&mut self, unit: &Unit) -> bool {
        let needs = unit
            .declared()
            .map(|it| &it.needs)
            .chain(unit.functions.iter().map(|it| &it.checked.needs));
        let mut sizes: BTreeMap<&str, u32> = BTreeMap::new();
        for (subject, size) in needs.flat_map(|needs| &needs.sizes) {
            let largest = sizes.entry(subject.text()).or_default();
            *largest = (*largest).max(*size);
        }
        sizes.retain(|_, size| *size != RUN_TIME);
        for (subject, size) in &sizes {
            self.add(subject, &with_size(Qualifiers::default(), *size));
        }
        !sizes.is_empty()
    }

    fn add(&mut self, subject: &'static str, new: &Qualifiers) {
        let known = self.0.entry(subject).or_default();
        let size = known.number("size").max(new.number("size"));
        known.flags |= new.flags;
        known.precision = known.precision.max(new.precision);
        known.attributes.extend(new.attributes.iter().cloned());
        if let Some(size) = size {
            known.set("size", vec![Setting::Number(size)]);
        }
    }

    pub fn get(&self, subject: &str) -> Option<&Qualifiers> {
        self.0.get(subject)
    }

    pub fn subjects(&self) -> impl Iterator<Item = &'static str> {
        self.0.keys().copied()
    }

    /// The entities that make these facts known. Most units have none that any item asks for.
    pub fn entities(&self, unit: &Unit) -> Vec<Entity> {
        let stage = stages::stage(unit.dialect());
        let mut known = Vec::new();
        let mut written: Option<FxHashSet<Token>> = None;
        for (subject, qualifiers) in &self.0 {
            let in_blocks = || IN_BLOCKS.split_ascii_whitespace();
            let words: Vec<&str> = match subject.split_once(' ').unwrap_or_default() {
                ("layout", "in") if stage == Stage::Geometry => in_blocks().chain(["in"]).collect(),
                ("layout", "in") if unit.tokens.contains(&Token::word("gl_WorkGroupSize")) => {
                    vec!["gl_WorkGroupSize"]
                }
                ("layout", "out") if matches!(stage, Stage::TessControl | Stage::Mesh) => {
                    in_blocks().chain(["out"]).collect()
                }
                ("layout" | "entry", _) => continue,
                ("xfb", _) => in_blocks().chain(["out"]).collect(),
                ("counters", _) => vec!["atomic_uint"],
                (_, name) if in_blocks().any(|it| it == name) => in_blocks().collect(),
                (_, name) => vec![name],
            };
            let written = written.get_or_insert_with(|| unit.tokens.iter().copied().collect());
            for name in words.into_iter().map(Token::word).filter(|word| written.contains(word)) {
                known.push(Shared::new(EntityData {
                    name,
                    scope: (*subject).into(),
                    meaning: Meaning::Type(Ty::Void, qualifiers.clone()),
                }));
            }
        }
        // A payload may be declared after the function that traces a ray with it.
        let entities =
            unit.declared().flat_map(|declared| &declared.entities).map(|(entity, _)| entity);
        known.extend(entities.filter(|entity| entity.scope.starts_with("payload ")).cloned());
        known
    }
}
