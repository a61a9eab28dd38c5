//! Decides how a body runs: one item at a time or in lanes, in how many, and in which versions.

use gantry_ir::Function;
use gantry_ir::analysis::facts::Facts;
use gantry_ir::analysis::waiting::Waits;

use super::Style;
use crate::vectorize::{Body, FEWEST_LANES, Guards, MAX_ROWS, Setting, take_turns};

/// A loop may need so many more registers than there are: its coldest values cost little in memory.
const CHEAP_SPILLS: u32 = 2;
const MAX_REGISTERS_PER_VALUE: u32 = 4;
/// Copies of a body, for more registers per value or for a second version, may add up to this many
/// instructions. Beyond it they cost more compile time and cache than they gain.
const SIZE_BUDGET: usize = 1500;

/// The length of the work-item loop along an axis.
#[derive(Clone, Copy)]
pub struct Extent {
    pub typical: u64,
    /// It is always a multiple of this.
    pub granule: u64,
}

impl Extent {
    /// The extent of the loop's pieces of `length`, a power of two, or `u64::MAX` for no pieces.
    pub fn cut(self, length: u64) -> Self {
        if length == u64::MAX {
            return self;
        }
        Self {
            typical: self.typical.min(length),
            granule: 1 << (self.granule | length).trailing_zeros(),
        }
    }
}

/// What a body is planned for.
pub struct Request<'a> {
    pub setting: Setting<'a>,
    pub facts: &'a Facts,
    /// `None` if no loop of the kernel waits.
    pub waits: Option<&'a Waits<'a>>,
    pub style: Style,
    pub along: Extent,
    pub rows: Extent,
    /// How many items have private storage at once.
    pub most_items: u32,
    /// The kernel's sub-group size, which the lanes of a body that uses sub-groups must match.
    pub sub_group: u8,
    /// Cleans up a function after conditions have been settled.
    pub tidy: &'a dyn Fn(&mut Function),
}

pub struct Plan {
    /// Cut the rows short where the remaining items would do nothing.
    pub bounds: Guards,
    /// Runs full chunks of items that pass its guards.
    pub fast: Option<Fast>,
    /// Runs any items under a mask, with this many lanes.
    pub general: Option<(Body, u8)>,
}

pub struct Fast {
    pub body: Body,
    pub assumed: Guards,
    pub lanes: u8,
    pub rows: u8,
}

impl Plan {
    /// With neither version, the function is best run one item at a time.
    pub fn new(function: &Function, request: &Request) -> Self {
        let only = |general| Self { bounds: Guards::bounds(function, false), fast: None, general };
        let general = || Body::new(function.clone(), request.facts, false, &[]);
        let may_wait = || request.waits.is_some_and(|waits| waits.may_wait(function));
        if function.insts().any(|value| function.op(value).is_convergent()) {
            let mut item = function.clone();
            if may_wait() {
                take_turns(&mut item, request.sub_group);
            }
            return only(Some((Body::new(item, request.facts, false, &[]), request.sub_group)));
        }
        let machine = request.setting.machine;
        let narrow = machine.lanes().min(request.along.typical.next_power_of_two().min(64) as u8);
        if request.style == Style::Scalar || u64::from(narrow) < FEWEST_LANES || may_wait() {
            return only(None);
        }

        let Some(fast) = Fast::new(function, request, narrow) else { return only(None) };
        let bounds = Guards::bounds(function, fast.rows > 1);
        let divides = |extent: Extent, by: u8| extent.granule.is_multiple_of(by.into());
        let is_enough = bounds.is_empty()
            && fast.assumed.is_empty()
            && divides(request.along, fast.lanes)
            && divides(request.rows, fast.rows);
        // A second copy of a large body would save only the masks on its accesses.
        let is_like_general = fast.lanes == narrow && !fast.assumed.may_pass_again();
        let budget = if is_like_general { SIZE_BUDGET / 2 } else { 4 * SIZE_BUDGET };
        if !is_enough && fast.body.estimate(machine).size() > budget {
            return only(Some((general(), narrow)));
        }
        Self { bounds, fast: Some(fast), general: (!is_enough).then(|| (general(), narrow)) }
    }
}

impl Fast {
    /// `None` if scalar code is the better choice. `narrow` is the least number of lanes.
    fn new(function: &Function, request: &Request, narrow: u8) -> Option<Self> {
        let settle = |rows| {
            let mut function = function.clone();
            let assumed = Guards::assume(&mut function, rows);
            if !assumed.is_empty() {
                (request.tidy)(&mut function);
            }
            (Body::new(function, request.facts, rows, assumed.steady()), assumed)
        };
        let (body, assumed) = settle(false);
        let machine = request.setting.machine;
        let available = machine.isa.vector_registers;
        let estimate = body.estimate(machine);
        let loses = || estimate.vector(narrow) > estimate.scalar(narrow);
        if request.style == Style::Estimated && loses() {
            return None;
        }

        let room = (SIZE_BUDGET / estimate.size().max(1)) as u32;
        let room = room.min(request.most_items / u32::from(narrow)).max(1);
        let longest = request.along.typical.min(assumed.widest_chunk());
        let fitting = (longest / u64::from(narrow)).min(64) as u32;
        let wanted = match request.style {
            Style::Registers(count) => count.into(),
            _ if estimate.has_divergent_loop() => (available / estimate.pressure(1).max(1)).min(2),
            _ => (available + CHEAP_SPILLS) / estimate.pressure(1).max(1),
        };
        let wanted = floor_power(wanted.min(room).min(MAX_REGISTERS_PER_VALUE));
        let registers = floor_power(wanted.min(fitting));

        if request.rows.typical > 1 && !matches!(request.style, Style::Registers(_)) && room > 1 {
            let (body, assumed) = settle(true);
            let estimate = body.estimate(machine);
            let shares = estimate.shared_loads() >= 40 || request.style == Style::Tiled;
            let (registers, rows) = if shares {
                let most = request.rows.typical.min(MAX_ROWS as u64) as u32;
                let tiles = [(2, 4), (2, 2), (1, 4), (1, 2)].into_iter();
                let mut fits = tiles.filter(|&(wide, rows)| {
                    let pressure = wide * estimate.pressure(rows);
                    wide <= registers
                        && rows <= most
                        && wide * rows <= room
                        && pressure <= available + CHEAP_SPILLS
                });
                fits.next().unwrap_or((registers, 1))
            } else if registers == 1 && !assumed.depends_on_row() {
                // Short rows make up for the registers that they cannot fill.
                (1, floor_power(wanted.min(request.rows.typical.min(2) as u32)))
            } else {
                (registers, 1)
            };
            if rows > 1 && !body.diverges() {
                return Some(Self {
                    body,
                    assumed,
                    lanes: narrow * registers as u8,
                    rows: rows as u8,
                });
            }
        }
        Some(Self { body, assumed, lanes: narrow * registers as u8, rows: 1 })
    }
}

/// The largest power of two that is at most `number`, or 1.
fn floor_power(number: u32) -> u32 {
    1 << number.max(1).ilog2()
}
