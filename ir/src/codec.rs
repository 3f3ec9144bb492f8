//! The binary form of per-function results, for the disk cache.
//!
//! A [`Shared`] value is written once and then referred to by number. Types form a graph, and
//! writing it as a tree could take exponential space.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Fingerprint, Shared};

thread_local! {
    // serde passes no state down, so the numbering of the current call lives here.
    static WRITTEN: RefCell<FxHashMap<(TypeId, Fingerprint), u32>> = RefCell::default();
    static READ: RefCell<Vec<Box<dyn Any>>> = RefCell::default();
}

pub fn to_bytes<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    WRITTEN.take();
    let bytes = postcard::to_stdvec(value);
    WRITTEN.take();
    bytes.expect("IR values have sequences of known length only")
}

/// Reads what [`to_bytes`] wrote. The caller checks the bytes against a hash first.
pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    READ.take();
    let value = postcard::from_bytes(bytes);
    READ.take();
    value.ok()
}

#[derive(Serialize, Deserialize)]
enum Entry<T> {
    New(T),
    Again(u32),
}

impl<T: Serialize + 'static> Serialize for Shared<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let key = (TypeId::of::<T>(), self.fingerprint());
        if let Some(number) = WRITTEN.with_borrow(|written| written.get(&key).copied()) {
            return Entry::<&T>::Again(number).serialize(serializer);
        }
        let done = Entry::<&T>::New(self).serialize(serializer)?;
        WRITTEN.with_borrow_mut(|written| written.insert(key, written.len() as u32));
        Ok(done)
    }
}

impl<'de, T: Deserialize<'de> + Hash + 'static> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Entry::<T>::deserialize(deserializer)? {
            Entry::New(value) => {
                let shared = Shared::new(value);
                READ.with_borrow_mut(|read| read.push(Box::new(shared.clone())));
                Ok(shared)
            }
            Entry::Again(number) => READ
                .with_borrow(|read| read.get(number as usize)?.downcast_ref().cloned())
                .ok_or_else(|| D::Error::custom("a reference to no earlier value")),
        }
    }
}
