//! Chooses the dialect of a source, and preprocesses it in that dialect.

use shadekiln_ir::Stage;

use super::extensions::{VULKAN, since, version_line};
use super::macros;
use crate::clike::ast::TokenRange;
use crate::clike::check::Checker;
use crate::clike::dialect::Dialect;
use crate::clike::language::Source;
use crate::clike::preprocess::{self, Preprocessed, Tracing};
use crate::clike::problem::{Outcome, Problem};
use crate::clike::token::{Kind, Token};
use crate::clike::{Files, Options};

const DESKTOP: [u32; 13] = [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];
const ES: [u32; 4] = [100, 300, 310, 320];

/// The number of a `#version` line, from the word `version` on, and whether it is one of ES.
fn stated(line: &[Token]) -> Option<(u32, bool)> {
    let number = line.get(1)?.text().parse().ok()?;
    (DESKTOP.contains(&number) || ES.contains(&number)).then_some((number, ES.contains(&number)))
}

/// Whether the tokens hold `void NAME(`.
fn defines(tokens: &[Token], name: &str) -> bool {
    tokens.windows(3).any(|it| {
        it[0].bare() == Token::VOID && it[2].bare() == Token::OPEN_PAREN && it[1].text() == name
    })
}

/// The version of a source that states none.
fn guessed(tokens: &[Token]) -> (u32, bool) {
    let has = |words: &[&str]| tokens.iter().any(|token| words.contains(&token.text()));
    // A port with a `main` of its own that writes `gl_FragColor` is WebGL 1 code.
    if defines(tokens, "mainImage") && !has(&["gl_FragColor"]) {
        (300, true)
    } else if has(&["lowp", "mediump", "highp"]) {
        (100, true)
    } else {
        (110, false)
    }
}

pub fn preprocess<'a>(
    files: &'a dyn Files,
    path: &str,
    options: &Options,
    tracing: Tracing,
) -> Source<'a> {
    let run = |(version, is_es): (u32, bool)| -> (Preprocessed<'a>, Dialect) {
        let is_relaxed = options.relaxed || version < if is_es { 310 } else { 420 };
        let dialect = Dialect {
            version,
            is_es,
            stage: options.stage,
            is_relaxed,
            has_plain_texel_buffers: options.env.is_some_and(|env| env.spirv().0 >= 6),
            ..Dialect::default()
        };
        let rules = preprocess::Rules {
            is_c: false,
            is_strict: is_es,
            numbers_own_line: !is_es && version < 330,
            continues_comments: since!(420, 300).holds(&dialect),
            predefined: &|name| macros::value(name, &dialect),
        };
        (preprocess::preprocess(files, path, options, rules, tracing), dialect.clone())
    };
    let lexed = files.open(path).map(|(_, lexed)| lexed);
    let written: &[Token] = lexed.as_ref().map_or(&[], |lexed| &lexed.0);
    let line = written
        .windows(2)
        .position(|pair| pair[0] == Token::DIRECTIVE && pair[1].bare() == Token::VERSION);
    if let Some(start) = line {
        // A version that does not exist is reported with its line.
        let (preprocessed, dialect) = run(stated(&written[start + 1..]).unwrap_or((460, false)));
        return Source { preprocessed, dialect, surroundings: ["", ""], guessed_stage: false };
    }
    // The file's own text counts even under `#ifdef GL_ES`, and then what it includes.
    let first = guessed(written);
    let (mut preprocessed, mut dialect) = run(first);
    let second = guessed(&preprocessed.tokens);
    if preprocessed.asked.is_empty() && second.1 && (!first.1 || second.0 > first.0) {
        (preprocessed, dialect) = run(second);
    }
    let is_shadertoy = dialect.version == 300 && options.stage == Some(Stage::Fragment);
    let surroundings = if is_shadertoy { shadertoy(&preprocessed.tokens) } else { ["", ""] };
    Source { preprocessed, dialect, surroundings, guessed_stage: false }
}

/// What Shadertoy declares: the type, the name, and what follows the name.
const SHADERTOY_INPUTS: &[(&str, &str, &str)] = &[
    ("vec3", "iResolution", ""),
    ("float", "iTime", ""),
    ("float", "iTimeDelta", ""),
    ("float", "iFrameRate", ""),
    ("int", "iFrame", ""),
    ("float", "iChannelTime", "[4]"),
    ("vec3", "iChannelResolution", "[4]"),
    ("vec4", "iMouse", ""),
    ("vec4", "iDate", ""),
    ("float", "iSampleRate", ""),
    ("sampler2D", "iChannel0", ""),
    ("sampler2D", "iChannel1", ""),
    ("sampler2D", "iChannel2", ""),
    ("sampler2D", "iChannel3", ""),
];

/// The code before and after a `mainImage`. What the author has declared is left out.
fn shadertoy(tokens: &[Token]) -> [&'static str; 2] {
    let mut declared = Vec::new();
    let (mut depth, mut is_uniform) = (0, false);
    for token in tokens {
        match token.text() {
            "uniform" => is_uniform = true,
            "{" => depth += 1,
            "}" => depth -= 1,
            ";" if depth == 0 => is_uniform = false,
            name if is_uniform => declared.push(name),
            _ => {}
        }
    }
    let mut before = String::from(
        "precision highp float; precision highp int; precision highp sampler2D; precision highp samplerCube; precision highp sampler3D;",
    );
    for (ty, name, size) in SHADERTOY_INPUTS.iter().filter(|input| !declared.contains(&input.1)) {
        before += &format!("uniform {ty} {name}{size};");
    }
    let main = "layout(location = 0) out highp vec4 shadertoy_color;
        void main() {
            highp vec4 color = vec4(0.0, 0.0, 0.0, 1.0);
            mainImage(color, gl_FragCoord.xy);
            shadertoy_color = color;
        }";
    // Interning makes the text last, once for each set of inputs.
    [Token::intern(&before, Kind::Quoted).text(), if defines(tokens, "main") { "" } else { main }]
}

/// Checks the `#version` line, which [`preprocess`] has already acted on.
pub fn directive(checker: &mut Checker, tokens: &[Token]) -> Outcome<()> {
    let at = TokenRange::one(1.min(tokens.len() - 1));
    let Some((number, is_es)) = stated(tokens) else {
        let problem = Problem::error(at, "this is no version of GLSL");
        return checker.refuse(
            problem.help("there are 110 to 150, 330, 400 to 460, 100, and 300 es to 320 es"),
        );
    };
    let profile: Vec<&str> = tokens[2..].iter().map(|token| token.text()).collect();
    let is_right = match profile[..] {
        [] => !is_es || number == 100,
        ["es"] => is_es && number > 100,
        ["core" | "compatibility"] => !is_es && number >= 150,
        _ => false,
    };
    if !is_right {
        let problem = Problem::error(
            TokenRange::one(tokens.len() - 1),
            format!("this is not how version {number} is stated"),
        );
        return checker.refuse(problem.help(format!("write `{}`", version_line(number, is_es))));
    }
    match checker.dialect.stage {
        Some(Stage::Vertex | Stage::Fragment) | None => Ok(()),
        Some(stage) if number == 140 || !VULKAN.holds(&checker.dialect) => {
            let problem = Problem::error(at, format!("version {number} has no {stage} stage"));
            checker.refuse(problem.help(format!(
                "start the shader with `{}`",
                version_line(if is_es { 320 } else { 460 }, is_es)
            )))
        }
        Some(_) => Ok(()),
    }
}
