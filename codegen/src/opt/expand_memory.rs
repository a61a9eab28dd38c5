//! Turns copies and fills of memory into loads and stores: short ones in line, others in a loop.
//!
//! Generated code calls no C library, and the vectoriser knows only loads and stores.
//! Needs: to run after `promote`, which does better by the slots that it can remove.

use gantry_ir::{BinOp, Builder, Cast, Cfg, Cond, Edge, Function, Op, Type, Unroll, Value, Wrap};

/// The widest piece.
const UNIT: Type = Type::I64;

/// The most units that are moved without a loop.
const MAX_INLINE_PIECES: u64 = 32;

pub fn expand_memory(function: &mut Function) {
    let is_bulk = |function: &Function, it| matches!(function.op(it), Op::MemCopy | Op::MemSet);
    for &block in Cfg::new(function).order() {
        if !function.blocks[block].insts.iter().any(|&value| is_bulk(function, value)) {
            continue;
        }
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let terminator = std::mem::take(&mut function.blocks[block].terminator);
        let mut out = Builder::new(function, block);
        for value in insts {
            match *out.function.args(value) {
                [to, source, length] if is_bulk(out.function, value) => {
                    out.location = out.function.values[value].location;
                    Transfer { to, source }.expand(&mut out, length);
                }
                _ => out.keep(value),
            }
        }
        out.terminate(terminator);
    }
}

struct Transfer {
    to: Value,
    /// A pointer to copy from, or a byte to fill with.
    source: Value,
}

impl Transfer {
    fn expand(&self, out: &mut Builder<'_>, length: Value) {
        let unit_bytes = u64::from(UNIT.bytes());
        let zero = out.int(Type::I64, 0);
        let Some(length) = out.function.bits(length) else {
            let units = out.binary_imm(BinOp::LShr, length, unit_bytes.ilog2().into());
            self.repeat(out, UNIT, zero, units);
            let done = out.binary_imm(BinOp::And, length, -(unit_bytes as i64));
            return self.repeat(out, Type::I8, done, length);
        };
        let mut done = 0;
        if length / unit_bytes > MAX_INLINE_PIECES {
            done = length - length % unit_bytes;
            let end = out.int(Type::I64, (length / unit_bytes) as i64);
            self.repeat(out, UNIT, zero, end);
        }
        for ty in [UNIT, Type::I32, Type::I16, Type::I8] {
            while length - done >= ty.bytes().into() {
                let offset = out.int(Type::I64, done as i64);
                self.piece(out, ty, offset);
                done += u64::from(ty.bytes());
            }
        }
    }

    fn piece(&self, out: &mut Builder<'_>, ty: Type, offset: Value) {
        let value = if out.ty(self.source).is_ptr() {
            let from = out.ptr_add(self.source, offset);
            out.load(ty, from)
        } else {
            let byte = out.resize(Cast::ZExt, ty.scalar, self.source);
            out.binary_imm(BinOp::Mul, byte, i64::from_ne_bytes([1; 8]))
        };
        let to = out.ptr_add(self.to, offset);
        out.store(to, value);
    }

    /// Moves the pieces from number `start` up to `end`, and carries on in a new block. Counting
    /// pieces, and not bytes, shows later passes how the offsets are aligned.
    fn repeat(&self, out: &mut Builder<'_>, ty: Type, start: Value, end: Value) {
        let [body, after] = [(); 2].map(|()| out.function.add_block());
        let index = out.function.add_param(body, Type::I64);
        out.function.blocks[body].unroll = Unroll::Never;
        let has_work = out.compare(Cond::ULt, start, end);
        out.branch(has_work, Edge::new(body, &[start]), after);
        out.block = body;
        let (size, one) = (out.int(Type::I64, ty.bytes().into()), out.int(Type::I64, 1));
        let offset = out.binary_with(BinOp::Mul, Wrap::NEVER, index, size);
        self.piece(out, ty, offset);
        let next = out.binary_with(BinOp::Add, Wrap::NEVER, index, one);
        let has_more = out.compare(Cond::ULt, next, end);
        out.branch(has_more, Edge::new(body, &[next]), after);
        out.block = after;
    }
}
