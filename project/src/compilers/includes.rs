//! Finds the names that a source may include, without preprocessing it.
//!
//! An outside compiler may not say what it read, and none says where it looked in vain. So every
//! `#include` counts, whichever `#if` it is under.

/// What one file may include.
#[derive(Debug, Default, PartialEq)]
pub struct Includes {
    pub names: Vec<String>,
    /// It has an `#include MACRO` or an `import`, so `names` are only a guess.
    pub is_open: bool,
}

/// `extension` is that of the language's files, which `import` leaves out.
pub fn scan(text: &str, extension: &str) -> Includes {
    let text = without_comments(&text.replace("\\\r\n", "").replace("\\\n", ""));
    let mut found = Includes::default();
    for line in text.lines() {
        let line = line.trim();
        if let Some(directive) = line.strip_prefix('#') {
            let directive = directive.trim_start();
            if let Some(rest) = directive.strip_prefix("include") {
                let name = header_name(rest.trim_start_matches("_next"));
                found.is_open |= name.is_none();
                found.names.extend(name);
            }
            for test in directive.split("__has_include").skip(1) {
                let name = header_name(test.trim_start_matches([' ', '\t', '(']));
                found.is_open |= name.is_none();
                found.names.extend(name);
            }
            found.is_open |= directive.starts_with("import");
        } else {
            let mut words = line.split([' ', '\t', ';']).filter(|word| !word.is_empty());
            if words.any(|word| matches!(word, "import" | "__import" | "__include")) {
                found.is_open = true;
                let Some(module) = words.next() else { continue };
                let path = format!("{}.{extension}", module.replace('.', "/"));
                found.names.extend(header_name(module));
                found.names.extend([path.replace('_', "-"), path]);
            }
        }
    }
    found
}

/// The strings of a text, any of which a macro may hand to `#include`.
pub fn strings(text: &str) -> Vec<String> {
    let mut strings = Vec::new();
    for line in text.lines() {
        let quoted = line.split('"').skip(1).step_by(2);
        strings.extend(quoted.filter(|string| string.contains('.')).map(String::from));
    }
    strings
}

/// The name in `"name"` or `<name>`.
fn header_name(text: &str) -> Option<String> {
    let rest = text.trim_start().strip_prefix(['"', '<'])?;
    Some(rest.split_once(['"', '>'])?.0.to_owned())
}

fn without_comments(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['/', '"']) {
        kept += &rest[..start];
        rest = &rest[start..];
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(inside) = rest.strip_prefix("/*") {
            kept.push(' ');
            inside.find("*/").map_or(rest.len(), |end| end + 4)
        } else {
            // A string is kept whole, so that a `/*` in it starts no comment.
            let end = rest.strip_prefix('"').and_then(|quoted| quoted.find(['"', '\n']));
            let length = end.map_or(1, |end| end + 2);
            kept += &rest[..length];
            length
        };
        rest = &rest[length..];
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::scan;

    #[test]
    fn every_branch_counts_and_no_comment_does() {
        let text = "#if A\n # /**/ include \\\n \"a//b.h\" // x\n#elif __has_include(<c.h>)\n\
            /* #include \"no.h\"\n#include NO */\n#endif";
        let found = scan(text, "hlsl");
        assert_eq!((found.names, found.is_open), (vec!["a//b.h".into(), "c.h".into()], false));
        assert!(scan("#include HEADER", "hlsl").is_open);
        assert!(scan("import a.b_c;", "slang").names.contains(&"a/b-c.slang".to_owned()));
    }
}
