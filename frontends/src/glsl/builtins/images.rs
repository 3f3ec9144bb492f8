//! The functions that load and store texels, and those that ask about a texture or an image.

use shadekiln_ir::{Const, Global, GlobalData, Op, Operand};
use spirv::{Capability, Decoration, Dim};

use super::call::Call;
use super::textures::image_argument;
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::{Argument, Checker};
use crate::clike::emit::image::{Access, Lookup};
use crate::clike::entity::Param;
use crate::clike::problem::Outcome;
use crate::clike::qualifiers::Flags;
use crate::clike::typed::{Form, Typed};
use crate::clike::types::{Scalar, Ty};
use crate::glsl::extensions::since;
use crate::glsl::overloads::{input, output};
use crate::glsl::stages;
use crate::glsl::words::{self, ImageKind, ImageName};

pub fn query(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let text = name.text();
    let image = image_argument(checker, name, &arguments, |image| {
        let is_of_kind = if text.starts_with("image") {
            image.kind == ImageKind::Storage
        } else {
            matches!(image.kind, ImageKind::Combined | ImageKind::Texture)
        };
        match text {
            "textureSize" | "imageSize" => is_of_kind,
            "textureSamples" | "imageSamples" => is_of_kind && image.is_multisampled,
            "textureQueryLevels" => image.has_levels(),
            _ => image.has_levels() && image.kind == ImageKind::Combined,
        }
    })?;
    if image.kind == ImageKind::Texture && image.dim != Dim::DimBuffer {
        since!("EXT_samplerless_texture_functions").require(
            checker,
            name.at,
            format_args!("`{text}` without a sampler"),
        )?;
    }
    let sides = if image.dim == Dim::DimCube { 2 } else { image.sides() };
    let (op, result, second) = match text {
        "textureSize" | "imageSize" => {
            let size = Ty::lanes_of(Scalar::I32, sides + u8::from(image.is_arrayed));
            if image.has_levels() {
                (Op::ImageQuerySizeLod, size, Some(Ty::INT))
            } else {
                (Op::ImageQuerySize, size, None)
            }
        }
        "textureSamples" | "imageSamples" => (Op::ImageQuerySamples, Ty::INT, None),
        "textureQueryLevels" => (Op::ImageQueryLevels, Ty::INT, None),
        _ if !stages::has_derivatives(&checker.dialect) => {
            return checker.fail(
                name.at,
                format!("`{text}` needs derivatives, which this stage does not have"),
            );
        }
        _ => (
            Op::ImageQueryLod,
            Ty::Vector(Scalar::F32, 2),
            Some(Ty::lanes_of(Scalar::F32, image.sides())),
        ),
    };
    let parameters =
        [Some(arguments[0].ty().clone()), second].into_iter().flatten().map(input).collect();
    let call = Call::among(checker, name, arguments, &[parameters], result, at)?;
    let mut operands = call.all_operands(checker)?;
    if op != Op::ImageQueryLod {
        operands[0] = checker.code.without_sampler(&operands[0]);
    }
    Ok(call.emit(checker, op, operands))
}

/// The image, the coordinates and the sample, as far as this kind of image has them.
pub fn texel_parameters(ty: &Ty, image: ImageName) -> Vec<Param> {
    // A cube is addressed as an array of faces.
    let lanes = (image.sides() + u8::from(image.is_arrayed)).min(3);
    let coordinates = (image.kind != ImageKind::Subpass).then(|| Ty::lanes_of(Scalar::I32, lanes));
    [Some(ty.clone()), coordinates, image.is_multisampled.then_some(Ty::INT)]
        .into_iter()
        .flatten()
        .map(input)
        .collect()
}

/// Checks an image against its `readonly` and `writeonly`.
pub fn check_access(
    checker: &mut Checker,
    image: &Argument,
    reads: bool,
    writes: bool,
) -> Outcome<()> {
    let has = |decoration, flag| match &image.value.form {
        Form::Resource(global, _) => global.decorations.has(decoration),
        Form::Parameter(_, id) => checker
            .frame
            .as_ref()
            .and_then(|frame| frame.signature.parameters.get((u32::MAX - id) as usize))
            .is_some_and(|it| it.qualifiers.is(flag)),
        _ => false,
    };
    if writes && has(Decoration::NonWritable, Flags::READ_ONLY) {
        return checker.fail(image.at, "this image is `readonly`, so it cannot be changed");
    }
    if reads && has(Decoration::NonReadable, Flags::WRITE_ONLY) {
        return checker.fail(image.at, "this image is `writeonly`, so it cannot be read");
    }
    Ok(())
}

fn subpass_coordinates() -> Operand {
    Const::splat(&Scalar::I32.ir(2), 0).into()
}

/// `imageLoad`, `imageStore`, `subpassLoad` and their like.
pub fn access(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let text = name.text();
    let (is_store, is_sparse, has_level) =
        (text.contains("Store"), text.starts_with("sparse"), text.contains("Lod"));
    let kind = if text == "subpassLoad" { ImageKind::Subpass } else { ImageKind::Storage };
    let image = image_argument(checker, name, &arguments, |image| {
        image.kind == kind && !(has_level && image.is_multisampled)
    })?;
    check_access(checker, &arguments[0], !is_store, is_store)?;
    let texel = Ty::Vector(image.texel, 4);
    let mut parameters = texel_parameters(arguments[0].ty(), image);
    parameters.extend(has_level.then(|| input(Ty::INT)));
    let last = parameters.len();
    parameters.extend(
        is_store.then(|| input(texel.clone())).or(is_sparse.then(|| output(texel.clone()))),
    );
    let call = Call::among(checker, name, arguments, &[parameters], texel, at)?;

    let operands = call.operands(checker, 0..last)?;
    let coordinates =
        if kind == ImageKind::Subpass { subpass_coordinates() } else { operands[1].clone() };
    let (sample, level) = (
        image.is_multisampled.then(|| operands[last - 1].clone()),
        has_level.then(|| operands[last - 1].clone()),
    );
    checker
        .declared
        .needs
        .features
        .capabilities
        .extend(has_level.then_some(Capability::ImageReadWriteLodAMD));
    let lookup = Lookup { access: Access::Fetch, sample, level, is_sparse, ..Lookup::default() };
    if is_store {
        let value = call.operand(checker, last)?;
        checker.code.write_texel(&operands[0], &coordinates, &value, &lookup);
        return Ok(Typed::VOID);
    }
    let (value, code) = checker.code.look_up(&operands[0], &coordinates, &lookup);
    let precision = call.values[0].precision.of(&call.result);
    checker.relax(&value, precision);
    let texel = Typed::value(call.result.clone(), value).with_precision(precision);
    match code {
        Some(code) => checker
            .output(&call.arguments[last], texel)
            .map(|()| Checker::full_precision(Typed::value(Ty::INT, code))),
        None => Ok(texel),
    }
}

/// `fragmentFetchAMD` and `fragmentMaskFetchAMD`.
pub fn fetch_fragment(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let image = image_argument(checker, name, &arguments, |image| {
        image.is_multisampled && matches!(image.kind, ImageKind::Combined | ImageKind::Subpass)
    })?;
    let is_mask = name.text().contains("Mask");
    let mut parameters =
        texel_parameters(arguments[0].ty(), ImageName { is_multisampled: false, ..image });
    parameters.extend((!is_mask).then(|| input(Ty::UINT)));
    let call = Call::among(
        checker,
        name,
        arguments,
        &[parameters],
        if is_mask { Ty::UINT } else { Ty::Vector(image.texel, 4) },
        at,
    )?;
    let mut operands = call.all_operands(checker)?;
    operands[0] = checker.code.without_sampler(&operands[0]);
    if image.kind == ImageKind::Subpass {
        operands.insert(1, subpass_coordinates());
    }
    Ok(call.emit_opaque(
        checker,
        if is_mask { spirv::Op::FragmentMaskFetchAMD } else { spirv::Op::FragmentFetchAMD },
        operands,
    ))
}

/// The functions of `GL_QCOM_image_processing`.
pub fn process(
    checker: &mut Checker,
    name: Word,
    arguments: Vec<Argument>,
    at: TokenRange,
) -> Outcome<Typed> {
    let matching = "sampler2D uvec2 sampler2D uvec2 uvec2";
    let (opcode, forms, marked): (_, &[&str], &[usize]) = match name.text() {
        "textureWeightedQCOM" => (
            spirv::Op::ImageSampleWeightedQCOM,
            &["sampler2D vec2 sampler2DArray", "sampler2D vec2 sampler1DArray"],
            &[2],
        ),
        "textureBoxFilterQCOM" => (spirv::Op::ImageBoxFilterQCOM, &["sampler2D vec2 vec2"], &[]),
        "textureBlockMatchSSDQCOM" => (spirv::Op::ImageBlockMatchSSDQCOM, &[matching], &[0, 2]),
        _ => (spirv::Op::ImageBlockMatchSADQCOM, &[matching], &[0, 2]),
    };
    let candidates: Vec<Vec<Param>> = forms
        .iter()
        .map(|form| form.split(' ').map(words::builtin_type).map(input).collect())
        .collect();
    let call = Call::among(checker, name, arguments, &candidates, Ty::Vector(Scalar::F32, 4), at)?;
    let operands = call.all_operands(checker)?;
    for &index in marked {
        let Some(texture) = checker.code.origin_of(&operands[index]) else {
            return checker
                .fail(call.arguments[index].at, "this must be a uniform, and no parameter");
        };
        let decoration = if index == 2 && marked.len() == 1 {
            Decoration::WeightTextureQCOM
        } else {
            Decoration::BlockMatchTextureQCOM
        };
        // For an element of an array, the validator looks for the mark on the element's address.
        if let Some(address) = checker.code.address_of(&operands[index]) {
            checker.code.decorate(&address, decoration);
        }
        let marked = Global::new(GlobalData {
            decorations: texture.decorations.with(decoration, &[]),
            ..GlobalData::clone(&texture)
        });
        checker.declared.needs.replacements.push((texture, marked));
    }
    Ok(call.emit_opaque(checker, opcode, operands))
}
