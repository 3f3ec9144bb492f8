//! Why a request gets no result.

use lsp_server::ErrorCode;
use shadekiln_ir::Diagnostic;
use shadekiln_queries::Cancelled;

pub type Answer<T> = Result<T, Failure>;

pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Failure {
        Failure { code, message: message.into() }
    }

    /// The request is well formed, and this is why we will not do it.
    pub fn refusal(message: impl Into<String>) -> Failure {
        Failure::new(ErrorCode::RequestFailed, message)
    }

    pub fn is_cancelled(&self) -> bool {
        matches!(self.code, ErrorCode::RequestCanceled)
    }
}

impl From<Cancelled> for Failure {
    fn from(_: Cancelled) -> Failure {
        Failure::new(ErrorCode::RequestCanceled, "the request was cancelled")
    }
}

/// A query has panicked.
impl From<Diagnostic> for Failure {
    fn from(bug: Diagnostic) -> Failure {
        Failure::new(ErrorCode::InternalError, bug.message.clone())
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Failure {
        Failure::new(ErrorCode::InvalidParams, error.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Failure {
        Failure::new(ErrorCode::InternalError, error.to_string())
    }
}
