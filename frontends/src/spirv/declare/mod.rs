//! Reads a module's declarations, each after those that it names.

mod constants;
mod types;
mod variables;

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Pointee, Result, Shared, Type, TypeKind, graph, limits};
use spirv::{Op, StorageClass};

use super::binary::Instruction;
use super::grammar::{self, Token};
use super::module::{Def, Module};
use super::targets::Target;

impl Module<'_> {
    pub fn declare_all(&mut self, insts: &[Instruction]) -> Result<()> {
        if !insts.iter().any(|inst| inst.op == Op::TypeForwardPointer) {
            return insts.iter().try_for_each(|inst| self.declare(inst));
        }
        // With forward references, each type waits for its parts, and cycles become groups.
        let forward = insts.iter().filter(|inst| inst.op == Op::TypeForwardPointer);
        let forward = forward.map(|inst| inst.word(0)).collect::<Result<FxHashSet<u32>>>()?;
        let mut positions = FxHashMap::default();
        for (position, inst) in (0u32..).zip(insts) {
            positions.extend(grammar::parts(inst)?.result.map(|id| (id, position)));
        }
        let mut edges = vec![Vec::new(); insts.len()];
        for (inst, edges) in insts.iter().zip(&mut edges).filter(|(inst, _)| is_type(inst.op)) {
            let parts = grammar::parts(inst)?;
            grammar::walk(inst, &self.capabilities, parts.grammar, parts.words, &mut |token| {
                if let Token::Id(id) = token {
                    edges.extend(positions.get(&id));
                }
                Ok(())
            })?;
        }
        // Only types are moved. One that a constant holds up is declared once that is.
        let mut components = graph::components(&edges);
        components.iter_mut().for_each(|component| component.sort_unstable());
        let mut ready = vec![0; insts.len()];
        for component in &components {
            let parts = component.iter().flat_map(|member| &edges[*member as usize]);
            let last = parts
                .map(|part| ready[*part as usize])
                .fold(component[component.len() - 1], u32::max);
            component.iter().for_each(|member| ready[*member as usize] = last);
        }
        components.sort_by_key(|component| ready[component[0] as usize]);
        for component in components {
            match &component.iter().map(|at| insts[*at as usize]).collect::<Vec<_>>()[..] {
                [single] => self.declare(single)?,
                cycle => self.declare_cycle(cycle, &forward)?,
            }
        }
        Ok(())
    }

    fn declare_cycle(&mut self, cycle: &[Instruction], forward: &FxHashSet<u32>) -> Result<()> {
        let is_forward =
            |inst: &&Instruction| inst.op == Op::TypePointer && forward.contains(&inst.operands[0]);
        let (mut pointers, others): (Vec<&Instruction>, Vec<_>) =
            cycle.iter().partition(is_forward);
        if pointers.len() > limits::TYPE_DEPTH as usize {
            return Err(
                limits::exceeded("a cycle of types", limits::TYPE_DEPTH).or_at(cycle[0].place())
            );
        }
        // By name, so that the group is the same whichever of its types a unit uses first.
        pointers.sort_by_key(|pointer| self.annotations.name(pointer.operands[2], None));
        let pass = |module: &mut Self, target: &dyn Fn(u32) -> Pointee| {
            for (index, inst) in (0..).zip(&pointers) {
                let class = inst.enumerant(1, StorageClass::from_u32)?;
                let kind = TypeKind::Pointer { class, target: target(index) };
                let ty =
                    Type::decorated(kind, module.decorations(inst.operands[0], Target::Strided)?);
                module.define(inst, inst.operands[0], Def::Operand(ty.into()))?;
            }
            others.iter().try_for_each(|inst| module.declare(inst))
        };
        pass(self, &Pointee::Sibling)?;
        let targets = pointers.iter().map(|pointer| self.ty(pointer, pointer.operands[2]));
        let group = Shared::new(targets.collect::<Result<Vec<Type>>>()?);
        cycle.iter().for_each(|inst| drop(self.defs.remove(&inst.operands[0])));
        pass(self, &|index| Pointee::InGroup(group.clone(), index))
    }

    fn declare(&mut self, inst: &Instruction) -> Result<()> {
        self.capabilities.require_for(inst, super::grammar::row(inst.op))?;
        let parts = grammar::parts(inst)?;
        let name = grammar::row(inst.op).opname;
        let (id, def) = match (inst.op, parts.ty, parts.result) {
            (Op::TypeForwardPointer, ..) => return Ok(()),
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _, Some(id))
                if self.instruction_set(inst)?.is_none() =>
            {
                (id, self.debug_info(inst))
            }
            (Op::TypeFunction, _, Some(id)) => {
                let types = [inst.word(1)?].into_iter().chain(inst.rest(2).iter().copied());
                let types = types.map(|ty| self.ty(inst, ty)).collect::<Result<Vec<_>>>()?;
                if types[1..].iter().any(Type::is_void) {
                    return Err(inst.error("cannot have a void parameter"));
                }
                (id, Def::Signature(types))
            }
            (Op::Variable | Op::UntypedVariableKHR, Some(ty), Some(id)) => {
                (id, self.variable(inst, self.ty(inst, ty)?, id)?)
            }
            (op, None, Some(id)) if is_type(op) => {
                let operands = self.operands(inst, parts.grammar, parts.words)?;
                (id, Def::Operand(self.read_type(inst, id, operands)?.into()))
            }
            (op, Some(ty), Some(id)) if name.contains("Constant") || op == Op::Undef => {
                (id, Def::Operand(self.read_constant(inst, self.ty(inst, ty)?, id)?.into()))
            }
            _ => return Err(inst.error("cannot stand outside a function")),
        };
        self.annotations.name(id, None).inspect(|name| self.locations.declare(name, inst.at));
        self.define(inst, id, def)
    }

    fn debug_info(&mut self, inst: &Instruction) -> Def {
        let is_source =
            self.shader_debug_op(inst) == Some(spirv::NonsemanticShaderDebuginfo100Op::DebugSource);
        let file = inst.operands.get(4).copied().filter(|_| is_source);
        if let Some((file, text)) = file.zip(inst.operands.get(5)) {
            self.locations.sources.push((self.text(file), self.text(*text).to_string()));
        }
        if self.shader_debug_op(inst)
            == Some(spirv::NonsemanticShaderDebuginfo100Op::DebugSourceContinued)
            && let Some(more) = inst.operands.get(4).map(|id| self.text(*id))
            && let Some((_, text)) = self.locations.sources.last_mut()
        {
            *text += &more;
        }
        Def::Debug { file }
    }
}

fn is_type(op: Op) -> bool {
    op != Op::TypeForwardPointer && grammar::row(op).opname.starts_with("Type")
}
