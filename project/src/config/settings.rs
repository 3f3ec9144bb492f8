//! The settings that a front end reads. Each row is a key of `workspace.toml`, a flag of
//! `kiln compile`, and a name for the library's `Compile::setting`.

use shadekiln_ir::Stage;

use crate::language::Language;
use crate::source::Source;
use crate::spelling::suggest;

pub struct Setting {
    pub key: &'static str,
    /// Without its dashes.
    pub flag: &'static str,
    pub short_flag: Option<char>,
    pub kind: Kind,
    /// For `kiln compile --help`.
    pub help: &'static str,
    /// Takes a value as text. A switch is `true` or `false`.
    pub set: fn(&mut Source, &str) -> Result<(), Mistake>,
}

/// What a setting takes. The text stands for the value in `--help`.
#[derive(Clone, Copy)]
pub enum Kind {
    Switch,
    Number(&'static str),
    Word(&'static str),
    /// An array, or the flag several times.
    Words(&'static str),
}

/// Why a value has no meaning, and what to try.
pub struct Mistake {
    pub message: String,
    pub help: Option<String>,
}

pub const SETTINGS: &[Setting] = &[
    Setting {
        key: "language",
        flag: "from",
        short_flag: None,
        kind: Kind::Word("LANGUAGE"),
        help: "The input's language, where its name does not tell",
        set: |source, name| {
            source.language = Some(choose("language", name, Language::ALL, Language::name)?);
            Ok(())
        },
    },
    Setting {
        key: "stage",
        flag: "stage",
        short_flag: Some('S'),
        kind: Kind::Word("STAGE"),
        help: "The stage, where the file's name does not tell",
        set: |source, name| stage(name).map(|stage| source.stage = Some(stage)),
    },
    Setting {
        key: "entry",
        flag: "entry",
        short_flag: Some('e'),
        kind: Kind::Word("NAME"),
        help: "The entry point, where there are several",
        set: |source, name| {
            source.entry = Some(name.into());
            Ok(())
        },
    },
    Setting {
        key: "env",
        flag: "env",
        short_flag: None,
        kind: Kind::Word("ENV"),
        help: "vulkan1.0 to vulkan1.4, or spv1.0 to spv1.6",
        set: |source, name| {
            source.env = Some(name.parse().map_err(|message| Mistake { message, help: None })?);
            Ok(())
        },
    },
    Setting {
        key: "relaxed",
        flag: "relaxed",
        short_flag: None,
        kind: Kind::Switch,
        help: "Allow OpenGL's uniforms outside blocks",
        set: |source, text| switch(text).map(|on| source.relaxed = on),
    },
    Setting {
        key: "debug",
        flag: "debug",
        short_flag: Some('g'),
        kind: Kind::Switch,
        help: "Add source-level debug information",
        set: |source, text| switch(text).map(|on| source.debug = on),
    },
    Setting {
        key: "native_16bit",
        flag: "native-16bit",
        short_flag: None,
        kind: Kind::Switch,
        help: "HLSL: give half and the min16 types 16 bits, as DXC's -enable-16bit-types does",
        set: |source, text| switch(text).map(|on| source.native_16bit = on),
    },
    Setting {
        key: "row_major",
        flag: "row-major",
        short_flag: None,
        kind: Kind::Switch,
        help: "HLSL: make matrices row_major by default, as -Zpr does",
        set: |source, text| switch(text).map(|on| source.row_major = on),
    },
    Setting {
        key: "hlsl_version",
        flag: "hlsl-version",
        short_flag: None,
        kind: Kind::Number("YEAR"),
        help: "HLSL: 2018 or 2021 [default: 2021]",
        set: |source, year| {
            source.hlsl_version =
                choose("HLSL version", year, &["2018", "2021"], |it| it)?.parse().ok();
            Ok(())
        },
    },
    Setting {
        key: "silence",
        flag: "silence",
        short_flag: None,
        kind: Kind::Words("NAME"),
        help: "Leave out the warnings of this name",
        set: |source, name| {
            source.silence.push(name.into());
            Ok(())
        },
    },
];

pub fn find(key: &str) -> Result<&'static Setting, Mistake> {
    choose("setting", key, &Vec::from_iter(SETTINGS), |setting| setting.key)
}

/// A stage by its name, or by its extension.
pub fn stage(name: &str) -> Result<Stage, Mistake> {
    match Stage::named(name) {
        Some(stage) => Ok(stage),
        None => choose("stage", name, Stage::ALL, Stage::name),
    }
}

fn switch(text: &str) -> Result<bool, Mistake> {
    Ok(choose("value", text, &["true", "false"], |it| it)? == "true")
}

/// The one of `all` that has this name.
pub fn choose<T: Copy>(
    what: &str,
    name: &str,
    all: &[T],
    name_of: fn(T) -> &'static str,
) -> Result<T, Mistake> {
    all.iter().copied().find(|&choice| name_of(choice) == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().copied().map(name_of).collect();
        Mistake {
            message: format!("there is no {what} `{name}`"),
            help: Some(suggest(name, &names)),
        }
    })
}
