//! The disk cache's copies of the results of queries.
//!
//! A query hands its whole key to one of the functions here, so no argument can be left out of
//! the key on disk. Errors are never stored.

use std::hash::Hash;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shadekiln_ir::{Fingerprint, Name, codec};

use crate::db::{Db, DiskCache};
use crate::inputs::File;

/// Part of every key. It covers the source of every crate, and the lock file.
pub const COMPILER: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("SOURCE_HASH"));

/// How long after its start a process keeps a kind of result on disk.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Always,
    /// For the results of whole units. A watcher would fill the cache with what the next save
    /// outdates, and once an input has changed, salsa has more to offer than the disk has.
    UntilFirstEdit,
}

/// The result of a query that read files.
#[derive(Clone, PartialEq)]
pub struct WithReads<T> {
    pub value: T,
    pub reads: Vec<File>,
}

/// Such a result on disk. It holds while each of the files is as it was.
#[derive(Serialize, Deserialize)]
struct Record<T> {
    reads: Vec<(Name, Fingerprint)>,
    value: T,
}

fn state_of(db: &dyn Db, file: File) -> Fingerprint {
    Fingerprint::of(&(file.contents(db), file.location(db)))
}

fn disk_key(kind: &str, key: &impl Hash) -> Fingerprint {
    Fingerprint::of(&(COMPILER, kind, key))
}

#[track_caller]
fn assert_same(is_same: bool, kind: &str) {
    assert!(is_same, "the disk cache holds another `{kind}` than a fresh compile gives");
}

impl dyn Db + '_ {
    fn cache_for(&self, keep: Keep) -> Option<&DiskCache> {
        self.disk_cache().filter(|_| keep == Keep::Always || self.is_first_revision())
    }

    /// Takes a result from the disk cache, or computes it and puts it there.
    pub fn stored<T: Serialize + DeserializeOwned, E>(
        &self,
        kind: &str,
        key: impl Hash,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.stored_for(Keep::Always, kind, key, compute)
    }

    pub(crate) fn stored_for<T: Serialize + DeserializeOwned, E>(
        &self,
        keep: Keep,
        kind: &str,
        key: impl Hash,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let decode = |bytes: Vec<u8>| codec::from_bytes(&bytes);
        self.stored_as(keep, kind, key, (|value| codec::to_bytes(value).into(), decode), compute)
    }

    /// The same for plain bytes, which need no encoding.
    pub(crate) fn stored_bytes<E>(
        &self,
        keep: Keep,
        kind: &str,
        key: impl Hash,
        compute: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        self.stored_as(keep, kind, key, (|bytes: &Vec<u8>| bytes.into(), Some), compute)
    }

    fn stored_as<T, E>(
        &self,
        keep: Keep,
        kind: &str,
        key: impl Hash,
        (encode, decode): Codec<T>,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let Some(cache) = self.cache_for(keep) else { return compute() };
        let key = disk_key(kind, &key);
        let mut hit = None;
        cache.store.find(key, &mut |bytes| {
            hit = decode(bytes);
            hit.is_some()
        });
        let Some(hit) = hit else {
            let value = compute()?;
            cache.store.put(key, &encode(&value));
            return Ok(value);
        };
        if cache.checks_hits {
            assert_same(compute().is_ok_and(|fresh| encode(&fresh) == encode(&hit)), kind);
        }
        Ok(hit)
    }

    /// The same for a query that reads files. `compute` also says whether its result may be kept.
    pub(crate) fn stored_with_reads<T: Serialize + DeserializeOwned + PartialEq>(
        &self,
        keep: Keep,
        kind: &str,
        key: impl Hash,
        compute: impl FnOnce() -> (WithReads<T>, bool),
    ) -> WithReads<T> {
        let Some(cache) = self.cache_for(keep) else { return compute().0 };
        let (subject, key) = (Fingerprint::of(&key), disk_key(kind, &key));
        let (mut hit, mut differing) = (None, None);
        cache.store.find(key, &mut |bytes| {
            let Some(Record { mut reads, value }) = codec::from_bytes(&bytes) else { return false };
            let files: Vec<_> = reads.iter().map(|(path, _)| self.file(path)).collect();
            reads.retain(|(path, state)| state_of(self, self.file(path)) != *state);
            if reads.is_empty() {
                hit = Some(WithReads { value, reads: files });
            } else if differing.is_none() {
                differing = Some(reads.into_iter().map(|(path, _)| path).collect());
            }
            hit.is_some()
        });

        if let Some(hit) = hit {
            self.context().log.looked_up(subject, Vec::new());
            if cache.checks_hits {
                assert_same(compute().0 == hit, kind);
            }
            return hit;
        }
        if let Some(paths) = differing {
            self.context().log.looked_up(subject, paths);
        }
        let (result, may_keep) = compute();
        if may_keep {
            let state = |&file: &File| (file.path(self).clone(), state_of(self, file));
            let reads = result.reads.iter().map(state).collect();
            cache.store.put(key, &codec::to_bytes(&Record { reads, value: &result.value }));
        }
        result
    }
}

/// How a value becomes bytes, and how it comes back.
type Codec<T> = (fn(&T) -> std::borrow::Cow<'_, [u8]>, fn(Vec<u8>) -> Option<T>);
