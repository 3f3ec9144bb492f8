//! Words the methods of the built-in objects as signatures, for an editor. What is in brackets may be left out.

use spirv::Dim;

use crate::clike::types::{Object, ObjectKind};

fn lanes(scalar: &str, count: u32) -> String {
    if count == 1 { scalar.into() } else { format!("{scalar}{count}") }
}

/// `element` is the name of the object's texel or element.
pub fn signature(object: &Object, name: &str, element: &str) -> String {
    let (result, parameters) = match object.kind {
        ObjectKind::Image { .. } => of_texture(object, name, element),
        ObjectKind::RayQuery { .. } => {
            let parameters = match name {
                "TraceRayInline" => {
                    "RaytracingAccelerationStructure scene, uint flags, uint mask, RayDesc ray"
                }
                "CommitProceduralPrimitiveHit" => "float t",
                _ => "",
            };
            (super::ray_query::result_name(name).into(), parameters.into())
        }
        _ => of_buffer(object, name, element),
    };
    format!("{result} {name}({parameters})")
}

fn of_texture(object: &Object, name: &str, texel: &str) -> (String, String) {
    let image = super::texture::image_of(object);
    let (sides, layer) = (image.dimensions(), u32::from(image.arrayed));
    let offset = if image.dim == Dim::DimCube {
        String::new()
    } else {
        format!(", [{} offset]", lanes("int", sides))
    };
    let has_levels = !object.is_writable && !image.multisampled && image.dim != Dim::DimBuffer;
    match name {
        "SubpassLoad" => {
            return (texel.into(), if image.multisampled { "int sample" } else { "" }.into());
        }
        "GetSamplePosition" => return ("float2".into(), "int sample".into()),
        "GetDimensions" => {
            let count = if image.dim == Dim::DimCube { 2 } else { sides as usize };
            let mut sizes = ["width", "height", "depth"][..count].to_vec();
            sizes.extend(
                image
                    .arrayed
                    .then_some("layers")
                    .into_iter()
                    .chain(image.multisampled.then_some("samples")),
            );
            let sizes =
                Vec::from_iter(sizes.iter().map(|size| format!("out uint {size}"))).join(", ");
            return (
                "void".into(),
                if has_levels {
                    format!("[uint level], {sizes}, [out uint levels]")
                } else {
                    sizes
                },
            );
        }
        "Load" if has_levels => {
            return (
                texel.into(),
                format!("{} position_and_level{offset}", lanes("int", sides + layer + 1)),
            );
        }
        "Load" => {
            let sample = if image.multisampled { ", int sample" } else { "" };
            return (texel.into(), format!("{} position{sample}", lanes("int", sides + layer)));
        }
        _ if name.starts_with("Calculate") => {
            return (
                "float".into(),
                format!("SamplerState sampler, {} location", lanes("float", sides)),
            );
        }
        _ => {}
    }
    let compares = name.contains("Cmp");
    let (sampler, reference) = if compares {
        ("SamplerComparisonState", ", float reference")
    } else {
        ("SamplerState", "")
    };
    let extra = match name {
        _ if name.ends_with("Level") => ", float level".into(),
        _ if name.ends_with("Bias") => ", float bias".into(),
        _ if name.ends_with("Grad") => format!(", {0} ddx, {0} ddy", lanes("float", sides)),
        _ => String::new(),
    };
    let result = match (name.starts_with("Gather"), compares) {
        (true, _) => format!("{}4", texel.trim_end_matches(['1', '2', '3', '4'])),
        (false, true) => "float".into(),
        (false, false) => texel.into(),
    };
    (
        result,
        format!(
            "{sampler} sampler, {} location{reference}{extra}{offset}",
            lanes("float", sides + layer)
        ),
    )
}

fn of_buffer(object: &Object, name: &str, element: &str) -> (String, String) {
    let is_bytes = object.kind == ObjectKind::ByteBuffer;
    let words = |prefix: &str| format!("uint{}", &name[prefix.len()..]);
    match name {
        "GetDimensions" if is_bytes => ("void".into(), "out uint bytes".into()),
        "GetDimensions" => ("void".into(), "out uint count, out uint stride".into()),
        "Append" => ("void".into(), format!("{element} value")),
        "Consume" => (element.into(), String::new()),
        "IncrementCounter" | "DecrementCounter" => ("uint".into(), String::new()),
        "Load" if !is_bytes => (element.into(), "uint index".into()),
        _ if name.starts_with("Load") => (words("Load"), "uint offset".into()),
        _ if name.starts_with("Store") => {
            ("void".into(), format!("uint offset, {} value", words("Store")))
        }
        _ if name.starts_with("Interlocked") => {
            let expected = if name.contains("Compare") { "T expected, " } else { "" };
            let original = match name {
                _ if name.contains("Store") => "",
                _ if name.contains("Exchange") => ", out T original",
                _ => ", [out T original]",
            };
            ("void".into(), format!("uint offset, {expected}T value{original}"))
        }
        _ => ("void".into(), String::new()),
    }
}
