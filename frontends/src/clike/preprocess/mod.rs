//! The preprocessor: replays the lexed files of a unit, and yields its tokens.

mod directives;
mod expand;
mod expression;
mod include;
mod macros;

use shadekiln_ir::{Code, Diagnostic, Name, Result};

use self::expand::Frame;
use self::macros::Macros;
use super::lex::{self, Lexed};
use super::sites::{Provenance, Site, Sites};
use super::token::{Kind, Token};
use super::{Files, Options, limits};

/// Where the preprocessors of the languages differ.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    /// All of C's: variadic macros, 64-bit conditions, and only warnings for a redefinition or
    /// for text after a directive. Otherwise the subset that the GLSL specifications define.
    pub is_c: bool,
    /// That of GLSL ES, where an undefined name in an `#if` is an error, and `#` is no operator.
    pub is_strict: bool,
    /// `#line` names its own line, and not the next one.
    pub numbers_own_line: bool,
    /// Compilers agree that a `\` at the end of a `//` comment continues it.
    pub continues_comments: bool,
    /// The value of a macro that needs no `#define`.
    pub predefined: &'a dyn Fn(&str) -> Option<i32>,
}

pub struct Preprocessed<'a> {
    /// `#version`, `#extension` and `#pragma` lines stay among them.
    pub tokens: Vec<Token>,
    /// Where each token came from, if that was asked for.
    pub provenance: Vec<Provenance>,
    pub sites: Sites<'a>,
    pub warnings: Vec<Diagnostic>,
    /// The tokens end where it was met.
    pub error: Option<Diagnostic>,
    /// The withheld macros that it looked up, and took to be undefined.
    pub asked: Vec<Token>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tracing {
    Off,
    /// Records the provenance of each token, which only diagnostics need.
    On,
}

pub fn preprocess<'a>(
    files: &'a dyn Files,
    path: &str,
    options: &Options,
    rules: Rules,
    tracing: Tracing,
) -> Preprocessed<'a> {
    let mut preprocessor = Preprocessor::new(files, options, rules, tracing);
    let error = preprocessor.run(path).err();
    let Preprocessor { output, provenance, sites, warnings, macros, .. } = preprocessor;
    Preprocessed {
        tokens: output,
        provenance: provenance.unwrap_or_default(),
        sites,
        warnings,
        error,
        asked: macros.asked.into_inner(),
    }
}

/// A token on its way to the output.
#[derive(Clone, Copy)]
struct Placed {
    token: Token,
    site: Site,
    /// It was met inside the expansion of the macro that it names, so it is never expanded.
    expanded: bool,
}

/// A file that is being read.
struct Reader {
    name: Name,
    lexed: Lexed,
    first_site: Site,
    next: usize,
    /// The end of the last `#line`, and the number that it gave to the line after it.
    renumbered: Option<(Site, i32)>,
    string_number: i32,
}

/// An `#if` whose `#endif` is still to come.
struct Conditional {
    site: Site,
    else_seen: bool,
}

struct Preprocessor<'a, 'o> {
    files: &'a dyn Files,
    options: &'o Options,
    rules: Rules<'o>,
    sites: Sites<'a>,
    /// The innermost is last.
    readers: Vec<Reader>,
    conditionals: Vec<Conditional>,
    once: Vec<Name>,
    /// `GL_EXT_spirv_intrinsics` lifts the rule on reserved macro names.
    may_define_reserved: bool,
    macros: Macros,
    counter: i32,
    /// Expansions that are being read, in front of the file.
    frames: Vec<Frame>,
    argument_depth: usize,
    tokens_left: usize,
    /// The macro name in the file whose expansion is being read.
    expanding_at: Site,
    output: Vec<Token>,
    provenance: Option<Vec<Provenance>>,
    warnings: Vec<Diagnostic>,
}

impl<'a, 'o> Preprocessor<'a, 'o> {
    fn new(files: &'a dyn Files, options: &'o Options, rules: Rules<'o>, tracing: Tracing) -> Self {
        Preprocessor {
            files,
            options,
            rules,
            counter: 0,
            sites: Sites::new(files),
            readers: Vec::new(),
            conditionals: Vec::new(),
            once: Vec::new(),
            may_define_reserved: rules.is_c,
            macros: Macros::default(),
            frames: Vec::new(),
            argument_depth: 0,
            tokens_left: limits::TOKENS,
            expanding_at: Site::NOWHERE,
            output: Vec::with_capacity(4096),
            provenance: (tracing == Tracing::On).then(Vec::new),
            warnings: Vec::new(),
        }
    }

    fn run(&mut self, path: &str) -> Result<()> {
        let Some((name, lexed)) = self.files.open(path) else {
            return Err(Diagnostic::error(Code::Io, format!("`{path}` could not be read")));
        };
        self.enter(name, lexed, Site::NOWHERE)?;
        self.define_options()?;
        while !self.readers.is_empty() {
            self.drop_finished_frames();
            if self.frames.is_empty() {
                self.copy_plain_tokens();
            }
            let Some(placed) = self.next_token() else {
                self.readers.pop();
                continue;
            };
            if self.frames.is_empty() {
                self.expanding_at = placed.site;
            }
            if placed.token.is(Kind::Marker) {
                self.marker(placed)?;
            } else if !self.expand(placed)? {
                self.check_stray(placed)?;
                self.emit(placed);
            }
        }
        match self.conditionals.last() {
            Some(open) => Err(self.error(open.site, "this conditional has no `#endif`")),
            None => Ok(()),
        }
    }

    /// The hot loop: most tokens are no macros, or plain ones, and go straight to the output.
    fn copy_plain_tokens(&mut self) {
        let reader = self.readers.last_mut().expect("a file is open");
        let mut next = reader.next;
        for &token in &reader.lexed.0[next..] {
            if !self.macros.needs_attention(token) {
                self.output.push(token.bare());
            } else if self.provenance.is_none()
                && self.tokens_left > limits::TOKENS / 2
                && let Some(count) = self.macros.expand_plain(token, &mut self.output)
            {
                // As `substitute` counts them. Near the limit, it is left to report that.
                self.tokens_left = self.tokens_left.saturating_sub(2 * count);
            } else {
                break;
            }
            next += 1;
        }
        if let Some(provenance) = &mut self.provenance {
            let sites = (reader.next..next).map(|index| reader.first_site.plus(index));
            provenance.extend(sites.map(Provenance::direct));
        }
        reader.next = next;
    }

    fn marker(&mut self, placed: Placed) -> Result<()> {
        match placed.token {
            Token::DIRECTIVE => self.directive(placed),
            Token::OPEN_COMMENT => Err(self.error(placed.site, "this comment never ends")),
            _ => {
                let message = "a backslash makes the next line part of this comment";
                // Older versions would compile that line, but files are lexed once for all.
                if !self.rules.continues_comments {
                    let help =
                        "compilers disagree on this before version 420: remove the backslash";
                    return Err(self.error(placed.site, message).help(help));
                }
                self.warn(placed.site, message);
                Ok(())
            }
        }
    }

    fn check_stray(&self, placed: Placed) -> Result<()> {
        if placed.token.bare() == Token::HASH {
            return Err(self.error(placed.site, "a directive must be the first thing on its line"));
        }
        Ok(())
    }

    fn emit(&mut self, placed: Placed) {
        self.output.push(placed.token.bare());
        if let Some(provenance) = &mut self.provenance {
            provenance.push(Provenance { written: placed.site, used: self.expanding_at });
        }
    }

    fn reader(&mut self) -> &mut Reader {
        self.readers.last_mut().expect("a file is open")
    }

    fn next_in_file(&mut self) -> Option<Placed> {
        let reader = self.readers.last_mut()?;
        let token = *reader.lexed.0.get(reader.next)?;
        let site = reader.first_site.plus(reader.next);
        reader.next += 1;
        Some(Placed { token, site, expanded: false })
    }

    /// Reads each define of the options as a `#define` line that nothing in it can break out of.
    fn define_options(&mut self) -> Result<()> {
        let (mut text, mut line) = (String::new(), Vec::new());
        let options = self.options;
        for name in &options.withheld {
            self.macros.withhold(Token::word(name));
        }
        for (name, value) in &options.defines {
            text.clear();
            text.extend([name, " ", value]);
            line.clear();
            lex::scan(&text, |token, _| {
                line.push(Placed { token, site: Site::NOWHERE, expanded: false });
            });
            let defined = if line.iter().any(|placed| placed.token.is(Kind::Marker)) {
                Err(self.error(Site::NOWHERE, "it holds a directive or an unfinished comment"))
            } else {
                self.define(Site::NOWHERE, &line)
            };
            defined.map_err(|error| {
                let message = format!("`{name}` cannot be defined as `{value}`: {}", error.message);
                Diagnostic::error(Code::Config, message)
            })?;
        }
        Ok(())
    }

    fn spend(&mut self, tokens: usize, site: Site) -> Result<()> {
        self.tokens_left = self.tokens_left.checked_sub(tokens).ok_or_else(|| {
            self.limit(site, format!("includes and macros yield over {} tokens", limits::TOKENS))
        })?;
        Ok(())
    }

    fn error(&self, site: Site, message: impl Into<String>) -> Diagnostic {
        let place = Provenance { written: site, used: self.expanding_at };
        let place = if self.frames.is_empty() { Provenance::direct(site) } else { place };
        self.sites.point(Diagnostic::error(Code::Preprocess, message), place, "here")
    }

    fn limit(&self, site: Site, message: String) -> Diagnostic {
        let mut error = self.error(site, message);
        error.code = Code::Limit;
        error
    }

    /// Reports a fault that C's compilers only warn of.
    fn tolerate(&mut self, mut fault: Diagnostic) -> Result<()> {
        if !self.rules.is_c {
            return Err(fault);
        }
        fault.severity = shadekiln_ir::Severity::Warning;
        self.warnings.push(fault);
        Ok(())
    }

    fn warn(&mut self, site: Site, message: impl Into<String>) {
        let warning = Diagnostic::warning(Code::Preprocess, message);
        self.warnings.push(self.sites.point(warning, Provenance::direct(site), "here"));
    }
}
