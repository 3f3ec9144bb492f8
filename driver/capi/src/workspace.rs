//! Editing, building and watching.

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use shadekiln::{Event, Subscription, Watcher, Workspace};

use crate::{
    Failure, KilnOptions, KilnResult, KilnStatus, User, give, guard, object, optional_text,
    release, slice, text,
};

/// A `workspace.toml` with its shaders, and all that has been compiled from them.
pub struct KilnWorkspace {
    // The watcher is dropped first, so that no callback is running when the rest is.
    watcher: Mutex<Option<Watcher>>,
    subscription: Mutex<Option<Subscription>>,
    workspace: Workspace,
}

/// An axis and its value, as `workspace.toml` spells them. The host allocates these.
#[repr(C)]
pub struct KilnValue {
    pub axis: *const c_char,
    pub value: *const c_char,
}

/// What a subscriber is told. Ignore kinds that you do not know.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum KilnEvent {
    /// A build has ended.
    Finished = 0,
    /// The variants in focus are built, and the rest come next.
    Focused = 1,
}

/// `result` is valid during the call, and is not to be freed.
pub type KilnEventFn =
    Option<unsafe extern "C" fn(user: *mut c_void, event: KilnEvent, result: *const KilnResult)>;

fn replace<T>(slot: &Mutex<Option<T>>, value: Option<T>) {
    let old = std::mem::replace(&mut *slot.lock().unwrap_or_else(PoisonError::into_inner), value);
    drop(old);
}

unsafe fn with(
    handle: *const KilnWorkspace,
    call: impl FnOnce(&Workspace) -> Result<(), Failure>,
) -> KilnStatus {
    guard(|| call(&unsafe { object(handle) }?.workspace))
}

/// Opens the workspace in the folder `root`. With a null `root`, its files are those of the file
/// system in `options` and those of `kiln_set_file`. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_open(
    root: *const c_char,
    options: *const KilnOptions,
    out: *mut *mut KilnWorkspace,
) -> KilnStatus {
    let open = || {
        let (root, options) = unsafe { (optional_text(root)?, options.as_ref()) };
        let workspace = options.unwrap_or(&KilnOptions::default()).builder(root)?.open()?;
        Ok(KilnWorkspace { watcher: Mutex::default(), subscription: Mutex::default(), workspace })
    };
    unsafe { give(out, open) }
}

/// Stops watching and frees the workspace, which no other thread may be using. It may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_close(workspace: *mut KilnWorkspace) {
    unsafe { release(workspace) }
}

/// Lays a buffer over a file, which need not exist. The bytes are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_set_file(
    workspace: *const KilnWorkspace,
    path: *const c_char,
    bytes: *const c_void,
    size: usize,
) -> KilnStatus {
    let set = |it: &Workspace| {
        it.set_file(unsafe { text(path) }?, unsafe { slice(bytes.cast::<u8>(), size) }?);
        Ok(())
    };
    unsafe { with(workspace, set) }
}

/// Hides a file, as if it were deleted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_remove_file(
    workspace: *const KilnWorkspace,
    path: *const c_char,
) -> KilnStatus {
    unsafe { with(workspace, |it| text(path).map(|path| it.remove_file(path))) }
}

/// Undoes `kiln_set_file` and `kiln_remove_file`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_revert_file(
    workspace: *const KilnWorkspace,
    path: *const c_char,
) -> KilnStatus {
    unsafe { with(workspace, |it| text(path).map(|path| it.revert_file(path))) }
}

/// Says that a file changed, appeared or went. With a null `path`, any may have.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_file_changed(
    workspace: *const KilnWorkspace,
    path: *const c_char,
) -> KilnStatus {
    let tell = |it: &Workspace, path: Option<&str>| {
        path.map_or_else(|| it.refresh(), |path| it.file_changed(path))
    };
    unsafe { with(workspace, |it| optional_text(path).map(|path| tell(it, path))) }
}

/// Has builds do the variants that match `filter` first. With null, there is no focus.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_set_focus(
    workspace: *const KilnWorkspace,
    filter: *const c_char,
) -> KilnStatus {
    unsafe { with(workspace, |it| optional_text(filter).map(|filter| it.set_focus(filter))) }
}

/// Brings every listed variant up to date. The result has the outputs that changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_build(
    workspace: *const KilnWorkspace,
    out: *mut *mut KilnResult,
) -> KilnStatus {
    let build = || {
        let build = unsafe { object(workspace) }?.workspace.build()?;
        Ok(KilnResult::new(build.ok, build.changed, build.diagnostics, &build.removed))
    };
    unsafe { give(out, build) }
}

/// Builds one variant and no other. The result has all its outputs, changed or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_variant(
    workspace: *const KilnWorkspace,
    source: *const c_char,
    values: *const KilnValue,
    count: usize,
    out: *mut *mut KilnResult,
) -> KilnStatus {
    let build = || {
        let pair = |it: &KilnValue| unsafe { Ok((text(it.axis)?, text(it.value)?)) };
        let values = unsafe { slice(values, count) }?
            .iter()
            .map(pair)
            .collect::<Result<Vec<_>, Failure>>()?;
        let compiled = unsafe { object(workspace)?.workspace.variant(text(source)?, &values) }?;
        Ok(KilnResult::new(compiled.ok, compiled.outputs, compiled.diagnostics, &[]))
    };
    unsafe { give(out, build) }
}

/// The last good output at `path`, or with null all of them. This never waits for a build.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_outputs(
    workspace: *const KilnWorkspace,
    path: *const c_char,
    out: *mut *mut KilnResult,
) -> KilnStatus {
    let read = || {
        let (it, path) = unsafe { (&object(workspace)?.workspace, optional_text(path)?) };
        let outputs = path.map_or_else(|| it.outputs(), |path| Vec::from_iter(it.output(path)));
        Ok(KilnResult::new(true, outputs, Vec::new(), &[]))
    };
    unsafe { give(out, read) }
}

/// Stops the builds that are running or waiting, soon.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_cancel(workspace: *const KilnWorkspace) -> KilnStatus {
    guard(|| unsafe { object(workspace) }.map(|it| it.workspace.cancel()))
}

/// Sets the one subscriber, or with null removes it from the next build on.
///
/// It is called on the thread that builds. It may edit and read the workspace, and must not build.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_subscribe(
    workspace: *const KilnWorkspace,
    callback: KilnEventFn,
    user: *mut c_void,
) -> KilnStatus {
    let user = User(user);
    let forward = move |event: &Event| {
        let (kind, result) = match *event {
            Event::Finished(build) => {
                let (changed, diagnostics) = (build.changed.clone(), build.diagnostics.clone());
                (
                    KilnEvent::Finished,
                    KilnResult::new(build.ok, changed, diagnostics, &build.removed),
                )
            }
            Event::Focused { changed, diagnostics, .. } => {
                let ok = !diagnostics.iter().any(|it| it.is_error());
                (
                    KilnEvent::Focused,
                    KilnResult::new(ok, changed.to_vec(), diagnostics.to_vec(), &[]),
                )
            }
            _ => return,
        };
        callback.inspect(|call| unsafe { call(user.pointer(), kind, &result) });
    };
    guard(|| {
        let handle = unsafe { object(workspace) }?;
        replace(&handle.subscription, callback.map(|_| handle.workspace.subscribe(forward)));
        Ok(())
    })
}

/// Builds on a thread of the library's: now, and after every save and every edit.
/// With `poll_ms` above 0, files are read again that often, and the system's events are not used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_watch(workspace: *const KilnWorkspace, poll_ms: u32) -> KilnStatus {
    guard(|| {
        let KilnWorkspace { watcher, workspace, .. } = unsafe { object(workspace) }?;
        let interval = Duration::from_millis(poll_ms.into());
        replace(
            watcher,
            Some(if poll_ms == 0 { workspace.watch() } else { workspace.poll(interval) }?),
        );
        Ok(())
    })
}

/// Stops watching, and waits for the watcher's thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_unwatch(workspace: *const KilnWorkspace) -> KilnStatus {
    guard(|| unsafe { object(workspace) }.map(|handle| replace(&handle.watcher, None)))
}
