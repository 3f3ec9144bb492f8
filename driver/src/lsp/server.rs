//! What the server keeps: the editor's documents, and the root that answers for each.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_server::{ErrorCode, Request, RequestId};
use lsp_types::{Location, TextDocumentPositionParams, Uri};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::Value;
use shadekiln_ir::{Name, Span};
use shadekiln_project::{Language, config};
use shadekiln_queries::{Db, OpenFile};

use super::failure::{Answer, Failure};
use super::root::Root;
use super::text::Text;
use super::transport::{self, Post};
use super::uri;
use crate::change::{Buffer, Change};
use crate::threads::Threads;

/// How many folders are looked through for a `workspace.toml` below the editor's folders.
const SEARCHED_FOLDERS: usize = 500;

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub text: Text,
    /// What the editor takes it for, which counts where its name does not tell.
    pub language: Option<Language>,
    /// The number of its root, once that is known.
    root: Option<usize>,
}

/// What the editor said it can do.
#[derive(Default)]
pub struct Client {
    pub takes_versioned_edits: bool,
    pub takes_nested_symbols: bool,
    pub refreshes_semantic_tokens: bool,
    pub shows_documents: bool,
    /// It dims regions and shows outputs by itself, as our extension for VS Code does.
    pub has_own_interface: bool,
}

/// A question that we have put to the user. The answer completes the arguments of a command.
pub struct Prompt {
    pub id: RequestId,
    pub command: &'static str,
    pub uri: Uri,
}

pub struct Server {
    pub client: Client,
    pub folders: Vec<PathBuf>,
    pub documents: BTreeMap<PathBuf, Document>,
    pub roots: Vec<Root>,
    /// The document that the user has touched last.
    pub focus: Option<PathBuf>,
    /// The diagnostics that the editor has, with the version of the document that they are for.
    pub published: BTreeMap<Uri, (Option<i32>, Vec<lsp_types::Diagnostic>)>,
    /// What the editor was last told of each document's active permutation.
    pub announced: BTreeMap<PathBuf, Value>,
    pub prompt: Option<Prompt>,
    /// Holds the outputs that were asked for as files. It goes when the server ends.
    pub scratch: Option<tempfile::TempDir>,
    /// A document or a `workspace.toml` has come or gone.
    pub needs_roots: bool,
    threads: Arc<Threads>,
    post: Post,
    /// Counts our requests and our roots.
    serial: usize,
}

/// A place in an open document.
pub struct Cursor {
    /// A position in [`Server::roots`].
    pub root: usize,
    pub name: String,
    pub identity: Name,
    pub text: Text,
    pub offset: usize,
}

impl Cursor {
    /// The name under it, and where that is.
    pub fn word(&self) -> Option<(&str, std::ops::Range<usize>)> {
        let range = self.text.word_at(self.offset);
        let word = &self.text.as_str()[range.clone()];
        word.starts_with(|first: char| !first.is_ascii_digit()).then_some((word, range))
    }
}

impl Server {
    pub fn new(threads: Threads, post: Post) -> Server {
        Server {
            client: Client::default(),
            folders: Vec::new(),
            documents: BTreeMap::new(),
            roots: Vec::new(),
            focus: None,
            published: BTreeMap::new(),
            announced: BTreeMap::new(),
            prompt: None,
            scratch: None,
            needs_roots: true,
            threads: Arc::new(threads),
            post,
            serial: 0,
        }
    }

    pub fn request(&mut self, method: &str, params: impl Serialize) -> RequestId {
        self.serial += 1;
        let id = RequestId::from(format!("kiln-{}", self.serial));
        transport::send(Request::new(id.clone(), method.into(), params));
        id
    }

    pub fn open(&mut self, uri: Uri, version: i32, text: &str, language: &str) {
        let path = uri::to_path(&uri);
        let language = Language::ALL.iter().copied().find(|it| it.name() == language);
        self.documents.insert(
            path.clone(),
            Document { uri, version, text: Text::new(text.into()), language, root: None },
        );
        self.announced.remove(&path);
        self.needs_roots = true;
        self.edited(path);
    }

    pub fn close(&mut self, uri: &Uri) {
        let path = uri::to_path(uri);
        self.documents.remove(&path);
        self.announced.remove(&path);
        self.needs_roots = true;
        self.edited(path);
    }

    /// Gives a document's text to every root, since any may include it.
    pub fn edited(&mut self, path: PathBuf) {
        let document = self.documents.get(&path);
        for root in &mut self.roots {
            let buffer = document.map(|it| Buffer::Bytes(it.text.as_str().as_bytes().into()));
            root.apply(Change::Buffer(root.name_of(&path), buffer));
            // Even an edit that changes nothing gets its diagnostics.
            if document.is_some_and(|it| it.root == Some(root.number)) {
                root.check_again();
            }
        }
        self.focus = document.map(|_| path);
    }

    pub fn changed_on_disk(&mut self, path: &Path) {
        for root in &mut self.roots {
            root.apply(Change::Path(root.name_of(path)));
        }
        self.needs_roots |= path.ends_with(config::FILE);
    }

    fn has_config(&self, folder: &Path) -> bool {
        let path = folder.join(config::FILE);
        self.documents.contains_key(&path) || path.is_file()
    }

    fn workspace_above(&self, path: &Path) -> Option<PathBuf> {
        path.ancestors().find(|folder| self.has_config(folder)).map(Path::to_owned)
    }

    /// The workspaces in the editor's folders, nearest first.
    fn workspaces_below(&self) -> Vec<PathBuf> {
        let (mut found, mut waiting) = (Vec::new(), VecDeque::from(self.folders.clone()));
        for _ in 0..SEARCHED_FOLDERS {
            let Some(folder) = waiting.pop_front() else { break };
            let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
            let inner = entries.filter(|it| {
                it.file_type().is_ok_and(|kind| kind.is_dir())
                    && shadekiln_queries::may_hold_sources(&it.file_name().to_string_lossy())
            });
            let mut inner: Vec<_> = inner.map(|entry| entry.path()).collect();
            inner.sort();
            waiting.extend(inner);
            if self.has_config(&folder) {
                found.push(folder);
            }
        }
        found
    }

    fn root_at(&mut self, path: PathBuf) -> Answer<usize> {
        if let Some(index) = self.roots.iter().position(|root| root.path == path) {
            return Ok(index);
        }
        self.serial += 1;
        let mut root = Root::new(self.serial, path, self.threads.clone(), self.post.clone())?;
        for (path, document) in &self.documents {
            root.apply(Change::Buffer(
                root.name_of(path),
                Some(Buffer::Bytes(document.text.as_str().as_bytes().into())),
            ));
        }
        self.roots.push(root);
        Ok(self.roots.len() - 1)
    }

    /// The workspace that a file lies in, or else one that includes it, or else the editor's folder.
    fn root_for(&mut self, path: &Path, workspaces: &[PathBuf]) -> Answer<usize> {
        let folder = path.parent().unwrap_or(path);
        if let Some(workspace) = self.workspace_above(folder) {
            return self.root_at(workspace);
        }
        for workspace in workspaces {
            let index = self.root_at(workspace.clone())?;
            let name = self.roots[index].name_of(path);
            if self.roots[index]
                .query(|it| Ok(it.active(&name).is_some_and(|unit| unit.is_in_config(it.db))))?
            {
                return Ok(index);
            }
        }
        let top = self
            .folders
            .iter()
            .find(|top| folder.starts_with(top))
            .map_or(folder, PathBuf::as_path);
        let index = self.root_at(top.to_owned())?;
        // Reading a file is what has it watched, so that a new workspace on the way is noticed.
        let root = &mut self.roots[index];
        let above = folder.ancestors().take_while(|it| it.starts_with(&root.path));
        let configs: Vec<_> = above.map(|it| root.name_of(&it.join(config::FILE))).collect();
        root.query(|it| Ok(configs.iter().for_each(|name| _ = (it.db as &dyn Db).file(name))))?;
        Ok(index)
    }

    /// Finds the root of each document, and drops the roots that are no longer needed.
    pub fn assign_roots(&mut self) -> Answer<()> {
        if !self.needs_roots {
            return Ok(());
        }
        let mut needed = Vec::new();
        for workspace in
            Vec::from_iter(self.folders.iter().filter_map(|folder| self.workspace_above(folder)))
        {
            needed.push(self.root_at(workspace)?);
        }
        let paths: Vec<_> = self.documents.keys().cloned().collect();
        let mut workspaces: Vec<_> =
            paths.iter().filter_map(|path| self.workspace_above(path)).collect();
        if workspaces.len() < paths.len() {
            workspaces.extend(
                needed
                    .iter()
                    .map(|&index| self.roots[index].path.clone())
                    .chain(self.workspaces_below()),
            );
        }
        let mut open: FxHashMap<usize, Vec<OpenFile>> = FxHashMap::default();
        for path in paths {
            let index = self.root_for(&path, &workspaces)?;
            let (root, document) =
                (&self.roots[index], self.documents.get_mut(&path).expect("it is open"));
            document.root = Some(root.number);
            open.entry(root.number)
                .or_default()
                .push(OpenFile { path: root.name_of(&path).into(), language: document.language });
            needed.push(index);
        }
        let needed: Vec<_> = needed.into_iter().map(|index| self.roots[index].number).collect();
        self.roots.retain(|root| needed.contains(&root.number));
        for root in &mut self.roots {
            root.open = open.remove(&root.number).unwrap_or_default();
            root.check_again();
        }
        self.needs_roots = false;
        self.publish();
        Ok(())
    }

    /// The start of an open document.
    pub fn start_of(&self, path: &Path) -> Answer<Cursor> {
        let closed =
            || Failure::new(ErrorCode::InvalidParams, format!("`{}` is not open", path.display()));
        let document = self.documents.get(path).ok_or_else(closed)?;
        let index = self
            .roots
            .iter()
            .position(|root| Some(root.number) == document.root)
            .ok_or_else(closed)?;
        let name = self.roots[index].name_of(path);
        Ok(Cursor {
            root: index,
            identity: self.roots[index].identity(&name),
            name,
            text: document.text.clone(),
            offset: 0,
        })
    }

    pub fn cursor(&mut self, at: &TextDocumentPositionParams) -> Answer<Cursor> {
        let path = uri::to_path(&at.text_document.uri);
        let start = self.start_of(&path)?;
        self.focus = Some(path);
        Ok(Cursor { offset: start.text.offset(at.position), ..start })
    }

    pub fn places(&self, root: usize) -> Places<'_> {
        Places { server: self, root: &self.roots[root], known: FxHashMap::default() }
    }
}

/// A file as the editor knows it.
#[derive(Clone)]
pub struct Shown {
    pub uri: Uri,
    pub text: Text,
    /// Absent unless it is open.
    pub version: Option<i32>,
}

/// Turns the spans of one root into the editor's locations.
pub struct Places<'a> {
    server: &'a Server,
    root: &'a Root,
    known: FxHashMap<Name, Shown>,
}

impl Places<'_> {
    pub fn file(&mut self, name: &str) -> &Shown {
        let Places { server, root, known } = self;
        known.entry(name.into()).or_insert_with(|| {
            let path = root.path.join(name);
            // The editor may have it open through a link.
            let by_identity = || {
                let identity = root.identity(name);
                server
                    .documents
                    .iter()
                    .find(|(path, _)| root.identity(&root.name_of(path)) == identity)
                    .map(|(_, it)| it)
            };
            match server.documents.get(&path).or_else(by_identity) {
                Some(Document { uri, text, version, .. }) => {
                    Shown { uri: uri.clone(), text: text.clone(), version: Some(*version) }
                }
                None => Shown {
                    uri: uri::from_path(&path),
                    text: Text::new(root.session.text(name)),
                    version: None,
                },
            }
        })
    }

    pub fn location(&mut self, span: &Span) -> Location {
        let Shown { uri, text, .. } = self.file(&span.file);
        Location::new(uri.clone(), text.range(span.start as usize..span.end as usize))
    }
}
