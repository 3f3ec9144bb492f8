//! Hull and domain shaders.
//!
//! A control shader is one program, and a hull shader two. So `main` runs it for one control point,
//! and the patch's function runs it again for each, keeping what it writes for the whole patch.

use shadekiln_ir::{Access, EntryPoint, Global, Inst, Result, Root, Stage, Type, layout};
use spirv::{BuiltIn, ExecutionMode as Mode, StorageClass};

use super::Writer;
use super::entry::Head;
use super::link::Unit;
use super::signature::{Field, Rate, select};
use crate::text::{Expr, Index, Pointer, Section, Site};

struct Domain {
    name: &'static str,
    /// How many outer and inner levels it has.
    levels: [u32; 2],
    coordinates: u32,
}

const LEVELS: [(BuiltIn, &str, &str); 2] = [
    (BuiltIn::TessLevelOuter, "outer_g1", "SV_TessFactor"),
    (BuiltIn::TessLevelInner, "inner_g1", "SV_InsideTessFactor"),
];

/// What GLSL gives as the length of an input array that states none.
const MAX_PATCH: u32 = 32;

fn is_of_vertex(global: &Global) -> bool {
    let is_level =
        matches!(global.builtin(), Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner));
    global.is_per_vertex_array(Stage::TessControl) && !is_level
}

impl Writer<'_, '_> {
    /// A barrier can be dropped if the vertices are written before it and the patch only after.
    pub(super) fn patch_barrier(&mut self, site: &Site) -> Result<()> {
        let insts = &self.function.body().insts;
        let at = insts.iter().position(|inst| std::ptr::eq(inst, site.inst));
        let is_sound = at
            .filter(|_| self.plan().entry.as_ref() == Some(&self.function.symbol))
            .is_some_and(|at| {
                let reads_patch = |global: &Global, access: Access| {
                    !is_of_vertex(global) && access.contains(Access::READ)
                };
                let writes_vertex = |global: &Global, access: Access| {
                    is_of_vertex(global) && access.contains(Access::WRITE)
                };
                !self.touches_output(&insts[at..], &writes_vertex)
                    && !self.touches_output(&insts[at..], &reads_patch)
                    || !self.touches_output(&insts[at..], &writes_vertex)
                        && !self.touches_output(&insts[..at], &|it, _| !is_of_vertex(it))
            });
        if is_sound {
            Ok(())
        } else {
            Err(self.unsupported(
                "a barrier that does not divide a control shader into its vertices and its patch",
            ))
        }
    }

    fn touches_output(&self, insts: &[Inst], test: &dyn Fn(&Global, Access) -> bool) -> bool {
        let test =
            |global: &Global, access| global.class == StorageClass::Output && test(global, access);
        insts.iter().any(|inst| {
            let callee = inst.callee().and_then(|callee| self.callees.get(callee));
            let operand = |(at, operand)| matches!(self.roots().root(operand), Root::Global(it) if test(&it, inst.op.access(at)));
            callee.is_some_and(|callee| callee.globals.iter().any(|it| test(&it.global, it.access)))
                || inst.operands.iter().enumerate().any(operand)
                || inst.regions.iter().any(|region| self.touches_output(&region.insts, &test))
        })
    }

    fn domain(&self, point: &EntryPoint) -> Result<Domain> {
        let (name, levels, coordinates) = match () {
            () if point.has(Mode::Triangles) => ("tri", [3, 1], 3),
            () if point.has(Mode::Quads) => ("quad", [4, 2], 2),
            () if point.has(Mode::Isolines) => ("isoline", [2, 0], 2),
            () => {
                return Err(
                    self.unsupported("a tessellation stage that leaves its domain to the other")
                );
            }
        };
        Ok(Domain { name, levels, coordinates })
    }

    fn patch_struct(&mut self, domain: &Domain, fields: &[&Field]) -> Result<String> {
        let levels = LEVELS.iter().zip(domain.levels).filter(|(_, count)| *count > 0);
        let levels = levels
            .map(|((_, name, semantic), count)| format!("float {name}[{count}] : {semantic}"));
        self.signature_struct("Patch", fields, levels.collect())
            .map(|_| self.linked("Patch").to_string())
    }

    /// The variable and the field of each level that the entry point uses.
    fn levels(unit: &Unit, domain: &Domain, patch: &Expr) -> Vec<(Pointer, Expr)> {
        let mut levels = Vec::new();
        for ((builtin, name, _), count) in LEVELS.into_iter().zip(domain.levels) {
            if let Some(global) = unit.builtin(builtin) {
                let level = |at| {
                    (
                        Pointer::of(global).step(Index::Constant(at)),
                        patch.clone().dot(name).index(at),
                    )
                };
                levels.extend((0..count.min(layout::default_length(&global.content))).map(level));
            }
        }
        levels
    }

    /// How many control points come in. Where the source does not say, a macro does.
    fn patch_size(&mut self, unit: &Unit, usual: u32) -> Expr {
        let stage = self.plan().stage;
        let arrays = unit.stage_variables().into_iter().map(|(it, _)| &it.global);
        let mut arrays = arrays.filter(|it| {
            it.class == StorageClass::Input && it.is_per_vertex_array(stage) && is_of_vertex(it)
        });
        let stated = arrays
            .next()
            .map(|it| layout::default_length(&it.content))
            .filter(|it| *it != MAX_PATCH);
        let stated = unit
            .entry
            .point
            .word(Mode::OutputVertices)
            .filter(|_| stage == Stage::TessEval)
            .or(stated);
        stated.map(Expr::atom).unwrap_or_else(|| {
            let name = self.linked("PATCH_VERTICES");
            self.writer.define(
                name,
                Section::Types,
                &format!("#ifndef {name}\n#define {name} {usual}\n#endif"),
            );
            name.expr()
        })
    }

    pub(super) fn domain_main(&mut self, unit: &Unit, fields: &[Field]) -> Result<()> {
        let domain = self.domain(unit.entry.point)?;
        let size = self.patch_size(unit, domain.levels[0]);
        let inputs = select(fields, StorageClass::Input, Rate::Vertex);
        let constants = select(fields, StorageClass::Input, Rate::Primitive);
        let outputs = select(fields, StorageClass::Output, Rate::Vertex);
        let mut head =
            Head { attributes: vec![format!("domain(\"{}\")", domain.name)], params: Vec::new() };
        let patch = self.patch_struct(&domain, &constants)?;
        let patch = self.add_parameter(&mut head, &patch, "constants", "");
        let at = self.add_parameter(
            &mut head,
            &format!("float{}", domain.coordinates),
            "location",
            " : SV_DomainLocation",
        );
        let input = self.signature_struct("Input", &inputs, Vec::new())?;
        let input = input.map_or(Expr::atom(""), |it| {
            self.add_parameter(&mut head, &format!("const OutputPatch<{it}, {size}>"), "input", "")
        });
        let system = self.system_parameters(&mut head, fields)?;
        let output = self.never_empty("Output", &outputs)?;
        self.finish_main(&head, &output, |e| {
            e.scatter_vertices(&inputs, &input, size.clone())?;
            e.scatter_all(&constants, &patch, None)?;
            e.scatter_system(&system)?;
            Self::levels(unit, &domain, &patch)
                .into_iter()
                .try_for_each(|(level, field)| e.store_memory(&level, field))?;
            e.set_builtin(unit, BuiltIn::TessCoord, at, &Type::f32().vector(domain.coordinates))?;
            e.set_builtin(unit, BuiltIn::PatchVertices, size, &Type::i32())?;
            e.call_entry(unit, None)?;
            e.return_outputs(Some(&output), &outputs, None)
        })
    }

    pub(super) fn hull_main(&mut self, unit: &Unit, fields: &[Field]) -> Result<()> {
        let point = unit.entry.point;
        let is_written = |access: Access| {
            access.intersects(Access::WRITE | Access::WRITE_TEXEL | Access::ATOMIC)
        };
        if unit
            .entry
            .summary
            .globals
            .iter()
            .any(|it| it.global.is_resource() && is_written(it.access))
        {
            return Err(self.unsupported("a control shader that writes to a resource"));
        }
        let domain = self.domain(point)?;
        let count = point
            .word(Mode::OutputVertices)
            .ok_or_else(|| self.unsupported("a control shader with no vertex count"))?;
        let size = self.patch_size(unit, count);
        let inputs = select(fields, StorageClass::Input, Rate::Vertex);
        let outputs = select(fields, StorageClass::Output, Rate::Vertex);
        let constants = select(fields, StorageClass::Output, Rate::Primitive);
        let (input, output) =
            (self.never_empty("Input", &inputs)?, self.never_empty("Output", &outputs)?);
        let (patch, function) =
            (self.patch_struct(&domain, &constants)?, self.linked("patch_constants"));

        let mut head = Head::default();
        let vertices =
            self.add_parameter(&mut head, &format!("InputPatch<{input}, {size}>"), "input", "");
        let system = self.system_parameters(&mut head, fields)?;
        let start = |e: &mut Self| {
            e.scatter_vertices(&inputs, &vertices, size.clone())?;
            e.scatter_system(&system)?;
            e.set_builtin(unit, BuiltIn::PatchVertices, size.clone(), &Type::i32())?;
            e.initialize(unit, &[StorageClass::Output])
        };
        let mut second = Head { attributes: Vec::new(), params: head.params.clone() };
        let results = self.add_parameter(
            &mut second,
            &format!("const OutputPatch<{output}, {count}>"),
            "points",
            "",
        );
        let text = self.function_text(&second.text(&patch, &function), |e| {
            start(e)?;
            e.scatter_vertices(&outputs, &results, Expr::atom(count))?;
            e.count_to(Expr::atom(count), |e, at| {
                e.set_builtin(unit, BuiltIn::InvocationId, at, &Type::u32())
                    .and_then(|()| e.call_entry(unit, None))
            })?;
            let result = e.writer.local("constants").expr();
            e.line(format!("{patch} {result} = ({patch})0"));
            e.gather(&constants, &result, None)?;
            for (level, field) in Self::levels(unit, &domain, &result) {
                e.load_memory(&level).map(|level| e.assign(field, level))?;
            }
            e.exit(format!("return {result}"));
            Ok(())
        })?;
        self.writer.define(function, Section::Entry, &text);

        let partitioning = match () {
            () if point.has(Mode::SpacingFractionalEven) => "fractional_even",
            () if point.has(Mode::SpacingFractionalOdd) => "fractional_odd",
            () => "integer",
        };
        let topology = match () {
            () if point.has(Mode::PointMode) => "point",
            () if point.has(Mode::Isolines) => "line",
            () if point.has(Mode::VertexOrderCw) => "triangle_cw",
            () => "triangle_ccw",
        };
        head.attributes = vec![
            format!("domain(\"{}\")", domain.name),
            format!("partitioning(\"{partitioning}\")"),
            format!("outputtopology(\"{topology}\")"),
            format!("outputcontrolpoints({count})"),
            format!("patchconstantfunc(\"{function}\")"),
        ];
        let id = self.add_parameter(&mut head, "uint", "id", " : SV_OutputControlPointID");
        self.finish_main(&head, &output, |e| {
            start(e)?;
            e.set_builtin(unit, BuiltIn::InvocationId, id.clone(), &Type::u32())?;
            e.call_entry(unit, None)?;
            e.return_outputs(Some(&output), &outputs, Some(&id))
        })
    }
}
