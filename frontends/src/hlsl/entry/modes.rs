//! The execution modes that an entry function's attributes stand for.

use shadekiln_ir::{Const, Operand, Stage};
use spirv::ExecutionMode::{self, *};

use super::stage_name;
use crate::clike::check::Checker;
use crate::clike::entity::Signature;
use crate::clike::problem::{Anchor, Outcome, Problem};
use crate::clike::qualifiers::Setting;
use crate::clike::types::ObjectKind;

pub type Modes = Vec<(ExecutionMode, Vec<Operand>)>;

/// The attributes of a pixel shader that are one mode each.
const PIXEL: [(&str, ExecutionMode); 10] = [
    ("earlydepthstencil", EarlyFragmentTests),
    ("vk::post_depth_coverage", PostDepthCoverage),
    ("vk::early_and_late_tests", EarlyAndLateFragmentTestsAMD),
    ("vk::depth_unchanged", DepthUnchanged),
    ("vk::stencil_ref_unchanged_front", StencilRefUnchangedFrontAMD),
    ("vk::stencil_ref_greater_equal_front", StencilRefGreaterFrontAMD),
    ("vk::stencil_ref_less_equal_front", StencilRefLessFrontAMD),
    ("vk::stencil_ref_unchanged_back", StencilRefUnchangedBackAMD),
    ("vk::stencil_ref_greater_equal_back", StencilRefGreaterBackAMD),
    ("vk::stencil_ref_less_equal_back", StencilRefLessBackAMD),
];

/// What a geometry shader's input may be, with its vertices.
pub const PRIMITIVES: [(&str, ExecutionMode, u32); 5] = [
    ("point", InputPoints, 1),
    ("line", InputLines, 2),
    ("triangle", Triangles, 3),
    ("lineadj", InputLinesAdjacency, 4),
    ("triangleadj", InputTrianglesAdjacency, 6),
];

pub struct Attributes<'a> {
    pub checker: &'a mut Checker,
    pub signature: &'a Signature,
    pub stage: Stage,
}

impl Attributes<'_> {
    fn fail<T>(&mut self, what: String) -> Outcome<T> {
        let name = self.signature.name;
        self.checker.refuse(Problem::error(
            Anchor::Declaration(name),
            format!("the {} shader `{name}` needs {what}", stage_name(self.stage)),
        ))
    }

    pub fn number(&mut self, name: &str, most: u32) -> Outcome<u32> {
        match self.signature.qualifiers.number(name) {
            Some(number) if (1..=most).contains(&number) => Ok(number),
            _ => self.fail(format!("`[{name}(…)]`, with a number from 1 to {most}")),
        }
    }

    fn choice(&mut self, name: &str, choices: &[(&str, ExecutionMode)]) -> Outcome<ExecutionMode> {
        let given = self.signature.qualifiers.text(name);
        match choices
            .iter()
            .find(|choice| given.is_some_and(|given| given.eq_ignore_ascii_case(choice.0)))
        {
            Some(choice) => Ok(choice.1),
            None => self.fail(format!(
                "`[{name}(…)]`, with one of: {}",
                choices.iter().map(|it| format!("\"{}\"", it.0)).collect::<Vec<_>>().join(", ")
            )),
        }
    }

    /// The length of the array that has this keyword.
    fn length_of(&self, keyword: &str) -> Option<u32> {
        let parameter =
            self.signature.parameters.iter().find(|parameter| parameter.qualifiers.has(keyword))?;
        Some(parameter.ty.as_array()?.length.count())
    }

    pub fn workgroup_size(&mut self) -> Outcome<Option<[Const; 3]>> {
        if !matches!(self.stage, Stage::Compute | Stage::Task | Stage::Mesh) {
            return Ok(None);
        }
        let side = |setting: &Setting| match setting {
            Setting::Number(number @ 1..) => Some(Const::u32(*number)),
            Setting::Constant(constant) => Some(constant.clone()),
            _ => None,
        };
        let sides = self
            .signature
            .qualifiers
            .get("numthreads")
            .and_then(|sides| sides.iter().map(side).collect::<Option<Vec<_>>>());
        match sides.and_then(|sides| sides.try_into().ok()) {
            Some(sides) => Ok(Some(sides)),
            None => self.fail("`[numthreads(x, y, z)]`, with no side of zero".into()),
        }
    }

    pub fn modes(&mut self) -> Outcome<Modes> {
        let (mut plain, mut numbered) = (Vec::new(), Vec::new());
        let qualifiers = &self.signature.qualifiers;
        if matches!(self.stage, Stage::TessControl | Stage::TessEval) {
            plain.push(
                self.choice(
                    "domain",
                    &[("tri", Triangles), ("quad", Quads), ("isoline", Isolines)],
                )?,
            );
        }
        match self.stage {
            Stage::Fragment => {
                plain.push(OriginUpperLeft);
                plain.extend(PIXEL.iter().filter(|row| qualifiers.has(row.0)).map(|row| row.1));
                if plain.contains(&PostDepthCoverage) && !plain.contains(&EarlyFragmentTests) {
                    plain.push(EarlyFragmentTests);
                }
            }
            Stage::TessControl => {
                let spacings = [
                    ("integer", SpacingEqual),
                    ("fractional_even", SpacingFractionalEven),
                    ("fractional_odd", SpacingFractionalOdd),
                ];
                plain.push(self.choice("partitioning", &spacings)?);
                let orders = [
                    ("triangle_cw", VertexOrderCw),
                    ("triangle_ccw", VertexOrderCcw),
                    ("point", PointMode),
                    ("line", Isolines),
                ];
                plain.extend(
                    Some(self.choice("outputtopology", &orders)?).filter(|mode| *mode != Isolines),
                );
                numbered.push((OutputVertices, self.number("outputcontrolpoints", 32)?));
            }
            Stage::Geometry => {
                let Some((_, input, _)) =
                    PRIMITIVES.iter().find(|row| self.length_of(row.0) == Some(row.2))
                else {
                    return self.fail("an input such as `triangle Vertex vertices[3]`, with as many vertices as its primitive has".into());
                };
                let stream = self
                    .signature
                    .parameters
                    .iter()
                    .find_map(|parameter| parameter.ty.as_object().map(|object| object.kind));
                let output = match stream {
                    Some(ObjectKind::Stream { vertices: 2 }) => OutputLineStrip,
                    Some(ObjectKind::Stream { vertices: 3 }) => OutputTriangleStrip,
                    _ => OutputPoints,
                };
                plain.extend([*input, output]);
                numbered.extend([
                    (OutputVertices, self.number("maxvertexcount", 1024)?),
                    (Invocations, qualifiers.number("instance").unwrap_or(1).max(1)),
                ]);
            }
            Stage::Mesh => {
                plain.push(self.choice(
                    "outputtopology",
                    &[
                        ("triangle", OutputTrianglesEXT),
                        ("line", OutputLinesEXT),
                        ("point", OutputPoints),
                    ],
                )?);
                numbered.extend([
                    (OutputVertices, self.length_of("vertices").unwrap_or(1)),
                    (OutputPrimitivesEXT, self.length_of("indices").unwrap_or(1)),
                ]);
            }
            _ => {}
        }
        let numbered =
            numbered.into_iter().map(|(mode, number)| (mode, vec![Operand::Imm(number)]));
        Ok(plain.into_iter().map(|mode| (mode, Vec::new())).chain(numbered).collect())
    }
}
