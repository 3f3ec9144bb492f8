//! Outside compilers. `kiln compile` stands in for one, since it has the same manners.

use shadekiln::Builder;

use crate::support::{Folder, KILN, SAMPLE, frag};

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
    assert_eq!(
        edit("0.5", "oops").diagnostics[0].labels[0].to_string(),
        "include/common.glsl:5:17"
    );
    assert!(edit("oops", "0.75").ok);
}

#[cfg(unix)]
#[test]
fn its_version_is_in_the_cache_key() {
    let folder = folder();
    folder.edit("workspace.toml", "extensions", "version = ['cat', 'version.txt']\nextensions");
    let runs = ["1.0", "1.0", "1.1"].map(|version| {
        folder.write("version.txt", version);
        folder.counted_build("")["ran"]["outside"].as_u64().unwrap()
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

/// A workspace of `s/a.frag`, which gives `K` from `inc/k.h`. `program` is the start of a command.
fn with_command(program: &str, more: &str) -> Folder {
    let config = format!(
        "workspace = {{ targets = ['glsl'], include = ['inc'] }}
        shader = [{{ path = 's/a.frag' }}]
        [compilers.frag]
        command = [{program}, '{{input}}', '-t', 'spirv', '-o', '{{output}}', '-I{{include}}',
                   '--message-format', 'short', {more}]"
    );
    let shader = frag("K", "#include \"k.h\"");
    Folder::new(&[("workspace.toml", &config), ("s/a.frag", &shader), ("inc/k.h", "#define K 1.5")])
}

#[track_caller]
fn assert_gives(folder: &Folder, value: &str, runs: u64) {
    assert_eq!(folder.counted_build("")["ran"]["outside"], runs);
    assert!(folder.read("build/glsl/s/a.frag.glsl").contains(value));
}

#[test]
fn an_edited_or_shadowed_header_is_seen_with_a_depfile_or_without() {
    for depfile in ["", "'--depfile', '{depfile}'"] {
        let folder = with_command(&format!("'{KILN}', 'compile'"), depfile);
        assert_gives(&folder, "1.5", 1);
        assert_gives(&folder, "1.5", 0);
        folder.write("inc/k.h", "#define K 2.5");
        assert_gives(&folder, "2.5", 1);
        folder.write("s/k.h", "#define K 3.5");
        assert_gives(&folder, "3.5", 1);
    }
}

#[cfg(unix)]
#[test]
fn a_header_that_only_the_compiler_can_find_is_never_taken_from_the_cache() {
    let folder = with_command("'./cc', 'compile'", "");
    folder.write_script("cc", &format!("[ $1 = --version ] || exec '{KILN}' \"$@\" -I secret"));
    folder.rename("inc", "secret");
    assert_gives(&folder, "1.5", 1);
    folder.write("secret/k.h", "#define K 2.5");
    assert_gives(&folder, "2.5", 1);
}

#[cfg(unix)]
#[test]
fn the_program_and_the_script_that_it_runs_are_in_the_key() {
    for program in ["'./cc.sh'", "'sh', 'cc.sh'"] {
        let folder = with_command(program, "");
        folder.edit("workspace.toml", "command", "version = ['true']\ncommand");
        folder.write("inc/k.h", "// It comes from the script.");
        for (value, runs) in [("1.5", 1), ("1.5", 0), ("2.5", 1)] {
            folder.write_script("cc.sh", &format!("exec '{KILN}' compile -DK={value} \"$@\""));
            assert_gives(&folder, value, runs);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_timeout_is_not_remembered() {
    let folder = with_command("'./cc'", "");
    folder.edit("workspace.toml", "command", "version = ['true']\ntimeout_s = 5\ncommand");
    let script = format!("[ -e slow ] && exec sleep 60\nexec '{KILN}' compile \"$@\"");
    folder.write_script("cc", &script);
    folder.write("slow", "");
    let builder = Builder::on_disk(folder.path("")).allow_compilers(true).cache(true);
    let workspace = builder.open().unwrap();
    assert!(workspace.build().unwrap().diagnostics[0].message.contains("time limit"));
    folder.remove("slow");
    assert!(workspace.build().unwrap().ok);
}

#[test]
fn a_missing_header_is_a_diagnostic_at_its_line_until_it_is_made() {
    let folder = with_command(&format!("'{KILN}', 'compile'"), "'--depfile', '{depfile}'");
    folder.remove("inc/k.h");
    let workspace = Builder::on_disk(folder.path("")).allow_compilers(true).open().unwrap();
    assert_eq!(workspace.build().unwrap().diagnostics[0].labels[0].to_string(), "s/a.frag:2:10");
    folder.write("inc/k.h", "#define K 2.5");
    workspace.file_changed("inc/k.h");
    assert!(workspace.build().unwrap().ok);
    workspace.set_file("inc/k.h", "#define K 3.5");
    assert!(workspace.build().unwrap().diagnostics[0].message.contains("unsaved text"));
}
