//! Runs a module on a copy of memory, with [`fold`] for all arithmetic.

use std::collections::BTreeMap;

use gantry_ir::{
    AtomicOp, Function, Inst, Module, Op, SecondaryMap, Terminator, Type, Value, fold,
};

use super::generate::helper;

type Lanes = Vec<u64>;

pub struct Outcome {
    start: u64,
    memory: Vec<u8>,
    /// What was last stored at each offset.
    stored: BTreeMap<usize, Value>,
}

pub fn run(module: &Module, start: u64, memory: Vec<u8>) -> Outcome {
    let mut outcome = Outcome { start, memory, stored: BTreeMap::new() };
    outcome.call(module, module.entry(), vec![vec![start]]);
    outcome
}

fn read(bytes: &[u8], ty: Type) -> u64 {
    bytes[..ty.scalar.bytes() as usize].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

impl Outcome {
    /// Describes the first lane in which `actual` differs. All NaNs are alike.
    pub fn difference(&self, function: &Function, actual: &[u8]) -> Option<String> {
        if actual == self.memory {
            return None;
        }
        let mut differing =
            (0..actual.len()).filter(|&offset| actual[offset] != self.memory[offset]);
        differing.find_map(|offset| {
            let covers = |&(&at, &value): &(&usize, &Value)| {
                offset < at + function.ty(value).lane().bytes() as usize
            };
            let Some((&at, &value)) = self.stored.range(..=offset).next_back().filter(covers)
            else {
                return Some(format!("a stray store at {offset}"));
            };
            let ty = function.ty(value);
            let lanes = [read(&actual[at..], ty), read(&self.memory[at..], ty)];
            let both_nan =
                ty.is_float() && lanes.iter().all(|&bits| fold::float_value(ty, bits).is_nan());
            (!both_nan).then(|| {
                format!("got and expected {lanes:x?} at {at} from\n{}", origin(function, value, 3))
            })
        })
    }

    fn call(&mut self, module: &Module, function: &Function, mut args: Vec<Lanes>) -> Lanes {
        let mut values = SecondaryMap::<Value, Lanes>::new();
        for (value, inst) in &function.values {
            values[value] = vec![function.bits(value).unwrap_or(0); inst.ty.lanes.into()];
        }
        let mut block = &function.blocks[function.entry];
        loop {
            block.params.iter().zip(args).for_each(|(&param, lanes)| values[param] = lanes);
            for &value in &block.insts {
                let args = function.args(value).iter().map(|&arg| values[arg].clone()).collect();
                values[value] = self.step(module, function, value, args);
            }
            let edge = match &block.terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(condition, edges) => {
                    &edges[usize::from(values[*condition][0] == 0)]
                }
                last => {
                    return last.operand().map(|value| values[value].clone()).unwrap_or_default();
                }
            };
            args = edge.args.iter().map(|&arg| values[arg].clone()).collect();
            block = &function.blocks[edge.block];
        }
    }

    fn step(
        &mut self,
        module: &Module,
        function: &Function,
        value: Value,
        args: Vec<Lanes>,
    ) -> Lanes {
        let Inst { op, ty, .. } = function.values[value];
        let (lanes, joined) = (0..usize::from(ty.lanes), args.concat());
        match op {
            Op::Call(callee) => self.call(module, &module.functions[callee], args),
            Op::CallIndirect => vec![helper(joined[1], joined[2])],
            Op::Fence => Lanes::new(),
            Op::Atomic(op) => vec![self.atomic(function, value, op, &joined)],
            _ if !op.is_pure() => self.access(function, value, &args),
            _ if fold::moved_lane(op, ty, 0).is_some() => {
                lanes.map(|lane| joined[fold::moved_lane(op, ty, lane).unwrap()]).collect()
            }
            Op::Permute => {
                args[1].iter().map(|&index| args[0][index as usize % args[0].len()]).collect()
            }
            Op::MaskBits => vec![joined.iter().rfold(0, |bits, lane| bits << 1 | lane)],
            _ => {
                let operand = function.ty(function.args(value)[0]);
                let lane =
                    |lane: usize| args.iter().map(|arg| arg[lane % arg.len()]).collect::<Lanes>();
                lanes.map(|index| fold::lane(op, ty, operand, &lane(index)).unwrap()).collect()
            }
        }
    }

    fn access(&mut self, function: &Function, value: Value, args: &[Lanes]) -> Lanes {
        let (op, operands) = (function.op(value), function.args(value));
        let mask = (!matches!(op, Op::Load(_) | Op::Store(_))).then(|| &args[args.len() - 1]);
        let data =
            function.ty(value).is_void().then(|| args.len() - 1 - usize::from(mask.is_some()));
        let ty = function.ty(data.map_or(value, |data| operands[data]));
        let lane = |lane: usize| {
            if mask.is_some_and(|mask| mask[lane] == 0) {
                return 0;
            }
            let address = args[0][0].wrapping_add_signed(match op {
                Op::Gather { scale } | Op::Scatter { scale } => {
                    function.ty(operands[1]).sign_extend(args[1][lane]) * i64::from(scale)
                }
                _ => lane as i64 * i64::from(ty.scalar.bytes()),
            });
            data.inspect(|&data| self.store(address, ty, operands[data], args[data][lane]));
            self.load(address, ty)
        };
        (0..ty.lanes.into()).map(lane).collect()
    }

    fn atomic(&mut self, function: &Function, value: Value, op: AtomicOp, args: &[u64]) -> u64 {
        let shown = if op == AtomicOp::Store { function.args(value)[1] } else { value };
        let ty = function.ty(shown);
        let old = self.load(args[0], ty);
        let new = match op {
            AtomicOp::Load => return old,
            AtomicOp::CompareSwap if old != args[1] => old,
            _ => {
                op.combiner().map_or(args[args.len() - 1], |op| fold::binary(op, ty, old, args[1]))
            }
        };
        self.store(args[0], ty, shown, new);
        old
    }

    fn load(&self, address: u64, ty: Type) -> u64 {
        read(&self.memory[(address - self.start) as usize..], ty)
    }

    fn store(&mut self, address: u64, ty: Type, value: Value, bits: u64) {
        let (offset, size) = ((address - self.start) as usize, ty.scalar.bytes() as usize);
        self.memory[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        self.stored.insert(offset, value);
    }
}

/// The instructions that lead to `value`, to a `depth`.
fn origin(function: &Function, value: Value, depth: u32) -> String {
    let args =
        function.args(value).iter().filter(|&&arg| depth > 0 && !function.op(arg).is_floating());
    let before: String = args.map(|&arg| origin(function, arg, depth - 1)).collect();
    format!("{before}{}\n", function.display_inst(value))
}
