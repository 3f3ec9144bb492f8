//! The task and mesh stages. A mesh is built in threadgroup memory, and handed over at the end.

use shadekiln_ir::{Result, Type};
use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use super::Writer;
use super::entry::Main;
use super::resource::ImplicitParam;
use crate::layout::Leaf;
use crate::text::{Expr, Pointer, Site, call};

impl Writer<'_, '_> {
    pub(super) fn launch_meshes(&mut self, site: &Site) -> Result<()> {
        let counts = site.operands[..3].iter().map(|count| self.value_as(count, &Type::u32()));
        let counts = Expr::call("uint3", counts.collect::<Result<Vec<_>>>()?);
        let launch = self.implicit_name(&ImplicitParam::Launch).expr();
        self.line(launch.method("set_threadgroups_per_grid", [counts]));
        self.return_anything()
    }

    pub(super) fn write_mesh(&mut self, main: &mut Main) -> Result<()> {
        let point = main.entry.point;
        let (topology, corners) = match () {
            () if point.has(ExecutionMode::OutputPoints) => ("point", 1),
            () if point.has(ExecutionMode::OutputLinesEXT) => ("line", 2),
            () => ("triangle", 3),
        };
        let (mesh, at) = (self.linked("out_mesh").expr(), self.linked("element").expr());
        let (counts, (first, _)) = (
            self.implicit_name(&ImplicitParam::Launch).expr(),
            self.builtin_input(BuiltIn::LocalInvocationIndex, main)?,
        );
        let (size, _) = self.builtin_input(BuiltIn::WorkgroupSize, main)?;
        let mut leaves = Vec::new();
        for (declaration, members) in main.variables(StorageClass::Output) {
            if !declaration.global.content.is_array() {
                return Err(main.at(&declaration.global)(
                    self.unsupported("a mesh output that is no array"),
                ));
            }
            leaves.extend(self.leaves(declaration, members).map_err(main.at(&declaration.global))?);
        }
        let is_index = |leaf: &&Leaf| {
            use BuiltIn::{
                PrimitiveLineIndicesEXT as Line, PrimitivePointIndicesEXT as Point,
                PrimitiveTriangleIndicesEXT as Triangle,
            };
            matches!(leaf.decorations.builtin(), Some(Point | Line | Triangle))
        };
        let (primitives, vertices): (Vec<_>, Vec<_>) = leaves
            .iter()
            .filter(|it| !is_index(it))
            .partition(|it| it.decorations.has(Decoration::PerPrimitiveEXT));

        self.line(call!("threadgroup_barrier", "mem_flags::mem_threadgroup"));
        self.line(mesh.clone().method("set_primitive_count", [counts.clone().swizzle([1])]));
        let mut types = Vec::new();
        for (lane, kind, own) in [(0, "Vertex", &vertices), (1, "Primitive", &primitives)] {
            let (out, name, has_fields) =
                (self.linked("out").expr(), self.linked(kind), lane == 0 || !own.is_empty());
            let head = format!(
                "for (uint {at} = {first}; {at} < {}; {at} += {size}.x * {size}.y * {size}.z)",
                counts.clone().swizzle([lane])
            );
            let text = self.function_text(&head, |e| {
                if has_fields {
                    e.line(format_args!("{name} {out} = {{}}"));
                    let fields = e.write_outputs(own, &out, Some(&at), lane == 0, main)?;
                    e.define_fields_of(kind, &fields);
                    e.line(
                        mesh.clone().method(&format!("set_{}", kind.to_lowercase()), [&at, &out]),
                    );
                }
                for leaf in leaves
                    .iter()
                    .filter(is_index)
                    .filter(|it| lane == 1 && it.ty.lanes() == corners)
                {
                    let indices = e.load_memory(&Pointer::to_leaf(leaf, Some(&at)))?;
                    for corner in 0..corners {
                        e.line(format_args!(
                            "{mesh}.set_index({at} * {corners} + {corner}, {})",
                            indices.lane(&leaf.ty, corner)
                        ));
                    }
                }
                Ok(())
            })?;
            self.line(text.replace('\n', "\n    "));
            types.push(if has_fields { name.to_string() } else { "void".into() });
        }
        let [vertices, primitives] =
            [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT]
                .map(|it| point.word(it).unwrap_or(1));
        main.params.push(format!(
            "mesh<{}, {}, {vertices}, {primitives}, topology::{topology}> {mesh}",
            types[0], types[1]
        ));
        Ok(())
    }
}
