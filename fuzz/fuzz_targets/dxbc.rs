#![no_main]

use shadekiln_frontends::dxbc;
use shadekiln_fuzz::{exercise, raised};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| exercise(|| raised(dxbc::read(&"a".into(), bytes)?)));
