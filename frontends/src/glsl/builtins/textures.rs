//! The functions that sample and fetch. Each word of a name, such as `Lod`, adds a parameter.

use shadekiln_ir::{Const, Op};
use spirv::Dim;

use super::call::{self, Call};
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Argument, Checker};
use crate::clike::dialect::Dialect;
use crate::clike::emit::image::{Access, Lookup};
use crate::clike::entity::Param;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::Precision;
use crate::clike::typed::Typed;
use crate::clike::types::{Length, Scalar, Ty};
use crate::glsl::extensions::{NEVER, since};
use crate::glsl::overloads::{input, output};
use crate::glsl::stages::{self, FRAG};
use crate::glsl::words::{ImageKind, ImageName};

/// What a parameter is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Image,
    Coordinates,
    Reference,
    Level,
    Sample,
    GradientX,
    GradientY,
    Offset,
    Offsets,
    Clamp,
    /// The output of a sparse lookup.
    Texel,
    Bias,
    Component,
}

impl ImageName {
    /// The coordinates, without the layer.
    pub(super) fn sides(self) -> u8 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }

    pub(super) fn has_levels(self) -> bool {
        matches!(self.kind, ImageKind::Combined | ImageKind::Texture)
            && !self.is_multisampled
            && !matches!(self.dim, Dim::DimBuffer | Dim::DimRect)
    }
}

/// Whether it is a name of the first versions, which says the sampler's type, as `texture2D` does.
pub fn is_old_name(name: &str) -> bool {
    name.starts_with("shadow")
        || name
            .strip_prefix("texture")
            .is_some_and(|rest| rest.starts_with(['1', '2', '3']) || rest.starts_with("Cube"))
}

/// The only type that an old name takes.
fn old_sampler(name: &str) -> String {
    let (rest, shadow) = name
        .strip_prefix("shadow")
        .map_or_else(|| (&name["texture".len()..], ""), |rest| (rest, "Shadow"));
    let end = ["Proj", "Lod", "Grad", "EXT"]
        .iter()
        .filter_map(|word| rest.find(word))
        .min()
        .unwrap_or(rest.len());
    format!("sampler{}{shadow}", &rest[..end])
}

/// The first argument, which must be a texture or an image that `fits`.
pub fn image_argument(
    checker: &mut Checker,
    name: Word,
    arguments: &[Argument],
    fits: impl Fn(ImageName) -> bool,
) -> Outcome<ImageName> {
    let Some(first) = arguments.first() else {
        return checker.fail(name.at, format!("`{}` needs arguments", name.token));
    };
    match ImageName::of(first.ty()) {
        Some(image) if fits(image) => Ok(image),
        image => {
            let ty = checker.type_name(first.ty());
            let needs_sampler = image.is_some_and(|image| {
                image.kind == ImageKind::Texture
                    && fits(ImageName { kind: ImageKind::Combined, ..image })
            });
            let help = needs_sampler.then(|| {
                format!(
                    "join it with a sampler, as in `{}(texture, sampler)`",
                    ty.replace("texture", "sampler")
                )
            });
            checker.refuse(
                Problem::error(first.at, format!("`{}` cannot take a `{ty}`", name.token))
                    .maybe_help(help),
            )
        }
    }
}

/// Whether the function of this name takes this kind of texture.
fn takes(name: &str, image: ImageName, dialect: &Dialect) -> bool {
    let has = |word| name.contains(word);
    let (is_cube, has_layers) = (image.dim == Dim::DimCube, image.is_arrayed);
    let is_plain = !image.is_multisampled && image.dim != Dim::DimBuffer;
    if has("Offset") && (is_cube || !is_plain) {
        return false;
    }
    if has("Fetch") {
        return matches!(image.kind, ImageKind::Combined | ImageKind::Texture)
            && !is_cube
            && !image.is_shadow;
    }
    let is_wide_shadow = image.is_shadow && (is_cube || (has_layers && image.dim == Dim::Dim2D));
    let has_shadow_levels = since!("EXT_texture_shadow_lod").holds(dialect);
    let is_missing = (has("Proj") && (is_cube || has_layers))
        || (has("Lod") && (image.dim == Dim::DimRect || (is_wide_shadow && !has_shadow_levels)))
        || (has("Grad") && image.is_shadow && is_cube && has_layers)
        || (has("Gather") && !matches!(image.dim, Dim::Dim2D | Dim::DimCube | Dim::DimRect))
        || (name == "textureOffset" && is_wide_shadow && dialect.is_es && !has_shadow_levels);
    image.kind == ImageKind::Combined && is_plain && !is_missing
}

/// The overloads of a function for one kind of texture.
fn overloads(
    name: &str,
    ty: &Ty,
    image: ImageName,
    texel: &Ty,
    dialect: &Dialect,
) -> Vec<Vec<(Role, Ty)>> {
    let has = |word| name.contains(word);
    let (floats, ints) =
        (|lanes| Ty::lanes_of(Scalar::F32, lanes), |lanes| Ty::lanes_of(Scalar::I32, lanes));
    let lanes = image.sides() + u8::from(image.is_arrayed);
    let has_own_reference = image.is_shadow && (has("Gather") || lanes == 4);
    let coordinates = match (has("Proj"), image.is_shadow && !has_own_reference) {
        _ if has("Fetch") => vec![ints(lanes)],
        (true, false) if lanes < 3 => vec![floats(lanes + 1), floats(4)],
        (true, _) => vec![floats(4)],
        (false, true) => vec![floats((lanes + 1).max(3))],
        (false, false) => vec![floats(lanes)],
    };
    let rest = [
        (has_own_reference, Role::Reference, Ty::FLOAT),
        (has("Lod"), Role::Level, Ty::FLOAT),
        (has("Fetch") && image.has_levels(), Role::Level, Ty::INT),
        (image.is_multisampled, Role::Sample, Ty::INT),
        (has("Grad"), Role::GradientX, floats(image.sides())),
        (has("Grad"), Role::GradientY, floats(image.sides())),
        (has("Offset") && !has("Offsets"), Role::Offset, ints(image.sides())),
        (has("Clamp"), Role::Clamp, Ty::FLOAT),
    ];
    let mut rest: Vec<(Role, Ty)> =
        rest.into_iter().filter(|it| it.0).map(|(_, role, ty)| (role, ty)).collect();
    rest.extend(has("Offsets").then(|| (Role::Offsets, Ty::array(ints(2), Length::Fixed(4)))));
    rest.extend(has("sparse").then(|| (Role::Texel, texel.clone())));
    let lacks_bias = image.is_shadow
        && image.is_arrayed
        && image.dim != Dim::Dim1D
        && !since!("EXT_texture_shadow_lod").holds(dialect);
    let optional = if has("Gather") {
        (!image.is_shadow).then_some((Role::Component, Ty::INT))
    } else {
        let is_implicit =
            !has("Lod") && !has("Grad") && !has("Fetch") && stages::has_derivatives(dialect);
        (is_implicit && image.has_levels() && !lacks_bias).then_some((Role::Bias, Ty::FLOAT))
    };
    let mut all = Vec::new();
    for coordinates in coordinates {
        let required =
            [&[(Role::Image, ty.clone()), (Role::Coordinates, coordinates)], &rest[..]].concat();
        all.extend(optional.clone().map(|last| [&required[..], &[last]].concat()));
        all.push(required);
    }
    all
}

fn check_name(
    checker: &mut Checker,
    name: Word,
    argument: &Argument,
    image: ImageName,
) -> Outcome<()> {
    let text = name.text();
    if image.kind == ImageKind::Texture && image.dim != Dim::DimBuffer {
        since!("EXT_samplerless_texture_functions").require(
            checker,
            name.at,
            format_args!("`{text}` without a sampler"),
        )?;
    }
    if !is_old_name(text) {
        return Ok(());
    }
    if !checker.dialect.is_relaxed || since!(NEVER, 300).holds(&checker.dialect) {
        let words: String =
            ["Proj", "Lod", "Grad"].into_iter().filter(|word| text.contains(word)).collect();
        return checker.refuse(
            Problem::error(name.at, format!("`{text}` was removed from this version"))
                .help(format!("did you mean `texture{words}`?")),
        );
    }
    if checker.type_name(argument.ty()) != old_sampler(text) {
        return checker.fail(
            argument.at,
            format!(
                "`{text}` takes a `{}`, and this is a `{}`",
                old_sampler(text),
                checker.type_name(argument.ty())
            ),
        );
    }
    if checker.dialect.is_es && text.ends_with("Lod") && stages::is_in(&checker.dialect, FRAG) {
        let problem =
            Problem::error(name.at, format!("in GLSL ES 100, only a vertex shader has `{text}`"));
        return checker.refuse(problem.help(format!(
            "add `#extension GL_EXT_shader_texture_lod : require`, and call `{text}EXT`"
        )));
    }
    Ok(())
}

pub fn look_up(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let (text, dialect) = (name.text(), checker.dialect.clone());
    let image = image_argument(checker, name, &arguments, |image| takes(text, image, &dialect))?;
    check_name(checker, name, &arguments[0], image)?;
    let access = match () {
        () if text.contains("Fetch") => Access::Fetch,
        () if text.contains("Gather") => Access::Gather,
        () if text.contains("Proj") => Access::SampleProjected,
        () => Access::Sample,
    };
    let texel = if image.is_shadow && access != Access::Gather {
        Ty::FLOAT
    } else {
        Ty::Vector(image.texel, 4)
    };
    let overloads = overloads(text, arguments[0].ty(), image, &texel, &dialect);
    let parameter = |(role, ty): &(Role, Ty)| {
        if *role == Role::Texel { output(ty.clone()) } else { input(ty.clone()) }
    };
    let candidates: Vec<Vec<Param>> =
        overloads.iter().map(|overload| overload.iter().map(parameter).collect()).collect();
    let chosen = call::choose(checker, name, &arguments, &candidates)?;
    let call = Call::new(checker, name, arguments, &candidates[chosen], texel, at)?;
    let position = |role: Role| overloads[chosen].iter().position(|it| it.0 == role);

    let (handle, given) = (call.operand(checker, 0)?, call.operand(checker, 1)?);
    let mut optional = |role| position(role).map(|index| call.operand(checker, index)).transpose();
    let mut lookup = Lookup {
        access,
        reference: optional(Role::Reference)?,
        level: optional(Role::Level)?,
        sample: optional(Role::Sample)?,
        gradients: optional(Role::GradientX)?.zip(optional(Role::GradientY)?).map(<[_; 2]>::from),
        offset: optional(Role::Offset)?,
        min_level: optional(Role::Clamp)?,
        bias: optional(Role::Bias)?,
        is_sparse: position(Role::Texel).is_some(),
        ..Lookup::default()
    };
    if let Some(index) = position(Role::Offset) {
        check_offset(checker, &call, index, access)?;
    }
    lookup.offsets =
        position(Role::Offsets).map(|index| call.constant(checker, index)).transpose()?;
    if access == Access::Gather && !image.is_shadow {
        let component =
            position(Role::Component).map(|index| call.constant(checker, index)).transpose()?;
        if component.as_ref().and_then(|it| it.number()).is_some_and(|component| component > 3) {
            return checker.fail(at, "the component to gather must be from 0 to 3");
        }
        lookup.component = component.or(Some(Const::i32(0).into()));
    }
    let (needed, has) =
        (image.sides() + u8::from(image.is_arrayed), call.values[1].ty.components());
    if image.is_shadow && lookup.reference.is_none() {
        lookup.reference = Some(checker.code.extract(&given, needed.max(2).into()));
    }
    let lanes: Vec<u8> =
        (0..needed).chain((access == Access::SampleProjected).then_some(has - 1)).collect();
    let coordinates = checker.code.swizzle(&given, &lanes);
    let is_implicit = matches!(access, Access::Sample | Access::SampleProjected)
        && lookup.level.is_none()
        && lookup.gradients.is_none();
    if is_implicit && !stages::has_derivatives(&dialect) {
        // Without derivatives, the level is the first.
        let zero = Const::f32(0.0).into();
        lookup.level =
            Some(lookup.min_level.take().map_or(Const::f32(0.0).into(), |least| {
                checker.code.same(Op::FMax, &[&least, &zero])
            }));
    }

    let (value, code) = checker.code.look_up(&handle, &coordinates, &lookup);
    let precision = call.values[0].precision;
    checker.relax(&value, precision);
    let texel = Typed::value(call.result.clone(), value).with_precision(precision);
    match (position(Role::Texel), code) {
        (Some(index), Some(code)) => checker
            .output(&call.arguments[index], texel)
            .map(|()| Typed::value(Ty::INT, code).with_precision(Precision::High)),
        // The old comparisons give the result as a luminance.
        _ if text.starts_with("shadow") && !dialect.is_es => {
            let grey = checker.splat(texel, &Ty::Vector(Scalar::F32, 3), at)?;
            checker.construct_numeric(
                &Ty::Vector(Scalar::F32, 4),
                vec![grey, Typed::float(Scalar::F32, 1.0)],
                at,
            )
        }
        _ => Ok(texel),
    }
}

fn check_offset(checker: &mut Checker, call: &Call, index: usize, access: Access) -> Outcome<()> {
    let at = call.arguments[index].at;
    let Some(offset) = call.values[index].constant() else {
        let availability = if access == Access::Gather {
            since!(400, 320, "ARB_gpu_shader5 EXT_gpu_shader5 OES_gpu_shader5")
        } else {
            since!("EXT_texture_offset_non_const")
        };
        return availability.require(checker, at, "an offset that is not constant");
    };
    let mut lanes = (0..offset.ty.lanes())
        .filter_map(|lane| offset.part(lane).unwrap_or(offset.clone()).signed());
    if access != Access::Gather && lanes.any(|lane| !(-8..=7).contains(&lane)) {
        return checker.fail(at, "a texel offset must be from -8 to 7");
    }
    Ok(())
}
