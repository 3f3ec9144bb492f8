//! Inputs and outputs, flattened to one scalar or vector at each location.

use std::collections::BTreeMap;

use shadekiln_ir::{Declaration, Decorations, Global, Result, Stage, Type};
use spirv::{BuiltIn, Decoration};

use super::barrier::is_group_builtin;
use super::{Writer, at};
use crate::layout::{Key, Leaf, Signatures, elements, leaves};
use crate::text::{Expr, Index, Pointer};

fn interpolation(decorations: &Decorations, ty: &Type) -> String {
    let has = |decoration| decorations.has(decoration);
    let kind = if has(Decoration::NoPerspective) { "linear" } else { "perspective" };
    match () {
        () if has(Decoration::Flat) || !ty.is_float() => " @interpolate(flat)".into(),
        () if has(Decoration::Sample) => format!(" @interpolate({kind}, sample)"),
        () if has(Decoration::Centroid) => format!(" @interpolate({kind}, centroid)"),
        () if has(Decoration::NoPerspective) => " @interpolate(linear)".into(),
        () => String::new(),
    }
}

/// The leaves that share each location and blend source.
fn by_location(leaves: &[Leaf]) -> BTreeMap<(u32, u32), Vec<&Leaf>> {
    let mut shared = BTreeMap::<_, Vec<_>>::new();
    for leaf in leaves.iter().filter(|leaf| leaf.builtin().is_none()) {
        shared.entry((leaf.location, leaf.blend_source())).or_default().push(leaf);
    }
    shared
}

fn builtin_input(builtin: BuiltIn, stage: Stage) -> Option<(&'static str, Type)> {
    let (word, words) = (Type::u32(), Type::u32().vector(3));
    Some(match (stage, builtin) {
        (Stage::Vertex, BuiltIn::VertexIndex) => ("vertex_index", word),
        (Stage::Vertex, BuiltIn::InstanceIndex) => ("instance_index", word),
        (Stage::Fragment, BuiltIn::FragCoord) => ("position", Type::f32().vector(4)),
        (Stage::Fragment, BuiltIn::FrontFacing) => ("front_facing", Type::bool()),
        (Stage::Fragment, BuiltIn::SampleId) => ("sample_index", word),
        (Stage::Fragment, BuiltIn::SampleMask) => ("sample_mask", word),
        (Stage::Fragment, BuiltIn::PrimitiveId) => ("primitive_index", word),
        (Stage::Compute, BuiltIn::LocalInvocationId) => ("local_invocation_id", words),
        (Stage::Compute, BuiltIn::LocalInvocationIndex) => ("local_invocation_index", word),
        (Stage::Compute, BuiltIn::GlobalInvocationId) => ("global_invocation_id", words),
        (Stage::Compute, BuiltIn::WorkgroupId) => ("workgroup_id", words),
        (Stage::Compute, BuiltIn::NumWorkgroups) => ("num_workgroups", words),
        _ => return None,
    })
}

/// A sample mask is the first element of an array.
fn first_element(leaf: &Leaf) -> Pointer {
    let pointer = Pointer::to_leaf(leaf, None);
    if leaf.ty.is_array() { pointer.step(Index::Constant(0)) } else { pointer }
}

impl Writer<'_, '_> {
    /// `members` has a bit for each member that is used. Unused built-ins are left out.
    pub(super) fn leaves(&mut self, declaration: &Declaration, members: u64) -> Result<Vec<Leaf>> {
        let mut leaves = leaves(declaration, self.plan().stage, members)?;
        leaves.retain(|leaf| leaf.is_used || leaf.builtin().is_none());
        if leaves.iter().any(|leaf| leaf.is_used && leaf.has(Decoration::PerVertexKHR)) {
            return Err(self.unsupported("an input for each vertex"));
        }
        Ok(leaves)
    }

    /// The name and the type of the field that holds these leaves, and its declaration.
    fn field(
        &mut self,
        sharing: &[&Leaf],
        attribute: &str,
        signatures: &Signatures,
    ) -> Result<(String, Type, String)> {
        let first = sharing[0];
        let side = (self.plan().stage, first.global.class);
        // WebGPU links two stages only if they agree on the type and the interpolation.
        let shared =
            signatures.get(&side).and_then(|all| all.iter().find(|it| it.key == Key::of(first)));
        let element =
            shared.cloned().unwrap_or_else(|| elements(sharing.iter().copied()).remove(0));
        let ty = element.ty;
        if ty.is_bool() {
            return Err(self.unsupported("a boolean varying"));
        }
        let name = match first.decorations.word(Decoration::Index) {
            Some(1..) => "second_source".into(),
            _ => format!("location{}", first.location),
        };
        let is_varying = (side.0 == Stage::Vertex) == (side.1 == spirv::StorageClass::Output);
        let interpolation =
            if is_varying { interpolation(&element.decorations, &ty) } else { String::new() };
        let (location, type_name) = (first.location, self.value_type(&ty)?);
        let text = format!("@location({location}){attribute}{interpolation} {name}: {type_name}");
        Ok((name, ty, text))
    }

    /// It is a parameter of its own, since a struct is only as uniform as all of its fields.
    pub(super) fn group_builtin(
        &mut self,
        global: &Global,
        parameters: &mut Vec<String>,
    ) -> Result<Expr> {
        let known = global.builtin().and_then(|builtin| builtin_input(builtin, self.plan().stage));
        let (attribute, ty) = known.ok_or_else(|| self.unsupported("a workgroup in this stage"))?;
        let name = self.linked(attribute);
        let parameter = format!("@builtin({attribute}) {name}: {}", self.value_type(&ty)?);
        if !parameters.contains(&parameter) {
            parameters.push(parameter);
        }
        self.fit(name.expr(), &ty, &global.content)
    }

    /// Fills the input variables from `input` and further parameters, and gives its fields.
    pub(super) fn read_inputs(
        &mut self,
        leaves: &[Leaf],
        signatures: &Signatures,
        input: &Expr,
        parameters: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let (mut fields, stage) = (Vec::new(), self.plan().stage);
        for sharing in by_location(leaves).values().filter(|it| it.iter().any(|leaf| leaf.is_used))
        {
            let field = self.field(sharing, "", signatures);
            let (name, ty, text) = field.map_err(at(&sharing[0].global))?;
            fields.push(text);
            for leaf in sharing.iter().filter(|leaf| leaf.is_used) {
                let (own, mut value) = (&leaf.ty, input.clone().dot(&name));
                if own.lanes() != ty.lanes() {
                    value = value.swizzle(leaf.component()..leaf.component() + own.lanes());
                }
                let value = self.reinterpret(value, &own.with_scalar(ty.scalar()), own)?;
                self.store_memory(&Pointer::to_leaf(leaf, None), value)?;
            }
        }
        for (leaf, builtin) in leaves.iter().filter_map(|leaf| Some((leaf, leaf.builtin()?))) {
            if is_group_builtin(&leaf.global) {
                let value = self.group_builtin(&leaf.global, parameters)?;
                self.store_memory(&Pointer::to_leaf(leaf, None), value)?;
                continue;
            }
            let missing = || self.unsupported(format_args!("the built-in input {builtin:?}"));
            let (name, ty) =
                builtin_input(builtin, stage).ok_or_else(missing).map_err(at(&leaf.global))?;
            if builtin == BuiltIn::PrimitiveId {
                self.writer.need("primitive_index");
            }
            let field = format!("@builtin({name}) {name}: {}", self.value_type(&ty)?);
            if !fields.contains(&field) {
                fields.push(field);
            }
            let target = first_element(leaf);
            let value = self.fit(input.clone().dot(name), &ty, &target.ty)?;
            self.store_memory(&target, value)?;
        }
        Ok(fields)
    }

    /// Copies the output variables into `output`, and gives the fields that it must have.
    pub(super) fn write_outputs(
        &mut self,
        leaves: &[Leaf],
        signatures: &Signatures,
        output: &Expr,
    ) -> Result<Vec<String>> {
        let (mut fields, is_vertex) = (Vec::new(), self.plan().stage == Stage::Vertex);
        let shared = by_location(leaves);
        let blends = shared.keys().any(|(_, source)| *source != 0);
        if blends {
            let types: Vec<_> = shared.values().map(|it| &it[0].ty).collect();
            if !shared.keys().eq(&[(0, 0), (0, 1)]) || types[0] != types[1] {
                return Err(
                    self.unsupported("blending from two sources that differ or have company")
                );
            }
            self.writer.need("dual_source_blending");
        }
        for ((_, source), sharing) in &shared {
            let attribute = if blends { format!(" @blend_src({source})") } else { String::new() };
            let field = self.field(sharing, &attribute, signatures);
            let (name, ty, text) = field.map_err(at(&sharing[0].global))?;
            fields.push(text);
            for leaf in sharing {
                let (own, target) = (&leaf.ty, output.clone().dot(&name));
                let value = self.load_memory(&Pointer::to_leaf(leaf, None))?;
                if *own == ty {
                    self.assign(target, value);
                    continue;
                }
                // WGSL cannot assign to several lanes at once.
                for lane in 0..own.lanes() {
                    let part =
                        self.reinterpret(value.lane(own, lane), own.scalar(), ty.scalar())?;
                    self.assign(target.lane(&ty, leaf.component() + lane), part);
                }
            }
        }
        for leaf in leaves.iter().filter(|leaf| leaf.builtin().is_some()) {
            fields.extend(self.write_builtin(leaf, output).map_err(at(&leaf.global))?);
        }
        if is_vertex && !leaves.iter().any(|leaf| leaf.builtin() == Some(BuiltIn::Position)) {
            fields.push("@builtin(position) position: vec4f".into());
        }
        Ok(fields)
    }

    fn write_builtin(&mut self, leaf: &Leaf, output: &Expr) -> Result<Option<String>> {
        let mut source = first_element(leaf);
        let (name, ty) = match leaf.builtin().expect("it is a built-in") {
            // Only 1 can be stored in it, which is what WebGPU draws.
            BuiltIn::PointSize => return Ok(None),
            BuiltIn::Position => ("position", Type::f32().vector(4)),
            BuiltIn::FragDepth => ("frag_depth", Type::f32()),
            BuiltIn::SampleMask => ("sample_mask", Type::u32()),
            BuiltIn::ClipDistance if leaf.ty.part_count().is_some_and(|it| it <= 8) => {
                self.writer.need("clip_distances");
                source = Pointer::to_leaf(leaf, None);
                ("clip_distances", source.ty.clone())
            }
            other => return Err(self.unsupported(format_args!("the built-in output {other:?}"))),
        };
        let value = self.load_memory(&source)?;
        let value = self.convert(value, &source.ty, &ty)?;
        self.assign(output.clone().dot(name), value);
        let is_invariant = name == "position" && leaf.decorations.has(Decoration::Invariant);
        let invariant = if is_invariant { " @invariant" } else { "" };
        Ok(Some(format!("@builtin({name}){invariant} {name}: {}", self.value_type(&ty)?)))
    }
}
