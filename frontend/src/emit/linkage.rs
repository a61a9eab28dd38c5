//! The names by which units link, and what each offers to the others or needs of them.

use spirv::LinkageType;

use super::Emitter;
use super::gap::Gap;
use crate::Unit;
use crate::ast::{Function, FunctionId};
use crate::builder::Id;
use crate::source::Span;
use crate::symbol::Symbol;

impl<'a> Emitter<'a> {
    pub(super) fn is_exported(&self, id: FunctionId) -> bool {
        let function = &self.input.program.functions[id];
        self.input.unit == Unit::Object && !function.is_static && !function.is_inline_only
    }

    /// Overloads are told apart by their parameter types.
    pub(super) fn linkage_name(&self, id: FunctionId) -> String {
        let function = &self.input.program.functions[id];
        let name = self.text(function.name);
        if let Some(label) = function.attributes.label {
            return self.unquoted(label).into();
        }
        if !function.attributes.overloadable {
            return name.into();
        }
        let params =
            self.b.types[function.signature].params.iter().map(|&param| self.b.types.name(param));
        format!("{name}({})", params.collect::<Vec<_>>().join(", "))
    }

    fn unquoted(&self, string: Symbol) -> &'a str {
        self.text(string).trim_matches('"')
    }

    /// A weak definition gives way to any other of its name.
    pub(super) fn export(&mut self, id: Id, name: &str, is_weak: bool) {
        if is_weak {
            self.b.extension("SPV_KHR_linkonce_odr");
        }
        self.b.link(id, name, if is_weak { LinkageType::LinkOnceODR } else { LinkageType::Export });
    }

    /// Exports a weak wrapper of an `inline` function, so that this unit keeps its own definition.
    pub(super) fn offer_inline(&mut self, id: FunctionId) {
        let (wrapper, inner) = (self.b.fresh_id(), self.function_id(id));
        self.forward(id, wrapper, inner);
        self.export(wrapper, &self.linkage_name(id), true);
    }

    /// Imports something that has no definition here, which only an object may do.
    pub(super) fn import(&mut self, id: Id, name: &str, is_external: bool, declared_at: Span) {
        if self.input.unit == Unit::Program || !is_external {
            self.undefined(id, name, declared_at).report(self.diagnostics);
        }
        self.b.link(id, name, LinkageType::Import);
    }

    fn undefined(&self, id: Id, name: &str, declared_at: Span) -> Gap {
        let used_at = self.graph.first_use(id).unwrap_or(declared_at);
        Gap::Undefined { name: name.into(), used_at, declared_at }
    }

    /// Completes the open function `id`, which has no definition here.
    pub(super) fn missing_body(&mut self, function: FunctionId, id: Id) {
        let &Function { is_static, span, signature, .. } = &self.input.program.functions[function];
        let name = self.linkage_name(function);
        if self.input.unit == Unit::Object {
            return self.import(id, &name, !is_static, span);
        }
        self.bridge(self.undefined(id, &name, span));
        self.return_nothing(self.b.types[signature].result);
    }

    /// The function of this unit that `id` stands for, by `alias` or by an assembler name.
    pub(super) fn definition_elsewhere(&mut self, id: FunctionId) -> Option<FunctionId> {
        let functions = &self.input.program.functions;
        let function = Some(&functions[id]).filter(|function| function.body.is_none())?;
        let alias = function.attributes.alias.map(|alias| self.unquoted(alias));
        let name = alias.map_or_else(|| self.linkage_name(id), String::from);
        if self.definitions.is_none() {
            let defined = functions.keys().filter(|&other| functions[other].body.is_some());
            self.definitions =
                Some(defined.map(|other| (self.linkage_name(other), other)).collect());
        }
        let found = self.definitions.as_ref()?.get(&name).copied();
        let target = found.filter(|&target| functions[target].signature == function.signature);
        if target.is_none() && alias.is_some() {
            let message = format!("this unit defines no function '{name}' of the same type");
            self.diagnostics.error(function.span, message);
        }
        target
    }

    /// In an object, only the linker can tell whether a kernel gets here. It finds no such function.
    pub(super) fn refuse_assembly(&mut self, span: Span) {
        match self.input.unit {
            Unit::Object => self.b.call_library("inline assembly", &[]),
            Unit::Program => self.bridge(Gap::Assembly(span)),
        }
    }
}
