//! Reads the errors and warnings that a compiler printed.

use shadekiln_ir::Severity;

#[derive(Debug, PartialEq)]
pub struct Message<'a> {
    pub severity: Severity,
    pub file: &'a str,
    /// Both count from 1.
    pub line: usize,
    pub column: Option<usize>,
    pub text: &'a str,
}

/// The messages that name a place, in any of these forms:
///
/// ```text
/// a.hlsl:3:14: error: text            DXC, clang and glslc
/// ERROR: a.frag:3: text               glslang
/// a.hlsl(3,14-16): error X3004: text  fxc and Slang
/// ```
pub fn parse(output: &str) -> Vec<Message<'_>> {
    output.lines().filter_map(parse_line).collect()
}

fn parse_line(line: &str) -> Option<Message<'_>> {
    let (mut severity, mut rest) = (None, line.trim());
    if let Some((first, after)) = rest.split_once(": ")
        && matches!(first, "ERROR" | "WARNING")
    {
        (severity, rest) = (severity_of(first), after);
    }
    let (place, mut text) = rest.split_once(": ")?;
    if severity.is_none() {
        let (kind, after) = text.split_once(": ")?;
        (severity, text) = (severity_of(kind.trim_start_matches("fatal ")), after);
    }

    let (file, numbers): (&str, Vec<&str>) = match place.strip_suffix(')') {
        Some(place) => {
            let (file, numbers) = place.rsplit_once('(')?;
            (file, numbers.split([',', '-']).collect())
        }
        None => {
            let file = place.trim_end_matches(|c: char| c == ':' || c.is_ascii_digit());
            let end = file.len() + place[file.len()..].find(':')?;
            (&place[..end], place[end + 1..].split(':').collect())
        }
    };
    let line = numbers.first()?.parse().ok()?;
    let column = numbers.get(1).and_then(|column| column.trim().parse().ok());
    let text = text.trim_start_matches("'' :").trim();
    // glslang ends with this, at the line of its last error.
    if text == "compilation terminated" {
        return None;
    }
    Some(Message { severity: severity?, file, line, column, text })
}

fn severity_of(kind: &str) -> Option<Severity> {
    let kind = kind.to_lowercase();
    if kind.starts_with("error") {
        Some(Severity::Error)
    } else if kind.starts_with("warning") {
        Some(Severity::Warning)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_compilers_form_gives_its_place() {
        let output = "C:/my dir/a.h2:3:14: fatal error: one: two\n  source line: x\n\
            WARNING: a.frag:7: '' : three\nERROR: 1 compilation errors.  No code generated.\n\
            a.hlsl(5,2-9): error X3004: four\na.hlsl:1:1: note: five";
        let found: Vec<_> = super::parse(output)
            .iter()
            .map(|it| {
                format!("{:?} {} {} {:?} {}", it.severity, it.file, it.line, it.column, it.text)
            })
            .collect();
        let expected = [
            "Error C:/my dir/a.h2 3 Some(14) one: two",
            "Warning a.frag 7 None three",
            "Error a.hlsl 5 Some(2) four",
        ];
        assert_eq!(found, expected);
    }
}
