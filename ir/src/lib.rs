//! Gantry's SSA intermediate representation.
//!
//! A [`Function`] is a graph of blocks. Blocks take parameters instead of holding phis, and an
//! instruction is the [`Value`] that it defines. Constants belong to no block.
//!
//! Invariants:
//! - The IR knows neither OpenCL C nor any back end.
//! - Every operation has one defined result for every input and none traps, so anything pure may
//!   be folded, moved or run on idle lanes. [`Op`] states each result.
#![forbid(unsafe_code)]

pub mod analysis;
mod builder;
mod cfg;
mod dominators;
pub mod edit;
mod error;
pub mod flow;
pub mod fold;
mod function;
mod loops;
mod module;
mod op;
pub mod ssa;
pub mod symbols;
pub mod text;
mod types;
mod verify;

pub use builder::{Builder, Building};
pub use cfg::Cfg;
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
pub use dominators::Dominators;
pub use error::{Error, Result};
pub use function::{
    Args, Block, BlockData, Edge, Function, Inlining, Inst, Location, Slot, SlotData, Terminator,
    Unroll, Value, Variable,
};
pub use loops::{Loop, LoopData, Loops};
pub use module::{FuncId, Global, GlobalData, Home, Module};
pub use op::{Access, AtomicOp, BinOp, Cast, Cond, Effect, Lanes, Op, Query, UnOp, Wrap};
pub use text::ParseError;
pub use types::{Scalar, Space, Type};
pub use verify::{VerifyError, verify, verify_function, verify_in};

/// Declares a field-less enum together with the names that the text form gives its variants.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }
    };
}
pub(crate) use named_enum;
