//! What a caller may know about a function: everything but its body.

use cranelift_entity::SecondaryMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use spirv::{Decoration, StorageClass};

use crate::{
    Access, Effects, FingerprintMap, Function, Global, Inst, Op, Operand, Shared, Symbol, Type,
    Value,
};

/// Covers the function and all that it calls. Most edits to a body leave it equal.
pub type Summary = Shared<SummaryData>;

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct SummaryData {
    /// Reads and writes of its own variables do not count.
    pub effects: Effects,
    /// Ordered by name, so that reordering statements changes nothing.
    pub globals: Vec<GlobalUse>,
    /// What it does through each parameter that is a pointer or a handle.
    pub params: Vec<Access>,
    /// Each separate image and sampler that are combined.
    pub pairs: Vec<(Root, Root)>,
    /// The targets of its atomics: the member taken at each struct on the way from the root.
    pub atomics: Vec<(Root, Vec<u32>)>,
    /// Its convergent ops and those that talk to the pipeline, in table order.
    pub special_ops: Vec<Op>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GlobalUse {
    pub global: Global,
    pub access: Access,
    /// For a block of inputs or outputs, a bit for each member that is used. Else all ones.
    pub members: u64,
}

/// What a pointer or a handle was derived from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    Global(Global),
    Param(u32),
    Local(Value),
    /// A buffer reference, a variable pointer, or a value that is no pointer.
    #[default]
    Unknown,
}

impl SummaryData {
    pub fn access(&self, global: &Global) -> Access {
        self.globals
            .iter()
            .find(|used| used.global == *global)
            .map_or(Access::empty(), |u| u.access)
    }

    /// The same without the resources that nothing can write, and the special ops of any stage.
    ///
    /// Permutations often differ only in the textures and uniforms that some callee reads. An op
    /// of certain stages stays, since it may need something that only the entry point is given.
    pub fn brief(summary: &Summary) -> Summary {
        let is_constant = |global: &Global| {
            let is_storage = global.content.innermost().image().is_some_and(|it| it.is_storage());
            matches!(global.class, StorageClass::Uniform | StorageClass::UniformConstant)
                && !is_storage
        };
        let is_of_stage = |op: &Op| !op.row().stages.is_empty();
        if summary.special_ops.iter().all(is_of_stage)
            && !summary.globals.iter().any(|it| is_constant(&it.global))
        {
            return summary.clone();
        }
        let mut brief = SummaryData::clone(summary);
        brief.special_ops.retain(is_of_stage);
        brief.globals.retain(|used| !is_constant(&used.global));
        Shared::new(brief)
    }

    pub fn uses(&self, op: Op) -> bool {
        self.special_ops.contains(&op)
    }
}

/// The summaries of the functions that one function calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Callees(Vec<(Symbol, Summary)>);

impl Callees {
    pub fn get(&self, symbol: &Symbol) -> Option<&Summary> {
        let at = self.0.binary_search_by_key(&symbol.fingerprint(), |entry| entry.0.fingerprint());
        Some(&self.0[at.ok()?].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Symbol, Summary)> {
        self.0.iter()
    }
}

impl FromIterator<(Symbol, Summary)> for Callees {
    fn from_iter<I: IntoIterator<Item = (Symbol, Summary)>>(entries: I) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_unstable_by_key(|entry| entry.0.fingerprint());
        Callees(entries)
    }
}

impl Inst {
    /// Its effects, with those of its callee and of everything in its regions.
    pub fn effects(&self, callees: &Callees) -> Effects {
        let mut all = self.own_effects(callees);
        self.regions.iter().for_each(|r| r.walk(&mut |inst| all |= inst.own_effects(callees)));
        all
    }

    /// Its effects with those of its callee, but without those in its regions.
    pub fn own_effects(&self, callees: &Callees) -> Effects {
        if let Some(callee) = self.callee() {
            return callees.get(callee).map_or(Effects::all(), |summary| summary.effects);
        }
        // A memory operand such as `Volatile` or `MakePointerVisible` orders it like a write.
        let hints = spirv::MemoryAccess::ALIGNED | spirv::MemoryAccess::NONTEMPORAL;
        match (self.op, self.operands.get(1)) {
            (Op::Load, Some(Operand::Imm(mask))) if mask & !hints.bits() != 0 => {
                Effects::READS | Effects::WRITES
            }
            _ => self.op.effects(),
        }
    }
}

/// Where each pointer and handle of a structured function comes from.
pub struct Roots<'f> {
    function: &'f Function,
    /// For each value, its place in `derived`. The first there stands for all that are unknown.
    places: SecondaryMap<Value, u32>,
    derived: Vec<Derived>,
}

#[derive(Clone, Default)]
struct Derived {
    root: Root,
    members: SmallVec<[u32; 4]>,
    /// The separate sampler of a sampled image.
    sampler: Option<Operand>,
}

impl<'f> Roots<'f> {
    pub fn new(function: &'f Function) -> Self {
        let (places, derived) = (function.side_table(0), vec![Derived::default()]);
        let mut roots = Roots { function, places, derived };
        for (index, param) in function.params().iter().enumerate() {
            if is_tracked(function.ty(*param)) {
                roots
                    .set(*param, Derived { root: Root::Param(index as u32), ..Derived::default() });
            }
        }
        function.walk(|inst| {
            let Some(result) = inst.result().filter(|r| is_tracked(function.ty(*r))) else {
                return;
            };
            let loads_handle = matches!(inst.op, Op::Load | Op::CompositeExtract)
                && function.ty(result).is_handle();
            if inst.op == Op::Variable {
                roots.set(result, Derived { root: Root::Local(result), ..Derived::default() });
            } else if inst.op.derives_from_base() || loads_handle {
                roots.set(result, roots.derive(inst));
            }
        });
        roots
    }

    fn set(&mut self, value: Value, derived: Derived) {
        self.places[value] = self.derived.len() as u32;
        self.derived.push(derived);
    }

    fn derived(&self, value: Value) -> &Derived {
        &self.derived[self.places[value] as usize]
    }

    fn derive(&self, inst: &Inst) -> Derived {
        let base = &inst.operands[0];
        let mut members = SmallVec::from_slice(self.members(base));
        let skipped = match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => 1,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => 2,
            _ => inst.operands.len(),
        };
        let pointee = self.function.type_of(base).pointee();
        let mut ty = pointee.as_ref();
        for index in &inst.operands[skipped..] {
            if ty.is_some_and(Type::is_struct) {
                members.extend(index.number().map(|member| member as u32));
            }
            ty = ty.and_then(|ty| ty.index(index));
        }
        let sampler = match inst.op {
            Op::SampledImage => Some(&inst.operands[1]),
            Op::CopyObject => self.sampler(base),
            _ => None,
        };
        Derived { root: self.root(base), members, sampler: sampler.cloned() }
    }

    fn sampler(&self, operand: &Operand) -> Option<&Operand> {
        self.derived(operand.value()?).sampler.as_ref()
    }

    pub fn of(&self, value: Value) -> &Root {
        &self.derived(value).root
    }

    pub fn root(&self, operand: &Operand) -> Root {
        match operand {
            Operand::Global(global) => Root::Global(global.clone()),
            Operand::Value(value) => self.of(*value).clone(),
            _ => Root::Unknown,
        }
    }

    /// The member taken at each struct on the way from the root.
    pub fn members(&self, operand: &Operand) -> &[u32] {
        operand.value().map_or(&[], |value| &self.derived(value).members)
    }
}

fn is_tracked(ty: &Type) -> bool {
    ty.is_logical_pointer() || ty.is_handle()
}

/// Takes a verified, structured function.
pub fn summarize(function: &Function, callees: &Callees) -> Summary {
    let mut gatherer = Gatherer {
        function,
        roots: Roots::new(function),
        summary: SummaryData::default(),
        globals: FingerprintMap::default(),
    };
    gatherer.summary.params = vec![Access::empty(); function.params().len()];
    if function.is_import() {
        gatherer.summary.effects = Effects::all();
        gatherer.summary.params.fill(Access::READ | Access::WRITE | Access::ESCAPE);
    }
    function.walk(|inst| gatherer.inst(inst, callees));
    let Gatherer { mut summary, globals, .. } = gatherer;
    summary.globals = globals.into_values().collect();
    summary.globals.sort_unstable_by(|a, b| {
        let (a, b) = (&a.global, &b.global);
        (a.display_name(), a.twin, a.fingerprint()).cmp(&(
            b.display_name(),
            b.twin,
            b.fingerprint(),
        ))
    });
    summary.special_ops.sort_unstable();
    Shared::new(summary)
}

struct Gatherer<'f> {
    function: &'f Function,
    roots: Roots<'f>,
    summary: SummaryData,
    globals: FingerprintMap<Global, GlobalUse>,
}

fn insert<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Gatherer<'_> {
    fn inst(&mut self, inst: &Inst, callees: &Callees) {
        let mut effects = inst.own_effects(callees);
        if let Some(summary) = inst.callee().and_then(|callee| callees.get(callee)) {
            self.call(summary, &inst.operands[1..]);
        } else {
            self.operands(inst, callees);
            if effects.intersects(!(Effects::READS | Effects::WRITES)) {
                insert(&mut self.summary.special_ops, inst.op);
            }
            if matches!(inst.op, Op::Load | Op::Store)
                && matches!(self.roots.root(&inst.operands[0]), Root::Local(_))
            {
                effects = Effects::PURE;
            }
        }
        self.summary.effects |= effects;
    }

    fn operands(&mut self, inst: &Inst, callees: &Callees) {
        for (at, operand) in inst.operands.iter().enumerate() {
            if let Operand::Callee(symbol) = operand
                && let Some(summary) = callees.get(symbol)
            {
                self.call(summary, &[]);
            }
            let access = inst.op.access(at);
            self.touch(operand, access);
            if access.contains(Access::ATOMIC) {
                self.atomic(operand, &[]);
            }
        }
        if inst.op == Op::SampledImage {
            let pair = (self.roots.root(&inst.operands[0]), self.roots.root(&inst.operands[1]));
            insert(&mut self.summary.pairs, pair);
        }
        if inst.op == Op::Load
            && let Root::Global(global) = self.roots.root(&inst.operands[0])
            && global.is_volatile()
        {
            self.summary.effects |= Effects::WRITES;
        }
    }

    fn call(&mut self, callee: &Summary, arguments: &[Operand]) {
        for used in &callee.globals {
            self.global(&used.global, used.access, used.members);
        }
        for (argument, access) in arguments.iter().zip(&callee.params) {
            self.touch(argument, *access);
        }
        let argument = |root: &Root| match root {
            Root::Param(index) => arguments.get(*index as usize).cloned(),
            Root::Global(global) => Some(global.clone().into()),
            _ => None,
        };
        for (image, sampler) in &callee.pairs {
            let here = |root| argument(root).map_or(Root::Unknown, |it| self.roots.root(&it));
            let pair = (here(image), here(sampler));
            insert(&mut self.summary.pairs, pair);
        }
        for (root, members) in &callee.atomics {
            argument(root).inspect(|pointer| self.atomic(pointer, members));
        }
        callee.special_ops.iter().for_each(|op| insert(&mut self.summary.special_ops, *op));
    }

    fn atomic(&mut self, pointer: &Operand, deeper: &[u32]) {
        let members = [self.roots.members(pointer), deeper].concat();
        insert(&mut self.summary.atomics, (self.roots.root(pointer), members));
    }

    fn touch(&mut self, operand: &Operand, access: Access) {
        if !self.function.try_type_of(operand).is_some_and(is_tracked) {
            return;
        }
        if let Some(sampler) = self.roots.sampler(operand).cloned() {
            self.touch(&sampler, access & (Access::SAMPLE | Access::COMPARE));
        }
        match self.roots.root(operand) {
            Root::Param(index) => self.summary.params[index as usize] |= access,
            Root::Global(global) => {
                let is_io = matches!(global.class, StorageClass::Input | StorageClass::Output);
                let members = match self.roots.members(operand).first() {
                    _ if !is_io => u64::MAX,
                    _ if access.is_empty() => 0,
                    Some(member @ ..64) => 1 << member,
                    _ => u64::MAX,
                };
                self.global(&global, access, members);
            }
            Root::Local(_) | Root::Unknown => {}
        }
    }

    fn global(&mut self, global: &Global, access: Access, members: u64) {
        let new = || GlobalUse { global: global.clone(), access, members };
        let used = self.globals.entry(global.clone()).or_insert_with(new);
        used.access |= access;
        used.members |= members;
    }
}

impl Global {
    /// Whether others may change it, or a member of it, between two reads.
    pub fn is_volatile(&self) -> bool {
        let marked = |decorations: &crate::Decorations| {
            decorations.has(Decoration::Volatile) || decorations.has(Decoration::Coherent)
        };
        marked(&self.decorations)
            || self.content.innermost().members().iter().any(|m| marked(&m.decorations))
    }
}
