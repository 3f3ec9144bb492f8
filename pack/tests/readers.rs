//! Both readers give back every output, and refuse every damaged pack.

use std::process::Command;

use shadekiln_pack::{Entry, Error, Pack, write};

fn entries() -> Vec<Entry<'static>> {
    let mut entries = Vec::new();
    for (source, bytes) in [("b/é.frag", &[7; 1001][..]), ("a.hlsl", b"\0\x01\0"), ("a", b"")] {
        for permutation in ["FOG+Q-1", "", "FOG"] {
            for (target, entry) in [("spirv", ""), ("msl", "vs"), ("msl", "ps")] {
                entries.push(Entry { source, permutation, target, entry, stage: "vertex", bytes });
            }
        }
    }
    entries
}

fn damaged_packs(sound: &[u8]) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(1);
    let damage = |round| {
        let mut bytes = sound.to_vec();
        match round % 4 {
            0 => bytes.truncate(random.usize(..if round % 8 == 0 { 32 } else { sound.len() })),
            1 => bytes.push(0),
            2 => bytes[random.usize(..sound.len())] ^= random.u8(1..),
            // A checksum that is right must not let an offset or a count lead outside the file.
            _ => {
                bytes.truncate(sound.len() - 8);
                bytes[15 + 4 * random.usize(..1 + 12 * entries().len())] = random.u8(1..);
                let step =
                    |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100000001b3);
                bytes.extend(bytes.iter().fold(0xcbf29ce484222325, step).to_le_bytes());
            }
        }
        bytes
    };
    (0..400).map(damage).collect()
}

#[test]
fn the_rust_reader_finds_each_output_and_each_is_stored_once() {
    let file = write(entries()).unwrap();
    assert_eq!(file, write(entries().into_iter().rev().collect()).unwrap());
    assert_eq!(file.iter().filter(|&&byte| byte == 7).count() / 1000, 1);
    let pack = Pack::open(&file).unwrap();
    for entry in entries() {
        let found = pack.find(entry.source, entry.permutation, entry.target);
        assert_eq!(Vec::from_iter(found.filter(|it| it.entry == entry.entry)), [entry]);
    }
    assert_eq!(pack.find("a", "FOG", "glsl").count(), 0);
    assert!(damaged_packs(&file).iter().all(|bytes| Pack::open(bytes).is_err()));
}

#[test]
fn the_c_reader_agrees() {
    let (folder, source) = (tempfile::tempdir().unwrap(), env!("CARGO_MANIFEST_DIR"));
    let program = folder.path().join("reader");
    let mut compile = Command::new("cc");
    compile.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-Iinclude", "tests/reader.c", "-o"]);
    assert!(compile.arg(&program).current_dir(source).status().unwrap().success());

    let sound = write(entries()).unwrap();
    let (mut reader, mut expected) = (Command::new(program), Vec::new());
    for (number, bytes) in damaged_packs(&sound).into_iter().chain([sound]).enumerate() {
        let path = folder.path().join(number.to_string());
        std::fs::write(&path, &bytes).unwrap();
        reader.arg(path);
        let pack = Pack::open(&bytes);
        expected.extend(match pack {
            Ok(_) => b"0\n",
            Err(Error::NotAPack) => b"1\n",
            Err(Error::NewerVersion) => b"2\n",
            Err(_) => b"3\n",
        });
        for it in pack.iter().flat_map(Pack::entries) {
            let words = [it.source, it.permutation, it.target, it.entry, it.stage, ""];
            expected.extend(words.join(" ").bytes().chain(it.bytes.iter().copied()));
        }
    }
    let output = reader.output().unwrap();
    assert!(output.status.success() && output.stdout == expected);
}
