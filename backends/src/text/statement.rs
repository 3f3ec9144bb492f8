//! Statements whose shape is settled, and how they are printed.

use std::fmt::Write;

use super::expr::{Binary, Node};
use super::writer::{CLOSE_SCOPE, OPEN_SCOPE};
use super::{Expr, Ident, Syntax};

/// Deeper blocks are indented no further, so that the text grows with the code and not faster.
const MAX_INDENT: usize = 12;

pub type Attribute = Option<&'static str>;

pub enum Statement {
    Declare {
        name: Ident,
        head: String,
        value: Option<Expr>,
        /// What it starts with if it is given no value.
        otherwise: Option<Expr>,
    },
    Assign {
        target: Expr,
        value: Expr,
    },
    /// A `#line`, for the statement after it.
    Directive(String),
    /// Anything else that a semicolon ends.
    Line(String),
    /// A line after which control does not go on, such as a `return`.
    Exit(String),
    Break,
    Continue,
    If {
        attribute: Attribute,
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Switch {
        attribute: Attribute,
        selector: Expr,
        arms: Vec<Arm>,
    },
    Loop(Box<Loop>),
}

pub struct Arm {
    /// None for the default.
    pub labels: Vec<Expr>,
    pub body: Vec<Statement>,
}

pub struct Loop {
    pub attribute: Attribute,
    pub shape: Shape,
    pub body: Vec<Statement>,
}

pub enum Shape {
    /// Also a `while`, if it has only a condition.
    For {
        start: Option<Statement>,
        condition: Option<Expr>,
        step: Vec<Statement>,
    },
    DoWhile(Expr),
    /// WGSL's own.
    Continuing {
        statements: Vec<Statement>,
        until: Option<Expr>,
    },
}

impl Statement {
    pub fn when(condition: Expr, then: Vec<Statement>) -> Statement {
        Statement::If { attribute: None, condition, then, otherwise: Vec::new() }
    }

    pub fn is_jump(&self) -> bool {
        matches!(self, Statement::Exit(_) | Statement::Break | Statement::Continue)
    }
}

/// Whether control plainly cannot reach the end of these statements.
pub fn ends_in_jump(statements: &[Statement]) -> bool {
    match statements.last() {
        Some(Statement::If { then, otherwise, .. }) => {
            ends_in_jump(then) && ends_in_jump(otherwise)
        }
        last => last.is_some_and(Statement::is_jump),
    }
}

/// The depth of a block as browsers count it: each statement, block, `case` and `else if` is a level.
pub fn nesting(block: &[Statement]) -> usize {
    let of_statement = |statement: &Statement| match statement {
        Statement::If { then, otherwise, .. } => {
            let is_chained = matches!(otherwise[..], [Statement::If { attribute: None, .. }]);
            nesting(then).max(nesting(otherwise) - usize::from(is_chained))
        }
        Statement::Switch { arms, .. } => {
            1 + arms.iter().map(|it| nesting(&it.body)).fold(0, usize::max)
        }
        Statement::Loop(the_loop) => match &the_loop.shape {
            // The `break if` may be all that it holds.
            Shape::Continuing { statements, .. } => {
                nesting(&the_loop.body).max(1 + nesting(statements).max(2))
            }
            _ => nesting(&the_loop.body),
        },
        _ => 0,
    };
    1 + block.iter().map(|statement| 1 + of_statement(statement)).fold(0, usize::max)
}

/// `head { statements }`
pub fn print<L: super::Language>(head: &str, statements: &[Statement]) -> String {
    let mut printer = Printer {
        syntax: L::SYNTAX,
        leaks_counters: L::LEAKS_COUNTERS,
        out: head.into(),
        depth: 0,
    };
    printer.block(statements);
    printer.out
}

struct Printer {
    syntax: Syntax,
    leaks_counters: bool,
    out: String,
    depth: usize,
}

macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        let _ = write!($printer.out, $($format)*);
    }};
}

impl Printer {
    fn new_line(&mut self) {
        self.out.push('\n');
        (0..self.depth.min(MAX_INDENT)).for_each(|_| self.out.push_str("    "));
    }

    fn braces(&mut self, inside: impl FnOnce(&mut Self)) {
        put!(self, " {{{OPEN_SCOPE}");
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        self.new_line();
        put!(self, "{CLOSE_SCOPE}}}");
    }

    fn block(&mut self, statements: &[Statement]) {
        self.braces(|printer| printer.lines(statements));
    }

    fn lines(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.new_line();
            self.statement(statement);
        }
    }

    fn attribute(&mut self, attribute: Attribute) {
        attribute.inspect(|attribute| put!(self, "{attribute} "));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::If { attribute, condition, then, otherwise } => {
                self.attribute(*attribute);
                put!(self, "if ({condition})");
                self.block(then);
                match &otherwise[..] {
                    [] => {}
                    [chained @ Statement::If { attribute: None, .. }] => {
                        put!(self, " else ");
                        self.statement(chained);
                    }
                    _ => {
                        put!(self, " else");
                        self.block(otherwise);
                    }
                }
            }
            Statement::Switch { attribute, selector, arms } => {
                self.attribute(*attribute);
                put!(self, "switch ({selector})");
                self.braces(|printer| arms.iter().for_each(|arm| printer.arm(arm)));
            }
            Statement::Loop(the_loop) => self.print_loop(the_loop),
            Statement::Directive(text) => self.out.push_str(text),
            _ => {
                self.simple(statement);
                self.out.push(';');
            }
        }
    }

    fn simple(&mut self, statement: &Statement) {
        match statement {
            Statement::Declare { head, value: Some(value), .. }
            | Statement::Declare { head, otherwise: Some(value), .. } => {
                self.out.extend([head, " = "]);
                value.print(&mut self.out);
            }
            Statement::Declare { head: text, .. }
            | Statement::Line(text)
            | Statement::Exit(text) => {
                self.out.push_str(text);
            }
            Statement::Assign { target, value } => self.assignment(target, value),
            Statement::Break => self.out.push_str("break"),
            Statement::Continue => self.out.push_str("continue"),
            _ => unreachable!("only simple statements stand in the head of a loop"),
        }
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) {
        target.print(&mut self.out);
        match value.as_binary().filter(|binary| binary.left == *target) {
            // `*p++` would step the pointer.
            Some(Binary { operator: sign @ ("+" | "-"), right, .. })
                if ["1", "1u", "1i"].iter().any(|one| right.is(one))
                    && !matches!(target.node(), Some(Node::Prefix(..))) =>
            {
                self.out.extend([*sign, *sign]);
            }
            Some(Binary {
                operator: operator @ ("+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<<" | ">>"),
                right,
                ..
            }) => {
                self.out.extend([" ", operator, "= "]);
                right.print(&mut self.out);
            }
            _ => {
                self.out.push_str(" = ");
                value.print(&mut self.out);
            }
        }
    }

    fn arm(&mut self, arm: &Arm) {
        if arm.labels.is_empty() {
            self.new_line();
            put!(self, "default:");
        } else if self.syntax.wgsl_statements {
            self.new_line();
            put!(self, "case {}:", super::list(&arm.labels));
        } else {
            for label in &arm.labels {
                self.new_line();
                put!(self, "case {label}:");
            }
        }
        match &arm.body[..] {
            [body @ .., Statement::Break] if self.syntax.wgsl_statements => self.block(body),
            body => self.block(body),
        }
    }

    fn print_loop(&mut self, Loop { attribute, shape, body }: &Loop) {
        self.attribute(*attribute);
        match shape {
            Shape::For { start: None, condition, step } if step.is_empty() => {
                match condition {
                    Some(condition) => put!(self, "while ({condition})"),
                    None if self.syntax.wgsl_statements => put!(self, "loop"),
                    None => put!(self, "while (true)"),
                }
                self.block(body);
            }
            Shape::For { start, condition, step } => {
                self.out.extend((!self.leaks_counters).then_some(OPEN_SCOPE));
                put!(self, "for (");
                start.iter().for_each(|start| self.simple(start));
                self.out.push(';');
                condition.iter().for_each(|condition| put!(self, " {condition}"));
                self.out.push(';');
                for (index, statement) in step.iter().enumerate() {
                    self.out.push_str(if index == 0 { " " } else { ", " });
                    self.simple(statement);
                }
                self.out.push(')');
                self.block(body);
                self.out.extend((!self.leaks_counters).then_some(CLOSE_SCOPE));
            }
            Shape::DoWhile(condition) => {
                put!(self, "do");
                self.block(body);
                put!(self, " while ({condition});");
            }
            Shape::Continuing { statements, until } => {
                put!(self, "loop");
                self.braces(|printer| {
                    printer.lines(body);
                    printer.new_line();
                    put!(printer, "continuing");
                    printer.braces(|printer| {
                        printer.lines(statements);
                        if let Some(until) = until {
                            printer.new_line();
                            put!(printer, "break if {until};");
                        }
                    });
                });
            }
        }
    }
}
