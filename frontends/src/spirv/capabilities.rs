//! Checks that a module declares the capabilities that it uses.

use rspirv::dr::Operand;
use rspirv::grammar;
use rustc_hash::FxHashSet;
use shadekiln_ir::{Features, Result};
use spirv::Capability;

use super::binary::Instruction;

/// The declared capabilities, and those that they imply.
#[derive(Default)]
pub struct Capabilities(FxHashSet<Capability>);

impl Capabilities {
    pub fn declare(&mut self, capability: Capability) {
        if self.0.insert(capability) {
            Operand::from(capability)
                .required_capabilities()
                .into_iter()
                .for_each(|c| self.declare(c));
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.0.contains(&capability)
    }

    /// Any one of `enabling` will do.
    pub fn require(&self, inst: &Instruction, enabling: &[Capability]) -> Result<()> {
        match enabling.first() {
            Some(first) if !enabling.iter().any(|capability| self.has(*capability)) => {
                Err(inst
                    .error(format_args!("needs the capability `{first:?}`, which is not declared")))
            }
            _ => Ok(()),
        }
    }

    /// Those that an extension added stay its own unless a later version took them in, and then
    /// they lost its vendor's suffix.
    pub fn require_extension(inst: &Instruction, features: &Features) -> Result<()> {
        let capability = inst.enumerant(0, Capability::from_u32)?;
        let (name, extensions) =
            (format!("{capability:?}"), Operand::from(capability).required_extensions());
        let is_outside = features.version.0 == 0
            || ["KHR", "EXT", "NV", "AMD"].iter().any(|it| name.ends_with(it));
        match extensions.first().filter(|_| {
            is_outside && !extensions.iter().any(|it| features.extensions.contains(*it))
        }) {
            Some(first) => Err(inst.error(format_args!(
                "`{name}` needs the extension {first}, which is not declared"
            ))),
            None => Ok(()),
        }
    }

    pub fn require_for(&self, inst: &Instruction, row: &grammar::Instruction) -> Result<()> {
        // Some of AMD's instructions are enabled by their extension alone.
        if row.opname.ends_with("AMD") { Ok(()) } else { self.require(inst, row.capabilities) }
    }

    /// For an `OpTypeInt` or an `OpTypeFloat`.
    pub fn require_width(&self, inst: &Instruction, bits: u32) -> Result<()> {
        use Capability::*;
        const STORED_16: [Capability; 4] = [
            StorageBuffer16BitAccess,
            StoragePushConstant16,
            StorageInputOutput16,
            WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ];
        const STORED_8: [Capability; 3] = [
            StorageBuffer8BitAccess,
            StoragePushConstant8,
            WorkgroupMemoryExplicitLayout8BitAccessKHR,
        ];
        let (own, others): (_, &[Capability]) = match (inst.op == spirv::Op::TypeInt, bits) {
            (_, 32) => return Ok(()),
            (true, 8) => (&[Int8][..], &STORED_8),
            (true, 16) => (&[Int16][..], &STORED_16),
            (true, 64) => (&[Int64][..], &[]),
            (false, 16) => (&[Float16, Float16Buffer][..], &STORED_16),
            (false, 64) => (&[Float64][..], &[]),
            _ => return Err(inst.error(format_args!("cannot be {bits} bits wide"))),
        };
        self.require(inst, &[own, others].concat())
    }
}
