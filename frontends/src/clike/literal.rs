//! Reads the digits of numbers and the text of strings. Each language gives suffixes their meaning.

/// The value and the suffix of a decimal, binary, octal or hexadecimal integer that fits 64 bits.
pub fn integer(text: &str) -> Option<(u64, &str)> {
    let (rest, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    let length = rest.bytes().take_while(|byte| char::from(*byte).is_digit(radix.max(10))).count();
    Some((u64::from_str_radix(&rest[..length], radix).ok()?, &rest[length..]))
}

/// Whether a number has a point or an exponent.
pub fn is_float(text: &str) -> bool {
    !text.starts_with("0x") && !text.starts_with("0X") && text.contains(['.', 'e', 'E'])
}

/// The value and the suffix of a decimal float.
pub fn float(text: &str) -> Option<(f64, &str)> {
    let length = text.rfind(|c: char| c.is_ascii_digit() || c == '.')? + 1;
    Some((text[..length].parse().ok()?, &text[length..]))
}

/// The text between the quotes, with its escapes resolved.
pub fn unquote(quoted: &str) -> String {
    let mut text = String::new();
    let mut characters = quoted[1..quoted.len() - 1].chars().peekable();
    while let Some(character) = characters.next() {
        text.push(match character {
            '\\' => match characters.next() {
                Some('n') => '\n',
                Some('t') => '\t',
                Some('r') => '\r',
                Some('a') => '\x07',
                Some('b') => '\x08',
                Some('f') => '\x0c',
                Some('v') => '\x0b',
                Some(first @ ('x' | '0'..='7')) => {
                    let (radix, most) = if first == 'x' { (16, usize::MAX) } else { (8, 2) };
                    let digits = std::iter::from_fn(|| {
                        characters.next_if(|it| it.is_digit(radix))?.to_digit(radix)
                    });
                    let code =
                        digits.take(most).fold(first.to_digit(8).unwrap_or(0), |code, digit| {
                            code.saturating_mul(radix).saturating_add(digit)
                        });
                    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
                }
                other => other.unwrap_or('\\'),
            },
            plain => plain,
        });
    }
    text
}
