//! Writes each address as a base, plus scaled indices from the outermost loop's to the innermost's,
//! plus a constant.
//!
//! ```text
//! a + 4 * sext((y + 1) * 64 + x - 1)   =>   a + 256 * sext(y) + 4 * sext(x) + 252
//! ```
//!
//! Neighbouring elements then share all but the constant, and `licm` can hoist the first terms.
//! An index that is no plain function of ids and counters only loses its constant: it may feed a
//! gather, which is fastest with one 32-bit index.
//! Needs: `tighten`, since only what cannot wrap is taken apart. Leaves: work for `simplify`.

use gantry_ir::flow::homes;
use gantry_ir::{
    BinOp, Cast, Cfg, Dominators, EntitySet, Function, Loops, Op, Type, Value, Wrap, fold, ssa,
};
use smallvec::SmallVec;

use super::Context;
use super::peephole::Peephole;

/// How many instructions of one offset are looked at.
const FUEL: u32 = 32;

pub fn canonicalize_addresses(function: &mut Function, context: Context<'_>) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let (homes, regular) = (homes(function, &cfg), regular_values(function, &cfg, &loops));
    Peephole::new(function, context, None).revise(&cfg, |out, value| {
        let [base, offset] = out.operands(value, Op::PtrAdd)?;
        if out.ty(value).is_vector() {
            return None;
        }
        let mut sum = Sum {
            function: out.function,
            regular: &regular,
            terms: SmallVec::new(),
            constant: 0,
            fuel: FUEL,
        };
        sum.add(Term { index: offset, extension: None, scale: 1 });
        let Sum { mut terms, constant, .. } = sum;
        terms.sort_by_key(|term| (homes[term.index].map(|home| loops.depth(home)), term.index));
        let moved = terms.into_iter().fold(base, |pointer, Term { index, extension, scale }| {
            let wide = extension.map_or(index, |cast| out.convert(cast, Type::I64, index));
            let bytes = out.binary_imm(BinOp::Mul, wide, scale);
            out.ptr_add(pointer, bytes)
        });
        Some(out.ptr_offset(moved, constant))
    });
}

/// The sums and products of ids, sizes, arguments and loop counters.
fn regular_values(function: &Function, cfg: &Cfg, loops: &Loops) -> EntitySet<Value> {
    use BinOp::{Add, Mul, Shl, Sub};
    let mut regular = EntitySet::with_capacity(function.values.len());
    let is_in = |set: &EntitySet<_>, value| set.contains(value) || function.bits(value).is_some();
    for &block in cfg.order() {
        let data = &function.blocks[block];
        for (index, &param) in data.params.iter().enumerate() {
            let steps =
                |arg| function.op(arg) == Op::Binary(Add) && function.args(arg).contains(&param);
            let mut args = ssa::arguments(function, cfg, block, index);
            if loops.headed_by(block).is_some() && args.all(|it| is_in(&regular, it) || steps(it)) {
                regular.insert(param);
            }
        }
        for &value in &data.insts {
            let keeps_regular = matches!(
                function.op(value),
                Op::Query(_)
                    | Op::Argument(_)
                    | Op::Binary(Add | Sub | Mul | Shl)
                    | Op::Convert(Cast::Trunc | Cast::SExt | Cast::ZExt)
            );
            if keeps_regular && function.args(value).iter().all(|&arg| is_in(&regular, arg)) {
                regular.insert(value);
            }
        }
    }
    regular
}

/// Whether extending a result is the same as extending the operands first.
pub fn distributes(extension: Option<Cast>, wrap: Wrap) -> bool {
    match extension {
        None => true,
        Some(Cast::SExt) => wrap.no_signed,
        Some(_) => wrap.no_unsigned,
    }
}

/// The one extension that equals `inner` followed by `outer`.
pub fn join_extensions(outer: Option<Cast>, inner: Cast) -> Option<Cast> {
    match (outer, inner) {
        (_, Cast::ZExt) | (None | Some(Cast::SExt), Cast::SExt) => Some(inner),
        _ => None,
    }
}

/// `scale * extension(index)`, modulo 2^64.
#[derive(Clone, Copy)]
struct Term {
    index: Value,
    extension: Option<Cast>,
    scale: u64,
}

struct Sum<'a> {
    function: &'a Function,
    regular: &'a EntitySet<Value>,
    terms: SmallVec<[Term; 4]>,
    constant: u64,
    fuel: u32,
}

impl Sum<'_> {
    /// Tells whether a constant was found in the term.
    fn add(&mut self, term: Term) -> bool {
        if let Some(bits) = self.extended_bits(term.index, term.extension) {
            self.constant = self.constant.wrapping_add(bits.wrapping_mul(term.scale));
            return true;
        }
        let count = self.terms.len();
        match self.split(term) {
            Some(found) if found || self.regular.contains(term.index) => found,
            _ => {
                self.terms.truncate(count);
                self.terms.push(term);
                false
            }
        }
    }

    fn split(&mut self, term: Term) -> Option<bool> {
        self.fuel = self.fuel.checked_sub(1)?;
        let Term { index, extension, scale } = term;
        let inst = &self.function.values[index];
        let scaled =
            |index, factor: u64| Term { index, extension, scale: scale.wrapping_mul(factor) };
        match (inst.op, inst.args.as_slice()) {
            (Op::Convert(cast), &[index]) if !self.function.ty(index).is_bool() => {
                let extension = Some(join_extensions(extension, cast)?);
                Some(self.add(Term { index, extension, scale }))
            }
            (Op::Binary(op), &[a, b]) if distributes(extension, inst.wrap) => {
                let constant = self.extended_bits(b, extension);
                let may_split = constant.is_some() || self.regular.contains(index);
                match op {
                    BinOp::Add if may_split => {
                        Some(self.add(scaled(a, 1)) | self.add(scaled(b, 1)))
                    }
                    BinOp::Sub if may_split => {
                        Some(self.add(scaled(a, 1)) | self.add(scaled(b, u64::MAX)))
                    }
                    BinOp::Mul => Some(self.add(scaled(a, constant?))),
                    BinOp::Shl => {
                        let count = constant? % u64::from(inst.ty.scalar.bits());
                        Some(self.add(scaled(a, 1 << count)))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn extended_bits(&self, value: Value, extension: Option<Cast>) -> Option<u64> {
        let (bits, ty) = (self.function.bits(value)?, self.function.ty(value));
        Some(extension.map_or(bits, |cast| fold::convert(cast, ty, Type::I64, bits)))
    }
}
