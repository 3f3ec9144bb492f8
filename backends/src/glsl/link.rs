//! Declares a unit's interface.

use std::fmt::Write;

use shadekiln_ir::{
    Access, Const, ConstKind, Declaration, Diagnostic, FingerprintMap, FingerprintSet, Interface,
    Op, Place, Result, Stage, TypeKind,
};
use spirv::{Decoration, StorageClass};

use super::global::Stated;
use super::{Dialect, Glsl, Plan, Writer, feature};
use crate::text::{Emitter, Expr, Fragment, Index, Language, Needs, Pointer, Section, call};
use crate::{Entry, LinkInputs};

pub fn declare(plan: &Plan, inputs: &LinkInputs, needs: Needs) -> Result<Fragment> {
    let (interface, entry) = (inputs.interface, inputs.entries[0]);
    let mut e = Emitter::for_interface(Glsl::new(plan, &[]));
    e.writer.needs = needs;
    e.writer.needs.version =
        e.writer.needs.version.max(inputs.layout.version).max(plan.lowest_version());
    let at_entry =
        |error: Diagnostic| error.or_at(Place::Declaration(entry.point.function.name.clone()));
    let declared = declared(plan, interface, entry);
    let builtins = e.used_builtins(&entry.summary.globals);
    e.claim_shared_names(&declared);
    // Before any function, so that it gets the name `main`.
    e.wrap_entry(entry, &declared).map_err(at_entry)?;
    e.declare_constants(&interface.constants)?;
    e.declare_stage(entry.point, &builtins).map_err(at_entry)?;
    e.declare_opengl_modes(&interface.opengl_modes).map_err(at_entry)?;
    e.redeclare_builtins(&builtins).map_err(at_entry)?;
    e.declare_globals(inputs, &declared)?;
    let is_compatible = declared.iter().any(|(it, _)| {
        e.is_fixed_function(&it.global)
            && !matches!(&*it.global.name, "gl_DepthRange" | "gl_FragColor" | "gl_FragData")
    });
    let own = e.finish()?;

    let version = plan.version.unwrap_or(own.needs.version);
    let profile = match plan.dialect {
        Dialect::Es => " es",
        _ if is_compatible && version >= 150 => " compatibility",
        _ => "",
    };
    let mut header = format!("#version {version}{profile}\n");
    for extension in &own.needs.features {
        // glslang does not know this one. Without it a second color is an error anyway.
        let behavior = if &**extension == "GL_EXT_draw_buffers" { "enable" } else { "require" };
        let _ = writeln!(header, "#extension {extension} : {behavior}");
    }
    if plan.dialect == Dialect::Es {
        header += "precision highp float;\nprecision highp int;\n";
    } else if plan.dialect == Dialect::Es100 && plan.stage == Stage::Fragment {
        header += super::es100::PRECISIONS;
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

    /// OpenGL links stages by these names, so nothing of one stage's own may take them.
    fn claim_shared_names(&mut self, declared: &[(&Declaration, Access)]) {
        for global in declared.iter().map(|(it, _)| &it.global) {
            let is_shared = global.is_resource()
                || global.class == StorageClass::PushConstant
                || global.is_varying() && !self.is_at_pipeline_end(global);
            if self.is_vulkan()
                || !is_shared
                || global.content.innermost().kind == TypeKind::Sampler
            {
                continue;
            } else if !self.has_global_members(global) {
                let name = self.global_name(global);
                self.writer.claim(name);
                continue;
            }
            for index in 0..global.content.members().len() as u32 {
                let name = self.global_member(global, &[index]);
                self.writer.claim(name);
            }
        }
    }

    fn declare_globals(
        &mut self,
        inputs: &LinkInputs,
        declared: &[(&Declaration, Access)],
    ) -> Result<()> {
        let all = || {
            declared
                .iter()
                .map(|(declaration, _)| *declaration)
                .filter(|it| !it.global.is_builtin())
        };
        let own = inputs.slots.iter().filter(|slot| !slot.is_foreign);
        let slots: FingerprintMap<_, _> = own.map(|slot| (&slot.global, slot)).collect();
        let is_between =
            |it: &&Declaration| it.global.is_varying() && !self.is_at_pipeline_end(&it.global);
        let all_locations = self.is_vulkan() || inputs.layout.places_varyings;
        let wants_locations =
            all().filter(is_between).any(|it| all_locations || !it.placement.automatic);
        let locations = wants_locations && self.try_need(feature::LOCATIONS);
        let needs_binding = |it: &Declaration| {
            let image = it.global.content.innermost().image();
            let is_moved =
                slots.get(&it.global).is_some_and(|slot| Some(slot.index) != it.placement.binding);
            !it.placement.automatic
                || is_moved
                || it.global.class == StorageClass::StorageBuffer
                || image.is_some_and(|image| image.is_storage())
        };
        // The host of an OpenGL shader binds what its author left open, and may rely on unit 0.
        let is_from_opengl = inputs.interface.glsl_version.is_some() && !self.is_vulkan();
        let has_bindings = self.is_free(feature::BINDINGS)
            || self.is_in(feature::BINDINGS, self.writer.needs.version);
        let wants_bindings = has_bindings && !is_from_opengl
            || all().filter(|it| it.global.is_resource() && !it.global.loose).any(needs_binding);
        let bindings = wants_bindings && self.try_need(feature::BINDINGS);
        let outputs = all().filter(|it| it.global.class == StorageClass::Output);
        let has_one_color = self.plan().stage == Stage::Fragment && outputs.count() == 1;
        let stated = Stated { slots: &slots, bindings, locations, all_locations, has_one_color };
        self.check_shared_locations(all())?;
        let mut pushed = all().filter(|it| it.global.class == StorageClass::PushConstant);
        if let Some(second) = pushed.nth(1).filter(|_| self.is_vulkan()) {
            let place = Place::Declaration(second.global.display_name().clone());
            return Err(self.unsupported("two blocks of push constants").or_at(place));
        }
        let mut loose = inputs.loose.filter(|_| self.is_vulkan());
        let mut payloads = 0;
        for (declaration, access) in declared.iter().filter(|(it, _)| !it.global.is_builtin()) {
            let global = &declaration.global;
            let here =
                |error: Diagnostic| error.or_at(Place::Declaration(global.display_name().clone()));
            if global.loose && self.is_vulkan() {
                loose
                    .take()
                    .map_or(Ok(()), |block| self.declare_loose_block(block, stated))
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

    /// Writes a `main` around the entry point's function, unless that can be `main` itself.
    fn wrap_entry(&mut self, entry: Entry, declared: &[(&Declaration, Access)]) -> Result<()> {
        let has_first_value = |it: &&Declaration| {
            let first = it.global.initializer.as_ref();
            first.is_some_and(|first| !first.constant().is_some_and(Const::is_undef))
                && it.global.class != StorageClass::Workgroup
                && !it.global.loose
                && !self.starts_constant(&it.global)
        };
        let initialized: Vec<_> =
            declared.iter().map(|(it, _)| *it).filter(has_first_value).collect();
        let stage = self.plan().stage;
        let attributes = self.entry_attributes(entry.point)?;
        let is_main = self.language.is_main(&entry.point.function);
        let is_locked = self.writer.needs.features.contains("GL_ARB_fragment_shader_interlock");
        let locks = entry.summary.uses(Op::BeginInvocationInterlockEXT) && !is_locked;
        if is_main && initialized.is_empty() && !locks && attributes.is_empty() {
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
