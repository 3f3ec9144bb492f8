//! The queries that run once for each distinct function, whichever units hold it.

use std::sync::Arc;

use shadekiln_backends::{self as backends, Fragment, Plan};
use shadekiln_ir::{self as ir, Callees, Function, Result, Summary, Symbol};

use crate::{Body, Db, Phase, REVISIONS};

#[salsa::interned(revisions = REVISIONS)]
pub struct Func<'db> {
    pub body: Body,
}

/// A function among given callees. It knows them by their summaries, so most edits to one of
/// them leave it as it is.
#[salsa::interned(revisions = REVISIONS)]
pub struct Node<'db> {
    #[returns(copy)]
    pub func: Func<'db>,
    pub callees: Callees,
    #[returns(copy)]
    pub optimize: bool,
}

/// A function in one target.
#[salsa::interned(revisions = REVISIONS)]
pub struct Emission<'db> {
    #[returns(copy)]
    node: Node<'db>,
    plan: Plan,
}

pub struct Summarized {
    /// The function as it is emitted.
    pub checked: Checked,
    pub summary: Summary,
    pub brief: Summary,
}

/// A function that is fit for a back end.
pub struct Checked {
    pub function: Arc<Function>,
    pub callees: Vec<Symbol>,
}

impl Checked {
    fn new(function: Arc<Function>) -> Checked {
        Checked { callees: function.callees(), function }
    }
}

// A key holds all that its result depends on, so no result is computed twice, or ever compared.

/// Nothing reads it once it is structured, so it is dropped at the next edit.
#[salsa::tracked(no_eq, lru = 1)]
fn decoded<'db>(db: &'db dyn Db, func: Func<'db>) -> Result<Function> {
    let body = func.body(db);
    db.step(Phase::Decode, body, || body.decode())
}

#[salsa::tracked(no_eq)]
fn structured<'db>(db: &'db dyn Db, func: Func<'db>) -> Result<Arc<Function>> {
    let function = decoded(db, func).as_ref().map_err(Clone::clone)?;
    db.step(Phase::Structurize, func.body(db), || ir::structurize(function).map(Arc::new))
}

#[salsa::tracked(no_eq)]
pub fn verified<'db>(db: &'db dyn Db, func: Func<'db>) -> Result<Checked> {
    let body = func.body(db);
    let verify = || {
        let function = structured(db, func).clone()?;
        db.step(Phase::Verify, body, || ir::verify(&function)).map(|()| function)
    };
    db.stored("function", body, verify).map(Checked::new)
}

#[salsa::tracked(no_eq)]
pub fn summarized<'db>(db: &'db dyn Db, node: Node<'db>) -> Result<Summarized> {
    let (func, callees) = (node.func(db), node.callees(db));
    let function = verified(db, func).as_ref().map_err(Clone::clone)?.function.clone();
    let function = if node.optimize(db) {
        let optimize = || Ok(Arc::new(ir::optimize(&function, callees)));
        db.stored("optimized", node.key(db), || db.step(Phase::Optimize, func.body(db), optimize))?
    } else {
        function
    };
    let summarize =
        || db.step(Phase::Summarize, func.body(db), || Ok(ir::summarize(&function, callees)));
    let summary = db.stored("summary", node.key(db), summarize)?;
    Ok(Summarized {
        checked: Checked::new(function),
        brief: ir::SummaryData::brief(&summary),
        summary,
    })
}

#[salsa::tracked(no_eq)]
pub fn fragment<'db>(db: &'db dyn Db, emission: Emission<'db>) -> Result<Fragment> {
    let (node, plan) = (emission.node(db), emission.plan(db));
    db.stored("fragment", (node.key(db), plan), || {
        let Summarized { checked, summary, .. } =
            summarized(db, node).as_ref().map_err(Clone::clone)?;
        let emit = || backends::emit(plan, &checked.function, summary, node.callees(db));
        db.step(Phase::Codegen, node.func(db).body(db), emit)
    })
}

impl<'db> Node<'db> {
    /// The same in every process, which its id is not.
    fn key(self, db: &'db dyn Db) -> impl std::hash::Hash {
        (self.func(db).body(db), self.callees(db), self.optimize(db))
    }
}
