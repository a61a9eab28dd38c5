//! Chooses the lane width of each vector of truth values.
//!
//! A comparison gives a mask as wide as its operands, and a select or a masked access needs one as
//! wide as its data. Between them lie webs of logic and block parameters. Each web takes the width
//! that most of its producers and consumers have, counting those in inner loops for more.

use gantry_ir::{Block, Function, Loops, Op, Scalar, SecondaryMap, Type, Value};

/// A tie goes to the last.
const WIDTHS: [Scalar; 4] = [Scalar::I64, Scalar::I8, Scalar::I16, Scalar::I32];

pub struct MaskWidths<'f> {
    function: &'f Function,
    /// A union-find forest, with a tree for each web.
    parents: SecondaryMap<Value, Option<Value>>,
    /// At a root: the votes for each of [`WIDTHS`].
    votes: SecondaryMap<Value, [i64; 4]>,
}

impl<'f> MaskWidths<'f> {
    pub fn new(function: &'f Function, order: &[Block], loops: &Loops) -> Self {
        let mut widths =
            Self { function, parents: SecondaryMap::new(), votes: SecondaryMap::new() };
        for &block in order {
            let weight = 1 << (3 * loops.depth(block).min(8));
            for &value in &function.blocks[block].insts {
                widths.visit(value, weight);
            }
            for edge in function.blocks[block].terminator.edges() {
                for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                    widths.flow(arg, param, weight);
                }
            }
        }
        widths
    }

    /// The type of the lanes that carry `mask`.
    pub fn lane(&mut self, mask: Value) -> Scalar {
        if let Op::Compare(_) = self.function.op(mask) {
            return WIDTHS[width(self.function.ty(self.function.args(mask)[0]))];
        }
        let root = self.root(mask);
        WIDTHS[(0..WIDTHS.len()).max_by_key(|&width| self.votes[root][width]).unwrap_or_default()]
    }

    fn visit(&mut self, value: Value, weight: i64) {
        let function = self.function;
        let inst = &function.values[value];
        for &mask in inst.args.iter().filter(|&&arg| function.ty(arg).is_mask()) {
            let data = match inst.op {
                _ if inst.ty.is_mask() => {
                    self.flow(mask, value, weight);
                    continue;
                }
                Op::MaskBits | Op::Extract(_) => continue,
                Op::MaskedStore | Op::Scatter { .. } => function.ty(inst.args[inst.args.len() - 2]),
                _ => inst.ty,
            };
            let root = self.root(mask);
            self.votes[root][width(data)] += weight;
        }
    }

    /// Notes that `from` goes into the making of `to`.
    fn flow(&mut self, from: Value, to: Value, weight: i64) {
        let source = &self.function.values[from];
        if !source.ty.is_mask() || source.op.is_floating() {
            return;
        }
        let (from, to) = (self.root(from), self.root(to));
        if let Op::Compare(_) = source.op {
            self.votes[to][width(self.function.ty(source.args[0]))] += weight;
        } else if from != to {
            self.parents[to] = Some(from);
            self.votes[from] = std::array::from_fn(|it| self.votes[from][it] + self.votes[to][it]);
        }
    }

    fn root(&mut self, mut value: Value) -> Value {
        while let Some(parent) = self.parents[value] {
            self.parents[value] = self.parents[parent].or(Some(parent));
            value = parent;
        }
        value
    }
}

/// An index into [`WIDTHS`].
fn width(data: Type) -> usize {
    WIDTHS.iter().position(|it| it.bits() == data.scalar.bits()).unwrap_or(WIDTHS.len() - 1)
}
