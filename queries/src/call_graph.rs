//! A unit's walk over its call graph, from the leaves up.
//!
//! It is a loop. Queries that recursed along calls would overflow the stack on long chains, and
//! panic on cycles.

use shadekiln_ir::{Callees, Diagnostic, FingerprintMap, Summary, Symbol, call_order};

use crate::db::Db;
use crate::function::{Func, Node, Summarized, summarized, verified};
use crate::read::{Fault, Module};

/// How many of one unit's functions may have their errors reported.
const MAX_ERRORS: usize = 16;

/// A function of a unit.
#[derive(Clone, Copy)]
pub struct Vertex<'db> {
    pub node: Node<'db>,
    /// The same function among brief summaries, which more permutations share.
    pub brief: Node<'db>,
    summarized: &'db Summarized,
}

pub struct CallGraph<'db> {
    vertices: FingerprintMap<&'db Symbol, Vertex<'db>>,
    /// The functions that the entry points reach, each after all that it calls.
    pub order: Vec<Vertex<'db>>,
}

/// Adds an error in a function, unless there is one like it or there are enough.
pub fn add_error(errors: &mut Vec<Fault>, db: &dyn Db, func: Func, diagnostic: &Diagnostic) {
    let is_new = errors.iter().all(|known| known.diagnostic.message != diagnostic.message);
    if is_new && errors.len() < MAX_ERRORS {
        errors
            .push(Fault { diagnostic: diagnostic.clone(), function: Some(func.body(db).clone()) });
    }
}

impl<'db> CallGraph<'db> {
    /// Verifies every function, and summarizes those that are reached.
    pub fn new(db: &'db dyn Db, module: &'db Module, optimize: bool) -> Result<Self, Vec<Fault>> {
        let (mut functions, mut errors) = (FingerprintMap::default(), Vec::new());
        functions.reserve(module.functions.len());
        for body in &module.functions {
            db.stop_if_cancelled();
            let func = Func::new(db, body);
            match verified(db, func) {
                Ok(checked) => _ = functions.insert(body.symbol(), (func, checked)),
                Err(error) => add_error(&mut errors, db, func, error),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }

        let mut roots: Vec<_> = module.interface.entry_points.iter().map(|e| &e.function).collect();
        if roots.is_empty() {
            roots.extend(module.functions.iter().map(|body| body.symbol()));
        }
        let callees_of = |symbol: &Symbol| Some(&functions.get(symbol)?.1.callees[..]);
        let order = call_order(roots.iter().copied(), callees_of).map_err(|it| vec![it.into()])?;

        let mut graph = CallGraph { vertices: FingerprintMap::default(), order: Vec::new() };
        graph.vertices.reserve(order.len());
        for symbol in order {
            let (func, checked) = functions[symbol];
            let node =
                Node::new(db, func, graph.callees(&checked.callees, |it| &it.summary), optimize);
            // The optimizer needs whole summaries, and its result is what is emitted.
            let mut brief = node;
            if !optimize && !checked.callees.is_empty() {
                brief = Node::new(db, func, graph.callees(&checked.callees, |it| &it.brief), false);
            }
            let summarized = match summarized(db, node) {
                Ok(summarized) => summarized,
                Err(error) => {
                    add_error(&mut errors, db, func, error);
                    return Err(errors);
                }
            };
            let vertex = Vertex { node, brief, summarized };
            graph.vertices.insert(symbol, vertex);
            graph.order.push(vertex);
        }
        // The optimizer may have removed the last call of a function.
        if optimize {
            graph.order = graph.reached(roots);
        }
        Ok(graph)
    }

    fn callees(&self, symbols: &[Symbol], summary: fn(&Summarized) -> &Summary) -> Callees {
        let known = |symbol| summary(self.vertices[symbol].summarized).clone();
        symbols.iter().map(|symbol| (symbol.clone(), known(symbol))).collect()
    }

    pub fn summary(&self, symbol: &Symbol) -> &'db Summary {
        &self.vertices[symbol].summarized.summary
    }

    /// The functions that `roots` reach, each after all that it calls.
    pub fn reached(&self, roots: impl IntoIterator<Item = &'db Symbol>) -> Vec<Vertex<'db>> {
        let order = call_order(roots, |symbol| {
            Some(&self.vertices.get(symbol)?.summarized.checked.callees[..])
        });
        let order = order.expect("a part of a graph that was walked without error");
        order.into_iter().map(|symbol| self.vertices[symbol]).collect()
    }
}
