//! Writes `main`, which moves values between the stage's signature and the `static` variables.

use shadekiln_ir::{Const, ConstKind, Declaration, EntryPoint, Op, Result, Stage, Type};
use spirv::{BuiltIn, ExecutionMode as Mode, ExecutionModel, StorageClass};

use super::Writer;
use super::builtin::system_value;
use super::call::needs_context;
use super::link::Unit;
use super::signature::{Field, Rate, select};
use crate::layout::Slot;
use crate::text::{Expr, Pointer, Section, call, list};

/// A function that the pipeline calls, as it is put together.
#[derive(Default)]
pub struct Head {
    pub attributes: Vec<String>,
    pub params: Vec<String>,
}

impl Head {
    pub fn text(&self, result: &dyn std::fmt::Display, name: &dyn std::fmt::Display) -> String {
        let attributes: String = self.attributes.iter().map(|it| format!("[{it}]\n")).collect();
        format!("{attributes}{result} {name}({})", list(&self.params))
    }
}

impl Writer<'_, '_> {
    pub(super) fn define_main(&mut self, unit: &Unit) -> Result<()> {
        let point = unit.entry.point;
        if matches!(
            point.model,
            ExecutionModel::TaskNV | ExecutionModel::MeshNV | ExecutionModel::Kernel
        ) {
            return Err(self.unsupported(format!("the execution model {:?}", point.model)));
        }
        self.check_modes(point)?;
        if let Some(signature) = &point.root_signature {
            // Any other character is white space or an error in a root signature.
            let plain =
                |c: char| if c.is_ascii_graphic() && c != '"' && c != '\\' { c } else { ' ' };
            self.language.root_signature =
                Some(format!("\"{}\"", signature.chars().map(plain).collect::<String>()));
        }
        let fields = self.fields(unit)?;
        match point.stage() {
            Stage::Vertex | Stage::Fragment => self.plain_main(unit, fields),
            Stage::Geometry => self.geometry_main(unit, &fields),
            Stage::TessControl => self.hull_main(unit, &fields),
            Stage::TessEval => self.domain_main(unit, &fields),
            Stage::Compute | Stage::Task | Stage::Mesh => self.group_main(unit, fields),
            _ => self.ray_main(unit),
        }
    }

    fn check_modes(&mut self, point: &EntryPoint) -> Result<()> {
        for (mode, _) in &point.modes {
            match mode {
                Mode::DerivativeGroupQuadsKHR | Mode::DerivativeGroupLinearKHR => {
                    self.require(66, "derivatives in compute shaders")?;
                }
                Mode::PixelCenterInteger
                | Mode::PostDepthCoverage
                | Mode::RoundingModeRTZ
                | Mode::QuadDerivativesKHR => {
                    return Err(self.unsupported(format!("the execution mode {mode:?}")));
                }
                // The others say what Direct3D does anyway, or are set outside the shader.
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn finish_main(
        &mut self,
        head: &Head,
        result: &dyn std::fmt::Display,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let main = self.writer.spelled(&"main", || "main".into());
        let mut head = head.text(result, &main);
        if let Some(signature) = &self.language.root_signature {
            head = format!("[RootSignature({signature})]\n{head}");
        }
        let text = self.function_text(&head, body)?;
        self.writer.define(main, Section::Entry, &text);
        Ok(())
    }

    /// Adds a parameter, and returns its name.
    pub(super) fn add_parameter(
        &mut self,
        head: &mut Head,
        before: &str,
        name: &str,
        after: &str,
    ) -> Expr {
        let name = self.writer.local(name);
        head.params.push(format!("{before} {name}{after}"));
        name.expr()
    }

    /// Adds a parameter for each lone system value.
    pub(super) fn system_parameters<'a>(
        &mut self,
        head: &mut Head,
        fields: &'a [Field],
    ) -> Result<Vec<(&'a Field, Expr)>> {
        let parameter = |field: &'a Field| {
            let name = self.writer.local(&field.name);
            head.params.push(self.field_declaration(field, &name)?);
            Ok((field, name.expr()))
        };
        select(fields, StorageClass::Input, Rate::System).into_iter().map(parameter).collect()
    }

    pub(super) fn scatter_system(&mut self, values: &[(&Field, Expr)]) -> Result<()> {
        values.iter().try_for_each(|(field, value)| self.scatter(field, value.clone(), None))
    }

    /// Stores a value in a built-in, if the entry point uses it.
    pub(super) fn set_builtin(
        &mut self,
        unit: &Unit,
        builtin: BuiltIn,
        value: Expr,
        ty: &Type,
    ) -> Result<()> {
        let Some(global) = unit.builtin(builtin) else { return Ok(()) };
        let value = self.fit(value, ty, &global.content)?;
        self.store_memory(&Pointer::of(global), value)
    }

    /// Gives the variables of these classes their first values.
    pub(super) fn initialize(&mut self, unit: &Unit, classes: &[StorageClass]) -> Result<()> {
        for Declaration { global, .. } in &unit.interface.globals {
            let is_declared = unit.uses(global)
                || global.is_varying() && unit.entry.point.globals.contains(global);
            let first = global
                .initializer
                .as_ref()
                .filter(|it| !it.constant().is_some_and(Const::is_undef));
            if let Some(first) = first.filter(|_| is_declared && classes.contains(&global.class)) {
                let value = self.value(first)?;
                self.store_memory(&Pointer::of(global), value)?;
            }
        }
        Ok(())
    }

    /// Calls the entry point's own function.
    pub(super) fn call_entry(&mut self, unit: &Unit, context: Option<&Expr>) -> Result<()> {
        let is_shared = matches!(self.plan().stage, Stage::Mesh | Stage::TessControl);
        self.initialize(
            unit,
            &[StorageClass::Private, StorageClass::Output][..if is_shared { 1 } else { 2 }],
        )?;
        let function = self.function_name(&unit.entry.point.function);
        self.line(Expr::call(function, context.filter(|_| needs_context(unit.entry.summary))));
        Ok(())
    }

    /// Emits a local of the output struct, fills it and returns it.
    pub(super) fn return_outputs(
        &mut self,
        name: Option<&dyn std::fmt::Display>,
        fields: &[&Field],
        vertex: Option<&Expr>,
    ) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let output = self.writer.local("output").expr();
        self.line(format!("{name} {output} = ({name})0"));
        self.gather(fields, &output, vertex)?;
        self.exit(format!("return {output}"));
        Ok(())
    }

    /// The field of a system value that `main` needs, which it adds if the source has none.
    pub(super) fn system_field(
        &mut self,
        fields: &mut Vec<Field>,
        builtin: BuiltIn,
        rate: Rate,
    ) -> String {
        if let Some(field) = fields.iter().find(|it| it.builtin == Some(builtin)) {
            return field.name.clone();
        }
        let value = system_value(builtin).expect("it is asked only for system values");
        let mut field = Field::system(builtin, StorageClass::Input, value.semantic, value.ty);
        // No name of the author's has this form.
        (field.rate, field.name) = (rate, format!("{}_g1", field.name));
        let name = field.name.clone();
        fields.insert(if builtin == BuiltIn::FragCoord { 0 } else { fields.len() }, field);
        name
    }

    fn plain_main(&mut self, unit: &Unit, mut fields: Vec<Field>) -> Result<()> {
        let position = self
            .is_implied(BuiltIn::FragCoord)
            .then(|| self.system_field(&mut fields, BuiltIn::FragCoord, Rate::Vertex));
        let inputs = select(&fields, StorageClass::Input, Rate::Vertex);
        let outputs = select(&fields, StorageClass::Output, Rate::Vertex);
        // Before 5.1, render targets and unordered access views share their registers.
        let targets = outputs
            .iter()
            .filter_map(|it| it.location())
            .max()
            .filter(|_| self.plan().stage == Stage::Fragment);
        let is_on_target = |slot: &Slot| {
            slot.kind == "u" && unit.uses(&slot.global) && Some(slot.index) <= targets
        };
        if unit.slots.iter().any(is_on_target) {
            self.require(51, "a `u` register with the number of a render target")?;
        }
        let mut head = Head::default();
        if unit.entry.point.has(Mode::EarlyFragmentTests) {
            head.attributes.push("earlydepthstencil".into());
        }
        let input = self.signature_struct("Input", &inputs, Vec::new())?;
        let input = input.map_or(Expr::atom(""), |name| {
            self.add_parameter(&mut head, &name.to_string(), "input", "")
        });
        let output = self.signature_struct("Output", &outputs, Vec::new())?;
        let result = output.map_or("void".into(), |name| name.to_string());
        self.finish_main(&head, &result, |e| {
            e.scatter_all(&inputs, &input, None)?;
            if let Some(field) = position {
                let name = e.implied(BuiltIn::FragCoord);
                e.writer.define(name, Section::Globals, &format!("static float4 {name};"));
                e.assign(name.expr(), input.clone().dot(field));
            }
            e.call_entry(unit, None)?;
            e.return_outputs(output.as_ref().map(|it| it as _), &outputs, None)
        })
    }

    fn geometry_main(&mut self, unit: &Unit, fields: &[Field]) -> Result<()> {
        let point = unit.entry.point;
        if ![Op::EmitVertex, Op::EmitStreamVertex].iter().any(|op| unit.entry.summary.uses(*op)) {
            return Err(self.unsupported("a geometry shader that emits no vertex"));
        }
        let shapes = [
            (Mode::InputPoints, "point", 1),
            (Mode::InputLines, "line", 2),
            (Mode::InputLinesAdjacency, "lineadj", 4),
            (Mode::InputTrianglesAdjacency, "triangleadj", 6),
        ];
        let (_, shape, count) = shapes.into_iter().find(|it| point.has(it.0)).unwrap_or((
            Mode::Triangles,
            "triangle",
            3,
        ));
        let mut head = Head::default();
        head.attributes.push(format!(
            "maxvertexcount({})",
            point.word(Mode::OutputVertices).unwrap_or(1).max(1)
        ));
        head.attributes.extend(
            point.word(Mode::Invocations).filter(|it| *it > 1).map(|it| format!("instance({it})")),
        );
        let inputs = select(fields, StorageClass::Input, Rate::Vertex);
        let outputs = select(fields, StorageClass::Output, Rate::Vertex);
        let (input, output) =
            (self.never_empty("Input", &inputs)?, self.never_empty("Output", &outputs)?);
        let gather = self.linked("gather_outputs");
        let text = self.function_text(&format!("{output} {gather}()"), |e| {
            e.return_outputs(Some(&output), &outputs, None)
        })?;
        self.writer.define(gather, Section::Helpers, &text);

        let input = self.add_parameter(
            &mut head,
            &format!("{shape} {input}"),
            "input",
            &format!("[{count}]"),
        );
        let system = self.system_parameters(&mut head, fields)?;
        let stream = format!("inout {}", self.context_type());
        let stream = self.add_parameter(&mut head, &stream, "stream", "");
        self.finish_main(&head, &"void", |e| {
            e.scatter_vertices(&inputs, &input, Expr::atom(format!("{count}u")))?;
            e.scatter_system(&system)?;
            e.call_entry(unit, Some(&stream))
        })
    }

    /// A signature's struct, with a position if it would otherwise have no field.
    pub(super) fn never_empty(&mut self, name: &str, fields: &[&Field]) -> Result<String> {
        let filler =
            Vec::from_iter(fields.is_empty().then(|| "float4 unused : SV_Position".into()));
        self.signature_struct(name, fields, filler).map(|_| self.linked(name).to_string())
    }

    pub(super) fn scatter_vertices(
        &mut self,
        fields: &[&Field],
        array: &Expr,
        count: Expr,
    ) -> Result<()> {
        if fields.is_empty() {
            return Ok(());
        }
        self.count_to(count, |e, at| e.scatter_all(fields, &array.clone().index(&at), Some(&at)))?;
        // fxc cannot index a signature.
        self.unroll_last();
        Ok(())
    }

    fn group_main(&mut self, unit: &Unit, mut fields: Vec<Field>) -> Result<()> {
        let (mut head, stage) = (Head::default(), self.plan().stage);
        let mut sizes = Vec::new();
        for size in unit.entry.point.workgroup_size.iter().flatten() {
            sizes.push(match size.kind {
                ConstKind::Scalar(size) => size.to_string(),
                ConstKind::Spec { id, .. } => {
                    self.constant_name(size).map(|_| self.constant_macro(id).to_string())?
                }
                _ => self.constant(size)?.to_string(),
            });
        }
        sizes.resize(3, "1".into());
        head.attributes.push(format!("numthreads({})", list(&sizes)));
        let is_shared = |class| class == StorageClass::Workgroup || class == StorageClass::Output;
        let has_first_values = unit
            .used()
            .any(|(it, _)| is_shared(it.global.class) && it.global.initializer.is_some());
        let counts_waves = [BuiltIn::SubgroupId, BuiltIn::NumSubgroups]
            .iter()
            .any(|it| unit.builtin(*it).is_some());
        if counts_waves {
            self.require(60, "counting subgroups")?;
            // Devices cut a wider group into tiles, each in its own way.
            if sizes[1..] != ["1", "1"] {
                return Err(
                    self.unsupported("counting the subgroups of a workgroup that is no single row")
                );
            }
        }
        if has_first_values || counts_waves || stage == Stage::Mesh {
            self.system_field(&mut fields, BuiltIn::LocalInvocationIndex, Rate::System);
        }
        let system = self.system_parameters(&mut head, &fields)?;
        let index = system.iter().find(|(it, _)| it.builtin == Some(BuiltIn::LocalInvocationIndex));
        let index = index.map_or(Expr::atom(""), |(_, name)| name.clone());
        let start = |e: &mut Self| {
            e.scatter_system(&system)?;
            if counts_waves {
                let last = Expr::binary(call!("uint", sizes[0]), "-", Expr::atom("1u"));
                let [own, last] = [index.clone(), last]
                    .map(|it| Expr::binary(it, "/", call!("WaveGetLaneCount")));
                let count = Expr::binary(last, "+", Expr::atom("1u"));
                e.set_builtin(unit, BuiltIn::SubgroupId, own, &Type::u32())?;
                e.set_builtin(unit, BuiltIn::NumSubgroups, count, &Type::u32())?;
            }
            if has_first_values {
                let is_first = Expr::binary(index.clone(), "==", Expr::atom("0u"));
                e.when(is_first, |e| {
                    e.initialize(unit, &[StorageClass::Workgroup, StorageClass::Output])
                })?;
                e.line(call!("GroupMemoryBarrierWithGroupSync"));
            }
            Ok(())
        };
        match stage {
            Stage::Mesh => self.mesh_main(
                unit,
                &fields,
                head,
                [index.clone(), Expr::atom(&sizes[0]) * &sizes[1] * &sizes[2]],
                start,
            ),
            Stage::Task => self.task_main(unit, &head, start),
            _ => self
                .finish_main(&head, &"void", |e| start(e).and_then(|()| e.call_entry(unit, None))),
        }
    }
}
