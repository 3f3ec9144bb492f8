//! Reflection: what a host has to know of a shader's interface.

mod type_name;

pub use type_name::type_name;
