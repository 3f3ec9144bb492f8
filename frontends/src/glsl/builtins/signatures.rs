//! Words the rows of the table as signatures, for an editor.

use super::{has_types, is_available, rows, textures};
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::glsl::stages;

/// Whether a shader in this dialect has a use for the function.
pub fn is_offered(name: &str, dialect: &Dialect) -> bool {
    let is_derivative = name.starts_with("dFd") || name.starts_with("fwidth");
    if is_derivative && !stages::has_derivatives(dialect) {
        return false;
    }
    let is_outdated = textures::is_old_name(name) && dialect.version >= 300;
    !is_outdated && rows(name).any(|(row, _)| is_available(row, dialect))
}

/// The names of the parameters, where `x`, `y` and `z` would not tell enough.
fn parameter_names(name: &str, count: usize) -> &'static str {
    match name {
        "atan" if count == 2 => "y x",
        "clamp" => "x low high",
        "mix" => "from to amount",
        "smoothstep" => "low high x",
        "step" => "edge x",
        "pow" => "base exponent",
        "frexp" | "ldexp" => "x exponent",
        "modf" => "x whole",
        "reflect" | "refract" => "incident normal eta",
        "faceforward" => "normal incident reference",
        "outerProduct" => "column row",
        "bitfieldExtract" => "x offset bits",
        "bitfieldInsert" => "base insert offset bits",
        "uaddCarry" | "usubBorrow" => "x y carry",
        "umulExtended" | "imulExtended" => "x y high low",
        "interpolateAtSample" => "input sample",
        "interpolateAtOffset" => "input offset",
        "atomicCompSwap" => "memory expected value",
        "traceRayEXT" => {
            "scene flags mask record_offset record_stride miss_index origin t_min direction t_max payload"
        }
        "rayQueryInitializeEXT" => "query scene flags mask origin t_min direction t_max",
        _ if name.starts_with("rayQueryGet") => "query committed",
        _ if name.starts_with("atomic") => "memory value",
        _ if count <= 3 => "x y z",
        _ => "",
    }
}

/// A function whose parameters follow from its texture or its image. `g` is nothing, `i` or `u`,
/// and what is in brackets may be left out.
fn of_image(name: &str) -> Option<String> {
    let has = |part: &str| name.contains(part);
    let (result, parameters): (&str, String) = match name {
        "textureSize" => ("ivecN", "gsampler sampler, [int level]".into()),
        "imageSize" => ("ivecN", "gimage image".into()),
        "textureQueryLod" | "textureQueryLOD" => ("vec2", "gsampler sampler, vecN location".into()),
        "textureQueryLevels" | "textureSamples" => ("int", "gsampler sampler".into()),
        "imageSamples" => ("int", "gimage image".into()),
        "imageLoad" => ("gvec4", "gimage image, ivecN position, [int sample]".into()),
        "imageStore" => ("void", "gimage image, ivecN position, gvec4 texel".into()),
        "subpassLoad" => ("gvec4", "gsubpassInput input, [int sample]".into()),
        "imageAtomicCompSwap" => ("T", "gimage image, ivecN position, T expected, T value".into()),
        _ if name.starts_with("imageAtomic") => {
            ("T", "gimage image, ivecN position, T value".into())
        }
        _ if has("QCOM") => return None,
        _ if name.starts_with("tex") || name.starts_with("shadow") => {
            let mut parameters = vec![
                "gsampler sampler",
                if has("Fetch") { "ivecN position, int level" } else { "vecN location" },
            ];
            let optional = [
                ("Lod", "float level"),
                ("Grad", "vecN ddx, vecN ddy"),
                ("Offset", "ivecN offset"),
                ("Clamp", "float lowest_level"),
            ];
            parameters.extend(
                optional.iter().filter(|(part, _)| has(part)).map(|(_, parameter)| parameter),
            );
            if has("Gather") {
                parameters.push("[int component]");
            } else if !(has("Lod") || has("Grad") || has("Fetch")) {
                parameters.push("[float bias]");
            }
            ("gvec4", parameters.join(", "))
        }
        _ => return None,
    };
    Some(format!("{result} {name}({parameters})"))
}

pub fn signatures(checker: &Checker, name: &str) -> Vec<String> {
    let (dialect, mut found) = (&checker.dialect, Vec::new());
    for (_, signatures) in rows(name).filter(|(row, _)| is_available(row, dialect)) {
        if signatures.is_empty() && found.is_empty() {
            found.push(of_image(name).unwrap_or_else(|| format!("{name}(...)")));
        }
        for signature in signatures.iter().filter(|signature| has_types(signature, dialect)) {
            let mut names = parameter_names(name, signature.parameters.len()).split_whitespace();
            let mut parameters = Vec::new();
            for parameter in &signature.parameters {
                let direction = if parameter.is_output() { "out " } else { "" };
                let text = format!(
                    "{direction}{} {}",
                    checker.type_name(&parameter.ty),
                    names.next().unwrap_or_default()
                );
                parameters.push(text.trim_end().to_owned());
            }
            let text = format!(
                "{} {name}({})",
                checker.type_name(&signature.result),
                parameters.join(", ")
            );
            if !found.contains(&text) {
                found.push(text);
            }
        }
    }
    found
}
