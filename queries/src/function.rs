//! The queries that run once for each distinct function, whichever units hold it.

use std::sync::{Arc, OnceLock};

use shadekiln_backends::{self as backends, Fragment, Plan, Schedule};
use shadekiln_ir::debug::LineTable;
use shadekiln_ir::{self as ir, Callees, Function, Result, Shared, Summary, Symbol};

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
    /// The same function among brief summaries, which has the schedule for all targets.
    #[returns(copy)]
    brief: Node<'db>,
    plan: Plan,
    /// With `-g`, where the function was written.
    lines: Option<Shared<LineTable>>,
}

pub struct Summarized {
    /// The function as it is emitted.
    pub checked: Checked,
    pub summary: Summary,
    pub brief: Summary,
    schedule: OnceLock<Schedule>,
}

/// A function that is fit for a back end.
#[derive(Clone)]
pub struct Checked {
    pub function: Owner,
    pub callees: Vec<Symbol>,
}

/// A front end's function is shared with it. Any other need not be hashed.
#[derive(Clone)]
pub enum Owner {
    Frontend(Shared<Function>),
    Query(Arc<Function>),
}

impl std::ops::Deref for Owner {
    type Target = Function;

    fn deref(&self) -> &Function {
        match self {
            Owner::Frontend(function) => function,
            Owner::Query(function) => function,
        }
    }
}

impl Checked {
    fn new(function: Arc<Function>) -> Checked {
        Checked { callees: function.callees(), function: Owner::Query(function) }
    }
}

// A key holds all that its result depends on, so no result is computed twice, or ever compared.

/// The decoded function is dropped at once, while its memory is warm for the next one.
#[salsa::tracked(no_eq)]
pub fn verified<'db>(db: &'db dyn Db, func: Func<'db>) -> Result<Checked> {
    let body = func.body(db);
    if let Body::Lowered(function) = body {
        db.stored("verified", body, || db.step(Phase::Verify, body, || ir::verify(function)))?;
        return Ok(Checked {
            callees: function.callees(),
            function: Owner::Frontend(function.clone()),
        });
    }
    let verify = || {
        let decoded = db.step(Phase::Decode, body, || body.decode())?;
        let function = db.step(Phase::Structurize, body, || ir::structurize(&decoded))?;
        db.step(Phase::Verify, body, || ir::verify(&function)).map(|()| Arc::new(function))
    };
    db.stored("function", body, verify).map(Checked::new)
}

#[salsa::tracked(no_eq)]
pub fn summarized<'db>(db: &'db dyn Db, node: Node<'db>) -> Result<Summarized> {
    let (func, callees) = (node.func(db), node.callees(db));
    let mut checked = verified(db, func).clone()?;
    if node.optimize(db) {
        let optimize = || Ok(Arc::new(ir::optimize(&checked.function, callees)));
        let step = || db.step(Phase::Optimize, func.body(db), optimize);
        checked = Checked::new(db.stored("optimized", node.key(db), step)?);
    }
    let summarize = || Ok(ir::summarize(&checked.function, callees));
    let step = || db.step(Phase::Summarize, func.body(db), summarize);
    let summary = db.stored("summary", node.key(db), step)?;
    let brief = ir::SummaryData::brief(&summary);
    Ok(Summarized { checked, summary, brief, schedule: OnceLock::new() })
}

#[salsa::tracked(no_eq)]
pub fn fragment<'db>(db: &'db dyn Db, emission: Emission<'db>) -> Result<Fragment> {
    let (node, plan, lines) = (emission.node(db), emission.plan(db), emission.lines(db).as_deref());
    db.stored("fragment", (node.key(db), plan, lines), || {
        let Summarized { checked, summary, .. } =
            summarized(db, node).as_ref().map_err(Clone::clone)?;
        let schedule = &summarized(db, emission.brief(db)).as_ref().map_err(Clone::clone)?.schedule;
        let (function, callees) = (&checked.function, node.callees(db));
        let emit = || {
            backends::emit(plan, backends::Subject { function, summary, callees, schedule, lines })
        };
        db.step(Phase::Codegen, node.func(db).body(db), emit)
    })
}

impl<'db> Node<'db> {
    /// The same in every process, which its id is not.
    fn key(self, db: &'db dyn Db) -> impl std::hash::Hash {
        (self.func(db).body(db), self.callees(db), self.optimize(db))
    }
}
