//! What SPIR-V says and the IR does not, which the reader notes down for the checks.

use gantry_abi::monitor::Fences;
use gantry_ir::{FuncId, Global, Location, SecondaryMap, Value, Variable};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Notes {
    pub functions: SecondaryMap<FuncId, FunctionNotes>,
    /// What the barriers at each place order. Any other barrier orders everything.
    pub fences: FxHashMap<Location, Fences>,
    /// The local memory of work-group collectives, which is none of the user's business.
    pub collectives: Option<Global>,
    /// The text of each of the module's files. It is empty if the program does not have it.
    pub sources: Vec<String>,
}

#[derive(Clone, Default)]
pub struct FunctionNotes {
    pub is_library: bool,
    /// The IR variables that stand for variables of the source, and their names.
    pub variables: FxHashMap<Variable, String>,
    pub values: FxHashMap<Value, Note>,
}

#[derive(Clone, Copy)]
pub enum Note {
    /// The value is the address of element `index`, an `i64`, of the array at `array`.
    Element { array: Value, index: Value, length: u64, array_bytes: u64 },
    /// The value is a call that reads an image.
    ReadsImage { image: Value, coordinates: [Value; 3], sampler: Value },
    /// The value is a call that writes to an image.
    WritesImage { image: Value, coordinates: [Value; 3], colour: Value },
    /// The value is a call that writes bytes to an image, whatever its pixels are.
    WritesBlock { image: Value },
}
