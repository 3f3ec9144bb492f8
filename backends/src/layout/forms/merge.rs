//! Makes one declaration from those that several stages have of one thing.

use shadekiln_ir::{
    Decorations, FingerprintSet, Global, GlobalData, Member, Type, TypeKind, layout,
};
use spirv::Decoration;

use crate::layout::interpolation;

/// Whether two types hold the same values, whatever their parts are called.
pub fn same_shape(a: &Type, b: &Type) -> bool {
    a == b
        || match (&a.kind, &b.kind) {
            (TypeKind::Array { element: x, .. }, TypeKind::Array { element: y, .. }) => {
                layout::default_length(a) == layout::default_length(b) && same_shape(x, y)
            }
            (TypeKind::Struct { members: x, .. }, TypeKind::Struct { members: y, .. }) => {
                x.len() == y.len() && x.iter().zip(y).all(|(x, y)| same_shape(&x.ty, &y.ty))
            }
            (TypeKind::Pointer { .. }, TypeKind::Pointer { .. }) => true,
            _ => a.kind == b.kind,
        }
}

/// A promise holds only if both stages make it, and a demand if either does.
fn merge_decorations(a: &Decorations, b: &Decorations) -> Decorations {
    use Decoration::{Coherent, NonReadable, NonWritable, RelaxedPrecision, Restrict, Volatile};
    let is_promise = |it| matches!(it, RelaxedPrecision | NonWritable | NonReadable | Restrict);
    let demands = b.retain(|it| matches!(it, Coherent | Volatile));
    a.retain(|it| !is_promise(it) || b.has(it)).union(&demands)
}

/// The first with its names, if the second lies in memory just as it does.
fn merge_members(a: &Member, b: &Member) -> Option<Member> {
    let is_alike = a.offset() == b.offset()
        && (!a.ty.innermost().is_matrix()
            || a.matrix_stride() == b.matrix_stride() && a.is_row_major() == b.is_row_major());
    if !is_alike {
        return None;
    }
    let decorations = merge_decorations(&a.decorations, &b.decorations);
    Some(Member { name: a.name.clone(), ty: merge_types(&a.ty, &b.ty)?, decorations })
}

fn merge_types(a: &Type, b: &Type) -> Option<Type> {
    let kind = match (&a.kind, &b.kind) {
        _ if a == b => return Some(a.clone()),
        (TypeKind::Array { element: x, length }, TypeKind::Array { element: y, .. })
            if layout::default_length(a) == layout::default_length(b)
                && a.stride() == b.stride() =>
        {
            TypeKind::Array { element: merge_types(x, y)?, length: length.clone() }
        }
        (TypeKind::Struct { name, members: x }, TypeKind::Struct { members: y, .. })
            if x.len() == y.len() =>
        {
            let members = x.iter().zip(y).map(|(x, y)| merge_members(x, y));
            TypeKind::Struct { name: name.clone(), members: members.collect::<Option<_>>()? }
        }
        _ => return None,
    };
    Some(Type::decorated(kind, a.decorations.clone()))
}

pub fn retyped(global: &Global, content: Type) -> GlobalData {
    GlobalData { pointer: content.pointer(global.class), content, ..(**global).clone() }
}

/// The type with another under its arrays.
pub fn with_innermost(ty: &Type, innermost: Type) -> Type {
    let TypeKind::Array { element, length } = &ty.kind else { return innermost };
    let kind =
        TypeKind::Array { element: with_innermost(element, innermost), length: length.clone() };
    Type::decorated(kind, ty.decorations.clone())
}

/// One declaration for uniforms or textures of one shape.
pub fn merge_plain<'a>(mut globals: impl Iterator<Item = &'a Global>) -> Option<Global> {
    let mut merged = globals.next()?.clone();
    for other in globals {
        let mut data = retyped(&merged, merge_types(&merged.content, &other.content)?);
        data.decorations = merge_decorations(&merged.decorations, &other.decorations);
        if other.content == data.content {
            data.initializer = data.initializer.or_else(|| other.initializer.clone());
        }
        if data.content != merged.content && data.initializer.is_some() {
            return None;
        }
        merged = Global::new(data);
    }
    Some(merged)
}

/// The block that holds the members of all these, and where each one's members are in it. There
/// is none if two members overlap.
pub fn merge_blocks(globals: &[&Global]) -> Option<(Global, Vec<Vec<u32>>)> {
    let (first, mut members) = (globals[0], Vec::<Member>::new());
    let mut decorations = first.decorations.clone();
    for global in globals {
        if layout::default_length(&global.content) != layout::default_length(&first.content) {
            return None;
        }
        decorations = merge_decorations(&decorations, &global.decorations);
        for member in global.content.innermost().members() {
            match members.iter_mut().find(|known| known.offset() == member.offset()) {
                Some(known) => *known = merge_members(known, member)?,
                None => members.push(member.clone()),
            }
        }
    }
    members.sort_by_key(Member::offset);
    for pair in members.windows(2) {
        let is_open = matches!(pair[0].ty.kind, TypeKind::Array { length: None, .. });
        let end = pair[0].offset()?.saturating_add(layout::size(&pair[0].ty, &pair[0].decorations));
        if is_open || end > pair[1].offset()? {
            return None;
        }
    }
    let mut taken = FingerprintSet::default();
    for member in &mut members {
        while !taken.insert(shadekiln_ir::Fingerprint::of(&member.name)) {
            member.name = format!("{}_{}", member.name, member.offset()?).into();
        }
    }
    let positions = |global: &&Global| {
        let own = global.content.innermost().members().iter();
        let position =
            |member: &Member| members.iter().position(|it| it.offset() == member.offset());
        own.filter_map(position).map(|position| position as u32).collect()
    };
    let positions = globals.iter().map(positions).collect();
    let block = first.content.innermost();
    let TypeKind::Struct { name, .. } = &block.kind else { return None };
    let block = Type::decorated(
        TypeKind::Struct { name: name.clone(), members },
        block.decorations.clone(),
    );
    let data = retyped(first, with_innermost(&first.content, block));
    Some((Global::new(GlobalData { decorations, ..data }), positions))
}

/// An output's decorations with the interpolation of the input that reads it.
pub fn interpolated_like(output: &Decorations, input: &Decorations) -> Decorations {
    let own = interpolation(output);
    output.retain(|it| !own.has(it)).union(&interpolation(input))
}

/// An output's type with the names and the interpolation that an input of the same shape has.
pub fn named_like(output: &Type, input: &Type) -> Type {
    let kind = match (&output.kind, &input.kind) {
        (TypeKind::Array { element, length }, TypeKind::Array { element: other, .. }) => {
            TypeKind::Array { element: named_like(element, other), length: length.clone() }
        }
        (TypeKind::Struct { members, .. }, TypeKind::Struct { name, members: others }) => {
            let members = members.iter().zip(others).map(|(own, other)| Member {
                name: other.name.clone(),
                ty: named_like(&own.ty, &other.ty),
                decorations: interpolated_like(&own.decorations, &other.decorations),
            });
            TypeKind::Struct { name: name.clone(), members: members.collect() }
        }
        _ => return output.clone(),
    };
    Type::decorated(kind, output.decorations.clone())
}
