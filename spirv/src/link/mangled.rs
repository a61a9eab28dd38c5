//! Imports of OpenCL C's built-in functions by their mangled names, such as `_Z3maxjj`.
//!
//! The [`Library`](super::Library) makes a small module for each that the program lacks.

use gantry_ir::Result;
use spirv::LinkageType;

use super::describe::plain_type_name;
use super::{Origin, Program, Symbol};
use crate::parse::{Intrinsic, Module, TypeKind};

impl Program {
    pub(super) fn define_mangled_imports(&mut self) -> Result<()> {
        for index in 0..self.given_modules {
            for (name, result) in missing_functions(self, &self.modules[index]) {
                let Some(words) = self.settings.library.define_mangled(&name, &result) else {
                    continue;
                };
                let module = Module::parse(words.into())?;
                let origin = Origin::Program(self.modules.len());
                let defined = module.linkage.iter().find(|(_, linkage)| linkage.name == name);
                self.exports.extend(defined.map(|(&id, _)| (name, Symbol { origin, id })));
                self.modules.push(module);
            }
        }
        Ok(())
    }
}

/// The name and the result's type of each function that `module` imports and nothing defines.
fn missing_functions(program: &Program, module: &Module) -> Vec<(String, String)> {
    let missing = module.linkage.iter().filter(|(_, linkage)| {
        linkage.kind == LinkageType::Import
            && !program.exports.contains_key(&linkage.name)
            && Intrinsic::named(&linkage.name).is_none()
    });
    let described = missing.filter_map(|(&id, linkage)| {
        let result = module.ty(module.function(id).ok()?.result).ok()?;
        let is_event = matches!(result.kind, TypeKind::Handle);
        let result = if is_event { "event_t".into() } else { plain_type_name(result) };
        Some((linkage.name.clone(), result))
    });
    described.collect()
}
