//! Joins the functions that the entry points reach, and makes the unit's interface.

mod locations;
mod offsets;

use std::sync::Arc;

use shadekiln_ir::rewrite::Aliases;
use shadekiln_ir::{
    Const, Declaration, EntryPoint, Env, Features, FingerprintMap, FingerprintSet, Function,
    Global, Inst, Interface, Op, Operand, Origin, Place, Placement, Symbol, Value, call_order,
};

pub use self::locations::check_locations;
use self::offsets::Offsets;
use super::ast::TokenRange;
use super::features::Requirements;

use super::lowered::Lowered;
use super::problem::{Anchor, Outcome, Problem, Reported};
use super::resources;
use super::token::Token;
use super::unit::{Module, Unit};

/// The functions of a unit, of which the link may replace some and add more.
pub struct Linker<'u, 'a> {
    pub unit: &'u mut Unit<'a>,
    functions: FingerprintMap<Symbol, Arc<Lowered>>,
    /// What the module needs that its code does not show.
    pub features: Features,
}

impl<'u, 'a> Linker<'u, 'a> {
    pub fn new(unit: &'u mut Unit<'a>) -> Self {
        Linker { unit, functions: FingerprintMap::default(), features: Features::default() }
    }

    pub fn report(&mut self, problem: Problem) -> Reported {
        self.unit.problems.push(problem);
        Reported
    }

    pub fn get(&self, symbol: &Symbol) -> Option<&Arc<Lowered>> {
        self.functions.get(symbol).or_else(|| self.unit.defined(symbol)?.checked.lowered.as_ref())
    }

    /// Adds a function, or replaces the one that has its symbol.
    pub fn put(&mut self, function: Function) {
        self.functions.insert(function.symbol.clone(), Arc::new(Lowered::new(function)));
    }

    /// The functions that `roots` reach, each after all that it calls.
    pub fn reachable(&mut self, roots: &[Symbol]) -> Outcome<Vec<Arc<Lowered>>> {
        let lowered = |symbol| self.get(symbol).expect("it has callees").clone();
        match call_order(roots, |symbol| Some(&self.get(symbol)?.callees[..])) {
            Ok(order) => Ok(order.into_iter().map(lowered).collect()),
            Err(error) => Err(self.report(at_declaration(error))),
        }
    }

    /// Reports recursion among all functions, called or not.
    pub fn check_recursion(&mut self) -> Outcome<()> {
        if !self.unit.calls_ahead() {
            return Ok(());
        }
        let all = self.unit.functions.iter().map(|defined| &defined.definition.signature.symbol);
        // A function that is never defined is an error only if an entry point reaches it.
        let callees = |symbol: &Symbol| match self.get(symbol) {
            Some(lowered) => Some(&lowered.callees[..]),
            None => Some(&[][..]),
        };
        match call_order(all, callees) {
            Ok(_) => Ok(()),
            Err(error) => Err(self.report(at_declaration(error))),
        }
    }

    /// Adds the globals that `root` reaches.
    fn note_uses(&mut self, root: &Symbol, used: &mut FingerprintSet<Global>) -> Outcome<()> {
        for lowered in self.reachable(std::slice::from_ref(root))? {
            used.extend(lowered.summary().globals.iter().cloned());
        }
        Ok(())
    }

    /// Has `entry` start by giving their first values to the globals that it uses.
    pub fn initialize_globals(&mut self, entry: &Symbol) -> Outcome<()> {
        let initializers: Vec<_> =
            self.unit.declared().flat_map(|declared| &declared.initializers).cloned().collect();
        if initializers.is_empty() {
            return Ok(());
        }
        let mut used: FingerprintSet<Global> = FingerprintSet::default();
        self.note_uses(entry, &mut used)?;
        // An initializer can use only earlier globals, so one pass from the last finds them all.
        let mut calls = Vec::new();
        for (global, initializer) in initializers.iter().rev() {
            let changes_others = initializer.summary().function.body().insts.iter().any(|inst| {
                inst.op == Op::Call
                    || (inst.op == Op::Store
                        && inst.operands[0].global().is_some_and(|it| it != global))
            });
            if used.contains(global) || changes_others {
                self.functions.insert(initializer.symbol.clone(), initializer.clone());
                self.note_uses(&initializer.symbol, &mut used)?;
                calls.push(Inst::new(
                    Op::Call,
                    vec![Operand::Callee(initializer.symbol.clone())],
                    Origin::default(),
                ));
            }
        }
        if !calls.is_empty() {
            let mut function = self.get(entry).expect("it was reached above").function();
            let insts = &mut function.blocks[0].insts;
            let start = insts.iter().take_while(|inst| inst.op == Op::Variable).count();
            insts.splice(start..start, calls.into_iter().rev());
            self.put(function);
        }
        Ok(())
    }

    /// Makes texel offsets constant, and resolves the resources that are passed as values.
    pub fn resolve(&mut self, roots: &[Symbol]) -> Outcome<Vec<Arc<Lowered>>> {
        let mut live = self.reachable(roots)?;
        let mut needy: FingerprintSet<Symbol> = FingerprintSet::default();
        for lowered in &live {
            let defined = self.unit.defined(&lowered.symbol);
            let has_own = defined.is_some_and(|it| !it.checked.variable_offsets.is_empty());
            if has_own || lowered.callees.iter().any(|callee| needy.contains(callee)) {
                needy.insert(lowered.symbol.clone());
            }
        }
        if !needy.is_empty() {
            let mut offsets = Offsets::new(needy);
            for root in roots {
                offsets
                    .settle(self, root, Vec::new(), 0)
                    .map_err(|problem| self.report(problem))?;
            }
            live = self.reachable(roots)?;
        }
        if live.iter().any(|lowered| lowered.summary().has_handles) {
            match resources::resolve_uses(&live, roots) {
                Ok(functions) => functions.into_iter().for_each(|function| self.put(function)),
                Err((symbol, origin, mut problem)) => {
                    problem.labels[0].0 =
                        self.unit.anchor_in(&symbol, TokenRange::one(origin.0 as usize));
                    return Err(self.report(problem));
                }
            }
            live = self.reachable(roots)?;
        }
        Ok(live)
    }

    /// Has the live functions use `new` wherever they use `old`, which has the same type.
    pub fn replace_global(&mut self, live: &[Arc<Lowered>], old: &Global, new: &Global) {
        for lowered in live {
            let lowered = self.get(&lowered.symbol).expect("it is live");
            if lowered.summary().globals.contains(old) {
                let mut function = lowered.function();
                function.walk_mut(|inst| {
                    for operand in inst.operands.iter_mut().filter(|it| it.global() == Some(old)) {
                        *operand = new.clone().into();
                    }
                });
                self.put(function);
            }
        }
    }

    /// Puts a function's body in the place of its call, which is the last thing that `caller` does.
    pub fn inline_last_call(&mut self, caller: &Symbol) {
        let mut function = self.get(caller).expect("it is live").function();
        let mut insts = std::mem::take(&mut function.blocks[0].insts);
        let call = insts.drain(insts.len() - 2..).next().expect("a call and a return end it");
        let mut callee =
            self.get(call.callee().expect("it is a call")).expect("it is live").function();
        let first = function.values.len() as u32;
        let moved = |value: Value| Value::from_u32(first + value.as_u32());
        let mut arguments = Aliases::default();
        for (parameter, argument) in callee.params().iter().zip(&call.operands[1..]) {
            arguments.set(moved(*parameter), argument.clone());
        }
        callee.walk_mut(|inst| {
            inst.results.iter_mut().for_each(|result| *result = moved(*result));
            for operand in &mut inst.operands {
                if let Operand::Value(value) = operand {
                    *value = moved(*value);
                }
            }
            arguments.apply(inst);
        });
        for value in callee.values.values() {
            function.values.push(value.clone());
        }
        function.names.extend(callee.names.into_iter().map(|(value, name)| (moved(value), name)));
        insts.append(&mut callee.blocks[0].insts);
        // The sort is stable, and a function starts with all of its variables.
        insts.sort_by_key(|inst| inst.op != Op::Variable);
        function.blocks[0].insts = insts;
        self.put(function);
    }

    /// The globals that the items declare, in order.
    pub fn declared_globals(&self) -> Vec<Declaration> {
        let mut globals: Vec<Declaration> = Vec::new();
        for declared in self.unit.declared() {
            let mut new = declared.globals.iter();
            for old in &declared.replaced {
                if let Some(slot) = globals.iter_mut().find(|it| it.global == *old) {
                    slot.global = new.next().expect("something replaces it").global.clone();
                }
            }
            globals.extend(new.cloned());
        }
        globals
    }

    /// Completes the interface with what the code uses and needs. The entry points list their
    /// declared inputs and outputs, and `globals` holds those too.
    pub fn finish(
        mut self,
        mut entry_points: Vec<EntryPoint>,
        mut globals: Vec<Declaration>,
        env: Option<Env>,
    ) -> Outcome<Module> {
        let mut known: FingerprintSet<Global> =
            globals.iter().map(|it| it.global.clone()).collect();
        let (mut functions, mut linked) = (Vec::new(), FingerprintSet::default());
        let (mut requirements, mut used) = (Requirements::default(), FingerprintSet::default());
        for entry in &mut entry_points {
            let mut listed: FingerprintSet<Global> = entry.globals.iter().cloned().collect();
            for lowered in self.reachable(std::slice::from_ref(&entry.function))? {
                let summary = lowered.summary();
                for global in &summary.globals {
                    used.insert(global.clone());
                    if known.insert(global.clone()) {
                        let placement =
                            Placement { automatic: global.is_resource(), ..Placement::default() };
                        globals.push(Declaration { global: global.clone(), placement });
                    }
                    let is_varying = matches!(
                        global.class,
                        spirv::StorageClass::Input | spirv::StorageClass::Output
                    );
                    if is_varying && listed.insert(global.clone()) {
                        entry.globals.push(global.clone());
                    }
                }
                if linked.insert(lowered.symbol.clone()) {
                    requirements.include(&summary.requirements);
                    functions.push(summary.function.clone());
                }
            }
        }
        globals.retain(|it| {
            it.global.class != spirv::StorageClass::Private || used.contains(&it.global)
        });
        let mut constants: Vec<Const> = Vec::new();
        let mut declared_features = self.features.clone();
        for declared in self.unit.declared() {
            constants.extend(declared.constants.iter().cloned());
            if !declared.needs.features.is_default() {
                declared_features.include(&declared.needs.features);
            }
        }
        let mut interface = Interface { entry_points, globals, constants, ..Interface::default() };
        interface.features = requirements.into_features(&interface, declared_features);
        let least = interface.features.version;
        let version = env.unwrap_or(Env::Vulkan(if least.0 > 3 { 2 } else { 1 })).spirv();
        if let Some(env) = env.filter(|_| version < least) {
            let message =
                format!("this shader needs SPIR-V {least}, and `{env}` has only {version}");
            let help = format!("use the environment `vulkan1.{}`", Env::Spirv(least.0).vulkan());
            return Err(self.report(Problem::unsupported(Anchor::Unit, message).help(help)));
        }
        interface.features.version = version;
        Ok(Module { interface, functions })
    }
}

/// An error that names a function, at its declaration.
fn at_declaration(mut error: shadekiln_ir::Diagnostic) -> Problem {
    let anchor = |place: &Place| match place {
        Place::Declaration(name) => {
            let path = name.split(['(', '<']).next().unwrap_or(name);
            let word = path.rsplit("::").next().unwrap_or(path);
            if word.starts_with("operator") {
                Anchor::Unit
            } else {
                Anchor::Declaration(Token::word(word))
            }
        }
        _ => Anchor::Unit,
    };
    let labels = std::mem::take(&mut error.labels)
        .into_iter()
        .map(|label| (anchor(&label.place), label.text))
        .collect();
    Problem { diagnostic: error, labels, warning: None, unknown: None }
}
