//! Rewrites all that a function does through some globals, given the whole path of each access.

use rustc_hash::FxHashMap;
use shadekiln_ir::{Function, Global, Inst, Op, Operand, Result, Type, Value};
use spirv::Decoration;

use super::rewriter::{Outcome, Rewriter, has_any, rewrite};
use super::unsupported;

/// A pointer, as a global and the indices from there.
#[derive(Clone)]
pub struct Path {
    pub global: Global,
    pub indices: Vec<Operand>,
    /// What it points to.
    pub ty: Type,
    pub is_non_uniform: bool,
}

impl Path {
    #[must_use]
    pub fn step(&self, index: Operand) -> Path {
        let mut path = self.clone();
        path.ty = self.ty.index(&index).expect("the verifier checked the index").clone();
        path.indices.push(index);
        path
    }

    /// A pointer into another global, which is as uniform as this one.
    pub fn pointer_into(&self, r: &mut Rewriter, global: &Global, indices: &[Operand]) -> Operand {
        if indices.is_empty() {
            return global.clone().into();
        }
        let pointer = r.b.access(&global.clone().into(), &indices.iter().collect::<Vec<_>>());
        if let Some(value) = pointer.value().filter(|_| self.is_non_uniform) {
            let definition = &mut r.b.function.values[value];
            definition.decorations = definition.decorations.with(Decoration::NonUniform, &[]);
        }
        pointer
    }
}

/// How one pass accesses the globals that it replaces.
pub trait Memory {
    fn replaces(&self, global: &Global) -> bool;

    fn load(&self, r: &mut Rewriter, path: &Path) -> Result<Operand>;

    fn store(&self, r: &mut Rewriter, path: &Path, value: &Operand) -> Result<()>;

    /// Any other instruction, with the path of its operand at this position.
    fn other(&self, r: &mut Rewriter, inst: &mut Inst, at: usize, path: &Path) -> Result<Outcome>;
}

pub fn rewrite_accesses(function: &Function, memory: &impl Memory) -> Result<Option<Function>> {
    let is_replaced = |operand: &Operand| operand.global().is_some_and(|it| memory.replaces(it));
    if !has_any(function, |inst| inst.operands.iter().any(is_replaced)) {
        return Ok(None);
    }
    let mut paths = FxHashMap::<Value, Path>::default();
    rewrite(function, |r, inst| {
        let path_of = |at: usize| match inst.operands.get(at)? {
            Operand::Global(global) if memory.replaces(global) => Some(Path {
                global: global.clone(),
                indices: Vec::new(),
                ty: global.content.clone(),
                is_non_uniform: false,
            }),
            Operand::Value(value) => paths.get(value).cloned(),
            _ => None,
        };
        let found: Vec<_> =
            (0..inst.operands.len()).filter_map(|at| Some((at, path_of(at)?))).collect();
        let is_marked = |value: Value| r.b.function.has(value, Decoration::NonUniform);
        match (inst.op, &found[..]) {
            (_, []) => Ok(Outcome::Keep),
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, [(0, base)]) => {
                let mut path = base.clone();
                for index in &inst.operands[1..] {
                    if path.ty.index(index).is_none() {
                        return Err(unsupported("an index into an opaque type"));
                    }
                    path = path.step(index.clone());
                }
                path.is_non_uniform |= inst.uses().chain(inst.result()).any(is_marked);
                paths.insert(inst.results[0], path);
                Ok(Outcome::Remove)
            }
            (Op::Load, [(0, path)]) => memory.load(r, path).map(Outcome::Gives),
            (Op::Store, [(0, path)]) => {
                memory.store(r, path, &inst.operands[1]).map(|()| Outcome::Remove)
            }
            (Op::CopyMemory, _) => {
                let value = match found.iter().find(|it| it.0 == 1) {
                    Some((_, source)) => memory.load(r, source)?,
                    None => r.b.load(&inst.operands[1]),
                };
                match found.iter().find(|it| it.0 == 0) {
                    Some((_, target)) => memory.store(r, target, &value)?,
                    None => r.b.effect(Op::Store, &[&inst.operands[0], &value]),
                }
                Ok(Outcome::Remove)
            }
            _ => {
                for (at, path) in &found {
                    match memory.other(r, inst, *at, path)? {
                        Outcome::Keep => {}
                        done => return Ok(done),
                    }
                }
                Ok(Outcome::Keep)
            }
        }
    })
}
