//! Flips Y and remaps the depth of the position that a stage hands to the rasterizer.

use serde::{Deserialize, Serialize};
use shadekiln_ir::{
    Const, Function, Global, Inst, Op, Operand, Result, Shared, Stage, Summary, SummaryData, Symbol,
};
use spirv::{BuiltIn, StorageClass};

use super::paths::{Memory, Path, rewrite_accesses};
use super::rewriter::{Outcome, Rewriter, has_any, rewrite};
use super::{Context, Pass, read_and_written, unsupported};
use crate::DepthRange;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Position {
    global: Global,
    /// Its place in a block of built-ins.
    member: Option<u32>,
    stage: Stage,
    entry: Symbol,
    flip_y: bool,
    depth: DepthRange,
}

pub fn adjust_position(Context { options, entries, .. }: Context) -> Result<Option<Pass>> {
    let [entry] = entries else { return Ok(None) };
    let stage = entry.point.stage();
    if !options.flip_y && options.depth == DepthRange::Keep || stage == Stage::TessControl {
        return Ok(None);
    }
    let initialized = entry.point.globals.iter().filter(|it| it.initializer.is_some());
    let used = entry.summary.globals.iter().map(|it| (&it.global, it.members));
    for (global, members) in used.chain(initialized.map(|global| (global, u64::MAX))) {
        let is_position =
            |it: &shadekiln_ir::Member| it.decorations.builtin() == Some(BuiltIn::Position);
        let member = global.content.innermost().members().iter().position(is_position);
        let is_written = match member {
            Some(member) => members >> member.min(63) & 1 != 0,
            None => global.builtin() == Some(BuiltIn::Position),
        };
        if is_written && global.class == StorageClass::Output {
            return Ok(Some(Pass::Position(Position {
                global: global.clone(),
                member: member.map(|member| member as u32),
                stage,
                entry: entry.point.function.clone(),
                flip_y: options.flip_y,
                depth: options.depth,
            })));
        }
    }
    Ok(None)
}

impl Position {
    /// A position that only its initializer writes is now used too.
    pub(super) fn summary(&self, symbol: &Symbol, summary: &Summary) -> Option<Summary> {
        if *symbol != self.entry || summary.globals.iter().any(|it| it.global == self.global) {
            return None;
        }
        let mut new = SummaryData::clone(summary);
        new.globals.push(read_and_written(&self.global));
        Some(Shared::new(new))
    }

    pub(super) fn run(&self, function: &Function) -> Result<Option<Function>> {
        let hands_on = |inst: &Inst| match self.stage {
            Stage::Geometry => matches!(inst.op, Op::EmitVertex | Op::EmitStreamVertex),
            _ => inst.op == Op::Return && function.symbol == self.entry,
        };
        if self.stage == Stage::Mesh {
            // A mesh's outputs cannot be read back.
            return rewrite_accesses(function, self);
        } else if !has_any(function, hands_on) {
            return Ok(None);
        }
        rewrite(function, |r, inst| {
            if !hands_on(inst) {
                return Ok(Outcome::Keep);
            }
            let mut position = Operand::from(self.global.clone());
            if let Some(member) = self.member {
                position = r.b.access(&position, &[&Const::u32(member).into()]);
            }
            if self.stage != Stage::Geometry {
                self.adjust_in_place(r, &position);
                return Ok(Outcome::Keep);
            }
            // The next vertex may use the same position.
            let before = r.b.load(&position);
            self.adjust_in_place(r, &position);
            r.b.insts.push(inst.clone());
            r.b.effect(Op::Store, &[&position, &before]);
            Ok(Outcome::Remove)
        })
    }

    fn adjust_in_place(&self, r: &mut Rewriter, position: &Operand) {
        let lane = |r: &mut Rewriter, lane: u32| r.b.access(position, &[&Const::u32(lane).into()]);
        if self.flip_y {
            let y = lane(r, 1);
            let old = r.b.load(&y);
            let new = r.b.same(Op::FNegate, &[&old]);
            r.b.effect(Op::Store, &[&y, &new]);
        }
        if self.depth != DepthRange::Keep {
            let [z, w] = [lane(r, 2), lane(r, 3)];
            let [old, w] = [r.b.load(&z), r.b.load(&w)];
            let new = self.remapped(r, &old, &w);
            r.b.effect(Op::Store, &[&z, &new]);
        }
    }

    fn remapped(&self, r: &mut Rewriter, z: &Operand, w: &Operand) -> Operand {
        match self.depth {
            DepthRange::Keep => z.clone(),
            DepthRange::ToZeroOne => {
                let sum = r.b.same(Op::FAdd, &[z, w]);
                r.b.same(Op::FMul, &[&sum, &Const::f32(0.5).into()])
            }
            DepthRange::ToMinusOneOne => {
                let twice = r.b.same(Op::FMul, &[z, &Const::f32(2.0).into()]);
                r.b.same(Op::FSub, &[&twice, w])
            }
        }
    }
}

/// In a mesh shader, each store adjusts what it writes.
impl Memory for Position {
    fn replaces(&self, global: &Global) -> bool {
        *global == self.global
    }

    fn load(&self, _: &mut Rewriter, _: &Path) -> Result<Operand> {
        Err(unsupported("`flip_y` or a depth range in a mesh shader that reads its vertices"))
    }

    fn store(&self, r: &mut Rewriter, path: &Path, value: &Operand) -> Result<()> {
        // The indices of a whole position: the vertex, and then the member if there is one.
        let depth = 1 + usize::from(self.member.is_some());
        if path.indices.len() < depth {
            for index in 0..path.ty.part_count().unwrap_or(0) {
                let part = r.b.extract(value, index);
                self.store(r, &path.step(Const::u32(index).into()), &part)?;
            }
            return Ok(());
        }
        let is_position = self.member.is_none_or(|it| path.indices[1].number() == Some(it.into()));
        let value = match path.indices.get(depth).map(Operand::number) {
            _ if !is_position => value.clone(),
            None => {
                let [x, mut y, z, w] = [0, 1, 2, 3].map(|lane| r.b.extract(value, lane));
                if self.flip_y {
                    y = r.b.same(Op::FNegate, &[&y]);
                }
                let z = self.remapped(r, &z, &w);
                r.b.op(Op::CompositeConstruct, &path.ty, &[&x, &y, &z, &w])
            }
            Some(Some(1)) if self.flip_y => r.b.same(Op::FNegate, &[value]),
            Some(Some(lane)) if lane != 2 || self.depth == DepthRange::Keep => value.clone(),
            Some(_) => {
                return Err(unsupported(
                    "a depth range for a mesh's position that is written lane by lane",
                ));
            }
        };
        let pointer = path.pointer_into(r, &self.global, &path.indices);
        r.b.effect(Op::Store, &[&pointer, &value]);
        Ok(())
    }

    fn other(&self, _: &mut Rewriter, _: &mut Inst, _: usize, _: &Path) -> Result<Outcome> {
        Err(unsupported("`flip_y` or a depth range in a mesh shader that passes its vertices on"))
    }
}
