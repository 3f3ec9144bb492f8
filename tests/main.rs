//! End-to-end tests, as one binary.

mod files;
mod support;
