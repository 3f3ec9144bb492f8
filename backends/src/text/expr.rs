//! Expressions as text that knows how tightly it binds.

use std::fmt::{self, Display, Write};

use compact_str::CompactString;

/// C's precedence levels, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

impl Precedence {
    fn of(operator: &str) -> Precedence {
        match operator {
            "||" => Precedence::Or,
            "&&" => Precedence::And,
            "|" => Precedence::BitOr,
            "^" => Precedence::BitXor,
            "&" => Precedence::BitAnd,
            "==" | "!=" => Precedence::Equality,
            "<" | "<=" | ">" | ">=" => Precedence::Comparison,
            "<<" | ">>" => Precedence::Shift,
            "+" | "-" => Precedence::Sum,
            "*" | "/" | "%" => Precedence::Product,
            _ => unreachable!("`{operator}` is a binary operator"),
        }
    }

    /// The loosest operand that needs no parentheses. This is WGSL's rule, which is stricter than
    /// C's just where people add parentheses anyway.
    fn loosest_operand(self) -> Precedence {
        match self {
            Precedence::Conditional | Precedence::Or | Precedence::And => Precedence::Equality,
            Precedence::Equality | Precedence::Comparison => Precedence::Sum,
            Precedence::Sum => Precedence::Product,
            _ => Precedence::Prefix,
        }
    }

    fn chains(self) -> bool {
        !matches!(self, Precedence::Equality | Precedence::Comparison | Precedence::Shift)
    }
}

/// `Display` prints it bare, as for an argument or the right side of an assignment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    /// Most are short enough to need no allocation.
    text: CompactString,
    precedence: Precedence,
    /// Where the outermost binary operator starts, or 0.
    operator: u32,
    /// Whether flipping that operator negates it. With floats it does not, because of NaN.
    flips: bool,
}

impl Expr {
    pub fn new(text: String, precedence: Precedence) -> Expr {
        Expr::of(text.into(), precedence)
    }

    pub(super) fn of(text: CompactString, precedence: Precedence) -> Expr {
        Expr { text, precedence, operator: 0, flips: false }
    }

    /// A name, a literal, a call or anything else that no operator can split.
    pub fn atom(text: impl Display) -> Expr {
        let text = extended(CompactString::default(), text);
        let signed = text.starts_with('-');
        Expr::of(text, if signed { Precedence::Prefix } else { Precedence::Postfix })
    }

    pub fn call<A: Display>(callee: impl Display, arguments: impl IntoIterator<Item = A>) -> Expr {
        let mut text = extended(CompactString::default(), callee);
        text.push('(');
        let mut text = listed(text, arguments);
        text.push(')');
        Expr::of(text, Precedence::Postfix)
    }

    pub fn prefix(operator: &str, operand: Expr) -> Expr {
        // `- -x` must not become `--x`.
        let doubled = operator.ends_with(['-', '&']) && operand.text.starts_with(operator);
        let level = if doubled { Precedence::Postfix } else { Precedence::Prefix };
        Expr::new(format!("{operator}{}", operand.at(level)), Precedence::Prefix)
    }

    pub fn binary(left: Expr, operator: &str, right: Expr) -> Expr {
        let precedence = Precedence::of(operator);
        let loosest = precedence.loosest_operand();
        let chained = left.precedence == precedence && precedence.chains();
        let mut text = if chained { left.text } else { left.within(loosest) };
        let start = text.len() as u32 + 1;
        let right = right.within(loosest);
        text.reserve(operator.len() + right.len() + 2);
        text.extend([" ", operator, " ", &right]);
        Expr { text, precedence, operator: start, flips: precedence == Precedence::Equality }
    }

    /// `left operator right` on integers, where `!(a < b)` is `a >= b`.
    pub fn total_comparison(left: Expr, operator: &str, right: Expr) -> Expr {
        Expr { flips: true, ..Expr::binary(left, operator, right) }
    }

    pub fn conditional(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let [condition, then] = [condition, then].map(|part| part.at(Precedence::Or));
        Expr::new(format!("{condition} ? {then} : {otherwise}"), Precedence::Conditional)
    }

    /// A member or a swizzle.
    #[must_use]
    pub fn dot(self, member: impl Display) -> Expr {
        // `1.x` would be read as a number.
        let number = self.text.starts_with(|c: char| c.is_ascii_digit());
        let mut text =
            if number { format!("({self})").into() } else { self.within(Precedence::Postfix) };
        text.push('.');
        Expr::of(extended(text, member), Precedence::Postfix)
    }

    #[must_use]
    pub fn swizzle(self, lanes: impl IntoIterator<Item = u32>) -> Expr {
        let mut swizzle = self.dot("");
        swizzle.text.extend(lanes.into_iter().map(|lane| ['x', 'y', 'z', 'w'][lane as usize & 3]));
        swizzle
    }

    #[must_use]
    pub fn index(self, index: impl Display) -> Expr {
        Expr::new(format!("{}[{index}]", self.at(Precedence::Postfix)), Precedence::Postfix)
    }

    #[must_use]
    pub fn method<A: Display>(self, name: &str, arguments: impl IntoIterator<Item = A>) -> Expr {
        Expr::call(self.dot(name), arguments)
    }

    /// The opposite of a scalar condition.
    #[must_use]
    pub fn negated(mut self) -> Expr {
        if let Some((left, operator, right)) = self.split().filter(|_| self.flips) {
            let opposite = match operator {
                "==" => "!=",
                "!=" => "==",
                "<" => ">=",
                "<=" => ">",
                ">" => "<=",
                _ => "<",
            };
            self.text = format!("{left} {opposite} {right}").into();
            return self;
        }
        match self.text.strip_prefix('!').filter(|_| self.precedence == Precedence::Prefix) {
            Some(inner) => match parenthesized(inner) {
                Some(inner) => Expr::new(inner.into(), Precedence::Conditional),
                None => Expr::new(inner.into(), Precedence::Prefix),
            },
            None => Expr::prefix("!", self),
        }
    }

    /// The two sides and the operator of a binary expression.
    pub fn split(&self) -> Option<(&str, &str, &str)> {
        let left = &self.text[..(self.operator as usize).checked_sub(1)?];
        let (operator, right) = self.text[self.operator as usize..].split_once(' ')?;
        Some((left, operator, right))
    }

    /// The text, in parentheses if it binds more loosely than `level`.
    pub fn at(self, level: Precedence) -> String {
        self.within(level).into()
    }

    fn within(self, level: Precedence) -> CompactString {
        if self.precedence < level {
            ["(", &self.text, ")"].into_iter().collect()
        } else {
            self.text
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it is nothing but one [`Ident`](super::Ident).
    pub fn is_name(&self) -> bool {
        self.text.len() == 4 && self.text.chars().count() == 1
    }

    /// Whether it is a name, a literal or a path of members: nothing is computed.
    pub fn is_simple(&self) -> bool {
        self.precedence >= Precedence::Prefix && !self.text.contains(['(', ' '])
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What one pair of parentheses around all of `text` holds.
pub(super) fn parenthesized(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('(')?.strip_suffix(')')?;
    let mut depth = 0;
    for byte in inner.bytes() {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        if depth < 0 {
            return None;
        }
    }
    Some(inner)
}

/// Joins with commas.
pub fn list<A: Display>(items: impl IntoIterator<Item = A>) -> String {
    listed(String::new(), items)
}

fn listed<W: Write, A: Display>(mut text: W, items: impl IntoIterator<Item = A>) -> W {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            let _ = text.write_str(", ");
        }
        text = extended(text, item);
    }
    text
}

fn extended<W: Write>(mut text: W, more: impl Display) -> W {
    let _ = write!(text, "{more}");
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn binary(left: &Expr, operator: &str, right: &Expr) -> Expr {
        Expr::binary(left.clone(), operator, right.clone())
    }

    #[test]
    fn parentheses_keep_the_tree() {
        let a = Expr::atom("a");
        let difference = binary(&a, "-", &a);
        assert_eq!(binary(&difference, "-", &difference).text(), "a - a - (a - a)");
        assert_eq!(binary(&difference, "*", &a).text(), "(a - a) * a");
        assert_eq!(binary(&difference, "<<", &a).text(), "(a - a) << a");
        assert_eq!(binary(&binary(&a, "&&", &a), "||", &a).text(), "(a && a) || a");
        assert_eq!(Expr::prefix("-", Expr::atom("-1")).text(), "-(-1)");
        assert_eq!(difference.swizzle([2, 0]).text(), "(a - a).zx");
    }

    #[test]
    fn negation_respects_nan() {
        let a = Expr::atom("a");
        assert_eq!(binary(&a, "<", &a).negated().text(), "!(a < a)");
        assert_eq!(binary(&a, "<", &a).negated().negated().text(), "a < a");
        assert_eq!(Expr::total_comparison(a.clone(), "<", a).negated().text(), "a >= a");
    }
}
