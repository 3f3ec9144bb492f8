//! The axes of a shader, and which points on them are listed.

use std::fmt;

use shadekiln_ir::Name;

use super::reader::suggest;
use crate::names::{digest, plain};

/// The most permutations of one shader that a build lists.
pub const MAX_LISTED: usize = 1 << 16;
/// The most combinations that are tried against `exclude`.
const MAX_TRIED: usize = 1 << 24;

/// What a define is set to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// `false`: left undefined.
    Off,
    /// `true`: defined as 1.
    On,
    Text(Name),
}

impl Value {
    pub fn definition(&self) -> Option<Name> {
        match self {
            Value::Off => None,
            Value::On => Some("1".into()),
            Value::Text(text) => Some(text.clone()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Value::Off => "false",
            Value::On => "true",
            Value::Text(text) => text,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Axis {
    pub name: Name,
    /// Never empty. The first is taken where a variant does not say.
    pub values: Vec<Value>,
}

impl Axis {
    /// The index of the value that a user spelt as `text`.
    pub fn find(&self, text: &str) -> Option<usize> {
        let flag = match text {
            "1" => Some(Value::On),
            "0" => Some(Value::Off),
            _ => None,
        };
        let exact = self.values.iter().position(|value| value.to_string() == text);
        exact.or_else(|| self.values.iter().position(|value| Some(value) == flag.as_ref()))
    }

    /// A message and a hint for a `text` that is none of the values.
    pub fn lacks(&self, text: &str) -> (String, String) {
        let values: Vec<_> = self.values.iter().map(Value::to_string).collect();
        let values: Vec<_> = values.iter().map(String::as_str).collect();
        (format!("`{text}` is not a value of `{}`", self.name), suggest(text, &values))
    }

    /// What value number `index` adds to an output's name.
    fn label(&self, index: usize) -> Option<String> {
        match &self.values[index] {
            Value::Off => None,
            Value::On => Some(self.name.to_string()),
            Value::Text(text) => {
                // Some file systems would take "low" and "LOW" for one name.
                let is_twin =
                    |v: &&Value| matches!(v, Value::Text(t) if t.eq_ignore_ascii_case(text));
                let twins = self.values.iter().filter(is_twin).count() > 1;
                let mark = if twins { format!("~{}", digest(text)) } else { String::new() };
                Some(format!("{}-{}{mark}", self.name, plain(text)))
            }
        }
    }
}

/// For each axis, the index of a value.
pub type Point = Vec<usize>;

/// Axes by name, each with the values that match.
pub type Rule = Vec<(Name, Vec<Value>)>;

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Permutations {
    pub axes: Vec<Axis>,
    pub exclude: Vec<Rule>,
    /// If given, only these are listed.
    pub variants: Option<Vec<Rule>>,
}

/// Listing would pass [`MAX_LISTED`].
pub struct TooMany;

impl Permutations {
    /// Multiplies a stage's permutations by its program's. The stage's own axes win.
    pub fn extend(&mut self, other: &Permutations) {
        if self.variants.is_some() || other.variants.is_some() {
            let (ours, theirs) = (self.rules_beside(other), other.rules_beside(self));
            let both =
                |rule| theirs.iter().map(move |other| [Rule::clone(rule), other.clone()].concat());
            self.variants = Some(ours.iter().flat_map(both).collect());
        }
        let new: Vec<_> =
            other.axes.iter().filter(|axis| self.axis(&axis.name).is_none()).collect();
        self.axes.extend(new.into_iter().cloned());
        self.exclude.extend_from_slice(&other.exclude);
    }

    /// `variants`, or else one rule for every value of the axes that `other` does not decide.
    fn rules_beside(&self, other: &Permutations) -> Vec<Rule> {
        let own = self.axes.iter().filter(|axis| other.axis(&axis.name).is_none());
        let everything =
            || vec![own.map(|axis| (axis.name.clone(), axis.values.clone())).collect()];
        self.variants.clone().unwrap_or_else(everything)
    }

    pub fn axis(&self, name: &str) -> Option<usize> {
        self.axes.iter().position(|axis| &*axis.name == name)
    }

    pub fn values<'a>(&'a self, point: &'a Point) -> impl Iterator<Item = (&'a Name, &'a Value)> {
        self.axes.iter().zip(point).map(|(axis, &index)| (&axis.name, &axis.values[index]))
    }

    /// The part of an output's name that says which permutation it is.
    pub fn name(&self, point: &Point) -> String {
        let labels = self.axes.iter().zip(point).filter_map(|(axis, &index)| axis.label(index));
        labels.collect::<Vec<_>>().join("+")
    }

    /// For each axis, the indices that `rule` accepts, or `None` where it does not say.
    fn resolve(&self, rule: &Rule) -> Vec<Option<Vec<usize>>> {
        let accepted = |axis: &Axis| {
            let (_, values) = rule.iter().find(|(name, _)| *name == axis.name)?;
            Some((0..axis.values.len()).filter(|&n| values.contains(&axis.values[n])).collect())
        };
        self.axes.iter().map(accepted).collect()
    }

    /// Whether [`Permutations::list`] would hold `point`.
    pub fn lists(&self, point: &Point) -> bool {
        let matches = |rule: &Rule, unnamed: fn(usize) -> bool| {
            self.resolve(rule).iter().zip(point).all(|(accepted, &index)| match accepted {
                Some(accepted) => accepted.contains(&index),
                None => unnamed(index),
            })
        };
        let is_chosen = match &self.variants {
            Some(rules) => rules.iter().any(|rule| matches(rule, |index| index == 0)),
            None => true,
        };
        is_chosen && !self.exclude.iter().any(|rule| matches(rule, |_| true))
    }

    pub fn list(&self) -> Result<Vec<Point>, TooMany> {
        let boxes: Vec<Vec<Vec<usize>>> = match &self.variants {
            None => vec![self.axes.iter().map(|axis| (0..axis.values.len()).collect()).collect()],
            Some(rules) => {
                let or_first = |indices: Option<_>| indices.unwrap_or(vec![0]);
                let sides = |rule| self.resolve(rule).into_iter().map(or_first).collect();
                rules.iter().map(sides).collect()
            }
        };
        let size = |sides: &Vec<Vec<_>>| sides.iter().map(Vec::len).fold(1, usize::saturating_mul);
        let most = if self.exclude.is_empty() { MAX_LISTED } else { MAX_TRIED };
        if boxes.iter().map(size).fold(0, usize::saturating_add) > most {
            return Err(TooMany);
        }
        let exclude: Vec<_> = self.exclude.iter().map(|rule| self.resolve(rule)).collect();
        let is_excluded = |point: &Point| {
            let accepts =
                |(side, n): (&Option<Vec<_>>, _)| side.as_ref().is_none_or(|s| s.contains(n));
            exclude.iter().any(|rule| rule.iter().zip(point).all(accepts))
        };
        let mut points = Vec::new();
        let mut point = vec![0; self.axes.len()];
        for sides in &boxes {
            for mut number in 0..size(sides) {
                for (index, side) in point.iter_mut().zip(sides).rev() {
                    *index = side[number % side.len()];
                    number /= side.len();
                }
                if !is_excluded(&point) {
                    points.push(point.clone());
                }
                if points.len() > MAX_LISTED {
                    return Err(TooMany);
                }
            }
        }
        points.sort();
        points.dedup();
        Ok(points)
    }
}
