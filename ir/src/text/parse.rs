//! Parses a unit: its declarations first, and then the bodies, which may call later functions.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::lexer::Tokens;
use super::{MAGIC, VERSION};
use crate::{
    Block, Const, ConstKind, Diagnostic, EntryPoint, FingerprintMap, Function, Inst, Interface,
    Name, Op, Operand, Origin, Place, Result, Shared, Span, SpirvVersion, Symbol, SymbolData, Type,
    Value, ValueDef, limits,
};

/// Its functions are neither structured nor verified yet.
pub struct Parsed {
    pub interface: Interface,
    pub functions: Vec<Function>,
    file: Name,
    /// By origin.
    spans: FingerprintMap<Symbol, Vec<Range<usize>>>,
}

impl Parsed {
    /// Turns the places of an error in `function` into spans.
    pub fn locate(&self, mut diagnostic: Diagnostic, function: Option<&Symbol>) -> Diagnostic {
        for label in &mut diagnostic.labels {
            let span = match &label.place {
                Place::Inst(origin) => {
                    function.and_then(|symbol| self.spans.get(symbol)?.get(origin.0 as usize))
                }
                Place::Declaration(name) => self
                    .functions
                    .iter()
                    .find(|it| it.symbol.name == *name)
                    .map(|it| &self.spans[&it.symbol][0]),
                _ => None,
            };
            if let Some(span) = span {
                label.place = Span::new(self.file.clone(), span.clone()).into();
            }
        }
        diagnostic
    }
}

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub ops: FxHashMap<&'static str, Op>,
    pub groups: FxHashMap<&'a str, Shared<Vec<Type>>>,
    labels: FxHashMap<&'a str, Operand>,
    pub type_limits: limits::Types,
    depth: usize,
    interface: Interface,
}

/// A function while it is being parsed.
struct Body<'a> {
    function: Function,
    /// Each value, and whether its definition has been seen.
    values: FxHashMap<&'a str, (Value, bool)>,
    spans: Vec<Range<usize>>,
}

pub fn parse(file: &str, text: &str) -> Result<Parsed> {
    let mut parser = Parser {
        tokens: Tokens::new(file, text),
        ops: Op::ALL.iter().map(|op| (op.name(), *op)).collect(),
        groups: FxHashMap::default(),
        labels: FxHashMap::default(),
        type_limits: limits::Types::default(),
        depth: 0,
        interface: Interface::default(),
    };
    if parser.tokens.eat(MAGIC) {
        parser.interface.features.capabilities.clear();
        if parser.tokens.number()? != VERSION {
            return Err(parser
                .tokens
                .error(format!("this release reads version {VERSION} of the IR")));
        }
    }
    let mut bodies = Vec::new();
    while !parser.tokens.peek().is_empty() {
        if parser.tokens.eat("func") {
            bodies.push((parser.signature()?, parser.tokens.clone()));
            parser.skip_body()?;
        } else {
            parser.declaration()?;
        }
    }
    let (mut functions, mut spans) = (Vec::new(), FingerprintMap::default());
    for (mut body, tokens) in bodies {
        parser.tokens = tokens;
        parser.blocks(&mut body)?;
        if spans.insert(body.function.symbol.clone(), body.spans).is_some() {
            return Err(parser
                .tokens
                .error("this function has the name and the signature of an earlier one"));
        }
        functions.push(body.function);
    }
    Ok(Parsed { interface: parser.interface, functions, file: file.into(), spans })
}

impl<'a> Parser<'a> {
    pub fn here(&self) -> Span {
        Span::new(self.tokens.file.clone(), self.tokens.last.clone())
    }

    /// Counts a level of recursion.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > limits::NESTING {
            return Err(limits::exceeded("nesting", limits::NESTING).or_at(self.here()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// What the next token is the label of.
    pub fn named<T>(&mut self, fitting: impl FnOnce(&Operand) -> Option<T>) -> Result<T> {
        let label = self.tokens.take();
        let named = self
            .labels
            .get(label)
            .ok_or_else(|| self.tokens.error(format!("`{label}` is not declared above")))?;
        fitting(named)
            .ok_or_else(|| self.tokens.error(format!("`{label}` is the wrong kind of thing here")))
    }

    fn new_label(&mut self, sigil: char) -> Result<&'a str> {
        let label = self.tokens.take();
        let is_new = label.starts_with(sigil) && !self.labels.contains_key(label);
        is_new
            .then_some(label)
            .ok_or_else(|| self.tokens.expected(&format!("a new label that starts with `{sigil}`")))
    }

    fn declaration(&mut self) -> Result<()> {
        let (keyword, features) = (self.tokens.take(), &mut self.interface.features);
        match keyword {
            "spirv" => {
                let (text, mut known) =
                    (self.tokens.take(), (0..=SpirvVersion::LATEST.0).map(SpirvVersion));
                features.version = known
                    .find(|it| it.to_string() == text)
                    .ok_or_else(|| self.tokens.expected("1.0 to 1.6"))?;
            }
            "capability" => drop(features.capabilities.insert(self.tokens.parse("a capability")?)),
            "extension" => drop(features.extensions.insert(self.tokens.string()?.into())),
            "memory" => {
                (features.addressing, features.memory) = (
                    self.tokens.parse("an addressing model")?,
                    self.tokens.parse("a memory model")?,
                );
            }
            "glsl" => {
                let (number, es) = (self.tokens.number()?, self.tokens.eat("es"));
                self.interface.glsl_version = Some(crate::GlslVersion { number, es });
            }
            "blend_support" => {
                let equation = self.tokens.take();
                if !crate::OpenGlModes::BLEND_EQUATIONS.contains(&equation) {
                    return Err(self.tokens.expected("a blend equation"));
                }
                self.interface.opengl_modes.blend_equations.push(equation.into());
            }
            word @ ("multiview" | "multiview2") => {
                let views =
                    if self.tokens.eat("views") { Some(self.tokens.number()?) } else { None };
                let multiview =
                    crate::Multiview { is_second_extension: word == "multiview2", views };
                self.interface.opengl_modes.multiview = Some(multiview);
            }
            "entry" => {
                let entry = self.entry_point()?;
                self.interface.entry_points.push(entry);
            }
            "group" => {
                let label = self.new_label('&')?;
                let types =
                    self.tokens.expect("=").and_then(|()| self.parenthesized(Self::data_type))?;
                self.groups.insert(label, Shared::new(types));
            }
            "type" => self
                .labelled('%', |p| Ok(Type::decorated(p.type_kind()?, p.decorations()?).into()))?,
            "const" => self.labelled('$', |parser| {
                let plain = parser.constant()?;
                let constant = Const::named(
                    plain.ty.clone(),
                    plain.kind.clone(),
                    parser.tokens.name()?,
                    parser.decorations()?,
                );
                parser.interface.constants.extend(
                    matches!(constant.kind, ConstKind::Spec { .. }).then(|| constant.clone()),
                );
                Ok(constant.into())
            })?,
            "global" => self.labelled('@', |parser| {
                let declaration = parser.global()?;
                parser.interface.globals.push(declaration.clone());
                Ok(declaration.global.into())
            })?,
            _ => return Err(self.tokens.expected("a declaration, such as `func` or `global`")),
        }
        Ok(())
    }

    fn labelled(
        &mut self,
        sigil: char,
        parse: impl FnOnce(&mut Self) -> Result<Operand>,
    ) -> Result<()> {
        let label = self.new_label(sigil)?;
        let named = self.tokens.expect("=").and_then(|()| parse(self))?;
        self.labels.insert(label, named);
        Ok(())
    }

    fn entry_point(&mut self) -> Result<EntryPoint> {
        let (model, name) =
            (self.tokens.parse("an execution model")?, self.tokens.string()?.into());
        let function = self.named(|named| match named {
            Operand::Callee(symbol)
                if symbol.params.is_empty() || model == spirv::ExecutionModel::Kernel =>
            {
                symbol.result.is_void().then(|| symbol.clone())
            }
            _ => None,
        })?;
        let mut entry = EntryPoint {
            name,
            model,
            function,
            modes: Vec::new(),
            workgroup_size: None,
            globals: Vec::new(),
            root_signature: None,
        };
        if self.tokens.eat("size") {
            let mut sides = self.parenthesized(Self::constant)?;
            sides.retain(|side| side.ty.is_scalar() && side.ty.is_int() && !side.is_undef());
            entry.workgroup_size =
                Some(sides.try_into().map_err(|_| self.tokens.expected("three integers"))?);
        }
        if self.tokens.eat("lists") {
            entry.globals =
                self.parenthesized(|parser| parser.named(|named| named.global().cloned()))?;
        }
        while self.tokens.eat("mode") {
            entry.modes.push((
                self.tokens.parse("an execution mode")?,
                self.parenthesized(Self::outer_operand)?,
            ));
        }
        if self.tokens.eat("root_signature") {
            entry.root_signature = Some(self.tokens.string()?.into());
        }
        Ok(entry)
    }

    fn signature(&mut self) -> Result<Body<'a>> {
        let label = self.new_label('@')?;
        let mut symbol = SymbolData {
            name: label[1..].into(),
            twin: 0,
            params: Vec::new(),
            result: Type::void(),
        };
        let function = Function::new(Shared::new(symbol.clone()));
        let mut body =
            Body { function, values: FxHashMap::default(), spans: vec![self.tokens.last.clone()] };
        let params = self.parenthesized(|parser| parser.definition(&mut body))?;
        let function = &mut body.function;
        symbol.params = params.iter().map(|param| function.ty(*param).clone()).collect();
        symbol.result = self.tokens.expect("->").and_then(|()| self.ty())?;
        symbol.name = self.tokens.name()?.unwrap_or(symbol.name);
        for (word, number) in [("twin", &mut symbol.twin), ("control", &mut function.control)] {
            *number = if self.tokens.eat(word) { self.tokens.number()? } else { 0 };
        }
        (function.symbol, function.decorations) = (Shared::new(symbol), self.decorations()?);
        function.blocks[0].params = params;
        self.labels.insert(label, Operand::Callee(function.symbol.clone()));
        self.tokens.expect("{").map(|()| body)
    }

    fn skip_body(&mut self) -> Result<()> {
        let mut open = 1usize;
        while open > 0 {
            match self.tokens.take() {
                "{" => open += 1,
                "}" => open -= 1,
                "" => return Err(self.tokens.expected("`}`")),
                _ => {}
            }
        }
        Ok(())
    }

    /// The value that the next token names, which may be defined further down.
    fn value<'b>(&mut self, body: &'b mut Body<'a>) -> Result<&'b mut (Value, bool)> {
        let name = Some(self.tokens.take()).filter(|name| is_value(name));
        let name = name.ok_or_else(|| self.tokens.expected("a value, such as `v1`"))?;
        Ok(body
            .values
            .entry(name)
            .or_insert_with(|| (body.function.new_value(Type::void()), false)))
    }

    fn definition(&mut self, body: &mut Body<'a>) -> Result<Value> {
        let (value, is_defined) = self.value(body)?;
        let (value, was_defined) = (*value, std::mem::replace(is_defined, true));
        if was_defined {
            return Err(self.tokens.error("this value is defined twice"));
        }
        let ty = self.tokens.expect(":").and_then(|()| self.ty())?;
        body.function.names.extend(self.tokens.name()?.map(|name| (value, name)));
        body.function.values[value] = ValueDef { ty, decorations: self.decorations()? };
        Ok(value)
    }

    fn blocks(&mut self, body: &mut Body<'a>) -> Result<()> {
        body.function.blocks[0].insts = self.instructions(body)?;
        while !self.tokens.eat("}") {
            self.tokens.expect(&format!("^{}", body.function.blocks.len()))?;
            let params = self.parenthesized(|parser| parser.definition(body))?;
            let insts = self.tokens.expect(":").and_then(|()| self.instructions(body))?;
            body.function.blocks.push(Block { params, insts });
        }
        Ok(())
    }

    fn instructions(&mut self, body: &mut Body<'a>) -> Result<Vec<Inst>> {
        let mut insts = Vec::new();
        while !self.tokens.peek().starts_with(['}', '^']) {
            let start = self.tokens.start();
            let results = if is_value(self.tokens.peek()) {
                self.list("=", |p| p.definition(body))?
            } else {
                Vec::new()
            };
            let mut inst = Inst {
                results: results.into(),
                ..Inst::new(self.op()?, Vec::new(), Origin(body.spans.len() as u32))
            };
            let mut has_more =
                !self.tokens.is_on_new_line() && !matches!(self.tokens.peek(), "{" | "}");
            while has_more {
                inst.operands.push(self.operand(body)?);
                has_more = self.tokens.eat(",");
            }
            body.spans.push(start..self.tokens.last.end);
            while self.tokens.eat("{") {
                let params = if self.tokens.eat("|") {
                    self.list("|", |p| p.definition(body))?
                } else {
                    Vec::new()
                };
                inst.regions.push(Block {
                    params,
                    insts: self.nested(|parser| parser.instructions(body))?,
                });
                self.tokens.expect("}")?;
            }
            insts.push(inst);
        }
        Ok(insts)
    }

    fn operand(&mut self, body: &mut Body<'a>) -> Result<Operand> {
        match self.tokens.peek() {
            next if is_value(next) => Ok(self.value(body)?.0.into()),
            next if next.starts_with('@') => self.named(|named| Some(named.clone())),
            next if next.starts_with('^') => self.tokens.take()[1..]
                .parse()
                .map(Operand::Block)
                .map_err(|_| self.tokens.expected("a block's number")),
            _ if self.tokens.eat("case") => self.cases().map(Operand::from),
            _ => self.outer_operand(),
        }
    }
}

fn is_value(token: &str) -> bool {
    token.strip_prefix('v').is_some_and(|digits| digits.parse::<u32>().is_ok())
}
