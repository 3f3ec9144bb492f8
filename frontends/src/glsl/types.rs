//! Turns the syntax of a type into the type, with its qualifiers and its precision.

use shadekiln_ir::{Const, Operand, Shared, Type, TypeKind};
use spirv::{ImageFormat, StorageClass};

use super::extensions::since;
use super::qualifiers::{self, Sites};
use super::stages::{self, FRAG};
use super::words::{self, ImageKind, ImageName, Opaque};
use super::{facts, hints};
use crate::clike::ast::{
    BaseType, Decl, Declarator, Dimensions, Path, StructDecl, TypeExpr, TypeOrValue, Word,
};
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::entity::Meaning;
use crate::clike::problem::{Outcome, Problem, Reported};
use crate::clike::qualifiers::{Flags, Precision, Qualifiers};
use crate::clike::token::Token;
use crate::clike::types::{Field, Length, Object, ObjectKind, Scalar, Struct, Ty};

/// The longest name that GLSL ES has.
const NAME_LENGTH: usize = 1024;

/// Checks that the author may declare this name.
pub fn check_name(checker: &mut Checker, name: Word) -> Outcome<()> {
    if name.text().starts_with("gl_") && !since!("EXT_spirv_intrinsics").holds(&checker.dialect) {
        return checker.fail(name.at, "names that start with `gl_` are reserved");
    }
    if checker.dialect.version == 100 && name.text().contains("__") {
        return checker.fail(name.at, "in GLSL ES 100, names with `__` are reserved");
    }
    if name.text().len() > NAME_LENGTH {
        return checker.refuse(Problem::limit(name.at, "the length of this name", NAME_LENGTH));
    }
    Ok(())
}

/// The type of a declaration.
pub fn resolve(checker: &mut Checker, syntax: &TypeExpr) -> Outcome<(Ty, Qualifiers)> {
    let mut qualifiers = qualifiers::evaluate(checker, syntax)?;
    let ty = unqualified(checker, syntax, &qualifiers)?;
    let key = precision_key(&ty);
    let is_stated =
        syntax.qualifiers.iter().any(|word| matches!(word.text(), "lowp" | "mediump" | "highp"));
    match key {
        None if is_stated && !ty.innermost().scalar().is_some_and(|it| it != Scalar::Bool) => {
            return checker
                .fail(syntax.at, format!("`{}` has no precision", checker.type_name(&ty)));
        }
        Some(key) if !is_stated => {
            qualifiers.precision = default_precision(&checker.dialect, key);
            if qualifiers.precision == Precision::Unstated {
                let problem =
                    Problem::error(syntax.at, format!("`{key}` has no default precision here"));
                checker.report(problem.help(format!("add `precision highp {key};` before it")));
                // Once is enough.
                set_default_precision(checker, key, Precision::High);
            }
        }
        _ => {}
    }
    Ok((ty, qualifiers))
}

/// The name that a `precision` statement for this type has.
pub fn precision_key(ty: &Ty) -> Option<&str> {
    match ty.innermost() {
        Ty::Object(object)
            if matches!(
                object.kind,
                ObjectKind::Image { .. } | ObjectKind::Sampler { .. } | ObjectKind::AtomicCounter
            ) =>
        {
            Some(&object.name)
        }
        other => match other.scalar()? {
            Scalar::F32 => Some("float"),
            Scalar::I32 | Scalar::U32 => Some("int"),
            _ => None,
        },
    }
}

fn default_precision(dialect: &Dialect, key: &str) -> Precision {
    if let Some((_, precision)) = dialect.default_precisions.iter().find(|it| it.0.text() == key) {
        return *precision;
    }
    match key {
        _ if !dialect.is_es => Precision::High,
        "float" if stages::is_in(dialect, FRAG) => Precision::Unstated,
        "int" if stages::is_in(dialect, FRAG) => Precision::Medium,
        "float" | "int" | "atomic_uint" | "sampler" | "samplerShadow" => Precision::High,
        "sampler2D" | "samplerCube" | "texture2D" | "textureCube" => Precision::Low,
        _ => Precision::Unstated,
    }
}

pub fn set_default_precision(checker: &mut Checker, key: &str, precision: Precision) {
    if default_precision(&checker.dialect, key) != precision {
        checker.change_dialect(|dialect| {
            dialect.default_precisions.retain(|it| it.0.text() != key);
            dialect.default_precisions.push((Token::word(key), precision));
        });
    }
}

/// A type that needs no precision, as that of a constructor.
pub fn unqualified(
    checker: &mut Checker,
    syntax: &TypeExpr,
    qualifiers: &Qualifiers,
) -> Outcome<Ty> {
    let base = match &syntax.base {
        BaseType::Named(path) => named(checker, path, qualifiers)?,
        BaseType::Struct(definition) => structure(checker, definition).inspect_err(|_| {
            definition.name.iter().for_each(|name| checker.declare_broken(name.word));
        })?,
        BaseType::Enum(_) | BaseType::Absent => {
            return checker.fail(syntax.at, "this needs a type");
        }
    };
    if let Some((_, at)) = syntax.dimensions.first() {
        since!(120, 300).require(checker, *at, "an array as a type")?;
    }
    with_dimensions(checker, base, &syntax.dimensions)
}

pub fn with_dimensions(checker: &mut Checker, element: Ty, dimensions: &Dimensions) -> Outcome<Ty> {
    let Some((_, at)) = dimensions.last() else { return Ok(element) };
    if dimensions.len() > 1 || element.as_array().is_some() {
        since!(430, 310, "ARB_arrays_of_arrays").require(checker, *at, "an array of arrays")?;
    }
    checker.with_dimensions(element, dimensions)
}

fn named(checker: &mut Checker, path: &Path, qualifiers: &Qualifiers) -> Outcome<Ty> {
    let name = path.word();
    match checker.find(name.token).pop() {
        Some(Meaning::Type(ty, _)) => return Ok(ty),
        Some(Meaning::Broken) => return Err(Reported),
        Some(_) => return checker.fail(name.at, format!("`{}` is not a type", name.token)),
        None => {}
    }
    if let Some((ty, availability)) = words::numeric(name.text()) {
        return availability
            .require(checker, name.at, format_args!("`{}`", name.token))
            .map(|()| ty);
    }
    let Some(opaque) = words::opaque(name.text()) else {
        return Err(checker.unknown(name, "type "));
    };
    opaque.availability().require(checker, name.at, format_args!("`{}`", name.token))?;
    let mut format = ImageFormat::Unknown;
    if let Some((stated, text)) = qualifiers::format(qualifiers) {
        let bits = if text.starts_with("r64") { 64 } else { 32 };
        let texel = if text.ends_with('i') {
            Scalar::int(bits, !text.ends_with("ui"))
        } else {
            Scalar::F32
        };
        if !matches!(opaque, Opaque::Image(image) if image.kind == ImageKind::Storage && image.texel == texel)
        {
            return checker
                .fail(name.at, format!("`{}` cannot have the format `{text}`", name.token));
        }
        format = stated;
    }
    if let Opaque::Image(
        image @ ImageName { kind: ImageKind::Combined, dim: spirv::Dim::DimBuffer, .. },
    ) = opaque
        && checker.dialect.has_plain_texel_buffers
    {
        return Ok(Ty::object(
            ImageName { kind: ImageKind::Texture, ..image }.object(name.text(), format),
        ));
    }
    match opaque.ty(name.text(), format) {
        Some(ty) => Ok(ty),
        None => {
            parameterized(checker, name, opaque, path.last.arguments.as_deref().unwrap_or_default())
        }
    }
}

/// A cooperative matrix, a cooperative vector or a tensor.
fn parameterized(
    checker: &mut Checker,
    name: Word,
    opaque: Opaque,
    arguments: &[TypeOrValue],
) -> Outcome<Ty> {
    let [TypeOrValue::Type(element), rest @ ..] = arguments else {
        return checker.fail(name.at, format!("`{}` needs the type of its components", name.token));
    };
    let element = unqualified(checker, element, &Qualifiers::default())?;
    let mut shown = format!("{}<{}", name.token, checker.type_name(&element));
    let mut numbers = Vec::new();
    for argument in rest {
        let TypeOrValue::Value(expression) = argument else {
            return checker.fail(name.at, "only the first argument is a type");
        };
        let value = checker.unevaluated(|checker| checker.value(expression))?;
        let Some(constant) = value.constant().filter(|_| matches!(value.ty, Ty::INT | Ty::UINT))
        else {
            return checker.fail(expression.at, "this must be a constant integer");
        };
        shown += &format!(", {}", shadekiln_ir::layout::default_count(constant));
        numbers.push(constant.bits().map_or(constant.clone(), |bits| Const::u32(bits as u32)));
    }
    let with_count = |opcode, count: &Const| TypeKind::Opaque {
        opcode,
        operands: vec![Operand::Type(element.ir()), count.clone().into()],
    };
    let (kind, content) = match (opaque, &numbers[..]) {
        _ if !element.is_scalar() || (element == Ty::BOOL && !matches!(opaque, Opaque::Tensor)) => {
            return checker
                .fail(name.at, format!("the components of `{}` must be numbers", name.token));
        }
        (Opaque::CooperativeMatrix, [scope, rows, columns, usage]) => {
            let [scope, rows, columns, usage] = [scope, rows, columns, usage].map(Const::clone);
            (
                ObjectKind::Cooperative,
                TypeKind::CooperativeMatrix { element: element.ir(), scope, rows, columns, usage },
            )
        }
        (Opaque::CooperativeVector, [count]) => {
            (ObjectKind::Cooperative, with_count(spirv::Op::TypeVectorIdEXT, count))
        }
        (Opaque::Tensor, [rank]) => {
            (ObjectKind::Tensor, with_count(spirv::Op::TypeTensorARM, rank))
        }
        _ => {
            return checker
                .fail(name.at, format!("`{}` has the wrong number of arguments", name.token));
        }
    };
    let class = if kind == ObjectKind::Tensor {
        StorageClass::UniformConstant
    } else {
        StorageClass::Function
    };
    Ok(Ty::object(Object { element, class, ..Object::new(shown + ">", kind, Type::new(content)) }))
}

fn structure(checker: &mut Checker, syntax: &StructDecl) -> Outcome<Ty> {
    let fields = fields(
        checker,
        syntax.members.as_deref().unwrap_or_default(),
        &mut |checker, syntax, name, field| {
            qualifiers::allow(
                checker,
                syntax,
                Flags::PRECISE,
                Sites::empty(),
                "a member of a struct",
            )?;
            if matches!(syntax.base, BaseType::Struct(_)) && checker.dialect.version > 110 {
                return checker.fail(syntax.at, "a struct cannot be defined inside another");
            }
            if field.ty.is_unsized() {
                return checker.fail(name.at, "an array in a struct needs a size");
            }
            check_name(checker, name)
        },
    )?;
    let name = syntax.name.as_ref().map(|name| name.word);
    let (token, path) = name.map_or((Token::NOTHING, ""), |name| (name.token, name.text()));
    let ty = Ty::Struct(Shared::new(Struct::new(token, path.into(), fields, None)));
    checker.check_size(&ty, name.unwrap_or(syntax.keyword).at)?;
    if let Some(name) = name {
        check_name(checker, name)?;
        checker.declare(name, Meaning::Type(ty.clone(), Qualifiers::default()))?;
    }
    Ok(ty)
}

type CheckField<'a> = &'a mut dyn FnMut(&mut Checker, &TypeExpr, Word, &mut Field) -> Outcome<()>;

/// The members of a struct or a block. `check` applies the rules in which those differ.
pub fn fields(checker: &mut Checker, members: &[Decl], check: CheckField) -> Outcome<Vec<Field>> {
    let mut fields: Vec<Field> = Vec::new();
    let mut names = rustc_hash::FxHashSet::default();
    for member in members {
        let Decl::Variables(syntax, declarators) = member else { continue };
        let (base, qualifiers) = resolve(checker, syntax)?;
        if declarators.is_empty() {
            return checker.fail(syntax.at, "this member has no name");
        }
        for declarator in declarators {
            let name = declarator.name.word();
            if let Some(value) = &declarator.initializer {
                return checker.fail(value.at, "a member cannot have an initial value");
            }
            if !names.insert(name.token) {
                return checker
                    .fail(name.at, format!("the member `{}` is declared twice", name.token));
            }
            let ty = of_declarator(checker, &base, declarator)?;
            let mut field = Field {
                name: name.token,
                ty,
                qualifiers: qualifiers.clone(),
                member: fields.len() as u32,
                bits: None,
            };
            check(checker, syntax, name, &mut field)?;
            fields.push(field);
        }
    }
    Ok(fields)
}

pub fn of_declarator(checker: &mut Checker, base: &Ty, declarator: &Declarator) -> Outcome<Ty> {
    if *base == Ty::Void {
        return checker
            .fail(declarator.name.word().at, "only the result of a function can be `void`");
    }
    with_dimensions(checker, base.clone(), &declarator.dimensions)
}

/// Gives an array with no size the one that the unit implies for it, once that is known.
pub fn with_implied_size(checker: &mut Checker, name: Word, ty: Ty) -> Outcome<Ty> {
    let Some(array) = ty.as_array().filter(|_| ty.is_unsized()) else { return Ok(ty) };
    if array.element.is_unsized() {
        return checker.fail(name.at, "only the first size of an array can be left out");
    }
    if checker.dialect.is_es && !since!("EXT_nonuniform_qualifier").holds(&checker.dialect) {
        return checker.fail(name.at, "this array needs a size");
    }
    let Some(size) =
        facts::get(checker, name.token, "var", name.text()).and_then(|known| known.number("size"))
    else {
        facts::note_size(checker, "var", name.text(), 1);
        return Ok(ty);
    };
    let sized = Ty::array(array.element.clone(), Length::Fixed(size));
    checker.check_size(&sized, name.at)?;
    Ok(sized)
}

/// Whether one can stand for the other with no conversion. The format of an image does not count,
/// nor whether a buffer reference was complete where it was named.
pub fn is_same(first: &Ty, second: &Ty) -> bool {
    match (first, second) {
        _ if first == second => true,
        (Ty::Array(first), Ty::Array(second)) => {
            first.length == second.length
                && first.element.innermost().as_object().is_some()
                && is_same(&first.element, &second.element)
        }
        (Ty::Object(first), Ty::Object(second)) => first.name == second.name,
        (Ty::Reference(first), Ty::Reference(second)) => first.name == second.name,
        _ => false,
    }
}

pub fn object_kind(ty: &Ty) -> Option<ObjectKind> {
    ty.innermost().as_object().map(|object| object.kind)
}

pub fn is_storage_image(ty: &Ty) -> bool {
    ImageName::of(ty.innermost()).is_some_and(|image| image.kind == ImageKind::Storage)
}

/// Reports a name that nothing declares, in the terms of what the author may have had in mind.
pub fn unknown_name(checker: &mut Checker, name: Word, what: &str) -> Reported {
    let Some(replacement) = hints::fixed_function(name.text()) else {
        return checker.unknown(name, what);
    };
    let problem = Problem::unsupported(
        name.at,
        format!("`{}` needs OpenGL's own state, which no other API has", name.token),
    );
    checker.report(problem.help(replacement))
}

/// A buffer reference that was only announced where it was named, with its block if that is known here.
pub fn completed(checker: &Checker, ty: &Ty) -> Ty {
    let mut known =
        checker.entities(Token::REFERENCES).filter_map(|entity| match &entity.meaning {
            Meaning::Type(complete, _) if is_same(complete, ty) => Some(complete.clone()),
            _ => None,
        });
    known.next().unwrap_or_else(|| ty.clone())
}
