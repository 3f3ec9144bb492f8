//! Declares a unit's interface.

use shadekiln_ir::{
    Declaration, Diagnostic, FingerprintMap, FingerprintSet, Global, Interface, LooseBlock, Place,
    Result, Stage,
};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::builtin::is_intrinsic;
use super::register::are_aliases;
use super::{Hlsl, Plan, Writer};
use crate::layout::{Layout, Slot};
use crate::text::{Emitter, Fragment, Language, Needs};
use crate::{Entry, LinkInputs};

/// What one output is made from.
pub struct Unit<'a> {
    pub interface: &'a Interface,
    pub loose: Option<&'a LooseBlock>,
    pub entry: Entry<'a>,
    pub layout: &'a Layout,
    pub slots: &'a [Slot],
    /// For each global that the entry point uses, the members that it uses.
    used: FingerprintMap<&'a Global, u64>,
}

impl<'a> Unit<'a> {
    /// The globals that the entry point uses, with the members that it uses.
    pub fn used(&self) -> impl Iterator<Item = (&'a Declaration, u64)> {
        self.interface.globals.iter().filter_map(|it| Some((it, *self.used.get(&it.global)?)))
    }

    /// The author's varyings, which have to line up with another stage's, and the used built-ins.
    pub fn stage_variables(&self) -> Vec<(&'a Declaration, u64)> {
        let listed: FingerprintSet<_> = self.entry.point.globals.iter().collect();
        let is_authored = |global: &Global| {
            global.is_varying()
                || global.is_builtin() && global.decorations.has(Decoration::UserSemantic)
        };
        let members = |global: &Global| match global.class {
            _ if is_authored(global) && listed.contains(global) => Some(u64::MAX),
            StorageClass::Input | StorageClass::Output => self.used.get(global).copied(),
            _ => None,
        };
        self.interface.globals.iter().filter_map(|it| Some((it, members(&it.global)?))).collect()
    }

    /// The variable of a built-in that the entry point uses, if that is no member of a block.
    pub fn builtin(&self, builtin: BuiltIn) -> Option<&'a Global> {
        self.used().map(|(it, _)| &it.global).find(|global| global.builtin() == Some(builtin))
    }

    pub fn uses(&self, global: &Global) -> bool {
        self.used.contains_key(global)
    }

    /// The variable of this class that the entry point uses, or else lists.
    pub fn of_class(&self, class: StorageClass) -> Option<&'a Global> {
        let used = self.used().map(|(it, _)| &it.global);
        used.chain(&self.entry.point.globals).find(|global| global.class == class)
    }
}

pub fn declare(plan: &Plan, inputs: &LinkInputs, needs: Needs) -> Result<Fragment> {
    let (interface, entry) = (inputs.interface, inputs.entries[0]);
    let mut e = Emitter::for_interface(Hlsl::new(plan, &[]));
    e.writer.needs = needs;
    let used = entry.summary.globals.iter().map(|it| (&it.global, it.members)).collect();
    let loose = inputs.loose.map(|block| &**block);
    let unit = Unit { interface, loose, entry, layout: inputs.layout, slots: inputs.slots, used };
    for constant in &interface.constants {
        let place = || Place::Declaration(constant.name.clone().unwrap_or_default());
        e.constant_name(constant).map_err(|error| error.or_at(place()))?;
    }
    e.declare_resources(&unit)?;
    e.declare_variables(&unit)?;
    e.define_main(&unit)
        .map_err(|error| error.or_at(Place::Declaration(entry.point.function.name.clone())))?;
    let version = plan.version.unwrap_or(e.writer.needs.version.max(50));
    let header = format!("// For {}.\n", e.language.name(Some(version)));
    let own = e.finish()?;
    Ok(own.under(header))
}

fn at(global: &Global) -> impl Fn(Diagnostic) -> Diagnostic {
    |error| error.or_at(Place::Declaration(global.display_name().clone()))
}

impl Writer<'_, '_> {
    fn declare_resources(&mut self, unit: &Unit) -> Result<()> {
        let keeps_all = !self.plan().drops_unused && unit.interface.entry_points.len() == 1;

        let mut declared: Vec<&Slot> = Vec::new();
        for slot in unit.slots.iter().filter(|slot| !slot.is_foreign) {
            let global = &slot.global;
            let is_counted =
                self.plan().counters.iter().any(|it| it.1 == *global && unit.uses(&it.0));
            let is_kept =
                unit.uses(global) || is_counted || keeps_all && !crate::layout::is_added(global);
            match unit.loose {
                Some(block) if block.declaration.global == *global => {
                    self.declare_loose_block(block, slot)
                }
                _ if !is_kept => Ok(()),
                _ if global.content.innermost().is_block() => {
                    let alias =
                        declared.iter().find(|first| are_aliases(first, slot)).map(|it| &it.global);
                    declared.push(slot);
                    self.declare_buffer(slot, alias)
                }
                _ => self.declare_handle(slot),
            }
            .map_err(at(global))?;
        }
        Ok(())
    }

    fn declare_variables(&mut self, unit: &Unit) -> Result<()> {
        use StorageClass as Class;
        let stage = self.plan().stage;
        let has_groups = matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh);
        let is_other = |(it, _): &(&Declaration, u64)| {
            !matches!(it.global.class, Class::Input | Class::Output)
        };
        for (Declaration { global, .. }, members) in
            unit.stage_variables().into_iter().chain(unit.used().filter(is_other))
        {
            let qualifier = match global.class {
                _ if global.is_resource() || is_intrinsic(global, stage) => continue,
                Class::PushConstant | Class::ShaderRecordBufferKHR => continue,
                Class::Workgroup if global.content.is_block() => {
                    Err(self.unsupported("shared memory with a layout"))
                }
                Class::Workgroup if !has_groups => {
                    Err(self.unsupported("shared memory in this stage"))
                }
                Class::Workgroup => Ok("groupshared"),
                Class::Output if stage == Stage::Mesh => Ok("groupshared"),
                Class::TaskPayloadWorkgroupEXT if stage == Stage::Task => Ok("groupshared"),
                Class::Private => self.make_room(&global.content).map(|()| "static"),
                Class::Input
                | Class::Output
                | Class::TaskPayloadWorkgroupEXT
                | Class::RayPayloadKHR
                | Class::IncomingRayPayloadKHR
                | Class::CallableDataKHR
                | Class::IncomingCallableDataKHR
                | Class::HitAttributeKHR => Ok("static"),
                class => Err(self.unsupported(format!("the storage class {class:?}"))),
            };
            // An initializer writes all members.
            let members = if global.initializer.is_some() { u64::MAX } else { members };
            qualifier
                .and_then(|it| self.declare_static(global, it, members))
                .map_err(at(global))?;
        }
        Ok(())
    }
}
