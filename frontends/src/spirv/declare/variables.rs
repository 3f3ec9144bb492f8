//! Reads global variables.

use shadekiln_ir::{
    Declaration, Decorations, Fingerprint, Global, GlobalData, LooseBlock, Operand, Placement,
    Result, Type,
};
use spirv::{Decoration, Op, StorageClass};

use crate::spirv::binary::Instruction;
use crate::spirv::grammar;
use crate::spirv::module::{Def, Loose, Module};
use crate::spirv::targets::Target;

impl Module<'_> {
    pub(super) fn variable(&mut self, inst: &Instruction, pointer: Type, id: u32) -> Result<Def> {
        let stated = inst.enumerant(2, StorageClass::from_u32)?;
        let fits = |class: &_| {
            *class == stated
                || (stated, *class) == (StorageClass::Uniform, StorageClass::StorageBuffer)
        };
        let class = pointer.class().filter(|class| fits(class) && *class != StorageClass::Function);
        let class = class.ok_or_else(|| {
            inst.error("needs a pointer type of its storage class, and not `Function`")
        })?;
        let mut rest = self.operands(inst, grammar::IDS, inst.rest(3))?.into_iter();
        let content = match pointer.pointee() {
            Some(content) if !content.is_void() && inst.op == Op::Variable => content,
            None if inst.op == Op::UntypedVariableKHR => match rest.next() {
                Some(Operand::Type(content)) => content,
                _ => Type::void(),
            },
            _ => return Err(inst.error("cannot have this type")),
        };
        let initializer = rest.next();
        let given = initializer
            .as_ref()
            .map(|it| it.constant().map(|c| &c.ty).or(it.global().map(|g| &g.pointer)));
        if given.is_some_and(|ty| ty != Some(&content)) {
            return Err(inst.error("has an initializer of another type"));
        }
        let all = self.decorations(id, Target::Variable)?;
        let is_slot = |kind| {
            matches!(kind, Decoration::DescriptorSet | Decoration::Binding | Decoration::Location)
        };
        let (name, decorations) = (
            self.annotations.name(id, None).unwrap_or_default(),
            all.retain(|kind| !is_slot(kind)),
        );
        let data = GlobalData {
            name,
            twin: 0,
            class,
            content,
            pointer,
            initializer,
            decorations,
            loose: false,
        };
        if data
            .initializer
            .as_ref()
            .is_some_and(|it| it.global().is_some_and(|g| g.initializer.is_some()))
        {
            return Err(inst.error("is initialized through a chain of variables"));
        }
        let placement = placement(&data, &all);
        self.locations.declare(data.display_name(), inst.at);
        let is_loose = class == StorageClass::Uniform
            && data.content.is_struct()
            && **data.display_name() == *LooseBlock::NAME;
        if !is_loose || self.loose == Loose::Together || self.loose_block.is_some() {
            return Ok(Def::Operand(self.add_global(data, placement).into()));
        }
        self.loose_block = Some(id);
        let members = data.content.members().iter().map(|member| {
            let decorations = member.decorations.retain(|kind| kind != Decoration::Offset);
            let plain = GlobalData::new(member.name.clone(), class, member.ty.clone());
            let placement = Placement { offset: member.offset(), ..placement };
            self.add_global(GlobalData { decorations, loose: true, ..plain }, placement)
        });
        Ok(Def::LooseBlock(members.collect()))
    }

    fn add_global(&mut self, mut data: GlobalData, placement: Placement) -> Global {
        data.twin = self.twin(Fingerprint::of(&data));
        let global = Global::new(data);
        self.interface.globals.push(Declaration { global: global.clone(), placement });
        global
    }
}

fn placement(global: &GlobalData, decorations: &Decorations) -> Placement {
    let [set, binding, location] =
        [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location]
            .map(|kind| decorations.word(kind));
    let automatic =
        (global.is_resource() && binding.is_none()) || (global.is_varying() && location.is_none());
    Placement { set, binding, location, automatic, ..Placement::default() }
}
