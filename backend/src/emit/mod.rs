//! From optimised IR to one piece of position-independent machine code.
//!
//! Needs: SSA form, work-groups lowered, no slots, no `MemCopy` or `MemSet`. Functions have at most
//! six `i32`, `i64` or pointer parameters, and at most one such result.
//! Leaves: the entry at offset 0, with C's convention, which on x86-64 is always System V's.

use gantry_ir::{EntityRef, EntitySet, FuncId, Module, Result, SecondaryMap};

use crate::debug::{CodeMap, FunctionMap, windows};
use crate::legalize::legalize;
use crate::machine::{Emitter, Machine};
use crate::object::Object;
use crate::team::{Team, share};
use crate::{cranelift, lir, x86};

/// Is shown the name and the text of each stage of a compile.
pub type Observer<'a> = Option<&'a dyn Fn(&str, &str)>;

pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// The most stack that it uses, not counting the helpers that it calls.
    pub stack_bytes: usize,
    pub map: CodeMap,
}

/// Functions start on a cache line, so that they can align their loops and constants.
const FUNCTION_ALIGN: usize = 64;

/// Past this many values in a function, or this many crossings of a block by a value, the time of
/// the backtracking allocator grows too fast.
const MAX_BACKTRACKING_VALUES: usize = 60_000;
const MAX_BACKTRACKING_CROSSINGS: usize = 2_000_000;

/// Compiles the entry of `module` and the functions that it reaches. If it `is_quick`, the compile
/// takes less time and the code more.
pub fn emit(
    mut module: Module,
    machine: Machine,
    is_quick: bool,
    (observer, team): (Observer<'_>, Team<'_>),
) -> Result<MachineCode> {
    let mut ready: Vec<Option<Result<Object>>> = module.functions.keys().map(|_| None).collect();
    if team.is_some() && observer.is_none() {
        let mut reached = EntitySet::new();
        reached.extend(module.callees_first());
        let jobs = module.functions.keys().zip(&mut ready).filter(|it| reached.contains(it.0));
        share(team, jobs, |(id, it)| *it = Some(compile(&module, id, machine, is_quick, None)));
    }
    let mut code = link(|id| {
        ready[id.index()]
            .take()
            .unwrap_or_else(|| compile(&module, id, machine, is_quick, observer))
    })?;
    for function in &mut code.map.functions {
        function.name = std::mem::take(&mut module.functions[function.id].name);
    }
    code.map.files = module.files;
    if let Some(observer) = observer {
        let lines = code.bytes.chunks(16).map(|line| format!("{line:02x?}\n"));
        observer("machine-code", &lines.collect::<String>().replace(['[', ',', ']'], ""));
    }
    Ok(code)
}

fn link(mut compile: impl FnMut(FuncId) -> Result<Object>) -> Result<MachineCode> {
    let mut code = MachineCode { bytes: Vec::new(), stack_bytes: 0, map: CodeMap::default() };
    let mut starts = SecondaryMap::<FuncId, Option<usize>>::new();
    let mut calls = Vec::new();
    let mut pending = vec![Module::ENTRY];
    while let Some(id) = pending.pop() {
        if starts[id].is_some() {
            continue;
        }
        let object = compile(id)?;
        let start = code.bytes.len().next_multiple_of(FUNCTION_ALIGN);
        starts[id] = Some(start);
        code.bytes.resize(start, 0);
        code.bytes.extend(object.bytes);
        let (bytes, layout) = (start..code.bytes.len(), object.layout);
        code.map.functions.push(FunctionMap { id, name: String::new(), bytes, layout });
        // Calls form no cycle, so no function is on the stack twice.
        code.stack_bytes += object.frame_bytes;
        for (offset, callee) in object.calls {
            calls.push((start + offset, callee));
            pending.push(callee);
        }
    }
    for (site, callee) in calls {
        link_call(&mut code.bytes, site, starts[callee].expect("every callee was compiled"));
    }
    if cfg!(windows) {
        windows::append_function_table(&mut code.bytes, &code.map);
    }
    Ok(code)
}

fn compile(
    module: &Module,
    id: FuncId,
    machine: Machine,
    is_quick: bool,
    observer: Observer<'_>,
) -> Result<Object> {
    let function = legalize(&module.functions[id], machine)?;
    if let Some(observer) = observer {
        observer("legalize", &format!("{id}:\n{function}"));
    }
    let hurry = is_quick
        || function.values.len() > MAX_BACKTRACKING_VALUES
        || crossings(&function) > MAX_BACKTRACKING_CROSSINGS;
    match machine.isa.emitter {
        Emitter::X86 => x86::compile(&function, machine, id == Module::ENTRY, hurry),
        Emitter::Cranelift => cranelift::compile(&function, machine.processor, hurry, observer),
    }
}

/// The blocks between each value's definition and its last use, summed.
fn crossings(function: &lir::Function) -> usize {
    let mut places = SecondaryMap::<lir::Block, usize>::new();
    let mut spans = SecondaryMap::<lir::Value, usize>::new();
    for (place, &block) in function.layout.iter().enumerate() {
        places[block] = place;
        let data = &function.blocks[block];
        // A cold block is laid out far from the place that it serves.
        if data.cold {
            continue;
        }
        let operands = data.insts.iter().flat_map(|&value| &function[value].args);
        for &used in operands.chain(data.terminator.uses()) {
            if !function[used].op.is_floating() {
                spans[used] = place - places[function[used].block];
            }
        }
    }
    spans.values().sum()
}

/// Points the call whose displacement is in the four bytes at `site` to `callee`.
fn link_call(code: &mut [u8], site: usize, callee: usize) {
    let field: &mut [u8; 4] = code[site..].first_chunk_mut().expect("a call is within the code");
    let distance = callee.wrapping_sub(site) as u32;
    let linked = if cfg!(target_arch = "aarch64") {
        u32::from_le_bytes(*field) | (distance >> 2 & 0x03ff_ffff)
    } else {
        distance.wrapping_sub(4)
    };
    *field = linked.to_le_bytes();
}

#[cfg(test)]
mod tests;
