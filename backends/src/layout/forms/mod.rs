//! The form in which each stage declares what it shares with the others.
//!
//! Vulkan matches stages by binding and location. OpenGL wants equal names, blocks, precisions and
//! interpolation, and the hosts of all text targets find resources by name.

mod merge;
mod names;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shadekiln_ir::{Declaration, Global, GlobalData, Name, Placement, Stage, Type, TypeKind};
use spirv::{Decoration, StorageClass};

use self::merge::{merge_blocks, merge_plain};
pub use self::merge::{same_shape, with_innermost};
use self::names::{Names, with_names};
use super::signature::{two_interpolations, variables};
use super::{Clash, Member, Resource, Side, interpolation};
use crate::Target;

/// A global, and what is declared in its place.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Form {
    pub old: Global,
    pub placement: Placement,
    pub new: Global,
    /// For each member of a block that has grown, its position now. Empty if none has moved.
    pub members: Vec<u32>,
}

/// The forms that differ from their declarations, each with its shader.
#[derive(Default)]
struct Forms(Vec<(usize, Form)>);

impl Forms {
    fn add(&mut self, shader: usize, old: &Declaration, new: Global, members: Vec<u32>) {
        if old.global != new {
            let form = Form { old: old.global.clone(), placement: old.placement, new, members };
            self.0.push((shader, form));
        }
    }
}

fn is_opengl(target: Target) -> bool {
    matches!(target, Target::Gl | Target::Essl)
}

pub(super) fn agree(
    members: &[Member],
    resources: &[Resource],
    boundaries: &[Vec<Side>],
) -> Result<Vec<(usize, Form)>, Clash> {
    let (target, mut forms) = (members[0].options.target, Forms::default());
    if boundaries.is_empty() {
        return Ok(Vec::new());
    }
    let mut names = Names::default();
    if is_opengl(target) {
        loose_uniforms(members, &mut names, &mut forms);
    }
    if !matches!(target, Target::Spirv | Target::Glsl) {
        for (number, resource) in resources.iter().enumerate() {
            names.keep(resource, number);
        }
        for (number, resource) in resources.iter().enumerate() {
            one_resource(resource, number, is_opengl(target), &mut names, &mut forms);
        }
    }
    names.keep_pipeline_ends(members);
    for sides in boundaries {
        varyings(members, sides, &mut names, &mut forms)?;
    }
    Ok(forms.0)
}

/// OpenGL has one uniform for each name, with one precision.
fn loose_uniforms(members: &[Member], names: &mut Names, forms: &mut Forms) {
    let mut by_name = BTreeMap::<&Name, Vec<(usize, Declaration)>>::new();
    for member in members {
        for declaration in member.interface.globals.iter().filter(|it| it.global.loose) {
            let same = by_name.entry(&declaration.global.name).or_default();
            if !same.iter().any(|it| it.0 == member.shader && it.1 == *declaration) {
                same.push((member.shader, declaration.clone()));
            }
        }
    }
    for (name, declarations) in by_name {
        names.keep_fixed(name);
        if !is_alike_by_shader(&declarations)
            && let Some(merged) = merge_plain(declarations.iter().map(|it| &it.1.global))
        {
            for (shader, declaration) in &declarations {
                forms.add(*shader, declaration, merged.clone(), Vec::new());
            }
        }
    }
}

/// Whether each shader has the same forms, as when they come from one header.
fn is_alike_by_shader(declarations: &[(usize, Declaration)]) -> bool {
    declarations.iter().all(|(_, declaration)| {
        let has_it = |shader: usize| {
            declarations.iter().any(|it| it.0 == shader && it.1.global == declaration.global)
        };
        declarations.iter().all(|other| has_it(other.0))
    })
}

fn one_resource(
    resource: &Resource,
    number: usize,
    is_opengl: bool,
    names: &mut Names,
    forms: &mut Forms,
) {
    let declarations = &resource.declarations;
    let globals: Vec<&Global> = declarations.iter().map(|it| &it.1.global).collect();
    if is_opengl && !is_alike_by_shader(declarations) {
        let merged = match resource.global.content.innermost().is_block() {
            true => merge_blocks(&globals),
            false => {
                merge_plain(globals.iter().copied()).map(|it| (it, vec![Vec::new(); globals.len()]))
            }
        };
        let Some((merged, positions)) = merged else {
            // The stages read the same bytes in different ways, so each keeps a block of its own.
            for (shader, declaration) in declarations {
                let renamed = names.for_shader(&declaration.global, resource, number, *shader);
                forms.add(*shader, declaration, renamed, Vec::new());
            }
            return;
        };
        let merged = names.for_resource(&merged, resource, number);
        let merged = names.with_free_members(&merged, number);
        for ((shader, declaration), positions) in declarations.iter().zip(positions) {
            forms.add(*shader, declaration, merged.clone(), positions);
        }
        return;
    }
    let named = names.for_resource(globals[0], resource, number);
    for (shader, declaration) in declarations {
        let mut renamed = with_names(&declaration.global, &named.name, names::block_name(&named));
        if is_opengl {
            renamed = names.with_free_members(&renamed, number);
        }
        forms.add(*shader, declaration, renamed, Vec::new());
    }
}

/// One varying of one stage.
struct End<'a> {
    member: usize,
    side: Side,
    declaration: &'a Declaration,
}

impl End<'_> {
    fn ty(&self) -> &Type {
        self.declaration.global.varying_type(self.side.1)
    }

    fn is_input(&self) -> bool {
        self.side.2 == StorageClass::Input
    }

    /// Its interpolation and that of its members.
    fn interpolation(&self) -> Vec<shadekiln_ir::Decorations> {
        let members = self.ty().innermost().members().iter().map(|it| &it.decorations);
        members.chain([&self.declaration.global.decorations]).map(interpolation).collect()
    }

    /// The variable with this type for each vertex.
    fn retyped(&self, ty: &Type) -> GlobalData {
        let global = &self.declaration.global;
        let content = match &global.content.kind {
            TypeKind::Array { length, .. } if global.is_per_vertex_array(self.side.1) => {
                Type::new(TypeKind::Array { element: ty.clone(), length: length.clone() })
            }
            _ => ty.clone(),
        };
        GlobalData { pointer: content.pointer(global.class), content, ..(**global).clone() }
    }
}

/// The varyings of a boundary, by their location and component.
fn ends<'a>(members: &[Member<'a>], sides: &[Side]) -> BTreeMap<(u32, u32), Vec<End<'a>>> {
    let mut all = BTreeMap::<_, Vec<End>>::new();
    for side in sides {
        for (member, declaration) in variables(members, *side) {
            if declaration.global.is_varying() {
                all.entry(place(declaration, side.1)).or_default().push(End {
                    member,
                    side: *side,
                    declaration,
                });
            }
        }
    }
    all
}

fn place(declaration: &Declaration, stage: Stage) -> (u32, u32) {
    let location = declaration.locations(stage).first().map_or(0, |range| range.start);
    (location, declaration.global.decorations.word(Decoration::Component).unwrap_or(0))
}

pub(super) fn places_varyings(members: &[Member], boundaries: &[Vec<Side>]) -> bool {
    let sides = boundaries.iter().flatten().filter(|_| is_opengl(members[0].options.target));
    let mut all = sides.flat_map(|side| variables(members, *side));
    all.any(|(_, it)| it.global.is_varying() && !it.placement.automatic)
}

fn varyings(
    members: &[Member],
    sides: &[Side],
    names: &mut Names,
    forms: &mut Forms,
) -> Result<(), Clash> {
    let target = members[0].options.target;
    for ((location, _), ends) in ends(members, sides) {
        let outputs: Vec<&End> = ends.iter().filter(|it| !it.is_input()).collect();
        let Some(first) = outputs.first() else { continue };
        let named = is_opengl(target)
            .then(|| names.for_varying(&first.declaration.global, location, sides));
        for end in &ends {
            // A stage may read the first lanes of a vector. Only Direct3D takes it as it is.
            let is_narrow = end.is_input()
                && end.ty().scalar() == first.ty().scalar()
                && first.ty().is_vector()
                && end.ty().lanes() < first.ty().lanes()
                && !end.ty().is_matrix()
                && outputs.iter().all(|output| output.ty() == first.ty());
            let ty = if is_narrow && target != Target::Hlsl { first.ty() } else { end.ty() };
            let mut new = Global::new(end.retyped(ty));
            if let Some(named) = &named {
                new = as_read(end, &ends)?.unwrap_or(new);
                if !first.ty().is_block() {
                    new = with_names(&new, &named.name, None);
                } else if end.ty().is_block() {
                    // An array of blocks needs an instance name, which the other stage may lack.
                    let instance = if named.name.is_empty() || new.name.is_empty() {
                        &new.name
                    } else {
                        &named.name
                    };
                    new = with_names(&new, instance, names::block_name(named));
                }
            }
            forms.add(end.side.0, end.declaration, new, Vec::new());
        }
    }
    Ok(())
}

/// An output with the members and the interpolation that the next stage reads it with.
fn as_read(output: &End, ends: &[End]) -> Result<Option<Global>, Clash> {
    let is_reader = |end: &&End| {
        end.is_input() && (merge::same_shape(end.ty(), output.ty()) || output.ty().is_vector())
    };
    let readers: Vec<&End> = ends.iter().filter(is_reader).collect();
    let Some(first) = readers.first().filter(|_| !output.is_input()) else { return Ok(None) };
    let agreeing = readers.iter().find(|it| it.interpolation() == output.interpolation());
    if let Some(other) = readers.iter().find(|it| it.interpolation() != first.interpolation()) {
        // The permutations differ, which is fine where the earlier stage's differ with them.
        let is_stated = |reader: &&End| {
            ends.iter().any(|it| !it.is_input() && it.interpolation() == reader.interpolation())
        };
        if !readers.iter().all(is_stated) {
            let [first, other] = [first, other].map(|it| (it.member, &it.declaration.global));
            return Err(two_interpolations(first, other));
        }
    }
    let reader = agreeing.unwrap_or(first);
    let ty = if output.ty().is_vector() {
        output.ty().clone()
    } else {
        merge::named_like(output.ty(), reader.ty())
    };
    let mut data = output.retyped(&ty);
    data.decorations =
        merge::interpolated_like(&data.decorations, &reader.declaration.global.decorations);
    Ok(Some(Global::new(data)))
}

/// A version of OpenGL that has no locations links by name, so the name has to tell the location.
pub(super) fn alone(member: Member) -> Vec<Form> {
    let lacks_locations = match (member.options.target, member.options.version) {
        (Target::Gl, Some(version)) => version < 410,
        (Target::Essl, Some(version)) => version < 310,
        _ => false,
    };
    let mut forms = Forms::default();
    for stage in
        member.interface.entry_points.iter().map(|it| it.stage()).filter(|_| lacks_locations)
    {
        for class in [StorageClass::Input, StorageClass::Output] {
            if names::is_pipeline_end(stage, class) {
                continue;
            }
            for (_, declaration) in variables(&[member], (member.shader, stage, class)) {
                let global = &declaration.global;
                if global.is_varying() && !declaration.placement.automatic {
                    let name = match place(declaration, stage) {
                        (location, 0) => format!("location{location}"),
                        (location, component) => format!("location{location}_{component}"),
                    };
                    // A geometry shader has both sides, and they cannot share names.
                    let is_middle = stage != Stage::Vertex && stage != Stage::Fragment;
                    if !is_middle && !global.content.innermost().is_block() {
                        forms.add(
                            0,
                            declaration,
                            with_names(global, &name.into(), None),
                            Vec::new(),
                        );
                    }
                }
            }
        }
    }
    forms.0.into_iter().map(|(_, form)| form).collect()
}
