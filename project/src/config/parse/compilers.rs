//! Reads a table of `[compilers]`.

use std::time::Duration;

use shadekiln_ir::Shared;

use crate::Compiler;
use crate::config::CompilerTable;
use crate::config::reader::{Item, Reader, error};

impl Reader {
    pub(super) fn compiler(&mut self, table: Item) -> CompilerTable {
        let mut extensions = vec![table.key.to_lowercase()];
        let mut compiler = Compiler {
            name: table.key.into(),
            command: Vec::new(),
            version: Vec::new(),
            timeout: crate::compilers::presets::DEFAULT_TIMEOUT,
            preset: None,
        };
        let before = self.errors.len();
        for item in self.table(table.value) {
            let mut words = || -> Vec<String> {
                match item.value.get_ref().is_array() {
                    true => self
                        .strings(item.value)
                        .into_iter()
                        .map(|s| s.into_inner().into())
                        .collect(),
                    false => self.expected("an array of strings", item.value).unwrap_or_default(),
                }
            };
            match item.key {
                "command" => compiler.command = words(),
                "version" => compiler.version = words(),
                "extensions" => {
                    let plain = |word: &String| word.trim_start_matches('.').to_lowercase();
                    extensions = words().iter().map(plain).collect();
                }
                "timeout_s" => {
                    compiler.timeout =
                        Duration::from_secs(self.number(item.value).unwrap_or(0).into());
                }
                _ => {
                    let known = ["command", "version", "extensions", "timeout_s"];
                    self.unknown_key(item, "a compiler", &[&known]);
                }
            }
        }
        if self.errors.len() == before
            && let Err(reason) = crate::compilers::template::check(&compiler.command)
        {
            self.errors.push(error(reason, table.key_span(), "in this compiler"));
        }
        if compiler.version.is_empty() {
            compiler.version = compiler.command.iter().take(1).cloned().collect();
            compiler.version.push("--version".into());
        }
        CompilerTable { compiler: Shared::new(compiler), at: table.key_span(), extensions }
    }
}
