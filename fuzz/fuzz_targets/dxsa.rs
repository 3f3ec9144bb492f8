#![no_main]

use shadekiln_frontends::dxbc;
use shadekiln_fuzz::{exercise, raised};

libfuzzer_sys::fuzz_target!(|text: &str| exercise(|| raised(dxbc::parse(&"a".into(), text)?)));
