//! glslang in child processes. It is C++, and can abort, overflow its stack or never return.
//!
//! Each message on a child's standard input and output is a length and that many bytes.

use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use shadekiln_ir::{Code, Diagnostic, Result};
use shadekiln_queries::{COMPILER, lock};

const ARGUMENT: &str = "--shadekiln-glslang-worker";
const TIME_LIMIT: Duration = Duration::from_secs(120);

fn send(to: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    to.write_all(&[&(bytes.len() as u64).to_le_bytes(), bytes].concat())?;
    to.flush()
}

fn receive(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let (length, mut bytes) = (u64::from_le_bytes(length), Vec::new());
    // Such a length is text that glslang printed. Waiting for that many bytes would never end.
    if length >> 48 != 0 {
        return Err(io::ErrorKind::InvalidData.into());
    }
    match from.take(length).read_to_end(&mut bytes)? as u64 == length {
        true => Ok(bytes),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// Makes a program fit for [`Builder::glslang_worker`](crate::Builder::glslang_worker).
///
/// Call it first in `main`. If the process was started as a worker, it serves until its parent
/// is done with it and returns `true`, upon which `main` should return. Otherwise it does nothing.
pub fn serve_if_worker() -> bool {
    if std::env::args_os().nth(1).is_none_or(|argument| argument != ARGUMENT) {
        return false;
    }
    let serve = || -> io::Result<()> {
        let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
        send(&mut output, COMPILER.as_bytes())?;
        loop {
            let response = shadekiln_queries::serve(&receive(&mut input)?);
            send(&mut output, &response.ok_or(io::ErrorKind::InvalidData)?)?;
        }
    };
    _ = stacker::grow(crate::threads::STACK_SIZE, serve);
    true
}

struct Worker {
    child: Child,
    input: ChildStdin,
    messages: Receiver<Vec<u8>>,
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Workers are started when none is idle, so there is at most one for each thread.
pub(crate) struct Workers {
    program: PathBuf,
    idle: Mutex<Vec<Worker>>,
}

impl Workers {
    pub fn new(program: PathBuf) -> Workers {
        Workers { program, idle: Mutex::default() }
    }

    fn start(&self) -> io::Result<Worker> {
        let mut command = Command::new(&self.program);
        command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.expect("both were piped");
        let (sender, messages) = mpsc::channel();
        let worker = Worker { child, input, messages };
        // A pipe cannot be read with a time limit, but a channel can.
        std::thread::Builder::new().name("kiln-worker".into()).spawn(move || {
            let mut output = BufReader::new(output);
            while receive(&mut output).is_ok_and(|message| sender.send(message).is_ok()) {}
        })?;
        match worker.messages.recv_timeout(TIME_LIMIT) {
            Ok(version) if version == COMPILER.as_bytes() => Ok(worker),
            _ => Err(io::Error::other("it is not a worker of this release of shadekiln")),
        }
    }

    pub fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let mut idle = lock(&self.idle);
        // One that was killed while idle says nothing about this request.
        idle.retain_mut(|worker| matches!(worker.child.try_wait(), Ok(None)));
        let found = idle.pop();
        drop(idle);
        let mut worker = found.map_or_else(|| self.start(), Ok).map_err(|error| {
            let program = self.program.display();
            Diagnostic::error(Code::Io, format!("cannot start `{program}` to run glslang: {error}"))
        })?;
        _ = send(&mut worker.input, request);
        match worker.messages.recv_timeout(TIME_LIMIT) {
            Ok(response) => {
                lock(&self.idle).push(worker);
                Ok(response)
            }
            Err(RecvTimeoutError::Timeout) => {
                let seconds = TIME_LIMIT.as_secs();
                Err(Diagnostic::error(
                    Code::Limit,
                    format!("glslang passed its time limit of {seconds} s"),
                ))
            }
            Err(RecvTimeoutError::Disconnected) => {
                _ = worker.child.kill();
                let status = worker.child.wait().map_or_else(|e| e.to_string(), |s| s.to_string());
                Err(Diagnostic::error(
                    Code::Source,
                    format!("glslang crashed on this shader ({status})"),
                )
                .help(
                    "that is a fault in glslang, most often brought on by a mistake in the source",
                ))
            }
        }
    }
}
