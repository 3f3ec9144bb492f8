//! How a workspace is opened.

use std::ffi::{c_char, c_void};
use std::io;

use shadekiln::{Builder, FileSystem, Target};

use crate::{Failure, KilnStatus, User, c_string, guard, invalid, release, slice, text};

/// Choices for `kiln_open`.
#[derive(Default)]
pub struct KilnOptions {
    settings: Vec<(String, String)>,
    file_system: Option<Callbacks>,
}

/// Takes the answer of a file system's callback.
pub struct KilnSink(Vec<u8>);

/// Writes the answer for `path` to `sink` and returns true, or returns false if it is not there.
pub type KilnReadFn = Option<
    unsafe extern "C" fn(user: *mut c_void, path: *const c_char, sink: *mut KilnSink) -> bool,
>;

#[derive(Clone, Copy)]
struct Callbacks {
    read: KilnReadFn,
    list: KilnReadFn,
    user: User,
}

impl Callbacks {
    fn ask(&self, callback: KilnReadFn, path: &str) -> io::Result<Vec<u8>> {
        let (path, mut sink) = (c_string(path), KilnSink(Vec::new()));
        let found = callback
            .is_some_and(|call| unsafe { call(self.user.pointer(), path.as_ptr(), &mut sink) });
        if found { Ok(sink.0) } else { Err(io::ErrorKind::NotFound.into()) }
    }
}

impl FileSystem for Callbacks {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.ask(self.read, path)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.ask(self.list, folder)?)
            .lines()
            .map(String::from)
            .collect())
    }
}

fn apply(builder: Builder, key: &str, value: &str) -> Result<Builder, Failure> {
    let wrong = || invalid(format!("`{key}` cannot be `{value}`"));
    let flag = || value.parse::<bool>().map_err(|_| wrong());
    Ok(match key {
        "threads" => builder.threads(value.parse().map_err(|_| wrong())?),
        "profile" => builder.profile(value),
        "targets" => {
            let targets =
                value.split(',').map(|name| name.trim().parse::<Target>().map_err(invalid));
            builder.targets(targets.collect::<Result<Vec<_>, _>>()?)
        }
        "write_outputs" => builder.write_outputs(flag()?),
        "out_dir" => builder.out_dir(value),
        "pack" => builder.pack(value),
        "confine" => builder.confine(value.lines()),
        "keep_bytes" => builder.keep_bytes(flag()?),
        "cache" => builder.cache(flag()?),
        "cache_dir" => builder.cache_dir(value),
        "deny_warnings" => builder.deny_warnings(flag()?),
        "allow_compilers" => builder.allow_compilers(flag()?),
        "confine_includes" => builder.confine_includes(value.lines()),
        _ => return Err(invalid(format!("there is no option `{key}`"))),
    })
}

impl KilnOptions {
    pub(crate) fn builder(&self, root: Option<&str>) -> Result<Builder, Failure> {
        let builder = match (root, self.file_system) {
            (Some(_), Some(_)) => {
                return Err(invalid("a workspace has a root or a file system, not both"));
            }
            (Some(root), None) => Builder::on_disk(root),
            (None, Some(callbacks)) => Builder::with_file_system(callbacks),
            (None, None) => Builder::in_memory(),
        };
        self.settings.iter().try_fold(builder, |builder, (key, value)| apply(builder, key, value))
    }
}

/// Makes the default options, with which a workspace writes no file and runs no program.
#[unsafe(no_mangle)]
pub extern "C" fn kiln_options_new() -> *mut KilnOptions {
    Box::into_raw(Box::default())
}

/// Frees options. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_options_free(options: *mut KilnOptions) {
    unsafe { release(options) }
}

/// Sets an option, which has the name of a method of the Rust `Builder`.
///
/// "true" or "false": write_outputs, keep_bytes, cache, deny_warnings, allow_compilers.
/// A path: out_dir, pack, cache_dir. Folders, one a line: confine, confine_includes.
/// A number: threads. A name: profile. Names between commas: targets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_options_set(
    options: *mut KilnOptions,
    key: *const c_char,
    value: *const c_char,
) -> KilnStatus {
    guard(|| {
        let options = unsafe { options.as_mut() }.ok_or_else(|| invalid("the options are null"))?;
        let (key, value) = unsafe { (text(key)?, text(value)?) };
        drop(apply(Builder::in_memory(), key, value)?);
        options.settings.push((key.into(), value.into()));
        Ok(())
    })
}

/// Has the workspace read the host's own file system. Any thread may call the callbacks.
///
/// `read` gives a file's bytes. `list` gives the names in a folder, one a line, with "/" after
/// those of folders; only globs need it, and it may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_options_set_file_system(
    options: *mut KilnOptions,
    read: KilnReadFn,
    list: KilnReadFn,
    user: *mut c_void,
) -> KilnStatus {
    guard(|| {
        let options = unsafe { options.as_mut() }.ok_or_else(|| invalid("the options are null"))?;
        read.ok_or_else(|| invalid("`read` is null"))?;
        options.file_system = Some(Callbacks { read, list, user: User(user) });
        Ok(())
    })
}

/// Appends to a callback's answer. The bytes are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_sink_write(
    sink: *mut KilnSink,
    bytes: *const c_void,
    size: usize,
) -> KilnStatus {
    guard(|| {
        let sink = unsafe { sink.as_mut() }.ok_or_else(|| invalid("the sink is null"))?;
        sink.0.extend_from_slice(unsafe { slice(bytes.cast(), size) }?);
        Ok(())
    })
}
