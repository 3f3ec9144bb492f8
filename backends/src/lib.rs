//! The writers: one folder for each target, from a function to a fragment to an output.
//!
//! - No salsa and no I/O.
//! - An output is valid and computes what its source computes, or there is an error instead.
