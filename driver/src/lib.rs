//! An incremental shader compiler.
