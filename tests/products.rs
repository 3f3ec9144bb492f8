//! `dxil`, `dxbc` and `metallib`, with scripts that stand in for the compilers. CI also runs the
//! real `dxc` and `fxc`.

use serde_json::Value;

use crate::support::{Folder, Run, SAMPLE};

/// Writes its flags and its input to the file after `-Fo`, `/Fo` or `-o`.
const STAND_IN: &str = r#"[ "$1" = --version ] && exit
while [ $# -gt 3 ]; do flags="$flags $1"; shift; done
grep -q 0.625 "$3" && echo "$3:4:2: error: no eighths" && exit 1
{ echo "$flags"; cat "$3"; } >"$2""#;

fn folder(targets: &str) -> Folder {
    let folder = Folder::new(&SAMPLE);
    folder.edit("workspace.toml", "\"spirv\", \"glsl\"", targets);
    folder.edit("workspace.toml", "FOG = ", "UNUSED = [false, true]\nFOG = ");
    folder.write("bin/readme", "");
    ["dxc", "fxc", "metal"]
        .iter()
        .for_each(|it| folder.write_script(&format!("bin/{it}"), STAND_IN));
    folder
}

fn kiln(folder: &Folder, arguments: &str) -> Run {
    let path = format!("{}:/usr/bin:/bin", folder.path("bin").display());
    Run::of(folder.command(arguments).env("PATH", path).env_remove("KILN_CHECK_CACHE"))
}

fn runs(folder: &Folder) -> Value {
    kiln(folder, "build --message-format json").expect(0).events().pop().unwrap()["ran"]["outside"]
        .take()
}

#[test]
fn each_is_our_text_compiled_with_its_profile() {
    let folder = folder("'hlsl', 'msl', 'dxil', 'dxbc', 'metallib'");
    assert_eq!(runs(&folder), 12);
    let read = |target, extension| {
        folder.read(&format!("build/{target}/src/main.frag.LEVEL-1.{extension}"))
    };
    let (hlsl, msl) = (read("hlsl", "hlsl"), read("msl", "metal"));
    assert_eq!(read("dxil", "dxil"), format!(" -T ps_6_0 -E main\n{hlsl}"));
    assert_eq!(read("dxbc", "dxbc"), format!(" /nologo /T ps_5_0 /E main\n{hlsl}"));
    assert_eq!(read("metallib", "metallib"), format!(" -x metal\n{msl}"));
}

#[test]
fn the_compiler_runs_once_for_each_distinct_text() {
    let folder = folder("'dxil'");
    assert_eq!([runs(&folder), runs(&folder)], [4, 0]);
    folder.edit("include/common.glsl", "float fog", "// Thick.\nfloat fog");
    assert_eq!(runs(&folder), 0);
    folder.edit("include/common.glsl", "0.25", "0.5");
    assert_eq!(runs(&folder), 2);
    folder.write_script("bin/dxc", &format!("{STAND_IN} # An upgrade."));
    assert_eq!(runs(&folder), 4);
    assert!(!folder.has("build/hlsl"));
}

#[test]
fn what_stops_the_compiler_is_a_diagnostic() {
    let folder = folder("'metallib'");
    let error = |arguments| kiln(&folder, arguments).expect(1).stderr;
    assert!(error("build --no-compilers").contains("this host runs none"));
    let compile = shadekiln::Compile::new("a.comp", shadekiln::Target::Dxil);
    let refused = compile.contents("#version 450\nvoid main() {}").run();
    assert!(refused.diagnostics[0].message.contains("this host runs none"));

    folder.edit("include/common.glsl", "0.25", "0.625");
    let refusal = error("build --message-format short");
    assert!(
        refusal.starts_with("src/main.frag: error")
            && refusal.contains("shader:4:2: error: no eighths")
    );
    folder.remove("bin/metal");
    assert!(error("build").contains("comes with Xcode"));
}
