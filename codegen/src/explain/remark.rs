//! What can be said of a kernel's lines. The words for it are the caller's.

use std::collections::{BTreeMap, BTreeSet};

use crate::plan::{Reason, Schedule};

#[derive(Default)]
pub struct Explanation {
    /// The most work-items that run side by side.
    pub lanes: u32,
    /// The dimension in which those are neighbours, unless it is the linear local id.
    pub along: Option<u8>,
    /// The planner's, for the first region that has so many.
    pub reason: Option<Reason>,
    pub schedule: Schedule,
    /// The schedules that the driver would time against it.
    pub candidates: Vec<Schedule>,
    pub files: Vec<String>,
    /// Every line that has code.
    pub lines: BTreeMap<Line, Annotation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    /// An index into [`Explanation::files`].
    pub file: usize,
    pub number: u32,
}

#[derive(Default)]
pub struct Annotation {
    /// How many work-items, or trips of a loop, run the line together. `None` if it leaves nothing
    /// for each to do.
    pub lanes: Option<u32>,
    pub remarks: BTreeSet<Remark>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    /// From here to the next barrier or the end, work-items run one at a time. If that is for the
    /// [cost](Reason::Cost), the remarks on what follows say how lanes would go.
    OneAtATime(Reason),
    /// One work-item's trips of the loop around this line are in the lanes.
    LoopInLanes,
    /// `object` is the name of the argument or variable, if the pointer surely leads into one.
    Access { form: AccessForm, direction: Direction, object: Option<String> },
    /// The condition is decided once for a whole run of work-items, which then need no mask.
    Settled,
    /// Both sides are computed, and each lane picks its own.
    Blended,
    /// Each side runs under a mask, unless no lane takes it.
    DivergentBranch,
    /// The loop goes on until the last lane has left it.
    DivergentLoop,
    /// The lanes take turns at an atomic operation.
    SerialAtomic,
    /// The lanes' operands are combined, for one atomic operation.
    CombinedAtomic,
    /// The lanes take turns at calling a function, or without a name a service such as `printf`.
    SerialCall(Option<String>),
    /// All lanes call this function at once.
    VectorCall(String),
    /// Each work-item stores so many values before it and loads them after. They are computed in
    /// the lines `from`.
    Barrier { values: usize, bytes: u32, from: BTreeSet<Line> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    Load,
    Store,
}

/// Cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessForm {
    /// All lanes have one address.
    Uniform,
    Contiguous,
    /// A test at run time finds whether the addresses are the same or contiguous. If not, it is
    /// as `Scattered`.
    Tested,
    /// Each lane moves a few elements that lie together, and they are shuffled into place.
    Records,
    /// A gather or a scatter, with the bytes from one lane's address to the next if that is fixed.
    Scattered {
        stride: Option<i64>,
    },
}
