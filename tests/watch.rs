//! `kiln watch` on real files. Whatever happens to them, it settles on what a clean build gives.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::Value;

use crate::support::{COMMON, Folder, MAIN, SAMPLE, frag};

const PATIENCE: Duration = Duration::from_secs(60);

struct Watch<'a> {
    folder: &'a Folder,
    child: Child,
    events: Receiver<Value>,
}

impl<'a> Watch<'a> {
    fn start(folder: &'a Folder, flags: &str) -> Watch<'a> {
        let mut command = folder.command(&format!("watch --message-format json {flags}"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, events) = mpsc::channel();
        std::thread::spawn(move || {
            lines
                .map_while(|line| serde_json::from_str(&line).ok())
                .try_for_each(|it| sender.send(it))
        });
        let watch = Watch { folder, child, events };
        assert_eq!(watch.next("finished")["ok"], true);
        watch
    }

    #[track_caller]
    fn next(&self, kind: &str) -> Value {
        loop {
            let event = self.events.recv_timeout(PATIENCE).expect("an event");
            if event["event"] == kind {
                return event;
            }
        }
    }

    #[cfg(target_os = "linux")]
    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    #[track_caller]
    fn fails(&self) {
        while self.next("finished")["ok"] == true {}
    }

    /// Waits for a build that leaves the outputs of a clean one.
    #[track_caller]
    fn settles(&self) {
        let clean = self.folder.clean();
        while self.next("finished")["ok"] == false || self.folder.tree("build") != clean {}
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn each_save_by_renaming_gives_one_event_and_other_files_none() {
    let folder = Folder::new(&SAMPLE);
    let watch = Watch::start(&folder, "");
    for (old, new, written, decoded) in [
        ("0.25", "0.5", 4, 1),
        ("float fog", "/**/ float fog", 0, 0),
        ("0.5", "0.5", 0, 0),
        ("0.5", "0.75", 4, 1),
    ] {
        folder.write("src/notes.txt", old);
        folder.edit("include/common.glsl", old, new);
        let finished = watch.next("finished");
        assert_eq!(
            (&finished["written"], &finished["ran"]["verify"]),
            (&written.into(), &decoded.into()),
            "{new}"
        );
    }
    folder.assert_clean();
}

#[test]
fn the_focus_comes_before_the_rest() {
    let folder = Folder::new(&SAMPLE);
    let watch = Watch::start(&folder, "--focus FOG,LEVEL=2");
    folder.edit("src/main.frag", "0.5", "0.75");
    assert_eq!(watch.next("focused")["outputs"][0]["permutation"], "FOG+LEVEL-2");
    assert_eq!(watch.next("finished")["written"], 8);
}

fn survives_everything(flags: &str) {
    let folder = Folder::new(&SAMPLE);
    folder.edit("workspace.toml", "src/*", "src/**/*");
    let watch = Watch::start(&folder, flags);

    folder.write("src/deep/er/new.frag", MAIN);
    watch.settles();
    fs::rename(folder.path("src/deep"), folder.path("src/moved")).unwrap();
    watch.settles();
    folder.write("src/common.glsl", COMMON.replace("0.25", "2.0"));
    watch.settles();
    fs::remove_file(folder.path("src/common.glsl")).unwrap();
    watch.settles();

    for density in ["3.0", "4.0"] {
        fs::remove_dir_all(folder.path("include")).unwrap();
        watch.fails();
        folder.write("include/common.glsl", COMMON.replace("0.25", density));
        watch.settles();
    }

    let text = MAIN.replace("0.5", "0.75");
    let mut half_written = fs::File::create(folder.path("src/main.frag")).unwrap();
    half_written.write_all(&text.as_bytes()[..200]).unwrap();
    watch.fails();
    half_written.write_all(&text.as_bytes()[200..]).unwrap();
    drop(half_written);
    watch.settles();

    let (config, good) = (folder.read("workspace.toml"), folder.tree("build"));
    folder.write("workspace.toml", "");
    watch.fails();
    assert!(folder.tree("build") == good);
    folder.write("workspace.toml", config.replace("[1, 2]", "[1, 2"));
    watch.fails();
    folder.edit("src/main.frag", "0.75", "0.875");
    folder.edit("workspace.toml", "[1, 2", "[3]");
    watch.settles();

    fs::remove_dir_all(folder.path("build")).unwrap();
    folder.edit("include/common.glsl", "4.0", "5.0");
    watch.settles();
}

#[test]
fn it_follows_folders_half_written_files_and_a_broken_workspace_file() {
    survives_everything("");
}

#[test]
fn polling_follows_the_same() {
    survives_everything("--poll");
}

#[test]
fn it_settles_after_a_switch_of_thousands_of_files() {
    let folder = Folder::new(&SAMPLE);
    let watch = Watch::start(&folder, "");
    fs::rename(folder.path("src"), folder.path("old")).unwrap();
    for n in 0..6000 {
        folder.write(&format!("src/asset{n}.txt"), "");
        if n % 1000 == 0 {
            folder.write(&format!("src/shader{n}.frag"), MAIN);
            folder.write("include/common.glsl", COMMON.replace("0.25", &format!("{n}.5")));
        }
    }
    watch.settles();
}

#[cfg(target_os = "linux")]
#[test]
fn it_finds_the_saves_that_an_overflowing_queue_dropped() {
    let folder = Folder::new(&SAMPLE);
    let watch = Watch::start(&folder, "");
    let room = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    watch.signal("STOP");
    // The system merges an event with the one before it, if they are the same.
    let mut noisy = ["src/a.log", "src/b.log"].map(|it| fs::File::create(folder.path(it)).unwrap());
    for n in 0..2 * room.trim().parse::<usize>().unwrap() {
        noisy[n % 2].write_all(b".").unwrap();
    }
    folder.edit("include/common.glsl", "0.25", "0.5");
    folder.write("src/new.frag", MAIN);
    watch.signal("CONT");
    watch.settles();
}

#[cfg(unix)]
#[test]
fn it_follows_its_root_when_that_is_made_again() {
    let folder = Folder::new(&SAMPLE);
    let watch = Watch::start(&folder, "--no-cache");
    fs::remove_dir_all(folder.path("")).unwrap();
    watch.fails();
    SAMPLE.iter().for_each(|(path, text)| folder.write(path, text.replace("0.25", "0.5")));
    watch.settles();
}

#[cfg(unix)]
#[test]
fn it_sees_includes_outside_the_root_and_behind_links() {
    let outside =
        Folder::new(&[("lib/common.glsl", "#include \"link.glsl\"\n"), ("one/a.glsl", COMMON)]);
    std::os::unix::fs::symlink("../one/a.glsl", outside.path("lib/link.glsl")).unwrap();
    let folder = Folder::new(&SAMPLE);
    folder.edit("workspace.toml", "\"include\"", &format!("{:?}", outside.path("lib")));
    let watch = Watch::start(&folder, "");
    outside.edit("one/a.glsl", "0.25", "0.5");
    watch.settles();
    fs::remove_dir_all(outside.path("one")).unwrap();
    watch.fails();
    outside.write("one/a.glsl", COMMON);
    watch.settles();
}

#[cfg(target_os = "linux")]
#[test]
fn it_sleeps_when_idle_and_ends_on_a_signal() {
    // The folders on the way to the root are watched, and other tests keep the usual one busy.
    let folder = Folder::new_in(env!("CARGO_TARGET_TMPDIR"), &SAMPLE);
    let mut watch = Watch::start(&folder, "");
    let switches = || {
        let threads = fs::read_dir(format!("/proc/{}/task", watch.child.id())).unwrap().flatten();
        let status =
            threads.map(|thread| fs::read_to_string(thread.path().join("status")).unwrap());
        status
            .flat_map(|text| {
                text.lines()
                    .filter(|line| line.contains("ctxt_switches"))
                    .map(String::from)
                    .collect::<Vec<_>>()
            })
            .collect::<Vec<_>>()
    };
    let is_asleep = |_| {
        let before = switches();
        std::thread::sleep(Duration::from_millis(400));
        before == switches()
    };
    assert!((0..50).any(is_asleep), "some thread keeps waking");
    // Not `INT`, which every process ignores that a shell has started in the background.
    watch.signal("TERM");
    watch.child.wait().unwrap();
    folder.assert_clean();
}

#[cfg(unix)]
#[test]
fn it_follows_a_link_above_an_absolute_include_folder() {
    let sdks = Folder::new(&[("one/inc/common.glsl", COMMON)]);
    sdks.write("two/inc/common.glsl", COMMON.replace("0.25", "0.5"));
    sdks.link("sdk", "one");
    let folder = Folder::new(&SAMPLE);
    folder.edit("workspace.toml", "\"include\"", &format!("{:?}", sdks.path("sdk/inc")));
    let watch = Watch::start(&folder, "");
    sdks.link("sdk", "two");
    watch.settles();
    sdks.edit("two/inc/common.glsl", "0.5", "0.75");
    watch.settles();
}

#[cfg(unix)]
#[test]
fn it_follows_a_root_that_is_moved_away_with_the_folder_above_it() {
    let outer = Folder::new(&[("game/readme", "")]);
    let folder = Folder::new_in(outer.path("game"), &SAMPLE);
    let watch = Watch::start(&folder, "");
    outer.rename("game", "old");
    watch.fails();
    SAMPLE.iter().for_each(|(path, text)| folder.write(path, text.replace("0.25", "0.5")));
    watch.settles();
}

#[test]
fn it_mends_what_a_build_with_another_profile_wrote() {
    let config = "workspace = { targets = ['glsl'], defines.K = 1.0 }
        shader = [{ path = '*.frag' }]
        profile.release.defines.K = 2.0";
    let shader = frag("K", "");
    let folder =
        Folder::new(&[("workspace.toml", config), ("a.frag", &shader), ("b.frag", &shader)]);
    let watch = Watch::start(&folder, "");
    folder.build("--profile release");
    folder.write("a.frag", frag("K * 3.0", ""));
    watch.settles();
}

#[test]
fn it_does_not_take_its_own_outputs_for_sources() {
    let config = "workspace = { out = '.', targets = ['wgsl'] }
        shader = [{ path = 'wgsl/**/*.wgsl' }]";
    let source = "@compute @workgroup_size(1) fn main() {}";
    let folder = Folder::new(&[("workspace.toml", config), ("wgsl/a.wgsl", source)]);
    let watch = Watch::start(&folder, "--no-cache");
    folder.edit("wgsl/a.wgsl", "1", "2");
    assert_eq!(watch.next("finished")["units"], 1);
    drop(watch);
    assert_eq!(folder.build("")["units"], 1);
    assert_eq!(folder.tree("wgsl").len(), 2);
}

#[test]
fn writing_outputs_with_the_extension_of_a_source_starts_no_build() {
    let config = "workspace.targets = ['glsl']\nshader = [{ path = '**/*.glsl' }]";
    let folder = Folder::new(&[("workspace.toml", config), ("a.frag.glsl", &frag("1.5", ""))]);
    let watch = Watch::start(&folder, "");
    for (old, new) in [("1.5", "2.5"), ("2.5", "3.5")] {
        // A needless build would come in this time, and be taken for that of the edit.
        std::thread::sleep(Duration::from_millis(200));
        folder.edit("a.frag.glsl", old, new);
        assert_eq!(watch.next("finished")["written"], 1);
    }
}
