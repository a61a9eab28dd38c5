//! The work-item vectoriser: turns the code of one work-item into code that runs one in each lane.
//!
//! ```text
//! v1 = add x, 1; v2 = load.f32 (a + 4 * v1); branch (v2 < 0), b1, b2
//! =>  v1 = add x, 1; v2 = load.f32x8 (a + 4 * v1); b1 under the mask (v2 < 0), b2 under the rest
//! ```
//!
//! Lanes are consecutive items along one axis. Several rows of them may run together, sharing what
//! does not depend on the row. Values stay scalar wherever their [shape](gantry_ir::analysis::divergence::Shape)
//! allows, and only divergent branches are linearised.
//!
//! Needs: an *item function*, whose first parameters are [`ALONG`], [`ROW`] and [`ITEM`] and whose
//! others are uniform; no slots but those that the lanes share; source vectors only around calls, unless they are kept [`whole`].
//! Leaves: variables, for SSA construction to remove.
//! Invariants: a block runs only if one of its lanes is active, so scalar code needs no guard; an
//! idle lane writes no memory, and reads none that could fault.

mod address;
mod calls;
mod coalesce;
mod control;
mod cost;
mod dense;
mod guards;
mod inner;
mod memory;
mod records;
mod reduce;
mod serial;
mod solve;
mod split;
mod triples;
mod turns;
mod values;
mod whole;

use std::cell::RefCell;

use gantry_backend::Machine;
use gantry_ir::analysis::divergence::{self, Divergence, Shape};
use gantry_ir::analysis::facts::Facts;
use gantry_ir::analysis::origin::Origins;
use gantry_ir::{
    BinOp, Block, Builder, Cast, Cfg, Cond, EntitySet, Function, Scalar, SecondaryMap, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::calls::Callees;
pub use self::cost::{Estimate, Tile, Trips};
pub use self::guards::Guards;
pub use self::inner::{inner_loop_gains, widen_inner_loops, widen_short_loop};
pub use self::memory::PAGE_BYTES;
pub use self::records::RECORD_BYTES;
pub use self::turns::take_turns;

/// The parameter that is the item's id along the lanes.
pub const ALONG: usize = 0;
/// The parameter that is its id across the rows.
pub const ROW: usize = 1;
/// The parameter that numbers the items which have private storage at one time.
pub const ITEM: usize = 2;

pub const MAX_ROWS: usize = 4;
/// Fewer lanes than this gain nothing.
pub const FEWEST_LANES: u64 = 4;

/// What vector code may take for granted.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub machine: Machine,
    /// All scratch memory together is a [small object](gantry_ir::analysis::facts::SMALL_OBJECT).
    pub small_scratch: bool,
    /// Without them, lanes make every call in turn.
    pub callees: Option<&'a Callees>,
    /// Receives each chunk that is emitted.
    pub log: Option<&'a RefCell<Vec<Chunk>>>,
}

/// The code from `start` up to `end`, and the items that it stands for.
pub struct Chunk {
    pub body: Function,
    pub divergence: Divergence,
    pub start: Block,
    pub end: Block,
    /// These three are as for [`Body::emit`].
    pub lanes: u8,
    pub rows: Vec<Vec<Value>>,
    pub mask: Option<Value>,
}

/// An item function that is ready to be widened.
pub struct Body {
    function: Function,
    divergence: Divergence,
    origins: Origins,
    used: EntitySet<Value>,
    joined: Option<u8>,
}

/// How work-items will run together.
#[derive(Clone, Copy, Default)]
pub struct Arrangement {
    pub has_rows: bool,
    /// If the source's vectors are kept [`whole`], how many items' lie end to end.
    pub joined: Option<u8>,
}

impl Body {
    /// `steady` is as in [`Divergence::assuming`].
    pub fn new(
        mut function: Function,
        (facts, machine): (&Facts, Machine),
        arrangement: Arrangement,
        steady: &[Value],
    ) -> Self {
        let Arrangement { has_rows: rows, joined } = arrangement;
        divergence::prepare(&mut function);
        let mut divergence = analyse(&function, rows, steady);
        if split::split_exit_tests(&mut function, &divergence) {
            divergence::prepare(&mut function);
            divergence = analyse(&function, rows, steady);
        }
        if joined.is_none()
            && coalesce::merge_neighbours(&mut function, &divergence, facts, machine)
        {
            divergence = analyse(&function, rows, steady);
        }
        let origins = Origins::new(&function, &Cfg::new(&function), facts);
        Self { used: used_values(&function, &divergence), function, divergence, origins, joined }
    }

    pub fn analysed(&self) -> (&Function, &Divergence) {
        (&self.function, &self.divergence)
    }

    pub fn estimate(&self, machine: Machine, callees: Option<&Callees>) -> Estimate {
        Estimate::with(&self.function, &self.divergence, machine, self.joined, callees)
    }

    /// Whether some branch may go both ways at once.
    pub fn diverges(&self) -> bool {
        let conditions = self.divergence.order.blocks.iter();
        conditions
            .filter_map(|&block| self.function.blocks[block].terminator.operand())
            .any(|condition| !self.divergence.shape(condition).is_uniform())
    }

    /// Appends the body for `lanes` items in each row, and leaves `builder` after it. `rows` has
    /// the arguments of each row's first item. Several rows take no `mask` and must not diverge.
    pub fn emit(
        &self,
        builder: &mut Builder,
        setting: Setting,
        lanes: u8,
        rows: &[Vec<Value>],
        mask: Option<Value>,
    ) {
        let start = builder.function.add_block();
        builder.jump(start);
        let mut widener = Widener {
            source: &self.function,
            divergence: &self.divergence,
            b: Builder::new(builder.function, start),
            setting,
            lanes,
            rows: rows.len(),
            row: 0,
            mask,
            forms: SecondaryMap::with_capacity(self.function.values.len()),
            components: FxHashMap::default(),
            origins: &self.origins,
            used: &self.used,
            joined: self.joined,
        };
        for (row, args) in rows.iter().enumerate() {
            for (&param, &arg) in self.function.params().iter().zip(args) {
                widener.forms[param][row].first = Some(arg);
            }
        }
        let end = control::linearise(widener);
        builder.block = end;
        if let Some(log) = setting.log {
            let (body, divergence) = (self.function.clone(), self.divergence.clone());
            let rows = rows.to_vec();
            log.borrow_mut().push(Chunk { body, divergence, start, end, lanes, rows, mask });
        }
    }
}

/// How many of `lanes` the `left` items take, and their mask.
pub fn first_lanes(b: &mut Builder, left: Value, lanes: u8) -> (Value, Value) {
    let taken = b.binary_imm(BinOp::UMin, left, lanes.into());
    let count = b.convert(Cast::Trunc, Scalar::I32, taken);
    let numbers: Vec<Value> = (0..lanes).map(|lane| b.int(Type::I32, lane.into())).collect();
    let (numbers, count) = (b.build(&numbers), b.splat(lanes, count));
    (taken, b.compare(Cond::SLt, numbers, count))
}

/// The shape of the item function's `index`th parameter.
fn param_shape(index: usize, rows: bool) -> Shape {
    match index {
        ALONG => Shape::strided(1),
        ROW => Shape::UNIFORM.in_rows(rows),
        ITEM => Shape::strided(1).in_rows(rows),
        _ => Shape::UNIFORM,
    }
}

fn analyse(function: &Function, rows: bool, steady: &[Value]) -> Divergence {
    let ids = &function.params()[..=ITEM];
    let seed = |value| ids.iter().position(|&id| id == value).map(|index| param_shape(index, rows));
    let mut assumed = EntitySet::new();
    assumed.extend(steady.iter().copied());
    Divergence::assuming(function, seed, assumed)
}

fn used_values(function: &Function, divergence: &Divergence) -> EntitySet<Value> {
    let blocks = divergence.order.blocks.iter().map(|&block| &function.blocks[block]);
    let uses = blocks.flat_map(|block| {
        let operands = block.insts.iter().flat_map(|&value| function.args(value));
        operands.copied().chain(block.terminator.uses())
    });
    let mut used = EntitySet::new();
    used.extend(uses);
    used
}

/// One row of a source value in the vector code.
#[derive(Clone, Copy, Default)]
struct Form {
    /// Lane 0, if the shape has a first lane.
    first: Option<Value>,
    /// All lanes, unless the shape is exact and so gives them from the first.
    vector: Option<Value>,
}

/// The state of one [`Body::emit`]. Its methods are spread over this module's files by topic.
struct Widener<'a> {
    source: &'a Function,
    divergence: &'a Divergence,
    b: Builder<'a>,
    setting: Setting<'a>,
    lanes: u8,
    rows: usize,
    /// The row being emitted.
    row: usize,
    /// The active lanes of the block being emitted, unless all are.
    mask: Option<Value>,
    forms: SecondaryMap<Value, [Form; MAX_ROWS]>,
    /// For each row of a source vector that varies, all lanes of each of its components, or else
    /// its pieces if it is kept whole.
    components: FxHashMap<(Value, usize), SmallVec<[Value; 4]>>,
    origins: &'a Origins,
    used: &'a EntitySet<Value>,
    /// As in [`Arrangement`].
    joined: Option<u8>,
}
