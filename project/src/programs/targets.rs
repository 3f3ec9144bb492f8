//! Has each target lay the program out, once its stages agree about bindings and locations.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use shadekiln_backends::{self as backends, Clash, Options, Side, Target};
use shadekiln_ir::Shared;

use super::check::Placements;
use super::{Member, Problem};
use crate::groups::connected;
use crate::layout::{Layout, Usage};

pub fn lay_out(
    members: &[Member],
    placed: &Placements,
    boundaries: &[(Side, Side)],
    layouts: &mut BTreeMap<usize, Layout>,
) -> Result<(), Vec<Problem>> {
    // Members that declare and use the same count once.
    let mut by_target = BTreeMap::<Target, Vec<(usize, Options)>>::new();
    let mut seen = FxHashSet::default();
    for (index, member) in members.iter().enumerate() {
        for options in member.targets.iter().flat_map(Options::with_slots) {
            let usage = member.usage.filter(|_| Usage::matters_to(options.target));
            if seen.insert((options.target, member.shader, member.interface, usage)) {
                by_target.entry(options.target).or_default().push((index, options));
            }
        }
    }
    let boundaries = connected(boundaries.iter().map(|&(output, input)| vec![output, input]));
    let mut problems: Vec<Problem> = Vec::new();
    for (target, own) in &by_target {
        let stages = own.iter().map(|(index, options)| {
            let Member { shader, interface, usage, .. } = members[*index];
            backends::Member {
                shader,
                interface: &placed[&(shader, interface)].1,
                options,
                used: usage
                    .filter(|_| target.binds_only_what_is_used())
                    .map(|it| &it.resources[..]),
                version: usage.and_then(|it| it.versions.get(target)).copied().unwrap_or(0),
            }
        });
        let is_built = members.iter().flat_map(|it| it.targets).any(|it| it.target == *target);
        match backends::lay_out(&stages.collect::<Vec<_>>(), &boundaries) {
            Ok(found) => {
                for (shader, layout) in found {
                    let shared = layouts.get_mut(&shader).expect("each shader has a layout");
                    shared.targets.insert(*target, Shared::new(layout));
                }
            }
            Err(Clash { diagnostic, members }) => {
                let affected: Vec<usize> = members.iter().map(|at| own[*at].0).collect();
                let owners = affected.iter().copied().map(Some).collect();
                if is_built && problems.iter().all(|it| it.diagnostic != diagnostic) {
                    problems.push(Problem { diagnostic, owners, affected });
                }
            }
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}
