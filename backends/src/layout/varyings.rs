//! Takes a stage's inputs and outputs apart into the scalars and vectors that pass between stages.

use shadekiln_ir::{Declaration, Decorations, Global, Result, Stage, Type, layout, limits};
use spirv::{BuiltIn, Decoration};

/// Far more than any device passes between stages.
const MAX_LEAVES: usize = 1024;

/// One built-in, or one scalar or vector of a varying.
#[derive(Clone)]
pub struct Leaf {
    pub global: Global,
    /// Whether the variable is an array with an element for each vertex or primitive.
    pub is_arrayed: bool,
    /// The indices from that element, or else from the variable.
    pub path: Vec<u32>,
    pub ty: Type,
    /// The variable's name and those of the parts on the way.
    pub name: String,
    /// Those of its variable and of each member on the way.
    pub decorations: Decorations,
    pub location: u32,
    /// The author's semantic, with the index that this part has.
    pub semantic: Option<String>,
    pub is_used: bool,
}

impl Leaf {
    pub fn builtin(&self) -> Option<BuiltIn> {
        self.decorations.builtin()
    }

    pub fn has(&self, decoration: Decoration) -> bool {
        self.decorations.has(decoration)
    }

    /// The first lane that it takes of its location.
    pub fn component(&self) -> u32 {
        self.decorations.word(Decoration::Component).unwrap_or(0)
    }

    /// Which source of dual-source blending a fragment output is.
    pub fn blend_source(&self) -> u32 {
        self.decorations.word(Decoration::Index).unwrap_or(0)
    }
}

/// Whether the built-in is a member of `gl_PerVertex`.
pub fn is_of_vertex(builtin: BuiltIn) -> bool {
    use BuiltIn::{ClipDistance, CullDistance, PointSize, Position};
    matches!(builtin, Position | PointSize | ClipDistance | CullDistance)
}

/// Whether each of the stage's vertices or primitives has its own element of the variable.
fn is_arrayed(global: &Global, stage: Stage) -> bool {
    global.is_per_vertex_array(stage)
        && global.builtin().is_none_or(|it| is_of_vertex(it) || stage == Stage::Mesh)
}

/// The leaves of one variable, in order. `used` has a bit for each member that the stage uses.
pub fn leaves(declaration: &Declaration, stage: Stage, used: u64) -> Result<Vec<Leaf>> {
    let global = &declaration.global;
    let is_arrayed = is_arrayed(global, stage);
    let whole = Leaf {
        global: global.clone(),
        is_arrayed,
        path: Vec::new(),
        ty: if is_arrayed { global.varying_type(stage) } else { &global.content }.clone(),
        name: global.name.to_string(),
        decorations: global.decorations.clone(),
        location: 0,
        semantic: None,
        is_used: used != 0,
    };
    let mut walk = Walk {
        leaves: Vec::new(),
        location: declaration.placement.location.unwrap_or(0),
        semantic: global.decorations.text(Decoration::UserSemantic).and_then(Semantic::new),
        used,
    };
    walk.add(whole, true)?;
    Ok(walk.leaves)
}

/// A semantic whose index counts up over the parts of an array, a matrix or a struct.
struct Semantic {
    written: String,
    taken: u32,
}

impl Semantic {
    /// A module may hold any text there, and only an identifier can be written.
    fn new(written: &str) -> Option<Semantic> {
        let is_identifier = written.starts_with(|c: char| !c.is_ascii_digit())
            && written.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_identifier.then(|| Semantic { written: written.into(), taken: 0 })
    }

    fn take(&mut self) -> String {
        let stem = self.written.trim_end_matches(|c: char| c.is_ascii_digit());
        let first: u32 = self.written[stem.len()..].parse().unwrap_or(0);
        self.taken += 1;
        match self.taken {
            1 => self.written.clone(),
            count => format!("{stem}{}", first.saturating_add(count - 1)),
        }
    }
}

struct Walk {
    leaves: Vec<Leaf>,
    location: u32,
    semantic: Option<Semantic>,
    used: u64,
}

impl Walk {
    /// `is_first` holds within the first element of every array on the way.
    fn add(&mut self, whole: Leaf, is_first: bool) -> Result<()> {
        let ty = whole.ty.clone();
        if whole.builtin().is_some() || !(ty.is_array() || ty.is_matrix() || ty.is_struct()) {
            if self.leaves.len() == MAX_LEAVES {
                return Err(limits::exceeded("the number of varyings", MAX_LEAVES));
            }
            let semantic = self.semantic.as_mut().map(Semantic::take);
            self.leaves.push(Leaf { location: self.location, semantic, ..whole });
            self.location = self.location.saturating_add(layout::locations(&ty));
            return Ok(());
        }
        let count = ty.part_count().unwrap_or_else(|| layout::default_length(&ty));
        // Parts that are empty structs add no leaf, and would otherwise be walked without end.
        let count = if layout::locations(&ty) == 0 { 0 } else { count };
        for index in 0..count {
            let mut part = whole.clone();
            part.path.push(index);
            part.ty = ty.part(index).expect("it has this many parts").clone();
            let mut name = index.to_string();
            if let Some(member) = ty.members().get(index as usize) {
                name = member.name.to_string();
                part.decorations = member.decorations.union(&whole.decorations);
                if member.decorations.has(Decoration::BuiltIn) {
                    part.is_used = self.used >> index.min(63) & 1 != 0;
                }
                // In an array of blocks, only the first has the stated locations.
                if is_first {
                    let stated = member.decorations.word(Decoration::Location);
                    self.location = stated.unwrap_or(self.location);
                    if let Some(own) = member.decorations.text(Decoration::UserSemantic) {
                        self.semantic = Semantic::new(own);
                    }
                }
            }
            part.name = if whole.name.is_empty() { name } else { format!("{}_{name}", whole.name) };
            self.add(part, is_first && (index == 0 || ty.is_struct()))?;
        }
        Ok(())
    }
}
