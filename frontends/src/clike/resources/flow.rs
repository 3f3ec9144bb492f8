//! Finds the globals that each handle can stand for.
//!
//! The fields of a struct are kept apart. The elements of an array, and the values that a
//! variable has at different times, are not: that costs a choice at run time, and is never wrong.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use shadekiln_ir::{
    Fingerprint, FingerprintMap, FingerprintSet, Function, Global, Inst, Op, Operand, Shared,
    Symbol, SymbolData, Type, Value,
};
use smallvec::SmallVec;
use spirv::Decoration;

use super::{Failure, holds_handle};
use crate::clike::limits;
use crate::clike::lowered::Lowered;
use crate::clike::problem::{Anchor, Problem};
use crate::clike::types::handle_type;

/// The members of structs that lead to a handle.
type Path = SmallVec<[u32; 2]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Source {
    path: Path,
    pub global: Global,
    pub is_nonuniform: bool,
}

type Sources = Vec<Source>;

/// A function with the resources of one call.
pub struct Instance {
    pub function: Shared<Function>,
    pub symbol: Symbol,
    /// For each parameter that is left out, the one global that it is.
    pub fixed: Vec<Option<Global>>,
    /// What values hold, and what the variables and pointer parameters point to.
    pub sources: FxHashMap<Value, Sources>,
    /// In the order of the calls. Functions that have nothing to do with handles have none.
    pub callees: Vec<Option<Rc<Instance>>>,
    result: Sources,
}

struct Analysis<'a> {
    /// The functions that have handles, or that call one which has.
    affected: FingerprintMap<&'a Symbol, &'a Shared<Function>>,
    instances: FxHashMap<(Symbol, Vec<Sources>), Rc<Instance>>,
    statics: FingerprintMap<Global, Sources>,
    statics_changed: bool,
    depth: usize,
}

pub fn analyze(live: &[Arc<Lowered>], roots: &[Symbol]) -> Result<Vec<Rc<Instance>>, Failure> {
    let mut analysis = Analysis {
        affected: Default::default(),
        instances: Default::default(),
        statics: Default::default(),
        statics_changed: true,
        depth: 0,
    };
    for lowered in live {
        if lowered.summary().has_handles
            || lowered.callees.iter().any(|callee| analysis.affected.contains_key(callee))
        {
            analysis.affected.insert(&lowered.symbol, &lowered.summary().function);
        }
    }
    let mut used = Vec::new();
    while std::mem::take(&mut analysis.statics_changed) {
        analysis.instances.clear();
        used.clear();
        for root in roots {
            used.extend(analysis.instance(root, Vec::new())?);
        }
    }
    let mut seen: FingerprintSet<Symbol> =
        used.iter().map(|instance| instance.symbol.clone()).collect();
    let mut next = 0;
    while let Some(instance) = used.get(next).cloned() {
        used.extend(
            instance
                .callees
                .iter()
                .flatten()
                .filter(|callee| seen.insert(callee.symbol.clone()))
                .cloned(),
        );
        next += 1;
    }
    Ok(used)
}

impl Analysis<'_> {
    fn instance(
        &mut self,
        symbol: &Symbol,
        mut arguments: Vec<Sources>,
    ) -> Result<Option<Rc<Instance>>, Failure> {
        let Some(&function) = self.affected.get(symbol) else { return Ok(None) };
        arguments.resize(symbol.params.len(), Vec::new());
        for sources in &mut arguments {
            sources.sort_by_cached_key(|it| {
                (it.path.clone(), it.global.name.clone(), it.global.fingerprint(), it.is_nonuniform)
            });
        }
        let key = (symbol.clone(), arguments);
        if let Some(instance) = self.instances.get(&key) {
            return Ok(Some(instance.clone()));
        }
        if self.depth > limits::RESOURCE_CALL_DEPTH {
            let problem = Problem::limit(
                Anchor::Unit,
                "the depth of calls that pass resources",
                limits::RESOURCE_CALL_DEPTH,
            );
            return Err((symbol.clone(), Default::default(), problem));
        }
        if self.instances.len() > limits::INSTANCES {
            let problem = Problem::limit(
                Anchor::Unit,
                "the number of copies of functions that take resources",
                limits::INSTANCES,
            );
            return Err((symbol.clone(), Default::default(), problem));
        }
        let sources = function.params().iter().copied().zip(key.1.iter().cloned()).collect();
        let mut walk = Walk {
            function,
            sources,
            pointers: FxHashMap::default(),
            result: Vec::new(),
            callees: Vec::new(),
            has_changed: true,
        };
        let mut insts = Vec::new();
        function.walk(|inst| insts.push(inst));
        self.depth += 1;
        while std::mem::take(&mut walk.has_changed) {
            walk.callees.clear();
            for inst in &insts {
                walk.instruction(self, inst)?;
            }
        }
        self.depth -= 1;
        let fixed = symbol.params.iter().zip(&key.1).map(|(ty, sources)| match &sources[..] {
            [only] if *ty == handle_type() && !only.global.content.is_array() => {
                Some(only.global.clone())
            }
            _ => None,
        });
        let fixed: Vec<_> = fixed.collect();
        let mut data = SymbolData::clone(symbol);
        if key.1.iter().any(|sources| !sources.is_empty()) {
            data.twin = Fingerprint::of(&(data.twin, &key.1)).to_u128() as u32;
            data.params = data
                .params
                .into_iter()
                .zip(&fixed)
                .filter(|(_, fixed)| fixed.is_none())
                .map(|(ty, _)| ty)
                .collect();
        }
        let Walk { sources, result, callees, .. } = walk;
        let instance = Rc::new(Instance {
            function: function.clone(),
            symbol: Shared::new(data),
            fixed,
            sources,
            callees,
            result,
        });
        self.instances.insert(key, instance.clone());
        Ok(Some(instance))
    }
}

/// One function's part of the analysis.
struct Walk<'f> {
    function: &'f Function,
    sources: FxHashMap<Value, Sources>,
    /// The variable that each access chain starts at, and its path from there.
    pointers: FxHashMap<Value, (Operand, Path)>,
    result: Sources,
    callees: Vec<Option<Rc<Instance>>>,
    has_changed: bool,
}

/// Adds `more` under `prefix`, and tells whether any was new.
fn merge(sources: &mut Sources, prefix: &[u32], more: &[Source]) -> bool {
    let before = sources.len();
    for source in more {
        let source =
            Source { path: prefix.iter().chain(&source.path).copied().collect(), ..source.clone() };
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    sources.len() > before
}

fn under(sources: &[Source], prefix: &[u32]) -> Sources {
    let inside = sources.iter().filter(|source| source.path.starts_with(prefix));
    inside
        .map(|source| Source { path: source.path[prefix.len()..].into(), ..source.clone() })
        .collect()
}

/// The struct members among the indices that select a part of `ty`.
fn path_of(mut ty: &Type, indices: &[Operand]) -> Path {
    let mut path = Path::new();
    for index in indices {
        if ty.is_struct() {
            path.extend(index.number().map(|member| member as u32));
        }
        ty = ty.index(index).expect("the indices select a part");
    }
    path
}

impl Walk<'_> {
    fn root(&self, operand: &Operand) -> (Operand, Path) {
        let chain = operand.value().and_then(|value| self.pointers.get(&value));
        chain.cloned().unwrap_or_else(|| (operand.clone(), Path::new()))
    }

    /// What a value holds, or what a pointer points to.
    fn get(&self, analysis: &Analysis, operand: &Operand) -> Sources {
        let (root, path) = self.root(operand);
        let sources = match &root {
            Operand::Value(value) => self.sources.get(value),
            Operand::Global(global) => analysis.statics.get(global),
            _ => None,
        };
        sources.map_or(Vec::new(), |sources| under(sources, &path))
    }

    fn add(&mut self, analysis: &mut Analysis, target: &Operand, prefix: &[u32], more: &[Source]) {
        let (root, mut path) = self.root(target);
        path.extend_from_slice(prefix);
        match root {
            _ if more.is_empty() => {}
            Operand::Value(value) => {
                self.has_changed |= merge(self.sources.entry(value).or_default(), &path, more)
            }
            Operand::Global(global) => {
                analysis.statics_changed |=
                    merge(analysis.statics.entry(global).or_default(), &path, more)
            }
            _ => {}
        }
    }

    fn instruction(&mut self, analysis: &mut Analysis, inst: &Inst) -> Result<(), Failure> {
        let operands = &inst.operands[..];
        match inst.op {
            Op::Call => return self.call(analysis, inst),
            Op::Store => self.add(analysis, &operands[0], &[], &self.get(analysis, &operands[1])),
            Op::Return if !operands.is_empty() => {
                let returned = self.get(analysis, &operands[0]);
                merge(&mut self.result, &[], &returned);
            }
            _ => {}
        }
        let Some(result) = inst.result().filter(|result| holds_handle(self.function.ty(*result)))
        else {
            return Ok(());
        };
        let (ty, target) = (self.function.ty(result), Operand::Value(result));
        let is_nonuniform = |operand: &Operand| {
            operand.value().is_some_and(|it| self.function.has(it, Decoration::NonUniform))
        };
        match inst.op {
            Op::AccessChain => {
                let (root, mut path) = self.root(&operands[0]);
                let content =
                    self.function.type_of(&operands[0]).pointee().expect("it is a pointer");
                path.extend(path_of(&content, &operands[1..]));
                self.pointers.insert(result, (root, path));
            }
            Op::CompositeConstruct if *ty == handle_type() => {
                let source = operands[0].global().map(|global| Source {
                    path: Path::new(),
                    global: global.clone(),
                    is_nonuniform: is_nonuniform(&operands[1]),
                });
                self.add(analysis, &target, &[], source.as_slice());
            }
            Op::CompositeConstruct => {
                for (index, part) in operands.iter().enumerate() {
                    let prefix = ty.is_struct().then_some(index as u32);
                    self.add(analysis, &target, prefix.as_slice(), &self.get(analysis, part));
                }
            }
            Op::CompositeExtract => {
                let path = path_of(self.function.type_of(&operands[0]), &operands[1..]);
                self.add(analysis, &target, &[], &under(&self.get(analysis, &operands[0]), &path));
            }
            // This moves the index of a handle of an unbounded array.
            Op::CompositeInsert => {
                let mut sources = self.get(analysis, &operands[1]);
                sources
                    .iter_mut()
                    .for_each(|source| source.is_nonuniform |= is_nonuniform(&operands[0]));
                self.add(analysis, &target, &[], &sources);
            }
            Op::Load | Op::CopyObject => {
                self.add(analysis, &target, &[], &self.get(analysis, &operands[0]))
            }
            Op::If => {
                for yielded in inst.regions.iter().flat_map(|region| &region.terminator().operands)
                {
                    self.add(analysis, &target, &[], &self.get(analysis, yielded));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn call(&mut self, analysis: &mut Analysis, inst: &Inst) -> Result<(), Failure> {
        let arguments = &inst.operands[1..];
        let sources = arguments.iter().map(|argument| self.get(analysis, argument)).collect();
        let callee = analysis.instance(inst.callee().expect("it is a call"), sources)?;
        if let Some(callee) = &callee {
            if let Some(result) = inst.result() {
                self.add(analysis, &result.into(), &[], &callee.result);
            }
            for (argument, parameter) in arguments.iter().zip(callee.function.params()) {
                if callee.function.ty(*parameter).class().is_some() {
                    self.add(analysis, argument, &[], &callee.sources[parameter]);
                }
            }
        }
        self.callees.push(callee);
        Ok(())
    }
}
