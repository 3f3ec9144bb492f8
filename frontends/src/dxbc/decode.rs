//! Decodes the tokens of one instruction, by its op's row.

use std::sync::LazyLock;

use shadekiln_ir::dxsa::tokens::{self, EXTENDED};
use shadekiln_ir::dxsa::{Controls, File, Index, Lanes, Opcode, Register};
use shadekiln_ir::{Inst, Operand, Origin};

/// The error is the reason why the instruction stays unknown.
type Result<T> = std::result::Result<T, String>;

static BY_NUMBER: LazyLock<[Option<Opcode>; 256]> = LazyLock::new(|| {
    let mut table = [None; 256];
    for opcode in Opcode::ALL {
        if let Some(entry) = table.get_mut(opcode.form().number as usize) {
            entry.get_or_insert(*opcode);
        }
    }
    table
});

/// Takes exactly as many tokens as [`tokens::length`] counted.
pub fn instruction(own: &[u32], origin: Origin) -> Result<Inst> {
    let mut rest = Tokens(own);
    let first = rest.next()?;
    let number = first & tokens::OPCODE;
    let known = BY_NUMBER.get(number as usize).copied().flatten();
    let mut opcode = known.ok_or_else(|| format!("opcode {number} is not known"))?;
    let mut controls = Controls { bits: first & tokens::CONTROLS, ..Controls::default() };
    if tokens::has_long_form(first) {
        rest.next()?;
    } else if first & EXTENDED != 0 {
        rest.extensions(&mut controls)?;
    }
    if first == tokens::IMMEDIATE_BUFFER {
        (opcode, controls.bits) = (Opcode::DclImmediateConstantBuffer, 0);
    } else if opcode == Opcode::CustomData {
        controls.bits = first & !tokens::OPCODE;
    }
    let (form, mut operands) = (opcode.form(), Vec::new());
    while !rest.0.is_empty() || !form.is_complete(operands.len()) {
        let slot = form.slot(operands.len()).ok_or("its length goes past its last operand")?;
        operands.push(match slot.is_register() {
            true => Operand::Register(Box::new(rest.register(0)?)),
            false => Operand::Imm(rest.next()?),
        });
    }
    let inst = controls.instruction(opcode, operands, origin);
    // One check for all the reserved bits: what would not be written back is not understood.
    let mut again = Vec::with_capacity(own.len());
    if !tokens::encode(&inst, &mut again) || again != own {
        return Err("it sets bits that are reserved".into());
    }
    Ok(inst)
}

struct Tokens<'a>(&'a [u32]);

impl Tokens<'_> {
    fn next(&mut self) -> Result<u32> {
        Ok(*self.0.split_off_first().ok_or("its length ends before its last operand")?)
    }

    fn extensions(&mut self, controls: &mut Controls) -> Result<()> {
        loop {
            let token = self.next()?;
            let kind = token as usize & 0x3f;
            let payload = match kind {
                1 => &mut controls.offsets,
                2 => &mut controls.resource,
                3 => &mut controls.texel,
                _ => return Err(format!("extended opcode {kind} is not known")),
            };
            let (shift, width) = tokens::EXTENSIONS[kind - 1];
            *payload = Some(token >> shift & ((1 << width) - 1));
            if token & EXTENDED == 0 {
                return Ok(());
            }
        }
    }

    fn register(&mut self, depth: usize) -> Result<Register> {
        if depth > Register::DEEPEST {
            return Err("the indices of an operand nest too deeply".into());
        }
        let token = self.next()?;
        let bits = |shift: u32, width: u32| (token >> shift & ((1 << width) - 1)) as u8;
        let file = File::ALL.get(usize::from(bits(12, 8)));
        let file = *file.ok_or_else(|| format!("operand type {} is not known", bits(12, 8)))?;
        let lanes = match (bits(0, 2), bits(2, 2)) {
            (0, _) if file.literal_words(Lanes::One) == 0 => Lanes::None,
            (1, _) => Lanes::One,
            (2, 0) => Lanes::Mask(bits(4, 4)),
            (2, 1) => Lanes::Swizzle([4, 6, 8, 10].map(|shift| bits(shift, 2))),
            (2, 2) => Lanes::Select(bits(4, 2)),
            _ => return Err("an operand has components of no known kind".into()),
        };
        let mut register = Register::new(file, lanes);
        if token & EXTENDED != 0 {
            let modifiers = self.next()?;
            register.negate = modifiers >> 6 & 1 == 1;
            register.absolute = modifiers >> 7 & 1 == 1;
            register.precision = (modifiers >> 14 & 7) as u8;
            register.non_uniform = modifiers >> 17 & 1 == 1;
            register.padded = modifiers == 1;
        }
        for word in &mut register.literal[..file.literal_words(lanes)] {
            *word = self.next()?;
        }
        for shift in [22, 25, 28].into_iter().take(bits(20, 2).into()) {
            let (has_offset, is_relative) = match bits(shift, 3) {
                0 => (true, false),
                2 => (false, true),
                3 => (true, true),
                _ => return Err("an operand has an index that is not 32 bits wide".into()),
            };
            let offset = has_offset.then(|| self.next()).transpose()?;
            let relative = is_relative.then(|| self.register(depth + 1)).transpose()?;
            register.indices.push(Index { offset, relative: relative.map(Box::new) });
        }
        Ok(register)
    }
}
