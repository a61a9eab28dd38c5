//! Finds the reductions of a loop: its sums, minima and the like.

use gantry_ir::edit::Carried;
use gantry_ir::{BinOp, Block, Cfg, Function, Op, ssa};
use rustc_hash::FxHashSet;

/// The one operation by which a loop folds values into `own`, if it does nothing else with the
/// partial results: not even hand them to another of `all` that it carries.
pub fn folding(
    function: &Function,
    cfg: &Cfg,
    blocks: &[Block],
    own: Carried,
    all: &[Carried],
) -> Option<BinOp> {
    use BinOp::{Add, And, FAdd, FSub, Or, SMax, SMin, Sub, UMax, UMin, Xor};
    let (mut partials, mut fold) = (FxHashSet::from_iter([own.param]), None);
    for &block in blocks {
        let data = &function.blocks[block];
        for (index, &join) in data.params.iter().enumerate().filter(|_| block != blocks[0]) {
            let args = || ssa::arguments(function, cfg, block, index);
            if args().any(|arg| partials.contains(&arg)) {
                args().all(|arg| partials.contains(&arg)).then(|| partials.insert(join))?;
            }
        }
        for &value in &data.insts {
            let is_partial: Vec<bool> =
                function.args(value).iter().map(|arg| partials.contains(arg)).collect();
            let op = match (function.op(value), &is_partial[..]) {
                _ if !is_partial.contains(&true) => continue,
                (Op::Select, [false, true, true]) => fold,
                (Op::Binary(Sub), [true, false]) => Some(Add),
                (Op::Binary(FSub), [true, false]) | (Op::Fma, [false, false, true]) => Some(FAdd),
                (
                    Op::Binary(op @ (Add | FAdd | And | Or | Xor | SMin | SMax | UMin | UMax)),
                    [a, b],
                ) if a != b => Some(op),
                _ => return None,
            };
            if fold.is_some() && fold != op {
                return None;
            }
            fold = op;
            partials.insert(value);
        }
    }
    let stays_apart = all.iter().all(|it| partials.contains(&it.next) == (it.param == own.param));
    fold.filter(|_| stays_apart && !function.ty(own.param).is_bool())
}
