//! The checked program as a SPIR-V module.
//!
//! Emission starts at the roots, which are the kernels and, in an object, all that is external. It
//! follows references from there, so what nothing uses costs nothing. The code is plain: variables
//! that change are loaded and stored, and aggregates only ever live in memory.

mod bytes;
mod data;
mod debug;
mod expression;
mod function;
mod gap;
mod graph;
mod kernel;
mod lines;
mod linkage;
mod place;
mod statement;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub use self::gap::{Gap, STAND_IN};
use crate::Unit;
use crate::ast::{FunctionId, GlobalId, Program};
use crate::builder::{Builder, Id};
use crate::diagnostics::{Diagnostics, Remark};
use crate::options::Options;
use crate::source::{SourceMap, Span};
use crate::symbol::{Interner, Symbol};
use crate::types::{Space, Types};

/// What the emitter reads.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub program: &'a Program<'a>,
    pub symbols: &'a Interner,
    pub sources: &'a SourceMap<'a>,
    pub options: &'a Options,
    pub unit: Unit,
    pub remarks: &'a [Remark],
}

struct Emitter<'a> {
    input: Input<'a>,
    diagnostics: &'a mut Diagnostics,
    b: Builder,
    function_ids: SecondaryMap<FunctionId, Option<Id>>,
    /// Functions that have an id but no code yet.
    pending: Vec<FunctionId>,
    /// The functions with a body, by linkage name, once anything has asked.
    definitions: Option<FxHashMap<String, FunctionId>>,
    globals: SecondaryMap<GlobalId, data::Progress>,
    files: lines::Files<'a>,
    graph: graph::Graph,
    gaps: Vec<Gap>,
    stand_in: Option<Id>,
    frame: function::Frame<'a>,
    debug: debug::Debug<'a>,
}

/// The module, unless what the roots reach is recursive or too large, and what it lacks.
pub fn emit<'a>(
    input: Input<'a>,
    types: Types,
    diagnostics: &'a mut Diagnostics,
) -> (Option<Vec<u32>>, Vec<Gap>) {
    let mut emitter = Emitter {
        input,
        diagnostics,
        b: Builder::new(types),
        function_ids: SecondaryMap::new(),
        pending: Vec::new(),
        definitions: None,
        globals: SecondaryMap::new(),
        files: lines::Files::default(),
        graph: graph::Graph::default(),
        gaps: Vec::new(),
        stand_in: None,
        frame: function::Frame::default(),
        debug: debug::Debug::default(),
    };
    emitter.module();
    let Emitter { b, diagnostics, gaps, .. } = emitter;
    let module = b.finish();
    if module.is_none() {
        diagnostics.error(Span::NONE, "a name, list or switch is longer than SPIR-V can express");
    }
    (module.filter(|_| !diagnostics.has_errors()), gaps)
}

impl<'a> Emitter<'a> {
    fn module(&mut self) {
        let Input { program, unit, .. } = self.input;
        for (id, global) in &program.globals {
            let is_exported = unit == Unit::Object && global.is_external;
            // The host may ask how much memory the program's variables take.
            if global.is_defined && (is_exported || global.ty.space() == Space::Global) {
                self.global(id);
            }
        }
        let mut entries = Vec::new();
        for (id, function) in &program.functions {
            if function.body.is_none() && function.attributes.alias.is_none() {
                continue;
            } else if function.is_kernel {
                entries.push((id, self.entry(id)));
            } else if self.is_exported(id) {
                self.function_id(id);
            } else if unit == Unit::Object && !function.is_static {
                self.offer_inline(id);
            }
            while let Some(next) = self.pending.pop() {
                self.function(next);
            }
        }
        self.define_stand_in();
        self.refuse_recursion();
        self.describe_members();
        for (id, entry) in entries {
            self.declare_entry(id, entry);
        }
        for remark in self.input.remarks {
            self.b.debug_string(&remark.encode());
        }
        self.declare_sources();
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.input.symbols.text(symbol)
    }
}
