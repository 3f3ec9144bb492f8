//! Writes the function that the pipeline calls: it reads the inputs, calls the author's entry
//! function, and writes the outputs.

use shadekiln_ir::{
    Const, Declaration, Decorations, Function, Global, GlobalData, Name, Op, Operand, Placement,
    Shared, Stage,
};
use spirv::{BuiltIn, Decoration, Scope, StorageClass};

use super::modes::{Attributes, PRIMITIVES};
use super::varyings::{NOWHERE, Port, Varying, Varyings};
use crate::clike::ast::Word;
use crate::clike::check::{Argument, Checker, void_symbol};
use crate::clike::emit::Emitter;
use crate::clike::entity::{Definition, Overload, Param, Passing};
use crate::clike::problem::{Anchor, Outcome, Problem};
use crate::clike::qualifiers::{Flags, Qualifiers, Setting};
use crate::clike::token::Token;
use crate::clike::typed::{Place, Typed};
use crate::clike::types::{ObjectKind, Scalar, Ty};
use crate::hlsl::{globals, intrinsics, methods};

/// How a parameter gets its argument.
enum Binding {
    /// It is given as it is.
    Value(Typed),
    /// A variable of the wrapper, which is read from inputs and written to outputs.
    Varyings { input: Option<Varying>, output: Option<Varying> },
}

/// A function of the author's that the wrapper calls.
struct Callee<'a> {
    definition: &'a Definition,
    bindings: Vec<Binding>,
    result: Option<Varying>,
}

pub struct Wrapper<'a> {
    pub checker: &'a mut Checker,
    pub stage: Stage,
    pub varyings: Varyings,
    /// The variables that are no varyings, such as payloads and the indices of a mesh.
    pub others: Vec<Declaration>,
    /// The functions of a geometry shader's streams.
    pub functions: Vec<Function>,
    streams: Vec<Varying>,
}

fn builtin_global(name: &str, builtin: BuiltIn, class: StorageClass, ty: &Ty) -> Global {
    let decorations = Decorations::NONE.with(Decoration::BuiltIn, &[builtin as u32]);
    Global::new(GlobalData { decorations, ..GlobalData::new(name, class, ty.ir()) })
}

fn place_of(global: &Global, ty: &Ty, flags: Flags) -> Typed {
    Typed::place(ty.clone(), Place::of_global(global, flags))
}

/// The variable that a parameter of a ray shader stands for.
fn ray_global(stage: Stage, index: usize, ty: &Ty) -> Option<Global> {
    let (name, class) = match (stage, index) {
        (Stage::RayCallable, 0) => ("incoming", StorageClass::IncomingCallableDataKHR),
        (Stage::RayMiss | Stage::RayAnyHit | Stage::RayClosestHit, 0) => {
            ("incoming", StorageClass::IncomingRayPayloadKHR)
        }
        (Stage::RayAnyHit | Stage::RayClosestHit, 1) => {
            ("attributes", StorageClass::HitAttributeKHR)
        }
        _ => return None,
    };
    (matches!(ty, Ty::Struct(_)) && !ty.has_objects())
        .then(|| Global::new(GlobalData::new(name, class, ty.ir())))
}

/// The port of a mesh shader's `vertices` or `primitives`, and the type of one of them.
fn mesh_port(parameter: &Param) -> Option<(Port, &Ty)> {
    let flags =
        if parameter.qualifiers.has("primitives") { Flags::PER_PRIMITIVE } else { Flags::empty() };
    let array = parameter
        .ty
        .as_array()
        .filter(|_| parameter.qualifiers.has("vertices") || !flags.is_empty())?;
    Some((
        Port { is_output: true, count: Some(array.length.count()), flags, stream: None },
        &array.element,
    ))
}

/// The name of a mesh output does not depend on its parameter, so that a function that the entry
/// function passes it to has the same variables.
fn mesh_name(port: Port) -> &'static str {
    if port.flags.is_empty() { "vertices" } else { "primitives" }
}

fn mesh_indices(ty: &Ty) -> Option<Global> {
    let builtin = match ty.as_array()?.element {
        Ty::Scalar(Scalar::U32) => BuiltIn::PrimitivePointIndicesEXT,
        Ty::Vector(Scalar::U32, 2) => BuiltIn::PrimitiveLineIndicesEXT,
        Ty::Vector(Scalar::U32, 3) => BuiltIn::PrimitiveTriangleIndicesEXT,
        _ => return None,
    };
    Some(builtin_global("indices", builtin, StorageClass::Output, ty))
}

/// What a parameter is another name for, where it cannot be a copy: all invocations of a mesh
/// shader write the same arrays, and an any-hit shader may end before it returns.
pub fn shared_globals(
    checker: &mut Checker,
    name: Word,
    index: usize,
    parameter: &Param,
    function: &Qualifiers,
) -> Outcome<Option<Typed>> {
    let (ty, qualifiers) = (&parameter.ty, &parameter.qualifiers);
    if let Some((port, element)) = mesh_port(parameter) {
        let mut varyings = Varyings::new(Stage::Mesh, 0);
        let varying =
            varyings.add(checker, mesh_name(port), name.token, element, qualifiers, port)?;
        varyings.declare(checker)?;
        return varyings.columns(checker, &varying).map(Some);
    }
    let global = if qualifiers.has("indices") {
        mesh_indices(ty)
    } else if qualifiers.has("payload") {
        return Ok(Some(place_of(&intrinsics::task_payload(ty), ty, Flags::IN)));
    } else if index == 0 && function.text("shader").is_some_and(|stage| &**stage == "anyhit") {
        ray_global(Stage::RayAnyHit, 0, ty)
    } else if qualifiers.has("vertices") || qualifiers.has("primitives") {
        None
    } else {
        return Ok(None);
    };
    match global {
        Some(global) => Ok(Some(place_of(&global, ty, Flags::empty()))),
        None => checker
            .fail(name.at, format!("`{}` cannot be this parameter's type", checker.type_name(ty))),
    }
}

impl<'a> Wrapper<'a> {
    pub fn new(checker: &'a mut Checker, stage: Stage, varyings: Varyings) -> Self {
        Wrapper {
            checker,
            stage,
            varyings,
            others: Vec::new(),
            functions: Vec::new(),
            streams: Vec::new(),
        }
    }

    /// `patch_function` is that of a hull shader. `is_ordered` puts the call in an interlock.
    pub fn write(
        &mut self,
        name: &Name,
        entry: &Definition,
        patch_function: Option<&Definition>,
        is_ordered: bool,
    ) -> Outcome<Function> {
        let mut points = None;
        if patch_function.is_some() {
            points = Some(
                Attributes {
                    checker: self.checker,
                    signature: &entry.signature,
                    stage: self.stage,
                }
                .number("outputcontrolpoints", 32)?,
            );
        }
        let main =
            self.bind(entry, Port { is_output: true, count: points, ..Port::default() }, None)?;
        let patch_port = Port { is_output: true, flags: Flags::PATCH, ..Port::default() };
        let patch = patch_function
            .map(|function| self.bind(function, patch_port, main.result.as_ref()))
            .transpose()?;
        let mut point = None;
        if patch.is_some() {
            let semantic = vec![(
                Token::word("semantic"),
                vec![Setting::Text("SV_OutputControlPointID".into())],
            )];
            let qualifiers = Qualifiers { attributes: semantic, ..Qualifiers::default() };
            point = Some(self.varyings.add(
                self.checker,
                "point",
                entry.signature.name,
                &Ty::UINT,
                &qualifiers,
                Port::default(),
            )?);
        }
        self.varyings.declare(self.checker)?;
        self.write_streams()?;

        self.checker.code = Emitter::new(void_symbol(name.clone(), Vec::new()));
        let point =
            point.map(|point| self.varyings.load(self.checker, &point, None)).transpose()?;
        if is_ordered {
            self.checker.code.effect(Op::BeginInvocationInterlockEXT, Vec::new());
        }
        self.call(&main, point.as_ref())?;
        if is_ordered {
            self.checker.code.effect(Op::EndInvocationInterlockEXT, Vec::new());
        }
        if let (Some(patch), Some(point)) = (&patch, &point) {
            // The patch's function runs once, when all control points are written.
            let code = &mut self.checker.code;
            code.effect(
                Op::ControlBarrier,
                [Scope::Workgroup as u32, Scope::Invocation as u32, 0]
                    .map(|word| Const::u32(word).into())
                    .into(),
            );
            let (is_first, outer) =
                (code.test(Op::IEqual, &[point, &Const::u32(0).into()]), code.open());
            self.call(patch, None)?;
            self.checker.code.close_if(outer, is_first);
        }
        Ok(self.finish_function())
    }

    fn finish_function(&mut self) -> Function {
        std::mem::replace(&mut self.checker.code, Emitter::new(void_symbol("", Vec::new())))
            .finish()
    }

    fn fail<T>(&mut self, name: Token, message: String) -> Outcome<T> {
        self.checker.refuse(Problem::error(Anchor::Declaration(name), message))
    }

    /// Decides where the arguments come from and the results go. `points` are the control points
    /// that a patch's function can read back.
    fn bind<'d>(
        &mut self,
        definition: &'d Definition,
        outputs: Port,
        points: Option<&Varying>,
    ) -> Outcome<Callee<'d>> {
        let signature = &definition.signature;
        let named = || signature.parameters.iter().zip(&definition.parameter_names);
        let is_uniform = |parameter: &Param| {
            parameter.qualifiers.is(Flags::UNIFORM) || parameter.ty.is_resource()
        };
        let uniforms = named().filter(|(parameter, _)| is_uniform(parameter)).map(|(it, name)| {
            (Word { token: *name, at: NOWHERE }, it.ty.clone(), it.qualifiers.clone())
        });
        let mut uniforms =
            globals::entry_uniforms(self.checker, &uniforms.collect::<Vec<_>>())?.into_iter();
        let mut result = None;
        if signature.result != Ty::Void {
            if !matches!(
                self.stage,
                Stage::Vertex | Stage::TessControl | Stage::TessEval | Stage::Fragment
            ) {
                return self.fail(
                    signature.name,
                    format!("a {} shader returns `void`", super::stage_name(self.stage)),
                );
            }
            let name =
                if outputs.flags.is_empty() { "@entryPointOutput" } else { "@patchConstantOutput" };
            result = Some(self.varyings.add(
                self.checker,
                name,
                signature.name,
                &signature.result,
                &signature.qualifiers,
                outputs,
            )?);
        }
        let mut bindings = Vec::new();
        for (index, (parameter, name)) in named().enumerate() {
            let word = if *name == Token::NOTHING { signature.name } else { *name };
            bindings.push(match points {
                _ if is_uniform(parameter) => {
                    Binding::Value(uniforms.next().expect("each uniform has a value"))
                }
                Some(points) if parameter.qualifiers.has("OutputPatch") => {
                    if parameter.ty.as_array().is_none_or(|array| {
                        array.element != points.ty
                            || Some(array.length.count()) != points.port.count
                    }) {
                        return self.fail(
                            word,
                            format!(
                                "`{word}` must hold the control points that the hull shader returns"
                            ),
                        );
                    }
                    Binding::Varyings { input: Some(points.clone()), output: None }
                }
                _ => self.bind_parameter(index, word, parameter, outputs)?,
            });
        }
        Ok(Callee { definition, bindings, result })
    }

    fn bind_parameter(
        &mut self,
        index: usize,
        word: Token,
        parameter: &Param,
        outputs: Port,
    ) -> Outcome<Binding> {
        let (ty, qualifiers, name) = (&parameter.ty, &parameter.qualifiers, word.text());
        if self.stage.is_ray() {
            let Some(global) = ray_global(self.stage, index, ty) else {
                return self.fail(
                    word,
                    format!("a {} shader cannot take `{word}`", super::stage_name(self.stage)),
                );
            };
            if global.class == StorageClass::HitAttributeKHR && parameter.is_output() {
                return self.fail(word, "the attributes of a hit can only be read".into());
            }
            self.others
                .push(Declaration { global: global.clone(), placement: Placement::default() });
            return Ok(Binding::Value(place_of(&global, ty, Flags::empty())));
        }
        if let Passing::Global(value) = &parameter.passing {
            if self.stage != Stage::Mesh {
                return self.fail(word, format!("only a mesh shader can take `{word}`"));
            }
            if let Some((port, element)) = mesh_port(parameter) {
                self.varyings.add(
                    self.checker,
                    mesh_name(port),
                    word,
                    element,
                    qualifiers,
                    port,
                )?;
            }
            let global = value
                .as_place()
                .and_then(|place| place.root.global())
                .filter(|_| mesh_port(parameter).is_none());
            self.others.extend(global.map(|global| Declaration {
                global: global.clone(),
                placement: Placement::default(),
            }));
            return Ok(Binding::Value(value.clone()));
        }
        if let Some(object) = ty.as_object().filter(|object| {
            matches!(object.kind, ObjectKind::Stream { .. }) && self.stage == Stage::Geometry
        }) {
            let number = self.streams.len() as u32;
            let port =
                Port { is_output: true, stream: (number > 0).then_some(number), ..Port::default() };
            self.streams.push(self.varyings.add(
                self.checker,
                name,
                word,
                &object.element,
                qualifiers,
                port,
            )?);
            return Ok(Binding::Value(Typed::value(ty.clone(), Const::u32(number))));
        }
        let is_per_vertex = ["InputPatch", "OutputPatch"]
            .into_iter()
            .chain(PRIMITIVES.map(|row| row.0))
            .any(|keyword| qualifiers.has(keyword));
        let (mut element, mut inputs) = (ty, Port::default());
        match ty.as_array().filter(|_| is_per_vertex) {
            Some(array)
                if matches!(self.stage, Stage::TessControl | Stage::TessEval | Stage::Geometry) =>
            {
                (element, inputs.count) = (&array.element, Some(array.length.count()))
            }
            _ if self.stage == Stage::TessEval => inputs.flags = Flags::PATCH,
            _ => {}
        }
        let input = parameter
            .is_input()
            .then(|| self.varyings.add(self.checker, name, word, element, qualifiers, inputs))
            .transpose()?;
        let name = if input.is_some() { &format!("@{name}") } else { name };
        let output = parameter
            .is_output()
            .then(|| self.varyings.add(self.checker, name, word, ty, qualifiers, outputs))
            .transpose()?;
        Ok(Binding::Varyings { input, output })
    }

    fn load(&mut self, input: &Varying, ty: &Ty) -> Outcome<Typed> {
        let Some(count) = input.port.count else {
            return Ok(Typed::value(ty.clone(), self.varyings.load(self.checker, input, None)?));
        };
        let vertices = (0..count).map(|vertex| {
            self.varyings.load(self.checker, input, Some(&Const::u32(vertex).into()))
        });
        let vertices = vertices.collect::<Outcome<_>>()?;
        Ok(Typed::value(
            ty.clone(),
            self.checker.code.op_with(Op::CompositeConstruct, &ty.ir(), vertices),
        ))
    }

    /// `point` is the control point that a hull shader writes.
    fn call(&mut self, callee: &Callee, point: Option<&Operand>) -> Outcome<()> {
        let signature: &Shared<_> = &callee.definition.signature;
        let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
        for (binding, parameter) in callee.bindings.iter().zip(&signature.parameters) {
            let value = match binding {
                Binding::Value(value) => value.clone(),
                Binding::Varyings { input: Some(input), output: None } => {
                    self.load(input, &parameter.ty)?
                }
                Binding::Varyings { input, output } => {
                    let variable = self.checker.temporary(&parameter.ty);
                    if let Some(input) = input {
                        let value = self.load(input, &parameter.ty)?;
                        self.checker.store(&variable, &value, NOWHERE)?;
                    }
                    outputs.extend(output.as_ref().map(|output| (output, variable.clone())));
                    variable
                }
            };
            arguments.push(Argument::new(value, NOWHERE));
        }
        let result = self.checker.call(
            &Overload { signature: signature.clone(), instance: None },
            None,
            arguments,
            NOWHERE,
        )?;
        outputs.extend(callee.result.as_ref().map(|output| (output, result)));
        outputs
            .into_iter()
            .try_for_each(|(output, value)| self.varyings.store(self.checker, output, value, point))
    }

    /// Defines `Append` for each type of vertex, and `RestartStrip`.
    fn write_streams(&mut self) -> Outcome<()> {
        let streams = self.streams.clone();
        let mut kinds: Vec<Option<&Ty>> = streams.first().map(|_| None).into_iter().collect();
        for stream in &streams {
            kinds.extend(Some(Some(&stream.ty)).filter(|kind| !kinds.contains(kind)));
        }
        for vertex in kinds {
            self.checker.code = Emitter::new(methods::stream_function(self.checker, vertex));
            let parameters: Vec<Operand> =
                self.checker.code.function.params().iter().map(|value| (*value).into()).collect();
            for (number, stream) in (0..)
                .zip(&streams)
                .filter(|(_, stream)| vertex.is_none_or(|vertex| *vertex == stream.ty))
            {
                let number = Operand::from(Const::u32(number));
                let test = (streams.len() > 1).then(|| {
                    (
                        self.checker.code.test(Op::IEqual, &[&parameters[0], &number]),
                        self.checker.code.open(),
                    )
                });
                if let Some(vertex) = vertex {
                    self.varyings.store(
                        self.checker,
                        stream,
                        Typed::value(vertex.clone(), parameters[1].clone()),
                        None,
                    )?;
                }
                let code = &mut self.checker.code;
                match test {
                    None => code.effect(
                        if vertex.is_some() { Op::EmitVertex } else { Op::EndPrimitive },
                        Vec::new(),
                    ),
                    Some((is_this, outer)) => {
                        code.effect(
                            if vertex.is_some() {
                                Op::EmitStreamVertex
                            } else {
                                Op::EndStreamPrimitive
                            },
                            vec![number],
                        );
                        code.close_if(outer, is_this);
                    }
                }
            }
            let function = self.finish_function();
            self.functions.push(function);
        }
        Ok(())
    }
}
