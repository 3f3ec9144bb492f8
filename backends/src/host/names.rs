//! Makes a shader's names into identifiers of the host's language.

use rustc_hash::FxHashSet;

use crate::Target;

/// The keywords of C and C++, and macros that system headers are known to define.
const C: &str = "alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char \
    class co_await co_return co_yield compl complex concept const const_cast consteval constexpr \
    constinit continue decltype default delete do double dynamic_cast else enum errno explicit \
    export extern false far float for friend goto i386 if inline int interface linux long mutable \
    namespace near new noexcept not not_eq NULL nullptr offsetof operator or or_eq private \
    protected public register reinterpret_cast requires restrict return short signed sizeof small \
    static static_assert static_cast std struct switch template this thread_local throw true try \
    typedef typeid typename typeof typeof_unqual union unix unreachable unsigned using virtual \
    void volatile while xor xor_eq";

/// The keywords of Rust, and the names from its prelude that the output relies on.
const RUST: &str = "_ abstract as async await become box break const continue crate do dyn else \
    enum extern f32 f64 false final fn for gen i16 i32 i64 i8 if impl in let loop macro match mod \
    move mut override priv pub ref return Self self static struct super trait true try type typeof \
    u16 u32 u64 u8 unsafe unsized use virtual where while yield";

/// One scope.
pub struct Names {
    target: Target,
    taken: FxHashSet<String>,
}

impl Names {
    pub fn new(target: Target) -> Names {
        Names { target, taken: FxHashSet::default() }
    }

    pub fn take(&mut self, wanted: &str, fallback: &str) -> String {
        let words =
            wanted.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = words.collect::<Vec<_>>().join("_");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert_str(0, fallback);
        }
        if self.is_reserved(&name) {
            name.push('_');
        }
        let numbered = (2..).map(|number| format!("{}_{number}", name.trim_end_matches('_')));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        candidates.find(|name| self.taken.insert(name.clone())).expect("numbers never run out")
    }

    fn is_reserved(&self, name: &str) -> bool {
        if self.target == Target::Rust {
            return RUST.split(' ').any(|word| word == name);
        }
        // What `stdint.h` and `stddef.h` declare.
        let families = ["INT", "UINT", "SIZE_", "PTRDIFF_", "WCHAR_", "WINT_", "SIG_ATOMIC_"];
        let is_limit = families.iter().any(|family| name.starts_with(family))
            && ["_MIN", "_MAX", "_WIDTH", "_C"].iter().any(|end| name.ends_with(end));
        is_limit || name.ends_with("_t") || C.split(' ').any(|word| word == name)
    }
}

/// `baseColorMap` as `BASE_COLOR_MAP`.
pub fn shouted(name: &str) -> String {
    let mut shouted = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        shouted.extend((after_lower && c.is_ascii_uppercase()).then_some('_'));
        shouted.push(c.to_ascii_uppercase());
        after_lower = c.is_ascii_lowercase();
    }
    shouted
}
