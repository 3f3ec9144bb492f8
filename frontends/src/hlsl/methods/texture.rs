//! Sampling, gathering, loading and measuring textures and typed buffers.

use shadekiln_ir::{Const, Image, Op, Operand, Type};
use spirv::Dim;

use super::Method;
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::Checker;
use crate::clike::emit::image::{Access, Lookup, coordinate_lanes, has_levels, size_lanes};
use crate::clike::problem::Outcome;
use crate::clike::typed::{Form, Texel, Typed};
use crate::clike::types::{Object, ObjectKind, Scalar, Ty};
use crate::hlsl::convert;

pub fn image_of(object: &Object) -> &Image {
    object.content.image().expect("it is an image")
}

fn ints(lanes: u8) -> Ty {
    Ty::lanes_of(Scalar::I32, lanes)
}

fn floats(lanes: u8) -> Ty {
    Ty::lanes_of(Scalar::F32, lanes)
}

pub fn names(object: &Object) -> Vec<&'static str> {
    let image = image_of(object);
    if image.dim == Dim::DimSubpassData {
        return vec!["SubpassLoad"];
    }
    let mut names = vec!["GetDimensions"];
    names.extend((image.dim != Dim::DimCube).then_some("Load"));
    names.extend(image.multisampled.then_some("GetSamplePosition"));
    if !has_levels(image) {
        return names;
    }
    names.extend([
        "Sample",
        "SampleLevel",
        "SampleBias",
        "SampleGrad",
        "CalculateLevelOfDetail",
        "CalculateLevelOfDetailUnclamped",
    ]);
    if image.dim != Dim::Dim3D {
        names.extend([
            "SampleCmp",
            "SampleCmpLevelZero",
            "SampleCmpLevel",
            "SampleCmpBias",
            "SampleCmpGrad",
        ]);
    }
    if matches!(image.dim, Dim::Dim2D | Dim::DimCube) {
        names.extend(["Gather", "GatherRed", "GatherGreen", "GatherBlue", "GatherAlpha"]);
        names.extend([
            "GatherCmp",
            "GatherCmpRed",
            "GatherCmpGreen",
            "GatherCmpBlue",
            "GatherCmpAlpha",
        ]);
    }
    names
}

pub fn call(method: &mut Method) -> Outcome<Typed> {
    match method.text() {
        "Load" => load(method),
        "SubpassLoad" => subpass_load(method),
        "GetDimensions" => dimensions(method),
        "GetSamplePosition" => sample_position(method),
        name if name.starts_with("Calculate") => level_of_detail(method),
        name if name.starts_with("Gather") => gather(method),
        _ => sample(method),
    }
}

/// `texture[position]`, where `level` is what `.mips` or `.sample` selects.
pub fn texel(
    checker: &mut Checker,
    texture: Typed,
    position: Typed,
    level: Option<(Word, Typed)>,
    at: TokenRange,
) -> Outcome<Typed> {
    let object = texture.ty.as_object().expect("the caller saw an object");
    let Some(image) = object
        .content
        .image()
        .filter(|image| !matches!(image.dim, Dim::DimCube | Dim::DimSubpassData))
    else {
        return checker.fail(at, format!("`{}` cannot be indexed", object.name));
    };
    let mut selected = None;
    if let Some((selector, level)) = level {
        if !if selector.text() == "mips" { has_levels(image) } else { image.multisampled } {
            return checker
                .fail(selector.at, format!("`{}` has no `{}`", object.name, selector.token));
        }
        let level = convert::implicit(checker, level, &Ty::UINT, at)?;
        selected = Some(checker.operand(&level, at)?);
    }
    let position = convert::implicit(
        checker,
        position,
        &Ty::lanes_of(Scalar::U32, coordinate_lanes(image)),
        at,
    )?;
    let (ty, coordinates) = (object.element.clone(), checker.operand(&position, at)?);
    Ok(Typed::new(
        ty,
        Form::Texel(Box::new(Texel { image: texture, coordinates, level: selected, lanes: None })),
    ))
}

/// The texture with the sampler that is the first argument, and the coordinates after that.
fn sampled(method: &mut Method, compares: Option<bool>, lanes: u8) -> Outcome<(Operand, Operand)> {
    let (mut sampler, at) = (method.arguments[0].input(), method.arguments[0].at);
    let wanted = if compares == Some(true) { "SamplerComparisonState" } else { "SamplerState" };
    match sampler.ty.as_object().map(|object| object.kind) {
        Some(ObjectKind::Sampler { compares: given })
            if compares.is_none_or(|wanted| wanted == given) => {}
        Some(ObjectKind::Heap { holds_samplers: true }) => {
            let word = Word { token: crate::clike::token::Token::word(wanted), at };
            let ty = crate::hlsl::objects::object_type(method.checker, word, &[])?.0;
            sampler = convert::implicit(method.checker, sampler, &ty, at)?;
        }
        _ => {
            return method.checker.fail(
                at,
                format!(
                    "`{}` takes a `{wanted}`, and this is `{}`",
                    method.text(),
                    method.checker.type_name(&sampler.ty)
                ),
            );
        }
    }
    if compares == Some(true) && !image_of(method.object).texel.is_float() {
        return method.checker.fail(method.word().at, "only a texture of floats can be compared");
    }
    let coordinates = method.input(1, &floats(lanes))?;
    let (image, sampler) = (
        method.checker.object_value(method.receiver, method.at)?,
        method.checker.object_value(&sampler, at)?,
    );
    Ok((method.checker.code.with_sampler(&image, &sampler), coordinates))
}

/// Does the access, and gives the residency to the argument at `status` if there is one.
fn look_up(
    method: &mut Method,
    image: &Operand,
    coordinates: &Operand,
    mut lookup: Lookup,
    status: usize,
) -> Outcome<Operand> {
    lookup.is_sparse = status < method.arguments.len();
    let (lanes, code) = method.checker.code.look_up(image, coordinates, &lookup);
    if let Some(code) = code {
        let code = method.checker.code.bitcast(&code, &Type::u32());
        method.output(status, code)?;
    }
    Ok(lanes)
}

/// The first lanes of what an image gave, as a value of `ty`.
fn result(method: &mut Method, lanes: &Operand, ty: Ty) -> Typed {
    let lanes = method.checker.code.first_lanes(lanes, ty.components());
    let value = method.checker.texel_value(lanes, ty.scalar().expect("a texel is made of numbers"));
    Typed::value(ty, value)
}

fn is_zero(value: &Operand) -> bool {
    value.constant().is_some_and(|constant| *constant == Const::splat(&constant.ty, 0))
}

fn sample(method: &mut Method) -> Outcome<Typed> {
    let (image, name) = (image_of(method.object), method.text());
    let (compares, sides) = (name.contains("Cmp"), image.dimensions() as u8);
    let variant = name.trim_start_matches("Sample").trim_start_matches("Cmp");
    let own = match variant {
        "Grad" => 2,
        "Bias" | "Level" => 1,
        _ => 0,
    };
    let (has_offset, has_clamp) = (image.dim != Dim::DimCube, !variant.starts_with("Level"));
    let (first, optional) =
        (2 + usize::from(compares), usize::from(has_offset) + usize::from(has_clamp));
    method.expect(first + own, optional, 1)?;

    let mut lookup = Lookup {
        reference: compares.then(|| method.input(2, &Ty::FLOAT)).transpose()?,
        ..Lookup::default()
    };
    match variant {
        "Grad" => {
            lookup.gradients = Some([
                method.input(first, &floats(sides))?,
                method.input(first + 1, &floats(sides))?,
            ])
        }
        "Bias" => lookup.bias = Some(method.input(first, &Ty::FLOAT)?),
        "Level" => lookup.level = Some(method.input(first, &Ty::FLOAT)?),
        "LevelZero" => lookup.level = Some(Const::f32(0.0).into()),
        _ => {}
    }
    let (mut next, count) = (first + own, method.arguments.len());
    if has_offset && next < count {
        let offset = method.input(next, &ints(sides))?;
        lookup.offset = Some(method.checker.constant_offset(offset, method.arguments[next].at))
            .filter(|offset| !is_zero(offset));
        next += 1;
    }
    if has_clamp && next < count {
        // A clamp at level zero changes nothing, and would need a feature of the device.
        lookup.min_level = Some(method.input(next, &Ty::FLOAT)?).filter(|level| !is_zero(level));
    }
    let (sampled, coordinates) = sampled(method, Some(compares), coordinate_lanes(image))?;
    let lanes = look_up(method, &sampled, &coordinates, lookup, first + own + optional)?;
    Ok(result(method, &lanes, if compares { Ty::FLOAT } else { method.object.element.clone() }))
}

fn gather(method: &mut Method) -> Outcome<Typed> {
    let (image, name) = (image_of(method.object), method.text());
    let compares = name.contains("Cmp");
    let channel =
        ["Red", "Green", "Blue", "Alpha"].iter().position(|channel| name.ends_with(channel));
    let first = 2 + usize::from(compares);
    let offsets = match method.arguments.len().saturating_sub(first) {
        _ if image.dim == Dim::DimCube => 0,
        4.. if channel.is_some() => 4,
        _ => 1,
    };
    method.expect(first, offsets, 1)?;
    if compares && channel.is_some_and(|channel| channel > 0) {
        return method.only_in_direct3d("comparing another channel than red");
    }
    let mut lookup = Lookup { access: Access::Gather, ..Lookup::default() };
    if compares {
        lookup.reference = Some(method.input(2, &Ty::FLOAT)?);
    } else {
        lookup.component = Some(Const::i32(channel.unwrap_or(0) as i32).into());
    }
    let mut gathers = Vec::new();
    for turn in 0..offsets.max(1) {
        if offsets > 0 && first < method.arguments.len() {
            lookup.offset =
                Some(method.input(first + turn, &ints(2))?).filter(|offset| !is_zero(offset));
        }
        let (sampled, coordinates) = sampled(method, Some(compares), coordinate_lanes(image))?;
        gathers.push(look_up(
            method,
            &sampled,
            &coordinates,
            lookup.clone(),
            if turn == 0 { first + offsets } else { usize::MAX },
        )?);
    }
    // With four offsets, each lane comes from a gather of its own. SPIR-V's `ConstOffsets` takes
    // other texels than Direct3D does.
    let ty = method.checker.code.type_of(&gathers[0]);
    if offsets == 4 {
        gathers = (0..)
            .zip(&gathers)
            .map(|(lane, gather)| method.checker.code.extract(gather, lane))
            .collect();
    }
    let lanes = method.checker.code.construct(&ty, gathers);
    Ok(result(
        method,
        &lanes,
        Ty::Vector(method.object.element.scalar().expect("a texel is made of numbers"), 4),
    ))
}

fn load(method: &mut Method) -> Outcome<Typed> {
    let image = image_of(method.object);
    let (lanes, required) = (coordinate_lanes(image), 1 + usize::from(image.multisampled));
    let has_offset = !method.object.is_writable && image.dim != Dim::DimBuffer;
    method.expect(required, usize::from(has_offset), 1)?;
    let mut lookup = Lookup { access: Access::Fetch, ..Lookup::default() };
    let mut coordinates = method.input(0, &ints(lanes + u8::from(has_levels(image))))?;
    if has_levels(image) {
        lookup.level = Some(method.checker.code.swizzle(&coordinates, &[lanes]));
        coordinates = method.checker.code.first_lanes(&coordinates, lanes);
    }
    if image.multisampled {
        lookup.sample = Some(method.input(1, &Ty::INT)?);
    }
    if has_offset && method.arguments.len() > required {
        // Added to the coordinates, an offset need not be constant.
        let mut parts = vec![method.input(required, &ints(image.dimensions() as u8))?];
        parts.extend(image.arrayed.then(|| Const::i32(0).into()));
        let offset = method.checker.code.construct(&ints(lanes).ir(), parts);
        coordinates = method.checker.code.same(Op::IAdd, &[&coordinates, &offset]);
    }
    let value = method.checker.object_value(method.receiver, method.at)?;
    let lanes = look_up(method, &value, &coordinates, lookup, required + usize::from(has_offset))?;
    Ok(result(method, &lanes, method.object.element.clone()))
}

fn subpass_load(method: &mut Method) -> Outcome<Typed> {
    let is_multisampled = image_of(method.object).multisampled;
    method.expect(usize::from(is_multisampled), 0, 0)?;
    let lookup = Lookup {
        access: Access::Fetch,
        sample: is_multisampled.then(|| method.input(0, &Ty::INT)).transpose()?,
        ..Lookup::default()
    };
    let image = method.checker.object_value(method.receiver, method.at)?;
    let lanes =
        look_up(method, &image, &Const::splat(&ints(2).ir(), 0).into(), lookup, usize::MAX)?;
    Ok(result(method, &lanes, method.object.element.clone()))
}

fn level_of_detail(method: &mut Method) -> Outcome<Typed> {
    method.expect(2, 0, 0)?;
    let (sampled, coordinates) = sampled(method, None, image_of(method.object).dimensions() as u8)?;
    let both =
        method.checker.code.op(Op::ImageQueryLod, &floats(2).ir(), &[&sampled, &coordinates]);
    Ok(Typed::value(
        Ty::FLOAT,
        method.checker.code.extract(&both, method.text().ends_with("Unclamped").into()),
    ))
}

fn dimensions(method: &mut Method) -> Outcome<Typed> {
    let shape = image_of(method.object);
    let sides = usize::from(size_lanes(shape));
    let takes_level = has_levels(shape) && method.arguments.len() > sides;
    let count = sides + if takes_level { 2 } else { usize::from(shape.multisampled) };
    method.expect_count(count, count)?;
    let level = if takes_level { method.input(0, &Ty::UINT)? } else { Const::u32(0).into() };
    let image = method.checker.object_value(method.receiver, method.at)?;
    let size = method.checker.code.image_size(&image, &level, &Type::u32());
    for side in 0..sides {
        let length = method.checker.code.swizzle(&size, &[side as u8]);
        method.output(usize::from(takes_level) + side, length)?;
    }
    if count > sides {
        let op = if takes_level { Op::ImageQueryLevels } else { Op::ImageQuerySamples };
        let last = method.checker.code.op(op, &Type::u32(), &[&image]);
        method.output(count - 1, last)?;
    }
    Ok(Typed::VOID)
}

/// Direct3D's standard patterns, in sixteenths of a pixel. That of `n` samples starts at index `n`.
const SAMPLE_POSITIONS: [[i8; 2]; 32] = [
    [0, 0],
    [0, 0],
    [4, 4],
    [-4, -4],
    [-2, -6],
    [6, -2],
    [-6, 2],
    [2, 6],
    [1, -3],
    [-1, 3],
    [5, 1],
    [-3, -5],
    [-5, 5],
    [-7, -1],
    [3, 7],
    [7, -7],
    [1, 1],
    [-1, -3],
    [-3, 2],
    [4, -1],
    [-5, -2],
    [2, 5],
    [5, 3],
    [3, -5],
    [-2, 6],
    [0, -7],
    [-4, -6],
    [-6, 4],
    [-8, 0],
    [7, -4],
    [6, 7],
    [-7, -8],
];

fn sample_position(method: &mut Method) -> Outcome<Typed> {
    method.expect(1, 0, 0)?;
    let (sample, image) =
        (method.input(0, &Ty::UINT)?, method.checker.object_value(method.receiver, method.at)?);
    let (code, point) = (&mut method.checker.code, floats(2).ir());
    let count = code.op(Op::ImageQuerySamples, &Type::u32(), &[&image]);
    let (exists, index) =
        (code.test(Op::ULessThan, &[&sample, &count]), code.same(Op::IAdd, &[&count, &sample]));
    let index = code.same(Op::BitwiseAnd, &[&index, &Const::u32(31).into()]);
    let index = code.select(&exists, &index, &Const::u32(0).into());
    let positions = SAMPLE_POSITIONS.map(|sides| {
        Const::composite(&point, sides.map(|side| Const::f32(f32::from(side) / 16.0)).into())
    });
    let table =
        code.spill_for_reading(&Const::composite(&point.array(32), positions.into()).into());
    let position = code.access(&table, &[index], &point);
    Ok(Typed::value(floats(2), code.load(&position)))
}
