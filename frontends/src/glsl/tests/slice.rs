use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use fastrand::Rng;

use super::generated::damage;
use super::*;
use crate::spirv::split;

const SHADER: &str = "
struct Light { vec3 colour; float range; };
const int COUNT = 2;
layout(constant_id = 3) const float GAIN = 1.5;
uniform Light lights[COUNT];
uniform float unused_uniform;
uniform sampler2D unused_map, map;
layout(binding = 4) uniform Frame { float time; };
in vec2 uv;
out vec4 result;
float late(float x);
float square(float x) { return x * x; }
vec3 square(vec3 v) { return vec3(square(v.x)); }
float start = square(time);
Light pick(int index) { return lights[index]; }
void write_depth(inout float z) { gl_FragDepth = z; }
float never_called() { return gl_FragCoord.x + dFdxFine(uv.x); }
void main() {
    float z = late(start);
    write_depth(z);
    result = texture(map, uv) * vec4(square(pick(1).colour), GAIN);
}
float late(float x) { return x * 0.25; }
";

/// Memoizes slices, and notes the names of those that it had to compile.
#[derive(Default)]
pub(super) struct Compiler {
    parts: RefCell<HashMap<Slice, Option<Rc<Part>>>>,
    pub ran: RefCell<Vec<&'static str>>,
    /// That of a passage, if functions are to be cut.
    length: Option<usize>,
    pub spliced: RefCell<Vec<&'static str>>,
}

impl Compiler {
    pub fn in_passages(length: usize) -> Compiler {
        Compiler { length: Some(length), ..Compiler::default() }
    }

    fn part(&self, slice: Slice) -> Option<Rc<Part>> {
        if let Some(part) = self.parts.borrow().get(&slice) {
            return part.clone();
        }
        let spliced = self.length.and_then(|it| compile_passages(&slice, it, |it| self.part(it)));
        if spliced.is_some() { &self.spliced } else { &self.ran }.borrow_mut().push(slice.name());
        let part = spliced.or_else(|| Part::new(&slice, &glslang::run(&slice.request())));
        self.parts.borrow_mut().entry(slice).or_insert(part.map(Rc::new)).clone()
    }

    /// If the unit can be sliced, asserts that this gives what the whole unit does.
    pub fn check(&self, project: &Project) -> Result<(), Whole> {
        let (unit, text) = (project.unit(), &project.files[0].1);
        let sliced =
            compile_sliced(&unit, self.length.unwrap_or(PASSAGE_LENGTH), |slice| self.part(slice))?;
        let response = glslang::run(&unit.request());
        let map = project.map();
        assert_eq!(
            map.diagnostics(&sliced.messages),
            map.diagnostics(&response.messages),
            "{text}"
        );
        assert_eq!(sliced.module.is_some(), response.words.is_some(), "{text}");
        let Some(((interface, parts), words)) = sliced.module.zip(response.words) else {
            return Ok(());
        };
        let mut whole = split(&words).unwrap();
        arrange(&unit, &mut whole.interface);
        assert!(interface == whole.interface, "{text}");
        let functions: Vec<_> = parts.iter().flat_map(|part| part.function.clone()).collect();
        assert!(functions == whole.functions, "{text}");
        Ok(())
    }
}

#[test]
fn slices_give_what_the_whole_unit_does() {
    assert_eq!(Compiler::default().check(&Project::new(SHADER)), Ok(()));
}

#[test]
fn globals_that_a_function_uses_without_naming_them_are_in_its_slice() {
    let mut project = Project::raw(
        "#version 460\n#extension GL_EXT_ray_tracing : require
        layout(location = 2) callableDataEXT float data;
        void launch() { executeCallableEXT(0, 2); } void main() { launch(); }",
    );
    (project.options.stage, project.options.env) = (Stage::RayGen, Env::Vulkan(2));
    assert_eq!(Compiler::default().check(&project), Ok(()));
}

#[test]
fn declarations_that_mark_other_variables_are_in_every_slice() {
    let mut project = Project::raw(
        "#version 460\n#extension GL_EXT_shared_memory_block : require
        shared A { int a; }; shared B { int b; }; void f() { a = 1; } void main() { f(); b = 2; }",
    );
    (project.options.stage, project.options.env) = (Stage::Compute, Env::Vulkan(2));
    assert_eq!(Compiler::default().check(&project), Ok(()));
    let mut project = Project::new(
        "layout(xfb_offset = 0) out float x; void f() { gl_PointSize = 1.0; } void main() { f(); }",
    );
    project.options.stage = Stage::Vertex;
    assert_eq!(Compiler::default().check(&project), Ok(()));
}

#[test]
fn a_built_in_with_two_names_is_one_variable() {
    let mut project = Project::raw(
        "#version 460\n#extension GL_EXT_ray_tracing : require
        void f() { mat3x4 a = gl_ObjectToWorld3x4EXT; } void main() { f(); mat4x3 b = gl_ObjectToWorldEXT; }",
    );
    (project.options.stage, project.options.env) = (Stage::RayAnyHit, Env::Vulkan(2));
    assert_eq!(Compiler::default().check(&project), Err(Whole::Disagreement));
}

#[test]
fn local_ray_queries_of_one_name_stay_apart() {
    let project = Project::raw(
        "#version 460\n#extension GL_EXT_ray_query : require
        void f() { rayQueryEXT query; rayQueryProceedEXT(query); }
        void main() { rayQueryEXT query; f(); rayQueryProceedEXT(query); }",
    );
    assert_eq!(Compiler::default().check(&project), Err(Whole::Disagreement));
}

#[test]
fn bindless_arrays_are_sliced() {
    let project = Project::new(
        "#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform sampler2D maps[]; flat in int index; out vec4 colour;
        vec4 fetch() { return texture(maps[nonuniformEXT(index)], vec2(0)); }
        void main() { colour = fetch(); }",
    );
    assert_eq!(Compiler::default().check(&project), Ok(()));
}

#[test]
fn an_edit_compiles_only_the_slices_that_it_touches() {
    let compiler = Compiler::default();
    compiler.check(&Project::new(SHADER)).unwrap();
    for (old, new, expected) in [
        ("0.25", "0.5", &["late"][..]),
        ("x * x", "x * x + 1.0", &["square"]),
        ("float range;", "float range, fade;", &["main", "pick"]),
        ("float unused_uniform", "int unused_uniform", &["unused_uniform"]),
        ("float z =", "/* moved */\n\nfloat z =", &[]),
    ] {
        compiler.ran.take();
        compiler.check(&Project::new(&SHADER.replace(old, new))).unwrap();
        compiler.ran.borrow_mut().sort();
        assert_eq!(compiler.ran.take(), expected, "{new}");
    }
}

#[test]
fn typos_are_settled_without_the_whole_unit() {
    for (old, new) in [("x * x", "x * y"), ("dFdxFine", "dFdxFin"), ("0.25;", "0.25")] {
        let project = Project::new(&SHADER.replace(old, new));
        assert_eq!(Compiler::default().check(&project), Ok(()));
        assert!(project.only_error().is_error());
    }
}

#[test]
fn warnings_come_once_and_at_the_same_place() {
    let project = Project::new(&format!("#extension GL_unknown : enable\nfloat a__b;{SHADER}"));
    assert_eq!(Compiler::default().check(&project), Ok(()));
    assert_eq!(project.diagnostics().len(), 2);
}

#[test]
fn what_slices_cannot_settle_is_left_to_the_whole_unit() {
    for (source, reason) in [
        ("precise float p; void f() { p = 1.0; } void main() { f(); }", Whole::Entangled),
        ("void g(int); void g() {} void f() { g(1); } void main() {}", Whole::Entangled),
        ("void f() {\n#extension GL_EXT_ray_query : enable\n} void main() {}", Whole::Entangled),
        (
            "float a[]; void f() { a[5] = 1.0; } void main() { a[1] = 1.0; f(); }",
            Whole::Disagreement,
        ),
        ("void f(double d) {} void f(float x) {} void main() { f(1.0); }", Whole::Disagreement),
        ("void uncalled() { int a = 1.5; } void main() {}", Whole::SliceFailed),
        ("void f(mat2 a) {} void f(mat2x2 b) {} void main() {}", Whole::SliceFailed),
        ("struct S { int a; } f() { S s; return s; } void main() { S s; }", Whole::SliceFailed),
        ("int twice; void f() {} int twice; void main() {}", Whole::SliceFailed),
        ("int f; void f() {} void main() {}", Whole::SliceFailed),
        (
            "uniform B { int a; } x; uniform B { int b; } y; void f() {} void main() {}",
            Whole::SliceFailed,
        ),
        (
            "layout(location=0) in float a; void f() {} layout(location=0) in float b; void main() {}",
            Whole::SliceFailed,
        ),
    ] {
        assert_eq!(Compiler::default().check(&Project::new(source)), Err(reason), "{source}");
    }
}

#[test]
fn a_damaged_shader_is_never_sliced_into_something_else() {
    let (compiler, mut sliced) = (Compiler::default(), 0);
    for seed in 0..1500 {
        let project = Project::new(&damage(&mut Rng::with_seed(seed), SHADER));
        if project.preprocess().unit.is_some() {
            sliced += usize::from(compiler.check(&project).is_ok());
        }
    }
    assert!(sliced > 10, "only {sliced} were settled");
}
