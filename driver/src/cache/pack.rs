//! A pack: the cache entries of one build in one immutable file.
//!
//! Values come first, then an index sorted by key, then the number of entries and a magic word.
//! Nothing in the file is trusted: each value is checked against a hash of itself and its key.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use shadekiln_ir::Fingerprint;
use shadekiln_queries::lock;
use tempfile::NamedTempFile;

const EXTENSION: &str = "pack";
const PREFIX: &str = "kiln-";
pub const DRAFT_PREFIX: &str = ".kiln-draft-";
const MAGIC: &[u8; 8] = b"kilnpak1";
const FOOTER: u64 = 16;

/// A key, then the value's offset, length and checksum.
type Row = [u8; 40];

fn row(key: u128, offset: u64, value: &[u8]) -> Row {
    let mut row = [0; 40];
    row[..16].copy_from_slice(&key.to_be_bytes());
    row[16..24].copy_from_slice(&offset.to_le_bytes());
    row[24..32].copy_from_slice(&(value.len() as u64).to_le_bytes());
    row[32..].copy_from_slice(&checksum(key, value).to_le_bytes());
    row
}

fn key_of(row: &Row) -> u128 {
    u128::from_be_bytes(row.as_chunks().0[0])
}

fn checksum(key: u128, value: &[u8]) -> u64 {
    Fingerprint::of(&(key, Fingerprint::of_bytes(value))).to_u128() as u64
}

/// Whether we wrote a file. The user chooses the folder, which may hold any others.
pub fn is_ours(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let hash = stem.strip_prefix(PREFIX).unwrap_or_default();
    let has_our_name = hash.len() == 32 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    path.extension().is_some_and(|extension| extension == EXTENSION)
        && (has_our_name || Pack::open(path.to_owned()).is_ok())
}

pub struct Pack {
    pub path: PathBuf,
    file: Mutex<File>,
    index: Vec<u8>,
    /// Where the values end.
    end: u64,
}

impl Pack {
    pub fn open(path: PathBuf) -> io::Result<Pack> {
        let mut file = File::open(&path)?;
        let footer_at = file.seek(SeekFrom::End(-(FOOTER as i64)))?;
        let mut footer = [[0; 8]; 2];
        file.read_exact(footer.as_flattened_mut())?;
        let size = u64::from_le_bytes(footer[0]).saturating_mul(size_of::<Row>() as u64);
        let end = footer_at.checked_sub(size).filter(|_| footer[1] == *MAGIC);
        let end = end.ok_or(io::ErrorKind::InvalidData)?;
        let mut index = vec![0; size as usize];
        file.seek(SeekFrom::Start(end))?;
        file.read_exact(&mut index)?;
        Ok(Pack { path, file: Mutex::new(file), index, end })
    }

    fn rows(&self) -> &[Row] {
        self.index.as_chunks().0
    }

    pub fn entry_count(&self) -> usize {
        self.rows().len()
    }

    fn rows_of(&self, key: u128) -> impl Iterator<Item = &Row> {
        let first = self.rows().partition_point(|row| key_of(row) < key);
        self.rows()[first..].iter().take_while(move |row| key_of(row) == key)
    }

    /// The values under `key` that are not damaged.
    pub fn values(&self, key: u128) -> impl Iterator<Item = Vec<u8>> {
        self.rows_of(key).filter_map(|row| self.read(row))
    }

    /// Every sound entry.
    pub fn entries(&self) -> impl Iterator<Item = (u128, Vec<u8>)> {
        self.rows().iter().filter_map(|row| Some((key_of(row), self.read(row)?)))
    }

    fn read(&self, row: &Row) -> Option<Vec<u8>> {
        let [offset, length, sum] = [2, 3, 4].map(|n| u64::from_le_bytes(row.as_chunks().0[n]));
        if offset.checked_add(length)? > self.end {
            return None;
        }
        let mut value = vec![0; length as usize];
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(offset)).ok()?;
        file.read_exact(&mut value).ok()?;
        drop(file);
        (checksum(key_of(row), &value) == sum).then_some(value)
    }
}

/// A pack that is being written. It is locked, which tells it from one that a killed build left.
pub struct Draft {
    file: BufWriter<NamedTempFile>,
    rows: Vec<Row>,
    pub size: u64,
}

impl Draft {
    pub fn create(folder: &Path) -> io::Result<Draft> {
        let file = crate::replace::temporary_file(folder, DRAFT_PREFIX)?;
        // Without locks, a concurrent build may remove this draft, which loses only time.
        _ = file.as_file().try_lock();
        Ok(Draft { file: BufWriter::with_capacity(1 << 18, file), rows: Vec::new(), size: 0 })
    }

    pub fn add(&mut self, key: u128, value: &[u8]) -> io::Result<()> {
        self.file.write_all(value)?;
        self.rows.push(row(key, self.size, value));
        self.size += value.len() as u64;
        Ok(())
    }

    pub fn finish(mut self, folder: &Path) -> io::Result<Pack> {
        self.rows.sort_by_key(key_of);
        self.file.write_all(self.rows.as_flattened())?;
        self.file.write_all(&(self.rows.len() as u64).to_le_bytes())?;
        self.file.write_all(MAGIC)?;
        let name = Fingerprint::of_bytes(self.rows.as_flattened());
        let path = folder.join(format!("{PREFIX}{name}.{EXTENSION}"));
        self.file.into_inner()?.persist(&path)?;
        Pack::open(path)
    }
}
