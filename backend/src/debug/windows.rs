//! The tables by which Windows unwinds x86-64 code, for exceptions, crash dumps and profilers.
//!
//! They follow the code, with addresses that count from its start. Windows expects prologues of a
//! set form. Ours are not, so each stretch of code over which the frame stays the same is listed as
//! a function with no prologue. Windows itself recognises the `pop` and `ret` of an epilogue.

use super::frames::{FrameChange, RETURN_ADDRESS_BYTES};
use super::{CodeMap, FunctionMap};

/// A frame that was aligned has no fixed size, and Windows can step over that only as it does over an
/// interrupt. These are the offsets from the [stored stack pointer](FrameChange::StoredStack) at
/// which it then looks for the return address and for the base.
pub const MACHINE_FRAME: [i32; 2] = [-16, 8];

/// Saved registers are found upwards from a point that is at most this far below a frame pointer.
const REACH: i32 = 240;

const PUSH_NONVOL: u8 = 0;
const ALLOC_LARGE: u8 = 1;
const SET_FPREG: u8 = 3;
const SAVE_NONVOL_FAR: u8 = 5;
const PUSH_MACHFRAME: u8 = 10;

/// A `RUNTIME_FUNCTION`: where it starts, where it ends, and where its description is.
pub type Entry = [u8; 12];

/// Appends the descriptions, the table of entries, and their number.
pub(crate) fn append_function_table(code: &mut Vec<u8>, map: &CodeMap) {
    let mut table = Vec::new();
    for FunctionMap { bytes, layout, .. } in &map.functions {
        let changes = layout.unwinding.iter();
        let changes =
            changes.filter(|it| !matches!(it.1, FrameChange::Left | FrameChange::Resumed));
        let ends = changes.map(|&(offset, change)| (bytes.start + offset as usize, Some(change)));
        let (mut start, mut frame) = (bytes.start, Frame::AT_ENTRY);
        for (end, change) in ends.chain([(bytes.end, None)]) {
            if end > start {
                code.resize(code.len().next_multiple_of(4), 0);
                table.push([start, end, code.len()].map(|offset| offset as u32));
                code.extend(frame.describe());
            }
            start = end;
            change.into_iter().for_each(|change| frame.apply(change));
        }
    }
    let count = table.len() as u32;
    code.extend(table.as_flattened().iter().chain([&count]).flat_map(|word| word.to_le_bytes()));
}

/// The table at the end of `code`.
pub fn function_table(code: &[u8]) -> &[Entry] {
    let (before, &count) = code.split_last_chunk().expect("the code has a table");
    let entries = before.as_rchunks().1;
    &entries[entries.len() - u32::from_le_bytes(count) as usize..]
}

struct Frame {
    /// The latest change that says where the base is.
    base: FrameChange,
    saves: Vec<FrameChange>,
}

impl Frame {
    const AT_ENTRY: Self =
        Self { base: FrameChange::Base(None, RETURN_ADDRESS_BYTES), saves: Vec::new() };

    fn apply(&mut self, change: FrameChange) {
        match change {
            FrameChange::Base(..) | FrameChange::StoredStack(_) => self.base = change,
            _ => self.saves.push(change),
        }
    }

    /// As an `UNWIND_INFO`, whose codes undo the frame in their order.
    fn describe(&self) -> Vec<u8> {
        // How far the place that the codes start from is below the base, or the return address's copy.
        let (pointer, depth) = match self.base {
            FrameChange::Base(None, offset) => (None, offset),
            FrameChange::Base(pointer, offset) => (pointer, offset + REACH),
            FrameChange::StoredStack(offset) => (None, offset + MACHINE_FRAME[0]),
            _ => unreachable!("only these set the base"),
        };
        let (mut codes, mut is_pointer_pushed) = (Vec::new(), false);
        let mut add = |operation: u8, detail: u8, operand: Option<i32>| {
            codes.extend([0, detail << 4 | operation]);
            codes.extend(operand.into_iter().flat_map(i32::to_le_bytes));
        };
        for &save in &self.saves {
            match save {
                // The steps below still need it. It lies next to the return address.
                FrameChange::SavedFromBase(it, _) if Some(it) == pointer => {
                    is_pointer_pushed = true
                }
                FrameChange::SavedFromBase(it, at) => add(SAVE_NONVOL_FAR, it, Some(depth + at)),
                FrameChange::SavedFromStack(it, at) => add(SAVE_NONVOL_FAR, it, Some(at)),
                _ => unreachable!("only these save a register"),
            }
        }
        pointer.inspect(|_| add(SET_FPREG, 0, None));
        if let FrameChange::StoredStack(_) = self.base {
            add(ALLOC_LARGE, 1, Some(depth));
            add(PUSH_MACHFRAME, 0, None);
        } else {
            let pushed = RETURN_ADDRESS_BYTES + 8 * i32::from(is_pointer_pushed);
            add(ALLOC_LARGE, 1, Some(depth - pushed));
            pointer.filter(|_| is_pointer_pushed).inspect(|&it| add(PUSH_NONVOL, it, None));
        }
        let (version, prologue_bytes, slots) = (1, 0, (codes.len() / 2) as u8);
        let pointer = pointer.map_or(0, |number| REACH as u8 | number);
        codes.resize(codes.len().next_multiple_of(4), 0);
        [&[version, prologue_bytes, slots, pointer], &codes[..]].concat()
    }
}
