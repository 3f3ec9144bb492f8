//! Expressions as trees, which get their parentheses when they are printed.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use compact_str::{CompactString, ToCompactString};

/// Stands for a name until its definition is finished.
///
/// It prints as one character outside ASCII, which nothing else in our text is. A local can then
/// be spelled once all the globals that it must not hide are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ident(pub(super) char);

impl Ident {
    pub(super) const FIRST: u32 = 0x1_0000;

    pub(super) fn index(c: char) -> usize {
        (c as u32 - Ident::FIRST) as usize
    }

    pub fn expr(self) -> Expr {
        Expr::Name(self)
    }

    pub(super) fn is(self, expr: &Expr) -> bool {
        *expr == Expr::Name(self)
    }

    pub(super) fn is_in(self, expr: &Expr) -> bool {
        expr.any(&mut |part| self.is(part))
    }

    /// The names in an expression, from left to right.
    pub fn all_in(expr: &Expr) -> impl Iterator<Item = Ident> {
        let mut names = Vec::new();
        expr.any(&mut |part| {
            if let Expr::Name(name) = part {
                names.push(*name);
            }
            false
        });
        names.into_iter()
    }
}

impl Display for Ident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char(self.0)
    }
}

/// C's precedence levels, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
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

const OPERATORS: &[(&str, Precedence)] = &[
    ("*", Precedence::Product),
    ("+", Precedence::Sum),
    ("-", Precedence::Sum),
    ("/", Precedence::Product),
    ("%", Precedence::Product),
    ("<", Precedence::Comparison),
    (">", Precedence::Comparison),
    ("<=", Precedence::Comparison),
    (">=", Precedence::Comparison),
    ("==", Precedence::Equality),
    ("!=", Precedence::Equality),
    ("&&", Precedence::And),
    ("||", Precedence::Or),
    ("&", Precedence::BitAnd),
    ("|", Precedence::BitOr),
    ("^", Precedence::BitXor),
    ("<<", Precedence::Shift),
    (">>", Precedence::Shift),
];

/// `Display` prints it bare, as for an argument or the right side of an assignment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    /// A literal, or the spelling of a type, a function or a built-in.
    Word(CompactString),
    Name(Ident),
    Node(Rc<Node>),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Node {
    Call(Expr, Vec<Expr>),
    /// The parts between what opens and what closes them, as in `Light{a, b}`.
    Braces(Expr, Vec<Expr>, &'static str),
    Prefix(&'static str, Expr),
    /// `(type)value`
    Cast(Expr, Expr),
    Binary(Binary),
    Conditional([Expr; 3]),
    Member(Expr, Expr),
    Index(Expr, Expr),
    /// Parentheses that precedence does not call for.
    Group(Expr),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    pub left: Expr,
    pub operator: &'static str,
    pub right: Expr,
    precedence: Precedence,
    /// Whether flipping the operator negates it. With floats it does not, because of NaN.
    flips: bool,
}

/// What may stand as an operand.
pub trait ToExpr {
    fn to_expr(&self) -> Expr;
}

impl ToExpr for Expr {
    fn to_expr(&self) -> Expr {
        self.clone()
    }
}

impl ToExpr for Ident {
    fn to_expr(&self) -> Expr {
        Expr::Name(*self)
    }
}

impl<T: ToExpr + ?Sized> ToExpr for &T {
    fn to_expr(&self) -> Expr {
        (**self).to_expr()
    }
}

macro_rules! words {
    ($($ty:ty)*) => {$(
        impl ToExpr for $ty {
            fn to_expr(&self) -> Expr {
                Expr::Word(self.to_compact_string())
            }
        }
    )*};
}
words!(String CompactString bool i32 u32 u64);

impl ToExpr for str {
    fn to_expr(&self) -> Expr {
        Expr::Word(self.into())
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:literal)*) => {$(
        impl<T: ToExpr> std::ops::$name<T> for Expr {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                Expr::binary(self, $operator, right.to_expr())
            }
        }

        impl<T: ToExpr> std::ops::$name<T> for &Expr {
            type Output = Expr;

            fn $method(self, right: T) -> Expr {
                Expr::binary(self.clone(), $operator, right.to_expr())
            }
        }
    )*};
}
operators! {
    Add add "+" Sub sub "-" Mul mul "*" Div div "/" Rem rem "%"
    Shl shl "<<" Shr shr ">>" BitAnd bitand "&" BitOr bitor "|" BitXor bitxor "^"
}

impl From<Node> for Expr {
    fn from(node: Node) -> Expr {
        Expr::Node(Rc::new(node))
    }
}

impl Expr {
    /// A name or a literal.
    pub fn atom(word: impl ToExpr) -> Expr {
        word.to_expr()
    }

    pub fn call<A: ToExpr>(callee: impl ToExpr, arguments: impl IntoIterator<Item = A>) -> Expr {
        Node::Call(callee.to_expr(), arguments.into_iter().map(|it| it.to_expr()).collect()).into()
    }

    pub fn braces(open: impl ToExpr, parts: Vec<Expr>, close: &'static str) -> Expr {
        Node::Braces(open.to_expr(), parts, close).into()
    }

    pub fn prefix(operator: &'static str, operand: Expr) -> Expr {
        Node::Prefix(operator, operand).into()
    }

    pub fn cast(ty: impl ToExpr, value: impl ToExpr) -> Expr {
        Node::Cast(ty.to_expr(), value.to_expr()).into()
    }

    pub fn binary(left: Expr, operator: &str, right: Expr) -> Expr {
        Expr::comparison(left, operator, right, matches!(operator, "==" | "!="))
    }

    /// As `binary`. It `flips` if the opposite operator gives the opposite answer.
    pub fn comparison(left: Expr, operator: &str, right: Expr, flips: bool) -> Expr {
        let known = OPERATORS.iter().find(|it| it.0 == operator);
        let &(operator, precedence) = known.expect("it is a binary operator");
        Node::Binary(Binary { left, operator, right, precedence, flips }).into()
    }

    pub fn conditional(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        Node::Conditional([condition, then, otherwise]).into()
    }

    #[must_use]
    pub fn grouped(self) -> Expr {
        Node::Group(self).into()
    }

    /// A member or a swizzle.
    #[must_use]
    pub fn dot(self, member: impl ToExpr) -> Expr {
        Node::Member(self, member.to_expr()).into()
    }

    #[must_use]
    pub fn swizzle(self, lanes: impl IntoIterator<Item = u32>) -> Expr {
        let letters = lanes.into_iter().map(|lane| ['x', 'y', 'z', 'w'][lane as usize & 3]);
        Node::Member(self, Expr::Word(letters.collect())).into()
    }

    #[must_use]
    pub fn index(self, index: impl ToExpr) -> Expr {
        Node::Index(self, index.to_expr()).into()
    }

    #[must_use]
    pub fn method<A: ToExpr>(self, name: &str, arguments: impl IntoIterator<Item = A>) -> Expr {
        Expr::call(self.dot(name), arguments)
    }

    /// The opposite of a scalar condition.
    #[must_use]
    pub fn negated(self) -> Expr {
        match self.node() {
            Some(Node::Binary(binary)) if binary.flips => {
                let operator = match binary.operator {
                    "==" => "!=",
                    "!=" => "==",
                    "<" => ">=",
                    "<=" => ">",
                    ">" => "<=",
                    _ => "<",
                };
                Node::Binary(Binary { operator, ..binary.clone() }).into()
            }
            Some(Node::Prefix("!", inner)) => inner.clone(),
            _ => Expr::prefix("!", self),
        }
    }

    pub fn node(&self) -> Option<&Node> {
        if let Expr::Node(node) = self { Some(node) } else { None }
    }

    pub fn as_binary(&self) -> Option<&Binary> {
        if let Node::Binary(binary) = self.node()? { Some(binary) } else { None }
    }

    /// Whether it is this literal.
    pub fn is(&self, literal: &str) -> bool {
        matches!(self, Expr::Word(word) if word == literal)
    }

    pub fn is_name(&self) -> bool {
        matches!(self, Expr::Name(_))
    }

    /// Whether it is a name, a literal or a path of members: nothing is computed.
    pub fn is_simple(&self) -> bool {
        match self.node() {
            None => true,
            Some(Node::Member(whole, _)) => whole.is_simple(),
            Some(Node::Prefix(_, operand)) => operand.is_simple(),
            Some(Node::Index(whole, index)) => whole.is_simple() && index.is_simple(),
            Some(_) => false,
        }
    }

    /// Whether it or any of its parts passes the test. They are tried from left to right.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        if test(self) {
            return true;
        }
        match self.node() {
            None => false,
            Some(Node::Call(first, rest) | Node::Braces(first, rest, _)) => {
                first.any(test) || rest.iter().any(|part| part.any(test))
            }
            Some(Node::Prefix(_, only) | Node::Group(only)) => only.any(test),
            Some(Node::Cast(a, b) | Node::Member(a, b) | Node::Index(a, b)) => {
                a.any(test) || b.any(test)
            }
            Some(Node::Binary(Binary { left, right, .. })) => left.any(test) || right.any(test),
            Some(Node::Conditional(parts)) => parts.iter().any(|part| part.any(test)),
        }
    }

    /// Whether it has more than this many parts in all.
    pub fn exceeds(&self, limit: usize) -> bool {
        let mut count = 0;
        self.any(&mut |_| {
            count += 1;
            count > limit
        })
    }

    fn precedence(&self) -> Precedence {
        match self {
            Expr::Word(word) if word.starts_with('-') => Precedence::Prefix,
            _ => match self.node() {
                Some(Node::Prefix(..) | Node::Cast(..)) => Precedence::Prefix,
                Some(Node::Binary(binary)) => binary.precedence,
                Some(Node::Conditional(_)) => Precedence::Conditional,
                _ => Precedence::Postfix,
            },
        }
    }

    /// Adds its text to `out`.
    pub fn print(&self, out: &mut String) {
        let node = match self {
            Expr::Word(word) => return out.push_str(word),
            Expr::Name(name) => return out.push(name.0),
            Expr::Node(node) => &**node,
        };
        match node {
            Node::Call(callee, arguments) => {
                callee.print(out);
                out.push('(');
                print_list(arguments, out);
                out.push(')');
            }
            Node::Braces(open, parts, close) => {
                open.print(out);
                print_list(parts, out);
                out.push_str(close);
            }
            Node::Prefix(operator, operand) => {
                out.push_str(operator);
                // `- -x` must not become `--x`.
                let is_doubled = match operand.node() {
                    Some(Node::Prefix(inner, _)) => {
                        inner == operator && matches!(*inner, "-" | "&")
                    }
                    Some(_) => false,
                    None => *operator == "-",
                };
                operand.print_at(
                    if is_doubled { Precedence::Postfix } else { Precedence::Prefix },
                    out,
                );
            }
            Node::Cast(ty, value) => {
                ty.print_grouped(out);
                let is_address = matches!(value.node(), Some(Node::Prefix("&", _)));
                value.print_at(
                    if is_address { Precedence::Prefix } else { Precedence::Postfix },
                    out,
                );
            }
            Node::Binary(Binary { left, operator, right, precedence, .. }) => {
                let loosest = precedence.loosest_operand();
                let is_chained = left.precedence() == *precedence && precedence.chains();
                left.print_at(if is_chained { *precedence } else { loosest }, out);
                out.extend([" ", operator, " "]);
                right.print_at(loosest, out);
            }
            Node::Conditional([condition, then, otherwise]) => {
                condition.print_at(Precedence::Or, out);
                out.push_str(" ? ");
                then.print_at(Precedence::Or, out);
                out.push_str(" : ");
                otherwise.print(out);
            }
            Node::Member(whole, member) => {
                match whole {
                    // `1.x` would be read as a number.
                    Expr::Word(word) if word.starts_with(|c: char| c.is_ascii_digit()) => {
                        whole.print_grouped(out)
                    }
                    _ => whole.print_at(Precedence::Postfix, out),
                }
                out.push('.');
                member.print(out);
            }
            Node::Index(whole, index) => {
                whole.print_at(Precedence::Postfix, out);
                out.push('[');
                index.print(out);
                out.push(']');
            }
            Node::Group(inner) => inner.print_grouped(out),
        }
    }

    /// In parentheses if it binds more loosely than `level`.
    fn print_at(&self, level: Precedence, out: &mut String) {
        if self.precedence() < level { self.print_grouped(out) } else { self.print(out) }
    }

    fn print_grouped(&self, out: &mut String) {
        out.push('(');
        self.print(out);
        out.push(')');
    }
}

fn print_list(items: &[Expr], out: &mut String) {
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push_str(", ");
        }
        item.print(out);
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::with_capacity(64);
        self.print(&mut text);
        f.write_str(&text)
    }
}

/// Joins with commas.
pub fn list<A: Display>(items: impl IntoIterator<Item = A>) -> String {
    let mut text = String::new();
    for (index, item) in items.into_iter().enumerate() {
        let _ = write!(text, "{}{item}", if index > 0 { ", " } else { "" });
    }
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
        assert_eq!(binary(&difference, "-", &difference).to_string(), "a - a - (a - a)");
        assert_eq!(binary(&difference, "*", &a).to_string(), "(a - a) * a");
        assert_eq!(binary(&difference, "<<", &a).to_string(), "(a - a) << a");
        assert_eq!(binary(&binary(&a, "&&", &a), "||", &a).to_string(), "(a && a) || a");
        assert_eq!(Expr::prefix("-", Expr::atom("-1")).to_string(), "-(-1)");
        assert_eq!(difference.swizzle([2, 0]).to_string(), "(a - a).zx");
    }

    #[test]
    fn negation_respects_nan() {
        let a = Expr::atom("a");
        assert_eq!(binary(&a, "<", &a).negated().to_string(), "!(a < a)");
        assert_eq!(binary(&a, "<", &a).negated().negated().to_string(), "a < a");
        assert_eq!(Expr::comparison(a.clone(), "<", a, true).negated().to_string(), "a >= a");
    }
}
