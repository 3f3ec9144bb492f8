//! Depfiles in the syntax of Make, as Ninja and CMake read them.

/// One rule: `target` depends on `inputs`.
pub fn print<'a>(
    target: &str,
    inputs: impl IntoIterator<Item = &'a str>,
) -> std::io::Result<String> {
    let mut text = escape(target)? + ":";
    for input in inputs {
        text = text + " " + &escape(input)?;
    }
    Ok(text + "\n")
}

fn escape(path: &str) -> std::io::Result<String> {
    if path.contains(['\n', '\r']) {
        return Err(std::io::Error::other(format!("a depfile cannot name {path:?}")));
    }
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.replace(':', "\\:") };
    Ok(path.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ "))
}

/// The inputs of every rule.
pub fn parse(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut inputs = Vec::new();
    for rule in text.lines().filter_map(|line| Some(line.split_once(": ")?.1)) {
        let mut word = String::new();
        let mut chars = rule.chars().chain([' ']).peekable();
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
        let paths = ["my shaders/a#1.glsl", "$x/é.glsl"];
        let text = super::print("out dir/a.spv", paths).unwrap();
        assert_eq!(text, "out\\ dir/a.spv: my\\ shaders/a\\#1.glsl $$x/é.glsl\n");
        assert_eq!(super::parse(&text), paths);
        assert_eq!(super::parse("a.spv: \\\r\n  a.hlsl \\\n b.h\nb.h:\n"), ["a.hlsl", "b.h"]);
    }
}
