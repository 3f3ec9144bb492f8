//! Reads a shader's `permutations`, `exclude` and `variants`.

use super::Toml;
use crate::config::permutations::{Axis, Permutations, Rule};
use crate::config::reader::{Item, Reader, error};

impl Reader {
    pub(super) fn permutations(&mut self, items: &[Item]) -> Permutations {
        let get = |key: &str| items.iter().find(|item| item.key == key).map(|item| item.value);
        let table = get("permutations").map(|value| self.table(value)).unwrap_or_default();
        let axes: Vec<_> = table.into_iter().filter_map(|item| self.axis(item)).collect();
        let mut rules = |value| self.list(value).iter().map(|v| self.rule(v, &axes)).collect();
        let exclude = get("exclude").map(&mut rules).unwrap_or_default();
        let variants = get("variants").map(&mut rules);
        Permutations { axes, exclude, variants }
    }

    fn axis(&mut self, item: Item) -> Option<Axis> {
        if item.key.contains('(') {
            return self.fail(error("an axis takes no parameters", item.key_span(), "here"));
        }
        let list = self.list(item.value);
        if list.is_empty() {
            return self.fail(error("an axis needs a value", item.value.span(), "this is empty"));
        }
        let mut values = Vec::new();
        for element in list {
            let value = self.define(item, element)?;
            if values.contains(&value) {
                let message = format!("`{}` lists `{value}` twice", item.key);
                return self.fail(error(message, element.span(), "again"));
            }
            values.push(value);
        }
        Some(Axis { name: item.key.into(), values })
    }

    fn rule(&mut self, value: Toml, axes: &[Axis]) -> Rule {
        let mut rule = Rule::new();
        for item in self.table(value) {
            let Some(axis) = axes.iter().find(|axis| &*axis.name == item.key) else {
                let names: Vec<_> = axes.iter().map(|axis| &*axis.name).collect();
                self.unknown_key(item, "`permutations`", &[&names]);
                continue;
            };
            let mut values = Vec::new();
            for element in self.list(item.value) {
                let Some(text) = self.define(item, element).map(|v| v.to_string()) else {
                    continue;
                };
                match axis.find(&text) {
                    Some(index) => values.push(axis.values[index].clone()),
                    None => {
                        let (message, help) = axis.lacks(&text);
                        self.errors.push(error(message, element.span(), "unknown").help(help));
                    }
                }
            }
            rule.push((axis.name.clone(), values));
        }
        rule
    }
}
