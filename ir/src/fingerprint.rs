//! The 128-bit content hash that identifies types, constants, globals and functions.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::hash::{BuildHasherDefault, Hash, Hasher};

use serde::{Deserialize, Serialize};

/// Stands for a value: equal fingerprints are taken to mean equal content.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint([u64; 2]);

impl Fingerprint {
    pub fn of<T: Hash + ?Sized>(value: &T) -> Self {
        let mut bytes = Collector::default();
        value.hash(&mut bytes);
        Self::of_bytes(bytes.bytes())
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_128(bytes);
        Self([hash as u64, (hash >> 64) as u64])
    }

    pub fn to_u128(self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }
}

impl Hash for Fingerprint {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(self.to_u128());
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.to_u128())
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Gathers the many small writes of a derived `Hash`, which are faster to hash in one go.
struct Collector {
    recent: [u8; 256],
    length: usize,
    earlier: Vec<u8>,
}

impl Default for Collector {
    #[inline]
    fn default() -> Collector {
        Collector { recent: [0; 256], length: 0, earlier: Vec::new() }
    }
}

impl Collector {
    #[inline(never)]
    fn spill(&mut self, more: &[u8]) {
        self.earlier.reserve((self.length + more.len()).max(4096));
        self.earlier.extend_from_slice(&self.recent[..std::mem::take(&mut self.length)]);
        self.earlier.extend_from_slice(more);
    }

    #[inline]
    fn bytes(&mut self) -> &[u8] {
        if self.earlier.is_empty() {
            return &self.recent[..self.length];
        }
        self.earlier.extend_from_slice(&self.recent[..std::mem::take(&mut self.length)]);
        &self.earlier
    }
}

impl Hasher for Collector {
    /// Inlined, the copy of a number is one store.
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        match self.recent.get_mut(self.length..self.length + bytes.len()) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.length += bytes.len();
            }
            None => self.spill(bytes),
        }
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&[&self.earlier, &self.recent[..self.length]].concat())
    }
}

/// A map whose keys hash as one fingerprint, such as [`Shared`](crate::Shared) values.
pub type FingerprintMap<K, V> = HashMap<K, V, BuildHasherDefault<Truncate>>;
/// The set that goes with [`FingerprintMap`].
pub type FingerprintSet<K> = HashSet<K, BuildHasherDefault<Truncate>>;

/// A fingerprint is already well mixed, so its low half serves as the hash.
#[derive(Default)]
pub struct Truncate(u64);

impl Hasher for Truncate {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxhash_rust::xxh3::xxh3_64_with_seed(bytes, self.0);
    }

    #[inline]
    fn write_u128(&mut self, value: u128) {
        self.0 = self.0.rotate_left(5) ^ value as u64;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
