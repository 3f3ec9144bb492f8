//! Sets of stages, for the tables of what each stage has.

use shadekiln_ir::Stage;

use crate::clike::ast::TokenRange;
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::problem::Outcome;

/// One bit for each [`Stage`].
pub type Stages = u16;

pub const NO_STAGE: Stages = 0;
pub const VERT: Stages = 1 << Stage::Vertex as u16;
pub const TESC: Stages = 1 << Stage::TessControl as u16;
pub const TESE: Stages = 1 << Stage::TessEval as u16;
pub const GEOM: Stages = 1 << Stage::Geometry as u16;
pub const TASK: Stages = 1 << Stage::Task as u16;
pub const MESH: Stages = 1 << Stage::Mesh as u16;
pub const FRAG: Stages = 1 << Stage::Fragment as u16;
pub const COMP: Stages = 1 << Stage::Compute as u16;
pub const RGEN: Stages = 1 << Stage::RayGen as u16;
pub const RINT: Stages = 1 << Stage::RayIntersection as u16;
pub const RAHIT: Stages = 1 << Stage::RayAnyHit as u16;
pub const RCHIT: Stages = 1 << Stage::RayClosestHit as u16;
pub const RMISS: Stages = 1 << Stage::RayMiss as u16;
pub const RCALL: Stages = 1 << Stage::RayCallable as u16;

pub const EVERY_STAGE: Stages = Stages::MAX;
/// Those that make vertices one at a time.
pub const VERTICES: Stages = VERT | TESC | TESE | GEOM;
pub const WORKGROUPS: Stages = COMP | TASK | MESH;
pub const HITS: Stages = RINT | RAHIT | RCHIT;
pub const RAY_STAGES: Stages = RGEN | HITS | RMISS | RCALL;

pub fn stage(dialect: &Dialect) -> Stage {
    dialect.stage.expect("GLSL is read for a stage")
}

pub fn is_in(dialect: &Dialect, stages: Stages) -> bool {
    stages & (1 << stage(dialect) as u16) != 0
}

pub fn require(
    checker: &mut Checker,
    stages: Stages,
    at: TokenRange,
    what: impl std::fmt::Display,
) -> Outcome<()> {
    if is_in(&checker.dialect, stages) {
        return Ok(());
    }
    checker.fail(at, format!("the {} stage has no {what}", stage(&checker.dialect)))
}

/// Whether an invocation has neighbours to take derivatives from.
pub fn has_derivatives(dialect: &Dialect) -> bool {
    // `layout(derivative_group_…) in;` leaves this mark.
    is_in(dialect, FRAG) || dialect.defaults.iter().any(|(keyword, _)| keyword.text() == "in")
}
