//! The syntax trees that both languages parse into. They hold token numbers, and no positions.

use super::token::Token;

/// Some tokens of an item, counted from its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TokenRange {
    pub start: u32,
    pub end: u32,
}

impl TokenRange {
    pub fn one(index: usize) -> TokenRange {
        TokenRange { start: index as u32, end: index as u32 + 1 }
    }

    pub fn to(self, last: TokenRange) -> TokenRange {
        TokenRange { start: self.start, end: last.end }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub token: Token,
    pub at: TokenRange,
}

impl Word {
    pub fn text(self) -> &'static str {
        self.token.text()
    }
}

/// One name of a path, with its template arguments.
#[derive(Clone, Debug)]
pub struct Segment {
    pub word: Word,
    pub arguments: Option<Vec<TypeOrValue>>,
}

/// A name such as `x`, `::x` or `A::B<int>::x`.
#[derive(Clone, Debug)]
pub struct Path {
    pub is_global: bool,
    pub qualifiers: Vec<Segment>,
    pub last: Segment,
}

impl Path {
    pub fn plain(word: Word) -> Path {
        Path { is_global: false, qualifiers: Vec::new(), last: Segment { word, arguments: None } }
    }

    pub fn word(&self) -> Word {
        self.last.word
    }

    /// The name, if that is all of it.
    pub fn as_word(&self) -> Option<Word> {
        let is_plain =
            !self.is_global && self.qualifiers.is_empty() && self.last.arguments.is_none();
        is_plain.then_some(self.last.word)
    }
}

#[derive(Clone, Debug)]
pub enum TypeOrValue {
    Type(TypeExpr),
    Value(Expr),
}

/// The sizes in brackets, outermost first. An empty pair has none.
pub type Dimensions = Vec<(Option<Expr>, TokenRange)>;

#[derive(Clone, Debug)]
pub struct TypeExpr {
    /// `const`, `in`, `row_major` and their like, in the order written.
    pub qualifiers: Vec<Word>,
    /// Those in brackets, and the entries of `layout(…)`.
    pub attributes: Vec<Attribute>,
    pub base: BaseType,
    pub dimensions: Dimensions,
    pub at: TokenRange,
}

#[derive(Clone, Debug)]
pub enum BaseType {
    Named(Path),
    Struct(Box<StructDecl>),
    Enum(Box<EnumDecl>),
    /// Qualifiers stand alone, as in `layout(std140) uniform;`.
    Absent,
}

/// `[unroll(4)]`, `[[vk::binding(0)]]`, `binding = 0`, `: register(t0)` or `: TEXCOORD0`.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Such as `vk` in `vk::binding`.
    pub namespace: Option<Token>,
    pub name: Word,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct StructDecl {
    pub keyword: Word,
    pub name: Option<Segment>,
    pub base: Option<TypeExpr>,
    /// Absent where the struct is only announced.
    pub members: Option<Vec<Decl>>,
    /// The first variable or typedef that is declared with it. A type with no name goes by that.
    pub alias: Option<Token>,
}

#[derive(Clone, Debug)]
pub struct EnumDecl {
    /// As for a struct.
    pub alias: Option<Token>,
    pub name: Option<Word>,
    pub is_scoped: bool,
    pub underlying: Option<TypeExpr>,
    pub values: Vec<(Word, Option<Expr>)>,
}

#[derive(Clone, Debug)]
pub struct Declarator {
    pub name: Path,
    pub dimensions: Dimensions,
    /// What follows a colon: semantics, `register` and `packoffset`.
    pub annotations: Vec<Attribute>,
    pub bit_width: Option<Expr>,
    pub initializer: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub ty: TypeExpr,
    /// Its name is [`Token::NOTHING`] where it has none.
    pub declarator: Declarator,
}

#[derive(Clone, Debug)]
pub struct FunctionDecl {
    pub result: TypeExpr,
    pub name: Path,
    pub parameters: Vec<Parameter>,
    pub annotations: Vec<Attribute>,
    pub is_const: bool,
    /// Which of its item's bodies it has, or inside a body, the index of its `{`. Bodies are parsed apart.
    pub body: Option<u32>,
}

/// A GLSL interface block, or a `cbuffer`.
#[derive(Clone, Debug)]
pub struct BlockDecl {
    pub head: TypeExpr,
    pub name: Word,
    pub annotations: Vec<Attribute>,
    /// Absent where a buffer reference is only announced.
    pub members: Option<Vec<Decl>>,
    pub instance: Option<Declarator>,
}

#[derive(Clone, Debug)]
pub struct TemplateParameter {
    pub name: Word,
    /// Absent for `typename`.
    pub ty: Option<TypeExpr>,
    pub default: Option<TypeOrValue>,
}

#[derive(Clone, Debug)]
pub struct TemplateDecl {
    pub parameters: Vec<TemplateParameter>,
    pub inner: Decl,
}

#[derive(Clone, Debug)]
pub enum Decl {
    Variables(Box<TypeExpr>, Vec<Declarator>),
    Typedef(Box<TypeExpr>, Vec<Declarator>),
    Function(Box<FunctionDecl>),
    Block(Box<BlockDecl>),
    Template(std::sync::Arc<TemplateDecl>),
    /// `precision mediump float;`
    Precision(Box<TypeExpr>),
    UsingNamespace(Path),
    Using(Path),
    StaticAssert(Expr),
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
}

macro_rules! binary_ops {
    ($($op:ident $token:ident $level:literal $($assign:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum BinaryOp { $($op),* }

        impl BinaryOp {
            /// The operator and its precedence. A higher one binds more tightly.
            pub fn of(token: Token) -> Option<(BinaryOp, u8)> {
                match token { $(Token::$token => Some((BinaryOp::$op, $level)),)* _ => None }
            }

            /// The operator of an assignment such as `+=`.
            pub fn of_assignment(token: Token) -> Option<BinaryOp> {
                match token { $($(Token::$assign => Some(BinaryOp::$op),)?)* _ => None }
            }

            pub fn token(self) -> Token {
                match self { $(BinaryOp::$op => Token::$token),* }
            }
        }
    };
}

binary_ops! {
    Or OR_OR 1;
    Xor XOR_XOR 2;
    And AND_AND 3;
    BitOr OR 4 OR_ASSIGN;
    BitXor XOR 5 XOR_ASSIGN;
    BitAnd AND 6 AND_ASSIGN;
    Equal EQUAL 7;
    NotEqual NOT_EQUAL 7;
    Less LESS 8;
    Greater GREATER 8;
    LessEqual LESS_EQUAL 8;
    GreaterEqual GREATER_EQUAL 8;
    ShiftLeft SHIFT_LEFT 9 SHIFT_LEFT_ASSIGN;
    ShiftRight SHIFT_RIGHT 9 SHIFT_RIGHT_ASSIGN;
    Add PLUS 10 PLUS_ASSIGN;
    Subtract MINUS 10 MINUS_ASSIGN;
    Multiply STAR 11 STAR_ASSIGN;
    Divide SLASH 11 SLASH_ASSIGN;
    Remainder PERCENT 11 PERCENT_ASSIGN;
}

impl BinaryOp {
    pub fn is_logical(self) -> bool {
        matches!(self, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)
    }

    pub fn is_equality(self) -> bool {
        matches!(self, BinaryOp::Equal | BinaryOp::NotEqual)
    }

    pub fn is_comparison(self) -> bool {
        use BinaryOp::{Greater, GreaterEqual, Less, LessEqual};
        self.is_equality() || matches!(self, Less | Greater | LessEqual | GreaterEqual)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
    }

    /// Whether it works on the bits of integers.
    pub fn is_bitwise(self) -> bool {
        self.is_shift() || matches!(self, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor)
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub at: TokenRange,
    /// Whether it holds an assignment or a call, and so may change a variable.
    pub may_write: bool,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A number, `true` or `false`.
    Literal(Token),
    /// Strings that follow each other.
    Text(Vec<Token>),
    Name(Word),
    Path(Box<Path>),
    Unary(UnaryOp, Box<Expr>),
    /// Operators that apply from left to right. A list, so that a long sum needs no deep recursion.
    Binary(Box<Expr>, Vec<(BinaryOp, Expr)>),
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// `++` or `--`, by the operator that it applies.
    Increment {
        op: BinaryOp,
        is_postfix: bool,
        target: Box<Expr>,
    },
    Conditional(Box<[Expr; 3]>),
    Sequence(Vec<Expr>),
    Index(Box<Expr>, Box<Expr>),
    /// The path has qualifiers only in `derived.Base::member`.
    Member(Box<Expr>, Box<Path>),
    /// The callee is a name, a path, a member, or a value with an `operator()`.
    Call(Box<Expr>, Vec<Expr>),
    Construct(Box<TypeExpr>, Vec<Expr>),
    Cast(Box<TypeExpr>, Box<Expr>),
    /// An initializer in braces.
    List(Vec<Expr>),
    SizeOf(Box<TypeOrValue>),
}

impl Expr {
    /// Whether one of these words stands in it as a value or a callee.
    pub fn mentions(&self, names: &[Token]) -> bool {
        let any = |list: &[Expr]| list.iter().any(|it| it.mentions(names));
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Text(_) => false,
            ExprKind::Name(word) => names.contains(&word.token),
            ExprKind::Path(path) => names.contains(&path.word().token),
            ExprKind::Unary(_, inner)
            | ExprKind::Member(inner, _)
            | ExprKind::Cast(_, inner)
            | ExprKind::Increment { target: inner, .. } => inner.mentions(names),
            ExprKind::Binary(first, rest) => {
                first.mentions(names) || rest.iter().any(|it| it.1.mentions(names))
            }
            ExprKind::Assign(_, a, b) | ExprKind::Index(a, b) => {
                a.mentions(names) || b.mentions(names)
            }
            ExprKind::Conditional(parts) => any(&parts[..]),
            ExprKind::Sequence(list) | ExprKind::Construct(_, list) | ExprKind::List(list) => {
                any(list)
            }
            ExprKind::Call(callee, arguments) => callee.mentions(names) || any(arguments),
            ExprKind::SizeOf(operand) => {
                matches!(&**operand, TypeOrValue::Value(value) if value.mentions(names))
            }
        }
    }

    pub fn new(kind: ExprKind, at: TokenRange) -> Expr {
        let any = |list: &[Expr]| list.iter().any(|it| it.may_write);
        let may_write = match &kind {
            ExprKind::Assign(..) | ExprKind::Increment { .. } | ExprKind::Call(..) => true,
            ExprKind::Unary(_, inner) | ExprKind::Member(inner, _) | ExprKind::Cast(_, inner) => {
                inner.may_write
            }
            ExprKind::Binary(first, rest) => {
                first.may_write || rest.iter().any(|it| it.1.may_write)
            }
            ExprKind::Index(base, index) => base.may_write || index.may_write,
            ExprKind::Conditional(parts) => any(&parts[..]),
            ExprKind::Sequence(list) | ExprKind::Construct(_, list) | ExprKind::List(list) => {
                any(list)
            }
            _ => false,
        };
        Expr { kind, at, may_write }
    }
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub attributes: Vec<Attribute>,
    pub at: TokenRange,
}

/// What an `if`, a loop or a `switch` tests. It may declare the variable whose value that is.
#[derive(Clone, Debug)]
pub struct Condition {
    pub declaration: Option<Decl>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub start: Option<Stmt>,
    pub condition: Option<Condition>,
    pub step: Option<Expr>,
    pub body: Stmt,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Declaration(Decl),
    Expression(Expr),
    Block(Vec<Stmt>),
    If(Box<(Condition, Stmt, Option<Stmt>)>),
    /// `for` and `while`.
    Loop(Box<Loop>),
    DoWhile(Box<(Stmt, Expr)>),
    Switch(Box<Condition>, Vec<Stmt>),
    /// A label in a switch. `default` has no value.
    Case(Option<Expr>),
    Break,
    Continue,
    Return(Option<Expr>),
    /// `discard`, and the other keywords that end an invocation.
    Jump(Word),
    /// It could not be parsed. These words stood in it, and it may have declared any of them.
    Broken(Vec<Token>),
}
