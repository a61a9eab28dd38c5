//! Decides how a body runs: one item at a time or in lanes, in how many, and in which versions.

use gantry_ir::analysis::waiting::Waits;
use gantry_ir::{Function, Type, Value};

use super::tiles::Menu;
use super::{Extent, Reason, Schedule};
use crate::opt::{Context, pack, tidy};
use crate::vectorize::{
    Arrangement, Body, Estimate, FEWEST_LANES, Guards, Setting, Tile, take_turns,
};

/// The most registers that a value of 32 bits takes.
const MAX_COPIES: u32 = 8;
/// How much slower rows are if their guards differ: all must pass for any to run the fast version.
const JOINT_GUARDS: f32 = 1.15;
/// Copies of a body, for more registers per value or for a second version, may add up to this many
/// instructions. Beyond it they cost more compile time and cache than they gain.
const SIZE_BUDGET: usize = 1500;

/// What a body is planned for.
pub struct Request<'a> {
    pub setting: Setting<'a>,
    pub context: Context<'a>,
    /// `None` if no loop of the kernel waits.
    pub waits: Option<&'a Waits<'a>>,
    pub schedule: Schedule,
    /// Why the whole kernel runs one item at a time, if it does.
    pub scalar: Option<Reason>,
    /// As in an [`Arrangement`].
    pub joined: Option<u8>,
    pub along: Extent,
    pub rows: Extent,
    /// How many items have private storage at once.
    pub most_items: u32,
    /// The kernel's sub-group size, which the lanes of a body that uses sub-groups must match.
    pub sub_group: u8,
}

impl Request<'_> {
    /// `steady` is as for [`Body::new`].
    pub fn body(&self, item: Function, has_rows: bool, steady: &[Value]) -> Body {
        let arrangement = Arrangement { has_rows, joined: self.joined };
        Body::new(item, (self.context.facts, self.setting.machine), arrangement, steady)
    }
}

pub struct RegionPlan {
    /// Cut the rows short where the remaining items would do nothing.
    pub bounds: Guards,
    /// Runs full chunks of items that pass its guards.
    pub fast: Option<Fast>,
    /// Runs any items under a mask, with this many lanes.
    pub general: Option<(Body, u8)>,
    pub reason: Reason,
    /// What was chosen from, if there was a choice.
    pub(super) menu: Option<Menu>,
}

pub struct Fast {
    pub body: Body,
    pub assumed: Guards,
    pub lanes: u8,
    pub rows: u8,
}

impl RegionPlan {
    /// With neither version, the function is best run one item at a time.
    pub fn new(function: &Function, request: &Request) -> Self {
        let only = |general, reason| {
            let bounds = Guards::bounds(function, false);
            Self { bounds, fast: None, general, reason, menu: None }
        };
        let may_wait = || request.waits.is_some_and(|waits| waits.may_wait(function));
        if function.insts().any(|value| function.op(value).is_convergent()) {
            let mut item = function.clone();
            if may_wait() {
                take_turns(&mut item, request.sub_group);
            }
            let body = request.body(item, false, &[]);
            return only(Some((body, request.sub_group)), Reason::SubGroup);
        }
        let machine = request.setting.machine;
        let narrow = request.joined.map_or(machine.lanes(), |joined| joined.max(2));
        let narrow = narrow.min(request.along.typical.next_power_of_two().min(64) as u8);
        match request.scalar {
            Some(reason) => return only(None, reason),
            None if request.along.typical.next_power_of_two() < FEWEST_LANES => {
                return only(None, Reason::FewItems);
            }
            None if may_wait() => return only(None, Reason::Waiting),
            None => {}
        }

        let options = Options::new(function, request, narrow);
        let mut menu = options.menu();
        menu.one_at_a_time = packed_time(function, request).unwrap_or(menu.one_at_a_time);
        let Some(tile) = menu.choose(&request.schedule).tile else {
            let reason =
                if request.joined.is_some() { Reason::SourceVectors } else { Reason::Cost };
            return Self { menu: Some(menu), ..only(None, reason) };
        };
        let (reason, size) = (options.limit(tile), menu.size);
        let fast = options.take(tile);
        let narrow = narrow.min(fast.lanes);
        let bounds = Guards::bounds(function, fast.rows > 1);
        let divides = |extent: Extent, by: u8| extent.granule.is_multiple_of(by.into());
        let is_enough = bounds.is_empty()
            && fast.assumed.is_empty()
            && divides(request.along, fast.lanes)
            && divides(request.rows, fast.rows);
        let general = || (request.body(function.clone(), false, &[]), narrow);
        // A second copy of a large body would save only the masks on its accesses.
        let is_like_general = fast.lanes == narrow && !fast.assumed.may_pass_again();
        let budget = if is_like_general { SIZE_BUDGET / 2 } else { 4 * SIZE_BUDGET };
        // One item at an edge would send its whole row to the general version.
        let is_futile = fast.assumed.may_pass_again() && request.along.typical <= narrow.into();
        if !is_enough && (size > budget || is_futile) {
            return Self { menu: Some(menu), ..only(Some(general()), reason) };
        }
        let general = (!is_enough).then(general);
        Self { bounds, fast: Some(fast), general, reason, menu: Some(menu) }
    }

    /// The version that runs nearly all work-items, with its lanes and rows.
    pub fn main_version(&self) -> Option<(&Body, u8, u8)> {
        let fast = self.fast.as_ref().map(|fast| (&fast.body, fast.lanes, fast.rows));
        fast.or(self.general.as_ref().map(|(body, lanes)| (body, *lanes, 1)))
    }

    /// How many work-items run side by side.
    pub fn items(&self) -> u32 {
        self.main_version().map_or(1, |(_, lanes, rows)| u32::from(lanes) * u32::from(rows))
    }
}

/// The time one item at a time, if that gains from having its like operations packed.
fn packed_time(function: &Function, request: &Request) -> Option<f32> {
    let mut item = request.joined.is_none().then(|| function.clone())?;
    let Setting { machine, callees, .. } = request.setting;
    pack(&mut item, request.context, machine).then(|| {
        let whole = Arrangement { has_rows: false, joined: Some(1) };
        let body = Body::new(item, (request.context.facts, machine), whole, &[]);
        body.estimate(machine, callees).one_at_a_time()
    })
}

/// The fast versions that a region could have.
struct Options<'a> {
    request: &'a Request<'a>,
    /// The lanes of one register.
    narrow: u8,
    /// They are of 64 bits.
    is_halved: bool,
    one_row: Settled,
    several_rows: Option<Settled>,
}

/// A region without the conditions that its guards settle.
struct Settled {
    body: Body,
    assumed: Guards,
    estimate: Estimate,
}

impl<'a> Options<'a> {
    fn new(function: &Function, request: &'a Request, narrow: u8) -> Self {
        let settle = |rows| {
            let mut function = function.clone();
            let assumed = Guards::assume(&mut function, rows);
            if !assumed.is_empty() {
                tidy(&mut function, request.context);
            }
            let body = request.body(function, rows, assumed.steady());
            let Setting { machine, callees, .. } = request.setting;
            Settled { estimate: body.estimate(machine, callees), body, assumed }
        };
        let one_row = settle(false);
        let fitting = one_row.estimate.lanes_in_register();
        let (is_halved, narrow) = (fitting < request.setting.machine.lanes(), narrow.min(fitting));
        let mut options = Self { request, narrow, is_halved, one_row, several_rows: None };
        if options.obstacle(Tile { registers: 1, rows: 2 }).is_none()
            && !options.one_row.body.diverges()
        {
            options.several_rows = Some(settle(true)).filter(|it| !it.body.diverges());
        }
        options
    }

    fn version(&self, tile: Tile) -> Option<&Settled> {
        if tile.rows == 1 { Some(&self.one_row) } else { self.several_rows.as_ref() }
    }

    /// What rules `tile` out.
    fn obstacle(&self, tile: Tile) -> Option<Reason> {
        let (request, narrow) = (self.request, u64::from(self.narrow));
        let widest = self.version(tile).unwrap_or(&self.one_row).assumed.widest_chunk();
        let is_too_long = narrow * u64::from(tile.registers) > request.along.typical.min(widest);
        // Each register of a divergent loop has masks of its own, and there are few registers for them.
        let is_light = !self.one_row.body.diverges() || self.one_row.estimate.is_mostly_shared();
        let items = tile.copies() * u32::from(self.narrow);
        let copies = (tile.copies() >> u32::from(self.is_halved)).max(1);
        if tile.registers > 1 && is_too_long || u64::from(tile.rows) > request.rows.typical.max(1) {
            Some(Reason::FewItems)
        } else if copies == 1 && tile.rows == 1 {
            None
        } else if copies > MAX_COPIES
            || tile.registers > 4 && !(is_light && narrow * 8 <= Type::MAX_LANES.into())
            || copies as usize * self.one_row.estimate.size > SIZE_BUDGET
            || items > request.most_items
        {
            Some(Reason::Size)
        } else {
            None
        }
    }

    fn menu(&self) -> Menu {
        let timed = |tile: Tile| {
            let version = self.version(tile).filter(|_| self.obstacle(tile).is_none())?;
            let is_joint = tile.rows > 1 && version.assumed.depends_on_row();
            let time = version.estimate.in_lanes(self.narrow, tile);
            let time = if is_joint { time * JOINT_GUARDS } else { time };
            let is_lone = self.is_halved && tile == Tile::SINGLE;
            Some((tile, if is_lone { time * version.estimate.lone_chain() } else { time }))
        };
        let estimate = &self.one_row.estimate;
        let tiles = Tile::all().filter_map(timed).collect();
        let is_interleaved = self.request.most_items != u32::MAX && self.request.joined.is_none();
        Menu { one_at_a_time: estimate.one_at_a_time(), is_interleaved, tiles, size: estimate.size }
    }

    /// Why `tile` was chosen rather than one of twice the width.
    fn limit(&self, tile: Tile) -> Reason {
        let (wider, version) = (Tile { registers: 2 * tile.registers, ..tile }, self.version(tile));
        match self.obstacle(wider) {
            _ if self.request.schedule.registers == Some(tile.registers) => Reason::Asked,
            _ if !Tile::all().any(|it| it == wider) => Reason::Enough,
            Some(reason) => reason,
            None if self.one_row.body.diverges() => Reason::Divergence,
            None if version.is_some_and(|it| it.estimate.spills(wider)) => Reason::Spills,
            None => Reason::Enough,
        }
    }

    fn take(self, tile: Tile) -> Fast {
        let Settled { body, assumed, .. } =
            self.several_rows.filter(|_| tile.rows > 1).unwrap_or(self.one_row);
        Fast { body, assumed, lanes: self.narrow * tile.registers, rows: tile.rows }
    }
}
