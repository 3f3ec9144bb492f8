//! Outside compilers. `kiln compile` stands in for one, since it has the same manners.

use shadekiln::Builder;

use crate::support::{Folder, KILN, SAMPLE};

fn folder() -> Folder {
    let folder = Folder::new(&SAMPLE);
    let table = format!(
        "[compilers.other]
        extensions = ['frag']
        command = ['{KILN}', 'compile', '{{input}}', '-t', 'spirv', '-o', '{{output}}', '--depfile', '{{depfile}}',
                   '-D{{define}}', '-I{{include}}', '--stage', '{{stage}}', '--message-format', 'short']
        [[shader]]"
    );
    folder.edit("workspace.toml", "[[shader]]", &table);
    folder.edit("workspace.toml", "[1, 2]", "[1]");
    folder
}

#[test]
fn the_library_runs_no_program_unless_the_host_allows_it() {
    let folder = folder();
    let build = Builder::on_disk(folder.path("")).open().unwrap().build().unwrap();
    assert!(
        build.diagnostics[0].message.contains("this host runs none")
            && build.ran("outside").is_empty()
    );
    folder.kiln("build --no-compilers").expect(1);
}

#[test]
fn its_output_joins_the_per_function_path_and_its_depfile_is_followed() {
    let folder = folder();
    let workspace = Builder::on_disk(folder.path("")).allow_compilers(true).open().unwrap();
    assert_eq!(workspace.build().unwrap().changed.len(), 4);
    let edit = |old, new| {
        folder.edit("include/common.glsl", old, new);
        workspace.file_changed("include/common.glsl");
        workspace.build().unwrap()
    };
    let build = edit("0.25", "0.5");
    assert_eq!(
        (build.ran("decode"), build.ran("outside").len(), build.changed.len()),
        (vec!["fog"], 2, 2)
    );
    assert_eq!(edit("0.5", "oops").diagnostics[0].labels[0].to_string(), "include/common.glsl:5:5");
    assert!(edit("oops", "0.75").ok);
}

#[cfg(unix)]
#[test]
fn its_version_is_in_the_cache_key() {
    let folder = folder();
    folder.edit("workspace.toml", "extensions", "version = ['cat', 'version.txt']\nextensions");
    let runs = ["1.0", "1.0", "1.1"].map(|version| {
        folder.write("version.txt", version);
        folder.build("")["ran"]["outside"].as_u64().unwrap()
    });
    assert_eq!(runs, [2, 0, 2]);
}

#[cfg(unix)]
#[test]
fn it_has_a_time_limit_and_no_shell() {
    let config = "[compilers.slow]\nextensions = ['x']\ntimeout_s = 1\nversion = ['true']
        command = ['tail', '-f', '{input}', '{output}']\n[[shader]]\npath = '*.x'";
    let folder = Folder::new(&[("workspace.toml", config), ("$(touch made); a.x", "text")]);
    assert!(folder.kiln("build").expect(1).stderr.contains("time limit of 1 s"));
    assert!(!folder.path("made").exists());
}
