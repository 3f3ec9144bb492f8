//! Diagnostics as text.

use std::fmt::{self, Write};
use std::ops::Range;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

use super::{Diagnostic, Label, Position};

/// A line longer than this, as in a minified file, is not quoted.
const MAX_QUOTED_LINE: usize = 400;
const MAX_INCLUDES_SHOWN: usize = 8;

/// How [`Diagnostic::render`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// With the source lines and underlines.
    Plain,
    /// The same, in a terminal's colours.
    Colored,
    /// One line: `file:line:column: error[code]: message`.
    Short,
    /// A workflow command that GitHub Actions shows as an annotation.
    Github,
}

impl Diagnostic {
    /// The diagnostic as text that ends with a line break.
    pub fn render(&self, style: Style) -> String {
        let severity = if self.is_error() { "error" } else { "warning" };
        match style {
            Style::Plain => self.graphical(severity, GraphicalTheme::unicode_nocolor()),
            Style::Colored => self.graphical(severity, GraphicalTheme::unicode()),
            Style::Short => {
                let place = self.labels.first().map(|label| format!("{label}: "));
                let affects = self.affects.as_ref().map(|words| format!(" (in {words})"));
                let (place, affects) = (place.unwrap_or_default(), affects.unwrap_or_default());
                let line = format!("{place}{severity}[{}]: {}{affects}", self.code, self.message);
                printable(&line).replace('\n', " ") + "\n"
            }
            Style::Github => self.annotation(severity),
        }
    }

    /// What follows the source: places that cannot be quoted, includes and permutations.
    fn notes(&self, quoted: impl Fn(&Label) -> bool) -> Vec<String> {
        let is_said = |label: &Label| label.bytes.end == 0 && self.message.contains(&label.file);
        let places = self.labels.iter().filter(|label| !quoted(label) && !is_said(label));
        let mut notes: Vec<_> = places
            .map(|label| match &*label.text {
                "" | "here" => format!("at {label}"),
                text => format!("at {label}: {text}"),
            })
            .collect();
        let includes = self.included_from.iter().take(MAX_INCLUDES_SHOWN);
        notes.extend(includes.map(|label| format!("included from {label}")));
        notes.extend(self.affects.iter().map(|words| format!("affects {words}")));
        notes
    }

    fn annotation(&self, severity: &str) -> String {
        let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let mut text = format!("::{severity} ");
        let primary = self.labels.first();
        if let Some(label) = primary {
            _ = write!(text, "file={},", property(&label.file));
            if let Some((start, end)) = label.start.zip(label.end) {
                _ = write!(text, "line={},endLine={},", start.line, end.line);
                if start.line == end.line {
                    _ = write!(text, "col={},endColumn={},", start.column, end.column);
                }
            }
        }
        let mut lines = vec![self.message.clone()];
        lines.extend(self.notes(|label| Some(label) == primary && label.start.is_some()));
        lines.extend(self.help.iter().map(|help| format!("help: {help}")));
        let title = property(&format!("kiln {}", self.code));
        format!("{text}title={title}::{}\n", data(&lines.join("\n")))
    }

    fn graphical(&self, severity: &str, theme: GraphicalTheme) -> String {
        let quoted = self.labels.iter().filter(|label| is_quotable(label));
        let mut files: Vec<Vec<&Label>> = Vec::new();
        for label in quoted {
            match files.iter_mut().find(|labels| labels[0].file == label.file) {
                Some(labels) => labels.push(label),
                None => files.push(vec![label]),
            }
        }
        // miette quotes one file in a report, and spreads its own heading over three lines.
        let style = if self.is_error() { theme.styles.error } else { theme.styles.warning };
        let heading = style.style(format!("{severity}[{}]", self.code));
        let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
        let mut text = format!("{heading}: {}\n", printable(&self.message));
        for labels in files {
            let mut quoted = String::new();
            _ = handler.render_report(&mut quoted, &Quote(labels));
            text.extend(quoted.split_inclusive('\n').skip_while(|line| !line.contains('╭')));
        }
        for note in self.notes(is_quotable) {
            _ = writeln!(text, "  note: {}", printable(&note));
        }
        if let Some(help) = &self.help {
            _ = writeln!(text, "  help: {}", printable(help));
        }
        text
    }
}

/// Names from a file may hold control characters, which a terminal would obey.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// The whole lines around `range`, with `context` more on each side.
fn lines_around(text: &str, range: Range<usize>, context: (usize, usize)) -> Range<usize> {
    let start = text[..range.start].rmatch_indices('\n').nth(context.0).map_or(0, |(at, _)| at + 1);
    let last = text.floor_char_boundary(range.end.saturating_sub(1)).max(range.start);
    let end = text[last..].match_indices('\n').nth(context.1);
    start..end.map_or(text.len(), |(at, _)| last + at + 1)
}

fn is_quotable(label: &Label) -> bool {
    let is_plain = |line: &str| {
        line.len() <= MAX_QUOTED_LINE && !line.contains(|c: char| c.is_control() && c != '\t')
    };
    label.start.is_some()
        && !label.source.is_empty()
        && label.source[lines_around(&label.source, label.bytes.clone(), (1, 1))]
            .lines()
            .all(is_plain)
}

/// The labels in one file.
#[derive(Debug)]
struct Quote<'a>(Vec<&'a Label>);

/// miette's own source counts columns in bytes.
impl SourceCode for Quote<'_> {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let Label { file, source, .. } = self.0[0];
        let span = span.offset()..span.offset() + span.len();
        source.get(span.clone()).ok_or(MietteError::OutOfBounds)?;
        let range = match (before, after) {
            (0, 0) => span,
            context => lines_around(source, span, context),
        };
        let Position { line, column } = Position::of(source, range.start);
        let text = &source[range.clone()];
        Ok(Box::new(MietteSpanContents::new_named(
            printable(file),
            text.as_bytes(),
            range.into(),
            line - 1,
            column - 1,
            text.lines().count(),
        )))
    }
}

impl fmt::Display for Quote<'_> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

impl std::error::Error for Quote<'_> {}

impl miette::Diagnostic for Quote<'_> {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = |(index, label): (usize, &&Label)| {
            let text = Some(printable(&label.text)).filter(|text| !matches!(&**text, "" | "here"));
            // The end of the file has no line to stand on, so the last character stands for it.
            let last =
                label.source.floor_char_boundary(label.source.trim_end().len().saturating_sub(1));
            let bytes = if label.bytes.start > last {
                last..label.source.trim_end().len()
            } else {
                label.bytes.clone()
            };
            match index {
                0 => LabeledSpan::new_primary_with_span(text, bytes),
                _ => LabeledSpan::new_with_span(text, bytes),
            }
        };
        Some(Box::new(self.0.iter().enumerate().map(label)))
    }
}
