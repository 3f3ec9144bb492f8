//! `main0`, which takes the resources, owns the variables and calls the source's entry point.

use std::fmt::Write;

use shadekiln_ir::{
    ConstKind, Declaration, Diagnostic, FingerprintMap, FingerprintSet, Global, Interface,
    LooseBlock, Op, Place, Result, Stage, Type, layout,
};
use spirv::{BuiltIn, ExecutionMode, StorageClass as Class};

use super::memory::is_unbounded;
use super::resource::{ImplicitParam, implicit};
use super::slots::is_buffer_sizes;
use super::stored::Field;
use super::types::holds;
use super::{Msl, Plan, Writer};
use crate::layout::Slot;
use crate::text::{
    Base, Emitter, Expr, Fragment, Ident, Language, Needs, Pointer, Section, call, list,
};
use crate::{Entry, LinkInputs};

/// The entry point while it is being written.
pub struct Main<'a> {
    pub entry: Entry<'a>,
    interface: &'a Interface,
    slots: &'a [Slot],
    pub implicit: Vec<ImplicitParam>,
    pub params: Vec<String>,
}

impl<'a> Main<'a> {
    /// The used globals of a class with their used members, and all outputs of the author's,
    /// which the next stage may ask for.
    pub fn variables(&self, class: Class) -> Vec<(&'a Declaration, u64)> {
        let of_class = self.entry.summary.globals.iter().filter(|it| it.global.class == class);
        let used: FingerprintMap<_, _> = of_class.map(|it| (&it.global, it.members)).collect();
        let listed: FingerprintSet<_> =
            self.entry.point.globals.iter().filter(|it| it.class == Class::Output).collect();
        let members = |global: &Global| match used.get(global) {
            _ if global.builtin() == Some(BuiltIn::HelperInvocation) => None,
            // An initializer writes the position, which is the first of the built-ins.
            members if global.initializer.is_some() && listed.contains(global) => {
                Some(members.unwrap_or(&0) | 1)
            }
            None => (global.is_varying() && listed.contains(global)).then_some(0),
            members => members.copied(),
        };
        self.interface
            .globals
            .iter()
            .filter(|it| it.global.class == class)
            .filter_map(|it| Some((it, members(&it.global)?)))
            .collect()
    }

    /// What a slot supplies, if the entry point uses it.
    fn supplied(&self, slot: &Slot) -> Option<ImplicitParam> {
        let implicit = match &slot.global {
            _ if slot.is_foreign => return None,
            global if slot.kind == "size" => ImplicitParam::Sizes(global.clone()),
            global if slot.is_split_sampler => ImplicitParam::Sampler(global.clone()),
            global
                if **global.display_name() == *LooseBlock::NAME
                    && self.implicit.contains(&ImplicitParam::Uniforms) =>
            {
                ImplicitParam::Uniforms
            }
            global => ImplicitParam::Global(global.clone()),
        };
        self.implicit.contains(&implicit).then_some(implicit)
    }

    pub fn at(&self, global: &Global) -> impl Fn(Diagnostic) -> Diagnostic + use<> {
        let name = global.display_name().clone();
        move |error| error.or_at(Place::Declaration(name.clone()))
    }
}

pub fn declare(plan: &Plan, inputs: &LinkInputs, needs: Needs) -> Result<Fragment> {
    let (interface, entry) = (inputs.interface, inputs.entries[0]);
    let mut e = Emitter::for_interface(Msl::new(plan, &[]));
    e.writer.needs = needs;
    let mut ids = rustc_hash::FxHashMap::default();
    for constant in &interface.constants {
        if matches!(constant.kind, ConstKind::Spec { id, .. } if *ids.entry(id).or_insert(&constant.ty) != &constant.ty)
        {
            let place = Place::Declaration(constant.name.clone().unwrap_or_default());
            return Err(e
                .unsupported("two specialization constants of different types with one id")
                .or_at(place));
        }
    }
    let mut main = Main {
        entry,
        interface,
        slots: inputs.slots,
        implicit: implicit(entry.summary, &[]),
        params: Vec::new(),
    };
    e.define_main(&mut main)
        .map_err(|error| error.or_at(Place::Declaration(entry.point.function.name.clone())))?;
    let version = plan.version.unwrap_or(e.writer.needs.version.max(20));
    let mut header = format!("// For {}.\n", e.language.name(Some(version)));
    if let Some(size) = &entry.point.workgroup_size {
        _ = writeln!(
            header,
            "// Dispatch it with threadgroups of ({}).",
            list(size.iter().map(layout::default_count))
        );
    }
    header += "#include <metal_stdlib>\n";
    e.writer.needs.features.iter().for_each(|line| _ = writeln!(header, "{line}"));
    Ok(e.finish()?.under(header + "\nusing namespace metal;\n"))
}

impl Writer<'_, '_> {
    fn define_main(&mut self, main: &mut Main) -> Result<()> {
        let (point, mut result) = (main.entry.point, "void".to_owned());
        let body = self.function_text("", |e| {
            e.bind_resources(main)?;
            e.declare_variables(main)?;
            e.read_inputs(main)?;
            let arguments: Vec<_> = main.implicit.iter().map(|it| e.implicit_name(it)).collect();
            let callee = e.function_name(&point.function);
            e.line(Expr::call(callee, arguments));
            match point.stage() {
                Stage::Mesh => e.write_mesh(main),
                Stage::Vertex | Stage::Fragment => e.return_outputs(main).map(|name| result = name),
                _ => Ok(()),
            }
        })?;
        let qualifier = match point.stage() {
            Stage::Vertex => "vertex",
            Stage::Fragment if point.has(ExecutionMode::EarlyFragmentTests) => {
                "[[early_fragment_tests]] fragment"
            }
            Stage::Fragment => "fragment",
            Stage::Compute => "kernel",
            stage => self
                .require(30, "mesh shading")
                .map(|()| if stage == Stage::Task { "[[object]]" } else { "[[mesh]]" })?,
        };
        let params: Vec<_> = main.params.iter().map(|param| format!("\n    {param}")).collect();
        let name = self.writer.spelled(&"main0", || "main0".into());
        self.writer.define(
            name,
            Section::Entry,
            &format!("{qualifier} {result} {name}({}){body}", params.join(",")),
        );
        Ok(())
    }

    fn return_outputs(&mut self, main: &Main) -> Result<String> {
        let mut leaves = Vec::new();
        for (declaration, members) in main.variables(Class::Output) {
            leaves.extend(self.leaves(declaration, members).map_err(main.at(&declaration.global))?);
        }
        let is_vertex = self.plan().stage == Stage::Vertex;
        if leaves.is_empty() {
            return Ok("void".into());
        }
        let (name, out) = (self.linked("Output"), self.linked("out").expr());
        self.line(format_args!("{name} {out} = {{}}"));
        let fields =
            self.write_outputs(&leaves.iter().collect::<Vec<_>>(), &out, None, is_vertex, main)?;
        self.exit(format_args!("return {out}"));
        Ok(self.define_fields_of("Output", &fields).to_string())
    }

    fn declare_variables(&mut self, main: &mut Main) -> Result<()> {
        let mut first_only = Vec::new();
        for class in [Class::Input, Class::Output, Class::Private, Class::Workgroup] {
            for (Declaration { global, .. }, _) in main.variables(class) {
                let (name, ty) = (
                    self.global_name(global),
                    self.variable_type(&global.content, class).map_err(main.at(global))?,
                );
                let first = global
                    .initializer
                    .as_ref()
                    .map(|it| self.value(it))
                    .transpose()
                    .map_err(main.at(global))?;
                if self.address_space(class)? == "thread" {
                    self.line(format_args!("{ty} {name} = {}", first.unwrap_or(Expr::atom("{}"))));
                    continue;
                } else if holds(&global.content, Type::is_matrix) {
                    self.require(30, "a matrix in shared memory").map_err(main.at(global))?;
                }
                self.line(format_args!("threadgroup {ty} {name}"));
                first_only.extend(first.map(|first| (Pointer::of(global), first)));
            }
        }
        if self.plan().stage == Stage::Mesh {
            let counts = self.implicit_name(&ImplicitParam::Launch);
            self.line(format_args!("threadgroup uint2 {counts}"));
            let counts = Pointer::new(Base::Local(counts), Class::Workgroup, Type::u32().vector(2));
            first_only.push((counts, call!("uint2", "0u")));
        }
        if !first_only.is_empty() {
            let is_first = Expr::binary(
                self.builtin_input(BuiltIn::LocalInvocationIndex, main)?.0,
                "==",
                Expr::atom("0u"),
            );
            self.when(is_first, |e| {
                first_only
                    .into_iter()
                    .try_for_each(|(variable, first)| e.store_memory(&variable, first))
            })?;
            self.line(call!("threadgroup_barrier", "mem_flags::mem_threadgroup"));
        }
        for implicit in main.implicit.clone() {
            let name = self.implicit_name(&implicit);
            match &implicit {
                ImplicitParam::Implied(builtin) => {
                    let (ty, (value, _)) =
                        (self.implicit_type(&implicit)?, self.builtin_input(*builtin, main)?);
                    self.line(format_args!("{ty} {name} = {value}"));
                }
                ImplicitParam::Launch if self.plan().stage == Stage::Task => {
                    main.params.push(format!("mesh_grid_properties {name}"))
                }
                ImplicitParam::Global(global) if global.class == Class::TaskPayloadWorkgroupEXT => {
                    main.params
                        .push(format!("{} {name} [[payload]]", self.implicit_type(&implicit)?));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn bind_resources(&mut self, main: &mut Main) -> Result<()> {
        if main.implicit.contains(&ImplicitParam::Uniforms) {
            self.define_uniforms(main)?;
        }
        let mut slots: Vec<&Slot> = main.slots.iter().collect();
        slots.sort_by_key(|slot| (slot.set.is_none(), slot.set, slot.set.map(|_| slot.index)));
        for group in slots.chunk_by(|a, b| a.set == b.set) {
            match group[0].set {
                Some(set) => self.bind_argument_buffer(set, group, main)?,
                None => self.bind_tables(group, main)?,
            }
        }
        Ok(())
    }

    fn bind_tables(&mut self, slots: &[&Slot], main: &mut Main) -> Result<()> {
        let sizes = self.linked("buffer_sizes");
        let is_measured = main.implicit.iter().any(|it| matches!(it, ImplicitParam::Sizes(_)));
        for slot in slots {
            match main.supplied(slot) {
                Some(ImplicitParam::Sizes(global)) => {
                    let name = self.sizes_name(&global);
                    self.line(format_args!("constant uint* {name} = {sizes} + {}", slot.index));
                }
                Some(implicit) => {
                    let params = self
                        .bind_resource(slot, &implicit, None, main)
                        .map_err(main.at(&slot.global))?;
                    main.params.extend(params);
                }
                None if is_measured && !slot.is_foreign && is_buffer_sizes(&slot.global) => {
                    main.params.push(format!("constant uint* {sizes} [[buffer({})]]", slot.index));
                }
                None => {}
            }
        }
        Ok(())
    }

    /// All stages of a program read one argument buffer, so each declares all of its members.
    fn bind_argument_buffer(&mut self, set: u32, slots: &[&Slot], main: &mut Main) -> Result<()> {
        if slots.iter().all(|slot| main.supplied(slot).is_none()) {
            return Ok(());
        } else if set > 27 {
            return Err(self.unsupported("an argument buffer for a set over 27"));
        }
        let (holder, mut members) = (self.linked(&format!("set{set}")).expr(), Vec::new());
        for slot in slots {
            let own = match main.supplied(slot) {
                Some(implicit) => self.bind_resource(slot, &implicit, Some(&holder), main),
                None => self.unused_members(slot),
            };
            members.extend(own.map_err(main.at(&slot.global))?);
        }
        let (name, members) = (self.linked(&format!("Set{set}")), members.join(";\n    "));
        self.writer.define(
            name,
            Section::Globals,
            &format!("struct {name} {{\n    {members};\n}};"),
        );
        main.params.push(format!("constant {name}& {holder} [[buffer({set})]]"));
        Ok(())
    }

    /// The members of an argument buffer that only another stage or permutation reads.
    fn unused_members(&mut self, slot: &Slot) -> Result<Vec<String>> {
        let global = &slot.global;
        let implicit = match slot.is_split_sampler {
            true => ImplicitParam::Sampler(global.clone()),
            false if **global.display_name() == *LooseBlock::NAME => ImplicitParam::Uniforms,
            false => ImplicitParam::Global(global.clone()),
        };
        let name = self.implicit_name(&implicit);
        if global.content.is_handle() || is_unbounded(&global.content) {
            return Ok(vec![format!(
                "{} {name} [[id({})]]",
                self.implicit_type(&implicit)?,
                slot.index
            )]);
        }
        let space = self.address_space(global.class)?;
        let names = if global.content.is_array() { self.element_names(slot) } else { vec![name] };
        Ok((slot.index..)
            .zip(names)
            .map(|(id, name)| format!("{space} uint* {name} [[id({id})]]"))
            .collect())
    }

    /// Each buffer of an array is an argument of its own.
    fn element_names(&mut self, slot: &Slot) -> Vec<Ident> {
        let name = |at| {
            self.writer.global(&(&slot.global, at), &format!("{}_{at}", slot.global.display_name()))
        };
        (0..layout::default_length(&slot.global.content)).map(name).collect()
    }

    /// Gives the parameters that a resource arrives in, or its members of the argument buffer
    /// `holder`, and makes of them the variable that is handed down.
    fn bind_resource(
        &mut self,
        slot: &Slot,
        implicit: &ImplicitParam,
        holder: Option<&Expr>,
        main: &Main,
    ) -> Result<Vec<String>> {
        let is_ordered = main.entry.summary.uses(Op::BeginInvocationInterlockEXT)
            && (slot.global.class == Class::StorageBuffer
                || slot.global.content.innermost().image().is_some_and(|it| it.is_storage()));
        let attribute = |step: u32| {
            let table = if holder.is_some() { "id" } else { slot.kind };
            format!(
                "[[{table}({}){}]]",
                slot.index + step,
                if is_ordered { ", raster_order_group(0)" } else { "" }
            )
        };
        let (name, ty, content) =
            (self.implicit_name(implicit), self.implicit_type(implicit)?, &slot.global.content);
        if content.is_array() && !content.is_handle() && !is_unbounded(content) {
            let single = self.descriptor_type(&slot.global)?;
            let names = self.element_names(slot);
            let elements =
                names.iter().map(|it| holder.map_or(it.expr(), |holder| holder.clone().dot(it)));
            self.line(format_args!("{ty} {name} = {{{{{}}}}}", list(elements)));
            return Ok((0..)
                .zip(&names)
                .map(|(at, name)| format!("{single}* {name} {}", attribute(at)))
                .collect());
        }
        let Some(holder) = holder else { return Ok(vec![format!("{ty} {name} {}", attribute(0))]) };
        // An argument buffer holds pointers, not references.
        let (star, member) =
            ty.strip_suffix('&').map_or(("", ty.clone()), |target| ("*", format!("{target}*")));
        self.line(format_args!("{ty} {name} = {star}{holder}.{name}"));
        Ok(vec![format!("{member} {name} {}", attribute(0))])
    }

    /// Only the uniforms that are used are named. Padding takes the place of the others.
    fn define_uniforms(&mut self, main: &Main) -> Result<()> {
        let used: FingerprintSet<&Global> =
            main.entry.summary.globals.iter().map(|it| &it.global).collect();
        let loose: Vec<_> = main
            .interface
            .globals
            .iter()
            .filter(|it| it.global.loose && used.contains(&it.global))
            .collect();
        let names: Vec<_> = loose.iter().map(|it| self.global_name(&it.global)).collect();
        let fields = loose.iter().zip(&names).map(|(Declaration { global, placement }, name)| {
            Ok(Field {
                name,
                offset: placement.offset.unwrap_or(0),
                ty: &global.content,
                stored: self.stored_global(global)?,
            })
        });
        let (fields, name) = (fields.collect::<Result<_>>()?, self.linked("Uniforms"));
        self.define_fields(name, fields).map(drop)
    }
}
