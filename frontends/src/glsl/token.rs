//! Tokens: four bytes that stand for a spelling, and know nothing of where it was written.
//!
//! Spellings are interned for the life of the process, so that comparing, copying and hashing
//! runs of tokens is a pass over plain integers. The numbers depend on the order of lexing, so
//! they never reach an output, a sort order or the disk.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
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
pub(super) struct Token(u32);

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
    }
    Punct {
        HASH "#" OPEN_PAREN "(" CLOSE_PAREN ")" OPEN_BRACE "{" CLOSE_BRACE "}" OPEN_BRACKET "["
        CLOSE_BRACKET "]" COMMA "," SEMICOLON ";" DOT "." COLON ":" ASSIGN "=" PLUS "+" MINUS "-"
        STAR "*" SLASH "/" PERCENT "%" TILDE "~" NOT "!" AND "&" OR "|" XOR "^" AND_AND "&&"
        OR_OR "||" EQUAL "==" NOT_EQUAL "!=" LESS "<" GREATER ">" LESS_EQUAL "<="
        GREATER_EQUAL ">=" SHIFT_LEFT "<<" SHIFT_RIGHT ">>"
    }
    Number { ZERO "0" ONE "1" }
    Reserved { LINE_MACRO "__LINE__" FILE_MACRO "__FILE__" VERSION_MACRO "__VERSION__" }
    Word {
        DEFINE "define" UNDEF "undef" IF "if" IFDEF "ifdef" IFNDEF "ifndef" ELIF "elif"
        ELSE "else" ENDIF "endif" INCLUDE "include" LINE "line" PRAGMA "pragma" ERROR "error"
        VERSION "version" EXTENSION "extension" DEFINED "defined" ONCE "once" ES "es"
        MAIN "main" VOID "void" RETURN "return" STRUCT "struct" LAYOUT "layout"
        PRECISION "precision" PRECISE "precise" BINDING "binding"
        REGISTER "register" UNIFORM "uniform" BUFFER "buffer" RESULT "kiln_stub_result"
        TASK_PAYLOAD "taskPayloadSharedEXT" FOR "for" WHILE "while" DO "do" SWITCH "switch"
        SHARED "shared" BOOL "bool" TRUE "true" OPEN "kiln_open" CLOSE "kiln_close"
        // Those from here on can qualify a parameter.
        CONST "const" IN "in" OUT "out" INOUT "inout" LOWP "lowp" MEDIUMP "mediump" HIGHP "highp"
        COHERENT "coherent" VOLATILE "volatile" RESTRICT "restrict" READONLY "readonly"
        WRITEONLY "writeonly" NONUNIFORM "nonuniformEXT"
    }
}

impl Token {
    const fn new(index: u32, kind: Kind) -> Token {
        Token(index << INDEX_SHIFT | kind as u32)
    }

    pub fn intern(text: &str, kind: Kind) -> Token {
        Spellings::write().intern(text, kind)
    }

    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.0 & KIND == kind as u32
    }

    #[inline]
    pub fn is_word(self) -> bool {
        self.0 & KIND <= Kind::Reserved as u32
    }

    pub fn is_qualifier(self) -> bool {
        (Token::CONST.index()..KNOWN.len()).contains(&self.index())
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
        Spellings::read().text(self)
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

/// The table of spellings. While holding it, call nothing on [`Token`] that reads text.
pub(super) struct Spellings {
    texts: Vec<&'static str>,
    tokens: FxHashMap<&'static str, Token>,
}

static SPELLINGS: LazyLock<RwLock<Spellings>> = LazyLock::new(|| {
    let texts = KNOWN.iter().map(|&(text, _)| text).collect();
    RwLock::new(Spellings { texts, tokens: KNOWN.iter().copied().collect() })
});

impl Spellings {
    pub fn read() -> RwLockReadGuard<'static, Spellings> {
        SPELLINGS.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write() -> RwLockWriteGuard<'static, Spellings> {
        SPELLINGS.write().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn text(&self, token: Token) -> &'static str {
        self.texts[token.index()]
    }

    pub fn find(&self, text: &str) -> Option<Token> {
        self.tokens.get(text).copied()
    }

    /// `kind` must follow from `text`, since the first caller decides it for all.
    pub fn intern(&mut self, text: &str, kind: Kind) -> Token {
        if let Some(token) = self.find(text) {
            return token;
        }
        let reserved = kind == Kind::Word && (text.starts_with("GL_") || text == "VULKAN");
        let token =
            Token::new(self.texts.len() as u32, if reserved { Kind::Reserved } else { kind });
        let text: &'static str = Box::leak(text.into());
        self.texts.push(text);
        self.tokens.insert(text, token);
        token
    }
}
