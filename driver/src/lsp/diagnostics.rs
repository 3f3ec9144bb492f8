//! Checks a root in steps, and tells the editor what each step has found.

use std::collections::BTreeMap;

use lsp_types::notification::{Notification, PublishDiagnostics};
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString,
    PublishDiagnosticsParams, Range, Uri,
};
use shadekiln_project::{RUNS_NO_PROGRAMS, config};

use super::failure::Answer;
use super::root::{Found, Root, Step};
use super::server::{Places, Server};
use super::transport::notify;
use crate::report::{Diagnostic, Label};

/// Whether both report the same, perhaps for other permutations.
fn is_same(a: &Diagnostic, b: &Diagnostic) -> bool {
    let place =
        |it: &Diagnostic| it.labels.first().map(|label| (label.file.clone(), label.bytes.clone()));
    a.message == b.message && place(a) == place(b)
}

impl Root {
    /// `focus` is the file that the user is in, if it is one of this root's.
    fn run_step(&mut self, step: Step, focus: Option<String>) -> Answer<()> {
        let fresh = |diagnostic, step| Found { diagnostic, step, is_stale: false };
        match step {
            Step::Active => {
                let Some(name) = focus else { return Ok(()) };
                let Some(variant) =
                    self.query(|it| Ok(it.active(&name).map(|unit| unit.variant(it.db).clone())))?
                else {
                    return Ok(());
                };
                let mut diagnostics = self.session.check_sources(&self.open, Some(&variant))?;
                let earlier: Vec<_> = self
                    .found
                    .extract_if(.., |it| {
                        it.step != Step::Targets && it.diagnostic.variants.contains(&variant)
                    })
                    .collect();
                // Until all permutations are checked, what was said of them before is the best guess.
                for diagnostic in &mut diagnostics {
                    if let Some(earlier) =
                        earlier.iter().find(|it| it.diagnostic.message == diagnostic.message)
                    {
                        diagnostic.affects = earlier.diagnostic.affects.clone();
                    }
                }
                self.found
                    .retain(|old| !diagnostics.iter().any(|new| is_same(new, &old.diagnostic)));
                self.found.splice(..0, diagnostics.into_iter().map(|it| fresh(it, step)));
            }
            Step::Sources => {
                let diagnostics = self.session.check_sources(&self.open, None)?;
                self.found.retain(|found| found.step == Step::Targets);
                self.found.splice(..0, diagnostics.into_iter().map(|it| fresh(it, step)));
            }
            Step::Targets => {
                let diagnostics = self.session.check_all(&self.open)?;
                let is_of_source = |new: &Diagnostic| {
                    self.found
                        .iter()
                        .any(|old| old.step != Step::Targets && is_same(new, &old.diagnostic))
                };
                let steps: Vec<_> = diagnostics
                    .iter()
                    .map(|it| if is_of_source(it) { Step::Sources } else { step })
                    .collect();
                self.found =
                    diagnostics.into_iter().zip(steps).map(|(it, step)| fresh(it, step)).collect();
            }
        }
        Ok(())
    }
}

impl Places<'_> {
    /// Where a label is now. It has no place if it is from before an edit of that very text.
    pub fn label(&mut self, label: &Label) -> Option<Location> {
        let file = self.file(&label.file);
        if label.start.is_none() {
            return Some(Location::new(file.uri.clone(), Range::default()));
        }
        let bytes = file.text.follow(label.source(), label.bytes.clone())?;
        Some(Location::new(file.uri.clone(), file.text.range(bytes)))
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic) -> Option<(Uri, lsp_types::Diagnostic)> {
        let location = match diagnostic.labels.first() {
            Some(label) => self.label(label)?,
            None => {
                let file =
                    diagnostic.variants.first().map_or(config::FILE, |variant| variant.source());
                Location::new(self.file(file).uri.clone(), Range::default())
            }
        };
        let mut message = diagnostic.message.clone();
        let mut severity = if diagnostic.is_error() {
            DiagnosticSeverity::ERROR
        } else {
            DiagnosticSeverity::WARNING
        };
        if message.ends_with(RUNS_NO_PROGRAMS) {
            // Nothing is wrong with the workspace.
            severity = DiagnosticSeverity::INFORMATION;
            message += "\nhelp: the language server starts no program, and `kiln check` does";
        } else {
            let said = diagnostic.labels.first().map(|label| label.text.as_str());
            let said = said.filter(|text| text.split(' ').count() > 2 && !message.contains(text));
            message.extend(said.map(|text| format!("\n{text}")));
            message.extend(diagnostic.help.iter().map(|help| format!("\nhelp: {help}")));
        }
        message.extend(diagnostic.affects.iter().map(|affects| format!("\naffects {affects}")));

        let mut related = Vec::new();
        for label in diagnostic.labels.iter().skip(1).chain(&diagnostic.included_from) {
            related.extend(self.label(label).map(|location| DiagnosticRelatedInformation {
                location,
                message: label.text.clone(),
            }));
        }
        let converted = lsp_types::Diagnostic {
            range: location.range,
            severity: Some(severity),
            code: Some(NumberOrString::String(diagnostic.code.into())),
            source: Some("kiln".into()),
            message,
            related_information: Some(related).filter(|related| !related.is_empty()),
            ..Default::default()
        };
        Some((location.uri, converted))
    }
}

impl Server {
    /// The root whose check is least far along, with its next step.
    pub fn next_step(&self) -> Option<(usize, Step)> {
        let waiting = self
            .roots
            .iter()
            .enumerate()
            .filter_map(|(index, root)| Some((index, root.next_step?)));
        waiting.min_by_key(|(_, step)| *step as u8)
    }

    /// Takes the checks up to and including `last`.
    pub fn check(&mut self, last: Step) -> Answer<()> {
        self.assign_roots()?;
        while let Some((index, step)) = self.next_step().filter(|(_, step)| *step <= last) {
            let focus = self
                .focus
                .as_ref()
                .and_then(|path| self.start_of(path).ok())
                .filter(|cursor| cursor.root == index);
            let root = &mut self.roots[index];
            let has_focus = focus.is_some();
            let outcome = root.run_step(step, focus.map(|cursor| cursor.name));
            if outcome.as_ref().is_err_and(|failure| failure.is_cancelled()) {
                return outcome;
            }
            // A step that has failed would fail again.
            root.next_step = match step {
                Step::Active => Some(Step::Sources),
                Step::Sources => Some(Step::Targets),
                Step::Targets => None,
            };
            outcome?;
            if has_focus || step != Step::Active {
                self.publish();
            }
            if step == Step::Sources {
                self.announce_permutations(index).inspect_err(|failure| {
                    if failure.is_cancelled() {
                        self.roots[index].next_step = Some(Step::Sources);
                    }
                })?;
            }
        }
        Ok(())
    }

    /// Sends the diagnostics of each file for which the editor has others, or has an older version's.
    #[expect(clippy::mutable_key_type, reason = "a `Uri` compares by its text, which is fixed")]
    pub fn publish(&mut self) {
        // For each file: its diagnostics, and whether any of them is stale.
        let mut files: BTreeMap<Uri, (Vec<lsp_types::Diagnostic>, bool)> = BTreeMap::new();
        for (index, root) in self.roots.iter().enumerate() {
            let mut places = self.places(index);
            for found in &root.found {
                let Some((uri, diagnostic)) = places.diagnostic(&found.diagnostic) else {
                    continue;
                };
                let (list, has_stale) = files.entry(uri).or_default();
                *has_stale |= found.is_stale;
                if !list.contains(&diagnostic) {
                    list.push(diagnostic);
                }
            }
        }
        let mut versions = BTreeMap::new();
        for (path, document) in &self.documents {
            let root = self.start_of(path).ok().map(|cursor| &self.roots[cursor.root]);
            // Its first step answers for the document that the user is in, and its second for all.
            let first =
                if self.focus.as_ref() == Some(path) { Step::Sources } else { Step::Targets };
            let is_answered =
                root.is_some_and(|root| root.next_step.is_none_or(|next| next >= first));
            versions.insert(&document.uri, (document.version, is_answered));
            files.entry(document.uri.clone()).or_default();
        }
        for uri in self.published.keys() {
            files.entry(uri.clone()).or_default();
        }

        for (uri, (diagnostics, has_stale)) in files {
            let (version, is_answered) =
                versions.get(&uri).map_or((None, false), |it| (Some(it.0), it.1));
            let (old_version, old) =
                self.published.get(&uri).map_or((None, &[][..]), |it| (it.0, &it.1));
            if old == diagnostics && (old_version == version || has_stale || !is_answered) {
                continue;
            }
            notify(
                PublishDiagnostics::METHOD,
                PublishDiagnosticsParams::new(uri.clone(), diagnostics.clone(), version),
            );
            if diagnostics.is_empty() && version.is_none() {
                self.published.remove(&uri);
            } else {
                self.published.insert(uri, (version, diagnostics));
            }
        }
    }
}
