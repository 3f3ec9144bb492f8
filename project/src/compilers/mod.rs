//! Outside compilers: what to run, which files it may read, and what its messages mean.

pub mod includes;
pub mod messages;
pub mod presets;
pub mod products;
pub mod stated;
pub mod template;

/// The name under which a shader asks for our own front end.
pub const BUILT_IN: &str = "built-in";
