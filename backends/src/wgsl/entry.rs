//! The link: declares the globals, and wraps the entry point in `main`.

use shadekiln_ir::{
    Access, Const, ConstKind, Declaration, Global, Interface, Op, Place, Result, Stage, Summary,
    Type,
};
use spirv::{BuiltIn, Dim, ExecutionMode, StorageClass};

use super::barrier::builtin_params;
use super::{Plan, Wgsl, Writer, at};
use crate::layout::{Leaf, Signatures};
use crate::text::{self, Emitter, Expr, Fragment, Needs, Pointer, Section, call, list};
use crate::{Entry, LinkInputs};

pub fn link(plan: &Plan, inputs: &LinkInputs, fragments: &[&Fragment]) -> Result<Vec<u8>> {
    let entry = inputs.entries[0];
    let mut e = Emitter::for_interface(Wgsl::new(plan, &[]));
    let place = Place::Declaration(entry.point.function.name.clone());
    e.declare_unit(inputs).map_err(|error| error.or_at(place))?;
    let declarations = e.finish()?;
    let needs = Needs::sum(fragments.iter().map(|it| &it.needs).chain([&declarations.needs]));
    let header = needs.features.iter().map(|it| format!("enable {it};\n"));
    Ok(text::link(&[&[&declarations.under(header.collect())], fragments].concat()))
}

/// The members of an input or output that are used.
fn members(summary: &Summary, global: &Global) -> u64 {
    let used = summary.globals.iter().find(|it| it.global == *global);
    used.map_or(0, |it| it.members)
}

impl Writer<'_, '_> {
    fn declare_unit(&mut self, unit: &LinkInputs) -> Result<()> {
        let (interface, entry) = (unit.interface, unit.entries[0]);
        let Entry { point, summary } = entry;
        self.check_modes(entry)?;
        self.declare_overrides(interface)?;
        self.declare_resources(interface, unit.slots, &summary.globals)?;

        let (mut inputs, mut outputs, mut own) = (Vec::new(), Vec::new(), Vec::new());
        for declaration @ Declaration { global, .. } in &interface.globals {
            let is_listed = point.globals.contains(global);
            let is_used = summary.globals.iter().any(|it| it.global == *global);
            let mut used = members(summary, global);
            if global.initializer.is_some() && !global.content.is_block() {
                used = u64::MAX;
            }
            let leaves = match global.class {
                StorageClass::Input if is_listed || is_used => Some(&mut inputs),
                StorageClass::Output if is_listed || is_used => Some(&mut outputs),
                _ => None,
            };
            let mut is_returned = false;
            if let Some(leaves) = leaves {
                let new = self.leaves(declaration, used).map_err(at(global))?;
                is_returned = global.class == StorageClass::Output && !new.is_empty();
                leaves.extend(new);
            }
            let is_bound = global.is_resource() || global.class == StorageClass::PushConstant;
            if (is_used || is_returned) && !is_bound {
                self.declare_own(global).map_err(at(global))?;
                own.push(global);
            }
        }
        self.wrap(entry, &unit.layout.signatures, &own, &inputs, &outputs)
    }

    /// A pipeline may only set the overrides that its module declares, so the unused ones stay.
    fn declare_overrides(&mut self, interface: &Interface) -> Result<()> {
        let mut ids = rustc_hash::FxHashSet::default();
        for constant in &interface.constants {
            if matches!(constant.kind, ConstKind::Spec { id, .. } if !ids.insert(id)) {
                return Err(self.unsupported("two specialization constants with one id"));
            } else if constant.ty.is_bool() || constant.ty.bits() == 32 {
                self.constant(constant)?;
            }
        }
        Ok(())
    }

    fn check_modes(&self, Entry { point, summary }: Entry) -> Result<()> {
        let discards = [Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation];
        let shows_order = discards.into_iter().any(|op| summary.uses(op))
            || summary.globals.iter().any(|it| {
                let is_late =
                    matches!(it.global.builtin(), Some(BuiltIn::FragDepth | BuiltIn::SampleMask));
                (it.global.is_resource() || is_late)
                    && it.access.intersects(Access::WRITE | Access::WRITE_TEXEL)
            });
        for (mode, _) in &point.modes {
            let is_missing = match mode {
                ExecutionMode::EarlyFragmentTests => shows_order,
                ExecutionMode::PostDepthCoverage
                | ExecutionMode::PixelCenterInteger
                | ExecutionMode::Xfb => true,
                _ => false,
            };
            if is_missing {
                return Err(self.unsupported(format_args!("the execution mode {mode:?}")));
            }
        }
        Ok(())
    }

    fn stage_attribute(&mut self, entry: Entry) -> Result<String> {
        Ok(match self.plan().stage {
            Stage::Vertex => "@vertex".into(),
            Stage::Fragment => "@fragment".into(),
            _ => {
                let one = [1, 1, 1].map(Const::u32);
                let sizes = entry.point.workgroup_size.as_ref().unwrap_or(&one).iter();
                let sizes = sizes.map(|size| match size.bits() {
                    Some(size) => Ok(Expr::atom(size)),
                    None => self.value_as(&size.clone().into(), &Type::u32()),
                });
                format!("@compute @workgroup_size({})", list(sizes.collect::<Result<Vec<_>>>()?))
            }
        })
    }

    fn wrap(
        &mut self,
        entry: Entry,
        signatures: &Signatures,
        own: &[&Global],
        inputs: &[Leaf],
        outputs: &[Leaf],
    ) -> Result<()> {
        let (input, output) = (self.writer.local("input"), self.writer.local("output"));
        let (input_type, output_type) = (self.linked("Input"), self.linked("Output"));
        let has_outputs = self.plan().stage == Stage::Vertex || !outputs.is_empty();
        let reads_subpass = entry.summary.globals.iter().any(|it| {
            it.global
                .content
                .innermost()
                .image()
                .is_some_and(|image| image.dim == Dim::DimSubpassData)
        });
        let (mut read, mut written, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
        let body = self.function_text("", |e| {
            // Workgroup memory starts as zeros, which is all that its initializer can be.
            for global in own.iter().filter(|it| it.class != StorageClass::Workgroup) {
                if let Some(first) = &global.initializer {
                    let first = e.value(first).map_err(at(global))?;
                    let variable = e.path(&Pointer::of(global))?;
                    e.assign(variable, first);
                }
            }
            read = e.read_inputs(inputs, signatures, &input.expr(), &mut parameters)?;
            if reads_subpass {
                if !inputs.iter().any(|leaf| leaf.builtin() == Some(BuiltIn::FragCoord)) {
                    read.push("@builtin(position) position: vec4f".into());
                }
                let pixel = e.linked("pixel");
                e.writer.define(pixel, Section::Globals, &format!("var<private> {pixel}: vec2i;"));
                e.assign(pixel.expr(), call!("vec2i", input.expr().dot("position").dot("xy")));
            }
            let function = e.function_name(&entry.point.function);
            let implicit = builtin_params(entry.summary);
            let implicit = implicit.map(|global| e.group_builtin(global, &mut parameters));
            let implicit = implicit.collect::<Result<Vec<_>>>()?;
            e.line(Expr::call(function, implicit));
            if has_outputs {
                e.line(format_args!("var {output}: {output_type}"));
                written = e.write_outputs(outputs, signatures, &output.expr())?;
                e.exit(format_args!("return {output}"));
            }
            Ok(())
        })?;
        let mut result = String::new();
        if !read.is_empty() {
            self.define_struct(input_type, &read);
            parameters.insert(0, format!("{input}: {input_type}"));
        }
        if has_outputs {
            self.define_struct(output_type, &written);
            result = format!(" -> {output_type}");
        }
        let (main, stage) =
            (self.writer.spelled(&"entry", || "main".into()), self.stage_attribute(entry)?);
        let text = format!("{stage}\nfn {main}({}){result}{body}", list(parameters));
        self.writer.define(main, Section::Entry, &text);
        Ok(())
    }
}
