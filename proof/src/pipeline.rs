//! The compiler's steps over a whole program, with no database in between.

use shadekiln_backends::{self as backends, Options, Output, Request, Target};
use shadekiln_frontends::spirv;
use shadekiln_ir::{
    Callees, Code, FingerprintMap, Function, Result, Shared, Summary, Symbol, call_order, optimize,
    structurize, summarize, text, verify, verify_interface,
};

use crate::Program;

impl Program {
    pub fn parse(source: &str) -> Result<Program> {
        let parsed = text::parse("program.ir", source)?;
        Ok(Program { interface: parsed.interface, functions: parsed.functions })
    }

    pub fn to_text(&self) -> String {
        text::print(&self.interface, &self.functions.iter().collect::<Vec<_>>())
    }

    pub fn decode(words: &[u32]) -> Result<Program> {
        let split = spirv::split(words)?;
        let functions = split.functions.iter().map(spirv::decode).collect::<Result<_>>()?;
        Ok(Program { interface: split.interface, functions })
    }

    /// Structured and verified.
    pub fn structured(&self) -> Result<Program> {
        let functions = self.functions.iter().map(|function| {
            structurize(function).and_then(|function| verify(&function).map(|()| function))
        });
        Ok(Program {
            functions: functions.collect::<Result<_>>()?,
            interface: self.interface.clone(),
        })
    }

    /// Takes a structured program. A function that no longer verifies is our bug, so it panics.
    pub fn optimized(&self) -> Result<Program> {
        let mut program = self.clone();
        program.bottom_up(|function, callees| {
            *function = optimize(function, callees);
            verify(function).expect("optimising keeps a function valid");
            Ok(())
        })?;
        Ok(program)
    }

    /// Visits each function after its callees, with their summaries as they were left.
    pub fn bottom_up(
        &mut self,
        mut visit: impl FnMut(&mut Function, &Callees) -> Result<()>,
    ) -> Result<FingerprintMap<Symbol, Summary>> {
        let calls: Vec<_> =
            self.functions.iter().map(|it| (it.symbol.clone(), it.callees())).collect();
        let positions: FingerprintMap<&Symbol, usize> =
            calls.iter().map(|it| &it.0).zip(0..).collect();
        let roots = calls
            .iter()
            .map(|it| &it.0)
            .chain(self.interface.entry_points.iter().map(|it| &it.function));
        let mut summaries: FingerprintMap<Symbol, Summary> = FingerprintMap::default();
        for symbol in call_order(roots, |symbol| Some(&calls[*positions.get(symbol)?].1))? {
            let function = &mut self.functions[positions[symbol]];
            let callees = function
                .callees()
                .into_iter()
                .map(|it| (it.clone(), summaries[&it].clone()))
                .collect();
            visit(function, &callees)?;
            summaries.insert(symbol.clone(), summarize(function, &callees));
        }
        Ok(summaries)
    }

    /// Takes a structured program, and writes its first entry point or else all of it.
    pub fn write(&self, target: Target) -> Result<Vec<u8>> {
        let mut program = self.clone();
        program.interface.entry_points.truncate(1);
        program.interface.assign_missing();
        let (interface, summaries) = (program.interface.clone(), program.bottom_up(|_, _| Ok(()))?);
        let roots: Vec<&Symbol> =
            interface.entry_points.iter().map(|point| &point.function).collect();
        let entries: Vec<_> =
            roots.iter().map(|root| summaries[*root].clone()).enumerate().collect();
        verify_interface(&interface, &entries.iter().map(|it| &it.1).collect::<Vec<_>>(), false)?;
        let (options, shared) = (&Options::new(target), Shared::new(interface.clone()));
        let loose = interface.loose_block().map(Shared::new);
        let output = Output::new(Request {
            options,
            interface: &shared,
            entries: &entries,
            layouts: None,
            loose: loose.as_ref(),
            is_hlsl: false,
            sources: None,
        })?;
        let mut fragments = FingerprintMap::default();
        program.bottom_up(|function, callees| {
            let (summary, schedule) = (&summaries[&function.symbol], &Default::default());
            let fragment = backends::emit(
                &output.plan,
                backends::Subject { function, summary, callees, schedule, lines: None },
            );
            fragments.insert(function.symbol.clone(), (function.callees(), fragment));
            Ok(())
        })?;
        let roots: Vec<_> = match &roots[..] {
            [_] => roots,
            _ => self.functions.iter().map(|function| &function.symbol).collect(),
        };
        let reached = call_order(roots, |symbol| Some(&fragments[symbol].0))?;
        let reached = reached.into_iter().map(|symbol| fragments[symbol].1.clone());
        output.declare_and_link(&reached.collect::<Result<Vec<_>>>()?)
    }

    /// Takes any program as far as it goes, to every target, and says how many outputs it gave.
    /// Errors are fine here, unless they own up to a bug of ours: then it panics.
    pub fn exercise(&self) -> usize {
        let plain = self.structured().ok();
        let optimized = plain.as_ref().and_then(|program| program.optimized().ok());
        let programs = plain.iter().chain(&optimized);
        let outputs = programs.flat_map(|program| Target::ALL.iter().map(|it| program.write(*it)));
        outputs
            .inspect(|it| assert!(!it.as_ref().is_err_and(|it| it.code == Code::Bug), "{it:?}"))
            .flatten()
            .count()
    }
}
