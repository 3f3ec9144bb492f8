//! Hands out again the small types and constants that a thread has made lately.
//!
//! Code asks for `vec3` or `1.0` thousands of times. One copy saves hashing and allocating, and stays
//! in the processor's cache. Values compare by content, so nothing depends on which copy it has.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

const SLOTS: usize = 512;

/// A key has one slot, and takes it from whatever was there.
pub(crate) struct Recent<T>(RefCell<[Option<T>; SLOTS]>);

impl<T: Clone> Recent<T> {
    pub const fn new() -> Self {
        Recent(RefCell::new([const { None }; SLOTS]))
    }

    #[inline]
    pub fn get_or_make<K: Hash>(
        &self,
        key: K,
        is_for: impl FnOnce(&T, &K) -> bool,
        make: impl FnOnce(K) -> T,
    ) -> T {
        let slot = FxBuildHasher.hash_one(&key) as usize % SLOTS;
        if let Some(known) = &self.0.borrow()[slot]
            && is_for(known, &key)
        {
            return known.clone();
        }
        let value = make(key);
        self.0.borrow_mut()[slot] = Some(value.clone());
        value
    }
}
