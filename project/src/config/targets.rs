//! The keys of `[target.NAME]`, which `kiln compile --option` takes too.

use shadekiln_backends::Target::{
    self as BackEnd, C, Essl, Gl, Glsl, Hlsl, Ir, Msl, Rust, Spirv, Wgsl,
};
use shadekiln_backends::{DepthRange, Options};
use shadekiln_ir::Env;
use toml::de::DeValue;

use super::reader::{Item, Reader, Value, error, suggest};
use crate::Target;

type Setter = fn(&mut Options, Text) -> Result<(), Mistake>;

/// Each key, the targets that have it unless all do, and what it sets.
const KEYS: &[(&str, &[BackEnd], Setter)] = &[
    ("version", &[], set_version),
    ("flip_y", &[], |options, text| text.switch().map(|on| options.flip_y = on)),
    ("depth_range", &[], |options, text| {
        let all = [
            ("keep", DepthRange::Keep),
            ("zero_to_one", DepthRange::ToZeroOne),
            ("minus_one_to_one", DepthRange::ToMinusOneOne),
        ];
        text.choose(&all).map(|range| options.depth = range)
    }),
    ("draw_offsets", &[], |options, text| text.switch().map(|on| options.draw_offsets = on)),
    ("argument_buffers", &[Msl], |options, text| {
        text.switch().map(|on| options.argument_buffers = on)
    }),
    ("embed", &[C, Rust], |options, text| text.switch().map(|on| options.embed = on)),
    ("prefix", &[C, Rust], |options, text| {
        options.prefix = text.value.into();
        Ok(())
    }),
    ("legalize", &[Ir], |options, text| {
        let all = [Spirv, Glsl, Gl, Essl, Hlsl, Msl, Wgsl].map(|it| (it.name(), it));
        text.choose(&all).map(|target| options.legalize = Some(target))
    }),
    ("shifts.uniform_buffers", &[], |it, text| text.shift(&mut it.shifts.uniform_buffers)),
    ("shifts.storage_buffers", &[], |it, text| text.shift(&mut it.shifts.storage_buffers)),
    ("shifts.textures", &[], |it, text| text.shift(&mut it.shifts.textures)),
    ("shifts.samplers", &[], |it, text| text.shift(&mut it.shifts.samplers)),
    ("shifts.images", &[], |it, text| text.shift(&mut it.shifts.images)),
    ("shifts.t", &[], |it, text| text.shift(&mut it.shifts.t)),
    ("shifts.s", &[], |it, text| text.shift(&mut it.shifts.s)),
    ("shifts.b", &[], |it, text| text.shift(&mut it.shifts.b)),
    ("shifts.u", &[], |it, text| text.shift(&mut it.shifts.u)),
];

/// The versions that `version` may name.
fn versions(target: BackEnd) -> &'static [&'static str] {
    match target {
        Spirv => &["1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"],
        Glsl => &["450", "460"],
        Gl => &["330", "400", "410", "420", "430", "440", "450", "460"],
        Essl => &["100", "300", "310", "320"],
        Hlsl => &["5.0", "5.1", "6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6", "6.7", "6.8"],
        Msl => &["2.0", "2.1", "2.2", "2.3", "2.4", "3.0", "3.1", "3.2"],
        _ => &[],
    }
}

/// Which half of `key = value` is wrong, with a message and a hint.
pub enum Mistake {
    Key(String, String),
    Value(String, String),
}

/// A value as it was written, with its key.
#[derive(Clone, Copy)]
struct Text<'a> {
    key: &'a str,
    value: &'a str,
}

impl Text<'_> {
    fn mistake(self, hint: String) -> Mistake {
        Mistake::Value(format!("`{}` cannot be `{}`", self.key, self.value), hint)
    }

    fn choose<T: Copy>(self, all: &[(&str, T)]) -> Result<T, Mistake> {
        if let Some(&(_, choice)) = all.iter().find(|(name, _)| *name == self.value) {
            return Ok(choice);
        }
        let names: Vec<_> = all.iter().map(|&(name, _)| name).collect();
        Err(self.mistake(format!("expected one of: {}", names.join(", "))))
    }

    fn switch(self) -> Result<bool, Mistake> {
        self.choose(&[("true", true), ("false", false)])
    }

    fn shift(self, shift: &mut u32) -> Result<(), Mistake> {
        let number: u16 =
            self.value.parse().map_err(|_| self.mistake("expected 0 to 65535".into()))?;
        *shift = number.into();
        Ok(())
    }
}

fn set_version(options: &mut Options, Text { value: text, .. }: Text) -> Result<(), Mistake> {
    let (target, known) = (options.target, versions(options.target));
    if known.is_empty() {
        return Err(Mistake::Key(format!("`{target}` has no versions"), "remove this".into()));
    }
    // 6.2, 6_2 and 62 are one version, and so are 300 and "300 es".
    let number = |text: &str| text.replace(['.', '_'], "").parse::<u32>().ok();
    let wanted = number(text.trim_end_matches("es").trim_end_matches("core").trim_end());
    let Some(version) = wanted.filter(|_| known.iter().any(|known| number(known) == wanted)) else {
        let hint = format!("expected one of: {}", known.join(", "));
        return Err(Mistake::Value(format!("`{target}` has no version `{text}`"), hint));
    };
    if target == Spirv {
        options.env = Some(Env::Spirv((version % 10) as u8));
    } else {
        options.version = Some(version);
    }
    Ok(())
}

pub fn set_option(options: &mut Options, key: &str, value: &str) -> Result<(), Mistake> {
    let Some((_, owners, set)) = KEYS.iter().find(|(name, ..)| *name == key) else {
        let names: Vec<_> = KEYS.iter().map(|&(name, ..)| name).collect();
        return Err(Mistake::Key(format!("a target has no key `{key}`"), suggest(key, &names)));
    };
    if !owners.is_empty() && !owners.contains(&options.target) {
        let owners: Vec<_> = owners.iter().map(|owner| format!("`{owner}`")).collect();
        let message = format!("`{key}` is a key of {} only", owners.join(" and "));
        return Err(Mistake::Key(message, "remove this".into()));
    }
    set(options, Text { key, value })
}

impl Reader {
    pub fn target_tables(&mut self, all: &mut Vec<Options>, value: &Value) {
        for table in self.table(value) {
            let Ok(target) = table.key.parse::<Target>() else {
                let names: Vec<_> = Target::ALL.iter().map(|target| target.name()).collect();
                let unknown = error(
                    format!("there is no target `{}`", table.key),
                    table.key_span(),
                    "unknown",
                );
                self.errors.push(unknown.help(suggest(table.key, &names)));
                continue;
            };
            let back_end = target.back_end();
            if back_end.name() != target.name() {
                let message = format!("`{target}` is compiled from `{back_end}`, and has no keys");
                let help = format!("set them under `[target.{back_end}]`");
                self.errors.push(error(message, table.key_span(), "here").help(help));
                continue;
            }
            let position = all.iter().position(|options| options.target == back_end);
            let position = position.unwrap_or_else(|| {
                all.push(target.options());
                all.len() - 1
            });
            for item in self.table(table.value) {
                self.target_option(&mut all[position], "", item);
            }
        }
    }

    fn target_option(&mut self, options: &mut Options, prefix: &str, item: Item) {
        let key = format!("{prefix}{}", item.key);
        let text = match item.value.get_ref() {
            DeValue::Table(_) => {
                for item in self.table(item.value) {
                    self.target_option(options, &format!("{key}."), item);
                }
                return;
            }
            DeValue::String(text) => Some(text.to_string()),
            DeValue::Float(number) => Some(number.as_str().to_owned()),
            DeValue::Integer(_) => self.number(item.value).map(|number| number.to_string()),
            DeValue::Boolean(flag) => Some(flag.to_string()),
            _ => self.expected("a string, a number or a boolean", item.value),
        };
        let Some(text) = text else { return };
        let (message, hint, at) = match set_option(options, &key, &text) {
            Ok(()) => return,
            Err(Mistake::Key(message, hint)) => (message, hint, item.key_span()),
            Err(Mistake::Value(message, hint)) => (message, hint, item.value.span()),
        };
        self.errors.push(error(message, at, "here").help(hint));
    }
}
