//! The salsa database: thin queries over the front ends, the IR passes and the back ends.
