//! Replaces arguments, queries, variables and slots by what they are at run time: loads from the
//! launch record, and offsets into scratch memory. The emitters know none of them.
//!
//! Scratch memory holds the local arguments, the local variables and then all private storage, so a
//! generic pointer's space can be told from its address.

use std::mem::offset_of;

use gantry_abi::{Launch, MAX_ALIGN, NdRange, Span};
use gantry_ir::{
    Builder, Global, GlobalData, Home, Module, Op, PrimaryMap, Query, Scalar, SecondaryMap, Space,
    Type, Value,
};
use rustc_hash::FxHashMap;

use super::calls::Frames;
use super::{Rewritten, rewrite};

/// Past this many, values are loaded where they are used. They would only be spilled.
const MAX_IN_PROLOGUE: usize = 96;

/// What the code needs of scratch memory, besides the local arguments.
#[derive(Clone, Copy)]
pub struct Memory {
    pub bytes: u64,
    private_start: u64,
    frame: u64,
}

/// Hands out aligned offsets. Sizes that overflow stay too large to allocate.
#[derive(Default)]
pub(super) struct Packer(u64);

impl Packer {
    pub fn add(&mut self, size: u64, align: u32) -> u64 {
        let offset = self.0.checked_next_multiple_of(align.max(1).into()).unwrap_or(u64::MAX);
        self.0 = offset.saturating_add(size);
        offset
    }

    pub fn finish(&mut self) -> u64 {
        self.add(0, MAX_ALIGN as u32)
    }
}

pub fn lower(module: &mut Module) -> Memory {
    let frames = Frames::new(module);
    let (offsets, memory) = lay_out(module, frames.total_bytes(module));
    let Module { functions, globals, .. } = module;
    for (id, function) in functions {
        let [launch, second] = match *function.params() {
            [launch, span] if id == Module::ENTRY => [launch, span],
            _ => frames.receive(id, function),
        };
        // Each is loaded once, ahead of everything else.
        let (body, prologue) = (function.entry, function.add_block());
        function.blocks[prologue].params = std::mem::take(&mut function.blocks[body].params);
        function.entry = prologue;
        Builder::new(function, prologue).jump(body);

        let context = Context { globals, offsets: &offsets, memory, launch, span: second };
        let mut b = Builder::new(function, prologue);
        let frame = if id == Module::ENTRY {
            context.scratch(&mut b, memory.frame, Space::Private)
        } else {
            second
        };
        frames.call(id, function, launch, frame);
        let mut lowered = FxHashMap::default();
        rewrite(function, |b, value| {
            let (op, ty) = (b.function.op(value), b.ty(value));
            if !matches!(op, Op::Query(_) | Op::Argument(_) | Op::GlobalAddr(_)) {
                return Rewritten::Kept;
            }
            if lowered.len() >= MAX_IN_PROLOGUE && !lowered.contains_key(&(op, ty)) {
                return Rewritten::Replaced(context.lower(b, op, ty));
            }
            let in_prologue = || context.lower(&mut Builder::new(b.function, prologue), op, ty);
            Rewritten::Replaced(*lowered.entry((op, ty)).or_insert_with(in_prologue))
        });
    }
    memory
}

fn lay_out(module: &Module, frame_bytes: u64) -> (SecondaryMap<Global, u64>, Memory) {
    let entry = module.entry();
    let mut used: Vec<Global> = entry
        .insts()
        .filter_map(|value| match entry.op(value) {
            Op::GlobalAddr(global) if module.globals[global].home == Home::Group => Some(global),
            _ => None,
        })
        .collect();
    used.sort_unstable();
    used.dedup();

    let (mut offsets, mut packer) = (SecondaryMap::new(), Packer::default());
    let [private_start, frame] = [Space::Local, Space::Private].map(|space| {
        for &global in used.iter().filter(|&&global| module.globals[global].space == space) {
            let data = &module.globals[global];
            offsets[global] = packer.add(data.size, data.align.max(64));
        }
        packer.finish()
    });
    (offsets, Memory { bytes: frame.saturating_add(frame_bytes), private_start, frame })
}

struct Context<'a> {
    globals: &'a PrimaryMap<Global, GlobalData>,
    offsets: &'a SecondaryMap<Global, u64>,
    memory: Memory,
    launch: Value,
    /// Only the entry has one, and only the entry needs it.
    span: Value,
}

impl Context<'_> {
    fn lower(&self, b: &mut Builder, op: Op, ty: Type) -> Value {
        let arguments = |b: &mut Builder| {
            field(b, Type::ptr(Space::Constant), self.launch, offset_of!(Launch, arguments))
        };
        match op {
            Op::Argument(offset) => {
                let block = arguments(b);
                if ty.space() != Some(Space::Local) {
                    return field(b, ty, block, offset as usize);
                }
                let start = field(b, ty, self.span, offset_of!(Span, local_arguments));
                let offset = field(b, Type::I64, block, offset as usize);
                b.ptr_add(start, offset)
            }
            Op::GlobalAddr(global) => {
                let (data, offset) = match self.globals[global].home {
                    Home::Program(offset) => (offset_of!(Launch, program_data), offset),
                    Home::Library(offset) => (offset_of!(Launch, library_data), offset),
                    Home::Group => {
                        return self.scratch(b, self.offsets[global], self.globals[global].space);
                    }
                };
                let start = field(b, ty, self.launch, data);
                b.ptr_offset(start, offset as i64)
            }
            Op::Query(Query::Arguments) => arguments(b),
            Op::Query(Query::LocalStart) => {
                field(b, ty, self.span, offset_of!(Span, local_arguments))
            }
            Op::Query(query @ (Query::PrivateStart | Query::PrivateEnd)) => {
                let Memory { bytes, private_start, .. } = self.memory;
                let offset = if query == Query::PrivateStart { private_start } else { bytes };
                let address = self.scratch(b, offset, Space::Private);
                b.bitcast(Scalar::I64, address)
            }
            Op::Query(query) => {
                field(b, ty, self.launch, offset_of!(Launch, range) + range_offset(query))
            }
            _ => unreachable!("{op:?} needs no lowering"),
        }
    }

    fn scratch(&self, b: &mut Builder, offset: u64, space: Space) -> Value {
        let start = field(b, Type::ptr(space), self.span, offset_of!(Span, variables));
        b.ptr_offset(start, offset as i64)
    }
}

fn field(b: &mut Builder, ty: Type, record: Value, offset: usize) -> Value {
    let at = b.ptr_offset(record, offset as i64);
    b.load(ty, at)
}

fn range_offset(query: Query) -> usize {
    let (array, dim) = match query {
        Query::WorkDim => (offset_of!(NdRange, work_dim), 0),
        Query::GlobalOffset(dim) => (offset_of!(NdRange, global_offset), dim),
        Query::GlobalSize(dim) => (offset_of!(NdRange, global_size), dim),
        Query::EnqueuedLocalSize(dim) => (offset_of!(NdRange, local_size), dim),
        Query::NumGroups(dim) => (offset_of!(NdRange, num_groups), dim),
        _ => unreachable!("{query:?} is bound by the work-item loops"),
    };
    array + 8 * usize::from(dim)
}
