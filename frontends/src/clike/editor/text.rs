//! A unit's files as the author wrote them: which tokens the preprocessor left out, and where the
//! macros are. Nothing here needs the unit to be checked.

use std::ops::Range;

use shadekiln_ir::{Name, Span};

use crate::clike::sites::{Site, Sites};
use crate::clike::token::Token;
use crate::clike::{Files, Lexed};

/// One file of a unit, however often it is included.
pub struct SourceFile {
    pub name: Name,
    lexed: Lexed,
    /// The site of its first token, in each inclusion.
    pub starts: Vec<Site>,
    /// For each token, whether some inclusion reads it.
    pub is_live: Vec<bool>,
}

/// A `#define` line.
pub struct Define {
    /// The index of the macro's name among the file's tokens.
    pub at: usize,
    pub end: usize,
    pub parameters: Option<Vec<Token>>,
}

pub fn source_files(files: &dyn Files, sites: &Sites) -> Vec<SourceFile> {
    let mut all: Vec<SourceFile> = Vec::new();
    for (name, first, _) in sites.included_files() {
        let known = all.iter().position(|file| file.name == *name);
        if known.is_none() {
            let Some((_, lexed)) = files.open(name) else { continue };
            all.push(SourceFile {
                name: name.clone(),
                is_live: vec![false; lexed.0.len()],
                lexed,
                starts: Vec::new(),
            });
        }
        let index = known.unwrap_or(all.len() - 1);
        let file = &mut all[index];
        file.starts.push(first);
        let (mut next, end) = (0, file.is_live.len());
        for skipped in &sites.skipped {
            if let Some(start) =
                skipped.start.offset_from(first).filter(|start| (next..end).contains(start))
            {
                file.is_live[next..start].fill(true);
                next = skipped.end.offset_from(first).map_or(end, |stop| stop.clamp(start, end));
            }
        }
        file.is_live[next..].fill(true);
    }
    all
}

impl SourceFile {
    pub fn tokens(&self) -> &[Token] {
        &self.lexed.0
    }

    pub fn span(&self, sites: &Sites, token: usize) -> Option<Span> {
        sites.span(self.starts[0].plus(token))
    }

    /// Which of its tokens `site` is, in any inclusion.
    pub fn index_of(&self, site: Site) -> Option<usize> {
        self.starts
            .iter()
            .find_map(|start| site.offset_from(*start).filter(|index| *index < self.is_live.len()))
    }

    /// The number of tokens that end at or before the byte `offset`.
    pub fn tokens_before(&self, sites: &Sites, offset: usize) -> usize {
        let (mut low, mut high) = (0, self.is_live.len());
        while low < high {
            let middle = (low + high) / 2;
            // The end of a directive has no width, and a cursor there is still inside the line.
            let is_before =
                |span: Span| span.end as usize <= offset && (span.start as usize) < offset;
            if self.span(sites, middle).is_some_and(is_before) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    /// The text that no inclusion reads, from the end of one directive to the `#` of another.
    pub fn skipped(&self, sites: &Sites) -> Vec<Range<usize>> {
        let (mut regions, mut at) = (Vec::new(), 0);
        for run in self.is_live.chunk_by(|a, b| a == b) {
            if !run[0] && at > 0 {
                let start = self.span(sites, at - 1).map(|span| span.end);
                let end = match at + run.len() {
                    next if next < self.is_live.len() => {
                        self.span(sites, next).map(|span| span.start)
                    }
                    next => self.span(sites, next - 1).map(|span| span.end),
                };
                regions.extend(start.zip(end).map(|(start, end)| start as usize..end as usize));
            }
            at += run.len();
        }
        regions
    }

    /// The tokens of each directive after its `#`, in branches that are taken or not.
    pub fn directives(&self) -> impl Iterator<Item = Range<usize>> {
        let tokens = self.tokens();
        let starts = (0..tokens.len()).filter(|&at| tokens[at] == Token::DIRECTIVE);
        starts.map(|at| {
            let length = tokens[at..].iter().position(|token| *token == Token::END_OF_LINE);
            at + 1..length.map_or(tokens.len(), |length| at + length)
        })
    }

    /// The `#define` that this directive is, if it is one.
    pub fn define(&self, line: Range<usize>) -> Option<Define> {
        let [directive, name, rest @ ..] = &self.tokens()[line.clone()] else { return None };
        if directive.bare() != Token::DEFINE || !name.is_word() {
            return None;
        }
        // A space before the `(` makes it a part of the body.
        let parameters = (rest.first() == Some(&Token::OPEN_PAREN)).then(|| {
            let list = rest
                .iter()
                .map(|token| token.bare())
                .take_while(|token| *token != Token::CLOSE_PAREN);
            list.filter(|token| token.is_word()).collect()
        });
        Some(Define { at: line.start + 1, end: line.end, parameters })
    }

    pub fn defines(&self) -> impl Iterator<Item = Define> {
        self.directives().filter_map(|line| self.define(line))
    }
}
