//! What a debugger is told of machine code.
//!
//! Every compile leaves a [`CodeMap`]: where each function is, its source lines, and how to unwind
//! its frame. A kernel that is compiled for stepping also has [`Symbols`]: scopes, variables
//! and types. [`dwarf`] encodes both, [`elf`] wraps that in a file in memory, and [`gdb`] hands it
//! over. On [`windows`], the system is told how to unwind all code.

mod dwarf;
mod elf;
pub(crate) mod frames;
mod gdb;
mod types;
pub mod windows;

use std::ops::Range;

use gantry_ir::symbols::{Scope, Symbols};
use gantry_ir::{Error, FuncId, Location, Result, SecondaryMap};

use self::frames::FrameChange;
pub use self::gdb::Registration;

#[derive(Default)]
pub struct CodeMap {
    /// The names of the source files that locations refer to.
    pub files: Vec<String>,
    /// In the order of their addresses.
    pub functions: Vec<FunctionMap>,
    /// Of code for stepping: each function's scopes, which the columns of its locations index.
    pub scopes: SecondaryMap<FuncId, Vec<Scope>>,
}

pub struct FunctionMap {
    pub(crate) id: FuncId,
    pub name: String,
    /// Its instructions, then its constants.
    pub bytes: Range<usize>,
    pub layout: Layout,
}

/// What an emitter knows of one function. Offsets are from the function's start, and rise.
#[derive(Default)]
pub struct Layout {
    pub rows: Vec<Row>,
    /// Each takes effect at its offset.
    pub(crate) unwinding: Vec<(u32, FrameChange)>,
    /// Where marks leave their operand, from the canonical frame address.
    pub(crate) anchor: i64,
}

/// The code from here to the next row comes from one place in the source.
#[derive(Clone, Copy)]
pub struct Row {
    pub offset: u32,
    pub location: Location,
    /// The number of the mark that starts it, in code for stepping.
    pub(crate) statement: Option<u32>,
}

impl Layout {
    /// Code without a place of its own, such as the work-item loops, continues the row before.
    pub(crate) fn add_row(&mut self, row: Row) {
        let is_new = self.rows.last().is_none_or(|last| last.location != row.location);
        if row.location.line != 0 && (is_new || row.statement.is_some()) {
            self.rows.pop_if(|last| last.offset == row.offset);
            self.rows.push(row);
        }
    }
}

/// Tells an attached debugger of `code`, or one that attaches while the result lives.
pub fn register(code: &[u8], map: &CodeMap, symbols: Option<&Symbols>) -> Result<Registration> {
    let start = code.as_ptr().addr() as u64;
    let sections = dwarf::write(start, map, symbols)
        .map_err(|why| Error::Internal(format!("cannot write DWARF: {why}")))?;
    Ok(Registration::new(elf::write(start..start + code.len() as u64, map, &sections)?))
}
