//! A pack file of the disk cache.
#![no_main]

// Packs are private to the driver, and only their reader is wanted here.
#[expect(dead_code)]
#[path = "../../driver/src/cache/pack.rs"]
mod pack;

// These stand for the two things that the module takes from the rest of the driver.
extern crate self as shadekiln_queries;

mod replace {
    pub fn temporary_file(
        folder: &std::path::Path,
        prefix: &str,
    ) -> std::io::Result<tempfile::NamedTempFile> {
        tempfile::NamedTempFile::with_prefix_in(prefix, folder)
    }
}

pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it holds the lock")
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().expect("a scratch file");
    std::fs::write(file.path(), bytes).expect("room for it");
    if let Ok(pack) = pack::Pack::open(file.path().into()) {
        pack.entries().for_each(|(key, _)| pack.values(key).for_each(drop));
    }
});
