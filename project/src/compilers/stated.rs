//! Which slots a preprocessed source states itself.
//!
//! SPIR-V from an outside compiler does not tell those from the slots that the compiler chose, and
//! has lost the letters of HLSL's registers.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Declaration, Interface, Register, TypeKind};
use spirv::{Decoration, StorageClass};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StatedSlots {
    /// The names in the declarations that have a `binding`.
    bindings: BTreeSet<String>,
    registers: BTreeMap<String, Register>,
    /// The names in the declarations that have a `location`, each with whether it is an input.
    locations: BTreeSet<(String, bool)>,
    /// HLSL gives every varying a `vk::location` or none.
    has_vk_locations: bool,
}

/// Identifiers, numbers and single marks. Directives such as `#line` are left out.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let mut rest = line.trim_start();
        while let Some(first) = rest.chars().next() {
            let length = match first {
                '"' => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
                _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
                _ => first.len_utf8(),
            };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
    }
    tokens
}

/// One declaration at file scope, as far as it has been read.
#[derive(Default)]
struct Statement<'a> {
    /// The words outside all brackets.
    names: Vec<&'a str>,
    has_binding: bool,
    has_location: bool,
}

impl StatedSlots {
    pub fn read(preprocessed: &str) -> StatedSlots {
        let tokens = tokens(preprocessed);
        let (mut stated, mut statement) = (StatedSlots::default(), Statement::default());
        let (mut braces, mut brackets) = (0usize, 0usize);
        for at in 0..tokens.len() {
            let previous = if at > 0 { tokens[at - 1] } else { "" };
            match tokens[at..] {
                ["vk", ":", ":", "location", ..] => stated.has_vk_locations = true,
                // What is in a namespace is at file scope too.
                ["{", ..] if braces == 0 && statement.names.first() == Some(&"namespace") => {
                    statement = Statement::default();
                }
                ["{", ..] => braces += 1,
                ["}", ..] => {
                    braces = braces.saturating_sub(1);
                    // Only GLSL's blocks, and structs, go on after their braces.
                    let goes_on = ["uniform", "buffer", "in", "out", "struct"];
                    if braces == 0 && !statement.names.iter().any(|name| goes_on.contains(name)) {
                        stated.add(std::mem::take(&mut statement));
                    }
                }
                _ if braces > 0 => {}
                ["(" | "[", ..] => brackets += 1,
                [")" | "]", ..] => brackets = brackets.saturating_sub(1),
                [";", ..] => stated.add(std::mem::take(&mut statement)),
                ["binding", "=" | "(", ..] if brackets > 0 => statement.has_binding = true,
                ["location", "=", ..] if brackets > 0 => statement.has_location = true,
                ["register", "(", ..] if previous == ":" => {
                    let arguments = tokens[at + 2..].iter().take_while(|token| **token != ")");
                    if let (Some(name), Some(register)) =
                        (statement.names.last(), register(arguments))
                    {
                        stated.registers.insert(name.to_string(), register);
                    }
                }
                [word, ..]
                    if brackets == 0
                        && word.starts_with(|c: char| c.is_alphabetic() || c == '_') =>
                {
                    statement.names.push(word);
                }
                _ => {}
            }
        }
        stated
    }

    fn add(&mut self, statement: Statement) {
        let is_input = statement.names.contains(&"in");
        for name in statement.names {
            if statement.has_binding {
                self.bindings.insert(name.into());
            }
            if statement.has_location {
                self.locations.insert((name.into(), is_input));
            }
        }
    }

    /// Opens the slots that the compiler chose, and gives registers their letters back.
    pub fn apply(&self, interface: &mut Interface) {
        for Declaration { global, placement } in &mut interface.globals {
            // A block is known by its own name or by its variable's.
            let mut names = vec![global.name.rsplit("::").next().unwrap_or_default()];
            if let TypeKind::Struct { name, .. } = &global.content.innermost().kind
                && global.content.innermost().is_block()
                && global.name.is_empty()
            {
                names.push(name);
            }
            if global.is_resource() {
                placement.register =
                    names.iter().find_map(|name| self.registers.get(*name)).copied();
                // DXC names the resources in a struct `outer.inner`, and numbers them from the struct's.
                let outer = names[0].split(['.', '[']).next().unwrap_or_default();
                let is_stated =
                    names.iter().chain([&outer]).any(|name| self.bindings.contains(*name))
                        || outer != names[0] && self.registers.contains_key(outer);
                if !is_stated {
                    placement.binding = None;
                    placement.set = placement.set.filter(|_| placement.register.is_none());
                }
            } else if global.needs_location() && !self.has_vk_locations {
                let semantic = global.decorations.text(Decoration::UserSemantic);
                let is_target =
                    semantic.is_some_and(|it| it.to_lowercase().starts_with("sv_target"));
                let is_input = global.class == StorageClass::Input;
                if !is_target
                    && !names.iter().any(|it| self.locations.contains(&(it.to_string(), is_input)))
                {
                    placement.location = None;
                }
            }
        }
        // The compilers were asked for semantics so that stages can be matched by them. They are
        // not written out again.
        let extensions = &mut interface.features.extensions;
        extensions.retain(|it| {
            !matches!(&**it, "SPV_GOOGLE_hlsl_functionality1" | "SPV_GOOGLE_user_type")
        });
    }
}

/// From the arguments of `register(t3, space1)`.
fn register<'a>(arguments: impl Iterator<Item = &'a &'a str>) -> Option<Register> {
    let (mut slot, mut space) = (None, 0);
    for word in arguments.map(|word| word.to_ascii_lowercase()) {
        if let Some(number) = word.strip_prefix("space") {
            space = number.parse().ok()?;
        } else if let Some(Ok(index)) = word.strip_prefix(['t', 's', 'b', 'u']).map(str::parse) {
            slot = Some((word.chars().next()?, index));
        }
    }
    let (letter, index) = slot?;
    Some(Register { letter, index, space })
}

/// The files that the `#line` directives of a preprocessed source name.
pub fn files_in(preprocessed: &str) -> BTreeSet<String> {
    let mut files = BTreeSet::new();
    for line in preprocessed.lines().filter(|line| line.starts_with("#line ")) {
        if let Some((_, rest)) = line.split_once('"')
            && let Some((name, _)) = rest.rsplit_once('"')
            && !name.starts_with('<')
        {
            files.insert(name.replace("\\\\", "/"));
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::StatedSlots;

    #[test]
    fn it_finds_what_each_language_states() {
        let stated = StatedSlots::read(
            "#line 1 \"a.h\"
            cbuffer C : register(b2, space1) { float x : packoffset(c0); }
            float f(uniform float binding) { return (binding = 1); }
            namespace N { Texture2D<float4> a[2] : register(T3), open; }
            [[vk::binding(7)]] SamplerState s : register(s0);
            layout(binding = 1) uniform U { vec4 v; } u;
            layout(location = 2) in vec2 uv; out vec2 free;",
        );
        let registers = stated.registers.iter();
        let registers =
            registers.map(|(name, it)| format!("{name} {}{} {}", it.letter, it.index, it.space));
        assert_eq!(Vec::from_iter(registers), ["C b2 1", "a t3 0", "s s0 0"]);
        let bound = ["s", "u", "U", "open", "f"].map(|name| stated.bindings.contains(name));
        assert_eq!(bound, [true, true, true, false, false]);
        assert!(stated.locations.contains(&("uv".into(), true)));
        assert!(stated.locations.iter().all(|(name, _)| name != "free"));
    }
}
