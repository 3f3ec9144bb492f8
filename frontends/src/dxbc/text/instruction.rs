//! Parses one instruction, by its op's row.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use shadekiln_ir::dxsa::fields::{self, Style};
use shadekiln_ir::dxsa::{Controls, Form, Opcode, Slot, tokens};
use shadekiln_ir::{Inst, Operand, Origin, Result};

use super::Cursor;

static BY_NAME: LazyLock<FxHashMap<&str, Opcode>> = LazyLock::new(|| {
    Opcode::ALL.iter().map(|op| (op.row().name.trim_start_matches("dxsa."), *op)).collect()
});

impl Cursor<'_> {
    pub(super) fn instruction(&mut self, origin: Origin) -> Result<Inst> {
        let start = self.at;
        if !self.eat("dxsa.") {
            return Err(self.expected("an op such as `dxsa.mov`, or `}`"));
        }
        let opcode = self.opcode()?;
        let (controls, operands) = match opcode {
            Opcode::Unknown => (Controls::default(), self.unknown()?),
            _ => (self.controls(opcode.form())?, self.operands(opcode.form())?),
        };
        let inst = controls.instruction(opcode, operands, origin);
        let mut own = Vec::new();
        if !tokens::encode(&inst, &mut own) || tokens::length(&own) != Ok(own.len()) {
            let message = "these tokens are not as many as the first of them can say, or says";
            return Err(self.error_at(start..self.last.end, message));
        }
        Ok(inst)
    }

    fn opcode(&mut self) -> Result<Opcode> {
        let name = self.word("the name of an op")?;
        BY_NAME.get(name).copied().ok_or_else(|| {
            let nearest = BY_NAME.keys().min_by_key(|it| (strsim::levenshtein(it, name), **it));
            let help = format!("did you mean `dxsa.{}`?", nearest.unwrap_or(&"mov"));
            self.wrong("is no op of the dialect").help(help)
        })
    }

    fn unknown(&mut self) -> Result<Vec<Operand>> {
        ["<", "tokens", "=", "["].iter().try_for_each(|token| self.expect(token))?;
        let tokens = self.list("]", |cursor| cursor.unsigned(32).map(Operand::Imm))?;
        self.expect(">").map(|()| tokens)
    }

    fn controls(&mut self, form: &Form) -> Result<Controls> {
        let (mut controls, mut stated) = (Controls::default(), 0);
        if self.eat("<") {
            self.list(">", |cursor| cursor.attribute(form, &mut controls, &mut stated))?;
        }
        // Either default would turn a slip into the opposite program.
        if form.fields.contains(&fields::TEST) && stated & fields::TEST.mask() == 0 {
            return Err(self.expected("`<z>` or `<nz>`"));
        }
        Ok(controls)
    }

    /// `stated` gathers the bits of the choices that have been made.
    fn attribute(&mut self, form: &Form, controls: &mut Controls, stated: &mut u32) -> Result<()> {
        let key = self.word("an attribute")?;
        for field in form.fields {
            let bits = match field.style {
                Style::Number(name) if name == key => {
                    self.expect("=").and_then(|()| self.unsigned(field.width))? << field.shift
                }
                Style::Mask(name) if name == key => {
                    u32::from(self.expect("=").and_then(|()| self.mask())?) << field.shift
                }
                _ => match field.named(key) {
                    Some(bits) => bits,
                    None => continue,
                },
            };
            if !matches!(field.style, Style::Flags(_)) && *stated & field.mask() != 0 {
                return Err(self.wrong("contradicts an earlier attribute"));
            }
            *stated |= field.mask();
            controls.bits |= bits;
            return Ok(());
        }
        let is_extensible = !tokens::has_long_form(form.number);
        if !(is_extensible && matches!(key, "controls" | "offset" | "dim" | "stride" | "type")) {
            let names = form.fields.iter().flat_map(|field| match &field.style {
                Style::Flags(names) | Style::Choice(names) => *names,
                Style::Number(key) | Style::Mask(key) => std::slice::from_ref(key),
            });
            return Err(self.not_among(names.copied().chain(["controls"])));
        }
        self.expect("=")?;
        match (key, fields::DIMENSION.style) {
            ("controls", _) => match self.unsigned(32)? {
                bits if bits & !tokens::CONTROLS == 0 => controls.bits |= bits,
                _ => return Err(self.wrong("has bits outside 0x00FFF800")),
            },
            ("offset", _) => {
                let offsets = self.array::<3>(["[", "]"], |it| Ok(it.integer(-8..8)? as u32));
                controls.offsets = Some(nibbles(&offsets?));
            }
            ("dim", Style::Choice(names)) => {
                *controls.resource.get_or_insert(0) |= self.named(names, 5)?;
            }
            ("stride", _) => *controls.resource.get_or_insert(0) |= self.unsigned(12)? << 5,
            _ => controls.texel = Some(self.texel_type()?),
        }
        Ok(())
    }

    fn texel_type(&mut self) -> Result<u32> {
        Ok(nibbles(&self.array::<4>(["[", "]"], |it| it.named(fields::TEXEL_TYPES, 4))?))
    }

    fn operands(&mut self, form: &Form) -> Result<Vec<Operand>> {
        let mut operands = Vec::new();
        while let Some(slot) = form.slot(operands.len()) {
            let position = operands.len();
            let is_over = match position {
                0 => self.rest().starts_with("dxsa.") || self.rest().starts_with('}'),
                _ => !self.eat(","),
            };
            if is_over && form.is_complete(position) {
                break;
            } else if is_over {
                let message = format!("expected operand {} after this", position + 1);
                return Err(self.error_at(self.last.clone(), message));
            }
            let word = match slot {
                Slot::Value(_) | Slot::Handle | Slot::Declared => {
                    let register = self.register(form.role(position), 0)?;
                    operands.push(Operand::Register(Box::new(register)));
                    continue;
                }
                Slot::Vectors => {
                    operands.extend(self.array::<4>(["l(", ")"], Self::literal)?.map(Operand::Imm));
                    continue;
                }
                Slot::Real => self.literal()?,
                Slot::SystemValue => self.named(fields::SYSTEM_VALUES, 32)?,
                Slot::TexelType if self.rest().starts_with('[') => self.texel_type()?,
                Slot::Optional(key) => {
                    self.expect(key).and_then(|()| self.expect("="))?;
                    self.unsigned(32)?
                }
                Slot::Number | Slot::List | Slot::TexelType => self.unsigned(32)?,
            };
            operands.push(Operand::Imm(word));
        }
        Ok(operands)
    }
}

fn nibbles(values: &[u32]) -> u32 {
    values.iter().rfold(0, |all, value| all << 4 | value & 0xf)
}
