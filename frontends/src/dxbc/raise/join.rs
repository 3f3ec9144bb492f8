//! Merges the temporaries of paths that meet.
//!
//! Most of what a construct writes is never read after it, and the type of the rest may be known
//! only from its first reader. So paths leave markers, and at the end the merges that were read
//! become variables.

use std::ops::Range;

use shadekiln_ir::dxsa::Kind;
use shadekiln_ir::{Block, Inst, Op, Operand, Result, Value, limits};

use super::Raiser;
use super::lanes::{Hint, Lane, Lanes, kind_of, type_of};

/// Components times the paths that carry them, over one routine.
const MOST_INPUTS: usize = 1 << 23;

#[derive(Default)]
pub struct Joins {
    merges: Vec<Merge>,
    markers: Vec<Marker>,
    inputs: usize,
    variables: Vec<Inst>,
    /// Those that have a variable, and whose inputs may not have one yet.
    pending: Vec<usize>,
}

/// One component at one meeting of paths.
struct Merge {
    component: usize,
    hint: Hint,
    inputs: Lanes,
    /// Its variable and the value that is loaded from that, once it is read.
    home: Option<(Value, Value)>,
}

#[derive(Default)]
struct Marker {
    stores: Vec<(usize, Lane)>,
    loads: Range<usize>,
}

/// A meeting of paths.
#[derive(Clone)]
pub struct Join(Range<usize>);

/// What each component that a construct writes held at some point.
pub type Snapshot = Vec<(usize, Lane)>;

impl Joins {
    pub fn value(&self, merge: usize) -> Option<Value> {
        self.merges[merge].home.map(|(_, value)| value)
    }

    pub fn hint(&self, merge: usize) -> Hint {
        self.merges[merge].hint
    }
}

impl Raiser<'_> {
    pub(super) fn join(&mut self, written: &Snapshot) -> Join {
        let merges = &mut self.joins.merges;
        let start = merges.len();
        merges.extend(written.iter().map(|&(component, _)| Merge {
            component,
            hint: Hint::NOTHING,
            inputs: Lanes::new(),
            home: None,
        }));
        Join(start..merges.len())
    }

    /// For a join that is read before all of its paths are known.
    pub(super) fn leave_open(&mut self, join: &Join) {
        self.joins.merges[join.0.clone()].iter_mut().for_each(|merge| merge.hint.is_mask = false);
    }

    pub(super) fn marker(&mut self) -> usize {
        let marker = self.joins.markers.len();
        self.joins.markers.push(Marker::default());
        self.b.effect(Op::Opaque, &[&Operand::Imm(marker as u32)]);
        marker
    }

    /// Adds a path that leaves from `marker`, with the temporaries as they are now.
    pub(super) fn arrive_from(&mut self, marker: usize, join: &Join) -> Result<()> {
        self.joins.inputs += join.0.len();
        if self.joins.inputs > MOST_INPUTS {
            return Err(limits::exceeded("the number of values that branches carry", MOST_INPUTS));
        }
        for index in join.0.clone() {
            let lane = self.temps[self.joins.merges[index].component].clone();
            let (hint, merge) = (self.hint([&lane]), &mut self.joins.merges[index]);
            merge.hint = merge.hint.and(hint);
            merge.inputs.push(lane.clone());
            self.joins.markers[marker].stores.push((index, lane));
        }
        Ok(())
    }

    pub(super) fn arrive(&mut self, join: &Join) -> Result<()> {
        let marker = self.marker();
        self.arrive_from(marker, join)
    }

    /// Goes on from a join. A component that no path has changed since `before` stays as it was.
    pub(super) fn resume(&mut self, join: &Join, before: Option<&Snapshot>) {
        let marker = self.marker();
        self.joins.markers[marker].loads = join.0.clone();
        for (at, index) in join.0.clone().enumerate() {
            let Merge { component, inputs, .. } = &self.joins.merges[index];
            let same =
                before.map(|it| &it[at].1).filter(|old| inputs.iter().all(|new| new == *old));
            self.temps[*component] = same.cloned().unwrap_or(Lane::Merged(index));
        }
    }

    pub(super) fn restore(&mut self, snapshot: &Snapshot) {
        snapshot.iter().for_each(|(component, lane)| self.temps[*component] = lane.clone());
    }

    /// Gives a merge its variable, if it has none yet.
    pub(super) fn settle(&mut self, lane: &Lane, wanted: Kind) -> Lane {
        let Lane::Merged(index) = *lane else { return lane.clone() };
        let (merge, function) = (&mut self.joins.merges[index], &mut *self.b.function);
        let (_, value) = *merge.home.get_or_insert_with(|| {
            let ty = type_of(merge.hint.choose(wanted), 1);
            let variable = function.new_variable(ty);
            let home = (variable.results[0], function.new_value(ty.clone()));
            let name =
                format!("r{}_{}", merge.component / 4, ["x", "y", "z", "w"][merge.component % 4]);
            function.names.insert(home.0, name.into());
            self.joins.variables.push(variable);
            self.joins.pending.push(index);
            home
        });
        Lane::Of(value.into(), 0)
    }

    /// Puts loads and stores in the place of the markers.
    pub(super) fn place_joins(&mut self) {
        while let Some(index) = self.joins.pending.pop() {
            let kind =
                self.joins.value(index).map_or(Kind::Any, |it| kind_of(self.b.function.ty(it)));
            for input in std::mem::take(&mut self.joins.merges[index].inputs) {
                self.settle(&input, kind);
            }
        }
        let mut body = Block::of(std::mem::take(&mut self.b.insts));
        self.expand(&mut body);
        self.b.insts = std::mem::take(&mut self.joins.variables);
        self.b.insts.extend(body.insts);
    }

    fn expand(&mut self, block: &mut Block) {
        let outer = std::mem::take(&mut self.b.insts);
        for mut inst in block.insts.drain(..) {
            let (Op::Opaque, [Operand::Imm(marker)]) = (inst.op, &inst.operands[..]) else {
                inst.regions.iter_mut().for_each(|region| self.expand(region));
                self.b.insts.push(inst);
                continue;
            };
            let Marker { stores, loads } =
                std::mem::take(&mut self.joins.markers[*marker as usize]);
            self.b.origin = inst.origin;
            for (index, lane) in stores {
                if let Some((variable, value)) = self.joins.merges[index].home {
                    let stored = self.gather(&[lane], kind_of(self.b.function.ty(value)));
                    self.b.effect(Op::Store, &[&variable.into(), &stored]);
                }
            }
            let homes = self.joins.merges[loads].iter().filter_map(|merge| merge.home);
            self.b
                .insts
                .extend(homes.map(|(variable, value)| Inst::load(variable, value, inst.origin)));
        }
        block.insts = std::mem::replace(&mut self.b.insts, outer);
    }
}
