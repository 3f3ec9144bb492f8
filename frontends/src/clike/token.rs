//! Tokens: four bytes that stand for a spelling, and know nothing of where it was written.
//!
//! Spellings are interned for the life of the process, so that comparing, copying and hashing
//! runs of tokens is a pass over plain integers. The numbers depend on the order of lexing, so
//! they never reach an output, a sort order or the disk.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A word that may be a macro without any `#define`.
    Reserved,
    Number,
    /// A string, a character literal or a header name, with its delimiters.
    Quoted,
    Punct,
    /// No text: something that the lexer tells the preprocessor.
    Marker,
}

const KIND: u32 = 0b111;
const SPACED: u32 = 0b1000;
const INDEX_SHIFT: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Token(u32);

macro_rules! known {
    ($($kind:ident { $($name:ident $text:literal)* })*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($($name,)*)* }

        impl Token {
            $($(pub const $name: Token = Token::new(Known::$name as u32, Kind::$kind);)*)*
        }

        const KNOWN: &[(&str, Token)] = &[$($(($text, Token::$name),)*)*];
    };
}

known! {
    Marker {
        DIRECTIVE "\n#" END_OF_LINE "\n" OPEN_COMMENT "\n/*" CONTINUED_COMMENT "\n//"
        NOTHING "\n\n"
        // Names that no source can spell. Every item sees what is declared under them.
        OPERATORS "\noperators" REFERENCES "\nreferences"
    }
    Punct {
        HASH "#" OPEN_PAREN "(" CLOSE_PAREN ")" OPEN_BRACE "{" CLOSE_BRACE "}" OPEN_BRACKET "["
        CLOSE_BRACKET "]" COMMA "," SEMICOLON ";" DOT "." COLON ":" ASSIGN "=" PLUS "+" MINUS "-"
        STAR "*" SLASH "/" PERCENT "%" TILDE "~" NOT "!" AND "&" OR "|" XOR "^" AND_AND "&&"
        OR_OR "||" EQUAL "==" NOT_EQUAL "!=" LESS "<" GREATER ">" LESS_EQUAL "<="
        GREATER_EQUAL ">=" SHIFT_LEFT "<<" SHIFT_RIGHT ">>" QUESTION "?" SCOPE "::"
        XOR_XOR "^^" INCREMENT "++" DECREMENT "--" PLUS_ASSIGN "+=" MINUS_ASSIGN "-="
        STAR_ASSIGN "*=" SLASH_ASSIGN "/=" PERCENT_ASSIGN "%=" AND_ASSIGN "&=" OR_ASSIGN "|="
        XOR_ASSIGN "^=" SHIFT_LEFT_ASSIGN "<<=" SHIFT_RIGHT_ASSIGN ">>="
    }
    Number { ZERO "0" ONE "1" }
    Reserved { LINE_MACRO "__LINE__" FILE_MACRO "__FILE__" VERSION_MACRO "__VERSION__"
        COUNTER_MACRO "__COUNTER__" VARIADIC "__VA_ARGS__" HAS_INCLUDE "__has_include"
    }
    Word {
        DEFINE "define" UNDEF "undef" IF "if" IFDEF "ifdef" IFNDEF "ifndef" ELIF "elif"
        ELSE "else" ENDIF "endif" INCLUDE "include" LINE "line" PRAGMA "pragma" ERROR "error"
        VERSION "version" EXTENSION "extension" DEFINED "defined" ONCE "once" ES "es"
        WARNING "warning" MAIN "main" VOID "void" RETURN "return" STRUCT "struct" FOR "for"
        WHILE "while" DO "do" SWITCH "switch" CASE "case" DEFAULT "default" BREAK "break"
        CONTINUE "continue" DISCARD "discard" TRUE "true" FALSE "false" THIS "this"
        NAMESPACE "namespace" TEMPLATE "template" OPERATOR "operator" CONST "const"
        CBUFFER "cbuffer" TBUFFER "tbuffer"
    }
}

impl Token {
    const fn new(index: u32, kind: Kind) -> Token {
        Token(index << INDEX_SHIFT | kind as u32)
    }

    pub fn intern(text: &str, kind: Kind) -> Token {
        Spellings::lock().intern(text, kind)
    }

    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.0 & KIND == kind as u32
    }

    #[inline]
    pub fn is_word(self) -> bool {
        self.0 & KIND <= Kind::Reserved as u32
    }

    pub fn word(text: &str) -> Token {
        Token::intern(text, Kind::Word)
    }

    /// Whether white space came before it. Only macro definitions and `#` care.
    #[inline]
    pub fn is_spaced(self) -> bool {
        self.0 & SPACED != 0
    }

    #[inline]
    pub fn spaced(self, spaced: bool) -> Token {
        Token(self.0 & !SPACED | if spaced { SPACED } else { 0 })
    }

    /// The token without its white space, which is the form that the constants have.
    #[inline]
    pub fn bare(self) -> Token {
        Token(self.0 & !SPACED)
    }

    #[inline]
    pub fn index(self) -> usize {
        (self.0 >> INDEX_SHIFT) as usize
    }

    pub fn text(self) -> &'static str {
        match KNOWN.get(self.index()) {
            Some((text, _)) => text,
            None => spelling_slot(self.index()).get().expect("a token was interned"),
        }
    }

    pub fn as_bytes(tokens: &[Token]) -> &[u8] {
        // SAFETY: a token is a transparent `u32`, which has no padding.
        unsafe { std::slice::from_raw_parts(tokens.as_ptr().cast(), size_of_val(tokens)) }
    }
}

impl Hash for Token {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.0);
    }

    fn hash_slice<H: Hasher>(tokens: &[Token], state: &mut H) {
        state.write(Token::as_bytes(tokens));
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().fmt(f)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// Spellings by number, in segments that double in size. They never move, so reading takes no lock.
fn spelling_slot(index: usize) -> &'static OnceLock<&'static str> {
    const FIRST: usize = 512;
    type Segment = Box<[OnceLock<&'static str>]>;
    static SEGMENTS: [OnceLock<Segment>; 20] = [const { OnceLock::new() }; 20];
    let segment = (index / FIRST + 1).ilog2() as usize;
    let slots = SEGMENTS[segment].get_or_init(|| vec![OnceLock::new(); FIRST << segment].into());
    &slots[index + FIRST - (FIRST << segment)]
}

/// The number of each spelling.
pub(crate) struct Spellings {
    all: FxHashMap<&'static str, Token>,
    /// Most tokens are one byte long, and need not be hashed.
    by_byte: [Option<Token>; 128],
}

impl Spellings {
    pub fn lock() -> MutexGuard<'static, Spellings> {
        static SPELLINGS: LazyLock<Mutex<Spellings>> = LazyLock::new(|| {
            Mutex::new(Spellings { all: KNOWN.iter().copied().collect(), by_byte: [None; 128] })
        });
        SPELLINGS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `kind` must follow from `text`, since the first caller decides it for all.
    #[inline]
    pub fn intern(&mut self, text: &str, kind: Kind) -> Token {
        let &[byte] = text.as_bytes() else { return self.look_up(text, kind) };
        let token = self.by_byte[usize::from(byte)].unwrap_or_else(|| self.look_up(text, kind));
        self.by_byte[usize::from(byte)] = Some(token);
        token
    }

    fn look_up(&mut self, text: &str, kind: Kind) -> Token {
        if let Some(token) = self.all.get(text) {
            return *token;
        }
        let is_reserved = kind == Kind::Word
            && (text.starts_with("GL_") || text.starts_with("__") || text == "VULKAN");
        let token =
            Token::new(self.all.len() as u32, if is_reserved { Kind::Reserved } else { kind });
        let text: &'static str = Box::leak(text.into());
        spelling_slot(token.index()).get_or_init(|| text);
        self.all.insert(text, token);
        token
    }
}
