//! What an emitter makes of one function.

use gantry_ir::FuncId;

use crate::debug::Layout;

/// Machine code that is complete but for the displacements of its calls.
pub struct Object {
    pub bytes: Vec<u8>,
    /// The offset of the four bytes that hold each call's displacement, and the callee.
    pub calls: Vec<(usize, FuncId)>,
    /// The stack that it uses, with its return address.
    pub frame_bytes: usize,
    pub layout: Layout,
}
