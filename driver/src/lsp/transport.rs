//! Messages to and from the editor, and how a new one interrupts the work that is running.

use std::io::{self, BufRead, Read};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, RequestId};
use lsp_types::notification::{Cancel, Notification as _};
use serde::Serialize;
use serde_json::{Value, json};
use shadekiln_queries::lock;

use crate::change::Change;

pub enum Input {
    Message(Message),
    /// Something that is no message. Holds the reply to it.
    Malformed(Value),
    /// The watcher of the root with this number saw a change on disk.
    Disk(usize, Change),
    /// The editor has closed our standard input.
    End,
}

#[derive(Default)]
enum Work {
    /// Nothing stops it.
    #[default]
    Handling,
    /// Only its own `$/cancelRequest` stops it.
    Answering(RequestId),
    /// Any input stops it, and it starts again after that.
    Checking,
}

#[derive(Default)]
struct State {
    work: Work,
    /// Requests that were cancelled while they waited.
    cancelled: Vec<RequestId>,
}

/// The end of the inbox that other threads hold.
#[derive(Clone)]
pub struct Post {
    sender: Sender<Input>,
    state: Arc<Mutex<State>>,
    /// The databases give up their queries when this is raised.
    pub interrupted: Arc<AtomicBool>,
}

pub struct Inbox {
    receiver: Receiver<Input>,
    pub post: Post,
}

impl Post {
    /// Says whether the server is still there.
    pub fn send(&self, input: Input) -> bool {
        let mut state = lock(&self.state);
        if let Input::Message(Message::Notification(note)) = &input
            && note.method == Cancel::METHOD
            && let Ok(id) = serde_json::from_value::<RequestId>(note.params["id"].clone())
        {
            if matches!(&state.work, Work::Answering(current) if *current == id) {
                self.interrupted.store(true, SeqCst);
            }
            state.cancelled.push(id);
            return true;
        }
        if matches!(state.work, Work::Checking) {
            self.interrupted.store(true, SeqCst);
        }
        self.sender.send(input).is_ok()
    }
}

impl Inbox {
    /// Starts to read standard input.
    pub fn open() -> io::Result<Inbox> {
        let (sender, receiver) = mpsc::channel();
        let post = Post { sender, state: Arc::default(), interrupted: Arc::default() };
        let reader = post.clone();
        std::thread::Builder::new().name("kiln-lsp".into()).spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Ok(Some(body)) = read_body(&mut stdin) {
                reader.send(parse(&body));
            }
            reader.send(Input::End);
        })?;
        Ok(Inbox { receiver, post })
    }

    fn start(&self, state: &mut State, work: Work) {
        state.work = work;
        self.post.interrupted.store(false, SeqCst);
    }

    pub fn wait(&self, timeout: Duration) -> Option<Input> {
        let input = self.receiver.recv_timeout(timeout).ok();
        self.start(&mut lock(&self.post.state), Work::Handling);
        input
    }

    /// The next input. If there is none, the caller may check until one comes.
    pub fn next_or_start_checking(&self) -> Option<Input> {
        let mut state = lock(&self.post.state);
        let input = self.receiver.try_recv().ok();
        if input.is_none() {
            // No request waits, so these have all been answered.
            state.cancelled.clear();
        }
        self.start(&mut state, if input.is_some() { Work::Handling } else { Work::Checking });
        input
    }

    /// Says whether the editor still wants the answer.
    pub fn start_answering(&self, id: &RequestId) -> bool {
        let mut state = lock(&self.post.state);
        self.start(&mut state, Work::Answering(id.clone()));
        !state.cancelled.contains(id)
    }
}

/// `lsp_server` has a reader too, but after a bad header it cannot find the next message, and it
/// allocates whatever length a header states.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        line.clear();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        // The rest of a damaged message may stand before the header, on the same line.
        let header = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = header.rsplit_once("content-length:") {
            length = value.trim().parse::<u32>().ok();
        } else if let Some(length) = length.filter(|_| header.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length.into()).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
}

fn parse(body: &[u8]) -> Input {
    let refusal = |id: &Value, code: ErrorCode, message: String| {
        Input::Malformed(json!({ "id": id, "error": { "code": code as i32, "message": message } }))
    };
    let value: Value = match serde_json::from_slice(body) {
        Ok(value) => value,
        Err(error) => {
            return refusal(
                &Value::Null,
                ErrorCode::ParseError,
                format!("this is not JSON: {error}"),
            );
        }
    };
    let id = value["id"].clone();
    match serde_json::from_value(value) {
        Ok(Message::Notification(_)) if !id.is_null() => {
            refusal(&id, ErrorCode::InvalidRequest, "this id is no string and no integer".into())
        }
        Ok(message) => Input::Message(message),
        Err(_) => refusal(
            &id,
            ErrorCode::InvalidRequest,
            "this is no request, response or notification".into(),
        ),
    }
}

/// If the editor has gone, the end of the input stops the server.
pub fn send(message: impl Into<Message>) {
    _ = message.into().write(&mut io::stdout().lock());
}

pub fn send_json(mut message: Value) {
    use io::Write;
    message["jsonrpc"] = "2.0".into();
    let (text, mut stdout) = (message.to_string(), io::stdout().lock());
    _ = write!(stdout, "Content-Length: {}\r\n\r\n{text}", text.len())
        .and_then(|()| stdout.flush());
}

pub fn notify(method: &str, params: impl Serialize) {
    send(Notification::new(method.into(), params));
}
