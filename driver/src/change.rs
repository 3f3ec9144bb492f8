//! Reasons to look at the files again.

use std::sync::Arc;

pub enum Change {
    /// Lay this over a path, or with `None` uncover it.
    Buffer(String, Option<Buffer>),
    /// A file or a folder may have changed, appeared or gone.
    Path(String),
    Everything,
}

/// What lies over a path of the file system.
#[derive(Clone)]
pub enum Buffer {
    Bytes(Arc<[u8]>),
    Removed,
}

/// What wakes the watcher's thread.
pub enum Signal {
    /// The host has queued a change.
    Edited,
    Saw {
        change: Change,
        /// It is about a file that the build read, so a build follows whatever the file holds.
        is_save: bool,
        /// The file was closed or renamed into place.
        is_whole: bool,
    },
    Stop,
}
