//! What a kernel reaches through calls. Walking there finds undefined imports and recursion.
//!
//! Each function is summarised once, whatever the number of kernels that reach it.

use gantry_ir::{Result, Space};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::OpenclStd100Op as Std;

use super::{Origin, Program, Symbol};
use crate::parse::Intrinsic;

/// A function together with all that it calls.
#[derive(Clone, Default)]
pub struct Summary {
    /// Along the costliest chain of calls.
    pub private_bytes: u64,
    pub uses_printf: bool,
    pub enqueues_kernels: bool,
    /// The local variables that it names, and its callees that reach any.
    toward_locals: Vec<Symbol>,
}

pub struct Reach<'p> {
    program: &'p Program,
    /// `None` while the function's callees are being walked.
    summaries: FxHashMap<Symbol, Option<Summary>>,
    /// The `OpEnqueueKernel` instructions met so far, by module and position.
    pub enqueues: Vec<(Origin, usize)>,
}

/// A function whose references are being walked.
struct Frame {
    function: Symbol,
    next_reference: usize,
    callees: Summary,
}

impl<'p> Reach<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, summaries: FxHashMap::default(), enqueues: Vec::new() }
    }

    pub fn summarize(&mut self, root: Symbol) -> Result<&Summary> {
        let mut stack = Vec::new();
        if !self.summaries.contains_key(&root) {
            stack.push(self.enter(root)?);
        }
        while let Some(frame) = stack.last_mut() {
            let origin = frame.function.origin;
            let function = self.program.module(origin)?.function(frame.function.id)?;
            if let Some(&id) = function.references.get(frame.next_reference) {
                match self.follow(Symbol { origin, id }, &mut frame.callees)? {
                    Some(callee) => stack.push(self.enter(callee)?),
                    None => frame.next_reference += 1,
                }
                continue;
            }
            let mut summary = std::mem::take(&mut frame.callees);
            summary.private_bytes = summary.private_bytes.saturating_add(function.private_bytes);
            summary.uses_printf |= function.uses_printf;
            summary.enqueues_kernels |= function.uses_queues || !function.enqueues.is_empty();
            self.enqueues.extend(function.enqueues.iter().map(|&position| (origin, position)));
            self.summaries.insert(frame.function, Some(summary));
            stack.pop();
        }
        self.summaries[&root].as_ref().ok_or_else(|| invalid!("the kernel is recursive"))
    }

    fn enter(&mut self, function: Symbol) -> Result<Frame> {
        let module = self.program.module(function.origin)?;
        if module.function(function.id)?.body.is_none() {
            return Err(invalid!("{} is used but never defined", module.describe(function.id)));
        }
        self.summaries.insert(function, None);
        Ok(Frame { function, next_reference: 0, callees: Summary::default() })
    }

    /// Adds what `reference` brings to `total`, or gives the function to summarise first.
    fn follow(&self, reference: Symbol, total: &mut Summary) -> Result<Option<Symbol>> {
        if let Some(intrinsic) = self.program.intrinsic(reference)? {
            total.uses_printf |= intrinsic == Intrinsic::Standard(Std::printf);
            return Ok(None);
        }
        let symbol = self.program.resolve(reference)?;
        let module = self.program.module(symbol.origin)?;
        if let Some(variable) = module.find_variable(symbol.id) {
            total.toward_locals.extend((variable.space == Space::Local).then_some(symbol));
            return Ok(None);
        }
        match self.summaries.get(&symbol) {
            None => return Ok(Some(symbol)),
            Some(None) => {
                let name = module.describe(symbol.id);
                return Err(invalid!("{name} is recursive, which OpenCL does not allow"));
            }
            Some(Some(callee)) => {
                total.private_bytes = total.private_bytes.max(callee.private_bytes);
                total.uses_printf |= callee.uses_printf;
                total.enqueues_kernels |= callee.enqueues_kernels;
                total.toward_locals.extend((!callee.toward_locals.is_empty()).then_some(symbol));
            }
        }
        Ok(None)
    }

    /// The size of the local variables that a summarised function reaches.
    pub fn local_bytes(&self, root: Symbol) -> Result<u64> {
        let (mut bytes, mut seen, mut pending) = (0_u64, FxHashSet::default(), vec![root]);
        while let Some(symbol) = pending.pop() {
            if let Some(Some(summary)) = self.summaries.get(&symbol) {
                pending.extend(summary.toward_locals.iter().filter(|&&next| seen.insert(next)));
            } else {
                let size = self.program.module(symbol.origin)?.variable(symbol.id)?.size;
                bytes = bytes.saturating_add(size);
            }
        }
        Ok(bytes)
    }
}
