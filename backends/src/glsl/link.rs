//! Declares a unit's interface.

use std::fmt::Write;

use shadekiln_ir::{
    Access, Code, Const, ConstKind, Declaration, Diagnostic, FingerprintMap, FingerprintSet,
    Interface, Op, Place, Result, Stage, TypeKind, layout,
};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::global::Stated;
use super::{Dialect, Glsl, Plan, Writer, feature};
use crate::Entry;
use crate::text::{Emitter, Expr, Fragment, Index, Language, Needs, Pointer, Section, call};

pub fn declare(plan: &Plan, interface: &Interface, entry: Entry, needs: Needs) -> Result<Fragment> {
    let mut e = Emitter::for_interface(Glsl::new(plan, &[]));
    e.writer.needs = needs;
    let at_entry =
        |error: Diagnostic| error.or_at(Place::Declaration(entry.point.function.name.clone()));
    let declared = declared(plan, interface, entry);
    let builtins = e.used_builtins(&entry.summary.globals);
    let writes_position = builtins
        .iter()
        .any(|it| it.builtin == BuiltIn::Position && it.class == StorageClass::Output);
    // First, so that it gets the name `main`.
    e.wrap_entry(entry, &declared, writes_position).map_err(at_entry)?;
    e.declare_constants(&interface.constants)?;
    e.declare_stage(entry.point, &builtins).map_err(at_entry)?;
    e.redeclare_builtins(&builtins).map_err(at_entry)?;
    e.declare_globals(interface, &declared)?;
    let own = e.finish()?;

    let version = plan.version.unwrap_or(own.needs.version.max(plan.dialect.versions()[0]));
    let mut header =
        format!("#version {version}{}\n", if plan.dialect == Dialect::Es { " es" } else { "" });
    for extension in &own.needs.features {
        let _ = writeln!(header, "#extension {extension} : require");
    }
    if plan.dialect == Dialect::Es {
        header += "precision highp float;\nprecision highp int;\n";
    }
    Ok(own.under(header))
}

/// The globals that the output declares, with all that the entry point does with each.
fn declared<'a>(
    plan: &Plan,
    interface: &'a Interface,
    entry: Entry,
) -> Vec<(&'a Declaration, Access)> {
    let used: FingerprintMap<_, _> =
        entry.summary.globals.iter().map(|it| (&it.global, it.access)).collect();
    let listed: FingerprintSet<_> = entry.point.globals.iter().collect();
    let is_alone = interface.entry_points.len() == 1;
    let declared = interface.globals.iter().filter_map(|declaration| {
        let global = &declaration.global;
        let is_kept = match global.class {
            StorageClass::Input | StorageClass::Output => listed.contains(global),
            StorageClass::Private | StorageClass::Workgroup => false,
            _ if global.is_resource() || global.class == StorageClass::PushConstant => {
                is_alone && !plan.drops_unused && global.class != StorageClass::PushConstant
            }
            // `traceNV` names its payload by location alone.
            _ => is_alone || listed.contains(global),
        };
        Some((declaration, used.get(global).copied().or(is_kept.then_some(Access::empty()))?))
    });
    declared.collect()
}

impl Writer<'_, '_> {
    fn declare_constants(&mut self, constants: &[Const]) -> Result<()> {
        let mut by_id = rustc_hash::FxHashMap::default();
        for constant in constants {
            let here = |error: Diagnostic| {
                error.or_at(Place::Declaration(constant.name.clone().unwrap_or_default()))
            };
            let ConstKind::Spec { id, default } = constant.kind else { continue };
            let (first, first_default) = *by_id.entry(id).or_insert((constant, default));
            if first == constant {
                self.constant_name(constant).map_err(here)?;
                continue;
            }
            // An id can be declared only once. This definition comes first, so it is the one kept.
            let is_alike = first.ty == constant.ty || first.ty.is_int() && constant.ty.is_int();
            if first_default != default || !is_alike {
                return Err(here(
                    self.unsupported(format!("two different constants with the id {id}")),
                ));
            }
            let name = self.name_of_constant(constant);
            let value = self.value_as(&first.clone().into(), &constant.ty)?;
            let text = format!(
                "const {} = {value};",
                self.typed(&constant.ty, &name, &constant.decorations)?
            );
            self.writer.is_new(name);
            self.writer.define(name, Section::Types, &text);
        }
        Ok(())
    }

    fn declare_globals(
        &mut self,
        interface: &Interface,
        declared: &[(&Declaration, Access)],
    ) -> Result<()> {
        let all = || {
            declared
                .iter()
                .map(|(declaration, _)| *declaration)
                .filter(|it| !it.global.is_builtin())
        };
        let is_bound = |it: &&Declaration| it.global.is_resource() && !it.global.loose;
        let needs_binding = |it: &Declaration| {
            let image = it.global.content.innermost().image();
            !it.placement.automatic
                || self.plan().shifts.of(&it.global) != 0
                || it.global.class == StorageClass::StorageBuffer
                || image.is_some_and(|image| image.is_storage())
        };
        let wants_bindings = all().filter(is_bound).any(needs_binding)
            || self.is_free(feature::BINDINGS)
            || self.is_in(feature::BINDINGS, self.writer.needs.version);
        let is_placed = |it: &Declaration| {
            it.global.is_varying()
                && !it.placement.automatic
                && !self.is_at_pipeline_end(&it.global)
        };
        let wants_locations = self.is_vulkan() || all().any(is_placed);
        let stated = Stated {
            bindings: wants_bindings && self.try_need(feature::BINDINGS),
            locations: wants_locations && self.try_need(feature::LOCATIONS),
        };
        if stated.bindings && !self.is_vulkan() {
            self.check_units(all().filter(is_bound))?;
        }
        self.check_shared_locations(all())?;
        let mut pushed = all().filter(|it| it.global.class == StorageClass::PushConstant);
        if let Some(second) = pushed.nth(1).filter(|_| self.is_vulkan()) {
            let place = Place::Declaration(second.global.display_name().clone());
            return Err(self.unsupported("two blocks of push constants").or_at(place));
        }
        let mut loose = if self.is_vulkan() { interface.loose_block() } else { None };
        let mut payloads = 0;
        for (declaration, access) in declared.iter().filter(|(it, _)| !it.global.is_builtin()) {
            let global = &declaration.global;
            let here =
                |error: Diagnostic| error.or_at(Place::Declaration(global.display_name().clone()));
            if global.loose && self.is_vulkan() {
                loose
                    .take()
                    .map_or(Ok(()), |block| self.declare_loose_block(&block, stated))
                    .map_err(here)?;
            } else if super::ray::is_payload(global) && !self.plan().has_nv_rays {
                // Their locations mean nothing outside, and may be missing.
                let mut numbered = (*declaration).clone();
                numbered.placement.location = Some(payloads);
                payloads += 1;
                self.declare_global(&numbered, *access, stated).map_err(here)?;
            } else {
                self.declare_global(declaration, *access, stated).map_err(here)?;
            }
        }
        Ok(())
    }

    /// OpenGL has no sets, and an array takes a binding for each element.
    fn check_units<'a>(&self, resources: impl Iterator<Item = &'a Declaration>) -> Result<()> {
        let mut ranges = Vec::new();
        for Declaration { global, placement } in resources {
            let ty = global.content.innermost();
            let kind = (global.class as u32, ty.image().map(|image| image.is_storage()));
            let first = placement.binding.unwrap_or(0);
            if ty.kind != TypeKind::Sampler && global.class != StorageClass::AtomicCounter {
                let end = first.saturating_add(layout::default_length(&global.content).max(1));
                ranges.push((kind, first, end, placement.set, global.display_name()));
            }
        }
        ranges.sort();
        for ((kind, first, end, set, a), (next_kind, next, _, next_set, b)) in
            ranges.iter().zip(ranges.iter().skip(1))
        {
            if kind == next_kind && next < end && (first, set) != (next, next_set) {
                let message = format!("`{a}` and `{b}` would share binding {next} in OpenGL");
                return Err(Diagnostic::error(Code::BindingClash, message)
                    .label(Place::Declaration((*b).clone()), "this asks for a binding that is taken")
                    .label(Place::Declaration((*a).clone()), "this takes it")
                    .help("OpenGL has no descriptor sets, and gives each element of an array its own binding"));
            }
        }
        Ok(())
    }

    /// Writes a `main` around the entry point's function, unless that can be `main` itself.
    fn wrap_entry(
        &mut self,
        entry: Entry,
        declared: &[(&Declaration, Access)],
        writes_position: bool,
    ) -> Result<()> {
        let has_first_value = |it: &&Declaration| {
            let first = it.global.initializer.as_ref();
            first.is_some_and(|first| !first.constant().is_some_and(Const::is_undef))
                && it.global.class != StorageClass::Workgroup
                && !super::global::starts_constant(&it.global)
        };
        let initialized: Vec<_> =
            declared.iter().map(|(it, _)| *it).filter(has_first_value).collect();
        let stage = self.plan().stage;
        let adjusts = writes_position && self.adjusts_position() && stage != Stage::TessControl;
        if adjusts && stage == Stage::Mesh {
            return Err(self.unsupported("`flip_y` or a depth range in a mesh shader"));
        }
        let adjusts = adjusts && stage != Stage::Geometry;
        let attributes = self.entry_attributes(entry.point)?;
        let is_main = entry.point.function.display_name() == "main";
        let is_locked = self.writer.needs.features.contains("GL_ARB_fragment_shader_interlock");
        let locks = entry.summary.uses(Op::BeginInvocationInterlockEXT) && !is_locked;
        if is_main && initialized.is_empty() && !adjusts && !locks && attributes.is_empty() {
            // Other functions may be called `main` too.
            let main = self.function_name(&entry.point.function);
            self.writer.claim(main);
            return Ok(());
        }
        if is_locked || stage == Stage::TessControl && entry.summary.uses(Op::ControlBarrier) {
            return Err(
                self.unsupported("a barrier or an interlock in a function that `main` calls")
            );
        }
        let main = self.writer.spelled(&"main", || "main".into());
        let text = self.function_text(&format!("void {main}(){attributes}"), |e| {
            initialized.iter().try_for_each(|it| e.initialize(it, entry))?;
            if stage == Stage::TessControl
                && initialized.iter().any(|it| it.global.class == StorageClass::Output)
            {
                e.line("barrier()");
            }
            let body = e.function_name(&entry.point.function);
            if locks {
                e.need(feature::INTERLOCK)?;
                e.line("beginInvocationInterlockARB()");
            }
            e.line(call!(body));
            if locks {
                e.line("endInvocationInterlockARB()");
            }
            if adjusts {
                e.adjust_position();
            }
            Ok(())
        })?;
        self.writer.define(main, Section::Entry, &text);
        Ok(())
    }

    fn initialize(&mut self, Declaration { global, .. }: &Declaration, entry: Entry) -> Result<()> {
        let Some(first) = &global.initializer else { return Ok(()) };
        let stage = self.plan().stage;
        let (mut pointer, mut value) = (Pointer::of(global), self.value(first)?);
        let is_shared = stage == Stage::TessControl && global.class == StorageClass::Output;
        let is_patch =
            global.decorations.has(Decoration::Patch) || !global.is_per_vertex_array(stage);
        let id = Expr::atom("gl_InvocationID");
        if is_shared && is_patch {
            return self
                .when(Expr::binary(id, "==", Expr::atom(0)), |e| Glsl::store(e, &pointer, value));
        } else if is_shared {
            value = value.index(&id);
            pointer = pointer.step(Index::Dynamic { value: id, ty: shadekiln_ir::Type::i32() });
        } else if stage == Stage::Mesh && global.class == StorageClass::Output {
            return Err(self.unsupported("a mesh output with an initializer"));
        }
        if !global.is_builtin() || !pointer.ty.is_struct() {
            return Glsl::store(self, &pointer, value);
        }
        // Writing a built-in that the source never uses would switch on what it controls.
        let used =
            entry.summary.globals.iter().find(|it| it.global == *global).map_or(0, |it| it.members);
        for index in (0..pointer.ty.members().len().min(64) as u32).filter(|at| used >> at & 1 != 0)
        {
            let part = self.plain_part(value.clone(), &pointer.ty, &Index::Constant(index));
            Glsl::store(self, &pointer.step(Index::Constant(index)), part)?;
        }
        Ok(())
    }
}
