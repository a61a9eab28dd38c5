//! What operations cost, in tenths of a cycle. Costs only have to rank a compile's choices; where
//! those are close, the runtime times them.

pub struct Costs {
    /// The throughput for one scalar.
    pub scalar: ScalarCosts,
    /// The throughput for one register's worth of lanes, unless it says for each lane.
    pub vector: VectorCosts,
    pub latency: Latencies,
    /// How much work the core looks ahead over, to find some that does not wait for a result.
    pub window: u64,
}

/// The time until a result can be used.
pub struct Latencies {
    pub integer: u64,
    pub vector_integer: u64,
    pub multiply: u64,
    pub float: u64,
    pub divide: u64,
    pub load: u64,
    pub gather: u64,
}

pub struct ScalarCosts {
    pub convert: u64,
    /// A move to, from or between the lanes of a source vector.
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
    /// What a test that they are adds to that.
    pub test: u64,
    /// A gather or scatter within a few bytes of each other, within a few cache lines, or anywhere.
    pub dense_per_lane: u64,
    pub near_per_lane: u64,
    pub far_per_lane: u64,
    /// What a mask adds to a store.
    pub store_mask: u64,
    pub combined_atomic: u64,
    pub atomic_per_lane: u64,
    /// The test of a divergent branch, and for each register the parting and joining of its masks.
    pub divergent_branch: u64,
    pub mask_logic: u64,
}

impl Costs {
    /// Fitted on an x86 core of about 2020. It serves for any machine that has no table of its own.
    pub const GENERIC: Self = Self {
        scalar: ScalarCosts {
            convert: 1,
            shuffle: 4,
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
            contiguous: 9,
            test: 26,
            dense_per_lane: 6,
            near_per_lane: 8,
            far_per_lane: 12,
            store_mask: 30,
            combined_atomic: 40,
            atomic_per_lane: 28,
            divergent_branch: 25,
            mask_logic: 10,
        },
        latency: Latencies {
            integer: 10,
            vector_integer: 15,
            multiply: 35,
            float: 35,
            divide: 130,
            load: 50,
            gather: 400,
        },
        window: 400,
    };

    /// With AVX-512, masks are free, and lanes of 64 bits have their own multiplication.
    pub const WITH_MASK_REGISTERS: Self = Self {
        vector: VectorCosts { wide_multiply_per_lane: 2, store_mask: 3, ..Self::GENERIC.vector },
        ..Self::GENERIC
    };
}
