//! The C API: the same workspace as the Rust one, behind opaque handles.
//!
//! - No panic crosses it, and a null pointer is an error, not a crash.
//! - Every function has one condition for safety: each pointer is null, or is valid for what the
//!   header says of it.

#![allow(clippy::missing_safety_doc)]

mod options;
mod result;
mod workspace;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{self, AssertUnwindSafe};

pub use options::*;
pub use result::*;
pub use workspace::*;

/// How a call went. Errors in shaders are not failures: they are diagnostics in a result.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KilnStatus {
    Ok = 0,
    /// `kiln_cancel` ended the build.
    Cancelled = 1,
    /// A pointer is null, a string is not UTF-8, or an option has no meaning.
    InvalidArgument = 2,
    /// The system refused something, such as a thread.
    SystemError = 3,
    /// A bug in shadekiln.
    Bug = 4,
}

struct Failure(KilnStatus, String);

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Failure {
        let is_argument = error.kind() == std::io::ErrorKind::InvalidInput;
        Failure(
            if is_argument { KilnStatus::InvalidArgument } else { KilnStatus::SystemError },
            error.to_string(),
        )
    }
}

impl From<shadekiln::Cancelled> for Failure {
    fn from(cancelled: shadekiln::Cancelled) -> Failure {
        Failure(KilnStatus::Cancelled, cancelled.to_string())
    }
}

fn invalid(message: impl Into<String>) -> Failure {
    Failure(KilnStatus::InvalidArgument, message.into())
}

/// The host's own pointer. The header tells the host that any thread may call it back.
#[derive(Clone, Copy)]
struct User(*mut c_void);

unsafe impl Send for User {}
unsafe impl Sync for User {}

impl User {
    fn pointer(self) -> *mut c_void {
        self.0
    }
}

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

fn guard(call: impl FnOnce() -> Result<(), Failure>) -> KilnStatus {
    let bug = |_| Err(Failure(KilnStatus::Bug, "shadekiln panicked".into()));
    let Err(Failure(status, message)) =
        panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(bug)
    else {
        return KilnStatus::Ok;
    };
    _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
    status
}

unsafe fn object<'a, T>(pointer: *const T) -> Result<&'a T, Failure> {
    unsafe { pointer.as_ref() }.ok_or_else(|| invalid("a handle is null"))
}

unsafe fn optional_text<'a>(pointer: *const c_char) -> Result<Option<&'a str>, Failure> {
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| invalid("a string is not UTF-8"))
}

unsafe fn text<'a>(pointer: *const c_char) -> Result<&'a str, Failure> {
    unsafe { optional_text(pointer) }?.ok_or_else(|| invalid("a string is null"))
}

unsafe fn slice<'a, T>(pointer: *const T, count: usize) -> Result<&'a [T], Failure> {
    match (count, pointer.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err(invalid("an array is null")),
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

/// Hands what `make` gives to the host, or null if it fails.
unsafe fn give<T>(out: *mut *mut T, make: impl FnOnce() -> Result<T, Failure>) -> KilnStatus {
    guard(|| {
        if out.is_null() {
            return Err(invalid("the place for the result is null"));
        }
        unsafe { out.write(std::ptr::null_mut()) };
        let made = Box::into_raw(Box::new(make()?));
        unsafe { out.write(made) };
        Ok(())
    })
}

unsafe fn release<T>(pointer: *mut T) {
    guard(|| {
        drop((!pointer.is_null()).then(|| unsafe { Box::from_raw(pointer) }));
        Ok(())
    });
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn kiln_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why this thread's last failed call failed. It is valid until another fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn kiln_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
