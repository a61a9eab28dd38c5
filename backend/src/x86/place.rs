//! Lays blocks out and joins them: empty ones vanish, cold ones go last, jumps are as short as they
//! can be, innermost loops are aligned, and the constant pool follows the code.

use smallvec::SmallVec;

use super::assemble::{Assembly, Note, Reference};
use super::code::{ALIGN, Action, Code};
use super::opcodes::Condition;
use crate::debug::{Layout, Row};
use crate::object::Object;

const LOOP_ALIGN: usize = 32;

/// Lengthening one jump may push others out of reach. After this many rounds all become long.
const MAX_ROUNDS: usize = 8;

/// The recommended no-ops, of 1 to 8 bytes.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

struct Jump {
    condition: Option<Condition>,
    target: usize,
    is_long: bool,
}

impl Jump {
    fn size(&self) -> usize {
        if self.is_long { 5 + usize::from(self.condition.is_some()) } else { 2 }
    }

    fn encode(&self, target: usize, code: &mut Vec<u8>) {
        let distance = target.wrapping_sub(code.len() + self.size()) as u32;
        match (self.condition, self.is_long) {
            (None, false) => code.push(0xeb),
            (None, true) => code.push(0xe9),
            (Some(condition), false) => code.push(0x70 + condition as u8),
            (Some(condition), true) => code.extend([0x0f, 0x80 + condition as u8]),
        }
        code.extend(&distance.to_le_bytes()[..if self.is_long { 4 } else { 1 }]);
    }
}

struct Placed {
    block: usize,
    is_aligned: bool,
    jumps: SmallVec<[Jump; 2]>,
}

pub fn place(code: &Code, assembly: &Assembly, frame_bytes: usize) -> Object {
    let mut order = connect(code, assembly);
    align_inner_loops(code, &mut order);
    let (starts, end) = relax(assembly, &mut order);
    let pool = end.next_multiple_of(ALIGN);
    let (mut bytes, mut calls) = (Vec::with_capacity(pool + 4 * code.pool.len()), Vec::new());
    let mut layout = Layout::default();
    for Placed { block, jumps, .. } in &order {
        let (body, start) = (&assembly.bodies[*block], starts[*block]);
        pad(start, &mut bytes);
        bytes.extend(&assembly.bytes[body.bytes.clone()]);
        for &(offset, reference) in &assembly.references[body.references.clone()] {
            let at = start + offset - body.bytes.start;
            let field: &mut [u8; 4] = bytes[at..].first_chunk_mut().expect("it is within the body");
            match reference {
                Reference::Pool => {
                    *field = (i32::from_le_bytes(*field) + (pool - at) as i32).to_le_bytes()
                }
                Reference::Function(callee) => calls.push((at, callee)),
            }
        }
        for (offset, note) in &assembly.notes[body.notes.clone()] {
            let offset = (start + offset - body.bytes.start) as u32;
            match *note {
                Note::Source(location) => layout.add_row(Row { offset, location, statement: None }),
                Note::Frame(change) => layout.unwinding.push((offset, change)),
            }
        }
        jumps.iter().for_each(|jump| jump.encode(starts[jump.target], &mut bytes));
    }
    pad(pool, &mut bytes);
    bytes.extend(code.pool.iter().flat_map(|word| word.to_le_bytes()));
    Object { bytes, calls, frame_bytes, layout }
}

fn pad(length: usize, code: &mut Vec<u8>) {
    while code.len() < length {
        code.extend(NOPS[(length - code.len()).min(NOPS.len()) - 1]);
    }
}

/// The blocks that remain, in order, each with the jumps that it needs.
fn connect(code: &Code, assembly: &Assembly) -> Vec<Placed> {
    // Forward edges resolve from the end. An empty block on a back edge stands for the header,
    // which stays, so that not even an empty loop can vanish.
    let mut stand_in: Vec<usize> = (0..code.blocks.len()).collect();
    for (block, data) in code.blocks.iter().enumerate().rev() {
        let is_header = data.predecessors.iter().any(|from| from.index() >= block);
        if let [next] = data.successors[..]
            && assembly.bodies[block].bytes.is_empty()
            && !is_header
        {
            stand_in[block] = stand_in[next.index()];
        }
    }
    let mut order: Vec<_> =
        (0..code.blocks.len()).filter(|&block| stand_in[block] == block).collect();
    order.sort_by_key(|&block| code.blocks[block].cold);
    let place = |(position, &block): (usize, &usize)| {
        let (data, next) = (&code.blocks[block], order.get(position + 1).copied());
        let mut targets = data.successors.iter().map(|to| stand_in[to.index()]);
        let (mut jumps, mut otherwise) = (SmallVec::new(), targets.next_back());
        if let (&Action::Branch(mut condition), Some(mut target), Some(other)) =
            (&code.insts[data.insts.end - 1].action, targets.next(), &mut otherwise)
        {
            // If neither follows, a back edge is the likelier, so it gets by with one jump.
            if Some(target) == next || Some(*other) != next && *other <= block {
                std::mem::swap(&mut target, other);
                condition = condition.opposite();
            }
            jumps.push(Jump { condition: Some(condition), target, is_long: false });
        }
        let otherwise = otherwise.filter(|&target| Some(target) != next);
        jumps.extend(otherwise.map(|target| Jump { condition: None, target, is_long: false }));
        Placed { block, is_aligned: false, jumps }
    };
    order.iter().enumerate().map(place).collect()
}

/// A loop is innermost if it is jumped back to before another loop starts.
fn align_inner_loops(code: &Code, order: &mut [Placed]) {
    let mut latest_header = None;
    for position in 0..order.len() {
        let data = &code.blocks[order[position].block];
        if data.cold {
            break;
        }
        if data.predecessors.iter().any(|from| from.index() >= order[position].block) {
            latest_header = Some(position);
        }
        if let Some(header) = latest_header
            && order[position].jumps.iter().any(|jump| jump.target == order[header].block)
        {
            order[header].is_aligned = true;
        }
    }
}

/// Lengthens the jumps that do not reach. Gives the start of each block, and the end of the last.
fn relax(assembly: &Assembly, order: &mut [Placed]) -> (Vec<usize>, usize) {
    let mut starts = vec![0; assembly.bodies.len()];
    let mut round = 0;
    loop {
        let mut end = 0usize;
        for Placed { block, is_aligned, jumps } in order.iter() {
            starts[*block] = end.next_multiple_of(if *is_aligned { LOOP_ALIGN } else { 1 });
            end = starts[*block] + assembly.bodies[*block].bytes.len();
            end += jumps.iter().map(Jump::size).sum::<usize>();
        }
        round += 1;
        let mut settled = true;
        for Placed { block, jumps, .. } in order.iter_mut() {
            let mut after = starts[*block] + assembly.bodies[*block].bytes.len();
            for jump in jumps {
                after += jump.size();
                let reaches = i8::try_from(starts[jump.target] as isize - after as isize).is_ok();
                if !jump.is_long && (!reaches || round > MAX_ROUNDS) {
                    (jump.is_long, settled) = (true, false);
                }
            }
        }
        if settled {
            return (starts, end);
        }
    }
}
