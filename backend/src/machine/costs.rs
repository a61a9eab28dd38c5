//! What operations cost, in tenths of a cycle of throughput. Costs only have to rank a compile's
//! choices; where those are close, the runtime times them.

pub struct Costs {
    /// Of one scalar.
    pub scalar: ScalarCosts,
    /// Of one register's worth of lanes, unless it says for each lane.
    pub vector: VectorCosts,
}

pub struct ScalarCosts {
    /// A move or a conversion.
    pub shuffle: u64,
    pub integer: u64,
    pub float: u64,
    pub divide: u64,
    pub divide_by_constant: u64,
    /// A square root too.
    pub float_divide: u64,
    pub load: u64,
    pub store: u64,
    pub atomic: u64,
    /// A branch that goes one way for some items and the other way for others.
    pub unsteady_branch: u64,
}

pub struct VectorCosts {
    pub divide: u64,
    pub divide_by_constant: u64,
    pub wide_divide_per_lane: u64,
    pub wide_multiply_per_lane: u64,
    /// An access to neighbouring elements, or to one.
    pub contiguous: u64,
    /// The same behind a test that they are.
    pub tested: u64,
    /// A gather or scatter within a few bytes of each other, within a few cache lines, or anywhere.
    pub dense_per_lane: u64,
    pub near_per_lane: u64,
    pub far_per_lane: u64,
    /// What a mask adds to a store.
    pub store_mask: u64,
    pub combined_atomic: u64,
    pub atomic_per_lane: u64,
    pub divergent_branch: u64,
}

impl Costs {
    /// Fitted on an x86 core of about 2020. It serves for any machine that has no table of its own.
    pub const GENERIC: Self = Self {
        scalar: ScalarCosts {
            shuffle: 1,
            integer: 3,
            float: 5,
            divide: 60,
            divide_by_constant: 15,
            float_divide: 40,
            load: 4,
            store: 6,
            atomic: 20,
            unsteady_branch: 15,
        },
        vector: VectorCosts {
            divide: 140,
            divide_by_constant: 40,
            wide_divide_per_lane: 35,
            wide_multiply_per_lane: 7,
            contiguous: 5,
            tested: 35,
            dense_per_lane: 6,
            near_per_lane: 8,
            far_per_lane: 12,
            store_mask: 30,
            combined_atomic: 40,
            atomic_per_lane: 28,
            divergent_branch: 25,
        },
    };
}
