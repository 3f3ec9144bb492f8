//! The variables of OpenGL's fixed pipeline, such as `gl_Vertex` and `gl_ModelViewMatrix`.
//!
//! Each is an ordinary input, output or loose uniform of its own name. OpenGL gives it its value,
//! and under any other API the host does.

use shadekiln_ir::{Global, GlobalData, Shared};
use spirv::StorageClass;

use super::layout::Packing;
use super::stages::{self, EVERY_STAGE, FRAG, Stages, VERT};
use super::{facts, words};
use crate::clike::ast::{TokenRange, Word};
use crate::clike::check::Checker;
use crate::clike::problem::{Outcome, Problem};
use crate::clike::qualifiers::{Flags, Precision, Qualifiers};
use crate::clike::token::Token;
use crate::clike::typed::{Form, Place, Typed};
use crate::clike::types::{Field, Length, Struct, Ty};

/// The name, the type, the storage and the stages. The lengths are the least that OpenGL promises.
struct Row(&'static str, &'static str, Flags, Stages);

#[rustfmt::skip]
static ROWS: &[Row] = &[
    Row("gl_Vertex", "vec4", Flags::IN, VERT),
    Row("gl_Normal", "vec3", Flags::IN, VERT),
    Row("gl_Color gl_SecondaryColor", "vec4", Flags::IN, VERT | FRAG),
    Row("gl_FrontColor gl_FrontSecondaryColor", "vec4", Flags::OUT, VERT),
    Row("gl_FogCoord", "float", Flags::IN, VERT),
    Row("gl_FogFragCoord", "float", Flags::IN, FRAG),
    Row("gl_FogFragCoord", "float", Flags::OUT, VERT),
    Row("gl_MultiTexCoord0 gl_MultiTexCoord1 gl_MultiTexCoord2 gl_MultiTexCoord3 gl_MultiTexCoord4 \
        gl_MultiTexCoord5 gl_MultiTexCoord6 gl_MultiTexCoord7", "vec4", Flags::IN, VERT),
    Row("gl_TexCoord", "vec4[]", Flags::IN, FRAG),
    Row("gl_TexCoord", "vec4[]", Flags::OUT, VERT),
    Row("gl_ModelViewMatrix gl_ProjectionMatrix gl_ModelViewProjectionMatrix \
        gl_ModelViewMatrixInverse gl_ProjectionMatrixInverse gl_ModelViewProjectionMatrixInverse \
        gl_ModelViewMatrixTranspose gl_ProjectionMatrixTranspose gl_ModelViewProjectionMatrixTranspose \
        gl_ModelViewMatrixInverseTranspose gl_ProjectionMatrixInverseTranspose \
        gl_ModelViewProjectionMatrixInverseTranspose", "mat4", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_TextureMatrix gl_TextureMatrixInverse gl_TextureMatrixTranspose gl_TextureMatrixInverseTranspose",
        "mat4[8]", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_NormalMatrix", "mat3", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_NormalScale", "float", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_ClipPlane", "vec4[6]", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_TextureEnvColor gl_EyePlaneS gl_EyePlaneT gl_EyePlaneR gl_EyePlaneQ gl_ObjectPlaneS gl_ObjectPlaneT \
        gl_ObjectPlaneR gl_ObjectPlaneQ", "vec4[8]", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_DepthRange", "DepthRangeParameters", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_Point", "PointParameters", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_Fog", "FogParameters", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_FrontMaterial gl_BackMaterial", "MaterialParameters", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_LightSource", "LightSourceParameters[8]", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_LightModel", "LightModelParameters", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_FrontLightModelProduct gl_BackLightModelProduct", "LightModelProducts", Flags::UNIFORM, EVERY_STAGE),
    Row("gl_FrontLightProduct gl_BackLightProduct", "LightProducts[8]", Flags::UNIFORM, EVERY_STAGE),
];

/// Each type stands before the fields that have it.
fn fields_of(name: &str) -> Option<&'static str> {
    Some(match name {
        "DepthRangeParameters" => "float near far diff",
        "PointParameters" => {
            "float size sizeMin sizeMax fadeThresholdSize distanceConstantAttenuation distanceLinearAttenuation distanceQuadraticAttenuation"
        }
        "FogParameters" => "vec4 color float density start end scale",
        "MaterialParameters" => "vec4 emission ambient diffuse specular float shininess",
        "LightSourceParameters" => {
            "vec4 ambient diffuse specular position halfVector vec3 spotDirection float spotExponent spotCutoff \
             spotCosCutoff constantAttenuation linearAttenuation quadraticAttenuation"
        }
        "LightModelParameters" => "vec4 ambient",
        "LightModelProducts" => "vec4 sceneColor",
        "LightProducts" => "vec4 ambient diffuse specular",
        _ => return None,
    })
}

fn type_named(name: &str) -> Ty {
    if let Some((element, length)) = name.split_once('[') {
        return Ty::array(
            type_named(element),
            length.trim_end_matches(']').parse().map_or(Length::Unsized, Length::Fixed),
        );
    }
    let Some(list) = fields_of(name) else { return words::builtin_type(name) };
    let (mut fields, mut ty) = (Vec::new(), Ty::FLOAT);
    for word in list.split_ascii_whitespace() {
        match words::numeric(word) {
            Some((next, _)) => ty = next,
            None => {
                let qualifiers = Qualifiers { precision: Precision::High, ..Qualifiers::default() };
                fields.push(Field {
                    name: Token::word(word),
                    ty: ty.clone(),
                    qualifiers,
                    member: fields.len() as u32,
                    bits: None,
                });
            }
        }
    }
    Ty::Struct(Shared::new(Struct::new(Token::word(name), name.into(), fields, None)))
}

/// Where a global stands among these, so that stages which use the same ones agree on their locations.
pub fn position(global: &Global) -> Option<usize> {
    if !global.name.starts_with("gl_") || global.is_builtin() {
        return None;
    }
    ROWS.iter()
        .flat_map(|row| row.0.split_ascii_whitespace())
        .position(|name| *name == *global.name)
}

pub fn find(checker: &mut Checker, name: Word) -> Outcome<Option<Typed>> {
    let text = name.text();
    let rows: Vec<&Row> =
        ROWS.iter().filter(|row| row.0.split_ascii_whitespace().any(|it| it == text)).collect();
    let Some(&&Row(_, ty, flags, in_stages)) =
        rows.iter().find(|row| stages::is_in(&checker.dialect, row.3)).or(rows.first())
    else {
        return Ok(None);
    };
    if !checker.dialect.is_relaxed || (checker.dialect.is_es && text != "gl_DepthRange") {
        let problem = Problem::error(
            name.at,
            format!("`{text}` is of OpenGL's fixed pipeline, which this version does not have"),
        );
        return checker.refuse(problem.help("declare a variable of your own in its place"));
    }
    stages::require(checker, in_stages, name.at, format_args!("`{text}`"))?;
    let mut ty = type_named(ty);
    let direction = if flags == Flags::IN { "in" } else { "out" };
    if let Some(size) =
        facts::get(checker, name.token, direction, text).and_then(|it| it.number("size"))
    {
        ty = Ty::array(ty.innermost().clone(), Length::Fixed(size));
    }
    let data = match flags {
        Flags::IN => GlobalData::new(text, StorageClass::Input, ty.ir()),
        // It takes the name that the next stage knows it by.
        Flags::OUT => GlobalData::new(text.replace("Front", ""), StorageClass::Output, ty.ir()),
        _ => {
            let stored = Packing::Std140.lay_out(&ty, false);
            GlobalData {
                decorations: stored.decorations,
                loose: true,
                ..GlobalData::new(text, StorageClass::Uniform, stored.ty)
            }
        }
    };
    let whole = Typed::place(ty, Place::of_global(&Global::new(data), flags - Flags::OUT))
        .with_precision(Precision::High);
    by_fields(checker, whole, name.at).map(Some)
}

/// An output cannot name OpenGL's own structs, so they are only ever read field by field.
fn by_fields(checker: &mut Checker, whole: Typed, at: TokenRange) -> Outcome<Typed> {
    if !matches!(whole.ty.innermost(), Ty::Struct(_)) {
        return Ok(whole);
    }
    let parts = checker.parts(&whole, at)?.into_iter().map(|part| by_fields(checker, part, at));
    Ok(Typed::new(whole.ty, Form::Parts(parts.collect::<Outcome<_>>()?)))
}
