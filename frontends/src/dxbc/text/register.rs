//! Parses a register or a literal, such as `-|cb0[r1.x + 2].xyzx| {min16f}`.

use shadekiln_ir::Result;
use shadekiln_ir::dxsa::{File, Index, Lanes, Register, Role, fields};

use super::Cursor;

impl Cursor<'_> {
    pub(super) fn register(&mut self, role: Role, depth: usize) -> Result<Register> {
        if depth > Register::DEEPEST {
            return Err(self.wrong("opens an index that is nested too deeply"));
        }
        let (negate, absolute) = (self.eat("-"), self.eat("|"));
        let mut register = Register { negate, absolute, ..self.head(role)? };
        while self.eat("[") {
            if register.indices.len() == 3 {
                return Err(self.wrong("opens a fourth index"));
            }
            register.indices.push(self.index(depth)?);
            self.expect("]")?;
        }
        if self.eat(".") {
            let (file, lanes) = (register.file, self.lanes(role)?);
            let words = file.literal_words(register.lanes);
            if file.literal_words(lanes) != words || words != 0 && lanes == Lanes::None {
                return Err(self.wrong("does not fit the values of this literal"));
            }
            register.lanes = lanes;
        }
        if absolute {
            self.expect("|")?;
        }
        if self.eat("{") {
            self.list("}", |cursor| {
                match () {
                    () if cursor.eat("nonuniform") => register.non_uniform = true,
                    () if cursor.eat("padded") => register.padded = true,
                    () => register.precision = cursor.named(fields::PRECISIONS, 3)? as u8,
                }
                Ok(())
            })?;
        }
        Ok(register)
    }

    /// The name with its number, or with the values of a literal.
    fn head(&mut self, role: Role) -> Result<Register> {
        let word = self.word("a register")?;
        let name = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let file = File::ALL.iter().find(|file| file.name() == name);
        let file = *file.ok_or_else(|| self.wrong("is no register"))?;
        let mut register = Register::new(file, file.usual_lanes(role));
        if name != word {
            let number = word[name.len()..].parse().map_err(|_| self.wrong("is out of range"))?;
            register.indices.push(Index { offset: Some(number), relative: None });
        }
        if file.literal_words(Lanes::One) == 0 {
            return Ok(register);
        }
        let start = self.last.start;
        self.expect("(")?;
        let words = match file {
            File::Literal => self.list(")", Self::literal)?,
            _ => {
                let doubles = self.list(")", Self::double)?;
                doubles.iter().flat_map(|bits| [*bits as u32, (bits >> 32) as u32]).collect()
            }
        };
        register.lanes = if words.len() == 4 { Lanes::Mask(0) } else { Lanes::One };
        if words.len() != file.literal_words(register.lanes) {
            let message = "`l` takes one value or four, and `d` one or two";
            return Err(self.error_at(start..self.last.end, message));
        }
        register.literal[..words.len()].copy_from_slice(&words);
        Ok(register)
    }

    fn index(&mut self, depth: usize) -> Result<Index> {
        if self.eat("*") {
            return Ok(Index { offset: Some(u32::MAX), relative: None });
        }
        if self.rest().starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(Index { offset: Some(self.unsigned(32)?), relative: None });
        }
        let relative = Some(Box::new(self.register(Role::Source, depth + 1)?));
        Ok(Index { offset: self.eat("+").then(|| self.unsigned(32)).transpose()?, relative })
    }

    fn lanes(&mut self, role: Role) -> Result<Lanes> {
        let (style, letters) = match self.word("components")? {
            "none" => return Ok(Lanes::None),
            "scalar" => return Ok(Lanes::One),
            style @ ("mask" | "swizzle" | "select") => {
                self.expect("(")?;
                if style == "mask" && self.eat(")") {
                    return Ok(Lanes::Mask(0));
                }
                (Some(style), self.word("components")?)
            }
            letters => (None, letters),
        };
        let components = self.components(letters)?;
        let lanes = match (style, role, &components[..]) {
            (Some("mask"), ..) | (None, Role::Destination | Role::Declared, _) => {
                Lanes::Mask(self.mask_of(letters)?)
            }
            (Some("select") | None, _, [only]) => Lanes::Select(*only),
            (Some("select"), ..) => return Err(self.wrong("is more than one component")),
            // A short swizzle repeats its last component.
            (.., all) => Lanes::Swizzle(std::array::from_fn(|at| all[at.min(all.len() - 1)])),
        };
        style.map_or(Ok(()), |_| self.expect(")")).map(|()| lanes)
    }
}
