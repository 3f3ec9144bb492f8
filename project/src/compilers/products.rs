//! Final products: what the platforms' own compilers make of our HLSL and MSL.

use shadekiln_backends as backends;
use shadekiln_ir::Stage;

use super::template::hlsl_profile;
use crate::target::Target;

/// The names of a product's files in the scratch folder.
pub const TEXT: &str = "shader";
pub const PRODUCT: &str = "product";

pub struct Product {
    pub program: &'static str,
    /// `fxc` has no way to print its version.
    pub has_version_flag: bool,
    pub where_to_get_it: &'static str,
    /// The arguments before those that name files, from the text and its stage.
    flags: fn(&str, Stage) -> Result<Vec<String>, String>,
    output_flag: &'static str,
}

impl Product {
    /// How `target` is compiled from what `back_end` writes, unless that is `target` already.
    pub fn of(target: Target, back_end: backends::Target) -> Option<&'static Product> {
        match target {
            _ if target.name() == back_end.name() => None,
            Target::Dxil => Some(&DXIL),
            Target::Dxbc => Some(&DXBC),
            _ => Some(&METALLIB),
        }
    }

    /// The whole command, or why this text cannot be compiled.
    pub fn command(&self, text: &str, stage: Stage, scratch: &str) -> Result<Vec<String>, String> {
        let mut command = vec![self.program.to_owned()];
        command.extend((self.flags)(text, stage)?);
        command.extend([self.output_flag.into(), format!("{scratch}/{PRODUCT}")]);
        command.push(format!("{scratch}/{TEXT}"));
        Ok(command)
    }
}

const DXIL: Product = Product {
    program: "dxc",
    has_version_flag: true,
    where_to_get_it: "`dxc` comes with the Vulkan SDK and the Windows SDK, and from \
        github.com/microsoft/DirectXShaderCompiler",
    output_flag: "-Fo",
    flags: |text, stage| {
        let (major, minor) = stated_version(text).max((6, 0));
        let mut flags = vec!["-T".into(), format!("{}_{major}_{minor}", hlsl_profile(stage))];
        if !stage.is_ray() {
            flags.extend(["-E".into(), "main".into()]);
        }
        let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_16_bit =
            |word: &str| ["float16_t", "int16_t", "uint16_t"].iter().any(|it| word.starts_with(it));
        if words.any(is_16_bit) {
            flags.push("-enable-16bit-types".into());
        }
        Ok(flags)
    },
};

const DXBC: Product = Product {
    program: "fxc",
    has_version_flag: false,
    where_to_get_it: "`fxc` comes with the Windows SDK",
    output_flag: "/Fo",
    flags: |text, stage| {
        let (major, minor) = stated_version(text);
        if major > 5 {
            return Err(format!("it needs shader model {major}.{minor}, and `fxc` stops at 5.1"));
        }
        let profile = format!("{}_{major}_{minor}", hlsl_profile(stage));
        let mut flags = ["/nologo", "/T", &profile, "/E", "main"].map(String::from).to_vec();
        if minor > 0 {
            flags.push("/enable_unbounded_descriptor_tables".into());
        }
        Ok(flags)
    },
};

const METALLIB: Product = Product {
    program: "metal",
    has_version_flag: true,
    where_to_get_it: "`metal` comes with Xcode, where `xcrun --find metal` names it, and with \
        Apple's Metal Developer Tools for Windows",
    output_flag: "-o",
    // Its default language version is the newest, which reads every text that we write.
    flags: |_, _| Ok(vec!["-x".into(), "metal".into()]),
};

/// The version in the first line of one of our outputs: `// For shader model 6.2.`
fn stated_version(text: &str) -> (u32, u32) {
    let line = text.lines().next().unwrap_or_default();
    let mut digits = line.chars().filter_map(|c| c.to_digit(10));
    (digits.next().unwrap_or(0), digits.next().unwrap_or(0))
}
