//! Expands the patterns of the table into signatures.
//!
//! A pattern is one or more forms with `;` between them, and a form is `scalars: result(parameters)`.
//! It stands for a signature for each of the scalars, and for each size that its letters can have.
//!
//! | In a type | Stands for |
//! | --- | --- |
//! | `T`, `V`, `S` | A scalar or a vector, only a vector, only a scalar |
//! | `S3` | A vector of that size |
//! | `int#` | As many of that scalar as `T` or `V` has |
//! | `M`, `N`, `Q` | A matrix, its transpose, a square one |
//! | `C`, `R` | A column and a row of `M` |
//! | `out T`, `&T` | An output, and a variable that is used in place |

use crate::clike::entity::{Param, Passing};
use crate::clike::types::{Length, Scalar, Ty};
use crate::glsl::{overloads, words};

pub struct Signature {
    pub parameters: Vec<Param>,
    pub result: Ty,
}

/// Upper case stands for all widths.
fn scalars(letter: char) -> &'static [Scalar] {
    use Scalar::*;
    match letter {
        'f' => &[F32],
        'd' => &[F64],
        'h' => &[F16],
        'i' => &[I32],
        'u' => &[U32],
        'b' => &[Bool],
        'l' => &[I64, U64],
        's' => &[I16, U16],
        'c' => &[I8, U8],
        'g' => &[BFloat16],
        'F' => &[F32, F16, F64],
        'I' => &[I32, I8, I16, I64],
        'U' => &[U32, U8, U16, U64],
        _ => unreachable!("a pattern has the scalar `{letter}`"),
    }
}

fn ty(text: &str, scalar: Scalar, lanes: u8, rows: u8) -> Ty {
    if let Some((element, length)) = text.strip_suffix(']').and_then(|text| text.split_once('[')) {
        return Ty::array(
            ty(element, scalar, lanes, rows),
            Length::Fixed(length.parse().expect("it is a number")),
        );
    }
    match text.as_bytes() {
        b"T" | b"V" | b"R" => Ty::lanes_of(scalar, lanes),
        b"S" => Ty::Scalar(scalar),
        [b'S', size] => Ty::Vector(scalar, size - b'0'),
        b"C" => Ty::Vector(scalar, rows),
        b"M" => Ty::Matrix(scalar, lanes, rows),
        b"N" => Ty::Matrix(scalar, rows, lanes),
        b"Q" => Ty::Matrix(scalar, lanes, lanes),
        [.., b'#'] => Ty::lanes_of(
            words::builtin_type(&text[..text.len() - 1]).scalar().expect("it is a scalar"),
            lanes,
        ),
        _ => words::builtin_type(text),
    }
}

pub fn expand(pattern: &str) -> Vec<Signature> {
    let mut signatures = Vec::new();
    for form in pattern.split(';').map(str::trim).filter(|form| !form.is_empty()) {
        let (letters, form) = form.split_once(": ").unwrap_or(("f", form));
        let (result, parameters) =
            form.trim_end_matches(')').split_once('(').expect("a form has parameters");
        let parameters: Vec<&str> = parameters.split(", ").filter(|it| !it.is_empty()).collect();
        let has = |names: &[&str]| {
            parameters
                .iter()
                .chain([&result])
                .any(|it| names.contains(&it.trim_start_matches("out ")))
        };
        let row_counts = if has(&["M"]) { 2..=4 } else { 1..=1 };
        let lane_counts = if has(&["V", "M", "Q"]) {
            2..=4
        } else if has(&["T"]) || form.contains('#') {
            1..=4
        } else {
            1..=1
        };
        for &scalar in letters.chars().flat_map(scalars) {
            for (lanes, rows) in lane_counts
                .clone()
                .flat_map(|lanes| row_counts.clone().map(move |rows| (lanes, rows)))
            {
                let ty = |text| ty(text, scalar, lanes, rows);
                let parameter =
                    |text| match (str::strip_prefix(text, "out "), str::strip_prefix(text, '&')) {
                        (Some(text), _) => overloads::output(ty(text)),
                        (_, Some(text)) => {
                            Param { passing: Passing::Pointer, ..overloads::input(ty(text)) }
                        }
                        _ => overloads::input(ty(text)),
                    };
                signatures.push(Signature {
                    parameters: parameters.iter().copied().map(parameter).collect(),
                    result: ty(result),
                });
            }
        }
    }
    signatures
}
