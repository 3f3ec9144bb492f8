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
use crate::replace::replace_file;

/// Names the format. Another release's folder is left alone.
const FORMAT: &str = "v1";
const HISTORY: &str = "kiln-last-build.json";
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

    /// The folder in which a cache at `root` keeps its files.
    pub fn folder_in(root: &Path) -> PathBuf {
        root.join(FORMAT)
    }

    fn folder(&self) -> PathBuf {
        Cache::folder_in(&self.root)
    }

    fn packs(&self) -> RwLockReadGuard<'_, Vec<Pack>> {
        self.packs.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn files(&self) -> impl Iterator<Item = fs::DirEntry> {
        fs::read_dir(self.folder()).into_iter().flatten().flatten()
    }

    /// The pack files, newest first.
    fn list(&self) -> Vec<Listed> {
        let mut packs = Vec::new();
        for entry in self.files() {
            if let Ok(metadata) = entry.metadata()
                && let Ok(time) = metadata.modified()
                && metadata.is_file()
                && pack::is_ours(&entry.path())
            {
                packs.push(Listed { path: entry.path(), size: metadata.len(), time });
            }
        }
        packs.sort_by_key(|pack| std::cmp::Reverse(pack.time));
        packs
    }

    fn reload(&self) {
        let mut packs = self.packs.write().unwrap_or_else(PoisonError::into_inner);
        let mut open: FxHashMap<_, _> = packs.drain(..).map(|p| (p.path.clone(), p)).collect();
        let reopen = |new: Listed| open.remove(&new.path).or_else(|| Pack::open(new.path).ok());
        packs.extend(self.list().into_iter().filter_map(reopen));
    }

    pub fn read_history(&self) -> Option<Vec<u8>> {
        fs::read(self.folder().join(HISTORY)).ok()
    }

    pub fn write_history(&self, text: &[u8]) {
        if let Err(error) =
            self.create_folder().and_then(|it| replace_file(&it.join(HISTORY), text))
        {
            tracing::warn!(%error, "cannot record the build");
        }
    }

    fn create_folder(&self) -> io::Result<PathBuf> {
        let folder = self.folder();
        if !folder.is_dir() {
            fs::create_dir_all(&folder)?;
            fs::write(folder.join(".gitignore"), "*\n")?;
        }
        Ok(folder)
    }

    fn create_draft(&self) -> io::Result<Draft> {
        Draft::create(&self.create_folder()?)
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
    fn find(&self, key: Fingerprint, accept: &mut dyn FnMut(Vec<u8>) -> bool) {
        for (position, pack) in self.packs().iter().enumerate() {
            if pack.values(key.to_u128()).any(&mut *accept) {
                lock(&self.state).used.insert(position);
                return;
            }
        }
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

    impl Cache {
        fn get(&self, key: Fingerprint) -> Option<Vec<u8>> {
            let mut found = None;
            self.find(key, &mut |value| found.replace(value).is_none());
            found
        }
    }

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
