//! What the fuzz targets share. Errors are expected: they look for panics, hangs and aborts.

use shadekiln_frontends::dxbc;
use shadekiln_ir::Result;
use shadekiln_proof::Program;

/// Runs `read` with the stack that the driver gives it, and takes the program to every target.
pub fn exercise(read: impl FnOnce() -> Result<Program> + Send) {
    on_big_stack(|| drop(read().map(|program| program.exercise())));
}

pub fn on_big_stack(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(256 << 20);
        thread.spawn_scoped(scope, work).expect("a thread starts");
    });
}

pub fn raised(located: dxbc::Located) -> Result<Program> {
    let split = dxbc::split(&located.module, None)?;
    let routines = split.routines.iter().map(|routine| dxbc::raise(routine));
    let functions = routines.chain(split.entry.map(Ok)).collect::<Result<_>>()?;
    Ok(Program { interface: split.interface, functions })
}
