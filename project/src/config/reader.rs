//! Typed access to TOML that keeps spans, and goes on after a mistake to find the next.

use std::ops::Range;

use shadekiln_ir::{Code, Diagnostic, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::FILE;
pub use crate::suggest;

pub type Value<'a> = Spanned<DeValue<'a>>;

/// One `key = value` of a table.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub key: &'a str,
    key_at: (usize, usize),
    pub value: &'a Value<'a>,
}

impl Item<'_> {
    pub fn key_span(&self) -> Range<usize> {
        self.key_at.0..self.key_at.1
    }
}

/// The items of a table, in the order of the file.
pub fn items<'a>(table: &'a DeTable<'a>) -> Vec<Item<'a>> {
    let item = |(key, value): (&'a Spanned<toml::de::DeString<'a>>, _)| Item {
        key: key.get_ref(),
        key_at: (key.span().start, key.span().end),
        value,
    };
    let mut items: Vec<_> = table.iter().map(item).collect();
    items.sort_by_key(|item| item.key_at);
    items
}

pub fn span(range: Range<usize>) -> Span {
    Span::new(FILE, range)
}

pub fn error(message: impl Into<String>, at: Range<usize>, label: &str) -> Diagnostic {
    Diagnostic::error(Code::Config, message).label(span(at), label)
}

#[derive(Default)]
pub struct Reader {
    pub errors: Vec<Diagnostic>,
}

impl Reader {
    pub fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.errors.push(error);
        None
    }

    pub fn expected<T>(&mut self, what: &str, value: &Value) -> Option<T> {
        let found = value.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        let message = format!("expected {what}, not {article} {found}");
        self.fail(error(message, value.span(), &format!("this must be {what}")))
    }

    pub fn unknown_key(&mut self, item: Item, place: &str, known: &[&[&str]]) {
        let unknown =
            error(format!("{place} has no key `{}`", item.key), item.key_span(), "unknown");
        self.errors.push(unknown.help(suggest(item.key, &known.concat())));
    }

    pub fn table<'a>(&mut self, value: &'a Value<'a>) -> Vec<Item<'a>> {
        let table = value.get_ref().as_table().or_else(|| self.expected("a table", value));
        table.map(items).unwrap_or_default()
    }

    /// The elements of an array. A lone value counts as an array of one.
    pub fn list<'a>(&self, value: &'a Value<'a>) -> &'a [Value<'a>] {
        value.get_ref().as_array().map_or(std::slice::from_ref(value), |array| array)
    }

    pub fn string<'a>(&mut self, value: &'a Value) -> Option<&'a str> {
        value.get_ref().as_str().or_else(|| self.expected("a string", value))
    }

    pub fn strings<'a>(&mut self, value: &'a Value<'a>) -> Vec<Spanned<&'a str>> {
        let list = self.list(value).iter();
        list.filter_map(|value| Some(Spanned::new(value.span(), self.string(value)?))).collect()
    }

    pub fn boolean(&mut self, value: &Value) -> Option<bool> {
        value.get_ref().as_bool().or_else(|| self.expected("`true` or `false`", value))
    }

    pub fn number(&mut self, value: &Value) -> Option<u32> {
        let integer =
            value.get_ref().as_integer().or_else(|| self.expected("an integer", value))?;
        u32::from_str_radix(integer.as_str(), integer.radix()).ok().or_else(|| {
            self.fail(error("the number is out of range", value.span(), "must be 0 to 4294967295"))
        })
    }
}
