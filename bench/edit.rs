//! A leaf edit of the glTF workspace in memory, through the Rust API and through the C one.
//!
//! usage: GLTF=FOLDER cargo bench --workspace --bench edit

use std::ffi::CString;
use std::hint::black_box;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use shadekiln::Workspace;
use shadekiln_c::*;

const ROUNDS: usize = 41;
const FILE: &str = "src/brdf.glsl";
const LEAF: &str = "float GGX=GGXV+GGXL";

trait Api {
    fn edit(&self, text: &str);
    /// Builds everything or one variant, reads each output, and says how many there were.
    fn build(&self, all: bool) -> usize;
}

impl Api for Workspace {
    fn edit(&self, text: &str) {
        self.set_file(FILE, text);
    }

    fn build(&self, all: bool) -> usize {
        let outputs = match all {
            true => Workspace::build(self).unwrap().changed,
            false => self.variant("src/pbr.frag", &[("MATERIAL_SHEEN", "true")]).unwrap().outputs,
        };
        outputs.iter().filter(|output| !black_box(output.bytes()).is_empty()).count()
    }
}

impl Api for *mut KilnWorkspace {
    fn edit(&self, text: &str) {
        let path = CString::new(FILE).unwrap();
        unsafe { kiln_set_file(*self, path.as_ptr(), text.as_ptr().cast(), text.len()) };
    }

    fn build(&self, all: bool) -> usize {
        let value = KilnValue { axis: c"MATERIAL_SHEEN".as_ptr(), value: c"true".as_ptr() };
        let mut result = null_mut();
        unsafe {
            match all {
                true => kiln_build(*self, &mut result),
                false => kiln_variant(*self, c"src/pbr.frag".as_ptr(), &value, 1, &mut result),
            };
            let count = (0..)
                .map_while(|index| black_box(kiln_result_output(result, index).as_ref()))
                .count();
            kiln_result_free(result);
            count
        }
    }
}

fn main() {
    let root = std::env::var("GLTF").expect("GLTF names the folder that gltf_workspace.py wrote");
    let text = std::fs::read_to_string(format!("{root}/{FILE}")).unwrap();
    let mut handle = null_mut();
    unsafe { kiln_open(CString::new(&*root).unwrap().as_ptr(), null(), &mut handle) };
    let apis: [&dyn Api; 2] = [&Workspace::open(&root).unwrap(), &handle];
    assert!(apis.iter().all(|api| api.build(true) > 0));

    let mut edits = (1..).map(|n| text.replacen(LEAF, &format!("{LEAF}+{n}e-4"), 1));
    for (what, all) in [("one permutation", false), ("every permutation", true)] {
        let mut times: [Vec<Duration>; 2] = Default::default();
        for (round, edited) in edits.by_ref().take(ROUNDS).enumerate() {
            // They take turns at going first, so that neither has the warmer caches.
            for side in [round % 2, 1 - round % 2] {
                let start = Instant::now();
                apis[side].edit(&edited);
                assert!(apis[side].build(all) > 0);
                times[side].push(start.elapsed());
            }
        }
        let [rust, c] =
            times.map(|mut times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e3);
        println!(
            "leaf edit in memory, {what}: Rust {rust:.2} ms, C {c:.2} ms ({:.2} times)",
            c / rust
        );
    }
    unsafe { kiln_close(handle) };
}
