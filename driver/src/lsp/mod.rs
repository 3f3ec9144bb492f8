//! `kiln lsp`: the language server, on the queries that a build asks.
//!
//! - One thread takes the editor's messages in order. When none waits, it checks, and the next
//!   message interrupts that. salsa keeps what was finished, so little is lost.
//! - It writes nothing in a workspace, and starts no program.
//! - A bad message or a panic costs one request.

mod actions;
mod completion;
mod diagnostics;
mod failure;
mod fixes;
mod handshake;
mod hover;
mod navigation;
mod permutations;
mod rename;
mod root;
mod search;
mod server;
mod text;
mod transport;
mod uri;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notes, Notification as _};
use lsp_types::request::{self as requests, Request as _};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};
use shadekiln_project::config;

use self::failure::{Answer, Failure};
use self::root::Step;
use self::server::Server;
use self::text::Text;
use self::transport::{Inbox, Input};
use crate::change::Change;
use crate::threads::Threads;

/// For when the system will watch no more folders.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

/// Serves the editor on standard input and output. Says whether it was shut down in order.
pub fn serve() -> io::Result<bool> {
    let inbox = Inbox::open()?;
    let mut server = Server::new(Threads::start(0)?, inbox.post.clone());
    let mut phase = Phase::Starting;
    loop {
        let mut input = inbox.next_or_start_checking();
        if input.is_none()
            && phase == Phase::Running
            && (server.needs_roots || server.next_step().is_some())
        {
            check(&mut server);
            continue;
        }
        let is_blind = server.roots.iter().any(|root| root.is_blind());
        input = input.or_else(|| inbox.wait(if is_blind { POLL_INTERVAL } else { Duration::MAX }));
        match input {
            None => server.roots.iter_mut().for_each(|root| root.apply(Change::Everything)),
            Some(Input::End) => break,
            Some(Input::Malformed(reply)) => transport::send_json(reply),
            Some(Input::Disk(number, change)) => changed_on_disk(&mut server, number, change),
            Some(Input::Message(Message::Request(request))) => {
                let id = request.id.clone();
                let answer = match inbox.start_answering(&id) {
                    true => contained(|| respond(&mut server, &mut phase, request)),
                    false => Err(shadekiln_queries::Cancelled.into()),
                };
                transport::send(match answer {
                    Ok(result) => Response { id, response_result: Ok(result) },
                    Err(Failure { code, message }) => Response::new_err(id, code as i32, message),
                });
            }
            Some(Input::Message(Message::Notification(note)))
                if note.method == notes::Exit::METHOD =>
            {
                break;
            }
            Some(_) if phase != Phase::Running => {}
            Some(Input::Message(Message::Notification(note))) => {
                let method = note.method.clone();
                if let Err(failure) = contained(|| take_note(&mut server, note)) {
                    log(format!("`{method}` was ignored: {}", failure.message));
                }
            }
            Some(Input::Message(Message::Response(response))) => {
                if let Err(failure) = contained(|| server.answered(response)) {
                    server.say(failure.message);
                }
            }
        }
    }
    drop(server.scratch.take());
    // The process is about to end, and freeing a large database takes long.
    std::mem::forget(server);
    Ok(phase == Phase::ShutDown)
}

fn contained<T>(work: impl FnOnce() -> Answer<T>) -> Answer<T> {
    let bug = |_| {
        Err(Failure::new(
            ErrorCode::InternalError,
            "this is a bug in shadekiln; please report it with the input",
        ))
    };
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(bug)
}

fn log(message: String) {
    transport::notify(notes::LogMessage::METHOD, json!({ "type": 1, "message": message }));
}

fn check(server: &mut Server) {
    match contained(|| server.check(Step::Targets)) {
        Err(failure) if !failure.is_cancelled() => {
            log(format!("checking failed: {}", failure.message));
            // It would fail again, so it waits for the next edit.
            server.needs_roots = false;
            server.roots.iter_mut().for_each(|root| root.next_step = None);
        }
        _ => {}
    }
}

fn changed_on_disk(server: &mut Server, number: usize, change: Change) {
    server.needs_roots |= match &change {
        Change::Path(path) => path.ends_with(config::FILE),
        _ => true,
    };
    if let Some(root) = server.roots.iter_mut().find(|root| root.number == number) {
        root.apply(change);
    }
}

fn respond(server: &mut Server, phase: &mut Phase, request: Request) -> Answer<Value> {
    match (*phase, &*request.method) {
        (Phase::Starting, requests::Initialize::METHOD) => {
            *phase = Phase::Running;
            Ok(server.initialize(&request.params))
        }
        (Phase::Starting, _) => {
            Err(Failure::new(ErrorCode::ServerNotInitialized, "`initialize` must come first"))
        }
        (Phase::ShutDown, _) => {
            Err(Failure::new(ErrorCode::InvalidRequest, "the server has been shut down"))
        }
        (Phase::Running, requests::Initialize::METHOD) => {
            Err(Failure::new(ErrorCode::InvalidRequest, "`initialize` has come already"))
        }
        (Phase::Running, requests::Shutdown::METHOD) => {
            *phase = Phase::ShutDown;
            Ok(Value::Null)
        }
        (Phase::Running, _) => answer(server, request),
    }
}

fn call<P: DeserializeOwned, R: Serialize>(
    server: &mut Server,
    params: Value,
    handler: fn(&mut Server, P) -> Answer<R>,
) -> Answer<Value> {
    Ok(serde_json::to_value(handler(server, from_value(params)?)?)?)
}

fn answer(server: &mut Server, Request { method, params, .. }: Request) -> Answer<Value> {
    server.assign_roots()?;
    // The user waits for these. Editors send others after each edit, which must not hold up its errors.
    if !matches!(&*method, requests::Completion::METHOD | requests::SignatureHelpRequest::METHOD) {
        server.check(Step::Active)?;
    }
    match &*method {
        requests::Completion::METHOD => call(server, params, Server::completion),
        requests::SignatureHelpRequest::METHOD => call(server, params, Server::signature_help),
        requests::HoverRequest::METHOD => call(server, params, Server::hover),
        requests::GotoDefinition::METHOD => call(server, params, Server::definition),
        requests::GotoDeclaration::METHOD => call(server, params, Server::declaration),
        requests::References::METHOD => call(server, params, Server::references),
        requests::DocumentHighlightRequest::METHOD => call(server, params, Server::highlights),
        requests::DocumentSymbolRequest::METHOD => call(server, params, Server::document_symbols),
        requests::WorkspaceSymbolRequest::METHOD => call(server, params, Server::workspace_symbols),
        requests::PrepareRenameRequest::METHOD => call(server, params, Server::prepare_rename),
        requests::Rename::METHOD => call(server, params, Server::rename),
        requests::CodeActionRequest::METHOD => call(server, params, Server::code_actions),
        requests::SemanticTokensFullRequest::METHOD => {
            call(server, params, Server::semantic_tokens)
        }
        requests::ExecuteCommand::METHOD => call(server, params, Server::execute),
        _ => {
            Err(Failure::new(ErrorCode::MethodNotFound, format!("there is no request `{method}`")))
        }
    }
}

fn take_note(server: &mut Server, Notification { method, params }: Notification) -> Answer<()> {
    match &*method {
        notes::DidOpenTextDocument::METHOD => {
            let document =
                from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
            server.open(document.uri, document.version, &document.text, &document.language_id);
        }
        notes::DidChangeTextDocument::METHOD => {
            let params: lsp_types::DidChangeTextDocumentParams = from_value(params)?;
            let path = uri::to_path(&params.text_document.uri);
            let document = server
                .documents
                .get_mut(&path)
                .ok_or_else(|| Failure::refusal("the document is not open"))?;
            for change in params.content_changes {
                document.text = match change.range {
                    Some(range) => document.text.replaced(range, &change.text),
                    None => Text::new(change.text.into()),
                };
            }
            document.version = params.text_document.version;
            server.edited(path);
        }
        notes::DidCloseTextDocument::METHOD => server
            .close(&from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri),
        notes::DidSaveTextDocument::METHOD => {
            server.changed_on_disk(&uri::to_path(
                &from_value::<lsp_types::DidSaveTextDocumentParams>(params)?.text_document.uri,
            ));
        }
        notes::DidChangeWatchedFiles::METHOD => {
            for change in from_value::<lsp_types::DidChangeWatchedFilesParams>(params)?.changes {
                server.changed_on_disk(&uri::to_path(&change.uri));
            }
        }
        notes::DidChangeWorkspaceFolders::METHOD => {
            let event = from_value::<lsp_types::DidChangeWorkspaceFoldersParams>(params)?.event;
            server.folders.retain(|folder| {
                event.removed.iter().all(|gone| uri::to_path(&gone.uri) != *folder)
            });
            server.folders.extend(event.added.iter().map(|folder| uri::to_path(&folder.uri)));
            server.needs_roots = true;
        }
        _ => {}
    }
    Ok(())
}
