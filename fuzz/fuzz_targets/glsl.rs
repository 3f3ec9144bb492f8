//! The preprocessor and the splitter. glslang is not called: a worker process guards that.
#![no_main]

use shadekiln_frontends::glsl::{self, Dialect, Files, Lexed, Options, Part};
use shadekiln_ir::{Env, Name, Stage};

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

libfuzzer_sys::fuzz_target!(|text: &str| shadekiln_fuzz::on_big_stack(|| {
    let options = Options {
        dialect: Dialect::Glsl,
        stage: Stage::Fragment,
        env: Env::Vulkan(1),
        relaxed: true,
        entry: None,
        defines: Vec::new(),
        include: Vec::new(),
    };
    if let Some(unit) = glsl::preprocess(&Only(text), "a", &options).unit {
        drop(unit.request());
        drop(glsl::compile_sliced(&unit, |slice| {
            drop(slice.request());
            None::<&Part>
        }));
    }
}));
