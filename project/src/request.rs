//! What is to be made of a unit.

use shadekiln_backends::{self as backends, Options};
use shadekiln_ir::Env;

use crate::source::Forms;
use crate::target::Target;

#[derive(Clone, Debug, Default, Hash)]
pub struct Request {
    /// The targets that were asked for, each with the back end whose output it is or is made from.
    pub wanted: Vec<(Target, backends::Target)>,
    /// What those back ends are told.
    pub targets: Vec<Options>,
    pub optimize: bool,
}

impl Request {
    /// `options` are those that differ from a back end's defaults.
    pub fn new(
        wanted: &[Target],
        options: &[Options],
        env: Option<Env>,
        optimize: bool,
    ) -> Request {
        let wanted: Vec<_> = wanted.iter().map(|&target| (target, target.back_end())).collect();
        let mut options = options.to_vec();
        options.extend(wanted.iter().map(|&(_, back_end)| Options::new(back_end)));
        for options in &mut options {
            (options.env, options.optimize) = (options.env.or(env), optimize);
        }
        Request::choose(wanted, &options, optimize)
    }

    /// The same request for a source that is Direct3D bytecode, and so needs no `fxc`.
    pub fn for_bytecode(&self) -> Request {
        let wanted =
            self.wanted.iter().map(|&(target, _)| (target, target.back_end_for_bytecode()));
        Request::choose(wanted.collect(), &self.targets, self.optimize)
    }

    fn choose(wanted: Vec<(Target, backends::Target)>, all: &[Options], optimize: bool) -> Request {
        let mut targets: Vec<Options> = Vec::new();
        for &(_, back_end) in &wanted {
            if targets.iter().all(|options| options.target != back_end) {
                let given = all.iter().find(|options| options.target == back_end);
                targets.push(given.cloned().unwrap_or_else(|| Options::new(back_end)));
            }
        }
        let code: Vec<_> = targets.iter().filter(|it| !it.target.describes()).cloned().collect();
        for options in targets.iter_mut().filter(|it| it.target.describes()) {
            options.siblings = code.clone();
        }
        Request { wanted, targets, optimize }
    }

    /// What a front end has to provide for these targets.
    pub fn forms(&self) -> Forms {
        let is_bytecode =
            |&(target, _): &(Target, _)| target.back_end_for_bytecode().writes_dialect();
        let is_vulkan = self.targets.iter().any(|it| matches!(it.env, Some(Env::Vulkan(_))));
        let bytecode = self.wanted.iter().any(is_bytecode);
        Forms {
            bytecode,
            only_bytecode: bytecode && self.wanted.iter().all(is_bytecode),
            kernels: !is_vulkan && self.wanted.iter().all(|(target, _)| target.holds_kernels()),
        }
    }
}
