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

    #[inline]
    pub fn to_u128(self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }
}

impl Hash for Fingerprint {
    #[inline]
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
    buffer: [u8; Collector::SIZE],
    length: usize,
}

impl Default for Collector {
    #[inline]
    fn default() -> Collector {
        Collector { buffer: [0; Collector::SIZE], length: 0 }
    }
}

impl Collector {
    /// xxh3 has a faster way for inputs up to this long.
    const SIZE: usize = 240;

    /// Makes room: the hashes of the buffer and of `more` take their place.
    #[inline(never)]
    fn fold(&mut self, more: &[u8]) {
        let earlier = Fingerprint::of_bytes(self.bytes());
        self.length = 0;
        earlier.hash(self);
        if self.length + more.len() <= Collector::SIZE {
            self.write(more);
        } else {
            Fingerprint::of_bytes(more).hash(self);
        }
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }
}

impl Hasher for Collector {
    /// Inlined, the copy of a number is one store.
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        match self.buffer.get_mut(self.length..self.length + bytes.len()) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.length += bytes.len();
            }
            None => self.fold(bytes),
        }
    }

    /// Lengths and the tags of enums are most of what is written, and nearly all fit in a byte.
    #[inline(always)]
    fn write_usize(&mut self, number: usize) {
        if number < 255 {
            self.write(&[number as u8]);
        } else {
            self.write(&[255]);
            self.write(&(number as u64).to_le_bytes());
        }
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.bytes())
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
