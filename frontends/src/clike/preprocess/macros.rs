//! The macros that are defined at one point of a unit.

use std::cell::RefCell;
use std::ops::Range;

use super::Placed;
use crate::clike::sites::Site;
use crate::clike::token::{Kind, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    None,
    Stringify,
    /// `##` joins this to what came before.
    Paste,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub placed: Placed,
    pub parameter: Option<usize>,
    pub operator: Operator,
}

pub struct Macro {
    pub site: Site,
    pub parameters: Option<Vec<Token>>,
    pub body: Range<usize>,
    /// A macro is not expanded inside its own expansion.
    pub busy: bool,
}

/// What a name stands for.
#[derive(Clone, Copy, PartialEq)]
struct Slot(u32);

impl Slot {
    const UNUSED: Slot = Slot(0);
    /// After an `#undef`, which also hides a predefined macro.
    const UNDEFINED: Slot = Slot(1);
    /// The build may define it, and has not said how.
    const WITHHELD: Slot = Slot(2);
    const FIRST_DEFINITION: u32 = 3;

    fn definition(self) -> Option<usize> {
        self.0.checked_sub(Slot::FIRST_DEFINITION).map(|index| index as usize)
    }
}

pub struct Macros {
    /// By a token's number.
    slots: Vec<Slot>,
    definitions: Vec<Macro>,
    pub bodies: Vec<Part>,
    /// The withheld macros that were looked up.
    pub asked: RefCell<Vec<Token>>,
}

impl Default for Macros {
    fn default() -> Macros {
        let (slots, definitions, bodies, asked) = Default::default();
        let mut macros = Macros { slots, definitions, bodies, asked };
        // A stray `#` is an error, so it must not pass unseen.
        macros.undefine(Token::HASH);
        macros
    }
}

impl Macros {
    /// Every question about a name comes through here.
    #[inline]
    fn slot(&self, name: Token) -> Slot {
        match self.slots.get(name.index()) {
            Some(&Slot::WITHHELD) => {
                self.ask(name.bare());
                Slot::UNUSED
            }
            Some(&slot) => slot,
            None => Slot::UNUSED,
        }
    }

    #[cold]
    fn ask(&self, name: Token) {
        let mut asked = self.asked.borrow_mut();
        if !asked.contains(&name) {
            asked.push(name);
        }
    }

    fn set_slot(&mut self, name: Token, slot: Slot) {
        if self.slots.len() <= name.index() {
            self.slots.resize(name.index() + 256, Slot::UNUSED);
        }
        self.slots[name.index()] = slot;
    }

    /// Whether a `#define` or an `#undef` has named it.
    pub fn has_met(&self, name: Token) -> bool {
        self.slot(name) != Slot::UNUSED
    }

    /// False for a token that surely passes through unchanged.
    #[inline]
    pub fn needs_attention(&self, token: Token) -> bool {
        self.has_met(token) | token.is(Kind::Reserved) | token.is(Kind::Marker)
    }

    pub fn get(&self, name: Token) -> Option<&Macro> {
        Some(&self.definitions[self.slot(name).definition()?])
    }

    /// Expands a macro that has no parameters, pastes nothing and names no other macro, as most
    /// do. Returns how many tokens that made.
    #[inline]
    pub fn expand_plain(&self, name: Token, output: &mut Vec<Token>) -> Option<usize> {
        let definition = self.get(name).filter(|it| it.parameters.is_none())?;
        let body = &self.bodies[definition.body.clone()];
        let is_plain = |part: &Part| {
            part.operator == Operator::None && !self.needs_attention(part.placed.token)
        };
        if name.is(Kind::Reserved) || !body.iter().all(is_plain) {
            return None;
        }
        output.extend(body.iter().map(|part| part.placed.token.bare()));
        Some(body.len())
    }

    pub fn set_busy(&mut self, name: Token, busy: bool) {
        if let Some(index) = self.slot(name).definition() {
            self.definitions[index].busy = busy;
        }
    }

    pub fn insert(&mut self, name: Token, definition: Macro) {
        self.set_slot(name, Slot(self.definitions.len() as u32 + Slot::FIRST_DEFINITION));
        self.definitions.push(definition);
    }

    pub fn undefine(&mut self, name: Token) {
        self.set_slot(name, Slot::UNDEFINED);
    }

    pub fn withhold(&mut self, name: Token) {
        self.set_slot(name, Slot::WITHHELD);
    }

    pub fn are_alike(&self, a: &Macro, b: &Macro) -> bool {
        let spelling = |definition: &Macro| {
            self.bodies[definition.body.clone()].iter().enumerate().map(|(index, part)| {
                let token = part.placed.token;
                (if index == 0 { token.bare() } else { token }, part.operator)
            })
        };
        a.parameters == b.parameters && spelling(a).eq(spelling(b))
    }
}
