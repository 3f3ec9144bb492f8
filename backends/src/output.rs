//! One output before its functions are written: laid out, legalized and planned.

use shadekiln_ir::{
    Fingerprint, Global, GlobalUse, Interface, LooseBlock, Name, Result, Shared, Summary, TypeKind,
    dxsa,
};

use shadekiln_ir::debug::Sources;

use crate::layout::{Layout, Layouts, Member, Slot, is_texture_and_sampler};
use crate::legalize::{Context, Pass};
use crate::{AnyPlan, Entry, Fragment, Needs, Options, Plan, Target};

/// What an output is made from, apart from its functions.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub options: &'a Options,
    /// With every binding and location placed.
    pub interface: &'a Shared<Interface>,
    /// That of the interface. All targets can share it.
    pub loose: Option<&'a Shared<LooseBlock>>,
    /// Positions among the interface's entry points, each with the summary of its function.
    pub entries: &'a [(usize, Summary)],
    /// Those of its program, if it is in one.
    pub layouts: Option<&'a Layouts>,
    /// Its buffers have Direct3D's layout, which their author did not choose.
    pub is_hlsl: bool,
    /// Its files, if it has debug information.
    pub sources: Option<&'a Shared<Sources>>,
}

/// Equal outputs link equal fragments to equal bytes.
#[derive(Hash)]
pub struct Output {
    pub plan: Plan,
    interface: Shared<Interface>,
    loose: Option<Shared<LooseBlock>>,
    entries: Vec<(usize, Summary)>,
    layout: Shared<Layout>,
    slots: Vec<Slot>,
    listed: Vec<Listed>,
    sources: Option<Shared<Sources>>,
}

/// Where another target has a resource, for reflection and host structs.
#[derive(Hash)]
pub(crate) struct Listed {
    pub target: Target,
    /// Which output this is about, where the target has one for each of several entry points.
    pub entry: Option<Name>,
    pub slot: Slot,
    /// What the output calls it, if the program has given it another name.
    pub name: Option<Name>,
    /// It is a texture or a sampler that shares its binding with the other.
    pub is_combined: bool,
}

/// What a target declares and links from.
pub(crate) struct LinkInputs<'a> {
    pub interface: &'a Interface,
    pub loose: Option<&'a Shared<LooseBlock>>,
    pub entries: Vec<Entry<'a>>,
    pub layout: &'a Layout,
    pub slots: &'a [Slot],
    pub listed: &'a [Listed],
    pub sources: Option<&'a Shared<Sources>>,
}

fn entries<'a>(interface: &'a Interface, chosen: &'a [(usize, Summary)]) -> Vec<Entry<'a>> {
    let entry = |(index, summary): &'a (usize, Summary)| Entry {
        point: &interface.entry_points[*index],
        summary,
    };
    chosen.iter().map(entry).collect()
}

/// The name by which a host finds a resource in an output. OpenGL goes by that of a block.
fn bound_name(global: &Global, target: Target) -> Name {
    match &global.content.innermost().kind {
        TypeKind::Struct { name, .. }
            if matches!(target, Target::Gl | Target::Essl) && global.is_resource() =>
        {
            name.clone()
        }
        _ => global.display_name().clone(),
    }
}

fn is_es100(interface: &Interface) -> bool {
    interface.glsl_version.is_some_and(|version| version.number == 100)
}

impl Request<'_> {
    fn lay_out(&self) -> Result<(Shared<Layout>, Vec<Slot>)> {
        let used: Vec<GlobalUse> =
            self.entries.iter().flat_map(|it| it.1.globals.iter().cloned()).collect();
        let member = Member {
            shader: 0,
            interface: self.interface,
            options: self.options,
            used: Some(&used),
            version: 0,
        };
        let layout = match self.layouts.and_then(|all| all.get(&self.options.target)) {
            Some(layout) => layout.clone(),
            None => Shared::new(Layout::alone(member)?),
        };
        let slots = layout.slots_of(member, self.loose.map(|block| &**block))?;
        Ok((layout, slots))
    }

    /// A target that cannot give the unit its slots says so itself, and is left out here.
    fn list(&self, options: &Options, listed: &mut Vec<Listed>) {
        let is_split = options.target.holds_one_entry() && self.entries.len() > 1;
        let groups: Vec<_> =
            if is_split { self.entries.chunks(1).collect() } else { vec![self.entries] };
        for entries in groups {
            let Ok((layout, slots)) = (Request { options, entries, ..*self }).lay_out() else {
                continue;
            };
            for slot in slots.iter().filter(|slot| !slot.is_foreign) {
                let form = layout.forms.iter().find(|form| form.old == slot.global);
                let name = form.map(|form| bound_name(&form.new, options.target));
                let shares = |other: &Slot| {
                    other.overlaps(slot) && is_texture_and_sampler(&other.global, &slot.global)
                };
                listed.push(Listed {
                    target: options.target,
                    entry: is_split.then(|| self.interface.entry_points[entries[0].0].name.clone()),
                    slot: slot.clone(),
                    name: name.filter(|name| *name != bound_name(&slot.global, options.target)),
                    is_combined: options.target.has_descriptor_sets() && slots.iter().any(shares),
                });
            }
        }
    }
}

impl Output {
    pub fn new(request: Request) -> Result<Output> {
        let (mut listed, mut passes) = (Vec::new(), Vec::<Pass>::new());
        let (mut interface, mut chosen) = (request.interface.clone(), request.entries.to_vec());
        let (mut layout, mut slots) = (Shared::new(Layout::default()), Vec::new());
        for options in &request.options.with_slots() {
            if request.options.target.describes() {
                request.list(options, &mut listed);
                continue;
            }
            (layout, slots) = Request { options, ..request }.lay_out()?;
            for step in crate::passes(options.target) {
                let entries = entries(&interface, &chosen);
                let context = Context {
                    options,
                    interface: &interface,
                    entries: &entries,
                    layout: &layout,
                    is_hlsl: request.is_hlsl,
                };
                let Some(pass) = step(context)? else { continue };
                for (index, summary) in &mut chosen {
                    let symbol = &interface.entry_points[*index].function;
                    *summary = pass.summary(symbol, summary).unwrap_or_else(|| summary.clone());
                }
                if let Some(new) = pass.interface(&interface) {
                    interface = Shared::new(new);
                    for slot in slots.iter_mut().filter(|slot| !slot.is_foreign) {
                        slot.global = pass.global(&slot.global);
                    }
                }
                passes.push(pass);
            }
        }
        // WebGL 1 gets its own version back, unless another stage of the program needs more.
        let mut options = request.options.clone();
        if options.target == Target::Essl && is_es100(&interface) && layout.version <= 100 {
            options.version.get_or_insert(100);
        }
        let plan = AnyPlan::new(&options, &interface, &entries(&interface, &chosen))?;
        let plan = Plan(Shared::new((passes, plan)));
        let mut loose = request.loose.cloned();
        if interface != *request.interface {
            loose = interface.loose_block().map(Shared::new);
        }
        Ok(Output {
            plan,
            interface,
            loose,
            entries: chosen,
            layout,
            slots,
            listed,
            sources: request.sources.filter(|_| options.target == Target::Spirv).cloned(),
        })
    }

    /// For a target that [writes the dialect](Target::writes_dialect).
    pub fn of_dialect(target: Target, module: &Shared<dxsa::Module>) -> Output {
        Output {
            plan: Plan(Shared::new((Vec::new(), AnyPlan::Dxsa((target, module.clone()))))),
            interface: Shared::new(Interface::default()),
            loose: None,
            entries: Vec::new(),
            layout: Shared::new(Layout::default()),
            slots: Vec::new(),
            listed: Vec::new(),
            sources: None,
        }
    }

    fn inputs(&self) -> LinkInputs<'_> {
        let Output { interface, layout, slots, listed, .. } = self;
        LinkInputs {
            interface,
            loose: self.loose.as_ref(),
            entries: entries(interface, &self.entries),
            layout,
            slots,
            listed,
            sources: self.sources.as_ref(),
        }
    }

    /// Stands for where the host has to bind each resource.
    pub fn slots(&self) -> Fingerprint {
        let own = self.slots.iter().filter(|slot| !slot.is_foreign);
        let own: Vec<_> = own.map(|it| (&it.global, it.kind, it.set, it.index)).collect();
        Fingerprint::of(&own)
    }

    /// The fragment that has to stand before the functions, if the target has one.
    pub fn declare(&self, needs: Needs) -> Result<Option<Fragment>> {
        let declarations = self.plan.0.1.declare(&self.inputs(), needs)?;
        Ok(declarations.map(|it| Fragment(Shared::new(it))))
    }

    /// Takes the declarations, and then each function after those that it calls.
    pub fn link(&self, fragments: &[&Fragment]) -> Result<Vec<u8>> {
        self.plan.0.1.link(&self.inputs(), fragments)
    }

    /// Declares and links, for a caller that keeps nothing between outputs.
    pub fn declare_and_link(&self, functions: &[Fragment]) -> Result<Vec<u8>> {
        let declarations = self.declare(crate::needs(functions))?;
        self.link(&declarations.iter().chain(functions).collect::<Vec<_>>())
    }
}
