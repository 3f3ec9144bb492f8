//! The disk cache: a content-addressed store that any number of builds may share.
//!
//! A build adds one pack and changes none, so readers need no lock. Whatever goes wrong here
//! costs a miss and is no error.

mod pack;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};
use shadekiln_ir::{Fingerprint, FingerprintSet};
use shadekiln_queries::{Store, lock};

use self::pack::{Draft, Pack};

/// Names the format. Another release's folder is left alone.
const FORMAT: &str = "v1";
pub const HISTORY: &str = "last-build.json";
/// Above this many packs, the smaller half is merged into one.
const MAX_PACKS: usize = 32;
/// How many values of one key survive a merge.
const MAX_VALUES: usize = 4;
/// A pack's time says when it was last used, to within this.
const AGE_GRAIN: Duration = Duration::from_secs(3600);

/// How much a disk cache holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CacheUsage {
    /// Where the cache is.
    pub folder: PathBuf,
    /// The number of results in it.
    pub entries: usize,
    /// Its size on disk.
    pub bytes: u64,
    /// The size above which the results that were used longest ago are removed.
    pub limit: u64,
}

pub struct Cache {
    pub root: PathBuf,
    pub limit: u64,
    /// The newest comes first.
    packs: RwLock<Vec<Pack>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    draft: Option<Draft>,
    /// Writing failed once in this build, so it is not tried again.
    broken: bool,
    added: FingerprintSet<Fingerprint>,
    damaged: FingerprintSet<Fingerprint>,
    /// The positions of the packs that gave a hit.
    used: FxHashSet<usize>,
}

struct Listed {
    path: PathBuf,
    size: u64,
    time: SystemTime,
}

impl Cache {
    pub fn open(root: PathBuf, limit: u64) -> Cache {
        let cache = Cache { root, limit, packs: RwLock::default(), state: Mutex::default() };
        cache.reload();
        cache
    }

    pub fn folder(&self) -> PathBuf {
        self.root.join(FORMAT)
    }

    fn packs(&self) -> RwLockReadGuard<'_, Vec<Pack>> {
        self.packs.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn files(&self) -> impl Iterator<Item = fs::DirEntry> {
        fs::read_dir(self.folder()).into_iter().flatten().flatten()
    }

    /// The pack files, newest first.
    fn list(&self) -> Vec<Listed> {
        let listed = |entry: fs::DirEntry| {
            let (path, metadata) = (entry.path(), entry.metadata().ok()?);
            let is_pack = path.extension()? == pack::EXTENSION && metadata.is_file();
            is_pack.then_some(Listed {
                path,
                size: metadata.len(),
                time: metadata.modified().ok()?,
            })
        };
        let mut packs: Vec<_> = self.files().filter_map(listed).collect();
        packs.sort_by_key(|pack| std::cmp::Reverse(pack.time));
        packs
    }

    fn reload(&self) {
        let mut packs = self.packs.write().unwrap_or_else(PoisonError::into_inner);
        let mut open: FxHashMap<_, _> = packs.drain(..).map(|p| (p.path.clone(), p)).collect();
        let reopen = |new: Listed| open.remove(&new.path).or_else(|| Pack::open(new.path).ok());
        packs.extend(self.list().into_iter().filter_map(reopen));
    }

    /// Offers each value under `key` to `accept`, newest first, until one is taken.
    pub fn find<T>(
        &self,
        key: Fingerprint,
        mut accept: impl FnMut(Vec<u8>) -> Option<T>,
    ) -> Option<T> {
        for (position, pack) in self.packs().iter().enumerate() {
            for value in pack.values(key.to_u128()) {
                let Some(value) = value else {
                    lock(&self.state).damaged.insert(key);
                    continue;
                };
                if let Some(found) = accept(value) {
                    lock(&self.state).used.insert(position);
                    return Some(found);
                }
            }
        }
        None
    }

    /// Stores a value whose key is made from the value alone, unless it is there already.
    pub fn put_once(&self, key: Fingerprint, value: impl FnOnce() -> Vec<u8>) {
        if !self.holds(key) {
            self.put(key, &value());
        }
    }

    pub fn holds(&self, key: Fingerprint) -> bool {
        let listed = self.packs().iter().any(|pack| pack.lists(key.to_u128()));
        let state = lock(&self.state);
        state.added.contains(&key) || listed && !state.damaged.contains(&key)
    }

    fn create_draft(&self) -> io::Result<Draft> {
        let folder = self.folder();
        if !folder.is_dir() {
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        Draft::create(&folder)
    }

    /// Publishes what was put since the last call, and keeps the cache within its limit.
    pub fn flush(&self) {
        let state = std::mem::take(&mut *lock(&self.state));
        for (_, pack) in self.packs().iter().enumerate().filter(|(n, _)| state.used.contains(n)) {
            _ = mark_used(&pack.path);
        }
        let Some(draft) = state.draft else { return };
        if let Err(error) = draft.finish(&self.folder()).and_then(|_| self.tidy()) {
            tracing::warn!(%error, "cannot write to the cache");
        }
        self.reload();
    }

    fn tidy(&self) -> io::Result<()> {
        for entry in self.files() {
            let is_draft = entry.file_name().to_string_lossy().starts_with(pack::DRAFT_PREFIX);
            if is_draft && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
                _ = fs::remove_file(entry.path());
            }
        }
        let mut packs = self.list();
        let mut total: u64 = packs.iter().map(|pack| pack.size).sum();
        while total > self.limit
            && let Some(oldest) = packs.pop()
        {
            total -= oldest.size;
            _ = fs::remove_file(oldest.path);
        }
        if packs.len() > MAX_PACKS {
            packs.sort_by_key(|pack| pack.size);
            packs.truncate(packs.len() - MAX_PACKS / 2);
            packs.sort_by_key(|pack| std::cmp::Reverse(pack.time));
            self.merge(&packs)?;
        }
        Ok(())
    }

    fn merge(&self, packs: &[Listed]) -> io::Result<()> {
        let mut draft = self.create_draft()?;
        let mut kept: FxHashMap<u128, Vec<Fingerprint>> = FxHashMap::default();
        for pack in packs.iter().filter_map(|listed| Pack::open(listed.path.clone()).ok()) {
            for (key, value) in pack.entries() {
                let (values, hash) = (kept.entry(key).or_default(), Fingerprint::of_bytes(&value));
                if values.len() < MAX_VALUES && !values.contains(&hash) {
                    values.push(hash);
                    draft.add(key, &value)?;
                }
            }
        }
        let merged = draft.finish(&self.folder())?;
        for pack in packs.iter().filter(|pack| pack.path != merged.path) {
            _ = fs::remove_file(&pack.path);
        }
        Ok(())
    }

    pub fn usage(&self) -> CacheUsage {
        CacheUsage {
            folder: self.root.clone(),
            entries: self.packs().iter().map(Pack::entry_count).sum(),
            bytes: self.list().iter().map(|pack| pack.size).sum(),
            limit: self.limit,
        }
    }

    /// Removes our own files and no others, since the user chooses the folder.
    pub fn clear(&self) -> io::Result<()> {
        self.packs.write().unwrap_or_else(PoisonError::into_inner).clear();
        _ = fs::remove_file(self.folder().join(HISTORY));
        self.list().iter().try_for_each(|pack| fs::remove_file(&pack.path))
    }
}

fn mark_used(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?.modified()?.elapsed().is_ok_and(|age| age > AGE_GRAIN) {
        File::options().append(true).open(path)?.set_modified(SystemTime::now())?;
    }
    Ok(())
}

impl Store for Cache {
    fn get(&self, key: Fingerprint) -> Option<Vec<u8>> {
        self.find(key, Some)
    }

    fn put(&self, key: Fingerprint, value: &[u8]) {
        let mut state = lock(&self.state);
        if state.broken || !state.added.insert(key) {
            return;
        }
        let draft = state.draft.take().map_or_else(|| self.create_draft(), Ok);
        // Half the limit leaves room for the index, and for the pack before this one.
        let added = draft.and_then(|mut draft| {
            if draft.size + value.len() as u64 <= self.limit / 2 {
                draft.add(key.to_u128(), value)?;
            }
            Ok(draft)
        });
        match added {
            Ok(draft) => state.draft = Some(draft),
            Err(error) => {
                tracing::warn!(%error, "cannot write to the cache");
                state.broken = true;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(n: u32) -> Fingerprint {
        Fingerprint::of(&n)
    }

    #[test]
    fn a_damaged_pack_never_gives_a_wrong_value() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path().into(), 1 << 20);
        (0..8).for_each(|n| cache.put(key(n), &vec![n as u8; 20 + n as usize]));
        cache.flush();
        let path = cache.list()[0].path.clone();
        let sound = fs::read(&path).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let (mut hits, mut misses) = (0, 0);
        for round in 0..600 {
            let mut bytes = sound.clone();
            match round % 3 {
                0 => bytes.truncate(random.usize(..sound.len())),
                _ => bytes[random.usize(..sound.len())] ^= random.u8(1..),
            }
            fs::write(&path, bytes).unwrap();
            let cache = Cache::open(folder.path().into(), 1 << 20);
            for n in 0..8 {
                match cache.get(key(n)) {
                    Some(value) => {
                        assert_eq!(value, vec![n as u8; 20 + n as usize]);
                        hits += 1;
                    }
                    None => misses += 1,
                }
            }
        }
        assert!(hits > 0 && misses > 0);
    }

    #[test]
    fn many_packs_merge_and_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path().into(), 1 << 20);
        for n in 0..100 {
            cache.put(key(n), &n.to_le_bytes());
            cache.flush();
        }
        assert!(cache.list().len() <= MAX_PACKS);
        (0..100).for_each(|n| assert_eq!(cache.get(key(n)).unwrap(), n.to_le_bytes()));
    }

    #[test]
    fn the_oldest_entries_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path().into(), 10_000);
        for n in 0..8 {
            cache.put(key(n), &[n as u8; 3000]);
            cache.flush();
            for pack in cache.list() {
                let file = File::options().append(true).open(pack.path).unwrap();
                file.set_modified(pack.time - Duration::from_secs(10)).unwrap();
            }
        }
        assert!(cache.usage().bytes <= 10_000);
        assert_eq!((0..8).filter(|&n| cache.get(key(n)).is_some()).collect::<Vec<_>>(), [5, 6, 7]);
    }
}
