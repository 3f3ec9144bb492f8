//! Depfiles: rules in the syntax of Make, written so that Ninja and CMake read them too.

/// A rule by which `target` depends on `inputs`.
///
/// Each input also gets a rule of its own with no recipe, as `cc -MP` writes. Without that, Make
/// stops when an input has been deleted.
pub fn print(target: &str, inputs: &[String]) -> Result<String, String> {
    if target.contains(['\n', '\r']) {
        return Err(format!("a depfile cannot name {target:?}"));
    }
    let inputs: Vec<_> = inputs.iter().map(|input| escape(&mask(input))).collect();
    let mut text = escape(target) + ":";
    for input in &inputs {
        text = text + " " + input;
    }
    text.push('\n');
    for input in &inputs {
        // To Make, a `%` makes this a pattern rule, which counts only if it has a recipe.
        text = text + input + if input.contains('%') { ": ;\n" } else { ":\n" };
    }
    Ok(text)
}

/// Puts `?` for each character that Make would take for syntax, and that has no escape which
/// Ninja knows too. Make finds the file by that wildcard. Ninja finds none, and so runs the
/// command every time, which is slow but never stale.
fn mask(path: &str) -> String {
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() };
    let mut masked = path.replace(['=', ';', '|', '\\', '\t', '\n', '\r'], "?");
    // `a(b)` is a member of an archive, and `a&:` begins a rule with grouped targets.
    if masked.ends_with([')', '&']) {
        masked.pop();
        masked.push('?');
    }
    masked
}

fn escape(path: &str) -> String {
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.replace(':', "\\:") };
    path.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ")
}

/// The inputs of every rule.
pub fn parse(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut inputs = Vec::new();
    for line in text.lines() {
        let Some((_, rule)) = line.split_once(": ") else { continue };
        let mut word = String::new();
        let mut chars = rule.trim_end_matches(';').chars().chain([' ']).peekable();
        while let Some(c) = chars.next() {
            match c {
                '\\' => {
                    word.push(chars.next_if(|c| matches!(c, ' ' | '#' | ':' | '\\')).unwrap_or(c))
                }
                '$' => word.push(chars.next_if_eq(&'$').unwrap_or(c)),
                ' ' | '\t' if word.is_empty() => {}
                ' ' | '\t' => inputs.push(std::mem::take(&mut word)),
                _ => word.push(c),
            }
        }
    }
    inputs
}

#[cfg(test)]
mod tests {
    #[test]
    fn awkward_paths_survive() {
        let paths = ["my shaders/a#1.glsl", "$x/é%.glsl"].map(String::from);
        let text = super::print("out dir/a.spv", &paths).unwrap();
        assert!(text.starts_with("out\\ dir/a.spv: my\\ shaders/a\\#1.glsl $$x/é%.glsl\n"));
        assert_eq!(super::parse(&text), paths);
        assert_eq!(super::parse("a.spv: \\\r\n  a.hlsl \\\n b.h\nb.h:\n"), ["a.hlsl", "b.h"]);
    }
}
