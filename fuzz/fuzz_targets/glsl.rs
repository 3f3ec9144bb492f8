//! The preprocessor and the splitter. glslang is not called: a worker process guards that.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use shadekiln_frontends::glsl::{self, Dialect, Files, Lexed, Options, Part};
use shadekiln_fuzz::{mutate, on_big_stack};
use shadekiln_ir::{Env, Name, Stage};
use shadekiln_proof::damage;

/// Every include is the file itself.
struct Only<'a>(&'a str);

impl Files for Only<'_> {
    fn open(&self, path: &str) -> Option<(Name, Lexed)> {
        (path == "a").then(|| (path.into(), glsl::lex(self.0)))
    }

    fn text(&self, _: &str) -> Name {
        self.0.into()
    }
}

fuzz_target!(|bytes: &[u8]| on_big_stack(|| {
    let text = &*String::from_utf8_lossy(bytes);
    let options = Options {
        dialect: if text.contains("#version") { Dialect::Glsl } else { Dialect::Hlsl },
        stage: Stage::Fragment,
        env: Env::Vulkan(1),
        relaxed: true,
        entry: None,
        defines: Vec::new(),
        include: Vec::new(),
    };
    if let Some(unit) = glsl::preprocess(&Only(text), "a", &options).unit {
        drop(unit.request());
        drop(glsl::compile_sliced(&unit, glsl::PASSAGE_LENGTH, |slice| {
            drop(slice.request());
            None::<&Part>
        }));
    }
}));

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(damage::text, data, size, most, seed)
});
