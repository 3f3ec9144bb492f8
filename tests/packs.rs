//! `--pack`, and host headers that embed the code.

use shadekiln_pack::Pack;

use crate::support::{Folder, Run, SAMPLE};

fn pack(folder: &Folder) -> Vec<u8> {
    std::fs::read(folder.path("game/shaders.pack")).unwrap()
}

#[test]
fn a_pack_holds_every_output_with_its_reflection_and_each_distinct_one_once() {
    let folder = Folder::new(&SAMPLE);
    folder.build("--pack game/shaders.pack");
    let small = pack(&folder);
    folder.edit("workspace.toml", "FOG = ", "UNUSED = [false, true]\nFOG = ");
    folder.edit("workspace.toml", "[workspace]", "[workspace]\npack = 'game/shaders.pack'");
    folder.build("");
    let (file, outputs) = (pack(&folder), folder.tree("build"));
    assert!(file.len() < small.len() + 12 * 80);

    let manifest: serde_json::Value = serde_json::from_slice(&outputs["manifest.json"]).unwrap();
    let (pack, listed) = (Pack::open(&file).unwrap(), manifest["outputs"].as_array().unwrap());
    assert_eq!((pack.entries().count(), listed.len()), (24, 24));
    for output in listed {
        let [source, permutation, target, path] =
            ["source", "permutation", "target", "path"].map(|key| output[key].as_str().unwrap());
        assert!(pack.find(source, permutation, target).next().unwrap().bytes == outputs[path]);
    }
}

#[test]
fn a_pack_is_the_same_anywhere_and_outlasts_a_failed_build() {
    let (first, second) = (Folder::new(&SAMPLE), Folder::new(&SAMPLE));
    first.build("--pack game/shaders.pack -j 1 --no-cache");
    second.build("--pack game/shaders.pack --out elsewhere");
    second.edit("src/main.frag", "fog(depth)", "fog(typo)");
    second.edit("src/main.frag", "0.5", "0.75");
    second.kiln("build --pack game/shaders.pack").expect(1);
    assert!(pack(&first) == pack(&second));
    assert!(first.kiln("build --pack src/main.frag").expect(1).stderr.contains("is no pack"));
}

#[test]
fn a_header_can_embed_the_code() {
    let folder = Folder::new(&SAMPLE);
    folder.edit(
        "workspace.toml",
        "\"glsl\"]",
        "'glsl', 'c']\ntarget.c = { embed = true, prefix = 'sky' }",
    );
    folder.build("");
    folder.edit("src/main.frag", "0.5", "0.75");
    folder.build("");
    let program = "#include <stdio.h>\n#include \"build/c/src/main.frag.LEVEL-1.h\"
        int main(void) {
            fwrite(SKY_SPIRV_CODE, 1, SKY_SPIRV_CODE_SIZE, stdout);
            fputs((const char *)SKY_GLSL_CODE, stdout);
        }";
    folder.write("main.c", program);
    let mut compile = std::process::Command::new("cc");
    Run::of(
        compile.args(["-Wall", "-Werror", "main.c", "-o", "main"]).current_dir(folder.path("")),
    )
    .expect(0);
    let printed = std::process::Command::new(folder.path("main")).output().unwrap().stdout;
    let outputs = folder.tree("build");
    let expected = ["spirv/src/main.frag.LEVEL-1.spv", "glsl/src/main.frag.LEVEL-1.glsl"];
    assert!(printed == expected.map(|path| &outputs[path][..]).concat());
}
