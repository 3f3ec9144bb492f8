//! Runs a platform's compiler on our text, once for each distinct text.

use std::sync::Arc;
use std::time::Duration;

use shadekiln_ir::{Code, Diagnostic, Fingerprint, Name, Result, Shared};
use shadekiln_project::compilers::products::{PRODUCT, Product, TEXT};

use crate::db::Db;
use crate::disk_cache::Keep;
use crate::host::SCRATCH;
use crate::log::Phase;
use crate::{REVISIONS, tools};

/// These compilers optimize, and can take minutes over a large shader.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// All that a product depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Invocation {
    compiler: Fingerprint,
    command: Vec<String>,
    text: Shared<Vec<u8>>,
}

#[salsa::interned(revisions = REVISIONS)]
struct InvocationKey<'db> {
    invocation: Invocation,
}

/// Stands for the compiler that is installed.
pub fn compiler_identity(db: &dyn Db, product: &Product) -> Result<Fingerprint> {
    let version = [product.program.to_owned(), "--version".into()];
    let version = if product.has_version_flag { &version[..] } else { &[] };
    tools::identity(db, product.program, version, TIME_LIMIT).map_err(|reason| {
        let mut error = Diagnostic::error(Code::Io, reason);
        if db.context().host.may_run_programs() {
            error.help = Some(format!("{}; put it on `PATH`", product.where_to_get_it));
        }
        error
    })
}

pub fn compile(
    db: &dyn Db,
    product: &Product,
    text: Vec<u8>,
    stage: shadekiln_ir::Stage,
) -> Result<Arc<Vec<u8>>> {
    let command =
        product.command(&String::from_utf8_lossy(&text), stage, SCRATCH).map_err(|why| {
            Diagnostic::error(Code::Unsupported, format!("this shader cannot be compiled: {why}"))
        })?;
    let compiler = compiler_identity(db, product)?;
    let invocation = Invocation { compiler, command, text: Shared::new(text) };
    compiled(db, InvocationKey::new(db, invocation)).clone()
}

#[salsa::tracked]
fn compiled<'db>(db: &'db dyn Db, key: InvocationKey<'db>) -> Result<Arc<Vec<u8>>> {
    let invocation @ Invocation { command, text, .. } = key.invocation(db);
    let program = Name::from(&*command[0]);
    let compile = || {
        let run = || tools::run(db, command, &[(TEXT, text)], TIME_LIMIT);
        let finished = db.context().log.time(Phase::Outside, (&program).into(), run);
        let mut finished = finished.map_err(|error| {
            Diagnostic::error(Code::Io, format!("`{program}` gave nothing: {error}"))
        })?;
        match finished.files.remove(PRODUCT) {
            Some(bytes) if finished.succeeded => Ok(bytes),
            _ => {
                let messages = finished.messages.replace(&format!("{SCRATCH}/"), "");
                let message =
                    format!("`{program}` refused what shadekiln wrote for it:\n{messages}");
                let help =
                    "its lines are those of the target `hlsl` or `msl`, which shows the text";
                Err(Diagnostic::error(Code::Unsupported, message).help(help))
            }
        }
    };
    // A failure may come from a full disk or a lack of memory as well as from the text.
    let bytes = db.stored_bytes(Keep::Always, "product", invocation, compile);
    bytes.map(Arc::new).inspect_err(|_| db.forget_after_build())
}
