//! Task and mesh shaders.
//!
//! HLSL gives a mesh's arrays to `main` alone, and wants its counts set there once. So the source's
//! code works on shared memory, which `main` copies out at the end.

use shadekiln_ir::{Op, Result, Type};
use spirv::{BuiltIn, ExecutionMode as Mode, StorageClass};

use super::Writer;
use super::entry::Head;
use super::link::Unit;
use super::signature::{Field, Rate, select};
use crate::text::{Expr, Index, Pointer, Section, Site, call};

impl Writer<'_, '_> {
    pub(super) fn mesh_instruction(&mut self, site: &Site) -> Result<()> {
        let counts = site.operands.iter().take(3).map(|it| self.value_as(it, &Type::u32()));
        let counts = counts.collect::<Result<Vec<_>>>()?;
        let name = self.linked("mesh_counts").expr();
        self.assign(name, Expr::call(format!("uint{}", counts.len()), counts));
        if site.op == Op::SetMeshOutputsEXT {
            return Ok(());
        }
        self.return_anything()
    }

    fn declare_counts(&mut self, declaration: &str) -> Result<Expr> {
        self.require(65, "task and mesh shaders")?;
        let name = self.linked("mesh_counts");
        self.writer.define(name, Section::Globals, &format!("{declaration} {name};"));
        Ok(name.expr())
    }

    pub(super) fn task_main(
        &mut self,
        unit: &Unit,
        head: &Head,
        start: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let counts = self.declare_counts("static uint3")?;
        let global =
            unit.of_class(StorageClass::TaskPayloadWorkgroupEXT).filter(|it| unit.uses(it));
        let payload = match global.filter(|it| it.content.is_struct()) {
            Some(global) => self.global_name(global),
            None => {
                let (ty, name) = (self.payload_struct(global)?, self.linked("task_payload"));
                self.writer.define(name, Section::Globals, &format!("groupshared {ty} {name};"));
                name
            }
        };
        self.finish_main(head, &"void", |e| {
            start(e)?;
            e.call_entry(unit, None)?;
            if let Some(global) = global.filter(|it| !it.content.is_struct()) {
                e.line(call!("GroupMemoryBarrierWithGroupSync"));
                let value = e.global_name(global).expr();
                e.assign(payload.expr().dot("value"), value);
            }
            e.line(format!("DispatchMesh({counts}.x, {counts}.y, {counts}.z, {payload})"));
            Ok(())
        })
    }

    /// `thread` is this thread's index in its group, and `threads` how many there are.
    pub(super) fn mesh_main(
        &mut self,
        unit: &Unit,
        fields: &[Field],
        mut head: Head,
        [thread, threads]: [Expr; 2],
        start: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let point = unit.entry.point;
        let counts = self.declare_counts("groupshared uint2")?;
        let (topology, corners, builtin) = match () {
            () if point.has(Mode::OutputLinesEXT) => ("line", 2, BuiltIn::PrimitiveLineIndicesEXT),
            () if point.has(Mode::OutputTrianglesEXT) => {
                ("triangle", 3, BuiltIn::PrimitiveTriangleIndicesEXT)
            }
            () => return Err(self.unsupported("a mesh of points")),
        };
        head.attributes.insert(0, format!("outputtopology(\"{topology}\")"));
        let lengths = [Mode::OutputVertices, Mode::OutputPrimitivesEXT]
            .map(|it| format!("[{}]", point.word(it).unwrap_or(1).max(1)));
        let given = unit.of_class(StorageClass::TaskPayloadWorkgroupEXT).filter(|it| unit.uses(it));
        let mut payload = None;
        if let Some(global) = given {
            let before = format!("in payload {}", self.payload_struct(given)?);
            payload = Some((global, self.add_parameter(&mut head, &before, "task", "")));
        }
        let of_vertex = select(fields, StorageClass::Output, Rate::Vertex);
        let of_primitive = select(fields, StorageClass::Output, Rate::Primitive);
        let before = format!("out vertices {}", self.never_empty("Vertex", &of_vertex)?);
        let vertices = self.add_parameter(&mut head, &before, "out_vertices", &lengths[0]);
        let indices = self.add_parameter(
            &mut head,
            &format!("out indices uint{corners}"),
            "out_indices",
            &lengths[1],
        );
        let primitives = self.signature_struct("Primitive", &of_primitive, Vec::new())?;
        let primitives = primitives.map(|it| {
            self.add_parameter(
                &mut head,
                &format!("out primitives {it}"),
                "out_primitives",
                &lengths[1],
            )
        });

        self.finish_main(&head, &"void", |e| {
            e.assign(counts.clone(), call!("uint2", "0u", "0u"));
            e.line(call!("GroupMemoryBarrierWithGroupSync"));
            start(e)?;
            if let Some((global, given)) = payload {
                e.store_memory(&Pointer::of(global), super::ray::unwrapped(given, global))?;
            }
            e.call_entry(unit, None)?;
            e.line(call!("GroupMemoryBarrierWithGroupSync"));
            e.line(format!("SetMeshOutputCounts({counts}.x, {counts}.y)"));
            e.count_from(thread.clone(), counts.clone().dot("x"), threads.clone(), |e, at| {
                e.gather(&of_vertex, &vertices.index(&at), Some(&at))
            })?;
            e.count_from(thread, counts.dot("y"), threads, |e, at| {
                if let Some(global) = unit.builtin(builtin) {
                    let corners = Pointer::of(global)
                        .step(Index::Dynamic { value: at.clone(), ty: Type::u32() });
                    e.load_memory(&corners).map(|corners| e.assign(indices.index(&at), corners))?;
                }
                primitives.map_or(Ok(()), |it| e.gather(&of_primitive, &it.index(&at), Some(&at)))
            })
        })
    }
}
