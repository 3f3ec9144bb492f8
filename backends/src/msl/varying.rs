//! Inputs and outputs, taken apart into the scalars and vectors that Metal's stages pass.

use std::fmt::Write;

use shadekiln_ir::{Declaration, Result, Stage, Type, TypeKind, layout};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::entry::Main;
use super::resource::ImplicitParam;
use super::{Writer, builtin};
use crate::layout::{Leaf, leaves};
use crate::text::{Expr, Ident, Index, Pointer, Section, call};

/// The name by which both stages know a varying.
fn user(leaf: &Leaf) -> String {
    match leaf.component() {
        0 => format!("locn{}", leaf.location),
        component => format!("locn{}_{component}", leaf.location),
    }
}

fn interpolation(leaf: &Leaf) -> String {
    let place = match () {
        () if leaf.has(Decoration::Sample) => "sample",
        () if leaf.has(Decoration::Centroid) => "centroid",
        () => "center",
    };
    match (place, leaf.has(Decoration::NoPerspective)) {
        _ if leaf.has(Decoration::Flat)
            || leaf.has(Decoration::PerPrimitiveEXT)
            || !leaf.ty.is_float() =>
        {
            ", flat".into()
        }
        ("center", false) => String::new(),
        (_, is_linear) => format!(", {place}_{}perspective", if is_linear { "no_" } else { "" }),
    }
}

/// A struct of inputs or outputs while it is being written.
#[derive(Default)]
pub struct Fields {
    text: String,
    /// The vertex attributes or colours, which varyings may share, with the type of each.
    shared: Vec<(String, Type)>,
}

impl Fields {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}

impl Writer<'_, '_> {
    /// Unused built-ins are left out.
    pub(super) fn leaves(&mut self, declaration: &Declaration, members: u64) -> Result<Vec<Leaf>> {
        let mut leaves = leaves(declaration, self.plan().stage, members)?;
        leaves.retain(|leaf| leaf.is_used || leaf.builtin().is_none() || leaf.path.is_empty());
        if leaves.iter().any(|leaf| leaf.ty.bits() == 64) {
            return Err(self.unsupported("a varying of 64 bits"));
        } else if leaves.iter().any(|leaf| leaf.decorations.has(Decoration::PerVertexKHR)) {
            return Err(self.unsupported("an input with a value for each vertex"));
        }
        Ok(leaves)
    }

    fn field(&mut self, fields: &mut Fields, ty: &Type, name: &str, attribute: &str) -> Result<()> {
        _ = writeln!(fields.text, "    {} {name} [[{attribute}]];", self.value_type(ty)?);
        Ok(())
    }

    /// The lanes of an attribute or a colour that a leaf has. `all` are those of its stage.
    fn shared_field(
        &mut self,
        fields: &mut Fields,
        leaf: &Leaf,
        all: &[&Leaf],
        attribute: &str,
    ) -> Result<(String, Type)> {
        let index =
            |leaf: &Leaf| (leaf.location, leaf.decorations.word(Decoration::Index).unwrap_or(0));
        let (location, blend) = index(leaf);
        let name = format!("{attribute}{location}{}", if blend == 0 { "" } else { "_second" });
        if let Some(known) = fields.shared.iter().find(|it| it.0 == name) {
            return Ok(known.clone());
        }
        let sharing = all.iter().filter(|other| {
            !other.decorations.has(Decoration::BuiltIn) && index(other) == index(leaf)
        });
        let lanes = sharing.map(|it| it.component() + it.ty.lanes()).fold(1, u32::max);
        // A colour with fewer lanes than its attachment is an error in Metal.
        let lanes = if attribute == "color" { 4 } else { lanes };
        let (ty, second) =
            (leaf.ty.scalar().vector(lanes), if blend == 0 { "" } else { ", index(1)" });
        self.field(fields, &ty, &name, &format!("{attribute}({location}){second}"))?;
        fields.shared.push((name.clone(), ty.clone()));
        Ok((name, ty))
    }

    pub(super) fn define_fields_of(&mut self, name: &str, fields: &Fields) -> Ident {
        let name = self.linked(name);
        self.writer.define(name, Section::Types, &format!("struct {name} {{\n{}}};", fields.text));
        name
    }

    /// Fills the input variables, and adds the parameters that they come from.
    pub(super) fn read_inputs(&mut self, main: &mut Main) -> Result<()> {
        let (mut fields, mut leaves, input) =
            (Fields::default(), Vec::new(), self.linked("in").expr());
        for (declaration, members) in main.variables(StorageClass::Input) {
            leaves.extend(self.leaves(declaration, members).map_err(main.at(&declaration.global))?);
        }
        let all: Vec<&Leaf> = leaves.iter().collect();
        for leaf in &leaves {
            self.read_input(leaf, &all, &input, &mut fields, main)
                .map_err(main.at(&leaf.global))?;
        }
        if !fields.is_empty() {
            main.params.insert(
                0,
                format!("{} {input} [[stage_in]]", self.define_fields_of("Input", &fields)),
            );
        }
        Ok(())
    }

    fn read_input(
        &mut self,
        leaf: &Leaf,
        all: &[&Leaf],
        input: &Expr,
        fields: &mut Fields,
        main: &mut Main,
    ) -> Result<()> {
        let (pointer, global) = (&Pointer::to_leaf(leaf, None), &leaf.global);
        let value = match leaf.decorations.builtin() {
            Some(which @ (BuiltIn::ClipDistance | BuiltIn::CullDistance))
                if self.plan().stage == Stage::Fragment =>
            {
                let stem = if which == BuiltIn::ClipDistance { "clip" } else { "cull" };
                return (0..layout::default_length(&pointer.ty).min(8)).try_for_each(|at| {
                    let name = format!("{stem}{at}");
                    self.field(fields, &Type::f32(), &name, &format!("user({name})"))?;
                    self.store_memory(&pointer.step(Index::Constant(at)), input.clone().dot(name))
                });
            }
            Some(builtin) => {
                let (mut value, ty) = self.builtin_input(builtin, main)?;
                let is_per_sample = |it: &&Leaf| {
                    matches!(
                        it.decorations.builtin(),
                        Some(BuiltIn::SampleId | BuiltIn::SamplePosition)
                    )
                };
                if builtin == BuiltIn::FragCoord && all.iter().any(is_per_sample) {
                    // Metal's position stays at the centre of the pixel.
                    let (sample, _) = self.builtin_input(BuiltIn::SamplePosition, main)?;
                    value = Expr::binary(
                        value,
                        "+",
                        call!(
                            "float4",
                            Expr::binary(sample, "-", Expr::atom("0.5f")),
                            "0.0f",
                            "0.0f"
                        ),
                    );
                }
                let target = if pointer.ty.is_array() {
                    pointer.step(Index::Constant(0))
                } else {
                    pointer.clone()
                };
                return self
                    .fit(value, &ty, &target.ty)
                    .and_then(|value| self.store_memory(&target, value));
            }
            None if self.plan().stage == Stage::Vertex => {
                let (name, ty) = self.shared_field(fields, leaf, all, "attribute")?;
                let (whole, lanes) = (
                    input.clone().dot(name),
                    leaf.component()..leaf.component() + pointer.ty.lanes(),
                );
                let value =
                    if ty.lanes() == pointer.ty.lanes() { whole } else { whole.swizzle(lanes) };
                self.convert(value, &pointer.ty.with_scalar(ty.scalar()), &pointer.ty)?
            }
            None if main.implicit.contains(&ImplicitParam::Interpolant(global.clone())) => {
                let (ty, name) = (
                    self.interpolant_type(global)?,
                    self.implicit_name(&ImplicitParam::Interpolant(global.clone())),
                );
                _ = writeln!(fields.text, "    {ty} {0} [[user({0})]];", user(leaf));
                self.line(format_args!("thread {ty}& {name} = {input}.{}", user(leaf)));
                match () {
                    () if leaf.has(Decoration::Sample) => name.expr().method(
                        "interpolate_at_sample",
                        [self.builtin_input(BuiltIn::SampleId, main)?.0],
                    ),
                    () if leaf.has(Decoration::Centroid) => {
                        call!(name.expr().dot("interpolate_at_centroid"))
                    }
                    _ => call!(name.expr().dot("interpolate_at_center")),
                }
            }
            None => {
                self.field(
                    fields,
                    &pointer.ty,
                    &user(leaf),
                    &format!("user({}){}", user(leaf), interpolation(leaf)),
                )?;
                input.clone().dot(user(leaf))
            }
        };
        self.store_memory(pointer, value)
    }

    /// Copies outputs into `out`, and gives the fields that it must have.
    pub(super) fn write_outputs(
        &mut self,
        leaves: &[&Leaf],
        out: &Expr,
        vertex: Option<&Expr>,
        needs_position: bool,
        main: &Main,
    ) -> Result<Fields> {
        let mut fields = Fields::default();
        for leaf in leaves {
            self.write_output(
                leaf,
                &Pointer::to_leaf(leaf, vertex),
                leaves,
                out,
                &mut fields,
                main,
            )
            .map_err(main.at(&leaf.global))?;
        }
        if needs_position && !leaves.iter().any(|leaf| leaf.builtin() == Some(BuiltIn::Position)) {
            self.field(&mut fields, &Type::f32().vector(4), "position", "position")?;
        }
        Ok(fields)
    }

    fn write_output(
        &mut self,
        leaf: &Leaf,
        pointer: &Pointer,
        all: &[&Leaf],
        out: &Expr,
        fields: &mut Fields,
        main: &Main,
    ) -> Result<()> {
        let field = |name: &str| out.clone().dot(name);
        match leaf.decorations.builtin() {
            Some(BuiltIn::ClipDistance) => {
                let count = pointer
                    .ty
                    .part_count()
                    .filter(|count| *count <= 8)
                    .ok_or_else(|| self.unsupported("over 8 clip distances"))?;
                _ = writeln!(fields.text, "    float clip [[clip_distance]] [{count}];");
                // The fragment stage cannot read the built-in, so it gets copies.
                for at in 0..count {
                    let value = self.load_memory(&pointer.step(Index::Constant(at)))?;
                    self.field(
                        fields,
                        &Type::f32(),
                        &format!("clip{at}"),
                        &format!("user(clip{at})"),
                    )?;
                    self.assign(field("clip").index(at), value.clone());
                    self.assign(field(&format!("clip{at}")), value);
                }
            }
            // With early tests, Vulkan ignores the depth that is written, and Metal forbids it.
            Some(BuiltIn::FragDepth | BuiltIn::FragStencilRefEXT)
                if main.entry.point.has(spirv::ExecutionMode::EarlyFragmentTests) => {}
            Some(which) => {
                let found = builtin::output(which, main.entry.point);
                let (attribute, ty, version) = found.ok_or_else(|| {
                    self.unsupported(format_args!("the built-in output {which:?}"))
                })?;
                let is_invariant =
                    which == BuiltIn::Position && leaf.decorations.has(Decoration::Invariant);
                self.require(
                    if is_invariant { 21 } else { version },
                    format_args!("this built-in {which:?}"),
                )?;
                let name = attribute.split('(').next().unwrap_or(attribute);
                self.field(
                    fields,
                    &ty,
                    name,
                    &format!("{attribute}{}", if is_invariant { ", invariant" } else { "" }),
                )?;
                let source = if matches!(pointer.ty.kind, TypeKind::Array { .. }) {
                    pointer.step(Index::Constant(0))
                } else {
                    pointer.clone()
                };
                let value =
                    self.load_memory(&source).and_then(|value| self.fit(value, &source.ty, &ty))?;
                self.assign(field(name), value);
            }
            None if self.plan().stage == Stage::Fragment => {
                let ((name, ty), value) =
                    (self.shared_field(fields, leaf, all, "color")?, self.load_memory(pointer)?);
                if ty == pointer.ty {
                    self.assign(field(&name), value);
                    return Ok(());
                }
                for lane in 0..pointer.ty.lanes() {
                    let part = self.convert(
                        value.lane(&pointer.ty, lane),
                        pointer.ty.scalar(),
                        ty.scalar(),
                    )?;
                    self.assign(field(&name).lane(&ty, leaf.component() + lane), part);
                }
            }
            None => {
                self.field(fields, &pointer.ty, &user(leaf), &format!("user({})", user(leaf)))?;
                let value = self.load_memory(pointer)?;
                self.assign(field(&user(leaf)), value);
            }
        }
        Ok(())
    }
}
