//! The `RDEF` chunk: the names of resources, and the variables in constant buffers.

use shadekiln_ir::Name;
use shadekiln_ir::dxsa::{File, text_at, word_at};

#[derive(Default)]
pub struct Definitions {
    bindings: Vec<Binding>,
    buffers: Vec<(Name, Vec<Variable>)>,
}

struct Binding {
    name: Name,
    file: File,
    space: u32,
    first: u32,
    count: u32,
}

pub struct Variable {
    pub name: Name,
    pub offset: u32,
    /// In bytes. Only stated for the variables of a buffer itself.
    pub size: u32,
    pub ty: Shape,
}

pub struct Shape {
    /// `D3D_SHADER_VARIABLE_CLASS` and `D3D_SHADER_VARIABLE_TYPE`.
    pub class: u32,
    pub scalar: u32,
    pub rows: u32,
    pub columns: u32,
    /// Zero if it is no array.
    pub elements: u32,
    pub name: Option<Name>,
    pub members: Vec<Variable>,
}

/// Types may be shared, and in a damaged chunk circular, so reading them needs bounds of its own.
const MOST_VARIABLES: u32 = 1 << 16;
const DEEPEST: u32 = 32;

struct Reader<'a> {
    bytes: &'a [u8],
    /// Shader model 5 made the records longer.
    version: u32,
    variables: u32,
}

impl Definitions {
    /// Gives none if the chunk is damaged.
    pub fn read(bytes: &[u8]) -> Option<Definitions> {
        let version = word_at(bytes, 16)? & 0xffff;
        let mut reader = Reader { bytes, version, variables: 0 };
        let bindings = reader.table(8, if version >= 0x501 { 40 } else { 32 })?;
        let bindings = bindings.map(|at| reader.binding(at)).collect::<Option<_>>()?;
        let buffers = reader.table(0, 24)?.map(|at| reader.buffer(at)).collect::<Option<_>>()?;
        Some(Definitions { bindings, buffers })
    }

    fn binding(&self, file: File, space: u32, register: u32) -> Option<&Binding> {
        let holds =
            |it: &Binding| register.checked_sub(it.first).is_some_and(|n| n < it.count.max(1));
        self.bindings.iter().find(|it| (it.file, it.space) == (file, space) && holds(it))
    }

    /// Before shader model 5.1 each element of an array is declared alone, and gets its index.
    pub fn name(&self, file: File, space: u32, register: u32, is_range: bool) -> Option<Name> {
        let Binding { name, first, count, .. } = self.binding(file, space, register)?;
        Some(match *count > 1 && !is_range {
            true => format!("{name}_{}", register - first).into(),
            false => name.trim_end_matches(']').replace('[', "_").into(),
        })
    }

    pub fn variables(&self, space: u32, register: u32) -> Option<&[Variable]> {
        let name = &self.binding(File::ConstantBuffer, space, register)?.name;
        Some(&self.buffers.iter().find(|buffer| buffer.0 == *name)?.1)
    }
}

impl Reader<'_> {
    fn word(&self, at: usize) -> Option<u32> {
        word_at(self.bytes, at)
    }

    fn name(&self, at: usize) -> Option<Name> {
        text_at(self.bytes, self.word(at)? as usize)
    }

    /// The offset of each record of the table whose count and start are at `at`.
    fn table(&self, at: usize, size: usize) -> Option<impl Iterator<Item = usize> + use<>> {
        let (count, start) = (self.word(at)? as usize, self.word(at + 4)? as usize);
        Some((0..count).map(move |index| start + index * size))
    }

    fn binding(&self, at: usize) -> Option<Binding> {
        // By `D3D_SHADER_INPUT_TYPE`.
        let file = match self.word(at + 4)? {
            0 => File::ConstantBuffer,
            3 => File::Sampler,
            1 | 2 | 5 | 7 => File::Resource,
            _ => File::Uav,
        };
        let space = if self.version >= 0x501 { self.word(at + 32)? } else { 0 };
        let (first, count) = (self.word(at + 20)?, self.word(at + 24)?);
        Some(Binding { name: self.name(at)?, file, space, first, count })
    }

    fn buffer(&mut self, at: usize) -> Option<(Name, Vec<Variable>)> {
        let records = self.table(at + 4, if self.version >= 0x500 { 40 } else { 24 })?;
        let variables = records.map(|at| {
            let (name, offset, size) = (self.name(at)?, self.word(at + 4)?, self.word(at + 8)?);
            Some(Variable { name, offset, size, ty: self.shape(self.word(at + 16)? as usize, 0)? })
        });
        let variables = variables.collect::<Option<_>>()?;
        Some((self.name(at)?, variables))
    }

    fn shape(&mut self, at: usize, depth: u32) -> Option<Shape> {
        self.variables += 1;
        if self.variables > MOST_VARIABLES || depth > DEEPEST {
            return None;
        }
        let halves = |at| self.word(at).map(|word| (word & 0xffff, word >> 16));
        let ((class, scalar), (rows, columns)) = (halves(at)?, halves(at + 4)?);
        let ((elements, count), start) = (halves(at + 8)?, self.word(at + 12)? as usize);
        let has_name = self.version >= 0x500 && self.word(at + 32)? != 0;
        let name = self.name(at + 32).filter(|_| has_name);
        let members = (0..count as usize).map(|index| start + 12 * index).map(|at| {
            let ty = self.shape(self.word(at + 4)? as usize, depth + 1)?;
            Some(Variable { name: self.name(at)?, offset: self.word(at + 8)?, size: 0, ty })
        });
        let members = members.collect::<Option<_>>()?;
        Some(Shape { class, scalar, rows, columns, elements, name, members })
    }
}
