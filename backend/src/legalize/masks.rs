//! Chooses the lane width, 32 or 64 bits, of each vector of truth values.
//!
//! A comparison gives a mask as wide as its operands, and a select or a masked access needs one as
//! wide as its data. Between them lie webs of logic and block parameters. Each web takes the width
//! that most of its producers and consumers have, counting those in inner loops for more.

use gantry_ir::{Block, Function, Loops, Op, Scalar, SecondaryMap, Type, Value};

pub struct MaskWidths<'f> {
    function: &'f Function,
    /// A union-find forest, with a tree for each web.
    parents: SecondaryMap<Value, Option<Value>>,
    /// At a root: the votes for 64 bits less those for 32.
    votes: SecondaryMap<Value, i64>,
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
        let wide = match self.function.op(mask) {
            Op::Compare(_) => vote(self.function.ty(self.function.args(mask)[0])) > 0,
            _ => {
                let root = self.root(mask);
                self.votes[root] > 0
            }
        };
        if wide { Scalar::I64 } else { Scalar::I32 }
    }

    fn visit(&mut self, value: Value, weight: i64) {
        let function = self.function;
        let inst = &function.values[value];
        for &mask in inst.args.iter().filter(|&&arg| is_mask(function.ty(arg))) {
            let data = match inst.op {
                _ if is_mask(inst.ty) => {
                    self.flow(mask, value, weight);
                    continue;
                }
                Op::MaskBits | Op::Extract(_) => continue,
                Op::MaskedStore | Op::Scatter { .. } => function.ty(inst.args[inst.args.len() - 2]),
                _ => inst.ty,
            };
            let root = self.root(mask);
            self.votes[root] += weight * vote(data);
        }
    }

    /// Notes that `from` goes into the making of `to`.
    fn flow(&mut self, from: Value, to: Value, weight: i64) {
        let source = &self.function.values[from];
        if !is_mask(source.ty) || source.op.is_floating() {
            return;
        }
        let (from, to) = (self.root(from), self.root(to));
        if let Op::Compare(_) = source.op {
            self.votes[to] += weight * vote(self.function.ty(source.args[0]));
        } else if from != to {
            self.parents[to] = Some(from);
            self.votes[from] += self.votes[to];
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

pub fn is_mask(ty: Type) -> bool {
    ty.is_bool() && ty.is_vector()
}

fn vote(data: Type) -> i64 {
    if data.scalar.bits() == 64 { 1 } else { -1 }
}
