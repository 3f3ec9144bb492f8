//! Packs: all the outputs of a shadekiln workspace in one file, each distinct one once.
//!
//! This crate needs no compiler, no other crate and no standard library.
//! `include/shadekiln_pack.h` is the same reader for C.
//!
//! ```
//! use shadekiln_pack::{Entry, Pack, write};
//!
//! # let entry = Entry { source: "sky.frag", permutation: "FOG", target: "spirv", entry: "main", stage: "fragment", bytes: b"code" };
//! # let file = write(vec![entry]).unwrap();
//! let pack = Pack::open(&file)?;
//! let sky = pack.find("sky.frag", "FOG", "spirv").next().unwrap();
//! assert_eq!((sky.stage, sky.bytes), ("fragment", &b"code"[..]));
//! # Ok::<(), shadekiln_pack::Error>(())
//! ```

#![no_std]
#![warn(missing_docs)]

extern crate alloc;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt;

/// The first bytes of every pack.
pub const MAGIC: &[u8; 8] = b"KILNPACK";
const VERSION: u32 = 1;
/// The magic word, the version and the number of entries.
const HEADER_SIZE: usize = 16;
/// An offset and a size for each field of an [`Entry`].
const ROW_SIZE: usize = 48;
const CHECKSUM_SIZE: usize = 8;

/// One output. Entries are sorted by their fields, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry<'a> {
    /// The shader's path, from the workspace's root.
    pub source: &'a str,
    /// As outputs' names spell it, such as `FOG+QUALITY-HIGH`. It is empty if every axis is `false`.
    pub permutation: &'a str,
    /// Such as `spirv`. The shader's reflection is under `reflect`.
    pub target: &'a str,
    /// The entry point. It is empty if the output has several or none.
    pub entry: &'a str,
    /// That entry point's stage, such as `fragment`.
    pub stage: &'a str,
    /// The output. It starts at a multiple of 8 bytes in the pack, and a zero byte follows it.
    pub bytes: &'a [u8],
}

/// Why bytes cannot be read as a pack, or entries written as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The file is something else.
    NotAPack,
    /// A later release wrote it.
    NewerVersion,
    /// It is cut short, or some of its bytes have changed.
    Damaged,
    /// It would pass 4 GiB.
    TooLarge,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Error::NotAPack => "this is no pack of shaders",
            Error::NewerVersion => "the pack needs a newer reader",
            Error::Damaged => "the pack is damaged",
            Error::TooLarge => "a pack holds at most 4 GiB",
        })
    }
}

impl core::error::Error for Error {}

/// FNV-1a with 64 bits, which takes four lines in any language.
fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_SIZE] {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for &byte in bytes {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }
    hash.to_le_bytes()
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// A pack that has been checked. It borrows the file's bytes, and copies none.
#[derive(Clone, Copy)]
pub struct Pack<'a> {
    /// All but the checksum.
    bytes: &'a [u8],
    rows: &'a [[u8; ROW_SIZE]],
}

impl<'a> Pack<'a> {
    /// Checks all of `file`, so that nothing can fail later.
    pub fn open(file: &'a [u8]) -> Result<Pack<'a>, Error> {
        if !file.starts_with(MAGIC) {
            return Err(Error::NotAPack);
        }
        if number(file, 8).is_some_and(|version| version > VERSION as usize) {
            return Err(Error::NewerVersion);
        }
        Pack::check(file).ok_or(Error::Damaged)
    }

    fn check(file: &'a [u8]) -> Option<Pack<'a>> {
        let (bytes, stated) = file.split_last_chunk()?;
        let rows = bytes.get(HEADER_SIZE..)?.as_chunks().0.get(..number(bytes, 12)?)?;
        let pack = Pack { bytes, rows };
        let is_sound =
            checksum(bytes) == *stated && rows.iter().all(|row| pack.read(row).is_some());
        is_sound.then_some(pack)
    }

    fn read(&self, row: &[u8; ROW_SIZE]) -> Option<Entry<'a>> {
        let field = |index: usize| {
            let (start, size) = (number(row, index * 8)?, number(row, index * 8 + 4)?);
            let (field, rest) = self.bytes.get(start..)?.split_at_checked(size)?;
            (rest.first() == Some(&0)).then_some(field)
        };
        let text = |index| core::str::from_utf8(field(index)?).ok();
        Some(Entry {
            source: text(0)?,
            permutation: text(1)?,
            target: text(2)?,
            entry: text(3)?,
            stage: text(4)?,
            bytes: field(5)?,
        })
    }

    fn entries_from(self, first: usize) -> impl Iterator<Item = Entry<'a>> {
        self.rows[first..].iter().filter_map(move |row| self.read(row))
    }

    /// Every output.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        self.entries_from(0)
    }

    /// The outputs of one variant in one target: one, or one for each of its entry points.
    pub fn find(
        &self,
        source: &str,
        permutation: &str,
        target: &str,
    ) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let key =
            |row: &[u8; ROW_SIZE]| self.read(row).map(|it| (it.source, it.permutation, it.target));
        let wanted = Some((source, permutation, target));
        let first = self.rows.partition_point(|row| key(row) < wanted);
        let count = self.rows[first..].iter().take_while(|row| key(row) == wanted).count();
        self.entries_from(first).take(count)
    }
}

/// The pack of these entries. Its bytes do not depend on their order.
pub fn write(mut entries: Vec<Entry>) -> Result<Vec<u8>, Error> {
    let as_field =
        |number: usize| u32::try_from(number).map(u32::to_le_bytes).or(Err(Error::TooLarge));
    entries.sort();
    let mut file = [&MAGIC[..], &VERSION.to_le_bytes(), &as_field(entries.len())?].concat();
    file.resize(HEADER_SIZE + entries.len() * ROW_SIZE, 0);

    // Ordering by size first tells most outputs apart without comparing their bytes.
    let mut offsets: BTreeMap<(usize, &[u8]), usize> = BTreeMap::new();
    let mut at = HEADER_SIZE;
    for Entry { source, permutation, target, entry, stage, bytes } in entries {
        let texts = [source, permutation, target, entry, stage].map(str::as_bytes);
        for field in texts.into_iter().chain([bytes]) {
            let offset = *offsets.entry((field.len(), field)).or_insert_with(|| {
                let offset = file.len();
                file.extend_from_slice(field);
                file.resize((file.len() + 1).next_multiple_of(8), 0);
                offset
            });
            file[at..at + 4].copy_from_slice(&as_field(offset)?);
            file[at + 4..at + 8].copy_from_slice(&as_field(field.len())?);
            at += 8;
        }
    }
    as_field(file.len())?;
    file.extend(checksum(&file));
    Ok(file)
}
