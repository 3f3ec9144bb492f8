//! The keys of `[target.NAME]`, which `kiln compile --option` takes too.

use shadekiln_backends::{DepthRange, Options};
use shadekiln_ir::Env;
use toml::de::DeValue;

use super::reader::{Item, Reader, Value, error, suggest};
use crate::Target;

const KEYS: &[&str] = &[
    "version",
    "flip_y",
    "depth_range",
    "argument_buffers",
    "prefix",
    "embed",
    "shifts.uniform_buffers",
    "shifts.storage_buffers",
    "shifts.textures",
    "shifts.samplers",
    "shifts.images",
    "shifts.t",
    "shifts.s",
    "shifts.b",
    "shifts.u",
    "draw_offsets",
    "legalize",
];

/// Which half of `key = value` is wrong, with a message and a hint.
pub enum Mistake {
    Key(String, String),
    Value(String, String),
}

fn choose<T: Copy>(key: &str, text: &str, all: &[(&str, T)]) -> Result<T, Mistake> {
    let found = all.iter().find(|(name, _)| *name == text).map(|&(_, choice)| choice);
    found.ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|&(name, _)| name).collect();
        Mistake::Value(
            format!("`{key}` cannot be `{text}`"),
            format!("expected one of: {}", names.join(", ")),
        )
    })
}

fn set_version(options: &mut Options, text: &str) -> Result<(), Mistake> {
    let (target, known) = (options.target, Target::versions(options.target));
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
    if target == Target::Spirv.back_end() {
        options.env = Some(Env::Spirv((version % 10) as u8));
    } else {
        options.version = Some(version);
    }
    Ok(())
}

pub fn set_option(options: &mut Options, key: &str, text: &str) -> Result<(), Mistake> {
    let flag = || choose(key, text, &[("true", true), ("false", false)]);
    let number = || {
        let mistake =
            || Mistake::Value(format!("`{key}` cannot be `{text}`"), "expected 0 to 65535".into());
        text.parse::<u16>().map(u32::from).map_err(|_| mistake())
    };
    if let Some(owners) = Target::owners_of_key(key).filter(|it| !it.contains(&options.target)) {
        let owners: Vec<_> = owners.iter().map(|owner| format!("`{owner}`")).collect();
        let message = format!("`{key}` is a key of {} only", owners.join(" and "));
        return Err(Mistake::Key(message, "remove this".into()));
    }
    match key {
        "version" => set_version(options, text)?,
        "flip_y" => options.flip_y = flag()?,
        "depth_range" => {
            let all = [
                ("keep", DepthRange::Keep),
                ("zero_to_one", DepthRange::ToZeroOne),
                ("minus_one_to_one", DepthRange::ToMinusOneOne),
            ];
            options.depth = choose(key, text, &all)?;
        }
        "argument_buffers" => options.argument_buffers = flag()?,
        "embed" => options.embed = flag()?,
        "prefix" => options.prefix = text.into(),
        "shifts.uniform_buffers" => options.shifts.uniform_buffers = number()?,
        "shifts.storage_buffers" => options.shifts.storage_buffers = number()?,
        "shifts.textures" => options.shifts.textures = number()?,
        "shifts.samplers" => options.shifts.samplers = number()?,
        "shifts.images" => options.shifts.images = number()?,
        "shifts.t" => options.shifts.t = number()?,
        "shifts.s" => options.shifts.s = number()?,
        "shifts.b" => options.shifts.b = number()?,
        "shifts.u" => options.shifts.u = number()?,
        "draw_offsets" => options.draw_offsets = flag()?,
        "legalize" => {
            use shadekiln_backends::Target::{Essl, Gl, Glsl, Hlsl, Msl, Spirv, Wgsl};
            let all = [Spirv, Glsl, Gl, Essl, Hlsl, Msl, Wgsl].map(|it| (it.name(), it));
            options.legalize = Some(choose(key, text, &all)?);
        }
        _ => return Err(Mistake::Key(format!("a target has no key `{key}`"), suggest(key, KEYS))),
    }
    Ok(())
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
                let (items, prefix) = (self.table(item.value), key + ".");
                return items
                    .into_iter()
                    .for_each(|item| self.target_option(options, &prefix, item));
            }
            DeValue::String(text) => Some(text.to_string()),
            DeValue::Float(number) => Some(number.as_str().to_owned()),
            DeValue::Integer(_) => self.number(item.value).map(|number| number.to_string()),
            DeValue::Boolean(flag) => Some(flag.to_string()),
            _ => self.expected("a string, a number or a boolean", item.value),
        };
        self.errors.extend(text.and_then(|text| set_option(options, &key, &text).err()).map(
            |mistake| match mistake {
                Mistake::Key(message, hint) => error(message, item.key_span(), "here").help(hint),
                Mistake::Value(message, hint) => {
                    error(message, item.value.span(), "here").help(hint)
                }
            },
        ));
    }
}
