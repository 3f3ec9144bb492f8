//! The inputs and outputs of a stage that are the author's own.

use std::fmt::Write;

use shadekiln_ir::{
    Declaration, Decorations, Global, GlslVersion, Placement, Result, Stage, Type,
    layout::locations,
};
use spirv::{Decoration, StorageClass};

use super::block::layout;
use super::global::Stated;
use super::legacy::FIRST_MODERN;
use super::{Writer, feature};
use crate::text::Section;

impl Writer<'_, '_> {
    pub(super) fn declare_varying(
        &mut self,
        declaration: &Declaration,
        stated: Stated,
    ) -> Result<()> {
        let Declaration { global, placement: Placement { location, automatic, .. } } = declaration;
        if self.is_taken_apart(global) {
            // These versions have no locations, so their hosts choose them or ask for them.
            let is_old = |it: GlslVersion| it.number < if it.es { 310 } else { 140 };
            let is_from_old = self.plan().source.is_some_and(is_old);
            let is_open = match global.class {
                StorageClass::Input => *automatic && is_from_old,
                _ => {
                    *automatic
                        && self.is_before(FIRST_MODERN)
                        && (is_from_old || stated.has_one_color)
                }
            };
            return self.declare_leaves(
                global,
                &mut Vec::new(),
                &global.content,
                &global.decorations,
                location.filter(|_| !is_open),
            );
        }
        if self.is_es100() {
            return self.declare_es100_varying(global, &[], &global.content, &global.decorations);
        }
        let stage = self.plan().stage;
        // Without Vulkan, stages agree by name on what their author did not place.
        let is_placed = stated.locations
            && (stated.all_locations || !automatic)
            && (!self.is_block(global) || self.try_need(feature::MEMBER_LOCATIONS));
        let mut items = self.slot(location.filter(|_| is_placed), &global.decorations)?;
        let ty = global.varying_type(stage);
        let outer = if global.is_per_vertex_array(stage) { "[]" } else { "" };
        if ty.is_array() && !outer.is_empty() {
            self.need(feature::NESTED_ARRAYS)?;
        }
        let storage = self.varying_storage(global)?;
        if ty.innermost().is_struct() {
            self.since(150, "a struct as a varying")?;
        }
        let members = ty.innermost().members();
        // In GLSL these belong to a whole block.
        let is_outer = |it| {
            matches!(
                it,
                Decoration::Patch
                    | Decoration::PerPrimitiveEXT
                    | Decoration::PerVertexKHR
                    | Decoration::XfbBuffer
                    | Decoration::XfbStride
                    | Decoration::Stream
            )
        };
        let is_block = self.is_block(global);
        let is_lifted = |it| {
            is_outer(it)
                || !is_block && !matches!(it, Decoration::Offset | Decoration::RelaxedPrecision)
        };
        let own = members.iter().fold(global.decorations.clone(), |all, it| {
            all.union(&it.decorations.retain(is_lifted))
        });
        self.feedback_buffer(&own, &mut items)?;
        if !is_block {
            let (name, brackets) = (self.global_name(global), self.brackets(ty)?);
            let typed = self.typed(ty.innermost(), &name, &own)?;
            let qualifiers = self.interpolation(global, ty, &own)?;
            let text = format!("{}{qualifiers}{storage} {typed}{outer}{brackets};", layout(&items));
            self.writer.define(name, Section::Globals, &text);
            return Ok(());
        }
        self.need(feature::VARYING_BLOCKS)?;
        let mut body = String::new();
        for (member, name) in members.iter().zip(self.block_member_names(global)) {
            let location = member
                .decorations
                .word(Decoration::Location)
                .filter(|_| is_placed && !ty.is_array());

            let slot = layout(&self.slot(location, &member.decorations)?);
            let inherited = member.decorations.union(&own).retain(|it| !is_outer(it));
            let qualifiers = self.interpolation(global, &member.ty, &inherited)?;
            let _ = writeln!(
                body,
                "    {slot}{qualifiers}{};",
                self.typed(&member.ty, &name, &inherited)?
            );
        }
        let qualifiers = self.interpolation(global, &Type::f32(), &own.retain(is_outer))?;
        let (block, instance) = (self.block_name(global, ty), self.instance(global, ty, outer)?);
        let text =
            format!("{}{qualifiers}{storage} {block} {{\n{body}}}{instance};", layout(&items));
        self.writer.define(block, Section::Globals, &text);
        Ok(())
    }

    pub(super) fn check_shared_locations<'a>(
        &self,
        all: impl Iterator<Item = &'a Declaration>,
    ) -> Result<()> {
        let mut kinds = rustc_hash::FxHashMap::default();
        for Declaration { global, placement } in all.filter(|it| it.global.is_varying()) {
            let is_float = global.content.innermost().is_float();
            let place =
                (global.class, placement.location, global.decorations.word(Decoration::Index));
            if placement.location.is_some() && *kinds.entry(place).or_insert(is_float) != is_float {
                let error = self.unsupported("floats and integers that share a location");
                return Err(
                    error.or_at(shadekiln_ir::Place::Declaration(global.display_name().clone()))
                );
            }
        }
        Ok(())
    }

    /// Declares a variable that cannot be a struct or a block, or else each of its members.
    fn declare_leaves(
        &mut self,
        global: &Global,
        path: &mut Vec<u32>,
        ty: &Type,
        decorations: &Decorations,
        mut location: Option<u32>,
    ) -> Result<()> {
        for (index, member) in ty.members().iter().enumerate() {
            location = member.decorations.word(Decoration::Location).or(location);
            path.push(index as u32);
            let inherited = member.decorations.union(&crate::layout::interpolation(decorations));
            self.declare_leaves(global, path, &member.ty, &inherited, location)?;
            path.pop();
            location = location.map(|first| first.saturating_add(locations(&member.ty)));
        }
        if ty.is_struct() {
            return Ok(());
        } else if self.is_es100() {
            return self.declare_es100_varying(global, path, ty, decorations);
        }
        let is_input = global.class == StorageClass::Input;
        let storage = self.varying_storage(global)?;
        if !self.is_at_pipeline_end(global) {
            let (name, qualifiers) =
                (self.global_member(global, path), self.interpolation(global, ty, decorations)?);
            let typed = self.typed(ty, &name, decorations)?;
            self.writer.define(name, Section::Globals, &format!("{qualifiers}{storage} {typed};"));
            return Ok(());
        } else if ty.innermost().is_struct()
            || !is_input && (ty.innermost().is_matrix() || ty.bits() == 64)
        {
            return Err(self.unsupported("a vertex input or fragment output of this type"));
        } else if is_input && ty.is_array() {
            self.need(feature::VERTEX_ARRAYS)?;
        }
        let name = if path.is_empty() {
            self.global_name(global)
        } else {
            self.global_member(global, path)
        };
        let slot = layout(&self.slot(location, decorations)?);
        if location.is_some() && self.is_before(FIRST_MODERN) {
            self.since(130, "a location")?;
            self.writer.need("GL_ARB_explicit_attrib_location");
        }
        let text = format!("{slot}{storage} {};", self.typed(ty, &name, decorations)?);
        self.writer.define(name, Section::Globals, &text);
        Ok(())
    }

    fn slot(&mut self, location: Option<u32>, decorations: &Decorations) -> Result<Vec<String>> {
        let mut items = Vec::from_iter(location.map(|location| format!("location = {location}")));
        let extras = [
            (Decoration::Component, "component", feature::COMPONENTS),
            (Decoration::Index, "index", feature::DUAL_SOURCE),
        ];
        for (decoration, word, feature) in extras {
            if let Some(number) =
                decorations.word(decoration).filter(|it| *it != 0 && location.is_some())
            {
                self.need(feature)?;
                items.push(format!("{word} = {number}"));
            }
        }
        if decorations.has(Decoration::PassthroughNV) {
            self.need(feature::PASSTHROUGH)?;
            items.push("passthrough".into());
        }
        self.feedback_offset(decorations, &mut items)?;
        Ok(items)
    }

    pub(super) fn feedback_offset(
        &mut self,
        decorations: &Decorations,
        items: &mut Vec<String>,
    ) -> Result<()> {
        if let Some(offset) = decorations.word(Decoration::Offset).filter(|_| self.has_feedback()) {
            self.need(feature::FEEDBACK)?;
            items.push(format!("xfb_offset = {offset}"));
        }
        Ok(())
    }

    pub(super) fn feedback_buffer(
        &mut self,
        decorations: &Decorations,
        items: &mut Vec<String>,
    ) -> Result<()> {
        for (decoration, word, feature) in [
            (Decoration::XfbBuffer, "xfb_buffer", feature::FEEDBACK),
            (Decoration::XfbStride, "xfb_stride", feature::FEEDBACK),
            (Decoration::Stream, "stream", feature::STREAMS),
        ] {
            if let Some(number) = decorations.word(decoration).filter(|_| self.has_feedback()) {
                self.need(feature)?;
                items.push(format!("{word} = {number}"));
            }
        }
        Ok(())
    }

    fn has_feedback(&self) -> bool {
        matches!(self.plan().stage, Stage::Vertex | Stage::TessEval | Stage::Geometry)
    }

    fn interpolation(
        &mut self,
        global: &Global,
        ty: &Type,
        decorations: &Decorations,
    ) -> Result<String> {
        let (stage, is_input) = (self.plan().stage, global.class == StorageClass::Input);
        let is_aggregate = |ty: &Type| ty.is_array() || ty.is_struct();
        if ty.members().iter().map(|it| &it.ty).chain(ty.part(0)).any(is_aggregate) {
            self.need(feature::NESTED_VARYINGS)?;
        }
        if ty.innermost().bits() == 64 {
            self.need(feature::DOUBLE_VARYINGS)?;
        }
        // OpenGL wants both ends to agree on what Vulkan asks only of the fragment stage.
        let must_be_flat = ty.innermost().is_int()
            && !decorations.has(Decoration::Patch)
            && !decorations.has(Decoration::PerVertexKHR)
            && (stage == Stage::Fragment || !self.is_vulkan());
        let mut words = String::new();
        for (decoration, word, feature) in [
            (Decoration::Invariant, "invariant ", feature::ALWAYS),
            (Decoration::Flat, "flat ", feature::ALWAYS),
            (Decoration::NoPerspective, "noperspective ", feature::NO_PERSPECTIVE),
            (Decoration::Centroid, "centroid ", feature::ALWAYS),
            (Decoration::Sample, "sample ", feature::SAMPLES),
            (Decoration::Patch, "patch ", feature::TESSELLATION),
            (Decoration::PerPrimitiveEXT, "perprimitiveEXT ", feature::MESH),
            (Decoration::PerVertexKHR, "pervertexEXT ", feature::BARYCENTRICS),
        ] {
            let applies = match decoration {
                // The early versions want both stages to say it.
                Decoration::Invariant => {
                    (!is_input || self.is_before(FIRST_MODERN)) && decorations.has(decoration)
                }
                // Nothing interpolates a patch's value, and GLSL forbids saying how.
                Decoration::Flat
                | Decoration::NoPerspective
                | Decoration::Centroid
                | Decoration::Sample
                    if decorations.has(Decoration::Patch) =>
                {
                    false
                }
                Decoration::Flat => must_be_flat || decorations.has(decoration),
                Decoration::NoPerspective => !words.contains("flat") && decorations.has(decoration),
                Decoration::Centroid => {
                    !decorations.has(Decoration::Sample) && decorations.has(decoration)
                }
                _ => decorations.has(decoration),
            };
            if applies {
                self.need(feature)?;
                self.since(if decoration == Decoration::Flat { 130 } else { 120 }, word)?;
                words += word;
            }
        }
        if decorations.has(Decoration::ExplicitInterpAMD) {
            return Err(self.unsupported("explicit interpolation"));
        }
        Ok(words)
    }
}
