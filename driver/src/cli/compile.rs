//! `kiln compile`.

use std::io::{self, IsTerminal};

use shadekiln_ir::Code;

use super::args::{CompileArgs, Format, Global};
use super::printer::Printer;
use super::streams::{about, write_file};
use super::{Status, depfile, print};
use crate::{Compile, files};

fn configure(args: &CompileArgs) -> io::Result<Compile> {
    let mut compile =
        Compile::new(if args.file == "-" { "<stdin>" } else { &args.file }, args.target)
            .allow_compilers(true)
            .optimize(args.optimize);
    if args.file == "-" {
        let bytes = files::read_within_limit(io::stdin().lock(), 0);
        compile = compile.contents(bytes.map_err(|error| about("<stdin>", "read", error))?);
    }
    for (key, value) in &args.settings.0 {
        compile = compile.setting(key, value);
    }
    for folder in &args.include {
        compile = compile.include(folder);
    }
    if let Some(name) = &args.compiler {
        compile = compile.compiler(name);
    }
    for define in &args.defines {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        compile = compile.define(name, value);
    }
    for constant in &args.specialize {
        let (name, value) = constant.split_once('=').unwrap_or((constant, "true"));
        compile = compile.specialize(name, value);
    }
    for option in &args.options {
        let (key, value) = option.split_once('=').unwrap_or((option, "true"));
        compile = compile.option(key, value);
    }
    Ok(compile)
}

pub fn run(args: CompileArgs, global: &Global, printer: &Printer) -> io::Result<Status> {
    let file = args.output.as_deref().filter(|path| *path != "-");
    let is_binary = args.target.is_binary();
    if file.is_none()
        && (global.message_format == Format::Json || is_binary && io::stdout().is_terminal())
    {
        printer.failure("this output cannot go to standard output; name a file with `-o`");
        return Ok(Status::Usage);
    }
    let written: Vec<_> = file.into_iter().chain(args.depfile.as_deref()).collect();
    for path in &written {
        depfile::check_not_an_input(path, &[&args.file])?;
    }

    let compiled = configure(&args)?.leak().run();
    printer.diagnostics(&compiled.diagnostics, None);
    if !compiled.ok || global.deny_warnings && !compiled.diagnostics.is_empty() {
        printer.compiled(false);
        let is_usage = compiled.diagnostics.iter().any(|it| it.code == Code::Config.name());
        return Ok(if is_usage { Status::Usage } else { Status::of(false, &compiled.diagnostics) });
    }
    let [output] = &compiled.outputs[..] else {
        let names: Vec<_> = compiled.outputs.iter().filter_map(|output| output.entry()).collect();
        let (file, target, names) = (&args.file, args.target, names.join(", "));
        return Err(io::Error::other(format!(
            "`{file}` has several entry points, and `{target}` holds one; choose with `--entry` or `--stage` among: {names}"
        )));
    };
    let Some(file) = file else { return print(output.bytes()) };
    let mut inputs = compiled.inputs.clone();
    inputs.retain(|path| path != "<stdin>");
    for path in &written {
        depfile::check_not_an_input(path, &inputs)?;
    }
    if let Some(path) = &args.depfile {
        depfile::write(path, &file.to_string_lossy(), &inputs)?;
    }
    write_file(file, output.bytes())?;
    printer.compiled(true);
    Ok(Status::Success)
}
